"""Random transactions that replace views under their readers, checked against PostgreSQL.

Every relation has the columns k, v and at, and a view may have more after those. PostgreSQL holds
only the tables, and is given the views as a WITH clause."""

import contextlib
import random
import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

import psycopg
from psycopg import errors

from harness import run_freshet, wait_for

TABLES = {
    "t0": "k int PRIMARY KEY, v int, at timestamp",
    "t1": "k int, v int, at timestamp",
    "e0": "k int, v int, at timestamp",
    "e1": "k int, v int, at timestamp",
}
WATERMARK = ", WATERMARK FOR at AS at - INTERVAL '1 minute'"
# `c` changes the rows but nothing that can be proved about them. `more` is any further columns.
SHAPES = [
    "SELECT k, v, at{more} FROM {a} WHERE v >= {c}",
    "SELECT k, v, at{more} FROM {a} WHERE v <= 4 + {c}",
    "SELECT k, (v + {c}) % 9 AS v, at{more} FROM {a}",
    "SELECT k, (sum(v + {c}) % 9)::int AS v, max(at) AS at{more} FROM {a} GROUP BY k",
    "SELECT k, min(v) AS v, min(at) AS at{more} FROM {a} WHERE v <> {c} GROUP BY k",
    """SELECT count(*)::int % 8 AS k, (sum(v + {c}) % 9)::int AS v,
       date_trunc('minute', at) AS at{more} FROM {a} GROUP BY 3""",
    "SELECT DISTINCT k, {c} AS v, timestamp '2024-01-01' AS at{more} FROM {a}",
    "SELECT DISTINCT ON (k) k, v, at{more} FROM {a} WHERE v <> {c} ORDER BY k, v, at",
    "SELECT k, v, at{more} FROM {a} ORDER BY v, k, at LIMIT 2 + {c}",
    "SELECT a.k, b.v, a.at{more} FROM {a} a JOIN {b} b ON a.k = b.k AND a.v > b.v + {c}",
    "SELECT a.k, b.v, a.at{more} FROM {a} a LEFT JOIN {b} b ON a.k = b.v AND b.k > 3 + {c}",
    """SELECT a.k, b.v, a.at{more} FROM {a} a JOIN {b} b
       ON a.k = b.k AND b.at BETWEEN a.at AND a.at + INTERVAL '1 minute' AND a.v > {c}""",
    "SELECT k, v, at{more} FROM {a} WHERE v > {c} UNION ALL SELECT k, v, at{more} FROM {b}",
    """SELECT k, v, at{more} FROM {a} a
       WHERE NOT EXISTS (SELECT FROM {b} b WHERE b.k = a.k AND b.v > 3 + {c})""",
]
SUBSCRIPTIONS = ["SELECT k, v, at FROM {}", "SELECT DISTINCT k FROM {}", "SELECT min(v) FROM {}"]
COUNTED = "SELECT k, v, count(*) AS n FROM {} GROUP BY k, v"
# Its fill is slow enough for writes to fall inside it, and to be worth a checkpoint.
BALLAST = """CREATE OR REPLACE MATERIALIZED VIEW ballast AS
             SELECT count(DISTINCT i) FROM generate_series(1, 150000) i"""
REFUSALS = (
    errors.DependentObjectsStillExist,
    errors.InvalidObjectDefinition,
    errors.InvalidTableDefinition,
)


def create_table(name):
    return f"CREATE TABLE {name} ({TABLES[name]}{WATERMARK * (name[0] == 'e')})"


@dataclass(frozen=True)
class View:
    shape: str
    a: str
    b: str
    c: int
    materialized: bool
    retains: bool
    extras: int = 0
    indexed: bool = False  # Only in a file.

    @property
    def kind(self):
        return "MATERIALIZED VIEW" if self.materialized else "VIEW"

    @property
    def inputs(self):
        return {self.a, self.b} if "{b}" in self.shape else {self.a}

    @property
    def query(self):
        more = "".join(f", 'x{i}'::text AS x{i}" for i in range(self.extras))
        return self.shape.format(a=self.a, b=self.b, c=self.c, more=more)

    def define(self, name):
        retention = "WITH (RETAIN HISTORY FOR '1 hour')" * (self.materialized and self.retains)
        return f"CREATE OR REPLACE {self.kind} {name} {retention} AS {self.query}"


@dataclass
class Draft:
    """The definitions as a transaction leaves them, and its statements."""

    views: dict
    sinks: dict  # The relation whose rows each one counts.
    statements: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    narrowed: set = field(default_factory=set)  # The views that lose a column.
    may_be_refused: bool = False

    def add(self, sql, may_be_refused=False):
        self.statements.append(sql)
        self.may_be_refused |= may_be_refused


