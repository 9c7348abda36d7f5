"""What keeps a server near its --memory."""

import resource

import psycopg
import pytest

from harness import wait_for

ROWS = 300_000
FILE_BYTES = 8 * 2**20  # Ample for the log, but less than one record's rows in the store.


def test_sources_stop_while_no_checkpoint_can_store_their_views(server, kafka, create_source):
    """Each record makes many rows of state, so the log stays far too short to hold them back."""
    topic, sent = kafka.create_topic(), []
    create_source("s", topic, "FORMAT TEXT")
    server.execute(
        f"""CREATE MATERIALIZED VIEW v AS
            SELECT md5(s::text || n) FROM s, generate_series(1, {ROWS}) n"""
    )
    server.restart("--memory", "8MB")
    _, hard = usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (FILE_BYTES, hard))

    def send_one():
        sent.append(str(len(sent)))
        kafka.produce(topic, sent[-1:])
        assert server.query_recent("SELECT count(*) FROM s") == [(len(sent),)]

    send_one()
    with pytest.raises(psycopg.errors.IoError, match="writes are stopped"):
        for _ in range(20):
            send_one()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    server.execute("CHECKPOINT")
    wait_for(lambda: server.query("SELECT count(*) FROM v") == [(len(sent) * ROWS,)])
