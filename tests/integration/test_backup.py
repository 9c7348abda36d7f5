"""`freshet backup`: what the copy holds, and what a backup that fails or dawdles leaves."""

import contextlib
import json
import select
import signal
import socket
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from directories import back_up, failed_start, freshet, running, spare_server
from harness import BINARY, TIMEOUT, wait_for

ROWS = 2000  # More than sockets can hold.
WIDE = "SELECT i, repeat('x', 10000) AS filler FROM generate_series(1, {}) i"


def test_a_backup_under_load_is_one_tick_and_resumes_its_source(
    server, kafka, topic, create_source
):
    create_source("events (n int)", topic)
    server.execute("""
        CREATE TABLE a AS SELECT 1000000 AS money; CREATE TABLE b AS SELECT 0 AS money;
        CREATE MATERIALIZED VIEW seen AS SELECT count(*), count(DISTINCT n) AS d FROM events;
        CREATE MATERIALIZED VIEW total AS SELECT a.money + b.money FROM a, b""")
    done = threading.Event()

    def load():
        rounds = 0
        while not done.is_set():
            kafka.produce(topic, [json.dumps({"n": rounds * 50 + i}) for i in range(50)])
            server.execute("UPDATE a SET money = money - 1; UPDATE b SET money = money + 1")
            server.execute("CREATE VIEW passing AS SELECT 1")
            server.execute("DROP VIEW passing")
            rounds += 1
        return rounds

    def moved():
        return server.query("SELECT money FROM b")[0][0]

    with ThreadPoolExecutor() as pool:
        loading = pool.submit(load)
        try:
            before = wait_for(moved, lambda money: money >= 5)
            copy = back_up(server)
            after = moved()
            wait_for(moved, lambda money: money > after + 1)
        finally:
            done.set()
    produced = loading.result() * 50
    with running(copy):
        assert before <= copy.query("SELECT money FROM b")[0][0] <= after
        assert copy.query("SELECT a.money + b.money, t.* FROM a, b, total t") == [(10**6, 10**6)]
        assert copy.query_recent("SELECT * FROM seen") == [(produced, produced)]
        assert copy.query("VERIFY MATERIALIZED VIEW seen") == []


