"""What the log, the checkpoints and the block store keep across crashes."""

import threading

import psycopg
import pytest

from directories import failed_start
from harness import wait_for

MARKER = "0123456789abcdef-marker"


def test_a_write_that_spills_is_named_by_the_log_and_survives(server):
    server.execute("CREATE TABLE t (id int PRIMARY KEY, filler text)")
    server.execute("INSERT INTO t SELECT i, repeat('x', 10000) FROM generate_series(1, 8000) i")
    assert server.wal_bytes() < 8000 * 10000 / 2
    for _ in range(2):
        server.crash_and_restart()
        assert server.query("SELECT count(*), sum(id), sum(length(filler)) FROM t") == [
            (8000, 8000 * 8001 // 2, 8000 * 10000)
        ]


def test_a_checkpoint_empties_the_log(server):
    server.execute("CREATE TABLE t AS SELECT i FROM generate_series(1, 1000) i")
    assert server.wal_bytes() > 1000
    server.execute("CHECKPOINT")
    assert server.wal_bytes() == 0
    server.crash_and_restart()
    assert server.query("SELECT sum(i) FROM t") == [(500500,)]


def test_the_space_of_dropped_tables_is_used_again(server):
    sizes = []
    for _ in range(8):
        server.execute("CREATE TABLE t AS SELECT repeat('x', i) FROM generate_series(1, 2000) i")
        for statement in ("CHECKPOINT", "DROP TABLE t", "CHECKPOINT"):
            server.execute(statement)
        sizes.append((server.data_dir / "blocks.lmdb").stat().st_size)
    assert sizes[-1] < 3 * sizes[0]


def test_a_view_filled_during_writes_misses_none(server):
    server.execute("CREATE TABLE t AS SELECT i % 100 AS k, i FROM generate_series(1, 200000) i")
    done = threading.Event()
    added = []

    def write():
        with server.connect() as connection:
            while not done.is_set():
                connection.execute("INSERT INTO t VALUES (%s, 1)", [len(added) % 100])
                added.append(1)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_for(lambda: added)
        server.execute(
            "CREATE MATERIALIZED VIEW v AS SELECT k, sum(i), max(md5(i::text)) FROM t GROUP BY k"
        )
    finally:
        done.set()
        writer.join()
    expected = [(200000 * 200001 // 2 + len(added),)]
    assert server.query("SELECT sum(sum) FROM v") == expected
    server.crash_and_restart()
    assert server.query("SELECT sum(sum) FROM v") == expected
    assert server.query("VERIFY MATERIALIZED VIEW v") == []


def test_a_cancelled_backfill_leaves_nothing(server):
    with server.connect() as connection:
        connection.execute("SET statement_timeout = 100")
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM generate_series(1, 1e15::int8)"
            )
    server.execute("CREATE MATERIALIZED VIEW v AS SELECT 1")
    server.crash_and_restart()
    assert server.query("SELECT * FROM v") == [(1,)]


def test_a_view_past_its_limits_is_suspended_alone(server):
    server.execute(
        """CREATE TABLE t (a int);
        CREATE MATERIALIZED VIEW huge AS SELECT count(*) FROM t a, t b, t c, t d, t e, t f;
        CREATE MATERIALIZED VIEW above AS SELECT * FROM huge;
        CREATE MATERIALIZED VIEW fine AS SELECT count(*) FROM t"""
    )
    server.execute("INSERT INTO t SELECT 1 FROM generate_series(1, 1000)")
    for restart in (server.crash_and_restart, server.restart):
        restart()
        for view in ("huge", "above"):
            with pytest.raises(psycopg.errors.ProgramLimitExceeded, match='"huge" is suspended'):
                server.query(f"SELECT * FROM {view}")
        assert server.query("SELECT * FROM fine") == [(1000,)]
    statuses = dict(server.query("SELECT name, status FROM freshet_catalog.views"))
    assert (statuses["huge"], statuses["fine"]) == ("suspended", "running")
    server.execute("DROP MATERIALIZED VIEW huge CASCADE")


@pytest.mark.parametrize("checkpoint", ["", "CHECKPOINT"])
def test_a_view_that_never_finishes_can_be_suspended(server, checkpoint):
    server.execute(
        """CREATE TABLE t (n int8, filler text);
        CREATE MATERIALIZED VIEW endless AS SELECT count(*) FROM t, generate_series(1, n);
        CREATE MATERIALIZED VIEW fine AS SELECT count(*) FROM t"""
    )
    server.execute(checkpoint)
    with server.connect() as writer:
        # Large enough to be logged while the view runs.
        writer.pgconn.send_query(b"INSERT INTO t VALUES (1e15, repeat('x', 100000))")
        wait_for(lambda: server.wal_bytes() > 100000)
        server.kill()
        writer.close()
    server.start("--suspend-view", "endless")
    server.crash_and_restart()
    assert server.query("SELECT * FROM fine") == [(1,)]
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="is suspended"):
        server.query("SELECT * FROM endless")
    server.stop()
    assert 'no view "public.t"' in failed_start(server, "--suspend-view", "public.t")


def test_a_damaged_view_is_replaced_only_with_its_readers(server):
    """Their state may rest on rows that are lost, and so cannot be taken back."""
    view = f"MATERIALIZED VIEW v AS SELECT count(DISTINCT n || reverse('{MARKER[::-1]}')) FROM t"
    reader = "MATERIALIZED VIEW w AS SELECT sum(count) FROM v"
    server.execute("CREATE TABLE t AS SELECT generate_series(1, 100) AS n")
    server.execute(f"CREATE {view}; CREATE {reader}")
    server.stop()
    store = server.data_dir / "blocks.lmdb"
    store.write_bytes(store.read_bytes().replace(MARKER.encode(), MARKER.upper().encode()))
    server.start()
    server.execute("INSERT INTO t SELECT generate_series(1, 101)")
    with pytest.raises(psycopg.errors.DataCorrupted):
        server.query("SELECT * FROM v")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="damaged rows"):
        server.execute(f"CREATE OR REPLACE {view}")
    server.execute(f"CREATE OR REPLACE {view}; CREATE OR REPLACE {reader}")
    assert server.query("SELECT * FROM v, w") == [(101, 101)]


def test_a_subscriber_that_stops_reading_is_cut_off_alone(server):
    server.execute("CREATE TABLE t (n int, filler text)")
    with server.connect(autocommit=False) as subscriber:
        subscriber.execute("DECLARE c CURSOR FOR SUBSCRIBE t")
        subscriber.execute("FETCH ALL c WITH (TIMEOUT = '0')")
        for n in range(5):
            server.execute(f"INSERT INTO t VALUES ({n}, repeat('x', 32 << 20))")
            server.execute("DELETE FROM t")
        with pytest.raises(psycopg.errors.ConfigurationLimitExceeded, match="behind"):
            subscriber.execute("FETCH ALL c")
    assert server.query("SELECT count(*) FROM t") == [(0,)]
