"""Replacing views and what a sink reads, while the server is busy."""

import contextlib
import itertools
import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import wait_for
from kafka_sinks import DEBEZIUM, create_sink, read_topic, replay_debezium
from random_replacements import run_replacements
from sink_status import wait_until_idle

KEYS = 40


def middle(factor):
    """Leaves the totals of odd keys as they are, whatever the factor."""
    return f"""MATERIALIZED VIEW totals AS
               SELECT id, sum(n) * CASE id % 2 WHEN 0 THEN {factor} ELSE 1 END AS total,
                      CASE id % 2 WHEN 0 THEN {factor} END AS factor
               FROM positive GROUP BY id"""


class Load:
    """Sends numbered events to a topic until it is stopped."""

    def __init__(self, kafka, topic):
        self.kafka, self.topic = kafka, topic
        self.sums = Counter()
        self.stopped = threading.Event()

    def run(self):
        producer = self.kafka.producer()
        for n in itertools.count(1):
            producer.produce(self.topic, json.dumps({"id": n % KEYS, "n": n}))
            self.sums[n % KEYS] += n
            if n % KEYS == 0:
                producer.flush()
                if self.stopped.wait(0.002):
                    return

    def totals(self, factor):
        return {id: total * (1 if id % 2 else factor) for id, total in self.sums.items()}


@pytest.fixture
def load(server, kafka, topic, create_source):
    create_source("events (id int, n bigint)", topic)
    server.execute(f"""CREATE MATERIALIZED VIEW positive AS SELECT * FROM events WHERE n > 0;
                       CREATE {middle(1)};
                       CREATE MATERIALIZED VIEW summary AS
                       SELECT count(*) AS keys, min(factor) AS low, max(factor) AS high
                       FROM totals""")
    load = Load(kafka, topic)
    with ThreadPoolExecutor() as pool:
        load.running = pool.submit(load.run)
        try:
            wait_for(lambda: server.query("SELECT keys FROM summary") == [(KEYS,)])
            yield load
        finally:
            load.stopped.set()


def finish(server, kafka, load, sink_topic, factor):
    """Checks that the view and the sink end as the last definition has it."""
    load.stopped.set()
    load.running.result()
    assert dict(server.query_recent("SELECT id, total FROM totals")) == load.totals(factor)
    assert server.query("VERIFY MATERIALIZED VIEW summary") == []
    wait_until_idle(server, "out")
    rows = replay_debezium(read_topic(kafka, sink_topic))
    assert {id: row["total"] for id, row in rows.items()} == load.totals(factor)


def poll(server, stopped):
    """The factors that a reader saw. Every read must be of one whole version."""
    seen = []
    with server.connect() as reader:
        while not stopped.is_set():
            rows = reader.execute("SELECT * FROM summary, totals WHERE id = 0").fetchall()
            ((keys, low, high, _, _, factor),) = rows
            assert (keys, low, high) == (KEYS, factor, factor)
            seen.append(factor)
    return seen


def test_the_middle_of_a_chain_is_replaced_under_load(server, kafka, load):
    sink_topic = create_sink(server, "totals", DEBEZIUM)
    stopped = threading.Event()
    with server.connect() as subscriber, ThreadPoolExecutor() as pool:
        subscriber.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE totals")
        changes = subscriber.execute("FETCH ALL c").fetchall()
        reads = pool.submit(poll, server, stopped)
        try:
            for factor in range(2, 12):
                server.execute(f"CREATE OR REPLACE {middle(factor)}")
        finally:
            stopped.set()
        assert reads.result() == sorted(reads.result())
        finish(server, kafka, load, sink_topic, 11)

        def added_up():
            changes.extend(subscriber.execute("FETCH ALL c WITH (TIMEOUT = '10ms')"))
            rows = Counter()
            for _, diff, id, total, _ in changes:
                rows[id, total] += diff
            return {row: diff for row, diff in rows.items() if diff}

        wait_for(added_up, lambda rows: rows == dict.fromkeys(load.totals(11).items(), 1))


def test_a_crash_leaves_the_old_definitions_or_the_new(server, kafka, load):
    """Each transaction also replaces a second view, which every other time needs a checkpoint."""
    sink_topic = create_sink(server, "totals", DEBEZIUM)
    server.execute("CREATE MATERIALIZED VIEW stamp AS SELECT 1 AS factor, 0::bigint AS work")
    rng, factor = random.Random(1), 1

    def keep_replacing(committed):
        with contextlib.suppress(psycopg.OperationalError):
            for new in itertools.count(committed[-1] + 1):
                server.execute(f"""CREATE OR REPLACE {middle(new)};
                                   CREATE OR REPLACE MATERIALIZED VIEW stamp AS
                                   SELECT {new} AS factor, count(DISTINCT i) AS work
                                   FROM generate_series(1, {new % 2 * 300_000}) i""")
                committed.append(new)

    for _ in range(6):
        committed = [factor]
        with ThreadPoolExecutor() as pool:
            replacing = pool.submit(keep_replacing, committed)
            load.stopped.wait(rng.uniform(0, 0.4))  # A random moment, not a wait for anything.
            server.kill()
            replacing.result()
        server.start()
        ((factor, *others),) = server.query("SELECT factor, low, high FROM stamp, summary")
        assert factor in (committed[-1], committed[-1] + 1)
        assert others == [factor, factor]
        assert f"THEN {factor} " in server.query("SHOW CREATE MATERIALIZED VIEW totals")[0][-1]
    finish(server, kafka, load, sink_topic, factor)


