"""The command line: serve, test and demo."""

import hashlib
import json
import socketserver
import textwrap
import threading

import pytest

import wire as w
from demo import running_demo
from harness import Server, run_freshet, wait_for


def test_help_and_version():
    assert run_freshet("--version").stdout.startswith("freshet 0.")
    overview = run_freshet("--help")
    assert overview.returncode == 0
    for command, flag in (("serve", "--data-dir"), ("demo", "--listen"), ("test", "--url")):
        assert command in overview.stdout
        assert flag in run_freshet(command, "--help").stdout
    assert run_freshet().returncode == run_freshet("frobnicate").returncode == 2


@pytest.mark.parametrize(
    "flags, complaint",
    [
        (["--colour"], "unknown flag --colour"),
        (["--workers"], "--workers needs a value"),
        (["--workers=0"], 'invalid value "0" for --workers'),
        (["--memory", "lots"], 'invalid value "lots" for --memory'),
        (["--log-format", "xml"], "text or json"),
        (["--tls-cert", "cert.pem"], "must be given together"),
        (["--tls-cert", "none.pem", "--tls-key", "none.key"], "could not load the TLS certificate"),
        (["--password-file", "/dev/null"], "must hold one line"),
        (["stray"], 'unexpected argument "stray"'),
        (["--listen", "6875"], "HOST:PORT"),
        (["--listen", "0.0.0.0:0"], "loopback"),
    ],
)
def test_serve_refuses_bad_flags(tmp_path, flags, complaint):
    server = Server(tmp_path)
    done = run_freshet(*server.command(*flags)[1:])
    assert done.returncode != 0 and complaint in done.stderr
    assert not server.data_dir.exists()


def test_flags_override_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("FRESHET_LOG_FORMAT", "json")
    monkeypatch.setenv("FRESHET_MEMORY", "1.5GB")
    monkeypatch.setenv("FRESHET_WORKERS", "5")
    server = Server(tmp_path)
    server.start("--workers", "3")
    server.stop()
    messages = [json.loads(line)["message"] for line in server.log().splitlines()]
    assert any("3 workers and 1536 MB" in message for message in messages)


def test_a_taken_port_or_directory_is_refused(server, tmp_path):
    server.execute("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    address = f"127.0.0.1:{server.port}"
    done = run_freshet("serve", "--data-dir", tmp_path / "other", "--listen", address)
    assert done.returncode == 1 and f"{address}: Address already in use" in done.stderr
    done = run_freshet("serve", "--data-dir", server.data_dir, "--listen", "127.0.0.1:0")
    assert done.returncode == 1 and "in use" in done.stderr and str(server.data_dir) in done.stderr
    server.restart()
    assert server.query("SELECT * FROM t") == [(1,)]


@pytest.fixture
def run_script(tmp_path):
    def run(text, *flags):
        path = tmp_path / "case.slt"
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        scratch = tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        done = run_freshet("test", *flags, tmp_path, TMPDIR=str(scratch))
        assert list(scratch.iterdir()) == []
        return done

    return run


DIGEST = hashlib.md5(b"1\na b\n2\nNULL\n3\n(empty)\n").hexdigest()
EVERY_RECORD = f"""
    hash-threshold 8

    # A comment.
    statement ok
    CREATE TABLE t (a int, b text);
    CREATE MATERIALIZED VIEW v AS SELECT * FROM t

    statement count 2
    INSERT INTO t VALUES (2, NULL), (3, '')

    statement ok
    COPY t FROM STDIN CSV
    ----
    1,a b

    connection other

    statement ok
    BEGIN; DELETE FROM t

    connection default

    query IT rowsort all
    SELECT * FROM v
    ----
    3   (empty)
    1\ta b
    2 NULL

    restart

    query IT nosort all
    SELECT * FROM t ORDER BY a

    query IT rowsort
    SELECT * FROM v
    ----
    6 values hashing to {DIGEST}

    query RIT valuesort
    SELECT 2.5, 7.9, 1.50
    ----
    1.50
    2.500
    7

    query T
    COPY (SELECT 1, 'x') TO STDOUT CSV
    ----
    1,x

    query error 22012 by zero
    SELECT 1 / 0

    onlyif sqlite
    statement ok
    PRAGMA nothing

    skipif freshet
    skipif postgresql
    halt

    statement error
    SELEC

    halt

    statement ok
    SELEC
"""


def test_the_runner_knows_every_record(run_script):
    done = run_script(EVERY_RECORD)
    assert done.returncode == 0, done.stdout
    assert "14 records" in done.stdout and "1 of 1 files pass" in done.stdout


def test_the_runner_takes_a_url(run_script, either):
    done = run_script(EVERY_RECORD, "--url", either.url)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "record, complaint",
    [
        ("query I\nSELECT 1\n----\n2", "(- expected, + actual):\n  - 2\n  + 1"),
        ("query I\nSELECT 1\n----", "wrong result"),
        ("query I\nVALUES (1), (2)\n----\n2\n1", "wrong result"),
        ("query I rowsort\nVALUES (1), (2)\n----\n1\n1", "wrong result"),
        ("query II\nSELECT 1, 23\n----\n12 3", "wrong result"),
        ("query T\nSELECT 'a '\n----\na", "wrong result"),
        (f"query I\nSELECT 1\n----\n1 values hashing to {DIGEST}", "wrong result"),
        ("query II\nSELECT 1\n----\n1", "expected 2 columns, got 1"),
        ("query I nosort one\nSELECT 2", "differs from that of one at line 1"),
        ("statement ok\nSELECT 1 / 0", "unexpected error 22012"),
        ("statement ok\nSELECT 1\n----\n2", "use a query record"),
        ("statement count 2\nSELECT 1", "expected a count of 2, got 1"),
        ("statement error\nSELECT 1", "expected an error"),
        ("statement error 42601\nSELECT 1 / 0", "wrong error"),
        ("statement error overflow\nSELECT 1 / 0", "wrong error"),
        ("statment ok\nSELECT 1", 'unknown record "statment"'),
    ],
)
def test_the_runner_fails_a_wrong_file(run_script, record, complaint):
    done = run_script(f"query I nosort one\nSELECT 1\n\n{record}\n")
    assert done.returncode == 1
    assert "case.slt:4: " in done.stdout and complaint in done.stdout


