"""Debezium's own engine reads a table of PostgreSQL's into Kafka, and the sources must equal it."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import psycopg

from harness import CACHE, TIMEOUT, wait_for

MODES = {
    "wrapped": {"converter.schemas.enable": "true"},
    "bare": {"converter.schemas.enable": "false"},
    "strings": {
        "converter.schemas.enable": "false",
        "decimal.handling.mode": "string",
        "time.precision.mode": "isostring",
        "interval.handling.mode": "string",
    },
}
# Each type's values, in the rows from 1 up. The rest are NULL.
VALUES = {
    "bool": ["t", "f"],
    "int2": ["-32768"],
    "int8": ["9223372036854775807", "-9223372036854775808"],
    "float4": ["0.1", "3.4e38", "NaN"],
    "float8": ["0.1", "4.9e-324", "-Infinity", "1e308"],
    "numeric(12,2)": ["-123.45", "0", "1234"],
    "numeric(50,10)": ["1234567890123456789012345678901234567890.0123456789"],
    "numeric": ["1.005", "-1e40", "1e-40", "1234"],
    "text": ['é "\\\n😀', "", "null"],
    "char(3)": ["a"],
    "bytea": ["\\x00ff", ""],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "date": ["2024-02-29", "1969-12-31", "0001-01-01", "infinity", "-infinity"],
    "time(3)": ["00:00:01.5", "23:59:59.999"],
    "time(6)": ["00:00:00.000001", "18:00:22"],
    "timestamp(3)": ["2024-02-29 10:00:00.123", "1970-01-01 00:00:01", "infinity", "-infinity"],
    "timestamp(6)": [
        "2024-02-29 10:00:00.123456",
        "1969-12-31 23:59:59.999999",
        "infinity",
        "-infinity",
    ],
    "timestamptz": ["2024-02-29 10:00:00.123456+05:30", "infinity", "-infinity"],
    "interval": ["01:02:03.5", "-00:00:01"],
    "json": ['{"b": 1,  "a": 2}', '"s"'],
    "jsonb": ['{"a": [1.50, null]}', '"s"', "null"],
    "text[]": ['{a,NULL,""}', "{}"],
    "int4[]": ["{1,-2}"],
    "int8[]": ["{1,NULL}"],
    "uuid[]": ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"],
    "numeric(5,2)[]": ["{1.5,NULL}"],
    "date[]": ["{2024-02-29}"],
    "float8[]": ["{0.1}"],
    "timestamptz[]": ["{2024-02-29T10:00:00.5Z,NULL}"],
    "jsonb[]": ["{1,[2]}"],
}
MANY = "FROM generate_series(1, 800) i"
TOASTED = {
    "text": f"SELECT string_agg(md5(i::text), '') {MANY}",
    "bytea": f"SELECT string_agg(sha256(i::text::bytea), '') {MANY}",
    "json": f"SELECT json_agg(md5(i::text)) {MANY}",
    "jsonb": f"SELECT jsonb_agg(md5(i::text)) {MANY}",
    "text[]": f"SELECT array_agg(md5(i::text)) {MANY}",
    "int4[]": f"SELECT array_agg(hashint4(i)) {MANY}",
    "int8[]": f"SELECT array_agg(hashint8extended(i, 0)) {MANY}",
    "uuid[]": f"SELECT array_agg(md5(i::text)::uuid) {MANY}",
}
NAMES = {type: f"c{i}" for i, type in enumerate(VALUES)}
COLUMNS = "id int PRIMARY KEY, n int, " + ", ".join(f"{c} {t}" for t, c in NAMES.items())


def insert_values(postgres, first_id):
    for row in range(max(map(len, VALUES.values()))):
        values = [values[row] if row < len(values) else None for values in VALUES.values()]
        marks = ", ".join(["%s"] * len(values))
        postgres.execute(f"INSERT INTO t VALUES ({first_id + row}, 0, {marks})", values)


def insert_toasted(postgres, id):
    names, values = ", ".join(NAMES[type] for type in TOASTED), "), (".join(TOASTED.values())
    postgres.execute(f"INSERT INTO t (id, {names}) VALUES ({id}, ({values}))")


class Engines:
    """One JVM with an engine for each mode, which writes the topic `<prefix><mode>.public.t`."""

    def __init__(self, folder, postgres, kafka):
        self.folder, self.broker, self.process = folder, kafka.address, None
        upstream = psycopg.conninfo.conninfo_to_dict(postgres.url)
        self.prefix = upstream["dbname"]
        for mode, options in MODES.items():
            properties = options | {
                "name": mode,
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "database.hostname": upstream["host"],
                "database.port": upstream["port"],
                "database.user": upstream["user"],
                "database.dbname": upstream["dbname"],
                "plugin.name": "pgoutput",
                "publication.name": "p",
                "slot.name": self.prefix + mode,
                "topic.prefix": self.prefix + mode,
                "skipped.operations": "none",
                "converter.replace.null.with.default": "false",
                "offset.storage.file.filename": folder / f"{mode}.offsets",
                "offset.flush.interval.ms": 0,
                "lsn.flush.mode": "manual",
                "poll.interval.ms": 50,
            }
            lines = (f"{name}={value}\n" for name, value in properties.items())
            (folder / f"{mode}.properties").write_text("".join(lines))

    @contextlib.contextmanager
    def running(self):
        command = ["java", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        command += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        command += ["-cp", f"{CACHE}/debezium/*", Path(__file__).with_name("Capture.java")]
        command += [self.broker, *self.folder.glob("*.properties")]
        with subprocess.Popen(command) as self.process:
            try:
                yield
            finally:
                self.process.kill()

    def copy_offsets(self, old_suffix, new_suffix):
        for mode in MODES:
            shutil.copy(self.folder / f"{mode}.{old_suffix}", self.folder / f"{mode}.{new_suffix}")


def test_sources_equal_the_upstream_table(server, postgres, kafka, create_source, tmp_path):
    engines = Engines(tmp_path, postgres, kafka)
    postgres.execute(f"CREATE TABLE t ({COLUMNS}); ALTER TABLE t ALTER n SET DEFAULT 5")
    postgres.execute("CREATE PUBLICATION p FOR TABLE t")
    for mode in MODES:
        topic = kafka.create_topic(3, f"{engines.prefix}{mode}.public.t")
        create_source(f"{mode} ({COLUMNS})", topic, "FORMAT JSON ENVELOPE DEBEZIUM")
        server.execute(f"CREATE MATERIALIZED VIEW v_{mode} AS SELECT count(*), sum(n) FROM {mode}")
    texts = ", ".join(f"{name}::text" for name in NAMES.values())

    def check(changes):
        """Each step leaves other keys or counters than the last, which shows when it has come."""
        postgres.execute(changes)
        keys = postgres.query("SELECT id, n FROM t ORDER BY id")
        expected = postgres.query(f"SELECT id, {texts} FROM t ORDER BY id")
        for mode in MODES:

            def has_come(mode=mode):
                assert engines.process.poll() is None
                return server.query_recent(f"SELECT id, n FROM {mode} ORDER BY id") == keys

            wait_for(has_come, timeout=3 * TIMEOUT)
            rows = server.query(f"SELECT id, {texts} FROM {mode} ORDER BY id")
            for ours, theirs in zip(rows, expected, strict=True):
                for type, one, other in zip(VALUES, ours[1:], theirs[1:], strict=True):
                    assert one == other, (mode, type)
            totals = postgres.query("SELECT count(*), sum(n) FROM t")
            assert server.query(f"SELECT * FROM v_{mode}") == totals

    insert_values(postgres, 1)
    insert_toasted(postgres, 100)
    with engines.running():
        check("SELECT 'the snapshot'")
        insert_values(postgres, 11)
        insert_toasted(postgres, 101)
        check("UPDATE t SET n = n + 1")
        check("UPDATE t SET n = NULL WHERE id = 1")
    create_source("raw", topic)
    left_out = (
        "SELECT count(*) FROM raw, jsonb_each_text(data->'after') WHERE value ~ '^__debezium'"
    )
    assert server.query_recent(left_out)[0][0] > 0
    engines.copy_offsets("offsets", "saved")
    with engines.running():
        check("UPDATE t SET id = id + 20 WHERE id < 10")
        check("DELETE FROM t WHERE id IN (12, 100); UPDATE t SET n = n + 1")
        server.crash_and_restart()
        check("INSERT INTO t (id) VALUES (200); TRUNCATE t; INSERT INTO t (id) VALUES (11), (201)")
        check("DELETE FROM t WHERE id = 201")
        insert_toasted(postgres, 102)
        check("ALTER TABLE t REPLICA IDENTITY FULL; UPDATE t SET id = 103 WHERE id = 102")
    # As after a crash, all of that is sent again.
    messages = "SELECT min(messages) FROM freshet_catalog.sources WHERE name <> 'raw'"
    ((before,),) = server.query(messages)
    engines.copy_offsets("saved", "offsets")
    with engines.running():
        check("UPDATE t SET n = n + 1")
    assert server.query(messages)[0][0] > before + 20
