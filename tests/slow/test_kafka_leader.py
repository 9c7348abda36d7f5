"""Partitions lose their leaders while a source reads them."""

from harness import TIMEOUT, wait_for
from steady import PARTITIONS, numbers_in, steady_writes, totals_of

GROUPS = 7


def test_views_end_exact_after_leaders_are_lost(server, cluster):
    topic = cluster.create_topic(PARTITIONS)
    server.execute(f"""
        CREATE CONNECTION k TO KAFKA ({cluster.connection_options()});
        CREATE SOURCE s (n int) FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT JSON
            INCLUDE PARTITION AS p, OFFSET AS o;
        CREATE MATERIALIZED VIEW totals AS SELECT n % {GROUPS} AS g, count(*), sum(n)
            FROM s GROUP BY 1;
        CREATE MATERIALIZED VIEW newest AS
            SELECT count(*), count(DISTINCT o) AS offsets, max(o) AS last, max(n)
            FROM s GROUP BY p""")

    def wait_for_newer_records(results):
        """On every partition, with each offset before them read once."""
        wanted = len(results) + 1000

        def has_passed():
            rows = server.query("SELECT * FROM newest")
            assert all(count == offsets == last + 1 for count, offsets, last, _ in rows), rows
            return len(rows) == PARTITIONS and all(newest > wanted for *_, newest in rows)

        wait_for(has_passed, timeout=3 * TIMEOUT)

    with steady_writes(cluster, topic) as results:
        wait_for_newer_records(results)
        first = cluster.leader(topic)
        cluster.kill(first)
        second = wait_for(lambda: cluster.leader(topic), lambda node: node != first)
        wait_for_newer_records(results)
        server.crash_and_restart()
        wait_for_newer_records(results)
        cluster.start(first)
        for partition in range(PARTITIONS):
            cluster.wait_in_sync(topic, partition)
        cluster.stop(second)
        wait_for(lambda: cluster.leader(topic), lambda node: node != second)
        wait_for_newer_records(results)

    numbers = numbers_in(cluster, topic)
    assert set(numbers) == set(range(len(results)))
    expected = totals_of(numbers, GROUPS)
    assert server.query_recent("SELECT * FROM totals ORDER BY g") == expected
    assert server.query("VERIFY MATERIALIZED VIEW newest") == []
    server.wait_for_source("s", "running")
