"""ALTER SCHEMA … SWAP WITH under readers."""

from concurrent.futures import ThreadPoolExecutor


def test_readers_see_one_side_or_the_other(server):
    for schema, n in [("live", 1), ("next", 2)]:
        server.execute(
            f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.t AS SELECT {n} AS n;"
            f"CREATE MATERIALIZED VIEW {schema}.v AS SELECT sum(n) FROM {schema}.t"
        )
    seen = set()

    def swap():
        with server.connect() as connection:
            for _ in range(100):
                connection.execute("ALTER SCHEMA live SWAP WITH next")

    with ThreadPoolExecutor() as pool, server.connect() as reader:
        swapping = pool.submit(swap)
        while not swapping.done():
            for prepare in (False, True):
                query = "SELECT * FROM live.t, live.v, next.v AS other"
                seen.update(reader.execute(query, prepare=prepare).fetchall())
        swapping.result()
    assert seen and seen <= {(1, 1, 2), (2, 2, 1)}
