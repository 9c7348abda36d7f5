"""What a Kafka sink writes: envelopes, formats, keys and topics."""

import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import SerializationContext

from avro_records import FROM_REGISTRY
from edge_values import EDGES
from harness import TIMEOUT, wait_for
from kafka_sinks import (
    CHANGES,
    DEBEZIUM,
    UPSERT,
    create_sink,
    parsed,
    read_topic,
    timestamp,
)
from sink_status import wait_for_error, wait_until_idle

pytestmark = pytest.mark.usefixtures("kafka_connection")
AT_LEAST_ONCE = "WITH (DELIVERY = 'at least once')"
TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


def written(server, kafka, topic, name="out"):
    wait_until_idle(server, name)
    return read_topic(kafka, topic)


def test_one_message_for_each_key_and_tick(server, kafka):
    server.execute(TABLE)
    upserts = create_sink(server, "t")
    events = create_sink(server, "t", f"{DEBEZIUM} {AT_LEAST_ONCE}", name="events")
    late = create_sink(server, "t", f"{UPSERT} WITH (SNAPSHOT = false)", name="late")
    server.execute("UPDATE t SET id = id + 1")

    a1, b2, a2, b3 = ({"id": id, "v": v} for id, v in zip((1, 2, 2, 3), "abab", strict=True))
    messages = written(server, kafka, upserts)
    moved = [({"id": 1}, None), ({"id": 2}, a2), ({"id": 3}, b3)]
    assert parsed(messages) == [({"id": 1}, a1), ({"id": 2}, b2), *moved]
    first, second = sorted({timestamp(message) for message in messages})
    assert [timestamp(message) for message in messages] == [first] * 2 + [second] * 3
    assert parsed(written(server, kafka, late, "late")) == moved
    values = [value for _, value in parsed(written(server, kafka, events, "events"))]
    assert [(value["op"], value["before"], value["after"]) for value in values] == [
        ("r", None, a1),
        ("r", None, b2),
        ("d", a1, None),
        ("u", b2, a2),
        ("c", None, b3),
    ]
    assert values[-1]["ts_ms"] == second


def test_errors_and_shared_keys_pause_it_until_they_heal(server, kafka):
    server.execute("""CREATE TABLE t (id int, d int); INSERT INTO t VALUES (1, 4);
                      CREATE VIEW v AS SELECT id, 60 / d AS q FROM t""")
    topic = create_sink(server, "v", "KEY (id) NOT ENFORCED FORMAT JSON ENVELOPE UPSERT")
    server.execute("INSERT INTO t VALUES (2, 0)")
    wait_for_error(server, "out", "division by zero", "paused")
    server.execute("UPDATE t SET d = 5 WHERE id = 2")
    wait_until_idle(server, "out")
    server.execute("INSERT INTO t VALUES (1, 6)")
    wait_for_error(server, "out", "two rows have the same KEY", "paused")
    server.execute("DELETE FROM t WHERE d = 4")
    rows = [(value["id"], value["q"]) for _, value in parsed(written(server, kafka, topic))]
    assert rows == [(1, 15), (2, 12), (1, 10)]


def test_a_key_that_is_spelled_anew_deletes_its_old_spelling(server, kafka):
    server.execute("CREATE TABLE t (id numeric PRIMARY KEY); INSERT INTO t VALUES (2.5)")
    topic = create_sink(server, "t")
    server.execute("UPDATE t SET id = 2.50")
    old, new = b'{"id": 2.5}', b'{"id": 2.50}'
    pairs = [(message.key(), message.value()) for message in written(server, kafka, topic)]
    assert pairs == [(old, old), (old, None), (new, new)]


