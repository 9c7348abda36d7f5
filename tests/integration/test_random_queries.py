"""A short run of what `make fuzz` does at length."""

import pytest

from random_queries.batch import run_batch


@pytest.mark.parametrize("seed", range(1, 13))
def test_random_queries_equal_postgres(postgres, seed):
    reports = run_batch(postgres, seed).reports
    assert not reports, "\n\n".join(reports)
