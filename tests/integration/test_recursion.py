"""Recursive views and queries over random graphs, against PostgreSQL or naive iteration."""

import random
import threading
from collections import Counter

import psycopg
import pytest

VERTICES = 8
STEPS = 20
SCHEMA = "CREATE TABLE edge (a int, b int, cost int); CREATE TABLE root (n int)"

STANDARD = [
    """t (a, b) AS (SELECT a, b FROM edge UNION SELECT t.a, e.b FROM t JOIN edge e ON e.a = t.b)
    SELECT * FROM t""",
    """t (n, depth) AS (SELECT n, 0 FROM root
      UNION ALL SELECT b, depth + 1 FROM t JOIN edge ON a = n WHERE depth < 3) SELECT * FROM t""",
    """t (n, path) AS (SELECT n, ARRAY[n] FROM root
      UNION SELECT b, path || b FROM t JOIN edge ON a = n WHERE b <> ALL (path))
    SELECT n, count(*) FROM t GROUP BY n""",
    """t (n) AS (SELECT n FROM root UNION SELECT b FROM t LEFT JOIN edge ON a = n AND cost > 1)
    SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root UNION SELECT b FROM t JOIN edge ON a = n
      WHERE NOT EXISTS (SELECT FROM edge e WHERE e.a = edge.b AND e.b < t.n)) SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root
      UNION (SELECT b FROM t JOIN edge ON a = n ORDER BY cost, b LIMIT 2)) SELECT * FROM t""",
    """t (n, place) AS (SELECT n, 0::int8 FROM root
      UNION SELECT b, dense_rank() OVER (ORDER BY cost) FROM t JOIN edge ON a = n)
    SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root
      UNION SELECT (count(*) % 8)::int FROM (SELECT b FROM t JOIN edge ON a = n) s)
    SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root UNION (SELECT b FROM t JOIN edge ON a = n
      EXCEPT SELECT a FROM edge WHERE cost = 3)) SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root UNION SELECT CASE WHEN n % 2 = 0
      THEN (SELECT 24 / (count(*) + 3) FROM edge)::int % 8
      ELSE (SELECT max(b) FROM edge WHERE a = n) END FROM t) SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root UNION SELECT s.b FROM edge e,
      LATERAL (SELECT e.b FROM t WHERE n <= e.a ORDER BY n LIMIT 1) s WHERE cost = 1)
    SELECT * FROM t""",
    """t (n) AS (SELECT n FROM root UNION SELECT far.n FROM t JOIN edge ON a = n, LATERAL (
        WITH RECURSIVE u (n) AS (
          SELECT b UNION SELECT e.b FROM u JOIN edge e ON e.a = u.n AND e.cost = edge.cost)
        SELECT max(n) AS n FROM u) far) SELECT * FROM t""",
]


def distances(edges, roots, state):
    offers = [(n, 0) for n in roots]
    offers += [(b, total + cost) for n, total in state for a, b, cost in edges if a == n]
    return {(n, min(total for m, total in offers if m == n)) for n, _ in offers}


def closure(edges, roots, state):
    return {(a, b) for a, b, _ in edges} | {(a, d) for a, b in state for c, d in state if b == c}


def won(edges, roots, state):
    return {(a,) for a, b, _ in edges if (b,) not in state}


def two_cheapest(edges, roots, state):
    offers = {(n, 0) for n in roots}
    offers |= {(b, total + cost) for n, total in state for a, b, cost in edges if a == n}
    return {(n, t) for n, t in offers if sum(m == n and u < t for m, u in offers) < 2}


def above_average(edges, roots, state):
    mean = sum(n for (n,) in state) // len(state) if state else 0
    return {(n,) for n in roots} | {(b,) for a, b, _ in edges if a >= mean and (a,) in state}


def inflow(edges, roots, state):
    held = dict(state)
    return {
        (n, sum(held.get(a, 0) + cost for a, b, cost in edges if b == n) % 5)
        for n in {b for _, b, _ in edges}
    }


