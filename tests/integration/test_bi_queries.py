"""Schema-browsing and chart SQL in the manner of Grafana, Metabase, DBeaver and Power BI.

Each test also runs on PostgreSQL, unless it is about a materialized view being listed.
"""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

SCHEMA = """
    CREATE TABLE orders (
        id serial PRIMARY KEY, region varchar(8) NOT NULL, amount numeric(8, 2) CHECK (amount > 0),
        placed timestamptz, doc jsonb);
    CREATE INDEX by_region ON orders (region, placed);
    COMMENT ON TABLE orders IS 'What was sold';
    COMMENT ON COLUMN orders.amount IS 'In euros';
    INSERT INTO orders (region, amount, placed, doc) VALUES
        ('north', 10, '2024-03-30 10:01:00Z', '{"ship": {"by": "air"}}'),
        ('north', 20, '2024-03-30 10:04:59.5Z', '{"ship": {"by": "sea"}}'),
        ('south', 5, '2024-03-30 10:07:00Z', '{}'),
        ('south', 40, '2024-04-01 23:30:00Z', '{"ship": {"by": "air"}}');
    CREATE VIEW large AS SELECT id FROM orders WHERE amount > 15;
    CREATE MATERIALIZED VIEW revenue AS SELECT region, sum(amount) AS total FROM orders GROUP BY 1
"""


@pytest.fixture
def shop(either):
    either.execute(SCHEMA)
    return either


@pytest.fixture
def our_shop(server):
    server.execute(SCHEMA)
    return server


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


ON_SEARCH_PATH = """
    table_schema IN (
        SELECT CASE WHEN trim(path[i]) = '"$user"' THEN user ELSE trim(path[i]) END
        FROM generate_series(
                 array_lower(string_to_array(current_setting('search_path'), ','), 1),
                 array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i,
             string_to_array(current_setting('search_path'), ',') path)
"""


def test_grafana_pickers(our_shop):
    assert our_shop.query("SELECT current_setting('server_version_num')::int / 100") == [(1500,)]
    assert our_shop.query("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'") == []
    tables = f"SELECT quote_ident(table_name) FROM information_schema.tables WHERE {ON_SEARCH_PATH}"
    assert sorted(our_shop.query(tables)) == [("large",), ("orders",), ("revenue",)]
    for name in "revenue", "public.revenue":
        assert our_shop.query(f"""
            SELECT quote_ident(column_name), data_type FROM information_schema.columns
            WHERE CASE WHEN array_length(parse_ident('{name}'), 1) = 2
                THEN quote_ident(table_schema) = (parse_ident('{name}'))[1]
                     AND quote_ident(table_name) = (parse_ident('{name}'))[2]
                ELSE quote_ident(table_name) = '{name}' AND {ON_SEARCH_PATH} END
            ORDER BY ordinal_position
        """) == [("region", "character varying"), ("total", "numeric")]


def test_grafana_time_series(shop):
    start = int(utc(2024, 3, 30, 10).timestamp())
    assert shop.query("""
        SELECT floor(extract(epoch FROM placed) / 300) * 300 AS "time", region AS metric,
               avg(amount)
        FROM orders WHERE placed BETWEEN '2024-03-30T10:00:00.001Z' AND '2024-03-31T00:00:00.5Z'
        GROUP BY 1, 2 ORDER BY 1
    """) == [(start, "north", 15), (start + 300, "south", 5)]


def test_metabase_finds_each_readable_relation(shop):
    assert shop.query("""
        WITH readable AS (
            SELECT schemaname, name FROM (
                SELECT schemaname, tablename AS name FROM pg_catalog.pg_tables
                UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
                UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews) t
            WHERE schemaname = 'public'
              AND pg_catalog.has_schema_privilege(current_user, schemaname, 'USAGE')
              AND pg_catalog.has_any_column_privilege(
                  current_user, '"' || schemaname || '"."' || name || '"', 'SELECT'))
        SELECT c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW'
                                         WHEN 'm' THEN 'MATERIALIZED VIEW' END, d.description
        FROM pg_catalog.pg_class c
        JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        JOIN readable r ON (r.schemaname, r.name) = (n.nspname, c.relname)
        LEFT JOIN pg_catalog.pg_description d
            ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
        LEFT JOIN pg_stat_user_tables s ON s.schemaname = n.nspname AND s.relname = c.relname
        WHERE n.nspname !~ '^pg_' ORDER BY 1
    """) == [
        ("large", "VIEW", None),
        ("orders", "TABLE", "What was sold"),
        ("revenue", "MATERIALIZED VIEW", None),
    ]


