"""Start-up, and the simple and extended query protocols, message by message."""

import datetime
import struct
import uuid
from decimal import Decimal

import psycopg
import pytest

import wire as w
from wire import FLUSH, SYNC, Wire, bind, close, describe, execute, message, parse, run

INT4, INT8, TEXT, NUMERIC = 23, 20, 25, 1700


@pytest.fixture
def client(either):
    with w.connect(either) as connection:
        yield connection


def test_startup_reports_parameters_and_applies_settings(either):
    with Wire(either) as client:
        replies = client.start(
            TimeZone="Asia/Tokyo",
            client_encoding="'utf-8'",
            options=r"-c application_name=two\ words --extra-float-digits=2 -csearch_path=x",
        )
        assert replies[0] == ("R", b"\0\0\0\0") and len(client.key) == 8
        assert replies.parameters.items() >= {
            ("TimeZone", "Asia/Tokyo"),
            ("application_name", "two words"),
            ("server_encoding", "UTF8"),
            ("DateStyle", "ISO, MDY"),
            ("integer_datetimes", "on"),
            ("standard_conforming_strings", "on"),
        }
        assert client.query("SHOW extra_float_digits; SHOW search_path").rows == [(b"2",), (b"x",)]
        assert client.query("SET timezone = 'UTC'").parameters == {"TimeZone": "UTC"}


def test_encryption_is_declined(server):
    with Wire(server) as client:
        for code in (w.GSS_REQUEST, w.SSL_REQUEST):
            client.send(w.packet(struct.pack("!I", code)))
            assert client.input.read(1) == b"N"
        assert client.start().status == "I"


def test_a_newer_protocol_is_negotiated_down(either):
    with Wire(either) as client:
        replies = client.start(w.PROTOCOL_3_0 + 2, **{"_pq_.compression": "on"})
        assert replies[0] == ("v", struct.pack("!II", w.PROTOCOL_3_0, 1) + b"_pq_.compression\0")
        assert replies.status == "I"


@pytest.mark.parametrize(
    "settings, sqlstate",
    [
        ({"version": 4 << 16}, "0A000"),
        ({"user": ""}, "28000"),
        ({"database": "elsewhere"}, "3D000"),
        ({"timezone": "Nowhere/Land"}, "22023"),
        ({"options": "nonsense"}, "42601"),
    ],
)
def test_a_bad_startup_is_fatal(either, settings, sqlstate):
    with Wire(either) as client:
        error = client.start(**settings).error
        assert (error["S"], error["C"]) == ("FATAL", sqlstate)


def test_simple_query(client):
    replies = client.query("SELECT 1 AS a, NULL::text, ''; SELECT 2 WHERE false; BEGIN")
    assert replies.kinds == "TDCTCCZ"
    assert replies.rows == [(b"1", None, b"")]
    assert replies.tags == ["SELECT 1", "SELECT 0", "BEGIN"]
    assert replies.status == "T"
    assert client.query("SELECT 1 / 0").status == "E"
    assert client.query("SELECT 1").error["C"] == "25P02"
    assert client.query("ROLLBACK").status == "I"
    assert client.query("SELECT").rows == [()]
    for empty in ("", " ; -- nothing"):
        assert client.query(empty).kinds == "IZ"
        assert client.ask(parse(empty), bind(), describe("P"), execute(), SYNC).kinds == "12nIZ"


def test_a_simple_query_is_one_transaction(client):
    client.query("CREATE TABLE t (a int PRIMARY KEY)")
    replies = client.query("INSERT INTO t VALUES (1); INSERT INTO t VALUES (1); SELECT 3")
    assert (replies.kinds, replies.error["C"]) == ("CEZ", "23505")
    assert client.query("SELECT * FROM t").rows == []


def test_error_positions_count_characters(client):
    sql = "SELECT 'žluťoučký 🐎', missing"
    position = str(sql.index("missing") + 1)
    assert client.query(sql).error["P"] == position
    assert client.ask(parse(sql), SYNC).error["P"] == position
    assert client.query("SELECT 'é'; SELECT (").error["P"] == "21"


