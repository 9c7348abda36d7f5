"""The processes that integration tests drive: Freshet, Kafka and PostgreSQL."""

import contextlib
import fcntl
import functools
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FRESHET_BIN", ROOT / "build/freshet")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "freshet"
TIMEOUT = 60
PASSWORD = "correct horse"
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")
# Below those that Linux hands out by itself, and above those that Chromium refuses.
PORTS = range(10100, 32768)

_ports_left = iter(PORTS)
# Servers run side by side, so none may take the default port.
os.environ["FRESHET_HTTP"] = "127.0.0.1:0"


@functools.cache
def _port_locks():
    """A file in which a process locks the byte of each port that it has, until it exits."""
    return (Path(tempfile.gettempdir()) / f"freshet-ports-{os.getuid()}").open("ab")


def free_port():
    """One that nothing else will take, even while its server is stopped."""
    locks = _port_locks()
    for port in _ports_left:
        with contextlib.suppress(OSError), socket.socket() as probe:
            fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError(f"no port is left in {PORTS}")


def wait_for(probe, accept=bool, timeout=TIMEOUT):
    """Returns the first result of `probe` that `accept` takes."""
    deadline = time.monotonic() + timeout
    while not accept(value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.02)
    return value


def kill_process(pid):
    """Returns once all its threads have ended, and so have let go of its ports and locks."""
    with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb", 0) as process:
        os.kill(pid, signal.SIGKILL)
        assert select.select([process], [], [], TIMEOUT)[0]


def new_name():
    """For a topic, or anything else that must be unique in the broker."""
    return f"t-{uuid.uuid4().hex[:12]}"


def run_script(name, *args):
    subprocess.run([ROOT / "scripts" / name, *map(str, args)], check=True)


