"""Empty servers that last as long as a `with` block."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BINARY, Database, Server, free_port, run_script


@contextmanager
def freshet_server() -> Iterator[Server]:
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        server = Server(Path(directory))
        try:
            server.start()
            yield server
        finally:
            server.close()


@contextmanager
def postgres_server() -> Iterator[Database]:
    """One with the memory to keep a benchmark's tables and sorts off the disk."""
    settings = {
        "shared_buffers": "512MB",
        "work_mem": "64MB",
        "random_page_cost": 1.1,
        "jit": "off",
    }
    with tempfile.TemporaryDirectory(prefix="freshet-postgres-") as directory:
        port = free_port()
        flags = ["--port", port, "--dir", directory]
        postgres = Database(f"postgres://postgres@127.0.0.1:{port}/postgres")
        try:
            run_script("postgres", "start", *flags)
            for name, value in settings.items():
                postgres.execute(f"ALTER SYSTEM SET {name} = '{value}'")
            run_script("postgres", "stop", *flags)
            run_script("postgres", "start", *flags)
            yield postgres
        finally:
            run_script("postgres", "stop", *flags)


def view_cpu_seconds(server: Server) -> dict[str, float]:
    return dict(server.query("SELECT name, cpu_seconds FROM freshet_catalog.views"))
