"""Where watermarks come from: Kafka partitions, webhooks and generators."""

import json
import random
import signal
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from harness import wait_for
from web_client import request

DAY = datetime(2031, 3, 1, tzinfo=UTC)
NOW = "2031-03-02 00:00:00+00"
CLOCK = ("--test-clock", NOW)
COLUMNS = "s (at timestamptz, WATERMARK FOR at AS at - INTERVAL '5 seconds')"
STATUS = """SELECT watermark, late_messages, future_messages, dead_letters
            FROM freshet_catalog.sources WHERE name = 's'"""
MINUTES = """CREATE MATERIALIZED VIEW minutes AS
             SELECT window_start, count(*) FROM TUMBLE(s, at, INTERVAL '1 minute')
             GROUP BY 1 EMIT ON WINDOW CLOSE"""
LETTERS = """SELECT reason, kafka_partition, kafka_offset, convert_from(value, 'UTF8')
             FROM freshet_catalog.dead_letters ORDER BY 2, 3"""


def at(clock):
    return datetime.fromisoformat(f"2031-03-01T{clock}+00:00")


def event(time):
    return json.dumps({"at": (at(time) if isinstance(time, str) else time).isoformat()})


@pytest.fixture
def server(server):
    server.start_over_at(NOW)
    return server


def watermark(server):
    server.query_recent("SELECT count(*) FROM s")
    return server.query(STATUS)[0][0]


def test_idle_partition(server, kafka, create_source):
    topic = kafka.create_topic(2)
    kafka.produce(topic, [event("10:00:20"), event("10:01:30")], partition=0)
    create_source(COLUMNS, topic)
    server.execute(MINUTES)
    assert watermark(server) is None
    server.execute("SET test_clock = '+59 seconds'")
    assert watermark(server) is None

    # Partition 0 stays active, and 1 goes idle with no record to prompt it.
    kafka.produce(topic, [event("10:01:30")], partition=0)
    assert watermark(server) is None
    server.execute("SET test_clock = '+1 second'")
    assert wait_for(lambda: server.query("SELECT * FROM minutes")) == [(at("10:00"), 1)]
    assert watermark(server) == at("10:01:25")

    # Once it speaks it counts again, but cannot take the watermark back.
    kafka.produce(topic, [event("10:01:26")], partition=1)
    assert watermark(server) == at("10:01:25")
    kafka.produce(topic, [event("10:05:00")], partition=0)
    assert watermark(server) == at("10:01:25")
    server.execute("SET test_clock = '+1 minute'")
    assert watermark(server) == at("10:04:55")
    assert server.query("SELECT count FROM minutes ORDER BY window_start") == [(1,), (3,)]


def test_a_backlog_in_idle_partitions(server, kafka, create_source):
    """Each gets more than one delivery holds, so one is read while the other still seems idle."""
    topic = kafka.create_topic(2)
    kafka.produce(topic, [event("09:00:00")], partition=0)
    create_source(COLUMNS, topic)
    assert watermark(server) is None
    server.execute("SET test_clock = '+1 minute'")
    assert watermark(server) == at("08:59:55")
    backlog = [event(at("10:00") + timedelta(seconds=i)) for i in range(18_001)]
    server.process.send_signal(signal.SIGSTOP)
    try:
        for partition in range(2):
            kafka.produce(topic, backlog, partition=partition)
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait_for(lambda: server.query("SELECT count(*) > 1 FROM s")[0][0])
    assert watermark(server) == at("14:59:55")
    assert server.query(STATUS)[0][1:] == (0, 0, 0)


def test_late_and_future_rows_across_restarts(server, kafka, create_source):
    topic = kafka.create_topic(2)
    kafka.produce(topic, [event("10:00:30")], partition=0)
    kafka.produce(topic, [event("10:00:10")], partition=1)
    create_source(COLUMNS, topic, "FORMAT JSON WITH (ON ERROR = STOP, MAX FUTURE '1 hour')")
    assert watermark(server) == at("10:00:05")
    server.crash_and_restart(*CLOCK)
    late, future = event("10:00:04.999"), event(DAY + timedelta(hours=26))
    kafka.produce(topic, [late, future, event("10:00:05")], partition=1)
    assert watermark(server) == at("10:00:05")
    assert server.query(LETTERS) == [("late", 1, 1, late), ("future", 1, 2, future)]

    # Partition 0's time has survived, and so have the counts.
    server.execute("ALTER SOURCE s SET (MAX FUTURE = '1 day', ON ERROR = SKIP)")
    server.restart(*CLOCK)
    kafka.produce(topic, [future, "{}"], partition=1)
    assert watermark(server) == at("10:00:25")
    assert server.query(STATUS)[0][1:] == (1, 1, 3)
    assert server.query(LETTERS)[2] == ("decode", 1, 5, "{}")

    # A new partition holds the watermark back until it speaks or is idle.
    kafka.grow_topic(topic, 3)
    assert watermark(server) == at("10:00:25")
    kafka.produce(topic, [event("11:00:00")], partition=0)
    assert watermark(server) == at("10:00:25")
    server.execute("ALTER SOURCE s SET (IDLE TIMEOUT = '0')")
    assert watermark(server) == DAY + timedelta(hours=26, seconds=-5)


def test_a_shard_waits_only_for_its_own_partitions(server, kafka, create_source):
    topic = kafka.create_topic(2)
    kafka.produce(topic, ["{}"], partition=1, timestamp=1000)
    server.execute(f"""CREATE SOURCE s (WATERMARK FOR at AS at)
        FROM KAFKA CONNECTION k (TOPIC '{topic}', SHARD 1 OF 2) FORMAT JSON
        INCLUDE TIMESTAMP AS at""")
    assert watermark(server) == datetime.fromtimestamp(1, UTC)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="append-only"):
        create_source(
            "u (id int PRIMARY KEY, at date, WATERMARK FOR at AS at)",
            topic,
            "FORMAT JSON ENVELOPE UPSERT",
        )


