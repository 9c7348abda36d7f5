"""The server's log: its fields, its silence, and users' text in it."""

import json

import psycopg
import pytest

from harness import wait_for
from web_client import basic, request

FORGERY = 'x"}\n\r\x1b[2J\x85\u2028\\'


def lines(server):
    return server.log_path.read_bytes().decode().splitlines()  # At every kind of line break.


def test_nothing_is_logged_while_all_is_well(server, kafka, topic, create_source):
    create_source("s (k int)", topic)
    server.execute(
        f"""CREATE MATERIALIZED VIEW v AS SELECT k, count(*) FROM s GROUP BY k;
            CREATE SINK out FROM v INTO KAFKA CONNECTION k (TOPIC '{topic}-out')
              KEY (k) FORMAT JSON ENVELOPE UPSERT"""
    )
    kafka.produce(topic, ['{"k": 1}', "{oops"])
    wait_for(lambda: server.query("SELECT messages FROM freshet_catalog.sinks") == [(1,)])
    with pytest.raises(psycopg.errors.DivisionByZero):
        server.query("SELECT 1 / 0")
    assert request(server, "/metrics")[0] == 200
    server.execute("CHECKPOINT")
    server.execute("DROP SOURCE s CASCADE")
    server.stop()
    assert [line.split()[1:3] for line in lines(server)] == [
        ["info:", "Freshet"],
        ["info:", "shutting"],
    ]


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_stall_names_its_source_in_one_line(server, kafka, topic, create_source, log_format):
    server.restart("--log-format", log_format)
    before = len(lines(server))
    name = '"' + FORGERY.replace('"', '""') + '"'
    create_source(f"{name} (k int)", topic, "FORMAT JSON WITH (ON ERROR = STOP)")
    kafka.produce(topic, ["{oops"])
    server.wait_for_source(FORGERY, "stalled", "offset 0")
    ((source_id, stalls),) = server.query("SELECT id, stalls FROM freshet_catalog.sources")
    assert stalls == 1
    assert server.query("SELECT logged_warnings FROM freshet_catalog.server") == [(1,)]
    (line,) = [line for line in lines(server)[before:] if "listening" not in line]
    assert line.isprintable() and "is stalled" in line
    if log_format == "json":
        entry = json.loads(line)
        expected = {"level": "warning", "event": "stalled", "object_type": "source"}
        assert entry.items() >= {**expected, "object": FORGERY, "object_id": source_id}.items()
        assert len(entry["sqlstate"]) == 5 and entry["error"] in entry["message"]


def test_a_refused_login_names_its_client(server):
    server.restart("--log-format", "json")
    server.execute("CREATE ROLE someone LOGIN PASSWORD 'right'")
    assert request(server, "/metrics", headers=basic("someone", "wrong"))[0] == 401
    entry = json.loads(lines(server)[-1])
    assert (entry["event"], entry["client"], entry["sqlstate"]) == (
        "login_failed",
        "127.0.0.1",
        "28P01",
    )
