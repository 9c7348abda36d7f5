"""Kafka sinks of every kind, while their server is killed and their brokers come and go."""

import random
import time

import pytest

from harness import TIMEOUT, Kafka, wait_for
from kafka_sinks import (
    CHANGES,
    DEBEZIUM,
    UPSERT,
    create_sink,
    parsed,
    read_topic,
    replay_debezium,
)
from sink_status import wait_until_idle
from steady import PARTITIONS, numbers_in, steady_writes, totals_of

GROUPS, KILLS = 101, 30
PATIENCE = 3 * TIMEOUT
SINKS = {
    "numbers": ("s", "FORMAT JSON ENVELOPE NONE"),
    "events": ("totals", DEBEZIUM),
    "upserts": ("totals", f"{UPSERT} WITH (DELIVERY = 'at least once')"),
    "changes": ("totals", CHANGES),
}


class Pipeline:
    """Numbers go in. They and their totals come out, and the totals go back in as changes."""

    def __init__(self, server, kafka, connection, options=""):
        self.server, self.kafka = server, kafka
        self.input = kafka.create_topic(PARTITIONS)
        server.execute(f"""
            CREATE CONNECTION k TO KAFKA ({connection});
            CREATE SOURCE s (n int) FROM KAFKA CONNECTION k (TOPIC '{self.input}') FORMAT JSON;
            CREATE VIEW totals AS SELECT n % {GROUPS} AS id, count(*), sum(n) FROM s GROUP BY 1""")
        self.topics = {}
        for name, (relation, clauses) in SINKS.items():
            spread = "" if clauses == CHANGES else ", TOPIC PARTITION COUNT 3"
            self.topics[name] = create_sink(server, relation, clauses, None, options + spread, name)
        server.execute(f"""CREATE SOURCE replica (id int, count bigint, sum bigint)
                           FROM KAFKA CONNECTION k (TOPIC '{self.topics["changes"]}') {CHANGES}""")

    def wait_for_progress(self):
        """Until every sink has committed more."""
        sql = "SELECT messages FROM freshet_catalog.sinks ORDER BY name"
        before = self.server.query(sql)

        def have_all_grown(now):
            return all(count > old for count, old in zip(now, before, strict=True))

        wait_for(lambda: self.server.query(sql), have_all_grown, PATIENCE)

    def check(self):
        """Returns how many numbers went in."""
        numbers = numbers_in(self.kafka, self.input)
        counted = [(len(numbers),)]
        wait_for(lambda: self.server.query("SELECT count(*) FROM s"), counted.__eq__, PATIENCE)
        for name in SINKS:
            wait_until_idle(self.server, name, PATIENCE)
        found = {name: read_topic(self.kafka, topic) for name, topic in self.topics.items()}
        rows = totals_of(numbers, GROUPS)
        totals = {id: {"id": id, "count": count, "sum": total} for id, count, total in rows}
        assert sorted(value["n"] for _, value in parsed(found["numbers"])) == numbers
        assert replay_debezium(found["events"]) == totals
        assert {key["id"]: value for key, value in parsed(found["upserts"])} == totals
        wait_for(lambda: self.server.query("TABLE replica ORDER BY id"), rows.__eq__, PATIENCE)
        return len(numbers)


@pytest.fixture
def broker(tmp_path):
    kafka = Kafka(tmp_path / "kafka")
    try:
        kafka.start()
        yield kafka
    finally:
        kafka.stop()


def test_kills_and_broker_restarts(server, broker):
    rng = random.Random(1)
    pipeline = Pipeline(server, broker, f"BROKER '{broker.address}'")
    with steady_writes(broker, pipeline.input):
        for kill in range(KILLS):
            if rng.random() < 0.7:  # The rest come while the sinks start.
                pipeline.wait_for_progress()
            if kill % 8 == 4:
                broker.stop()
                if kill % 16 == 4:
                    server.crash_and_restart()
                broker.start()
                pipeline.wait_for_progress()
            time.sleep(rng.random())  # Chooses the moment; nothing is waited for.
            server.crash_and_restart()
    count = pipeline.check()
    numbers = read_topic(broker, pipeline.topics["numbers"], "read_uncommitted")
    assert len(numbers) > count, "no kill came in the middle of a transaction"


def test_leader_changes(server, cluster):
    pipeline = Pipeline(
        server, cluster, cluster.connection_options(), ", TOPIC REPLICATION FACTOR 3"
    )
    with steady_writes(cluster, pipeline.input):
        pipeline.wait_for_progress()
        for node, end in ((1, cluster.kill), (2, cluster.stop), (3, cluster.kill)):
            end(node)
            pipeline.wait_for_progress()
            if node == 2:
                server.crash_and_restart()
            pipeline.wait_for_progress()
            cluster.start(node)
            for topic in (pipeline.input, "_freshet-progress", *pipeline.topics.values()):
                cluster.wait_in_sync(topic)
            pipeline.wait_for_progress()
    pipeline.check()
