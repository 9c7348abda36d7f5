"""Webhook sources."""

import hmac
import http.client
import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

from harness import wait_for
from web_client import basic, connect, exchange, failure, request

PATH = "/api/webhook/freshet/public/hook"
SIGNED = """
CREATE SECRET key AS 'hush';
CREATE SOURCE hook FROM WEBHOOK BODY FORMAT JSON INCLUDE HEADERS CHECK (
  WITH (BODY, HEADERS, SECRET key)
  constant_time_eq(decode(headers->'x-signature', 'hex'), hmac(body, key, 'sha256')))
"""


def post(server, body, headers=None, name="hook"):
    return request(server, f"/api/webhook/freshet/public/{name}", body, headers)


def signature(body, key=b"hush"):
    return {"X-Signature": hmac.new(key, body.encode(), "sha256").hexdigest()}


def test_formats(server):
    server.execute("""
        CREATE SOURCE j FROM WEBHOOK BODY FORMAT JSON INCLUDE HEADER 'X-Kind' AS kind;
        CREATE SOURCE a FROM WEBHOOK BODY FORMAT JSON ARRAY;
        CREATE SOURCE t FROM WEBHOOK BODY FORMAT TEXT INCLUDE TIMESTAMP AS at;
        CREATE SOURCE b FROM WEBHOOK BODY FORMAT BYTES""")
    assert post(server, "[1, 2]", {"x-KIND": "k"}, "j") == post(server, "{}", name="j") == (200, "")
    rows = server.query("SELECT body, kind FROM j ORDER BY kind")
    assert rows == [([1, 2], "k"), ({}, None)]
    for body in ("[1, [2]]", "[]", ' {"a": 3}\n[4]\n'):
        assert post(server, body, name="a")[0] == 200
    assert sorted(server.query("SELECT body::text FROM a")) == [
        (text,) for text in ("1", "4", "[2]", '{"a": 3}')
    ]
    for name, body in (("t", "é".encode()), ("t", b""), ("b", b"\0\xff")):
        assert post(server, body, name=name)[0] == 200
    recent = "SELECT body FROM t WHERE at > now() - INTERVAL '1 hour' ORDER BY 1"
    assert server.query(recent) == [("",), ("é",)]
    assert server.query("SELECT body FROM b") == [(b"\0\xff",)]
    assert post(server, b"\xff", name="t")[0] == post(server, "", name="j")[0] == 400


def test_a_request_lands_whole_or_not_at_all(server):
    server.execute("""
        CREATE SOURCE hook (id int NOT NULL, amount numeric) FROM WEBHOOK BODY FORMAT JSON ARRAY;
        CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(amount) FROM hook""")
    rows = [{"id": n, "amount": 2} for n in range(5000)]
    status, answer = post(server, json.dumps([*rows, {"id": 1, "amount": "lots"}]))
    assert status == 400 and '"amount"' in answer["error"]["message"]
    assert "row 5001 of 5001" in answer["error"]["detail"]
    for body in ('[{"id": 1}, {}]', '[{"id": 1},]', '[{"id": 1}', '{"id": 1} x', '{"id": 1}\0', ""):
        assert post(server, body)[0] == 400, body
    assert post(server, '{"id": 1}' * 100_001)[0] == 413
    assert post(server, '{"id": 1}'.ljust((8 << 20) + 1))[0] == 413
    assert server.query("SELECT * FROM total") == [(0, None)]
    assert post(server, json.dumps(rows))[0] == 200
    assert server.query("SELECT * FROM total") == [(5000, 10000)]
    counts = "SELECT type, status, messages, dead_letters FROM freshet_catalog.sources"
    assert server.query(counts) == [("webhook", "running", 5000, 0)]
    assert server.query("SELECT * FROM freshet_catalog.dead_letters") == []


def test_a_signature_stands_in_for_a_password(secure):
    secure.execute(SIGNED)
    secure.restart("--http-hosts", "hooks.example", *secure.tls_flags)
    public = {"Host": "hooks.example", "Authorization": "Bearer token", "Cookie": "a=b"}
    assert post(secure, "1", public | signature("1"))[0] == 200
    assert post(secure, "1", {"Host": "other.example"} | signature("1"))[0] == 403
    for wrong in ({}, basic(), signature("1"), signature("2", b"guess"), {"X-Signature": "z"}):
        assert post(secure, "2", wrong) == (
            403,
            {"error": {"code": "23514", "message": "the request failed the source's check"}},
        )
    secure.execute("ALTER SECRET key AS 'new'")
    assert post(secure, "3", signature("3"))[0] == 403
    assert post(secure, "4", signature("4", b"new"))[0] == 200
    (one, headers), (four, _) = secure.query("SELECT * FROM hook ORDER BY body")
    assert (one, four, headers["host"]) == (1, 4, "hooks.example")
    assert not {"authorization", "cookie"} & set(headers)
    assert "hush" not in secure.log()