class Subscriber:
    def __init__(self, server, relation, query):
        self.relation, self.query, self.rows = relation, query, Counter()
        self.connection = server.connect()
        self.connection.execute(f"BEGIN; DECLARE c CURSOR FOR SUBSCRIBE ({query})")
        self.fetch()

    def fetch(self):
        for _, diff, *row in self.connection.execute("FETCH ALL c WITH (TIMEOUT = '1ms')"):
            self.rows[tuple(row)] += diff
        return self.rows


class Run:
    def __init__(self, server, postgres, directory, seed):
        self.server, self.rng = server, random.Random(seed)
        self.oracle = postgres.connect()
        self.target = directory / "sinks.db"
        self.views, self.sinks, self.subscribers = {}, {}, []
        self.seconds = self.serial = 0
        self.expected = {}
        self.past = []  # A tick, the rows as of it, and the views that must still know them.
        self.outcomes = Counter()
        self.connect()
        self.writer.execute("CREATE TABLE done (n int)")
        for name, columns in TABLES.items():
            self.oracle.execute(f"CREATE TABLE {name} ({columns})")
            self.writer.execute(create_table(name))
        for name in list(TABLES) * 3:
            self.write(self.random_write(name))

    def connect(self):
        self.writer, self.reader, self.main = (self.server.connect() for _ in range(3))

    def disconnect(self):
        for connection in [self.writer, self.reader, self.main]:
            connection.close()
        while self.subscribers:
            self.subscribers.pop().connection.close()

    def number(self):
        self.serial += 1
        return self.serial

    def random_write(self, table):
        """Time only goes forward, so no row is late."""
        rng = self.rng
        if table[0] == "t" and rng.random() < 0.4:
            change = rng.choice([f"DELETE FROM {table}", f"UPDATE {table} SET v = (v + 1) % 9"])
            return f"{change} WHERE k = {rng.randrange(8)}"
        self.seconds += rng.randrange(20)
        at = f"timestamp '2024-01-01' + INTERVAL '{self.seconds} s'"
        row = f"({rng.randrange(8)}, {rng.randrange(9)}, {at})"
        return f"INSERT INTO {table} VALUES {row}" + " ON CONFLICT DO NOTHING" * (table == "t0")

    def write(self, sql):
        self.writer.execute(sql)
        self.oracle.execute(sql)

    def relation(self, draft):
        return self.rng.choice([*TABLES, *draft.views, *draft.views])

    def random_view(self, draft):
        rng = self.rng
        shape = rng.choice(SHAPES[:3] if rng.random() < 0.3 else SHAPES)
        inputs = self.relation(draft), self.relation(draft)
        return View(shape, *inputs, rng.randrange(4), rng.random() < 0.75, rng.random() < 0.5)

    def create_view(self, draft):
        name, view = f"v{self.number()}", self.random_view(draft)
        draft.views[name] = view
        draft.add(view.define(name))

    def replace_view(self, draft, name):
        rng, old = self.rng, draft.views[name]
        other = replace(self.random_view(draft), materialized=old.materialized, indexed=old.indexed)
        harmless = [replace(old, extras=old.extras + 1), replace(old, retains=not old.retains)]
        risky = [
            replace(old, c=other.c),
            replace(old, c=other.c, retains=other.retains, extras=old.extras + 1),
            replace(old, a=other.a),
            replace(other, extras=rng.randrange(old.extras + 2)),
        ]
        view = draft.views[name] = rng.choice(harmless + risky)
        if view.extras < old.extras:
            draft.narrowed.add(name)
        # Planning again may prove less than before, if an input has since been replaced.
        is_safe = view in harmless and view.materialized and view.inputs <= set(TABLES)
        is_safe &= "DISTINCT k" not in view.shape  # Another column is another key.
        draft.add(view.define(name), may_be_refused=not is_safe)

    def drop_view(self, draft, name):
        used = set(draft.sinks.values()).union(*(view.inputs for view in draft.views.values()))
        if name not in used:
            draft.add(f"DROP {draft.views.pop(name).kind} {name}")

    def create_index(self, draft, name):
        key = self.rng.choice(["k", "k", "v", "k, at"])
        relation = self.rng.choice([name, name, *TABLES])
        draft.add(f"DROP INDEX IF EXISTS i{self.rng.randrange(3)}", may_be_refused=True)
        draft.add(f"CREATE INDEX IF NOT EXISTS i{self.rng.randrange(3)} ON {relation} ({key})")

    def into(self, sink):
        return f"SQLITE (PATH '{self.target}', TABLE '{sink}') KEY (k, v)"

    def move_sink(self, draft, relation):
        name = self.rng.choice(["s0", "s1"])
        counted = f"{name}_{self.rng.randrange(2)}"
        draft.add(f"CREATE OR REPLACE VIEW {counted} AS {COUNTED.format(relation)}", True)
        if name in draft.sinks:
            draft.add(f"ALTER SINK {name} SET FROM {counted}")
            draft.add(f"DROP VIEW IF EXISTS {name}_{1 - int(counted[-1])}")
        else:
            draft.add(f"CREATE SINK {name} FROM {counted} INTO {self.into(name)}")
        draft.sinks[name] = relation

    def random_draft(self):
        rng, draft = self.rng, Draft(dict(self.views), dict(self.sinks))
        edits = [self.replace_view] * 7 + [self.create_index] * 2 + [self.drop_view, self.move_sink]
        for _ in range(rng.choice([1, 1, 2, 3, 5])):
            if len(draft.views) < rng.randint(4, 9):
                self.create_view(draft)
            elif rng.random() < 0.1:
                undone = Draft(dict(draft.views), draft.sinks)
                self.replace_view(undone, rng.choice(list(draft.views)))
                draft.add(f"SAVEPOINT s; {undone.statements[0]}; ROLLBACK TO s", True)
            else:
                rng.choice(edits)(draft, rng.choice(list(draft.views)))
            if rng.random() < 0.3:
                draft.writes.append(self.random_write(rng.choice(["t0", "e0"])))
                draft.add(draft.writes[-1])
        return draft

    def commit(self, draft, ending):
        """Others write and read meanwhile."""
        with ThreadPoolExecutor() as pool:
            committing = pool.submit(self.main.execute, "COMMIT")
            for _ in range(self.rng.randrange(6)):
                self.write(self.random_write(self.rng.choice(["t1", "e1"])))
                if self.rng.random() < 0.1:
                    self.writer.execute("CHECKPOINT")
                for name in sorted(self.views.keys() & draft.views.keys())[:3]:
                    self.writer.execute(f"SELECT * FROM {name}", prepare=False)
            if ending == "cancel":
                self.main.cancel_safe()
            if ending == "crash":
                self.server.kill()
            with contextlib.suppress(*[psycopg.OperationalError] * (ending != "commit")):
                committing.result()

    def restart(self, how):
        self.disconnect()
        how()
        self.connect()

    def transact(self):
        rng, draft, number = self.rng, self.random_draft(), self.number()
        ending = rng.choices(["commit", "rollback", "cancel", "crash"], [16, 1, 1, 2])[0]
        if rng.random() < (0.1 if ending == "commit" else 0.5):
            draft.add(BALLAST)
        print(f"-- {ending}", *draft.statements, sep=";\n")
        try:
            self.main.execute(f"BEGIN; INSERT INTO done VALUES ({number})")
            for statement in draft.statements:
                self.main.execute(statement)
            if ending != "rollback":
                self.commit(draft, ending)
        except REFUSALS as refusal:
            print("-- refused:", refusal)
            assert draft.may_be_refused
            ending = "refusal"
        if not self.server.process:
            self.restart(self.server.start)
        self.main.execute("ROLLBACK")
        is_done = bool(self.main.execute(f"SELECT * FROM done WHERE n = {number}").fetchall())
        assert ending in ("cancel", "crash") or is_done == (ending == "commit")
        self.outcomes[ending] += 1
        if is_done:
            self.views, self.sinks = draft.views, draft.sinks
            for sql in draft.writes:
                self.oracle.execute(sql)
        return draft

    def ask(self, query):
        order = TopologicalSorter({name: view.inputs for name, view in self.views.items()})
        views = [f"{n} AS ({self.views[n].query})" for n in order.static_order() if n in self.views]
        return Counter(self.oracle.execute(f"WITH {', '.join(['_ AS (SELECT)', *views])} {query}"))

    def ids(self):
        return dict(self.main.execute("SELECT name, id FROM freshet_catalog.definitions"))

    def check_views(self):
        self.expected = {}
        for name in self.views:
            rows = self.ask(f"SELECT * FROM {name}")
            assert Counter(self.main.execute(f"SELECT * FROM {name}", prepare=False)) == rows, name
            self.expected[name] = Counter(row[:3] for row in rows.elements())
            found = self.main.execute(f"SELECT k, v, at FROM {name} WHERE k = 1", prepare=True)
            assert Counter(found) == Counter(row[:3] for row in rows.elements() if row[0] == 1)

    def check_past(self):
        retaining = {name for name, view in self.views.items() if view.retains & view.materialized}
        ids = self.ids()
        for tick, rows, known in self.past:
            known &= {(name, ids[name]) for name in retaining}
            for name in rows.keys() & self.views.keys():
                if not self.views[name].materialized:
                    continue
                try:
                    found = self.main.execute(f"SELECT k, v, at FROM {name} AS OF {tick}")
                    assert Counter(found) == rows[name], f"{name} as of {tick}"
                except errors.SnapshotTooOld:
                    assert (name, ids[name]) not in known
        self.main.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE done WITH (PROGRESS)")
        tick = self.main.execute("FETCH 1 c").fetchone()[0]
        self.main.execute("ROLLBACK")
        now = tick, self.expected, {(name, ids[name]) for name in retaining}
        self.past = [*self.past[-2:], now]

    def check_subscribers(self, draft):
        for subscriber in list(self.subscribers):
            if subscriber.relation in self.views and subscriber.relation not in draft.narrowed:
                wait_for(subscriber.fetch, self.ask(subscriber.query).__eq__)
            else:
                self.subscribers.remove(subscriber)
                subscriber.connection.close()
        stored = [name for name, view in self.views.items() if view.materialized]
        while stored and len(self.subscribers) < 3:
            name = self.rng.choice(stored)
            query = self.rng.choice(SUBSCRIPTIONS).format(name)
            self.subscribers.append(Subscriber(self.server, name, query))

    def read_sink(self, name):
        with contextlib.closing(sqlite3.connect(self.target)) as target:
            with contextlib.suppress(sqlite3.OperationalError):
                return Counter(target.execute(f"SELECT k, v, n FROM {name}"))
        return None

    def check_sinks(self):
        for name, relation in self.sinks.items():
            rows = self.ask(COUNTED.format(relation))
            wait_for(lambda name=name: self.read_sink(name), lambda found, rows=rows: found == rows)

    def step(self):
        reader = self.reader
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM done")
        draft = self.transact()
        if not reader.closed:
            for name, rows in self.expected.items():
                assert Counter(reader.execute(f"SELECT k, v, at FROM {name}")) == rows, name
            reader.execute("COMMIT")
        if self.rng.random() < 0.1:
            print("-- restart")
            self.restart(self.rng.choice([self.server.restart, self.server.crash_and_restart]))
        for _ in range(self.rng.randrange(3)):
            self.write(self.random_write(self.rng.choice(list(TABLES))))
        self.check_views()
        self.check_past()
        self.check_subscribers(draft)
        self.check_sinks()