def test_notices(client):
    replies = client.query("DROP TABLE IF EXISTS missing")
    assert replies.kinds == "NCZ"
    assert replies.report("N")["M"] == 'table "missing" does not exist, skipping'
    assert client.query("COMMIT").report("N")["S"] == "WARNING"


def test_describe_gives_inferred_parameters_and_column_origins(client):
    client.query("CREATE TABLE t (a int, b numeric(12,2))")
    sql = "SELECT b, a + 1 AS next FROM t WHERE a = $1 AND $2 <> '' LIMIT $3"
    replies = client.ask(parse(sql, "s"), describe("S", "s"), SYNC)
    assert replies.bodies("t") == [w.counted("I", [INT4, TEXT, INT8])]
    (name, table, *rest), computed = replies.columns
    assert table != 0 and (name, *rest) == ("b", 2, NUMERIC, -1, (12 << 16 | 2) + 4, 0)
    assert computed == ("next", 0, 0, INT4, 4, -1, 0)
    assert client.ask(parse("DELETE FROM t"), describe("S"), SYNC).kinds == "1tnZ"


def test_formats_are_chosen_for_each_value(client):
    client.send(parse("SELECT $1 + 1, $2 + 1, $3", types=[INT4, INT4, TEXT]))
    one = struct.pack("!i", 1)
    mixed = bind(one, b"5", None, formats=[1, 0, 0], results=[0, 1, 1])
    replies = client.ask(mixed, describe("P"), execute(), SYNC)
    assert [column[-1] for column in replies.columns] == [0, 1, 1]
    assert replies.rows == [(b"2", struct.pack("!i", 6), None)]
    replies = client.ask(bind(one, one, b"x", formats=[1], results=[1]), execute(), SYNC)
    assert replies.rows == [(struct.pack("!i", 2), struct.pack("!i", 2), b"x")]


@pytest.mark.parametrize("binary", [False, True])
def test_values_survive_a_round_trip(either, binary):
    moment = datetime.datetime(2024, 2, 29, 12, 30, 1, 250)
    values = (
        *(True, -7, 2**40, 0.1, Decimal("-12.3400"), "naïve", b"\0\xff", None, uuid.uuid4()),
        *(moment, moment.replace(tzinfo=datetime.UTC), moment.date(), moment.time()),
        *(datetime.timedelta(days=3, seconds=5), [1, None, 3], "x" * 300_000),
    )
    marks = ", ".join(["%b" if binary else "%t"] * len(values))
    with either.connect() as connection:
        assert connection.execute(f"SELECT {marks}", values, binary=binary).fetchone() == values


def test_a_suspended_portal_resumes(client):
    client.send(parse("SELECT * FROM generate_series(1, 5)"), bind(portal="p"))
    replies = client.ask(execute("p", 2), FLUSH, until="s")
    assert (replies.kinds, replies.rows) == ("12DDs", [(b"1",), (b"2",)])
    replies = client.ask(execute("p", 2), execute("p", 2), SYNC)
    assert (replies.kinds, replies.rows) == ("DDsDCZ", [(b"3",), (b"4",), (b"5",)])
    assert client.ask(execute("p"), SYNC).error["C"] == "34000"


def test_a_suspended_fetch_keeps_its_rows_while_the_cursor_moves(client):
    client.query("BEGIN; DECLARE c CURSOR FOR SELECT 'row ' || g FROM generate_series(1, 5000) g")
    client.ask(parse("FETCH 3 c"), bind(portal="p"), execute("p", 1), SYNC)
    assert client.query("MOVE 4000 c; FETCH c").rows == [(b"row 4004",)]
    assert client.ask(execute("p"), SYNC).rows == [(b"row 2",), (b"row 3",)]


