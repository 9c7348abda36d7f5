"""PgBouncer in front, with one server connection for all of its clients."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest
from psycopg import errors

from harness import Database, free_port, wait_for
from programs import settings

CONFIG = """
[databases]
shop = host={host} port={port} dbname={dbname} user={user}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
default_pool_size = 1
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def pgbouncer(database, tmp_path, mode):
    port, config = free_port(), tmp_path / "pgbouncer.ini"
    config.write_text(CONFIG.format(listen_port=port, mode=mode, **settings(database)))
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    user = ["-u", "nobody"] if os.geteuid() == 0 else []  # It refuses to run as root.
    with subprocess.Popen([program, *user, config]) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port))
            yield Database(f"postgres://anyone@127.0.0.1:{port}/shop")
        finally:
            process.kill()


def value(connection, sql):
    return connection.execute(sql).fetchone()[0]


def test_session_pooling_hands_on_a_clean_connection(shop, tmp_path):
    with pgbouncer(shop, tmp_path, "session") as pool:
        with pool.connect() as first:
            pid = value(first, "SELECT pg_backend_pid()")
            first.execute("SET search_path = nowhere; CREATE TEMP TABLE scratch (a int)")
            first.execute("PREPARE one AS SELECT 1")
        with pool.connect() as second:
            assert value(second, "SELECT pg_backend_pid()") == pid
            assert value(second, "SELECT count(*) FROM revenue") == 2
            with pytest.raises(errors.UndefinedTable):
                second.execute("SELECT * FROM scratch")
            with pytest.raises(errors.InvalidSqlStatementName):
                second.execute("EXECUTE one")


def test_transaction_pooling_keeps_each_clients_settings(shop, tmp_path):
    placed = "SELECT placed_at::text FROM orders WHERE id = 1"
    with (
        pgbouncer(shop, tmp_path, "transaction") as pool,
        pool.connect(application_name="it's tokyo") as tokyo,
        pool.connect() as plain,
    ):
        tokyo.execute("SET TIME ZONE 'Asia/Tokyo'")
        assert value(plain, placed) == "2024-01-15 12:00:00+00"
        assert value(tokyo, placed) == "2024-01-15 21:00:00+09"
        assert value(tokyo, "SHOW application_name") == "it's tokyo"
        with tokyo.transaction():
            tokyo.execute("INSERT INTO notes (body) VALUES (%s)", ["pooled"])
            pid = value(tokyo, "SELECT pg_backend_pid()")
        assert plain.execute("SELECT body, pg_backend_pid() FROM notes").fetchall() == [
            ("pooled", pid)
        ]
