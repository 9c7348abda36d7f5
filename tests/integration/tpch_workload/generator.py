"""Seeded rows with TPC-H's sizes, keys and value ranges. They are not dbgen's rows.

Comments come from a shorter vocabulary, and complaints and very large orders are more common, so
that the queries which look for them find some at small scales.
"""

import random
from datetime import date, timedelta

NATIONS = {
    "AFRICA": {0: "ALGERIA", 5: "ETHIOPIA", 14: "KENYA", 15: "MOROCCO", 16: "MOZAMBIQUE"},
    "AMERICA": {1: "ARGENTINA", 2: "BRAZIL", 3: "CANADA", 17: "PERU", 24: "UNITED STATES"},
    "ASIA": {8: "INDIA", 9: "INDONESIA", 12: "JAPAN", 18: "CHINA", 21: "VIETNAM"},
    "EUROPE": {6: "FRANCE", 7: "GERMANY", 19: "ROMANIA", 22: "RUSSIA", 23: "UNITED KINGDOM"},
    "MIDDLE EAST": {4: "EGYPT", 10: "IRAN", 11: "IRAQ", 13: "JORDAN", 20: "SAUDI ARABIA"},
}
SEGMENTS = "AUTOMOBILE BUILDING FURNITURE HOUSEHOLD MACHINERY".split()
COLOURS = ["forest", "green", *(f"shade{n}" for n in range(90))]
TYPES = [
    "STANDARD SMALL MEDIUM LARGE ECONOMY PROMO".split(),
    "ANODIZED BURNISHED PLATED POLISHED BRUSHED".split(),
    "TIN NICKEL BRASS STEEL COPPER".split(),
]
CONTAINERS = ["SM LG MED JUMBO WRAP".split(), "CASE BOX BAG JAR PKG PACK CAN DRUM".split()]
PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
MODES = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
WORDS = """special requests pending deposits final accounts regular packages express ideas quiet
    parcels arrive wait sleep move above among slowly early bold even plain crates""".split()

DAYS = [str(date(1992, 1, 1) + timedelta(n)) for n in range(2557)]
TODAY = DAYS.index("1995-06-17")
LAST_ORDER_DAY = DAYS.index("1998-08-02")


def money(cents):
    return f"{cents / 100:.2f}"


def retail_cents(part):
    return 90000 + part // 10 % 20001 + 100 * (part % 1000)


class Generator:
    """Each method named for a table makes its rows for one key, as {table: rows}."""

    def __init__(self, scale, seed):
        self.random = random.Random(seed)
        self.sizes = {
            "supplier": round(10_000 * scale),
            "customer": round(150_000 * scale),
            "part": round(200_000 * scale),
            "orders": round(1_500_000 * scale),
        }

    def geography(self):
        regions = list(enumerate(NATIONS))
        return {
            "region": [(key, name, self._words(8)) for key, name in regions],
            "nation": [
                (key, name, region_key, self._words(8))
                for region_key, region in regions
                for key, name in NATIONS[region].items()
            ],
        }

    def supplier(self, key):
        comment = self._words(7) + (" Customer noted Complaints" if key % 47 == 0 else "")
        return {"supplier": [(key, f"Supplier#{key:09}", *self._account(), comment)]}

    def customer(self, key):
        segment = self.random.choice(SEGMENTS)
        return {
            "customer": [(key, f"Customer#{key:09}", *self._account(), segment, self._words(9))]
        }

    def part(self, key):
        maker = self._between(1, 5)
        part = (
            key,
            " ".join(self.random.sample(COLOURS, 5)),
            f"Manufacturer#{maker}",
            f"Brand#{maker}{self._between(1, 5)}",
            " ".join(map(self.random.choice, TYPES)),
            self._between(1, 50),
            " ".join(map(self.random.choice, CONTAINERS)),
            money(retail_cents(key)),
            self._words(2),
        )
        stock = [
            (
                key,
                self._supplier_of(key, nth),
                self._between(1, 9999),
                money(self._between(100, 100_000)),
                self._words(16),
            )
            for nth in range(4)
        ]
        return {"part": [part], "partsupp": stock}

    def orders(self, key):
        day = self._between(0, LAST_ORDER_DAY)
        large = key % 2000 == 0
        count = 7 if large else self._between(1, 7)
        lines = [self._line(key, n + 1, day, 40 if large else 1) for n in range(count)]
        statuses = {line[9] for line in lines}
        total = sum(float(line[5]) * (1 - float(line[6])) * (1 + float(line[7])) for line in lines)
        customer = self._between(1, self.sizes["customer"])
        order = (
            key,
            customer - (customer % 3 == 0),  # A third of the customers never order.
            statuses.pop() if len(statuses) == 1 else "P",
            f"{total:.2f}",
            DAYS[day],
            self.random.choice(PRIORITIES),
            f"Clerk#{self._between(1, 1000):09}",
            0,
            self._words(6),
        )
        return {"orders": [order], "lineitem": lines}

    def _line(self, order, number, day, least_quantity):
        part = self._between(1, self.sizes["part"])
        quantity = self._between(least_quantity, 50)
        shipped = day + self._between(1, 121)
        received = shipped + self._between(1, 30)
        return (
            order,
            part,
            self._supplier_of(part, self._between(0, 3)),
            number,
            quantity,
            money(quantity * retail_cents(part)),
            money(self._between(0, 10)),
            money(self._between(0, 8)),
            self.random.choice("RA") if received <= TODAY else "N",
            "O" if shipped > TODAY else "F",
            DAYS[shipped],
            DAYS[day + self._between(30, 90)],
            DAYS[received],
            self.random.choice(INSTRUCTIONS),
            self.random.choice(MODES),
            self._words(4),
        )

    def _supplier_of(self, part, nth):
        suppliers = self.sizes["supplier"]
        return (part + part // suppliers + nth * (suppliers // 4)) % suppliers + 1

    def _account(self):
        """An address, a nation, a telephone number and a balance."""
        nation = self._between(0, 24)
        digits = str(self._between(10**9, 10**10 - 1))
        phone = f"{nation + 10}-{digits[:3]}-{digits[3:6]}-{digits[6:]}"
        return self._words(3), nation, phone, money(self._between(-99_999, 999_999))

    def _between(self, low, high):
        return low + int(self.random.random() * (high - low + 1))

    def _words(self, count):
        return " ".join(self.random.choices(WORDS, k=count))
