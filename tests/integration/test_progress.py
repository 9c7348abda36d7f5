"""Notices about a long backfill, and cancelling one at each of its stages."""

import contextlib
import ctypes
import signal
import subprocess

import psycopg
import pytest

MDB_NOSUBDIR = 0x4000


def cancel_at_first_notice(server, sql):
    with server.connect() as connection:
        notices = []

        def on_notice(notice):
            notices.append(notice.message_primary)
            connection.cancel()

        connection.add_notice_handler(on_notice)
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(sql)
        assert connection.execute("SELECT 1").fetchall() == [(1,)]
    return notices[0]


@contextlib.contextmanager
def stalled_store(server):
    """Takes LMDB's turn to write, which to a checkpoint is a very slow disk."""
    lmdb, env, txn = ctypes.CDLL("liblmdb.so.0"), ctypes.c_void_p(), ctypes.c_void_p()
    assert lmdb.mdb_env_create(ctypes.byref(env)) == 0
    try:
        assert lmdb.mdb_env_set_mapsize(env, ctypes.c_size_t(1 << 30)) == 0
        assert lmdb.mdb_env_open(env, bytes(server.data_dir / "blocks.lmdb"), MDB_NOSUBDIR, 0) == 0
        assert lmdb.mdb_txn_begin(env, None, 0, ctypes.byref(txn)) == 0
        yield
    finally:
        lmdb.mdb_txn_abort(txn)
        lmdb.mdb_env_close(env)


def test_psql_shows_how_far_a_backfill_is_and_ctrl_c_ends_it(server):
    server.execute("CREATE TABLE t AS SELECT generate_series(1, 4096) AS n")
    # It never gets past the first batch of t.
    sql = """BEGIN; CREATE MATERIALIZED VIEW quick AS SELECT count(*) FROM t;
        CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM t, generate_series(n, 1e15::int8)"""
    command = server.psql_command("-c", sql, "-c", "COMMIT")
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as psql:
        try:
            line = next(line for line in psql.stderr if "slow" in line)
        finally:
            psql.send_signal(signal.SIGINT)
        assert "canceling statement due to user request" in psql.stderr.read()
    assert 'filling materialized view "slow" (2 of 2): read 25% of its input, 1024 rows (' in line
    assert server.query("SELECT name FROM freshet_catalog.views") == []


def test_a_quick_backfill_says_nothing_early(server):
    with server.connect() as connection:
        notices = []
        connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        connection.execute("CREATE MATERIALIZED VIEW v AS SELECT 1")
    assert [notice for notice in notices if notice.endswith(("(0 s)", "(1 s)"))] == []


def test_the_checkpoint_after_a_backfill_can_be_cancelled(server):
    server.execute(
        """CREATE TABLE events (k int, at date, WATERMARK FOR at AS at);
        CREATE TABLE names (k int PRIMARY KEY, name text);
        INSERT INTO names VALUES (1, 'a');
        INSERT INTO events VALUES (1, '2024-01-01')"""
    )
    # A view with a look-up join is stored before it is committed, however small it is.
    create = """CREATE MATERIALIZED VIEW v AS
        SELECT name FROM events JOIN names FOR SYSTEM_TIME AS OF PROCTIME() USING (k)"""
    with stalled_store(server):
        assert cancel_at_first_notice(server, create).startswith('storing materialized view "v"')
        server.execute("UPDATE names SET name = 'b'")
    server.crash_and_restart()
    assert server.query("SELECT name FROM freshet_catalog.views") == []
    server.execute(create)
    server.crash_and_restart()
    assert server.query("SELECT * FROM v") == [("b",)]
