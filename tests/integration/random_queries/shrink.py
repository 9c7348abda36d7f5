"""Makes a failing query smaller, and prints it as a script."""

from .marks import mark, parts, plain
from .runner import RESTARTS, expected_answers, find_failures
from .schema import TYPES

CANDIDATES_AT_ONCE = 60


def replacements(kind, text):
    if kind == "optional":
        return [""]
    inner = [mark(kind, part) for part_kind, part in parts(text) if part_kind == kind]
    if kind == "query":
        return inner
    return [*inner, "true" if kind == "bool" else f"'{TYPES[kind].values[1]}'::{TYPES[kind].sql}"]


def smaller_queries(query):
    """A part is replaced wherever it occurs, so a guard still matches what it guards."""
    found = set()
    for kind, text in parts(query):
        found.update(query.replace(mark(kind, text), new) for new in replacements(kind, text))
        if kind == "query":
            found.add(text)
    sized = sorted((len(plain(candidate)), candidate) for candidate in found)
    return [candidate for size, candidate in sized if size < len(plain(query))]


def shrink(postgres, scenario, failure):
    candidates = smaller_queries(failure.query)
    while candidates:
        tried, candidates = candidates[:CANDIDATES_AT_ONCE], candidates[CANDIDATES_AT_ONCE:]
        failures = find_failures(scenario, expected_answers(postgres, scenario, tried))
        if alike := [found for found in failures if found.kind == failure.kind]:
            failure = min(alike, key=lambda found: len(plain(found.query)))
            candidates = smaller_queries(failure.query)
    return failure


def script(scenario, failure):
    def lines(statements):
        return [f"-- {sql}" if sql in RESTARTS else f"{sql};" for sql in statements]

    text = [*lines(scenario.setup), f"{plain(failure.query)};"]
    for number, statements in enumerate(scenario.rounds, 1):
        text += [f"-- Round {number}", *lines(statements)]
    return "\n".join([*text, f"-- {failure.stage}: {failure.kind}", f"-- {failure.details}"])
