"""`freshet apply`, `freshet dump` and `freshet serve --init`."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from directories import freshet
from harness import BINARY, TIMEOUT, SecureServer, free_port, run_freshet, wait_for
from postgres_cdc import connection_options
from random_replacements import RunByApply, run_replacements

TABLE = "CREATE TABLE t (a int PRIMARY KEY, b text);\n"
COUNTS = "CREATE MATERIALIZED VIEW counts AS SELECT b, count(*) AS n FROM t GROUP BY b;\n"
ENDLESS = "CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM generate_series(1, 100000000000)"
IDS = "SELECT name, id FROM freshet_catalog.definitions"


class Project:
    """A folder of SQL files, and the server that they are applied to."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        folder.mkdir()

    def write(self, sql, name="main.sql"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(sql)

    def arguments(self, *flags):
        return ["apply", "--url", self.server.url, *flags, "."]

    def run(self, *flags, **variables):
        return run_freshet(*self.arguments(*flags), cwd=self.folder, **variables)

    def apply(self, sql=None, *flags, **variables):
        """The lines of the plan. A second run must find nothing to do."""
        if sql is not None:
            self.write(sql)
        first = self.run(*flags, **variables)
        assert first.returncode == 0, first.stderr
        assert self.run(*flags, **variables).stdout == "no changes\n"
        return [" ".join(line.split()) for line in first.stdout.splitlines()[:-1]]

    def refusal(self, sql, *flags, **variables):
        """Standard error. The server must be left as it was."""
        self.write(sql)
        definitions = "SELECT * FROM freshet_catalog.definitions ORDER BY id"
        before = self.server.query(definitions)
        result = self.run(*flags, **variables)
        assert result.returncode == 1, result.stdout
        assert self.server.query(definitions) == before
        return result.stderr

    def start(self, *flags):
        with self.output_path.open("w") as output:
            return subprocess.Popen(
                [BINARY, *self.arguments(*flags)], cwd=self.folder, stdout=output, stderr=output
            )

    @property
    def output_path(self):
        return self.folder.parent / "output"


def dump(server):
    return freshet("dump", "--url", server.url)


def actions(plan):
    return [line.split(":")[0] for line in plan]


def names(server):
    return {name for name, _ in server.query(IDS)} - {"public", "freshet"}


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path / "project", server)


def test_files_are_applied_in_order_of_dependency(project, server):
    project.write("CREATE SINK feed FROM app.top INTO DISCARD;", "a.sql")
    project.write(
        """CREATE MATERIALIZED VIEW app.top AS
             WITH above AS (SELECT * FROM counts) SELECT twice(n) AS above FROM above;
           CREATE VIEW above AS SELECT * FROM app.top;
           CREATE FUNCTION twice(n bigint) RETURNS bigint
             AS 'SELECT n * min(k) FROM two' LANGUAGE SQL;
           CREATE INDEX ON t (b);""",
        "b.sql",
    )
    project.write(
        f"{COUNTS} CREATE VIEW two AS SELECT 2 AS k; {TABLE} CREATE SCHEMA app;", "deep/c.sql"
    )
    project.write("not SQL", "notes.txt")
    project.write("not SQL", ".#a.sql")
    assert len(project.apply()) == 9
    server.execute("INSERT INTO t VALUES (1, 'x'), (2, 'x')")
    assert server.query("SELECT * FROM above") == [(4,)]


def test_spelling_is_not_a_change(project):
    project.apply(
        f"""{TABLE}{COUNTS} CREATE INDEX i ON t (b);
        CREATE FUNCTION f(x int) RETURNS int RETURN x + 1;
        CREATE CONNECTION k TO KAFKA (BROKERS ('127.0.0.1:{(port := free_port())}'))
          WITH (VALIDATE = false);"""
    )
    respelled = f"""
        create table if not exists public."t" (A integer not null, b TEXT, primary key (a));
        create or replace materialized view counts with (on error fail) as -- by b
          select B, COUNT( * ) as n /* all */ from public.t group by b;
        create index i on public.t using btree (b asc nulls last);
        create function f(x integer) returns int4 language sql as $$ SELECT x+1; $$;
        create connection k to kafka (security protocol plaintext, broker = '127.0.0.1:{port}')"""
    assert project.apply(respelled) == []


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        ("SELECT 'a' AS x", "SELECT 'A' AS x", [("A",)]),
        ("SELECT null::int AS x FROM n", 'SELECT "null"::int AS x FROM n', [(7,)]),
        (
            "WITH n AS (SELECT 1 AS x) SELECT * FROM n",
            "WITH n AS (SELECT 1 AS x) SELECT * FROM public.n",
            [(7,)],
        ),
    ],
)
def test_small_differences_of_meaning_are_changes(project, server, before, after, rows):
    head = 'CREATE VIEW n AS SELECT 7 AS "null"; CREATE VIEW v (x) AS '
    project.apply(head + before)
    assert project.apply(head + after) == ["replace view v"]
    assert server.query("SELECT * FROM v") == rows


