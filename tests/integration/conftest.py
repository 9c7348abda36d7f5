"""Fixtures. Kafka and PostgreSQL start once, when a test first asks for them."""

import contextlib
import shutil

import pytest

pytest.register_assert_rewrite("bank", "harness")

from harness import (  # noqa: E402
    PASSWORD,
    Kafka,
    SecureServer,
    Server,
    new_database,
    new_name,
    running_postgres,
)
from registry import Registry  # noqa: E402


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kafka")
    broker = Kafka(directory)
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()
    shutil.rmtree(directory)


@pytest.fixture(scope="session")
def postgres_port():
    with running_postgres() as port:
        yield port


@pytest.fixture
def postgres(postgres_port):
    """An empty PostgreSQL database."""
    return new_database(postgres_port)


@pytest.fixture
def server(tmp_path):
    """A running, empty Freshet. The test fails unless it also shuts down cleanly."""
    freshet = Server(tmp_path)
    try:
        freshet.start()
        yield freshet
    finally:
        freshet.close()


@pytest.fixture
def other_server(tmp_path):
    """A second one, which is not started."""
    (tmp_path / "other").mkdir()
    with contextlib.closing(Server(tmp_path / "other")) as other:
        yield other


@pytest.fixture
def secure(tmp_path):
    server = SecureServer(tmp_path)
    try:
        server.start("--password-file", server.password_file, *server.tls_flags)
        yield server
        assert PASSWORD not in server.log()
    finally:
        server.close()


@pytest.fixture(params=["server", "postgres"])
def either(request):
    """Freshet, and then PostgreSQL, which shows that the test expects the right thing."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def topic(kafka):
    return kafka.create_topic()


@pytest.fixture
def registry(server):
    """A stand-in for a schema registry, to which the server has a connection `r`."""
    registry = Registry()
    registry.start()
    try:
        server.execute(f"CREATE CONNECTION r TO CONFLUENT SCHEMA REGISTRY (URL '{registry.url}')")
        yield registry
    finally:
        registry.stop()


@pytest.fixture
def progress_topic():
    """In a shared one, a transaction that an earlier test left open would hold sinks up."""
    return new_name()


@pytest.fixture
def kafka_connection(server, kafka, progress_topic):
    """Gives the server a connection `k`."""
    options = f"BROKER '{kafka.address}', PROGRESS TOPIC '{progress_topic}'"
    server.execute(f"CREATE CONNECTION k TO KAFKA ({options})")


@pytest.fixture
def create_source(server, kafka_connection):
    """Returns a function that creates sources on the connection `k`."""

    def create(name_and_columns, topic, clauses="FORMAT JSON", start=None):
        options = f"TOPIC '{topic}'" + (f", START {start}" if start else "")
        server.execute(
            f"CREATE SOURCE {name_and_columns} FROM KAFKA CONNECTION k ({options}) {clauses}"
        )

    return create
