"""Load generators that are running while the server is killed."""

from harness import wait_for


def test_crashes_neither_repeat_nor_skip(server):
    server.execute(
        """CREATE SOURCE c FROM LOAD GENERATOR COUNTER (TICK INTERVAL '1ms', BATCH SIZE 3);
           CREATE SOURCE n FROM LOAD GENERATOR NEXMARK (TICK INTERVAL '5ms', BATCH SIZE 7);
           CREATE MATERIALIZED VIEW v AS
             SELECT count(*) AS n, count(DISTINCT counter) AS d, max(counter) AS m FROM c"""
    )
    events = """SELECT count(*) FROM (SELECT date_time FROM person UNION ALL
                SELECT date_time FROM auction UNION ALL SELECT date_time FROM bid) e"""
    for _ in range(3):
        ((seen,),) = server.query(events)
        wait_for(lambda: server.query(events)[0][0], lambda now, seen=seen: now > seen + 50)
        ((before,),) = server.query_recent("SELECT n FROM v")
        server.crash_and_restart()
        ((count, distinct, greatest),) = server.query_recent("SELECT * FROM v")
        assert count == distinct == greatest >= before > 0
    server.execute("ALTER SOURCE n PAUSE")
    ((total,),) = server.query(events)
    server.execute(
        f"""CREATE SOURCE whole FROM LOAD GENERATOR NEXMARK
            (BATCH SIZE {total}, UP TO 1) FOR TABLES (bid AS expected)"""
    )
    in_order = "SELECT auction, bidder, price, extra FROM {} ORDER BY date_time"
    assert server.query(in_order.format("bid")) == server.query_recent(in_order.format("expected"))
