"""One stage is delayed, and freshet_catalog.latency must agree with the test's own clock.

The clock gives a least and a greatest possible time, so a loaded machine only widens the bounds.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from psycopg.rows import namedtuple_row

from harness import wait_for
from held_disk import hold_next_sync
from postgres_cdc import follow, process_status
from sink_status import wait_for_error, wait_until_idle
from sink_targets import PostgresTarget, Receiver
from web_client import request

STAGES = ["receive", "decode", "queue", "compute", "sync", "publish"]
ERROR = 0.032  # What the manual allows a percentile.
DELAY = 0.4


def now_ms():
    return time.time() * 1000


def latency(server, name, records, stage="total"):
    """The object's rows by stage, once that stage has so many records."""

    def read():
        with server.connect(row_factory=namedtuple_row) as connection:
            sql = "SELECT * FROM freshet_catalog.latency WHERE object = %s"
            return {row.stage: row for row in connection.execute(sql, [name])}

    found = wait_for(read, lambda rows: rows[stage].records >= records)
    assert found[stage].records == records
    return found


def assert_between(found, least, most):
    assert least * (1 - ERROR) - 1 <= found <= most * (1 + ERROR) + 1


def assert_sum(rows, stages, total="total"):
    assert sum(rows[s].mean_ms for s in stages) == pytest.approx(rows[total].mean_ms, abs=0.01)


def test_old_records_show_in_receive(server, kafka, topic, create_source):
    create_source("s (n int)", topic)
    server.execute("""CREATE MATERIALIZED VIEW v WITH (LATENCY BUDGET = '30 minutes')
                      AS SELECT count(*) FROM s""")
    start = now_ms()
    minute = 60_000
    for count, age in [(6, 60 * minute), (90, 5 * minute), (2, 600 * minute), (2, -30 * minute)]:
        kafka.produce(topic, [b'{"n": 1}'] * count, timestamp=int(start - age))
    assert server.query_recent("SELECT * FROM v") == [(100,)]
    took = now_ms() - start
    for name in ("s", "v"):
        rows = latency(server, name, 100)
        for row in (rows["receive"], rows["total"]):
            assert_between(row.p50_ms, 5 * minute, 5 * minute + took)
            assert_between(row.p95_ms, 60 * minute, 60 * minute + took)
            assert_between(row.p99_ms, 600 * minute, 600 * minute + took)
            mean = (6 * 60 + 90 * 5 + 2 * 600) * minute / 100  # The future counts as now.
            assert_between(row.mean_ms, mean, mean + took)
        assert all(rows[stage].max_ms <= took for stage in STAGES[1:])
        assert_sum(rows, STAGES)
    assert {stage: row.breaches for stage, row in rows.items() if row.breaches} == {
        "receive": 8,
        "total": 8,
    }
    assert (rows["total"].budget_ms, rows["total"].breach_stage) == (30 * minute, "receive")


def test_a_stalled_sink_shows_in_deliver_by_the_records_it_held(server):
    with Receiver().listening() as receiver, server.connect() as connection:
        connection.execute(f"""
            CREATE TABLE t (n int);
            INSERT INTO t VALUES (-1);
            CREATE SINK s FROM t INTO WEBHOOK (URL '{receiver.url}')""")
        for n in range(20):
            connection.execute(f"INSERT INTO t VALUES ({n})")
        latency(server, "s", 20)
        connection.execute(f"ALTER SINK s SET (LATENCY BUDGET = '{DELAY} s')")
        receiver.status = 503
        sent = now_ms()
        connection.execute("INSERT INTO t SELECT generate_series(100, 1099)")
        committed = now_ms()
        wait_for_error(server, "s", "503")
        time.sleep(DELAY + (committed - sent) / 1000)  # Longer than all the earlier stages.
        for _ in range(2):  # They are breaches already, however often that is asked.
            stalled = latency(server, "s", 20)["total"]
            assert (stalled.breaches, stalled.breach_stage) == (1000, "deliver")
        released = now_ms()
        receiver.status = 200
        wait_until_idle(server, "s")
        done = now_ms()
    rows = latency(server, "s", 1020)
    # One tick in 21 was held, but it had most of the records.
    for stage in ("deliver", "total"):
        assert_between(rows[stage].p50_ms, released - committed, done - sent)
    assert_between(sum(rows[stage].p50_ms for stage in STAGES), 0, committed - sent)
    assert_sum(rows, [*STAGES, "deliver"])
    assert (rows["total"].breaches, rows["total"].breach_stage) == (1000, "deliver")


