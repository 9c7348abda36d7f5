"""kill -9 during ingestion, checkpoints, backfills and recovery. SEED picks other moments."""

import contextlib
import itertools
import json
import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import TIMEOUT, wait_for

SEED = int(os.environ.get("SEED", 1))
CUSTOMERS = 300
REVENUE = """SELECT c.region, count(*), sum(o.amount), max(o.id)
             FROM orders o JOIN customers c ON c.id = o.customer GROUP BY 1"""
VIEWS = {
    "revenue": REVENUE,
    "regions": "SELECT region, count(*), min(id) FROM customers GROUP BY 1",
    "noted": "SELECT count(*), count(o.id) AS met FROM notes n LEFT JOIN orders o ON o.id = n.id",
    "letters": "SELECT count(*) FROM freshet_catalog.dead_letters",
}


class Shop:
    """Writes orders and customers to Kafka, and remembers what they should add up to."""

    def __init__(self, kafka, create_source):
        self.random = random.Random(SEED)
        self.producer = kafka.producer({"enable.idempotence": True})
        self.order_topic, self.customer_topic = kafka.create_topic(3), kafka.create_topic(2)
        self.orders, self.regions, self.poisoned = [], {}, 0
        create_source(
            "orders (id int, customer int, amount int)",
            self.order_topic,
            "FORMAT JSON INCLUDE PARTITION AS p, OFFSET AS o",
        )
        create_source(
            "customers (id int PRIMARY KEY, region int)",
            self.customer_topic,
            "FORMAT JSON ENVELOPE UPSERT",
        )

    def trade(self, count):
        for _ in range(count):
            number, customer = len(self.orders), self.random.randrange(CUSTOMERS)
            order = {"id": number, "customer": customer, "amount": self.random.randrange(1000)}
            self.orders.append(tuple(order.values()))
            self.producer.produce(self.order_topic, json.dumps(order), partition=number % 3)
            if number % 10 == 0:
                self._change_customer(self.random.randrange(CUSTOMERS))
        self.producer.poll(0)

    def _change_customer(self, customer):
        region = self.random.randrange(10)
        if region == 0:
            value = None
            self.regions.pop(customer, None)
        elif region == 1:
            value = "{oops"
            self.poisoned += 1
        else:
            value = json.dumps({"region": region})
            self.regions[customer] = region
        self.producer.produce(self.customer_topic, value, str(customer))

    def revenue(self):
        counts, sums, newest = Counter(), Counter(), {}
        for number, customer, amount in self.orders:
            if region := self.regions.get(customer):
                counts[region] += 1
                sums[region] += amount
                newest[region] = number
        return [(region, counts[region], sums[region], newest[region]) for region in sorted(counts)]

    def check(self, server, *revenue_views):
        assert self.producer.flush(TIMEOUT) == 0
        orders = server.query_recent("SELECT id, customer, amount FROM orders ORDER BY 1")
        assert orders == self.orders
        assert sorted(server.query_recent("SELECT * FROM customers")) == sorted(
            self.regions.items()
        )
        letters = server.query("SELECT count(*) FROM freshet_catalog.dead_letters")
        assert letters == [(self.poisoned,)]
        for view in revenue_views:
            assert server.query(f"SELECT * FROM {view} ORDER BY 1") == self.revenue()


@pytest.fixture
def shop(kafka, create_source):
    return Shop(kafka, create_source)


@contextlib.contextmanager
def until_killed():
    try:
        yield
    except psycopg.OperationalError as error:
        assert error.sqlstate is None, error  # The connection broke; the server refused nothing.


def insert_notes(server, numbers, acknowledged):
    with until_killed(), server.connect() as connection:
        for number in numbers:
            connection.execute("INSERT INTO notes VALUES (%s)", [number])
            acknowledged.append(number)


def checkpoint_repeatedly(server):
    with until_killed(), server.connect() as connection:
        while True:
            connection.execute("CHECKPOINT")


def count_orders(server):
    return server.query("SELECT count(*) FROM orders")[0][0]


def check_recovered(server, seen, acknowledged):
    assert count_orders(server) >= seen
    prefixes = "SELECT count(*), count(DISTINCT o), max(o) + 1 FROM orders GROUP BY p"
    assert all(len(set(row)) == 1 for row in server.query(prefixes))
    notes = Counter(number for (number,) in server.query("SELECT id FROM notes"))
    assert set(notes) >= set(acknowledged) and set(notes.values()) <= {1}
    for view in VIEWS:
        assert server.query(f"VERIFY MATERIALIZED VIEW {view}") == []


