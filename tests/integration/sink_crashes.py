"""Kills Freshet at random while it writes to a sink of each kind."""

import contextlib
import random
import threading
from collections import Counter

import psycopg

from harness import wait_for
from sink_targets import PostgresTarget, Receiver, SqliteTarget

ACCOUNTS = 3000
SETUP = f"""
CREATE TABLE accounts (id int PRIMARY KEY, balance int);
INSERT INTO accounts SELECT i, 0 FROM generate_series(1, {ACCOUNTS}) i;
CREATE VIEW v AS SELECT nullif(id, 1) AS id, sum(balance)::int AS balance FROM accounts GROUP BY 1
"""


def transfer(server, rng):
    """Every commit keeps the count of accounts, and their total of 0."""
    with contextlib.suppress(psycopg.OperationalError), server.connect() as connection:
        while True:
            width, amount = rng.choice([1, 1, 1, 10, 600]), rng.randrange(1, 100)
            low = rng.choice([1, rng.randrange(1, ACCOUNTS - 2 * width)])
            connection.execute(
                f"UPDATE accounts SET balance = balance + CASE WHEN id < {low + width} "
                f"THEN {amount} ELSE -{amount} END WHERE id >= {low} AND id < {low + 2 * width}"
            )


def check_whole_ticks(changes):
    count, total = Counter(), Counter()
    for change in changes:
        count[change["timestamp"]] += change["diff"]
        total[change["timestamp"]] += change["diff"] * change["row"]["balance"]
    assert list(count.values()) == [ACCOUNTS] + [0] * (len(count) - 1)
    assert not any(total.values())


def look(tables):
    """A table that has been seen only in part, or has had a change twice, fails this."""
    for table in tables:
        rows = table.rows()
        assert rows is None or (rows.total(), sum(row[1] for row in rows)) == (ACCOUNTS, 0)


def crash_under_writes(server, postgres, directory, kills, most_looks):
    rng = random.Random(kills)
    tables = [PostgresTarget(server, postgres), SqliteTarget(directory / "out.db")]
    server.execute(SETUP)
    with Receiver().listening() as receiver:
        for i, table in enumerate(tables):
            server.execute(f"CREATE SINK s{i} FROM v {table.into()} KEY (id)")
        server.execute(f"CREATE SINK hook FROM v INTO WEBHOOK (URL '{receiver.url}')")
        for kill in range(kills):
            writer = threading.Thread(target=transfer, args=[server, random.Random(kill)])
            writer.start()
            try:
                if kill % 2:  # Then the kill comes after a write, and not during recovery.
                    before = tables[0].rows()
                    wait_for(tables[0].rows, lambda rows, before=before: rows != before)
                for _ in range(rng.randrange(most_looks)):
                    look(tables)
                if rng.random() < 0.3:
                    server.execute("CHECKPOINT")
            finally:
                server.kill()
                writer.join()
            look(tables)
            server.start()
        expected = server.query("SELECT * FROM v")
        for table in tables:
            table.wait_for_rows(expected)
        wait_for(lambda: server.query("SELECT max(lag_ms) FROM freshet_catalog.sinks") == [(0,)])
        assert receiver.rows(["id", "balance"]) == Counter(expected)
        check_whole_ticks(receiver.changes())
    assert "is stalled" not in server.log()
