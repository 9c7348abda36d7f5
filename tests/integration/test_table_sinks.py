"""Sinks into PostgreSQL and SQLite."""

import shutil

import psycopg
import pytest

from directories import running, twin_of
from edge_values import EDGES
from harness import Database, wait_for
from sink_crashes import crash_under_writes
from sink_status import sink_row, wait_for_error, wait_until_idle
from sink_targets import PostgresTarget, SqliteTarget

TABLE = "CREATE TABLE t (id int PRIMARY KEY, a text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


@pytest.fixture(params=["postgres", "sqlite"])
def target(request, server, tmp_path):
    server.execute(TABLE)
    if request.param == "sqlite":
        return SqliteTarget(tmp_path / "out.db")
    return PostgresTarget(server, request.getfixturevalue("postgres"))


def test_keys_that_move_or_are_null(server, target):
    server.execute(f"""
        CREATE VIEW v AS SELECT nullif(id, 2) AS "i""d", a AS "select", count(*) AS "?1 $1"
            FROM t GROUP BY 1, 2;
        CREATE SINK s FROM t {target.into()} KEY (id);
        CREATE SINK odd FROM v {target.into('a"; b')} KEY ("select", "i""d")""")
    for change in [
        "UPDATE t SET id = id + 1",
        "INSERT INTO t VALUES (1, NULL), (4, 'x''); --'), (5, 'NULL')",
        "UPDATE t SET a = NULL WHERE id < 4",
        "DELETE FROM t WHERE id = 2",
        "DELETE FROM t",
        "INSERT INTO t VALUES (2, '')",
    ]:
        server.execute(change)
        target.wait_for_rows(server.query("SELECT * FROM t"))
        target.wait_for_rows(server.query("SELECT * FROM v"), '"a""; b"')


def test_a_view_in_error_pauses_its_sink(server, target):
    server.execute(f"""
        CREATE TABLE d (id int PRIMARY KEY, d int); INSERT INTO d VALUES (1, 4);
        CREATE VIEW v AS SELECT id, 60 / d AS q FROM d;
        CREATE SINK s FROM v {target.into()} KEY (id)""")
    target.wait_for_rows([(1, 15)])
    server.execute("INSERT INTO d VALUES (2, 0), (3, 6)")
    wait_for_error(server, "s", "division by zero", "paused")
    assert list(target.rows()) == [(1, 15)]
    server.execute("UPDATE d SET d = 5 WHERE id = 2")
    target.wait_for_rows([(1, 15), (2, 12), (3, 10)])
    wait_until_idle(server, "s")
    assert sink_row(server, "s", "messages, backlog_bytes") == (3, 0)


def test_a_table_that_exists_is_checked(server, target):
    target.execute("CREATE TABLE out (id bigint, a int); INSERT INTO out VALUES (7, 7)")
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")
    wait_for_error(server, "s", "holds rows that this sink did not write")
    assert list(target.rows()) == [(7, 7)]
    target.execute("DELETE FROM out")
    wait_for_error(server, "s", 'column "a" of target table "out" is of type')
    target.execute("ALTER TABLE out RENAME a TO other")
    wait_for_error(server, "s", 'has no column "a"')
    target.execute("ALTER TABLE out ADD a text")
    target.wait_for_rows([(1, None, "a"), (2, None, "b")])


def test_a_rejected_row_stalls_only_its_sink(server, target):
    target.execute("CREATE TABLE out (id int, a text CONSTRAINT polite CHECK (a <> 'rude'))")
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")
    server.execute(f"CREATE SINK other FROM t {target.into('other')} KEY (id)")
    target.wait_for_rows([(1, "a"), (2, "b")])
    server.execute("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 'rude')")
    target.wait_for_rows([(2, "b"), (3, "rude")], "other")
    server.crash_and_restart()
    wait_for_error(server, "s", "polite")
    assert min(sink_row(server, "s", "lag_ms, retries, backlog_bytes")) > 0
    assert sorted(target.rows()) == [(1, "a"), (2, "b")]
    server.execute("UPDATE t SET a = 'kind' WHERE id = 3")
    target.wait_for_rows([(2, "b"), (3, "kind")])


def test_correcting_a_row_heals_the_sink_whatever_came_between(server, target):
    target.execute("CREATE TABLE out (id int, a text CONSTRAINT polite CHECK (a <> 'rude'))")
    server.execute(f"""
        CREATE VIEW v AS SELECT id, a FROM t WHERE 1 / id < 2;
        CREATE SINK s FROM v {target.into()} KEY (id)""")
    wait_until_idle(server, "s")
    server.execute("INSERT INTO t VALUES (3, 'rude')")
    wait_for_error(server, "s", "polite")
    for change in [
        "INSERT INTO t SELECT i, repeat('x', 50000) FROM generate_series(4, 100) i",
        "INSERT INTO t VALUES (0, 'fails the view')",
        "DELETE FROM t WHERE id = 0 OR id > 4",
        "UPDATE t SET a = 'kind' WHERE id > 2; DELETE FROM t WHERE id = 1",
    ]:
        server.execute(change)
    target.wait_for_rows([(2, "b"), (3, "kind"), (4, "kind")])


