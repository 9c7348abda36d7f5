"""Damage in a data directory, as `freshet check` and a server see it; and `freshet compact`."""

import json
import os
import re
import shutil
import subprocess

import psycopg
import pytest

from directories import contents, failed_start, flip, freshet
from harness import BINARY

PADDING = "repeat('-', 5000)"


@pytest.fixture
def crashed(server):
    """Killed, with a checkpoint, and more rows and definitions after it."""
    server.execute(f"""CREATE TABLE other AS SELECT 1; CREATE TABLE t (v text);
                       INSERT INTO t VALUES ('a'), ('m' || {PADDING} || 'stored' || 'row'), ('z');
                       COMMENT ON TABLE t IS 'first remark'""")
    server.restart()
    server.execute("INSERT INTO other VALUES (2); CREATE TABLE u AS SELECT 'logged' || 'row'")
    server.execute("COMMENT ON TABLE other IS 'second remark'")
    server.execute("CREATE VIEW w AS SELECT 1")
    server.execute("INSERT INTO u VALUES ('last' || 'row')")
    server.kill()
    return server


def segment(server):
    (path,) = (server.data_dir / "log").iterdir()
    return path


def check(server, status):
    """It must change nothing."""
    before = contents(server.data_dir)
    printed = freshet("check", server.data_dir, status=status)
    assert contents(server.data_dir) == before
    return printed


def test_only_a_stopped_directory_is_checked(crashed, tmp_path):
    assert "is sound: 4 objects" in check(crashed, 0)
    crashed.start()
    for command in ("check", "compact"):
        assert "already in use" in freshet(command, crashed.data_dir, status=1)
        assert "No such file" in freshet(command, tmp_path / "none", status=1)
    assert not (tmp_path / "none").exists()
    crashed.stop()
    assert "0 log records" in check(crashed, 0)


def test_a_torn_tail_is_no_damage(crashed):
    path = segment(crashed)
    os.truncate(path, path.read_bytes().index(b"lastrow"))
    assert "warning: the log ends with an unfinished record" in check(crashed, 0)
    crashed.start()
    assert "cutting an unfinished record" in crashed.log()
    assert crashed.query("SELECT * FROM u") == [("loggedrow",)]


def test_a_damaged_block_is_named_and_never_served(crashed):
    flip(crashed.data_dir / "blocks.lmdb", "storedrow")
    printed = check(crashed, 1)
    assert "block 0 of run" in printed and 'table "t"' in printed
    before = contents(crashed.data_dir)
    assert 'table "t"' in freshet("compact", crashed.data_dir, status=1)
    assert contents(crashed.data_dir) == before
    crashed.start()
    with pytest.raises(psycopg.errors.DataCorrupted, match="block 0 of run"):
        crashed.query("SELECT * FROM t")
    assert crashed.query("SELECT * FROM other ORDER BY 1") == [(1,), (2,)]


def damage_manifest(server):
    """Its key is twelve zero bytes, after that size. A checksum and a length come before it."""
    path, key = server.data_dir / "blocks.lmdb", b"\x0c\x00" + bytes(12)
    first, *rest = path.read_bytes().split(key)
    changed = (
        part[:17] + bytes([part[17] ^ 1]) + part[18:] if any(part[:8]) else part for part in rest
    )
    path.write_bytes(key.join([first, *changed]))


def damage_catalog(server, text):
    """A clean stop empties SQLite's journal, which has newer copies of some pages."""
    server.start()
    server.stop()
    flip(file(server, "catalog.sqlite"), text)


def cut(path, fraction):
    os.truncate(path, int(path.stat().st_size * fraction))


def file(server, name):
    return server.data_dir / name


