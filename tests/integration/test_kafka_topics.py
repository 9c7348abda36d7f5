"""Where a source reads in its topic, and what it does when the topic changes under it."""

import psycopg
import pytest

from harness import TIMEOUT, free_port, new_name, wait_for

VALUES = "SELECT text::int FROM s ORDER BY 1"


def numbers(*bounds):
    return [str(n) for n in range(*bounds)]


def rows(*bounds):
    return [(n,) for n in range(*bounds)]


def test_partitions_and_their_progress(server, kafka, create_source):
    topic = kafka.create_topic(3)
    kafka.produce(topic, numbers(3), partition=0)
    kafka.produce(topic, [*numbers(3, 7), b"\xff"], partition=2)
    create_source("s", topic, "FORMAT TEXT")
    for _ in range(2):
        assert server.query_recent(VALUES) == rows(7)
        assert server.query(
            """SELECT schema, name, type, status, error, messages, dead_letters, lag_messages
               FROM freshet_catalog.sources"""
        ) == [("public", "s", "kafka", "running", None, 8, 1, 0)]
        assert server.query(
            """SELECT source, kafka_partition, next_offset, end_offset, lag_messages
               FROM freshet_catalog.partitions ORDER BY 2"""
        ) == [("s", 0, 3, 3, 0), ("s", 1, 0, 0, 0), ("s", 2, 5, 5, 0)]
        server.crash_and_restart()


def test_real_time_recency_sees_every_acknowledged_record(server, kafka, create_source):
    topic = kafka.create_topic(3)
    create_source("s", topic, "FORMAT TEXT")
    server.execute("CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM s")
    server.execute("CREATE VIEW v AS SELECT * FROM m")
    with server.connect() as connection:
        connection.execute("SET real_time_recency = true")
        for turn in range(1, 21):
            kafka.produce(topic, numbers(500), partition=turn % 3)
            assert connection.execute("SELECT * FROM v").fetchall() == [(500 * turn,)]


def test_a_source_starts_when_its_transaction_commits(server, kafka, kafka_connection):
    topic = kafka.create_topic()
    kafka.produce(topic, numbers(5))
    ddl = f"""CREATE SOURCE s FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT TEXT;
              CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s;"""
    assert server.psql(f"BEGIN; {ddl} SELECT * FROM v; ROLLBACK; BEGIN; {ddl} COMMIT") == "0\n"
    assert server.query_recent("SELECT * FROM v") == [(5,)]


def test_start_timestamp(server, kafka, create_source):
    topic = kafka.create_topic(2)
    for n, partition in enumerate([1, 0, 0, 0]):
        kafka.produce(topic, [str(n)], partition=partition, timestamp=1000 * (n + 1))
    create_source("s", topic, "FORMAT TEXT", start="TIMESTAMP 3000")
    assert server.query_recent(VALUES) == rows(2, 4)
    server.kill()
    kafka.produce(topic, ["4"], partition=1, timestamp=1)
    server.start()
    assert server.query_recent(VALUES) == rows(2, 5)
    kafka.produce(topic, ["5"], partition=0)
    create_source("last_hour", topic, "FORMAT TEXT", start="TIMESTAMP -3600000")
    assert server.query_recent("SELECT * FROM last_hour") == [("5",)]


def test_start_offset_and_an_added_partition(server, kafka, create_source):
    topic = kafka.create_topic()
    kafka.produce(topic, numbers(3))
    create_source("s", topic, "FORMAT TEXT", start="OFFSET (2)")
    assert server.query_recent(VALUES) == rows(2, 3)
    kafka.grow_topic(topic, 2)
    kafka.produce(topic, numbers(3, 7), partition=1)
    wait_for(lambda: server.query(VALUES) == rows(2, 7))
    kafka.grow_topic(topic, 3)
    kafka.produce(topic, ["7"], partition=2)
    assert server.query_recent(VALUES) == rows(2, 8)


def test_start_offset_past_the_end(server, kafka, create_source):
    topic = kafka.create_topic()
    create_source("s", topic, "FORMAT TEXT", start="OFFSET (2)")
    server.wait_for_source("s", "stalled", "START OFFSET 2 is past the end")
    kafka.produce(topic, numbers(4))
    assert server.query_recent(VALUES) == rows(2, 4)


def test_transactions(server, kafka, create_source):
    topic = kafka.create_topic()
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions(TIMEOUT)

    def begin(values):
        producer.begin_transaction()
        for value in values:
            producer.produce(topic, value)
        assert producer.flush(TIMEOUT) == 0

    begin(numbers(2))
    producer.commit_transaction(TIMEOUT)
    begin(numbers(100, 103))
    producer.abort_transaction(TIMEOUT)
    begin(numbers(2, 4))  # The broker takes these only after it has written both markers.
    create_source("s", topic, "FORMAT TEXT")
    assert server.query_recent(VALUES) == rows(2)
    producer.commit_transaction(TIMEOUT)
    begin(["200"])
    producer.abort_transaction(TIMEOUT)
    progress = "SELECT next_offset, lag_messages FROM freshet_catalog.partitions"
    wait_for(lambda: server.query(progress) == [(12, 0)])
    server.crash_and_restart()
    assert server.query_recent(VALUES) == rows(4)
    create_source("later", topic, "FORMAT TEXT")
    assert server.query_recent("SELECT count(*) FROM later") == [(4,)]


