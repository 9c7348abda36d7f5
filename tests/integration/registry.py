"""A stand-in for the Confluent Schema Registry: the part of its documented REST API that Freshet
and confluent-kafka's serializers use. It checks no compatibility."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from harness import free_port


def framed(schema_id, payload):
    return b"\0" + schema_id.to_bytes(4, "big") + payload


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.registry.handle(self.path, self.headers, None)
        is_protobuf = isinstance(body, dict) and body.get("schemaType") == "PROTOBUF"
        if is_protobuf and "format=serialized" not in self.path:
            body = body | {"schema": 'syntax = "proto3";'}  # Stands for its source text.
        self.answer(status, body)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(*self.server.registry.handle(self.path, self.headers, body))

    def answer(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Registry:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.schemas = []  # By id, from 1.
        self.subjects = {}
        self.requests = []
        self.credentials = None  # "user:password"
        self.fault = None  # A status and a body to answer everything with.
        self._tls = self._server = None
        self._holds = {}

    def use_tls(self, cert, key, client_cert):
        self.stop()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(cert, key)
        self._tls.load_verify_locations(client_cert)
        self._tls.verify_mode = ssl.CERT_REQUIRED
        self.url = f"https://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.registry = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    @contextlib.contextmanager
    def holding(self, path):
        """Keeps requests for `path` waiting. Yields an event that the first of them sets."""
        asked, released = self._holds[path] = threading.Event(), threading.Event()
        try:
            yield asked
        finally:
            released.set()

    def register(self, subject, schema, **members):
        """Returns the id. `members` are the API's: schemaType and references."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        entry = {"schema": text, **members}
        if entry.get("schemaType") == "AVRO":
            del entry["schemaType"]
        if entry not in self.schemas:
            self.schemas.append(entry)
        schema_id = self.schemas.index(entry) + 1
        if schema_id not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(schema_id)
        return schema_id

    def handle(self, target, headers, body):
        path = urlsplit(target).path
        self.requests.append(path)
        if path in self._holds:
            asked, released = self._holds[path]
            asked.set()
            released.wait()
        if self.fault:
            return self.fault
        if self.credentials:
            token = base64.b64encode(self.credentials.encode()).decode()
            if headers["Authorization"] != f"Basic {token}":
                return 401, {"error_code": 401, "message": "Unauthorized"}
        match [unquote(part) for part in path.split("/")[1:]]:
            case ["subjects"]:
                return 200, list(self.subjects)
            case ["subjects", subject] if body:
                for number, schema_id in enumerate(self.subjects.get(subject, []), 1):
                    if self.schemas[schema_id - 1]["schema"] == body["schema"]:
                        return self._version(subject, number)
                return 404, {"error_code": 40403, "message": "Schema not found"}
            case ["subjects", subject, "versions"] if body:
                return 200, {"id": self.register(subject, **body)}
            case ["subjects", subject, "versions", version]:
                return self._version(subject, version)
            case ["schemas", "ids", number]:
                if 0 < int(number) <= len(self.schemas):
                    return 200, self.schemas[int(number) - 1]
                return 404, {"error_code": 40403, "message": f"Schema {number} not found"}
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _version(self, subject, version):
        if subject not in self.subjects:
            return 404, {"error_code": 40401, "message": f"Subject '{subject}' not found."}
        ids = self.subjects[subject]
        number = len(ids) if version == "latest" else int(version)
        if not 0 < number <= len(ids):
            return 404, {"error_code": 40402, "message": f"Version {number} not found."}
        found = {"subject": subject, "version": number, "id": ids[number - 1]}
        return 200, found | self.schemas[found["id"] - 1]
