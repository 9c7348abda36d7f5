"""The same events into many keys and into a tenth as many: memory, speed, restarts and reads."""

import os
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from nexmark.measure import Usage, attached, metered
from report import Report
from servers import freshet_server, kafka_broker

from harness import Server
from scale.payments import POINT_READ, Payments

RESTARTS = 5
READS_PER_SECOND = 500


@dataclass
class Size:
    events: int
    keys: int
    memory_mb: int

    @property
    def flags(self) -> list[str]:
        return ["--memory", f"{self.memory_mb}MB"]


@dataclass
class Outcome:
    load: Usage
    restart_seconds: float


def log_tail(server: Server, payments: Payments, events: int) -> None:
    """Leaves exactly that many events in the log."""
    count = "SELECT checkpoints FROM freshet_catalog.server"
    for _ in range(3):
        server.execute("CHECKPOINT")
        before = server.query(count)
        payments.send(events)
        payments.await_all(server)
        if server.query(count) == before and len(list(server.data_dir.glob("log/*"))) == 1:
            return
    sys.exit(f"a checkpoint keeps covering the log's last {events:,} events")


def restart_seconds(server: Server, payments: Payments, size: Size) -> float:
    """From the launch until it shows a payment that only the log had."""
    log_tail(server, payments, size.events // 1000)
    account, cents = payments.sample().popitem()
    server.kill()
    start = time.monotonic()
    server.start(*size.flags)
    found = server.query(POINT_READ, [account])
    seconds = time.monotonic() - start
    if found != [(len(cents), sum(cents))]:
        sys.exit(f"after a restart, account {account} has {found} for the payments {cents}")
    return seconds


def load_and_restart(payments: Payments, size: Size, profiler: str, report: Report) -> Outcome:
    with freshet_server(*size.flags) as server:
        pid = server.process.pid
        with attached(profiler.format(pid=pid, keys=payments.accounts)), metered(pid) as load:
            payments.define(server)
            payments.await_all(server)
            server.execute("CHECKPOINT")
        restart = statistics.median(
            restart_seconds(server, payments, size) for _ in range(RESTARTS)
        )
        payments.check(server)
    name = f"{payments.accounts:,} keys"
    report.figure(f"{name}: events a second", size.events / load.wall_seconds / 1e6, "M")
    report.figure(f"{name}: CPU an event", load.cpu_seconds / size.events * 1e6, "µs")
    report.at_most(f"{name}: peak anonymous memory", load.peak_mb, "MB", 1.25 * size.memory_mb)
    report.figure(f"{name}: restart", restart * 1e3, "ms")
    return Outcome(load, restart)


def read_delays(server: Server, payments: Payments, sample: dict[int, list[int]]) -> list[float]:
    """Until all is read: the milliseconds from when each read was due until its answer."""
    delays: list[float] = []
    accounts, choose = list(sample), random.Random(1).choice
    seen = dict.fromkeys(accounts, 0)

    def load() -> float:
        payments.await_all(server)
        return time.monotonic()

    with server.connect(prepare_threshold=0) as connection, ThreadPoolExecutor() as pool:
        start, loading = time.monotonic(), pool.submit(load)
        while True:
            due, account = start + len(delays) / READS_PER_SECOND, choose(accounts)
            if loading.done() and due > loading.result():
                break
            time.sleep(max(due - time.monotonic(), 0))
            count, cents = connection.execute(POINT_READ, [account]).fetchone() or (0, 0)
            delays.append((time.monotonic() - due) * 1e3)
            paid = sample[account]
            if not seen[account] <= count <= len(paid) or cents != sum(paid[:count]):
                sys.exit(f"account {account} has {count, cents} for the payments {paid}")
            seen[account] = count
    if not any(seen.values()):
        sys.exit("no read found a payment")
    return delays


def load_under_reads(payments: Payments, size: Size, report: Report) -> None:
    sample = payments.sample()
    with freshet_server(*size.flags) as server:
        with metered(server.process.pid) as load:
            payments.define(server)
            delays = read_delays(server, payments, sample)
        payments.check(server)
    cuts = statistics.quantiles(delays, n=100, method="inclusive")
    report.figure("among reads: events a second", payments.sent / load.wall_seconds / 1e6, "M")
    report.figure("a point read: p50", cuts[49], "ms", f"{len(delays):,} reads")
    report.figure("a point read: p99", cuts[98], "ms", f"longest {max(delays):.1f} ms")


def run(size: Size, parts: list[str], profiler: str, report: Report) -> None:
    def filled(accounts: int) -> Payments:
        payments = Payments(kafka, accounts)
        payments.send(size.events)
        os.sync()  # So that the server's syncs do not wait behind the broker's writes.
        return payments

    with kafka_broker() as kafka:
        if "keys" in parts:
            payments = filled(size.keys // 10)
            few = load_and_restart(payments, size, profiler, report)
            kafka.delete_topic(payments.topic)
        payments = filled(size.keys)
        if "keys" in parts:
            many = load_and_restart(payments, size, profiler, report)
            speed = few.load.wall_seconds / many.load.wall_seconds
            report.at_least("events a second, over those with fewer keys", speed, "x", 0.4)
            slowdown = many.restart_seconds / few.restart_seconds
            report.at_most("restart, over that with fewer keys", slowdown, "x", 2)
        if "reads" in parts:
            load_under_reads(payments, size, report)
