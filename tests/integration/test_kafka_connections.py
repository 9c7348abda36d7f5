"""TLS and SASL against the real broker, and changing a connection under running sources."""

import re

import psycopg
import pytest

from harness import make_certificate, wait_for
from kafka_sinks import create_sink, parsed, read_topic
from sink_status import wait_until_idle

TOTALS = "SELECT count(*), sum(n) FROM s"


def text_of(kafka, file):
    return (kafka.directory / file).read_text().strip()


def options(kafka, listener):
    authority = text_of(kafka, "broker.pem")
    return f"BROKER '{kafka.secure_addresses[listener]}', SSL CERTIFICATE AUTHORITY '{authority}'"


def login(kafka, mechanism):
    credentials = "SASL USERNAME 'freshet', SASL PASSWORD SECRET password"
    return f"{options(kafka, 'sasl')}, SASL MECHANISMS '{mechanism}', {credentials}"


def read(server, topic):
    server.execute(f"CREATE SOURCE s (n int) FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT JSON")


@pytest.fixture(autouse=True)
def secrets(server, kafka):
    password, key = text_of(kafka, "password"), text_of(kafka, "client.key")
    server.execute(f"CREATE SECRET password AS '{password}'; CREATE SECRET key AS '{key}'")
    yield
    assert password not in server.log()
    assert key.splitlines()[1] not in server.log()


def test_one_source_moves_through_every_listener(server, kafka, topic):
    identity = f"SSL CERTIFICATE '{text_of(kafka, 'client.pem')}', SSL KEY SECRET key"
    changes = [
        f"SET ({options(kafka, 'tls')}, SECURITY PROTOCOL SSL)",
        f"SET ({options(kafka, 'mtls')}, {identity})",
        f"SET ({login(kafka, 'PLAIN')}), RESET (SSL CERTIFICATE, SSL KEY, SECURITY PROTOCOL)",
    ]
    server.execute(f"CREATE CONNECTION k TO KAFKA (BROKER '{kafka.address}')")
    read(server, topic)
    producer = kafka.producer({"enable.idempotence": True})
    for turn, change in enumerate(changes, 1):
        for _ in range(3000):
            producer.produce(topic, '{"n":2}')
        server.execute(f"ALTER CONNECTION k {change}")
        assert producer.flush(60) == 0
        assert server.query_recent(TOTALS) == [(3000 * turn, 6000 * turn)]


def test_a_sink_logs_in_over_tls(server, kafka, topic):
    server.execute(f"""
        CREATE CONNECTION k TO KAFKA ({login(kafka, "PLAIN")});
        CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)""")
    create_sink(server, "t", topic=topic)
    wait_until_idle(server, "out")
    assert parsed(read_topic(kafka, topic)) == [({"id": 1}, {"id": 1})]


def test_the_broker_and_the_client_are_both_verified(server, kafka, tmp_path):
    stranger = make_certificate(tmp_path, "stranger")[0].read_text()
    server.execute(f"CREATE CONNECTION k TO KAFKA ({options(kafka, 'tls')})")
    before = server.query("SHOW CREATE CONNECTION k")
    with pytest.raises(psycopg.OperationalError, match="certificate verify failed"):
        server.execute(f"ALTER CONNECTION k SET (SSL CERTIFICATE AUTHORITY '{stranger}')")
    with pytest.raises(psycopg.OperationalError, match="could not reach Kafka"):
        server.execute(f"ALTER CONNECTION k SET ({options(kafka, 'mtls')})")
    assert server.query("SHOW CREATE CONNECTION k") == before


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram_works_or_names_the_librdkafka_that_it_needs(server, kafka, topic, mechanism):
    try:
        server.execute(f"CREATE CONNECTION k TO KAFKA ({login(kafka, mechanism)})")
    except psycopg.OperationalError as error:
        hint = re.search(r"needs librdkafka 2.6.1 or later, and this is ([\d.]+\d)", str(error))
        assert hint, error
        assert tuple(map(int, hint[1].split("."))) < (2, 6, 1)
    else:
        kafka.produce(topic, ['{"n":2}'])
        read(server, topic)
        assert server.query_recent(TOTALS) == [(1, 2)]


def test_a_stalled_source_carries_on_with_a_new_secret(server, kafka, topic):
    server.execute(f"CREATE CONNECTION k TO KAFKA ({login(kafka, 'PLAIN')})")
    read(server, topic)
    kafka.produce(topic, ['{"n":2}'])
    assert server.query_recent(TOTALS) == [(1, 2)]
    server.execute("ALTER SECRET password AS 'mistyped'")
    kafka.produce(topic, ['{"n":5}'])
    server.crash_and_restart()
    error = server.wait_for_source("s", "stalled", "Invalid username or password")
    assert "mistyped" not in error + server.log()
    assert server.query(TOTALS) == [(1, 2)]
    server.execute(f"ALTER SECRET password AS '{text_of(kafka, 'password')}'")
    assert server.query_recent(TOTALS) == [(2, 7)]


def test_grants_and_comments_do_not_restart_a_source(server, kafka, topic, create_source):
    create_source("s (n int)", topic)
    server.wait_for_source("s", "running")
    # The threads that it starts have its name until they set their own.
    reader = wait_for(lambda: server.threads("kafka-reader"), lambda ids: len(ids) == 1)
    server.execute("GRANT SELECT ON s TO PUBLIC; GRANT USAGE ON CONNECTION k TO PUBLIC")
    server.execute("COMMENT ON SOURCE s IS 'Numbers'")
    kafka.produce(topic, ['{"n":2}'])
    assert server.query_recent(TOTALS) == [(1, 2)]
    assert server.threads("kafka-reader") == reader
