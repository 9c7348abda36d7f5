"""COPY in and out, in text, CSV and binary."""

import socket
import struct

import psycopg
import pytest

import wire as w
from wire import COPY_DONE, SYNC, message

BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
AWKWARD = [
    "",
    None,
    "\\N",
    "NULL",
    "\\.",
    'a,"b"',
    "tab\there",
    "two\r\nlines",
    "\\",
    " é🐎 ",
    "|'",
]


def open_client(database):
    database.execute("CREATE TABLE t (a int, b text)")
    return w.connect(database)


@pytest.fixture
def client(either):
    with open_client(either) as connection:
        yield connection


def copy_in(client, data, options="", target="t"):
    """Sends each byte in a message of its own."""
    pieces = (message("d", bytes([byte])) for byte in data)
    return client.ask(w.query(f"COPY {target} FROM STDIN {options}"), *pieces, COPY_DONE)


def take_rows(client):
    rows = client.query("SELECT * FROM t ORDER BY a").rows
    client.query("DELETE FROM t")
    return rows


def copy_out(database, sql):
    with (
        database.connect(options="-c timezone=UTC") as connection,
        connection.cursor().copy(sql) as copy,
    ):
        return b"".join(copy)


def load(database, sql, data, piece=4093):
    with database.connect() as connection, connection.cursor().copy(sql) as copy:
        for at in range(0, len(data), piece):
            copy.write(data[at : at + piece])


@pytest.mark.parametrize(
    "options",
    [
        "",
        "(DELIMITER '|', NULL 'nil', HEADER)",
        "(FORMAT csv)",
        "(FORMAT csv, HEADER, DELIMITER '|', QUOTE '''', ESCAPE '\\', NULL 'NULL')",
        "(FORMAT binary)",
    ],
)
def test_output_is_postgresqls_and_reads_back(server, postgres, options):
    """There is enough data for rows to straddle the chunks in which it is decoded."""
    columns = "(a int, b text, c numeric, d timestamptz, e bytea, f text[])"
    fill = """INSERT INTO t SELECT n, s, n * 0.25, '2024-01-01Z'::timestamptz + n * interval '1s',
                                   '\\x00ff', ARRAY[s, NULL]
              FROM generate_series(1, 1000) n, unnest(%s::text[]) s"""
    dump = f"COPY (SELECT * FROM t ORDER BY a, b) TO STDOUT {options}"
    postgres.execute(f"CREATE TABLE t {columns}")
    postgres.execute(fill, [AWKWARD])
    expected = copy_out(postgres, dump)
    server.execute(f"CREATE TABLE t {columns}")
    load(server, f"COPY t FROM STDIN {options}", expected)
    everything = "SELECT * FROM t ORDER BY a, b"
    assert server.query(everything) == postgres.query(everything)
    assert copy_out(server, dump) == expected


def test_input_forms(client):
    cases = [
        ("", b"1\t\\101\\x42\\t\\q\\\n\n2\t\\N", [b"AB\tq\n", None]),
        ("", b"1\tx\r\n2\t\r\n", [b"x", b""]),
        ("", b"1\tx\r2\ty\r", [b"x", b"y"]),
        ("", b"1\tx\n\\.\nignored", [b"x"]),
        ("", b"", []),
        ("CSV", b'1,"a\r\n""b"", c"\r\n2,\r\n3,""', [b'a\r\n"b", c', None, b""]),
        ("CSV", b'1,a"b,"c\n2,"\n\\.\n"\n\\.\n', [b"ab,c", b"\n\\.\n"]),
        ("(FORMAT csv, HEADER MATCH)", b'a,"b"\n1,x\n', [b"x"]),
        ("(FORMAT csv, FORCE_NOT_NULL (b))", b"1,\n", [b""]),
        ("(FORMAT csv, FORCE_NULL (b))", b'1,""\n', [None]),
    ]
    for options, data, values in cases:
        assert copy_in(client, data, options).tags == [f"COPY {len(values)}"], data
        assert [b for _, b in take_rows(client)] == values, data


def test_a_blank_line_is_a_row_of_one_column(client):
    assert copy_in(client, b"x\n\n", "CSV", "t (b)").tags == ["COPY 2"]
    assert set(take_rows(client)) == {(None, b"x"), (None, None)}


