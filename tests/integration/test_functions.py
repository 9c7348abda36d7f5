"""Every function, operator and cast, on Freshet and on PostgreSQL."""

import itertools
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.rows import namedtuple_row

from edge_values import EDGES, literals
from harness import ROOT

CALLS_PER_SIGNATURE = 24
ZONE = "America/New_York"  # One of the edge timestamps falls in its gap.

# Functions that PostgreSQL 15 does not have built in.
OUR_OWN = {"constant_time_eq", "hmac", "mz_now"}

# Functions whose answers follow from which types, keywords and so on the server has.
ABOUT_THE_SERVER = {
    "pg_collation_is_visible",
    "pg_encoding_to_char",
    "pg_get_expr",
    "pg_get_keywords",
    "pg_tablespace_location",
}

# Calls that would have PostgreSQL fill gigabytes.
TOO_LARGE = re.compile(r"^SELECT \"(repeat|lpad|rpad|format|factorial)\"\(.*'(-?2147|9223)")

# Deliberate differences: a pattern for the query, and our SQLSTATE (None for any answer).
DIFFERENCES = [
    # PostgreSQL 15 lets these overflow unnoticed. We give the right value or an error.
    (r"(?=.*::time |.*\"timezone\").*'2562047788 hours'", None),
    (r"\"right\".*'-2147483648'|\"width_bucket\".*'1.7e308'", None),
    (r"\"make_interval\"|\"age\".*infinity|(?=.*'294276-).*zone\) - .*::timestamp", "22008"),
    # It drops the rest of a template once a number's text runs out, and refuses some for RN.
    (r"\"to_char\".*(15\.5'::text|NaN.*S'|(\d{19}|Infinity).*'RN')", None),
    # Of equal values a group shows the least spelling, whatever the order of its rows.
    (r"^SELECT (min|max|mode|percentile_disc)\(.*('-0'|' '::bpchar)", None),
    # UTF8 is the only encoding.
    (r"\"(convert|convert_from|convert_to|length)\"", "0A000"),
]

# Our float aggregates are exact, and PostgreSQL's round at each row. So they are compared on
# moderate values, to six decimals.
IMMODERATE = re.compile(r"'[\d.]+e-?\d+'")

# The element types with which a polymorphic signature is tried.
ELEMENTS = ["integer", "text", "double precision"]
ANY_TYPES = [*EDGES, "record"]


@pytest.fixture
def functions(server):
    with server.connect(row_factory=namedtuple_row) as connection:
        return connection.execute("SELECT * FROM freshet_catalog.functions").fetchall()


def answer(connection, sql):
    """A SQLSTATE, or the first column's type and its values as text."""
    result = connection.pgconn.exec_(sql.encode())
    if result.status != ExecStatus.TUPLES_OK:
        sqlstate = result.error_field(DiagnosticField.SQLSTATE)
        assert sqlstate, f"the connection was lost at {sql}"
        return sqlstate.decode()
    return result.ftype(0), [result.get_value(row, 0) for row in range(result.ntuples)]


def answers(database, queries, zone="UTC"):
    with database.connect() as connection:
        connection.execute(f"SET timezone = '{zone}'")
        return [answer(connection, sql) for sql in queries]


def is_deliberate(sql, ours):
    return any(re.search(pattern, sql) and code in (None, ours) for pattern, code in DIFFERENCES)


def assert_same_answers(server, postgres, queries):
    with ThreadPoolExecutor() as pool:
        both = pool.map(answers, [server, postgres], [queries] * 2, [ZONE] * 2)
    differing = [
        f"{sql}\n  Freshet: {ours!r:.200}\n  PostgreSQL: {theirs!r:.200}"
        for sql, ours, theirs in zip(queries, *both, strict=True)
        if ours != theirs and not is_deliberate(sql, ours)
    ]
    assert not differing, f"{len(differing)} differ:\n" + "\n".join(differing[:40])


