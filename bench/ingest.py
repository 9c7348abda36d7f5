"""JSON orders from a real Kafka broker into a join and an aggregate, beside a bare consumer."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from processes import children_cpu_seconds, cpu_seconds, memory_mb
from report import Report

from harness import BINARY, Kafka, Server

SHOP = BINARY.parent / "bench/shop"
PARTITIONS = 4
RATE = 10_000
LATENCY_SECONDS = 30
IDLE_SECONDS = 20
TICK_MS = 1

CUSTOMERS = """
CREATE CONNECTION k TO KAFKA (BROKER '{broker}');
CREATE SOURCE customers (id int PRIMARY KEY, region text)
  FROM KAFKA CONNECTION k (TOPIC '{customers}') FORMAT JSON ENVELOPE UPSERT;
"""
ORDERS = """
CREATE SOURCE orders (id bigint, customer_id int, amount numeric(12,2), placed_at timestamptz)
  FROM KAFKA CONNECTION k (TOPIC '{orders}') FORMAT JSON;
CREATE MATERIALIZED VIEW revenue AS
  SELECT c.region, sum(o.amount) AS total
  FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1;
"""


@dataclass
class Setting:
    kafka: Kafka
    customers: str
    directory: Path

    def shop(self, command: str, *args: object) -> str:
        arguments = [SHOP, command, self.kafka.address, *map(str, args)]
        return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout

    @contextmanager
    def server(self) -> Iterator[Server]:
        """A new one with default settings, which has read the customers."""
        with tempfile.TemporaryDirectory(dir=self.directory) as directory:
            server = Server(Path(directory))
            try:
                server.start()
                server.execute(
                    CUSTOMERS.format(broker=self.kafka.address, customers=self.customers)
                )
                server.query_recent("SELECT count(*) FROM customers")
                yield server
            finally:
                server.close()


@contextmanager
def open_shop() -> Iterator[Setting]:
    """Starts a broker that holds the customers."""
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        kafka = Kafka(Path(directory) / "kafka")
        try:
            kafka.start()
            setting = Setting(kafka, kafka.create_topic(PARTITIONS), Path(directory))
            setting.shop("customers", setting.customers)
            yield setting
        finally:
            kafka.stop()


def check_revenue(server: Server, cents: dict[str, int]) -> None:
    found = dict(server.query_recent("SELECT region, total * 100 FROM revenue"))
    if found != cents:
        sys.exit(f"wrong revenue: expected {cents}, found {found}")


def load_orders(server: Server, topic: str, cents: dict[str, int]) -> tuple[float, float]:
    """The server's CPU and wall seconds until all is checkpointed."""
    cpu, start = cpu_seconds(server.process.pid), time.monotonic()
    server.execute(ORDERS.format(orders=topic))
    check_revenue(server, cents)
    server.execute("CHECKPOINT")
    return cpu_seconds(server.process.pid) - cpu, time.monotonic() - start


def ingest(setting: Setting, topic: str, cents: dict[str, int]) -> tuple[float, float, float]:
    """What `load_orders` gives, and the server's seconds to recover."""
    with setting.server() as server:
        cpu, wall = load_orders(server, topic, cents)
        server.kill()
        start = time.monotonic()
        server.start()
        restart = time.monotonic() - start
        check_revenue(server, cents)
        return cpu, wall, restart


def consume(setting: Setting, topic: str, count: int) -> float:
    before = children_cpu_seconds()
    setting.shop("consume", topic, count)
    return children_cpu_seconds() - before


def throughput(setting: Setting, report: Report, count: int, rounds: int) -> tuple[float, float]:
    """The median CPU microseconds a message of the server, and of the bare consumer."""
    topic = setting.kafka.create_topic(PARTITIONS)
    cents = json.loads(setting.shop("orders", topic, count))
    runs = [(*ingest(setting, topic, cents), consume(setting, topic, count)) for _ in range(rounds)]
    cpu, wall, restart, bare = map(statistics.median, zip(*runs, strict=True))
    setting.kafka.delete_topic(topic)
    report.figure(f"{count:,} orders: Freshet's CPU a message", cpu / count * 1e6, "µs")
    report.figure(f"{count:,} orders: bare consumer's CPU a message", bare / count * 1e6, "µs")
    report.figure(f"{count:,} orders: messages a second", count / wall / 1e6, "M")
    report.figure(f"{count:,} orders: restart from the checkpoint", restart * 1e3, "ms")
    return cpu / count, bare / count


def sync_ms(directory: Path) -> dict[str, float]:
    """How long a small append to a file there takes to sync, at the rate of ticks."""
    times = []
    with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
        for _ in range(2000):
            start = time.perf_counter()
            file.write(bytes(512))
            os.fdatasync(file.fileno())
            times.append((time.perf_counter() - start) * 1e3)
            time.sleep(max(0, TICK_MS - times[-1]) / 1e3)
    percentiles = statistics.quantiles(times, n=100)
    return {"p50": percentiles[49], "p99": percentiles[98]}


def idle_and_latency(setting: Setting, report: Report) -> None:
    topic = setting.kafka.create_topic(PARTITIONS)
    with setting.server() as server:
        server.execute(ORDERS.format(orders=topic))
        server.query_recent("SELECT * FROM revenue")
        before = cpu_seconds(server.process.pid)
        time.sleep(IDLE_SECONDS)
        report.at_most(
            "idle CPU", (cpu_seconds(server.process.pid) - before) / IDLE_SECONDS * 100, "%", 1
        )
        report.at_most("idle resident memory", memory_mb(server.process.pid, "VmRSS"), "MB", 50)
        os.sync()
        delays = json.loads(
            setting.shop("latency", topic, server.url, RATE, RATE * LATENCY_SECONDS)
        )
    sync = sync_ms(setting.directory)
    for p in ("p50", "p99"):
        bare = delays["consumer"][p]
        report.figure(f"{p} of a log sync", sync[p], "ms")
        report.figure(f"{p} to a bare consumer", bare, "ms")
        limit = 2 * bare + TICK_MS + sync[p]
        report.at_most(f"{p} to a subscriber", delays["subscriber"][p], "ms", limit)


def run(setting: Setting, orders: int, rounds: int) -> int:
    report = Report()
    small, _ = throughput(setting, report, orders // 10, rounds)
    large, bare = throughput(setting, report, orders, rounds)
    report.at_most("CPU a message, over the bare consumer's", large / bare, "x", 4)
    report.at_most("CPU a message, over that with a tenth of the orders", large / small, "x", 1.3)
    idle_and_latency(setting, report)
    return report.exit_status()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with open_shop() as setting:
        return run(setting, arguments.orders, arguments.rounds)


if __name__ == "__main__":
    sys.exit(main())
