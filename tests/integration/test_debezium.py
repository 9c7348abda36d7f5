"""ENVELOPE DEBEZIUM, with events written here in the form that Debezium documents."""

import base64
import json
import random

import psycopg
import pytest

from avro_records import FROM_REGISTRY, encode, logical, record
from registry import framed

JSON = "FORMAT JSON ENVELOPE DEBEZIUM"
COLUMNS = "s (id int PRIMARY KEY, body text, n int)"
ROWS = "SELECT * FROM s ORDER BY id"
UNCHANGED = "__debezium_unavailable_value"
NOW = 1_700_000_000_000


def event(op, lsn, after=None, **source):
    source = {"connector": "postgresql", "lsn": lsn, "ts_ms": NOW} | source
    return {"before": None, "after": after, "source": source, "op": op}


def change(op, lsn, id, body=None, n=0, **source):
    after = None if op == "d" else {"id": id, "body": body, "n": n}
    return {"id": id}, event(op, lsn, after, **source)


def tombstone(id):
    return {"id": id}, None


def truncation(lsn, **source):
    return None, event("t", lsn, **source)


def b64(data):
    return base64.b64encode(data).decode()


def unscaled(number):
    return number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)


@pytest.fixture
def topic(kafka):
    return kafka.create_topic(partitions=2)


@pytest.fixture
def send(kafka, topic):
    def send(*records, partition=0):
        keys = [key and json.dumps(key) for key, _ in records]
        values = [value and json.dumps(value) for _, value in records]
        kafka.produce(topic, values, keys, partition=partition)

    return send


def test_key_change_toast_and_redelivery(server, topic, create_source, send):
    create_source(COLUMNS, topic, JSON)
    # The update's transaction was open during the snapshot, so its position is earlier.
    send(change("r", 100, 1, "long"), change("u", 90, 1, UNCHANGED, 1), change("c", 110, 4, "a"))
    send(change("c", 120, 40, "a"), partition=1)
    send(change("d", 120, 4), tombstone(4))
    assert server.query_recent(ROWS) == [(1, "long", 1), (40, "a", 0)]
    send(change("c", 130, 4, "b"), change("u", 140, 1, UNCHANGED, 2), change("d", 150, 7))
    expected = [(1, "long", 2), (4, "b", 0), (40, "a", 0)]
    repeats = [change("u", 90, 1, UNCHANGED, 1), change("d", 120, 4), change("c", 125, 7)]
    for restart, repeat in [(server.crash_and_restart, repeats), (server.restart, [tombstone(4)])]:
        send(*repeat)
        assert server.query_recent(ROWS) == expected
        restart()
        assert server.query(ROWS) == expected
    # A log that started again has low positions, but new times. Compaction leaves lone tombstones.
    send(change("u", 5, 1, UNCHANGED, 3, ts_ms=NOW + 1), tombstone(4))
    assert server.query_recent(ROWS) == [(1, "long", 3), (40, "a", 0)]


@pytest.mark.parametrize("connector", ["postgresql", "mysql"])
def test_truncation(server, topic, create_source, send, connector):
    def at(position):
        if connector == "postgresql":
            return {"lsn": position}
        file, pos = divmod(position, 25)
        return {"lsn": None, "connector": "mysql", "file": f"bin2.{file + 1:06}", "pos": pos + 4}

    def row(op, position, id):
        return change(op, id=id, **at(position))

    ids = "SELECT id FROM s ORDER BY 1"
    create_source(COLUMNS, topic, JSON)
    send(row("r", 10, 1), row("c", 20, 2), row("c", 60, 3), partition=1)
    assert server.query_recent(ids) == [(1,), (2,), (3,)]
    send(row("c", 30, 4), truncation(**at(50)), row("c", 70, 5))
    assert server.query_recent(ids) == [(3,), (5,)]
    server.execute("CHECKPOINT")
    server.crash_and_restart()
    send(row("c", 40, 6), row("r", 50, 7), row("d", 45, 3), tombstone(3), partition=1)
    send(truncation(**at(50)), truncation(**at(15)))
    assert server.query_recent(ids) == [(3,), (5,)]
    send(truncation(**at(65)))
    assert server.query_recent(ids) == [(5,)]
    send(change("c", id=8, ts_ms=NOW + 10**6, **at(1)))
    with pytest.raises(psycopg.Error, match="position and its time disagree"):
        server.query_recent(ids)


