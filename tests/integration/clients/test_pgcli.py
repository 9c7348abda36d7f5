"""pgcli, driven below its prompt: its executor, its backslash commands and its completer."""

import pytest
from pgcli.completion_refresher import CompletionRefresher
from pgcli.pgcompleter import PGCompleter
from pgcli.pgexecute import PGExecute
from pgspecial import PGSpecial
from prompt_toolkit.document import Document


@pytest.fixture
def executor(shop):
    executor = PGExecute(dsn=shop.url)
    yield executor
    executor.conn.close()


def run(executor, text):
    """Returns the rows and the status text."""
    ((_, rows, _, status, *_),) = executor.run(text, PGSpecial())
    return list(map(tuple, rows)), status


def test_queries_and_backslash_commands(executor):
    assert run(executor, "SELECT * FROM revenue ORDER BY 1") == (
        [("north", 2, pytest.approx(30.5)), ("south", 1, pytest.approx(5.25))],
        "SELECT 2",
    )
    for command, names in [
        (r"\dt", ["customers", "notes", "orders", "samples"]),
        (r"\dv", ["big_orders"]),
        (r"\dm", ["revenue"]),
        (r"\di orders*", ["orders_by_customer", "orders_pkey"]),
    ]:
        assert [row[1] for row in run(executor, command)[0]] == names
    rows, status = run(executor, r"\d orders")
    assert rows == [
        ("id", "bigint", " not null"),
        ("customer_id", "integer", " not null"),
        ("amount", "numeric(12,2)", ""),
        ("placed_at", "timestamp with time zone", ""),
    ]
    assert '"orders_pkey" PRIMARY KEY, btree (id)' in status
    assert [row[0] for row in run(executor, r"\d+ revenue")[0]] == ["region", "orders", "total"]


def test_completion(executor):
    completer = PGCompleter(smart_completion=True, pgspecial=PGSpecial())
    for refresh in CompletionRefresher.refreshers.values():
        refresh(completer, executor)

    def complete(before, after=""):
        document = Document(before + after, len(before))
        return sorted(completion.text for completion in completer.get_completions(document, None))

    assert complete("SELECT * FROM public.reve") == ["revenue"]
    assert complete("SELECT r.", " FROM revenue r") == ["orders", "region", "total"]
    assert complete("SELECT b.", " FROM big_orders b") == ["amount", "id"]
    assert executor.dbname in complete(r"\c ")
