"""The offsets that a source commits for lag monitors."""

from confluent_kafka import TopicPartition

from harness import TIMEOUT, wait_for


def test_offsets_are_committed_and_never_read_back(server, kafka, kafka_connection):
    topic = kafka.create_topic(2)
    kafka.produce(topic, ["a", "b", "c"], partition=0)
    kafka.produce(topic, ["d"], partition=1)
    server.execute(
        "CREATE SOURCE s FROM KAFKA CONNECTION k"
        f" (TOPIC '{topic}', GROUP ID PREFIX '{topic}.') FORMAT TEXT"
    )
    [(source_id,)] = server.query("SELECT id FROM freshet_catalog.sources")
    partitions = [TopicPartition(topic, 0), TopicPartition(topic, 1)]
    with kafka.consumer(f"{topic}.freshet-{source_id}") as monitor:

        def committed():
            return [partition.offset for partition in monitor.committed(partitions, TIMEOUT)]

        wait_for(committed, lambda offsets: offsets == [3, 1])
        server.kill()
        kafka.produce(topic, ["e"], partition=1)
        wrong = [TopicPartition(topic, 0, 0), TopicPartition(topic, 1, 2)]
        monitor.commit(offsets=wrong, asynchronous=False)
        server.start()
        assert server.query_recent("SELECT text FROM s ORDER BY 1") == [(t,) for t in "abcde"]
        wait_for(committed, lambda offsets: offsets == [3, 2])
