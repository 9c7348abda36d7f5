"""The operators' CPU time for a one-row change, over some data and over ten times as much."""

import argparse
import random
import statistics
import sys
from dataclasses import dataclass

from report import Report
from servers import freshet_server, postgres_server, view_cpu_seconds

from harness import Database, Server

GROWTH = 10
ROUNDS = 9
CHANGES_PER_ROUND = 100

# Always ten groups, so that they grow with the data. Only the even owners exist.
ITEMS = """
CREATE TABLE item (id int PRIMARY KEY, grp int, owner int, score int);
INSERT INTO item SELECT i, i % 10, i / 4, i FROM generate_series(1, {rows}) i;
CREATE TABLE owner (id int PRIMARY KEY, age int);
INSERT INTO owner SELECT i, i % 90 FROM generate_series(0, {rows} / 4, 2) i;
"""
# Trees of 100 nodes: a leaf adds a row for each ancestor, so deeper ones would add more.
TREES = """
CREATE TABLE tree (child int PRIMARY KEY, parent int);
INSERT INTO tree SELECT i, i - i % 100 + i % 100 / 4 FROM generate_series(1, {rows}) i
  WHERE i % 100 > 0;
"""
ADD_ITEM = "INSERT INTO item VALUES ({new}, 0, {any} / 4, 0)"
ADD_OWNER = "INSERT INTO owner VALUES ({any} / 4 + 1, 30)"
DELETE_ANY = "DELETE FROM item WHERE id = {any}"
DELETE_BEST = "DELETE FROM item WHERE id = {last}"
DIGEST = "SELECT count(*), count(b), sum(a), sum(b), sum(a::int8 * b) FROM v"


@dataclass
class Case:
    tables: str
    query: str
    change: str


CASES = {
    "join": Case(ITEMS, "SELECT i.id, age FROM item i JOIN owner o ON o.id = owner", ADD_ITEM),
    "outer join": Case(
        ITEMS, "SELECT i.id, age FROM item i LEFT JOIN owner o ON o.id = owner", ADD_OWNER
    ),
    "max under deletes": Case(ITEMS, "SELECT grp, max(score) FROM item GROUP BY grp", DELETE_BEST),
    "count(DISTINCT)": Case(
        ITEMS, "SELECT grp, count(DISTINCT owner) FROM item GROUP BY grp", DELETE_ANY
    ),
    "top-k": Case(ITEMS, "SELECT id, score FROM item ORDER BY score DESC LIMIT 10", DELETE_BEST),
    "lag": Case(
        ITEMS, "SELECT id, lag(score) OVER (PARTITION BY grp ORDER BY id) FROM item", DELETE_ANY
    ),
    "NOT IN": Case(
        ITEMS, "SELECT id, score FROM item WHERE owner NOT IN (SELECT id FROM owner)", ADD_OWNER
    ),
    "above the average": Case(
        ITEMS, "SELECT id, score FROM item WHERE score > (SELECT avg(score) FROM item)", DELETE_ANY
    ),
    "leaf in a closure": Case(
        TREES,
        """WITH RECURSIVE path (ancestor, node) AS (
             SELECT parent, child FROM tree
             UNION SELECT ancestor, child FROM path JOIN tree ON parent = node)
           SELECT * FROM path""",
        "INSERT INTO tree VALUES ({new}, {any})",
    ),
}


class Trial:
    """One case at one size, on a server of its own."""

    def __init__(self, server: Server, case: Case, rows: int) -> None:
        self.server, self.case, self.tables = server, case, case.tables.format(rows=rows)
        # Multiples of 8, whose owner exists and whose owner's successor does not.
        keys = random.Random(1).sample(range(8, rows, 8), ROUNDS * CHANGES_PER_ROUND)
        self.changes = [
            case.change.format(any=key, new=rows + 1 + n, last=rows - n)
            for n, key in enumerate(keys)
        ]
        server.execute(self.tables)
        server.execute(f"CREATE MATERIALIZED VIEW v (a, b) AS {case.query}")
        server.execute("CHECKPOINT")
        self.first_digest = server.query(DIGEST)

    def seconds_per_change(self, turn: int) -> float:
        before = view_cpu_seconds(self.server)["v"]
        with self.server.connect() as connection:
            for change in self.changes[turn * CHANGES_PER_ROUND :][:CHANGES_PER_ROUND]:
                connection.execute(change)
        return (view_cpu_seconds(self.server)["v"] - before) / CHANGES_PER_ROUND

    def check(self, postgres: Database) -> None:
        with postgres.connect() as connection, connection.transaction(force_rollback=True):
            connection.execute(self.tables + ";".join(self.changes) + "; ANALYZE")
            connection.execute(f"CREATE VIEW v (a, b) AS {self.case.query}")
            expected = connection.execute(DIGEST).fetchall()
        found = self.server.query(DIGEST)
        if found != expected:
            sys.exit(f"{self.case.query}: expected {expected}, found {found}")
        if found == self.first_digest:
            sys.exit(f"{self.case.query}: the changes had no effect")


def measure(case: Case, rows: int, postgres: Database) -> tuple[float, float]:
    """The median seconds a change at each size. They take turns, to meet the same noise."""
    with freshet_server() as first, freshet_server() as second:
        trials = Trial(first, case, rows), Trial(second, case, rows * GROWTH)
        rounds = [[trial.seconds_per_change(n) for trial in trials] for n in range(ROUNDS)]
        for trial in trials:
            trial.check(postgres)
    small, large = map(statistics.median, zip(*rounds, strict=True))
    return small, large


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="in the smaller data")
    parser.add_argument("--case", choices=CASES, action="append", help="only this one")
    arguments = parser.parse_args()
    report = Report()
    with postgres_server() as postgres:
        for name in arguments.case or CASES:
            small, large = measure(CASES[name], arguments.rows, postgres)
            report.figure(f"{name}: {arguments.rows:,} rows", small * 1e6, "µs")
            report.figure(f"{name}: {arguments.rows * GROWTH:,} rows", large * 1e6, "µs")
            report.at_most(f"{name}: growth", large / small, "x", 2)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
