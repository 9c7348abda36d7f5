"""Prints a benchmark's figures beside their targets, and remembers whether all were met."""

import os
import platform
import re
from pathlib import Path


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores, {model[1] if model else platform.machine()}"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


class Report:
    def __init__(self) -> None:
        self.missed = 0
        print(machine(), flush=True)

    def figure(self, name: str, value: float, unit: str, note: str = "") -> None:
        print(f"{name:<52}{value:>10.2f} {unit:<4}{note}".rstrip(), flush=True)

    def at_most(self, name: str, value: float, unit: str, limit: float) -> None:
        self.missed += value > limit
        verdict = "met" if value <= limit else "MISSED"
        self.figure(name, value, unit, f"at most {limit:.2f}: {verdict}")

    def at_least(self, name: str, value: float, unit: str, limit: float) -> None:
        self.missed += value < limit
        verdict = "met" if value >= limit else "MISSED"
        self.figure(name, value, unit, f"at least {limit:.2f}: {verdict}")

    def exit_status(self) -> int:
        return 1 if self.missed else 0
