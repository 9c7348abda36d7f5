"""The console, in Chromium, against `freshet demo`."""

import contextlib
import itertools
import re

import pytest
from confluent_kafka import Producer
from playwright.sync_api import expect

import web_client
from browser import chromium
from demo import running_demo
from harness import PASSWORD, ROOT, TIMEOUT, wait_for

HTML = "<img src=x onerror=document.body.remove()>"
TIME = re.compile(r"\d m?s")

expect.set_options(timeout=TIMEOUT * 1000)


@pytest.fixture(scope="module")
def demo():
    with running_demo() as demo:
        yield demo


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextlib.contextmanager
def window(browser, address, **options):
    """Yields a page. No script may fail in it, and nothing may break its security policy."""
    with browser.new_context(base_url=address, reduced_motion="reduce", **options) as context:
        context.set_default_timeout(TIMEOUT * 1000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        yield page
        assert [text for text in errors if not text.startswith("Failed to load resource")] == []


@pytest.fixture
def page(browser, demo):
    with window(browser, demo.address) as page:
        yield page


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def cells(page, title):
    return card(page, title).locator("td")


def node(page, name):
    return page.locator(".node", has=page.get_by_text(name, exact=True))


def run(page, sql):
    page.get_by_label("SQL").fill(sql)
    page.keyboard.press("Control+Enter")


def test_the_files_are_in_the_binary(server):
    for path in (ROOT / "console").rglob("*.*"):
        name = path.relative_to(ROOT)
        if path.name != "README.md":
            assert web_client.request(server, f"/{name}") == (200, path.read_text())
    assert web_client.request(server, "/console/../Makefile")[0] == 404
    assert web_client.request(server, "/", headers={"Host": "elsewhere.example"})[0] == 403
    with web_client.connect(server) as connection:
        connection.request("GET", "/")
        policy = connection.getresponse().getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_the_overview_leads_to_a_view_by_keyboard(page):
    page.goto("/")
    chain = ["orders", "revenue", "revenue_share", "regional_report"]
    expect(node(page, "orders")).to_contain_text(re.compile(r"[1-9][\d.]*/s"))
    lefts = [node(page, name).bounding_box()["x"] for name in chain]
    assert lefts == sorted(set(lefts))
    expect(card(page, "End-to-end latency").locator(".legend b")).to_have_text([TIME] * 3)
    expect(page.locator("footer")).to_contain_text("of memory")

    page.get_by_role("searchbox").fill("regional")
    expect(page.locator(".node")).to_have_count(5)
    for _ in range(3):  # Past the two sources.
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("revenue")
    expect(card(page, "SQL")).to_contain_text("GROUP BY c.region")
    expect(card(page, "Plan")).to_contain_text("Join")
    expect(card(page, "Hot keys")).to_contain_text("north")
    expect(cells(page, "Rows").first).to_have_text("east")
    orders = cells(page, "Rows").nth(1)
    expect(orders).not_to_have_text(orders.inner_text())

    page.get_by_role("link", name="orders").click()
    expect(card(page, "Partitions").locator("tbody tr")).to_have_count(2)
    page.goto("/#/objects/public/regional_report")
    expect(card(page, "SQL")).to_contain_text("INTO DISCARD")
    expect(card(page, "Where the time goes")).to_contain_text("deliver")


def test_latency_and_themes(page):
    page.goto("/#/latency")
    row = card(page, "Objects").locator("tr", has=page.get_by_text("revenue", exact=True))
    expect(row).to_contain_text("100 ms")
    row.get_by_role("link").click()
    expect(card(page, "End-to-end latency").get_by_role("link")).to_have_text("revenue")
    shares = page.locator(".stages li b")
    expect(shares).to_have_count(6)  # A view's total leaves delivery out.
    assert 96 <= sum(int(text.strip("<%")) for text in shares.all_inner_texts()) <= 106

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    assert page.evaluate(background) != light


def test_html_stays_text(page, demo):
    producer = Producer({"bootstrap.servers": demo.broker})
    producer.produce("markup", f'{{"n": "{HTML}"}}', HTML)
    assert producer.flush(TIMEOUT) == 0
    demo.execute(f"""
        CREATE SOURCE "<b>" (n int) FROM KAFKA CONNECTION kafka (TOPIC 'markup') FORMAT JSON;
        CREATE MATERIALIZED VIEW "{HTML}/#?" AS
        SELECT '{HTML}' AS "{HTML}", count(*) FROM "<b>"
    """)
    page.goto("/")
    node(page, f"{HTML}/#?").click()
    expect(page.locator("h1")).to_have_text(f"{HTML}/#?")
    expect(card(page, "Rows").locator("th, td")).to_have_text([HTML, "count", HTML, "0"])
    expect(card(page, "SQL")).to_contain_text(f"'{HTML}'")
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_role("link", name="Dead letters").click()
    expect(card(page, "Dead letters")).to_contain_text('"quantity":"two"')
    page.locator(".choices").get_by_text("<b>").click()
    expect(page.locator(".letter code")).to_have_text([f"key {HTML}", f'{{"n": "{HTML}"}}'])
    expect(page.locator(".letter p")).to_contain_text(HTML)
    expect(page.locator("main img")).to_have_count(0)


def test_the_editor(page, demo):
    page.goto("/#/sql")
    run(page, "SELECT 9007199254740993 AS n, NULL, 1.50 UNION ALL SELECT 2, 'x', 0 ORDER BY n DESC")
    expect(cells(page, "Result")).to_have_text(["9007199254740993", "NULL", "1.50", "2", "x", "0"])
    page.get_by_role("button", name="n", exact=True).click()
    expect(cells(page, "Result").first).to_have_text("2")

    run(page, "SELECT '𝄞', nothing FROM revenue")
    expect(page.get_by_role("alert")).to_contain_text('column "nothing" does not exist')
    selection = "input => input.value.slice(input.selectionStart, input.selectionEnd)"
    assert page.get_by_label("SQL").evaluate(selection) == "nothing"

    page.get_by_text("Chart", exact=True).click()
    run(page, "SELECT region, total FROM revenue")
    expect(page.locator(".meter")).to_have_count(4)
    run(page, "SELECT window_start, orders, total FROM recent_sales")
    expect(page.locator(".legend span")).to_contain_text(["orders", "total"])
    run(page, "SELECT sum(orders) AS sold FROM revenue")
    expect(page.locator(".legend")).to_contain_text("sold")
    expect(page.locator(".legend")).not_to_have_text(page.locator(".legend").text_content())

    demo.execute("CREATE TABLE once (n int)")
    run(page, "INSERT INTO once VALUES (1); SELECT count(*) FROM once")
    expect(page.get_by_role("alert")).to_contain_text("This ran once")
    assert demo.query("SELECT * FROM once") == [(1,)]


def test_a_role_sees_only_its_own(browser, demo):
    demo.execute("CREATE ROLE viewer LOGIN PASSWORD 'pw'; GRANT SELECT ON product_sales TO viewer")
    # The demo's superuser has no password, so nothing would make the browser send this one.
    with window(browser, demo.address, extra_http_headers=web_client.basic("viewer", "pw")) as page:
        page.goto("/")
        expect(page.get_by_role("status")).to_have_text("Live as viewer")
        expect(page.locator(".node .name")).to_have_text(["orders", "product_sales"])
        node(page, "orders").click()
        expect(card(page, "Rows")).to_contain_text("Your role may not see this")
        page.get_by_role("link", name="product_sales").click()
        expect(card(page, "Rows")).to_contain_text("kettle")
        page.get_by_role("link", name="Dead letters").click()
        expect(card(page, "Dead letters")).to_contain_text("Your role may not see this")


def test_a_password_is_asked_for(browser, secure):
    address = f"https://127.0.0.1:{secure.http_port}"
    login = {"username": "freshet", "password": "wrong"}
    with window(browser, address, ignore_https_errors=True, http_credentials=login) as page:
        page.goto("/")
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    login["password"] = PASSWORD
    with window(browser, address, ignore_https_errors=True, http_credentials=login) as page:
        page.goto("/")
        expect(page.get_by_text("No sources or views yet")).to_be_visible()


def test_rows_follow_a_view_through_a_restart_an_error_and_growth(browser, server):
    server.execute("""
        CREATE TABLE t (k int, d int);
        CREATE MATERIALIZED VIEW v AS SELECT k, 60 / d AS q FROM t;
        INSERT INTO t VALUES (10, 2), (9, 3), (9, 3)
    """)
    with window(browser, f"http://127.0.0.1:{server.http_port}") as page:
        page.goto("/#/objects/public/v")
        expect(cells(page, "Rows")).to_have_text(["9", "20", "9", "20", "10", "30"])
        server.execute("DELETE FROM t WHERE k = 9; UPDATE t SET d = 4")
        expect(cells(page, "Rows")).to_have_text(["10", "15"])

        server.kill()
        expect(page.get_by_role("alert")).to_contain_text("Disconnected")
        server.start()
        server.execute("UPDATE t SET d = 5")
        expect(cells(page, "Rows")).to_have_text(["10", "12"])
        expect(page.get_by_role("alert")).to_have_count(0)

        server.execute("UPDATE t SET d = 0")
        expect(card(page, "Rows").get_by_role("alert")).to_contain_text("division by zero")
        expect(card(page, "Rows that raise errors")).to_contain_text("division by zero")
        server.execute("UPDATE t SET d = 6")
        expect(card(page, "Rows")).to_contain_text("streaming")

        server.execute("INSERT INTO t SELECT generate_series(1, 5000), 1")
        expect(card(page, "Rows")).to_contain_text("200 of its rows")
        expect(card(page, "Rows").locator("tbody tr")).to_have_count(200)
        wait_for(lambda: server.query("SELECT subscribers FROM freshet_catalog.server") == [(0,)])


def test_windows_leave_connections_for_queries(page):
    pages = [page] + [page.context.new_page() for _ in range(3)]
    for one in pages:
        one.goto("/#/objects/public/revenue")
        expect(card(one, "Rows")).to_contain_text("4 rows")
    assert ["streaming" in card(one, "Rows").inner_text() for one in pages] == [True] * 3 + [False]


def test_a_hundred_objects_do_not_overlap(browser, server):
    inputs = {f"v{i}": [f"t{i % 3}"] if i < 60 else [f"v{i - 55}", f"v{i // 2}"] for i in range(97)}
    statements = [f"CREATE TABLE t{i} (n int)" for i in range(3)] + [
        f"CREATE VIEW {view} AS " + " UNION ALL ".join(f"SELECT n FROM {name}" for name in names)
        for view, names in inputs.items()
    ]
    server.execute(";".join(statements))
    with window(browser, f"http://127.0.0.1:{server.http_port}") as page:
        page.goto("/")
        expect(page.locator(".node")).to_have_count(100)
        measure = "all => all.map(a => [a.firstChild.textContent, a.getBoundingClientRect()])"
        boxes = dict(page.locator(".node").evaluate_all(measure))
    for view, names in inputs.items():
        assert all(boxes[name]["right"] < boxes[view]["left"] for name in names)
    for a, b in itertools.combinations(boxes.values(), 2):
        assert a["left"] != b["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
