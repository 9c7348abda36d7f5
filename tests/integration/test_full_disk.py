"""A disk that fills: a small file system where one can be mounted, and a preloaded library."""

import contextlib
import errno
import json
import subprocess
from pathlib import Path

import psycopg
import pytest

import web_client as web
from harness import Server, build_preloaded, wait_for

REASON = "writes are stopped: the disk is full"
HOOK = "/api/webhook/freshet/public/hook"
# Random, and more than the log keeps in reserve.
LARGE = "INSERT INTO t SELECT md5(random()::text) || repeat('x', 999) FROM generate_series(1, 3000)"


class MountedServer(Server):
    """Its disk is a tmpfs in a namespace, which needs no root."""

    def __init__(self, directory, holder):
        super().__init__(directory)
        self.data_dir = directory / "disk/data"
        self.holder = holder
        self.ballast = Path(f"/proc/{holder}/root{directory}/disk/ballast")

    def command(self, *flags):
        enter = ["nsenter", "-t", str(self.holder), "-U", "-m", "--preserve-credentials"]
        return [*enter, *super().command(*flags)]

    def fill(self):
        with self.ballast.open("ab", buffering=0) as file, pytest.raises(OSError) as raised:
            while True:
                file.write(bytes(1 << 20))
        assert raised.value.errno == errno.ENOSPC


class InjectedServer(Server):
    def __init__(self, directory):
        super().__init__(directory)
        self.ballast, self.library = directory / "full", build_preloaded("full_disk", directory)

    def command(self, *flags):
        variables = [f"LD_PRELOAD={self.library}", f"FULL_DISK_FLAG={self.ballast}"]
        return [
            "env",
            *variables,
            "ASAN_OPTIONS=verify_asan_link_order=0",
            *super().command(*flags),
        ]

    def fill(self):
        self.ballast.touch()


@contextlib.contextmanager
def mounted(directory):
    (directory / "disk").mkdir()
    script = 'mount -t tmpfs -o size=48m disk "$0" && echo mounted && read -r line'
    command = ["unshare", "-Urm", "sh", "-c", script, directory / "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system has no user namespaces")
        yield MountedServer(directory, holder.pid)


@pytest.fixture(params=["mounted", "injected"])
def server(request, tmp_path):
    with contextlib.ExitStack() as stack:
        if request.param == "mounted":
            server = stack.enter_context(mounted(tmp_path))
        else:
            server = InjectedServer(tmp_path)
        stack.callback(server.close)
        server.start()
        server.execute(
            """CREATE TABLE t (v text);
            CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t;
            INSERT INTO t VALUES ('first')"""
        )
        yield server


def refused(server, sql):
    with pytest.raises(psycopg.errors.DiskFull) as raised:
        server.execute(sql)
    return raised.value.diag.message_primary


def stop_writes(server):
    server.fill()
    assert refused(server, LARGE) == REASON


def make_room(server):
    server.ballast.unlink()
    wait_for(lambda: web.request(server, "/readyz")[0] == 200)


def test_writes_stop_and_say_why_while_reads_go_on(server):
    server.execute("CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT")
    stop_writes(server)
    assert refused(server, "INSERT INTO t VALUES ('small')") == REASON
    assert server.query("SELECT * FROM total") == [(1,)]
    assert web.failure(web.request(server, "/readyz")) == (503, "53100")
    assert web.failure(web.request(server, HOOK, "refused")) == (503, "53100")
    assert web.request(server, "/healthz")[0] == 200
    assert "\nfreshet_writes_stopped 1\n" in web.request(server, "/metrics")[1]
    assert server.wait_for_source("hook", "stalled", REASON) == REASON
    assert "No space left on device" in server.log()

    make_room(server)
    assert "writes have resumed" in server.log()
    assert "\nfreshet_writes_stopped 0\n" in web.request(server, "/metrics")[1]
    assert web.request(server, HOOK, "taken")[0] == 200
    server.execute(LARGE)
    server.crash_and_restart()
    assert server.query("SELECT * FROM total, hook") == [(3001, "taken")]


