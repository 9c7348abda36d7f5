"""A Kafka sink writes each change once, whatever becomes of its server and its topics."""

import json
import shutil

import pytest

from harness import TIMEOUT, Server, wait_for
from kafka_sinks import (
    CHANGES,
    DEBEZIUM,
    create_sink,
    new_name,
    parsed,
    read_topic,
    replay_debezium,
    sink_state,
    wait_for_trouble,
    wait_until_written,
)


@pytest.fixture
def progress(server, kafka):
    """The progress topic of the connection `k`. The server also gets a table `t`."""
    name = new_name()
    server.execute(f"""
        CREATE CONNECTION k TO KAFKA (BROKER '{kafka.address}', PROGRESS TOPIC '{name}');
        CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (0, '')""")
    return name


def ids(kafka, topic):
    return [key["id"] for key, _ in parsed(read_topic(kafka, topic))]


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


def test_a_large_tick_spans_transactions_and_arrives_whole(server, kafka, progress):
    server.execute("""CREATE VIEW wide AS SELECT n, repeat(md5(n::text), 250) AS v
                      FROM generate_series(1, 9000) n""")
    topic = create_sink(server, "wide", CHANGES)
    server.execute(f"""
        CREATE SOURCE s (n int, v text) FROM KAFKA CONNECTION k (TOPIC '{topic}') {CHANGES};
        CREATE MATERIALIZED VIEW size AS SELECT count(*), sum(n), sum(length(v)) AS bytes FROM s""")
    messages = "SELECT messages FROM freshet_catalog.sinks"
    wait_for(lambda: server.query(messages)[0][0])
    server.crash_and_restart()
    size = wait_for(lambda: server.query("SELECT * FROM size")[0], lambda row: row[0])
    assert size == (9000, 9000 * 9001 // 2, 9000 * 8000)
    positions = {json.loads(record.value())["position"] for record in read_topic(kafka, progress)}
    assert len(positions - {0}) >= 2


def test_copies_of_a_server_do_not_take_turns(server, kafka, progress, tmp_path):
    topic = create_sink(server, "t")
    wait_until_written(server)

    def copy(name):
        (tmp_path / name).mkdir()
        twin = Server(tmp_path / name)
        server.stop()
        shutil.copytree(server.data_dir, twin.data_dir)
        server.start()
        wait_until_written(server)
        return twin

    stale = copy("stale")
    server.execute("INSERT INTO t VALUES (1, '')")
    wait_until_written(server)
    current = None
    try:
        stale.start()
        wait_for_trouble(stale, "changes that this server does not have")
        server.execute("INSERT INTO t VALUES (2, '')")
        wait_until_written(server)
        assert server.query("SELECT retries FROM freshet_catalog.sinks") == [(0,)]
        stale.stop()

        current = copy("current")
        current.start()
        wait_until_written(current)
        server.execute("INSERT INTO t VALUES (-1, '')")
        wait_for_trouble(server, "another server has taken over")
        current.execute("INSERT INTO t VALUES (3, '')")
        wait_until_written(current)
        assert current.query("SELECT retries FROM freshet_catalog.sinks") == [(0,)]
        assert sink_state(server)[0] == "stalled"
    finally:
        stale.close()
        if current:
            current.close()
    assert ids(kafka, topic) == [0, 1, 2, 3]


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


def test_lost_topics_are_not_quietly_made_again(server, kafka, progress):
    topic = create_sink(server, "t")
    wait_until_written(server)
    server.stop()
    kafka.delete_topic(topic)
    kafka.delete_topic(progress)
    server.start()
    wait_for_trouble(server, f'"{topic}" does not exist')
    kafka.create_topic(name=topic)
    kafka.create_topic(name=progress)
    assert wait_for_trouble(server, "has lost this sink's last record") == "stalled"
