"""psycopg2, which writes parameters into the query's text."""

import contextlib
import io
from decimal import Decimal

import psycopg2
import pytest
from psycopg2 import errors, extras

from samples import COLUMNS, NULLS, ROW


@pytest.fixture
def cursor(shop):
    with contextlib.closing(psycopg2.connect(shop.url)) as connection:
        extras.register_uuid(conn_or_curs=connection)
        yield connection.cursor()


def test_values(cursor):
    extras.execute_values(cursor, f"INSERT INTO samples ({COLUMNS}) VALUES %s", [ROW, NULLS])
    assert cursor.rowcount == 2
    cursor.execute(f"SELECT {COLUMNS} FROM samples ORDER BY flag")
    rows = [tuple(bytes(v) if isinstance(v, memoryview) else v for v in row) for row in cursor]
    assert rows == [ROW, NULLS]


def test_description_has_precision_and_scale(cursor):
    cursor.execute("SELECT amount FROM orders WHERE id IN %s AND id = ANY(%s)", [(1, 2), [2, 3]])
    (column,) = cursor.description
    assert (column.name, column.type_code, column.precision, column.scale) == (
        "amount",
        1700,
        12,
        2,
    )
    assert cursor.fetchall() == [(Decimal("20.00"),)]


def test_an_error_fails_the_transaction(cursor):
    cursor.execute("DELETE FROM orders")
    with pytest.raises(errors.UndefinedColumn) as raised:
        cursor.execute("SELECT nothing FROM orders")
    assert raised.value.diag.statement_position == "8"
    with pytest.raises(errors.InFailedSqlTransaction):
        cursor.execute("SELECT 1")
    cursor.connection.reset()
    cursor.execute("SELECT count(*) FROM orders")
    assert cursor.fetchone() == (3,)


def test_copy(cursor):
    cursor.copy_from(io.StringIO("4\tDee\n5\tE\\tF\n"), "customers", columns=["id", "name"])
    out = io.StringIO()
    query = "SELECT * FROM customers WHERE id > 2 ORDER BY id"
    cursor.copy_expert(f"COPY ({query}) TO STDOUT WITH CSV HEADER", out)
    assert out.getvalue() == "id,name,region\n3,Chen,\n4,Dee,north\n5,E\tF,north\n"


def test_a_named_cursor(cursor):
    with cursor.connection.cursor("numbers") as named:
        named.itersize = 40
        named.execute("SELECT generate_series(1, %s)", [100])
        assert [n for (n,) in named] == list(range(1, 101))
