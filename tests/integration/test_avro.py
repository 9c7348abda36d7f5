"""Avro records as rows: columns, keys, schema evolution and bad records."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import psycopg
import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from avro_records import FROM_REGISTRY, encode, field, logical, record
from registry import framed

DEAD = "SELECT kafka_offset, error FROM freshet_catalog.dead_letters ORDER BY 1"
COLUMNS = """SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute
             WHERE attrelid = 's'::regclass AND attnum > 0 ORDER BY attnum"""


@pytest.fixture
def write(registry, topic):
    """Registers a schema, and encodes a value with it."""

    def write(schema, value, part="value"):
        return framed(registry.register(f"{topic}-{part}", schema), encode(schema, value))

    return write


def inline(schema):
    return f"FORMAT AVRO USING SCHEMA '{json.dumps(schema)}'"


def test_confluents_serializer(server, kafka, topic, registry, create_source):
    client = SchemaRegistryClient({"url": registry.url})

    def serialize(schema, part, values):
        serializer = AvroSerializer(client, json.dumps(schema))
        return [serializer(value, SerializationContext(topic, part)) for value in values]

    schema = record(
        total=logical("bytes", "decimal", precision=9, scale=2),
        id="long",
        tags={"type": "array", "items": ["null", "string"]},
        address=["null", record(name="Address", city="string")],
    )
    order = {"id": 1, "total": Decimal("-1.50"), "tags": ["a", None], "address": {"city": "Oslo"}}
    values = [order | {"tags": []}, order | {"id": 2}, order, None]
    keys = [{"id": 1}, {"id": 2}, {"id": 1}, {"id": 2}]
    kafka.produce(
        topic,
        serialize(schema, MessageField.VALUE, values),
        serialize(record(id="long"), MessageField.KEY, keys),
    )
    create_source("s", topic, f"{FROM_REGISTRY} ENVELOPE UPSERT")
    assert server.query(COLUMNS) == [
        ("id", "bigint"),
        ("total", "numeric(9,2)"),
        ("tags", "text[]"),
        ("address", "jsonb"),
    ]
    rows = server.query_recent("SELECT * FROM s")
    assert rows == [(1, Decimal("-1.50"), ["a", None], {"city": "Oslo"})]


def test_key_identity(server, kafka, topic, create_source, write):
    old, new = record(id="int"), record(field("shard", "int", default=0), id="long")
    keys = [write(old, {"id": 1}, "key"), write(new, {"id": 1, "shard": 0}, "key")]
    kafka.produce(topic, [write(record(v="string"), {"v": v}) for v in "ab"], keys)
    create_source("fields", topic, f"{FROM_REGISTRY} ENVELOPE UPSERT")
    create_source("whole", topic, f"{FROM_REGISTRY} INCLUDE KEY AS k ENVELOPE UPSERT")
    create_source("typed (v text, id int PRIMARY KEY)", topic, f"{FROM_REGISTRY} ENVELOPE UPSERT")
    create_source("log", topic, f"{FROM_REGISTRY} INCLUDE KEY")
    assert server.query_recent("SELECT * FROM fields") == [(0, 1, "b")]
    assert server.query_recent("SELECT * FROM whole") == [({"id": 1, "shard": 0}, "b")]
    assert server.query_recent("SELECT * FROM typed") == [("b", 1)]
    assert server.query_recent("SELECT * FROM log ORDER BY v") == [("a", 0, 1), ("b", 0, 1)]


def test_defaults_with_logical_types(server, kafka, topic, registry, create_source, write):
    kafka.produce(topic, [write(record(n="int"), {"n": 1})])
    reader = record(
        field("d", [logical("int", "date"), "null"], default=2),
        field("m", logical("bytes", "decimal", precision=4, scale=2), default="\xff\0"),
        n="int",
    )
    registry.register(f"{topic}-value", reader)
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [(date(1970, 1, 3), Decimal("-2.56"), 1)]


def test_the_reader_is_fixed_at_creation(server, kafka, topic, create_source, write):
    kafka.produce(topic, [write(record(at=logical("long", "timestamp-millis")), {"at": 1000})])
    create_source("s", topic, FROM_REGISTRY)
    later = record(extra="string", at=logical("long", "timestamp-micros"))
    kafka.produce(topic, [write(later, {"extra": "x", "at": 2_000_000})])
    server.crash_and_restart()
    assert server.query_recent("SELECT * FROM s ORDER BY 1") == [
        (datetime(1970, 1, 1, 0, 0, second, tzinfo=UTC),) for second in (1, 2)
    ]


def test_inline_schemas(server, kafka, topic, create_source):
    schema = record(userName="string", n="long", ignored="double")
    values = [encode(schema, {"userName": "a", "n": n, "ignored": 0}) for n in (1, 2**40, 3)]
    kafka.produce(topic, values, [encode("long", key) for key in (7, 7, 8)])
    formats = f"KEY {inline('long')} VALUE {inline(schema)} ENVELOPE UPSERT"
    create_source("s", topic, formats)
    create_source("typed (id int PRIMARY KEY, username text, n int)", topic, formats)
    assert server.query_recent('SELECT key, "userName", n FROM s ORDER BY 1') == [
        (7, "a", 2**40),
        (8, "a", 3),
    ]
    assert server.query_recent("SELECT * FROM typed ORDER BY 1") == [(7, "a", 1), (8, "a", 3)]
    assert server.query(DEAD) == [(1, 'field "n": integer out of range')]


def test_bad_records_are_dead_letters(server, kafka, topic, registry, create_source, write):
    reader = record(n="int")
    bad = {
        b'{"n": 1}': "header",
        framed(999, b"\2"): "no schema 999",
        framed(registry.register("json", "{}", schemaType="JSON"), b"{}"): "of type JSON",
        framed(registry.register("broken", "{"), b"\2"): "invalid Avro schema",
        write(record(n="string"), {"n": "1"}): 'field "n": the writer\'s string cannot be read',
        write(record(m="int"), {"m": 1}): "no default",
        write(record(name="Other", n="int"), {"n": 1}): "Other cannot be read as R",
        write(record(n=["null", "int"]), {"n": None}): "null cannot be read as int",
        write(reader, {"n": 1000})[:-1]: "ends too soon",
        write(reader, {"n": 1}) + b"\0": "bytes are left",
    }
    kafka.produce(topic, [*bad, write(reader, {"n": 5})])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [(5,)]
    for (_, error), expected in zip(server.query(DEAD), bad.values(), strict=True):
        assert expected in error


def test_subjects_that_cannot_be_read(topic, registry, create_source):
    with pytest.raises(psycopg.errors.UndefinedObject, match=f'no subject "{topic}-value"'):
        create_source("s", topic, FROM_REGISTRY)
    registry.register(f"{topic}-value", record(n="int"))
    with pytest.raises(psycopg.errors.UndefinedObject, match="KEY FORMAT TEXT"):
        create_source("s", topic, f"{FROM_REGISTRY} ENVELOPE UPSERT")
    registry.register(f"{topic}-value", "{}", schemaType="JSON")
    with pytest.raises(psycopg.errors.WrongObjectType, match="of type JSON, not AVRO"):
        create_source("s", topic, FROM_REGISTRY)


def test_a_watermark_on_a_column_from_the_registry(server, kafka, topic, create_source, write):
    schema = record(at=["null", logical("long", "timestamp-millis")])
    times = [datetime(2020, 1, 1, 10, minute, tzinfo=UTC) for minute in (0, 2)]
    kafka.produce(topic, [write(schema, {"at": at}) for at in [*times, None]], partition=0)
    create_source("s (WATERMARK FOR at AS at - INTERVAL '1' MINUTE)", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT at FROM s ORDER BY 1") == [(at,) for at in times]
    assert server.query(DEAD) == [(2, 'field "at": it is null, but its column is NOT NULL')]
    watermark = server.query("SELECT watermark FROM freshet_catalog.sources")
    assert watermark == [(datetime(2020, 1, 1, 10, 1, tzinfo=UTC),)]
