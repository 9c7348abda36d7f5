"""FORMAT CSV: each record is one line."""

import csv
import io
import random
from datetime import UTC, datetime
from decimal import Decimal

import psycopg
import pytest

ERRORS = "SELECT error FROM freshet_catalog.dead_letters ORDER BY kafka_offset"


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_random_lines(server, kafka, topic, create_source, delimiter):
    chance, rows, lines = random.Random(delimiter), [], []
    for _ in range(300):
        rows.append(tuple("".join(chance.choices('a,"\t\r\n\\ é', k=k)) for k in (1, 2, 5)))
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(rows[-1])
        lines.append(chance.choice(["", "\ufeff"]) + line.getvalue()[: chance.choice([-2, None])])
    kafka.produce(topic, lines)
    clause = f"FORMAT CSV WITH 3 COLUMNS DELIMITED BY '{delimiter}' INCLUDE OFFSET AS o"
    create_source("s", topic, clause)
    assert server.query_recent("SELECT column1, column2, column3 FROM s ORDER BY o") == rows


def test_typed_columns(server, kafka, topic, create_source):
    good = ['1,"2.5",2024-01-01T02:00:00+02:00,""', "2,,1704067200000,\n\n"]
    bad = {
        "3,,": "expected 4 CSV fields",
        "3,,,,": "found 5",
        "3;;;": 'delimited by ","',
        "": "found 1",
        ",,,": '"id" is empty',
        "x,,,": 'field "id"',
        '3,"1,5",,': 'field "n"',
        "3,,04/03/2024,": "order of day and month",
        '3,,,"a': "unterminated",
        "3,,,\n4,,,": "more than one line",
        b"3,,,\xff": "UTF",
    }
    kafka.produce(topic, [*good, *bad])
    create_source(
        "s (id int NOT NULL, n numeric(4,2), at timestamptz, t text)", topic, "FORMAT CSV"
    )
    at = datetime(2024, 1, 1, tzinfo=UTC)
    rows = server.query_recent("SELECT * FROM s ORDER BY id")
    assert rows == [(1, Decimal("2.50"), at, ""), (2, None, at, None)]
    for (error,), cause in zip(server.query(ERRORS), bad.values(), strict=True):
        assert cause in error


def test_keys(server, kafka, topic, create_source):
    semicolons = "CSV DELIMITED BY ';'"
    pair = "CSV WITH 2 COLUMNS DELIMITED BY ';'"
    columns = "(a int, t text, b int, PRIMARY KEY (a, b))"
    create_source(f"typed {columns}", topic, f"FORMAT {semicolons} ENVELOPE UPSERT")
    create_source("plain (a int, t text, b int)", topic, f"FORMAT {semicolons} ENVELOPE UPSERT")
    for name, key in {"fields": pair, "whole": semicolons}.items():
        formats = f"KEY FORMAT {key} VALUE FORMAT CSV WITH 3 COLUMNS DELIMITED BY ';'"
        create_source(name, topic, f"{formats} ENVELOPE UPSERT")
    server.crash_and_restart()
    kafka.produce(topic, ["1;x;2", "3;y;4", "1;z;2", None], ["1;2", "3;4", "1;2", "3;4"])
    assert server.query_recent("SELECT * FROM typed") == [(1, "z", 2)]
    assert server.query_recent("SELECT * FROM plain") == [("1;2", 1, "z", 2)]
    assert server.query_recent("SELECT key1, key2, column2 FROM fields") == [("1", "2", "z")]
    assert server.query_recent("SELECT key, column2 FROM whole") == [(["1", "2"], "z")]


def test_bad_definitions(create_source, topic):
    for columns, clause, cause in [
        ("", "FORMAT CSV", "needs the number of columns"),
        ("", "FORMAT CSV WITH 2000000000 COLUMNS", "at most"),
        ("(a int)", "FORMAT CSV WITH 2 COLUMNS", "cannot fill"),
        ("(a int)", "FORMAT CSV DELIMITED BY '||'", "delimiter"),
        ("(a int)", "FORMAT CSV DELIMITED BY '\"'", "delimiter"),
        (
            "(a int PRIMARY KEY)",
            "KEY FORMAT CSV WITH 2 COLUMNS VALUE FORMAT CSV ENVELOPE UPSERT",
            "cannot fill",
        ),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            create_source(f"s {columns}", topic, clause)
