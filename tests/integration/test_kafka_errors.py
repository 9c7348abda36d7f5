"""Records that cannot be decoded: dead letters, ON ERROR = STOP, and ALTER SOURCE."""

from datetime import UTC, datetime

import psycopg
import pytest

POISONED = ['{"n":2}', "{oops", '{"n":5}']
SUM = "SELECT sum(n) FROM s"
LETTERS = "SELECT source, kafka_partition, kafka_offset FROM freshet_catalog.dead_letters"


@pytest.fixture
def topic(kafka):
    name = kafka.create_topic()
    kafka.produce(name, POISONED, keys=["a", "b", "c"])
    return name


def test_poison_message(server, topic, create_source):
    before = datetime.now(UTC)
    create_source("s (n int)", topic)
    assert server.query_recent(SUM) == [(7,)]
    everything = """SELECT source, kafka_partition, kafka_offset, key, value, reason, received_at,
                           error FROM freshet_catalog.dead_letters"""
    (letter,) = server.query(everything)
    assert letter[:6] == ("s", 0, 1, b"b", b"{oops", "decode")
    assert before <= letter[6] <= datetime.now(UTC)
    assert "JSON" in letter[7]
    for restart in [server.crash_and_restart, server.restart]:
        restart()
        assert server.query_recent(everything) == [letter]
        assert server.query(SUM) == [(7,)]


def test_dead_letters_feed_a_view_and_go_with_their_source(server, kafka, topic, create_source):
    create_source("s (n int)", topic)
    assert server.query_recent(LETTERS) == [("s", 0, 1)]
    server.execute(
        """CREATE MATERIALIZED VIEW v AS
           SELECT source, count(*) FROM freshet_catalog.dead_letters GROUP BY 1"""
    )
    create_source("other (n int)", topic)
    kafka.produce(topic, ["[]"])
    assert server.query_recent("SELECT * FROM v ORDER BY 1") == [("other", 2), ("s", 2)]
    server.execute("CHECKPOINT")
    server.execute("DROP SOURCE s")
    for _ in range(2):
        assert server.query("SELECT * FROM v") == [("other", 2)]
        assert sorted(server.query(LETTERS)) == [("other", 0, 1), ("other", 0, 3)]
        server.crash_and_restart()
    create_source("s (n int)", topic)
    assert server.query_recent("SELECT * FROM v ORDER BY 1") == [("other", 2), ("s", 2)]


def test_stop_and_skip(server, kafka, topic, create_source):
    kafka.produce(topic, ['{"n":"x"}', '{"n":10}'])
    create_source("s (n int)", topic, "FORMAT JSON WITH (ON ERROR = STOP)")
    for offset, total in [(1, 2), (3, 7)]:
        for _ in range(2):
            with pytest.raises(psycopg.OperationalError, match=f"offset {offset} of partition 0"):
                server.query_recent(SUM)
            assert server.query(SUM) == [(total,)]
            server.crash_and_restart()
        server.wait_for_source("s", "stalled", "ALTER SOURCE ... SKIP")
        server.execute("ALTER SOURCE s SKIP")
    assert server.query_recent(SUM) == [(17,)]
    assert sorted(server.query(LETTERS)) == [("s", 0, 1), ("s", 0, 3)]
    with pytest.raises(psycopg.OperationalError, match="nothing to skip"):
        server.execute("ALTER SOURCE s SKIP")


def test_pause_and_resume(server, kafka, topic, create_source):
    create_source("s (n int)", topic)
    server.execute(f"CREATE MATERIALIZED VIEW v AS {SUM}")
    assert server.query_recent("SELECT * FROM v") == [(7,)]
    server.execute("ALTER SOURCE s PAUSE")
    kafka.produce(topic, ['{"n":10}'])
    create_source("control (n int)", topic)
    for _ in range(2):
        assert server.query_recent("SELECT sum(n) FROM control") == [(17,)]
        assert server.wait_for_source("s", "paused") is None
        assert server.query("SELECT * FROM v") == [(7,)]
        server.crash_and_restart()
    with pytest.raises(psycopg.OperationalError, match='source "s" is paused'):
        server.query_recent("SELECT * FROM v")
    server.execute("ALTER SOURCE s RESUME")
    assert server.query_recent("SELECT * FROM v") == [(17,)]


def test_pausing_with_records_in_flight_loses_and_doubles_nothing(server, kafka, create_source):
    topic = kafka.create_topic(3)
    create_source("s (n int)", topic)
    producer = kafka.producer({"enable.idempotence": True})
    for turn in range(5):
        assert server.query_recent("SELECT count(*) FROM s") == [(5000 * turn,)]
        for n in range(5000 * turn, 5000 * (turn + 1)):
            producer.produce(topic, f'{{"n":{n}}}', partition=n % 3)
        server.execute("ALTER SOURCE s PAUSE")
        server.execute("ALTER SOURCE s RESUME")
        assert producer.flush(60) == 0
    assert server.query_recent("SELECT count(*), count(DISTINCT n) FROM s") == [(25000, 25000)]


def test_new_options_apply_to_the_records_not_yet_read(server, kafka, create_source):
    topic = kafka.create_topic()
    kafka.produce(topic, ['{"at":1000}', "{oops", '{"at":2000}'])
    create_source("s (at timestamptz)", topic, "FORMAT JSON WITH (ON ERROR STOP, EPOCH UNIT 's')")
    server.wait_for_source("s", "stalled", "offset 1 of partition 0")
    sql = "SELECT extract(epoch FROM at) FROM s ORDER BY 1"
    server.execute("ALTER SOURCE s SET (ON ERROR = SKIP, EPOCH UNIT = 'ms')")
    for _ in range(2):
        assert server.query_recent(sql) == [(2,), (1000,)]
        assert server.query(LETTERS) == [("s", 0, 1)]
        server.crash_and_restart()
