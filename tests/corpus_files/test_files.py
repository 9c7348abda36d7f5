"""Other projects' Avro, JSON, CSV and Debezium files, from the folder that CORPUS names."""

import io
import json
import os
import random
import re
import tarfile
from base64 import b64decode
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import fastavro
import pytest

from avro_records import copy_avro, encode, logical, record
from test_avro_random import same
from test_copy import load

CORPUS = Path(os.environ["CORPUS"])
BIG_DECIMAL = record(digits="bytes", scale="int")
DEBEZIUM = "FORMAT JSON ENVELOPE DEBEZIUM"


def each(*patterns):
    paths = [sorted(CORPUS.glob(pattern)) for pattern in patterns]
    assert all(paths), f"{CORPUS} lacks some of {patterns}"
    return pytest.mark.parametrize("path", sum(paths, []), ids=lambda p: str(p.relative_to(CORPUS)))


def read_json(text):
    return json.loads(text, parse_float=Decimal)


def objects(server, relation, order):
    rows = server.query_recent(
        f"SELECT (to_jsonb(r) - 'o')::text FROM {relation} r ORDER BY {order}"
    )
    return [read_json(text) for (text,) in rows]


def inline(schema):
    return "AVRO USING SCHEMA '{}'".format(json.dumps(schema).replace("'", "''"))


def copy_as_json(server, schema, data):
    columns = ", ".join(f'"{field["name"]}" jsonb' for field in schema["fields"])
    server.execute(f"CREATE TABLE t ({columns})")
    copy_avro(server, "t", data)
    return objects(server, "t", "to_jsonb(r)")


@each("avro/data/weather*.avro")
def test_weather(server, path):
    lines = (CORPUS / "avro/data/weather.json").read_text().splitlines()
    server.execute("CREATE TABLE t (station text, time bigint, temp int)")
    copy_avro(server, "t", path.read_bytes())
    assert sorted(server.query("SELECT * FROM t")) == sorted(
        tuple(json.loads(line).values()) for line in lines
    )


@each("avro/data/schemas/*/data.avro")
def test_containers(server, path):
    schema, data = json.loads(path.with_name("schema.json").read_text()), path.read_bytes()
    ours, theirs = copy_as_json(server, schema, data), list(fastavro.reader(io.BytesIO(data)))
    assert len(ours) == len(theirs) > 0 and all(row in ours for row in theirs)


class Values(random.Random):
    """Makes values of a schema that fastavro has parsed."""

    def __init__(self, names):
        super().__init__(1)
        self.names = names

    def of(self, schema, depth=0):
        if isinstance(schema, list):
            return self.of("null" if depth > 4 and "null" in schema else self.choice(schema), depth)
        if isinstance(schema, str):
            schema = self.names.get(schema, {"type": schema})
        count = 0 if depth > 4 else self.randrange(3)
        match schema.get("logicalType", schema["type"]):
            case "record" | "error":
                return {
                    field["name"]: self.of(field["type"], depth + 1) for field in schema["fields"]
                }
            case "array":
                return [self.of(schema["items"], depth + 1) for _ in range(count)]
            case "map":
                return {f"k{i}": self.of(schema["values"], depth + 1) for i in range(count)}
            case "enum":
                return self.choice(schema["symbols"])
            case "bytes" | "fixed":
                return self.randbytes(schema.get("size", count))
            case "big-decimal":
                return encode("bytes", self.randbytes(20)) + encode("int", count)
            case "decimal":
                return Decimal(self.randint(-9, 9)).scaleb(-schema.get("scale", 0))
            case kind:
                return self.scalar(kind.removesuffix("-millis").removesuffix("-micros"))

    def scalar(self, kind):
        number = self.randrange(-(2**20), 2**20)
        moment = datetime.fromtimestamp(number * 1000 + 0.125, UTC)
        return {
            "null": None,
            "boolean": number > 0,
            "int": number,
            "long": number << 40,
            "float": number % 1000 / 4,
            "double": number / 3,
            "string": f"é{number}",
            "uuid": UUID(int=self.getrandbits(128)),
            "date": moment.date(),
            "time": moment.time(),
            "timestamp": moment,
            "local-timestamp": moment.replace(tzinfo=None),
        }[kind]