def test_a_check_of_bytes_and_of_the_clock(server):
    server.execute("""
        CREATE SECRET key AS 'hush';
        CREATE SOURCE hook FROM WEBHOOK BODY FORMAT BYTES CHECK (
          WITH (HEADERS AS h, BODY AS b BYTES, SECRET key AS k BYTES)
          constant_time_eq(h->>'x-signature', encode(hmac(b, k, 'sha256'), 'hex'))
          AND to_timestamp((h->>'x-time')::float8) > now() - INTERVAL '1 hour')""")
    signed = {"X-Signature": hmac.new(b"hush", b"\xff\0", "sha256").hexdigest()}
    assert post(server, b"\xff\0", signed | {"X-Time": str(time.time())})[0] == 200
    assert post(server, b"\xff\0", signed | {"X-Time": str(time.time() - 7200)})[0] == 403


def test_without_a_secret_a_role_needs_insert(secure):
    secure.execute("""
        CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT CHECK (WITH (BODY) body <> 'bad');
        CREATE TABLE t (a int);
        CREATE USER app PASSWORD 'pw';
        GRANT SELECT ON hook TO app""")
    app = basic("app", "pw")
    assert post(secure, "a")[0] == post(secure, "a", name="missing")[0] == 401
    assert post(secure, "a", app, "missing")[0] == post(secure, "a", app, "t")[0] == 404
    assert failure(post(secure, "a", app)) == (403, "42501")
    secure.execute("GRANT INSERT ON hook TO app")
    assert post(secure, "good", app)[0] == 200
    assert failure(post(secure, "bad", app)) == (403, "23514")
    secure.execute("REVOKE USAGE ON SCHEMA public FROM PUBLIC")
    assert failure(post(secure, "a", app)) == (403, "42501")
    assert secure.query("SELECT * FROM hook") == [("good",)]


def test_a_new_column(server):
    server.execute("""
        CREATE SOURCE hook (a int) FROM WEBHOOK BODY FORMAT JSON INCLUDE HEADER 'h' AS h""")
    assert post(server, '{"a": 1, "b": 2}')[0] == 200
    server.execute("ALTER SOURCE hook ADD COLUMN b int")
    assert post(server, '{"a": 3, "b": 4}', {"H": "x"})[0] == 200
    assert server.query("SELECT * FROM hook ORDER BY a") == [(1, None, None), (3, "x", 4)]


def test_pause_and_drop(server):
    server.execute("CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT; ALTER SOURCE hook PAUSE")
    assert failure(post(server, "a")) == (503, "55000")
    server.wait_for_source("hook", "paused")
    server.execute("ALTER SOURCE hook RESUME")
    assert post(server, "b")[0] == 200
    assert server.query("SELECT * FROM hook") == [("b",)]
    server.execute("DROP SOURCE hook")
    assert post(server, "c")[0] == 404


class Senders:
    """Clients that post pairs of rows, each with a new id, until the server goes."""

    def __init__(self, server):
        self.server, self.ids, self.statuses = server, itertools.count(), {}
        server.execute("CREATE SOURCE hook (id int) FROM WEBHOOK BODY FORMAT JSON ARRAY")

    def send(self):
        with connect(self.server) as connection:
            for n in self.ids:
                try:
                    self.statuses[n], _ = exchange(connection, PATH, json.dumps([{"id": n}] * 2))
                except (OSError, http.client.HTTPException):
                    return

    def progress(self, count):
        wanted = len(self.statuses) + count
        wait_for(lambda: len(self.statuses) >= wanted)

    def run_and_crash(self, meanwhile):
        with ThreadPoolExecutor(8) as pool:
            senders = [pool.submit(self.send) for _ in range(8)]
            try:
                meanwhile()
            finally:
                self.server.kill()
        for sender in senders:
            sender.result()
        self.server.start()

    def check(self):
        stored = dict(self.server.query("SELECT id, count(*) FROM hook GROUP BY 1"))
        assert set(stored.values()) == {2}
        for n, status in self.statuses.items():
            assert status == (200 if n in stored else 503), n


def test_a_crash_loses_nothing_that_was_acknowledged(server):
    senders = Senders(server)
    for _ in range(3):
        senders.run_and_crash(lambda: senders.progress(200))
        senders.check()
    assert set(senders.statuses.values()) == {200}


def test_answers_stay_true_while_the_source_is_altered(server):
    senders = Senders(server)

    def alter(*changes):
        for change in changes * 6:
            senders.progress(8)
            server.execute(f"ALTER SOURCE hook {change}")

    senders.run_and_crash(lambda: alter("SET (EPOCH UNIT 's')", "SET (EPOCH UNIT 'ms')"))
    assert set(senders.statuses.values()) == {200}
    senders.run_and_crash(lambda: alter("PAUSE", "RESUME"))
    senders.check()
