"""The measurements so far, in a JSON file that is written after each, and their tables."""

import json
import shlex
import statistics
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from report import Report, machine, table

from nexmark.chart import chart
from nexmark.measure import Usage
from nexmark.workload import QUERIES, Workload

FLINK = ("heap", "heap-minibatch", "rocksdb", "rocksdb-minibatch")
ENGINES = ("freshet", "freshet-kept", "consumer", *FLINK)
CLOCK_TICK_SECONDS = 0.01
LARGE_STATE = ("q4", "q9", "q18", "q19", "q20")
CONSUMER_LIMITS = {"q0": 2, "q4": 3}  # q4 is the join with an aggregate.


class Results:
    def __init__(self, path: Path, workload: Workload) -> None:
        self.path = path
        self.heading = {"workload": asdict(workload), "machine": machine()}
        stored = json.loads(path.read_text()) if path.exists() else {**self.heading, "queries": {}}
        self.queries: dict[str, dict] = stored.pop("queries")
        if stored != self.heading:
            sys.exit(f"{path} is of another workload or machine: {stored}")

    def of(self, query: str) -> dict:
        return self.queries.setdefault(query, {"runs": {}, "digests": {}, "failures": {}})

    def add_run(self, query: str, engine: str, events: int, usage: Usage) -> None:
        self.of(query)["failures"].pop(engine, None)
        self.of(query)["runs"][engine] = run = {
            **asdict(usage),
            "events": events,
            "per_cpu_second": events / max(usage.cpu_seconds, CLOCK_TICK_SECONDS),
            "per_wall_second": events / usage.wall_seconds,
            "measured_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "options": shlex.join(sys.argv[1:]),
        }
        self.save()
        print(
            f"{query:<4}{engine:<18}{run['per_cpu_second']:>12,.0f} a CPU second"
            f"{run['per_wall_second']:>12,.0f} a second{usage.peak_mb:>8,.0f} MB",
            flush=True,
        )

    def add_failure(self, query: str, engine: str, error: str) -> None:
        self.of(query)["runs"].pop(engine, None)
        self.of(query)["failures"][engine] = error
        self.save()
        print(f"{query:<4}{engine:<18}FAILED: {error}", flush=True)

    def set_digest(self, query: str, engine: str, digest: str | None) -> None:
        """None forgets it, so that an old digest does not vouch for a new run."""
        digests = self.of(query)["digests"]
        digests.pop(engine, None)
        if digest:
            digests[engine] = digest
        self.save()

    def save(self) -> None:
        partial = self.path.with_suffix(".partial")
        partial.write_text(json.dumps({**self.heading, "queries": self.queries}, indent=1) + "\n")
        partial.replace(self.path)
        self.path.with_suffix(".md").write_text(self.markdown())
        rates = {
            query: (runs["freshet"]["per_cpu_second"], runs[best(runs, FLINK)]["per_cpu_second"])
            for query, runs in self.runs().items()
            if over_flink(runs)
        }
        if rates:
            events = self.heading["workload"]["events"]
            caption = f"{events:,} JSON events from Kafka. {machine()}. Higher is better."
            self.path.with_suffix(".svg").write_text(chart(rates, caption))

    def runs(self) -> dict[str, dict[str, dict]]:
        return {q.name: self.queries[q.name]["runs"] for q in QUERIES if q.name in self.queries}

    def verdict(self, query: str) -> str:
        """Each engine that was timed needs a digest, and one of Flink's stands for all of them."""
        digests = self.of(query)["digests"]
        if len(set(digests.values())) > 1:
            return "DIFFERENT"
        if any(digest.startswith("0 ") for digest in digests.values()):
            return "EMPTY"
        ours = {"freshet", "freshet-kept"} & self.of(query)["runs"].keys()
        checked = ours and ours <= digests.keys() and digests.keys() & set(FLINK)
        return "same" if checked else "unchecked"

    def faults(self, queries: list[str]) -> list[str]:
        wrong = [q for q in queries if self.verdict(q) in ("DIFFERENT", "EMPTY")]
        failed = [f"{q}: {engine} failed" for q in queries for engine in self.of(q)["failures"]]
        return [f"{query}: the results are {self.verdict(query)}" for query in wrong] + failed

    def markdown(self) -> str:
        summary = [
            [query, f"{over_flink(runs):.1f}", best(runs, FLINK), self.verdict(query)]
            for query, runs in self.runs().items()
            if over_flink(runs)
        ]
        tables = [table(["Query", "Freshet over Flink", "Flink's best", "Results"], summary)]
        for title, field, unit in (
            ("Thousand events a CPU second", "per_cpu_second", 1000),
            ("Thousand events a second", "per_wall_second", 1000),
            ("Peak anonymous MB", "peak_mb", 1),
        ):
            rows = [
                [
                    query,
                    *(
                        f"{runs[e][field] / unit:,.0f}" if runs.get(e, {}).get(field) else ""
                        for e in ENGINES
                    ),
                ]
                for query, runs in self.runs().items()
            ]
            tables.append(table([title, *ENGINES], rows))
        return "\n".join(tables)

    def report(self, report: Report, queries: list[str]) -> None:
        """The targets, as far as both of their sides have been measured."""
        ratios = []
        for query in queries:
            runs = self.of(query)["runs"]
            if ratio := over_flink(runs):
                ratios.append(ratio)
                report.at_least(f"{query}: events a CPU second, over Flink's best", ratio, "x", 1.5)
                report_memory(report, query, runs)
            if query in LARGE_STATE and (ratio := over_flink(runs, FLINK[2:])):
                report.at_least(f"{query}: the same, over its best on RocksDB", ratio, "x", 8)
            if query in CONSUMER_LIMITS and {"freshet", "consumer"} <= runs.keys():
                cost = runs["freshet"]["cpu_seconds"] / runs["consumer"]["cpu_seconds"]
                limit = CONSUMER_LIMITS[query]
                report.at_most(f"{query}: CPU, over the bare consumer's", cost, "x", limit)
        if ratios:
            mean = statistics.geometric_mean(ratios)
            report.at_least(f"geometric mean of {len(ratios)}, over Flink's best", mean, "x", 3)


def best(runs: dict[str, dict], engines: tuple[str, ...]) -> str | None:
    measured = (engine for engine in engines if engine in runs)
    return max(measured, key=lambda engine: runs[engine]["per_cpu_second"], default=None)


def over_flink(runs: dict[str, dict], engines: tuple[str, ...] = FLINK) -> float | None:
    peer = best(runs, engines)
    if not peer or "freshet" not in runs:
        return None
    return runs["freshet"]["per_cpu_second"] / runs[peer]["per_cpu_second"]


def report_memory(report: Report, query: str, runs: dict[str, dict]) -> None:
    least = min(runs[engine]["peak_mb"] for engine in FLINK if engine in runs)
    share = runs["freshet"]["peak_mb"] / least
    report.at_most(f"{query}: memory, over Flink's least", share, "x", 0.25)