def big_decimals(schema):
    """The fields of a type that fastavro leaves as bytes."""
    fields = schema.get("fields", []) if isinstance(schema, dict) else []
    return [field["name"] for field in fields if field["type"] == logical("bytes", "big-decimal")]


def check_schema(server, kafka, create_source, name, schema):
    names = {}
    parsed = fastavro.parse_schema(schema, names)
    values, topic = Values(names), kafka.create_topic()
    payloads = [encode(parsed, values.of(parsed)) for _ in range(10)]
    kafka.produce(topic, payloads)
    create_source(name, topic, f"FORMAT {inline(schema)} INCLUDE OFFSET AS o")
    for ours, payload in zip(objects(server, name, "o"), payloads, strict=True):
        theirs = fastavro.schemaless_reader(io.BytesIO(payload), parsed)
        for name in big_decimals(schema):
            digits, scale = fastavro.schemaless_reader(
                io.BytesIO(theirs[name]), BIG_DECIMAL
            ).values()
            theirs[name] = Decimal(f"{int.from_bytes(digits, signed=True)}e-{scale}")
        is_record = isinstance(parsed, dict) and "fields" in parsed
        assert same(ours, theirs if is_record else {"data": theirs}), (schema, ours, theirs)


@each("avro/schemas/*.avsc", "avro/logical/*.avsc")
def test_schemas(server, kafka, create_source, path):
    check_schema(server, kafka, create_source, "s", json.loads(path.read_text()))


def test_canonical_form_inputs(server, kafka, create_source):
    """Freshet has no use for their fingerprints, but they are schemas in unusual spellings."""
    text = (CORPUS / "avro/data/schema-tests.txt").read_text()
    inputs = re.findall(r"^<<INPUT(?: (.*?)$|\n(.*?)^INPUT$)", text, re.MULTILINE | re.DOTALL)
    assert len(inputs) == text.count("\n<<INPUT")
    for i, schema in enumerate(json.loads("".join(parts)) for parts in inputs):
        if schema != []:  # It has no values.
            check_schema(server, kafka, create_source, f"s{i}", schema)


@each("json/*.tar.gz")
def test_json(server, kafka, topic, create_source, path):
    with tarfile.open(path) as archive:
        documents = [archive.extractfile(member).read() for member in archive]
    kafka.produce(topic, documents)
    create_source("s", topic, "FORMAT JSON INCLUDE OFFSET AS o")
    ours = {o: read_json(text) for o, text in server.query_recent("SELECT o, data::text FROM s")}
    # As in PostgreSQL, jsonb cannot hold a zero byte.
    refused = {o for o, document in enumerate(documents) if re.search(rb"(?<!\\)\\u0000", document)}
    assert ours == {o: read_json(text) for o, text in enumerate(documents) if o not in refused}
    letters = server.query("SELECT kafka_offset FROM freshet_catalog.dead_letters")
    assert {o for (o,) in letters} == refused


@each("csv/csvs/*.csv")
def test_csv(server, path):
    expected = json.loads((CORPUS / f"csv/json/{path.stem}.json").read_text())
    columns = ", ".join(f'"{name}" text' for name in expected[0])
    server.execute(f"CREATE TABLE t ({columns})")
    load(server, "COPY t FROM STDIN (FORMAT csv, HEADER match)", path.read_bytes())
    assert sorted(server.query("SELECT * FROM t")) == sorted(tuple(r.values()) for r in expected)


def payload_of(event):
    return event.get("payload", event)


