"""Asks a server many questions in few round trips, and compares its answers."""

import math
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.types.string import TextLoader

TOLERANCE = 1e-9  # For floats: relative, or absolute near zero.


class Answer(NamedTuple):
    types: list = []
    rows: list = []  # Python values, so 2.5 equals 2.50, and 1 day 24 hours.
    error: str | None = None


def connect(database):
    connection = database.connect(prepare_threshold=None)
    for name in ("jsonb", psycopg.postgres.types["int4"].array_oid):
        connection.adapters.register_loader(name, TextLoader)  # Lists cannot be counted.
    return connection


def _answer(transformer, result):
    if result.status == ExecStatus.FATAL_ERROR:
        return Answer(error=(result.error_field(DiagnosticField.MESSAGE_PRIMARY) or b"").decode())
    transformer.set_pgresult(result)
    types = [result.ftype(column) for column in range(result.nfields)]
    return Answer(types, transformer.load_rows(0, result.ntuples, tuple) if types else [])


def ask_until_error(connection, statements):
    """Runs them as one transaction. The last answer is the error, if there is one."""
    transformer, wire, answers = Transformer(connection), connection.pgconn, []
    wire.send_query(";\n".join(statements).encode())
    while (result := wire.get_result()) is not None:
        answers.append(_answer(transformer, result))
    if connection.closed:
        raise psycopg.OperationalError("the server closed the connection")
    return answers


def ask(connection, statements):
    """One answer for each statement."""
    answers = []
    while len(answers) < len(statements):
        answers += ask_until_error(connection, statements[len(answers) : len(answers) + 50])
    return answers


def _close(left, right):
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return left == right


def _sort_key(row):
    def key(value):
        return round(value, 6) if isinstance(value, float | Decimal) else value

    return [(value is None, key(value)) for value in row]


def same_rows(expected, actual, ordered=False):
    if expected == actual or (not ordered and Counter(expected) == Counter(actual)):
        return True
    if not ordered:
        expected, actual = sorted(expected, key=_sort_key), sorted(actual, key=_sort_key)
    return len(expected) == len(actual) and all(
        all(map(_close, left, right)) for left, right in zip(expected, actual, strict=True)
    )


def difference(expected, actual, ordered=False):
    """None, or the kind of difference and its details."""
    if actual.error is not None:
        return f"error: {actual.error}", f"expected {expected.rows[:20]}"
    if expected.types != actual.types:
        return "wrong types", f"expected {expected.types}, got {actual.types}"
    if same_rows(expected.rows, actual.rows, ordered):
        return None
    wanted, got = Counter(expected.rows), Counter(actual.rows)
    return "wrong rows", f"missing {list(wanted - got)[:9]}, extra {list(got - wanted)[:9]}"
