"""CREATE SOURCE ... FROM POSTGRES. The right rows are those that PostgreSQL itself has."""

import contextlib
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psycopg
import pytest

from harness import free_port, new_database, wait_for
from postgres_cdc import (
    assert_same,
    connection_options,
    follow,
    own_postgres,
    refusal,
    slots,
    transfer_through_crashes,
)

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a');"
SLOT = "FROM pg_replication_slots WHERE database = current_database()"
PUBLISH = "CREATE PUBLICATION pub FOR ALL TABLES;"
CREATE = "CREATE SOURCE pg FROM POSTGRES CONNECTION p (PUBLICATION 'pub')"


@pytest.fixture(scope="module")
def database(postgres_port):
    return new_database(postgres_port)


@pytest.fixture
def upstream(database, server):
    """The tests share a database, since emptying one is far quicker than making one."""
    yield database
    server.close()  # Or its source could take a slot again.

    def remove_slots():
        database.execute(f"SELECT pg_terminate_backend(active_pid) {SLOT}")
        try:
            database.execute(f"SELECT pg_drop_replication_slot(slot_name) {SLOT}")
        except psycopg.errors.ObjectInUse:
            return False
        return True

    wait_for(remove_slots)
    database.execute(f"""
        DROP PUBLICATION IF EXISTS pub; DROP SCHEMA IF EXISTS public, s, "Odd's" CASCADE;
        CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;
        ALTER DATABASE {database.url.rsplit("/", 1)[1]} RESET ALL""")


def drop_warning(server):
    """Drops the source, and returns the diagnostics of the one warning that comes of it."""
    with server.connect() as connection:
        seen = []
        fields = ("severity", "message_detail", "message_hint")
        connection.add_notice_handler(
            lambda notice: seen.append(SimpleNamespace(**{f: getattr(notice, f) for f in fields}))
        )
        connection.execute("DROP SOURCE pg CASCADE")
    (warning,) = [notice for notice in seen if notice.severity == "WARNING"]
    return warning


def test_types_read_the_same_in_the_snapshot_and_the_stream(server, upstream):
    values = {
        "bool": "t",
        "int2": "-32768",
        "int8": "9223372036854775807",
        "float4": "1.0000001",
        "float8": "0.30000000000000004",
        "numeric": "NaN",
        "numeric(12,2)": "2.50",
        "text": "tab\there\nline \\N é",
        "varchar(5)": "",
        "char(3)": "a",
        "bytea": "\\x00ff5c",
        "date": "0044-03-15 BC",
        "time": "24:00:00",
        "timestamp": "infinity",
        "timestamptz": "2024-02-03 04:05:06.789+00",
        "interval": "-1 mons +2 days -03:00:00",
        "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "json": '{"a":  1}',
        "jsonb": '{"a": [1.0, null]}',
        "int4[]": "{{1,NULL},{3,4}}",
        "text[]": '[0:1]={"a,b",""}',
    }
    as_text = {
        "mood": "ok",
        "mood[]": "{ok}",
        "feeling": "ok",
        "price[]": "{1.50}",
        "pair": '(1,"a ""b"" c")',
        "inet": "10.0.0.0/8",
        "money": "-$1,234.50",
        "bit(3)": "101",
        "timetz": "04:05:06-08:30",
        "point": "(1,0.30000000000000004)",
        "box[]": "{(1,1),(0,0);(2,2),(1,1)}",
        "tstzrange": '["2024-02-03 04:05:06+00",)',
        "int4multirange": "{[1,3),[5,7)}",
        "tsvector": "'a':1 'b'",
        "xml": "<a>é</a>",
    }
    every = values | as_text | {"fee": "3.00"}
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(every))
    insert = "INSERT INTO t VALUES ({})".format(", ".join(f"$v${v}$v$" for v in every.values()))
    name = upstream.url.rsplit("/", 1)[1]
    upstream.execute(f"""
        CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN feeling AS mood;
        CREATE DOMAIN price AS numeric(5,2); CREATE DOMAIN fee AS price;
        CREATE TYPE pair AS (n int, s text);
        CREATE TABLE t ({columns}, twice int GENERATED ALWAYS AS (c1 * 2) STORED);
        ALTER TABLE t REPLICA IDENTITY FULL; {insert}; {PUBLISH}
        ALTER DATABASE {name} SET DateStyle = 'SQL, DMY';
        ALTER DATABASE {name} SET extra_float_digits = -3;
        ALTER DATABASE {name} SET IntervalStyle = sql_standard""")
    follow(server, upstream)
    upstream.execute(f"{insert}; INSERT INTO t DEFAULT VALUES")
    server.query_recent("SELECT FROM t")
    row = "|".join(v.ljust(3) if t == "char(3)" else v for t, v in every.items())
    assert server.psql("SELECT * FROM t WHERE c0") == f"{row}\n{row}\n"
    types = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
    types += "WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"
    others = [("text",)] * len(as_text) + [("numeric(5,2)",)]
    assert server.query(types) == upstream.query(types)[: len(values)] + others
    upstream.execute("DELETE FROM t")
    assert server.query_recent("SELECT count(*) FROM t") == [(0,)]


