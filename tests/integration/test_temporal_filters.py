"""Views that follow the clock equal their queries, under random changes, jumps and restarts."""

import random
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from harness import wait_for

CONDITIONS = [
    "ts > now() - INTERVAL '90 minutes'",
    "ts <= now() + INTERVAL '1 day'",
    "ts BETWEEN now() - INTERVAL '1 day 7 minutes' AND now()",
    "ts + INTERVAL '1 month' >= now() + INTERVAL '1 month'",
    "ts::date = current_date",
    "current_date - ts::date < 2",
    "ts::timestamp < localtimestamp",
    "date_bin('100 minutes', now(), '2031-01-01') - INTERVAL '1 day' < ts",
    "(ts >= date_trunc('day', now()) OR k = 1)",
]
SHAPES = [
    "SELECT * FROM t WHERE {0}",
    "SELECT date_trunc('hour', ts), count(*), max(k) FROM t WHERE {0} GROUP BY 1",
    "SELECT u.k, count(a.k) FROM t u LEFT JOIN (SELECT * FROM t WHERE {0}) a USING (ts) GROUP BY 1",
    """WITH a AS (SELECT * FROM t WHERE {0}) SELECT a.ts, count(*) FROM a JOIN a b
       ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '2 hours' AND a.ts GROUP BY 1""",
    "SELECT k, ts, rank() OVER (PARTITION BY ts ORDER BY k) FROM t WHERE {0}",
    "SELECT k, count(*) FILTER (WHERE {0}) FROM t GROUP BY k",
]


# Berlin's clocks go forward on 30 March 2031, and back on 26 October.
@pytest.mark.parametrize("start", [datetime(2031, 3, 28), datetime(2031, 10, 24)], ids=str)
def test_views_follow_the_clock(server, start):
    chance, now = random.Random(start.month), start.replace(tzinfo=UTC)
    server.start_over_at(str(now))
    statements = ["CREATE TABLE t (k int, ts timestamptz)"]
    pairs = [(shape, test) for test in CONDITIONS for shape in chance.sample(SHAPES, 3)]
    for n, (shape, test) in enumerate(pairs):
        zone = chance.choice(["UTC", "Europe/Berlin"])
        view = f"CREATE MATERIALIZED VIEW v{n} WITH (TIME ZONE = '{zone}')"
        statements.append(f"{view} AS {shape.format(test)}")
    server.execute(";".join(statements))
    for turn in range(12):
        now += timedelta(minutes=10 * chance.randrange(1, 100))
        if turn % 6 == 4:
            server.execute("CHECKPOINT")
            server.crash_and_restart("--test-clock", str(now - timedelta(minutes=5)))
        times = [now + timedelta(minutes=10 * chance.randrange(-200, 200)) for _ in range(12)]
        with server.connect() as connection:
            connection.execute("DELETE FROM t WHERE k = %s", [chance.randrange(12)])
            insert = "INSERT INTO t SELECT n %% 4, at FROM unnest(%s) WITH ORDINALITY u (at, n)"
            connection.execute(insert, [times])
            connection.execute(f"SET test_clock = '{now}'")
            for n, pair in enumerate(pairs):
                assert not connection.execute(f"VERIFY MATERIALIZED VIEW v{n}").fetchall(), pair


def test_a_sink_of_a_plain_view_follows_the_clock(server, tmp_path):
    server.start_over_at("2031-03-01 10:00")
    server.execute(
        f"""CREATE TABLE t (k int PRIMARY KEY, ts timestamptz);
            INSERT INTO t VALUES (1, now()), (2, now() + INTERVAL '1 hour');
            CREATE VIEW recent AS SELECT k FROM t WHERE ts > now() - INTERVAL '5 minutes';
            CREATE SINK s FROM recent INTO SQLITE (PATH '{tmp_path}/out.db', TABLE 'r') KEY (k)"""
    )

    def rows():
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(tmp_path / "out.db")) as db,
        ):
            return db.execute("SELECT k FROM r ORDER BY k").fetchall()

    wait_for(lambda: rows() == [(1,), (2,)])
    server.execute("SET test_clock = '+5 minutes'")
    wait_for(lambda: rows() == [(2,)])
