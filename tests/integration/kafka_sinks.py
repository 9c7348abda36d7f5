"""Reading back what Kafka sinks wrote."""

import contextlib
import json
from collections import Counter

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from harness import TIMEOUT, new_name

UPSERT = "KEY (id) FORMAT JSON ENVELOPE UPSERT"
DEBEZIUM = "KEY (id) FORMAT JSON ENVELOPE DEBEZIUM"
CHANGES = "FORMAT JSON ENVELOPE CHANGES"


def create_table(server):
    """A table `t` with one row, whose id is 0."""
    server.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (0, '')")


def create_sink(server, relation, clauses=UPSERT, topic=None, options="", name="out"):
    """On the connection `k`. Returns the topic."""
    topic = topic or new_name()
    server.execute(f"""CREATE SINK {name} FROM {relation}
                       INTO KAFKA CONNECTION k (TOPIC '{topic}' {options}) {clauses}""")
    return topic


def read_topic(kafka, topic, isolation="read_committed"):
    """All that the topic holds, once its transactions have ended, in order for each partition."""
    config = {"bootstrap.servers": kafka.address, "group.id": "test", "enable.auto.commit": False}
    config |= {"enable.partition.eof": True, "fetch.wait.max.ms": 10}

    def consumer(level):
        return contextlib.closing(Consumer(config | {"isolation.level": level}))

    with consumer("read_uncommitted") as asking:
        numbers = asking.list_topics(topic, TIMEOUT).topics[topic].partitions
        partitions = [TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers]
        ends = {p.partition: asking.get_watermark_offsets(p, TIMEOUT)[1] for p in partitions}
    messages = []
    with consumer(isolation) as reading:
        reading.assign(partitions)
        while ends:
            message = reading.poll(2 * TIMEOUT)
            assert message is not None, f"partitions {list(ends)} did not reach their ends"
            if not message.error():
                messages.append(message)
                continue
            assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
            if message.offset() >= ends.get(message.partition(), 0):
                ends.pop(message.partition(), None)
    return messages


def timestamp(message):
    return int(dict(message.headers())["freshet-timestamp"])


def parsed(messages):
    """JSON keys and values. A tombstone's value is None."""
    parts = ((message.key(), message.value()) for message in messages)
    assert b"null" not in [message.value() for message in messages]
    return [tuple(None if part is None else json.loads(part) for part in pair) for pair in parts]


def ids(kafka, topic):
    return [key["id"] for key, _ in parsed(read_topic(kafka, topic))]


def replay_debezium(messages):
    """The rows by id. Each event must follow from the last, so none can be lost or repeated."""
    rows, seen = {}, Counter()
    for message, (key, event) in zip(messages, parsed(messages), strict=True):
        assert event["before"] == rows.pop(key["id"], None), (message.offset(), event)
        assert timestamp(message) == event["ts_ms"] > seen[key["id"]]
        seen[key["id"]] = event["ts_ms"]
        if event["after"]:
            rows[key["id"]] = event["after"]
    return rows
