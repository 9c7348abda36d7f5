"""Work that is split over the workers gives the results of one thread."""

import pytest

ROWS = 20_000
# Slow enough to be sliced, with a filter, and with rows that fail.
COSTLY = "SELECT n, md5(repeat(n::text, 200)) AS hash, 100 / (n % 1000) AS q FROM t WHERE n % 3 > 0"
VIEWS = {
    "sums": "SELECT n % 7 AS g, sum(n) FROM t GROUP BY 1",
    "pairs": "SELECT count(*) FROM t a JOIN t b ON b.n = a.n + 1",
    "top": "SELECT n FROM t ORDER BY n % 1000, n LIMIT 5",
    "full_join": """SELECT count(*), count(a.n) a, count(b.n) b, sum(a.n::int8 * b.n)
                FROM t a FULL JOIN t b ON b.n = 3 * a.n + 1""",
    "lonely": "SELECT n FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.n = a.n / 2)",
    "hot_key": "SELECT count(*), sum(a.n) FROM t a JOIN t b ON b.n = least(a.n, 10)",
    "tops": """SELECT n FROM (SELECT n, rank() OVER (PARTITION BY n % 4999 ORDER BY n % 5) r
               FROM t) s WHERE r <= 2""",
    "halves": """WITH RECURSIVE r (n) AS (SELECT n FROM t WHERE n > 10000
                 UNION SELECT t.n FROM r JOIN t ON t.n = r.n / 2) SELECT n FROM r""",
    "both_sides": "SELECT * FROM sums, pairs",
}
CHANGES = [f"INSERT INTO t SELECT generate_series(1, {ROWS})", "DELETE FROM t WHERE n % 2 = 1"]


@pytest.mark.parametrize("workers", [1, 4])
def test_large_ticks(server, postgres, workers):
    server.restart("--workers", str(workers))
    for database, kind in ((server, "MATERIALIZED VIEW"), (postgres, "VIEW")):
        database.execute("CREATE TABLE t (n int PRIMARY KEY)")
        for name, query in VIEWS.items():
            database.execute(f"CREATE {kind} {name} AS {query}")
    server.execute(f"CREATE MATERIALIZED VIEW costly WITH (ON ERROR = SKIP) AS {COSTLY}")
    sound = f"{COSTLY} AND n % 1000 > 0 ORDER BY n"
    for change in CHANGES:
        server.execute(change)
        postgres.execute(change)
        for name in VIEWS:
            sql = f"SELECT * FROM {name} ORDER BY 1"
            assert server.query(sql) == postgres.query(sql)
            assert server.query(f"SELECT * FROM ({VIEWS[name]}) q ORDER BY 1") == postgres.query(
                sql
            )
        expected = postgres.query(sound)
        assert server.query("SELECT * FROM costly ORDER BY n") == expected
        assert server.query(sound) == expected
        assert server.query("SELECT count(*) FROM freshet_catalog.view_errors") == postgres.query(
            "SELECT count(*) FROM t WHERE n % 3 > 0 AND n % 1000 = 0"
        )