def test_changes_from_before_an_error_are_not_held_back(server, target):
    target.execute("CREATE TABLE out (id int, a text); INSERT INTO out VALUES (7, 'in the way')")
    server.execute(f"""
        CREATE VIEW v AS SELECT id, a FROM t WHERE 1 / id < 2;
        CREATE SINK s FROM v {target.into()} KEY (id)""")
    server.execute("DELETE FROM t WHERE id = 1")
    server.execute("INSERT INTO t VALUES (0, 'fails the view'), (3, 'c')")
    target.execute("DELETE FROM out")
    target.wait_for_rows([(2, "b")])
    server.execute("CHECKPOINT")
    server.crash_and_restart()
    wait_for_error(server, "s", "division by zero", "paused")
    server.execute("DELETE FROM t WHERE id = 0")
    target.wait_for_rows([(2, "b"), (3, "c")])


def test_two_rows_with_one_key_stall(server, target):
    server.execute("UPDATE t SET a = NULL WHERE id = 2")
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (a) NOT ENFORCED")
    target.wait_for_rows([(1, "a"), (2, None)])
    for rows in ["(3, 'a')", "(3, NULL)", "(3, 'c'), (4, 'c')"]:
        server.execute(f"INSERT INTO t VALUES {rows}")
        wait_for_error(server, "s", "two rows have the same KEY")
        assert target.rows().total() == 2
        server.execute("DELETE FROM t WHERE id > 2")
        wait_until_idle(server, "s")


def test_a_damaged_target_stalls(server, target):
    damages = {
        "dropped": ("DROP TABLE dropped", "was dropped"),
        "emptied": ("DELETE FROM emptied", "was emptied"),
        "edited": ("DELETE FROM edited WHERE id = 1", "does not hold the rows"),
        "lost": ("DELETE FROM freshet_sink_progress WHERE target = 'lost'", "has lost its row"),
        "restored": (
            "UPDATE freshet_sink_progress SET frontier = 1 WHERE target = 'restored'",
            "has lost changes",
        ),
    }
    for name, (damage, _) in damages.items():
        server.execute(f"CREATE SINK {name} FROM t {target.into(name)} KEY (id)")
        wait_until_idle(server, name)
        target.execute(damage)
    server.execute("UPDATE t SET a = 'z' WHERE id = 1; INSERT INTO t VALUES (3, 'c')")
    for name, (_, error) in damages.items():
        wait_for_error(server, name, error)
        assert (3, "c") not in (target.rows(name) or [])
    server.execute(f"DROP SINK emptied; CREATE SINK again FROM t {target.into('emptied')} KEY (id)")
    target.wait_for_rows([(1, "z"), (2, "b"), (3, "c")], "emptied")


def test_a_copy_of_the_server_cannot_write(server, target):
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")
    wait_until_idle(server, "s")
    server.stop()
    copy = twin_of(server)
    server.start()
    with running(copy):
        wait_until_idle(copy, "s")
        server.execute("INSERT INTO t VALUES (3, 'first')")
        wait_until_idle(server, "s")
        copy.execute("INSERT INTO t VALUES (4, 'copy')")
        wait_for_error(copy, "s", "another server")
        copy.restart()
        wait_for_error(copy, "s", "another server")
        server.execute("INSERT INTO t VALUES (5, 'first')")
        target.wait_for_rows([(1, "a"), (2, "b"), (3, "first"), (5, "first")])


def test_the_same_timestamp_with_other_changes_stalls(server, target):
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")
    wait_until_idle(server, "s")
    server.stop()
    earlier = shutil.copytree(server.data_dir, server.data_dir.with_name("earlier"))
    server.start()
    server.execute("INSERT INTO t VALUES (3, 'c')")
    wait_until_idle(server, "s")
    server.kill()
    # The log with that tick, and the checkpoint from before the sink confirmed it.
    shutil.rmtree(earlier / "log")
    shutil.copytree(server.data_dir / "log", earlier / "log")
    server.data_dir = earlier
    target.execute("UPDATE freshet_sink_progress SET checksum = 1")
    server.start()
    wait_for_error(server, "s", "another server")


def test_postgres_goes_away_and_comes_back(server, postgres):
    target = PostgresTarget(server, postgres)
    base, name = postgres.url.rsplit("/", 1)
    admin = Database(f"{base}/postgres")
    postgres.execute('CREATE SCHEMA "Far"')
    server.execute(TABLE)
    server.execute(
        "CREATE SINK s FROM t INTO POSTGRES CONNECTION p (SCHEMA 'Far', TABLE 'out') KEY (id)"
    )
    wait_until_idle(server, "s")
    admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    admin.execute(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s", [name]
    )
    server.execute("DELETE FROM t WHERE id = 1")
    wait_for_error(server, "s", "not currently accepting connections")
    server.restart()
    server.execute("INSERT INTO t VALUES (3, 'c')")
    admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    target.wait_for_rows([(2, "b"), (3, "c")], '"Far".out')
    with postgres.connect(autocommit=False) as blocker:
        blocker.execute('LOCK "Far".out')
        server.execute("DELETE FROM t")
        wait_for(lambda: postgres.query("SELECT FROM pg_locks WHERE NOT granted"))
        server.execute("DROP SINK s")
        wait_for(lambda: not server.threads("sink"))
    assert target.rows('"Far".out').total() == 2


