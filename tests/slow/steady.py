"""A steady stream of numbers into a topic."""

import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import TIMEOUT

PARTITIONS = 3


@contextlib.contextmanager
def steady_writes(cluster, topic):
    """Writes the numbers from 0, each exactly once. Yields the list of delivery results."""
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
