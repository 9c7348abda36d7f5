"""`freshet demo`, on a free port."""

import contextlib
import os
import re
import signal
import subprocess

from harness import BINARY, TIMEOUT, Database, free_port


class Demo(Database):
    def __init__(self, output):
        self.output = output
        self.address = re.search(r"The console is at (\S+)", output)[1]
        self.broker = re.search(r"broker at (\S+)\.", output)[1]
        super().__init__(output.split()[-1])


@contextlib.contextmanager
def running_demo(**variables):
    """Yields it once it has said how to connect. Ctrl-C must then end it cleanly."""
    command = [BINARY, "demo", "--listen", f"127.0.0.1:{free_port()}"]
    environment = os.environ | variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = ""
            for line in process.stdout:
                output += line
                if line.startswith("psql "):
                    break
            yield Demo(output)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == 0
