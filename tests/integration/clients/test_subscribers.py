"""The programs in sql-examples/subscribers, each logging in through TLS and SCRAM."""

import os
import select
import signal
import subprocess
import sys

import pytest

from harness import ROOT, TIMEOUT
from programs import JAVA, WITH_DRIVERS, jdbc_url

COMMANDS = {
    "python": [sys.executable, "subscribe.py"],
    "javascript": ["node", "subscribe.js"],
    "java": [*JAVA, "Subscribe.java"],
    "go": ["go", "run", "."],
}


def read_tick(process, count):
    """Returns the timestamp that the next lines share, and the rest of each."""
    lines = []
    while len(lines) < count:
        assert select.select([process.stdout], [], [], 3 * TIMEOUT)[0], f"only {lines} came"
        lines.append(process.stdout.readline().decode().strip().partition(" "))
    (timestamp,) = {line[0] for line in lines}
    return int(timestamp), {line[2] for line in lines}


@pytest.mark.parametrize("language", COMMANDS)
def test_a_subscriber_prints_the_snapshot_and_each_change(secure, reader, language):
    url = jdbc_url(reader) if language == "java" else reader.url
    with subprocess.Popen(
        [WITH_DRIVERS, *COMMANDS[language], url],
        cwd=ROOT / "sql-examples/subscribers",
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,  # `go run` has a child.
    ) as process:
        try:
            first, snapshot = read_tick(process, 2)
            assert snapshot == {"1 north 30.50", "1 south 5.25"}
            secure.execute("INSERT INTO orders VALUES (4, 2, 1.00)")
            second, changes = read_tick(process, 2)
            assert changes == {"-1 south 5.25", "1 south 6.25"}
            secure.execute("DELETE FROM customers WHERE id = 1")
            third, changes = read_tick(process, 1)
            assert changes == {"-1 north 30.50"}
            assert first < second < third
        finally:
            os.killpg(process.pid, signal.SIGKILL)
