"""The librdkafka that `scripts/install-deps librdkafka` fetches, which SCRAM to Kafka 4 needs."""

from pathlib import Path

import psycopg
import pytest

from harness import CACHE
from test_kafka_connections import TOTALS, login, read, text_of

LIBRARY = CACHE / "librdkafka"


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_scram(server, kafka, topic, monkeypatch, mechanism):
    with monkeypatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", str(LIBRARY))
        server.restart()
    assert str(LIBRARY.resolve()) in Path(f"/proc/{server.process.pid}/maps").read_text()
    connection = f"CREATE CONNECTION k TO KAFKA ({login(kafka, mechanism)})"
    server.execute("CREATE SECRET password AS 'mistyped'")
    with pytest.raises(psycopg.OperationalError, match="SASL authentication") as refused:
        server.execute(connection)
    assert "librdkafka" not in str(refused.value)
    server.execute(f"ALTER SECRET password AS '{text_of(kafka, 'password')}'; {connection}")
    read(server, topic)
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        producer = kafka.producer({"compression.type": codec})
        producer.produce(topic, '{"n":2' + " " * 10_000 + "}")
        assert producer.flush(60) == 0
    assert server.query_recent(TOTALS) == [(5, 10)]
