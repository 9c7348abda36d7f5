"""Windows as Freshet takes them, and in PostgreSQL's longer way. In a query, `<TUMBLE t at 7>`
stands for a window, with lengths in hours."""

import re


def written_window(match):
    kind, relation, time, *rest = match[1].split()
    arguments = [f"INTERVAL '{word} hours'" if word.isdigit() else word for word in rest]
    return f"{kind}({relation}, {time}, {', '.join(arguments)})"


def plain_window(match):
    kind, relation, time, first, *rest = match[1].split()
    typed = "::date" if time == "d" else ""
    at = "d::timestamp" if time == "d" else time
    rows = f"(SELECT * FROM {relation} WHERE isfinite({time})) r"
    length = f"INTERVAL '{first} hours'"
    if kind == "SESSION":
        keys = ", ".join(["true", *rest])
        return f"""(SELECT *, min({time}) OVER s AS window_start,
                (max({at}) OVER s + {length}){typed} AS window_end
            FROM (SELECT *, count(*) FILTER (WHERE starts) OVER o AS number
                FROM (SELECT *, {at} >= lag({at}) OVER o + {length} AS starts FROM {rows}
                    WINDOW o AS (PARTITION BY {keys} ORDER BY {time})) r
                WINDOW o AS (PARTITION BY {keys} ORDER BY {time})) r
            WINDOW s AS (PARTITION BY {keys}, number))"""
    size = f"INTERVAL '{rest[0]} hours'" if rest else length
    return f"""(SELECT r.*, s{typed} AS window_start, (s + {size}){typed} AS window_end
        FROM {rows}, generate_series(0, 20) back,
            LATERAL (SELECT date_bin({length}, {at}, '1970-01-01') - back * {length} AS s) s
        WHERE {at} < s + {size})"""


def both_ways(query):
    return [re.sub(r"<([A-Z][\w ]+)>", way, query) for way in (written_window, plain_window)]