def test_append_only_rows_are_partitioned_as_java_would(server, kafka, topic, create_source):
    kafka.produce(topic, [json.dumps({"id": n % 20}) for n in range(40)])
    create_source("s (id int)", topic)
    clauses = "KEY (id) NOT ENFORCED FORMAT JSON ENVELOPE NONE"
    options = ", TOPIC PARTITION COUNT 5, TOPIC REPLICATION FACTOR 1, COMPRESSION TYPE 'zstd'"
    keyed = create_sink(server, "s", clauses, options=options)
    bare = create_sink(server, "s", "FORMAT JSON ENVELOPE NONE", name="bare")
    server.query_recent("SELECT count(*) FROM s")
    assert {key for key, _ in parsed(written(server, kafka, bare, "bare"))} == {None}
    messages = written(server, kafka, keyed)
    assert sorted(value["id"] for _, value in parsed(messages)) == sorted([*range(20)] * 2)

    twin, java = kafka.create_topic(5), kafka.producer({"partitioner": "murmur2"})
    for message in messages:
        java.produce(twin, b"", message.key())
    java.flush(TIMEOUT)
    places = [{(m.key(), m.partition()) for m in ms} for ms in (messages, read_topic(kafka, twin))]
    assert places[0] == places[1]


def fill_with_edges(database):
    """A table with a column of each type. Returns its columns' definitions."""
    types = list(EDGES)
    columns = ", ".join(f'"c ""{i}" {name}' for i, name in enumerate(types))
    rows = []
    for i in range(max(len(EDGES[name]) for name in types) + 1):
        texts = [EDGES[name][i] if i < len(EDGES[name]) else None for name in types]
        literals = ["NULL" if t is None else "'{}'".format(t.replace("'", "''")) for t in texts]
        rows.append(f"({i}, {', '.join(literals)})")
    database.execute(f"CREATE TABLE t (id int PRIMARY KEY, {columns})")
    database.execute(f"INSERT INTO t VALUES {', '.join(rows)}")
    return f"id int, {columns}"


def test_json_is_that_of_to_jsonb_and_changes_lose_nothing(server, kafka, postgres, create_source):
    fill_with_edges(postgres)
    columns = fill_with_edges(server)
    topic, changes = create_sink(server, "t"), create_sink(server, "t", CHANGES, name="changes")
    with postgres.connect(options="-c TimeZone=UTC") as connection:
        expected = connection.execute("SELECT to_jsonb(t)::text FROM t ORDER BY id").fetchall()
        texts = connection.execute("SELECT t::text FROM t ORDER BY id").fetchall()
    assert [(message.value().decode(),) for message in written(server, kafka, topic)] == expected

    wait_until_idle(server, "changes")
    create_source(f"s ({columns})", changes, CHANGES)
    wait_for(lambda: server.query("SELECT count(*) FROM s") == [(len(texts),)])
    assert server.query("SELECT s::text FROM s ORDER BY id") == texts
    server.execute("DELETE FROM t")
    wait_for(lambda: server.query("SELECT count(*) FROM s") == [(0,)])
    assert server.query("SELECT * FROM s") == []


AVRO_VALUES = {
    "bool": ("true", True),
    "int2": ("-2", -2),
    "int8": ("-9223372036854775808", -(2**63)),
    "float4": ("0.5", 0.5),
    "float8": ("-Infinity", float("-inf")),
    "numeric": ("1.50", "1.50"),
    "numeric(5,2)": ("-1.28", Decimal("-1.28")),
    "numeric(3,0)": ("128", Decimal(128)),
    "numeric(60,1)": (f"-{'9' * 59}.9", Decimal(f"-{'9' * 59}.9")),
    "text": ("é" * 3000, "é" * 3000),
    "varchar(3)": ("", ""),
    "bytea": ("\\x00ff", b"\0\xff"),
    "uuid": (str(uuid.UUID(int=7)), uuid.UUID(int=7)),
    "date": ("1969-12-31", date(1969, 12, 31)),
    "time": ("01:02:03.000004", time(1, 2, 3, 4)),
    "timestamp": ("1950-01-02 03:04:05.6", datetime(1950, 1, 2, 3, 4, 5, 600000)),
    "timestamptz": ("2024-05-01 02:00+02", datetime(2024, 5, 1, tzinfo=UTC)),
    "interval": ("-1 day", "-1 days"),
    "jsonb": ('{"a":null}', '{"a": null}'),
    "numeric(2,1)[]": ("{0,NULL,-0.1}", [Decimal("0.0"), None, Decimal("-0.1")]),
}


