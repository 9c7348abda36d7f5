"""CREATE CONNECTION ... TO POSTGRES, against a server that wants a password or a certificate."""

import shutil

import pytest

from harness import Database, Server, free_port, make_certificate, running_postgres, wait_for
from postgres_cdc import refusal

RULES = """\
host all postgres all trust
hostssl all holder all trust clientcert=verify-ca
host all reader all scram-sha-256
"""


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The options that reach it, its certificate, and a client's certificate and key."""
    directory = tmp_path_factory.mktemp("certificates")
    own, client = make_certificate(directory, "own"), make_certificate(directory, "client")
    with running_postgres() as port:
        admin = Database(f"postgres://postgres@127.0.0.1:{port}/postgres")
        data = admin.query("SHOW data_directory")[0][0]
        files = {"server.crt": own[0], "server.key": own[1], "root.crt": client[0]}
        for name, path in files.items():
            admin.psql(
                f"COPY (SELECT unnest(string_to_array($${path.read_text()}$$, E'\\n'))) "
                f"TO '{data}/{name}'"
            )
        admin.psql(f"""
            COPY (SELECT WHERE false) TO PROGRAM 'chmod 600 server.key';
            COPY (SELECT unnest(string_to_array($${RULES}$$, E'\\n'))) TO '{data}/pg_hba.conf';
            CREATE USER reader PASSWORD 'it''s secret'; CREATE USER holder;
            ALTER SYSTEM SET ssl = on; ALTER SYSTEM SET ssl_ca_file = 'root.crt';
            SELECT pg_reload_conf()""")
        wait_for(
            lambda: admin.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")[0][0]
        )
        yield f"HOST '127.0.0.1', PORT {port}, DATABASE postgres", own[0], *client


def test_passwords(server, guarded):
    server.execute("CREATE SECRET good AS 'it''s secret'; CREATE SECRET bad AS 'guess'")
    create = f"CREATE CONNECTION p TO POSTGRES ({guarded[0]}, USER reader, PASSWORD SECRET %s)"
    assert "password authentication failed" in refusal(server.execute, create % "bad")
    server.execute(create % "good")
    alter = f"ALTER CONNECTION p SET (PORT {free_port()})"
    assert "could not connect" in refusal(server.execute, alter)
    server.execute(f"{alter} WITH (VALIDATE = false)")
    shown = server.query("SHOW CREATE CONNECTION p")[0][-1]
    server.execute(f"DROP CONNECTION p; {shown}")


def test_certificates(server, guarded):
    address, own, cert, key = guarded
    server.execute(f"CREATE SECRET key AS '{key.read_text()}'")
    create = f"CREATE CONNECTION p TO POSTGRES ({address}, USER holder, %s)"
    trust = f"SSL CERTIFICATE AUTHORITY '{own.read_text()}'"
    identity = f"SSL CERTIFICATE '{cert.read_text()}', SSL KEY SECRET key"
    assert "certificate verify failed" in refusal(server.execute, create % identity)
    assert "valid client certificate" in refusal(server.execute, create % trust)
    assert "need SSL MODE" in refusal(server.execute, create % f"{trust}, SSL MODE disable")
    server.execute(create % f"{trust}, {identity}")


def test_nothing_comes_from_the_environment(tmp_path, guarded, monkeypatch):
    address, _, cert, key = guarded
    (tmp_path / ".pgpass").write_text("*:*:*:*:it's secret\n")
    (tmp_path / ".pgpass").chmod(0o600)
    (tmp_path / ".postgresql").mkdir()
    shutil.copy(cert, tmp_path / ".postgresql/postgresql.crt")
    shutil.copy(key, tmp_path / ".postgresql/postgresql.key")
    server = Server(tmp_path)
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        patch.setenv("PGPASSWORD", "it's secret")
        patch.setenv("PGSERVICE", "missing")
        server.start()
    try:
        create = f"CREATE CONNECTION p TO POSTGRES ({address}, USER %s)"
        assert "no password supplied" in refusal(server.execute, create % "reader")
        assert "valid client certificate" in refusal(server.execute, create % "holder")
        assert "one name or address" in refusal(
            server.execute, "CREATE CONNECTION p TO POSTGRES (HOST '/x')"
        )
    finally:
        server.close()
