"""Views over two streams, `a` and `b`, that a watermark bounds; random events for them; and the
check against PostgreSQL. Times lie on half hours, so that they often fall on a boundary."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from window_sql import both_ways

COLUMNS = "id int, k int, n numeric, i int, at timestamptz"
LATENESS = timedelta(hours=3)
WATERMARK = "WATERMARK FOR at AS at - INTERVAL '3 hours'"
# An idle partition would move the watermark in the middle of a check.
NEVER_IDLE = "FORMAT JSON WITH (IDLE TIMEOUT = '1 day')"
ZONE = "America/New_York"  # Its clocks go back during the run.
START = datetime(2023, 11, 3, tzinfo=UTC)
B = "window_start, window_end"
ENDED = "window_end <= {a}"
NEAR = "b.k = a.k AND b.at BETWEEN a.at - INTERVAL '2 hours' AND a.at + INTERVAL '1 hour'"
PAST_NEAR = "at < least({a}, {b} - INTERVAL '1 hour')"
FIRSTS = """(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY id % 400 ORDER BY at, id) AS r
    FROM a) r WHERE r = 1)"""


@dataclass
class View:
    query: str
    closed: str | None  # Which rows EMIT ON WINDOW CLOSE has given, from the watermarks.
    plain: str | None = None  # For PostgreSQL, if it needs other words.
    zone: str = "UTC"
    is_bounded: bool = True


def asof(kind, comparison):
    on = f"b.k = a.k AND b.at {comparison} a.at"
    start = "SELECT a.id, a.at, b.id AS other FROM a"
    nearest = f"SELECT * FROM b WHERE {on} ORDER BY at DESC, id DESC LIMIT 1"
    plain = f"{start} {kind} JOIN LATERAL ({nearest}) b ON true"
    return View(f"{start} ASOF {kind} JOIN b ON {on}", "at < least({a}, {b})", plain)


def over(calls, order="at, id", closed="at < {a}", **options):
    calls = ", ".join(f"{call} AS c{n}" for n, call in enumerate(calls.split("; ")))
    window = f"WINDOW w AS (PARTITION BY k ORDER BY {order})"
    return View(f"SELECT id, at, {calls} FROM a {window}", closed, **options)


def truncated(value, **options):
    query = f"SELECT {value.format('at')} AS t, k, count(*), max(at) FROM a GROUP BY 1, 2"
    return View(query, f"t < {value.format('{a}')}", **options)


VIEWS = {
    "tumble": View(
        f"""SELECT {B}, k, count(*), sum(n), min(i), max(at), array_agg(id ORDER BY id),
            count(DISTINCT i) AS kinds FROM <TUMBLE a at 4> w GROUP BY {B}, k""",
        ENDED,
    ),
    "panes": View(f"SELECT {B}, k, avg(i), min(n) FROM <HOP a at 4 10> w GROUP BY {B}, k", ENDED),
    "hop": View(f"SELECT {B}, array_agg(id ORDER BY id) FROM <HOP a at 2 5> w GROUP BY {B}", ENDED),
    "hours": truncated("date_trunc('hour', {})", zone=ZONE),
    "days": truncated("date_trunc('day', {})", zone=ZONE),
    "days_elsewhere": truncated("date_trunc('day', {}, 'Asia/Kolkata')"),
    "bins": truncated("date_bin('90 minutes', {}, '2001-01-01 00:30+00')"),
    "dates": truncated("{}::date"),
    "local_dates": truncated("{}::date", zone=ZONE),
    "days_at_zone": truncated(f"({{}} AT TIME ZONE '{ZONE}')::date"),
    "local_times": View("SELECT at::timestamp, count(*) FROM a GROUP BY 1", None, zone=ZONE),
    "subtotals": View(
        f"SELECT {B}, k, i, count(*) FROM <TUMBLE a at 4> w GROUP BY {B}, ROLLUP (k, i)", ENDED
    ),
    "different": View(f"SELECT DISTINCT {B}, i FROM <TUMBLE a at 5> w", ENDED),
    "best": View(
        f"""SELECT * FROM (SELECT id, {B}, rank() OVER (PARTITION BY {B} ORDER BY i DESC)
            FROM <TUMBLE a at 3> w) r WHERE rank <= 2""",
        ENDED,
    ),
    "best_groups": View(
        f"""SELECT DISTINCT ON ({B}) {B}, k, sum(i) FROM <HOP a at 2 6> w GROUP BY {B}, k
            ORDER BY {B}, sum(i) DESC, k""",
        ENDED,
    ),
    "shares": View(
        f"SELECT id, {B}, sum(i) OVER (PARTITION BY window_end) FROM <TUMBLE a at 3> w", ENDED
    ),
    "firsts": View(f"SELECT id, at FROM {FIRSTS} f", "at < {a}", is_bounded=False),
    "counted_once": View(
        f"WITH f AS {FIRSTS} SELECT {B}, min(i) FROM <TUMBLE f at 4> w GROUP BY {B}",
        ENDED,
        is_bounded=False,
    ),
    "united": View(
        f"""WITH u AS (TABLE a UNION ALL TABLE b)
            SELECT {B}, k, count(*) FROM <TUMBLE u at 2> w GROUP BY {B}, k""",
        "window_end <= least({a}, {b})",
    ),
    "near": View(f"SELECT a.id, a.at, b.id AS other FROM a JOIN b ON {NEAR}", PAST_NEAR),
    "near_left": View(f"SELECT a.id, a.at, b.id AS other FROM a LEFT JOIN b ON {NEAR}", PAST_NEAR),
    "near_full": View(f"SELECT a.id, b.id AS other FROM a FULL JOIN b ON {NEAR}", None),
    "near_semi": View(f"SELECT id, at FROM a WHERE EXISTS (SELECT FROM b WHERE {NEAR})", PAST_NEAR),
    "near_anti": View(
        f"SELECT id, at FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {NEAR})", PAST_NEAR
    ),
    "near_counts": View(
        f"""WITH j AS (SELECT a.at, b.i FROM a LEFT JOIN b ON {NEAR})
            SELECT {B}, count(*), max(i) FROM <TUMBLE j at 3> w GROUP BY {B}""",
        "window_end <= least({a}, {b} - INTERVAL '1 hour')",
    ),
    "same_window": View(
        """SELECT window_end, x.id, y.id AS other
            FROM <TUMBLE a at 2> x LEFT JOIN <TUMBLE b at 2> y USING (k, window_end)""",
        "window_end <= least({a}, {b})",
    ),
    "sessions": View(
        f"SELECT k, {B}, count(*), max(i) FROM <SESSION a at 2 k> w GROUP BY k, {B}", ENDED
    ),
    "spelled_sessions": View(
        f"""SELECT {B}, array_agg(id ORDER BY id) FROM <SESSION a at 2 n> w GROUP BY n, {B}""",
        ENDED,
    ),
    "session_rows": View(f"SELECT id, {B} FROM <SESSION a at 1 k> w", ENDED),
    "session_starts": View("SELECT id, at, window_start FROM <SESSION a at 2 k> w", "at < {a}"),
    "shrinking_sessions": View(
        f"""WITH lone AS (SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {NEAR} AND i < 2))
            SELECT {B}, array_agg(id ORDER BY id) FROM <SESSION lone at 3 n> w GROUP BY n, {B}""",
        "window_end <= least({a}, {b} - INTERVAL '1 hour')",
    ),
    "day_sessions": View(
        f"""WITH days AS (SELECT id % 3 + id / 200 AS i, k, at::date AS d FROM a)
            SELECT i, k, {B}, count(*) FROM <SESSION days d 24 i k> w GROUP BY i, k, {B}""",
        "window_end <= {a}::date",
    ),
    "latest": asof("", "<="),
    "latest_left": asof("LEFT", "<"),
    "lags": over("lag(i) OVER w; lag(id, 3, 0) OVER w; avg(i) OVER (w ROWS 4 PRECEDING)"),
    "running": over("row_number() OVER w; sum(n) OVER w; max(id) OVER w; first_value(id) OVER w"),
    "rolling": over(
        """rank() OVER w; dense_rank() OVER w; count(*) OVER (w RANGE '5 hours' PRECEDING); min(i)
            OVER (w GROUPS 2 PRECEDING EXCLUDE TIES)""",
        "at",
    ),
    "recent_ids": over("array_agg(id) OVER (w ROWS 2 PRECEDING); nth_value(id, 2) OVER w"),
    "leads": over(
        "lead(id, 2) OVER w; sum(i) OVER (w ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING)", closed=None
    ),
    "all_ids": over("cardinality(array_agg(id) OVER w)", is_bounded=False),
    "coarser": View(
        """SELECT date_bin('12 hours', window_start, '1970-01-01 00:00+00') AS t,
            sum(count), min(min) FROM tumble{variant} GROUP BY 1""",
        "t + INTERVAL '12 hours' <= {a}",
    ),
    "session_counts": View(
        """SELECT window_end, sum(count), min(window_start) FROM sessions{variant} GROUP BY 1""",
        ENDED,
    ),
    "session_pairs": View(
        """SELECT k, window_start, window_end, count(*) FROM sessions{variant} GROUP BY 1, 2, 3""",
        ENDED,
    ),
}


def variants_of(view):
    """Suffixes for its name: `_kept` has no state cleanup, and `_closed` emits on window close."""
    return ["", "_kept", *(["_closed", "_closed_kept"] if view.closed else [])]


def definition(name, view, variant):
    options = f"TIME ZONE = '{view.zone}', STATE CLEANUP = {'kept' not in variant}"
    query = both_ways(view.query)[0].format(variant=variant)
    emit = "EMIT ON WINDOW CLOSE" if "closed" in variant else ""
    return f"CREATE MATERIALIZED VIEW {name}{variant} WITH ({options}) AS {query} {emit}"


def create_views(server, postgres):
    with server.connect() as ours, postgres.connect() as theirs:
        for name, view in VIEWS.items():
            plain = view.plain or both_ways(view.query)[1]
            theirs.execute(f"CREATE VIEW {name} AS {plain.format(variant='')}")
            ours.execute("; ".join(definition(name, view, v) for v in variants_of(view)))


def random_events(rng, step):
    """The step's events, of which about one in twelve is beyond the allowed lateness."""
    events = []
    for number in range(rng.choice([1, 15, 30, 60])):
        delay = rng.randrange(30 if rng.random() < 0.12 else 12)
        events.append(
            {
                "id": step * 100 + number,
                "k": rng.choice([0, 0, 1, 1, 2, 3, None]),
                "n": f"{rng.randrange(5)}.{'0' * rng.randrange(1, 3)}",
                "i": rng.randrange(10),
                "at": (START + timedelta(minutes=30 * (8 * step - delay))).isoformat(),
            }
        )
    return events


