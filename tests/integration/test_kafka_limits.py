"""Records that are small, but would take minutes or gigabytes to decode if nothing stopped them."""

import json

import pytest
from google.protobuf import descriptor_pb2, struct_pb2

from avro_records import encode, logical, record

EXPONENT = "exponent is not between -1000 and 1000"
ARRAY_SIZE = "array size exceeds"
JSON = "FORMAT JSON"
DEBEZIUM = "FORMAT JSON ENVELOPE DEBEZIUM WITH (ON ERROR = SKIP)"


def many(item, brackets="[]", size=900_000):
    return brackets[0] + ",".join([item] * (size // (len(item) + 1))) + brackets[1]


def field(value):
    return f'{{"x":{value}}}'


def event(value):
    return f'{{"op":"c","after":{field(value)}}}'


def avro(type):
    return f"FORMAT AVRO USING SCHEMA '{json.dumps(record(x=type))}'"


def array(items):
    return {"type": "array", "items": items}


def protobuf():
    files = descriptor_pb2.FileDescriptorSet()
    struct_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    schema = files.SerializeToString().hex()
    return f"FORMAT PROTOBUF MESSAGE 'google.protobuf.ListValue' USING SCHEMA '\\x{schema}'"


def tiny_doubles():
    values = struct_pb2.ListValue()
    values.add_list().extend([1e-300] * 50_000)
    return values.SerializeToString()


BIG_DECIMAL = encode("bytes", b"\1") + encode("long", -130_000)
CASES = {
    "jsonb": ("x jsonb", JSON, field(many("1e130000")), EXPONENT),
    "numeric": ("x numeric[]", JSON, field(many("1e130000")), EXPONENT),
    "rounded": ("x numeric(5,2)[]", JSON, field(many("1e-16000")), EXPONENT),
    "quoted": ("x numeric[]", JSON, field(json.dumps(many("1e130000", "{}"))), ARRAY_SIZE),
    "epoch": ("x timestamp[]", JSON, field(many("1e-16000")), "out of range"),
    "digits": ("x jsonb", JSON, field(many("1e999")), "more than 10000000 digits"),
    "depth": ("x jsonb", JSON, field("[" * 900_000), "5000"),
    "sorting": (
        "x jsonb",
        JSON,
        field('{"b":0,"a":' * 4000 + many("1", size=200_000) + "}" * 4000),
        "too deeply for its size",
    ),
    "csv": ("x numeric[]", "FORMAT CSV", json.dumps(many("1e130000", "{}")), ARRAY_SIZE),
    "text": ("x jsonb", "FORMAT TEXT", many("1e130000"), EXPONENT),
    "avro scale": (
        "x numeric[]",
        avro(array(logical("bytes", "big-decimal"))),
        encode(array("bytes"), [BIG_DECIMAL] * 100_000),
        EXPONENT,
    ),
    "avro zeroes": (
        "x text",
        avro(array(logical("bytes", "decimal", precision=16_000, scale=16_000))),
        encode(array("bytes"), [b"\1"] * 400_000),
        EXPONENT,
    ),
    "avro count": (
        "x jsonb",
        avro(array("null")),
        encode("long", 20_000_000) + bytes(900_000),
        "too many values",
    ),
    "protobuf": ("values jsonb[]", protobuf(), tiny_doubles(), "more than 10000000 digits"),
    "debezium": (
        "k int PRIMARY KEY, x numeric[]",
        DEBEZIUM,
        event(many('{"scale":-16000,"value":"AQ=="}')),
        EXPONENT,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_costly_record_is_a_dead_letter(server, kafka, topic, create_source, name):
    columns, format, value, problem = CASES[name]
    kafka.produce(topic, [value], ['{"k":1}'])
    create_source(f"s ({columns})", topic, format)
    assert server.query_recent("SELECT count(*) FROM s") == [(0,)]
    ((error,),) = server.query("SELECT error FROM freshet_catalog.dead_letters")
    assert problem in error


def test_the_bounds_leave_doubles_and_sql_alone(server, kafka, topic, create_source):
    kafka.produce(topic, ['{"x":[1e1000,4.9e-324],"y":1e130000}'])
    create_source("s (x jsonb, y text)", topic)
    same = "SELECT x = '[1e1000,4.9e-324]', y::numeric = 1e130000, y::jsonb = '1e130000' FROM s"
    assert server.query_recent(same) == [(True, True, True)]
