"""A Kafka sink writes each change once, whatever becomes of its server and its topics."""

import json

import pytest

from harness import TIMEOUT
from kafka_sinks import (
    DEBEZIUM,
    create_sink,
    ids,
    new_name,
    prepare_server,
    read_topic,
    replay_debezium,
    wait_for_trouble,
    wait_until_written,
)


@pytest.fixture
def progress(server, kafka):
    return prepare_server(server, kafka)


def test_crashes_repeat_nothing_though_another_transaction_hides_the_progress(
    server, kafka, progress
):
    topic = create_sink(server, "t", DEBEZIUM)
    wait_until_written(server)
    other = kafka.producer({"transactional.id": new_name()})
    other.init_transactions(TIMEOUT)
    other.begin_transaction()
    other.produce(progress, b"{}", b"another sink")
    other.flush(TIMEOUT)
    server.execute("UPDATE t SET v = 'hidden'")
    wait_until_written(server)
    server.crash_and_restart()
    server.execute("UPDATE t SET v = 'next'")
    assert wait_for_trouble(server, "another sink's transaction") == "stalled"
    other.commit_transaction(TIMEOUT)
    for n in range(1, 3):
        wait_until_written(server)
        server.execute(f"INSERT INTO t VALUES ({n}, 'new')")
        server.crash_and_restart()
    wait_until_written(server)
    messages = read_topic(kafka, topic)
    assert len(messages) == 5
    assert [row["v"] for row in replay_debezium(messages).values()] == ["next", "new", "new"]


def test_the_same_timestamp_with_other_changes_stalls(server, kafka, progress):
    topic = create_sink(server, "t")
    wait_until_written(server)
    server.execute("INSERT INTO t VALUES (1, '')")
    wait_until_written(server)
    server.kill()
    last = read_topic(kafka, progress)[-1]
    record = json.loads(last.value())
    kafka.produce(progress, [json.dumps(record | {"checksum": 1})], [last.key()])
    server.start()
    server.execute("INSERT INTO t VALUES (2, '')")
    wait_for_trouble(server, "changes that this server does not have")
    kafka.produce(progress, [last.value()], [last.key()])
    wait_until_written(server)
    assert ids(kafka, topic) == [0, 1, 2]
