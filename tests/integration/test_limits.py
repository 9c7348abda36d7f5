"""docs/limits.md's limits on statements and values, each from both sides."""

import psycopg
import pytest

MB = 1 << 20


def each(pattern, count, separator=", "):
    return separator.join(pattern.format(i) for i in range(count))


def table_of(n):
    return f"CREATE TABLE w{n} ({each('c{} int', n)})"


def arguments(n):
    return f"SELECT length(concat({each('1', n)}))"


def grouping_sets(n):
    return f"EXPLAIN SELECT 1 FROM (VALUES (1)) v (a) GROUP BY GROUPING SETS ({each('()', n)})"


def cube(n):
    return f"CREATE VIEW c{n} AS SELECT 1 FROM (VALUES (1)) v (a) GROUP BY CUBE ({each('a', n)})"


def hop(n):
    return f"SELECT count(*) FROM HOP(events, at, INTERVAL '1 s', INTERVAL '{n} s')"


def rounds(n):
    return f"""WITH MUTUALLY RECURSIVE (ERROR AT RECURSION LIMIT 10)
        r (i int) AS (SELECT 1 UNION SELECT i + 1 FROM r WHERE i < {n}) SELECT count(*) FROM r"""


def copies(n):
    return f"SELECT count(*) FROM {each('ones t{}', n)}"


def captures(n):
    return f"SELECT repeat('a', {n}) || '!' ~ '^(a+)+\\1$'"


# The statement of size n; the last n that works, and its answer; the next n, and its SQLSTATE.
LIMITS = {
    # 1,999 works, but not with AddressSanitizer's larger frames, which fill the stack first.
    "nesting": (lambda n: f"SELECT {each('1', n, ' + ')}", 1500, 1500, 2000, "54001"),
    "relations": (lambda n: f"SELECT count(*) FROM {each('events t{}', n)}", 256, 0, 257, "54001"),
    "table columns": (table_of, 1600, None, 1601, "54011"),
    "result columns": (lambda n: f"SELECT {each('7', n)}", 1664, 7, 1665, "54011"),
    "row fields": (lambda n: f"SELECT ROW({each('7', n)}) IS NULL", 1664, False, 1665, "54011"),
    "arguments": (arguments, 100, 100, 101, "54023"),
    "grouping sets": (grouping_sets, 4096, None, 4097, "54001"),
    "cube": (cube, 12, None, 13, "54011"),
    "slides": (hop, 10000, 0, 10001, "54000"),
    "text": (
        lambda n: f"SELECT octet_length(repeat(repeat('x', {MB}), {n}))",
        256,
        256 * MB,
        257,
        "54000",
    ),
    "digits": (lambda n: f"SELECT 1e{n - 1} > 0", 131072, True, 131073, "22003"),
    "scale": (lambda n: f"SELECT 1e-{n} > 0", 16383, True, 16384, "22003"),
    "dimensions": (
        lambda n: f"SELECT array_ndims('{'{' * n}1{'}' * n}'::int[])",
        6,
        6,
        7,
        "54000",
    ),
    "json": (
        lambda n: f"SELECT json_typeof('{'[' * n}{']' * n}')",
        5000,
        "array",
        5001,
        "54001",
    ),
    "template": (
        lambda n: f"SELECT length(to_char(now(), repeat('-', {n})))",
        65536,
        65536,
        65537,
        "54000",
    ),
    "rounds": (rounds, 8, 8, 11, "54000"),
    "copies": (copies, 4, 1 << 48, 5, "54000"),
    "backtracking": (captures, 10, False, 40, "54000"),
}


def refusal(connection, sql):
    with pytest.raises(psycopg.Error) as raised:
        connection.execute(sql)
    return raised.value.sqlstate


def test_each_limit_holds_on_both_sides(server):
    with server.connect() as connection:
        connection.execute(
            """CREATE TABLE events (at timestamp);
            CREATE TABLE ones AS SELECT 1 FROM generate_series(1, 4096)"""
        )
        for name, (statement, within, answer, beyond, sqlstate) in LIMITS.items():
            assert refusal(connection, statement(beyond)) == sqlstate, name
            result = connection.execute(statement(within))
            assert answer is None or result.fetchone()[0] == answer, name


def test_parameters(server):
    with server.connect() as connection:
        sql = f"SELECT 65534 IN ({each('%s', 65535)})"
        assert connection.execute(sql, range(65535)).fetchone() == (True,)
        assert refusal(connection, "PREPARE p AS SELECT $65536") == "42P02"


def test_views_that_double_at_each_level_are_refused(server):
    with server.connect() as connection:
        connection.execute("CREATE VIEW v0 AS SELECT 1 AS a")
        doubling = "CREATE VIEW v{} AS SELECT a FROM v{last} UNION ALL SELECT a FROM v{last}"
        for level in range(1, 11):
            connection.execute(doubling.format(level, last=level - 1))
        assert connection.execute("SELECT count(*) FROM v10").fetchone() == (1024,)
        assert refusal(connection, each("TABLE v10", 100, " UNION ALL ")) == "54001"


def test_long_lists_are_planned(server):
    server.execute("CREATE TABLE t AS SELECT i AS a, i AS b FROM generate_series(1991, 2010) i")
    for condition in (
        f"a IN ({each('{}', 2000)})",
        f"(a, b) NOT IN ({each('({0}, {0})', 2000)}) AND a < 2009",
        each("a = {}", 2000, " OR "),
    ):
        assert server.query(f"SELECT count(*) FROM t WHERE {condition}") == [(9,)]


@pytest.mark.parametrize(
    "array",
    [
        "array_fill(1e131071, ARRAY[{}])",
        "array_fill(1e131071, ARRAY[{}])::text",
        "('{{' || repeat('1e131071,', {}) || '1}}')::numeric[]",
    ],
)
def test_arrays_of_huge_numbers(server, array):
    count = 2200 if array.endswith("text") else 5100
    with server.connect() as connection:
        assert connection.execute(f"SELECT {array.format(2)} IS NULL").fetchone() == (False,)
        assert refusal(connection, f"SELECT {array.format(count)} IS NULL") == "54000"
