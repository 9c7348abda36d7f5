"""How Kafka records become rows: formats, keys, envelopes and INCLUDE."""

import json
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

DEAD_OFFSETS = "SELECT kafka_offset FROM freshet_catalog.dead_letters ORDER BY 1"


def test_typed_json(server, kafka, topic, create_source):
    full = """{"b": true, "i": -9223372036854775808, "f": 1.5e3, "n": 12.345, "t": "\\u00e9\\n",
        "d": "2024-02-29", "at": "2024-01-01T02:00:00+02:00", "span": "1 day", "a": [1, null],
        "u": "00000000-0000-0000-0000-00000000002a", "j": {"k": [1]}, "extra": {"b": false}}"""
    kafka.produce(topic, [full, '{"I": 1, "t": null}', '{"I": 7, "i": "2", "t": 3}'])
    create_source(
        """s (i bigint, b bool, f float8, n numeric(6,2), t text, d date, at timestamptz,
              span interval, a int[], u uuid, j jsonb)""",
        topic,
    )
    assert server.query_recent("SELECT * FROM s ORDER BY i") == [
        (-(2**63), True, 1500.0, Decimal("12.35"), "é\n", date(2024, 2, 29))
        + (datetime(2024, 1, 1, tzinfo=UTC), timedelta(1), [1, None], UUID(int=42), {"k": [1]}),
        (1,) + (None,) * 10,
        (2, None, None, None, "3") + (None,) * 6,
    ]


def test_values_that_do_not_fit_are_dead_letters(server, kafka, topic, create_source):
    bad = {
        '{"n": 2147483648}': "out of range",
        '{"n": 1.5}': '"1.5"',
        '{"n": "x"}': '"x"',
        '{"n": [1]}': "array",
        '{"n": null}': "NOT NULL",
        '{"n": 1, "t": "long"}': "too long",
        '{"n": 1, "t": "\\u0000"}': '"t"',
        b'{"n": 1, "t": "\xff"}': "UTF",
        '{"n": 1} {"n": 2}': "JSON",
        '[{"n": 1}]': "object",
        "": "JSON",
        None: "no value",
    }
    kafka.produce(topic, [*bad, '{"n": 1e2}'])
    create_source("s (n int NOT NULL, t varchar(3))", topic)
    assert server.query_recent("SELECT * FROM s") == [(100, None)]
    errors = server.query("SELECT error FROM freshet_catalog.dead_letters ORDER BY kafka_offset")
    for (error,), cause in zip(errors, bad.values(), strict=True):
        assert cause in error


def test_numbers_as_timestamps(server, kafka, topic, create_source):
    kafka.produce(topic, [json.dumps({"at": 1_700_000_000 * 1000**i}) for i in range(2)])
    create_source("by_size (at timestamptz)", topic)
    create_source("in_ms (at timestamptz)", topic, "FORMAT JSON WITH (EPOCH UNIT = 'ms')")
    seconds = "SELECT extract(epoch FROM at)::int8 FROM {} ORDER BY 1"
    assert server.query_recent(seconds.format("by_size")) == [(1_700_000_000,)] * 2
    assert server.query_recent(seconds.format("in_ms")) == [(1_700_000,), (1_700_000_000,)]


def test_day_and_month_are_never_guessed(server, kafka, topic, create_source):
    days = ["04/03/2024", "4.3.2024 10:00", "03-25-2024", "2024/03/04", "4 Mar 2024", "20240304"]
    kafka.produce(topic, [json.dumps({"d": day}) for day in days], keys=days)
    create_source("in_value (d date)", topic)
    create_source(
        "in_key (d timestamp PRIMARY KEY, k text)",
        topic,
        "KEY FORMAT TEXT VALUE FORMAT TEXT ENVELOPE UPSERT",
    )
    assert server.query_recent("SELECT * FROM in_value") == [(date(2024, 3, 4),)] * 3
    assert server.query_recent("SELECT d FROM in_key") == [(datetime(2024, 3, 4),)]
    letters = server.query("SELECT error FROM freshet_catalog.dead_letters")
    assert ["order of day and month" in error for (error,) in letters] == [True] * 6


def test_formats_without_columns(server, kafka, topic, create_source):
    values = [b'{"a": 1}', b"null", b"", b"\xff\x00"]
    kafka.produce(topic, values)
    for name in ["json", "text", "bytes"]:
        create_source(f"as_{name}", topic, f"FORMAT {name} INCLUDE OFFSET AS o")
    for sql, expected in {
        "SELECT data::text FROM as_json": ['{"a": 1}', "null"],
        "SELECT text FROM as_text": ['{"a": 1}', "null", ""],
        "SELECT data FROM as_bytes": values,
    }.items():
        assert [value for (value,) in server.query_recent(f"{sql} ORDER BY o")] == expected
    assert server.query(DEAD_OFFSETS) == [(2,), (3,), (3,)]


@pytest.mark.parametrize(
    ("key_format", "expected"), [("TEXT", '{"k":1}'), ("BYTES", b'{"k":1}'), ("JSON", {"k": 1})]
)
def test_key_formats(server, kafka, topic, create_source, key_format, expected):
    kafka.produce(topic, ["a", "b"], keys=['{"k":1}', None])
    create_source("s", topic, f"KEY FORMAT {key_format} VALUE FORMAT TEXT INCLUDE KEY")
    rows = server.query_recent("SELECT text, key FROM s ORDER BY 1")
    assert rows == [("a", expected), ("b", None)]


