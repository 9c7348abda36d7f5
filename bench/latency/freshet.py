"""Freshet's side: a new server with default settings for each run."""

from collections.abc import Iterator
from contextlib import contextmanager

from servers import freshet_server

from harness import Server
from latency.workload import NUMBERS, Job

STAGES = "SELECT stage, p50_ms, p99_ms FROM freshet_catalog.latency WHERE object = 'output'"


def definitions(job: Job) -> list[str]:
    pipeline = job.pipeline
    format = "AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION r" if pipeline.is_avro else "JSON"
    registry = f"CREATE CONNECTION r TO CONFLUENT SCHEMA REGISTRY (URL '{job.registry_url}')"
    columns = "".join(f"{name} bigint, " for name in NUMBERS) + "placed_at timestamptz"
    view = f"VIEW result AS SELECT {pipeline.select_list}"
    if pipeline.is_windowed:
        columns += ", WATERMARK FOR placed_at AS placed_at"
        view = f"MATERIALIZED {view} EMIT ON WINDOW CLOSE".replace("cents)", "cents)::bigint")
    delivery = "exactly once" if job.is_exactly_once else "at least once"
    return [
        f"CREATE CONNECTION k TO KAFKA (BROKER '{job.broker}')",
        *[registry] * pipeline.is_avro,
        f"CREATE SOURCE orders ({columns}) "
        f"FROM KAFKA CONNECTION k (TOPIC '{job.input}') FORMAT {format}",
        f"CREATE {view}",
        f"CREATE SINK output FROM result INTO KAFKA CONNECTION k (TOPIC '{job.output}') "
        f"FORMAT {format} ENVELOPE NONE WITH (DELIVERY = '{delivery}')",
    ]


@contextmanager
def running(job: Job) -> Iterator[Server]:
    with freshet_server() as server:
        server.execute(";\n".join(definitions(job)))
        yield server


def stages(server: Server) -> dict[str, dict[str, float]]:
    """Its own account of where the time went, in the last minute."""
    return {stage: {"p50": p50, "p99": p99} for stage, p50, p99 in server.query(STAGES)}