def test_aged_topic(server, kafka, create_source):
    topic = kafka.create_topic(2)
    kafka.produce(topic, numbers(100), partition=0)
    kafka.produce(topic, numbers(40), partition=1)
    kafka.delete_records(topic, 0, 90)
    kafka.delete_records(topic, 1, 40)
    create_source("s", topic, "FORMAT TEXT")
    assert server.query_recent(VALUES) == rows(90, 100)


def test_records_deleted_before_they_were_read(server, kafka, create_source):
    topic = kafka.create_topic()
    kafka.produce(topic, numbers(2))
    create_source("s", topic, "FORMAT TEXT")
    assert server.query_recent(VALUES) == rows(2)
    server.stop()
    kafka.produce(topic, numbers(2, 8))
    kafka.delete_records(topic, 0, 5)
    server.start()
    server.wait_for_source("s", "stalled", "offsets 2 to 4 of partition 0")
    server.execute("ALTER SOURCE s SKIP")
    assert server.query_recent(VALUES) == rows(2) + rows(5, 8)


def test_a_source_whose_topic_is_deleted_can_be_dropped(server, kafka, topic, create_source):
    kafka.produce(topic, numbers(2))
    create_source("s", topic, "FORMAT TEXT")
    assert server.query_recent(VALUES) == rows(2)
    server.restart()  # Now it reads its last record back, with its other client.
    assert server.query_recent(VALUES) == rows(2)
    kafka.delete_topic(topic)
    server.wait_for_source("s", "stalled", "does not exist")
    server.execute("DROP SOURCE s")
    wait_for(lambda: not server.threads("rdk:main"))


@pytest.mark.parametrize(("while_stopped", "count"), [(True, 9), (True, 3), (False, 9), (False, 6)])
def test_recreated_topic(server, kafka, create_source, while_stopped, count):
    topic = kafka.create_topic()
    kafka.produce(topic, numbers(6))
    create_source("s", topic, "FORMAT TEXT")
    assert server.query_recent(VALUES) == rows(6)
    if while_stopped:
        server.stop()
    kafka.delete_topic(topic)
    if count == 6:  # The offsets will match, so only the topic's absence can make the source look.
        server.wait_for_source("s", "stalled", "does not exist")
    kafka.create_topic(name=topic)
    kafka.produce(topic, numbers(100, 100 + count))
    if while_stopped:
        server.start()
    with pytest.raises(psycopg.OperationalError, match=f'"{topic}" has been recreated'):
        server.query_recent(VALUES)
    server.wait_for_source("s", "stalled", topic)
    assert server.query(VALUES) == rows(6)


def test_topic_recreated_under_a_steady_stream(server, kafka, create_source):
    topic = kafka.create_topic()
    create_source("s", topic, "FORMAT TEXT")
    for n in range(20):
        kafka.produce(topic, [str(n)])
        assert server.query_recent(VALUES) == rows(n + 1)
    producer = kafka.producer()
    producer.list_topics(timeout=TIMEOUT)  # Connected, so that the new topic fills at once.
    kafka.delete_topic(topic)
    kafka.create_topic(name=topic)
    for value in numbers(100, 150):
        producer.produce(topic, value)
    assert producer.flush(TIMEOUT) == 0
    server.wait_for_source("s", "stalled", topic)
    assert server.query(VALUES) == rows(20)


def test_topic_that_does_not_exist_yet(server, kafka, kafka_connection):
    topic, notices = new_name(), []
    with server.connect() as connection:
        connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        connection.execute(f"CREATE SOURCE s FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT TEXT")
    assert notices == [f'Kafka topic "{topic}" does not exist']
    assert server.wait_for_source("s", "stalled", notices[0]) == notices[0]
    kafka.create_topic(name=topic)
    kafka.produce(topic, numbers(3))
    assert server.query_recent(VALUES) == rows(3)


def test_unreachable_broker(server):
    address = f"127.0.0.1:{free_port()}"
    create = f"CREATE CONNECTION k TO KAFKA (BROKER '{address}')"
    with pytest.raises(psycopg.errors.ConnectionFailure, match=f"{address}.*refused") as raised:
        server.execute(create)
    assert "VALIDATE = false" in raised.value.diag.message_hint
    server.execute(f"{create} WITH (VALIDATE = false)")
    server.execute("CREATE SOURCE s FROM KAFKA CONNECTION k (TOPIC 't') FORMAT TEXT")
    assert server.query(VALUES) == []
    server.execute("DROP CONNECTION k CASCADE")
    assert server.query("SELECT * FROM freshet_catalog.sources") == []
