"""Empty servers that last as long as a `with` block."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BINARY, Database, Kafka, Server, new_database, running_postgres


@contextmanager
def freshet_server(*flags: str) -> Iterator[Server]:
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        server = Server(Path(directory))
        try:
            server.start(*flags)
            yield server
        finally:
            server.close()


@contextmanager
def kafka_broker(*flags: str) -> Iterator[Kafka]:
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as directory:
        kafka = Kafka(Path(directory), *flags)
        try:
            kafka.start()
            yield kafka
        finally:
            kafka.stop()


@contextmanager
def postgres_server() -> Iterator[Database]:
    """One whose planner and sorts expect the data to be in memory."""
    with running_postgres() as port:
        postgres = new_database(port)
        name = postgres.query("SELECT current_database()")[0][0]
        for setting in ("work_mem = '64MB'", "random_page_cost = 1.1", "jit = off"):
            postgres.execute(f"ALTER DATABASE {name} SET {setting}")
        yield postgres


def view_cpu_seconds(server: Server) -> dict[str, float]:
    return dict(server.query("SELECT name, cpu_seconds FROM freshet_catalog.views"))
