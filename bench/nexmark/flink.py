"""Flink's side: its settings, and the JVM that runs FlinkJobs.java."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from java import compile_java
from processes import threads_cpu_seconds

from harness import BINARY, CACHE
from nexmark.measure import Usage, metered
from nexmark.workload import COLUMNS, WATERMARK, Query, Topics

CLASSES = BINARY.parent / "bench/nexmark/classes"
CLASS_PATH = f"{CLASSES}:{CACHE}/flink/*"
CORES = len(os.sched_getaffinity(0))
WARM_UP_RECORDS = 2_000_000
MOST_WARM_UPS = 3
COMPILER_THREADS = "CompilerThre"  # As Linux shortens their names.

JAVA_OPTIONS = [
    "-XX:+UseParallelGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Duser.timezone=UTC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.lang", "java.util")),
]
SETTINGS = {
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "rest.bind-port": "0",
    "heartbeat.timeout": "10 min",  # A full collection of a large heap is no failure.
    "pekko.ask.timeout": "10 min",
    "restart-strategy.type": "none",
    "taskmanager.numberOfTaskSlots": str(CORES),
    "taskmanager.memory.managed.size": "2 gb",
    "parallelism.default": str(CORES),
    "pipeline.object-reuse": "true",
    "execution.runtime-mode": "streaming",
    "execution.checkpointing.interval": "3 min",
    "execution.checkpointing.min-pause": "3 min",  # Or the first comes at a random time.
}
HEAP = {"state.backend.type": "hashmap"}
ROCKSDB = {"state.backend.type": "rocksdb", "execution.checkpointing.incremental": "true"}
MINI_BATCH = {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "50000",
}


class FlinkError(Exception):
    pass


@dataclass(frozen=True)
class Setup:
    """`engine` is one of results.FLINK. The rest is from the command line, and overrides."""

    engine: str
    settings: dict[str, str]
    java_options: list[str]

    @property
    def on_rocksdb(self) -> bool:
        return self.engine.startswith("rocksdb")

    def all_settings(self, directory: Path) -> dict[str, str]:
        return {
            **SETTINGS,
            **(ROCKSDB if self.on_rocksdb else HEAP),
            **(MINI_BATCH if self.engine.endswith("minibatch") else {}),
            "io.tmp.dirs": str(directory),
            "execution.checkpointing.dir": (directory / "checkpoints").as_uri(),
            **self.settings,
        }

    def command(self, directory: Path) -> list[str]:
        heap = "-Xmx1g" if self.on_rocksdb else "-XX:MaxRAMPercentage=60"
        options = [*JAVA_OPTIONS, heap, f"-Djava.io.tmpdir={directory}", *self.java_options]
        settings = (f"{key}={value}" for key, value in self.all_settings(directory).items())
        return ["java", *options, "-cp", CLASS_PATH, "FlinkJobs", *settings]


def compile_classes() -> None:
    sources = list(Path(__file__).parent.glob("*.java"))
    compile_java(sources, CLASS_PATH, CLASSES)


def table(topic: str, broker: str, until_ms: int) -> str:
    return f"""
        CREATE TABLE {topic} ({COLUMNS[topic].format(text="string")}, {WATERMARK}) WITH (
          'connector' = 'kafka', 'properties.bootstrap.servers' = '{broker}', 'topic' = '{topic}',
          'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
          'scan.bounded.mode' = 'timestamp', 'scan.bounded.timestamp-millis' = '{until_ms}')"""


def end_ms(topics: Topics, query: Query) -> int:
    """The end of input closes all of Flink's windows, so it must not open the closing records'."""
    return topics.workload.closing_ms + (0 if query.windowed else 1)


@dataclass
class Flink:
    process: subprocess.Popen[str]
    setup: Setup
    directory: Path

    def warm_up(self, topics: Topics, query: Query) -> None:
        """Topics that have too few records are read again."""
        workload = topics.workload
        share = WARM_UP_RECORDS / topics.read_by(query)
        for _ in range(min(math.ceil(share), MOST_WARM_UPS)):
            self.start(topics, query, workload.time_ms(int(workload.events * min(share, 1))))
            self.finish()

    def measure(self, topics: Topics, query: Query) -> Usage:
        self.warm_up(topics, query)
        os.sync()
        self.start(topics, query, end_ms(topics, query))
        compiled = threads_cpu_seconds(self.process.pid, COMPILER_THREADS)
        with metered(self.process.pid) as usage:
            self.finish()
        # Each job has generated classes of its own, which no warming up can compile beforehand.
        usage.jit_seconds = threads_cpu_seconds(self.process.pid, COMPILER_THREADS) - compiled
        usage.cpu_seconds -= usage.jit_seconds
        return usage

    def untimed_digest(self, topics: Topics, query: Query) -> str:
        self.start(topics, query, end_ms(topics, query), *query.compared.split(", "))
        return self.finish()["digest"]

    def start(self, topics: Topics, query: Query, until_ms: int, *digested: str) -> None:
        job = {
            "settings": self.setup.all_settings(self.directory),
            "tables": [table(topic, topics.broker, until_ms) for topic in query.topics],
            "query": query.sql("flink"),
            "digested": digested,
            "key": query.upsert_key,
        }
        print(json.dumps(job), file=self.process.stdin, flush=True)
        if (line := self.read()) != "running\n":
            raise FlinkError(line)

    def finish(self) -> dict:
        """The job's Outcome."""
        line = self.read()
        if not line.startswith("{"):  # The JVM says here that it is out of memory.
            raise FlinkError(line)
        outcome = json.loads(line)
        on_rocksdb = "rocksdb" in outcome["backend"].lower()
        if not outcome["checkpoints"] or on_rocksdb != self.setup.on_rocksdb:
            raise FlinkError(f"the job did not run as {self.setup.engine} should: {outcome}")
        return outcome

    def read(self) -> str:
        if line := self.process.stdout.readline():
            return line
        raise FlinkError((self.directory / "log").read_text())


@contextmanager
def running(setup: Setup) -> Iterator[Flink]:
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as name:
        directory, pipe = Path(name), subprocess.PIPE
        with (
            (directory / "log").open("w") as log,
            subprocess.Popen(
                setup.command(directory), stdin=pipe, stdout=pipe, stderr=log, text=True
            ) as process,
        ):
            try:
                yield Flink(process, setup, directory)
            finally:
                process.kill()