def test_twenty_kills_lose_and_double_nothing(server, shop):
    moments = random.Random(SEED)
    numbers, acknowledged, recovery_seconds = itertools.count(), [], 0
    server.execute("CREATE TABLE notes (id int)")
    for name, query in VIEWS.items():
        server.execute(f"CREATE MATERIALIZED VIEW {name} AS {query}")
    for _ in range(20):
        with ThreadPoolExecutor() as threads:
            clients = [threads.submit(insert_notes, server, numbers, acknowledged) for _ in "ab"]
            if moments.random() < 0.5:
                clients.append(threads.submit(checkpoint_repeatedly, server))
            try:
                sent = len(shop.orders)
                shop.trade(500)
                seen = wait_for(lambda: count_orders(server), lambda n, sent=sent: n > sent)
                for _ in range(moments.randrange(1, 30)):
                    shop.trade(50)
                    time.sleep(moments.uniform(0, 0.004))
            finally:
                server.kill()
        for client in clients:
            client.result()
        if moments.random() < 0.5:
            server.launch()
            time.sleep(moments.uniform(0, recovery_seconds))
            server.kill()
        began = time.monotonic()
        server.start()
        recovery_seconds = time.monotonic() - began
        check_recovered(server, seen, acknowledged)
    assert acknowledged
    shop.check(server, "revenue")
    assert server.query("SELECT * FROM letters") == [(shop.poisoned,)]


def create_view(server, name):
    with until_killed(), server.connect() as connection:
        connection.execute(f"CREATE MATERIALIZED VIEW {name} AS {REVENUE}")
        return True
    return False


def test_view_created_during_ingestion(server, shop):
    shop.trade(50_000)
    wait_for(lambda: count_orders(server) > 25_000)
    with ThreadPoolExecutor() as threads:
        creation = threads.submit(create_view, server, "v")
        for _ in range(500):
            if not creation.done():
                shop.trade(100)
                time.sleep(0.001)
    assert creation.result()
    shop.trade(1000)
    server.crash_and_restart()
    shop.check(server, "v")


def test_killed_during_backfill(server, shop):
    shop.trade(20_000)
    wait_for(lambda: count_orders(server) == 20_000)
    endless = "SELECT max(a.amount # b.amount # c.id) FROM orders a, orders b, orders c"
    views = "SELECT name, status FROM freshet_catalog.views"
    with ThreadPoolExecutor() as threads:
        creation = threads.submit(server.execute, f"CREATE MATERIALIZED VIEW v AS {endless}")
        try:
            wait_for(lambda: server.query(views) == [("v", "backfilling")])
            shop.trade(1000)
            shop.check(server)
            server.execute("CHECKPOINT")
            shop.trade(1000)
        finally:
            server.kill()
    assert isinstance(creation.exception(), psycopg.OperationalError)
    server.start()
    assert server.query(views) == []
    assert create_view(server, "v")
    shop.check(server, "v")


def test_sources_wait_for_a_backfill_that_is_far_behind(server, kafka, create_source):
    topic, noise = kafka.create_topic(), random.Random(SEED)
    create_source("s", topic, "FORMAT BYTES")
    server.restart("--memory", "1MB")
    count = "SELECT count(*) FROM s"
    endless = f"CREATE MATERIALIZED VIEW v AS {count}, generate_series(1, 1e15::int8)"
    backfilling = "SELECT 1 FROM freshet_catalog.views WHERE status = 'backfilling'"
    with ThreadPoolExecutor() as threads, server.connect() as creator, server.connect() as reader:
        creating = threads.submit(creator.execute, endless)
        try:
            wait_for(lambda: server.query(backfilling))
            kafka.produce(topic, [noise.randbytes(500_000)])
            assert server.query_recent(count) == [(1,)]
            kafka.produce(topic, [b"held back"])
            reader.execute("SET real_time_recency = true; SET statement_timeout = 1000")
            with pytest.raises(psycopg.errors.QueryCanceled):
                reader.execute(count)
        finally:
            creator.cancel()
        assert isinstance(creating.exception(), psycopg.errors.QueryCanceled)
    assert server.query_recent(count) == [(2,)]