@each("debezium/flink/*.txt")
def test_debezium_streams(server, kafka, topic, create_source, path):
    columns = "id int PRIMARY KEY, name text, description text, weight float8"
    create_source(f"s ({columns})", topic, DEBEZIUM)
    table, id = {}, None
    for line in path.read_text().splitlines():
        event = payload_of(json.loads(line))
        # The files have no keys. A delete with no `before` is of the row that was changed last.
        id = (event["after"] or event["before"] or {"id": id})["id"]
        kafka.produce(topic, [line], [json.dumps({"id": id})])
        table[id] = event["after"]
        expected = sorted(tuple(row.values()) for row in table.values() if row)
        assert server.query_recent("SELECT * FROM s ORDER BY id") == expected
    assert (len(table), len(expected)) == (11, 10)


# The columns whose values are encoded, by their MySQL types, and what the encodings stand for.
ENCODED = {
    "big_un_c": ("numeric(20)", 2**64 - 1),
    "decimal_c": ("numeric(8,4)", Decimal("123.4567")),
    "decimal_un_c": ("numeric(8,4)", Decimal("123.4568")),
    "decimal_un_z_c": ("numeric(8,4)", Decimal("123.4569")),
    "numeric_c": ("numeric(6)", 346),
    "big_decimal_c": ("numeric(65,1)", Decimal("34567892.1")),
    "date_c": ("date", date(2020, 7, 17)),
    "time_c": ("time(6)", time(18, 0, 22)),
    "datetime3_c": ("timestamp(3)", datetime(2020, 7, 17, 18, 0, 22, 123000)),
    "datetime6_c": ("timestamp(6)", datetime(2020, 7, 17, 18, 0, 22, 123456)),
}
ENCODED["big_un_z_c"] = ENCODED["big_un_c"]
PLAIN = {bool: "bool", int: "numeric", float: "float8", str: "text", dict: "jsonb"}


def wide_column(name, value):
    """Its type, and the value that it should have."""
    if name in ENCODED:
        return ENCODED[name]
    if name == "timestamp_c":
        return "timestamptz", datetime.fromisoformat(value)
    if name in ("file_uuid", "bit_c") or "blob" in name:
        return "bytea", b64decode(value)
    return PLAIN.get(type(value), "text"), value


@each("debezium/flink-cdc/*.json")
def test_debezium_types(server, kafka, topic, create_source, path):
    events = list(json.loads(path.read_text()).values())
    for i, event in enumerate(events):
        after = payload_of(event)["after"]
        kafka.produce(topic, [json.dumps(event)], [json.dumps({"id": after.pop("id")})])
        if "schema" in event:  # It says int64 of a string, and has a precision for a scale.
            del after["big_un_c"], after["big_decimal_c"]
        named = {name: wide_column(name, value) for name, value in after.items()}
        columns = ", ".join(f"{name} {type}" for name, (type, _) in named.items())
        create_source(f"s{i} (id numeric(20) PRIMARY KEY, {columns})", topic, DEBEZIUM)
        (row,) = server.query_recent(f"SELECT * FROM s{i}")
        assert dict(zip(["id", *named], row, strict=True)) == {"id": 1} | {
            name: value for name, (_, value) in named.items()
        }


@each("debezium/risingwave/*")
def test_debezium_avro(server, kafka, topic, create_source, path):
    (key_schema, schema), *lines = (line.split("^") for line in path.read_text().splitlines())
    key_schema, schema = json.loads(key_schema), json.loads(schema)
    create_source(
        "s (order_id int PRIMARY KEY, order_date bigint, customer_name text, price numeric,"
        " product_id int, order_status int)",
        topic,
        f"KEY FORMAT {inline(key_schema)} VALUE FORMAT {inline(schema)} ENVELOPE DEBEZIUM",
    )
    table = {}
    for key, value in lines:
        key = json.loads(key)
        event = value and next(fastavro.json_reader(io.StringIO(value), schema))
        kafka.produce(topic, [encode(schema, event) if event else None], [encode(key_schema, key)])
        table[key["order_id"]] = event and event["after"]
        assert objects(server, "s", "order_id") == [row for row in table.values() if row]
    assert server.query("SELECT order_id FROM s ORDER BY 1") == [(2,), (3,)]
