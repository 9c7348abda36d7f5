"""PostgreSQL sources through crashes: under pgbench, and with more than they keep in memory."""

from harness import wait_for
from postgres_cdc import assert_same, follow, own_postgres, transfer_through_crashes


def test_money_is_kept_through_many_crashes(server, tmp_path):
    with own_postgres() as upstream:
        transfer_through_crashes(server, upstream, tmp_path, rounds=15)


def test_a_snapshot_and_a_transaction_that_spill(server, postgres):
    postgres.execute("""
        CREATE TABLE t (id int PRIMARY KEY, v text);
        INSERT INTO t SELECT i, repeat(md5(i::text), 1500) FROM generate_series(1, 800) i;
        CREATE PUBLICATION pub FOR ALL TABLES""")
    follow(server, postgres, then="CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
    postgres.execute("UPDATE t SET id = -id, v = v || id; DELETE FROM t WHERE id % 8 = 0")
    assert wait_for(lambda: server.query("SELECT * FROM n"), lambda n: n != [(800,)]) == [(700,)]
    server.crash_and_restart()
    assert_same(server, postgres, "SELECT id, md5(v) FROM t")
