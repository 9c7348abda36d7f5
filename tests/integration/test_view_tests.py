"""`freshet test` as the author of views meets it: a load that fails, diffs, and --update."""

from textwrap import dedent

import pytest

from harness import run_freshet


@pytest.fixture
def run(tmp_path):
    def run(script, *flags, **files):
        for name, sql in files.items():
            (tmp_path / f"{name}.sql").write_text(sql)
        if script is not None:
            (tmp_path / "t.slt").write_bytes(dedent(script).encode())
        return run_freshet("test", *flags, "t.slt", cwd=tmp_path)

    return run


REGISTRY = "FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION r"
POSTGRES = "CREATE SOURCE s FROM POSTGRES CONNECTION p (PUBLICATION 'p')"


@pytest.mark.parametrize(
    "sql, complaints",
    [
        ("\nCREATE VIEW v AS\nSELECT 'é', nope", ['d.sql:3:13: column "nope" does not exist']),
        (
            f"CREATE SOURCE s FROM KAFKA CONNECTION k (TOPIC 't') {REGISTRY}",
            ['d.sql:1:15: the columns of "s" come from a schema registry', "before the load"],
        ),
        (f"{POSTGRES} FOR TABLES (t)", ['"t" come from PostgreSQL', "before the load"]),
        (f"{POSTGRES} FOR ALL TABLES; CREATE VIEW v AS TABLE t", ['a table of source "s"']),
    ],
)
def test_a_failed_load_says_where_and_ends_the_file(run, sql, complaints):
    done = run("load d.sql\n\nstatement ok\nSELECT * FROM v\n", d=sql)
    assert done.returncode == 1
    for complaint in ["t.slt:1: ", "1 failure\n", *complaints]:
        assert complaint in done.stdout


def test_the_server_in_the_environment_is_left_alone(run, server, monkeypatch):
    monkeypatch.setenv("FRESHET_URL", server.url)
    server.stop()
    assert run("statement ok\nCREATE TABLE t (a int)\n").returncode == 0


def test_a_real_servers_variables_do_not_reach_a_tests_server(run, tmp_path, monkeypatch):
    (tmp_path / "password").write_text("secret\n")
    monkeypatch.setenv("FRESHET_INIT", "live.sql")
    monkeypatch.setenv("FRESHET_PASSWORD_FILE", "password")
    done = run("query error 42P01\nTABLE live\n", live="CREATE TABLE live (a int)")
    assert done.returncode == 0, done.stdout


def test_an_editors_lock_file_is_no_test(tmp_path):
    (tmp_path / "t.slt").write_text("statement ok\nSELECT 1\n")
    (tmp_path / ".#t.slt").symlink_to("nobody@nowhere.1")
    done = run_freshet("test", tmp_path)
    assert done.stdout.endswith("1 of 1 files pass\n")


def test_a_diff_shows_what_differs_and_a_little_around_it(run):
    expected = "\n".join(str(n) for n in [*range(1, 10), 99, *range(11, 21)])
    done = run(f"query I\nSELECT generate_series(1, 20)\n----\n{expected}\n")
    diff = done.stdout.split("actual):\n")[1].split("FAIL")[0]
    assert [line.strip() for line in diff.splitlines()] == [
        *["...", "7", "8", "9", "- 99", "+ 10", "11", "12", "13", "..."]
    ]


BEFORE = """\
# Comments, blank lines and alignment stay.
statement   count 7
CREATE TABLE t (n int, s text);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)


query IT rowsort
# in any order
SELECT * FROM t
----
2     b
9     z
1     a

onlyif postgresql
query I
SELECT 1
----
5

query I
SELECT n FROM t WHERE false
----
4

query I nosort
SELECT s, n FROM t WHERE n = 1
----
1

query I
SELECT count(*) FROM t"""

AFTER = (
    BEFORE.replace("count 7", "count 3")
    .replace("9     z\n1     a", "1     a\n3 NULL")
    .replace("----\n4", "----")
    .replace("I nosort", "TT nosort")
    .replace("= 1\n----\n1", "= 1\n----\na 1")
    + "\n----\n3"
)


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_update_rewrites_only_expectations(run, tmp_path, line_break):
    done = run(BEFORE.replace("\n", line_break), "--update")
    assert done.returncode == 0 and "5 updated" in done.stdout, done.stdout
    assert (tmp_path / "t.slt").read_bytes().decode() == AFTER.replace("\n", line_break)
    assert run(None).returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["t.slt"]


@pytest.mark.parametrize("other", ["statement ok\nSELECT 1 / 0", "query T\nSELECT ' '\n----\nx"])
def test_update_leaves_a_file_that_fails_in_another_way(run, tmp_path, other):
    script = f"{other}\n\nquery I\nSELECT 1\n----\n2\n"
    done = run(script, "--update")
    assert done.returncode == 1 and "not updated" in done.stdout
    assert (tmp_path / "t.slt").read_text() == script
