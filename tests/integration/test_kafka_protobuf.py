"""FORMAT PROTOBUF, with Google's compiler and library as the oracle."""

import json
import math
import random
import struct
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import grpc_tools
import psycopg
import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from grpc_tools import protoc

from registry import framed

PROTOS = Path(__file__).with_name("protobuf")
ERRORS = "SELECT error FROM freshet_catalog.dead_letters ORDER BY kafka_offset"
INTEGER_RANGES = {
    Field.CPPTYPE_INT32: (-(2**31), 2**31 - 1),
    Field.CPPTYPE_INT64: (-(2**63), 2**63 - 1),
    Field.CPPTYPE_UINT32: (0, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 2**64 - 1),
}


class Schema:
    def __init__(self, folder):
        output, known = folder / "set", Path(grpc_tools.__file__).with_name("_proto")
        flags = [f"-I{PROTOS}", f"-I{known}", "--include_imports", f"-o{output}"]
        assert protoc.main(["protoc", *flags, *sorted(p.name for p in PROTOS.iterdir())]) == 0
        self.files = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
        self.pool = descriptor_pool.DescriptorPool()
        for file in self.files:
            self.pool.Add(file)

    def __getitem__(self, name):
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(name))

    def format(self, name, without=()):
        files = [file for file in self.files if not file.name.startswith(without)]
        encoded = descriptor_pb2.FileDescriptorSet(file=files).SerializeToString()
        return f"FORMAT PROTOBUF MESSAGE '{name}' USING SCHEMA '\\x{encoded.hex()}'"


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return Schema(tmp_path_factory.mktemp("protobuf"))


def is_map(field):
    return field.message_type and field.message_type.GetOptions().map_entry


def random_scalar(chance, field):
    if field.cpp_type in INTEGER_RANGES:
        low, high = INTEGER_RANGES[field.cpp_type]
        return chance.choice([low, high, 0, chance.randint(low, high) >> chance.randrange(64)])
    if field.enum_type:
        return chance.choice(field.enum_type.values).number
    if field.type == Field.TYPE_BOOL:
        return chance.random() < 0.5
    if field.type == Field.TYPE_BYTES:
        return chance.randbytes(chance.choice([0, 1, 2, 200]))
    if field.type == Field.TYPE_STRING:
        return "".join(chance.choices('a"\\\n{, é😀', k=chance.randrange(4)))
    return chance.choice([0, -math.inf, 2.0**100, chance.randint(-9999, 9999) / 8])


def fill(chance, message, depth=0):
    message.SetInParent()
    name = message.DESCRIPTOR.name
    if name in ("Timestamp", "Duration"):
        micros = chance.randint(-(6 * 10**16), 2 * 10**17)
        message.FromMicroseconds(micros - micros % chance.choice([1, 10**3, 10**6]))
    elif name == "Struct":
        message.update({chance.choice("ab"): chance.choice([None, 1.5, "x", [True, {"c": []}]])})
    elif name == "ListValue":
        message.extend(chance.sample([None, -2, "", {}, [False]], 2))
    else:
        for field in message.DESCRIPTOR.fields:
            if field.is_required or chance.random() < 0.6 - depth * 0.2:
                for _ in range(chance.randint(1, 3) if field.is_repeated else 1):
                    add_value(chance, message, field, depth + 1)
    return message


def add_value(chance, message, field, depth):
    held = getattr(message, field.name)
    if is_map(field):
        key, value = field.message_type.fields
        if value.message_type:
            fill(chance, held[random_scalar(chance, key)], depth)
        else:
            held[random_scalar(chance, key)] = random_scalar(chance, value)
    elif field.message_type:
        fill(chance, held.add() if field.is_repeated else held, depth)
    elif field.is_repeated:
        held.append(random_scalar(chance, field))
    else:
        setattr(message, field.name, random_scalar(chance, field))