def random_change(chance, table):
    a, b = chance.randrange(12), chance.randrange(12)
    large = f"repeat('{chance.randrange(10)}', 3000)"
    free = f"NOT EXISTS (SELECT FROM {table} WHERE id = {a})"
    if table == "bag":
        free = "true"
    if chance.random() < 0.02:
        return f"TRUNCATE {table}"
    return chance.choice(
        [
            f"INSERT INTO {table} SELECT {a}, {b % 2}, {large}, {large} WHERE {free}",
            f"INSERT INTO {table} SELECT {a}, NULL, NULL, NULL WHERE {free}",
            f"UPDATE {table} SET id = {a} WHERE id = {b} AND {free}",
            f"UPDATE {table} SET id = {a}, y = {large} WHERE id = {b} AND {free}",
            f"UPDATE {table} SET n = {b} WHERE id <= {a}",
            f"UPDATE {table} SET x = {large} WHERE id = {a}",
            f"DELETE FROM {table} WHERE ctid = (SELECT min(ctid) FROM {table} WHERE id = {a})",
        ]
    )


def test_random_transactions_under_each_replica_identity(server, upstream):
    """Keys change, and large values are left out, many times within one tick."""
    tables = {
        "plain": ("PRIMARY KEY", "DEFAULT"),
        "whole": ("PRIMARY KEY", "FULL"),
        "indexed": ("NOT NULL UNIQUE", "USING INDEX indexed_id_key"),
        "bag": ("", "FULL"),
    }
    chance = random.Random(7)

    def change():
        with upstream.connect() as connection:
            for _ in range(5):
                count = chance.randrange(1, 80)
                steps = [random_change(chance, chance.choice(list(tables))) for _ in range(count)]
                connection.execute(";".join(steps))

    for name, (key, identity) in tables.items():
        upstream.execute(f"""
            CREATE TABLE {name} (id int {key}, n int, x text, y text);
            ALTER TABLE {name} ALTER x SET STORAGE EXTERNAL, ALTER y SET STORAGE EXTERNAL,
                REPLICA IDENTITY {identity}""")
    upstream.execute(PUBLISH)
    change()
    view = "VIEW v AS SELECT id, count(*), min(plain.x) FROM plain JOIN bag USING (id) GROUP BY id"
    upstream.execute(f"CREATE {view}")
    follow(server, upstream, then=f"CREATE MATERIALIZED {view}")
    for step in range(4):
        change()
        if step == 1:
            server.crash_and_restart()
        assert_same(server, upstream, *(f"SELECT * FROM {name}" for name in [*tables, "v"]))


def test_filters_column_lists_partitions_and_added_columns(server, upstream):
    upstream.execute("""
        CREATE SCHEMA "Odd's";
        CREATE TABLE "Odd's"."T" (hidden text, b int, a int, PRIMARY KEY (a, b));
        CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id);
        CREATE TABLE one PARTITION OF parts FOR VALUES IN (1);
        CREATE TABLE two PARTITION OF parts FOR VALUES IN (2);
        CREATE TABLE ignored (id int); CREATE TABLE heir () INHERITS ("Odd's"."T");
        INSERT INTO "Odd's"."T" VALUES ('x', 1, 1), ('x', 2, -2), ('x', 3, 3);
        INSERT INTO heir VALUES ('x', 9, 9); INSERT INTO parts VALUES (1);
        CREATE PUBLICATION pub FOR TABLE ONLY "Odd's"."T" (a, b) WHERE (a > 0), parts, ignored""")
    follow(server, upstream, """FOR TABLES ("Odd's"."T" AS t, one, public.two)""")
    assert server.query("SELECT * FROM t ORDER BY b") == [(1, 1), (3, 3)]
    upstream.execute("""
        UPDATE ONLY "Odd's"."T" SET a = -a WHERE b < 3; INSERT INTO ignored VALUES (1);
        ALTER TABLE parts ADD COLUMN more int DEFAULT 5; ALTER TABLE two RENAME TO deux;
        UPDATE parts SET id = 2""")
    assert server.query_recent("SELECT * FROM t ORDER BY b") == [(2, 2), (3, 3)]
    assert server.query("SELECT (SELECT count(*) FROM one), * FROM two") == [(0, 2)]