def test_metabase_finds_each_column_once(shop):
    sql = """
        SELECT c.table_name, c.ordinal_position - 1 AS place, c.column_name, c.udt_name,
               k.column_name IS NOT NULL, coalesce(c.column_default LIKE '%%nextval(%%', false),
               col_description(CAST(CAST(format('%%I.%%I', CAST(c.table_schema AS text),
                   CAST(c.table_name AS text)) AS regclass) AS oid), c.ordinal_position)
        FROM information_schema.columns c
        LEFT JOIN (
            SELECT t.table_schema, t.table_name, u.column_name
            FROM information_schema.table_constraints t
            JOIN information_schema.key_column_usage u USING (constraint_schema, constraint_name)
            WHERE t.constraint_type = 'PRIMARY KEY'
        ) k USING (table_schema, table_name, column_name)
        WHERE c.table_schema !~ '^information_schema|pg_' AND c.table_schema IN (%(schema)s)
        UNION ALL
        SELECT r.relname, a.attnum - 1, a.attname, t.typname, false, false, NULL
        FROM pg_catalog.pg_class r
        JOIN pg_catalog.pg_namespace n ON n.oid = r.relnamespace
        JOIN pg_catalog.pg_attribute a ON a.attrelid = r.oid
        JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
        WHERE r.relkind = 'm' AND a.attnum >= 1 AND n.nspname IN (%(schema)s)
        ORDER BY table_name, place
    """
    assert shop.query(sql, {"schema": "public"}) == [
        ("large", 0, "id", "int4", False, False, None),
        ("orders", 0, "id", "int4", True, True, None),
        ("orders", 1, "region", "varchar", False, False, None),
        ("orders", 2, "amount", "numeric", False, False, "In euros"),
        ("orders", 3, "placed", "timestamptz", False, False, None),
        ("orders", 4, "doc", "jsonb", False, False, None),
        ("revenue", 0, "region", "varchar", False, False, None),
        ("revenue", 1, "total", "numeric", False, False, None),
    ]


def test_metabase_finds_the_first_column_of_each_index(shop):
    assert shop.query("""
        SELECT name, trim(BOTH '"' FROM pg_catalog.pg_get_indexdef(oid, place, false))
        FROM (SELECT c.relname AS name, c.oid,
                     (information_schema._pg_expandarray(i.indkey)).n AS place
              FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
              WHERE i.indrelid = 'orders'::regclass
                AND pg_catalog.pg_get_expr(i.indpred, i.indrelid) IS NULL) AS keys
        WHERE place = 1 ORDER BY 1
    """) == [("by_region", "region"), ("orders_pkey", "id")]


def test_metabase_charts(shop):
    with shop.connect() as connection:
        connection.execute("SET SESSION TIMEZONE TO 'Europe/Berlin'")
        assert connection.execute("""
            SELECT CAST(date_trunc('week', placed + INTERVAL '1 day') AS date) - 1 AS week,
                   CAST(extract(dow FROM min(placed)) AS integer) + 1,
                   CAST(extract(quarter FROM max(placed)) AS integer),
                   percentile_cont(0.5) WITHIN GROUP (ORDER BY amount),
                   count(*) FILTER (WHERE (doc #>> ARRAY['ship', 'by']::text[])::text = 'air')
            FROM "public"."orders" WHERE placed < now() + INTERVAL '-30 day'
            GROUP BY 1 ORDER BY 1 ASC
        """).fetchall() == [(date(2024, 3, 24), 7, 1, 10, 1), (date(2024, 3, 31), 3, 2, 40, 1)]


def rows_by_name(database, sql, *names):
    with database.connect() as connection:
        cursor = connection.execute(sql)
        columns = [column.name for column in cursor.description]
        return [tuple(row[columns.index(name)] for name in names) for row in cursor]


def test_dbeaver_opens_a_schema(shop):
    assert rows_by_name(
        shop,
        """
        SELECT n.oid, n.*, d.description FROM pg_catalog.pg_namespace n
        LEFT OUTER JOIN pg_catalog.pg_description d
            ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass
        WHERE nspname = current_schema()
    """,
        "oid",
        "description",
    ) == [(2200, "standard public schema")]
    assert rows_by_name(
        shop,
        """
        SELECT c.oid, c.*, pg_catalog.pg_get_expr(c.relpartbound, c.oid) AS bound,
               pg_catalog.pg_get_partkeydef(c.oid) AS partition_key,
               pg_catalog.pg_total_relation_size(c.oid) > 0 AS has_size
        FROM pg_catalog.pg_class c WHERE c.relnamespace = 2200
            AND c.relkind NOT IN ('i', 'I', 'c', 'S')
        ORDER BY relname
    """,
        "relname",
        "relkind",
        "partition_key",
        "has_size",
    ) == [("large", "v", None, False), ("orders", "r", None, True), ("revenue", "m", None, True)]
    assert rows_by_name(
        shop,
        """
        SELECT t.oid, t.*, c.relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base
        FROM pg_catalog.pg_type t
        LEFT OUTER JOIN pg_catalog.pg_type e ON e.oid = t.typelem
        LEFT OUTER JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
        WHERE e.typname = 'int4' AND t.typname <> ALL ('{a,b}'::text[])
    """,
        "oid",
        "typname",
        "base",
    ) == [(1007, "_int4", None)]


