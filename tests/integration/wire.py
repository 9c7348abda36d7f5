"""A client that speaks PostgreSQL's protocol a message at a time, for what drivers hide."""

import socket
import struct
from urllib.parse import urlsplit

from harness import TIMEOUT

PROTOCOL_3_0 = 3 << 16
CANCEL_REQUEST, SSL_REQUEST, GSS_REQUEST = (1234 << 16 | code for code in (5678, 5679, 5680))


def string(text):
    return (text if isinstance(text, bytes) else text.encode()) + b"\0"


def counted(code, values):
    return struct.pack(f"!H{len(values)}{code}", len(values), *values)


def packet(body):
    return struct.pack("!I", len(body) + 4) + body


def message(kind, body=b""):
    return kind.encode() + packet(body)


def query(sql):
    return message("Q", string(sql))


def parse(sql, name="", types=()):
    return message("P", string(name) + string(sql) + counted("I", types))


def bind(*values, statement="", portal="", formats=(), results=()):
    body = string(portal) + string(statement) + counted("h", formats)
    body += struct.pack("!H", len(values))
    for value in values:
        body += struct.pack("!i", -1) if value is None else struct.pack("!i", len(value)) + value
    return message("B", body + counted("h", results))


def describe(target, name=""):
    return message("D", target.encode() + string(name))


def close(target, name=""):
    return message("C", target.encode() + string(name))


def execute(portal="", limit=0):
    return message("E", string(portal) + struct.pack("!i", limit))


def run(sql):
    return parse(sql) + bind() + execute()


SYNC, FLUSH, COPY_DONE = message("S"), message("H"), message("c")


class Replies(list):
    """Messages from the server, as (kind, body)."""

    @property
    def kinds(self):
        return "".join(kind for kind, _ in self)

    def bodies(self, wanted):
        return [body for kind, body in self if kind == wanted]

    def report(self, kind):
        (body,) = self.bodies(kind)
        return {field[:1]: field[1:] for field in body.decode().split("\0") if field}

    @property
    def error(self):
        return self.report("E")

    @property
    def tags(self):
        return [body[:-1].decode() for body in self.bodies("C")]

    @property
    def parameters(self):
        return dict(body[:-1].decode().split("\0") for body in self.bodies("S"))

    @property
    def status(self):
        return self.bodies("Z")[-1].decode()

    @property
    def rows(self):
        return [tuple(_values(body[2:])) for body in self.bodies("D")]

    @property
    def columns(self):
        """(name, table, column number, type, length, modifier, format) for each."""
        (body,) = self.bodies("T")
        rest, columns = body[2:], []
        while rest:
            name, _, rest = rest.partition(b"\0")
            columns.append((name.decode(), *struct.unpack("!IhIhih", rest[:18])))
            rest = rest[18:]
        return columns


def _values(body):
    while body:
        (length,) = struct.unpack("!i", body[:4])
        yield None if length < 0 else body[4 : 4 + length]
        body = body[4 + max(length, 0) :]


class Wire:
    def __init__(self, database):
        self.database = database
        self.url = urlsplit(database.url)
        self.socket = socket.create_connection((self.url.hostname, self.url.port), TIMEOUT)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.key = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, *messages):
        self.socket.sendall(b"".join(messages))

    def read(self, until="Z"):
        """Reads up to a message of one of these kinds, or to the end of the connection."""
        replies = Replies()
        while not replies or replies[-1][0] not in until:
            try:
                header = self.input.read(5)
            except ConnectionResetError:
                break
            if not header:
                break
            kind, length = struct.unpack("!cI", header)
            replies.append((kind.decode(), self.input.read(length - 4)))
        return replies

    def read_to_end(self):
        return self.read(until="")

    def ask(self, *messages, until="Z"):
        self.send(*messages)
        return self.read(until)

    def query(self, sql):
        return self.ask(query(sql))

    def start(self, version=PROTOCOL_3_0, **settings):
        pairs = {"user": self.url.username, "database": self.url.path[1:], **settings}
        body = b"".join(string(name) + string(value) for name, value in pairs.items()) + b"\0"
        replies = self.ask(packet(struct.pack("!I", version) + body))
        self.key = b"".join(replies.bodies("K"))
        return replies

    def cancel(self, key=None):
        """Returns when the server has acted on the request."""
        with Wire(self.database) as other:
            other.send(packet(struct.pack("!I", CANCEL_REQUEST) + (key or self.key)))
            assert other.read_to_end() == []


def connect(database, **settings):
    wire = Wire(database)
    assert wire.start(**settings).status == "I"
    return wire
