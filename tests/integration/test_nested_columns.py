"""json, jsonb and array columns of a Kafka source, and their binary forms on the wire."""

from psycopg.types.json import Jsonb


def test_kafka_fills_nested_columns(server, kafka, topic, create_source):
    create_source("s (id int, raw json, doc jsonb, grid int[], docs jsonb[])", topic)
    server.execute("CREATE MATERIALIZED VIEW v AS SELECT sum((doc -> 'a')::numeric) FROM s")
    too_deep = "[" * 100_000 + "]" * 100_000
    records = [
        '{"id": 1, "raw": {"b":1,  "a":2}, "doc": {"b":1, "a":2.50}, "grid": [[1], [null]]}',
        f'{{"id": 2, "doc": {too_deep}}}',
        '{"id": 3, "doc": {"a": 1}, "grid": [], "docs": [[1], "x", null]}',
    ]
    kafka.produce(topic, records)
    columns = "id, raw::text, doc::text, grid::text, docs::text"
    assert server.query_recent(f"SELECT {columns} FROM s ORDER BY id") == [
        (1, '{"b":1,  "a":2}', '{"a": 2.50, "b": 1}', "{{1},{NULL}}", None),
        (3, None, '{"a": 1}', "{}", '{[1],"\\"x\\"",NULL}'),
    ]
    assert server.query("SELECT sum::text FROM v") == [("3.50",)]
    assert server.query("SELECT kafka_offset FROM freshet_catalog.dead_letters") == [(1,)]


def test_binary_forms(server):
    document = {"é": [1, None, {"a": "\n"}]}
    with server.connect() as connection:
        query = "SELECT %(doc)b, %(doc)b::json, ARRAY[%(doc)b], ROW(7, NULL::text, 'x'::text)"
        row = connection.execute(query, {"doc": Jsonb(document)}, binary=True).fetchone()
    assert row == (document, document, [document], (7, None, "x"))
