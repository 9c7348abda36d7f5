"""What is measured, in the order of the tables."""

from collections.abc import Callable
from dataclasses import dataclass

from latency import peers
from latency.workload import Job


@dataclass(frozen=True)
class Engine:
    title: str
    command: Callable[[Job, peers.Tuning], list[str]] | None  # None for Freshet.
    jars: str | None = None  # Their folder in the cache, if it runs in a JVM.
    is_exactly_once: bool = False


ENGINES = {
    "relay": Engine("Bare relay", peers.relay),
    "freshet": Engine("Freshet", None),
    "flink": Engine("Flink", peers.flink, "flink"),
    "streams": Engine("Kafka Streams", peers.streams, "streams"),
    "spark": Engine("Spark", peers.spark, "spark"),
    "freshet-exactly-once": Engine("Freshet", None, is_exactly_once=True),
    "flink-exactly-once": Engine("Flink", peers.flink, "flink", is_exactly_once=True),
}