def test_a_table_is_altered_and_keeps_its_rows(project, server):
    project.apply("CREATE TABLE t (a int PRIMARY KEY, b text DEFAULT 'x', CHECK (a > 0))")
    server.execute("INSERT INTO t VALUES (1)")
    plan = project.apply(
        """CREATE TABLE t (a int CONSTRAINT pk PRIMARY KEY, b text NOT NULL UNIQUE,
                           c int DEFAULT 5 CHECK (c < 9), d serial)"""
    )
    assert actions(plan) == ["alter table t"]
    server.execute("INSERT INTO t VALUES (-1, 'y')")
    assert server.query("SELECT * FROM t ORDER BY a") == [(-1, "y", 5, 2), (1, "x", 5, 1)]
    constraints = server.query("SELECT conname FROM pg_constraint ORDER BY 1")
    assert constraints == [("pk",), ("t_b_key",), ("t_c_check",)]


def test_a_source_is_altered_and_stays_paused(project, server, kafka, topic):
    def files(columns, options, broker=""):
        return f"""CREATE CONNECTION k TO KAFKA (BROKER :'BROKER'{broker});
          CREATE SOURCE s ({columns}) FROM KAFKA CONNECTION k (TOPIC '{topic}')
          FORMAT JSON {options}"""

    kafka.produce(topic, ['{"a": 1, "b": 2}'])
    project.apply(files("a int", "WITH (ON ERROR STOP)"), BROKER=kafka.address)
    assert server.query_recent("SELECT * FROM s") == [(1,)]
    server.execute("ALTER SOURCE s PAUSE")
    assert project.apply(BROKER=kafka.address) == []
    twice = f"{kafka.address},{kafka.address}"
    assert project.apply(files("a int, b int", ""), BROKER=twice) == [
        f"alter connection k: SET (BROKER '{twice}')",
        "alter source s: ADD COLUMN b int, SET (ON ERROR = 'skip')",
    ]
    server.wait_for_source("s", "paused")
    server.execute("ALTER SOURCE s RESUME")
    kafka.produce(topic, ['{"a": 3, "b": 4}'])
    assert server.query_recent("SELECT * FROM s ORDER BY a") == [(1, None), (3, 4)]
    assert "--prune" in project.refusal(files("a bigint, b int", ""), BROKER=twice)


def test_an_object_is_compared_as_it_now_is(project, server):
    project.apply(TABLE + COUNTS)
    server.execute(
        """ALTER TABLE t ADD COLUMN c int; ALTER TABLE t RENAME c TO d;
           ALTER MATERIALIZED VIEW counts SET (ON ERROR = SKIP);
           ALTER MATERIALIZED VIEW counts RENAME TO tally"""
    )
    table = TABLE.replace("b text", "b text, d int")
    assert project.apply(table + COUNTS.replace("counts", "tally WITH (ON ERROR SKIP)")) == []
    assert project.apply(table + COUNTS.replace("counts", "tally")) == [
        "alter materialized view tally: SET (ON ERROR = 'fail')"
    ]


def test_data_is_lost_only_with_prune(project, server):
    project.apply(TABLE + COUNTS)
    server.execute("INSERT INTO t VALUES (1, 'x')")
    retyped = TABLE.replace("a int", "a bigint") + COUNTS
    error = project.refusal(retyped)
    assert "./main.sql:1:1: table t must be dropped" in error
    assert "--prune" in error
    assert "rebuild  table t" in project.run("--prune", "--dry-run").stdout
    assert server.query("SELECT * FROM counts") == [("x", 1)]
    assert project.apply(retyped, "--prune") == [
        "rebuild table t: column a has another type (loses its rows)",
        "rebuild materialized view counts: it uses table t",
    ]
    assert server.query("SELECT * FROM counts") == []


def test_prune_keeps_to_the_schemas_that_the_files_name(project, server):
    project.apply(TABLE + COUNTS + "CREATE TABLE old (b text); CREATE VIEW v AS SELECT b FROM old")
    server.execute("CREATE SCHEMA theirs; CREATE VIEW theirs.w AS SELECT * FROM counts")
    files = TABLE + "CREATE VIEW v AS SELECT b FROM t"
    assert project.apply(files) == ["replace view v"]
    assert "table old, materialized view counts" in project.run().stderr
    assert "view theirs.w uses materialized view counts" in project.refusal(files, "--prune")
    server.execute("DROP VIEW theirs.w; CREATE TABLE theirs.u (a int)")
    assert project.apply(files, "--prune") == ["drop table old", "drop materialized view counts"]
    assert names(server) == {"t", "v", "theirs", "u"}


