"""TUMBLE, HOP, SESSION and ASOF joins under random changes, against PostgreSQL's longer way of
saying the same."""

import random

import pytest

from window_sql import both_ways

COLUMNS = (
    "(id int, k int, n numeric, i int, f float8, ok bool, at timestamptz, ts timestamp, d date)"
)
SUMS = """count(*), count(i), sum(i), sum(i::int8) FILTER (WHERE ok), sum(n)::text, avg(n)::text,
    avg(i)::text, min(i), max(at)::text, bool_and(ok), bit_xor(i), sum(f), avg(f),
    sum(f::float4)"""
BOUNDS = "window_start, window_end"
WINDOWED = [
    "SELECT id, {B} FROM <TUMBLE t at 7> w",
    "SELECT {B}, k, {S} FROM <TUMBLE t d 72> w GROUP BY {B}, k",
    "SELECT window_end, count(*) FROM <TUMBLE t ts 24> w GROUP BY {B}",
    "SELECT id, {B} FROM <HOP t ts 4 10> w",
    "SELECT id, {B} FROM <HOP t at 7 3> w",
    "SELECT id, window_start FROM <HOP t at 1 20> w",
    "SELECT {B}, k, {S} FROM <HOP t at 6 48> w GROUP BY {B}, k",
    "SELECT {B}, {S} FROM <HOP t d 48 120> w WHERE i > 3 GROUP BY {B}",
    "SELECT {S} FROM <HOP t ts 4 10> w WHERE window_end > '2024-03-10'",
    "SELECT {S} FROM <HOP t ts 4 10> w WHERE k > 9",
    "SELECT extract(hour FROM window_end), k % 2, {S} FROM <HOP t ts 4 10> w GROUP BY 1, 2",
    "SELECT window_end, sum(6 / i) FROM <HOP t ts 2 6> w WHERE i > 0 GROUP BY 1 HAVING sum(k) > 1",
    "SELECT {B}, count(*) FROM <HOP t ts 2 6> w WHERE ts < window_start + '1 hour' GROUP BY {B}",
    "SELECT {B}, sum(f), count(DISTINCT k), max(window_end) FROM <HOP t at 5 9> w GROUP BY {B}",
    "SELECT k, window_start, count(*) FROM <HOP t at 12 24> w GROUP BY ROLLUP (1, 2)",
    "SELECT id, (SELECT sum(i) FROM <HOP t ts 4 8> w WHERE w.k = u.k) FROM u",
    "SELECT id, {B} FROM <SESSION t at 2> w",
    "SELECT id, window_start FROM <SESSION t ts 5 k ok> w WHERE ok AND i > 2",
    "SELECT id, {B} FROM <SESSION t ts 5 n> w WHERE n = 1",
    "SELECT k, {B}, {S} FROM <SESSION t at 5 k> w GROUP BY k, {B}",
    "SELECT k, {B}, {S} FROM <SESSION t d 24 k> w WHERE i > 4 GROUP BY k, {B}",
    "SELECT window_end, ok, array_agg(id ORDER BY id) FROM <SESSION t ts 4 k> w GROUP BY k, 1, 2",
    "SELECT {B}, count(*) FROM <SESSION t ts 4 k> w GROUP BY {B}",
    "SELECT k, max(window_end - window_start) FROM <SESSION t ts 4 k> w GROUP BY k",
    "SELECT DISTINCT k, {B} FROM <SESSION t ts 4 k> w WHERE window_end > window_start + '5 hours'",
    """SELECT k, {B}, sum(i * i) FROM <SESSION t ts 4 k> w GROUP BY k, {B}
        HAVING window_end - window_start > '4 hours'""",
    """SELECT u.id, s.* FROM u, LATERAL (WITH own AS (SELECT * FROM t WHERE t.i > u.i)
        SELECT {B}, count(*) FROM <SESSION own ts 6> w GROUP BY {B}) s""",
]
NEAREST = [
    ("t.k = b.k AND b.at <= t.at", "at DESC"),
    ("t.ts > b.ts AND t.k = b.k AND t.ok = b.ok", "ts DESC"),
    ("b.d >= t.d", "d"),
    ("t.f < b.f AND t.k + 1 = b.k", "f"),
    ("t.i::int8 >= b.i AND b.ok AND t.k > 0", "i DESC"),
    ("t.n <= b.n AND t.n::text <> '1.0'", "n"),
]


def window_queries():
    for template in WINDOWED:
        yield both_ways(template.format(B=BOUNDS, S=SUMS))


def asof_queries():
    """The id is the first column, so it breaks ties."""
    for on, order in NEAREST:
        for kind, where in [("", "true"), ("LEFT", "true"), ("LEFT", "b.i > 3 AND t.k = 1")]:
            nearest = f"SELECT * FROM u b WHERE {on} ORDER BY {order}, id DESC LIMIT 1"
            joins = [f"ASOF {kind} JOIN u b ON {on}", f"{kind} JOIN LATERAL ({nearest}) b ON true"]
            yield [f"SELECT t.id, b.id FROM t {join} WHERE {where}" for join in joins]
    right = "(SELECT * FROM u WHERE i < o.i) b"
    nearest = f"SELECT * FROM {right} WHERE b.k = t.k AND b.ts < t.ts ORDER BY ts DESC, id DESC"
    joins = [f"ASOF JOIN {right} ON b.k = t.k AND b.ts < t.ts", f", LATERAL ({nearest} LIMIT 1) b"]
    yield [f"SELECT id, (SELECT sum(b.id) FROM t {join}) FROM u o" for join in joins]


