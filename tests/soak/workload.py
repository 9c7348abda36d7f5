"""Endless work over bounded state, whose every result can be checked by arithmetic.

The numbers from 0 go to one topic. Number n has the key n % KEYS and the partition n % PARTITIONS.
Each job is a generator that yields after a step: how long its measured part took, in seconds.
"""

import json
import time
from collections import Counter
from itertools import count

PARTITIONS = 3
KEYS = 3000
BATCH = 500
SERIES = "SELECT part, count(*), sum(n), max(n) FROM latest JOIN parts USING (k) GROUP BY 1"
TOTALS = f"SELECT n % {PARTITIONS} AS part, count(*), sum(n) FROM events GROUP BY 1"
SCHEMA = f"""
    CREATE CONNECTION k TO KAFKA (BROKER '{{broker}}');
    CREATE SOURCE events (n bigint) FROM KAFKA CONNECTION k (TOPIC '{{topic}}')
      FORMAT JSON WITH (RETAIN ROWS FOR '2 seconds');
    CREATE SOURCE latest (k int PRIMARY KEY, n bigint) FROM KAFKA CONNECTION k (TOPIC '{{topic}}')
      FORMAT JSON ENVELOPE UPSERT;
    CREATE TABLE parts AS SELECT k, k % {PARTITIONS} AS part FROM generate_series(0, {KEYS - 1}) k;
    CREATE MATERIALIZED VIEW totals AS {TOTALS};
    CREATE MATERIALIZED VIEW series WITH (RETAIN HISTORY FOR '2 seconds') AS {SERIES};
    CREATE MATERIALIZED VIEW replaced AS {SERIES}"""


def numbers(part, end):
    return range(part, end, PARTITIONS)


def count_and_sum(values):
    return len(values), len(values) * (values[0] + values[-1]) // 2


def total_row(part, end):
    return part, *count_and_sum(numbers(part, end))


def series_row(part, end):
    kept = numbers(part, end)[-(KEYS // PARTITIONS) :]
    return part, *count_and_sum(kept), kept[-1]


def check_series(rows):
    """Each partition must be at some point of its history."""
    assert sorted(rows) == [series_row(part, last + 1) for part, *_, last in sorted(rows)], rows
    assert sorted(row[0] for row in rows) == list(range(PARTITIONS)), rows


class Workload:
    def __init__(self, server, kafka):
        self.server = server
        small = {"retention.bytes": str(32 << 20), "segment.bytes": str(16 << 20)}
        self.topic = kafka.create_topic(PARTITIONS, config=small)
        self.producer = kafka.producer({"enable.idempotence": True})
        self.sent = 0
        server.execute(SCHEMA.format(broker=kafka.address, topic=self.topic))
        self.send_batch()
        check_series(server.query_recent("TABLE series"))

    def send_batch(self):
        for n in range(self.sent, self.sent + BATCH):
            self.producer.produce(self.topic, json.dumps({"n": n}), str(n % KEYS), n % PARTITIONS)
        assert self.producer.flush(60) == 0
        self.sent += BATCH

    def ingest(self):
        """Measures from the broker's acknowledgement until views have exactly what was sent."""
        with self.server.connect() as connection:
            connection.execute("SET real_time_recency = true")
            while True:
                self.send_batch()
                start = time.monotonic()
                for view, row in ("totals", total_row), ("series", series_row):
                    rows = connection.execute(f"TABLE {view} ORDER BY 1").fetchall()
                    assert rows == [row(part, self.sent) for part in range(PARTITIONS)], rows
                yield time.monotonic() - start

    def read(self):
        """Each step is a new connection, to show what one leaves behind."""
        while True:
            with self.server.connect() as connection:
                start = time.monotonic()
                connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
                rows = connection.execute("TABLE series ORDER BY 1").fetchall()
                assert connection.execute(f"{SERIES} ORDER BY 1").fetchall() == rows
                connection.execute("COMMIT")
                check_series(rows)
                check_series(connection.execute("TABLE replaced").fetchall())
                took = time.monotonic() - start
            yield took

    def subscribe(self, steps=None):
        """Subscribes anew after `steps` steps, or never."""
        while True:
            with self.server.connect() as connection:
                connection.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE series WITH (PROGRESS)")
                rows = Counter()
                for _ in range(steps) if steps else count():
                    start = time.monotonic()
                    for _, is_progress, diff, *row in connection.execute("FETCH ALL c"):
                        if not is_progress:
                            rows[tuple(row)] += diff
                        elif rows:
                            assert min(rows.values()) >= 0, rows
                            rows = +rows
                            check_series(list(rows.elements()))
                    yield time.monotonic() - start

    def redefine(self):
        """Names are never used twice, to show what a dropped object leaves behind."""
        with self.server.connect() as connection:
            for n in count():
                start = time.monotonic()
                connection.execute(f"CREATE INDEX i{n} ON latest (n)")
                connection.execute(f"CREATE MATERIALIZED VIEW v{n} AS {SERIES}")
                check_series(connection.execute(f"TABLE v{n}").fetchall())
                connection.execute(f"DROP MATERIALIZED VIEW v{n}; DROP INDEX i{n}")
                query = f"{SERIES} HAVING count(*) > {-n}"
                connection.execute(f"CREATE OR REPLACE MATERIALIZED VIEW replaced AS {query}")
                assert connection.execute("VERIFY MATERIALIZED VIEW series").fetchall() == []
                yield time.monotonic() - start

    def checkpoint(self):
        while True:
            start = time.monotonic()
            self.server.execute("CHECKPOINT")
            yield time.monotonic() - start
