"""Generated SQL carries marks, «kind:text», around the parts that shrinking may replace."""

import re

MARK = re.compile(r"«(\w+):|»")
ORDERED = " /* total order */"


def mark(kind, text):
    """`kind` is an expression's type, "query" or "optional"."""
    return f"«{kind}:{text}»"


def optional(text):
    return mark("optional", text)


def plain(marked):
    return MARK.sub("", marked)


def parts(marked):
    """Yields (kind, text) for each mark, inner ones first."""
    opened = []
    for found in MARK.finditer(marked):
        if found[1]:
            opened.append(found)
        else:
            start = opened.pop()
            yield start[1], marked[start.end() : found.start()]
