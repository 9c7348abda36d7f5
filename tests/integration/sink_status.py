"""What freshet_catalog.sinks says of a sink."""

from harness import TIMEOUT, wait_for


def sink_row(server, name, columns):
    return server.query(f"SELECT {columns} FROM freshet_catalog.sinks WHERE name = %s", [name])[0]


def wait_for_error(server, name, text, status="stalled"):
    wait_for(
        lambda: sink_row(server, name, "status, error"),
        lambda row: row[0] == status and text in row[1],
    )


def wait_until_idle(server, name, timeout=TIMEOUT):
    """Until its target has confirmed every change that has been published."""
    idle = ("running", None, 0)
    wait_for(lambda: sink_row(server, name, "status, error, lag_ms"), idle.__eq__, timeout)
