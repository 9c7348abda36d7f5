"""A Kafka sink's messages a second, beside those of a bare librdkafka producer."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import Report
from servers import freshet_server

from harness import BINARY, Kafka, Server, wait_for
from kafka_sinks import create_sink

PARTITIONS = 4
ORDERS = """
CREATE CONNECTION k TO KAFKA (BROKER '{broker}');
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id int, amount numeric(12,2),
                     placed_at timestamptz);
INSERT INTO orders
  SELECT n, hash % 100000, hash % 50000 / 100.0, to_timestamp(1700000000) + n * interval '1 ms'
  FROM (SELECT n, n * 2654435761 % 4294967291 FROM generate_series(1, {count}) n) AS t (n, hash);
"""


def bare_seconds(kafka: Kafka, count: int) -> float:
    topic = kafka.create_topic(PARTITIONS)
    command = [BINARY.parent / "bench/shop", "upserts", kafka.address, topic, str(count)]
    seconds = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    kafka.delete_topic(topic)
    return seconds


def sink_seconds(server: Server, kafka: Kafka, count: int, delivery: str) -> float:
    """From before CREATE SINK until the last message is committed."""
    topic = kafka.create_topic(PARTITIONS)
    clauses = f"KEY (id) FORMAT JSON ENVELOPE UPSERT WITH (DELIVERY = '{delivery}')"
    with server.connect() as connection:
        start = time.monotonic()
        create_sink(server, "orders", clauses, topic)
        sql = "SELECT messages FROM freshet_catalog.sinks"
        wait_for(lambda: connection.execute(sql).fetchall(), [(count,)].__eq__, 600)
        seconds = time.monotonic() - start
    server.execute("DROP SINK out")
    kafka.delete_topic(topic)
    return seconds


def run(server: Server, kafka: Kafka, count: int, rounds: int) -> int:
    report = Report()
    server.execute(ORDERS.format(broker=kafka.address, count=count))
    server.execute("CHECKPOINT")
    deliveries = ("exactly once", "at least once")
    runs = [
        (bare_seconds(kafka, count), *(sink_seconds(server, kafka, count, d) for d in deliveries))
        for _ in range(rounds + 1)
    ]
    bare, *sinks = map(statistics.median, zip(*runs[1:], strict=True))  # One warms the broker up.
    report.figure("bare producer: messages a second", count / bare / 1e6, "M")
    for delivery, seconds in zip(deliveries, sinks, strict=True):
        report.figure(f"{delivery}: messages a second", count / seconds / 1e6, "M")
        report.at_least(f"{delivery}: rate, over the bare producer's", bare / seconds, "x", 0.5)
    return report.exit_status()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory, freshet_server() as server:
        kafka = Kafka(Path(directory))
        try:
            kafka.start()
            return run(server, kafka, arguments.rows, arguments.rounds)
        finally:
            kafka.stop()


if __name__ == "__main__":
    sys.exit(main())
