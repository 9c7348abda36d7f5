"""The floor: a librdkafka consumer that reads a query's topics in turn, and discards them."""

import subprocess
import time

from processes import children_cpu_seconds

from harness import BINARY
from nexmark.measure import Usage
from nexmark.workload import Query, Topics


def measure(topics: Topics, query: Query) -> Usage:
    cpu, start = children_cpu_seconds(), time.monotonic()
    for topic in query.topics:
        arguments = ["consume", topics.broker, topic, str(topics.records[topic])]
        subprocess.run([BINARY.parent / "bench/shop", *arguments], check=True)
    return Usage(children_cpu_seconds() - cpu, time.monotonic() - start)