def insert(database, table, events):
    rows = f"SELECT * FROM jsonb_to_recordset(%s::jsonb) AS r ({COLUMNS})"
    database.execute(f"INSERT INTO {table} {rows}", [json.dumps(events)])


def rows_of(connection, query):
    rows = connection.execute(query)
    return Counter(tuple(tuple(c) if isinstance(c, list) else c for c in row) for row in rows)


def check_views(server, postgres, watermarks):
    """PostgreSQL has the rows that were not late."""
    literals = {name: f"'{at or '-infinity'}'::timestamptz" for name, at in watermarks.items()}
    with server.connect() as ours, postgres.connect() as theirs:
        for name, view in VIEWS.items():
            for connection in ours, theirs:
                connection.execute(f"SET TIME ZONE '{view.zone}'")
            everything = rows_of(theirs, f"TABLE {name}")
            closed = view.closed and rows_of(
                theirs, f"SELECT * FROM {name} WHERE {view.closed.format(**literals)}"
            )
            for variant in variants_of(view):
                expected = closed if "closed" in variant else everything
                found = rows_of(ours, f"TABLE {name}{variant}")
                assert found == expected, (name + variant, found - expected, expected - found)


def disturb(rng, server):
    rng.choice([server.restart, server.crash_and_restart, lambda: server.execute("CHECKPOINT")])()


