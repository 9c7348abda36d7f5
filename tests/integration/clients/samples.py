"""A row for shop.sql's table `samples`, in the values that Python's drivers use."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

SAMPLE = {
    "flag": True,
    "small": -32768,
    "medium": 2147483647,
    "large": -(2**63),
    "single": 1.5,
    "wide": 0.1 + 0.2,
    "exact": Decimal("-1234567890123456.0070"),
    "words": 'it\'s\ta \\ "naïve"\n🐟',
    "padded": "ab  ",
    "bytes": b"\x00\xff\\",
    "day": date(1999, 12, 31),
    "clock": time(23, 59, 59, 999999),
    "local": datetime(1969, 7, 20, 20, 17, 40, 5),
    "instant": datetime(2024, 3, 31, 1, 30, tzinfo=UTC),
    "span": timedelta(days=-3, seconds=5, microseconds=7),
    "token": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "numbers": [1, None, -3],
    "labels": ["a,b", "", "NULL", None, '"'],
}
COLUMNS = ", ".join(SAMPLE)
ROW = tuple(SAMPLE.values())
NULLS = (None,) * len(ROW)
