"""What a role cannot reach: the ways around a missing privilege, and other sessions."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg import errors

import wire as w
from harness import TIMEOUT, wait_for

SCHEMA = """
CREATE USER dashboard;
CREATE TABLE accounts (id int PRIMARY KEY, region text, pin text, balance int CHECK (balance < 99));
INSERT INTO accounts VALUES (1, 'north', 'hush-hush', 10), (2, 'south', 'hush-hush', 20);
CREATE MATERIALIZED VIEW totals AS SELECT region, sum(balance) FROM accounts GROUP BY 1;
CREATE MATERIALIZED VIEW pins AS SELECT pin FROM accounts WHERE pin <> 'hush-hush too';
CREATE VIEW unlisted AS SELECT 'hush-hush' AS word;
GRANT SELECT ON totals TO dashboard;
"""
TOTALS = [("north", 10), ("south", 20)]


@pytest.fixture
def dashboard(server):
    server.execute(SCHEMA)
    with server.connect(user="dashboard") as connection:
        yield connection


def failure(wire, sql):
    return wire.query(sql).error


def test_a_dashboard_reads_what_it_is_given_and_nothing_else(server, dashboard):
    server.execute("GRANT CREATE ON SCHEMA public TO dashboard")
    letters = "freshet_catalog.dead_letters"
    attempts = [
        "VERIFY MATERIALIZED VIEW totals",
        "REFRESH MATERIALIZED VIEW totals",
        "ALTER MATERIALIZED VIEW totals SET (ON ERROR = SKIP)",
        "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1",
        "CREATE INDEX ON totals (region)",
        "ALTER MATERIALIZED VIEW totals RENAME TO mine",
        "ALTER INDEX accounts_pkey RENAME TO mine",
        "ALTER SCHEMA public RENAME TO mine",
        "ALTER TABLE accounts ADD CHECK (pin::int > 0)",
        "ALTER TABLE accounts DROP CONSTRAINT accounts_pkey",
        "COMMENT ON MATERIALIZED VIEW totals IS 'mine'",
        "EXPLAIN MATERIALIZED VIEW pins",
        "EXPLAIN VIEW unlisted",
        "SHOW CREATE MATERIALIZED VIEW pins",
        "SHOW CREATE VIEW unlisted",
        "SHOW COLUMNS FROM accounts",
        "SET ROLE freshet",
        "SET SESSION AUTHORIZATION freshet",
        "SELECT set_config('session_authorization', 'freshet', false)",
        "GRANT freshet TO dashboard",
        "GRANT SELECT ON accounts TO dashboard",
        "SELECT * FROM pg_authid",
    ]
    for name in ("accounts", "pins", "unlisted", letters):
        query = f"SELECT * FROM {name}"
        attempts += [
            query,
            f"SUBSCRIBE {name}",
            f"COPY (SUBSCRIBE ({query})) TO STDOUT",
            f"COPY {name} TO STDOUT",
            f"EXPLAIN {query}",
            f"EXPLAIN ANALYZE {query}",
            f"DECLARE c CURSOR WITH HOLD FOR {query}",
            f"PREPARE p AS {query}; EXECUTE p",
            f"CREATE TEMP TABLE copied AS {query}",
            f"CREATE TEMP VIEW mine AS {query}; TABLE mine",
            f"CREATE MATERIALIZED VIEW mine AS {query}",
            f"CREATE FUNCTION f() RETURNS bool LANGUAGE SQL RETURN EXISTS ({query}); SELECT f()",
        ]
    with w.connect(server, user="dashboard") as wire:
        for sql in attempts:
            assert failure(wire, sql)["C"] == "42501", sql
    for setting in ("role", "session_authorization"):
        with pytest.raises(psycopg.OperationalError, match="permission denied"):
            server.connect(user="dashboard", options=f"-c {setting}=freshet")
    assert dashboard.execute("SELECT * FROM totals ORDER BY 1").fetchall() == TOTALS
    assert dashboard.execute("SHOW MATERIALIZED VIEWS").fetchall() == [("totals",)]


def test_no_system_relation_shows_a_dashboard_data_or_definitions(server, dashboard):
    server.execute("""
        CREATE SECRET s AS 'hush-hush';
        CREATE MATERIALIZED VIEW failing AS SELECT pin::int FROM accounts;
        GRANT SELECT ON failing TO dashboard""")
    names = server.query(
        "SELECT oid::regclass::text FROM pg_class WHERE oid < 16384 AND relkind IN ('r', 'v')"
    )
    assert ("freshet_catalog.view_errors",) in names
    with server.connect() as other:
        other.execute("SELECT 'hush-hush'")
        for (name,) in names:
            try:
                rows = dashboard.execute(f"SELECT * FROM {name}").fetchall()
            except errors.InsufficientPrivilege:
                continue
            assert "hush-hush" not in str(rows), name
    assert dashboard.execute("SELECT pg_get_viewdef('unlisted')").fetchone() == (None,)
    assert "hush-hush" in str(server.query("SELECT * FROM freshet_catalog.view_errors"))


def test_errors_do_not_quote_rows_that_the_role_cannot_read(server, dashboard):
    server.execute("""
        CREATE MATERIALIZED VIEW failing AS SELECT pin::int FROM accounts;
        CREATE VIEW above AS SELECT * FROM failing;
        CREATE VIEW plain AS SELECT length(pin) / (balance - 10) FROM accounts;
        GRANT SELECT ON failing, above, plain TO dashboard;
        GRANT UPDATE ON accounts TO dashboard""")
    cases = {
        "SELECT * FROM failing": "22P02",
        "COPY above TO STDOUT": "22P02",
        "SUBSCRIBE failing": "22P02",
        "SUBSCRIBE plain": "22012",
        "UPDATE accounts SET balance = 100": "23514",
    }
    with w.connect(server, user="dashboard") as wire, w.connect(server) as superuser:
        for sql, sqlstate in cases.items():
            assert "hush-hush" in str(failure(superuser, sql)), sql
            error = failure(wire, sql)
            assert error["C"] == sqlstate and "hush-hush" not in str(error), sql


def test_a_condition_that_cannot_fail_still_reaches_the_index(server, dashboard):
    server.execute("""
        CREATE VIEW north AS SELECT id, balance FROM accounts WHERE region = 'north';
        GRANT SELECT ON north TO dashboard""")
    sql = "EXPLAIN SELECT balance FROM north WHERE id = 1"
    assert dashboard.execute(sql).fetchall()[-1][0].strip() == server.query(sql)[-1][0].strip()


@pytest.mark.parametrize(
    "revoke",
    [
        "REVOKE SELECT ON pins FROM team",
        "REVOKE team FROM dashboard",
        "REVOKE USAGE ON SCHEMA public FROM PUBLIC",
    ],
)
def test_a_revoke_ends_a_subscription_and_a_prepared_statement(server, dashboard, revoke):
    server.execute("CREATE ROLE team ROLE dashboard; GRANT SELECT ON pins TO team")
    sql = "SELECT count(*) FROM public.pins"
    assert dashboard.execute(sql, prepare=True).fetchone() == (2,)
    with w.connect(server, user="dashboard") as wire, w.connect(server) as bystander:
        for subscriber in (wire, bystander):
            subscriber.ask(w.query("COPY (SUBSCRIBE pins) TO STDOUT"), until="d")
        server.execute(f"{revoke}; INSERT INTO accounts (id, pin) VALUES (3, 'later')")
        replies = wire.read()
        assert (replies.kinds, replies.error["C"]) == ("EZ", "42501")
        assert b"later" in bystander.read(until="d")[-1][1]
    with pytest.raises(errors.InsufficientPrivilege):
        dashboard.execute(sql, prepare=True)


def test_an_idle_subscription_ends_too(server, dashboard):
    with w.connect(server, user="dashboard") as wire:
        wire.ask(w.query("COPY (SUBSCRIBE totals) TO STDOUT"), until="d")
        server.execute("REVOKE ALL ON totals FROM dashboard")
        assert wire.read().error["C"] == "42501"


def test_conflicting_ddl_does_not_hide_a_revoke(server, dashboard):
    server.execute("CREATE ROLE team ROLE dashboard; GRANT SELECT ON pins TO team")
    dashboard.execute("BEGIN; ALTER ROLE dashboard PASSWORD NULL")
    dashboard.execute("DECLARE c CURSOR FOR SUBSCRIBE pins; FETCH ALL c")
    server.execute("REVOKE team FROM dashboard; INSERT INTO accounts (id, pin) VALUES (3, 'later')")
    with pytest.raises(errors.InsufficientPrivilege):
        dashboard.execute("FETCH ALL c")


@pytest.mark.parametrize(
    ("given", "taken", "attempt"),
    [
        ("ALTER USER dashboard SUPERUSER", "ALTER USER dashboard NOSUPERUSER", "CREATE USER u"),
        (
            "CREATE ROLE team ROLE dashboard; ALTER TABLE accounts OWNER TO team",
            "REVOKE team FROM dashboard",
            "GRANT SELECT ON accounts TO PUBLIC",
        ),
        (
            "GRANT CREATE ON SCHEMA public TO dashboard",
            "REVOKE SELECT ON totals FROM dashboard",
            "CREATE MATERIALIZED VIEW mine AS TABLE totals",
        ),
    ],
)
def test_an_old_snapshot_keeps_no_right_to_run_ddl(server, dashboard, given, taken, attempt):
    server.execute(given)
    dashboard.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE totals")
    server.execute("CREATE TABLE unrelated ()")
    dashboard.execute(f"SAVEPOINT s; {attempt}; ROLLBACK TO s")
    server.execute(taken)
    with pytest.raises(errors.SerializationFailure):
        dashboard.execute(attempt)


def test_an_old_snapshot_keeps_no_right_over_other_sessions(server, dashboard):
    server.execute("ALTER USER dashboard SUPERUSER")
    dashboard.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE totals")
    with server.connect() as other:
        other.execute("ALTER USER dashboard NOSUPERUSER")
        pid = [other.info.backend_pid]
        shown = dashboard.execute("SELECT query FROM pg_stat_activity WHERE pid = %s", pid)
        assert shown.fetchall() == [("<insufficient privilege>",)]
        with pytest.raises(errors.InsufficientPrivilege):
            dashboard.execute("SELECT pg_terminate_backend(%s)", pid)


@pytest.mark.parametrize(
    "messages",
    [
        w.run("CREATE TEMP TABLE t ()"),
        w.run("CREATE TEMP TABLE t ()") + w.SYNC[:3],
        w.query("CREATE TEMP TABLE t (); SELECT pg_sleep(1000)"),
        w.query("CREATE TEMP TABLE t (a int); COPY t FROM STDIN"),
        w.query("CREATE TEMP TABLE t AS SELECT pg_sleep(1000)::text"),
    ],
    ids=["no sync", "half a sync", "slow query", "copy", "slow table"],
)
def test_a_dashboards_temporary_table_does_not_hold_up_a_revoke(server, dashboard, messages):
    running = "SELECT FROM pg_stat_activity WHERE usename = 'dashboard' AND state = 'active'"
    with w.connect(server, user="dashboard") as wire:
        wire.send(messages)
        wait_for(lambda: server.query(running))
        server.execute(f"SET lock_timeout = '{TIMEOUT}s'; REVOKE ALL ON totals FROM dashboard")
    with pytest.raises(errors.InsufficientPrivilege):
        dashboard.execute("TABLE totals")


def test_grants_outlast_replacement_and_restarts(server, dashboard):
    server.execute("""
        CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT region, max(balance)
        FROM accounts GROUP BY 1""")
    for restart in (server.crash_and_restart, server.restart):
        restart()
        with server.connect(user="dashboard") as connection:
            assert connection.execute("SELECT * FROM totals ORDER BY 1").fetchall() == TOTALS
            with pytest.raises(errors.InsufficientPrivilege):
                connection.execute("SELECT * FROM pins")


def test_a_session_gains_nothing_from_a_new_role_of_its_name(server, dashboard):
    server.execute("""
        REVOKE ALL ON totals FROM dashboard; DROP ROLE dashboard;
        CREATE USER dashboard SUPERUSER""")
    for sql in ("TABLE public.totals", "SET ROLE dashboard", "RESET SESSION AUTHORIZATION"):
        with pytest.raises(errors.InsufficientPrivilege):
            dashboard.execute(sql)


def test_secrets_stay_out_of_activity_errors_and_the_log(server):
    statements = [
        "CREATE SECRET s AS 'hunter2'",
        "SELECT 1; create /* a */ secret if not exists s AS $$hunter2$$",
        "CREATE USER u PASSWORD 'hunter2'",
        f"ALTER ROLE u WITH ENCRYPTED PASSWORD E'hunter2{'x' * 2000}'",
        "CREATE CONNECTION k TO KAFKA (SASL PASSWORD 'hunter2')",
        "CREATE SECRET t 'hunter2'",
        "CREATE SECRET t AS 'hunter2",
        'ALTER ROLE u PASSWORD "hunter2"',
        "ALTER ROLE u PASSWORD hunter2",
        "ALTER ROLE u PASSWORD 'a' 'hunter2'",
    ]
    with w.connect(server, application_name="typing") as wire:
        for sql in statements:
            assert "hunter2" not in str(wire.query(sql)), sql
            shown = server.query("SELECT query FROM pg_stat_activity WHERE state = 'idle'")
            assert "********" in str(shown) and "hunter2" not in str(shown), sql
    assert "hunter2" not in server.log()


def test_activity_shows_each_role_only_its_own_sessions(server, dashboard):
    sql = "SELECT usename, state, query, client_addr FROM pg_stat_activity WHERE pid = %s"
    with server.connect() as other:
        pid = other.info.backend_pid
        other.execute("BEGIN")
        shown = ("freshet", "idle in transaction", "BEGIN", "127.0.0.1")
        assert server.query(sql, [pid]) == [shown]
        hidden = ("freshet", None, "<insufficient privilege>", None)
        assert dashboard.execute(sql, [pid]).fetchall() == [hidden]
    own = dashboard.execute(sql, [dashboard.info.backend_pid]).fetchone()
    assert own[:2] == ("dashboard", "active") and "pg_stat_activity" in own[2]
    wait_for(lambda: not server.query(sql, [pid]))


def test_sessions_are_cancelled_and_ended_only_by_their_role_or_a_superuser(server, dashboard):
    server.execute("CREATE USER stranger")
    pid = dashboard.info.backend_pid
    with server.connect(user="stranger") as stranger, server.connect() as superuser:
        for function in ("pg_cancel_backend", "pg_terminate_backend"):
            for target in (pid, superuser.info.backend_pid):
                with pytest.raises(errors.InsufficientPrivilege):
                    stranger.execute(f"SELECT {function}(%s)", [target])
    with ThreadPoolExecutor() as pool, server.connect(user="dashboard") as twin:
        running = pool.submit(dashboard.execute, "SUBSCRIBE totals")
        wait_for(lambda: server.query("SELECT FROM pg_stat_activity WHERE query ^@ 'SUBSCRIBE'"))
        assert twin.execute("SELECT pg_cancel_backend(%s)", [pid]).fetchone() == (True,)
        assert isinstance(running.exception(TIMEOUT), errors.QueryCanceled)
    with w.connect(server, user="dashboard", application_name="idler") as wire:
        sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s"
        assert server.query(sql, ["idler"]) == [(True,)]
        assert wire.read_to_end().error["C"] == "57P01"
    assert dashboard.execute("SELECT 1").fetchone() == (1,)