def test_a_value_never_seen_is_an_error_until_it_comes(server, topic, create_source, send):
    create_source(COLUMNS, topic, JSON)
    server.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
    send(change("c", 10, 1, UNCHANGED), change("u", 20, 2, UNCHANGED))
    for id, cure in [(1, change("r", 30, 1, "long")), (2, change("d", 40, 2))]:
        for relation in "sv":
            with pytest.raises(psycopg.Error, match="never seen") as raised:
                server.query_recent(f"SELECT * FROM {relation}")
            assert f"key ({id})" in raised.value.diag.message_detail
        (server.restart if id == 1 else server.crash_and_restart)()
        send(cure)
    assert server.query_recent(ROWS) == [(1, "long", 0)]
    assert server.query("SELECT * FROM v") == [(1,)]


def test_random_history_across_crashes(server, topic, create_source, send):
    rng, table, lsn = random.Random(5), {}, 0
    create_source(COLUMNS, topic, JSON)
    server.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*), coalesce(sum(n), 0) FROM s")
    for turn in range(6):
        logs = [[], []]
        for _ in range(300):
            lsn, id, dice = lsn + 1, rng.randrange(60), rng.random()
            if dice < 0.005:
                table.clear()
                logs[0].append([truncation(lsn)])
            elif id in table and dice < 0.3:
                del table[id]
                logs[id % 2].append([change("d", lsn, id), tombstone(id)])
            else:
                op, keeps = "u" if id in table else "c", id in table and dice < 0.7
                table[id] = (id, table[id][1] if keeps else f"body {lsn}", lsn)
                logs[id % 2].append(
                    [change(op, lsn, id, UNCHANGED if keeps else table[id][1], lsn)]
                )
        for partition in rng.sample([0, 1], 2):
            log = logs[partition] + logs[partition][-60 : -rng.randrange(1, 60)]
            send(*(one for group in log for one in group), partition=partition)
        if turn % 3 == 1:
            server.crash_and_restart()
        assert server.query_recent(ROWS) == sorted(table.values())
        assert server.query("SELECT * FROM v") == [(len(table), sum(r[2] for r in table.values()))]


def connect(type, name=None, **members):
    return {"type": type, "name": name, **members}


def decimal(scale):
    return connect("bytes", "org.apache.kafka.connect.data.Decimal", parameters={"scale": scale})


def time(name):
    return connect("int64", f"io.debezium.time.{name}")


# The column's type, the field's schema, its value, and the column's text.
ENCODINGS = [
    ("numeric(9,2)", decimal("2"), b64(unscaled(-12345)), "-123.45"),
    ("numeric(50,1)", decimal("1"), b64(unscaled(10**45)), f"{10**44}.0"),
    ("numeric(9,2)", connect("string"), "12.50", "12.50"),
    ("numeric", connect("struct"), {"scale": 3, "value": b64(unscaled(1500))}, "1.500"),
    ("date", time("Date"), -1, "1969-12-31"),
    ("time(3)", time("Time"), 1500, "00:00:01.5"),
    ("time", time("MicroTime"), 64822000000, "18:00:22"),
    ("timestamp(3)", time("Timestamp"), 1500, "1970-01-01 00:00:01.5"),
    ("timestamp(6)", time("MicroTimestamp"), -1, "1969-12-31 23:59:59.999999"),
    ("timestamp", time("MicroTimestamp"), 1595008822123456, "2020-07-17 18:00:22.123456"),
    ("timestamp", time("MicroTimestamp"), 9223372036825200000, "infinity"),
    ("timestamp", time("MicroTimestamp"), 2**63 - 1, "infinity"),
    ("timestamp(6)", time("MicroTimestamp"), -(2**63), "-infinity"),
    ("timestamp", connect("string"), "+292278994-08-16T23:00:00Z", "infinity"),
    ("date", time("Date"), -2147472691, "-infinity"),
    ("timestamptz", connect("string"), "2020-07-17T18:00:22+02:00", "2020-07-17 16:00:22+00"),
    ("interval", time("MicroDuration"), 90000000, "00:01:30"),
    ("bytea", connect("bytes"), b64(b"\x00\xff"), "\\x00ff"),
    ("jsonb", connect("string", "io.debezium.data.Json"), '{"a":1}', '{"a": 1}'),
    ("date[]", connect("array", items=time("Date")), [1, None], "{1970-01-02,NULL}"),
    ("int[]", connect("array", items=connect("int32")), [1], "{1}"),
    ("float8", connect("double"), 0.1, "0.1"),
]
PLACEHOLDERS = {
    "bytea": b64(UNCHANGED.encode()),
    "jsonb": UNCHANGED,
    "int[]": [*UNCHANGED.encode()],
}