def test_a_subscriber_gets_only_the_rows_that_differ(server):
    server.execute("""CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2), (3);
                      CREATE MATERIALIZED VIEW v AS SELECT n FROM t WHERE n < 3""")
    with server.connect() as subscriber:
        subscriber.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT min(n) FROM v)")
        assert [row[1:] for row in subscriber.execute("FETCH ALL c")] == [(1, 1)]
        subscriber.execute("DECLARE d CURSOR FOR SUBSCRIBE v")
        assert len(subscriber.execute("FETCH ALL d").fetchall()) == 2
        server.execute(
            "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n, 0 AS z FROM t WHERE n > 1"
        )
        assert [row[1:] for row in subscriber.execute("FETCH 2 c")] == [(-1, 1), (1, 2)]
        assert [row[1:] for row in subscriber.execute("FETCH 2 d")] == [(-1, 1), (1, 3)]


@pytest.mark.usefixtures("kafka_connection")
def test_a_sink_is_moved_to_another_relation(server, kafka):
    server.execute("""CREATE TABLE a (id int PRIMARY KEY, v text);
                      CREATE TABLE b (id int PRIMARY KEY, v text);
                      CREATE TABLE loose (id int NOT NULL, v text);
                      INSERT INTO a VALUES (1, 'same'), (2, 'old'), (3, 'gone');
                      INSERT INTO b VALUES (1, 'same'), (2, 'new'), (4, 'added')""")
    topic = create_sink(server, "a", DEBEZIUM)
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="its key"):
        server.execute("ALTER SINK out SET FROM loose")
    server.execute("ALTER SINK out SET FROM b; DROP TABLE a")
    server.crash_and_restart()
    server.execute("INSERT INTO b VALUES (5, 'later')")
    wait_until_idle(server, "out")
    messages = read_topic(kafka, topic)
    assert "".join(json.loads(message.value())["op"] for message in messages) == "rrrudcc"
    assert [row["v"] for row in replay_debezium(messages).values()] == [
        "same",
        "new",
        "added",
        "later",
    ]
    assert "FROM public.b" in server.query("SHOW CREATE SINK out")[0][-1]


@pytest.mark.parametrize("seed", [0, 4])
def test_random_replacements(server, postgres, tmp_path, seed):
    run_replacements(server, postgres, tmp_path, seed, steps=20)


def test_subscribers_outlive_a_key_and_append_only_rows(server):
    server.execute("""CREATE TABLE t (n int, at date, WATERMARK FOR at AS at);
                      INSERT INTO t VALUES (1, '2024-01-01'), (2, '2024-01-01');
                      CREATE MATERIALIZED VIEW v AS SELECT DISTINCT n FROM t""")
    with server.connect() as subscriber:
        subscriber.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT DISTINCT n FROM v)")
        assert len(subscriber.execute("FETCH ALL c").fetchall()) == 2
        server.execute("""CREATE OR REPLACE MATERIALIZED VIEW v AS
                          SELECT max(n) AS n FROM t UNION ALL SELECT 2""")
        assert [row[1:] for row in subscriber.execute("FETCH ALL c")] == [(-1, 1)]


def test_readers_and_grants_outlive_a_change_of_columns(server):
    definition = "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1 AS a, 2 AS {}"
    server.execute(definition.format("b") + "; CREATE ROLE r; GRANT SELECT ON v TO r")
    with server.connect() as writer, server.connect() as reader, ThreadPoolExecutor() as pool:
        reader.execute("SET ROLE r")
        replacing = pool.submit(lambda: [writer.execute(definition.format(c)) for c in "cb" * 40])
        while not replacing.done():
            assert reader.execute("SELECT a FROM v").fetchall() == [(1,)]
        replacing.result()


def test_a_star_is_read_while_its_view_gains_columns(server):
    def widen():
        with server.connect() as writer:
            for width in range(1, 60):
                columns = ", ".join(f"0 AS c{i}" for i in range(width))
                writer.execute(f"CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT {columns} FROM t")

    # It takes long to plan, which is when the view must change.
    query = "SELECT * FROM v WHERE " + " AND ".join(f"c0 <> {i}" for i in range(1, 300))
    server.execute("""CREATE TABLE t AS SELECT 1;
                      CREATE MATERIALIZED VIEW v AS SELECT 0 AS c0 FROM t;
                      CREATE VIEW dependant AS TABLE v""")
    with server.connect(prepare_threshold=None) as reader, ThreadPoolExecutor() as pool:
        widening = pool.submit(widen)
        while not widening.done():
            assert set(reader.execute(query).fetchone()) == {0}
        widening.result()


def test_the_past_ends_with_a_version_that_retains_none(server):
    server.execute("CREATE MATERIALIZED VIEW v WITH (RETAIN HISTORY FOR '1 hour') AS SELECT 1 AS n")
    with server.connect() as subscriber:
        subscriber.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v")
        tick = subscriber.execute("FETCH 1 c").fetchone()[0]
    server.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 2 AS n")
    with pytest.raises(psycopg.errors.SnapshotTooOld):
        server.query(f"SELECT * FROM v AS OF {tick}")


def test_a_view_shows_that_its_next_version_is_being_filled(server):
    status = "SELECT status, rows FROM freshet_catalog.views"
    definition = (
        "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT count(*) FROM generate_series(1, {})"
    )
    server.execute(definition.format(3))
    with server.connect() as writer, ThreadPoolExecutor() as pool:
        replacing = pool.submit(writer.execute, definition.format(10**11))
        try:
            wait_for(lambda: server.query(status) == [("backfilling", 1)])
            assert server.query("SELECT * FROM v") == [(3,)]
        finally:
            writer.cancel_safe()
        assert isinstance(replacing.exception(), psycopg.errors.QueryCanceled)
    assert server.query(status) == [("running", 1)]
