"""Work that would never end, or would take all the memory, stops and harms nothing else."""

import contextlib
import signal

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import ExecStatus

from harness import TIMEOUT, wait_for

SMALL = ("--memory", "16MB", "--memory-limit", "96MB")
HUGE = "generate_series(1, 1e15::int8)"

ENDLESS = {
    "series": f"SELECT count(*) FROM {HUGE}",
    "cross join": "SELECT count(*) FROM k a, k b, k c, k d WHERE a.i + b.i + c.i + d.i < 0",
    "recursion": """WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r
        WHERE (SELECT count(*) FROM generate_series(n, 1000000)) > 0) SELECT count(*) FROM r""",
    "one batch": "SELECT count(*) FROM k WHERE length(factorial(31000 + i)::text) < 0",
}

GREEDY = {
    "groups": f"SELECT count(*) FROM (SELECT g FROM {HUGE} g GROUP BY g) s",
    "one group": "SELECT mode() WITHIN GROUP (ORDER BY a.i * 1000 + b.i) FROM k a, k b",
    "window frames": """SELECT count(s) FROM (SELECT string_agg(repeat(i::text, 3000), '')
        OVER (ORDER BY i) s FROM k) frames""",
    "values": "SELECT max(octet_length(repeat(repeat(i::text, 1000), 1000))) FROM k",
    "one shared value": "SELECT repeat(repeat('x', 1000), 1000), i FROM k ORDER BY -i",
    "doubling": """WITH RECURSIVE r (s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r)
        SELECT count(*) FROM r""",
    "returning": f"INSERT INTO k SELECT 1 FROM {HUGE} RETURNING *",
    "parsing": "SELECT 1 IN (" + "1," * 1000000 + "1)",
}


@pytest.fixture
def keys(server):
    server.execute("CREATE TABLE k AS SELECT i FROM generate_series(1, 1000) i")


@contextlib.contextmanager
def running(server, sql):
    """Yields a connection once the server is at work on its statement."""
    with contextlib.closing(server.connect()) as connection:
        connection.pgconn.send_query(sql.encode())
        state = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND state = 'active'"
        wait_for(lambda: server.query(state, [connection.info.backend_pid]))
        yield connection


def outcome(connection):
    """The statement's SQLSTATE, or None if it succeeded."""
    pgconn = connection.pgconn
    wait_for(lambda: pgconn.consume_input() or not pgconn.is_busy())
    result = pgconn.get_result()
    while pgconn.get_result():
        pass
    return (
        result.error_field(ord("C")).decode() if result.status == ExecStatus.FATAL_ERROR else None
    )


def as_backfill(query):
    return f"CREATE MATERIALIZED VIEW v AS {query}"


# Arguments that are quick to make, and a call that takes minutes over them.
QUADRATIC = {
    "array &&": "array_fill(1, ARRAY[300000]) && array_fill(2, ARRAY[300000])",
    "array @>": "array_fill(1, ARRAY[300000]) || 2 @> array_fill(2, ARRAY[300000])",
    "jsonb @>": """('[' || repeat('1,', 200000) || '2]')::jsonb
        @> ('[' || repeat('2,', 200000) || '2]')::jsonb""",
    "jsonb ?|": "('[' || repeat('1,', 200000) || '1]')::jsonb ?| array_fill(text 'a', '{200000}')",
    "jsonb -": """('[' || repeat('"b",', 200000) || '1]')::jsonb
        - array_fill(text 'a', '{200000}')""",
    "json #>": """(repeat('[', 2000) || repeat('1,', 500000) || '1' || repeat(']', 2000))::json
        #> array_fill(text '0', '{2000}')""",
    "like": "repeat('a', 2000000) LIKE '%' || repeat('a', 1000000) || 'b'",
    "regex states": "repeat('a', 2000) || 'cb' ~ '(a{1,50}){1,50}b'",
    "regex searches": "regexp_count(repeat('a', 300000), 'a*b|a')",
    "regex split": "regexp_split_to_array(repeat('a', 300000), 'a*b|a')",
    "regex starts": "repeat('a', 2000000) ~ '(?=a*b)'",
    "regex literal": "repeat('a', 4000000) ~ (repeat('a', 20000) || '[bc]')",
    "ltrim": "ltrim(repeat('a', 4000000), repeat('b', 4000000) || 'a')",
    "rtrim": "rtrim(repeat('a', 4000000), repeat('b', 4000000) || 'a')",
    "translate": "translate(repeat('a', 4000000), repeat('b', 4000000), '')",
}