ROUNDS = 9
MUTUAL = {
    distances: """t (n int, total int) AS (SELECT n, min(total) FROM (SELECT n, 0 AS total FROM root
      UNION ALL SELECT b, total + cost FROM t JOIN edge ON a = n) s GROUP BY n)""",
    closure: """t (a int, b int) AS (
      SELECT a, b FROM edge UNION SELECT x.a, y.b FROM t x JOIN t y ON x.b = y.a)""",
    won: "t (n int) AS (SELECT DISTINCT a FROM edge WHERE b NOT IN (SELECT n FROM t))",
    two_cheapest: """offers (n int, total int) AS (
        SELECT n, 0 FROM root UNION SELECT b, total + cost FROM t JOIN edge ON a = n),
      t (n int, total int) AS (SELECT n, total FROM (SELECT *,
        row_number() OVER (PARTITION BY n ORDER BY total) AS place FROM offers) s
        WHERE place < 3)""",
    above_average: """t (n int) AS (SELECT n FROM root UNION SELECT b FROM edge
      WHERE a >= (SELECT coalesce(sum(n) / nullif(count(*), 0), 0) FROM t)
        AND a IN (SELECT n FROM t))""",
    inflow: """t (n int, held int8) AS (SELECT b, sum(coalesce(held, 0) + cost)::int8 % 5
      FROM edge LEFT JOIN t ON n = a GROUP BY b)""",
}


def random_change(rng):
    def vertex():
        return rng.randrange(VERTICES)

    def statement():
        edges = ", ".join(f"({vertex()}, {vertex()}, {rng.randint(1, 3)})" for _ in range(3))
        return rng.choice(
            [
                f"INSERT INTO edge VALUES {edges}",
                f"INSERT INTO edge VALUES {edges}",
                f"INSERT INTO root VALUES ({vertex()})",
                f"DELETE FROM edge WHERE a = {vertex()} OR b = {vertex()}",
                f"DELETE FROM root WHERE n % 3 = {rng.randrange(3)}",
                f"UPDATE edge SET b = {vertex()} WHERE b = {vertex()}",
            ]
        )

    return "; ".join(statement() for _ in range(rng.randint(1, 3)))


def changes(server, seed, queries):
    """Makes a view of each query, then yields each change that it has applied."""
    rng = random.Random(seed)
    server.execute(SCHEMA)
    if seed % 2:
        server.execute("CREATE INDEX ON edge (a)")
    for number, query in enumerate(queries):
        server.execute(f"CREATE MATERIALIZED VIEW v{number} AS {query}")
    for step in range(STEPS):
        if step == STEPS // 3:
            server.restart()
        if step == 2 * STEPS // 3:
            server.crash_and_restart()
        change = random_change(rng)
        server.execute(change)
        yield change


def check(server, queries, expected):
    with server.connect() as connection:
        for number, (query, rows) in enumerate(zip(queries, expected, strict=True)):
            for sql in (f"SELECT * FROM v{number}", query):
                assert Counter(connection.execute(sql).fetchall()) == Counter(rows), (sql, query)


@pytest.mark.parametrize("seed", range(2))
def test_with_recursive_agrees_with_postgres(server, postgres, seed):
    queries = [f"WITH RECURSIVE {query}" for query in STANDARD]
    with postgres.connect() as oracle:
        oracle.execute(f"SET jit = off; {SCHEMA}")
        for change in changes(server, seed, queries):
            oracle.execute(change)
            check(server, queries, [oracle.execute(query).fetchall() for query in queries])


def iterate(step, edges, roots):
    state = set()
    for _ in range(ROUNDS):
        state = step(edges, roots, state)
    return state


@pytest.mark.parametrize("seed", range(2))
def test_mutual_recursion_agrees_with_naive_iteration(server, seed):
    head = f"WITH MUTUALLY RECURSIVE (RETURN AT RECURSION LIMIT {ROUNDS})"
    queries = [f"{head} {definitions} SELECT * FROM t" for definitions in MUTUAL.values()]
    for _ in changes(server, seed, queries):
        edges = server.query("SELECT * FROM edge")
        roots = [n for (n,) in server.query("SELECT * FROM root")]
        check(server, queries, [iterate(step, edges, roots) for step in MUTUAL])


def test_an_endless_query_can_be_cancelled(server):
    endless = "WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t"
    ended = threading.Event()

    def cancel_until_it_ends(connection):
        while not ended.wait(0.05):
            connection.cancel()

    with server.connect() as connection:
        canceller = threading.Thread(target=cancel_until_it_ends, args=(connection,))
        canceller.start()
        try:
            with pytest.raises(psycopg.errors.QueryCanceled):
                connection.execute(endless)
        finally:
            ended.set()
            canceller.join()