def test_a_portal_outlives_sync_inside_a_transaction(client):
    client.query("BEGIN")
    client.ask(
        parse("SELECT * FROM generate_series(1, 3)"), bind(portal="p"), execute("p", 1), SYNC
    )
    client.query("SELECT 0")
    assert client.ask(execute("p", 1), SYNC).rows == [(b"2",)]
    assert client.ask(close("P", "p"), execute("p"), SYNC).kinds == "3EZ"


def test_named_statements(client):
    assert client.ask(parse("SELECT 1", "s"), parse("SELECT 2", "s"), SYNC).error["C"] == "42P05"
    assert client.ask(bind(statement="s"), execute(), SYNC).rows == [(b"1",)]
    assert client.ask(close("S", "s"), close("S", "s"), SYNC).kinds == "33Z"
    assert client.ask(bind(statement="s"), SYNC).error["C"] == "26000"
    assert client.ask(parse("SELECT 1; SELECT 2"), SYNC).error["C"] == "42601"


def test_an_error_skips_to_sync_and_undoes_the_batch(client):
    client.query("CREATE TABLE t (a int PRIMARY KEY)")
    first, second, third = (run(f"INSERT INTO t VALUES ({a})") for a in (1, 2, 3))
    client.send(first, SYNC, second, first, third, w.query("SELECT 1"), SYNC, third, SYNC)
    assert [client.read().kinds for _ in range(3)] == ["12CZ", "12C12EZ", "12CZ"]
    assert client.query("SELECT a FROM t ORDER BY a").rows == [(b"1",), (b"3",)]


def test_an_error_arrives_without_sync(client):
    assert client.ask(parse("SELEC"), FLUSH, until="E").error["C"] == "42601"
    assert client.ask(SYNC).kinds == "Z"


def test_a_driver_pipeline(either):
    either.execute("CREATE TABLE t (a int PRIMARY KEY)")
    with either.connect() as connection:
        connection.cursor().executemany("INSERT INTO t VALUES (%s)", [(a,) for a in range(500)])
        with pytest.raises(psycopg.errors.UniqueViolation):
            connection.cursor().executemany("INSERT INTO t VALUES (%s)", [(500,), (0,), (501,)])
    assert either.query("SELECT count(*), max(a) FROM t") == [(500, 499)]


def test_messages_may_arrive_a_byte_at_a_time(client):
    for byte in run("SELECT 42") + SYNC:
        client.send(bytes([byte]))
    assert client.read().rows == [(b"42",)]


def test_a_malformed_body_is_an_error_that_the_session_survives(client):
    client.ask(parse("SELECT $1::int, 2", "s"), SYNC)
    cases = [
        (message("P", b"no terminator"), "08P01"),
        (message("P", b"\0SELECT 1\0\0\5"), "08P01"),
        (message("P", b"\0SELECT 1\0\0\0extra"), "08P01"),
        (parse(b"SELECT '\xff'"), "22021"),
        (bind(statement="s"), "08P01"),
        (bind(b"1", statement="s", formats=[0, 0]), "08P01"),
        (bind(b"1", statement="s", formats=[2]), "22023"),
        (bind(b"1", statement="s", results=[0, 0, 0]), "08P01"),
        (bind(b"one", statement="s"), "22P02"),
        (bind(b"\xc3", statement="s"), "22021"),
        (bind(b"12345", statement="s", formats=[1]), "22P03"),
        (message("B", b"\0s\0\0\0\0\1\x7f\xff\xff\xffshort"), "08P01"),
        (message("B", b"\0s\0\0\0\0\1\xff\xff\xff\xfe\0\0"), "08P01"),
        (describe("X"), "08P01"),
        (close("X"), "08P01"),
        (message("D"), "08P01"),
        (message("E", b"\0"), "08P01"),
    ]
    for malformed, sqlstate in cases:
        replies = client.ask(malformed, SYNC)
        assert (replies.kinds, replies.error["C"]) == ("EZ", sqlstate), malformed
    assert client.ask(message("Q", b"SELECT 1")).error["C"] == "08P01"
    assert client.ask(bind(b"1", statement="s"), execute(), SYNC).rows == [(b"1", b"2")]
