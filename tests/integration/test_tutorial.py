"""Follows docs/tutorial.md in one shell, on free ports, and expects what it shows and no more."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest

from harness import BINARY, ROOT, SANITIZER_REPORT, TIMEOUT, free_port

BLOCK = re.compile(r"(?:`([\w.]+)`:)?\n\n```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STATUS = "status of the command: "
SHIM = """#!/bin/sh
case $1 in
serve) exec '{binary}' "$@" --listen 127.0.0.1:{port} --http 127.0.0.1:{http_port} ;;
apply) exec '{binary}' "$@" --url postgres://freshet@127.0.0.1:{port}/freshet ;;
*) exec '{binary}' "$@" ;;
esac
"""


def comparable(lines):
    """Sorted, since a subscriber prints at the same time as a command does."""
    return sorted(re.sub(r"^\d{13}\t", "TIME\t", line.rstrip()) for line in lines if line.strip())


class Terminal:
    """A shell whose output is a terminal, as psql would otherwise hold a subscription's back."""

    def __init__(self, directory):
        self.screen, other_end = pty.openpty()
        self.shell = subprocess.Popen(
            ["bash"],
            cwd=directory,
            env={
                **os.environ,
                "PATH": f"{directory}/bin:{os.environ['PATH']}",
                "PSQLRC": os.devnull,
            },
            stdin=subprocess.PIPE,
            stdout=other_end,
            stderr=other_end,
            bufsize=0,
            start_new_session=True,
        )
        os.close(other_end)
        self.unread = b""

    def read_line(self, so_far):
        while b"\n" not in self.unread:
            assert select.select([self.screen], [], [], TIMEOUT)[0], f"nothing after {so_far}"
            self.unread += os.read(self.screen, 4096)
        line, self.unread = self.unread.split(b"\n", 1)
        return line.decode()

    def run(self, command, line_count):
        self.shell.stdin.write(f"{command}\necho {STATUS}$?\n".encode())
        lines, status = [], None
        while status is None or len(comparable(lines)) < line_count:
            line = self.read_line([command, *lines])
            if line.startswith(STATUS):
                status = int(line.removeprefix(STATUS))
            else:
                lines.append(line)
        return status, comparable(lines)

    def close(self):
        os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.communicate()
        os.close(self.screen)


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.close()


def test_the_tutorial_works_as_written(tmp_path, terminal):
    port, http_port = free_port(), free_port()
    shim = tmp_path / "bin/freshet"
    shim.parent.mkdir()
    shim.write_text(SHIM.format(binary=BINARY, port=port, http_port=http_port))
    shim.chmod(0o755)
    text = (ROOT / "docs/tutorial.md").read_text()
    text = re.sub(r":687[56]\b", lambda at: f":{port if at[0] == ':6875' else http_port}", text)

    blocks = BLOCK.findall(text)
    assert len(blocks) == text.count("```") // 2
    for file_name, language, body in blocks:
        if language != "console":
            (tmp_path / "shop" / file_name).write_text(body)
            continue
        for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            fails = any(line.startswith("FAIL") for line in shown)
            assert terminal.run(command, len(shown)) == (fails, comparable(shown)), command

    assert terminal.run("wait", 0)[0] == 0
    assert not SANITIZER_REPORT.search((tmp_path / "shop/server.log").read_text())
