"""Concurrent clients see a strictly serializable history. tests/slow has longer runs."""

import pytest

from bank import run_bank
from history import History


def test_the_books_always_balance(server):
    run_bank(server, seed=1, lives=4, steps=6)


def stale_read(history):
    history.begin_write(0)
    history.commit_write(0)
    history.read(lambda: (0, 0))


def undone_read(history):
    history.begin_write(0)
    history.read(lambda: (1, 0))
    history.read(lambda: (0, 0))


def invented_write(history):
    history.read(lambda: (1, 0))


def forked_reads(history):
    history.begin_write(0)
    history.begin_write(1)
    history.read(lambda: history.read(lambda: (1, 0)) and (0, 1))


def write_skew(history):
    for writer in 0, 1:
        history.begin_write(writer)
    for writer in 0, 1:
        history.commit_write(writer, seen=(0, 0))


def swapped_writes(history):
    def slow_query():
        for writer in 0, 1:
            history.begin_write(writer)
            history.commit_write(writer)
        return (0, 1)

    history.read(slow_query)


@pytest.mark.parametrize(
    ("anomaly", "complaint"),
    [
        (stale_read, "back in time"),
        (undone_read, "back in time"),
        (invented_write, "never written"),
        (forked_reads, "no single order"),
        (write_skew, "no single order"),
        (swapped_writes, "out of order"),
    ],
)
def test_the_check_catches(anomaly, complaint):
    history = History(2)
    with pytest.raises(AssertionError, match=complaint):
        anomaly(history)
        history.check()
