"""Each client runs against Freshet, and then against PostgreSQL to show that it expects rightly."""

from pathlib import Path

import pytest

from harness import Database

SHOP = Path(__file__).with_name("shop.sql").read_text()


@pytest.fixture
def shop(either):
    either.execute(SHOP)
    return either


@pytest.fixture
def reader(secure):
    """Freshet over TLS, as a role that logs in with SCRAM and may read only `revenue`."""
    secure.execute(SHOP)
    secure.execute("CREATE ROLE reader LOGIN PASSWORD 'sesame'; GRANT SELECT ON revenue TO reader")
    tls = f"sslmode=verify-full&sslrootcert={secure.cert}"
    return Database(f"postgres://reader:sesame@127.0.0.1:{secure.port}/freshet?{tls}")