def test_one_long_call_can_be_stopped(server):
    for name, call in QUADRATIC.items():
        with contextlib.closing(server.connect()) as connection:
            connection.execute("SET statement_timeout = 200")
            connection.pgconn.send_query(f"SELECT {call}".encode())
            assert outcome(connection) == "57014", name


def test_everyday_patterns_work_on_large_texts(server):
    assert server.query(
        r"""SELECT regexp_count(t, '\w+@\w+'), regexp_count(t, 'to|to b'),
            t ~ '.*x.*', t ~ '[^#]+[#%]',
            length(regexp_replace(t, '(\w+)@(ex|example)', '\2', 'g')), regexp_count(t, '(?<=@)e')
        FROM repeat('to bob@example ', 20000) t"""
    ) == [(20000, 20000, True, False, 11 * 20000, 20000)]


def test_normalize_refuses_a_long_run_of_marks(server):
    marks = "SELECT length(normalize('x' || repeat(chr(769) || chr(790), {})))"
    assert server.query(marks.format(500)) == [(1001,)]
    with pytest.raises(errors.ProgramLimitExceeded, match="combining marks"):
        server.query(marks.format(2300))


@pytest.mark.parametrize("wrap", [str, as_backfill], ids=["query", "backfill"])
def test_endless_statements_can_be_stopped(server, keys, wrap):
    for name, query in ENDLESS.items():
        with running(server, wrap(query)) as connection:
            connection.cancel_safe()
            assert outcome(connection) == "57014", name
            connection.execute("SET statement_timeout = 30")
            with pytest.raises(errors.QueryCanceled, match="statement timeout"):
                connection.execute(wrap(query))
    assert server.query("SELECT name FROM freshet_catalog.views") == []


def test_endless_statements_end_with_their_client_or_the_server(server, keys):
    query = ENDLESS["cross join"]
    with running(server, query), running(server, as_backfill(query)):
        pass
    wait_for(lambda: server.client_count() == 0)
    with running(server, query) as reader, running(server, as_backfill(query)) as creator:
        server.restart()
        for connection in (reader, creator):
            connection.pgconn.consume_input()
            assert connection.pgconn.get_result().error_field(ord("C")) == b"57P01"
    assert server.query("SELECT name FROM freshet_catalog.views") == []


def test_a_statement_has_a_third_of_the_memory_limit(server, keys):
    server.restart(*SMALL)
    with server.connect() as connection:
        for name, sql in GREEDY.items():
            with pytest.raises(errors.OutOfMemory, match="needs more than 32 MB"):
                connection.execute(sql)
                pytest.fail(name)
        with pytest.raises(errors.OutOfMemory):
            connection.execute(as_backfill(GREEDY["one group"]))
        fits = "SELECT count(*) FROM (SELECT g FROM generate_series(1, 50000) g GROUP BY g) s"
        assert connection.execute(fits).fetchall() == [(50000,)]
        # Far more than the limit passes through, a little at a time.
        streams = """SELECT sum(octet_length(repeat(repeat('x', 1000), 4 + g % 2)))
            FROM generate_series(1, 50000) g"""
        assert connection.execute(streams).fetchall() == [(50000 * 4500,)]


def test_statements_together_have_the_memory_limit(server):
    server.restart(*SMALL)
    holds_16_mb = "SELECT DISTINCT repeat('x', 1000) || g FROM generate_series(1, 16000) g"
    with server.connect() as connection:
        with pytest.raises(errors.OutOfMemory, match="the server has used its 96 MB"):
            for held in range(7):
                connection.execute(f"DECLARE c{held} CURSOR WITH HOLD FOR {holds_16_mb}")
                connection.execute(f"FETCH 1 c{held}")
        assert held >= 2
        connection.execute("CLOSE ALL")
        assert connection.execute(f"SELECT count(*) FROM ({holds_16_mb}) s").fetchone() == (16000,)


