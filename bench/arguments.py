"""Types of the benchmarks' command-line options."""

import argparse
from collections.abc import Callable, Sequence


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {', '.join(choices)}")
        return text.split(",")

    return names
