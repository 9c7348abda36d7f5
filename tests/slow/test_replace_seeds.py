"""More seeds of the random replacements in integration/test_replace.py."""

import pytest

from random_replacements import run_replacements


@pytest.mark.parametrize("seed", range(100, 140))
def test_random_replacements(server, postgres, tmp_path, seed):
    run_replacements(server, postgres, tmp_path, seed, steps=60)
