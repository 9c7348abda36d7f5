"""A Kafka sink with a tick too large for a transaction, a twin, or no topics."""

import json

import pytest

from directories import running, twin_of
from harness import wait_for
from kafka_sinks import (
    CHANGES,
    create_sink,
    create_table,
    ids,
    read_topic,
)
from sink_status import sink_row, wait_for_error, wait_until_idle

pytestmark = pytest.mark.usefixtures("kafka_connection")


def test_a_large_tick_spans_transactions_and_arrives_whole(server, kafka, progress_topic):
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
    records = read_topic(kafka, progress_topic)
    positions = {json.loads(record.value())["position"] for record in records}
    assert len(positions - {0}) >= 2


def test_copies_of_a_server_do_not_take_turns(server, kafka):
    create_table(server)
    topic = create_sink(server, "t")
    wait_until_idle(server, "out")

    def copy(name):
        server.stop()
        twin = twin_of(server, name)
        server.start()
        wait_until_idle(server, "out")
        return twin

    stale = copy("stale")
    server.execute("INSERT INTO t VALUES (1, '')")
    wait_until_idle(server, "out")
    with running(stale):
        wait_for_error(stale, "out", "changes that this server does not have")
        server.execute("INSERT INTO t VALUES (2, '')")
        wait_until_idle(server, "out")
        assert server.query("SELECT retries FROM freshet_catalog.sinks") == [(0,)]
    with running(copy("current")) as current:
        wait_until_idle(current, "out")
        server.execute("INSERT INTO t VALUES (-1, '')")
        wait_for_error(server, "out", "another server has taken over")
        current.execute("INSERT INTO t VALUES (3, '')")
        wait_until_idle(current, "out")
        assert current.query("SELECT retries FROM freshet_catalog.sinks") == [(0,)]
        assert sink_row(server, "out", "status") == ("stalled",)
    assert ids(kafka, topic) == [0, 1, 2, 3]


def test_lost_topics_are_not_quietly_made_again(server, kafka, progress_topic):
    create_table(server)
    topic = create_sink(server, "t")
    wait_until_idle(server, "out")
    server.stop()
    kafka.delete_topic(topic)
    kafka.delete_topic(progress_topic)
    server.start()
    wait_for_error(server, "out", f'"{topic}" does not exist')
    kafka.create_topic(name=topic)
    kafka.create_topic(name=progress_topic)
    wait_for_error(server, "out", "has lost this sink's last record")
