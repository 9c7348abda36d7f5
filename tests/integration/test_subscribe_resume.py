"""Subscriptions that resume, fall behind, follow the real clock, or share their rows."""

import collections
import contextlib
import itertools
import random
import re

import pytest

import wire as w
from harness import wait_for


def subscribe(server, sql, **settings):
    client = w.Wire(server)
    client.start(**settings)
    assert client.ask(w.query(sql), until="THE").kinds[-1] in "TH"
    return client


def next_row(client):
    replies = client.read(until="DE")
    assert replies.kinds == "D", replies
    return [value and value.decode() for value in replies.rows[0]]


class Follower:
    """Keeps a copy of `v`, applying changes only when progress says that they are whole."""

    def __init__(self, server):
        self.server, self.rows, self.seen = server, collections.Counter(), set()
        self.client = subscribe(server, "SUBSCRIBE v WITH (PROGRESS)")
        self.pending, self.progress = [], int(next_row(self.client)[0])
        self.read_to(self.progress + 1)

    def read_one(self):
        stamp, progressed, diff, *row = next_row(self.client)
        assert int(stamp) >= self.progress
        if progressed == "f":
            self.pending.append((int(stamp), tuple(row), int(diff)))
            return
        for stamp_of_change, changed, copies in self.pending:
            assert (stamp_of_change, changed) not in self.seen
            self.seen.add((stamp_of_change, changed))
            self.rows[changed] += copies
        self.pending, self.progress = [], int(stamp)

    def read_to(self, stamp):
        while self.progress < stamp:
            self.read_one()

    def resume(self):
        self.client.close()
        sql = f"SUBSCRIBE v WITH (PROGRESS, SNAPSHOT false) AS OF {self.progress - 1}"
        self.client, self.pending = subscribe(self.server, sql), []


@pytest.mark.parametrize("seed", range(2))
def test_a_client_that_resumes_sees_each_change_once(server, seed):
    chance = random.Random(seed)
    server.execute(
        """CREATE TABLE t (k int, n int);
           CREATE MATERIALIZED VIEW v WITH (RETAIN HISTORY FOR '1 hour') AS
             SELECT k, count(*), sum(n) FROM t GROUP BY k"""
    )
    follower, table = Follower(server), collections.defaultdict(list)
    for turn in range(12):
        with server.connect() as writer:
            for _ in range(5):
                keys = chance.sample(range(6), 3)
                writer.execute("INSERT INTO t SELECT unnest(%s::int[]), %s", [keys, turn])
                for key in keys:
                    table[key].append(turn)
        for _ in range(chance.randrange(12)):
            follower.read_one()
        if turn % 4 == 1:
            server.execute("CHECKPOINT")
        if turn % 3 == 2:
            server.crash_and_restart()
        follower.resume()
    server.execute("INSERT INTO t VALUES (9, 1)")
    while not follower.rows["9", "1", "1"]:
        follower.read_one()
    follower.client.close()
    table[9] = [1]
    expected = {(str(k), str(len(ns)), str(sum(ns))): 1 for k, ns in table.items()}
    assert {row: copies for row, copies in follower.rows.items() if copies} == expected


def test_one_that_stops_reading_is_cut_off_and_told_how_to_resume(server):
    server.restart("--memory", "32MB")
    server.execute("CREATE TABLE t (n int, filler text) WITH (RETAIN HISTORY FOR '1 hour')")
    count = 48
    with subscribe(server, "SUBSCRIBE t") as slow, subscribe(server, "SUBSCRIBE t") as quick:
        for n in range(count):
            server.execute("INSERT INTO t VALUES (%s, repeat('x', 600000))", [n])
            assert next_row(quick)[2] == str(n)
        replies = slow.read()
    assert replies.error["C"] == "53400"
    assert "more than 8 MB behind" in replies.error["M"]
    clause = re.search(r"WITH \(SNAPSHOT false\) AS OF \d+", replies.error["H"])[0]
    numbers = [int(row[2]) for row in replies.rows]
    with subscribe(server, f"SUBSCRIBE (SELECT n FROM t) {clause}") as again:
        numbers += [int(next_row(again)[2]) for _ in range(count - len(numbers))]
    assert numbers == list(range(count))


def test_what_happens_after_up_to_does_not_concern_a_late_reader(server):
    server.start_over_at("2031-03-01 00:00:00+00")
    server.execute("CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT 6 / n FROM t")
    with server.connect() as reader:
        reader.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v UP TO now() + INTERVAL '1 hour'")
        server.execute("INSERT INTO t VALUES (2)")
        server.execute("SET test_clock = '+2 hours'")
        server.execute("INSERT INTO t VALUES (0)")
        assert [row[1:] for row in reader.execute("FETCH ALL c")] == [(1, 3)]
        assert reader.execute("FETCH ALL c").fetchall() == []