def test_text_columns_excluded_columns_and_history(server, upstream):
    upstream.execute(f"""
        CREATE TABLE t (hidden int, id int PRIMARY KEY, n int); INSERT INTO t VALUES (0, 1, 10);
        {PUBLISH}""")
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    server.execute(f"""{CREATE[:-1]}, TEXT COLUMNS (t.n), EXCLUDE COLUMNS (public.t.hidden))
        FOR ALL TABLES WITH (RETAIN HISTORY FOR '1 hour')""")
    with server.connect() as connection:
        with contextlib.closing(connection.cursor().stream("SUBSCRIBE t")) as updates:
            first, *row = next(updates)
    assert row == [1, 1, "10"]
    upstream.execute("UPDATE t SET id = 2; ALTER TABLE t DROP hidden; INSERT INTO t VALUES (1, 5)")
    assert server.query_recent("SELECT * FROM t ORDER BY n") == [(2, "10"), (1, "5")]
    assert server.query(f"SELECT * FROM t AS OF {first}") == [(1, "10")]


def test_recency_covers_commits_that_are_not_flushed_yet(server, upstream):
    upstream.execute(TABLE + PUBLISH)
    follow(server, upstream)
    for n in range(2, 5):
        upstream.execute(f"SET synchronous_commit = off; INSERT INTO t VALUES ({n})")
        assert server.query_recent("SELECT count(*) FROM t") == [(n,)]


def test_the_slot_follows_the_source(server, upstream):
    upstream.execute(f"{TABLE} CREATE TABLE other (n int); CREATE PUBLICATION pub FOR TABLE t")
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    server.execute(f"BEGIN; {CREATE} FOR ALL TABLES; ROLLBACK; DROP CONNECTION p")
    follow(server, upstream)
    assert len(slots(upstream)) == 1

    upstream.execute("INSERT INTO other VALUES (1)")
    end = upstream.query("SELECT pg_current_wal_lsn()")[0][0]
    passed = "SELECT confirmed_flush_lsn >= %s FROM pg_replication_slots WHERE slot_name = %s"
    wait_for(lambda: upstream.query(passed, [end, *slots(upstream)])[0][0])

    server.execute("ALTER SOURCE pg PAUSE")
    upstream.execute("INSERT INTO t VALUES (2, 'b')")
    server.crash_and_restart()
    paused = refusal(server.query_recent, "SELECT * FROM t")
    assert "is paused" in paused and "real_time_recency off" in paused
    assert server.query("SELECT * FROM t") == [(1, "a")]
    server.execute("ALTER SOURCE pg RESUME")
    assert_same(server, upstream, "SELECT * FROM t")
    server.execute("DROP CONNECTION p CASCADE")
    assert slots(upstream) == []