@pytest.mark.parametrize("wrapped", [True, False])
def test_encodings(server, topic, create_source, send, wrapped):
    cases = ENCODINGS + wrapped * [
        ("numeric", decimal("4"), "1234", "-265.8824"),
        ("timestamp", time("NanoTimestamp"), 1500, "1970-01-01 00:00:00.000001"),
    ]
    named = {f"c{i}": case for i, case in enumerate(cases)}
    fields = [case[1] | {"field": name} for name, case in named.items()]
    key, after = {"day": 1}, {name: case[2] for name, case in named.items()}
    update = {name: PLACEHOLDERS.get(case[0], case[2]) for name, case in named.items()}
    for value in [event("c", 1, after), event("u", 2, update)]:
        if wrapped:
            schema = {"fields": [{"field": "after", "fields": fields}]}
            key_schema = {"fields": [time("Date") | {"field": "day"}]}
            send(({"schema": key_schema, "payload": key}, {"schema": schema, "payload": value}))
        else:
            send((key, value))
    columns = ", ".join(f"{name} {case[0]}" for name, case in named.items())
    create_source(f"s (day date PRIMARY KEY, {columns})", topic, JSON)
    texts = ", ".join(f"{name}::text" for name in ["day", *named])
    expected = ("1970-01-02", *(case[3] for case in cases))
    assert server.query_recent(f"SELECT {texts} FROM s") == [expected]


def test_what_is_unclear_stalls(server, topic, create_source, send):
    one = {"id": 1}
    send(
        (one, event("c", 1, {"at": 1595008822123})),
        (one, event("c", 2, {"free": "AVo="})),
        (one, event("c", 3, {"whole": "1234"})),
        (one | {"region": 2}, event("c", 4, one)),
        (None, event("c", 5, one)),
        (one, event("u", 6)),
        (one, one),
        truncation(None),
    )
    reasons = ["unit of", "scale", "digits or base64", "PRIMARY KEY", "no key", "no row"]
    reasons += ["not a Debezium", "log position"]
    columns = "(id int PRIMARY KEY, at timestamp, free numeric, whole numeric(9))"
    create_source(f"s {columns}", topic, JSON)
    create_source(f"lax {columns}", topic, f"{JSON} WITH (ON ERROR SKIP)")
    server.wait_for_source("s", "stalled", reasons[0])
    assert server.query_recent("SELECT * FROM lax") == []
    letters = server.query("SELECT error FROM freshet_catalog.dead_letters ORDER BY kafka_offset")
    for reason, (error,) in zip(reasons, letters, strict=True):
        assert reason in error
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="only JSON and Avro"):
        create_source("t (id int PRIMARY KEY)", topic, "FORMAT CSV ENVELOPE DEBEZIUM")


def test_avro(server, kafka, topic, registry, create_source):
    def write(part, schema, value):
        return framed(registry.register(f"{topic}-{part}", schema), encode(schema, value))

    def send(op, lsn, id, unit="Timestamp", **after):
        row = record(
            name="Value",
            at={"type": "long", "connect.name": f"io.debezium.time.{unit}"},
            price=logical("bytes", "decimal", precision=64, scale=2),
            free=record(name="VariableScaleDecimal", scale="int", value="bytes"),
            blob=["null", "bytes"],
        )
        source = record(name="Source", lsn=["null", "long"], ts_ms="long")
        schema = record(before=["null", row], after=["null", "Value"], source=source, op="string")
        after |= {"price": unscaled(-150), "free": {"scale": 1, "value": unscaled(25)}}
        value = write("value", schema, event(op, lsn, after if op in "rcu" else None))
        key = id and write("key", record(id="int"), {"id": id})
        kafka.produce(topic, [value], [key], partition=0)

    send("r", 1, 9, at=0)
    send("t", 2, None)
    send("c", 3, 1, at=1500)
    columns = "s (id int PRIMARY KEY, at timestamp, price numeric, free numeric, blob bytea)"
    create_source(columns, topic, f"{FROM_REGISTRY} ENVELOPE DEBEZIUM")
    with pytest.raises(psycopg.errors.UndefinedColumn, match="typo"):
        create_source(
            "t (id int PRIMARY KEY, typo int)", topic, f"{FROM_REGISTRY} ENVELOPE DEBEZIUM"
        )
    send("c", 4, 2, at=0, blob=b"\x01")
    send("u", 5, 2, "MicroTimestamp", at=1500, blob=UNCHANGED.encode())
    send("c", 6, 3, at=0)
    send("d", 7, 3)
    assert server.query_recent("SELECT id, at::text, price, free, blob FROM s ORDER BY 1") == [
        (1, "1970-01-01 00:00:01.5", -1.5, 2.5, None),
        (2, "1970-01-01 00:00:00.0015", -1.5, 2.5, b"\x01"),
    ]