def call_query(function, args):
    name = f'"{function.name}"'
    if function.name.startswith("_pg_"):
        name = f"information_schema.{name}"
    if function.kind == "operator":
        return f"SELECT {args[0] if len(args) == 2 else ''} {function.name} {args[-1]}"
    if function.name in ("greatest", "least"):
        name = function.name
    return f"SELECT {name}({', '.join(args)}) LIMIT 20"


def sums_floats(function):
    is_float = function.result_type in ("real", "double precision")
    return function.kind == "aggregate" and is_float and function.name not in ("min", "max")


def group_query(function, rows):
    """An aggregate or window function over `rows` of arguments, taken in their order."""
    columns = [f"c{i}" for i in range(len(rows[0]))]
    values = ", ".join(f"({', '.join([str(n), *row])})" for n, row in enumerate(rows))
    source = f"FROM (VALUES {values}) t({', '.join(['n', *columns])})"
    if function.kind == "window":
        return f"SELECT {function.name}({', '.join(columns)}) OVER (ORDER BY n) {source} ORDER BY n"
    if function.kind == "ordered-set":
        direct = ", ".join(rows[0][:-1])
        return f"SELECT {function.name}({direct}) WITHIN GROUP (ORDER BY {columns[-1]}) {source}"
    args = f"{', '.join(columns)} ORDER BY n" if columns else "*"
    rounding = "::numeric(30, 6)" if sums_floats(function) else ""
    return f"SELECT {function.name}({args}){rounding} {source}"


def argument_choices(function, rng):
    """For each argument of one call, the expressions that it may take."""
    declared = list(function.argument_types)
    if function.is_variadic:
        declared += declared[-1:] * rng.randrange(3)
    element = rng.choice(ELEMENTS)
    if function.name.startswith(("to_json", "json", "quote_")):
        element = rng.choice([name for name in EDGES if not name.endswith("[]")])

    def actual(name):
        if name == '"any"':
            return rng.choice(ANY_TYPES)
        if name in ("anyarray", "anycompatiblearray"):
            return f"{element}[]"
        return element if name.startswith("any") else {"character": "bpchar"}.get(name, name)

    return [literals(actual(name), function.name) for name in declared]


def edge_queries(function):
    rng = random.Random(function.signature)
    for _ in range(CALLS_PER_SIGNATURE):
        choices = argument_choices(function, rng)
        if sums_floats(function):
            choices = [[x for x in each if not IMMODERATE.search(x)] for each in choices]
        rows = [[rng.choice(each) for each in choices] for _ in range(3)]
        if function.kind in ("aggregate", "ordered-set", "window"):
            yield group_query(function, rows)
        else:
            yield call_query(function, rows[0])


def assert_examples_hold(database, functions):
    with database.connect() as connection:
        connection.execute("CREATE SEQUENCE IF NOT EXISTS tickets")
    results = answers(database, [f"SELECT {function.example}" for function in functions])
    wrong = [
        f"{function.example} gave {result}, not {function.example_result}"
        for function, result in zip(functions, results, strict=True)
        if result[1] != [function.example_result.encode()]
    ]
    assert functions and not wrong, "\n".join(wrong)


def test_examples_hold(server, functions):
    assert_examples_hold(server, functions)


def test_examples_hold_on_postgres(postgres, functions):
    assert_examples_hold(postgres, [each for each in functions if each.name not in OUR_OWN])


def test_functions_agree_on_edge_values(server, postgres, functions):
    left_out = OUR_OWN | ABOUT_THE_SERVER
    repeatable = [each for each in functions if each.is_repeatable and each.name not in left_out]
    queries = {sql for function in repeatable for sql in edge_queries(function)}
    assert_same_answers(
        server, postgres, sorted(sql for sql in queries if not TOO_LARGE.match(sql))
    )


def test_casts_agree_on_edge_values(server, postgres):
    pairs = itertools.product(EDGES, EDGES)
    queries = [f"SELECT {value}::{to}" for source, to in pairs for value in literals(source)]
    assert_same_answers(server, postgres, queries)


def test_reference_page_is_current(server):
    page = subprocess.check_output([ROOT / "scripts/function-docs", server.url], encoding="utf-8")
    assert page == (ROOT / "docs/functions.md").read_text(), "run scripts/function-docs"
