"""A steady stream of numbers into a topic."""

import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import TIMEOUT
from kafka_sinks import parsed, read_topic

PARTITIONS = 3


@contextlib.contextmanager
def steady_writes(cluster, topic):
    """Writes the numbers from 0, and yields the list of delivery results. Idempotent though it is,
    the producer can repeat some when a leader changes, so compare with `numbers_in`."""
    producer, results, done = cluster.producer({"enable.idempotence": True}), [], threading.Event()

    def write():
        number = 0
        while not done.wait(0.01):
            for _ in range(10):
                producer.produce(
                    topic,
                    json.dumps({"n": number}),
                    partition=number % PARTITIONS,
                    on_delivery=lambda error, _: results.append(error),
                )
                number += 1
            producer.poll(0)
        producer.flush(TIMEOUT)
        assert results == [None] * number

    with ThreadPoolExecutor() as threads:
        writing = threads.submit(write)
        try:
            yield results
        finally:
            done.set()
    writing.result()


def numbers_in(cluster, topic):
    return sorted(value["n"] for _, value in parsed(read_topic(cluster, topic)))


def totals_of(numbers, groups):
    """The remainder, the count and the sum of each group."""
    members = [[n for n in numbers if n % groups == group] for group in range(groups)]
    return [(group, len(each), sum(each)) for group, each in enumerate(members)]