class ServerWithWrongView(socketserver.StreamRequestHandler):
    """Claims one materialized view, in which VERIFY finds a row."""

    def read_body(self):
        return self.rfile.read(int.from_bytes(self.rfile.read(4)) - 4)

    def handle(self):
        ready = w.message("Z", b"I")
        self.read_body()
        version = w.message("S", w.string("freshet_version") + w.string("0"))
        self.wfile.write(w.message("R", bytes(4)) + version + ready)
        while self.rfile.read(1) == b"Q":
            is_verify = self.read_body() == w.string('VERIFY MATERIALIZED VIEW s."a""b"')
            row = (b"-1", b"lost") if is_verify else (b"s", b'a"b')
            values = b"".join(len(value).to_bytes(4) + value for value in row)
            self.wfile.write(w.message("T", b"\0\2" + (w.string("c") + bytes(18)) * 2))
            self.wfile.write(w.message("D", b"\0\2" + values))
            self.wfile.write(w.message("C", w.string("SELECT 1")) + ready)


def test_the_runner_verifies_views_that_nothing_reads(run_script):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ServerWithWrongView) as stand_in:
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        port = stand_in.server_address[1]
        done = run_script("restart", "--url", f"host=127.0.0.1 port={port} sslmode=disable")
        stand_in.shutdown()
    assert done.returncode == 1 and "-1 lost" in done.stdout
    for when in ("before the restart", "after a crash", "after a checkpoint", "at the end"):
        assert f'{when}, materialized view s.a"b differs' in done.stdout


def test_the_runner_gives_up_on_a_record_that_hangs(run_script):
    done = run_script("statement error\nSUBSCRIBE (SELECT 1)", "--timeout", "1")
    assert done.returncode == 1 and "no answer within 1 s" in done.stdout


def test_the_runner_needs_files(tmp_path):
    assert run_freshet("test").returncode == 2
    assert run_freshet("test", tmp_path).returncode == 1
    assert "No such file" in run_freshet("test", tmp_path / "missing.slt").stdout


def test_demo(tmp_path, capfd):
    with running_demo(TMPDIR=str(tmp_path)) as demo:
        assert len({line for line in demo.output.splitlines() if "north" in line}) > 1
        orders = "SELECT sum(orders) FROM revenue"
        before = demo.query(orders)
        wait_for(lambda: demo.query(orders) > before)
        for view in ("revenue", "product_sales", "top_customers", "revenue_share"):
            assert demo.query(f"SELECT * FROM {view}") != []
            assert demo.query(f"VERIFY MATERIALIZED VIEW {view}") == []
        letters = "SELECT DISTINCT source, reason FROM freshet_catalog.dead_letters"
        assert wait_for(lambda: demo.query(letters)) == [("orders", "decode")]
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr().err == ""
