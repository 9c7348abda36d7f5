"""pgcli: the program, and below its prompt the completer."""

import contextlib
import csv
import sys
from pathlib import Path

from pgcli.completion_refresher import CompletionRefresher
from pgcli.pgcompleter import PGCompleter
from pgcli.pgexecute import PGExecute
from pgspecial import PGSpecial
from prompt_toolkit.document import Document

from programs import run

PGCLI = Path(sys.executable).with_name("pgcli")


def test_queries_and_backslash_commands(shop, tmp_path):
    commands = [r"\T csv", "SELECT * FROM revenue", r"\dt", r"\dv", r"\dm", r"\di orders*"]
    commands += [r"\d orders", r"\d+ revenue"]
    options = [f"--command={command}" for command in commands]
    output = run(PGCLI, shop.url, *options, XDG_CONFIG_HOME=tmp_path)
    rows = list(csv.reader(output.splitlines()))
    assert ["north", "2", "30.50"] in rows and ["south", "1", "5.25"] in rows
    assert [row[1:3] for row in rows if row[:1] == ["public"]] == [
        *([name, "table"] for name in ["customers", "notes", "orders", "samples"]),
        ["big_orders", "view"],
        ["revenue", "materialized view"],
        ["orders_by_customer", "index"],
        ["orders_pkey", "index"],
    ]
    start = rows.index(["Column", "Type", "Modifiers"]) + 1
    assert rows[start : start + 4] == [
        ["id", "bigint", " not null"],
        ["customer_id", "integer", " not null"],
        ["amount", "numeric(12,2)", ""],
        ["placed_at", "timestamp with time zone", ""],
    ]
    assert '"orders_pkey" PRIMARY KEY, btree (id)' in output
    assert ["region", "character varying(10)", "", "extended"] in [row[:4] for row in rows]


def test_completion(shop):
    completer = PGCompleter(smart_completion=True, pgspecial=PGSpecial())
    executor = PGExecute(dsn=shop.url)
    with contextlib.closing(executor.conn):
        for refresh in CompletionRefresher.refreshers.values():
            refresh(completer, executor)

    def complete(before, after=""):
        document = Document(before + after, len(before))
        return sorted(completion.text for completion in completer.get_completions(document, None))

    assert complete("SELECT * FROM public.reve") == ["revenue"]
    assert complete("SELECT r.", " FROM revenue r") == ["orders", "region", "total"]
    assert complete("SELECT b.", " FROM big_orders b") == ["amount", "id"]
    assert executor.dbname in complete(r"\c ")
