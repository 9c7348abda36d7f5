"""Transfers, readers, subscribers, DDL and checkpoints, all at once, across kills and shutdowns."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psycopg
from psycopg import errors

from harness import TIMEOUT, wait_for
from history import History

ACCOUNTS = 2000
SMALL_MEMORY = ("--memory", "1MB")
TELLERS = 3
LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
TALLY = "SELECT teller, count(*) FROM ledger WHERE amount > 0 GROUP BY 1"
TALLIES = [TALLY, "TABLE tallies", "SELECT teller, count(*) / 2 AS count FROM ledger GROUP BY 1"]
SCHEMA = f"""
    CREATE TABLE accounts (id int PRIMARY KEY, branch int NOT NULL, balance int NOT NULL);
    CREATE TABLE ledger (id bigint PRIMARY KEY, account int, amount int, teller int);
    INSERT INTO accounts SELECT i, i % 7, 0 FROM generate_series(1, {ACCOUNTS}) i;
    CREATE MATERIALIZED VIEW booked AS SELECT account, sum(amount) FROM ledger GROUP BY 1;
    CREATE MATERIALIZED VIEW tallies AS {TALLY};
    CREATE MATERIALIZED VIEW branches AS SELECT branch, sum(balance) FROM accounts GROUP BY 1;
    CREATE MATERIALIZED VIEW unbalanced AS
      SELECT id FROM accounts LEFT JOIN booked ON id = account WHERE balance <> coalesce(sum, 0);
    CREATE MATERIALIZED VIEW replaced AS SELECT sum(balance) FROM accounts"""
ALWAYS_ZERO = [
    "SELECT count(*) FROM unbalanced",
    "SELECT sum(sum) FROM branches",
    "SELECT sum FROM replaced",
    "SELECT sum - (SELECT sum(balance) FROM accounts WHERE branch = 3) FROM branches"
    " WHERE branch = 3",
]
DDL = [
    "CREATE INDEX IF NOT EXISTS by_branch ON accounts (branch)",
    "DROP INDEX IF EXISTS by_branch",
    "CREATE UNIQUE INDEX IF NOT EXISTS by_account ON ledger (account, id)",
    "DROP INDEX IF EXISTS by_account",
    "ALTER TABLE ledger ADD COLUMN c{n} int DEFAULT 1",
    "CREATE OR REPLACE MATERIALIZED VIEW replaced AS SELECT sum(balance) FROM accounts",
    "CREATE OR REPLACE MATERIALIZED VIEW replaced AS SELECT sum(s)::bigint FROM"
    " (SELECT sum(balance) s FROM accounts, generate_series(1, 20) g GROUP BY id, g) spread",
    f"CREATE OR REPLACE MATERIALIZED VIEW tallies AS {TALLIES[0]}",
    f"CREATE OR REPLACE MATERIALIZED VIEW tallies AS {TALLIES[2]}",
    "BEGIN; DROP MATERIALIZED VIEW unbalanced; ROLLBACK",
]


def tally(connection, sql):
    """How many transfers each teller has made."""
    counts = dict(connection.execute(sql).fetchall())
    return tuple(counts.get(teller, 0) for teller in range(TELLERS))


class Bank:
    """Each job is a generator that yields after a step, and runs until the server goes."""

    def __init__(self, server):
        self.server = server
        self.acknowledged = set()
        self.history = History(TELLERS)

    def transfer(self, teller, connection, rng):
        while True:
            entry, amount = rng.getrandbits(60) * 2, rng.randint(1, 99)
            payer, payee = rng.sample(range(1, ACCOUNTS + 1), 2)
            level, seen = rng.choice(LEVELS), None
            self.history.begin_write(teller)
            try:
                connection.execute(f"BEGIN ISOLATION LEVEL {level}")
                if level == "SERIALIZABLE":
                    seen = self.history.read(partial(tally, connection, rng.choice(TALLIES)))
                connection.execute(
                    f"""INSERT INTO ledger VALUES ({entry}, {payer}, -{amount}, {teller});
                    SAVEPOINT s; DELETE FROM accounts WHERE id = {payee}; ROLLBACK TO s;
                    UPDATE accounts SET balance = balance - {amount} WHERE id = {payer};
                    UPDATE accounts SET balance = balance + {amount} WHERE id = {payee};
                    INSERT INTO ledger VALUES ({entry + 1}, {payee}, {amount}, {teller})"""
                )
                connection.execute("COMMIT")
                self.acknowledged.add(entry)
                self.history.commit_write(teller, seen)
                yield
            except (errors.SerializationFailure, errors.DeadlockDetected):
                connection.execute("ROLLBACK")

    def read(self, connection, rng):
        while True:
            sql = rng.choice(ALWAYS_ZERO)
            assert connection.execute(sql).fetchall() == [(0,)], sql
            yield

    def watch(self, connection, rng):
        while True:
            self.history.read(partial(tally, connection, rng.choice(TALLIES)))
            yield

    def subscribe(self, connection, rng):
        while True:
            connection.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE branches WITH (PROGRESS)")
            rows = Counter()
            for _ in range(rng.randint(10, 40)):
                _, is_progress, diff, *row = connection.execute("FETCH 1 c").fetchone()
                if not is_progress:
                    rows[tuple(row)] += diff
                elif rows:
                    assert sorted(branch for branch, _ in rows.elements()) == list(range(7))
                    assert sum(total * copies for (_, total), copies in rows.items()) == 0
                    yield
            connection.execute("ROLLBACK")

    def redefine(self, connection, rng):
        while True:
            with suppress(errors.DeadlockDetected):
                connection.execute(rng.choice(DDL).format(n=rng.getrandbits(40)))
                yield

    def checkpoint(self, connection, rng):
        while True:
            connection.execute("CHECKPOINT; SELECT count(*) FROM ledger")
            yield

    def live_until(self, end, least_steps, rng):
        jobs = [partial(self.transfer, teller) for teller in range(TELLERS)]
        jobs += [self.watch, self.watch, self.read, self.subscribe, self.redefine, self.checkpoint]
        steps = [0] * len(jobs)
        ending = False

        def run(number, seed):
            try:
                with self.server.connect() as connection:
                    for _ in jobs[number](connection, random.Random(seed)):
                        steps[number] += 1
            except psycopg.OperationalError:
                if not ending:
                    raise

        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(run, n, rng.random()) for n in range(len(jobs))]
            try:
                wait_for(lambda: min(steps) >= least_steps or any(r.done() for r in running))
            finally:
                ending = True
                end()
            for job in running:
                job.result(TIMEOUT)

    def audit(self):
        with self.server.connect() as connection:
            for sql in TALLIES:
                self.history.read(partial(tally, connection, sql))
        self.history.check()
        assert self.acknowledged <= {id for (id,) in self.server.query("SELECT id FROM ledger")}
        for sql in ALWAYS_ZERO:
            assert self.server.query(sql) == [(0,)], sql
        for view in ("booked", "branches", "unbalanced", "replaced", "tallies"):
            assert self.server.query(f"VERIFY MATERIALIZED VIEW {view}") == []


def run_bank(server, seed, lives, steps):
    """Each life lasts until every job has taken `steps` steps."""
    rng = random.Random(seed)
    server.execute(SCHEMA)
    bank = Bank(server)
    for life in range(lives):
        bank.live_until(server.stop if life % 4 == 1 else server.kill, steps, rng)
        server.start(*SMALL_MEMORY)
        bank.audit()
