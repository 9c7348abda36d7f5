"""A source's backlog must leave room for another's records. Progress is measured in its rows."""

from harness import TIMEOUT, wait_for

BACKLOG, TURNS = 300_000, 4


def test_a_backlog_does_not_starve_fresh_records(server, kafka, create_source):
    old, fresh = kafka.create_topic(3), kafka.create_topic()
    producer = kafka.producer({"compression.type": "lz4", "queue.buffering.max.messages": BACKLOG})
    for number in range(BACKLOG):
        producer.produce(old, f"{number:01000}")
    assert producer.flush(TIMEOUT) == 0
    create_source("fresh", fresh, "FORMAT TEXT")
    kafka.produce(fresh, ["0"])
    assert server.query_recent("SELECT count(*) FROM fresh") == [(1,)]
    # The view is slower than the reader, so the backlog always fills its queue.
    server.execute(f"""
        CREATE SOURCE old FROM KAFKA CONNECTION k (TOPIC '{old}') FORMAT TEXT;
        ALTER SOURCE old PAUSE;
        CREATE MATERIALIZED VIEW v AS
            SELECT count(*), max(md5(repeat(text, 10))), (SELECT count(*) FROM fresh) AS fresh
            FROM old""")
    server.execute("ALTER SOURCE old RESUME")

    def progress():
        return server.query("SELECT count, fresh FROM v")[0]

    marks = [wait_for(progress, lambda row: row[0] > 0)[0]]
    for turn in range(1, TURNS + 1):
        kafka.produce(fresh, [str(turn)])
        marks.append(wait_for(progress, lambda row, turn=turn: row[1] > turn)[0])
    assert marks[0] < marks[-1] < BACKLOG, marks
    wait_for(progress, lambda row: row == (BACKLOG, TURNS + 1), timeout=5 * TIMEOUT)
