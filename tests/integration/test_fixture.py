"""The kept data directory opens, has the right rows, and goes on changing."""

import contextlib
import io
import re
import sqlite3
import tarfile
from collections import Counter
from datetime import datetime

import psycopg
import pytest

import kept_directory as kept
from directories import freshet, running
from harness import ROOT, Server
from kafka_sinks import read_topic, replay_debezium
from sink_status import wait_until_idle


@pytest.fixture
def old(tmp_path):
    with tarfile.open(kept.FIXTURES / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    return Server(tmp_path)


def read_uint(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def read_count(stream):
    """A zigzag number that is not negative."""
    return read_uint(stream) >> 1


def object_fields(definition):
    stream, fields = io.BytesIO(definition), {}
    read_uint(stream)
    while stream.tell() < len(definition):
        tag = read_uint(stream)
        fields[tag] = io.BytesIO(stream.read(read_uint(stream)))
    return fields


def node_kinds(plan):
    plan.read(1)
    return {read_count(io.BytesIO(plan.read(read_uint(plan)))) for _ in range(read_count(plan))}


def stored_kinds(header, prefix):
    """The numbers in an enum, less those that are never stored."""
    found = re.findall(rf"^    ({prefix}_\w+) = (\d+),(.*)", (ROOT / header).read_text(), re.M)
    never = re.compile("One-off queries only|built-in")
    return {int(number): name for name, number, comment in found if not never.search(comment)}


def test_it_has_every_kind_of_object_and_operator(old):
    kind, plan = 2, 20
    with contextlib.closing(sqlite3.connect(old.data_dir / "catalog.sqlite")) as catalog:
        rows = catalog.execute("SELECT definition FROM objects WHERE length(definition)")
        objects = [object_fields(definition) for (definition,) in rows]
    object_kinds = {read_count(fields[kind]) for fields in objects}
    plan_kinds = set().union(*(node_kinds(fields[plan]) for fields in objects if plan in fields))
    for found, known in (
        (object_kinds, stored_kinds("src/catalog/catalog.h", "OBJECT")),
        (plan_kinds, stored_kinds("src/dataflow/plan.h", "PLAN")),
    ):
        assert found <= known.keys()
        assert [name for number, name in known.items() if number not in found] == []


def assert_rows(server, postgres, round):
    def rows(database, sql):
        return Counter(map(repr, database.query(f"SELECT t::text FROM ({sql}) t")))

    for table in kept.TABLES:
        assert rows(server, f"TABLE {table}") == rows(postgres, f"TABLE {table}"), table
    for name, query in kept.VIEWS.items():
        oracle = query if isinstance(query, str) else query[1]
        expected = rows(postgres, oracle.format(now=f"timestamptz '{kept.clock(round)}'"))
        assert expected and rows(server, f"TABLE {name}") == expected, name
    rounds = range(round + 1)
    sources = {
        "logged": [(n,) for n in rounds],
        "late": [(sum(rounds),)],
        "latest": [(-1, round), (round + 1, round)],
        "captured": [(n, n) for n in rounds],
        "posted": [(f"post {n}",) for n in rounds],
        "absorbed": [(f"post {n}",) for n in rounds],
        "counted": [(n,) for n in range(1, 6)],
        "replica": [(1,), (2,)],
        "(SELECT count(*) FROM freshet_catalog.dead_letters) d": [(round + 1,)],
    }
    for source, expected in sources.items():
        assert sorted(server.query(f"SELECT * FROM {source}")) == expected, source


def assert_the_rest(server):
    an_hour_on = int(datetime.fromisoformat("2030-01-01 01:30+00:00").timestamp() * 1000)
    assert server.query(f"SELECT * FROM history AS OF {an_hour_on}") == [(30,)]
    assert server.query("SELECT nextval('tickets'), obj_description('orders'::regclass)") == [
        (42, "what was bought")
    ]
    with pytest.raises(psycopg.errors.DivisionByZero):
        server.query("SELECT * FROM failing")
    with pytest.raises(psycopg.errors.CheckViolation):
        server.execute("INSERT INTO shop.customers VALUES (9, '')")
    with server.connect(user="clerk", password="old") as clerk:
        clerk.execute("SELECT FROM orders")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            clerk.execute("SELECT FROM edges")


def reconnect(server, kafka):
    for topic in kept.TOPICS:
        kafka.create_topic(name=topic)
    for round in (0, 1):
        kept.produce(kafka, round)
    for connection in ("k", "far"):
        server.execute(f"ALTER CONNECTION {connection} SET (BROKER '{kafka.address}')")
    for source in ("logged", "latest", "captured"):
        server.execute(f"ALTER SOURCE {source} RESUME")


def test_it_opens_and_goes_on(old, kafka, postgres):
    assert re.search(r" [1-9]\d* blocks .* [1-9]\d* log records", freshet("check", old.data_dir))
    postgres.url += "?options=-cTimeZone%3DUTC"
    postgres.execute(f"{kept.DEFINITIONS}; {kept.EVENTS.format('')}")
    postgres.execute(";".join(kept.changes(0) + kept.changes(1)))
    with running(old, "--test-clock", kept.clock(1)):
        assert_rows(old, postgres, 1)
        assert_the_rest(old)
        reconnect(old, kafka)
        for round in (2, 3):
            kept.change(old, kafka, round)
            postgres.execute(";".join(kept.changes(round)))
            assert_rows(old, postgres, round)
            wait_until_idle(old, "waiting")
            old.restart("--test-clock", kept.clock(round))
        assert old.query("SELECT * FROM failing") == postgres.query(
            "SELECT 6 / (id - 2) FROM orders WHERE id IN (2, 5)"
        )
    sent = replay_debezium(read_topic(kafka, "kept-sink"))
    regions = {id: row["region"] for id, row in sent.items()}
    assert regions == dict(postgres.query("TABLE shop.customers"))
