"""Sinks into an HTTP server."""

import json
import ssl
import time

import pytest

from harness import make_certificate, wait_for
from sink_status import sink_row, wait_for_error, wait_until_idle
from sink_targets import Receiver


@pytest.fixture
def receiver(server):
    server.execute("CREATE TABLE t (id int, a text)")
    with Receiver().listening() as listening:
        yield listening


def test_changes_and_headers(server, receiver):
    server.execute(f"""
        CREATE SECRET token AS 'Bearer one';
        INSERT INTO t VALUES (1, 'é"'), (1, 'é"');
        CREATE SINK s FROM t INTO WEBHOOK
            (URL '{receiver.url}', HEADER 'Authorization' = SECRET token, HEADER 'X-From' = 'us')
    """)
    wait_until_idle(server, "s")
    server.execute("ALTER SECRET token AS 'Bearer two'")
    server.execute("DELETE FROM t; INSERT INTO t VALUES (2, NULL)")
    wait_until_idle(server, "s")
    changes = receiver.changes()
    assert [(c["position"], c["diff"], c["row"]) for c in changes] == [
        (0, 2, {"id": 1, "a": 'é"'}),
        (0, -2, {"id": 1, "a": 'é"'}),
        (1, 1, {"id": 2, "a": None}),
    ]
    assert changes[0]["timestamp"] < changes[1]["timestamp"] == changes[2]["timestamp"]
    assert [
        (path, headers["Authorization"], headers["X-From"], headers["Content-Type"])
        for path, headers, _, _ in receiver.requests
    ] == [("/hook?a=b", f"Bearer {n}", "us", "application/json") for n in ("one", "two")]
    assert "Bearer" not in server.log() + server.query("SHOW CREATE SINK s")[0][1]


def test_without_a_snapshot(server, receiver):
    server.execute("INSERT INTO t VALUES (1, 'old')")
    server.execute(
        f"CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}') WITH (SNAPSHOT false)"
    )
    server.execute("INSERT INTO t VALUES (2, 'new')")
    wait_until_idle(server, "s")
    assert [change["row"] for change in receiver.changes()] == [{"id": 2, "a": "new"}]


def test_bodies_are_bounded(server, receiver):
    server.execute(f"""
        INSERT INTO t SELECT i, repeat('x', CASE WHEN i < 30 THEN 100000 END)
            FROM generate_series(1, 2500) i;
        CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}')""")
    wait_until_idle(server, "s")
    assert [change["position"] for change in receiver.changes()] == list(range(2500))
    assert sink_row(server, "s", "messages") == (2500,)
    for _, _, body, _ in receiver.requests:
        assert len(body) <= 1 << 20
        assert len(json.loads(body)["changes"]) <= 1000
    keys = {headers["Idempotency-Key"] for _, headers, _, _ in receiver.requests}
    assert len(keys) == len(receiver.requests)


def test_a_long_answer_confirms(server, receiver):
    receiver.answer = bytes(17 << 20)
    server.execute(f"CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}')")
    for key in (1, 2):
        server.execute(f"INSERT INTO t VALUES ({key}, 'a')")
        wait_until_idle(server, "s")
    assert [change["row"]["id"] for change in receiver.changes()] == [1, 2]
    assert len(receiver.requests) == 2


@pytest.mark.parametrize("status", [307, 400, 503])
def test_a_refused_body_is_sent_again(server, receiver, status):
    receiver.status = status
    server.execute(f"CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}')")
    server.execute("INSERT INTO t VALUES (1, 'a')")
    wait_for_error(server, "s", f"HTTP status {status}")
    server.execute("INSERT INTO t VALUES (2, 'b')")
    wait_for(lambda: len(receiver.requests) > 1)
    receiver.status = 200
    wait_until_idle(server, "s")
    *tries, last = [(path, h["Idempotency-Key"], body) for path, h, body, _ in receiver.requests]
    assert len(tries) > 2
    assert len(set(tries)) == 1
    assert last[1] != tries[0][1]
    assert [change["row"]["id"] for change in receiver.changes()] == [1, 2]


def test_retry_after_lengthens_the_pause(server, receiver):
    receiver.status, receiver.headers = 429, {"Retry-After": "1"}
    server.execute(f"CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}')")
    start = time.monotonic()
    server.execute("INSERT INTO t VALUES (1, 'a')")
    wait_for(lambda: len(receiver.requests) > 1)
    assert time.monotonic() - start >= 1


def test_a_certificate_that_nobody_vouches_for_gets_nothing(server, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*make_certificate(tmp_path, "hook"))
    with Receiver().listening(tls) as receiver:
        server.execute(f"""
            CREATE TABLE t (id int); INSERT INTO t VALUES (1);
            CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url.replace("http", "https")}')""")
        wait_for_error(server, "s", "certificate")
    assert not receiver.requests


def test_a_sink_that_is_down_holds_nothing_up(server, receiver):
    down = Receiver()
    server.execute(f"""
        CREATE MATERIALIZED VIEW v AS SELECT a, count(*) AS n FROM t GROUP BY a;
        CREATE SINK up FROM v INTO WEBHOOK (URL '{receiver.url}');
        CREATE SINK down FROM v INTO WEBHOOK (URL '{down.url}')""")
    for n, interrupt in enumerate([server.restart, server.crash_and_restart], 1):
        server.execute("INSERT INTO t VALUES (0, 'a')")
        receiver.wait_for_rows("an", [("a", n)])
        wait_for_error(server, "down", "could not post to the webhook")
        interrupt()
    with down.listening():
        wait_until_idle(server, "down")
    assert [(c["row"]["n"], c["diff"]) for c in down.changes()] == [(1, 1), (1, -1), (2, 1)]
