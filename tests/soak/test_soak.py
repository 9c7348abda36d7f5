"""Under steady work, what the server uses and how long it takes stay flat."""

import os
import statistics
import threading
import time
from collections import defaultdict
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from workload import Workload

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", 60))
# The last quarter may have this factor of the second, plus this much. The first is for warming up.
RESOURCES = {"memory, MB": (1.1, 4), "disk, MB": (1.1, 4), "descriptors": (1, 4), "threads": (1, 4)}
LATENCY = (1.5, 5)


def p95(values):
    return sorted(values)[len(values) * 95 // 100]


def is_flat(figures, factor, slack):
    return figures[3] <= figures[1] * factor + slack


def resources(server):
    process = Path(f"/proc/{server.process.pid}")
    with server.connect() as connection:
        sql = "SELECT memory_bytes, log_bytes + data_bytes FROM freshet_catalog.server"
        while True:
            sizes = [size / 2**20 for size in connection.execute(sql).fetchone()]
            counts = [len(os.listdir(process / folder)) for folder in ("fd", "task")]
            yield dict(zip(RESOURCES, sizes + counts, strict=True))


def timed(name, job):
    for seconds in job:
        yield {f"{name}, ms": 1000 * seconds}


def run_jobs(jobs):
    """Steps each job at most once in its period. Returns each measure's values, by quarter."""
    samples = defaultdict(lambda: ([], [], [], []))
    start, done = time.monotonic(), threading.Event()

    def run(job, period):
        while not done.is_set():
            began = time.monotonic()
            for name, value in next(job).items():
                samples[name][min(int(4 * (began - start) / SECONDS), 3)].append(value)
            done.wait(began + period - time.monotonic())

    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(run, *job) for job in jobs]
        try:
            wait(running, SECONDS, FIRST_EXCEPTION)
        finally:
            done.set()
    for job in running:
        job.result()
    return samples


def judge(samples):
    """Prints each measure by quarter, and returns those that grew."""
    grown = []
    for name, quarters in sorted(samples.items()):
        assert all(quarters), f"{name}: a quarter had no step"
        # The tail of a few steps is only noise.
        has_tail = min(map(len, quarters)) >= 200
        for summary in [statistics.median, p95] if has_tail else [statistics.median]:
            label, figures = f"{name}, {summary.__name__}", list(map(summary, quarters))
            print(f"{label:32}", *(f"{figure:9.1f}" for figure in figures))
            if not is_flat(figures, *RESOURCES.get(name, LATENCY)):
                grown.append(label)
    return grown


def test_growth_is_caught(capsys):
    leaking, warming = [[100], [110], [120], [130]], [[50], [100], [101], [100]]
    assert judge({"memory, MB": leaking, "disk, MB": warming}) == ["memory, MB, median"]
    assert "130.0" in capsys.readouterr().out


def test_soak(server, kafka, monkeypatch):
    server.restart("--memory", "64MB")
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=60s")  # A hang must fail.
    work = Workload(server, kafka)
    samples = run_jobs(
        [
            (resources(server), 0.5),
            (timed("ingest", work.ingest()), 0.1),
            (timed("read", work.read()), 0.1),
            (timed("read", work.read()), 0.1),
            (timed("lasting subscriber", work.subscribe()), 0),
            (timed("brief subscriber", work.subscribe(steps=10)), 0),
            (timed("DDL", work.redefine()), 1),
            # Each quarter must hold several of the log's cycles, however short the run.
            (timed("checkpoint", work.checkpoint()), SECONDS / 30),
        ]
    )
    print(f"\n{work.sent} records in {SECONDS:.0f} s. By quarter:")
    assert judge(samples) == []