def random_row(rng, row_id):
    day = f"2024-03-{rng.randrange(8, 13):02}"
    times = [f"{day} {rng.randrange(24):02}:{rng.choice([0, 0, 30]):02}+00" for _ in range(2)]
    times.append(f"{rng.choice([1969, 2024])}-12-{rng.randrange(10, 32)}")
    cells = [
        rng.randrange(3),
        f"{rng.randrange(4) / 2:.{rng.randrange(1, 4)}f}",
        rng.randrange(10),
        rng.randrange(40) / 4,
        rng.random() < 0.7,
        *(rng.choice([time] * 30 + ["infinity", "-infinity"]) for time in times),
    ]
    values = ["NULL" if rng.random() < 0.06 else f"'{cell}'" for cell in cells]
    return f"({row_id}, {', '.join(values)})"


def random_changes(rng, step):
    for table, most in [("t", 60), ("u", 15)]:
        rows = [random_row(rng, step * 100 + i) for i in range(rng.randrange(1, most))]
        yield f"DELETE FROM {table} WHERE id % 5 = {rng.randrange(6)}"
        yield f"INSERT INTO {table} VALUES {', '.join(rows)}"


def rows_of(connection, query):
    cursor = connection.execute(query)
    return [column.type_code for column in cursor.description], sorted(cursor, key=repr)


@pytest.mark.parametrize("make_queries", [window_queries, asof_queries])
def test_random_changes(server, postgres, make_queries):
    rng, queries = random.Random(make_queries.__name__), list(make_queries())
    for database in server, postgres:
        database.execute(f"CREATE TABLE t {COLUMNS}; CREATE TABLE u {COLUMNS}")
    with server.connect() as ours:
        for number, (query, _) in enumerate(queries):
            names = ", ".join(f"c{i}" for i in range(len(ours.execute(query).description)))
            ours.execute(f"CREATE MATERIALIZED VIEW v{number} ({names}) AS {query}")
    for step in range(4):
        changes = "; ".join(random_changes(rng, step))
        server.execute(changes)
        postgres.execute(changes)
        if step == 1:
            server.restart()
        if step == 2:
            server.crash_and_restart()
        with server.connect() as ours, postgres.connect() as theirs:
            theirs.execute("SET TIME ZONE 'UTC'")
            for number, (query, plain) in enumerate(queries):
                expected = rows_of(theirs, plain)
                assert rows_of(ours, f"TABLE v{number}") == expected, query
                assert rows_of(ours, query) == expected, query


def test_panes_add_floats_as_one_sum_does(server):
    """count(DISTINCT) keeps the second view from using panes."""
    rng, hop = random.Random(1), "FROM HOP(t, ts, '2 hours', '5 hours') GROUP BY 1"
    sums = "window_end, sum(f)::text, avg(f)::text AS mean, sum(g)::text AS narrow"
    server.execute(f"""CREATE TABLE t (id int, ts timestamp, f float8, g float4);
        CREATE MATERIALIZED VIEW shared AS SELECT {sums} {hop};
        CREATE MATERIALIZED VIEW plain AS SELECT {sums}, count(DISTINCT id) {hop}""")
    odd = ["NaN", "inf", "-inf", "-0", "1e300", "-1e300", "1e-300"]
    for step in range(8):
        rows = [
            f"""({rng.randrange(9)}, '2024-01-0{rng.randrange(1, 4)} {rng.randrange(24)}:00',
                '{rng.choice(odd + [rng.gauss(0, 1e9)] * 20)}', {rng.gauss(0, 1e9)})"""
            for _ in range(30)
        ]
        server.execute(f"DELETE FROM t WHERE id = {step}; INSERT INTO t VALUES {', '.join(rows)}")
        if step == 4:
            server.restart()
        expected = [row[:-1] for row in server.query("TABLE plain ORDER BY 1")]
        assert server.query("TABLE shared ORDER BY 1") == expected


def plan_of(server, query):
    return [line.strip() for (line,) in server.query(f"EXPLAIN {query}")]


@pytest.mark.parametrize("having", ["true", "window_end > window_start + '1 hour'"])
def test_aggregates_come_before_what_changes_most(server, having):
    server.execute(f"CREATE TABLE t {COLUMNS}")
    query = f"""SELECT sum(i * i), avg(f) FROM {{}} WHERE ok GROUP BY k, {BOUNDS} HAVING {having}"""
    hop = plan_of(server, query.format("HOP(t, at, '2 min', '5 min')"))
    expand = next(i for i, line in enumerate(hop) if "hop_starts" in line)
    assert hop[expand + 1].startswith("Aggregate")
    session = plan_of(server, query.format("SESSION(t, at, '2 min', k)"))
    aggregate = next(i for i, line in enumerate(session) if line.startswith("Aggregate"))
    sessions = next(i for i, line in enumerate(session) if "Sessions of t.at" in line)
    labelling = "\n".join(session[aggregate:sessions])
    assert "nearest only" in labelling
    assert "last(t.at)" not in labelling
