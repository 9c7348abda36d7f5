"""Building the peers that are in Java."""

import subprocess
from pathlib import Path


def compile_java(sources: list[Path], class_path: str, classes: Path) -> None:
    options = ["-Xlint:all,-path", "-Werror", "-proc:none", "-cp", class_path, "-d", classes]
    subprocess.run(["javac", *options, *sources], check=True)
