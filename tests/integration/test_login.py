"""TLS, SCRAM and the rule for listening, with real clients and with a client that errs."""

import base64
import hashlib
import hmac
import ssl
import struct

import psycopg
import pytest

import wire as w
from directories import failed_start
from harness import PASSWORD, SecureServer, make_certificate, wait_for

SCRAM, SCRAM_PLUS = "SCRAM-SHA-256", "SCRAM-SHA-256-PLUS"


def start_tls(wire):
    wire.send(w.packet(struct.pack("!I", w.SSL_REQUEST)))
    assert wire.socket.recv(1) == b"S"
    wire.input.close()
    context = ssl.create_default_context(cafile=wire.database.cert)
    wire.socket = context.wrap_socket(wire.socket, server_hostname="127.0.0.1")
    wire.input = wire.socket.makefile("rb")


def begin(wire, user="freshet"):
    """Returns the mechanisms that the server offers."""
    body = struct.pack("!I", w.PROTOCOL_3_0) + f"user\0{user}\0database\0freshet\0\0".encode()
    (offer,) = wire.ask(w.packet(body), until="RE").bodies("R")
    return offer[4:].decode().rstrip("\0").split("\0")


def first_message(text, mechanism=SCRAM):
    return w.message("p", w.string(mechanism) + struct.pack("!i", len(text)) + text.encode())


def challenge(wire, header="n,,", mechanism=SCRAM):
    (body,) = wire.ask(first_message(f"{header}n=,r=abc", mechanism), until="RE").bodies("R")
    return body[4:].decode()


def final_message(server_first, channel=b"n,,", nonce=None):
    """RFC 5802, section 3."""
    given = dict(part.split("=", 1) for part in server_first.split(","))
    salt = base64.b64decode(given["s"])
    salted = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), salt, int(given["i"]))
    key = hmac.digest(salted, b"Client Key", "sha256")
    text = f"c={base64.b64encode(channel).decode()},r={nonce or given['r']}"
    transcript = f"n=,r=abc,{server_first},{text}".encode()
    signature = hmac.digest(hashlib.sha256(key).digest(), transcript, "sha256")
    proof = bytes(a ^ b for a, b in zip(key, signature, strict=True))
    return w.message("p", text.encode() + b",p=" + base64.b64encode(proof))


def test_psql_and_psycopg_verify_the_server_and_bind_the_channel(secure):
    assert secure.psql("SELECT current_user") == "freshet\n"
    with secure.connect() as connection:
        assert connection.pgconn.ssl_in_use
        big = "x" * 3_000_000
        assert connection.execute("SELECT %s::text", [big]).fetchone() == (big,)
    assert "certificate" in secure.refusal(sslrootcert=make_certificate(secure.cert.parent, "x")[0])


@pytest.mark.parametrize("sslmode", ["disable", "require"])
def test_a_password_works_without_channel_binding(secure, sslmode):
    secure.connect(sslmode=sslmode, channel_binding="disable").close()


def test_a_certificate_with_no_hash_of_its_own_offers_no_binding(secure):
    cert, key = make_certificate(secure.cert.parent, "server", ["ed25519"])
    secure.restart("--tls-cert", cert, "--tls-key", key)
    secure.connect(channel_binding="prefer").close()


def test_every_refused_password_looks_the_same(secure):
    secure.execute("CREATE USER known PASSWORD 'pw'; CREATE USER bare; CREATE ROLE team")
    for user in ("freshet", "known", "bare", "team", "nobody"):
        refusal = secure.refusal(user=user, password="wrong")
        assert refusal.endswith(f'FATAL:  password authentication failed for user "{user}"')
    assert "no password supplied" in secure.refusal(password="")
    assert secure.query("SELECT 1") == [(1,)]


def test_an_unknown_role_has_a_steady_salt_like_any_other(secure):
    def salt(user):
        with w.Wire(secure) as wire:
            begin(wire, user)
            return challenge(wire).split(",", 1)[1]

    before = [salt(user) for user in ("freshet", "nobody", "other")]
    secure.restart("--password-file", secure.password_file)
    assert [salt(user) for user in ("freshet", "nobody", "other")] == before
    assert len(set(before)) == 3 and len({len(text) for text in before}) == 1


@pytest.mark.parametrize(
    "stored, typed",
    [
        ("I\u00adX", "IX"),  # The examples of RFC 4013.
        ("\u2168", "IX"),
        ("a", "\u00aa"),
        ("no\u00a0break", "no break"),
        ("bell\u0007\u00aa", "bell\u0007\u00aa"),  # SASLprep refuses these three.
        ("\u0627\u00aa1", "\u0627\u00aa1"),
        ("\U0001f511\u00aa", "\U0001f511\u00aa"),
    ],
)
def test_passwords_are_prepared_as_libpq_prepares_them(secure, stored, typed):
    secure.execute(f"CREATE USER u PASSWORD '{stored}'")
    secure.connect(user="u", password=typed).close()


def test_a_role_changes_its_own_password_with_a_verifier(secure):
    secure.execute("CREATE USER u PASSWORD 'first'")
    with secure.connect(user="u", password="first") as connection:
        verifier = connection.pgconn.encrypt_password(b"second", b"u").decode()
        connection.execute(f"ALTER USER u PASSWORD '{verifier}'")
    assert "authentication failed" in secure.refusal(user="u", password="first")
    assert "authentication failed" in secure.refusal(user="u", password=verifier)
    secure.connect(user="u", password="second").close()
    secure.execute("ALTER USER u NOLOGIN")
    assert "not permitted to log in" in secure.refusal(user="u", password="second")