def test_a_pruned_source_gives_up_its_tables_names(project):
    source = "CREATE SOURCE {} FROM LOAD GENERATOR AUCTION FOR ALL TABLES;"
    view = "CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM bids;"
    project.apply(view + source.format("one"))
    assert project.apply(view + source.format("two"), "--prune") == [
        "drop source one",
        "create source two",
        "rebuild materialized view n: it uses source one",
    ]


def test_a_view_is_replaced_under_its_dependants(project, server):
    files = f"""{TABLE} CREATE VIEW kept AS SELECT * FROM t WHERE a > {{}};
        CREATE MATERIALIZED VIEW counts AS SELECT b, {{}} * count(*) AS n FROM kept GROUP BY b;
        CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM counts;
        CREATE MATERIALIZED VIEW most AS SELECT max(n)::numeric AS n FROM counts;
        CREATE SINK feed FROM {{}} INTO DISCARD"""
    project.apply(files.format(0, 1, "total"))
    server.execute("INSERT INTO t VALUES (1, 'x'), (2, 'x'), (3, 'y')")
    ids = server.query(IDS)
    assert project.apply(files.format(1, 10, "most")) == [
        "replace view kept",
        "replace materialized view counts",
        "alter sink feed: SET FROM most",
    ]
    assert server.query("SELECT * FROM total, most") == [(20, 10)]
    assert server.query(IDS) == ids


def test_a_view_with_history_needs_leave_to_be_replaced(project, server):
    files = """CREATE SOURCE s FROM LOAD GENERATOR COUNTER WITH (RETAIN ROWS FOR '0');
               CREATE VIEW kept AS SELECT counter FROM s WHERE counter > {};
               CREATE MATERIALIZED VIEW v {} AS SELECT {} FROM kept"""
    allowed = "WITH (ALLOW PARTIAL HISTORY)"
    project.apply(files.format(0, "", "count(*)"))
    wait_for(lambda: server.query("SELECT * FROM v") != [(0,)])
    assert "ALLOW PARTIAL" in project.refusal(files.format(1, "", "count(*)"), "--prune")
    assert project.apply(files.format(1, allowed, "count(*)"))[0] == "replace view kept"
    assert len(project.apply(files.format(1, "", "count(*)"))) == 1
    renamed = files.replace("SELECT counter", "SELECT counter AS n")
    assert actions(project.apply(renamed.format(1, allowed, "count(*)"))) == [
        "rebuild view kept",
        "replace materialized view v",
    ]
    plain = renamed.replace("MATERIALIZED ", "").format(1, "", "count(*)")
    assert "rows that cannot be recomputed" in project.refusal(plain)


def test_options_are_set_and_unset_in_place(project, server):
    files = """CREATE TABLE t (a int) {0}; CREATE SOURCE s FROM LOAD GENERATOR COUNTER {0};
               CREATE MATERIALIZED VIEW v {0} AS SELECT a FROM t;
               CREATE SINK feed FROM v INTO DISCARD {1}"""
    kept, budget = "WITH (RETAIN HISTORY FOR '1 hour')", "WITH (LATENCY BUDGET = '1 s')"
    project.apply(files.format("", ""))
    assert [line.split()[0] for line in project.apply(files.format(kept, budget))] == ["alter"] * 4
    assert project.apply(files.format(kept.replace("1 hour", "60 min"), budget)) == []
    server.execute("ALTER TABLE t RESET (RETAIN HISTORY)")
    assert [line.split()[0] for line in project.apply(files.format("", ""))] == ["alter"] * 3


