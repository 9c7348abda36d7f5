"""What a one-row commit costs beside a thousand views that it does not touch, and beside none."""

import statistics
import sys

from processes import thread_cpu_seconds
from report import Report
from servers import freshet_server

from harness import Server

VIEWS, TABLES, ROWS = 1000, 100, 1000
ROUNDS, COMMITS = 21, 300
LIVE = """
CREATE TABLE live (n int);
CREATE MATERIALIZED VIEW live_totals AS SELECT n % 10 AS digit, sum(n) FROM live GROUP BY 1
"""


def add_idle_views(server: Server) -> None:
    tables = (
        f"CREATE TABLE idle{t} AS SELECT generate_series(1, {ROWS}) AS n" for t in range(TABLES)
    )
    views = (
        f"""CREATE MATERIALIZED VIEW view{v} AS
            SELECT n % 10 AS digit, sum(n + {v}) FROM idle{v % TABLES} GROUP BY 1"""
        for v in range(VIEWS)
    )
    server.execute(";".join(tables))
    server.execute(";".join(views))


def commit_seconds(server: Server) -> tuple[float, float]:
    """The CPU of the tick's thread for each commit, and that of the client's thread."""
    with server.connect() as connection:
        threads = [server.threads(name) for name in ("tick", "client")]

        def used() -> list[float]:
            return [thread_cpu_seconds(server.process.pid, max(ids, key=int)) for ids in threads]

        tick, client = used()
        for n in range(COMMITS):
            connection.execute(f"INSERT INTO live VALUES ({n})")
        tick_after, client_after = used()
    return (tick_after - tick) / COMMITS, (client_after - client) / COMMITS


def check_sum(server: Server, view: str, expected: int) -> None:
    if server.query(f"SELECT sum(sum) FROM {view}") != [(expected,)]:
        sys.exit(f"{view} is wrong")


def run(report: Report) -> None:
    with freshet_server() as bare, freshet_server() as crowded:
        add_idle_views(crowded)
        for server in (bare, crowded):
            server.execute(LIVE)
            server.execute("CHECKPOINT")
        rounds = [(*commit_seconds(bare), *commit_seconds(crowded)) for _ in range(ROUNDS)]
        for server in (bare, crowded):
            check_sum(server, "live_totals", ROUNDS * sum(range(COMMITS)))
        crowded.execute(";".join(f"DELETE FROM idle{t} WHERE n > 1" for t in range(TABLES)))
        for v in range(VIEWS):
            check_sum(crowded, f"view{v}", 1 + v)
    tick, client, crowded_tick, crowded_client = map(statistics.median, zip(*rounds, strict=True))
    report.figure("a tick's CPU", tick * 1e6, "µs", f"and {client * 1e6:.1f} for the statement")
    note = f"and {crowded_client * 1e6:.1f} for the statement"
    report.figure(f"the same, beside {VIEWS:,} views", crowded_tick * 1e6, "µs", note)
    report.at_most("added to a tick", (crowded_tick / tick - 1) * 100, "%", 10)