def test_confluents_deserializer_reads_avro(server, kafka, registry, create_source):
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(AVRO_VALUES))
    literals = ", ".join(f"'{text}'" for text, _ in AVRO_VALUES.values())
    server.execute(f"""
        CREATE TABLE t (id int PRIMARY KEY, "a b" int, a_b int, "2é" int, {columns});
        INSERT INTO t VALUES (1, 1, 2, 3, {literals}), (2, 1, 2, 3, {literals});
        INSERT INTO t (id) VALUES (3)""")
    upserts = create_sink(server, "t", f"KEY (id) {FROM_REGISTRY} ENVELOPE UPSERT")
    events = create_sink(server, "t", f"KEY (id) {FROM_REGISTRY} ENVELOPE DEBEZIUM", name="events")
    server.execute("DELETE FROM t WHERE id = 1")
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))

    def decoded(topic, name):
        key, value = (SerializationContext(topic, part) for part in ("key", "value"))
        messages = written(server, kafka, topic, name)
        return [(deserialize(m.key(), key), deserialize(m.value(), value)) for m in messages]

    full = {"a_b_": 1, "a_b": 2, "_2_": 3}
    full |= {f"c{i}": value for i, (_, value) in enumerate(AVRO_VALUES.values())}
    rows = [{"id": 1} | full, {"id": 2} | full, {"id": 3} | dict.fromkeys(full)]
    expected = [*(({"id": row["id"]}, row) for row in rows), ({"id": 1}, None)]
    assert decoded(upserts, "out") == expected
    changes = [(v["op"], v["before"], v["after"]) for _, v in decoded(events, "events")]
    assert changes == [*(("r", None, row) for row in rows), ("d", rows[0], None)]

    create_source("s (id int PRIMARY KEY, a_b int)", events, f"{FROM_REGISTRY} ENVELOPE DEBEZIUM")
    assert server.query_recent("SELECT * FROM s ORDER BY id") == [(2, 2), (3, None)]
    server.execute("INSERT INTO t (id, c6) VALUES (4, 'NaN')")
    wait_for_error(server, "out", "Avro's decimal cannot hold NaN")


def test_a_schema_that_the_registry_refuses_stalls_it(server, kafka, registry):
    server.execute(TABLE)
    registry.fault = 409, {"error_code": 409, "message": "incompatible with an earlier schema"}
    topic = create_sink(server, "t", f"KEY (id) {FROM_REGISTRY} ENVELOPE UPSERT")
    wait_for_error(server, "out", f'"{topic}-key": incompatible with an earlier')
    registry.fault = None
    assert len(written(server, kafka, topic)) == 2


def test_a_message_that_is_too_large_stalls_it_until_the_topic_allows_it(server, kafka):
    topic = kafka.create_topic(config={"max.message.bytes": 5000})
    server.execute("CREATE TABLE t (id int PRIMARY KEY, v text)")
    server.execute("INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 2000) n")
    create_sink(server, "t", topic=topic)
    wait_until_idle(server, "out")
    server.execute("INSERT INTO t VALUES (0, repeat('x', 2000000))")
    wait_for_error(server, "out", "too large")
    limit = ConfigEntry("max.message.bytes", "3000000", incremental_operation=AlterConfigOpType.SET)
    admin = AdminClient({"bootstrap.servers": kafka.address})
    change = ConfigResource("topic", topic, incremental_configs=[limit])
    admin.incremental_alter_configs([change])[change].result(TIMEOUT)
    assert [key["id"] for key, _ in parsed(written(server, kafka, topic))] == [*range(1, 2001), 0]
