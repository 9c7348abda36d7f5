"""pg_catalog and information_schema, beside PostgreSQL's."""

import pytest

SYSTEM_COLUMNS = """
    SELECT n.nspname, c.relname, c.oid, array_agg(a.attname::text ORDER BY a.attnum),
           array_agg(CASE t.typname WHEN 'inet' THEN 'text'::regtype::oid  -- We have no inet.
                     ELSE coalesce(nullif(t.typbasetype, 0), t.oid) END ORDER BY a.attnum)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE n.nspname IN ('pg_catalog', 'information_schema')
    GROUP BY 1, 2, 3
"""
FIRST_UNFIXED_OID = 10000  # PostgreSQL numbers its system views anew in each build.

SCHEMA = """
    CREATE SCHEMA shop;
    CREATE TABLE shop.orders (
        region char(2), id bigint GENERATED ALWAYS AS IDENTITY (START 5), line smallserial,
        code varchar(9) NOT NULL UNIQUE, note text, amount numeric(12, 2), exact numeric,
        ratio real DEFAULT 0.5, score float8, paid bool, day date, at time(2), seen timestamp,
        sent timestamptz(3), wait interval day to second(2), span interval, tags text[], doc jsonb,
        token uuid, raw bytea, PRIMARY KEY (region, id), CONSTRAINT sane CHECK (score > ratio));
    CREATE UNIQUE INDEX by_day ON shop.orders (day DESC, code NULLS FIRST);
    CREATE VIEW shop.daily AS SELECT day, sum(amount) FROM shop.orders GROUP BY day;
    CREATE FUNCTION shop.tax(amount numeric, rate numeric DEFAULT 0.2) RETURNS numeric
        LANGUAGE sql STRICT AS 'SELECT amount * rate';
    CREATE FUNCTION shop.upto(int) RETURNS TABLE (n int, name text)
        LANGUAGE sql AS 'SELECT g, g::text FROM generate_series(1, $1) g'
"""
IN_SHOP = "IN (SELECT oid FROM pg_class WHERE relnamespace = 'shop'::regnamespace{})"

# A relation, the rows to compare, and the columns whose values are each server's own.
ROWS = [
    (
        "pg_class",
        "relnamespace = 'shop'::regnamespace AND relkind <> 'S'",
        "oid relnamespace reltype relfilenode relpages reltuples reltoastrelid relfrozenxid "
        "relminmxid",
    ),
    (
        "pg_attribute",
        "attnum > 0 AND attrelid " + IN_SHOP.format(" AND relkind <> 'S'"),
        "attrelid",
    ),
    ("pg_index", "indrelid " + IN_SHOP.format(""), "indexrelid indrelid indclass"),
    (
        "pg_constraint",
        "conrelid " + IN_SHOP.format(""),
        "oid connamespace conrelid conindid conbin",
    ),
    ("pg_sequence", "seqrelid " + IN_SHOP.format(""), "seqrelid"),
    ("pg_proc", "pronamespace = 'shop'::regnamespace", "oid pronamespace proargdefaults"),
    ("pg_indexes", "schemaname = 'shop'", ""),
    ("pg_tables", "schemaname = 'shop'", "tableowner"),
    ("pg_sequences", "schemaname = 'shop'", "sequenceowner"),
    ("information_schema.tables", "table_schema = 'shop'", "table_catalog"),
    ("information_schema.columns", "table_schema = 'shop'", "table_catalog udt_catalog"),
    (
        "information_schema.table_constraints",
        "table_schema = 'shop' AND constraint_name NOT LIKE '%not_null'",
        "constraint_catalog table_catalog",
    ),
    (
        "information_schema.key_column_usage",
        "table_schema = 'shop'",
        "constraint_catalog table_catalog",
    ),
    (
        "information_schema.constraint_column_usage",
        "table_schema = 'shop'",
        "constraint_catalog table_catalog",
    ),
]


def text_rows(connection, sql, without=""):
    """Each row as a dict of text, in a fixed order."""
    result = connection.execute(sql).pgresult
    columns = {result.fname(i).decode(): i for i in range(result.nfields)}
    kept = {name: i for name, i in columns.items() if name not in without.split()}
    rows = [
        {name: result.get_value(row, i) for name, i in kept.items()}
        for row in range(result.ntuples)
    ]
    return sorted(rows, key=repr)


def test_relations_have_postgresql_s_columns(server, postgres):
    ours, theirs = (
        {
            (schema, name): (min(oid, FIRST_UNFIXED_OID), names, types)
            for schema, name, oid, names, types in database.query(SYSTEM_COLUMNS)
        }
        for database in (server, postgres)
    )
    assert len(ours) > 50
    assert ours == {name: theirs.get(name) for name in ours}


