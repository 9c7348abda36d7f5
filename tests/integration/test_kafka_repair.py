"""ALTER SOURCE … ADD COLUMN and RETRY DEAD LETTERS."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest

from avro_records import FROM_REGISTRY, encode, record
from harness import TIMEOUT
from registry import framed

RETRY = "ALTER SOURCE s RETRY DEAD LETTERS"
LETTERS = "SELECT kafka_offset FROM freshet_catalog.dead_letters WHERE source = 's' ORDER BY 1"


@pytest.mark.parametrize("upsert", [False, True])
def test_add_column(server, kafka, topic, create_source, upsert):
    kafka.produce(topic, ['{"id":1,"n":10,"c":"unread"}', '{"id":2,"n":20}'], keys=["1", "2"])
    if upsert:
        create_source("s (id int PRIMARY KEY, n int)", topic, "FORMAT JSON ENVELOPE UPSERT")
    else:
        create_source("s (id int, n int)", topic)
    server.execute(
        """CREATE INDEX ON s (n); CREATE MATERIALIZED VIEW star AS SELECT * FROM s;
           CREATE MATERIALIZED VIEW pairs AS SELECT a.id FROM s a JOIN s b ON a.n = b.n"""
    )
    assert len(server.query_recent("SELECT * FROM s")) == 2
    server.execute(
        "ALTER SOURCE s ADD COLUMN c text; CREATE MATERIALIZED VIEW wide AS SELECT * FROM s"
    )
    kafka.produce(topic, ['{"id":2,"n":21,"c":"x"}', '{"id":3,"n":10,"c":"y"}'], keys=["2", "3"])
    rows = [(1, 10, None), *([] if upsert else [(2, 20, None)]), (2, 21, "x"), (3, 10, "y")]
    for restart in [server.crash_and_restart, server.restart, lambda: None]:
        assert server.query_recent("SELECT * FROM s ORDER BY 1, 2") == rows
        assert server.query("SELECT * FROM wide ORDER BY 1, 2") == rows
        assert server.query("SELECT * FROM star ORDER BY 1, 2") == [row[:2] for row in rows]
        assert server.query("SELECT c FROM s WHERE n = 10 ORDER BY id") == [(None,), ("y",)]
        assert server.query("SELECT count(*) FROM pairs") == [(len(rows) + 2,)]
        restart()
    if upsert:
        kafka.produce(topic, [None, None], keys=["1", "3"])
        assert server.query_recent("SELECT * FROM wide") == [(2, 21, "x")]
        assert server.query("SELECT * FROM s WHERE n = 10") == []
        assert server.query("SELECT * FROM pairs") == [(2,)]


def test_add_column_under_debezium(server, kafka, topic, create_source):
    def change(key, after):
        kafka.produce(topic, [f'{{"op":"u","after":{after}}}'], keys=[f'{{"id":{key}}}'])

    change(1, '{"id":1,"n":1}')
    change(2, '{"id":2,"n":2}')
    create_source("s (id int PRIMARY KEY, n int)", topic, "FORMAT JSON ENVELOPE DEBEZIUM")
    assert len(server.query_recent("SELECT * FROM s")) == 2
    server.execute("ALTER SOURCE s ADD COLUMN c text")
    change(2, '{"id":2,"n":3,"c":"x"}')
    for _ in range(2):
        assert server.query_recent("SELECT * FROM s ORDER BY 1") == [(1, 1, None), (2, 3, "x")]
        server.crash_and_restart()


def test_add_column_takes_the_latest_schema(server, kafka, topic, registry, create_source):
    old, new = record(n="int"), record(n="int", c="string")
    new["fields"][1]["default"] = "none"
    old_id = registry.register(f"{topic}-value", old)
    kafka.produce(topic, [framed(old_id, encode(old, {"n": 1}))])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [(1,)]
    with pytest.raises(psycopg.Error, match='"c"'):
        server.execute("ALTER SOURCE s ADD COLUMN c text")
    new_id = registry.register(f"{topic}-value", new)
    server.execute("ALTER SOURCE s ADD COLUMN c text")
    kafka.produce(
        topic,
        [framed(new_id, encode(new, {"n": 2, "c": "x"})), framed(old_id, encode(old, {"n": 3}))],
    )
    assert server.query_recent("SELECT * FROM s ORDER BY 1") == [(1, None), (2, "x"), (3, "none")]


def test_retry_moves_each_letter_once(server, kafka, topic, create_source):
    count = 2500
    kafka.produce(topic, ["0", "1,x", "", None, *(f"{n},{n}" for n in range(1, count + 1))])
    create_source("s (a int NOT NULL)", topic, "FORMAT CSV INCLUDE KEY, OFFSET")
    create_source("other (a int NOT NULL)", topic, "FORMAT CSV")
    server.execute(
        """CREATE MATERIALIZED VIEW accounted AS SELECT (SELECT count(*) FROM s) + count(*) AS n
           FROM freshet_catalog.dead_letters WHERE source = 's'"""
    )
    assert len(server.query_recent(LETTERS)) == count + 3
    first = """SELECT received_at, error FROM freshet_catalog.dead_letters
               WHERE source = 's' AND kafka_offset = 1"""
    ((received, _),) = server.query(first)
    server.execute("ALTER SOURCE s ADD COLUMN b int; ALTER SOURCE s SET (ON ERROR = STOP)")
    with ThreadPoolExecutor() as pool:
        retries = [pool.submit(server.execute, RETRY) for _ in range(3)]
        while not all(retry.done() for retry in retries):
            assert server.query("SELECT n FROM accounted") == [(count + 4,)]
        for retry in retries:
            retry.result()
    summary = """SELECT count(*), count(*) FILTER (WHERE a = b AND "offset" = a + 3), count(key)
                 FROM s"""
    for restart in [server.crash_and_restart, server.restart, lambda: server.execute(RETRY)]:
        restart()
        assert server.query_recent(summary) == [(count + 1, count, 0)]
        assert server.query(LETTERS) == [(1,), (2,), (3,)]
    ((still, error),) = server.query(first)
    assert still == received
    assert '"b"' in error
    assert server.query("SELECT count(*) FROM freshet_catalog.dead_letters") == [(count + 6,)]


def test_a_crash_in_the_middle_of_a_retry(server, kafka, topic, registry, create_source):
    """The registry holds up the last letter's round, so the earlier rounds have committed."""
    count, schemas = 3000, [record(n="int", a="string"), record(n="int", b="string")]
    first = registry.register(f"{topic}-value", record(n="int")) + 1
    values = [framed(first, encode(schemas[0], {"n": n, "a": ""})) for n in range(count - 1)]
    kafka.produce(
        topic, [*values, framed(first + 1, encode(schemas[1], {"n": count - 1, "b": ""}))]
    )
    create_source("s", topic, FROM_REGISTRY)
    assert len(server.query_recent(LETTERS)) == count
    assert [registry.register(f"{topic}-value", schema) for schema in schemas] == [first, first + 1]
    with registry.holding(f"/schemas/ids/{first + 1}") as held, ThreadPoolExecutor() as pool:
        retry = pool.submit(server.execute, RETRY)
        assert held.wait(TIMEOUT)
        server.crash_and_restart()
        assert isinstance(retry.exception(), psycopg.OperationalError)
    rows = server.query("SELECT n FROM s")
    assert 0 < len(rows) < count
    assert sorted(rows + server.query(LETTERS)) == [(n,) for n in range(count)]
    server.execute(RETRY)
    assert server.query("SELECT n FROM s ORDER BY n") == [(n,) for n in range(count)]
    assert server.query(LETTERS) == []


