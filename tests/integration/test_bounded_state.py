"""Dropping state changes no answer, windows close on time, and the state really goes."""

import re

from window_sql import both_ways
from windowed_views import COLUMNS, VIEWS, WATERMARK, run_over_kafka, run_over_tables

TWO_DAYS = """SELECT g, g * g % 7, g % 5, g * g % 11,
    '2023-01-01'::timestamptz + g * INTERVAL '1 hour'
    FROM generate_series(48 * {0}, 48 * {0} + 47) g"""


def test_over_tables(server, postgres):
    run_over_tables(server, postgres, seed=1, steps=14, checks=1)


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
        for step in range(30):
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
        f"left {by_a}; right bounded by the oldest open session",
        by_a,
    ]
