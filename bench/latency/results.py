"""The measurements so far, in a JSON file that is written after each, with a table and a chart."""

import json
import shlex
import sys
from datetime import UTC, datetime
from pathlib import Path

from report import Report, machine, table

from latency.chart import chart, figure
from latency.engines import ENGINES
from latency.workload import PIPELINES, RATE

FIGURES = ("p50", "p95", "p99", "max")


class Results:
    def __init__(self, path: Path, records: int, warm_up: int) -> None:
        self.path = path
        self.heading = {"records": records, "warm_up": warm_up, "machine": machine()}
        empty = {**self.heading, "pipelines": {name: {} for name in PIPELINES}}
        stored = json.loads(path.read_text()) if path.exists() else empty
        self.pipelines: dict[str, dict[str, dict]] = stored.pop("pipelines")
        if stored != self.heading:
            sys.exit(f"{path} is of another workload or machine: {stored}")

    def run(self, pipeline: str, engine: str) -> dict | None:
        run = self.pipelines[pipeline].get(engine, {})
        return run if "ms" in run else None

    def runs(self, pipeline: str) -> dict[str, dict]:
        return {engine: run for engine in ENGINES if (run := self.run(pipeline, engine))}

    def add_run(self, pipeline: str, engine: str, run: dict) -> None:
        self.pipelines[pipeline][engine] = run | {
            "measured_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "options": shlex.join(sys.argv[1:]),
        }
        self.save()
        figures = "".join(f"{name:>5}{run['ms'][name]:>9.2f}" for name in FIGURES)
        first = f"first result after {run['first_result_seconds']:.2f} s"
        print(f"{pipeline:<16}{engine:<21}{figures} ms, {first}", flush=True)

    def add_failure(self, pipeline: str, engine: str, error: str) -> None:
        self.pipelines[pipeline][engine] = {"failure": error}
        self.save()
        print(f"{pipeline:<16}{engine:<21}FAILED: {error}", flush=True)

    def save(self) -> None:
        partial = self.path.with_suffix(".partial")
        partial.write_text(
            json.dumps(self.heading | {"pipelines": self.pipelines}, indent=1) + "\n"
        )
        partial.replace(self.path)
        measured = {name: runs for name in PIPELINES if (runs := self.runs(name))}
        caption = f"{self.heading['records']:,} records at {RATE:,} a second. {machine()}."
        self.path.with_suffix(".md").write_text(markdown(measured))
        self.path.with_suffix(".svg").write_text(chart(measured, caption))

    def report(self, report: Report, pipelines: list[str]) -> None:
        """The targets, as far as both of their sides have been measured."""
        for pipeline in pipelines:
            runs = self.runs(pipeline)
            p99 = {engine: run["ms"]["p99"] for engine, run in runs.items()}
            if {"freshet", "relay"} <= p99.keys():
                limit = 2 * p99["relay"] + runs["freshet"]["sync_ms"]["p99"]
                name = f"{pipeline}: p99, beside 2 relays and a sync"
                report.at_most(name, p99["freshet"], "ms", limit)
            for kind, name, limit in (("", "p99", 1), ("-exactly-once", "exactly-once p99", 0.1)):
                if {f"freshet{kind}", f"flink{kind}"} <= p99.keys():
                    ratio = p99[f"freshet{kind}"] / p99[f"flink{kind}"]
                    report.at_most(f"{pipeline}: {name}, over Flink's", ratio, "x", limit)


def markdown(measured: dict[str, dict[str, dict]]) -> str:
    rows = [
        [
            PIPELINES[pipeline].title,
            ENGINES[engine].title + ", exactly once" * ENGINES[engine].is_exactly_once,
            *(figure(run["ms"][name]) for name in FIGURES),
            figure(run["first_result_seconds"]),
        ]
        for pipeline, runs in measured.items()
        for engine, run in runs.items()
    ]
    heading = ["Pipeline", "Engine", *(f"{name}, ms" for name in FIGURES), "First result, s"]
    return table(heading, rows)