def test_a_view_that_loses_a_column_is_rebuilt_under_its_dependants(project, server):
    total = """CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM counts;
               CREATE MATERIALIZED VIEW pairs AS SELECT a FROM t JOIN counts ON n = a;
               CREATE INDEX ON counts (n); CREATE SINK feed FROM total INTO DISCARD;"""
    project.apply(TABLE + COUNTS + total)
    server.execute(
        """INSERT INTO t VALUES (1, 'x'), (2, 'y'); CREATE ROLE reader;
           CREATE VIEW by_hand AS SELECT n FROM counts; GRANT SELECT ON by_hand, counts TO reader"""
    )
    narrower = COUNTS.replace("b, count(*)", "2 * count(*)")
    with server.connect() as subscriber:
        subscriber.execute("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE total; FETCH 1 c")
        assert sorted(actions(project.apply(TABLE + narrower + total))) == [
            "rebuild index on counts",
            "rebuild materialized view counts",
            "replace materialized view pairs",
            "replace materialized view total",
            "replace view by_hand",
        ]
        assert [row[1:] for row in subscriber.execute("FETCH 2 c")] == [(-1, 2), (1, 4)]
    assert server.query("SELECT * FROM by_hand, pairs") == [(2, 2)] * 4
    may_read = "SELECT has_table_privilege('reader', %s, 'SELECT')"
    assert [server.query(may_read, [name]) for name in ("counts", "by_hand")] == [[(True,)]] * 2


def test_a_sink_follows_a_rebuilt_view(project):
    files = f"""{TABLE} CREATE MATERIALIZED VIEW v AS SELECT {{}} FROM t;
        CREATE MATERIALIZED VIEW w AS SELECT DISTINCT a FROM v;
        CREATE SINK feed FROM v INTO DISCARD"""
    project.apply(files.format("a"))
    assert sorted(actions(project.apply(files.format("a % 2 AS a")))) == [
        "alter sink feed",
        "rebuild materialized view v",
        "replace materialized view w",
    ]


def test_a_sink_follows_a_rebuilt_view_through_plain_views(project):
    files = f"""{TABLE} CREATE MATERIALIZED VIEW v AS SELECT {{}} FROM t;
        CREATE VIEW near AS SELECT a FROM v;
        CREATE VIEW far AS SELECT a FROM near;
        CREATE SINK feed FROM far INTO DISCARD"""
    project.apply(files.format("b, a"))
    assert sorted(actions(project.apply(files.format("a"), "--prune"))) == [
        "rebuild materialized view v",
        "replace view near",
    ]


def test_a_dependant_that_only_the_commit_finds_broken_is_replaced(project, server):
    files = """CREATE TABLE e (n int, at date, WATERMARK FOR at AS at);
               CREATE MATERIALIZED VIEW big AS SELECT n FROM e WHERE n > {};
               CREATE MATERIALIZED VIEW copy AS SELECT n FROM big;
               CREATE MATERIALIZED VIEW least AS SELECT min(n) FROM copy;
               CREATE SINK feed FROM least INTO DISCARD"""
    project.apply(files.format(0))
    server.execute("INSERT INTO e VALUES (1, '2024-01-01'), (2, '2024-01-01')")
    ids = server.query(IDS)
    project.write(files.format(1))
    result = project.run()
    assert "never being removed; planning again" in result.stderr
    assert result.stdout.endswith("applied 3 changes\n")
    assert server.query("SELECT * FROM least") == [(2,)]
    assert server.query(IDS) == ids


def test_an_index_is_pruned_from_under_its_readers(project, server):
    files = f"""{TABLE} CREATE MATERIALIZED VIEW v AS SELECT x.a FROM t x JOIN t y USING (b);
                CREATE SINK feed FROM v INTO DISCARD;"""
    project.apply(files + "CREATE INDEX i ON t (b)")
    assert "using i" in str(server.query("EXPLAIN MATERIALIZED VIEW v"))
    assert project.apply(files, "--prune") == ["drop index i"]


def test_what_a_plain_view_ceases_to_read_is_pruned(project):
    files = "CREATE VIEW v AS SELECT b FROM {}; CREATE MATERIALIZED VIEW m AS TABLE v;" + TABLE
    project.apply(files.format("counts") + COUNTS)
    plan = project.apply(files.format("t"), "--prune")
    assert plan == ["replace view v", "drop materialized view counts"]


def test_a_star_takes_in_new_columns(project, server):
    views = """CREATE VIEW v AS SELECT * FROM t; CREATE MATERIALIZED VIEW m AS TABLE v;
               CREATE MATERIALIZED VIEW tagged AS SELECT *, 0 AS z FROM m;
               CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM tagged"""
    project.apply(TABLE + views)
    project.apply(TABLE.replace("b text", "b text, c int") + views)
    server.execute("INSERT INTO t VALUES (1, 'x', 2)")
    assert server.query("SELECT * FROM tagged, n") == [(1, "x", 2, 0, 1)]


def test_a_star_stays_as_it_is_rather_than_lose_history(project):
    files = """CREATE TABLE t (a int{}); CREATE TABLE e (n int, at date, WATERMARK FOR at AS at);
               CREATE MATERIALIZED VIEW v AS
               SELECT * FROM e JOIN t FOR SYSTEM_TIME AS OF PROCTIME() ON a = n"""
    project.apply(files.format(""))
    project.write(files.format(", b int"))
    result = project.run()
    assert result.stdout.endswith("applied 1 change\n")
    assert "view v keeps its columns" in result.stderr