def as_json(field, value):
    if field.message_type:
        if value.DESCRIPTOR.name.endswith("64Value"):
            return value.value
        if value.DESCRIPTOR.file.package == "google.protobuf":
            return json_format.MessageToDict(value)
        return {name: v for name, v in fields_of(value, as_json).items() if v is not None}
    if field.type == Field.TYPE_BYTES:
        return b64encode(value).decode()
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return as_column(field, value)


def as_column(field, value):
    name = field.message_type and field.message_type.name
    if name == "Timestamp":
        return value.ToDatetime(UTC)
    if name == "Duration":
        return value.ToTimedelta()
    if name:
        return as_json(field, value)
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    if field.type == Field.TYPE_FLOAT:
        return Near(value, lambda other: struct.unpack("f", struct.pack("f", other))[0])
    return Near(value, float) if field.type == Field.TYPE_DOUBLE else value


class Near:
    """Equals any number that rounds to it, since floats come back in their shortest spelling."""

    def __init__(self, value, rounding):
        self.value, self.rounding = value, rounding

    def __eq__(self, other):
        return self.rounding(other) == self.value

    def __repr__(self):
        return repr(self.value)


def fields_of(message, convert):
    values = {}
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        if is_map(field):
            value = field.message_type.fields[1]
            keys = {key: key if isinstance(key, str) else json.dumps(key) for key in held}
            values[field.name] = {text: as_json(value, held[key]) for key, text in keys.items()}
        elif field.is_repeated:
            values[field.name] = [convert(field, item) for item in held]
        else:
            has_default = field.has_default_value and not field.containing_oneof
            is_set = not field.has_presence or has_default or message.HasField(field.name)
            values[field.name] = convert(field, held) if is_set else None
    return values


@pytest.mark.parametrize("name", ["kinds.Three", "kinds.Two", "kinds.Edition"])
def test_random_messages(server, kafka, topic, create_source, schema, name):
    chance, kind = random.Random(name), schema[name]
    records = [fill(chance, kind()).SerializeToString() for _ in range(150)]
    if name != "kinds.Two":
        records.append(b"")
    for record in records[:100]:  # Two messages in a row are one, merged.
        other = fill(chance, kind())
        for field in {"span"} & set(kind.DESCRIPTOR.fields_by_name):
            other.ClearField(field)  # Parts of two could disagree in sign.
        records.append(record + other.SerializeToString())
    kafka.produce(topic, records)
    create_source("s", topic, f"{schema.format(name)} INCLUDE OFFSET AS o")
    rows = server.query_recent("SELECT * FROM s ORDER BY o")
    assert server.query(ERRORS) == []
    for record, row in zip(records, rows, strict=True):
        expected = fields_of(kind.FromString(record), as_column)
        assert dict(zip(expected, row[:-1], strict=True)) == expected


def test_column_types(server, topic, create_source, schema):
    create_source("s", topic, schema.format("shop.Order", without="google/"))
    assert server.query(
        """SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
           WHERE attrelid = 's'::regclass AND attnum > 0 ORDER BY attnum"""
    ) == [
        ("id", "bigint", True),
        ("total", "text", True),
        ("status", "text", True),
        ("placedAt", "timestamp with time zone", False),
        ("paid_ms", "bigint", True),
        ("codes", "numeric[]", True),
        ("first", "jsonb", False),
    ]


def test_declared_columns(server, kafka, topic, create_source, schema):
    order, at = schema["shop.Order"], datetime(2024, 2, 29, 1, 2, 3)
    good = order(id=7, total="1.005", status=-2, placedAt=at, paid_ms=1500, codes=[3], first={})
    bad = {
        '"id": integer out of range': order(id=2**31, total="1"),
        '"total": invalid input': order(total="x"),
        '"codes": bigint out of range': order(total="1", codes=[2**63]),
        '"first" is not set': order(total="1"),
    }
    kafka.produce(topic, [message.SerializeToString() for message in [good, *bad.values()]])
    create_source(
        """s (id int, total numeric(5,2), status smallint, placedat timestamp, paid_ms timestamp,
              codes bigint[], first text NOT NULL)""",
        topic,
        f"{schema.format('shop.Order')} WITH (EPOCH UNIT = 'ms')",
    )
    paid = datetime(1970, 1, 1) + timedelta(seconds=1.5)
    assert server.query_recent("SELECT * FROM s") == [
        (7, Decimal("1.01"), -2, at, paid, [3], '{"item": "", "count": 0}')
    ]
    for (error,), cause in zip(server.query(ERRORS), bad, strict=True):
        assert cause in error


