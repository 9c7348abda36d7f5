"""What a process uses while it runs a query, and a digest of what the query gave."""

import hashlib
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from processes import cpu_seconds, memory_mb

SAMPLE_SECONDS = 0.05


@dataclass
class Usage:
    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_mb: float = 0
    jit_seconds: float = 0  # A JVM's compiling, which `cpu_seconds` leaves out.


@contextmanager
def metered(pid: int) -> Iterator[Usage]:
    """The figures are complete when the block ends."""
    usage, ended = Usage(), threading.Event()

    def sample() -> None:
        usage.peak_mb = max(usage.peak_mb, memory_mb(pid, "RssAnon"))

    def keep_sampling() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            sample()

    sampler = threading.Thread(target=keep_sampling)
    cpu, start = cpu_seconds(pid), time.monotonic()
    sampler.start()
    try:
        yield usage
        usage.cpu_seconds, usage.wall_seconds = cpu_seconds(pid) - cpu, time.monotonic() - start
    finally:
        ended.set()
        sampler.join()
    sample()


@contextmanager
def attached(command: str) -> Iterator[None]:
    """Runs a profiler, if the command is not empty, and interrupts it when the block ends."""
    if not command:
        yield
        return
    with subprocess.Popen(shlex.split(command)) as profiler:
        try:
            yield
        finally:
            profiler.send_signal(signal.SIGINT)


def digest(lines: Iterable[bytes]) -> str:
    """The count of rows in COPY's text form, and the sum of their hashes. As in Digest.java."""
    rows = total = 0
    for line in lines:
        rows += 1
        total += int.from_bytes(hashlib.md5(line).digest()[:8])
    return f"{rows} {total % 2**64:016x}"
