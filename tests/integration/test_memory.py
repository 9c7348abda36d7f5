"""What keeps a server near its --memory."""

import resource

import psycopg

ROWS = 300_000
MB = 2**20


def test_sources_wait_while_no_checkpoint_can_store_their_views(server, kafka, create_source):
    """Each record makes many rows of state, so the log stays far too short to hold them back."""
    topic = kafka.create_topic()
    create_source("s", topic, "FORMAT TEXT")
    server.execute(
        f"""CREATE TABLE t (n int);
            CREATE MATERIALIZED VIEW v AS
            SELECT md5(s::text || n) FROM s, generate_series(1, {ROWS}) n"""
    )
    server.restart("--memory", "8MB")
    _, hard = usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (MB, hard))
    with server.connect() as reader:
        reader.execute("SET real_time_recency = true; SET statement_timeout = 1000")
        for records in range(1, 20):
            kafka.produce(topic, [str(records)])
            try:
                reader.execute("SELECT count(*) FROM s")
            except psycopg.errors.QueryCanceled:
                server.execute("INSERT INTO t VALUES (1)")  # Outlasts a tick that was merely slow.
                if server.query("SELECT count(*) FROM s") < [(records,)]:
                    break
        else:
            raise AssertionError("the source never waited")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    server.execute("CHECKPOINT")
    assert server.query_recent("SELECT count(*) FROM v") == [(records * ROWS,)]
