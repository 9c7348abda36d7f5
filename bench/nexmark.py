"""The Nexmark queries over JSON events in a real Kafka broker, in Freshet and in Flink."""

import argparse
import sys
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from arguments import some_of
from nexmark import consumer, flink, freshet
from nexmark.measure import Usage
from nexmark.results import CONSUMER_LIMITS, ENGINES, FLINK, LARGE_STATE, Results, best
from nexmark.workload import QUERIES, Query, Topics, Workload, filled_topics
from report import Report

from harness import BINARY


def parse_arguments() -> argparse.Namespace:
    names = [query.name for query in QUERIES]
    parser = argparse.ArgumentParser(prog="nexmark", description=__doc__)
    add = parser.add_argument
    add("--events", type=int, default=10_000_000)
    add("--rate", type=int, default=10_000, help="events in a second of event time")
    add("--seed", type=int, default=1)
    add("--queries", type=some_of(names), default=names, help="such as q0,q4")
    add("--engines", type=some_of(ENGINES), default=ENGINES, help=f"of {', '.join(ENGINES)}")
    add("--results", type=Path, help="a JSON file, whose other measurements are kept and used")
    add("--resume", action="store_true", help="skip what that file already has")
    add("--no-check", action="store_true", help="skip the untimed passes that compare results")
    add("--only-check", action="store_true", help="skip the timed runs, on a machine that is busy")
    add("--profiler", default="", help="a command to run beside Freshet, with {pid} and {query}")
    add("--flink-setting", action="append", default=[], metavar="KEY=VALUE")
    add("--java-option", action="append", default=[], help="such as --java-option=-Xmx8g")
    add("--share-jvm", action="store_true", help="between queries: quick, but spoils its memory")
    return parser.parse_args()


def applies(engine: str, query: Query) -> bool:
    if engine == "consumer":
        return query.name in CONSUMER_LIMITS
    if engine.startswith("rocksdb"):  # It is for state that outgrows a heap, and costs more.
        return query.name in LARGE_STATE
    return not (query.stateless and engine.endswith("minibatch"))  # It has nothing to batch.


@dataclass
class Benchmark:
    args: argparse.Namespace
    topics: Topics
    results: Results
    stack: ExitStack
    shared_jvms: dict[str, flink.Flink] = field(default_factory=dict)

    def jvm(self, engine: str) -> AbstractContextManager[flink.Flink]:
        settings = dict(setting.split("=", 1) for setting in self.args.flink_setting)
        setup = flink.Setup(engine, settings, self.args.java_option)
        if not self.args.share_jvm:
            return flink.running(setup)
        if engine not in self.shared_jvms:
            self.shared_jvms[engine] = self.stack.enter_context(flink.running(setup))
        return nullcontext(self.shared_jvms[engine])

    def measure(self, query: Query, engine: str) -> Usage:
        if engine == "consumer":
            return consumer.measure(self.topics, query)
        if engine in FLINK:
            with self.jvm(engine) as jvm:
                return jvm.measure(self.topics, query)
        keeps = engine == "freshet-kept"
        usage, digest = freshet.measure(self.topics, query, keeps, self.args.profiler)
        self.results.set_digest(query.name, engine, digest)
        return usage

    def check(self, query: Query) -> None:
        """Flink's digest outlasts our runs. It is of its best setting, if that is known."""
        done = self.results.of(query.name)
        if "freshet" in self.args.engines and "freshet" not in done["digests"]:
            digest = freshet.untimed_digest(self.topics, query)
            self.results.set_digest(query.name, "freshet", digest)
        peer = best(done["runs"], FLINK) or FLINK[0]
        if peer in self.args.engines and not done["digests"].keys() & set(FLINK):
            with self.jvm(peer) as jvm:
                self.results.set_digest(query.name, peer, jvm.untimed_digest(self.topics, query))

    def run(self, query: Query) -> None:
        done = self.results.of(query.name)
        for engine in () if self.args.only_check else self.args.engines:
            if not applies(engine, query) or (self.args.resume and engine in done["runs"]):
                continue
            try:
                usage = self.measure(query, engine)
            except flink.FlinkError as error:  # Such as a heap that the state does not fit.
                self.shared_jvms.pop(engine, None)
                self.results.add_failure(query.name, engine, str(error))
            else:
                self.results.add_run(query.name, engine, self.topics.read_by(query), usage)
        if not self.args.no_check:
            self.check(query)
        verdict = self.results.verdict(query.name)
        print(f"{query.name:<4}results {verdict}: {done['digests']}", flush=True)


def main() -> int:
    args = parse_arguments()
    workload = Workload(args.events, args.rate, args.seed)
    results = Results(args.results or BINARY.parent / f"nexmark-{args.events}.json", workload)
    report = Report()
    if set(args.engines) & set(FLINK):
        flink.compile_classes()
    with filled_topics(workload) as topics, ExitStack() as stack:
        benchmark = Benchmark(args, topics, results, stack)
        for query in QUERIES:
            if query.name in args.queries:
                benchmark.run(query)
    results.report(report, args.queries)
    print(f"The figures are in {results.path} and {results.path.with_suffix('.md')}")
    if faults := results.faults(args.queries):
        sys.exit("\n".join(faults))
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