def test_retry_asks_the_registry_again(server, kafka, topic, registry, create_source):
    schema, late = record(n="int"), record(n="int", c="string")
    late_id = registry.register(f"{topic}-value", schema) + 1
    kafka.produce(topic, [framed(late_id, encode(late, {"n": 1, "c": "x"}))])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent(LETTERS) == [(0,)]
    assert registry.register(f"{topic}-value", late) == late_id
    registry.stop()
    with pytest.raises(psycopg.Error, match="registry"):
        server.execute(RETRY)
    assert server.query(LETTERS) == [(0,)]
    registry.start()
    server.execute(RETRY)
    assert server.query("SELECT * FROM s") == [(1,)]
    assert server.query(LETTERS) == []


def test_retry_with_another_epoch_unit(server, kafka, topic, create_source):
    kafka.produce(topic, ['{"at":1700000000000000}'])
    create_source("s (at timestamptz)", topic, "FORMAT JSON WITH (EPOCH UNIT = 's')")
    assert server.query_recent(LETTERS) == [(0,)]
    server.execute("ALTER SOURCE s SET (EPOCH UNIT = 'us')")
    server.execute(RETRY)
    assert server.query("SELECT * FROM s") == [(datetime.fromtimestamp(1700000000, UTC),)]
    assert server.query(LETTERS) == []
