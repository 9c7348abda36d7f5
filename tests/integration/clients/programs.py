"""Runs client programs, with the libraries that scripts/install-deps has put in the cache."""

import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from harness import ROOT, TIMEOUT

HERE = Path(__file__).parent
WITH_DRIVERS = ROOT / "scripts/with-drivers"
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def run(*command, cwd=None, **variables):
    """Returns what the command prints. It must succeed."""
    done = subprocess.run(
        [WITH_DRIVERS, *command],
        cwd=cwd,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=3 * TIMEOUT,  # Some are compiled first.
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def settings(database):
    """The parts of its URL, under libpq's names."""
    url = urlsplit(database.url)
    return {"host": url.hostname, "port": url.port, "dbname": url.path[1:], "user": url.username}


def jdbc_url(database):
    url = urlsplit(database.url)
    login = f"user={url.username}&password={url.password or ''}"
    return f"jdbc:postgresql://{url.hostname}:{url.port}{url.path}?{login}&{url.query}"
