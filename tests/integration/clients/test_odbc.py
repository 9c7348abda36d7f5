"""psqlODBC, through pyodbc."""

import contextlib
from datetime import date, datetime
from decimal import Decimal

import pyodbc
import pytest

from programs import settings

pyodbc.pooling = False


def connect(database, options=""):
    text = "Driver={{PostgreSQL Unicode}};Server={host};Port={port};Database={dbname};Uid={user};"
    return contextlib.closing(pyodbc.connect(text.format(**settings(database)) + options))


@pytest.fixture
def cursor(shop):
    with connect(shop, "BoolsAsChar=0") as connection:
        yield connection.cursor()


def test_values(cursor):
    columns = "flag, medium, large, wide, exact, words, bytes, day, local"
    row = (True, -7, 2**62, 0.25, Decimal("12.3400"), "naïve 'é'", b"\x00\xff")
    row += (date(1999, 12, 31), datetime(2024, 2, 29, 1, 2, 3, 4000))
    nulls = (None,) * len(row)
    insert = f"INSERT INTO samples ({columns}) VALUES ({', '.join('?' * len(row))})"
    cursor.executemany(insert, [row, nulls])
    cursor.execute(f"SELECT {columns} FROM samples ORDER BY flag")
    assert list(map(tuple, cursor)) == [row, nulls]


def test_result_columns_are_described(cursor):
    cursor.execute("SELECT id, amount FROM orders WHERE amount > ? AND {fn abs(id)} = 2", 15)
    assert cursor.description == (
        ("id", int, None, 19, 19, 0, False),
        ("amount", Decimal, None, 12, 12, 2, True),
    )
    assert tuple(cursor.fetchone()) == (2, Decimal("20.00"))


def test_an_error_undoes_only_its_statement(shop, cursor):
    cursor.fast_executemany = True
    cursor.executemany("INSERT INTO customers (id, name) VALUES (?, ?)", [(4, "Dee"), (5, "Eve")])
    with pytest.raises(pyodbc.IntegrityError, match="23505"):
        cursor.execute("INSERT INTO customers VALUES (?, ?)", 1, "again")
    assert cursor.execute("UPDATE customers SET region = ? WHERE id > ?", "east", 3).rowcount == 2
    cursor.commit()
    assert shop.query("SELECT id FROM customers WHERE region = 'east' ORDER BY 1") == [(4,), (5,)]


def test_the_catalog(cursor):
    assert [(t.table_name, t.table_type) for t in cursor.tables(schema="public")] == [
        ("big_orders", "VIEW"),
        ("customers", "TABLE"),
        ("notes", "TABLE"),
        ("orders", "TABLE"),
        ("revenue", "MATVIEW"),
        ("samples", "TABLE"),
    ]
    columns = cursor.columns("revenue")
    assert [(c.column_name, c.type_name) for c in columns] == [
        ("region", "varchar"),
        ("orders", "int8"),
        ("total", "numeric"),
    ]
    assert [(k.column_name, k.pk_name) for k in cursor.primaryKeys("orders")] == [
        ("id", "orders_pkey")
    ]
    assert [(i.index_name, i.column_name) for i in cursor.statistics("orders")] == [
        ("orders_pkey", "id"),
        ("orders_by_customer", "customer_id"),
        ("orders_by_customer", "placed_at"),
    ]
    assert cursor.foreignKeys(foreignTable="orders").fetchall() == []


def test_fetching_through_a_cursor(shop):
    with connect(shop, "UseDeclareFetch=1;Fetch=30") as connection:
        rows = connection.execute("SELECT generate_series(1, 100)")
        assert [n for (n,) in rows] == list(range(1, 101))