def test_a_days_backlog(server, kafka, kafka_connection):
    """Partition 1 has wide records, so left alone partition 0 would be most of a day ahead."""
    sizes = [(576_000, 0), (2880, 30_000), (24, 0), (0, 0)]
    topic = kafka.create_topic(len(sizes))
    producer = kafka.producer({"queue.buffering.max.messages": 600_000, "linger.ms": 20})
    start = int(DAY.timestamp() * 1000)
    for partition, (count, width) in enumerate(sizes):
        for i in range(count):
            time = start + i * 86_400_000 // count
            producer.produce(topic, b"%d" % time, b" " * width, partition=partition)
    assert producer.flush(60) == 0
    # With no idle time-out, only their backlog keeps partitions from being passed.
    server.execute(f"""
        CREATE SOURCE s (at timestamptz, WATERMARK FOR at AS at)
          FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT CSV
          WITH (IDLE TIMEOUT '0', EPOCH UNIT 'ms', RETAIN ROWS FOR '0');
        CREATE MATERIALIZED VIEW seen AS SELECT count(*) FROM s;
        {MINUTES}""")
    in_open_windows = []

    def read_so_far():
        sql = "SELECT count, (SELECT coalesce(sum(count), 0) FROM minutes) FROM seen"
        seen, closed = server.query(sql)[0]
        in_open_windows.append(seen - closed)
        return seen

    wait_for(read_so_far, lambda seen: seen > 50_000)
    server.execute("ALTER SOURCE s PAUSE")  # Most likely while partition 0 is held back.
    server.execute("ALTER SOURCE s RESUME")
    wait_for(read_so_far, lambda seen: seen == sum(count for count, _ in sizes))
    closed = server.query_recent("SELECT count(*), min(count), max(count) FROM minutes")
    assert closed == [(24 * 60 - 1, 402, 403)]
    assert server.query(STATUS)[0][1:] == (0, 0, 0)
    assert max(in_open_windows) < 300_000


def test_disorder_and_crashes(server, kafka, postgres, create_source):
    """Each event is a row or a late letter, and closed windows are PostgreSQL's over the rows."""
    rng = random.Random(1)
    topic = kafka.create_topic(3)
    create_source(COLUMNS, topic, "FORMAT JSON INCLUDE PARTITION AS p, OFFSET AS o")
    server.execute(MINUTES)
    sent, punctual = [[], [], []], set()
    for minute in range(12):
        for p, times in enumerate(sent):
            first = len(times)
            for second in sorted(rng.sample(range(60), rng.randint(1, 20))):
                delay = rng.choice([0, 0, 0, 4, 30, 200])
                time = DAY + timedelta(minutes=minute, seconds=second - delay)
                if not times or time >= max(times) - timedelta(seconds=5):
                    punctual.add((p, len(times)))
                times.append(time)
            kafka.produce(topic, [event(time) for time in times[first:]], partition=p)
        if minute % 4 == 2:
            server.crash_and_restart(*CLOCK)
        elif minute % 2:
            watermark(server)
    final = min(map(max, sent)) - timedelta(seconds=5)
    assert watermark(server) == final
    rows = server.query("SELECT p, o FROM s")
    late = [(p, o) for _, p, o, _ in server.query(LETTERS)]
    assert late and punctual <= set(rows)
    assert sorted(rows + late) == [
        (p, o) for p, times in enumerate(sent) for o in range(len(times))
    ]
    assert server.query("SELECT * FROM minutes ORDER BY 1") == postgres.query(
        """SELECT date_trunc('minute', t), count(*) FROM unnest(%s::timestamptz[]) t
           WHERE date_trunc('minute', t) + INTERVAL '1 minute' <= %s GROUP BY 1 ORDER BY 1""",
        [[sent[p][o] for p, o in rows], final],
    )


def test_webhook(server):
    def post(*rows):
        return request(server, "/api/webhook/freshet/public/s", f"[{','.join(rows)}]")[0]

    server.execute(f"CREATE SOURCE {COLUMNS} FROM WEBHOOK BODY FORMAT JSON ARRAY")
    assert post(event("10:00:10"), event("09:00:00")) == 200
    assert post(event("12:00:00"), event("09:00:00"), "{}") == 400
    assert post(event("10:00:06")) == 200
    server.crash_and_restart(*CLOCK)
    late, future = event("10:00:04"), event(DAY + timedelta(days=3))
    assert post(late, event("10:00:05"), future) == 200
    assert server.query(STATUS) == [(at("10:00:05"), 1, 1, 2)]
    assert server.query(LETTERS) == [("late", 0, 0, late), ("future", 0, 2, future)]
    assert server.query("SELECT count(*) FROM s") == [(4,)]


def test_generators(server):
    server.execute("""
        CREATE SOURCE n FROM LOAD GENERATOR NEXMARK (BATCH SIZE 10, AS OF 200, UP TO 200)
          FOR TABLES (bid AS s);
        CREATE MATERIALIZED VIEW closed AS
          SELECT window_end, count(*) FROM TUMBLE(s, date_time, INTERVAL '1 minute')
          GROUP BY 1 EMIT ON WINDOW CLOSE""")
    last = "SELECT max(date_time)::timestamptz FROM s"
    assert [(watermark(server),)] == server.query(last)
    expected = """SELECT date_trunc('minute', date_time) + INTERVAL '1 minute', count(*)
                  FROM s GROUP BY 1 ORDER BY 1"""
    windows = server.query(expected)
    assert len(windows) >= 4
    assert server.query("SELECT * FROM closed ORDER BY 1") == windows[:-1]