@pytest.mark.parametrize("binary", [False, True])
def test_every_relation_can_be_read(server, binary):
    server.execute(SCHEMA)
    with server.connect() as connection:
        for schema, name, _, names, types in connection.execute(SYSTEM_COLUMNS).fetchall():
            cursor = connection.execute(f"SELECT * FROM {schema}.{name}", binary=binary)
            assert [(c.name, c.type_code) for c in cursor.description] == list(
                zip(names, types, strict=True)
            )
            assert (
                len(cursor.fetchall())
                == connection.execute(f"SELECT count(*) FROM {schema}.{name}").fetchone()[0]
            )


def test_rows_equal_postgresql_s(server, postgres):
    with server.connect() as ours, postgres.connect() as theirs:
        for connection in ours, theirs:
            connection.execute(SCHEMA)
        for relation, condition, without in ROWS:
            sql = f"SELECT * FROM {relation} WHERE {condition}"
            expected = text_rows(theirs, sql, without)
            assert expected and text_rows(ours, sql, without) == expected, relation


def test_types_equal_postgresql_s(server, postgres):
    """Apart from name, which PostgreSQL can subscript, and aclitem, which it cannot send."""
    oids = [
        oid
        for (oid,) in server.query(
            "SELECT oid FROM pg_type WHERE typname NOT IN ('name', 'aclitem')"
        )
    ]
    sql = """SELECT oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typelem,
                    typalign, typstorage, typcollation, typinput::text, format_type(oid, NULL)
             FROM pg_type WHERE oid = ANY (%s) ORDER BY oid"""
    assert server.query(sql, [oids]) == postgres.query(sql, [oids])


def test_keywords_equal_postgresql_s(server, postgres):
    sql = "SELECT * FROM pg_get_keywords() WHERE catcode <> 'U' ORDER BY word"
    assert server.query(sql) == postgres.query(sql)


def test_sizes_follow_the_rows(server):
    server.execute("CREATE TABLE t (a int, b text); CREATE INDEX ON t (b)")
    server.execute("INSERT INTO t SELECT g, md5(g::text) FROM generate_series(1, 1000) g")
    [(rows, table, indexes, total)] = server.query(
        "SELECT reltuples, pg_table_size(oid), pg_indexes_size(oid), pg_total_relation_size(oid) "
        "FROM pg_class WHERE relname = 't'"
    )
    assert rows == 1000 and min(table, indexes) > 16 * 1000 and total == table + indexes


def test_a_source_is_a_table(server, kafka, create_source):
    topic = kafka.create_topic()
    create_source("users (id int PRIMARY KEY, name text)", topic, "FORMAT JSON ENVELOPE UPSERT")
    server.execute("ALTER SOURCE users RENAME TO people; COMMENT ON SOURCE people IS 'From Kafka'")
    kafka.produce(topic, ['{"id": 1, "name": "Ada"}'], keys=["1"])
    assert server.query_recent("SELECT * FROM people") == [(1, "Ada")]
    assert server.query(
        "SELECT table_name, table_type, is_insertable_into, column_name "
        "FROM information_schema.tables JOIN information_schema.key_column_usage "
        "USING (table_schema, table_name) WHERE table_schema = 'public'"
    ) == [("people", "BASE TABLE", "NO", "id")]
    assert server.psql("\\dt").splitlines() == ["public|people|table|freshet"]


def test_show_create_can_be_run_again_after_renaming(server):
    server.execute("""
        CREATE SCHEMA s;
        CREATE FUNCTION s.low() RETURNS int LANGUAGE sql RETURN 0;
        CREATE TABLE s.t (a int PRIMARY KEY CHECK (t.a > s.low()), b int DEFAULT s.low());
        CREATE INDEX i ON s.t (b, a DESC);
        CREATE VIEW s.v (x) AS SELECT s.t.a, to_json(t)::text AS whole FROM s.t;
        CREATE FUNCTION s.top() RETURNS int LANGUAGE sql AS 'SELECT max(x) FROM s.v';
        ALTER TABLE s.t RENAME a TO id; ALTER TABLE s.t RENAME TO u; ALTER SCHEMA s RENAME TO z;
        ALTER VIEW z.v RENAME x TO y; ALTER VIEW z.v RENAME TO w; ALTER INDEX z.i RENAME TO j
    """)
    objects = ["FUNCTION z.low", "TABLE z.u", "INDEX z.j", "VIEW z.w", "FUNCTION z.top"]
    statements = [server.query(f"SHOW CREATE {name}")[0][1] for name in objects]
    [(definition,)] = server.query("SELECT pg_get_viewdef('z.w')")
    server.execute(";".join(["DROP SCHEMA z CASCADE; CREATE SCHEMA z", *statements]))
    server.execute(f"INSERT INTO z.u (id) VALUES (7); CREATE VIEW copy AS {definition}")
    for view in "z.w", "copy":
        assert server.query(f"SELECT y, whole, z.top() FROM {view}") == [(7, '{"a":7,"b":0}', 7)]
