"""The data directory in tests/fixtures, which all later versions must open: what it holds, and
how it is made. Rounds 0 and 1 of the changes are in it, before and after its checkpoint."""

import contextlib
import json
import tarfile
import tempfile
from pathlib import Path

from directories import back_up, running
from harness import ROOT, Kafka, Server, new_database, running_postgres
from postgres_cdc import follow
from web_client import request

FIXTURES = ROOT / "tests/fixtures"
NOWHERE = "no..where"  # No resolver takes it, so opening the fixture connects to nothing.
START = "timestamptz '2030-01-01 00:00+00'"
TOPICS = ("kept-log", "kept-upsert", "kept-debezium")

# PostgreSQL takes these too.
DEFINITIONS = """
    CREATE SCHEMA shop;
    CREATE SEQUENCE tickets;
    CREATE FUNCTION twice(numeric) RETURNS numeric LANGUAGE sql AS 'SELECT 2 * $1';
    CREATE TABLE shop.customers (id int PRIMARY KEY, region text NOT NULL CHECK (region <> ''));
    CREATE TABLE orders (id int PRIMARY KEY, customer int, amount numeric, ts timestamptz);
    CREATE INDEX by_customer ON orders (customer);
    CREATE TABLE edges (a int, b int);
    CREATE TABLE kinds (b bool, i int2, f float4, d float8, y bytea, day date, t time, ts timestamp,
                        span interval, u uuid, j jsonb, a text[], n numeric, id serial UNIQUE);
    CREATE VIEW large AS SELECT * FROM orders WHERE amount > 50;
    COMMENT ON TABLE orders IS 'what was bought'"""
EVENTS = "CREATE TABLE events (k int, ts timestamptz{})"

REACH = "SELECT 0 UNION SELECT b FROM r JOIN edges ON a = n"
# Each is a query for both servers, or Freshet's and then PostgreSQL's.
VIEWS = {
    "totals": """SELECT region, count(*), sum(twice(amount)), min(amount), sum(amount::float8) f,
                 count(DISTINCT amount) d, array_agg(o.id ORDER BY o.id)
                 FROM orders o JOIN shop.customers c ON c.id = customer GROUP BY 1""",
    "matched": "SELECT l.id, a FROM large l FULL JOIN edges ON l.id = b",
    "listed": "SELECT unnest(a) FROM kinds UNION ALL VALUES ('x'), ('y')",
    "best": "SELECT id, amount FROM orders ORDER BY amount DESC, id LIMIT 5",
    "leaders": """SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY ts DESC) n
                 FROM events) e WHERE n <= 2""",
    "seen": "SELECT DISTINCT k, date_trunc('hour', ts AT TIME ZONE 'UTC') FROM events",
    "above": "SELECT id FROM orders WHERE amount > (SELECT avg(amount) FROM orders)",
    "running": """SELECT id, sum(amount) OVER w, rank() OVER w, lag(id) OVER w FROM orders
                  WINDOW w AS (PARTITION BY customer ORDER BY id)""",
    "reach": f"WITH RECURSIVE r (n) AS ({REACH}) SELECT * FROM r",
    "mutual": (
        f"WITH MUTUALLY RECURSIVE r (n int) AS ({REACH}) SELECT * FROM r",
        f"WITH RECURSIVE r (n) AS ({REACH}) SELECT * FROM r",
    ),
    "recent": (
        "SELECT id FROM orders WHERE ts > now() - interval '90 minutes'",
        "SELECT id FROM orders WHERE ts > {now} - interval '90 minutes'",
    ),
    "nearest": (
        "SELECT id, e.ts FROM orders o ASOF LEFT JOIN events e ON k = customer AND e.ts <= o.ts",
        "SELECT id, (SELECT max(ts) FROM events WHERE k = customer AND ts <= o.ts) FROM orders o",
    ),
    "visits": (
        """SELECT k, window_start, count(*) FROM SESSION(events, ts, interval '10 minutes', k)
           GROUP BY 1, 2""",
        """SELECT k, min(ts), count(*) FROM (
             SELECT *, count(*) FILTER (WHERE gap >= '10 minutes') OVER w s
             FROM (SELECT *, ts - lag(ts) OVER (PARTITION BY k ORDER BY ts) gap FROM events) e
             WINDOW w AS (PARTITION BY k ORDER BY ts)) e
           GROUP BY k, s""",
    ),
    "closed": (
        """SELECT window_start, count(*) FROM TUMBLE(events, ts, interval '25 minutes') GROUP BY 1
           EMIT ON WINDOW CLOSE""",
        """SELECT * FROM (SELECT date_bin('25 minutes', ts, 'epoch') w, count(*) FROM events
           GROUP BY 1) c WHERE w + '25 minutes' <= (SELECT max(ts) FROM events)""",
    ),
    # Each round moves customer 1 to a region of its own, and then adds an hour's events.
    "looked_up": (
        """SELECT ts, region FROM events JOIN shop.customers FOR SYSTEM_TIME AS OF PROCTIME() c
           ON c.id = k WHERE k = 1""",
        "SELECT ts, 'round ' || extract(hour FROM ts AT TIME ZONE 'UTC') FROM events WHERE k = 1",
    ),
}
TABLES = ["orders", "shop.customers", "edges", "kinds", "events", "large"]


