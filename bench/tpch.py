"""TPC-H's 22 queries as views: checked against PostgreSQL, and timed beside its REFRESH."""

import argparse
import statistics
import sys
import time

from report import Report
from servers import freshet_server, postgres_server, view_cpu_seconds

from harness import Database
from tpch_workload import VIEWS, Workload

ROUNDS = 3
CHURN = 0.01
REFRESHES = 3


def refresh_seconds(postgres: Database, view: str) -> float:
    """The shortest of a few."""
    times = []
    with postgres.connect() as connection:
        for _ in range(REFRESHES):
            start = time.perf_counter()
            connection.execute(f"REFRESH MATERIALIZED VIEW {view}")
            times.append(time.perf_counter() - start)
    return min(times)


def seconds_per_order(workload: Workload, orders: int) -> dict[str, float]:
    before = view_cpu_seconds(workload.freshet)
    workload.add_orders(orders, per_commit=1)
    after = view_cpu_seconds(workload.freshet)
    return {view: (after[view] - before[view]) / orders for view in VIEWS}


def compare(workload: Workload, report: Report, orders: int) -> None:
    shares = []
    for view, seconds in seconds_per_order(workload, orders).items():
        refresh = refresh_seconds(workload.postgres, view)
        ratio = f"1/{refresh / seconds:,.0f}" if seconds else "reads no orders: left out"
        note = f"REFRESH {refresh * 1e3:7.1f} ms  {ratio}"
        report.figure(f"{view}: CPU for a new order", seconds * 1e6, "µs", note)
        if seconds:
            shares.append(seconds / refresh)
    mean = statistics.geometric_mean(shares)
    name = f"geometric mean of {len(shares)} shares: 1/{1 / mean:,.0f}"
    report.at_most(name, mean * 100, "%", 1)


def run(workload: Workload, orders: int) -> int:
    report = Report()
    workload.load()
    for name, database in (("Freshet", workload.freshet), ("PostgreSQL", workload.postgres)):
        start = time.monotonic()
        workload.create_views(database)
        report.figure(f"{name} fills the 22 views", time.monotonic() - start, "s")
    for _ in range(ROUNDS):
        workload.churn(CHURN)
        workload.check()
    workload.postgres.execute("VACUUM ANALYZE")
    compare(workload, report, orders)
    rows = sum(answer.total() for answer in workload.check().values())
    print(f"all {len(VIEWS)} views equal PostgreSQL's, in {rows:,} rows")
    return report.exit_status()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--orders", type=int, default=1000, help="how many to commit one by one")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with freshet_server() as freshet, postgres_server() as postgres:
        return run(Workload(freshet, postgres, arguments.scale, arguments.seed), arguments.orders)


if __name__ == "__main__":
    sys.exit(main())
