"""temp_file_limit, which bounds what a query spills."""

import psycopg
import pytest

# More than the 64 MB that a sort keeps in memory, and less than twice that.
ROWS = 8000
WIDE = "SELECT g, g || repeat('x', 10000) AS pad FROM generate_series(1, {}::bigint) g"


def test_a_runaway_is_stopped_and_the_session_goes_on(server):
    fitting = f"{WIDE.format(ROWS)} ORDER BY -g"
    with server.connect() as connection:
        connection.execute("SET temp_file_limit = 102400")
        assert connection.execute("SHOW temp_file_limit").fetchone() == ("100MB",)
        described = (
            "SELECT setting, unit, vartype, context FROM pg_settings WHERE name ~ '^temp_file'"
        )
        assert connection.execute(described).fetchall() == [
            ("102400", "kB", "integer", "superuser")
        ]
        with pytest.raises(psycopg.errors.ConfigurationLimitExceeded, match="102400kB") as raised:
            connection.execute(f"{WIDE.format(10**12)} ORDER BY -g")
        assert "raise temp_file_limit" in raised.value.diag.message_hint
        # The limit, the spill that passed it, and rounding to whole pages.
        assert (server.data_dir / "blocks.lmdb").stat().st_size < 250 * 2**20
        assert [g for g, _ in connection.execute(fitting)] == list(range(ROWS, 0, -1))
        connection.execute("SET temp_file_limit = 0")
        with pytest.raises(psycopg.errors.ConfigurationLimitExceeded):
            connection.execute(fitting)


def test_rows_that_are_stored_do_not_count(server):
    with server.connect() as connection:
        connection.execute("SET temp_file_limit = 0")
        connection.execute(f"CREATE TABLE t AS {WIDE.format(ROWS)}")
        connection.execute("CREATE MATERIALIZED VIEW v AS SELECT pad, g FROM t")
        assert connection.execute("SELECT count(*) FROM v").fetchone() == (ROWS,)


def test_it_starts_finite_and_only_a_superuser_sets_it(server):
    with server.connect() as connection:
        (default,) = connection.execute("SHOW temp_file_limit").fetchone()
        assert int(default.removesuffix("GB")) >= 1
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            connection.execute("SET temp_file_limit = -2")
        connection.execute("SET temp_file_limit = -1")
        connection.execute("RESET temp_file_limit")
        connection.execute("CREATE ROLE reader")
        connection.execute("SET ROLE reader")
        for attempt in (
            "SET temp_file_limit = -1",
            "SELECT set_config('temp_file_limit', '1TB', false)",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(attempt)
        assert connection.execute("SHOW temp_file_limit").fetchone() == (default,)