def test_a_sink_is_rebuilt_only_with_prune(project):
    sink = "CREATE SINK feed FROM counts INTO DISCARD;"
    project.apply(TABLE + COUNTS + sink)
    narrower = TABLE + COUNTS.replace("b, count(*)", "count(*)") + sink
    assert "sink feed must be dropped" in project.refusal(narrower)
    assert project.apply(narrower, "--prune")[-1].endswith("(sends its snapshot again)")


def test_a_function_is_replaced_under_views_and_tables(project, server):
    files = """CREATE FUNCTION f(x int) RETURNS int RETURN x + {};
               CREATE TABLE t (a int DEFAULT f(0));
               CREATE MATERIALIZED VIEW v AS SELECT f(a) FROM t"""
    project.apply(files.format(1))
    server.execute("INSERT INTO t DEFAULT VALUES")
    assert project.apply(files.format(10)) == ["replace function f(integer)"]
    assert server.query("SELECT * FROM v") == [(11,)]
    retyped = files.format(10).replace("RETURNS int", "RETURNS bigint")
    assert "table t uses function f(integer)" in project.refusal(retyped, "--prune")


MISTAKES = [
    ("CREATE VIEW v AS\n  SELECT 'é', FROM t", "2:15: syntax error"),
    ("CREATE VIEW v AS\n  SELECT 'é', :'WORD', nope FROM t", '2:24: column "nope"'),
    ("CREATE VIEW v AS SELECT :'NO_SUCH_VARIABLE'", "1:25: environment variable NO_SUCH_"),
    ("CREATE VIEW v AS SELECT :WORD", "1:25: environment variable WORD is not a whole"),
    ("\nINSERT INTO t VALUES (1)", "2:1: this statement is not a definition"),
    ("\n\n CREATE VIEW t AS SELECT 1", "3:2: t is defined twice"),
    (
        "CREATE VIEW v AS SELECT * FROM w; CREATE VIEW w AS SELECT * FROM w2, v",
        "1:1: view v depends on itself",
    ),
    ("GRANT SELECT ON t TO nobody", '1:1: role "nobody" does not exist'),
    ("CREATE SECRET s AS 'hunter2'", "1:20: a secret must not be written in a file"),
    ("CREATE USER u PASSWORD 'hunter2'", "1:24: a secret must not be written in a file"),
    ("CREATE SECRET s AS :'NO_SUCH_VARIABLE'", "1:1: environment variable NO_SUCH_"),
]


def test_an_error_names_its_place_and_changes_nothing(project, server):
    project.write(TABLE, "a.sql")
    for sql, message in MISTAKES:
        project.write(sql)
        result = project.run(WORD="a rather long word")
        assert (result.returncode, names(server)) == (1, set()), sql
        assert f"./main.sql:{message}" in result.stderr
        assert "hunter2" not in result.stderr


def test_secrets_come_from_the_environment(project, server):
    files = "CREATE SECRET s AS :'TOKEN'; CREATE USER u PASSWORD :'WORD'"
    project.apply(files, TOKEN="first'secret", WORD="first-word")
    assert "TOKEN is not set" in project.run().stderr
    assert project.apply() == []
    changed = {"TOKEN": "second-secret", "WORD": "second-word"}
    rehearsal = project.run("--dry-run", **changed)
    assert project.apply(**changed) == ["alter role u: new password", "alter secret s: new value"]
    server.connect(user="u", password="second-word").close()
    seen = rehearsal.stdout + rehearsal.stderr + dump(server) + server.log()
    assert "first" not in seen
    assert "second-" not in seen


def test_grants_and_comments_are_removed_only_with_prune(project):
    head = TABLE + "CREATE ROLE r; CREATE ROLE owner;"
    said = "GRANT SELECT ON ALL TABLES IN SCHEMA public TO r; COMMENT ON COLUMN t.b IS 'it''s';"
    project.apply(head)
    assert project.apply(said + "ALTER TABLE t OWNER TO owner;" + head) == [
        "add COMMENT ON COLUMN t.b IS 'it''s'",
        "add ALTER TABLE t OWNER TO owner",
        "add GRANT SELECT ON TABLE t TO r",
    ]
    assert project.apply(said + head, "--prune") == []
    assert project.apply(head) == []
    assert project.apply(head, "--prune") == [
        "remove COMMENT ON COLUMN t.b IS 'it''s'",
        "remove GRANT SELECT ON TABLE t TO r",
    ]


