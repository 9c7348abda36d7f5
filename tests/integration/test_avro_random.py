"""Random schemas, evolved at random, must give the rows that fastavro resolves them to."""

import io
import json
import random
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import fastavro

from avro_records import FROM_REGISTRY, encode, field, logical, record
from registry import framed

SEEDS = 12
PROMOTIONS = {"int": ["long", "double"], "long": ["double"], "float": ["double"]}
PROMOTIONS |= {"string": ["bytes"]}
DEFAULTS = [
    ("long", -5),
    ("string", "é"),
    ("double", 0.5),
    (["null", "int"], None),
    ({"type": "array", "items": "int"}, [1, 2]),
    ({"type": "map", "values": "boolean"}, {"k": True}),
]


class Maker(random.Random):
    """Each method gives a writer's type, a reader's type and a maker of values."""

    names = 0

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def integer(self, bits):
        edge = 2 ** self.choice([3, 14, bits - 1])
        return self.choice([-edge, edge - 1, self.randrange(-edge, edge)])

    def text(self):
        return "".join(self.choices('ab"\\é😀 ', k=self.choice([0, 1, 5, 70])))

    def instant(self, unit):
        return datetime(1970, 1, 1) + timedelta(microseconds=self.integer(44) * unit)

    def primitive(self):
        makers = {
            "boolean": lambda: self.random() < 0.5,
            "int": lambda: self.integer(32),
            "long": lambda: self.integer(64),
            "float": lambda: self.integer(15) / 4,
            "double": lambda: self.uniform(-1, 1) * 10 ** self.randint(-30, 30),
            "string": self.text,
            "bytes": lambda: self.randbytes(self.randrange(4)),
        }
        kind = self.choice(list(makers))
        return kind, self.choice([kind, *PROMOTIONS.get(kind, [])]), makers[kind]

    def logical_type(self):
        type, name, make = self.choice([
            ("int", "date", lambda: date(1970, 1, 1) + timedelta(self.integer(19))),
            ("int", "time-millis", lambda: self.instant(1000).time()),
            ("long", "time-micros", lambda: self.instant(1).time()),
            ("long", "timestamp-millis", lambda: self.instant(1000).replace(tzinfo=UTC)),
            ("long", "timestamp-micros", lambda: self.instant(1).replace(tzinfo=UTC)),
            ("long", "local-timestamp-millis", lambda: self.instant(1000)),
            ("long", "local-timestamp-micros", lambda: self.instant(1)),
            ("string", "uuid", lambda: UUID(int=self.getrandbits(128))),
        ])  # fmt: skip
        return logical(type, name), logical(type, name), make

    def decimal(self):
        scale = self.randrange(8)
        storage = self.choice(
            [{"type": "bytes"}, {"type": "fixed", "name": self.name(), "size": 22}]
        )
        type = logical(name="decimal", type=None, precision=50, scale=scale) | storage
        return type, type, lambda: Decimal(f"{self.integer(self.choice([40, 120, 160]))}e-{scale}")

    def enum(self):
        writer = {"type": "enum", "name": self.name(), "symbols": list("ABCD")}
        reader = writer | {"symbols": [*self.sample("ABCD", 3), "Z"], "default": "Z"}
        return writer, reader, lambda: self.choice("ABCD")

    def array(self, depth):
        writer, reader, make = self.any(depth)
        types = ({"type": "array", "items": items} for items in (writer, reader))
        return *types, lambda: [make() for _ in range(self.randrange(4))]

    def map(self, depth):
        writer, reader, make = self.any(depth)
        types = ({"type": "map", "values": values} for values in (writer, reader))
        return *types, lambda: {self.text(): make() for _ in range(self.randrange(4))}

    def record(self, depth, width=3):
        written, read, makers = [], [], {}
        for _ in range(width):
            name = self.name()
            writer, reader, makers[name] = self.any(depth)
            written.append(field(name, writer))
            if self.random() < 0.2:
                read.append(field(self.name(), reader, aliases=[name]))
            elif self.random() < 0.8:
                read.append(field(name, reader))
            else:
                type, default = self.choice(DEFAULTS)
                read.append(field(self.name(), type, default=default))
        self.shuffle(read)
        name = self.name()
        types = (record(*fields, name=name) for fields in (written, read))
        return *types, lambda: {name: make() for name, make in makers.items()}

    def any(self, depth):
        if depth and self.random() < 0.4:
            writer, reader, make = self.choice([self.array, self.map, self.record])(depth - 1)
        else:
            simple = [self.primitive] * 3 + [self.logical_type] * 2 + [self.decimal, self.enum]
            writer, reader, make = self.choice(simple)()
        extra = self.choice([[], [], ["null"], ["null", "boolean"]])
        if not extra or writer == "boolean":
            return writer, reader, make
        readers = self.sample([reader, *extra], len(extra) + 1)
        if self.random() < 0.2:
            return writer, readers, make
        makers = [make, make, lambda: None, lambda: True][: len(extra) + 2]
        return self.sample([writer, *extra], len(extra) + 1), readers, lambda: self.choice(makers)()


def as_json(value):
    """What to_jsonb makes of a scalar."""
    match value:
        case bytes():
            return "\\x" + value.hex()
        case date() | time():
            return re.sub(r"(\.\d*[1-9])0+\b", r"\1", value.isoformat())
        case UUID():
            return str(value)
    return value


def same(ours, theirs):
    if isinstance(theirs, float):
        return float(ours) == theirs
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(same(ours[k], theirs[k]) for k in theirs)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return ours == as_json(theirs)


def test_rows_are_those_of_fastavro(server, kafka, registry, create_source):
    expected = {}
    for seed in range(SEEDS):
        writer, reader, make = Maker(seed).record(depth=3, width=30)
        topic = kafka.create_topic()
        writer_id = registry.register(f"{topic}-value", writer)
        registry.register(f"{topic}-value", reader)
        writer, reader = fastavro.parse_schema(writer), fastavro.parse_schema(reader)
        payloads = [encode(writer, make()) for _ in range(20)]
        kafka.produce(topic, [framed(writer_id, payload) for payload in payloads])
        create_source(f"s{seed}", topic, f"{FROM_REGISTRY} INCLUDE OFFSET AS o")
        expected[seed] = [
            fastavro.schemaless_reader(io.BytesIO(payload), writer, reader) for payload in payloads
        ]
    for seed, records in expected.items():
        rows = server.query_recent(f"SELECT to_jsonb(s)::text FROM s{seed} s ORDER BY o")
        assert server.query("SELECT error FROM freshet_catalog.dead_letters") == []
        for (row,), theirs in zip(rows, records, strict=True):
            ours = json.loads(row, parse_float=Decimal)
            assert ours.keys() - {"o"} == theirs.keys()
            for name, value in theirs.items():
                assert same(ours[name], value), (seed, name, ours[name], value)
