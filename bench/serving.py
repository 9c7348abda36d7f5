"""Reads of a materialized view beside PostgreSQL's of a table, and ingestion among idle clients."""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import psycopg2
from ingest import PARTITIONS, Setting, load_orders, open_shop
from report import Report
from servers import freshet_server

from harness import Database, Server, new_database, running_postgres

ACCOUNTS = 1_000_000
IDLE_CONNECTIONS = 1000
NOISE = 1.1

PAYMENTS = f"""
CREATE TABLE payments (account int, cents int);
INSERT INTO payments
  SELECT account, account % 1000 * times
  FROM generate_series(1, {ACCOUNTS}) account, generate_series(1, 2) times;
"""
BALANCES = """
CREATE {kind} balances AS
  SELECT account, 'owner-' || account AS owner, count(*) AS payments, sum(cents) AS cents
  FROM payments GROUP BY account ORDER BY account;
CREATE UNIQUE INDEX ON balances (account);
"""
# pgbench has no assertion, but it stops at a division by zero.
POINT_READ = rf"""
\set wanted random(1, {ACCOUNTS})
SELECT * FROM balances WHERE account = :wanted \gset
\if :account != :wanted OR :cents != :wanted % 1000 * 3
\set wrong_row 1 / 0
\endif
"""


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Takes the measures in turn, so that a slow spell of the machine falls on all of them."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


@contextmanager
def filled_databases() -> Iterator[tuple[Database, Database]]:
    """Freshet with a view, and PostgreSQL with a table of the same rows."""
    with freshet_server() as freshet, running_postgres() as port:
        freshet.execute(PAYMENTS)
        freshet.execute(BALANCES.format(kind="MATERIALIZED VIEW"))
        postgres = new_database(port)
        postgres.execute(PAYMENTS)
        postgres.execute(BALANCES.format(kind="TABLE") + "DROP TABLE payments")
        postgres.execute("VACUUM (FREEZE, ANALYZE)")
        for database in (freshet, postgres):
            database.execute("CHECKPOINT")
        yield freshet, postgres


def point_reads_a_second(database: Database, clients: int, seconds: int) -> float:
    flags = f"-n -M prepared -f - -c {clients} -j {min(clients, 2)} -T {seconds}".split()
    done = subprocess.run(
        ["pgbench", *flags, database.url], input=POINT_READ, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"a point read of {database.url} failed:\n{done.stderr}")
    return float(re.search(r"tps = ([\d.]+)", done.stdout)[1])


def full_read_seconds(database: Database) -> float:
    """Until libpq holds every row. Python converts and checks them afterwards."""
    with closing(psycopg2.connect(database.url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        start = time.monotonic()
        cursor.execute("SELECT * FROM balances")
        seconds = time.monotonic() - start
        rows = sorted(cursor.fetchall())
    if rows != [(n, f"owner-{n}", 2, n % 1000 * 3) for n in range(1, ACCOUNTS + 1)]:
        sys.exit(f"wrong balances from {database.url}")
    return seconds


def reads(report: Report, rounds: int, seconds: int) -> None:
    with filled_databases() as both:
        ours, theirs = medians(rounds, *(partial(full_read_seconds, each) for each in both))
        report.figure(f"{ACCOUNTS:,} rows: Freshet", ours * 1e3, "ms")
        report.figure(f"{ACCOUNTS:,} rows: PostgreSQL", theirs * 1e3, "ms")
        report.at_most(f"{ACCOUNTS:,} rows: time over PostgreSQL's", ours / theirs, "x", 1)
        for clients, who in ((1, "1 client"), (8, "8 clients")):
            measures = (partial(point_reads_a_second, each, clients, seconds) for each in both)
            ours, theirs = medians(rounds, *measures)
            report.figure(f"point reads a second, {who}: Freshet", ours / 1e3, "k")
            report.figure(f"point reads a second, {who}: PostgreSQL", theirs / 1e3, "k")
            report.at_least(
                f"point reads a second, {who}: over PostgreSQL's", ours / theirs, "x", 1
            )


@contextmanager
def idle_clients(server: Server) -> Iterator[None]:
    """Connections that have run a query, and one more in a transaction. All must last."""
    read = "SELECT region FROM customers WHERE id = 7"
    server.execute("CREATE TABLE notes AS SELECT 'committed' AS note")
    with ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(IDLE_CONNECTIONS + 1)]
        clients[0].execute("BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE notes SET note = 'open'")
        for client in clients:
            client.execute(read)
        yield
        if any(client.execute(read).fetchall() != [("region-7",)] for client in clients):
            sys.exit("an idle connection read the wrong customer")
        notes = "SELECT note FROM notes"
        if clients[0].execute(notes).fetchall() + server.query(notes) != [
            ("open",),
            ("committed",),
        ]:
            sys.exit("the transaction did not stay open")


def ingestion(report: Report, rounds: int, orders: int) -> None:
    def seconds(setting: Setting, topic: str, cents: dict[str, int], crowded: bool) -> float:
        with setting.server() as server, ExitStack() as stack:
            if crowded:
                stack.enter_context(idle_clients(server))
            return load_orders(server, topic, cents)[1]

    with open_shop() as setting:
        topic = setting.kafka.create_topic(PARTITIONS)
        cents = json.loads(setting.shop("orders", topic, orders))
        measure = partial(seconds, setting, topic, cents)
        alone, crowded = medians(rounds, partial(measure, False), partial(measure, True))
    report.figure("orders a second, alone", orders / alone / 1e6, "M")
    report.figure("orders a second, among idle clients", orders / crowded / 1e6, "M")
    report.at_most("time among idle clients, over time alone", crowded / alone, "x", NOISE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--ingest-rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=4, help="of each run of pgbench")
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    report = Report()
    reads(report, arguments.rounds, arguments.seconds)
    ingestion(report, arguments.ingest_rounds, arguments.orders)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
