"""pgbench with custom scripts."""

import pytest

from programs import run

TRANSFER = r"""
\set source random(1, 5)
\set target random(6, 10)
\set amount random(1, 9)
BEGIN;
UPDATE accounts SET balance = balance - :amount WHERE id = :source
    RETURNING :amount::int AS taken \gset
UPDATE accounts SET balance = balance + :taken WHERE id = :target;
INSERT INTO transfers VALUES (:client_id, :taken);
END;
"""

PIPELINE = r"""
\startpipeline
INSERT INTO notes (body) VALUES ('first');
INSERT INTO notes (body) VALUES ('second');
\endpipeline
"""


def pgbench(database, tmp_path, script, mode):
    """Runs the script 20 times on each of 3 connections."""
    path = tmp_path / "script.sql"
    path.write_text(script)
    report = run("pgbench", "-n", "-c3", "-t20", "-M", mode, "-f", path, database.url)
    assert "actually processed: 60/60" in report


@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
def test_transfers_add_up(either, tmp_path, mode):
    either.execute("""
        CREATE TABLE accounts (id int PRIMARY KEY, balance int);
        CREATE TABLE transfers (client int, amount int);
        INSERT INTO accounts SELECT generate_series(1, 10), 0""")
    pgbench(either, tmp_path, TRANSFER, mode)
    ((count, moved),) = either.query("SELECT count(*), sum(amount) FROM transfers")
    assert count == 60
    balances = either.query("SELECT sum(balance) FROM accounts GROUP BY id > 5 ORDER BY 1")
    assert balances == [(-moved,), (moved,)]


def test_a_pipeline(shop, tmp_path):
    pgbench(shop, tmp_path, PIPELINE, "prepared")
    counts = shop.query("SELECT body, count(DISTINCT id) FROM notes GROUP BY 1 ORDER BY 1")
    assert counts == [("first", 60), ("second", 60)]
