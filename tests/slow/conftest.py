"""The integration tests' fixtures, and those that are too slow for them."""

import pytest

pytest_plugins = ["integration.conftest"]
pytest.register_assert_rewrite("cluster", "harness")

from cluster import Cluster  # noqa: E402


@pytest.fixture
def cluster(tmp_path):
    """Three brokers of the test's own, so it may leave any of them stopped."""
    brokers = Cluster(tmp_path)
    try:
        brokers.start()
        yield brokers
    finally:
        brokers.stop()
