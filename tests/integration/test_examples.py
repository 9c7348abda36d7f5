"""Each project in sql-examples/ is applied against the real broker. `make sql` runs their tests."""

import re

import pytest

from harness import ROOT, run_freshet
from sink_status import wait_until_idle

EXAMPLES = sorted({path.parent for path in (ROOT / "sql-examples").glob("*/*.sql")})


@pytest.fixture(scope="session")
def named_topics():
    """Examples share some topics, which stay empty."""
    return set()


@pytest.mark.parametrize("folder", EXAMPLES, ids=lambda folder: folder.name)
def test_an_example_applies_once_and_runs(folder, server, kafka, named_topics):
    assert list(folder.glob("*.slt")), "an example needs a test"
    sql = "".join(path.read_text() for path in folder.glob("*.sql"))
    variables = {"KAFKA_BROKER": kafka.address, "broker": kafka.address, "shard": "0"}
    for colon, topic in re.findall(r"\(TOPIC (:?)'([^']*)'", sql):
        if colon:
            variables[topic] = kafka.create_topic()
        elif topic not in named_topics:
            named_topics.add(kafka.create_topic(name=topic))

    def apply():
        done = run_freshet("apply", "--url", server.url, folder, **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout

    objects = set(re.findall(r"^CREATE [A-Z ]+(\w+)", sql, re.MULTILINE))
    assert f"applied {len(objects)} changes" in apply()
    assert apply() == "no changes\n"
    assert server.query("SELECT DISTINCT status FROM freshet_catalog.views") == [("running",)]
    for (source,) in server.query("SELECT name FROM freshet_catalog.sources"):
        server.wait_for_source(source, "running")
    for (sink,) in server.query("SELECT name FROM freshet_catalog.sinks"):
        wait_until_idle(server, sink)