def test_newer_writers_and_bad_records(server, kafka, topic, create_source, schema):
    newer = b"\x08\x01\x18\x09" + b"\xf8\x01\x01" + b"\xfb\x01\x08\x05\xfc\x01" + b"\x30\x04"
    bad = {
        b"\x12\x05ab": "cut short",
        b"\x0a\x01a": '"id": it was written with another type',
        b"\x12\x01\xff": '"total": invalid byte sequence',
        b"\x18\x80\x80\x80\x80\x10": "32 bits",
        b"\x22\x02\x10\x01\x22\x06\x10\xff\xff\xff\xff\x07": "Timestamp out of range",
        b"\x00\x00\x00\x00\x01\x00": "tag",
        b'{"id": 1}': "Protobuf",
    }
    kafka.produce(topic, [*bad, newer])
    create_source("s", topic, schema.format("shop.Order"))
    assert server.query_recent("SELECT id, status, codes FROM s") == [(1, "9", [4])]
    for (error,), cause in zip(server.query(ERRORS), bad.values(), strict=True):
        assert cause in error


def test_upsert_across_a_restart(server, kafka, topic, create_source, schema):
    def produce(changes):
        keys = [schema["shop.OrderKey"](id=id).SerializeToString() for id in changes]
        orders = [total and schema["shop.Order"](total=total) for total in changes.values()]
        kafka.produce(topic, [order and order.SerializeToString() for order in orders], keys)

    formats = f"KEY {schema.format('shop.OrderKey')} VALUE {schema.format('shop.Order')}"
    create_source("s", topic, f"{formats} ENVELOPE UPSERT")
    create_source("whole", topic, f"{formats} INCLUDE KEY AS k ENVELOPE UPSERT")
    produce({0: "a", 1: "b"})
    assert server.query_recent("SELECT id, total FROM s ORDER BY 1") == [(0, "a"), (1, "b")]
    server.crash_and_restart()
    produce({0: "c", 1: None})
    assert server.query_recent("SELECT id, total FROM s") == [(0, "c")]
    assert server.query_recent("SELECT k, total FROM whole") == [({"id": 0}, "c")]


