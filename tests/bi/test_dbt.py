"""The stock dbt-postgres adapter, with the project in dbt/ over a Kafka source."""

import json
import shutil
from collections import Counter

import pytest
from tools import HERE, Tool

RELATIONS = {
    "best_region": "MATERIALIZED VIEW",
    "customers": "BASE TABLE",
    "large_order_count": "MATERIALIZED VIEW",
    "large_orders": "VIEW",
    "order_archive": "BASE TABLE",
    "revenue": "MATERIALIZED VIEW",
    "revenue_at_build": "BASE TABLE",
}
DATA_TESTS = 4


class Project:
    def __init__(self, directory, server):
        self.directory = shutil.copytree(HERE / "dbt", directory)
        # Only `dbt --version` asks the internet for a newer release, and it is not run here.
        self.dbt = Tool(
            "dbt",
            DBT_PROJECT_DIR=directory,
            DBT_PROFILES_DIR=directory,
            DBT_VERSION_CHECK="false",
            DO_NOT_TRACK=1,
            FRESHET_PORT=server.port,
        )

    def artifact(self, name):
        return json.loads((self.directory / "target" / f"{name}.json").read_text())

    def outcomes(self, *args, status=0):
        self.dbt.run(*args, status=status)
        return Counter(result["status"] for result in self.artifact("run_results")["results"])

    def build(self, *flags):
        assert self.outcomes("build", *flags) == {"success": len(RELATIONS), "pass": DATA_TESTS}


@pytest.fixture
def project(tmp_path, server):
    server.execute("CREATE ROLE dashboard")
    return Project(tmp_path / "project", server)


@pytest.fixture
def place_orders(server, kafka, create_source):
    """Takes (id, customer, amount) rows, and returns when the server has them."""
    topic = kafka.create_topic()
    create_source("orders (id int, customer_id int, amount numeric(12,2))", topic)

    def place(*orders):
        names = ("id", "customer_id", "amount")
        kafka.produce(topic, [json.dumps(dict(zip(names, o, strict=True))) for o in orders])
        server.query_recent("SELECT count(*) FROM orders")

    place((1, 1, 10), (2, 2, 25), (3, 3, 5))
    return place


def rows(server, model):
    return server.query(f"SELECT * FROM analytics.{model} ORDER BY 1")


def revenue_oid(server):
    return server.query("SELECT 'analytics.revenue'::regclass::oid")


def test_models_stay_fresh_between_builds(server, project, place_orders):
    project.build()
    assert rows(server, "revenue") == [("north", 2, 15), ("south", 1, 25)]
    assert rows(server, "best_region") == [("south", 25)]

    place_orders((4, 1, 30))
    assert rows(server, "revenue") == [("north", 3, 45), ("south", 1, 25)]
    assert rows(server, "best_region") == [("north", 45)]
    assert rows(server, "large_order_count") == [(3,)]
    assert rows(server, "revenue_at_build") == [("north", 15), ("south", 25)]

    first = revenue_oid(server)
    project.build()
    assert revenue_oid(server) == first
    assert rows(server, "revenue_at_build") == [("north", 45), ("south", 25)]
    assert rows(server, "order_archive") == [(1, 10), (2, 25), (3, 5), (4, 30)]

    project.build("--full-refresh")
    assert revenue_oid(server) != first
    place_orders((5, 2, 50))
    assert rows(server, "revenue") == [("north", 3, 45), ("south", 2, 75)]
    assert rows(server, "best_region") == [("south", 75)]
    assert rows(server, "large_order_count") == [(4,)]
    readable = "SELECT has_table_privilege('dashboard', 'analytics.' || %s, 'SELECT')"
    assert [name for name in RELATIONS if server.query(readable, [name])[0][0]] == ["revenue"]
    listed = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'analytics'"
    assert sorted(name for (name,) in server.query(listed)) == list(RELATIONS)


def test_docs_and_data_tests(project, place_orders):
    project.build()
    project.dbt.run("docs", "generate")
    catalog = project.artifact("catalog")
    assert not catalog["errors"]
    described = [node["metadata"] for node in catalog["nodes"].values()]
    assert {each["name"]: each["type"] for each in described} == RELATIONS

    revenue = catalog["nodes"]["model.shop.revenue"]
    assert revenue["metadata"]["comment"] == "What each region has bought."
    assert [(c["name"], c["type"], c["comment"]) for c in revenue["columns"].values()] == [
        ("region", "text", None),
        ("orders", "bigint", None),
        ("total", "numeric", "In euros."),
    ]
    orders = catalog["sources"]["source.shop.kafka.orders"]
    assert [c["type"] for c in orders["columns"].values()] == [
        "integer",
        "integer",
        "numeric(12,2)",
    ]

    place_orders((4, 99, 1))  # Of a customer who does not exist.
    assert project.outcomes("test", status=1) == {"pass": DATA_TESTS - 1, "fail": 1}
