"""Runs a folder's sqllogictest scripts with its slt.py, as queries and as materialized views."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Server

MODES = {"views": ["--views"], "queries": []}
# A script mostly waits for its commits, so several share a core and their data stays in memory.
SCRIPTS_PER_CORE = 3
MEMORY_FOLDER = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def run_script(runner, script, mode):
    """On a server of its own. Returns whether it passed."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER) as directory:
        server = Server(Path(directory))
        try:
            server.start()
            command = [sys.executable, runner, "--dsn", server.url, *MODES[mode], script]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        finally:
            server.close()
    passed = done.returncode == 0
    report = done.stdout.splitlines()[-1] if passed else f"FAILED\n{done.stdout}"
    print(f"{script.name} as {mode} ({time.monotonic() - start:.0f} s): {report}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds slt.py and sqllogictest/*.gz")
    folder = parser.parse_args().folder
    scripts = sorted(folder.glob("sqllogictest/*.gz"), key=os.path.getsize, reverse=True)
    if not scripts:
        sys.exit(f"{folder}/sqllogictest has no scripts")
    with ThreadPoolExecutor(SCRIPTS_PER_CORE * len(os.sched_getaffinity(0))) as pool:
        runs = [pool.submit(run_script, folder / "slt.py", s, m) for m in MODES for s in scripts]
    passed = sum(run.result() for run in runs)
    print(f"{passed} of {len(runs)} runs pass")
    return 0 if passed == len(runs) else 1


if __name__ == "__main__":
    sys.exit(main())
