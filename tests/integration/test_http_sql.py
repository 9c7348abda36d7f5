"""POST /api/sql and GET /api/subscribe."""

from decimal import Decimal

from web_client import events, failure, request, sql


def test_a_result(server):
    assert sql(server, "CREATE TABLE t (a int, b varchar(5))") == (
        200,
        {"columns": [], "types": [], "rows": [], "tag": "CREATE TABLE"},
    )
    assert sql(server, "INSERT INTO t VALUES ($1, $2), (2, $3)", [1, "it's", None])[0] == 200
    assert sql(server, "SELECT 0; SELECT * FROM t ORDER BY a")[1] == {
        "columns": ["a", "b"],
        "types": ["integer", "character varying(5)"],
        "rows": [[1, "it's"], [2, None]],
        "tag": "SELECT 2",
    }
    rows = sql(server, "SELECT * FROM generate_series(1, 5000)")[1]["rows"]
    assert rows == [[n] for n in range(1, 5001)]


def test_values_keep_every_digit(server):
    forms = {
        "9007199254740991": 9007199254740991,
        "9007199254740992": "9007199254740992",
        "-9223372036854775808": "-9223372036854775808",
        "1.50": "1.50",
        "0.1::float8 + 0.2": Decimal("0.30000000000000004"),
        "'-inf'::float4": "-Infinity",
        "true": True,
        "E'\"é\\n'": '"é\n',
        "'\\x00ff'::bytea": "\\x00ff",
        "timestamptz '2024-01-02 03:04:05.000006+01'": "2024-01-02T02:04:05.000006+00:00",
        "interval '1 day 2 hours'": "1 day 02:00:00",
        "'{\"a\": 0.12345678901234567890}'::jsonb": {"a": Decimal("0.12345678901234567890")},
        "ARRAY[[1.0, NULL], [2, 3]]": [["1.0", None], ["2", "3"]],
        "'{}'::int[]": [],
        "ROW(1, 'a b')": '(1,"a b")',
    }
    query = "SET extra_float_digits = 0; SELECT " + ", ".join(forms)
    assert sql(server, query)[1]["rows"] == [list(forms.values())]


def test_parameters(server):
    params = [2**63 - 1, True, {"a": [1]}, [["a\\", 'b"'], [None, "NULL"]], [1, 2]]
    query = "SELECT $1::int8, $2::bool, $3::jsonb, $4::text[], $5::jsonb"
    assert sql(server, query, params)[1]["rows"] == [[str(2**63 - 1), *params[1:]]]
    exact = '{"query": "SELECT $1::numeric", "params": [0.12345678901234567890]}'
    assert request(server, "/api/sql", exact)[1]["rows"] == [["0.12345678901234567890"]]
    assert failure(sql(server, "SELECT $1::int", [1, 2])) == (400, "08P01")
    assert failure(sql(server, "SELECT $1::int", ["x"])) == (400, "22P02")


def test_a_failed_request_changes_nothing(server):
    server.execute("CREATE TABLE t (a int)")
    insert = "INSERT INTO t SELECT generate_series(1, 17)"
    for query, code in (
        (f"{insert}; SELECT 1 / 0", "22012"),
        (f"BEGIN; {insert}", "25001"),
        (f"{insert} RETURNING repeat('x', 1 << 20)", "54000"),
        ("SUBSCRIBE t", "0A000"),
        ("COPY t FROM STDIN", "0A000"),
        ("COPY t TO STDOUT", "0A000"),
        ("", "42601"),
    ):
        assert failure(sql(server, query)) == (400, code), query
    assert server.query("SELECT * FROM t") == []
    assert sql(server, "SELECT 'é', nothing")[1]["error"]["position"] == 13
    for body in ("", "{", "[]", '{"query": 1}', '{"query": "SELECT 1", "param": []}', b"\xff"):
        assert request(server, "/api/sql", body)[0] == 400, body


def changes(event):
    return sorted((change["diff"], change["row"]) for change in event["data"]["changes"])


def test_events(server):
    server.execute('CREATE SCHEMA s; CREATE TABLE s."T.1" (a int, j json)')
    server.execute("""INSERT INTO s."T.1" SELECT generate_series(1, 3000), E'[1,\n2]'""")
    with events(server, "s.T.1") as stream:
        first = next(stream)
        assert first["data"]["snapshot"] and first["data"]["columns"] == ["a", "j"]
        assert changes(first) == [(1, [n, [1, 2]]) for n in range(1, 3001)]
        server.execute('UPDATE s."T.1" SET j = NULL WHERE a = 7')
        second = next(stream)
        assert changes(second) == [(-1, [7, [1, 2]]), (1, [7, None])]
        assert int(first["id"]) <= second["data"]["changes"][0]["timestamp"] < int(second["id"])
        server.execute('DROP TABLE s."T.1"')
        (last,) = stream
        assert last["event"] == "error" and "id" not in last


def test_an_empty_snapshot_and_bad_subscriptions(server):
    server.execute("CREATE TABLE t (a int)")
    with events(server, "t") as stream:
        assert next(stream)["data"] == {
            "snapshot": True,
            "columns": ["a"],
            "types": ["integer"],
            "changes": [],
        }
    for name in ("missing", "t;DROP%20TABLE%20t", "t%22", "public.T", "", "public."):
        assert failure(request(server, f"/api/subscribe/{name}")) == (404, "42P01")
    bad_id = {"Last-Event-ID": "1; DROP TABLE t"}
    assert failure(request(server, "/api/subscribe/t", headers=bad_id)) == (400, "22023")


def test_a_stream_resumes_from_its_last_id(server):
    server.execute("""
        CREATE TABLE t (a int);
        CREATE MATERIALIZED VIEW v WITH (RETAIN HISTORY FOR '1 hour') AS SELECT a FROM t""")
    server.execute("INSERT INTO t VALUES (1)")
    with events(server, "v") as stream:
        last_id = next(stream)["id"]
    server.execute("UPDATE t SET a = 2")
    with events(server, "v", {"Last-Event-ID": last_id}) as stream:
        event = next(stream)
        assert "snapshot" not in event["data"] and changes(event) == [(-1, [1]), (1, [2])]
    assert request(server, "/api/subscribe/v", headers={"Last-Event-ID": "1000"})[0] == 400
