"""Longer runs of integration/test_stress.py."""

import pytest

from bank import run_bank


@pytest.mark.parametrize("seed", range(100, 103))
def test_the_books_always_balance(server, seed):
    run_bank(server, seed, lives=8, steps=20)
