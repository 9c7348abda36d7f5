"""Superset's settings for the tests: its own state in a scratch folder, and no telemetry."""

import os

from superset.config import TALISMAN_CONFIG

SECRET_KEY = "only-for-a-throwaway-superset-on-loopback-in-these-tests"
SQLALCHEMY_DATABASE_URI = f"sqlite:///{os.environ['SUPERSET_HOME']}/superset.db"
WTF_CSRF_ENABLED = False
RATELIMIT_ENABLED = False

# The released pages report their use by loading an image from elsewhere, and have no switch for it.
TALISMAN_CONFIG["content_security_policy"]["img-src"] = ["'self'", "blob:", "data:"]
