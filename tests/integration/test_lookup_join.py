"""Joins with FOR SYSTEM_TIME AS OF PROCTIME(), whose left side is a Kafka source."""

import json

import psycopg
import pytest

NOW = "FOR SYSTEM_TIME AS OF PROCTIME()"
VIEWS = {
    "in_place": f"SELECT o.id, tier FROM orders o JOIN customers {NOW} c ON c.id = customer",
    "padded": f"""SELECT o.id, tier FROM orders o LEFT JOIN customers c {NOW}
        ON c.id = customer AND amount > minimum AND tier <> 'gold' AND amount < 100""",
    "counted": f"""WITH sizes AS (SELECT minimum, count(*) FROM customers GROUP BY 1)
        SELECT id, count FROM orders JOIN sizes {NOW} ON minimum = amount""",
}


@pytest.fixture
def order(server, kafka, topic, create_source):
    """Makes the views, and returns a function that waits for an order to reach them."""
    create_source("orders (id int, customer int, amount int)", topic)
    server.execute("CREATE TABLE customers (id int PRIMARY KEY, tier text, minimum int)")
    server.execute("INSERT INTO customers VALUES (1, 'bronze', 5), (2, 'gold', 5)")
    for name, query in VIEWS.items():
        server.execute(f"CREATE MATERIALIZED VIEW {name} AS {query}")

    def place(*rows):
        names = ("id", "customer", "amount")
        kafka.produce(topic, [json.dumps(dict(zip(names, row, strict=True))) for row in rows])
        server.query_recent("TABLE orders")

    return place


def test_rows_keep_what_they_found(server, order):
    order((1, 1, 10), (2, 2, 10), (3, 3, 5))
    server.execute("UPDATE customers SET tier = 'silver' WHERE id = 1")
    server.execute("DELETE FROM customers WHERE id = 2; INSERT INTO customers VALUES (3, 'new', 0)")
    server.crash_and_restart()
    order((4, 1, 5), (5, 2, 10))
    server.restart()
    order((6, 3, 7), (7, 3, 100), (8, None, 0))
    found = [(1, "bronze"), (2, "gold"), (4, "silver"), (6, "new"), (7, "new")]
    assert server.query("TABLE in_place ORDER BY 1") == found
    tiers = {1: "bronze", 6: "new"}
    assert server.query("TABLE padded ORDER BY 1") == [(i, tiers.get(i)) for i in range(1, 9)]
    assert server.query("TABLE counted ORDER BY 1") == [(3, 2), (4, 1), (8, 1)]
    today = [(1, "silver"), (3, "new"), (4, "silver"), (6, "new"), (7, "new")]
    assert server.query(VIEWS["in_place"] + " ORDER BY 1") == today


def test_plans(server, order):
    for name in "in_place", "padded":
        plan = "\n".join(line for (line,) in server.query(f"EXPLAIN MATERIALIZED VIEW {name}"))
        assert "as each left row arrives" in plan
        assert "Look up customers" in plan
    again = f"SELECT p.id FROM padded p JOIN customers {NOW} USING (tier)"
    server.execute(f"CREATE MATERIALIZED VIEW of_append_only_view AS {again}")


def test_cannot_be_recomputed(server, order):
    server.execute("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM in_place")
    server.execute(f"CREATE VIEW plain AS {VIEWS['in_place']}")
    order((1, 1, 10))
    assert server.query("VERIFY MATERIALIZED VIEW total") == []
    for sql in [
        "VERIFY MATERIALIZED VIEW in_place",
        "DELETE FROM customers; TABLE in_place",
        "DELETE FROM customers; TABLE total",
        "CREATE INDEX ON plain (id)",
    ]:
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="cannot be recomputed"):
            server.execute(sql)
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="ALLOW PARTIAL HISTORY"):
        server.execute("ALTER MATERIALIZED VIEW padded SET (TIME ZONE = 'Asia/Tokyo')")
    assert server.query("TABLE in_place") == [(1, "bronze")]
