"""The delay from a write to each of many subscribers, beside that to a single one."""

import argparse
import bisect
import multiprocessing
import resource
import select
import statistics
import struct
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

from report import Report
from servers import freshet_server

import wire
from harness import TIMEOUT, Database, Server

GROUPS = 10
SCHEMA = """
CREATE TABLE writes (k int, sent_ns bigint);
CREATE MATERIALIZED VIEW latest AS SELECT k, count(*), max(sent_ns) FROM writes GROUP BY k;
"""
SUBSCRIBE = "COPY (SUBSCRIBE latest WITH (SNAPSHOT false)) TO STDOUT"
LAST_ROW = b"\t-1\t1\t0\n"


@dataclass
class Subscriber:
    client: wire.Wire
    received: bytearray = field(default_factory=bytearray)
    lengths: list[int] = field(default_factory=list)  # How much it had after each read,
    times_ns: list[int] = field(default_factory=list)  # and when.

    def delay_ms(self, end: int, sent_ns: int) -> float:
        return (self.times_ns[bisect.bisect_left(self.lengths, end)] - sent_ns) / 1e6


def write(url: str, count: int, rate: int) -> None:
    """A write is timed from when it was due, so a slow server cannot hide its delay."""
    with Database(url).connect() as connection:
        start_ns = time.monotonic_ns()
        for n in range(count):
            due_ns = start_ns + n * 10**9 // rate
            time.sleep(max(due_ns - time.monotonic_ns(), 0) / 1e9)
            rows = "INSERT INTO writes SELECT generate_series(1, %s), %s"
            connection.execute(rows, [GROUPS, due_ns])
        connection.execute("INSERT INTO writes VALUES (-1, 0)")


def receive(subscribers: list[Subscriber]) -> None:
    waiting = {each.client.socket.fileno(): each for each in subscribers}
    with select.epoll() as poll:
        for descriptor in waiting:
            poll.register(descriptor, select.EPOLLIN)
        while waiting:
            ready = poll.poll(TIMEOUT)
            assert ready, "the subscribers were left waiting"
            for descriptor, _ in ready:
                each = waiting[descriptor]
                data = each.client.socket.recv(1 << 16)
                assert data, "a subscriber was disconnected"
                each.received += data
                each.lengths.append(len(each.received))
                each.times_ns.append(time.monotonic_ns())
                if each.received.endswith(LAST_ROW):
                    poll.unregister(descriptor)
                    del waiting[descriptor]


def write_ends(stream: bytes, count: int) -> dict[int, int]:
    """For each write's time, where its last row ends. Checks that no change is missing."""
    ends, changes, at = {}, [], 0
    while at < len(stream) - len(LAST_ROW):
        end = at + 1 + struct.unpack_from("!I", stream, at + 1)[0]
        _, diff, k, rows, sent_ns = map(int, stream[at + 5 : end].split())
        if k > 0:
            changes.append((k, rows, diff))
        if k > 0 and diff > 0:
            ends[sent_ns] = end
        at = end
    keys = range(1, GROUPS + 1)
    expected = [(k, n, 1) for k in keys for n in range(1, count + 1)]
    expected += [(k, n, -1) for k in keys for n in range(1, count)]
    assert sorted(changes) == sorted(expected), "the changes are not those that were made"
    return ends


def measure(server: Server, size: int, count: int, rate: int) -> list[float]:
    server.execute(f"DROP TABLE IF EXISTS writes CASCADE; {SCHEMA}")
    with ExitStack() as stack:
        subscribers = [Subscriber(stack.enter_context(wire.connect(server))) for _ in range(size)]
        for each in subscribers:
            assert each.client.ask(wire.query(SUBSCRIBE), until="HE").kinds == "H"
        writer = multiprocessing.Process(target=write, args=(server.url, count, rate))
        writer.start()
        receive(subscribers)
        writer.join()
    stream = subscribers[0].received
    assert all(each.received == stream for each in subscribers), "the subscribers disagree"
    ends = write_ends(bytes(stream), count)
    return [each.delay_ms(end, sent_ns) for each in subscribers for sent_ns, end in ends.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=1000)
    parser.add_argument("--rate", type=int, default=20, help="writes a second")
    parser.add_argument("--seconds", type=int, default=20)
    arguments = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    report, p99s = Report(), []
    with freshet_server() as server:
        for size in (1, arguments.subscribers):
            delays = measure(server, size, arguments.seconds * arguments.rate, arguments.rate)
            p99s.append(statistics.quantiles(delays, n=100, method="inclusive")[-1])
            report.figure(f"Delay to {size:,} subscribed, p50", statistics.median(delays), "ms")
            report.figure(f"Delay to {size:,} subscribed, p99", p99s[-1], "ms")
    report.figure("The p99 of many, over that of one", p99s[1] / p99s[0], "")
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
