"""Traces, as a collector reads them with OpenTelemetry's own message definitions."""

import base64
import json
import socket
import time
from collections import Counter

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from directories import failed_start
from harness import TIMEOUT, Server, wait_for
from sink_targets import Receiver
from web_client import request

STAGES = ["receive", "decode", "queue", "compute", "sync", "publish"]
PARENT = "00f067aa0ba902b7"


def ids_as_base64(fields):
    """OTLP's JSON differs from Protobuf's in having them in hexadecimal."""
    for name in {"traceId", "spanId", "parentSpanId"} & fields.keys():
        fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
    return fields


def attributes(message):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in message.attributes}


class Collector(Receiver):
    def flags(self, ratio, path=""):
        endpoint = f"http://127.0.0.1:{self.port}{path}"
        return "--otlp-endpoint", endpoint, "--otlp-sample-ratio", str(ratio)

    def spans(self, name=None):
        spans = []
        for path, headers, body, _ in list(self.requests):
            assert (path, headers["Content-Type"]) == ("/v1/traces", "application/json")
            fields = json.loads(body, object_hook=ids_as_base64)
            (resource,) = ParseDict(fields, ExportTraceServiceRequest()).resource_spans
            assert attributes(resource.resource)["service.name"] == "freshet"
            spans += resource.scope_spans[0].spans
        assert all((len(span.trace_id), len(span.span_id)) == (16, 8) for span in spans)
        assert len({span.span_id for span in spans}) == len(spans)
        return [span for span in spans if name in (None, span.name)]


@pytest.fixture
def collector():
    with Collector().listening() as listening:
        yield listening


def test_a_sampled_record_continues_its_trace(server, kafka, topic, create_source, collector):
    server.restart(*collector.flags(0))
    create_source('"o""s" (n int)', topic)
    server.execute('CREATE SINK out FROM "o""s" INTO DISCARD')
    other, trace = "1" * 32, "4bf92f3577b34da6a3ce929d0e0e4736"
    ignored = [
        f"00-{other}-{PARENT}-00",
        f"00-{other}-{PARENT}-01-more",
        f"00-{other}-{PARENT}-1",
        f"00-{other}-{PARENT.upper()}-01",
        f"00-{other}-{'0' * 16}-01",
        f"00-{'0' * 32}-{PARENT}-01",
        f"ff-{other}-{PARENT}-01",
        "",
        None,
    ]
    made_ms = int(time.time() * 1000) - 7000
    for header in [*ignored, f"00-{trace}-{PARENT}-01"]:
        kafka.produce(topic, [b'{"n": 1}'], timestamp=made_ms, headers={"traceparent": header})
    (deliver,) = wait_for(lambda: collector.spans("deliver"))
    done_ns = time.time_ns()
    total, *stages = spans = collector.spans()
    assert [span.name for span in spans] == ["total", *STAGES, "deliver"]
    assert {span.trace_id.hex() for span in spans} == {trace}
    assert total.parent_span_id.hex() == PARENT
    assert {span.parent_span_id for span in stages} == {total.span_id}
    assert attributes(total).items() >= {
        ("freshet.object", 'o"s'),
        ("messaging.destination.partition.id", "0"),
        ("messaging.kafka.offset", len(ignored)),
    }
    assert attributes(deliver) == {"freshet.object": "out"}
    ends = [total.start_time_unix_nano] + [span.end_time_unix_nano for span in stages[:-1]]
    assert [span.start_time_unix_nano for span in stages[:-1]] == ends[:-1]
    assert ends == sorted(ends)
    assert ends[0] == pytest.approx(made_ms * 1e6, abs=5e8)
    assert ends[1] - ends[0] >= 7e9
    assert ends[-1] == total.end_time_unix_nano <= done_ns


def test_the_ratio_samples_other_records(server, collector):
    server.restart(*collector.flags(0.25, "/v1/traces"))
    server.execute("CREATE TABLE t (n int); CREATE SOURCE hook FROM WEBHOOK BODY FORMAT JSON ARRAY")
    for rows in (3, 30, 7):
        server.execute(f"INSERT INTO t SELECT generate_series(1, {rows})")
    for flags in ("00", "01"):
        header = {"Traceparent": f"00-{'a' * 32}-{PARENT}-{flags}"}
        body = json.dumps([0] * 20)
        assert request(server, "/api/webhook/freshet/public/hook", body, header)[0] == 200
    totals = wait_for(lambda: collector.spans("total"), lambda s: s and s[-1].parent_span_id)
    found = Counter((attributes(s)["freshet.object"], s.parent_span_id.hex()) for s in totals)
    assert found == {("t", ""): 10, ("hook", PARENT): 1}
    assert len({span.trace_id for span in totals}) == 11


def test_the_rate_is_bounded(server, collector):
    server.restart(*collector.flags(1, "/"))
    server.execute("CREATE TABLE t (n int); INSERT INTO t SELECT generate_series(1, 5000)")
    assert len(wait_for(lambda: collector.spans("total"))) == 100


@pytest.mark.parametrize("trouble", ["absent", "refusing", "silent"])
def test_a_collector_in_trouble_costs_one_line(server, collector, trouble):
    collector.status = 503
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if trouble != "refusing":
            collector.port = other.getsockname()[1]
        if trouble == "silent":
            other.listen()
        server.restart(*collector.flags(1))
        server.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (0)")
        if trouble == "silent":
            other.settimeout(TIMEOUT)
            unanswered, _ = other.accept()
        else:
            wait_for(lambda: "traces are being dropped" in server.log())
        for n in range(10):
            server.execute(f"INSERT INTO t VALUES ({n})")
        server.stop()
        if trouble == "silent":
            unanswered.close()
    assert server.log().count("traces") <= 1


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--otlp-endpoint", "127.0.0.1"),
        ("--otlp-endpoint", "http://user:hidden@127.0.0.1"),
        ("--otlp-sample-ratio", "1.5"),
        ("--otlp-sample-ratio", "nan"),
    ],
)
def test_bad_flags(tmp_path, flag, value):
    refusal = failed_start(Server(tmp_path), flag, value, status=2)
    assert flag in refusal and "hidden" not in refusal