# A tick's record is logged after its views have run if it is small, and beside them if it is large.
FILLERS = pytest.mark.parametrize("filler", [1, 100000], ids=["small", "large"])
COUNTS = "SELECT count(*) FROM t, generate_series(1, n)"
GROUPS = "SELECT count(*) FROM (SELECT DISTINCT g FROM t, generate_series(1, n) g) s"


def create_views(server, query):
    server.execute(
        f"""CREATE TABLE t (n int8, filler text);
        CREATE MATERIALIZED VIEW wild AS {query};
        CREATE MATERIALIZED VIEW above AS SELECT * FROM wild;
        CREATE MATERIALIZED VIEW fine AS SELECT count(*) FROM t;
        INSERT INTO t VALUES (3, '')"""
    )
    assert server.query("SELECT * FROM above") == [(3,)]


def poison(filler):
    return f"INSERT INTO t VALUES (1e15, repeat('x', {filler}))"


@contextlib.contextmanager
def held_up_writer(server, filler):
    with running(server, poison(filler)) as writer:
        busy = "SELECT name FROM freshet_catalog.views WHERE busy_seconds > 0.05"
        wait_for(lambda: server.query(busy) == [("wild",)])
        yield writer


def check_suspended_alone(server, error, reason):
    """Recovery has other limits and nobody to ask, so it must follow the log."""
    rows = 2
    for restart in (lambda: None, server.crash_and_restart, server.restart):
        restart()
        for view in ("wild", "above"):
            with pytest.raises(error, match=f'"wild" is suspended: {reason}'):
                server.query(f"SELECT * FROM {view}")
        assert server.query("SELECT * FROM fine") == [(rows,)]
        server.execute("INSERT INTO t VALUES (1, '')")
        rows += 1
    server.execute("DELETE FROM t WHERE n > 3")
    server.execute(f"CREATE OR REPLACE MATERIALIZED VIEW wild AS {COUNTS}")
    assert server.query("SELECT * FROM above") == [(6,)]


def test_a_view_that_outgrows_memory_is_suspended(server):
    create_views(server, GROUPS)
    server.restart(*SMALL)
    server.execute(poison(1))
    check_suspended_alone(server, errors.OutOfMemory, "one change needed more")


@FILLERS
def test_suspend_interrupts_a_tick(server, filler):
    create_views(server, COUNTS)
    with held_up_writer(server, filler) as writer:
        server.execute("ALTER MATERIALIZED VIEW wild SUSPEND")
        assert outcome(writer) is None
    check_suspended_alone(server, errors.ObjectNotInPrerequisiteState, "SUSPEND named it")


def test_recovery_repeats_a_suspension_that_no_checkpoint_has(server):
    create_views(server, COUNTS)
    server.execute("ALTER MATERIALIZED VIEW wild SUSPEND")
    server.execute(poison(1))
    check_suspended_alone(server, errors.ObjectNotInPrerequisiteState, "SUSPEND named it")


def test_the_view_timeout_ends_a_tick_that_recovery_repeats(server):
    create_views(server, COUNTS)
    with held_up_writer(server, 100000):
        wait_for(lambda: server.wal_bytes() > 100000)
        server.crash_and_restart("--view-timeout", "1")
    check_suspended_alone(server, errors.ProgramLimitExceeded, "one change took longer")


def test_drop_interrupts_a_tick(server):
    create_views(server, COUNTS)
    with held_up_writer(server, 1) as writer:
        server.execute("DROP MATERIALIZED VIEW wild CASCADE")
        assert outcome(writer) is None
    server.crash_and_restart()
    assert server.query("SELECT * FROM fine") == [(2,)]


def test_shutdown_leaves_an_endless_tick_uncommitted(server):
    create_views(server, COUNTS)
    with held_up_writer(server, 100000) as writer:
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(TIMEOUT) == 0
        with pytest.raises(psycopg.OperationalError):
            outcome(writer)
    server.process.stdout.close()
    server.process = None
    server.start()
    server.execute("INSERT INTO t VALUES (2, '')")
    server.crash_and_restart()
    assert server.query("SELECT * FROM above, fine") == [(5, 2)]