DAMAGE = {
    r"the log .* is damaged at byte \d+": lambda s: flip(segment(s), "loggedrow"),
    r"the log .*\.log\" is missing": lambda s: segment(s).unlink(),
    r"the log .*log.* is missing": lambda s: shutil.rmtree(file(s, "log")),
    "the log has lost its end": lambda s: cut(segment(s), 0),
    "manifest is damaged": damage_manifest,
    r"block store .* is damaged at page \d+": lambda s: cut(file(s, "blocks.lmdb"), 0.5),
    'blocks.lmdb" is missing': lambda s: file(s, "blocks.lmdb").unlink(),
    "catalog file fails its checksum": lambda s: damage_catalog(s, "first remark"),
    "catalog file is missing or": lambda s: flip(file(s, "catalog.sqlite-wal"), "second remark"),
    "catalog file is damaged": lambda s: damage_catalog(s, "PRIMARY KEY"),
    'catalog.sqlite" is missing': lambda s: file(s, "catalog.sqlite").unlink(),
    'format" is damaged': lambda s: flip(file(s, "format"), "freshet"),
    'format" is (missing|damaged)': lambda s: cut(file(s, "format"), 0),
}


def test_damage_is_named_and_stops_the_start(crashed, tmp_path):
    whole = shutil.copytree(crashed.data_dir, tmp_path / "whole")
    for expected, damage in DAMAGE.items():
        shutil.rmtree(crashed.data_dir)
        shutil.copytree(whole, crashed.data_dir)
        damage(crashed)
        assert re.search(expected, check(crashed, 1))
        refusal = json.loads(failed_start(crashed, "--log-format", "json").splitlines()[-1])
        assert re.search(expected, refusal["message"]) and refusal["sqlstate"] == "XX001"


def test_a_log_that_is_lost_before_the_first_checkpoint_is_noticed(server):
    server.execute("CREATE TABLE t AS SELECT 1")
    server.kill()
    segment(server).unlink()
    assert "is missing" in check(server, 1)
    assert "is missing" in failed_start(server)


def test_a_log_that_lacks_only_the_last_definition_is_warned_of(server):
    """An unfinished commit looks the same, so the server starts."""
    warning = "the log lacks the catalog's last change"
    server.restart()
    server.execute("CREATE TABLE t AS SELECT 1")
    server.kill()
    assert "warning" not in check(server, 0) and warning not in server.log()
    cut(segment(server), 0)
    printed = check(server, 0)
    assert f"warning: {warning}" in printed and "is sound" not in printed
    server.start()
    assert warning in server.log()


def test_a_newer_format_is_refused_untouched(crashed):
    file(crashed, "format").write_text("freshet 2\n")
    file(crashed, "blocks.lmdb").rename(file(crashed, "blocks.new"))
    before = contents(crashed.data_dir)
    refusals = [freshet(command, crashed.data_dir, status=1) for command in ("check", "compact")]
    for refusal in [*refusals, failed_start(crashed)]:
        assert "format that this version cannot read" in refusal
    assert contents(crashed.data_dir) == before


def test_compacting_gives_space_back_and_survives_being_killed(server):
    wide = "SELECT i, repeat('x', 10000) AS filler FROM generate_series(1, {}) i"
    server.execute(
        f"CREATE TABLE gone AS {wide.format(2000)}; CREATE TABLE t AS {wide.format(500)}"
    )
    for statement in ("CHECKPOINT", "DROP TABLE gone", "CHECKPOINT", "DELETE FROM t WHERE i = 1"):
        server.execute(statement)
    server.kill()
    store, partial = file(server, "blocks.lmdb"), file(server, "blocks.lmdb.new")
    before = store.stat().st_size
    with subprocess.Popen([BINARY, "compact", server.data_dir], stdout=subprocess.PIPE) as process:
        while not partial.exists() and process.poll() is None:
            pass
        process.kill()
    check(server, 0)
    partial.write_text("what a power cut might leave")
    freshet("compact", server.data_dir)
    assert store.stat().st_size < before / 4 and not partial.exists()
    check(server, 0)
    server.start()
    server.execute("INSERT INTO t VALUES (1000, '')")
    server.restart()
    expected = (500, 500 * 501 // 2 - 1 + 1000, 499 * 10000)
    assert server.query("SELECT count(*), sum(i), sum(length(filler)) FROM t") == [expected]
