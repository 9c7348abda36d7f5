"""Latency from Kafka to Kafka: Freshet beside Flink, Kafka Streams, Spark and a bare relay."""

import argparse
import os
import sys
from pathlib import Path

from arguments import some_of
from ingest import sync_ms
from latency import peers
from latency.engines import ENGINES
from latency.measure import RunError, measure
from latency.results import Results
from latency.workload import PIPELINES, RATE, WINDOW_RECORDS
from report import Report
from servers import kafka_broker

from harness import BINARY


def whole_windows(text: str) -> int:
    if int(text) <= 0 or int(text) % WINDOW_RECORDS:
        raise argparse.ArgumentTypeError(f"{text} is not a positive multiple of {WINDOW_RECORDS}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="latency", description=__doc__)
    add = parser.add_argument
    add("--records", type=whole_windows, default=1_000_000, help="how many are timed")
    add("--warm-up", type=whole_windows, default=30 * RATE, help="records that a JVM gets first")
    for option, names in (("--engines", list(ENGINES)), ("--pipelines", list(PIPELINES))):
        add(option, type=some_of(names), default=names, help=f"of {', '.join(names)}")
    add("--results", type=Path, help="a JSON file, whose other measurements are kept and used")
    add("--resume", action="store_true", help="skip what that file already has")
    add("--setting", action="append", default=[], metavar="KEY=VALUE", help="for the JVM engines")
    add("--java-option", action="append", default=[], help="such as --java-option=-Xmx8g")
    return parser.parse_args()


def run_all(args: argparse.Namespace, results: Results, wanted: list[tuple[str, str]]) -> None:
    tuning = peers.Tuning(dict(pair.split("=", 1) for pair in args.setting), args.java_option)
    native_warm_up = min(args.warm_up, 2 * RATE)
    for peer in {ENGINES[engine].jars for _, engine in wanted} - {None}:
        peers.compile_classes(peer)
    # With a small heap, the broker pauses so often that it sets the p99 of every engine.
    with kafka_broker("--heap", "6g") as kafka:
        # The broker is a JVM too, and its transactions are code of their own.
        for engine in ("freshet-exactly-once", "relay"):
            records = min(args.warm_up, 5 * RATE)
            measure(kafka, ENGINES[engine], PIPELINES["stateless-json"], 0, records, tuning)
        for pipeline, name in wanted:
            engine = ENGINES[name]
            warm_up = args.warm_up if engine.jars else native_warm_up
            os.sync()
            probe = {"sync_ms": sync_ms(BINARY.parent)} if name == "freshet" else {}
            try:
                run = measure(kafka, engine, PIPELINES[pipeline], warm_up, args.records, tuning)
            except RunError as error:
                results.add_failure(pipeline, name, str(error))
            else:
                results.add_run(pipeline, name, run | probe)


def main() -> int:
    args = parse_arguments()
    path = args.results or BINARY.parent / f"latency-{args.records}.json"
    results, report = Results(path, args.records, args.warm_up), Report()
    chosen = [(pipeline, engine) for pipeline in args.pipelines for engine in args.engines]
    if wanted := [pair for pair in chosen if not (args.resume and results.run(*pair))]:
        run_all(args, results, wanted)
    results.save()
    results.report(report, args.pipelines)
    print(f"The figures are in {path}, and beside it in a .md and a .svg file")
    if failed := [" in ".join(pair) for pair in chosen if not results.run(*pair)]:
        sys.exit(f"Failed: {', '.join(failed)}")
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
