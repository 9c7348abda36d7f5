"""A topic of payments, the view that totals them by account, and what that view must show."""

import subprocess
import sys

from harness import BINARY, Kafka, Server

PARTITIONS = 4
DEFINITIONS = """
CREATE CONNECTION k TO KAFKA (BROKER '{broker}');
CREATE SOURCE payments (account bigint, cents int, at bigint)
  FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT JSON;
CREATE MATERIALIZED VIEW totals AS
  SELECT account, count(*) AS payments, sum(cents) AS cents FROM payments GROUP BY account;
"""
DIGEST = """SELECT count(*), sum(payments), sum(cents), sum((account + payments) * cents % 1000003)
FROM totals"""
POINT_READ = "SELECT payments, cents FROM totals WHERE account = %s"


class Payments:
    def __init__(self, kafka: Kafka, accounts: int) -> None:
        self.kafka, self.accounts, self.sent = kafka, accounts, 0
        self.topic = kafka.create_topic(PARTITIONS, config={"retention.ms": "-1"})

    def _run(self, command: str, *arguments: object) -> str:
        words = map(str, (BINARY.parent / "bench/payments", command, self.accounts, *arguments))
        return subprocess.check_output(list(words), text=True)

    def send(self, count: int) -> None:
        self._run("send", self.sent, self.sent + count, self.kafka.address, self.topic)
        self.sent += count

    def define(self, server: Server) -> None:
        server.execute(DEFINITIONS.format(broker=self.kafka.address, topic=self.topic))

    def await_all(self, server: Server) -> None:
        server.query_recent(POINT_READ, [0])

    def check(self, server: Server) -> None:
        expected = [tuple(map(int, self._run("digest", self.sent).split()))]
        if (found := server.query(DIGEST)) != expected:
            sys.exit(f"wrong totals: expected {expected}, found {found}")

    def sample(self) -> dict[int, list[int]]:
        """Some accounts' payments in order. The account that was paid last comes last."""
        accounts: dict[int, list[int]] = {}
        for line in self._run("sample", self.sent).splitlines():
            account, cents = map(int, line.split())
            accounts[account] = accounts.pop(account, [])
            accounts[account].append(cents)
        return accounts
