"""A client of Freshet's HTTP server."""

import base64
import contextlib
import http.client
import json
import ssl
from decimal import Decimal

from harness import PASSWORD, TIMEOUT, SecureServer


def basic(user="freshet", password=PASSWORD):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def connect(server):
    if isinstance(server, SecureServer):
        context = ssl.create_default_context(cafile=server.cert)
        connection = http.client.HTTPSConnection(
            "127.0.0.1", server.http_port, timeout=TIMEOUT, context=context
        )
    else:
        connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=TIMEOUT)
    return contextlib.closing(connection)


def exchange(connection, path, body=None, headers=None):
    """Returns the status and the answer, parsed if it is JSON. With a body it is a POST."""
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    response = connection.getresponse()
    text = response.read().decode()
    is_json = response.getheader("Content-Type") == "application/json"
    return response.status, json.loads(text, parse_float=Decimal) if is_json else text


def request(server, path, body=None, headers=None):
    with connect(server) as connection:
        return exchange(connection, path, body, headers)


def sql(server, query, params=None, headers=None):
    return request(server, "/api/sql", json.dumps({"query": query, "params": params}), headers)


def failure(answer):
    """The status and the SQLSTATE."""
    return answer[0], answer[1]["error"]["code"]


def _read_events(response):
    fields = {}
    for line in response:
        if name_and_value := line.decode().rstrip("\n"):
            name, value = name_and_value.split(": ", 1)
            fields[name] = json.loads(value) if name == "data" else value
        else:
            if "data" in fields:
                yield fields
            fields = {}


@contextlib.contextmanager
def events(server, relation, headers=None):
    """Yields an iterator of the events that have data, each as a dict of its fields."""
    with connect(server) as connection:
        connection.request("GET", f"/api/subscribe/{relation}", headers=headers or {})
        with connection.getresponse() as response:
            assert response.status == 200, response.read()
            assert response.getheader("Content-Type") == "text/event-stream"
            yield _read_events(response)
