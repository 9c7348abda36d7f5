"""A source that keeps no rows logs only the columns that are read, and recovery misses none."""

import json
from concurrent.futures import ThreadPoolExecutor

from held_disk import hold_next_sync
from sink_targets import Receiver
from web_client import request

SOURCE = """CREATE SOURCE hook (a int, b int, c int, note text) FROM WEBHOOK BODY FORMAT JSON
            WITH (RETAIN ROWS FOR '0'{});
            CREATE MATERIALIZED VIEW of_a AS SELECT sum(a) FROM hook"""


def post(server, n, note="unread"):
    body = json.dumps({"a": n, "b": 10 * n, "c": 100 * n, "note": note})
    assert request(server, "/api/webhook/freshet/public/hook", body) == (200, "")


def logged(server):
    return b"".join(path.read_bytes() for path in (server.data_dir / "log").iterdir())


def test_views_that_come_and_change_get_their_columns(server):
    server.execute(SOURCE.format(""))
    post(server, 1)
    server.execute("CREATE MATERIALIZED VIEW of_b AS SELECT sum(b) FROM hook")
    post(server, 2)
    server.crash_and_restart()
    server.execute("""CREATE OR REPLACE MATERIALIZED VIEW of_b WITH (ALLOW PARTIAL HISTORY)
                      AS SELECT sum(b + c) FROM hook""")
    post(server, 4)
    assert b"unread" not in logged(server)
    server.crash_and_restart()
    assert server.query("SELECT * FROM of_a, of_b") == [(7, 440)]


def test_a_view_that_awaits_its_commit_reads_columns_that_are_yet_to_come(
    server, tmp_path, monkeypatch
):
    server.execute(SOURCE.format(""))
    gate = hold_next_sync(server, "blocks.lmdb", tmp_path, monkeypatch)
    widen = "".join(f"ALTER SOURCE hook ADD COLUMN new{i} int;" for i in range(20))
    view = "CREATE MATERIALIZED VIEW wide AS SELECT sum(b), count(new19) FROM hook"
    with ThreadPoolExecutor() as pool:
        change = pool.submit(server.execute, widen + view)
        with gate.open("wb"):
            post(server, 1)
        change.result()
    assert b"unread" in logged(server)
    server.crash_and_restart()
    assert server.query("TABLE wide") == [(10, 0)]


def test_a_subscriber_gets_the_columns_that_the_log_lacks(server):
    server.execute(SOURCE.format(""))
    with server.connect(autocommit=False) as reader:
        reader.execute("DECLARE c CURSOR FOR SUBSCRIBE hook WITH (PROGRESS)")
        reader.execute("FETCH 1 c")
        post(server, 1)
        while (row := reader.execute("FETCH 1 c").fetchone())[1]:
            pass
    assert row[3:] == (1, 10, 100, "unread")


def test_history_has_every_column(server):
    server.execute(SOURCE.format(", RETAIN HISTORY FOR '1 hour'"))
    post(server, 1, "remembered")
    assert b"remembered" in logged(server)


def test_a_sink_recovers_its_backlog(server):
    receiver = Receiver()
    server.execute(SOURCE.format(""))
    server.execute(f"CREATE SINK s FROM hook INTO WEBHOOK (URL '{receiver.url}')")
    post(server, 1)
    server.crash_and_restart()
    with receiver.listening():
        receiver.wait_for_rows(["c", "note"], [(100, "unread")])


def test_what_a_suspended_view_would_read_is_logged(server):
    server.execute(SOURCE.format(""))
    server.restart("--suspend-view", "of_a")
    post(server, 1)
    assert b"unread" in logged(server)
