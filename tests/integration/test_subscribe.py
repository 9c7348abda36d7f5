"""SUBSCRIBE as clients see it: streamed, through COPY, and through cursors."""

import collections
import select
import signal
import subprocess

import pytest

import wire as w
from harness import TIMEOUT, wait_for


@pytest.fixture(autouse=True)
def totals(server):
    server.execute(
        """CREATE TABLE t (k text, n int);
           CREATE MATERIALIZED VIEW v AS SELECT k, sum(n) FROM t GROUP BY k;
           INSERT INTO t VALUES ('a', 1), ('b', 2)"""
    )


@pytest.fixture
def client(server):
    with w.connect(server) as connection:
        yield connection


def take(client, count):
    rows = [row for _ in range(count) for row in client.read(until="DEZ").rows]
    assert len(rows) == count
    return [tuple(value and value.decode() for value in row) for row in rows]


def one_tick(rows):
    """The rows' one timestamp, and the rest of them as a set."""
    (stamp,) = {row[0] for row in rows}
    return int(stamp), {row[1:] for row in rows}


def test_a_snapshot_and_then_changes(server, client):
    columns = client.ask(w.query("SUBSCRIBE v"), until="T").columns
    assert [column[0] for column in columns] == ["mz_timestamp", "mz_diff", "k", "sum"]
    start, rows = one_tick(take(client, 2))
    assert rows == {("1", "a", "1"), ("1", "b", "2")}
    server.execute("INSERT INTO t VALUES ('a', 10); DELETE FROM t WHERE k = 'b'")
    later, rows = one_tick(take(client, 3))
    assert rows == {("-1", "a", "1"), ("1", "a", "11"), ("-1", "b", "2")}
    assert later > start


def test_without_a_snapshot_only_net_changes_come(server, client):
    client.ask(w.query("SUBSCRIBE v WITH (SNAPSHOT false)"), until="T")
    server.execute("INSERT INTO t VALUES ('a', 5), ('a', -5)")
    server.execute("INSERT INTO t VALUES ('c', 3)")
    assert take(client, 1)[0][1:] == ("1", "c", "3")


def test_changes_that_cancel_in_a_transaction_are_not_seen(server, client):
    server.execute("CREATE TABLE u (id int, n int)")
    client.ask(w.query("SUBSCRIBE u"), until="T")
    with server.connect() as connection, connection.transaction():
        connection.execute("INSERT INTO u VALUES (1, 10)")
        connection.execute("UPDATE u SET n = 11")
    server.execute("INSERT INTO u VALUES (2, 0)")
    assert [row[1:] for row in take(client, 2)] == [("1", "1", "11"), ("1", "2", "0")]


def test_progress_rows_bound_what_follows(server, client):
    client.send(w.query("SUBSCRIBE v WITH (PROGRESS)"))
    (first,) = take(client, 1)
    assert first[1:] == ("t", None, None, None)
    server.execute("INSERT INTO t VALUES ('c', 3)")
    progress, stamps = int(first[0]), {}
    while "c" not in stamps or progress <= stamps["c"]:
        ((stamp, progressed, _, key, _),) = take(client, 1)
        assert int(stamp) >= progress
        if progressed == "t":
            progress = int(stamp)
        else:
            stamps[key] = int(stamp)
    assert stamps["a"] == stamps["b"] == int(first[0]) < stamps["c"]


def test_a_query_with_parameters_and_a_row_limit(server, client):
    client.send(w.parse("SUBSCRIBE (SELECT n FROM t WHERE k = $1)"), w.bind(b"a"))
    assert client.ask(w.execute(limit=1), w.FLUSH, until="s").rows[0][1:] == (b"1", b"1")
    server.execute("INSERT INTO t VALUES ('b', 3), ('a', 4)")
    assert client.ask(w.execute(limit=1), w.SYNC).rows[0][1:] == (b"1", b"4")


def test_a_cursor(server):
    with server.connect(autocommit=False) as connection:

        def fetch(clause):
            return [row[1:] for row in connection.execute(f"FETCH {clause}")]

        connection.execute("DECLARE c CURSOR FOR SUBSCRIBE v")
        assert sorted(fetch("1 c") + fetch("1 c")) == [(1, "a", 1), (1, "b", 2)]
        assert fetch("ALL c WITH (TIMEOUT = '10ms')") == []
        server.execute("INSERT INTO t VALUES ('c', 3)")
        assert fetch("ALL c") == [(1, "c", 3)]


def test_a_reader_that_falls_behind_misses_nothing(server, client):
    client.ask(w.query("SUBSCRIBE v"), until="T")
    with server.connect() as connection:
        for step in range(100):
            connection.execute("INSERT INTO t SELECT n % 50, n FROM generate_series(1, 100) n")
            connection.execute("DELETE FROM t WHERE n = %s", [step])
        connection.execute("INSERT INTO t VALUES ('last', 0)")
    state = collections.Counter()
    while ("last", 0) not in state:
        ((_, diff, key, total),) = take(client, 1)
        state[key, int(total)] += int(diff)
    expected = collections.Counter(server.query("SELECT k, sum(n) FROM t GROUP BY k"))
    assert {row: count for row, count in state.items() if count} == expected


def test_an_error_in_the_view_ends_the_subscription(server, client):
    client.ask(w.query("SUBSCRIBE (SELECT 2 / n FROM t)"), until="T")
    take(client, 2)
    server.execute("INSERT INTO t VALUES ('a', 0)")
    assert client.read().error["C"] == "22012"
    assert client.query("SELECT 1").rows == [(b"1",)]


@pytest.mark.parametrize(
    "sql", ["SUBSCRIBE v", "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v; FETCH 2 c; FETCH c"]
)
def test_a_quiet_subscription_ends_with_its_client(server, sql):
    with w.connect(server) as client:
        client.send(w.query(sql))
        take(client, 2)
    wait_for(lambda: server.client_count() == 0)


def test_psql_prints_changes_as_they_come(server):
    # Into a pipe psql would gather its output.
    command = ["stdbuf", "-oL", *server.psql_command("-c", "COPY (SUBSCRIBE v) TO STDOUT")]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as psql:

        def next_change():
            assert select.select([psql.stdout], [], [], TIMEOUT)[0]
            return psql.stdout.readline().split()[1:]

        try:
            assert sorted([next_change(), next_change()]) == [
                [b"1", b"a", b"1"],
                [b"1", b"b", b"2"],
            ]
            server.execute("DELETE FROM t WHERE k = 'a'")
            assert next_change() == [b"-1", b"a", b"1"]
        finally:
            psql.send_signal(signal.SIGINT)
        assert b"canceling statement" in psql.communicate(timeout=TIMEOUT)[1]


def test_psql_is_pointed_to_copy(server):
    with w.connect(server, application_name="psql") as client:
        assert "COPY (SUBSCRIBE" in client.ask(w.query("SUBSCRIBE v"), until="D").report("N")["H"]


def test_an_empty_snapshot_is_followed_at_once_by_progress(server):
    sql = "SUBSCRIBE (SELECT * FROM v WHERE false) WITH (PROGRESS)"
    with server.connect() as connection:
        connection.execute(f"BEGIN; DECLARE c CURSOR FOR {sql}")
        start, end = connection.execute("FETCH 2 c WITH (TIMEOUT = '1 minute')")
        assert (end[0], end[1]) == (start[0] + 1, True)
