"""What the sinks and the PostgreSQL sources of a restored backup do: docs/backup.md."""

import pytest

from directories import back_up, running
from harness import wait_for
from kafka_sinks import (
    UPSERT,
    create_sink,
    create_table,
    ids,
)
from postgres_cdc import assert_same, follow, slots
from sink_status import wait_for_error, wait_until_idle
from sink_targets import PostgresTarget, Receiver, SqliteTarget

BEHIND = "holds changes that this server does not have"


@pytest.mark.usefixtures("kafka_connection")
def test_exactly_once_sinks_go_on_only_from_a_copy_that_has_all_they_wrote(server, kafka, postgres):
    create_table(server)
    target = PostgresTarget(server, postgres)
    topic = create_sink(server, "t")
    server.execute(f"CREATE SINK rows FROM t {target.into()} KEY (id)")
    sqlite = SqliteTarget(server.data_dir.parent / "target.sqlite")
    server.execute(f"CREATE SINK file FROM t {sqlite.into()} KEY (id)")
    stale = back_up(server, "stale")
    server.execute("INSERT INTO t VALUES (1, '')")
    current = back_up(server, "current")  # Whether or not the sinks have written that row.
    wait_until_idle(server, "out")
    for table in (target, sqlite):
        table.wait_for_rows([(0, ""), (1, "")])
    server.stop()
    with running(stale):
        stale.execute("INSERT INTO t VALUES (1, ''), (9, '')")
        wait_for_error(stale, "out", BEHIND)
        for name in ("rows", "file"):
            wait_for_error(stale, name, BEHIND)
    with running(current):
        current.execute("INSERT INTO t VALUES (2, '')")
        wait_until_idle(current, "out")
        for table in (target, sqlite):
            table.wait_for_rows([(0, ""), (1, ""), (2, "")])
    assert ids(kafka, topic) == [0, 1, 2]


@pytest.mark.usefixtures("kafka_connection")
def test_sinks_that_cannot_ask_their_target_send_nothing(server, kafka):
    create_table(server)
    with Receiver().listening() as receiver:
        hook = f"CREATE SINK hook FROM t INTO WEBHOOK (URL '{receiver.url}')"
        server.execute(hook)
        topic = create_sink(server, "t", f"{UPSERT} WITH (DELIVERY = 'at least once')")
        wait_until_idle(server, "out")
        wait_until_idle(server, "hook")
        with running(back_up(server)) as copy:
            copy.execute("INSERT INTO t VALUES (1, '')")
            copy.crash_and_restart()
            for name in ("out", "hook"):
                wait_for_error(copy, name, "restored from a backup")
            assert ids(kafka, topic) == [0] and len(receiver.requests) == 1
            receiver.requests.clear()
            copy.execute(f"DROP SINK hook; {hook}")
            receiver.wait_for_rows(["id"], [(0,), (1,)])


@pytest.fixture
def slot(server, postgres):
    postgres.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION pub FOR TABLE t")
    postgres.execute("INSERT INTO t VALUES (1)")
    follow(server, postgres)
    return slots(postgres)[0]


def advance(server, postgres, slot):
    postgres.execute("INSERT INTO t VALUES (2)")
    ((end,),) = postgres.query("SELECT pg_current_wal_lsn()::text")
    assert_same(server, postgres, "SELECT * FROM t")
    sql = "SELECT FROM pg_replication_slots WHERE slot_name = %s AND confirmed_flush_lsn >= %s"
    wait_for(lambda: postgres.query(sql, [slot, end]))


def test_a_slot_that_moved_on_stalls_the_copy_until_a_saved_one_is_put_back(server, postgres, slot):
    postgres.execute(f"SELECT pg_copy_logical_replication_slot('{slot}', '{slot}_saved')")
    copy = back_up(server)
    advance(server, postgres, slot)
    server.stop()
    with running(copy):
        copy.wait_for_source("pg", "stalled", "has moved past")
        assert copy.query("SELECT * FROM t") == [(1,)]
    postgres.execute(f"SELECT pg_drop_replication_slot('{slot}')")
    postgres.execute(f"SELECT pg_copy_logical_replication_slot('{slot}_saved', '{slot}')")
    postgres.execute(f"SELECT pg_drop_replication_slot('{slot}_saved')")
    postgres.execute("INSERT INTO t VALUES (3)")
    with running(copy):
        assert copy.query_recent("SELECT * FROM t ORDER BY 1") == [(1,), (2,), (3,)]
        copy.execute("DROP SOURCE pg CASCADE")
    assert slots(postgres) == []


def test_a_source_that_was_paused_for_the_backup_resumes_in_the_copy(server, postgres, slot):
    server.execute("ALTER SOURCE pg PAUSE")
    copy = back_up(server)
    postgres.execute("INSERT INTO t VALUES (2)")
    with running(copy):
        copy.execute("ALTER SOURCE pg RESUME")
        assert copy.query_recent("SELECT * FROM t ORDER BY 1") == [(1,), (2,)]
        copy.execute("DROP SOURCE pg CASCADE")


def test_a_copy_leaves_the_slot_to_an_original_that_is_reading_it(server, postgres, slot):
    warnings = []
    with running(back_up(server)) as copy, copy.connect() as connection:
        connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        connection.execute("DROP SOURCE pg CASCADE")
    assert any("may have left its replication slot" in warning for warning in warnings)
    advance(server, postgres, slot)
    server.execute("DROP SOURCE pg CASCADE")
