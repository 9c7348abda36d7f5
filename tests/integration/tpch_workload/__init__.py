"""TPC-H's tables and views in Freshet and in PostgreSQL, given the same changes."""

from collections import Counter, defaultdict
from pathlib import Path

from .generator import Generator

FOLDER = Path(__file__).parent
VIEWS = [f"q{n}" for n in range(1, 23)]
KEYS_PER_COMMIT = 20_000

# For each table that the generator makes rows for, the columns that hold its key.
KEYS = {
    "supplier": {"supplier": "s_suppkey"},
    "customer": {"customer": "c_custkey"},
    "part": {"part": "p_partkey", "partsupp": "ps_partkey"},
    "orders": {"orders": "o_orderkey", "lineitem": "l_orderkey"},
}
POSTGRES_INDEXES = """
CREATE INDEX ON supplier (s_nationkey);
CREATE INDEX ON customer (c_nationkey);
CREATE INDEX ON partsupp (ps_suppkey);
CREATE INDEX ON orders (o_custkey);
CREATE INDEX ON orders (o_orderdate);
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
CREATE INDEX ON lineitem (l_suppkey);
CREATE INDEX ON lineitem (l_shipdate);
"""


class Workload:
    def __init__(self, freshet, postgres, scale, seed):
        self.freshet, self.postgres = freshet, postgres
        self.generator = Generator(scale, seed)
        self.last_order = self.generator.sizes["orders"]

    def load(self):
        self._execute((FOLDER / "schema.sql").read_text())
        with self.freshet.connect() as freshet, self.postgres.connect() as postgres:
            _insert([freshet, postgres], [self.generator.geography()])
        for table, size in self.generator.sizes.items():
            self._generate(table, range(1, size + 1))
        self.postgres.execute(POSTGRES_INDEXES)
        self.postgres.execute("VACUUM ANALYZE")

    def create_views(self, database):
        database.execute((FOLDER / "queries.sql").read_text())

    def add_orders(self, count, per_commit=KEYS_PER_COMMIT):
        first = self.last_order + 1
        self._generate("orders", range(first, first + count), per_commit)
        self.last_order += count

    def churn(self, share):
        """Deletes that share of each large table, brings half back changed, and adds orders."""
        for table, size in self.generator.sizes.items():
            keys = self.generator.random.sample(range(1, size + 1), round(size * share))
            listed = ", ".join(map(str, keys))
            self._execute(
                ";".join(f"DELETE FROM {t} WHERE {c} IN ({listed})" for t, c in KEYS[table].items())
            )
            self._generate(table, keys[::2])
        self.add_orders(round(self.generator.sizes["orders"] * share))

    def check(self):
        """Raises unless each view holds PostgreSQL's rows, as text. Returns them by view."""
        answers = {}
        for view in VIEWS:
            self.postgres.execute(f"REFRESH MATERIALIZED VIEW {view}")
            found, expected = (_rows(db, view) for db in (self.freshet, self.postgres))
            if found != expected:
                extra, missing = list(found - expected), list(expected - found)
                raise AssertionError(f"{view} has {extra[:5]} and lacks {missing[:5]}")
            answers[view] = expected
        return answers

    def _execute(self, sql):
        self.freshet.execute(sql)
        self.postgres.execute(sql)

    def _generate(self, table, keys, per_commit=KEYS_PER_COMMIT):
        make = getattr(self.generator, table)
        with self.freshet.connect() as freshet, self.postgres.connect() as postgres:
            for start in range(0, len(keys), per_commit):
                _insert([freshet, postgres], map(make, keys[start : start + per_commit]))


def _insert(connections, pieces):
    lines = defaultdict(list)
    for piece in pieces:
        for table, rows in piece.items():
            lines[table] += ("\t".join(map(str, row)) + "\n" for row in rows)
    for connection in connections:
        with connection.transaction():
            for table, text in lines.items():
                with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    copy.write("".join(text))


def _rows(database, view):
    with database.connect() as connection:
        with connection.cursor().copy(f"COPY (SELECT * FROM {view}) TO STDOUT") as copy:
            return Counter(copy.rows())