def test_a_new_budget_leaves_a_sink_connected(server, postgres):
    target = PostgresTarget(server, postgres)
    server.execute(f"""CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1);
                       CREATE SINK s FROM t {target.into()} KEY (n)""")
    target.wait_for_rows([(1,)])
    backends = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
                  AND backend_type = 'client backend' AND query NOT LIKE 'SELECT %'"""
    before = set(postgres.query(backends))
    server.execute("ALTER SINK s SET (LATENCY BUDGET = '1 hour')")
    server.execute("INSERT INTO t VALUES (2)")
    target.wait_for_rows([(1,), (2,)])
    assert before & set(postgres.query(backends))
    assert latency(server, "s", 1)["total"].budget_ms == 3_600_000


def is_asleep(server):
    threads = Path(f"/proc/{server.process.pid}/task").iterdir()
    return all(process_status(thread.name)[0] in "SX" for thread in threads)


def test_a_slow_disk_shows_in_sync_and_then_in_queue(server, tmp_path, monkeypatch):
    server.execute("CREATE TABLE first (n int); CREATE TABLE second (n int)")
    gate = hold_next_sync(server, "log", tmp_path, monkeypatch)
    active = "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'INSERT%second%'"
    with ThreadPoolExecutor() as pool, server.connect() as watcher:
        sent = now_ms()
        inserts = [pool.submit(server.execute, "INSERT INTO first VALUES (1)")]
        with gate.open("wb"):
            held = now_ms()
            inserts.append(pool.submit(server.execute, "INSERT INTO second VALUES (1), (2)"))
            wait_for(lambda: watcher.execute(active).fetchall() and is_asleep(server))
            queued = now_ms()
            time.sleep(DELAY)
            released = now_ms()
        for insert in inserts:
            insert.result()
        done = now_ms()
    for name, records, stage, least, most in [
        ("first", 1, "sync", released - held, done - sent),
        ("second", 2, "queue", released - queued, done - held),
    ]:
        rows = latency(server, name, records)
        assert_between(rows[stage].p50_ms, least, most)
        assert_between(rows["total"].p50_ms, least, most)
        assert_between(sum(rows[s].p50_ms for s in STAGES if s != stage), 0, most - least)


def test_a_slow_subscriber_shows_in_deliver_and_spares_the_budget(server):
    server.execute("""CREATE TABLE t (n int);
                      CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t""")
    with server.connect(autocommit=False) as reader:
        reader.execute("DECLARE c CURSOR FOR SUBSCRIBE v")
        assert len(reader.execute("FETCH ALL c").fetchall()) == 1
        sent = now_ms()
        server.execute("INSERT INTO t VALUES (1), (2), (3)")
        committed = now_ms()
        time.sleep(DELAY)
        assert latency(server, "v", 3)["deliver"].records == 0
        asked = now_ms()
        assert len(reader.execute("FETCH ALL c").fetchall()) == 2
        done = now_ms()
        rows = latency(server, "v", 3, "deliver")
        server.execute("DROP MATERIALIZED VIEW v")
    for stage in ("deliver", "subscriber_total"):
        assert_between(rows[stage].p99_ms, asked - committed, done - sent)
    assert_between(rows["total"].p99_ms, 0, committed - sent)
    assert_sum(rows, ["total", "deliver"], "subscriber_total")


def test_a_costly_view_shows_in_compute(server):
    server.restart("--workers", "1")  # So that its CPU time cannot exceed the time that passes.
    server.execute("""CREATE TABLE t (n int);
                      CREATE MATERIALIZED VIEW v WITH (LATENCY BUDGET = '1 ms') AS
                      SELECT max(md5(i::text)) FROM t, generate_series(1, n) i""")
    sent = now_ms()
    server.execute("INSERT INTO t VALUES (100000)")
    took = now_ms() - sent
    ((cpu_seconds,),) = server.query("SELECT cpu_seconds FROM freshet_catalog.views")
    assert cpu_seconds > 0.005
    rows = latency(server, "v", 1)
    for stage in ("compute", "total"):
        assert_between(rows[stage].p50_ms, cpu_seconds * 900, took)
    slowest = max(STAGES, key=lambda stage: rows[stage].max_ms)
    assert (rows[slowest].breaches, rows["total"].breach_stage) == (1, slowest)


def test_postgres_counts_from_the_commit(server, postgres):
    postgres.execute("""CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
                        INSERT INTO a VALUES (0); CREATE PUBLICATION pub FOR ALL TABLES""")
    follow(server, postgres, then="CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM b")
    server.query_recent("SELECT * FROM a")
    server.execute("ALTER SOURCE pg PAUSE")
    sent = now_ms()
    postgres.execute("INSERT INTO a VALUES (1), (2), (3); INSERT INTO b VALUES (1)")
    committed = now_ms()
    time.sleep(DELAY)
    resumed = now_ms()
    server.execute("ALTER SOURCE pg RESUME")
    found = [latency(server, *count) for count in [("pg", 4), ("a", 3), ("b", 1), ("v", 1)]]
    for rows in found:
        assert_between(rows["receive"].p50_ms, resumed - committed, now_ms() - sent)
    server.execute("DROP SOURCE pg CASCADE")


def test_webhooks_and_generators(server):
    server.execute("""
        CREATE SOURCE hook (n int) FROM WEBHOOK BODY FORMAT JSON ARRAY;
        CREATE SOURCE g FROM LOAD GENERATOR NEXMARK (BATCH SIZE 100, UP TO 1) FOR ALL TABLES""")
    sent = now_ms()
    assert request(server, "/api/webhook/freshet/public/hook", '[{"n": 1}, {"n": 2}]')[0] == 200
    took = now_ms() - sent
    rows = latency(server, "hook", 2)
    assert rows["receive"].max_ms == 0
    assert 0 < rows["total"].max_ms <= took
    for name, records in [("g", 100), ("person", 2), ("auction", 6), ("bid", 92)]:
        latency(server, name, records)


def test_each_view_counts_a_record_once_through_a_replacement(server):
    server.execute("""CREATE TABLE t (n int);
                      CREATE MATERIALIZED VIEW v AS SELECT n FROM t;
                      CREATE MATERIALIZED VIEW both_ways AS SELECT n FROM v UNION ALL TABLE t;
                      CREATE SINK s FROM v INTO DISCARD""")
    server.execute("INSERT INTO t VALUES (1), (2)")
    server.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n + 10 AS n FROM t")
    server.execute("INSERT INTO t VALUES (3)")
    for name in ("t", "v", "both_ways", "s"):
        latency(server, name, 3)


def test_a_role_sees_only_what_it_may_use(server):
    server.execute("""CREATE TABLE mine (n int); CREATE TABLE theirs (n int);
                      CREATE ROLE reader LOGIN; GRANT SELECT ON mine TO reader""")
    with server.connect(user="reader") as connection:
        sql = "SELECT DISTINCT object FROM freshet_catalog.latency"
        assert connection.execute(sql).fetchall() == [("mine",)]