def clock(round):
    return f"2030-01-01 0{round + 1}:00:30+00"


def changes(round):
    """Statements for both servers."""
    hour = f"{START} + {round} * interval '1 hour'"
    return [
        f"""INSERT INTO shop.customers SELECT i, 'region ' || (i + {round}) % 3
            FROM generate_series(0, 5) i ON CONFLICT (id) DO UPDATE SET region = excluded.region""",
        f"UPDATE shop.customers SET region = 'round {round}' WHERE id = 1",
        f"""INSERT INTO orders SELECT {round} * 40 + i, i % 7, (i * 37 + {round}) % 101 + 0.25,
            {hour} + i * interval '1 minute' FROM generate_series(0, 39) i""",
        f"DELETE FROM orders WHERE id % 9 = {round} OR amount > {100 - 3 * round}",
        f"UPDATE orders SET amount = amount - 1, customer = 2 WHERE id % 11 = {round}",
        f"""INSERT INTO edges SELECT {round} * 3 + i, {round} * 3 + i + step
            FROM generate_series(0, 2) i, generate_series(1, 2) step""",
        f"DELETE FROM edges WHERE b = {2 * round + 1}",
        f"""INSERT INTO events SELECT i % 3, {hour} + i * i / 15 * interval '1 minute'
            + i * interval '1 second' FROM generate_series(0, 29) i""",
        f"""INSERT INTO kinds VALUES (true, -{round}, 1.5, 'Infinity', '\\x00ff', '1999-12-31',
            '23:59', '2020-02-29 12:00', '1 month -2 days', md5('{round}')::uuid,
            '{{"a": [1.50, null]}}', ARRAY['é', NULL, repeat('long', 5000)], 1e50, {round})""",
    ]


def records(round):
    """For each topic, its keys and values. Debezium's last event is a repeat of an old one."""

    def event(id, n, lsn):
        source = {"connector": "postgresql", "lsn": lsn, "ts_ms": 1000}
        return {"id": id}, {
            "op": "u",
            "before": None,
            "after": {"id": id, "n": n},
            "source": source,
        }

    return [
        [(None, {"n": round}), (None, {"n": "not a number"})],
        [({"id": round + 1}, {"n": round}), ({"id": -1}, {"n": round}), ({"id": round}, None)],
        [event(round, round, 10 + round), event(0, -1, 5)],
    ]


def produce(kafka, round):
    for topic, pairs in zip(TOPICS, records(round), strict=True):
        keys, values = ([p and json.dumps(p) for p in side] for side in zip(*pairs, strict=True))
        kafka.produce(topic, values, keys, timestamp=1_600_000_000_000)


def change(server, kafka, round):
    server.execute(f"SET test_clock = '{clock(round)}'")
    for statement in changes(round):
        server.execute(statement)
    produce(kafka, round)
    server.query_recent("SELECT FROM logged, latest, captured, counted")
    for hook in ("posted", "unkept"):
        assert request(server, f"/api/webhook/freshet/public/{hook}", f"post {round}")[0] == 200