HISTORY = """
CREATE ROLE team; CREATE USER "Ann B" NOINHERIT; GRANT team TO "Ann B";
CREATE SCHEMA app; SET search_path = app;
CREATE SECRET key AS 'hunter2';
CREATE CONNECTION k TO KAFKA (BROKER '{broker}');
CREATE SOURCE s (a int, at timestamptz, WATERMARK FOR at AS at - INTERVAL '5 s')
  FROM KAFKA CONNECTION k (TOPIC '{topic}') FORMAT JSON INCLUDE OFFSET;
ALTER SOURCE s ADD COLUMN b text; ALTER SOURCE s SET (ON ERROR STOP);
ALTER SOURCE s SET (EPOCH UNIT 's', ON ERROR = SKIP); ALTER SOURCE s RENAME TO events;
CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT CHECK (WITH (BODY, SECRET key) body = key);
CREATE SOURCE auction FROM LOAD GENERATOR AUCTION FOR ALL TABLES;
ALTER SOURCE bids RENAME TO offers;
CREATE SEQUENCE tickets AS int START 10;
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START WITH -3 MINVALUE -5) PRIMARY KEY,
  n bigserial, price numeric(8,2) CHECK (price > 0), tag text UNIQUE DEFAULT 'none',
  ticket int DEFAULT nextval('app.tickets'));
ALTER TABLE t RENAME id TO "Id"; ALTER TABLE t RENAME price TO cost;
ALTER TABLE t ALTER tag DROP DEFAULT, ADD CONSTRAINT short CHECK (length(tag) < 9);
CREATE TABLE copy AS SELECT 1 AS one;
CREATE TABLE clicks (at timestamptz, WATERMARK FOR at AS at - INTERVAL '1 s');
CREATE FUNCTION dearest() RETURNS numeric AS 'SELECT max(cost) FROM t' LANGUAGE SQL;
REVOKE EXECUTE ON FUNCTION dearest FROM PUBLIC;
CREATE VIEW v AS SELECT cost, dearest() FROM t; ALTER VIEW v RENAME cost TO paid;
CREATE MATERIALIZED VIEW m AS SELECT window_start, count(*)
  FROM TUMBLE(events, at, INTERVAL '1 minute') GROUP BY 1 EMIT ON WINDOW CLOSE;
ALTER MATERIALIZED VIEW m SET (ON ERROR = SKIP);
CREATE MATERIALIZED VIEW public.bidding AS SELECT count(*) FROM offers;
CREATE INDEX ON t (cost DESC); CREATE DEFAULT INDEX ON v; CREATE SINK feed FROM m INTO DISCARD;
ALTER TABLE t OWNER TO team; GRANT SELECT ON offers, v TO "Ann B";
GRANT USAGE ON SCHEMA app TO team; GRANT USAGE ON CONNECTION k TO team;
COMMENT ON SOURCE events IS 'clicks'; COMMENT ON COLUMN v.paid IS 'net';
CREATE TEMPORARY TABLE scratch (a int);
"""
COLUMNS = """SELECT table_schema, table_name, ordinal_position, column_name, data_type, is_nullable
             FROM information_schema.columns
             WHERE table_schema IN ('app', 'public') ORDER BY 1, 2, 3"""


def test_a_dump_changes_nothing_and_makes_an_equal_server(
    project, server, other_server, kafka, topic
):
    server.execute(HISTORY.format(broker=kafka.address, topic=topic))
    dumped = dump(server)
    assert "hunter2" not in dumped
    assert project.apply(dumped) == []
    assert project.apply(dumped, "--prune") == []
    other_server.start()
    project.server = other_server
    project.apply(APP_KEY="hunter2")
    assert sorted(dump(other_server).splitlines()) == sorted(dumped.splitlines())
    assert other_server.query(COLUMNS) == server.query(COLUMNS)
    added = other_server.query("INSERT INTO app.t (cost) VALUES (1) RETURNING *")
    assert added == [(-3, 1, 1, None, 10)]