def test_registry(server, kafka, topic, registry, create_source, schema):
    client = SchemaRegistryClient({"url": registry.url})

    def serialize(name, **fields):
        serializer = ProtobufSerializer(schema[name], client)
        return serializer(schema[name](**fields), SerializationContext(topic, "value"))

    using = "USING CONFLUENT SCHEMA REGISTRY CONNECTION r"
    line = serialize("shop.Order.Line", item="nut", count=2)
    order = serialize("shop.Order", id=1, placedAt=datetime(2024, 1, 1))
    shop_id = int.from_bytes(order[1:5], "big")
    create_source("orders", topic, f"FORMAT PROTOBUF {using}")
    create_source("lines", topic, f"FORMAT PROTOBUF MESSAGE 'shop.Order.Line' {using}")
    three = serialize("kinds.Three", status=1, lines=[{"item": "bolt"}])
    create_source("threes", topic, f"FORMAT PROTOBUF {using}")
    server.crash_and_restart()

    (newer,) = [file for file in schema.files if file.name == "shop.proto"]
    newer = descriptor_pb2.FileDescriptorProto.FromString(newer.SerializeToString())
    newer.message_type.reverse()
    text = b64encode(newer.SerializeToString()).decode()
    newer_id = registry.register(f"{topic}-value", text, schemaType="PROTOBUF")
    bad = {
        line: "is a shop.Order.Line, not a shop.Order",
        three: "is a kinds.Three",
        framed(newer_id, b"\0\x08\x09"): "is a shop.OrderKey",
        framed(shop_id, b"\x02\x7e"): "names no message",
        framed(shop_id, b""): "names no message",
        framed(99, b"\0"): "no schema 99",
        framed(registry.register("other", '"int"'), b"\0"): "AVRO",
        b"\x08\x01": "header",
    }
    kafka.produce(topic, [order, framed(newer_id, b"\x02\x02\x08\x02"), *bad, order])
    assert server.query_recent('SELECT id, "placedAt" FROM orders ORDER BY 1') == [
        *[(1, datetime(2024, 1, 1, tzinfo=UTC))] * 2,
        (2, None),
    ]
    assert server.query_recent("SELECT * FROM lines") == [("nut", 2)]
    bolts = [{"item": "bolt", "count": 0}]
    assert server.query_recent("SELECT status, lines FROM threes") == [("PAID", bolts)]
    errors = server.query(ERRORS.replace("ORDER", "WHERE source = 'orders' ORDER"))
    for (error,), cause in zip(errors, bad.values(), strict=True):
        assert cause in error


def test_add_column(server, kafka, topic, registry, create_source, schema):
    """`inline` has the field in its schema already, and `s` has to ask the registry again."""

    def produce(**fields):
        message = schema["shop.Order"](**fields)
        serializer = ProtobufSerializer(type(message), SchemaRegistryClient({"url": registry.url}))
        kafka.produce(topic, [serializer(message, SerializationContext(topic, "value"))])
        kafka.produce(bare, [message.SerializeToString()])

    bare, older = kafka.create_topic(), descriptor_pb2.FileDescriptorProto(syntax="proto3")
    older.name, older.package = "shop.proto", "shop"
    older.message_type.add(name="Order").field.add(name="id", number=1, type=Field.TYPE_INT64)
    text = b64encode(older.SerializeToString()).decode()
    registry.register(f"{topic}-value", text, schemaType="PROTOBUF")
    create_source("s", topic, "FORMAT PROTOBUF USING CONFLUENT SCHEMA REGISTRY CONNECTION r")
    create_source("inline (id bigint)", bare, schema.format("shop.Order"))
    produce(id=1, total="1.5")
    for name in ("s", "inline"):
        assert server.query_recent(f"SELECT * FROM {name}") == [(1,)]
        with pytest.raises(psycopg.Error, match='"missing"'):
            server.execute(f"ALTER SOURCE {name} ADD COLUMN missing text")
        server.execute(f"ALTER SOURCE {name} ADD COLUMN total numeric")
    server.crash_and_restart()
    produce(id=2, total="2.5")
    for name in ("s", "inline"):
        assert server.query_recent(f"SELECT * FROM {name} ORDER BY id") == [(1, None), (2, 2.5)]


def test_bad_definitions(create_source, topic, schema):
    order = schema.format("shop.Order")
    for columns, clause, cause in [
        ("", schema.format("Order"), 'no message "Order"'),
        ("", schema.format("kinds.Three", without="shop"), 'lacks type "shop.'),
        ("", "FORMAT PROTOBUF USING SCHEMA '\\x00'", "needs a MESSAGE"),
        ("", "FORMAT PROTOBUF MESSAGE 'M' USING SCHEMA 'message M {}'", "FileDescriptorSet"),
        ("", "FORMAT PROTOBUF MESSAGE 'M' USING SCHEMA '\\x0a05'", "not a compiled descriptor"),
        ("(nope int)", order, 'no field "nope"'),
        ("(first int)", order, "its field is of type jsonb"),
        ("(codes int)", order, r"its field is of type numeric\[\]"),
    ]:
        with pytest.raises(psycopg.Error, match=cause):
            create_source(f"s {columns}", topic, clause)
