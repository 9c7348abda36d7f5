"""Random window queries, as views and as one-off queries, against PostgreSQL."""

import random

import pytest

TABLE = """CREATE TABLE t (
    id int, part int, i int, f float8, n numeric, d date, at timestamptz, s text, ok bool)"""
DISTANCES = {
    "i": ["0", "1", "7"],
    "f": ["0.5", "3", "'inf'"],
    "n": ["0", "1.5", "6"],
    "d": ["'36 hours'", "'5 days'"],
    "at": ["'1 hour'", "'4 hours 30 minutes'"],
}
EDGES = [
    "UNBOUNDED PRECEDING",
    "{} PRECEDING",
    "CURRENT ROW",
    "{} FOLLOWING",
    "UNBOUNDED FOLLOWING",
]
EXCLUSIONS = ["NO OTHERS", "NO OTHERS", "CURRENT ROW", "GROUP", "TIES"]
AGGREGATES = [
    "count(*)",
    "count(s)",
    "sum(i)",
    "sum(f)",
    "trim_scale(sum(n) {})",
    "round(avg(i) {}, 6)",
    "round(var_samp(n) {}, 6)",
    "min(s)",
    "max(at)",
    "trim_scale(min(n) {})",
    "bool_and(ok)",
    "bit_or(i)",
]
RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
# These depend on the order of peers, so their windows have none.
LISTS = ["array_agg(i)", "string_agg(s, ',')"]
POSITIONAL = [
    "row_number()",
    "ntile(7)",
    "lag(s)",
    "lag(n, 3, 0)",
    "lead(d, 2)",
    "lead(id, i - 20)",
    "first_value(s)",
    "last_value(n)",
    "nth_value(id, 3)",
    "nth_value(id, i + 1)",
]


def random_row(rng, row_id):
    cells = [
        rng.randrange(2),
        rng.randrange(40),
        rng.choice([rng.randrange(80) / 4] * 20 + ["inf", "-inf", "NaN"]),
        f"{rng.randrange(40) / 2:.{rng.randrange(1, 4)}f}",
        f"2024-{rng.randrange(1, 3):02}-{rng.randrange(1, 29):02}",
        f"2024-01-01 {rng.randrange(24):02}:{rng.choice([0, 30]):02}+00",
        rng.choice("abcdefgh") * rng.choice([1, 2, 25]),
        rng.random() < 0.8,
    ]
    return (
        f"({row_id}, " + ", ".join("NULL" if rng.random() < 0.08 else f"'{c}'" for c in cells) + ")"
    )


def random_window(rng, has_peers):
    column = rng.choice(list(DISTANCES))
    order = f"{column} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"
    unit = rng.choice(["RANGE", "GROUPS"] if has_peers else ["ROWS", "ROWS", "GROUPS"])
    offsets = DISTANCES[column] if unit == "RANGE" else ["0", "1", "2", "9"]
    first = rng.randrange(4)
    start, end = (
        EDGES[edge].format(rng.choice(offsets)) for edge in (first, rng.randrange(max(first, 1), 5))
    )
    partition = rng.choice(["", "PARTITION BY part"])
    frame = f"{unit} BETWEEN {start} AND {end} EXCLUDE {rng.choice(EXCLUSIONS)}"
    return f"OVER ({partition} ORDER BY {order}{'' if has_peers else ', id'} {frame})"


def random_call(rng):
    call = rng.choice(AGGREGATES + RANKS + LISTS + POSITIONAL)
    suffix = random_window(rng, call in AGGREGATES + RANKS and rng.random() < 0.6)
    if call in AGGREGATES + LISTS and rng.random() < 0.3:
        suffix = f"FILTER (WHERE ok) {suffix}"
    return call.format(suffix) if "{}" in call else f"{call} {suffix}"


def random_query(rng):
    calls = (f"({random_call(rng)})::text AS c{c}" for c in range(rng.choice([1, 1, 3])))
    return f"SELECT id, {', '.join(calls)} FROM t"


def random_change(rng, ids):
    row_id = rng.choice(ids)
    kind = rng.randrange(3)
    if kind == 0:
        return f"DELETE FROM t WHERE id BETWEEN {row_id} AND {row_id + rng.randrange(3)}"
    if kind == 1:
        return f"UPDATE t SET i = {rng.randrange(40)}, s = 'z' WHERE id = {row_id}"
    ids.append(len(ids))
    return f"INSERT INTO t VALUES {random_row(rng, ids[-1])}"


def check(server, postgres, queries):
    with server.connect() as ours, postgres.connect() as theirs:
        theirs.execute("SET TimeZone = 'UTC'")
        for number, query in enumerate(queries):
            expected = theirs.execute(f"{query} ORDER BY id").fetchall()
            assert ours.execute(f"{query} ORDER BY id").fetchall() == expected, query
            assert ours.execute(f"SELECT * FROM v{number} ORDER BY id").fetchall() == expected, (
                query
            )


@pytest.mark.parametrize("seed", range(2))
def test_views_and_queries_match_postgres(server, postgres, seed):
    rng = random.Random(seed)
    ids = list(range(120))
    queries = [random_query(rng) for _ in range(40)]
    setup = f"{TABLE}; INSERT INTO t VALUES {', '.join(random_row(rng, i) for i in ids)}"
    server.execute(setup)
    postgres.execute(setup)
    for number, query in enumerate(queries):
        server.execute(f"CREATE MATERIALIZED VIEW v{number} AS {query}")
    for interrupt in (server.restart, server.crash_and_restart, None):
        changes = "".join(f"{random_change(rng, ids)};\n" for _ in range(15))
        server.psql(changes)
        postgres.psql(changes)
        check(server, postgres, queries)
        if interrupt:
            interrupt()
