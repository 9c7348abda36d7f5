"""How long a change takes to reach one view, alone and while another is being filled."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from report import Report
from servers import freshet_server

from harness import Server

CHANGES_PER_SECOND = 200
QUIET_SECONDS = 10
GROUPS = 1_000_000
BIG = """MATERIALIZED VIEW big AS
SELECT n % {groups} AS g, sum(n) AS total FROM history {where} GROUP BY 1"""


def delays_during(server: Server, work: Callable[[], object]) -> tuple[list[float], float]:
    """For each change, the milliseconds from when it was due until the view showed it."""
    delays: list[float] = []

    def run() -> float:
        work()
        return time.monotonic()

    with server.connect() as connection, ThreadPoolExecutor() as pool:
        ((before,),) = connection.execute("SELECT changes FROM live")
        start, working = time.monotonic(), pool.submit(run)
        while True:
            due = start + len(delays) / CHANGES_PER_SECOND
            if working.done() and due > working.result():
                return delays, working.result() - start
            time.sleep(max(due - time.monotonic(), 0))
            connection.execute("INSERT INTO change VALUES (1)")
            ((shown,),) = connection.execute("SELECT changes FROM live")
            delays.append((time.monotonic() - due) * 1000)
            if shown != before + len(delays):
                sys.exit("the view missed a change")


def check_big(server: Server, first: int, rows: int) -> None:
    expected = [(min(GROUPS, rows - first + 1), (first + rows) * (rows - first + 1) // 2)]
    if server.query("SELECT count(*), sum(total) FROM big") != expected:
        sys.exit("the filled view is wrong")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    report = Report()

    def measure(name: str, work: Callable[[], object]) -> None:
        delays, seconds = delays_during(server, work)
        cuts = statistics.quantiles(delays, n=100, method="inclusive")
        report.figure(f"{name}: p50", cuts[49], "ms", f"{len(delays)} changes in {seconds:.1f} s")
        report.figure(f"{name}: p99", cuts[98], "ms", f"longest {max(delays):.1f} ms")

    with freshet_server() as server:
        server.execute(f"""CREATE TABLE history AS SELECT generate_series(1, {rows})::bigint AS n;
                           CREATE TABLE change (n int);
                           CREATE MATERIALIZED VIEW live AS
                           SELECT count(*) AS changes FROM change""")
        server.execute("CHECKPOINT")
        measure("alone", lambda: time.sleep(QUIET_SECONDS))
        create = BIG.format(groups=GROUPS, where="")
        measure("during CREATE", lambda: server.execute(f"CREATE {create}"))
        check_big(server, 1, rows)
        replace = BIG.format(groups=GROUPS, where="WHERE n > 1000")
        measure("during CREATE OR REPLACE", lambda: server.execute(f"CREATE OR REPLACE {replace}"))
        check_big(server, 1001, rows)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