def test_a_user_needs_replication_and_every_row(server, upstream):
    upstream.execute(f"CREATE USER follower REPLICATION; {TABLE} {PUBLISH}")
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream, 'follower')})")
    create = f"{CREATE} FOR ALL TABLES"
    assert "permission denied" in refusal(server.execute, create)
    upstream.execute("GRANT SELECT ON t TO follower; ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    assert "row-level security" in refusal(server.execute, create)
    upstream.execute("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
    server.execute(create)
    assert_same(server, upstream, "SELECT * FROM t")
    server.execute("DROP SOURCE pg")
    assert slots(upstream) == []


def test_a_drop_names_the_slot_that_it_cannot_reach(server, upstream):
    upstream.execute(TABLE + PUBLISH)
    follow(server, upstream)
    server.execute(f"ALTER CONNECTION p SET (PORT {free_port()}) WITH (VALIDATE = false)")
    server.wait_for_source("pg", "stalled", "could not connect")
    remedy = f"pg_drop_replication_slot('{slots(upstream)[0]}')"
    assert remedy in drop_warning(server).message_hint
    assert remedy in server.log()


def test_an_interrupted_snapshot_starts_over(server, upstream):
    """A slot cannot be made while a transaction that has written is open."""
    upstream.execute(TABLE + PUBLISH)
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    with upstream.connect(autocommit=False) as open_transaction:
        open_transaction.execute("INSERT INTO t VALUES (2, 'b')")
        server.execute(f"{CREATE} FOR ALL TABLES")
        wait_for(lambda: slots(upstream))
        server.execute("DROP SOURCE pg")
        assert slots(upstream) == []
        server.execute(f"{CREATE} FOR ALL TABLES")
        wait_for(lambda: slots(upstream))
        server.crash_and_restart()
    assert_same(server, upstream, "SELECT * FROM t")
    assert len(slots(upstream)) == 1


def test_nothing_is_read_before_the_snapshot(server, upstream, tmp_path):
    upstream.execute(f"{TABLE} CREATE TABLE empty (n int); {PUBLISH}")
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    early = f"{CREATE} FOR ALL TABLES; SELECT count(*) FROM t"
    assert "when its transaction commits" in refusal(server.execute, early)
    target = tmp_path / "target.db"
    with ThreadPoolExecutor() as pool, upstream.connect(autocommit=False) as open_transaction:
        open_transaction.execute("INSERT INTO t VALUES (2, 'b')")
        server.execute(f"""{CREATE} FOR ALL TABLES;
            CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t;
            CREATE SINK copy FROM n INTO SQLITE (PATH '{target}', TABLE 'n')
              KEY (count) NOT ENFORCED;
            ALTER SOURCE pg PAUSE""")
        for restart in [server.crash_and_restart, server.restart]:
            restart()
            assert "is paused" in refusal(server.query, "SELECT * FROM n")
        assert "real_time_recency" not in refusal(server.query_recent, "SELECT * FROM n")
        server.execute("ALTER SOURCE pg RESUME")
        assert server.query("SELECT status FROM freshet_catalog.views") == [("backfilling",)]
        assert server.query("SELECT status, messages FROM freshet_catalog.sinks") == [
            ("starting", 0)
        ]
        assert "timeout" in refusal(server.execute, "SET statement_timeout = 50; TABLE empty")
        waiting = pool.submit(server.query, "SELECT * FROM n")
    assert waiting.result() == [(2,)]
    wait_for(lambda: server.query("SELECT messages FROM freshet_catalog.sinks") == [(1,)])
    with contextlib.closing(sqlite3.connect(target)) as sink:
        assert sink.execute("SELECT count FROM n").fetchall() == [(2,)]
    server.execute("ALTER SOURCE pg PAUSE")
    for restart in [server.crash_and_restart, server.restart]:
        restart()
        assert server.query("SELECT (TABLE n), count(*) FROM empty") == [(2, 0)]


BREAKS = {
    "ALTER TABLE t DROP v": 'column "v" of table "public.t" was dropped',
    "ALTER TABLE t DROP v, ADD v text": 'column "v" of table "public.t" was dropped',
    "ALTER TABLE t ALTER id TYPE int8": "changed its type",
    "ALTER TABLE t ALTER v TYPE name; UPDATE t SET v = 'b'; ALTER TABLE t ALTER v TYPE text": (
        "changed its type"
    ),
    "ALTER TABLE t DROP CONSTRAINT t_pkey": "changed its key",
    "DROP TABLE t": "was dropped upstream, or left the publication",
    "ALTER PUBLICATION pub DROP TABLE t; DELETE FROM t; ALTER PUBLICATION pub ADD TABLE t": (
        "added to the publication again"
    ),
    "ALTER PUBLICATION pub SET (publish = 'insert')": "leaves out some kinds of change",
    "DROP PUBLICATION pub": 'publication "pub" does not exist',
    f"SELECT pg_drop_replication_slot(slot_name) {SLOT}": "was dropped upstream. Drop the source",
    f"SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) {SLOT}": "moved past",
}


@pytest.mark.parametrize("change", BREAKS)
def test_an_incompatible_change_stalls(server, upstream, change):
    upstream.execute(f"{TABLE} CREATE PUBLICATION pub FOR TABLE t")
    follow(server, upstream)
    server.execute("ALTER SOURCE pg PAUSE")
    wait_for(lambda: upstream.query(f"SELECT NOT active {SLOT}")[0][0])
    upstream.execute("CREATE TABLE moves_the_log ()")
    upstream.execute(change)
    server.execute("ALTER SOURCE pg RESUME")
    assert "is stalled" in refusal(server.query_recent, "SELECT * FROM t")
    server.wait_for_source("pg", "stalled", BREAKS[change])
    assert server.query("SELECT * FROM t") == [(1, "a")]


def test_a_running_source_stalls_after_the_last_good_transaction(server, upstream):
    upstream.execute("""
        CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t ALTER v SET STORAGE EXTERNAL;
        INSERT INTO t VALUES (-1, repeat('x', 3000));
        CREATE PUBLICATION pub FOR TABLE t WHERE (id > 0)""")
    follow(server, upstream)
    upstream.execute("ALTER TABLE t RENAME v TO w")
    server.wait_for_source("pg", "stalled", "dropped or renamed")
    upstream.execute("ALTER TABLE t RENAME w TO v; INSERT INTO t VALUES (2, 'good')")
    upstream.execute("INSERT INTO t VALUES (3, 'bad'); UPDATE t SET id = 1 WHERE id = -1")
    server.wait_for_source("pg", "stalled", "REPLICA IDENTITY FULL")
    assert server.query("SELECT * FROM t") == [(2, "good")]


def test_a_gap_outlasts_its_cause(server, upstream):
    upstream.execute(TABLE + PUBLISH)
    follow(server, upstream)
    upstream.execute("ALTER PUBLICATION pub SET (publish = 'insert'); DELETE FROM t")
    assert "leaves out" in refusal(server.query_recent, "SELECT * FROM t")
    upstream.execute("ALTER PUBLICATION pub SET (publish = 'insert, update, delete, truncate')")
    assert "left out changes" in refusal(server.query_recent, "SELECT * FROM t")
    server.restart()
    assert "left out changes" in refusal(server.query_recent, "SELECT * FROM t")


def test_a_copy_that_is_found_to_be_wrong_is_not_read(server, upstream):
    upstream.execute(f"""
        CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1);
        CREATE TABLE u (n int); {PUBLISH}""")
    follow(server, upstream, then="CREATE MATERIALIZED VIEW v AS TABLE t UNION ALL TABLE u")
    with server.connect() as connection:
        updates = connection.cursor().stream("SUBSCRIBE v")
        assert next(updates)[-2:] == (1, 1)
        upstream.execute("ALTER TABLE t ALTER n TYPE int USING n + 1")
        upstream.execute("INSERT INTO u TABLE t; DELETE FROM t")
        assert "no longer matches" in refusal(next, updates)
    for _ in range(2):
        assert "no longer matches" in refusal(server.query_recent, "SELECT * FROM t")
        assert "no longer matches" in refusal(server.query, "SELECT * FROM v")
        server.wait_for_source("t", "stalled", "Drop the source")
        assert server.query("SELECT * FROM u") == [(2,)]
        server.crash_and_restart()


def test_refusals(server, upstream):
    upstream.execute(f"""{TABLE}
        CREATE SCHEMA s; CREATE TABLE s.t (id int);
        CREATE TABLE parts (id int) PARTITION BY LIST (id);
        CREATE PUBLICATION pub FOR ALL TABLES WITH (publish_via_partition_root)""")
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    for sql, message in {
        CREATE: "FOR ALL TABLES or FOR TABLES",
        f"{CREATE} FOR TABLES (t)": "Write public.t or s.t",
        f"{CREATE} FOR TABLES (public.t, s.t)": "already exists",
        f"{CREATE} FOR TABLES (s.t, s.t AS u)": "named twice",
        f"{CREATE[:-1]}, TEXT COLUMNS (v)) FOR TABLES (s.t)": "table.column",
        f"{CREATE[:-1]}, TEXT COLUMNS (s.t.v)) FOR TABLES (s.t)": 'column "v" of table "s.t"',
        f"{CREATE[:-1]}, EXCLUDE COLUMNS (public.t.id)) FOR TABLES (public.t)": "in the key",
        f"{CREATE[:-1]}, EXCLUDE COLUMNS (s.t.id)) FOR TABLES (s.t)": "has no columns",
        f"{CREATE} FOR TABLES (s.t) WITH (ON ERROR = SKIP)": "only WITH option",
        f"{CREATE} FOR TABLES (missing)": "is not in the publication",
        f"{CREATE} FOR TABLES (parts)": "publish_via_partition_root",
        f"{CREATE.replace('pub', 'none')} FOR ALL TABLES": 'publication "none" does not exist',
    }.items():
        assert message in refusal(server.execute, sql)
    assert slots(upstream) == []


def test_money_is_kept_through_crashes_and_no_other_server_is_followed(
    server, database, postgres_port, tmp_path
):
    with own_postgres() as upstream:
        transfer_through_crashes(server, upstream, tmp_path, rounds=1)
        name = database.url.rsplit("/", 1)[1]
        server.execute(f"ALTER CONNECTION p SET (PORT {postgres_port}), SET (DATABASE {name})")
        server.wait_for_source("pg", "stalled", "another system identifier")
        assert "another system identifier" in drop_warning(server).message_detail
