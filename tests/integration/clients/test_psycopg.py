"""psycopg 3."""

from decimal import Decimal

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg.types import TypeInfo
from psycopg.types.json import Jsonb

from samples import COLUMNS, NULLS, ROW


@pytest.fixture
def connection(shop):
    with shop.connect(autocommit=False) as connection:
        yield connection


def test_values_in_text_and_binary(connection):
    for placeholder in ["%s", "%t", "%b"]:
        values = ", ".join([placeholder] * len(ROW))
        connection.cursor().executemany(
            f"INSERT INTO samples ({COLUMNS}) VALUES ({values})", [ROW, NULLS]
        )
    for binary in [False, True]:
        rows = connection.execute(f"SELECT {COLUMNS} FROM samples ORDER BY flag", binary=binary)
        assert rows.fetchall() == [ROW] * 3 + [NULLS] * 3
        document = {"a": [1, None, "é"]}
        echo = connection.execute("SELECT %b", [Jsonb(document)], binary=binary)
        assert echo.fetchone() == (document,)


def test_a_pipeline_is_undone_by_its_error(shop):
    insert = "INSERT INTO customers VALUES (%s, %s) RETURNING region"
    with shop.connect() as connection, connection.pipeline() as pipeline:
        cursors = [connection.execute(insert, [n, f"c{n}"]) for n in range(10, 20)]
        pipeline.sync()
        assert [cursor.fetchall() for cursor in cursors] == [[("north",)]] * 10
        with pytest.raises(errors.UniqueViolation) as raised:
            connection.execute(insert, [20, "undone"])
            connection.execute(insert, [1, "duplicate"])
            pipeline.sync()
        diagnosis = raised.value.diag
        assert diagnosis.message_detail == "Key (id)=(1) already exists."
        assert (diagnosis.table_name, diagnosis.constraint_name) == ("customers", "customers_pkey")
    assert shop.query("SELECT count(*), max(id) FROM customers") == [(13, 19)]


@pytest.mark.parametrize("form", ["text", "binary"])
def test_copy_in_and_out(connection, form):
    cursor = connection.cursor()
    description = cursor.execute(f"SELECT {COLUMNS} FROM samples").description
    # psycopg cannot write char(n) under that name.
    types = ["text" if column.name == "padded" else column.type_code for column in description]
    with cursor.copy(f"COPY samples ({COLUMNS}) FROM STDIN (FORMAT {form})") as copy:
        copy.set_types(types)
        copy.write_row(ROW)
        copy.write_row(NULLS)
    assert cursor.rowcount == 2
    query = f"SELECT {COLUMNS} FROM samples ORDER BY flag"
    with cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT {form})") as copy:
        copy.set_types(types)
        assert list(copy.rows()) == [ROW, NULLS]


def test_named_cursors(connection):
    for binary in [False, True]:
        with connection.cursor("numbers", binary=binary) as cursor:
            cursor.execute("SELECT n, n * 0.5 AS half FROM generate_series(1, %s) n", [250])
            assert [column.name for column in cursor.description] == ["n", "half"]
            assert cursor.fetchmany(2) == [(1, Decimal("0.5")), (2, Decimal("1.0"))]
            cursor.scroll(8)
            assert [n for n, _ in cursor] == list(range(11, 251))


def test_a_held_cursor_outlives_its_transaction(connection):
    with connection.cursor("held", withhold=True) as cursor:
        cursor.execute("SELECT id FROM orders ORDER BY id")
        assert cursor.fetchone() == (1,)
        connection.commit()
        connection.execute("DELETE FROM orders")
        connection.commit()
        assert cursor.fetchall() == [(2,), (3,)]


def test_prepared_statements_follow_the_catalog(connection):
    def name(number):
        sql = "SELECT name FROM customers WHERE id = %s"
        return connection.execute(sql, [number], prepare=True).fetchall()

    assert [name(1), name(2), name(9)] == [[("Ada",)], [("Björn",)], []]
    connection.execute("DROP TABLE customers CASCADE")
    connection.execute("CREATE TABLE customers AS SELECT 1 AS id, 'new' AS name")
    assert name(1) == [("new",)]
    connection.rollback()
    assert name(1) == [("Ada",)]


def test_nested_transactions(connection):
    with connection.transaction():
        connection.execute("INSERT INTO notes (body) VALUES ('kept')")
        with pytest.raises(errors.DivisionByZero), connection.transaction():
            connection.execute("INSERT INTO notes (body) VALUES ('undone')")
            connection.execute("SELECT 1 / 0")
    assert connection.info.transaction_status == TransactionStatus.IDLE
    connection.read_only = True
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    assert connection.execute("SELECT * FROM notes").fetchall() == [(1, "kept")]
    with pytest.raises(errors.ReadOnlySqlTransaction):
        connection.execute("DELETE FROM notes")
    assert connection.info.transaction_status == TransactionStatus.INERROR


def test_types_are_looked_up(connection):
    info = TypeInfo.fetch(connection, "timestamptz")
    assert (info.oid, info.array_oid, info.regtype) == (1184, 1185, "timestamp with time zone")
    assert TypeInfo.fetch(connection, "hstore") is None
