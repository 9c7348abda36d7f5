"""RETAIN ROWS under load. tests/sql/time/retain_rows.slt has its rules."""

import json
import random

import psycopg
import pytest

from harness import wait_for
from web_client import request

COUNTER = "CREATE SOURCE c FROM LOAD GENERATOR COUNTER (TICK INTERVAL '1ms', BATCH SIZE 20)"


def test_an_index_filled_while_rows_expire(server):
    server.execute(f"{COUNTER} WITH (RETAIN ROWS FOR '1 second')")
    wait_for(lambda: server.query("SELECT min(counter) > 1 FROM c")[0][0])
    server.execute("CREATE INDEX by_counter ON c (counter)")
    lookup = "SELECT count(*), min(counter) FROM c WHERE counter >= 0"
    assert "by_counter" in str(server.query(f"EXPLAIN {lookup}"))
    both = f"SELECT * FROM ({lookup}) a, (SELECT count(*), min(counter + 0) FROM c) b"
    for _ in range(2):
        (row,) = server.query(both)
        assert row[:2] == row[2:]
        server.crash_and_restart()
    server.execute("ALTER SOURCE c PAUSE")
    wait_for(lambda: server.query(both) == [(0, None, 0, None)])


def test_space_is_reused(server):
    server.start_over_at("2031-03-01 00:00:00+00")
    server.execute("""
        CREATE SOURCE s (word text) FROM WEBHOOK BODY FORMAT JSON ARRAY
          WITH (RETAIN ROWS FOR '150 minutes');
        CREATE INDEX ON s (word)""")
    rng = random.Random(1)
    sizes = []
    for _ in range(40):
        body = json.dumps([{"word": rng.randbytes(100).hex()} for _ in range(1000)])
        assert request(server, "/api/webhook/freshet/public/s", body)[0] == 200
        server.execute("SET test_clock = '+1 hour'")
        server.execute("CHECKPOINT")
        sizes.append(next(server.data_dir.rglob("blocks.lmdb")).stat().st_size)
    assert server.query("SELECT count(*) FROM s") == [(2000,)]
    assert sizes[-1] < 2 * sizes[len(sizes) // 3]


def test_a_subscription_ends_when_its_index_begins_to_expire(server):
    """Or else expiry would retract what it has absorbed."""
    server.execute("""
        CREATE SOURCE s (k int) FROM WEBHOOK BODY FORMAT JSON;
        CREATE INDEX by_k ON s (k);
        CREATE TABLE t (k int);
        INSERT INTO t VALUES (1)""")
    assert request(server, "/api/webhook/freshet/public/s", '{"k": 1}')[0] == 200
    subscribe = "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT k FROM s JOIN t USING (k))"
    with server.connect() as connection:
        connection.execute(subscribe)
        assert connection.execute("FETCH 1 c").fetchone()[1:] == (1, 1)
        server.execute("ALTER SOURCE s SET (RETAIN ROWS FOR '1 day')")
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=r"by_k.*expire"):
            connection.execute("FETCH 1 c")
        connection.execute("ROLLBACK")
        connection.execute(subscribe)
        assert connection.execute("FETCH 1 c").fetchone()[1:] == (1, 1)