def test_every_type_reaches_postgres(server, postgres):
    target = PostgresTarget(server, postgres)
    modified = {"numeric(5,2)": ["1.5"], "char(3)": ["a"], "varchar(2)[]": ["{ab}"]}
    modified |= {"timestamp(0) with time zone": ["2024-01-01"], "interval year": ["2 years"]}
    types = EDGES | modified
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(types))
    length = max(map(len, types.values())) + 1
    literal = psycopg.sql.quote
    rows = [
        ", ".join([str(i), *(literal(v[i] if i < len(v) else None) for v in types.values())])
        for i in range(length)
    ]
    for database in server, postgres:
        database.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
        database.execute(f"INSERT INTO t VALUES ({'), ('.join(rows)})")
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")

    def check(query):
        assert postgres.query(query.format("out")) == postgres.query(query.format("t"))

    wait_until_idle(server, "s")
    check("SELECT r::text FROM {} r ORDER BY id")
    check("""SELECT attname, atttypid, atttypmod FROM pg_attribute
             WHERE attrelid = '{}'::regclass ORDER BY attnum""")
    for database in server, postgres:
        database.execute("UPDATE t SET id = -id - 1")
        database.execute(f"UPDATE t SET id = id + {length + 1}")
    wait_until_idle(server, "s")
    check("SELECT r::text FROM {} r ORDER BY id")


def test_values_in_sqlite(server, tmp_path):
    target = SqliteTarget(tmp_path / "out.db")
    server.execute(f"""
        CREATE TABLE t (k numeric PRIMARY KEY, b bool, i bigint, f float8, y bytea, z timestamptz,
                        j jsonb, l int[]);
        INSERT INTO t VALUES (1.0, true, -9223372036854775808, 'NaN', '', '2024-01-01 03:00+02',
                              '{{"a":1}}', '{{1,NULL}}');
        INSERT INTO t (k, f, y) VALUES (12345678901234567890.10, '-Infinity', '\\x00ff');
        CREATE SINK s FROM t {target.into()} KEY (k)""")
    rest = (1, -(2**63), "NaN", b"", "2024-01-01 01:00:00+00", '{"a": 1}', "{1,NULL}")
    wide = ("12345678901234567890.10", None, None, float("-inf"), b"\0\xff", None, None, None)
    target.wait_for_rows([("1.0", *rest), wide])
    server.execute("UPDATE t SET k = 1.00 WHERE k = 1")
    target.wait_for_rows([("1.00", *rest), wide])
    target.path.unlink()
    server.execute("DELETE FROM t")
    wait_for_error(server, "s", "unable to open")
    assert not target.path.exists()


def test_sqlite_cannot_alter_or_drop_a_row_in_silence(server, tmp_path):
    target = SqliteTarget(tmp_path / "out.db")
    target.execute("""CREATE TABLE numbered (id INTEGER PRIMARY KEY, a TEXT);
                      CREATE TABLE replacing (id INT, a TEXT UNIQUE ON CONFLICT REPLACE)""")
    server.execute(f"""
        CREATE TABLE t (id int, a text); INSERT INTO t VALUES (NULL, 'a'), (1, 'a');
        CREATE SINK numbered FROM t {target.into("numbered")} KEY (id) NOT ENFORCED;
        CREATE SINK replacing FROM t {target.into("replacing")} KEY (id) NOT ENFORCED""")
    wait_for_error(server, "numbered", "cannot hold NULL")
    wait_for_error(server, "replacing", "UNIQUE constraint failed")


def test_an_sqlite_file_stays_out_of_the_data_directory(server, tmp_path):
    server.execute(TABLE)
    (tmp_path / "folder").symlink_to(server.data_dir / "log")
    (tmp_path / "file").symlink_to(server.data_dir / "catalog.sqlite")
    (tmp_path / "dangling").symlink_to(server.data_dir / "new.db")
    for path in ["data/new.db", "data/log/../catalog.sqlite", "folder/new.db", "file", "dangling"]:
        with pytest.raises(psycopg.Error, match=r"outside the data directory|could not use"):
            into = f"INTO SQLITE (PATH '{tmp_path}/{path}', TABLE 't')"
            server.execute(f"CREATE SINK s FROM t {into} KEY (id)")


def test_a_snapshot_larger_than_a_statement(server, target):
    server.execute("INSERT INTO t SELECT i, repeat('x', 2000) FROM generate_series(3, 5000) i")
    server.execute(f"CREATE SINK s FROM t {target.into()} KEY (id)")
    wait_until_idle(server, "s")
    totals = "SELECT count(*), sum(id), sum(length(a)) FROM out"
    assert target.query(totals) == [(5000, 5000 * 5001 // 2, 4998 * 2000 + 2)]


def test_kills(server, postgres, tmp_path):
    crash_under_writes(server, postgres, tmp_path, kills=3, most_looks=4)
