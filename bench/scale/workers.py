"""Two workers against one, filling a view whose time goes into its expressions."""

import statistics
import sys
import time

from processes import cpu_seconds
from report import Report
from servers import freshet_server, postgres_server

from harness import Server

ROUNDS = 5
REQUESTS = """
CREATE TABLE requests AS SELECT
  'GET /' || (ARRAY['shop', 'help', 'news', 'cart', 'search'])[i % 5 + 1] || '/items/' || i % 9973
    || '?user=u' || i::bigint * 7919 % 1000003 || '@example.com HTTP/1.1 ' || 200 + i % 7 / 6 * 204
  AS line FROM generate_series(1, {rows}) i
"""
# Parses log lines, and counts them in cohorts by a hash of the user.
QUERY = r"""
SELECT substring(line FROM '^GET /([a-z]+)/') AS section,
       left(md5(substring(line FROM 'user=([^ &]+)')), 1) AS cohort,
       count(*) AS requests,
       count(*) FILTER (WHERE line ~ ' 4\d\d$') AS failures,
       sum(length(regexp_replace(line, '[a-z0-9]+@[a-z.]+', '*'))) AS redacted_length
FROM requests GROUP BY 1, 2
"""


def fill(server: Server, expected: list[tuple]) -> tuple[float, float]:
    """The wall and CPU seconds."""
    cpu, start = cpu_seconds(server.process.pid), time.monotonic()
    server.execute(f"CREATE MATERIALIZED VIEW traffic AS {QUERY}")
    seconds = time.monotonic() - start, cpu_seconds(server.process.pid) - cpu
    if sorted(server.query("SELECT * FROM traffic")) != expected:
        sys.exit("the view of requests differs from PostgreSQL's")
    server.execute("DROP MATERIALIZED VIEW traffic")
    return seconds


def run(rows: int, report: Report) -> None:
    with postgres_server() as postgres:
        postgres.execute(REQUESTS.format(rows=rows))
        expected = sorted(postgres.query(QUERY))
    with freshet_server("--workers", "1") as one, freshet_server("--workers", "2") as two:
        for server in (one, two):
            server.execute(REQUESTS.format(rows=rows))
            server.execute("CHECKPOINT")
        rounds = [(*fill(one, expected), *fill(two, expected)) for _ in range(ROUNDS)]
    alone, alone_cpu, paired, paired_cpu = map(statistics.median, zip(*rounds, strict=True))
    report.figure(f"{rows:,} rows: one worker", alone, "s", f"{alone_cpu:.2f} s of CPU")
    report.figure(f"{rows:,} rows: two workers", paired, "s", f"{paired_cpu:.2f} s of CPU")
    report.at_least("two workers' speed, over one's", alone / paired, "x", 1.6)