CONNECTORS = """
CREATE SECRET token AS :'TOKEN';
CREATE CONNECTION k TO KAFKA (BROKER '{broker}', PROGRESS TOPIC '{topic}-progress');
CREATE CONNECTION r TO CONFLUENT SCHEMA REGISTRY (URL '{registry}');
CREATE CONNECTION p TO POSTGRES ({postgres}, PASSWORD SECRET token);
CREATE SOURCE registered FROM KAFKA CONNECTION k (TOPIC '{topic}')
  FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION r INCLUDE PARTITION AS part;
CREATE SOURCE bare FROM KAFKA CONNECTION k (TOPIC '{topic}', START OFFSET (0))
  FORMAT AVRO USING SCHEMA '{avro}';
CREATE SOURCE proto FROM KAFKA CONNECTION k (TOPIC '{topic}')
  KEY FORMAT TEXT VALUE FORMAT PROTOBUF MESSAGE 'M' USING SCHEMA '\\x{descriptors}' ENVELOPE UPSERT;
CREATE SOURCE pg FROM POSTGRES CONNECTION p (PUBLICATION 'pub') FOR TABLES (up AS replica);
CREATE SOURCE hook (id int, at date, WATERMARK FOR at AS at) FROM WEBHOOK BODY FORMAT JSON
  INCLUDE HEADER 'x-from' AS sender
  CHECK (WITH (HEADERS, SECRET token) headers->>'x-token' = token);
CREATE MATERIALIZED VIEW v AS SELECT id, count(*) AS n FROM (
  SELECT id FROM registered UNION ALL SELECT id FROM bare UNION ALL SELECT id FROM proto
  UNION ALL SELECT id + {shift} FROM replica UNION ALL SELECT id FROM hook) ids GROUP BY id;
CREATE SINK to_json FROM v INTO KAFKA CONNECTION k (TOPIC '{topic}-json') KEY (id)
  FORMAT JSON ENVELOPE DEBEZIUM;
CREATE SINK to_avro FROM v INTO KAFKA CONNECTION k (TOPIC '{topic}-avro') KEY (id)
  FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION r ENVELOPE UPSERT;
CREATE SINK to_postgres FROM v INTO POSTGRES CONNECTION p (TABLE 'down') KEY (id);
CREATE SINK to_sqlite FROM v INTO SQLITE (PATH '{file}', TABLE 'v') KEY (id) NOT ENFORCED;
CREATE SINK to_hook FROM v INTO WEBHOOK (URL '{registry}/hook', HEADER 'a' = SECRET token,
  HEADER 'b' = 'text') WITH (SNAPSHOT = false);
"""
AVRO = {"type": "record", "name": "R", "fields": [{"name": "id", "type": "int"}]}
# The FileDescriptorSet of m.proto: message M { optional int32 id = 1; }
DESCRIPTORS = "0a1a0a076d2e70726f746f220f0a014d120a0a026964180120012805"


def test_every_kind_of_source_and_sink_is_applied_and_dumped(
    project, server, other_server, kafka, topic, registry, postgres
):
    postgres.execute("""CREATE TABLE up (id int PRIMARY KEY); ALTER TABLE up REPLICA IDENTITY FULL;
                        INSERT INTO up VALUES (1); CREATE PUBLICATION pub FOR TABLE up""")
    registry.register(f"{topic}-value", AVRO)
    server.execute("DROP CONNECTION r")

    def files(shift):
        return CONNECTORS.format(
            broker=kafka.address,
            topic=topic,
            registry=registry.url,
            postgres=connection_options(postgres),
            avro=json.dumps(AVRO),
            descriptors=DESCRIPTORS,
            file=project.folder.parent / "sink.db",
            shift=shift,
        )

    assert len(project.apply(files(0), TOKEN="hunter2")) == CONNECTORS.count("CREATE")
    server.wait_for_source("pg", "running")
    assert project.apply(files(10), "--prune") == ["replace materialized view v"]
    wait_for(lambda: postgres.query("SELECT 1 FROM pg_tables WHERE tablename = 'down'"))
    wait_for(lambda: postgres.query("SELECT * FROM down") == [(11, 1)])
    dumped = dump(server)
    assert "hunter2" not in dumped
    assert project.apply(dumped, "--prune") == []
    server.execute("DROP CONNECTION p CASCADE")
    other_server.start()
    project.server = other_server
    project.apply(TOKEN="hunter2")
    assert sorted(dump(other_server).splitlines()) == sorted(dumped.splitlines())
    other_server.execute("DROP CONNECTION p CASCADE")


def test_random_edits_are_applied(server, postgres, tmp_path):
    run_replacements(server, postgres, tmp_path, seed=0, steps=12, kind=RunByApply)


def test_a_dump_follows_moves_and_swaps(project, server, other_server):
    server.execute(
        f"""{TABLE}{COUNTS} CREATE SCHEMA blue; CREATE TABLE blue.t (blue int);
            CREATE FUNCTION blue.f() RETURNS int RETURN 1;
            CREATE VIEW blue.v AS SELECT blue + blue.f() AS x FROM blue.t;
            ALTER MATERIALIZED VIEW counts SET SCHEMA blue; ALTER SCHEMA blue SWAP WITH public"""
    )
    assert project.apply(dump(server), "--prune") == []
    other_server.start()
    project.server = other_server
    project.apply()
    other_server.execute("INSERT INTO blue.t VALUES (1, 'x'); INSERT INTO t VALUES (5)")
    assert other_server.query("SELECT * FROM counts, v") == [("x", 1, 6)]


