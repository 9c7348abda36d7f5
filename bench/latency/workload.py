"""The four pipelines, and the topics and schemas of one run. orders.c makes their records."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY

LOAD = BINARY.parent / "bench/latency-load"
RATE = 10_000
WINDOW_RECORDS = 1000

# The SQL of Freshet and of Flink.
STATELESS = "id, customer, quantity, quantity * cents AS total FROM orders WHERE quantity > 0"
WINDOWED = """min(id) AS first_id, customer, count(*) AS orders, sum(quantity * cents) AS total
  FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(placed_at), INTERVAL '0.1' SECOND))
  GROUP BY customer, window_start, window_end"""
NUMBERS = ("id", "customer", "quantity", "cents")


def avro_record(name: str, fields: dict[str, object]) -> str:
    members = [{"name": field, "type": type} for field, type in fields.items()]
    return json.dumps({"type": "record", "name": name, "fields": members})


ORDER_SCHEMA = avro_record(
    "order",
    dict.fromkeys(NUMBERS, "long")
    | {"placed_at": {"type": "long", "logicalType": "timestamp-millis"}},
)


@dataclass(frozen=True)
class Pipeline:
    kind: str
    format: str

    @property
    def title(self) -> str:
        return f"{self.kind.title()}, {'Avro' if self.is_avro else 'JSON'}"

    @property
    def is_windowed(self) -> bool:
        return self.kind == "windowed"

    @property
    def is_avro(self) -> bool:
        return self.format == "avro"

    @property
    def select_list(self) -> str:
        """And the rest of the query."""
        return WINDOWED if self.is_windowed else STATELESS

    @property
    def result_fields(self) -> tuple[str, ...]:
        if self.is_windowed:
            return ("first_id", "customer", "orders", "total")
        return ("id", "customer", "quantity", "total")

    @property
    def result_schema(self) -> str:
        """Its fields may be null, as are those that Freshet's sinks write."""
        return avro_record("result", dict.fromkeys(self.result_fields, ["null", "long"]))


PIPELINES = {
    f"{kind}-{format}": Pipeline(kind, format)
    for kind in ("stateless", "windowed")
    for format in ("json", "avro")
}


@dataclass(frozen=True)
class Job:
    """What an engine is launched with."""

    pipeline: Pipeline
    is_exactly_once: bool
    broker: str
    input: str
    output: str
    registry_url: str
    result_header: bytes  # For an engine that does not register its schema itself.
    directory: Path
