"""What the tests of PostgreSQL sources share."""

import contextlib
import os
import random
import signal
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlparse

import psycopg
import pytest

from harness import Database, run_script, running_postgres, wait_for


def connection_options(upstream, user="postgres"):
    url = urlparse(upstream.url)
    return f"HOST '{url.hostname}', PORT {url.port}, USER {user}, DATABASE '{url.path[1:]}'"


def follow(server, upstream, tables="FOR ALL TABLES", then=""):
    """Creates the source `pg`, of the publication `pub`, and waits for its snapshot."""
    server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(upstream)})")
    server.execute(
        f"CREATE SOURCE pg FROM POSTGRES CONNECTION p (PUBLICATION 'pub') {tables}; {then}"
    )
    server.wait_for_source("pg", "running")


def refusal(run, sql):
    with pytest.raises(psycopg.Error) as raised:
        run(sql)
    return str(raised.value)


def slots(upstream):
    sql = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
    return [name for (name,) in upstream.query(sql)]


def assert_same(server, upstream, *queries):
    for sql in queries:
        expected = sorted(upstream.query(sql), key=repr)
        assert sorted(server.query_recent(sql), key=repr) == expected, sql


def process_status(pid):
    """Its state's letter and its parent."""
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except OSError:
        return "X", 0
    return state, int(parent)


class OwnPostgres(Database):
    """A server that a test may crash."""

    def __init__(self, port):
        super().__init__(f"postgres://postgres@127.0.0.1:{port}/postgres")
        self.port, self.directory = port, Path(self.query("SHOW data_directory")[0][0])

    def crash_and_restart(self):
        """Kills every process. The postmaster is stopped first, so that it starts no more."""
        pid_file = self.directory / "postmaster.pid"
        postmaster = int(pid_file.read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        wait_for(lambda: process_status(postmaster)[0] == "T")
        running = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
        family = [pid for pid in running if process_status(pid)[1] == postmaster] + [postmaster]
        for pid in family:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: all(process_status(pid)[0] in "ZX" for pid in family))
        pid_file.unlink()  # PostgreSQL would take a zombie for a running server.
        run_script("postgres", "start", "--port", self.port, "--dir", self.directory)


@contextlib.contextmanager
def own_postgres():
    with running_postgres() as port:
        yield OwnPostgres(port)


ACCOUNTS, OPENING_BALANCE = 1000, 100
TRANSFER = f"""\\set a random(1, {ACCOUNTS})
\\set b random(1, {ACCOUNTS})
\\set amount random(1, 50)
BEGIN;
UPDATE checking SET balance = balance - :amount WHERE id = :a;
INSERT INTO transfers VALUES (:a, :b, :amount);
UPDATE savings SET balance = balance + :amount WHERE id = :b;
COMMIT;
"""
BANK = f"""
    CREATE TABLE checking (id int PRIMARY KEY, balance int8);
    CREATE TABLE savings (id int, balance int8);
    CREATE INDEX ON savings (id);
    ALTER TABLE savings REPLICA IDENTITY FULL;
    CREATE TABLE transfers (a int, b int, amount int);
    INSERT INTO checking SELECT generate_series(1, {ACCOUNTS}), {OPENING_BALANCE};
    INSERT INTO savings SELECT generate_series(1, {ACCOUNTS}), 0;
    CREATE PUBLICATION pub FOR ALL TABLES"""
TOTALS = """CREATE MATERIALIZED VIEW totals AS
    SELECT c.total + s.total AS money, s.total - t.total AS unexplained
    FROM (SELECT sum(balance) AS total FROM checking) c,
         (SELECT sum(balance) AS total FROM savings) s,
         (SELECT coalesce(sum(amount), 0) AS total FROM transfers) t"""


@contextlib.contextmanager
def repeating(action):
    """Runs `action` again and again on a thread."""
    done = threading.Event()

    def run():
        while not done.is_set():
            action(done)
            done.wait(0.02)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def transfer_through_crashes(server, upstream, directory, rounds):
    """pgbench moves money while each server crashes `rounds` times. No tick may lose any."""
    script = directory / "transfer.sql"
    script.write_text(TRANSFER)
    upstream.execute(BANK)
    seen = set()

    def transfer(_):
        command = ["pgbench", "-n", "-c2", "-t100", "-f", script, upstream.url]
        subprocess.run(command, capture_output=True, check=False)

    def watch(done):
        subscribe = "COPY (SUBSCRIBE totals WITH (PROGRESS)) TO STDOUT"
        with contextlib.suppress(psycopg.Error), server.connect() as connection:
            with connection.cursor().copy(subscribe) as copy:
                for row in copy.rows():
                    if row[1] == "f":
                        seen.add(row[-2:])
                    if done.is_set():
                        break

    def wait_for_transfers():
        count = "SELECT count(*) FROM transfers"
        goal = upstream.query(count)[0][0] + chance.randrange(20, 200)
        wait_for(lambda: server.query(count)[0][0] >= goal)

    chance = random.Random(1)
    with repeating(transfer), repeating(watch):
        wait_for(lambda: upstream.query("SELECT FROM transfers LIMIT 1"))
        follow(server, upstream, then=TOTALS)
        for _ in range(rounds):
            for victim in (server, upstream):
                wait_for_transfers()
                if chance.random() < 0.3:
                    server.execute("CHECKPOINT")
                victim.crash_and_restart()
        wait_for_transfers()
    assert seen == {(str(ACCOUNTS * OPENING_BALANCE), "0")}
    tables = ("checking", "savings", "transfers")
    assert_same(server, upstream, *(f"SELECT * FROM {table}" for table in tables))
