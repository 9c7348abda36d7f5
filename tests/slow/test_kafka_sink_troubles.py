"""A Kafka sink with a tick too large for a transaction, a twin, or no topics."""

import json
import shutil

import pytest

from harness import Server, wait_for
from kafka_sinks import (
    CHANGES,
    create_sink,
    ids,
    prepare_server,
    read_topic,
    sink_state,
    wait_for_trouble,
    wait_until_written,
)


@pytest.fixture
def progress(server, kafka):
    return prepare_server(server, kafka)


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
