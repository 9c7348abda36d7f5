"""A throwaway Apache Superset, and a headless Chromium that is logged in to it."""

import contextlib
import json
import socket

from tools import HERE, TIMEOUT, Tool

from browser import chromium
from harness import free_port, wait_for

USER = PASSWORD = "admin"


@contextlib.contextmanager
def running_superset(directory):
    """Yields its URL."""
    superset = Tool(
        "superset", SUPERSET_HOME=directory, SUPERSET_CONFIG_PATH=HERE / "superset_config.py"
    )
    superset.run("db", "upgrade")
    person = "--firstname Test --lastname User --email admin@example.com".split()
    superset.run("fab", "create-admin", "--username", USER, "--password", PASSWORD, *person)
    superset.run("init")
    port, log_path = free_port(), directory / "superset.log"

    def is_listening():
        assert process.poll() is None, log_path.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    flags = ["--host", "127.0.0.1", "--port", port, "--with-threads"]
    with log_path.open("w") as log, superset.start("run", *flags, output=log) as process:
        try:
            wait_for(is_listening, timeout=TIMEOUT)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@contextlib.contextmanager
def logged_in(url):
    with chromium() as browser:
        context = browser.new_context(base_url=url, viewport={"width": 960, "height": 490})
        context.set_default_timeout(TIMEOUT * 1000)
        page = context.new_page()
        page.request.post("/login/", form={"username": USER, "password": PASSWORD})
        yield Site(page)


class Refused(Exception):
    """Holds the body of an API call's error response."""


class Site:
    """The browser's page, and the REST API that Superset's own pages call."""

    def __init__(self, page):
        self.page = page

    def get(self, path, **query):
        return self._answer(self.page.request.get(f"/api/v1/{path}", params=query))

    def post(self, path, **body):
        return self._answer(self.page.request.post(f"/api/v1/{path}", data=body))

    def put(self, path, **body):
        return self._answer(self.page.request.put(f"/api/v1/{path}", data=body))

    def delete(self, path):
        return self._answer(self.page.request.delete(f"/api/v1/{path}"))

    def add_dashboard(self, title, dataset, chart_title, chart, refresh_seconds):
        """One that holds one chart, at full width. Returns its path."""
        dashboard = self.post(
            "dashboard/",
            dashboard_title=title,
            published=True,
            json_metadata=json.dumps({"refresh_frequency": refresh_seconds}),
        )["id"]
        chart_id = self.post(
            "chart/",
            slice_name=chart_title,
            viz_type=chart["viz_type"],
            datasource_type="table",
            datasource_id=dataset,
            params=json.dumps(chart),
            dashboards=[dashboard],
        )["id"]
        self.put(f"dashboard/{dashboard}", position_json=json.dumps(full_width_layout(chart_id)))
        return f"/superset/dashboard/{dashboard}/"

    @staticmethod
    def _answer(response):
        if not response.ok:
            raise Refused(response.text())
        return response.json()


def full_width_layout(chart_id):
    nesting = [("ROOT_ID", "ROOT"), ("GRID_ID", "GRID"), ("ROW-1", "ROW"), ("CHART-1", "CHART")]
    ids = [name for name, _ in nesting]
    layout = {
        name: {"id": name, "type": kind, "parents": ids[:i], "children": ids[i + 1 : i + 2]}
        for i, (name, kind) in enumerate(nesting)
    }
    layout["ROW-1"]["meta"] = {"background": "BACKGROUND_TRANSPARENT"}
    layout["CHART-1"]["meta"] = {"chartId": chart_id, "width": 12, "height": 48}
    return layout | {"DASHBOARD_VERSION_KEY": "v2"}