def define(server, kafka):
    kafka_source = "FROM KAFKA CONNECTION k (TOPIC '{}') FORMAT JSON"
    logged, latest, captured = (kafka_source.format(topic) for topic in TOPICS)
    server.execute(f"""{DEFINITIONS}; {EVENTS.format(", WATERMARK FOR ts AS ts")};
        CREATE ROLE clerk LOGIN PASSWORD 'old'; GRANT SELECT ON orders TO clerk;
        CREATE SECRET token AS 'hush';
        CREATE CONNECTION k TO KAFKA (BROKER '{kafka.address}');
        CREATE CONNECTION far TO KAFKA (BROKER '{NOWHERE}:9092') WITH (VALIDATE = false);
        CREATE CONNECTION r TO CONFLUENT SCHEMA REGISTRY (URL 'http://{NOWHERE}', USERNAME 'u',
            PASSWORD SECRET token) WITH (VALIDATE = false);
        CREATE SOURCE logged (n int) {logged};
        CREATE SOURCE latest (id int PRIMARY KEY, n int) {latest} ENVELOPE UPSERT;
        CREATE SOURCE captured (id int PRIMARY KEY, n int) {captured} ENVELOPE DEBEZIUM;
        CREATE SOURCE posted FROM WEBHOOK BODY FORMAT TEXT;
        CREATE SOURCE unkept FROM WEBHOOK BODY FORMAT TEXT INCLUDE TIMESTAMP AS unread
            WITH (RETAIN ROWS FOR '0');
        CREATE MATERIALIZED VIEW absorbed AS SELECT body FROM unkept;
        CREATE SOURCE counted FROM LOAD GENERATOR COUNTER (AS OF 5, UP TO 5);
        CREATE MATERIALIZED VIEW history WITH (RETAIN HISTORY FOR '1 day')
            AS SELECT count(*) FROM events;
        CREATE MATERIALIZED VIEW failing AS SELECT 6 / (id - 2) FROM orders WHERE id IN (2, 5);
        CREATE SINK waiting FROM shop.customers INTO KAFKA CONNECTION far (TOPIC 'kept-sink')
            KEY (id) FORMAT JSON ENVELOPE DEBEZIUM;
        CREATE SINK counting FROM large INTO DISCARD""")
    for name, query in VIEWS.items():
        own = query if isinstance(query, str) else query[0]
        server.execute(f"CREATE MATERIALIZED VIEW {name} AS {own}")


def fill(server, kafka, upstream):
    """Leaves it crashed."""
    upstream.execute("CREATE TABLE replica (n int); CREATE PUBLICATION pub FOR TABLE replica")
    upstream.execute("INSERT INTO replica VALUES (1)")
    follow(server, upstream)
    change(server, kafka, 0)
    server.execute("CHECKPOINT")
    upstream.execute("INSERT INTO replica VALUES (2)")
    server.query_recent("SELECT FROM replica")
    change(server, kafka, 1)
    server.execute("SELECT setval('tickets', 41)")
    server.execute(f"CREATE OR REPLACE MATERIALIZED VIEW best AS {VIEWS['best']}")
    server.execute("CREATE MATERIALIZED VIEW late AS SELECT sum(n) FROM logged")
    for source in ("logged", "latest", "captured", "pg"):
        server.execute(f"ALTER SOURCE {source} PAUSE")
    server.execute(f"ALTER CONNECTION k SET (BROKER '{NOWHERE}:9092') WITH (VALIDATE = false)")
    server.execute(f"ALTER CONNECTION p SET (HOST '{NOWHERE}') WITH (VALIDATE = false)")
    server.kill()


def pack(directory):
    def without_owner(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    version = (directory / "format").read_text().split()[1]
    (directory / "blocks.lmdb-lock").unlink()
    path = FIXTURES / f"format-{version}.tar.xz"
    with tarfile.open(path, "w:xz") as archive:
        archive.add(directory, "data", filter=without_owner)
    return path


def make():
    """It begins as a backup, so that its manifest has what a restored copy knows."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        kafka = Kafka(folder / "kafka")
        stack.callback(kafka.stop)
        kafka.start()
        for topic in TOPICS:
            kafka.create_topic(name=topic)
        upstream = new_database(stack.enter_context(running_postgres()))
        with running(Server(folder), "--test-clock", "2030-01-01 00:00+00") as original:
            define(original, kafka)
            server = back_up(original)
        with running(server, "--test-clock", "2030-01-01 00:30+00"):
            fill(server, kafka, upstream)
        return pack(server.data_dir)


if __name__ == "__main__":
    written = make()
    print(f"wrote {written.relative_to(ROOT)}, {written.stat().st_size} bytes")