def test_include(server, kafka, create_source):
    topic = kafka.create_topic(2)
    headers = [("h", b"old"), ("h", b"new"), ("none", None), ("raw", b"\xff")]
    kafka.produce(topic, ['{"n":1}'], ["k"], partition=1, timestamp=1500, headers=headers)
    kafka.produce(topic, ['{"n":2}'], partition=1, timestamp=2000)
    create_source(
        "s (n int)",
        topic,
        "FORMAT JSON INCLUDE KEY AS k, PARTITION, OFFSET, TIMESTAMP, HEADERS, HEADER 'h' AS one",
    )
    at = [datetime.fromtimestamp(seconds, UTC) for seconds in (1.5, 2)]
    assert server.query_recent(
        'SELECT n, k, partition, "offset", timestamp, headers, one FROM s ORDER BY n'
    ) == [
        (1, "k", 1, 0, at[0], {"h": "new", "none": None, "raw": "\\xff"}, "new"),
        (2, None, 1, 1, at[1], {}, None),
    ]


def test_keys_and_tombstones(server, kafka, topic, create_source):
    kafka.produce(topic, ["1", "2", None, None, ""], keys=["a", "b", "a", "z", "b"])
    create_source("s", topic, "FORMAT TEXT ENVELOPE UPSERT")
    assert server.query_recent("SELECT key, text FROM s") == [("b", "")]
    assert server.query(DEAD_OFFSETS) == []
    kafka.produce(topic, ["no key"])
    assert server.query_recent("SELECT key, text FROM s") == [("b", "")]
    assert server.query(DEAD_OFFSETS) == [(5,)]


def test_upsert_retracts_from_views(server, kafka, topic, create_source):
    create_source(
        "s (id int PRIMARY KEY, n int NOT NULL)",
        topic,
        "FORMAT JSON INCLUDE OFFSET ENVELOPE UPSERT",
    )
    server.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*), max(n) FROM s")
    server.execute("CREATE INDEX ON s (n)")
    steps = [
        ("1", '{"n": 10}', (1, 10)),
        ('{"id": 2}', '{"id": 99, "n": 20}', (2, 20)),
        ('"2"', '{"n": 5}', (2, 10)),
        ("1", "{oops", (2, 10)),
        ("one", '{"n": 30}', (2, 10)),
        ('{ "id" : 1 }', None, (1, 5)),
    ]
    for key, value, expected in steps:
        kafka.produce(topic, [value], [key])
        assert server.query_recent("SELECT * FROM v") == [expected]
    server.crash_and_restart()
    assert server.query("SELECT * FROM s") == [(2, 5, 2)]
    assert server.query("SELECT id FROM s WHERE n = 5") == [(2,)]
    assert server.query("SELECT id FROM s WHERE n = 10") == []
    assert server.query(DEAD_OFFSETS) == [(3,), (4,)]


def test_upsert_key_of_several_columns(server, kafka, topic, create_source):
    keys = ['{"a":"x","b":1.0}', '{"a":"x","b":2}', '{"b":1.00,"a":"x"}', '{"a":"x"}']
    kafka.produce(topic, [json.dumps({"n": n}) for n in range(4)], keys)
    create_source(
        "s (n int, a text, b numeric, PRIMARY KEY (b, a))", topic, "FORMAT JSON ENVELOPE UPSERT"
    )
    assert server.query_recent("SELECT * FROM s ORDER BY b") == [(2, "x", 1), (1, "x", 2)]
    kafka.produce(topic, [None], ['{"a":"x","b":1}'])
    assert server.query_recent("SELECT * FROM s") == [(1, "x", 2)]
    assert server.query(DEAD_OFFSETS) == [(3,)]


def test_compressed_and_large_records(server, kafka, create_source):
    topic = kafka.create_topic(config={"max.message.bytes": "8000000"})
    codecs = ["gzip", "snappy", "lz4", "zstd", "none"]
    for codec in codecs:
        producer = kafka.producer({"compression.type": codec, "message.max.bytes": 8_000_000})
        producer.produce(topic, "x" * 5_000_000, codec)
        assert producer.flush(60) == 0
    create_source("s", topic, "FORMAT TEXT INCLUDE KEY, OFFSET AS o")
    sql, expected = "SELECT key, length(text) FROM s ORDER BY o", [(c, 5_000_000) for c in codecs]
    assert server.query_recent(sql) == expected
    server.restart()
    assert server.query_recent(sql) == expected


def test_upsert_backlog_keeps_the_order_of_each_key(server, kafka, create_source):
    topic, chance = kafka.create_topic(3), random.Random(1)
    keys = [str(chance.randrange(5000)) for _ in range(40_000)]
    values = [str(n) if chance.random() < 0.8 else None for n in range(len(keys))]
    kafka.produce(topic, values, keys)
    create_source("s", topic, "FORMAT TEXT ENVELOPE UPSERT")
    latest = dict(zip(keys, values, strict=True))
    expected = sorted((key, value) for key, value in latest.items() if value)
    assert sorted(server.query_recent("SELECT * FROM s")) == expected