def test_a_sources_history_is_that_of_its_tables(server):
    server.execute(
        """CREATE SOURCE shop FROM LOAD GENERATOR AUCTION (TICK INTERVAL '10 ms') FOR ALL TABLES
           WITH (RETAIN HISTORY FOR '1 hour')"""
    )
    with subscribe(server, "SUBSCRIBE (SELECT count(*) FROM bids)") as client:
        stamp, _, count = next_row(client)
    wait_for(lambda: server.query("SELECT count(*) FROM bids")[0][0] > int(count))
    assert server.query("SELECT count(*) FROM bids AS OF %s", [int(stamp)]) == [(int(count),)]


@pytest.mark.parametrize("relation", ["v", "(TABLE live)"])
def test_rows_come_and_go_on_the_real_clock(server, relation):
    server.execute(
        """CREATE TABLE t (at timestamptz);
           CREATE VIEW live AS
             SELECT 'early', extract(epoch FROM at) * 1000 AS ms FROM t WHERE now() < at
             UNION ALL SELECT 'due', extract(epoch FROM at) * 1000 FROM t WHERE now() >= at;
           CREATE MATERIALIZED VIEW v AS TABLE live"""
    )
    insert = "INSERT INTO t VALUES (date_trunc('milliseconds', now()) + %s * INTERVAL '100 ms')"
    with subscribe(server, f"SUBSCRIBE {relation}") as client:
        for lead in itertools.count(1):  # Until a row is committed before its time.
            server.execute(insert, [lead])
            added, diff, state, ms = next_row(client)
            if state == "early":
                break
        entered, left = sorted([next_row(client), next_row(client)], key=lambda row: row[2])
    assert (diff, entered[1:], left[1:]) == ("1", ["1", "due", ms], ["-1", "early", ms])
    assert int(added) < float(ms) <= int(entered[0]) == int(left[0])


def test_subscribers_that_share_rows_each_get_their_own_form(server):
    server.execute("CREATE TABLE t (n int, at timestamptz)")
    start = "SUBSCRIBE (SELECT n, at FROM t)"
    forms = {
        (f"COPY ({start}) TO STDOUT", "UTC"): b"\t1\t%d\t2031-03-01 10:00:00+00\n",
        (f"COPY ({start}) TO STDOUT", "Asia/Tokyo"): b"\t1\t%d\t2031-03-01 19:00:00+09\n",
        (f"COPY ({start}) TO STDOUT CSV", "UTC"): b",1,%d,2031-03-01 10:00:00+00\n",
        (f"COPY ({start} ENVELOPE UPSERT (KEY (n))) TO STDOUT CSV", "UTC"): (
            b",upsert,%d,2031-03-01 10:00:00+00\n"
        ),
        (start, "UTC"): b"%d\0\0\0\x162031-03-01 10:00:00+00",
    }
    with contextlib.ExitStack() as stack:
        clients = [
            (stack.enter_context(subscribe(server, sql, TimeZone=zone)), ending)
            for ((sql, zone), ending), _ in itertools.product(forms.items(), range(3))
        ]
        cursor = stack.enter_context(server.connect())
        cursor.execute(f"BEGIN; DECLARE c CURSOR FOR {start}")
        for size in (1, 3, 1500):
            sql = "INSERT INTO t SELECT generate_series(1, %s), '2031-03-01 10:00+00'"
            server.execute(sql, [size])
            for client, ending in clients:
                for n in range(1, size + 1):
                    assert client.read(until="dDE")[0][1].endswith(ending % n)
            fetched = cursor.execute("FETCH 2 c").fetchall()
            while len(fetched) < size:
                fetched += cursor.execute("FETCH ALL c").fetchall()
            assert [row[2] for row in fetched] == list(range(1, size + 1))


def test_subscribers_with_different_parameters_share_nothing(server):
    server.execute("CREATE TABLE t (n int)")
    with server.connect() as first, server.connect() as second:
        for connection, wanted in ((first, 1), (second, 2)):
            connection.execute("BEGIN")
            sql = "DECLARE c CURSOR FOR SUBSCRIBE (SELECT n FROM t WHERE n = %s)"
            connection.execute(sql, [wanted])
        server.execute("INSERT INTO t VALUES (1), (2)")
        assert [c.execute("FETCH ALL c").fetchone()[2] for c in (first, second)] == [1, 2]
