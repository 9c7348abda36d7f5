"""Runs the programs that `scripts/install-deps bi` puts in environments of their own."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "freshet"
TIMEOUT = 300


class Tool:
    def __init__(self, name, **variables):
        self.bin = CACHE / f"venv-{name}/bin"
        self.name = name
        self.environment = os.environ | {key: str(value) for key, value in variables.items()}

    def start(self, *args, output):
        command = [self.bin / self.name, *map(str, args)]
        return subprocess.Popen(
            command, env=self.environment, stdout=output, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *args, status=0):
        with self.start(*args, output=subprocess.PIPE) as process:
            try:
                output, _ = process.communicate(timeout=TIMEOUT)
            finally:
                process.kill()
        assert process.returncode == status, output
