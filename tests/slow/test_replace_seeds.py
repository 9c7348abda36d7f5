"""More seeds of the random tests in integration/test_replace.py and test_apply.py."""

import pytest

from random_replacements import Run, RunByApply, run_replacements


@pytest.mark.parametrize("seed", range(100, 115))
@pytest.mark.parametrize("kind", [Run, RunByApply])
def test_random_replacements(server, postgres, tmp_path, kind, seed):
    run_replacements(server, postgres, tmp_path, seed, steps=50, kind=kind)
