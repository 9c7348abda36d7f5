"""A source's side of several servers: SHARD, and ENVELOPE CHANGES from hand-made messages."""

import json

import psycopg
import pytest

from harness import wait_for

CHANGES = "FORMAT JSON ENVELOPE CHANGES"


def message(sequence, changes, ends_tick=True, writer="w", columns=("k", "v")):
    header = {"writer": writer, "sequence": sequence, "timestamp": 1, "columns": columns}
    return json.dumps(header | {"changes": changes, "ends_tick": ends_tick})


def test_shards_share_out_partitions_also_those_added_later(server, kafka, kafka_connection):
    topic = kafka.create_topic(2)
    for shard in range(3):
        server.execute(f"""CREATE SOURCE s{shard} (p int) FROM KAFKA CONNECTION k
                           (TOPIC '{topic}', SHARD {shard} OF 3) FORMAT JSON""")

    def fill_and_read(partitions):
        for p in partitions:
            kafka.produce(topic, [json.dumps({"p": p})], partition=p)
        return [server.query_recent(f"SELECT p FROM s{i} ORDER BY p") for i in range(3)]

    assert fill_and_read([0, 1]) == [[(0,)], [(1,)], []]
    server.crash_and_restart()
    kafka.grow_topic(topic, 5)
    assert fill_and_read([2, 3, 4]) == [[(0,), (3,)], [(1,), (4,)], [(2,)]]
    assert server.query("""SELECT kafka_partition, lag_messages FROM freshet_catalog.partitions
                           WHERE source = 's1' ORDER BY 1""") == [(1, 0), (4, 0)]


def test_a_tick_shows_only_when_it_is_whole(server, kafka, topic, create_source):
    first = message(0, [[2, "1", "a"], [1, "2", None]])
    kafka.produce(topic, [first, message(1, [[-1, "1", "a"]], ends_tick=False)])
    create_source("s (v text, k int)", topic, CHANGES)
    server.execute("CREATE MATERIALIZED VIEW n AS SELECT k, count(*) FROM s GROUP BY k")
    for _ in range(2):
        assert wait_for(lambda: server.query("SELECT * FROM n ORDER BY k")) == [(1, 2), (2, 1)]
        server.crash_and_restart()
    server.wait_for_source("s", "running")
    kafka.produce(topic, [message(2, [[-1, "2", None]], ends_tick=False)])
    kafka.produce(topic, [message(3, [[1, "3", "c"]])])
    assert server.query_recent("SELECT * FROM n ORDER BY k") == [(1, 1), (3, 1)]
    server.crash_and_restart()
    assert server.query_recent("SELECT * FROM s ORDER BY k") == [("a", 1), ("c", 3)]


@pytest.mark.parametrize(
    "bad, reason",
    [
        (message(2, [[1, "2", "b"]]), "message 2 of its sink, where 1 should come"),
        (message(0, [[1, "2", "b"]]), "message 0 of its sink, where 1 should come"),
        (message(1, [[1, "x", "b"]]), "invalid input syntax for type integer"),
        (message(1, [[1, "2"]], columns=["k"]), 'no column "v"'),
        (message(1, [[0, "2", "b"]]), "weight"),
    ],
)
def test_a_hole_in_the_changes_cannot_be_skipped(server, kafka, topic, create_source, bad, reason):
    kafka.produce(topic, [message(0, [[1, "1", "a"]]), bad, message(3, [[1, "3", "c"]])])
    create_source("s (k int, v text)", topic, f"{CHANGES} WITH (ON ERROR = SKIP)")
    server.wait_for_source("s", "stalled", reason)
    assert server.query("SELECT * FROM s") == [(1, "a")]
    with pytest.raises(psycopg.Error, match="nothing to skip"):
        server.execute("ALTER SOURCE s SKIP")


def test_other_writers_stall_the_source_until_skipped(server, kafka, topic, create_source):
    other = message(0, [[1, "9", "z"]], writer="other")
    halves = message(0, [[1, "1", "a"]], ends_tick=False), message(1, [[1, "2", "b"]])
    kafka.produce(topic, [halves[0], other, halves[1], "junk"])
    create_source("s (k int, v text)", topic, CHANGES)
    for reason in ("a second sink", "not written by a sink"):
        server.wait_for_source("s", "stalled", reason)
        server.execute("ALTER SOURCE s SKIP")
    assert server.query_recent("SELECT * FROM s ORDER BY k") == [(1, "a"), (2, "b")]
    letters = server.query("SELECT value FROM freshet_catalog.dead_letters ORDER BY kafka_offset")
    assert letters == [(other.encode(),), (b"junk",)]
