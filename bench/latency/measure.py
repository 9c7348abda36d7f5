"""One run: new topics, the load, and an engine that is launched once the load is ready."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from processes import cpu_seconds

from harness import BINARY, Kafka
from latency import freshet, peers
from latency.engines import Engine
from latency.workload import LOAD, ORDER_SCHEMA, Job, Pipeline
from registry import Registry, framed

LOG_TAIL = 4000


class RunError(Exception):
    pass


@contextmanager
def new_job(kafka: Kafka, engine: Engine, pipeline: Pipeline) -> Iterator[Job]:
    topics = [kafka.create_topic(config={"retention.ms": "-1"}) for _ in range(2)]
    registry = Registry()
    registry.register(f"{topics[0]}-value", ORDER_SCHEMA)
    header = framed(registry.register(f"{topics[1]}-value", pipeline.result_schema), b"")
    registry.start()
    try:
        with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
            once = engine.is_exactly_once
            yield Job(pipeline, once, kafka.address, *topics, registry.url, header, Path(directory))
    finally:
        registry.stop()


@contextmanager
def started(command: list[str], **streams: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(load: subprocess.Popen[str], engine: subprocess.Popen, log: Path) -> dict:
    """Waits for the load, and gives up if the engine ends first."""
    complaint = "the engine stopped"
    while engine.poll() is None:
        try:
            figures, complaint = load.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            continue
        if not load.returncode:
            return json.loads(figures) | {"cpu_seconds": cpu_seconds(engine.pid)}
        break
    raise RunError(f"{complaint}\n{log.read_text(errors='replace')[-LOG_TAIL:]}")


def run_engine(load: subprocess.Popen[str], engine: Engine, job: Job, tuning: peers.Tuning) -> dict:
    if not engine.command:
        with freshet.running(job) as server:
            run = outcome(load, server.process, server.log_path)
            return run | {"stages": freshet.stages(server)}
    path = job.directory / "log"
    with (
        path.open("w") as log,
        started(engine.command(job, tuning), stdout=log, stderr=log) as process,
    ):
        return outcome(load, process, path)


def measure(
    kafka: Kafka,
    engine: Engine,
    pipeline: Pipeline,
    warm_up: int,
    records: int,
    tuning: peers.Tuning,
) -> dict:
    results = "relayed" if engine.command is peers.relay else "computed"
    with new_job(kafka, engine, pipeline) as job:
        command = [str(LOAD), "drive", job.broker, job.input, job.output, pipeline.kind]
        command += [pipeline.format, results, str(warm_up), str(records)]
        with started(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as load:
            if load.stdout.readline() != "ready\n":
                raise RunError(load.stderr.read())
            launched_ns = time.monotonic_ns()
            run = run_engine(load, engine, job, tuning)
    run["first_result_seconds"] = (run.pop("first_result_ns") - launched_ns) / 1e9
    return run
