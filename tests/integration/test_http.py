"""The HTTP server: who may reach it, its limits, and starting and stopping."""

import http.client
import json
import socket

import pytest

from directories import failed_start
from harness import TIMEOUT, wait_for
from web_client import basic, connect, events, exchange, failure, request, sql

WHO = json.dumps({"query": "SELECT current_user"})
MB = 1 << 20


def test_probes_and_unknown_routes(server):
    assert request(server, "/healthz") == request(server, "/readyz") == (200, "ok\n")
    assert request(server, "/healthz/more")[0] == 404
    assert request(server, "/api/sql")[0] == request(server, "/healthz", "x")[0] == 405
    assert failure(request(server, "/%ff")) == (400, "22021")


def test_other_sites_are_refused(server):
    ours = f"127.0.0.1:{server.http_port}"
    server.execute("CREATE TABLE t (a int)")
    for headers in (
        {"Host": "other.example"},
        {"Host": f"localhost.other.example:{server.http_port}"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Host": f"0.0.0.0:{server.http_port}"},
        {"Host": b"\xff"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ):
        assert sql(server, "INSERT INTO t VALUES (1)", headers=headers)[0] == 403, headers
        assert request(server, "/healthz", headers=headers)[0] == 403, headers
    assert server.query("SELECT * FROM t") == []
    for headers in (
        {"Host": "LOCALHOST:8080", "Origin": "http://localhost:8080"},
        {"Host": "[::1]:8080"},
        {"Origin": f"http://{ours}", "Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert sql(server, "SELECT 1", headers=headers)[0] == 200, headers


def test_what_comes_through_a_proxy_needs_a_password(server):
    server.restart("--http-hosts", "one.example,two.example:8443")
    server.execute("CREATE USER app PASSWORD 'pw'")
    for headers in (
        {"Host": "one.example"},
        {"Host": "two.example:8443", "Origin": "https://two.example:8443"},
        {"Origin": "https://one.example", "X-Forwarded-For": "192.0.2.1"},
    ):
        assert sql(server, "SELECT 1", headers=headers)[0] == 401
        assert sql(server, "SELECT 1", headers=headers | basic("freshet", ""))[0] == 401
        assert sql(server, "SELECT 1", headers=headers | basic("app", "pw"))[0] == 200
    other_port = {"Host": "one.example", "Origin": "https://one.example:8443"}
    assert request(server, "/healthz", headers=other_port)[0] == 403


def test_passwords_over_tls(secure):
    secure.execute("CREATE USER app PASSWORD 'a:b'; CREATE ROLE team PASSWORD 'pw'")
    secure.execute("CREATE TABLE t (a int)")
    assert request(secure, "/readyz")[0] == 200
    assert failure(sql(secure, "SELECT 1")) == (401, "28000")
    assert request(secure, "/api/subscribe/t")[0] == 401
    assert sql(secure, "SELECT 1", headers=basic("team", "pw"))[0] == 401
    assert sql(secure, "SELECT 1", headers={"Authorization": "Basic !"})[0] == 401
    with connect(secure) as connection:

        def ask(*credentials):
            return exchange(connection, "/api/sql", WHO, basic(*credentials))

        assert ask()[1]["rows"] == [["freshet"]]
        assert ask("app", "a:b")[1]["rows"] == [["app"]]
        for wrong in (("app", "a"), ("freshet", "a:b"), ("nobody", "a:b")):
            assert failure(ask(*wrong)) == (401, "28P01")
        assert ask("app", "a:b")[0] == 200
        secure.execute("ALTER ROLE app PASSWORD 'new'")
        assert ask("app", "a:b")[0] == 401
    app = basic("app", "new")
    assert failure(sql(secure, "SELECT * FROM t", headers=app)) == (403, "42501")
    assert request(secure, "/api/subscribe/t", headers=app)[0] == 403
    plain = http.client.HTTPConnection("127.0.0.1", secure.http_port, timeout=TIMEOUT)
    with pytest.raises((OSError, http.client.HTTPException)):
        exchange(plain, "/healthz")


def test_addresses(server, other_server):
    assert "already in use" in failed_start(other_server, "--http", f"127.0.0.1:{server.http_port}")
    assert "without a password" in failed_start(other_server, "--http", "0.0.0.0:0")
    assert not other_server.data_dir.exists()
    server.stop()
    assert "without a password" in failed_start(server, "--http", "0.0.0.0:0")
    server.start("--http", "off")
    with pytest.raises(ConnectionRefusedError):
        request(server, "/healthz")


def test_the_size_of_a_body(server):
    with connect(server) as connection:
        assert exchange(connection, "/api/sql", WHO.ljust(8 * MB))[0] == 200
        assert exchange(connection, "/api/sql", WHO.ljust(8 * MB + 1))[0] == 413
        assert exchange(connection, "/api/sql", iter([b" " * MB] * 9))[0] == 413
        assert exchange(connection, "/api/sql", iter([WHO.encode(), b" "]))[0] == 200
        assert exchange(connection, "/api/sql", "", {"Content-Length": str(1 << 40)})[0] == 413


def test_a_client_is_timed_but_a_query_is_not(server):
    server.restart("--http-timeout", "1")
    with socket.create_connection(("127.0.0.1", server.http_port), TIMEOUT) as slow:
        slow.sendall(b"GET /healthz HTTP/1.1\r\n")
        assert sql(server, "SELECT pg_sleep(2)")[0] == 200
        assert slow.recv(1) == b""


def active_count(server):
    return server.query(
        "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'http' AND state = 'active'"
    )[0][0]


def test_work_ends_when_its_client_goes(server):
    server.execute("CREATE TABLE t (a int)")
    query = json.dumps({"query": "INSERT INTO t VALUES (1); SELECT pg_sleep(600)"})
    with connect(server) as connection, events(server, "t"):
        connection.request("POST", "/api/sql", query)
        wait_for(lambda: active_count(server) == 2)
    wait_for(lambda: active_count(server) == 0)
    assert server.query("SELECT * FROM t") == []


def test_shutdown_tells_its_clients(server):
    server.execute("CREATE TABLE t (a int)")
    with connect(server) as idle, connect(server) as busy, events(server, "t") as stream:
        exchange(idle, "/healthz")
        next(stream)
        busy.request("POST", "/api/sql", json.dumps({"query": "SELECT pg_sleep(600)"}))
        wait_for(lambda: active_count(server) == 2)
        server.stop()
        assert busy.getresponse().status == 503
        assert [event["data"]["error"]["code"] for event in stream] == ["57P01"]
