"""The integration tests' fixtures."""

import pytest

pytest_plugins = ["integration.conftest"]
pytest.register_assert_rewrite("workload")