def test_passwords_outlast_restarts_and_are_not_stored(secure):
    secure.execute("CREATE USER u PASSWORD 'battery staple'; CREATE SECRET s AS 'hunter2'")
    for restart in (secure.crash_and_restart, secure.restart):
        files = [path for path in secure.data_dir.rglob("*") if path.is_file()]
        assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
        assert any(path.name == "catalog.sqlite-wal" for path in files)
        for path in files:
            assert b"battery" not in path.read_bytes() and b"horse" not in path.read_bytes()
        restart(*secure.tls_flags)
        secure.connect(user="u", password="battery staple").close()
        assert "authentication failed" in secure.refusal(password="wrong")
        assert secure.query("SELECT 1") == [(1,)]
    secure.password_file.write_text("another")
    secure.restart("--password-file", secure.password_file, *secure.tls_flags)
    assert "authentication failed" in secure.refusal()
    secure.connect(password="another").close()


def test_loopback_is_trusted_until_the_superuser_has_a_password(server):
    server.execute("CREATE USER bare; CREATE USER guarded PASSWORD 'pw'")
    server.connect(user="bare").close()
    server.connect(user="guarded", password="pw").close()
    with pytest.raises(psycopg.OperationalError, match="no password supplied"):
        server.connect(user="guarded")
    with pytest.raises(psycopg.OperationalError, match='role "nobody" does not exist'):
        server.connect(user="nobody")
    server.execute("ALTER ROLE freshet PASSWORD 'now'")
    for user in ("freshet", "bare"):
        with pytest.raises(psycopg.OperationalError, match="no password supplied"):
            server.connect(user=user)


def test_other_addresses_need_a_password(server):
    everywhere = ["--listen", f"0.0.0.0:{server.port}"]
    server.stop()
    assert "refusing to listen" in failed_start(server, *everywhere)
    server.start()
    server.execute("ALTER ROLE freshet PASSWORD 'now'")
    server.restart(*everywhere)
    with server.connect(password="now") as connection:
        connection.execute("ALTER ROLE freshet PASSWORD NULL")
    with pytest.raises(psycopg.OperationalError, match="no password supplied"):
        server.connect()


def test_a_key_that_is_not_the_certificates_stops_the_start(tmp_path):
    server = SecureServer(tmp_path)
    flags = ["--tls-cert", server.cert, "--tls-key", make_certificate(tmp_path, "other")[1]]
    assert "could not load the TLS key" in failed_start(server, *flags)


def test_malformed_exchanges_end_only_their_connection(secure):
    firsts = [
        w.query("SELECT 1"),
        b"p" + struct.pack("!I", 1 << 20),
        w.message("p"),
        w.message("p", w.string(SCRAM) + struct.pack("!i", -1)),
        first_message("n,,n=,r=abc", "PLAIN"),
        first_message("p=tls-server-end-point,,n=,r=abc", SCRAM_PLUS),
        *map(first_message, ["", "n", "n,,", "n,,n=", "n,a=x,n=,r=abc", "n,,n=\0,r=abc"]),
    ]
    finals = [
        lambda text: final_message(text, nonce="abc"),
        lambda text: w.message("p", f"c=biws,{text.split(',')[0]}".encode()),
        lambda text: w.message("p", f"c=biws,{text.split(',')[0]},p=====".encode()),
        lambda text: w.message("p", f"c=biws,{text.split(',')[0]},p={'A' * 4000}".encode()),
    ]
    with secure.connect() as bystander:
        for case in firsts + finals:
            with w.Wire(secure) as wire:
                assert begin(wire) == [SCRAM]
                replies = wire.ask(case(challenge(wire)) if callable(case) else case)
                assert (replies.kinds, replies.error["C"]) == ("E", "08P01")
        assert bystander.execute("SELECT 1").fetchone() == (1,)
    with w.Wire(secure) as wire:
        begin(wire)
        assert wire.ask(final_message(challenge(wire))).status == "I"


def test_channel_binding_cannot_be_dropped_or_made_for_another_certificate(secure):
    with w.Wire(secure) as wire:
        start_tls(wire)
        assert begin(wire) == [SCRAM_PLUS, SCRAM]
        assert wire.ask(first_message("y,,n=,r=abc")).error["C"] == "28000"
    with w.Wire(secure) as wire:
        start_tls(wire)
        begin(wire)
        header = "p=tls-server-end-point,,"
        final = final_message(challenge(wire, header, SCRAM_PLUS), header.encode() + bytes(32))
        assert wire.ask(final).error["M"] == "SCRAM channel binding check failed"


def test_a_broken_handshake_ends_only_its_connection(secure):
    request = w.packet(struct.pack("!I", w.SSL_REQUEST))
    with w.Wire(secure) as wire:
        assert "unencrypted data" in wire.ask(request + w.query("SELECT 1")).error["M"]
    for rest in (b"", b"\x16\x03\x01", b"not a handshake at all"):
        with w.Wire(secure) as wire:
            wire.send(request)
            assert wire.socket.recv(1) == b"S"
            wire.send(rest)
    wait_for(lambda: secure.client_count() == 0)
    assert secure.query("SELECT 1") == [(1,)]


def test_shutdown_tells_a_client_under_tls_why(secure):
    with w.Wire(secure) as wire:
        start_tls(wire)
        begin(wire)
        assert wire.ask(final_message(challenge(wire))).status == "I"
        secure.stop()
        assert wire.read_to_end().error["C"] == "57P01"