def test_a_backup_goes_over_tls_and_is_private(secure):
    secure.execute("CREATE TABLE t AS SELECT repeat('x', 3000000) AS v")
    copy = spare_server(secure)
    copy.data_dir.mkdir(mode=0o755)
    assert "backed up" in freshet("backup", copy.data_dir, "--url", secure.url)
    for path in [copy.data_dir, *copy.data_dir.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
    with running(copy):
        with pytest.raises(psycopg.OperationalError, match="password"):
            copy.connect()
        copy.url += "?password=correct%20horse"
        assert copy.query("SELECT length(v) FROM t") == [(3000000,)]


def test_what_is_refused_leaves_nothing(server, tmp_path):
    server.execute("CREATE ROLE reader LOGIN")
    target, as_reader = tmp_path / "copy", server.url.replace("freshet@", "reader@")
    assert "superuser" in freshet("backup", target, "--url", as_reader, status=1)
    assert "unexpected argument" in freshet("backup", target, target, status=2)
    assert "not empty" in freshet("backup", server.data_dir, "--url", server.url, status=1)
    server.stop()
    assert "refused" in freshet("backup", target, "--url", server.url, status=1)
    store = server.data_dir / "blocks.lmdb"
    server.start()
    server.execute(f"CREATE TABLE wide AS {WIDE.format(3)}")
    server.execute("CHECKPOINT")
    with store.open("r+b") as file:  # While it runs, and has read the block.
        server.query("SELECT * FROM wide")
        file.seek(store.read_bytes().index(b"x" * 9000))
        file.write(b"y")
    refusal = freshet("backup", target, "--url", server.url, status=1)
    assert "is damaged" in refusal and 'table "wide"' in refusal
    assert not target.exists()


@pytest.fixture
def relayed(server):
    """Starts a backup through a relay, which passes on only the server's first megabyte."""
    server.execute(f"CREATE TABLE t AS {WIDE.format(ROWS)}")
    copy = spare_server(server)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = server.url.replace(str(server.port), str(listener.getsockname()[1]))
        command = [BINARY, "backup", copy.data_dir, "--url", f"{url}?sslmode=disable"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        listener.settimeout(TIMEOUT)
        near, _ = listener.accept()
    with process, near, socket.create_connection(("127.0.0.1", server.port)) as far:
        far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 18)

        def pass_on(limit):
            while limit > 0:
                for ready in select.select([near, far], [], [], TIMEOUT)[0]:
                    data = ready.recv(65536)
                    if not data:
                        return
                    (far if ready is near else near).sendall(data)
                    limit -= len(data)

        pass_on(1 << 20)
        yield copy, process, near, far, pass_on
        process.kill()


@pytest.mark.parametrize("trouble", ["cut", "interrupt", "noise", "kill"])
def test_an_unfinished_backup_never_starts(relayed, trouble):
    copy, process, near, far, pass_on = relayed
    if trouble == "cut":
        near.close()
    elif trouble == "noise":
        while b"xxxx" not in (data := far.recv(65536)):
            near.sendall(data)
        near.sendall(data.replace(b"xxxx", b"xxyx", 1))
        with contextlib.suppress(ConnectionError):
            pass_on(1 << 30)
    else:
        process.send_signal(signal.SIGINT if trouble == "interrupt" else signal.SIGKILL)
    status = process.wait(TIMEOUT)
    if trouble == "kill":
        assert "was not finished" in failed_start(copy)
        assert "was not finished" in freshet("check", copy.data_dir, status=1)
    else:
        assert status == 1 and not copy.data_dir.exists()
        assert ("damaged on its way" in process.stderr.read()) == (trouble == "noise")


def test_a_backup_that_waits_holds_up_neither_ticks_nor_the_reuse_of_space(server, relayed):
    """Nor does it lose the blocks of a table that is dropped meanwhile."""
    copy, process, _, _, pass_on = relayed
    store, sizes = server.data_dir / "blocks.lmdb", []
    server.execute("DROP TABLE t")
    for _ in range(6):
        server.execute(f"CREATE TABLE other AS {WIDE.format(200)}")
        for statement in ("CHECKPOINT", "DROP TABLE other", "CHECKPOINT"):
            server.execute(statement)
        sizes.append(store.stat().st_size)
    assert sizes[-1] - sizes[1] < 2 * 200 * 10000
    assert server.query("SELECT FROM pg_stat_activity WHERE query = 'BACKUP' AND state = 'active'")
    pass_on(1 << 30)
    assert process.wait(TIMEOUT) == 0
    with running(copy):
        assert copy.query("SELECT count(*), sum(length(filler)) FROM t") == [(ROWS, ROWS * 10000)]


def test_a_subscriber_cannot_resume_from_a_time_that_the_copy_never_had(server):
    def progress(of):
        with of.connect(autocommit=False) as connection:
            connection.execute("DECLARE c CURSOR FOR SUBSCRIBE v WITH (PROGRESS)")
            return int(connection.execute("FETCH 1 c").fetchone()[0])

    server.execute("""CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v
                      WITH (RETAIN HISTORY FOR '1 hour') AS SELECT sum(n) FROM t""")
    shared = progress(server)
    copy = back_up(server)
    server.execute("INSERT INTO t VALUES (10)")
    lost = progress(server)
    with running(copy):
        copy.execute("INSERT INTO t VALUES (100)")
        own = progress(copy)
        copy.crash_and_restart()
        assert copy.query(f"SELECT * FROM v AS OF {shared}") == [(1,)]
        assert copy.query(f"SELECT * FROM v AS OF {own}") == [(101,)]
        with pytest.raises(psycopg.errors.SnapshotTooOld, match="from a backup"):
            copy.query(f"SUBSCRIBE v WITH (SNAPSHOT false) AS OF {lost} UP TO {own}")
