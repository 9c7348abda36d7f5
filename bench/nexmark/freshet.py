"""Freshet's side: a new server with default settings for each run of a query."""

import os
import subprocess
import sys

from servers import freshet_server

from harness import Server, wait_for
from nexmark.measure import Usage, attached, digest, metered
from nexmark.workload import COLUMNS, WATERMARK, Query, Topics

SIDE_INPUT = """
CREATE TABLE side_input (id bigint PRIMARY KEY, label text);
INSERT INTO side_input SELECT n, n::text FROM generate_series(0, 9999) n"""


def definitions(query: Query, keeps_input: bool, keeps_output: bool) -> str:
    retention = "" if keeps_input else "WITH (RETAIN ROWS FOR '0')"
    statements = [
        f"CREATE SOURCE {topic} ({COLUMNS[topic].format(text='text')}, {WATERMARK}) "
        f"FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT JSON {retention}"
        for topic in query.topics
    ]
    # Only a materialized view can emit on close.
    kind = "MATERIALIZED VIEW" if keeps_output or query.windowed else "VIEW"
    emit = "EMIT ON WINDOW CLOSE" if query.windowed else ""
    statements.append(f"CREATE {kind} result AS\n{query.sql('freshet')}{emit}")
    if not keeps_output:
        statements.append("CREATE SINK output FROM result INTO DISCARD")
    return ";\n".join(statements)


def prepare(server: Server, topics: Topics, query: Query) -> None:
    server.execute(f"CREATE CONNECTION k TO KAFKA (BROKER '{topics.broker}')")
    if "side_input" in query.sql("freshet"):
        server.execute(SIDE_INPUT)


def consume(server: Server, query: Query, sql: str) -> None:
    """Returns when all of the topics has gone through the query, and is in a checkpoint."""
    server.execute(sql)
    for topic in query.topics:
        server.query_recent(f"SELECT 1 FROM {topic} LIMIT 1")
    wait_for(lambda: not server.query("SELECT 1 FROM freshet_catalog.sinks WHERE lag_ms > 0"))
    server.execute("CHECKPOINT")


def check_health(server: Server, topics: Topics, query: Query) -> None:
    sources = server.query("SELECT name, messages, dead_letters FROM freshet_catalog.sources")
    if sorted(sources) != sorted((topic, topics.records[topic], 0) for topic in query.topics):
        sys.exit(f"{query.name}: Freshet's messages and dead letters are {sources}")
    if errors := server.query("SELECT error FROM freshet_catalog.sinks WHERE error IS NOT NULL"):
        sys.exit(f"{query.name}: {errors[0][0]}")


def result_digest(server: Server, query: Query) -> str:
    sql = f"COPY (SELECT {query.compared} FROM result) TO STDOUT"
    with subprocess.Popen(server.psql_command("-c", sql), stdout=subprocess.PIPE) as psql:
        found = digest(psql.stdout)
    if psql.returncode:
        sys.exit(f"{query.name}: psql could not read the result")
    return found


def measure(topics: Topics, query: Query, keeps: bool, profiler: str) -> tuple[Usage, str | None]:
    """Also gives the result's digest, if the server keeps its input and output."""
    with freshet_server() as server:
        prepare(server, topics, query)
        pid = server.process.pid
        os.sync()
        with attached(profiler.format(pid=pid, query=query.name)), metered(pid) as usage:
            consume(server, query, definitions(query, keeps, keeps))
        check_health(server, topics, query)
        if keeps:
            return usage, result_digest(server, query)
        if server.query("SELECT messages FROM freshet_catalog.sinks") == [(0,)]:
            sys.exit(f"{query.name}: Freshet's sink got no rows")
        return usage, None


def untimed_digest(topics: Topics, query: Query) -> str:
    """From sources that keep nothing, like those of the timed run whose sink discards its rows."""
    with freshet_server() as server:
        prepare(server, topics, query)
        consume(server, query, definitions(query, keeps_input=False, keeps_output=True))
        check_health(server, topics, query)
        return result_digest(server, query)
