"""The topics, and the queries over them."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, Kafka

SQL = Path(__file__).parent / "sql"
PARTITIONS = 4
START_MS = 1_704_135_000_000  # 2024-01-01 18:50 UTC, ten minutes before q14's day ends.
HOUR_MS = 3_600_000

# The engines differ only in their name for text.
COLUMNS = {
    "person": "id bigint, name {text}, email_address {text}, credit_card {text}, city {text}, "
    "state {text}, date_time timestamp(3), extra {text}",
    "auction": "id bigint, item_name {text}, description {text}, initial_bid bigint, "
    "reserve bigint, date_time timestamp(3), expires timestamp(3), seller bigint, "
    "category bigint, extra {text}",
    "bid": "auction bigint, bidder bigint, price bigint, channel {text}, url {text}, "
    "date_time timestamp(3), extra {text}",
}
WATERMARK = "WATERMARK FOR date_time AS date_time - INTERVAL '4' SECOND"


@dataclass(frozen=True)
class Query:
    name: str
    stateless: bool = False
    windowed: bool = False  # Each row comes once, when its window closes.
    compared: str = "*"  # The columns that have one right value, whichever row wins a tie.
    upsert_key: str | None = None  # Where Flink sends a new row without retracting the old one.

    def sql(self, engine: str) -> str:
        own = SQL / engine / f"{self.name}.sql"
        return (own if own.exists() else SQL / own.name).read_text()

    @property
    def topics(self) -> list[str]:
        read = re.findall(r"(?:FROM |JOIN |TABLE |SESSION\()([a-z]+)", self.sql("freshet"))
        return [topic for topic in COLUMNS if topic in read]


# q12 is left out: its windows are of processing time, which Freshet does not have.
QUERIES = [
    Query("q0", stateless=True),
    Query("q1", stateless=True),
    Query("q2", stateless=True),
    Query("q3"),
    Query("q4"),
    Query("q5", windowed=True),
    Query("q6"),
    Query("q7", windowed=True),
    Query("q8", windowed=True),
    Query(
        "q9",
        compared="id, item_name, description, initial_bid, reserve, date_time, expires, seller, "
        "category, extra, auction, price, bid_time",
        upsert_key="id",  # Flink 2.2.1 takes this ranking to be insert-only (FLINK-40368).
    ),
    Query("q10", stateless=True),
    Query("q11", windowed=True, compared="bidder, bids, window_start"),
    Query("q13", stateless=True),
    Query("q14", stateless=True),
    Query("q15"),
    Query("q16"),
    Query("q17"),
    Query("q18", compared="auction, bidder, date_time"),
    Query("q19", compared="auction, price, place"),
    Query("q20"),
    Query("q21", stateless=True),
    Query("q22", stateless=True),
]


@dataclass(frozen=True)
class Workload:
    events: int
    rate: int  # Events in a second of event time.
    seed: int

    def time_ms(self, event: int) -> int:
        return START_MS + event * 1000 // self.rate

    @property
    def closing_ms(self) -> int:
        """The time of each partition's last record, which closes every window before it."""
        return self.time_ms(self.events) + HOUR_MS


@dataclass(frozen=True)
class Topics:
    workload: Workload
    broker: str
    records: dict[str, int]

    def read_by(self, query: Query) -> int:
        return sum(self.records[topic] for topic in query.topics)


@contextmanager
def filled_topics(workload: Workload) -> Iterator[Topics]:
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        kafka = Kafka(Path(directory))
        try:
            kafka.start()
            for topic in COLUMNS:
                kafka.create_topic(PARTITIONS, topic, {"retention.ms": "-1"})
            numbers = (workload.events, workload.rate, workload.seed, START_MS, workload.closing_ms)
            command = [BINARY.parent / "bench/nexmark-produce", kafka.address, *map(str, numbers)]
            yield Topics(workload, kafka.address, json.loads(subprocess.check_output(command)))
        finally:
            kafka.stop()
