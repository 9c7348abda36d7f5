"""Instructions per event, counted by Valgrind, beside a build that measures nothing."""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from report import Report

from harness import BINARY, Kafka, Server

Workload = Callable[[Server, int], None]

NEXMARK = """
CREATE SOURCE g FROM LOAD GENERATOR NEXMARK (BATCH SIZE 100, AS OF {ticks}, UP TO {ticks})
  FOR ALL TABLES;
CREATE MATERIALIZED VIEW best AS
  SELECT a.category, max(b.price) FROM auction a JOIN bid b ON b.auction = a.id GROUP BY 1;
CREATE MATERIALIZED VIEW bids AS SELECT bidder, count(*) AS n FROM bid GROUP BY 1;
CREATE SINK out FROM best INTO DISCARD"""
ORDERS = "orders (id bigint, customer int, amount numeric(12,2))"
SPENDING = """
CREATE MATERIALIZED VIEW spending AS
  SELECT customer, count(*) AS n, sum(amount) FROM orders GROUP BY 1;
CREATE SINK out FROM spending INTO DISCARD"""


class CountedServer(Server):
    def __init__(self, directory: Path, binary: Path) -> None:
        super().__init__(directory)
        self.binary, self.counts = binary, directory / "counts"

    def command(self, *flags: str) -> list[str | Path]:
        valgrind = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--vgdb=no"]
        output = f"--cachegrind-out-file={self.counts}"
        return [*valgrind, output, self.binary, *super().command(*flags)[1:]]


def instructions(binary: Path, workload: Workload, events: int) -> int:
    """Of the whole process, from its start to the end of its last checkpoint."""
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        server = CountedServer(Path(directory), binary)
        try:
            server.start()
            workload(server, events)
        finally:
            server.close()
        return int(re.search(r"^summary: (\d+)", server.counts.read_text(), re.MULTILINE)[1])


def expect_count(server: Server, view: str, count: int) -> None:
    ((found,),) = server.query_recent(f"SELECT sum(n) FROM {view}")
    ((measured,),) = server.query(
        "SELECT max(records) FROM freshet_catalog.latency WHERE object = %s", [view]
    )
    if found != count or bool(measured) != (server.binary == BINARY):
        sys.exit(f"{server.binary}: {view} has {found} of {count} rows, and measured {measured}")


def nexmark(server: Server, events: int) -> None:
    server.execute(NEXMARK.format(ticks=events // 100))
    expect_count(server, "bids", events // 100 * 92)


def commits(server: Server, events: int) -> None:
    with server.connect() as connection:
        connection.execute(f"CREATE TABLE {ORDERS}; {SPENDING}")
        for n in range(events):
            connection.execute("INSERT INTO orders VALUES (%s, %s, 9.95)", [n, n % 1000])
    expect_count(server, "spending", events)


def fill_topic(kafka: Kafka, events: int) -> None:
    """Ten orders to a millisecond, ending now."""
    kafka.create_topic(4, f"orders-{events}")
    producer, now_ms = kafka.producer({"queue.buffering.max.messages": 0}), time.time() * 1000
    for n in range(events):
        order = json.dumps({"id": n, "customer": n * 7 % 1000, "amount": n % 10_000 / 100})
        producer.produce(f"orders-{events}", order, timestamp=int(now_ms - (events - n) / 10))
    producer.flush()
    producer.close()


def topic(kafka: Kafka, server: Server, events: int) -> None:
    server.execute(f"""
        CREATE CONNECTION k TO KAFKA (BROKER '{kafka.address}');
        CREATE SOURCE {ORDERS} FROM KAFKA CONNECTION k (TOPIC 'orders-{events}') FORMAT JSON;
        {SPENDING}""")
    expect_count(server, "spending", events)


def per_event(binary: Path, workload: Workload, events: int, rounds: int) -> float:
    """Less a run of a tenth as many events, which has the same start and end."""
    few, many = (
        statistics.median(instructions(binary, workload, size) for _ in range(rounds))
        for size in (events // 10, events)
    )
    return (many - few) / (events - events // 10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bare", type=Path, help="a build with -DNO_INSTRUMENTATION")
    parser.add_argument("--events", type=int, default=500_000, help="a multiple of 1,000")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    report, events = Report(), arguments.events

    def compare(name: str, workload: Workload, count: int) -> None:
        bare, full = (
            per_event(binary, workload, count, arguments.rounds)
            for binary in (arguments.bare.resolve(), BINARY)
        )
        report.figure(f"{name}: instructions an event, bare", bare, "")
        report.figure(f"{name}: instrumented", full, "")
        report.at_most(f"{name}: added", (full / bare - 1) * 100, "%", 3)

    compare("NEXMark", nexmark, events)
    compare("One-row commits", commits, events // 100)
    with tempfile.TemporaryDirectory() as directory:
        kafka = Kafka(Path(directory))
        try:
            kafka.start()
            for size in (events // 10, events):
                fill_topic(kafka, size)
            compare("JSON from Kafka", partial(topic, kafka), events)
        finally:
            kafka.stop()
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
