"""A PostgreSQL server that imports the shop through postgres_fdw."""

from decimal import Decimal

import pytest

from harness import new_database
from programs import settings

IMPORT = """
CREATE EXTENSION postgres_fdw;
CREATE SERVER shop FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host '{host}', port '{port}', dbname '{dbname}', fetch_size '2');
CREATE USER MAPPING FOR CURRENT_USER SERVER shop OPTIONS (user '{user}');
IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public
"""
COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum
"""


@pytest.fixture
def local(shop, postgres_port):
    database = new_database(postgres_port)
    database.execute(IMPORT.format(**settings(shop)))
    with database.connect() as connection:
        yield connection


def test_relations_are_imported(local):
    names = local.execute("SELECT ftrelid::regclass::text FROM pg_foreign_table ORDER BY 1")
    assert [n for (n,) in names] == "big_orders customers notes orders revenue samples".split()
    assert local.execute(COLUMNS, ["orders"]).fetchall() == [
        ("id", "bigint", True),
        ("customer_id", "integer", True),
        ("amount", "numeric(12,2)", False),
        ("placed_at", "timestamp with time zone", False),
    ]


def test_queries_are_pushed_down(local):
    def rows(sql, *params):
        return local.execute(sql, params).fetchall()

    assert rows("SELECT * FROM revenue WHERE region LIKE %s", "n%") == [
        ("north", 2, Decimal("30.50"))
    ]
    assert rows("SELECT id FROM orders ORDER BY placed_at DESC LIMIT 3") == [(3,), (2,), (1,)]
    join = """SELECT c.id, sum(amount) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
              WHERE c.id IN (1, 3) GROUP BY 1 ORDER BY 1"""
    assert rows(join) == [(1, Decimal("30.50")), (3, None)]
    correlated = "SELECT (SELECT name FROM customers WHERE id = n) FROM generate_series(2, 4) n"
    assert rows(correlated) == [("Björn",), ("Chen",), (None,)]


def test_writes_are_pushed_down(shop, local):
    with local.transaction():
        local.execute("INSERT INTO orders VALUES (4, 3, 7, '2024-01-01')")
        with local.transaction(force_rollback=True):
            assert local.execute("DELETE FROM orders").rowcount == 4
        local.execute("UPDATE orders SET amount = amount * 2 WHERE id > 2")
        local.execute("DELETE FROM orders WHERE customer_id = 1")
    rows = shop.query("SELECT id, amount FROM orders ORDER BY id")
    assert rows == [(3, Decimal("10.50")), (4, Decimal("14.00"))]