def run_freshet(*words, cwd=None, **variables):
    """Runs a command to its end, whatever its status, with `variables` in its environment."""
    done = subprocess.run(
        [BINARY, *map(str, words)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    return done


def build_preloaded(name, directory):
    """Compiles NAME.c of this folder into a library for LD_PRELOAD."""
    library, source = directory / f"{name}.so", Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


class Database:
    """Anything that speaks PostgreSQL's protocol at `url`."""

    def __init__(self, url):
        self.url = url

    def connect(self, **options):
        return psycopg.connect(self.url, **{"autocommit": True, **options})

    def execute(self, sql, params=None):
        with self.connect() as connection:
            connection.execute(sql, params)

    def query(self, sql, params=None):
        with self.connect() as connection:
            return connection.execute(sql, params).fetchall()

    def psql_command(self, *args):
        return ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url, *args]

    def psql(self, script):
        """Returns what psql prints for the script, which must succeed."""
        done = subprocess.run(
            self.psql_command(), input=script, capture_output=True, text=True, timeout=TIMEOUT
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@contextlib.contextmanager
def running_postgres():
    """Yields the port of a new PostgreSQL server."""
    # Under root, PostgreSQL runs as a user who cannot enter pytest's folders.
    with tempfile.TemporaryDirectory(prefix="freshet-postgres-") as directory:
        port = free_port()
        try:
            run_script("postgres", "start", "--port", port, "--dir", directory)
            yield port
        finally:
            run_script("postgres", "stop", "--dir", directory)


def new_database(port):
    base = f"postgres://postgres@127.0.0.1:{port}"
    name = f"test_{uuid.uuid4().hex}"
    Database(f"{base}/postgres").execute(f"CREATE DATABASE {name}")
    return Database(f"{base}/{name}")


class Server(Database):
    """`freshet serve` on a port and a data directory of its own."""

    def __init__(self, directory):
        self.port, self.http_port = free_port(), free_port()
        self.data_dir = directory / "data"
        self.log_path = directory / "server.log"
        self.process = None
        super().__init__(f"postgres://freshet@127.0.0.1:{self.port}/freshet")

    def command(self, *flags):
        listen = ["--listen", f"127.0.0.1:{self.port}", "--http", f"127.0.0.1:{self.http_port}"]
        return [BINARY, "serve", "--data-dir", self.data_dir, *listen, *flags]

    def launch(self, *flags):
        """Starts it without waiting for it to be ready."""
        assert self.process is None
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(*flags), stdout=subprocess.PIPE, stderr=log, bufsize=0
            )

    def start(self, *flags):
        self.launch(*flags)
        while select.select([self.process.stdout], [], [], TIMEOUT)[0]:
            line = self.process.stdout.readline()
            if b"psql" in line:
                return
            if not line:
                break
        raise AssertionError(f"the server did not become ready:\n{self.log()}")

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def stop(self):
        self._end(signal.SIGTERM, 0)

    def restart(self, *flags):
        self.stop()
        self.start(*flags)

    def crash_and_restart(self, *flags):
        self.kill()
        self.start(*flags)

    def start_over_at(self, time):
        """Restarts it empty on the test clock, which cannot be set before a real tick."""
        self.stop()
        shutil.rmtree(self.data_dir)
        self.start("--test-clock", time)

    def close(self):
        if self.process:
            self.stop()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wal_bytes(self):
        """The size of the data directory's log, from which a checkpoint may be removing files."""
        total = 0
        for path in (self.data_dir / "log").iterdir():
            with contextlib.suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def threads(self, name):
        """The ids of the server's threads of that name."""
        ids = []
        for path in Path(f"/proc/{self.process.pid}/task").glob("*/comm"):
            with contextlib.suppress(OSError):
                if path.read_text() == f"{name}\n":
                    ids.append(path.parent.name)
        return ids

    def client_count(self):
        """How many connections have a thread in the server."""
        return len(self.threads("client"))

    def query_recent(self, sql, params=None):
        """Queries after the sources have read all that is upstream now."""
        with self.connect() as connection:
            connection.execute("SET real_time_recency = true")
            return connection.execute(sql, params).fetchall()

    def wait_for_source(self, name, status, reason=""):
        """Returns the source's error, once it has that status and the error holds `reason`."""
        sql = "SELECT status, error FROM freshet_catalog.sources WHERE name = %s"
        return wait_for(
            lambda: self.query(sql, [name])[0],
            lambda row: row[0] == status and reason in (row[1] or ""),
        )[1]

    def _end(self, how, expected_status):
        process, self.process = self.process, None
        with process:
            early_status = process.poll()
            process.send_signal(how)
            try:
                status = process.wait(TIMEOUT)
            finally:
                process.kill()
        log = self.log()
        assert not SANITIZER_REPORT.search(log), log
        assert early_status is None, f"the server had exited with {early_status}:\n{log}"
        assert status == expected_status, f"the server exited with {status}:\n{log}"


def make_certificate(directory, name, key_type=("ec", "-pkeyopt", "ec_paramgen_curve:P-256")):
    cert, key = directory / f"{name}.pem", directory / f"{name}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", *key_type, "-subj", "/CN=localhost"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


class SecureServer(Server):
    """One that wants TLS and a password."""

    def __init__(self, directory):
        super().__init__(directory)
        self.cert, self.key = make_certificate(directory, "server")
        self.password_file = directory / "password"
        self.password_file.write_text(f"{PASSWORD}\n")
        self.tls_flags = ["--tls-cert", self.cert, "--tls-key", self.key]
        self.url += f"?sslmode=verify-full&sslrootcert={self.cert}&channel_binding=require"
        self.url += "&password=correct%20horse"

    def refusal(self, **options):
        with pytest.raises(psycopg.OperationalError) as raised:
            self.connect(**options)
        return str(raised.value)


class Kafka:
    """A real broker, run by scripts/kafka."""

    replicas = 1

    def __init__(self, directory, *flags):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._flags = ["--port", port, "--controller-port", free_port(), "--dir", directory]
        self._flags += flags
        self.directory = directory
        self.secure_addresses = {}
        for listener in ("tls", "mtls", "sasl"):
            port = free_port()
            self.secure_addresses[listener] = f"127.0.0.1:{port}"
            self._flags += [f"--{listener}-port", port]
        self._admin = self._producer = None

    def start(self):
        run_script("kafka", "start", *self._flags)
        self._admin = AdminClient({"bootstrap.servers": self.address})
        self._wait_for_coordinators()

    def stop(self):
        self._admin = self._producer = None
        run_script("kafka", "stop", *self._flags)

    def producer(self, config=None):
        return Producer({"bootstrap.servers": self.address, "linger.ms": 1, **(config or {})})

    def consumer(self, group):
        return contextlib.closing(Consumer({"bootstrap.servers": self.address, "group.id": group}))

    def create_topic(self, partitions=1, name=None, config=None):
        """It keeps records of any age, since some tests give theirs old timestamps."""
        name, config = name or new_name(), {"retention.ms": "-1", **(config or {})}
        topic = NewTopic(name, partitions, self.replicas, config=config)
        self._admin.create_topics([topic])[name].result(TIMEOUT)
        self._wait_for_partitions(name, partitions)
        return name

    def delete_topic(self, name):
        self._producer = None  # It remembers the topic, and could have the broker create it again.
        self._admin.delete_topics([name])[name].result(TIMEOUT)
        wait_for(lambda: name not in self._admin.list_topics(timeout=TIMEOUT).topics)

    def grow_topic(self, name, partitions):
        self._admin.create_partitions([NewPartitions(name, partitions)])[name].result(TIMEOUT)
        self._wait_for_partitions(name, partitions)
        self._producer = None  # It remembers the number of partitions.

    def delete_records(self, topic, partition, before):
        (done,) = self._admin.delete_records([TopicPartition(topic, partition, before)]).values()
        done.result(TIMEOUT)

    def produce(self, topic, values, keys=None, **options):
        """Returns when the broker has every value. Options are those of Producer.produce."""
        if self._producer is None:
            self._producer = self.producer({"enable.idempotence": True})
        results = []
        for value, key in zip(values, keys or [None] * len(values), strict=True):
            self._producer.produce(
                topic, value, key, on_delivery=lambda error, _: results.append(error), **options
            )
        self._producer.flush(TIMEOUT)
        assert results == [None] * len(values)

    def _wait_for_coordinators(self):
        """They load at first use, which can take so long that a source or a sink reports it."""
        self.producer({"transactional.id": new_name()}).init_transactions(TIMEOUT)

        def group_error():
            try:
                consumer.committed([TopicPartition(new_name(), 0)], TIMEOUT)
            except KafkaException as error:
                return error
            return None

        with self.consumer(new_name()) as consumer:
            wait_for(group_error, lambda error: error is None)

    def _wait_for_partitions(self, topic, count):
        def is_served(partition):
            self._admin.list_topics(timeout=TIMEOUT)  # Refreshes what the client has cached.
            request = {TopicPartition(topic, partition): OffsetSpec.latest()}
            (answer,) = self._admin.list_offsets(request).values()
            try:
                return answer.result(TIMEOUT).offset >= 0
            except KafkaException as error:
                if error.args[0].code() == KafkaError._TIMED_OUT:
                    raise
                return False

        wait_for(lambda: all(map(is_served, range(count))))