def test_applies_at_once_take_turns(tmp_path, server):
    """Each changes one view of the two. Had they interleaved, both changes would be left."""
    views = "CREATE VIEW x AS SELECT {} AS x; CREATE VIEW y AS SELECT {} AS y"
    projects = [Project(tmp_path / name, server) for name in "ab"]
    projects[0].apply(views.format(0, 0))
    projects[0].write(views.format(1, 0))
    projects[1].write(views.format(0, 1))
    with server.connect() as holder, ThreadPoolExecutor() as pool:
        holder.execute("BEGIN; LOCK freshet_catalog.definitions")
        runs = [pool.submit(project.run) for project in projects]
        wait_for(lambda: waiting_applies(server) == len(runs))
        holder.execute("COMMIT")
        assert [run.result().returncode for run in runs] == [0, 0]
    assert server.query("SELECT x + y FROM x, y") == [(1,)]


def waiting_applies(server):
    active = "SELECT query FROM pg_stat_activity WHERE state = 'active'"
    return sum("LOCK freshet_catalog" in query for (query,) in server.query(active))


def test_an_interrupt_cancels_a_backfill(project, server):
    project.write(TABLE + ENDLESS)
    process = project.start()
    wait_for(lambda: server.query("SELECT 1 FROM freshet_catalog.views"))
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT) == 1
    assert "nothing was changed" in project.output_path.read_text()
    assert names(server) == set()


def test_watch_survives_errors_and_atomic_saves(project, server):
    def save(sql):
        project.write(sql, "main.sql~")
        (project.folder / "main.sql~").replace(project.folder / "main.sql")

    save("CREATE VIEW v AS SELECT 1")
    process = project.start("--watch")
    try:
        wait_for(lambda: names(server) == {"v"})
        save("CREATE VIEW v AS SELEC")
        wait_for(lambda: "main.sql:1:18" in project.output_path.read_text())
        save("CREATE VIEW v AS SELECT 2")
        wait_for(lambda: server.query("SELECT * FROM v") == [(2,)])
        project.write("CREATE VIEW w AS SELECT 3", "new/w.sql")
        wait_for(lambda: names(server) == {"v", "w"})
        wait_for(lambda: project.output_path.read_text().count("applied") == 3)
        server.stop()
        save("CREATE VIEW v AS SELECT 4")
        wait_for(lambda: "connection to server" in project.output_path.read_text())
        server.start()
        wait_for(lambda: server.query("SELECT * FROM v") == [(4,)])
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(TIMEOUT)
    assert status == 0


def test_watch_prunes_no_data_when_a_file_is_emptied(project, server):
    project.write("CREATE VIEW v AS SELECT 1", "other.sql")
    project.apply(TABLE + COUNTS)
    process = project.start("--watch", "--prune")
    try:
        project.write("")
        wait_for(lambda: "table t is in no file" in project.output_path.read_text())
        assert names(server) == {"t", "counts", "v"}
        project.write(TABLE)
        wait_for(lambda: names(server) == {"t", "v"})
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)


def test_sigterm_stops_init_cleanly(tmp_path, other_server):
    (tmp_path / "init.sql").write_text(TABLE + ENDLESS)
    other_server.launch("--init", tmp_path / "init.sql")
    wait_for(lambda: "view slow" in other_server.log())
    other_server.stop()
    other_server.start()
    assert names(other_server) == set()


def test_init_applies_before_the_server_is_ready(tmp_path):
    secure = SecureServer(tmp_path)
    file = tmp_path / "init.sql"
    guards = ["--password-file", secure.password_file, *secure.tls_flags]
    try:
        file.write_text(TABLE + COUNTS)
        secure.start("--init", file, *guards)
        secure.execute("INSERT INTO t VALUES (1, 'x')")
        file.write_text(TABLE + COUNTS.replace("count(*)", "2 * count(*)"))
        secure.restart("--init", file, *guards)
        assert secure.query("SELECT * FROM counts") == [("x", 2)]
        secure.stop()
        file.write_text("CREATE TABLE t (b text)")
        failed = run_freshet(*secure.command("--init", file)[1:])
        assert (failed.returncode, failed.stdout) == (1, "")
        assert "init.sql:1:1: table t must be dropped" in failed.stderr
    finally:
        secure.close()