def test_a_source_waits_and_then_takes_each_record_once(server, kafka, topic, create_source):
    create_source("s (n int)", topic)
    kafka.produce(topic, [json.dumps({"n": 1})])
    assert server.query_recent("SELECT sum(n) FROM s") == [(1,)]
    stop_writes(server)
    kafka.produce(topic, [json.dumps({"n": n}) for n in range(2, 1001)])
    assert server.wait_for_source("s", "stalled", REASON) == REASON
    with pytest.raises(psycopg.errors.DiskFull):
        server.query_recent("SELECT sum(n) FROM s")
    assert server.query("SELECT sum(n) FROM s") == [(1,)]
    make_room(server)
    assert server.query_recent("SELECT count(*), sum(n) FROM s") == [(1000, 500500)]


def test_it_stops_and_starts_with_no_room_at_all(server):
    server.execute(
        """CREATE SOURCE counter FROM LOAD GENERATOR COUNTER (TICK INTERVAL '1 ms');
        CREATE MATERIALIZED VIEW recent AS SELECT count(*) FROM counter
          WHERE to_timestamp(counter + 4e9) > now()"""
    )
    server.execute(LARGE)
    stop_writes(server)
    for stop in (server.stop, server.kill):
        stop()
        server.fill()
        server.start()
        server.fill()
        assert server.wait_for_source("counter", "stalled", REASON) == REASON
        assert server.query("SELECT * FROM total") == [(3001,)]
    (before,) = server.query("SELECT count(*) FROM counter")
    with server.connect() as connection, connection.transaction():
        connection.execute("DECLARE c CURSOR FOR SUBSCRIBE total WITH (PROGRESS)")
        rows = connection.execute("FETCH 2 c").fetchall()
        assert [row[2:] for row in rows if not row[1]] == [(1, 3001)]
        make_room(server)
        server.execute("INSERT INTO t VALUES ('after')")
        wait_for(lambda: connection.execute("FETCH 1 c").fetchone()[2:] == (1, 3002))
    wait_for(lambda: server.query("SELECT count(*) FROM counter")[0] > before)
    assert server.query("SELECT count(*) = max(counter) FROM counter") == [(True,)]


RUNAWAY = "SELECT i || repeat('x', 10000) FROM generate_series(1, 1000000000) i"


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        (f"{RUNAWAY} ORDER BY -i", "nearly full"),
        (f"INSERT INTO t {RUNAWAY}", "nearly full"),
        (f"SUBSCRIBE ({RUNAWAY})", "nearly full"),
        # On a disk that is quite full, the checkpoint after its backfill fails first.
        (f"CREATE MATERIALIZED VIEW runaway AS {RUNAWAY}", "block store"),
    ],
)
def test_a_runaway_leaves_the_last_of_the_disk_for_the_log(server, statement, reason):
    if isinstance(server, InjectedServer):  # The other's whole disk is smaller than a spill.
        server.fill()
    assert reason in refused(server, statement)
    assert (server.ballast.parent / "data/blocks.lmdb").stat().st_size < 2**20
    server.ballast.unlink(missing_ok=True)
    server.execute("INSERT INTO t VALUES ('after')")
    assert server.query("SELECT * FROM total") == [(2,)]


def test_a_checkpoint_a_definition_and_a_spill_fail_cleanly(server):
    server.execute(LARGE)
    server.fill()
    assert "block store" in refused(server, "CHECKPOINT")
    assert "catalog" in refused(server, f"COMMENT ON TABLE t IS '{'x' * 500_000}'")
    # It would take 10 GB of memory if it did not give up.
    spill = "INSERT INTO t SELECT i || repeat('x', 10000) FROM generate_series(1, 1000000) i"
    assert "block store" in refused(server, spill)
    make_room(server)
    server.execute("COMMENT ON TABLE t IS 'kept'")
    server.execute("CHECKPOINT")
    server.crash_and_restart()
    assert server.query("SELECT *, obj_description('t'::regclass) FROM total") == [(3001, "kept")]
