"""COPY FROM STDIN (FORMAT avro), on container files that fastavro writes and on damaged ones."""

import io
import json
import zlib
from datetime import UTC, datetime
from decimal import Decimal

import cramjam
import fastavro
import psycopg
import pytest
from psycopg import errors

import wire as w
from avro_records import container, copy_avro, encode, logical, record

CODECS = ["null", "deflate", "snappy", "zstandard"]
NUMBERS = record(n="long")
SYNC = b"0123456789abcdef"
ROWS = "SELECT * FROM t ORDER BY 1"


def header(schema, codec="null"):
    metadata = {"avro.schema": json.dumps(schema), "avro.codec": codec}
    return b"Obj\1" + encode({"type": "map", "values": "string"}, metadata) + SYNC


def block(count, data):
    return encode("long", count) + encode("bytes", data) + SYNC


@pytest.fixture
def refusal(server):
    """Returns the error for a file, which must leave the table empty."""
    server.execute("CREATE TABLE t (n smallint NOT NULL)")

    def load(data):
        with pytest.raises(psycopg.Error) as raised:
            copy_avro(server, "t", data)
        assert server.query(ROWS) == []
        return raised.value

    return load


@pytest.mark.parametrize("codec", CODECS)
def test_fields_fill_the_columns_of_their_names(server, codec):
    schema = record(
        unused={"type": "map", "values": "int"},
        At=logical("long", "timestamp-millis"),
        note=["null", "string"],
        price=logical("bytes", "decimal", precision=9, scale=2),
        id="int",
    )
    at = datetime(2024, 2, 29, tzinfo=UTC)
    rows = [(n, Decimal(n) / 4, f"é{n}" * (n % 50) or None, at, 7) for n in range(5000)]
    records = [
        {"id": n, "price": price, "note": note, "At": at, "unused": {"k": n}}
        for n, price, note, at, _ in rows
    ]
    server.execute("""
        CREATE TABLE t (id bigint, price numeric, note text, at timestamptz, d int DEFAULT 7);
        CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(price) FROM t""")
    for block_bytes in (1000, 10**6):
        data = container(schema, records, codec=codec, sync_interval=block_bytes)
        assert copy_avro(server, "t (note, id, at, price)", data) == len(rows)
        assert server.query(ROWS) == rows
        assert server.query("SELECT * FROM v") == [(len(rows), sum(row[1] for row in rows))]
        server.execute("DELETE FROM t")


def test_empty_files_empty_blocks_and_schemas_that_are_not_records(server):
    server.execute("CREATE TABLE t (n int)")
    assert copy_avro(server, "t", container(NUMBERS, [])) == 0
    copy_avro(server, "t", header("int") + block(0, b"") + block(2, b"\2\4"), piece=1)
    assert server.query(ROWS) == [(1,), (2,)]


def test_a_bad_record_is_reported_before_the_file_ends(server):
    server.execute("CREATE TABLE t (n smallint)")
    data = container(NUMBERS, ({"n": n} for n in range(100_000)))
    with w.connect(server) as client:
        start = w.query("COPY t FROM STDIN (FORMAT avro)")
        assert client.ask(start, w.message("d", data[:-100])).error["C"] == "22003"


def test_values_that_do_not_fit(refusal):
    error = refusal(container(NUMBERS, ({"n": n} for n in range(40_000))))
    assert error.diag.message_primary == 'field "n": smallint out of range'
    assert error.diag.context == "COPY t, record 32769"
    assert 'field "n"' in str(refusal(container(record(n="string"), [{"n": "1"}, {"n": "x"}])))
    nothing = refusal(container(record(n=["null", "int"]), [{"n": None}]))
    assert isinstance(nothing, errors.NotNullViolation)
    assert isinstance(refusal(container(record(n="bytes"), [])), errors.DatatypeMismatch)
    missing = refusal(container(record(m="int"), [{"m": 1}]))
    assert 'no field "n"' in str(missing) and missing.diag.context == "COPY t, header"


def test_damaged_files(refusal):
    good = header(NUMBERS) + block(2, b"\2\4")
    for data, problem in [
        (b"Ob", "ends too soon"),
        (b"n\n1\n", "does not start as a container"),
        (good[:30], "ends too soon"),
        (good[:-1], "ends too soon"),
        (good[:-1] + b"?", "sync marker"),
        (good + good, "count of records is damaged"),
        (good + b"\2" + b"\xff" * 20, "size is damaged"),
        (good + block(1, b"\2\4"), "bytes are left"),
        (good + block(3, b"\2\4"), 'field "n": invalid Avro: it ends too soon'),
        (b"Obj\1\0" + SYNC, "no schema"),
        (header({"type": "what"}), "invalid Avro schema"),
        (header(NUMBERS, "bzip2"), 'codec "bzip2" is not supported'),
    ]:
        assert problem in str(refusal(data)), data


@pytest.mark.parametrize("codec", CODECS[1:])
def test_damaged_blocks(refusal, codec):
    data = container(NUMBERS, [{"n": n} for n in range(100)], codec=codec, sync_marker=SYNC)
    stream = io.BytesIO(data[data.index(SYNC) + len(SYNC) :])
    count, packed = (fastavro.schemaless_reader(stream, type) for type in ("long", "bytes"))
    damaged = [b"", packed[:-5]]
    if codec == "snappy":
        damaged.append(packed[:-4] + bytes(4))
    for data in damaged:
        assert f"{codec} data is damaged" in str(
            refusal(header(NUMBERS, codec) + block(count, data))
        )


def test_bombs(refusal):
    zeroes = bytes(65 << 20)
    for codec, packed in [
        ("deflate", zlib.compress(zeroes, 1, wbits=-15)),
        ("zstandard", bytes(cramjam.zstd.compress(zeroes[: 1 << 20])) * 100_000),
        ("snappy", b"\xff\xff\xff\xff\x0f" + bytes(10)),
    ]:
        assert "larger than 64 MB" in str(refusal(header(NUMBERS, codec) + block(1, packed)))
    nulls = record(n="int", more={"type": "array", "items": "null"})
    greedy = b"\2" + encode("long", 30_000) + b"\0"
    for data, problem in [
        (header(NUMBERS) + b"\2" + encode("long", 2**40), "larger than 64 MB"),
        (header(NUMBERS | {"doc": "x" * 2**20}), "larger than 1 MB"),
        (header(record(n="null")) + block(2**62, b""), "too many records"),
        (header(nulls) + block(10_000, greedy * 10_000), "too many values"),
    ]:
        assert problem in str(refusal(data))


def test_options(server):
    server.execute("CREATE TABLE t (n int)")
    with pytest.raises(errors.FeatureNotSupported, match="COPY TO does not support"):
        server.execute("COPY t TO STDOUT (FORMAT avro)")
    for option in ("HEADER", "DELIMITER '|'", "NULL ''", "QUOTE '|'", "FORCE_NULL (n)"):
        with pytest.raises(psycopg.Error, match="in (Avro|CSV) mode"):
            server.execute(f"COPY t FROM STDIN (FORMAT avro, {option})")
