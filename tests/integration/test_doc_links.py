"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re

from harness import ROOT

PAGES = [
    *ROOT.glob("*.md"),
    *(
        page
        for folder in ("bench", "console", "docs", "monitoring", "sql-examples", "src", "tests")
        for page in (ROOT / folder).rglob("*.md")
    ),
]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or (anchor and anchor not in anchors(target))


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    ]
    assert links
    assert [f"{page}: {link}" for page, link in links if is_broken(page, link)] == []
