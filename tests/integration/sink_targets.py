"""What sinks write to: a table in PostgreSQL or SQLite, and an HTTP server."""

import contextlib
import json
import sqlite3
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg

from harness import free_port, wait_for
from postgres_cdc import connection_options


class TableTarget:
    def rows(self, table="out"):
        """None if there is no such table."""
        try:
            return Counter(self.query(f"SELECT * FROM {table}"))
        except psycopg.errors.UndefinedTable:
            return None
        except sqlite3.OperationalError as error:
            if "no such table" in str(error):
                return None
            raise

    def wait_for_rows(self, rows, table="out"):
        wait_for(lambda: self.rows(table), lambda found: found == Counter(rows))


class PostgresTarget(TableTarget):
    def __init__(self, server, database):
        self.query, self.execute = database.query, database.execute
        server.execute(f"CREATE CONNECTION p TO POSTGRES ({connection_options(database)})")

    def into(self, table="out"):
        return f"INTO POSTGRES CONNECTION p (TABLE '{table}')"


class SqliteTarget(TableTarget):
    def __init__(self, path):
        self.path = path
        self.execute("PRAGMA journal_mode = WAL")

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, timeout=60, isolation_level=None))

    def query(self, sql):
        with self.connect() as connection:
            return connection.execute(sql).fetchall()

    def execute(self, sql):
        with self.connect() as connection:
            connection.executescript(sql)

    def into(self, table="out"):
        return f"INTO SQLITE (PATH '{self.path}', TABLE '{table}')"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:  # The sender was killed.
            self.close_connection = True
            return
        status = receiver.status
        receiver.requests.append((self.path, self.headers, body, status))
        self.send_response(status)
        for name, value in receiver.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(receiver.answer)))
        self.end_headers()
        self.wfile.write(receiver.answer)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass


class Receiver:
    """Records every request, and answers with `status`, `headers` and `answer`."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook?a=b"
        self.status = 200
        self.headers = {"Location": "/elsewhere"}
        self.answer = b""
        self.requests = []

    @contextlib.contextmanager
    def listening(self, tls=None):
        with ThreadingHTTPServer(("127.0.0.1", self.port), Handler) as http:
            http.receiver = self
            if tls:
                http.socket = tls.wrap_socket(http.socket, server_side=True)
            threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield self
            finally:
                http.shutdown()

    def changes(self):
        """Those that it accepted, with repeats left out as the manual says."""
        seen, last = {}, (0, 0)
        for _, _, body, status in list(self.requests):
            for change in json.loads(body)["changes"] if status == 200 else []:
                at = change["timestamp"], change["position"]
                if at > last:
                    seen[at], last = change, at
                assert seen.get(at) == change
        return list(seen.values())

    def rows(self, columns):
        rows = Counter()
        for change in self.changes():
            rows[tuple(change["row"][column] for column in columns)] += change["diff"]
        return Counter({row: count for row, count in rows.items() if count})

    def wait_for_rows(self, columns, rows):
        wait_for(lambda: self.rows(columns), Counter(rows).__eq__)
