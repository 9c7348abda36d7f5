"""The commands that launch the peers, each with its settings for the least latency."""

from dataclasses import dataclass
from pathlib import Path

from java import compile_java
from nexmark import flink as nexmark_flink

from harness import BINARY, CACHE
from latency.workload import LOAD, NUMBERS, ORDER_SCHEMA, Job

HERE = Path(__file__).parent
OPENED = "lang lang.invoke lang.reflect io net nio util util.concurrent util.concurrent.atomic"
JAVA_OPTIONS = [
    "-XX:+UseG1GC",
    "-Xmx4g",
    "-XX:+ExitOnOutOfMemoryError",
    "-Duser.timezone=UTC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in OPENED.split()),
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
]
# Without lingering, a batch is only large after a stall, which it then ends sooner.
PRODUCER = {"linger.ms": "0", "batch.size": "262144", "acks": "all"}


@dataclass(frozen=True)
class Tuning:
    """From the command line. It overrides what is here."""

    settings: dict[str, str]
    java_options: list[str]


def classes(peer: str) -> Path:
    return BINARY.parent / "bench/latency/classes" / peer


def class_path(peer: str) -> str:
    return f"{classes(peer)}:{CACHE / peer}/*"


def compile_classes(peer: str) -> None:
    sources = [HERE / "Settings.java", *HERE.glob(f"{peer.title()}*.java")]
    compile_java(sources, class_path(peer), classes(peer))


def java(
    peer: str, job: Job, tuning: Tuning, arguments: list[str], settings: dict[str, str]
) -> list[str]:
    options = [*JAVA_OPTIONS, f"-Djava.io.tmpdir={job.directory}", *tuning.java_options]
    pairs = [f"{key}={value}" for key, value in (settings | tuning.settings).items()]
    return [
        "java",
        *options,
        "-cp",
        class_path(peer),
        f"{peer.title()}Pipeline",
        *arguments,
        *pairs,
    ]


def prefixed(prefix: str, settings: dict[str, str]) -> dict[str, str]:
    return {prefix + key: value for key, value in settings.items()}


def job_arguments(job: Job) -> list[str]:
    pipeline = job.pipeline
    schemas = [ORDER_SCHEMA, pipeline.result_schema, job.result_header.hex()]
    return [pipeline.kind, pipeline.format, job.input, job.output, *schemas]


def relay(job: Job, tuning: Tuning) -> list[str]:
    return [str(LOAD), "relay", job.broker, job.input, job.output, job.pipeline.kind]


def flink_table(job: Job, name: str, columns: list[str], options: dict[str, str]) -> str:
    common = {
        "connector": "kafka",
        "properties.bootstrap.servers": job.broker,
        "format": job.pipeline.format,
    }
    pairs = ", ".join(f"'{key}' = '{value}'" for key, value in (common | options).items())
    return f"CREATE TABLE {name} ({', '.join(columns)}) WITH ({pairs})"


def flink_statements(job: Job) -> list[str]:
    """Flink's format for the registry needs a client that is not in Maven Central. So plain Avro
    takes each byte of a message's header for an int."""
    pipeline = job.pipeline
    header = job.result_header if pipeline.is_avro else b""
    framing = [f"header_{i} int NOT NULL" for i in range(len(header))]
    constants = "".join(f"{(byte >> 1) ^ -(byte & 1)}, " for byte in header)
    columns = [*(f"{name} bigint NOT NULL" for name in NUMBERS), "placed_at timestamp(3) NOT NULL"]
    source = {"topic": job.input, "scan.startup.mode": "earliest-offset"}
    if pipeline.is_windowed:
        # Flink's watermark is the last time that is complete, where Freshet's is the next.
        columns.append("WATERMARK FOR placed_at AS placed_at - INTERVAL '0.001' SECOND")
        source["scan.watermark.emit.strategy"] = "on-event"
    sink = {"topic": job.output, "sink.delivery-guarantee": "at-least-once"}
    if job.is_exactly_once:
        sink["sink.delivery-guarantee"] = "exactly-once"
        sink["sink.transactional-id-prefix"] = job.output
        sink["sink.transaction-naming-strategy"] = "POOLING"
        sink["properties.transaction.timeout.ms"] = "600000"
    fields = [f"{name} bigint" for name in pipeline.result_fields]
    return [
        flink_table(job, "orders", framing + columns, source),
        flink_table(job, "results", framing + fields, sink | prefixed("properties.", PRODUCER)),
        f"INSERT INTO results SELECT {constants}{pipeline.select_list}",
    ]


def flink(job: Job, tuning: Tuning) -> list[str]:
    settings = nexmark_flink.Setup("heap", {}, []).all_settings(job.directory) | {
        "parallelism.default": "1",
        "execution.buffer-timeout.interval": "0 ms",
        "table.optimizer.agg-phase-strategy": "ONE_PHASE",
    }
    if job.is_exactly_once:
        settings["execution.checkpointing.interval"] = "1 s"
        settings["execution.checkpointing.min-pause"] = "0 s"
    else:
        settings["execution.checkpointing.mode"] = "AT_LEAST_ONCE"
    return java("flink", job, tuning, [";".join(flink_statements(job))], settings)


def streams(job: Job, tuning: Tuning) -> list[str]:
    settings = {
        "application.id": job.output,
        "bootstrap.servers": job.broker,
        "state.dir": str(job.directory),
        "statestore.cache.max.bytes": "0",
        "__emit.interval.ms.kstreams.windowed.aggregation__": "0",
        **prefixed("producer.", PRODUCER),
    }
    return java("streams", job, tuning, job_arguments(job), settings)


def spark(job: Job, tuning: Tuning) -> list[str]:
    files = "org.apache.spark.sql.execution.streaming.checkpointing"
    settings = {
        "spark.master": f"local[{nexmark_flink.CORES}]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.log.level": "WARN",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(job.directory / "warehouse"),
        "spark.hadoop.fs.file.impl": "SparkPipeline$LocalFiles",
        **prefixed(
            "spark.sql.streaming.",
            {
                "checkpointLocation": str(job.directory / "checkpoints"),
                "checkpointFileManagerClass": f"{files}.FileSystemBasedCheckpointFileManager",
                "checkpoint.fileChecksum.enabled": "false",
                "pollingDelay": "1ms",
            },
        ),
        **prefixed("kafka.", {"bootstrap.servers": job.broker, **PRODUCER}),
    }
    return java("spark", job, tuning, job_arguments(job), settings)