class RunByApply(Run):
    """Makes the same changes by editing a file. `freshet apply` must get past every refusal."""

    def move_sink(self, draft, relation):
        draft.sinks[self.rng.choice(["s0", "s1"])] = relation

    def create_index(self, draft, name):
        draft.views[name] = replace(draft.views[name], indexed=not draft.views[name].indexed)

    def write_file(self, draft):
        lines = [view.define(name) for name, view in draft.views.items()]
        lines += [f"CREATE INDEX ON {n} (k)" for n, view in draft.views.items() if view.indexed]
        lines += [create_table(name) for name in TABLES] + ["CREATE TABLE done (n int)"]
        for name, relation in draft.sinks.items():
            lines.append(f"CREATE VIEW {name}_rows AS {COUNTED.format(relation)}")
            lines.append(f"CREATE SINK {name} FROM {name}_rows INTO {self.into(name)}")
        path = self.target.with_name("views.sql")
        path.write_text(";\n".join(self.rng.sample(lines, len(lines))))
        return path

    def apply(self, path):
        result = run_freshet("apply", "--prune", "--url", self.server.url, path)
        print(result.stdout)
        assert result.returncode == 0, result.stderr + path.read_text()
        return result.stdout

    def transact(self):
        draft = self.random_draft()
        try:
            TopologicalSorter({name: view.inputs for name, view in draft.views.items()}).prepare()
        except CycleError:
            return Draft(self.views, self.sinks)
        path = self.write_file(draft)
        plan = self.apply(path)
        assert self.apply(path) == "no changes\n"
        assert "rebuild  sink" not in plan
        draft.narrowed = set(re.findall(r"rebuild +materialized view (\w+)", plan)) | {
            name
            for name, view in draft.views.items()
            if name in self.views and view.extras < self.views[name].extras
        }
        self.views, self.sinks = draft.views, draft.sinks
        self.outcomes["commit"] += 1
        return draft


def run_replacements(server, postgres, directory, seed, steps, kind=Run):
    run = kind(server, postgres, directory, seed)
    try:
        for _ in range(steps):
            run.step()
    finally:
        run.disconnect()
        run.oracle.close()
    assert run.outcomes["commit"] > steps / 4
