"""Ticks and backlogs that are larger than memory."""

from pathlib import Path

import pytest

from sink_status import wait_for_error, wait_until_idle
from sink_targets import SqliteTarget

ROWS = 40_000
WIDTH = 2048  # With ROWS, more than is sorted in memory.


def private_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) >> 10


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        (
            "ENVELOPE DEBEZIUM (KEY (id))",
            [("upsert", i, 0, "x", 1, "x") for i in range(ROWS)],
        ),
        (
            "WITHIN TIMESTAMP ORDER BY id DESC, mz_diff DESC",
            [(diff, i, n, "x") for i in reversed(range(ROWS)) for diff, n in [(1, 1), (-1, 0)]],
        ),
    ],
    ids=["envelope", "order"],
)
def test_a_tick_that_spills_keeps_its_order(server, clause, expected):
    server.execute(f"""
        CREATE TABLE t (id int, n int, filler text);
        INSERT INTO t SELECT i, 0, repeat('x', {WIDTH}) FROM generate_series(0, {ROWS - 1}) i""")
    rows = []
    with server.connect() as connection:
        connection.execute(
            f"BEGIN; DECLARE c CURSOR FOR SUBSCRIBE t {clause} WITH (SNAPSHOT false)"
        )
        server.execute("UPDATE t SET n = 1")
        while len(rows) < len(expected):
            fetched = connection.execute("FETCH 2000 c").fetchall()
            rows += [tuple("x" if v == "x" * WIDTH else v for v in row[1:]) for row in fetched]
    assert rows == expected


@pytest.mark.parametrize(
    ("bad", "error", "status"), [(-1, "positive", "stalled"), (-2, "division by zero", "paused")]
)
def test_a_backlog_goes_to_disk_and_its_space_is_reused(server, tmp_path, bad, error, status):
    server.restart("--memory", "32MB")
    target = SqliteTarget(tmp_path / "out.db")
    target.execute("CREATE TABLE out (id int, n int CONSTRAINT positive CHECK (n >= 0), f text)")
    server.execute(f"""
        CREATE TABLE t (id int PRIMARY KEY, n int, f text);
        INSERT INTO t SELECT i, 0, repeat('x', 1000) FROM generate_series(1, 1000) i;
        CREATE VIEW v AS SELECT * FROM t WHERE 1 / (n + 2) < 2;
        CREATE SINK s FROM v {target.into()} KEY (id)""")
    updates, sizes = 250, []  # Of 2 MB each.
    for outage in range(1, 4):
        server.execute(f"INSERT INTO t VALUES (0, {bad}, '')")
        wait_for_error(server, "s", error, status)
        for _ in range(updates):
            server.execute("UPDATE t SET n = n + 1 WHERE id > 0")
            assert private_mb(server) < 250
        server.execute("DELETE FROM t WHERE id = 0")
        wait_until_idle(server, "s")
        assert target.query("SELECT n, count(*) FROM out GROUP BY n") == [(outage * updates, 1000)]
        server.execute("CHECKPOINT")
        sizes.append((server.data_dir / "blocks.lmdb").stat().st_size)
    assert sizes[-1] < 2 * sizes[0]
