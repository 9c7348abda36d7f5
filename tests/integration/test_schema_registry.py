"""The schema registry's client, against a stand-in: security, references, the cache and outages."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from avro_records import FROM_REGISTRY, encode, record
from harness import PASSWORD, TIMEOUT, make_certificate, wait_for
from registry import framed

DEAD_COUNT = "SELECT count(*) FROM freshet_catalog.dead_letters"
OLD, NEW = record(n="int"), record(extra="boolean", n="int")


def test_basic_authentication_and_mutual_tls(
    server, kafka, topic, registry, create_source, tmp_path
):
    cert, key = make_certificate(tmp_path, "registry")
    client_cert, client_key = make_certificate(tmp_path, "client")
    registry.use_tls(cert, key, client_cert)
    registry.credentials = f"ann:{PASSWORD}"
    server.execute(f"""DROP CONNECTION r; CREATE SECRET password AS '{PASSWORD}';
                       CREATE SECRET key AS '{client_key.read_text()}'""")
    trust = f"SSL CERTIFICATE AUTHORITY '{cert.read_text()}'"
    identity = f"SSL CERTIFICATE '{client_cert.read_text()}', SSL KEY SECRET key"
    login = "USERNAME 'ann', PASSWORD SECRET password"

    def connect(*options):
        options = ", ".join([f"URL '{registry.url}/'", *options])
        server.execute(f"CREATE CONNECTION r TO CONFLUENT SCHEMA REGISTRY ({options})")

    for options, reason in [
        ((identity, login), "certificate"),
        ((trust, login), "could not read from the schema registry"),
        ((trust, identity), "401, Unauthorized"),
    ]:
        with pytest.raises(psycopg.errors.ConnectionFailure, match=reason):
            connect(*options)
    connect(trust, identity, login)
    kafka.produce(topic, [framed(registry.register(f"{topic}-value", OLD), encode(OLD, {"n": 1}))])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [(1,)]
    assert PASSWORD not in server.log()


def test_references(server, kafka, topic, registry, create_source):
    def refer(*subjects):
        return [{"name": subject, "subject": subject, "version": 1} for subject in subjects]

    registry.register("a/unit", {"type": "enum", "name": "x.Unit", "symbols": ["KG", "M"]})
    registry.register(
        "size", record(name="x.Size", n="int", unit="Unit"), references=refer("a/unit")
    )
    schema = record(size="x.Size", unit="x.Unit")
    schema_id = registry.register(f"{topic}-value", schema, references=refer("size", "a/unit"))
    kafka.produce(topic, [framed(schema_id, b"\6\2\0")])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [({"n": 3, "unit": "M"}, "KG")]
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        server.execute("DROP CONNECTION r")


@pytest.mark.parametrize(
    "fault",
    [None, (500, {"error_code": 50001, "message": "Store"}), (404, b"<html>"), (200, b"<html>")],
    ids=["down", "failing", "proxy", "garbage"],
)
def test_an_outage_stalls_the_source(server, kafka, topic, registry, create_source, fault):
    old = registry.register(f"{topic}-value", OLD)
    kafka.produce(topic, [framed(old, encode(OLD, {"n": 1}))] * 3000)
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT sum(n) FROM s") == [(3000,)]
    registry.fault = fault
    if not fault:
        registry.stop()
    new = framed(registry.register(f"{topic}-value", NEW), encode(NEW, {"extra": True, "n": 20}))
    kafka.produce(topic, [framed(old, encode(OLD, {"n": 100})), new])
    server.wait_for_source("s", "stalled", registry.url)
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="schema registry"):
        server.query_recent("SELECT * FROM s")
    assert server.query("SELECT sum(n) FROM s") == [(3100,)]
    registry.fault = None
    if not fault:
        registry.start()
    assert server.query_recent("SELECT sum(n) FROM s") == [(3120,)]
    assert server.query(DEAD_COUNT) == [(0,)]
    assert registry.requests.count(f"/schemas/ids/{old}") == 1


def test_a_query_is_not_failed_by_a_request_that_began_before_it(
    server, kafka, topic, registry, create_source
):
    registry.register(f"{topic}-value", OLD)
    create_source("s", topic, FROM_REGISTRY)
    new = registry.register(f"{topic}-value", NEW)
    path = f"/schemas/ids/{new}"
    active = "SELECT FROM pg_stat_activity WHERE state = 'active' AND query = 'TABLE s'"
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as next_request:
        with registry.holding(path) as asked:
            kafka.produce(topic, [framed(new, encode(NEW, {"extra": True, "n": 2}))])
            assert asked.wait(TIMEOUT)
            reading = pool.submit(server.query_recent, "TABLE s")
            wait_for(lambda: server.query(active))
            asked_again = next_request.enter_context(registry.holding(path))
            registry.fault = 500, {"error_code": 50001, "message": "Store"}
        assert asked_again.wait(TIMEOUT)
        registry.fault = None
    assert reading.result() == [(2,)]


def test_a_restart_needs_no_registry(server, kafka, topic, registry, create_source):
    message = framed(registry.register(f"{topic}-value", OLD), encode(OLD, {"n": 1}))
    kafka.produce(topic, [message])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == [(1,)]
    registry.stop()
    server.crash_and_restart()
    assert server.query_recent("SELECT * FROM s") == [(1,)]


def test_an_unknown_id_may_be_registered_later(server, kafka, topic, registry, create_source):
    later = registry.register(f"{topic}-value", OLD) + 1
    message = framed(later, encode(NEW, {"extra": True, "n": 2}))
    kafka.produce(topic, [message])
    create_source("s", topic, FROM_REGISTRY)
    assert server.query_recent("SELECT * FROM s") == []
    assert registry.register(f"{topic}-value", NEW) == later
    kafka.produce(topic, [message])
    assert server.query_recent("SELECT * FROM s") == [(2,)]
    assert server.query(DEAD_COUNT) == [(1,)]


def test_json_with_the_header(server, kafka, topic, create_source):
    keys = [framed(1, b'{"id": 1}'), b"1", framed(1, b'"2"'), framed(1, b"345")]
    values = [b'{"v": "a"}'] + [framed(2, b'{"v": "b"}')] * 3
    kafka.produce(topic, values, keys)
    create_source("s (id int PRIMARY KEY, v text)", topic, "FORMAT JSON ENVELOPE UPSERT")
    assert server.query_recent("SELECT * FROM s ORDER BY 1") == [(1, "b"), (2, "b")]
    assert server.query(DEAD_COUNT) == [(1,)]  # It may be a binary integer of 8 bytes.
