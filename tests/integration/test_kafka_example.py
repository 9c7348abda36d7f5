"""The manual's first example through psql, across a crash and a broker's absence."""

import json
import select
import subprocess
from decimal import Decimal
from functools import partial

import psycopg
import pytest

from harness import TIMEOUT, wait_for

EXAMPLE = """
CREATE CONNECTION k TO KAFKA (BROKER '{broker}');
CREATE SOURCE orders (id bigint, customer_id int, amount numeric(12,2), placed_at timestamptz)
  FROM KAFKA CONNECTION k (TOPIC 'first-orders') FORMAT JSON;
CREATE SOURCE customers (id int PRIMARY KEY, region text)
  FROM KAFKA CONNECTION k (TOPIC 'first-customers') FORMAT JSON ENVELOPE UPSERT;
CREATE MATERIALIZED VIEW revenue AS
  SELECT c.region, sum(o.amount) AS total
  FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1;
SET real_time_recency = true;
SELECT * FROM revenue;
"""
REVENUE = "SELECT * FROM revenue ORDER BY 1"


def place_order(kafka, number, customer, amount):
    order = {"id": number, "customer_id": customer, "amount": amount, "placed_at": "2024-05-01"}
    kafka.produce("first-orders", [json.dumps(order)])


def next_tick(psql, count):
    """The next `count` changes that psql prints, which must share a timestamp."""
    lines = []
    for _ in range(count):
        assert select.select([psql.stdout], [], [], TIMEOUT)[0], lines
        lines.append(psql.stdout.readline().decode().split())
    assert len({line[0] for line in lines}) == 1, lines
    return {" ".join(line[1:]) for line in lines}


def follow_changes(server, kafka):
    # psql flushes each line only to a terminal.
    command = ["stdbuf", "-oL", *server.psql_command("-c", "COPY (SUBSCRIBE revenue) TO STDOUT")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as psql:
        try:
            assert next_tick(psql, 2) == {"1 east 10.50", "1 west 4.00"}
            place_order(kafka, 3, 1, 1.25)
            assert next_tick(psql, 2) == {"-1 east 10.50", "1 east 11.75"}
            kafka.produce("first-customers", ['{"region": "north"}'], ["2"])
            assert next_tick(psql, 2) == {"-1 west 4.00", "1 north 4.00"}
            kafka.produce("first-customers", [None], ["1"])
            assert next_tick(psql, 1) == {"-1 east 11.75"}
        finally:
            psql.kill()


def test_first_example(server, other_server, kafka):
    survivor = other_server  # It keeps running while the broker is away.
    survivor.start()
    kafka.create_topic(3, "first-orders")
    kafka.create_topic(1, "first-customers")
    kafka.produce("first-customers", ['{"region": "east"}', '{"region": "west"}'], ["1", "2"])
    place_order(kafka, 1, 1, 10.5)
    place_order(kafka, 2, 2, 4)
    for each in [server, survivor]:
        output = each.psql(EXAMPLE.format(broker=kafka.address))
        assert sorted(output.split()) == ["east|10.50", "west|4.00"]
    follow_changes(server, kafka)

    kafka.stop()
    try:
        server.crash_and_restart()
        assert server.query(REVENUE) == [("north", Decimal("4.00"))]
        assert server.query("SELECT id FROM orders ORDER BY 1") == [(1,), (2,), (3,)]
        assert server.query("VERIFY MATERIALIZED VIEW revenue") == []
        with pytest.raises(psycopg.OperationalError, match=f"is stalled.*{kafka.address}"):
            server.query_recent(REVENUE)
        survivor.wait_for_source("orders", "stalled", kafka.address)
    finally:
        kafka.start()

    kafka.produce("first-customers", ['{"region": "south"}'], ["1"])
    place_order(kafka, 4, 2, 1)
    expected = [("north", Decimal("5.00")), ("south", Decimal("11.75"))]
    for each in [server, survivor]:
        wait_for(partial(each.query, REVENUE), expected.__eq__)
        assert each.wait_for_source("orders", "running") is None
