"""asyncpg, which asks for each parameter's type and uses binary formats throughout."""

import asyncio
import io
from decimal import Decimal

import asyncpg
import pytest

from samples import COLUMNS, NULLS, ROW, SAMPLE

SLOW = """SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000) b
          WHERE a < b"""


def pooled(test):
    """Runs a coroutine as a test, with a pool of one connection."""

    async def main(url):
        async with asyncpg.create_pool(url, min_size=1, max_size=1) as pool:
            await test(pool)

    return lambda shop: asyncio.run(main(shop.url))


@pooled
async def test_values(pool):
    values = ", ".join(f"${n + 1}" for n in range(len(ROW)))
    await pool.executemany(f"INSERT INTO samples ({COLUMNS}) VALUES ({values})", [ROW, NULLS])
    rows = await pool.fetch(f"SELECT {COLUMNS} FROM samples ORDER BY flag")
    assert list(map(tuple, rows)) == [ROW, NULLS]


@pooled
async def test_parameter_types_are_inferred(pool):
    sql = """SELECT name FROM customers c JOIN orders o ON o.customer_id = c.id
             WHERE c.id = ANY($1) AND region <> $2 AND amount > $3 ORDER BY o.id LIMIT $4"""
    async with pool.acquire() as connection:
        statement = await connection.prepare(sql)
        types = [parameter.name for parameter in statement.get_parameters()]
        assert types == ["int4[]", "text", "numeric", "int8"]
        assert await statement.fetch([2, 3], "west", Decimal(5), 10) == [("Björn",)]
        with pytest.raises(asyncpg.IndeterminateDatatypeError):
            await connection.prepare("SELECT $1 IS NULL")


@pooled
async def test_cursors(pool):
    sql = "SELECT generate_series(1, $1::int)"
    async with pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
        cursor = await connection.cursor(sql, 100)
        assert await cursor.fetch(2) == [(1,), (2,)]
        assert [n async for (n,) in connection.cursor(sql, 20, prefetch=7)] == list(range(1, 21))
        assert await cursor.forward(90) == 90
        assert await cursor.fetchrow() == (93,)


@pooled
async def test_binary_copy(pool):
    tag = await pool.copy_records_to_table("samples", records=[ROW, NULLS], columns=list(SAMPLE))
    assert tag == "COPY 2"
    assert tuple(await pool.fetchrow(f"SELECT {COLUMNS} FROM samples WHERE flag")) == ROW
    out = io.BytesIO()
    await pool.copy_from_query("SELECT * FROM orders WHERE id = $1", 1, output=out, format="csv")
    assert out.getvalue() == b"1,1,10.50,2024-01-15 12:00:00+00\n"


@pooled
async def test_a_failed_batch_leaves_nothing(pool):
    with pytest.raises(asyncpg.CheckViolationError) as raised:
        await pool.executemany("INSERT INTO orders VALUES ($1, 1, $2)", [(4, 1), (5, -1), (6, 1)])
    assert raised.value.constraint_name == "orders_amount_check"
    assert await pool.fetchval("SELECT max(id) FROM orders") == 3


@pooled
async def test_timeouts(pool):
    async with pool.acquire() as connection:
        # A cancel request that comes before the query runs is lost, so leave it little to do first.
        slow = await connection.prepare(SLOW)
        with pytest.raises(TimeoutError):
            await slow.fetchval(timeout=1)
        # The error undoes the SET, so that the pool's reset of the connection has no time limit.
        with pytest.raises(asyncpg.QueryCanceledError, match="statement timeout"):
            await connection.execute(f"SET statement_timeout = 100; {SLOW}")


@pooled
async def test_the_pool_resets_a_connection(pool):
    async with pool.acquire() as connection:
        pid = connection.get_server_pid()
        await connection.execute("SET TIME ZONE 'Asia/Tokyo'")
        assert connection.get_settings().TimeZone == "Asia/Tokyo"
    assert await pool.fetchrow("SELECT pg_backend_pid(), current_setting('TimeZone')") == (
        pid,
        "UTC",
    )


@pooled
async def test_a_cached_statement_survives_a_new_column(pool):
    sql = "SELECT * FROM notes WHERE id = $1"
    await pool.execute("INSERT INTO notes (body) VALUES ('first')")
    assert await pool.fetch(sql, 1) == [(1, "first")]
    await pool.execute("ALTER TABLE notes ADD COLUMN stars int")
    assert await pool.fetch(sql, 1) == [(1, "first", None)]


def test_logging_in_through_tls_and_scram(reader):
    async def main():
        with pytest.raises(asyncpg.InvalidPasswordError):
            await asyncpg.connect(reader.url, password="wrong")
        async with asyncpg.create_pool(reader.url, min_size=1) as pool:
            sql = "SELECT region FROM revenue WHERE orders = ANY($1::int4[])"
            assert await pool.fetch(sql, [2, 3]) == [("north",)]
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await pool.fetch("SELECT * FROM orders")

    asyncio.run(main())