def test_what_spreadsheets_add_is_ignored(server):
    with open_client(server) as client:
        data = b"\xef\xbb\xbfa,b\r\n1,x\n2,y\r\n\r\n\n"
        assert copy_in(client, data, "(FORMAT csv, HEADER MATCH)").tags == ["COPY 2"]
        assert take_rows(client) == [(b"1", b"x"), (b"2", b"y")]


def test_bad_input_names_its_line_and_loads_nothing(client):
    row = struct.pack("!hiii", 2, 4, 1, -1)
    cases = [
        ("", b"1\tx\n2\n", "22P04", "line 2"),
        ("", b"1\tx\n2\ty\tz\n", "22P04", "line 2"),
        ("", b"1\tx\ntwo\ty\n", "22P02", 'line 2, column a: "two"'),
        ("", b"1\tx\n2\t\xff\n", "22021", "line 2"),
        ("", b"1\t\\377\n", "22021", "line 1"),
        ("", b"1\t\\0\n", "22021", "line 1"),
        ("", b"1\tx\n2\ty\r3\tz\n", "22P04", "line 2"),
        ("CSV", b"1,x\n\n3,z\n", "22P04", "line 2"),
        ("CSV", b'1,x\n2,"open', "22P04", "line 2"),
        ("(FORMAT csv, HEADER MATCH)", b"a,c\n", "22P04", "line 1"),
        ("BINARY", b"1\tthis is text, not binary\n", "22P04", ""),
        ("BINARY", BINARY_HEADER + row + row[:8], "22P04", "line 2"),
        ("BINARY", BINARY_HEADER + row + b"\0\3", "22P04", "line 2"),
        ("BINARY", BINARY_HEADER + struct.pack("!hi", 2, -2), "22P04", "line 1"),
        ("BINARY", BINARY_HEADER + row + b"\xff\xff" + row, "22P04", ""),
    ]
    for options, data, sqlstate, place in cases:
        error = copy_in(client, data, options).error
        assert error["C"] == sqlstate and place in error.get("W", ""), (data, error)
        assert take_rows(client) == []


def test_a_late_error_undoes_the_whole_copy(either):
    either.execute("CREATE TABLE t (a int PRIMARY KEY)")
    data = "".join(f"{a}\n" for a in [*range(50_000), 0, *range(50_000, 100_000)]).encode()
    with pytest.raises(psycopg.errors.UniqueViolation):
        load(either, "COPY t FROM STDIN", data)
    assert either.query("SELECT count(*) FROM t") == [(0,)]


def test_the_client_can_give_up(client):
    client.send(w.query("COPY t FROM STDIN"), message("d", b"1\tx\n"), message("f", b"sorry\0"))
    assert client.read().error["M"] == "COPY from stdin failed: sorry"
    assert take_rows(client) == []


def test_a_client_that_vanishes_loads_nothing(server):
    with open_client(server) as client:
        client.ask(w.query("COPY t FROM STDIN"), until="G")
        client.send(message("d", b"1\tx\n" * 100_000))
        client.socket.shutdown(socket.SHUT_WR)
        assert "C" not in client.read_to_end().kinds
    assert server.query("SELECT count(*) FROM t") == [(0,)]


def test_copy_through_the_extended_protocol(client):
    assert client.ask(w.run("COPY t FROM STDIN"), SYNC, until="G").kinds == "12G"
    assert client.ask(message("d", b"1\tx\n"), COPY_DONE, SYNC).kinds == "CZ"
    replies = client.ask(w.run("COPY t TO STDOUT"), SYNC)
    assert (replies.kinds, replies.bodies("d")) == ("12HdcCZ", [b"1\tx\n"])


def test_csv_output_quotes_what_could_be_misread(either):
    assert copy_out(either, "COPY (SELECT '\\.') TO STDOUT CSV") == b'"\\."\n'
    forced = "COPY (SELECT 1 a, 2 b, NULL c) TO STDOUT (FORMAT csv, FORCE_QUOTE (b, c))"
    assert copy_out(either, forced) == b'1,"2",\n'


def test_psql_copies_files_and_inline_data(either, tmp_path):
    path = tmp_path / "t.csv"
    printed = either.psql(
        "CREATE TABLE t (a int, b text);\n"
        "COPY t FROM STDIN;\n1\tx,y\n\\.\n"
        f"\\copy t TO '{path}' CSV HEADER\n"
        f"\\copy t FROM '{path}' CSV HEADER\n"
        "SELECT * FROM t;"
    )
    assert path.read_text() == 'a,b\n1,"x,y"\n'
    assert printed == "1|x,y\n1|x,y\n"
