"""Dropping state changes no answer, windows close on time, and the state really goes.
tests/slow has longer runs, also over tables."""

import re

from window_sql import both_ways
from windowed_views import COLUMNS, VIEWS, WATERMARK, run_over_kafka

TWO_DAYS = """SELECT g, g * g % 7, g % 5, g * g % 11,
    '2023-01-01'::timestamptz + g * INTERVAL '1 hour'
    FROM generate_series(48 * {0}, 48 * {0} + 47) g"""


def test_over_kafka(server, postgres, kafka, create_source):
    run_over_kafka(server, postgres, kafka, create_source, seed=1, steps=10, checks=1)


def test_state_goes_where_explain_says_so(server):
    """Each view here is one row, so that its size is its operators' state."""
    views = {name: view for name, view in VIEWS.items() if "{variant}" not in view.query}
    statements = [f"CREATE TABLE {table} ({COLUMNS}, {WATERMARK})" for table in "ab"]
    for name, view in views.items():
        query = f"SELECT sum(length(q::text)) FROM ({both_ways(view.query)[0]}) q"
        for cleans in "true", "false":
            options = f"TIME ZONE = '{view.zone}', STATE CLEANUP = {cleans}"
            statements.append(
                f"CREATE MATERIALIZED VIEW {name}_{cleans} WITH ({options}) AS {query}"
            )
    with server.connect() as connection:
        connection.execute("; ".join(statements))
        for step in range(24):
            connection.execute("; ".join(f"INSERT INTO {t} {TWO_DAYS.format(step)}" for t in "ab"))
        sizes = dict(
            connection.execute("SELECT name, state_bytes FROM freshet_catalog.views").fetchall()
        )
        for name, view in views.items():
            plan = str(connection.execute(f"EXPLAIN MATERIALIZED VIEW {name}_true").fetchall())
            share = sizes[f"{name}_true"] / sizes[f"{name}_false"]
            assert ("unbounded" not in plan) == (share < 0.4) == view.is_bounded, (name, share)


def test_explain_names_each_bound(server):
    def notes(query):
        server.execute(f"CREATE OR REPLACE MATERIALIZED VIEW v AS {query}")
        return re.findall(
            r"\[state: ([^]]*)]",
            "".join(line for (line,) in server.query("EXPLAIN MATERIALIZED VIEW v")),
        )

    server.execute("; ".join(f"CREATE TABLE {table} ({COLUMNS}, {WATERMARK})" for table in "ab"))
    by_a, by_b = "bounded by the watermark on a.at", "bounded by the watermark on b.at"
    latest, by_rows = ", but for each key's latest rows", "unbounded, grows with the rows"
    join = "SELECT a.id FROM a {} JOIN b ON a.k = b.k AND b.at <= a.at"
    assert notes("SELECT at, count(*) FROM a GROUP BY 1") == [by_a]
    assert notes("SELECT k, max(at) FROM a GROUP BY 1") == ["unbounded, grows with the groups"]
    assert notes(join.format("")) == [f"left {by_a}; right {by_rows}"]
    assert notes(join.format("ASOF")) == [f"left {by_a}; right {by_b}{latest}"]
    assert notes("SELECT lag(i) OVER (ORDER BY at) FROM a") == [by_a + latest]
    assert notes("SELECT lag(i) OVER (ORDER BY at DESC) FROM a") == [by_rows]
    assert notes("SELECT lag(i, k) OVER (ORDER BY at) FROM a") == [by_rows]
    assert notes("SELECT window_start FROM SESSION(a, at, '1 hour')") == [
        f"left {by_a}; right bounded by the open sessions",
        by_a,
    ]


def test_an_endless_session_keeps_no_closed_ones(server, postgres):
    """Keys 0 and 1 never pause. The others come and go, and some rows arrive out of order."""
    query = """SELECT k, window_start, window_end, count(*), count(DISTINCT i) AS kinds,
        array_agg(id ORDER BY id) FILTER (WHERE k > 1) FROM <SESSION a at 2 k> w GROUP BY 1, 2, 3"""
    ours, plain = both_ways(query)
    rows = """INSERT INTO a SELECT 100 * {0} + g, CASE WHEN g < 8 THEN g % 2
        WHEN g < 20 THEN 2 + (g * g + {0} * g) % 13 ELSE 100 * {0} + g END, 0, g % 3,
        '2023-01-01'::timestamptz + (2 * {0} - g / 2 % 4) * INTERVAL '1 hour'
        FROM generate_series(0, 99) g"""
    total = f"SELECT sum(length(q::text)) FROM ({ours}) q"
    server.execute(f"""CREATE TABLE a ({COLUMNS}, {WATERMARK});
        CREATE MATERIALIZED VIEW v AS {ours};
        CREATE MATERIALIZED VIEW swept AS {total};
        CREATE MATERIALIZED VIEW whole WITH (STATE CLEANUP = false) AS {total}""")
    postgres.execute(f"CREATE TABLE a ({COLUMNS}); {';'.join(map(rows.format, range(1, 81)))}")
    for steps in range(1, 41), range(41, 81):
        server.crash_and_restart()
        with server.connect() as connection:
            for step in steps:
                connection.execute(rows.format(step))
            connection.execute("CHECKPOINT")
    order = " ORDER BY 1, 2"
    assert server.query("TABLE v" + order) == postgres.query(plain + order)
    assert server.query("SELECT count(*) FROM v WHERE k < 2") == [(2,)]
    sizes = dict(server.query("SELECT name, state_bytes FROM freshet_catalog.views"))
    assert sizes["swept"] < 0.3 * sizes["whole"]
