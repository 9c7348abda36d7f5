"""Swapping schemas under readers, and dumping what has been renamed and moved."""

from concurrent.futures import ThreadPoolExecutor

from directories import freshet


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


MOVED = """
CREATE SCHEMA a; CREATE SCHEMA b;
CREATE SECRET s AS 'x'; CREATE SEQUENCE tickets;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql IMMUTABLE RETURN x + 1;
CREATE TABLE t (id serial PRIMARY KEY, n int DEFAULT nextval('tickets') CHECK (f(n) > 0));
CREATE INDEX by_n ON t (n);
CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT CHECK (WITH (BODY, SECRET s) body = s);
CREATE SOURCE auction FROM LOAD GENERATOR AUCTION (TICK INTERVAL '1 hour') FOR TABLES (bids);
CREATE MATERIALIZED VIEW v AS SELECT f(n) FROM t; CREATE SINK drain FROM v INTO DISCARD;
CREATE SECRET stays AS 'x'; CREATE SEQUENCE counter;
CREATE SOURCE bare FROM WEBHOOK BODY FORMAT TEXT CHECK (WITH (BODY, SECRET stays) body = stays);
CREATE TABLE u (n int DEFAULT nextval('counter')); CREATE VIEW w AS SELECT * FROM u, bare;
ALTER SOURCE bids RENAME TO offers; ALTER SOURCE auction SET SCHEMA a;
ALTER SECRET s RENAME TO token; ALTER SECRET token SET SCHEMA a;
ALTER FUNCTION f RENAME TO g; ALTER FUNCTION g SET SCHEMA b;
ALTER SEQUENCE tickets SET SCHEMA b; ALTER TABLE t SET SCHEMA a;
ALTER SCHEMA a SWAP WITH b; ALTER SCHEMA public SWAP WITH a;
SET LOCAL search_path = b; CREATE SEQUENCE bare; CREATE TABLE x (n int DEFAULT nextval('bare'))
"""
NAMES = "SELECT schema, name FROM freshet_catalog.definitions ORDER BY 1, 2"


def test_a_dump_after_moves_and_swaps_builds_the_same_server(server, other_server, tmp_path):
    secrets = {"B_TOKEN": "x", "A_STAYS": "x"}
    server.execute(MOVED)
    dump = tmp_path / "dump.sql"
    dump.write_text(freshet("dump", "--url", server.url))
    assert freshet("apply", "--url", server.url, dump, **secrets) == "no changes\n"
    other_server.start()
    freshet("apply", "--url", other_server.url, dump, **secrets)
    assert other_server.query(NAMES) == server.query(NAMES)
    other_server.execute("INSERT INTO b.t DEFAULT VALUES")
    assert other_server.query("SELECT f FROM a.v, (SELECT count(*) FROM b.offers) o") == [(2,)]
