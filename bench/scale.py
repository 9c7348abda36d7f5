"""More keys than fit in memory, a second worker, and a thousand views."""

import argparse
import sys

from arguments import some_of
from report import Report
from scale import keys, views, workers

PARTS = ["keys", "reads", "workers", "views"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--events", type=int, default=100_000_000, help="the keys, rows and memory follow it")
    add("--keys", type=int, help="by default 30 for each 100 events")
    add("--memory", type=int, metavar="MB", help="by default 1024 for each 100 million events")
    add("--parts", type=some_of(PARTS), default=PARTS, help=", ".join(PARTS))
    add("--profiler", default="", help="a command to run beside each load, with {pid} and {keys}")
    arguments = parser.parse_args()
    events, parts = arguments.events, arguments.parts
    if events < 1_000_000:
        parser.error("--events must be at least a million")
    report = Report()
    if "keys" in parts or "reads" in parts:
        memory_mb = arguments.memory or events * 1024 // 100_000_000
        size = keys.Size(events, arguments.keys or events * 3 // 10, memory_mb)
        keys.run(size, parts, arguments.profiler, report)
    if "workers" in parts:
        workers.run(events // 20, report)
    if "views" in parts:
        views.run(report)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
