"""Freshet's operators beside the dbsp and differential-dataflow crates, on the same batches."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from arguments import some_of
from report import Report

from harness import BINARY

WORKLOADS = ["join", "topk", "closure"]
PEERS = ["dbsp", "differential"]
ENGINES = ["freshet", *PEERS]
PROGRAM = BINARY.parent / "bench/engine-alone"


@dataclass
class Outcome:
    changes: int
    seconds: float
    cpu_seconds: float
    rows: int
    hash: int


@dataclass
class Case:
    workload: str
    batch: int
    workers: int
    changes: list[str]  # The program's optional last argument.
    steps: Path

    def __str__(self) -> str:
        return f"{self.workload}, batch {self.batch:,}, workers {self.workers}"

    def write_steps(self) -> None:
        command = [PROGRAM, "write", self.workload, str(self.batch), self.steps, *self.changes]
        subprocess.run(command, check=True)

    def command(self, engine: str) -> list[str | Path]:
        workers = str(self.workers)
        if engine == "freshet":
            return [PROGRAM, "run", self.workload, str(self.batch), workers, *self.changes]
        peer = Path(os.environ["CARGO_TARGET_DIR"]) / f"release/{engine}-peer"
        return [peer, self.workload, workers, self.steps]

    def run(self, engine: str) -> Outcome:
        """On one core for each worker, since Freshet and dbsp also merge on other threads."""
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: self.workers]))
        output = subprocess.check_output(["taskset", "-c", cores, *self.command(engine)])
        return Outcome(**json.loads(output))


def check(case: Case, outcomes: dict[str, list[Outcome]]) -> None:
    digests = {
        engine: {(run.changes, run.rows, run.hash) for run in runs}
        for engine, runs in outcomes.items()
    }
    distinct = set.union(*digests.values())
    if len(distinct) > 1:
        sys.exit(f"{case}: the changes, rows and hashes differ: {digests}")
    if not all(distinct.pop()):
        sys.exit(f"{case}: there is no result")


def measure(case: Case, engines: list[str], rounds: int, report: Report) -> None:
    """The engines take turns, to meet the same noise."""
    outcomes: dict[str, list[Outcome]] = {engine: [] for engine in engines}
    for _, engine in itertools.product(range(rounds), engines):
        outcomes[engine].append(case.run(engine))
    check(case, outcomes)
    rates = {}
    for engine, runs in outcomes.items():
        rates[engine] = statistics.median(run.changes / run.seconds for run in runs) / 1e3
        per_cpu = statistics.median(run.changes / run.cpu_seconds for run in runs) / 1e3
        report.figure(f"{case}: {engine}", rates[engine], "k/s", f"{per_cpu:.0f}k per CPU second")
    ours = rates.pop("freshet", None)
    if ours and rates:
        report.at_least(f"{case}: ratio", ours / max(rates.values()), "x", 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", type=some_of(WORKLOADS), default=WORKLOADS, help=", ".join(WORKLOADS))
    add("--engines", type=some_of(ENGINES), default=ENGINES, help=", ".join(ENGINES))
    add("--batches", nargs="+", type=int, default=[100, 50_000], help="changes in a step")
    add("--workers", nargs="+", type=int, default=[1, 2])
    add("--changes", help="how many to time, in place of each workload's own number")
    add("--rounds", type=int, default=1, help="how many runs to take the median of")
    arguments = parser.parse_args()
    if max(arguments.workers) > len(os.sched_getaffinity(0)):
        parser.error("there are more workers than cores")
    report = Report()
    if len(arguments.engines) == 1:
        print("With one engine there is nothing to check its results against.")
    changes = [arguments.changes] if arguments.changes else []
    with tempfile.NamedTemporaryFile() as steps:
        for shape in itertools.product(arguments.workloads, arguments.batches, arguments.workers):
            case = Case(*shape, changes, Path(steps.name))
            case.write_steps()
            measure(case, arguments.engines, arguments.rounds, report)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
