"""Plays a scenario on both servers, and finds the queries on which they differ."""

import contextlib
import tempfile
from pathlib import Path
from typing import NamedTuple

import psycopg

from harness import Server

from .answers import ask, ask_until_error, connect, difference
from .marks import ORDERED, plain

MAX_ROWS = 1000
RESTARTS = {"RESTART": Server.restart, "CRASH": Server.crash_and_restart}


class Failure(NamedTuple):
    query: str  # Marked.
    stage: str
    kind: str
    details: str


def expected_answers(postgres, scenario, queries):
    """PostgreSQL's answers before each round and after the last. Leaves out the queries that it
    refuses, that take it long and that have many rows."""
    with connect(postgres) as writer, connect(postgres) as connection:
        writer.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        writer.execute(";".join(scenario.setup))
        connection.execute("SET jit = off; SET statement_timeout = '2s'")
        ask(connection, [f"PREPARE q{n} AS {plain(query)}" for n, query in enumerate(queries)])
        answers = {n: [] for n in range(len(queries))}
        for statements in [[], *scenario.rounds]:
            for statement in statements:
                if statement not in RESTARTS:
                    writer.execute(statement)
            results = ask(connection, [f"EXECUTE q{n}" for n in answers])
            answers = {
                n: [*earlier, answer]
                for (n, earlier), answer in zip(answers.items(), results, strict=True)
                if answer.error is None and len(answer.rows) <= MAX_ROWS
            }
    return {queries[n]: found for n, found in answers.items()}


class Trial:
    """One new server's attempt. A query drops out at its first failure."""

    def __init__(self, server, expected):
        self.server = server
        self.expected = expected
        self.views = {query: f"v{n}" for n, query in enumerate(expected)}
        self.failures = []
        self.stage = "query"
        self.connection = connect(server)

    def fail(self, query, kind, details):
        self.failures.append(Failure(query, self.stage, kind, details))
        del self.views[query]

    def compare(self, round, sql_of):
        statements = [sql_of(query) for query in self.views]
        answers = ask(self.connection, statements)
        for query, sql, answer in zip(list(self.views), statements, answers, strict=True):
            if found := difference(self.expected[query][round], answer, sql.endswith(ORDERED)):
                self.fail(query, *found)

    def definition(self, query):
        columns = ", ".join(f"c{n}" for n in range(len(self.expected[query][0].types)))
        return f"CREATE MATERIALIZED VIEW {self.views[query]} ({columns}) AS {plain(query)}"

    def create_views(self):
        while queries := list(self.views):
            answers = ask_until_error(self.connection, list(map(self.definition, queries)))
            if answers[-1].error is None:
                return
            self.fail(queries[len(answers) - 1], f"error: {answers[-1].error}", "")

    def apply(self, statement):
        if statement in RESTARTS:
            self.connection.close()
            RESTARTS[statement](self.server)
            self.connection = connect(self.server)
        else:
            self.connection.execute(statement)

    def play(self, scenario):
        self.apply(";".join(scenario.setup))
        self.compare(0, plain)
        self.stage = "new view"
        self.create_views()
        for round, statements in enumerate([[], *scenario.rounds]):
            self.stage = f"view after {round} rounds"
            for statement in statements:
                self.apply(statement)
            self.compare(round, lambda query: f"TABLE {self.views[query]}")


def find_failures(scenario, expected):
    """If the server dies, halves the queries until one that kills it is found."""
    with tempfile.TemporaryDirectory(prefix="freshet-fuzz-") as directory:
        server = Server(Path(directory))
        try:
            server.start()
            trial = Trial(server, expected)
            with contextlib.closing(trial.connection):
                trial.play(scenario)
            trial.connection.close()
            server.kill()
            return trial.failures
        except (psycopg.OperationalError, AssertionError) as error:
            details = f"{error}\n{server.log()[-1000:]}"
        finally:
            with contextlib.suppress(AssertionError):
                server.close()
    items = list(expected.items())
    if len(items) > 1:
        for half in items[: len(items) // 2], items[len(items) // 2 :]:
            if failures := find_failures(scenario, dict(half)):
                return failures
    return [Failure(items[0][0], "any", "crash", details)]
