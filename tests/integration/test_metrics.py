"""/metrics and the files in monitoring/, with a real Prometheus."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import pytest

from harness import CACHE, ROOT, TIMEOUT, free_port, wait_for
from web_client import basic, request

MONITORING = ROOT / "monitoring"
ODD_NAME = 'a"b\\c\nfreshet_forged 1\né'


def program(name):
    return shutil.which(name, path=f"{CACHE}/prometheus/usr/bin:{os.environ['PATH']}") or name


def promtool(*args, text=None):
    done = subprocess.run(
        [program("promtool"), *args], input=text, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(server, headers=None):
    """Each series, as it is written, with its value."""
    status, text = request(server, "/metrics", headers=headers)
    assert status == 200, text
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(lines) == len(dict(lines))
    return {series: float(value) for series, value in lines}


@pytest.fixture
def pipeline(server, kafka, create_source):
    """Six messages in partition 0 and two in partition 1, one of which is bad."""
    topic = kafka.create_topic(partitions=2)
    create_source(
        "orders (k int, at timestamptz, WATERMARK FOR at AS at - INTERVAL '1 hour')", topic
    )
    name = ODD_NAME.replace('"', '""')
    server.execute(
        f"""CREATE MATERIALIZED VIEW counts WITH (LATENCY BUDGET = '1500 ms') AS
              SELECT k, count(*) FROM orders GROUP BY k;
            CREATE MATERIALIZED VIEW "{name}" AS SELECT 1 / k FROM orders;
            CREATE SINK nowhere FROM counts INTO DISCARD"""
    )
    rows = [json.dumps({"k": k, "at": "2020-01-01T01:00:00Z"}) for k in range(7)]
    kafka.produce(topic, rows[:6], partition=0)
    kafka.produce(topic, [rows[6], "{oops"], partition=1)
    assert server.query_recent("SELECT count(*) FROM counts") == [(7,)]
    wait_for(lambda: server.query("SELECT messages FROM freshet_catalog.sinks") == [(7,)])
    wait_for(lambda: server.query("SELECT watermark FROM freshet_catalog.sources")[0][0])


def test_metrics_have_the_relations_values_in_base_units(server, pipeline):
    promtool("check", "metrics", text=request(server, "/metrics")[1])
    metrics = scrape(server)
    source = 'schema="public",name="orders",type="kafka"'
    view = 'schema="public",name="counts"'
    total = f'{view},kind="materialized view",stage="total"'
    expected = {
        f"freshet_source_messages_total{{{source}}}": 8,
        f"freshet_source_dead_letters_total{{{source}}}": 1,
        f"freshet_source_partition_skew_ratio{{{source}}}": 1.5,
        f"freshet_source_watermark_timestamp_seconds{{{source}}}": 1577836800,
        f'freshet_source_status{{{source},status="running"}}': 1,
        f'freshet_source_status{{{source},status="stalled"}}': 0,
        'freshet_partition_next_offset{name="orders",partition="1",schema="public"}': 2,
        f"freshet_view_changes_total{{{view}}}": 7,
        f"freshet_latency_budget_seconds{{{total}}}": 1.5,
        'freshet_sink_messages_total{schema="public",name="nowhere",type="discard"}': 7,
    }
    assert {series: metrics.get(series) for series in expected} == expected
    lag = metrics[f"freshet_source_watermark_lag_seconds{{{source}}}"]
    assert lag + 1577836800 == pytest.approx(metrics["freshet_start_time_seconds"], abs=600)
    buckets = [
        v for s, v in metrics.items() if s.startswith(f"freshet_latency_seconds_bucket{{{total}")
    ]
    assert buckets == sorted(buckets)
    assert buckets[-1] == metrics[f"freshet_latency_seconds_count{{{total}}}"] > 0


@contextlib.contextmanager
def running_prometheus(server, directory):
    """Runs the shipped configuration, only faster. Yields a function that calls its API."""
    config = (MONITORING / "prometheus.yml").read_text().replace("15s", "1s")
    (directory / "prometheus.yml").write_text(config.replace("6876", str(server.http_port)))
    shutil.copy(MONITORING / "alerts.yml", directory)
    address = f"127.0.0.1:{free_port()}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(path, **params):
        url = f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(params)}"
        with opener.open(url, timeout=TIMEOUT) as response:
            return json.load(response)["data"]

    def is_ready():
        with contextlib.suppress(urllib.error.URLError):
            return call("query", query="vector(1)")

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", "--log.level=warn"]
    command = [program("prometheus"), *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=directory) as process:
        try:
            wait_for(is_ready)
            yield call
        finally:
            process.kill()


def dashboard_queries():
    values = {"$instance": "INSTANCE", "$object": ".*", "$__rate_interval": "1m"}
    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        for target in panel.get("targets", []):
            yield re.sub(r"\$\w+", lambda match: values[match[0]], target["expr"])


def test_prometheus_has_all_that_the_rules_and_the_dashboard_use(server, pipeline, tmp_path):
    with running_prometheus(server, tmp_path) as call:

        def query(expression, **params):
            return call("query", query=expression, **params)["result"]

        # A scrape that times out hides every series, so ask as of one that did not.
        scraped = "timestamp(freshet_ticks_total) and rate(freshet_ticks_total[1m])"
        time = wait_for(lambda: query(scraped))[0]["value"][1]
        text = "".join((MONITORING / name).read_text() for name in ("alerts.yml", "dashboard.json"))
        named = set(re.findall(r"freshet_(?!catalog)\w+", text))
        assert len(named) > 30
        assert [name for name in named if not query(name, time=time)] == []
        for expression in dashboard_queries():
            expression = expression.replace("INSTANCE", f"127.0.0.1:{server.http_port}")
            assert query(expression.removesuffix(" > 0"), time=time), expression

        # The view that divides by zero is found by the rule, with its name intact.
        (alert,) = wait_for(lambda: query('ALERTS{alertname="FreshetViewInError"}'))
        assert alert["metric"]["name"] == ODD_NAME
        assert query("freshet_forged", time=time) == []


def test_the_alert_rules_pass_their_own_tests():
    promtool("test", "rules", MONITORING / "alerts_test.yml")
    rules = re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())
    tested = re.findall(r"- alertname: (\w+)", (MONITORING / "alerts_test.yml").read_text())
    assert set(rules) == set(tested)


def test_a_role_scrapes_what_it_could_select(secure):
    secure.execute(
        """CREATE TABLE t (a int);
           CREATE MATERIALIZED VIEW shown AS SELECT * FROM t;
           CREATE MATERIALIZED VIEW hidden AS SELECT * FROM t;
           CREATE ROLE watcher LOGIN PASSWORD 'looks';
           GRANT SELECT ON shown TO watcher"""
    )
    watcher = basic("watcher", "looks")
    assert request(secure, "/metrics")[0] == 401
    assert 'name="hidden"' in str(scrape(secure, basic()))
    metrics = scrape(secure, watcher)
    assert set(re.findall(r'name="(\w+)"', str(metrics))) == {"shown"}
    assert "freshet_disk_free_bytes" in metrics


def test_a_scrape_causes_no_tick(server):
    assert len({scrape(server)["freshet_ticks_total"] for _ in range(3)}) == 1


def test_the_reference_page_is_current(server):
    page = subprocess.check_output([sys.executable, ROOT / "scripts/metrics-docs", server.url])
    assert page.decode() == (ROOT / "docs/metrics.md").read_text(), "run scripts/metrics-docs"
    assert b"|  | " not in page and b"\n\n\n" not in page, "something has no description"
