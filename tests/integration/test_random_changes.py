"""After every random change, rollback and restart, each view equals PostgreSQL's answer."""

import random

import pytest

from random_queries.answers import ask, connect, difference

STEPS = 60

SCHEMA = """
CREATE TABLE item (id int PRIMARY KEY, shop smallint, size bigint, price numeric, weight float8,
                   name text, sold bool, seen timestamp, due timestamptz, wait interval);
CREATE TABLE shop (id int, region text, rate float4);
CREATE INDEX ON item (shop);
CREATE INDEX ON item (name, price);
CREATE INDEX ON shop (id)
"""

VALUES = {
    "item": {
        "id": range(12),
        "shop": range(4),
        "size": [0, 1, -3, 2**40],
        "price": ["0", "2.5", "2.50", "-19.99", "1e40"],
        "weight": ["0", "-0", "0.1", "-2.75", "1e3"],
        "name": ["", "a", "B", "é", "long " * 200],
        "sold": ["true", "false"],
        "seen": ["2024-02-29 12:00", "1999-12-31 23:59:59.999999"],
        "due": ["2024-03-01 00:00+02", "2024-02-29 22:00+00", "2031-07-04 09:30-07"],
        "wait": ["1 day", "24 hours", "-90 minutes"],
    },
    "shop": {"id": range(5), "region": ["north", "south", "east"], "rate": ["0.5", "2"]},
}

JOINED = "SELECT i.id, i.price, s.id AS shop, s.region FROM item i {} shop s ON s.id = i.shop"
VIEWS = {
    "filtered": "SELECT * FROM item WHERE sold OR price > 1",
    "projected": "SELECT size + shop AS n, price * 2 AS p, upper(name), seen + wait AS t FROM item",
    "inner_join": JOINED.format("JOIN"),
    "left_join": JOINED.format("LEFT JOIN") + " AND i.weight < s.rate",
    "right_join": JOINED.format("RIGHT JOIN"),
    "full_join": JOINED.format("FULL JOIN") + " AND i.sold",
    "cross_join": "SELECT name, region FROM item CROSS JOIN shop",
    "self_join": "SELECT a.id, b.name FROM item a JOIN item b ON a.price = b.price AND a.id < b.id",
    "totals": """SELECT count(*) AS n, count(name) AS names, sum(size) AS size, avg(shop) AS shop,
        sum(weight) AS weight, sum(wait) AS wait, min(seen), max(due) FROM item""",
    "grouped": """SELECT shop, sold, sum(price), avg(weight), min(name), max(price) FROM item
        GROUP BY shop, sold""",
    "popular": "SELECT wait, count(*), avg(size) FROM item GROUP BY wait HAVING count(*) > 1",
    "different": "SELECT DISTINCT price, weight, due FROM item",
    "united": "SELECT shop, name FROM item UNION SELECT id, region FROM shop",
    "appended": "SELECT size FROM item UNION ALL SELECT id FROM shop",
    "dearest": "SELECT id, price FROM item ORDER BY price DESC NULLS LAST, id LIMIT 3",
    "second_page": "SELECT region FROM shop ORDER BY region LIMIT 2 OFFSET 2",
    "revenue": "SELECT region, sum(price) AS total FROM full_join GROUP BY region",
    "best_region": "SELECT * FROM revenue ORDER BY total DESC, region LIMIT 1",
    "diamond": "SELECT id, total - price AS rest FROM inner_join JOIN revenue USING (region)",
}

READS = [f"SELECT * FROM {name}" for name in [*VALUES, *VIEWS]] + [
    "SELECT * FROM item WHERE shop = 1",
    "SELECT * FROM item WHERE name = 'a' AND price >= 2.5",
    "SELECT * FROM revenue WHERE region = 'north'",
]


def random_write(rng):
    table = rng.choice(["item", "item", "shop"])
    columns = VALUES[table]

    def value(column):
        is_null = (table, column) != ("item", "id") and rng.random() < 0.15
        return "NULL" if is_null else f"'{rng.choice(columns[column])}'"

    tested, changed = rng.choice(list(columns)), rng.choice(list(columns)[1:])
    where = f"{tested} {rng.choice(['=', '=', '<', 'IS NOT DISTINCT FROM'])} {value(tested)}"
    rows = ", ".join(f"({', '.join(map(value, columns))})" for _ in range(rng.randint(1, 4)))
    return rng.choice(
        [
            *[f"INSERT INTO {table} VALUES {rows} ON CONFLICT DO NOTHING"] * 2,
            f"INSERT INTO {table} VALUES {rows}",  # May break the key, and change nothing.
            f"UPDATE {table} SET {changed} = {value(changed)} WHERE {where}",
            f"UPDATE {table} SET id = {value('id')} WHERE id = {value('id')}",
            f"DELETE FROM {table} WHERE {where}",
        ]
    )


class Pair:
    """Freshet with materialized views, and PostgreSQL with plain ones."""

    def __init__(self, server, postgres):
        self.server = server
        self.ours, self.theirs = connect(server), connect(postgres)
        for connection, kind in (self.ours, "MATERIALIZED VIEW"), (self.theirs, "VIEW"):
            connection.execute(SCHEMA)
            for name, query in VIEWS.items():
                connection.execute(f"CREATE {kind} {name} AS {query}")
        self.ours.execute("CREATE INDEX ON revenue (region)")

    def run(self, sql):
        """Returns whether it succeeded, which it must on both or neither."""
        print(f"{sql};")
        (ours,), (theirs,) = ask(self.ours, [sql]), ask(self.theirs, [sql])
        assert ours.error == theirs.error
        return ours.error is None

    def compare(self):
        answers = zip(READS, ask(self.theirs, READS), ask(self.ours, READS), strict=True)
        for sql, expected, actual in answers:
            assert expected.error is None
            assert difference(expected, actual) is None, sql

    def restart(self, how):
        """An open transaction is lost."""
        print(f"-- {how.__name__}")
        how()
        self.ours.close()
        self.ours = connect(self.server)
        self.theirs.execute("ROLLBACK")

    def transaction(self, rng):
        self.run("BEGIN")
        for _ in range(rng.randint(1, 4)):
            self.run("SAVEPOINT attempt")
            if not self.run(random_write(rng)) or rng.random() < 0.15:
                self.run("ROLLBACK TO attempt")
            self.compare()
        if rng.random() < 0.1:
            self.restart(self.server.crash_and_restart)
        else:
            self.run(rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]))


@pytest.mark.parametrize("seed", range(3))
def test_views_follow_random_changes(server, postgres, seed):
    rng = random.Random(seed)
    pair = Pair(server, postgres)
    for _ in range(STEPS):
        (step,) = rng.choices(["write", "transaction", "checkpoint", "restart"], [13, 3, 2, 2])
        if step == "write":
            pair.run(random_write(rng))
        elif step == "transaction":
            pair.transaction(rng)
        elif step == "checkpoint":
            pair.ours.execute("CHECKPOINT")
        else:
            pair.restart(rng.choice([server.restart, server.crash_and_restart]))
        pair.compare()
