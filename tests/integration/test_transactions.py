"""Sessions that run at the same time: locks, isolation, DDL and temporary tables."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

import psycopg
import pytest
from psycopg import errors

import wire as w
from harness import TIMEOUT, wait_for

CLIENTS = 4
ROUNDS = 25


def in_parallel(server, work):
    def run(client):
        with server.connect() as connection:
            return work(connection, client)

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(run, range(CLIENTS), timeout=TIMEOUT))


@contextmanager
def two_sessions(server):
    with ThreadPoolExecutor(2) as pool, server.connect() as second, server.connect() as first:
        yield first, second, pool


def assert_waits(connection, sql):
    with pytest.raises(errors.LockNotAvailable):
        connection.execute(f"SET LOCAL lock_timeout = 50; {sql}")


@pytest.fixture
def counter(server):
    server.execute(
        "CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0);"
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM counter"
    )
    return server


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE counter SET n = n + 1",
        "INSERT INTO counter VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = counter.n + 1",
    ],
)
def test_no_increment_is_lost(counter, sql):
    in_parallel(counter, lambda connection, _: [connection.execute(sql) for _ in range(ROUNDS)])
    counter.crash_and_restart()
    assert counter.query("SELECT * FROM total") == [(CLIENTS * ROUNDS,)]


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
def test_read_then_write_fails_rather_than_loses(counter, level):
    def work(connection, _):
        done = 0
        while done < ROUNDS:
            try:
                connection.execute(f"BEGIN ISOLATION LEVEL {level}")
                (n,) = connection.execute("SELECT n FROM counter").fetchone()
                connection.execute("UPDATE counter SET n = %s", [n + 1])
                connection.execute("COMMIT")
                done += 1
            except errors.SerializationFailure:
                connection.execute("ROLLBACK")

    in_parallel(counter, work)
    assert counter.query("SELECT * FROM total") == [(CLIENTS * ROUNDS,)]


def test_each_key_has_one_winner(server):
    server.execute("CREATE TABLE t (id serial PRIMARY KEY, k int UNIQUE, client int)")

    def work(connection, client):
        won = []
        for key in range(ROUNDS):
            with suppress(errors.UniqueViolation):
                connection.execute("INSERT INTO t (k, client) VALUES (%s, %s)", [key, client])
                won.append((key, client))
        return won

    winners = sorted(row for won in in_parallel(server, work) for row in won)
    assert [key for key, _ in winners] == list(range(ROUNDS))
    assert server.query("SELECT k, client FROM t ORDER BY k") == winners


def test_readers_never_see_half_a_transfer(server):
    server.execute(
        "CREATE TABLE a AS SELECT 100 AS n; CREATE TABLE b AS SELECT 0 AS n;"
        "CREATE MATERIALIZED VIEW in_b AS SELECT sum(n) AS n FROM b"
    )

    def work(connection, client):
        for _ in range(ROUNDS):
            if client % 2:
                connection.execute("UPDATE a SET n = n - 1; UPDATE b SET n = n + 1")
            assert connection.execute("SELECT a.n + in_b.n FROM a, in_b").fetchall() == [(100,)]

    in_parallel(server, work)


def test_serializable_refuses_write_skew(server):
    server.execute("CREATE TABLE a (n int); CREATE TABLE b (n int)")
    with two_sessions(server) as (first, second, _):
        first.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM a")
        second.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM b")
        first.execute("INSERT INTO b VALUES (1); COMMIT")
        with pytest.raises(errors.SerializationFailure):
            second.execute("INSERT INTO a VALUES (1); COMMIT")
    assert server.query("SELECT * FROM a") == []


def test_deadlock_fails_one_side(server):
    server.execute("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS SELECT 0 AS n")
    with two_sessions(server) as (first, second, pool):
        first.execute("BEGIN; UPDATE a SET n = 1")
        second.execute("BEGIN; UPDATE b SET n = 2")
        attempts = {
            1: pool.submit(first.execute, "UPDATE b SET n = 1; COMMIT"),
            2: pool.submit(second.execute, "UPDATE a SET n = 2; COMMIT"),
        }
        assert not wait(attempts.values(), TIMEOUT).not_done
        (winner,) = [n for n, attempt in attempts.items() if not attempt.exception()]
        assert isinstance(attempts[3 - winner].exception(), errors.DeadlockDetected)
    assert server.query("SELECT * FROM a, b") == [(winner, winner)]


def test_a_writer_holds_up_writers_but_not_readers(counter):
    with two_sessions(counter) as (first, second, pool):
        first.execute("BEGIN; UPDATE counter SET n = 5")
        assert second.execute("SELECT * FROM total").fetchall() == [(0,)]
        assert_waits(second, "UPDATE counter SET n = n * 2")
        assert_waits(second, "DROP TABLE counter CASCADE")
        doubling = pool.submit(second.execute, "UPDATE counter SET n = n * 2 RETURNING n")
        first.execute("COMMIT")
        assert doubling.result(TIMEOUT).fetchall() == [(10,)]


def test_lock_timeout(either):
    either.execute("CREATE TABLE t AS SELECT 1 AS n")
    with either.connect() as first, either.connect(options="-c lock_timeout=50") as second:
        first.execute("BEGIN; UPDATE t SET n = 2")
        with pytest.raises(errors.LockNotAvailable, match="due to lock timeout"):
            second.execute("UPDATE t SET n = 3")
        with pytest.raises(errors.QueryCanceled, match="due to statement timeout"):
            either.execute("SET statement_timeout = 50; UPDATE t SET n = 3")
        first.execute("COMMIT")
        assert second.execute("SELECT n, pg_sleep(0.1) FROM t FOR UPDATE").fetchone()[0] == 2


def test_an_idle_transaction_is_ended_and_frees_its_locks(either):
    either.execute("CREATE TABLE t AS SELECT 1 AS n")
    options = "-c idle_in_transaction_session_timeout=50"
    # Not libpq, which takes the error for a notice if it comes in one read with the answer.
    with either.connect(options=options) as outside, w.connect(either, options=options) as inside:
        assert inside.query("BEGIN; UPDATE t SET n = 2; SELECT pg_sleep(0.1)").status == "T"
        assert either.query("UPDATE t SET n = n + 10 RETURNING n") == [(11,)]
        assert inside.read_to_end().error["C"] == "25P03"
        assert outside.execute("SELECT n FROM t").fetchall() == [(11,)]


def test_for_update_waits_and_then_reads_the_new_row(counter):
    with two_sessions(counter) as (first, second, pool):
        first.execute("BEGIN; SELECT n FROM counter FOR UPDATE")
        assert second.execute("SELECT n FROM counter").fetchall() == [(0,)]
        assert_waits(second, "SELECT n FROM counter FOR UPDATE")
        assert_waits(second, "DELETE FROM counter")
        reading = pool.submit(second.execute, "SELECT n FROM counter FOR UPDATE")
        first.execute("UPDATE counter SET n = 5; COMMIT")
        assert reading.result(TIMEOUT).fetchall() == [(5,)]


def test_for_update_fails_on_a_row_changed_since_the_snapshot(counter):
    with two_sessions(counter) as (first, second, _):
        first.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM counter")
        second.execute("UPDATE counter SET n = 5")
        with pytest.raises(errors.SerializationFailure):
            first.execute("SELECT n FROM counter FOR UPDATE")


def test_a_vanished_client_frees_its_locks(counter):
    connection = counter.connect()
    connection.execute("BEGIN; UPDATE counter SET n = 5; CREATE TABLE t (a int)")
    connection.close()
    assert counter.query("UPDATE counter SET n = n + 1 RETURNING n") == [(1,)]
    counter.execute("CREATE TABLE t (a int)")


def test_a_waiting_write_sees_the_new_definition(counter):
    upsert = "INSERT INTO counter VALUES (2, 0) ON CONFLICT DO NOTHING"
    with two_sessions(counter) as (first, second, pool):
        first.execute("BEGIN; ALTER TABLE counter ADD label text NOT NULL DEFAULT 'new'")
        assert_waits(second, upsert)
        inserting = pool.submit(second.execute, upsert)
        first.execute("COMMIT")
        inserting.result(TIMEOUT)
    assert counter.query("SELECT id, label FROM counter ORDER BY id") == [(1, "new"), (2, "new")]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE counter ADD label text NOT NULL DEFAULT 'new'",
        "CREATE UNIQUE INDEX ON counter (n)",
    ],
)
def test_an_open_insert_cannot_slip_past_a_new_constraint(counter, change):
    with two_sessions(counter) as (first, second, _):
        first.execute("BEGIN; INSERT INTO counter VALUES (2, 0)")
        second.execute(change)
        with pytest.raises((errors.SerializationFailure, errors.UniqueViolation)):
            first.execute("COMMIT")
    assert counter.query("SELECT id FROM counter") == [(1,)]


def test_a_view_takes_in_writes_that_were_open_when_it_was_made(counter):
    with two_sessions(counter) as (first, second, _):
        first.execute("BEGIN; INSERT INTO counter VALUES (2, 7)")
        second.execute("CREATE MATERIALIZED VIEW top AS SELECT max(n) FROM counter")
        second.execute("CREATE INDEX ON counter (n)")
        first.execute("COMMIT")
    assert counter.query("SELECT * FROM top, counter WHERE n = 7") == [(7, 2, 7)]


def test_ddl_from_many_sessions_all_lands(server):
    def work(connection, client):
        connection.execute("CREATE TABLE IF NOT EXISTS shared (n int)")
        connection.execute(
            f"INSERT INTO shared VALUES ({client});"
            f"CREATE MATERIALIZED VIEW v{client} AS SELECT count(*) FROM shared"
        )

    in_parallel(server, work)
    server.crash_and_restart()
    for client in range(CLIENTS):
        assert server.query(f"SELECT * FROM v{client}") == [(CLIENTS,)]


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ"])
def test_open_ddl_holds_up_nobody(counter, level):
    with counter.connect() as first:
        first.execute(f"BEGIN ISOLATION LEVEL {level}; CREATE TABLE mine (id serial PRIMARY KEY)")
        first.execute("INSERT INTO mine DEFAULT VALUES; SAVEPOINT s; CREATE TABLE undone ()")
        counter.execute("CREATE TABLE theirs AS SELECT 7; GRANT SELECT ON counter TO PUBLIC")
        first.execute("ROLLBACK TO s; INSERT INTO mine DEFAULT VALUES")
        first.execute(
            "CREATE MATERIALIZED VIEW both_sums AS SELECT sum(m.id + n) FROM mine m, counter"
        )
        counter.execute("DROP MATERIALIZED VIEW total; UPDATE counter SET n = 10")
        first.execute("COMMIT")
    counter.crash_and_restart()
    assert counter.query("SELECT * FROM theirs, both_sums") == [(7, 23)]
    assert counter.query("SELECT name FROM freshet_catalog.views") == [("both_sums",)]
    assert counter.query("INSERT INTO mine DEFAULT VALUES RETURNING id") == [(3,)]


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("CREATE TABLE x (a int)", "CREATE VIEW x AS SELECT 1"),
        ("CREATE MATERIALIZED VIEW x AS SELECT * FROM total", "DROP MATERIALIZED VIEW total"),
        ("DROP MATERIALIZED VIEW total", "CREATE VIEW x AS SELECT * FROM total"),
        ("ALTER MATERIALIZED VIEW total RENAME TO x", "DROP MATERIALIZED VIEW total"),
        ("CREATE INDEX ON counter (n)", "ALTER TABLE counter ADD COLUMN c int"),
        ("CREATE TABLE s.x (a int)", "DROP SCHEMA s"),
        ("DROP SCHEMA s", "CREATE TABLE s.x (a int)"),
        (
            "CREATE SCHEMA x; INSERT INTO counter VALUES (2, -1)",
            "ALTER TABLE counter ADD CHECK (n >= 0)",
        ),
    ],
)
def test_conflicting_ddl_fails_the_later_commit(counter, mine, theirs):
    counter.execute("CREATE SCHEMA s")
    with counter.connect() as first:
        first.execute(f"BEGIN; {mine}")
        counter.execute(theirs)
        with pytest.raises(errors.SerializationFailure):
            first.execute("COMMIT")
    counter.crash_and_restart()
    assert counter.query("SELECT id, n FROM counter") == [(1, 0)]


def test_nested_transactions_roll_back_to_their_savepoints(counter):
    with counter.connect() as connection, connection.transaction():
        for key in [2, 1, 3, 2]:
            with suppress(errors.UniqueViolation), connection.transaction():
                connection.execute("UPDATE counter SET n = n + 1 WHERE id = 1")
                connection.execute("INSERT INTO counter VALUES (%s, 10)", [key])
    assert counter.query("SELECT * FROM counter ORDER BY id") == [(1, 2), (2, 10), (3, 10)]


def test_a_failed_copy_leaves_nothing(counter):
    with counter.connect() as connection, pytest.raises(errors.UniqueViolation):
        with connection.cursor().copy("COPY counter FROM STDIN") as copy:
            for key in range(5000, 0, -1):
                copy.write_row((key, 1))
    assert counter.query("SELECT count(*) FROM counter") == [(1,)]


def exists(server, relation):
    try:
        server.query(f"SHOW COLUMNS FROM {relation}")
    except (errors.UndefinedTable, errors.InvalidSchemaName):
        return False
    return True


def create_temporary(connection):
    connection.execute("SET search_path = pg_temp; CREATE TEMP TABLE t AS SELECT 1 AS a")
    (schema,) = connection.execute("SELECT current_schema()").fetchone()
    return f"{schema}.t"


def test_temporary_tables_end_with_their_session(server):
    with server.connect() as connection:
        name = create_temporary(connection)
        assert exists(server, name)
        with pytest.raises(psycopg.NotSupportedError):
            server.execute(f"DELETE FROM {name}")
    wait_for(lambda: not exists(server, name))


def test_recovery_drops_temporary_tables(server):
    with server.connect() as connection:
        name = create_temporary(connection)
        server.crash_and_restart()
    assert not exists(server, name)


def test_a_snapshot_sees_its_own_writes_through_an_index_that_was_dropped(counter):
    counter.execute("INSERT INTO counter SELECT i, -i FROM generate_series(10, 1000) i")
    counter.execute("CREATE INDEX by_n ON counter (n)")
    lookup = "SELECT id FROM counter WHERE n = 7 ORDER BY id"
    with two_sessions(counter) as (first, second, _):
        first.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO counter VALUES (2, 7)")
        assert first.execute(lookup).fetchall() == [(2,)]
        second.execute("DROP INDEX by_n")
        first.execute("INSERT INTO counter VALUES (3, 7)")
        assert first.execute(lookup).fetchall() == [(2,), (3,)]


def test_serializable_refuses_write_skew_through_an_index_that_was_dropped(counter):
    counter.execute("INSERT INTO counter SELECT i, -i FROM generate_series(10, 1000) i")
    counter.execute("CREATE INDEX by_n ON counter (n)")
    claim = "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT id FROM counter WHERE n = 7"
    with two_sessions(counter) as (first, second, _):
        first.execute(claim)
        second.execute("DROP INDEX by_n")
        second.execute(f"{claim}; INSERT INTO counter VALUES (2, 7); COMMIT")
        with pytest.raises(errors.SerializationFailure):
            first.execute("INSERT INTO counter VALUES (3, 7); COMMIT")


def test_truncate_never_leaves_rows_that_its_snapshot_lacks(counter):
    with two_sessions(counter) as (first, second, _):
        first.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM counter")
        second.execute("INSERT INTO counter VALUES (2, 0)")
        with pytest.raises(errors.SerializationFailure):
            first.execute("TRUNCATE counter")


def test_a_subscription_ends_when_a_column_stops_being_not_null(server):
    server.execute("CREATE TABLE t (a int NOT NULL)")
    with two_sessions(server) as (first, second, _):
        first.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT 1 WHERE 5 NOT IN (TABLE t))")
        first.execute("FETCH ALL c WITH (TIMEOUT = '0')")
        second.execute("ALTER TABLE t ALTER a SET DEFAULT 1")
        first.execute("FETCH ALL c WITH (TIMEOUT = '0')")
        second.execute("ALTER TABLE t ALTER a DROP NOT NULL; INSERT INTO t VALUES (NULL)")
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="not-null"):
            first.execute("FETCH ALL c WITH (TIMEOUT = '0')")


@pytest.mark.parametrize("statement", ["", "INSERT INTO copies "])
def test_a_statement_outlives_the_replacement_of_what_it_reads(counter, statement):
    counter.execute("CREATE TABLE copies (n int)")
    slow_to_plan = f"SELECT sum FROM total WHERE sum IN ({', '.join(map(str, range(2000)))})"

    def work(connection, client):
        for _ in range(ROUNDS):
            if client:
                assert connection.execute(statement + slow_to_plan, prepare=False).rowcount == 1
            else:
                connection.execute(
                    "CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT sum(n) FROM counter"
                )

    in_parallel(counter, work)
