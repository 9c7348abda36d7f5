"""Hot keys, EXPLAIN ANALYZE, and subscribing to statistics."""

import contextlib
import json
import random
import re

import psycopg
import pytest

from harness import wait_for
from web_client import events

HOT_KEYS = "SELECT key, share FROM freshet_catalog.hot_keys WHERE object = %s ORDER BY share DESC"


def test_a_planted_key_is_found_among_many(server):
    server.execute(
        """CREATE TABLE t (k int, flat int);
           CREATE TABLE u (k int PRIMARY KEY);
           CREATE MATERIALIZED VIEW grouped AS SELECT k, count(*) FROM t GROUP BY k;
           CREATE MATERIALIZED VIEW joined AS SELECT flat FROM t JOIN u USING (k);
           CREATE MATERIALIZED VIEW even AS SELECT flat, count(*) FROM t GROUP BY flat"""
    )
    # Every fourth row, which a sample at a fixed stride would hit always or never.
    server.execute(
        """INSERT INTO t SELECT CASE WHEN n % 4 = 0 THEN -7 ELSE n END, n
           FROM generate_series(1, 40000) AS n"""
    )
    for view in ("grouped", "joined"):
        assert server.query(HOT_KEYS, [view]) == [("-7", pytest.approx(0.25, abs=0.1))]
    assert server.query(HOT_KEYS, ["even"]) == []


def test_an_upsert_counts_messages_and_not_changes(server, kafka, topic, create_source):
    create_source("users (id text PRIMARY KEY, n int)", topic, "FORMAT JSON ENVELOPE UPSERT")
    keys = ["busy"] * 1000 + [f"user {n}" for n in range(1000)]
    random.Random(1).shuffle(keys)
    kafka.produce(topic, ['{"n": 1}'] * len(keys), [json.dumps(key) for key in keys])
    assert server.query_recent("SELECT count(*) FROM users") == [(1001,)]
    assert server.query(HOT_KEYS, ["users"]) == [("busy", pytest.approx(0.5, abs=0.12))]


def test_explain_analyze_shows_each_operator(server):
    server.execute(
        """CREATE TABLE t (k int); INSERT INTO t VALUES (1), (1), (2), (0);
           CREATE MATERIALIZED VIEW v AS SELECT k, count(*) FROM t WHERE k > 0 GROUP BY k"""
    )
    lines = [line for (line,) in server.query("EXPLAIN ANALYZE MATERIALIZED VIEW v")]
    note = r"(.*)  \(rows in=(\d+) out=(\d+) time=[\d.]+ ms state=(\d+) bytes\)"
    shown = [match.groups() for line in lines if (match := re.fullmatch(note, line))]
    # The two equal rows are one change, of weight 2.
    assert [row[1:3] for row in shown] == [("2", "2"), ("3", "2"), ("0", "3")]
    assert [row[3] != "0" for row in shown] == [True, False, False]
    plan = server.query("EXPLAIN MATERIALIZED VIEW v")
    assert [(row[0],) for row in shown] == plan
    assert plan == server.query(
        "SELECT repeat('  ', depth) || description FROM freshet_catalog.operators ORDER BY line"
    )


@contextlib.contextmanager
def following(server, subscription):
    """Yields a function that fetches so many rows."""
    with server.connect() as connection:
        connection.execute(f"BEGIN; DECLARE c CURSOR FOR SUBSCRIBE {subscription}")
        yield lambda count: [connection.execute("FETCH 1 c").fetchone() for _ in range(count)]


def test_statistics_come_as_differences(server):
    server.execute("CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS SELECT * FROM t")
    with following(server, "(SELECT name, rows FROM freshet_catalog.views)") as fetch:
        (first,) = fetch(1)
        assert first[1:] == (1, "v", 0)
        server.execute("INSERT INTO t VALUES (1), (2)")
        old, new = fetch(2)
        assert (old[1:], new[1:]) == ((-1, "v", 0), (1, "v", 2))
        assert old[0] == new[0] > first[0]
        server.execute("CREATE MATERIALIZED VIEW w AS SELECT count(*) FROM t")
        assert fetch(1)[0][1:3] == (1, "w")


def test_watching_is_counted_and_causes_no_tick(server):
    query = "(SELECT ticks, subscribers FROM freshet_catalog.server) WITH (PROGRESS)"
    with following(server, query) as fetch:
        rows = fetch(4)
        assert [row[1] for row in rows] == [True, False, True, True]
        assert rows[0][0] == rows[1][0] < rows[2][0] < rows[3][0]
        assert rows[1][4] == 1
    wait_for(lambda: server.query("SELECT subscribers FROM freshet_catalog.server") == [(0,)])


def test_a_join_with_a_table_ends_when_that_is_dropped(server):
    server.execute("CREATE TABLE t (a int); INSERT INTO t VALUES (5)")
    with following(server, "(SELECT a + subscribers FROM t, freshet_catalog.server)") as fetch:
        assert fetch(1)[0][1:] == (1, 6)
        server.execute("DROP TABLE t")
        with pytest.raises(psycopg.errors.UndefinedTable):
            fetch(1)


def test_every_relation_can_be_subscribed_to(server):
    server.execute("CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS SELECT * FROM t")
    names = server.query(
        "SELECT relname FROM pg_class WHERE relnamespace = 'freshet_catalog'::regnamespace"
    )
    assert len(names) > 10
    for (name,) in names:
        with events(server, f"freshet_catalog.{name}") as stream:
            snapshot = next(stream)["data"]
        (count,) = server.query(f"SELECT count(*) FROM freshet_catalog.{name}")
        assert (sum(change["diff"] for change in snapshot["changes"]),) == count, name


def test_up_to_ends_it_and_the_past_is_refused(server):
    ((now,),) = server.query("SELECT (extract(epoch FROM now()) * 1000)::bigint")
    rows = server.query(f"SUBSCRIBE freshet_catalog.server WITH (PROGRESS) UP TO {now + 500}")
    assert rows[-1][:2] == (now + 500, True)
    assert all(row[0] < now + 500 for row in rows if not row[1])
    for refused in (f"freshet_catalog.server AS OF {now}", "pg_class"):
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            server.query(f"SUBSCRIBE {refused}")