def test_dbeaver_opens_a_table(shop):
    assert rows_by_name(
        shop,
        """
        SELECT c.relname, a.*, pg_catalog.pg_get_expr(f.adbin, f.adrelid, true) AS initial, p.objid
        FROM pg_catalog.pg_attribute a
        INNER JOIN pg_catalog.pg_class c ON (a.attrelid = c.oid)
        LEFT OUTER JOIN pg_catalog.pg_attrdef f ON (a.attrelid = f.adrelid AND a.attnum = f.adnum)
        LEFT OUTER JOIN pg_depend p ON p.refobjid = a.attrelid AND p.deptype = 'i'
            AND p.refobjsubid = a.attnum AND p.classid = p.refclassid
        WHERE NOT a.attisdropped AND c.relname = 'orders' AND attnum BETWEEN 1 AND 2
        ORDER BY a.attnum
    """,
        "attname",
        "atttypmod",
        "initial",
        "objid",
    ) == [("id", -1, "nextval('orders_id_seq'::regclass)", None), ("region", 12, None, None)]
    assert rows_by_name(
        shop,
        """
        SELECT k.oid, k.*, CASE WHEN k.contype = 'p' THEN pg_get_constraintdef(k.oid) END AS source
        FROM pg_catalog.pg_constraint k WHERE k.conrelid = 'orders'::regclass ORDER BY conname
    """,
        "conname",
        "conkey",
        "source",
    ) == [("orders_amount_check", [3], None), ("orders_pkey", [1], "PRIMARY KEY (id)")]
    assert rows_by_name(
        shop,
        """
        SELECT i.*, c.relname, pg_catalog.pg_relation_size(i.indexrelid) >= 0 AS has_size,
               pg_catalog.pg_stat_get_numscans(i.indexrelid) AS scans
        FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
        WHERE i.indrelid = 'orders'::regclass ORDER BY c.relname
    """,
        "relname",
        "indkey",
        "has_size",
    ) == [("by_region", "2 4", True), ("orders_pkey", "1", True)]


def test_power_bi_loads_types(shop):
    assert shop.query("""
        SELECT t.typname, CASE WHEN p.proname = 'array_recv' THEN 'a' ELSE t.typtype END,
               CASE WHEN p.proname = 'array_recv' THEN t.typelem
                    WHEN t.typtype = 'r' THEN rngsubtype ELSE 0 END
        FROM pg_type AS t
        JOIN pg_namespace AS n ON n.oid = t.typnamespace
        JOIN pg_proc AS p ON p.oid = t.typreceive
        LEFT OUTER JOIN pg_range ON pg_range.rngtypid = t.oid
        WHERE t.typname IN ('numeric', '_numeric', 'void') ORDER BY t.oid
    """) == [("_numeric", "a", 1700), ("numeric", "b", 0), ("void", "p", 0)]
    assert shop.query("select character_set_name from INFORMATION_SCHEMA.character_sets") == [
        ("UTF8",)
    ]


def test_power_bi_navigator(our_shop):
    assert our_shop.query("""
        select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables
        where TABLE_SCHEMA not in ('information_schema', 'pg_catalog', 'freshet_catalog')
        order by TABLE_SCHEMA, TABLE_NAME
    """) == [
        ("public", "large", "VIEW"),
        ("public", "orders", "BASE TABLE"),
        ("public", "revenue", "VIEW"),
    ]
    assert our_shop.query("""
        select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, DATA_TYPE from INFORMATION_SCHEMA.columns
        where TABLE_SCHEMA = 'public' and TABLE_NAME = 'revenue' order by ORDINAL_POSITION
    """) == [("region", 1, "YES", "character varying"), ("total", 2, "YES", "numeric")]


def test_power_bi_keys_and_a_folded_query(shop):
    assert shop.query("""
        select t.CONSTRAINT_SCHEMA || '_' || t.CONSTRAINT_NAME, k.COLUMN_NAME, k.ORDINAL_POSITION,
               r.UNIQUE_CONSTRAINT_NAME
        from INFORMATION_SCHEMA.table_constraints t
        inner join INFORMATION_SCHEMA.key_column_usage k using (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)
        left join INFORMATION_SCHEMA.referential_constraints r
            using (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)
        where t.TABLE_NAME = 'orders' and t.CONSTRAINT_TYPE in ('PRIMARY KEY', 'UNIQUE')
    """) == [("public_orders_pkey", "id", 1, None)]
    assert shop.query("""
        select "_"."region", "_"."a0" from (
            select "rows"."region" as "region", sum(cast("rows"."total" as decimal)) as "a0"
            from "public"."revenue" "rows" group by "region") "_"
        where not "_"."a0" is null order by "_"."a0" desc limit 1000001
    """) == [("south", Decimal("45.00")), ("north", Decimal("30.00"))]
