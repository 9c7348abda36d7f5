"""psql's commands print on Freshet what they print on PostgreSQL."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest

from harness import TIMEOUT

# Queries and expressions are shown as written, so these are written as PostgreSQL shows them.
SCHEMA = """
CREATE SCHEMA shop;
CREATE TABLE customers (
    id serial PRIMARY KEY, name varchar(40) NOT NULL, email text UNIQUE, tags text[],
    joined timestamptz(3) DEFAULT now(), visits integer DEFAULT 0 CHECK (visits >= 0));
CREATE TABLE shop.orders (
    region char(2), id bigint GENERATED ALWAYS AS IDENTITY, customer int, amount numeric(12, 2),
    "Placed At" timestamp, PRIMARY KEY (region, id));
CREATE INDEX by_customer ON shop.orders (customer, amount DESC);
CREATE VIEW names AS SELECT customers.name
   FROM customers;
CREATE MATERIALIZED VIEW revenue AS SELECT orders.region,
    sum(orders.amount) AS total
   FROM shop.orders
  GROUP BY orders.region;
CREATE UNIQUE INDEX revenue_region ON revenue (region);
CREATE FUNCTION add(a int, b int DEFAULT 1) RETURNS int LANGUAGE sql STRICT AS 'SELECT a + b';
CREATE FUNCTION upto(n int) RETURNS TABLE (i int) LANGUAGE sql AS 'SELECT generate_series(1, n)';
COMMENT ON SCHEMA shop IS 'What was sold';
COMMENT ON VIEW names IS 'Only names';
COMMENT ON COLUMN customers.email IS 'Where to write';
COMMENT ON FUNCTION add IS 'Adds';
GRANT SELECT ON revenue TO PUBLIC;
"""

COMMANDS = r"""
\d
\d customers
\d+ customers
\d+ shop.orders
\d+ names
\d+ revenue
\d shop.by_customer
\d+ customers_pkey
\d customers_id_seq
\dt
\dt shop.*
\dv+
\dm
\di
\ds
\dn (public|shop)
\dn+ shop
\df
\df+ add
\do
\dp
\dT
\sf add
\sf upto(int)
\sv names
SELECT c.*, r.total FROM customers c, revenue r \gdesc
""".strip().splitlines()


def run(database, command):
    """With headings, and with PostgreSQL's owners replaced by Freshet's."""
    printed = database.psql(f"\\t off\n{command}")
    return re.sub("postgres|pg_database_owner", "freshet", printed)


def test_descriptions_equal_postgresql_s(server, postgres):
    for database in server, postgres:
        database.psql(SCHEMA)
    for command in COMMANDS:
        assert run(server, command) == run(postgres, command), command


def test_databases_and_roles(server):
    server.psql("CREATE ROLE readers; CREATE USER ada IN ROLE readers")
    assert server.psql(r"\l") == "freshet|freshet|UTF8|C.UTF-8|C.UTF-8||libc|\n"
    assert server.psql(r"\l+").endswith("|pg_default|\n")
    assert (
        server.psql(r"\du ada") + server.psql(r"\du readers")
        == "ada||{readers}\nreaders|Cannot login|{}\n"
    )


def test_copy_through_a_file(either, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text('a,b\n1,"x, y"\n2,\n')
    printed = either.psql(
        f"CREATE TABLE t (a int, b text);\n\\copy t FROM '{path}' CSV HEADER\n"
        f"\\copy (SELECT a * 2, b FROM t ORDER BY a) TO '{path}'\nSELECT count(b) FROM t"
    )
    assert (printed, path.read_text()) == ("1\n", "2\tx, y\n4\t\\N\n")


class Terminal:
    """An interactive psql."""

    def __init__(self, database):
        self.fd, child = pty.openpty()
        self.process = subprocess.Popen(
            ["psql", "-XAt", "-P", "pager=off", "-v", "HISTFILE=/dev/null", database.url],
            stdin=child,
            stdout=child,
            stderr=child,
            env={**os.environ, "TERM": "dumb", "INPUTRC": "/dev/null"},
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def expect(self, text, after_typing=""):
        os.write(self.fd, after_typing.encode())
        seen = b""
        while text.encode() not in seen:
            assert select.select([self.fd], [], [], TIMEOUT)[0], f"no {text!r} in {seen!r}"
            seen += os.read(self.fd, 4096).replace(b"\a", b"")


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("SELECT * FROM cust", "customers"),
        ("SELECT * FROM rev", "revenue"),
        ("SELECT * FROM shop.o", "shop.orders"),
        ("UPDATE customers SET vi", "visits"),
        ("DROP INDEX shop.by", "by_customer"),
        ("DROP FUNCTION upt", "upto"),
        ("SET statement_t", "statement_timeout"),
        ("SET timezone TO 'Europe/Lis", "Europe/Lisbon"),
    ],
)
def test_completion(either, typed, completed):
    either.psql(SCHEMA)
    with Terminal(either) as terminal:
        terminal.expect("=# ")
        terminal.expect(completed, after_typing=f"{typed}\t")


def test_watch_follows_a_materialized_view(server):
    server.psql(SCHEMA + "INSERT INTO shop.orders (region, amount) VALUES ('eu', 1.50)")
    with Terminal(server) as terminal:
        terminal.expect("eu|1.50", after_typing="SELECT * FROM revenue \\watch 0.02\n")
        server.execute("INSERT INTO shop.orders (region, amount) VALUES ('eu', 2)")
        terminal.expect("eu|3.50")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("=# ")
