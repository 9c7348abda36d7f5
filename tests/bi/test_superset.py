"""Apache Superset, through its stock PostgreSQL connector. SCREENSHOT names a PNG file to write."""

import json
import os
import uuid
from collections import Counter
from datetime import datetime, timedelta

import pytest
from superset_site import Refused, logged_in, running_superset

from harness import wait_for

START = datetime(2025, 3, 1, 9)
REGIONS = ("east", "north", "south")
VIEWS = """
CREATE MATERIALIZED VIEW revenue_by_minute AS
  SELECT date_trunc('minute', placed_at) AS minute, region, sum(amount) AS revenue
  FROM orders GROUP BY 1, 2;
CREATE VIEW large_orders AS SELECT * FROM orders WHERE amount > 50;
CREATE ROLE dashboard LOGIN PASSWORD 'secret';
GRANT SELECT ON revenue_by_minute TO dashboard;
"""
CHART = {
    "viz_type": "echarts_timeseries_line",
    "x_axis": "minute",
    "time_grain_sqla": "PT5M",
    "metrics": [{"expressionType": "SQL", "sqlExpression": "sum(revenue)", "label": "revenue"}],
    "groupby": ["region"],
    "adhoc_filters": [
        {
            "expressionType": "SIMPLE",
            "clause": "WHERE",
            "subject": "minute",
            "operator": "TEMPORAL_RANGE",
            "comparator": "2025-03-01 : 2025-03-02",
        }
    ],
    "y_axis_format": ",d",
    "tooltipTimeFormat": "%H:%M",
    "x_axis_time_format": "%H:%M",
    "rich_tooltip": True,
    "show_legend": True,
    "markerEnabled": True,
}


class Shop:
    """Sends orders to Kafka, and adds up what a chart of them should show."""

    def __init__(self, kafka):
        self.kafka = kafka
        self.topic = kafka.create_topic()
        self.revenue = Counter()

    def sell(self, minutes):
        orders = []
        for minute in minutes:
            for rank, region in enumerate(REGIONS, 1):
                amount = rank * 20 + minute * rank * 7 % 31 + minute // 2
                placed_at = START + timedelta(minutes=minute, seconds=rank)
                self.revenue[START + timedelta(minutes=minute // 5 * 5), region] += amount
                orders.append({"region": region, "amount": amount, "placed_at": f"{placed_at}Z"})
        self.kafka.produce(self.topic, [json.dumps(order) for order in orders])

    def newest_point(self):
        time = max(self.revenue)[0]
        return f"{time:%H:%M}", {region: str(self.revenue[time, region]) for region in REGIONS}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_superset(tmp_path_factory.mktemp("superset")) as url, logged_in(url) as site:
        yield site


@pytest.fixture
def shop(server, kafka, create_source):
    shop = Shop(kafka)
    create_source("orders (region text, amount numeric(12,2), placed_at timestamptz)", shop.topic)
    server.execute(VIEWS)
    return shop


def login(server, password):
    return f"postgresql://dashboard:{password}@127.0.0.1:{server.port}/freshet"


@pytest.fixture
def database(site, server, shop):
    """Its id in Superset."""
    uri = login(server, "secret")
    site.post("database/test_connection/", sqlalchemy_uri=uri)
    return site.post("database/", database_name=uuid.uuid4().hex, sqlalchemy_uri=uri)["id"]


@pytest.fixture
def dataset(site, database):
    """Its id. Superset on SQLite allows one dataset of a name, whatever the database."""
    where = {"database": database, "schema": "public"}
    created = site.post("dataset/", table_name="revenue_by_minute", **where)["id"]
    yield created
    site.delete(f"dataset/{created}")


def test_lists_each_relation_once_with_its_columns(site, database, dataset):
    assert "public" in site.get(f"database/{database}/schemas/")["result"]
    listed = site.get(f"database/{database}/tables/", q="(schema_name:public)")["result"]
    assert [each["value"] for each in listed] == ["large_orders", "orders", "revenue_by_minute"]
    columns = site.get(f"dataset/{dataset}")["result"]["columns"]
    assert [(c["column_name"], c["type"], c["is_dttm"]) for c in columns] == [
        ("minute", "TIMESTAMP WITH TIME ZONE", True),
        ("region", "TEXT", False),
        ("revenue", "NUMERIC", False),
    ]


def test_sql_lab_runs_a_query(site, server, shop, database):
    shop.sell(range(10))
    server.query_recent("SELECT count(*) FROM orders")
    sql = "SELECT sum(revenue)::int AS total FROM revenue_by_minute"
    answer = site.post("sqllab/execute/", database_id=database, schema="public", sql=sql)
    assert answer["data"] == [{"total": shop.revenue.total()}]


def test_explains_a_wrong_password_and_a_missing_privilege(site, server, database):
    with pytest.raises(Refused, match="CONNECTION_INVALID_PASSWORD_ERROR"):
        site.post("database/test_connection/", sqlalchemy_uri=login(server, "wrong"))
    with pytest.raises(Refused, match="permission denied for .* orders"):
        site.post("sqllab/execute/", database_id=database, sql="SELECT * FROM orders")


def test_every_time_grain_gives_postgresqls_points(site, server, postgres, shop, dataset):
    shop.sell(range(0, 600_000, 4999))
    postgres.execute(
        "CREATE TABLE revenue_by_minute (minute timestamptz, region text, revenue int)"
    )
    with postgres.connect() as connection:
        rows = server.query_recent("SELECT * FROM revenue_by_minute")
        connection.cursor().executemany("INSERT INTO revenue_by_minute VALUES (%s, %s, %s)", rows)
    grains = [grain for grain, _ in site.get(f"dataset/{dataset}")["result"]["time_grain_sqla"]]
    assert {"PT1S", "PT30M", "P1W", "P3M"} <= set(grains)
    for grain in grains:
        axis = {"label": "t", "sqlExpression": "minute", "columnType": "BASE_AXIS"}
        query = {"columns": [axis | {"timeGrain": grain}], "metrics": CHART["metrics"]}
        source = {"id": dataset, "type": "table"}
        (answer,) = site.post("chart/data", datasource=source, queries=[query])["result"]
        expected = {(t.timestamp() * 1000, total) for t, total in postgres.query(answer["query"])}
        assert {(point["t"], point["revenue"]) for point in answer["data"]} == expected
        assert sum(total for _, total in expected) == shop.revenue.total()


def newest_point_drawn(page):
    """The time and the values in the tooltip at the chart's right-hand end."""
    box = page.locator(".dashboard-chart canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.move(box["x"] + box["width"] - 25, box["y"] + box["height"] / 2)
    page.wait_for_timeout(200)  # Lets the page, which shares the cores, draw between looks.
    time, *cells = "".join(page.locator(".echarts-tooltip").all_inner_texts()).split() or [None]
    return time, {name: cells[i + 1] for i, name in enumerate(cells) if name in REGIONS}


def test_a_dashboard_follows_kafka(site, shop, dataset):
    def wait_until_drawn():
        wait_for(lambda: newest_point_drawn(site.page), shop.newest_point().__eq__)

    shop.sell(range(28))
    path = site.add_dashboard("Shop", dataset, "Revenue by region", CHART, refresh_seconds=5)
    site.page.goto(f"{path}?standalone=1&expand_filters=0")
    wait_until_drawn()

    shop.sell(range(28, 30))  # Raises the last point.
    wait_until_drawn()
    shop.sell(range(30, 95))  # Adds thirteen more.
    wait_until_drawn()
    if screenshot := os.environ.get("SCREENSHOT"):
        site.page.screenshot(path=screenshot)
