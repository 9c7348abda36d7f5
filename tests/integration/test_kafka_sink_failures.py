"""A Kafka sink writes each change once, whatever becomes of its server and its topics."""

import json

import pytest

from harness import TIMEOUT, new_name
from kafka_sinks import (
    DEBEZIUM,
    create_sink,
    create_table,
    ids,
    read_topic,
    replay_debezium,
)
from sink_status import wait_for_error, wait_until_idle

pytestmark = pytest.mark.usefixtures("kafka_connection")


def test_crashes_repeat_nothing_though_another_transaction_hides_the_progress(
    server, kafka, progress_topic
):
    create_table(server)
    topic = create_sink(server, "t", DEBEZIUM)
    wait_until_idle(server, "out")
    other = kafka.producer({"transactional.id": new_name()})
    other.init_transactions(TIMEOUT)
    other.begin_transaction()
    other.produce(progress_topic, b"{}", b"another sink")
    other.flush(TIMEOUT)
    server.execute("UPDATE t SET v = 'hidden'")
    wait_until_idle(server, "out")
    server.crash_and_restart()
    server.execute("UPDATE t SET v = 'next'")
    wait_for_error(server, "out", "another sink's transaction")
    other.commit_transaction(TIMEOUT)
    for n in range(1, 3):
        wait_until_idle(server, "out")
        server.execute(f"INSERT INTO t VALUES ({n}, 'new')")
        server.crash_and_restart()
    wait_until_idle(server, "out")
    messages = read_topic(kafka, topic)
    assert len(messages) == 5
    assert [row["v"] for row in replay_debezium(messages).values()] == ["next", "new", "new"]


def test_the_same_timestamp_with_other_changes_stalls(server, kafka, progress_topic):
    create_table(server)
    topic = create_sink(server, "t")
    wait_until_idle(server, "out")
    server.execute("INSERT INTO t VALUES (1, '')")
    wait_until_idle(server, "out")
    server.kill()
    last = read_topic(kafka, progress_topic)[-1]
    record = json.loads(last.value())
    kafka.produce(progress_topic, [json.dumps(record | {"checksum": 1})], [last.key()])
    server.start()
    server.execute("INSERT INTO t VALUES (2, '')")
    wait_for_error(server, "out", "changes that this server does not have")
    kafka.produce(progress_topic, [last.value()], [last.key()])
    wait_until_idle(server, "out")
    assert ids(kafka, topic) == [0, 1, 2]