def run_over_tables(server, postgres, seed, steps, checks):
    """The views start from some rows. Here the test works out which rows are late."""
    rng, watermarks = random.Random(seed), {"a": None, "b": None}
    server.execute("; ".join(f"CREATE TABLE {t} ({COLUMNS}, {WATERMARK})" for t in watermarks))
    postgres.execute("; ".join(f"CREATE TABLE {t} ({COLUMNS})" for t in watermarks))
    for step in range(steps):
        if step == 3:
            create_views(server, postgres)
        with server.connect() as ours, ours.transaction():
            for table in rng.choice(["a", "b", "ab", "ab", "ab", "ab"]):
                events, before = random_events(rng, step), watermarks[table]
                insert(ours, table, events)
                times = [datetime.fromisoformat(event["at"]) for event in events]
                insert(
                    postgres,
                    table,
                    [e for e, at in zip(events, times, strict=True) if not before or at >= before],
                )
                watermarks[table] = max(max(times) - LATENESS, before or START - timedelta(9))
        if step >= 3 and rng.random() < 0.15:
            disturb(rng, server)
        if step >= 3 and (steps - 1 - step) % (steps // checks) == 0:
            check_views(server, postgres, watermarks)


def run_over_kafka(server, postgres, kafka, create_source, seed, steps, checks):
    """Which rows are late depends on when they are read, so the dead letters say. The server is
    stopped or killed while it reads."""
    rng, topics = random.Random(seed), {name: kafka.create_topic(3) for name in "ab"}
    for name, topic in topics.items():
        create_source(f"{name} ({COLUMNS}, {WATERMARK})", topic, NEVER_IDLE)
        postgres.execute(f"CREATE TABLE {name} ({COLUMNS})")
    create_views(server, postgres)
    for step in range(steps):
        for name, topic in topics.items():
            events = random_events(rng, step)
            insert(postgres, name, events)
            for partition in range(3):
                values = [json.dumps(event) for event in events[partition::3]]
                kafka.produce(topic, values, partition=partition)
        if step % 5 == 3:
            (server.crash_and_restart if step % 10 == 3 else server.restart)()
        if (steps - 1 - step) % (steps // checks) == 0:
            check_sources(server, postgres)
        elif rng.random() < 0.5:
            server.query_recent("SELECT count(*) FROM a, b WHERE false")


def check_sources(server, postgres):
    watermarks = {}
    for name in "ab":
        [(count,)] = server.query_recent(f"SELECT count(*) FROM {name}")
        sql = "SELECT watermark FROM freshet_catalog.sources WHERE name = %s"
        [(watermarks[name],)] = server.query(sql, [name])
        sql = "SELECT value FROM freshet_catalog.dead_letters WHERE source = %s AND reason = 'late'"
        late = [json.loads(value)["id"] for (value,) in server.query(sql, [name])]
        postgres.execute(
            f"DELETE FROM {name} WHERE id = ANY (%s) AND at < %s", [late, watermarks[name]]
        )
        assert postgres.query(f"SELECT count(*) FROM {name}") == [(count,)]
    check_views(server, postgres, watermarks)
