"""Clients that misbehave, vanish, cancel or come in crowds affect nobody else."""

import contextlib
import random
import resource
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

import wire as w
from harness import Server, wait_for
from wire import SYNC, Wire

ENDLESS = "SELECT generate_series(1, 1000000000000)"


@pytest.mark.parametrize(
    "garbage",
    [b"?\0\0\0\4", b"Q\0\0\0\3", b"Q\x7f\xff\xff\xff", b"Q\xff\xff\xff\xff", b"S\0\1\0\0"],
)
def test_broken_framing_ends_only_that_connection(server, garbage):
    with w.connect(server) as bystander, w.connect(server) as client:
        client.send(garbage)
        error = client.read_to_end().error
        assert (error["S"], error["C"]) == ("FATAL", "08P01")
        assert bystander.query("SELECT 1").rows == [(b"1",)]


@pytest.mark.parametrize(
    "garbage",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        struct.pack("!I", 10_001),
        w.packet(b""),
        w.packet(struct.pack("!I", w.PROTOCOL_3_0) + b"user\0freshet"),
    ],
)
def test_a_malformed_startup_packet_is_refused(server, garbage):
    with Wire(server) as client:
        client.send(garbage)
        assert client.read_to_end().error["C"] == "08P01"


def test_damaged_messages_never_harm_the_server(server):
    generator = random.Random(1)
    valid = [
        w.parse("SELECT $1::int, $2::numeric[]", types=[23, 0]),
        w.bind(b"\0\0\0\1", b"{1.5}", formats=[1, 0], results=[1]),
        w.describe("S"),
        w.execute(limit=1),
        w.close("P"),
    ]
    with w.connect(server) as client:
        for _ in range(2000):
            messages = [bytearray(message) for message in valid]
            damaged = generator.choice(messages)
            damaged[generator.randrange(5, len(damaged))] = generator.randrange(256)
            assert client.ask(*messages, SYNC).status == "I"


def test_a_vanished_client_is_rolled_back_and_frees_its_locks(server):
    server.execute("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    with w.connect(server) as client:
        assert client.query("BEGIN; UPDATE t SET a = 2").status == "T"
        client.send(w.query("COMMIT")[:-3])
    assert server.query("UPDATE t SET a = a + 10 RETURNING a") == [(11,)]


def test_a_vanished_client_stops_sending_computing_or_waiting(server):
    server.execute("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    with w.connect(server) as holder:
        holder.query("BEGIN; UPDATE t SET a = 2")
        for sql in (ENDLESS, f"SELECT count(*) FROM ({ENDLESS}) s", "UPDATE t SET a = 3"):
            with w.connect(server) as client:
                client.send(w.query(sql))
        wait_for(lambda: server.client_count() == 1)
        holder.query("COMMIT")
    assert server.query("SELECT a FROM t") == [(2,)]


def test_a_row_too_long_for_a_message_is_an_error(server):
    sql = f"SELECT {', '.join(['x'] * 1000)} FROM repeat('x', 5000000) x"
    with w.connect(server) as wire:
        assert wire.query(sql).error["C"] == "54000"
        assert wire.query("SELECT 1").rows == [(b"1",)]


def test_a_session_knows_its_ports(either):
    with w.connect(either) as wire:
        (ports,) = wire.query("SELECT inet_client_port(), inet_server_port()").rows
        assert [int(port) for port in ports] == [wire.socket.getsockname()[1], wire.url.port]


def test_an_endless_result_streams(server):
    with w.connect(server) as client:
        replies = client.ask(w.query(ENDLESS), until="D")
        assert replies.rows == [(b"1",)]
        assert len(client.input.read(20_000_000)) == 20_000_000


def test_cancel_needs_the_right_key(server):
    server.execute("CREATE TABLE t (a int)")
    with w.connect(server) as client:
        client.ask(w.query("SUBSCRIBE t"), until="T")
        client.cancel(client.key[:-1] + bytes([client.key[-1] ^ 1]))
        server.execute("INSERT INTO t VALUES (1)")
        assert client.read(until="DE").kinds == "D"
        client.cancel()
        assert client.read().error["C"] == "57014"


def test_cancel_stops_a_running_query_and_nothing_later(either):
    with w.connect(either) as client:
        client.ask(w.query(ENDLESS), until="D")
        client.cancel()
        replies = client.read()
        assert (replies.error["C"], replies.status) == ("57014", "I")
        client.cancel()
        assert client.query("SELECT 1").rows == [(b"1",)]


def test_silent_connections_cannot_keep_others_out(server):
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(Wire(server)) for _ in range(100)]
        with w.connect(server) as client:
            assert client.query("SELECT 1").rows == [(b"1",)]
        assert silent[0].read_to_end() == []
        assert server.client_count() < len(silent)


def test_a_connection_that_never_starts_is_closed(server):
    with w.connect(server) as started, Wire(server) as silent:
        silent.send(b"\0\0")
        assert silent.read_to_end().error["S"] == "FATAL"
        assert started.query("SELECT 1").rows == [(b"1",)]


def test_a_thousand_idle_connections(server):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(w.connect(server)) for _ in range(1000)]
        assert len({client.key for client in clients}) == 1000
        server.execute("CREATE TABLE t (a int); INSERT INTO t VALUES (7)")
        assert all(client.query("SELECT a FROM t").rows == [(b"7",)] for client in clients)
    wait_for(lambda: server.client_count() == 0)


def test_sessions_leave_the_server_some_open_files(tmp_path):
    class LimitedServer(Server):
        def command(self, *flags):
            return ["prlimit", "--nofile=80", *super().command(*flags)]

    with contextlib.closing(LimitedServer(tmp_path)) as server, contextlib.ExitStack() as stack:
        server.start()
        clients = [stack.enter_context(w.connect(server)) for _ in range(20)]
        assert stack.enter_context(Wire(server)).start().error["C"] == "53300"
        clients[0].send(w.message("X"))
        assert clients[0].read_to_end() == []
        assert server.query("SELECT 1") == [(1,)]


def test_many_clients_write_at_once(server):
    server.execute("CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t")

    def write(_):
        with server.connect() as connection:
            for written in range(1, 26):
                connection.execute("INSERT INTO t VALUES (1)")
                assert connection.execute("SELECT * FROM v").fetchone()[0] >= written

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(write, range(20)))
    assert server.query("SELECT * FROM v") == [(500,)]


def test_shutdown_tells_clients_and_waits_for_none(server):
    server.execute("CREATE TABLE t (a int)")
    with contextlib.ExitStack() as stack:
        idle, writing, subscribed, copying, stalled = (
            stack.enter_context(w.connect(server)) for _ in range(5)
        )
        stack.enter_context(Wire(server))
        writing.query("BEGIN; INSERT INTO t VALUES (1)")
        subscribed.ask(w.query("SUBSCRIBE t"), until="T")
        copying.ask(w.query("COPY t FROM STDIN"), until="G")
        stalled.ask(w.query(ENDLESS), until="D")
        server.restart()
        for client in (idle, writing, subscribed, copying):
            error = client.read_to_end().error
            assert (error["S"], error["C"]) == ("FATAL", "57P01")
    assert server.query("SELECT * FROM t") == []
