"""Random expressions, aggregate calls and window calls."""

import re
from typing import NamedTuple

from . import templates
from .marks import mark, optional
from .schema import COMMON_TYPES, literal

HOLE = re.compile(r"\{([\w ]+)(#\w)?\}")
OPERATORS = ["=", "<>", "<", "<=", ">", ">="]
DIRECTIONS = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
EXCLUSIONS = [""] * 5 + [" EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
RANGE_STEPS = {"int": "1", "bigint": "2", "numeric": "1.5", "float": "1.5"} | dict.fromkeys(
    ["date", "timestamp", "interval"], "interval '1 day'"
)


class Column(NamedTuple):
    sql: str
    type: str
    exported: bool = True  # Whether it means the same inside a subquery.


class Scope(NamedTuple):
    columns: list = []
    outer: list = []
    ctes: dict = {}

    def having(self, columns):
        return Scope(columns, self.outer, self.ctes)

    def nested(self):
        return Scope([], self.outer + [c for c in self.columns if c.exported], self.ctes)


class Expressions:
    """`fuel` is how many more subqueries, joins and the like the query may have."""

    def __init__(self, rng, fuel):
        self.rng = rng
        self.fuel = fuel

    def query(self, scope, types):
        raise NotImplementedError

    def single_row_query(self, scope, types):
        raise NotImplementedError

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, options):
        return options[int(self.rng.random() * len(options))]

    def some(self, options, least, most):
        return self.rng.sample(options, min(len(options), self.rng.randint(least, most)))

    def spend(self, probability):
        if self.fuel <= 0 or not self.chance(probability):
            return False
        self.fuel -= 1
        return True

    def any_type(self, scope):
        if scope.columns and self.chance(0.8):
            return self.pick(scope.columns).type
        return self.pick(COMMON_TYPES)

    def fill(self, template, scope, type, depth, operand=None, may_be_distinct=True):
        types = {"T": type, "U": self.any_type(scope), "V": self.any_type(scope)}
        tagged = {}

        def text(hole):
            first, *rest = (types.get(word, word) for word in hole.split())
            if first == "op":
                return self.pick(OPERATORS)
            if first == "distinct":
                return "DISTINCT " if may_be_distinct and self.chance(0.3) else ""
            if first == "rows":
                return self.query(scope.nested(), rest)
            if first == "one":
                return self.single_row_query(scope.nested(), rest)
            return (operand or self.expression)(scope, first, depth)

        def replace(hole):
            if not hole[2] or hole[2] not in tagged:
                tagged[hole[2]] = text(hole[1])
            return tagged[hole[2]]

        return HOLE.sub(replace, template)

    def leaf(self, scope, type):
        near = [c.sql for c in scope.columns if c.type == type]
        far = [c.sql for c in scope.outer if c.type == type]
        if far and self.chance(0.3 if near else 0.8):
            return self.pick(far)
        return self.pick(near) if near and self.chance(0.82) else literal(self.rng, type)

    def expression(self, scope, type, depth=2):
        if depth <= 0 or self.chance(0.15 if type == "bool" else 0.55):
            return mark(type, self.leaf(scope, type))
        if self.spend(0.3 if type == "bool" else 0.2):
            shapes = templates.ANY_TYPE_SUBQUERIES + templates.SUBQUERIES.get(type, [])
        elif self.chance(0.08 if type == "bool" else 0.3):
            shapes = templates.ANY_TYPE
        else:
            shapes = templates.SCALARS[type]
        return mark(type, self.fill(self.pick(shapes), scope, type, depth - 1))

    def link(self, left, right):
        """A comparison of a column from each list; most are equalities."""
        one = self.pick(left)
        others = [c for c in right if c.type == one.type]
        if not others:
            return "true"
        operator = self.pick(["="] * 12 + ["IS NOT DISTINCT FROM", *OPERATORS])
        return mark("bool", f"({one.sql} {operator} {self.pick(others).sql})")

    def own_expression(self, scope, type, depth):
        """Never reads outer columns alone, which would move an aggregate to the outer query."""
        own = [c.sql for c in scope.columns if c.type == type]
        if own and self.chance(0.6):
            return self.pick(own)
        value = self.expression(scope, type, depth)
        if own and self.chance(0.5):
            return f"coalesce({self.pick(own)}, {value})"
        return f"CASE WHEN {self.pick(scope.columns).sql} IS NOT NULL THEN {value} END"

    def filter(self, scope):
        if not self.chance(0.2):
            return ""
        return optional(f" FILTER (WHERE {self.own_expression(scope, 'bool', 1)})")

    def aggregate_shapes(self, type):
        extremes = [] if type in templates.WITHOUT_EXTREMES else templates.EXTREMES
        return templates.AGGREGATES.get(type, []) + extremes

    def aggregate_call(self, scope, shapes, type=None):
        return self.fill(self.pick(shapes), scope, type, 1, self.own_expression) + self.filter(
            scope
        )

    def aggregate(self, scope, type):
        if type == "numeric" and self.chance(0.25):
            average = self.aggregate_call(scope, ["avg({int})", "avg({distinct}{numeric})"])
            return Column(f"round({average}, 3)", type, False)
        shapes = self.aggregate_shapes(type) + templates.ORDERED_AGGREGATES.get(type, [])
        call = self.aggregate_call(scope, shapes, type)
        return Column(call, type, "count(*)" not in call and "SELECT" not in call)

    def sort_keys(self, keys):
        return ", ".join(key + self.pick(DIRECTIONS) for key in keys)

    def frame(self, unit, step="1"):
        far = step if unit == "RANGE" else "2"
        bounds = ["UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"]
        if step:
            bounds[1:2] = [f"{far} PRECEDING", f"{step} PRECEDING", "CURRENT ROW"]
            bounds[-1:-1] = [f"{step} FOLLOWING", f"{far} FOLLOWING"]
        start = self.rng.randrange(len(bounds) - 1)
        end = self.rng.randrange(max(start, 1), len(bounds))
        exclusion = self.pick(EXCLUSIONS)
        # PostgreSQL 15's first_value and its kin get EXCLUDE TIES wrong in such a frame.
        skips_current_row = "FOLLOWING" in bounds[start] or "PRECEDING" in bounds[end]
        if unit == "ROWS" and skips_current_row and "TIES" in exclusion:
            exclusion = " EXCLUDE GROUP"
        return optional(f" {unit} BETWEEN {bounds[start]} AND {bounds[end]}{exclusion}")

    def partition(self, scope):
        keys = ", ".join(c.sql for c in self.some(scope.columns, 0, 2))
        return keys and optional(f"PARTITION BY {keys} ")

    def peer_window(self, scope, type):
        """A call that gives the same result to rows that its order does not tell apart."""
        keys = self.some(scope.columns, 1, 2)
        window = f"{self.partition(scope)}ORDER BY {self.sort_keys(c.sql for c in keys)}"
        if type == "jsonb" or (type == "bigint" and self.chance(0.4)):
            call = f"{self.pick(['rank', 'dense_rank'])}() OVER ({window})"
            return Column(call, "bigint", False)
        if type == "float" and self.chance(0.4):
            call = f"{self.pick(['percent_rank', 'cume_dist'])}() OVER ({window})"
            return Column(f"floor({call} * 8)", type, False)
        step = RANGE_STEPS.get(keys[0].type) if len(keys) == 1 else None
        frames = [window, window + self.frame("RANGE", step), window + self.frame("GROUPS")]
        window = self.pick([*frames, self.partition(scope)])
        call = self.fill(self.pick(self.aggregate_shapes(type)), scope, type, 1, None, False)
        return Column(f"{call}{self.filter(scope)} OVER ({window})", type, False)

    def positional_window(self, scope, type):
        """Sorts by all of the scope's columns, so that only equal rows can change places."""
        keys = self.rng.sample([c.sql for c in scope.columns], len(scope.columns))
        frame = self.frame(self.pick(["ROWS", "ROWS", "GROUPS"])) if self.chance(0.6) else ""
        shapes = templates.ANY_TYPE_WINDOWS + templates.POSITIONAL_WINDOWS.get(type, [])
        call = self.fill(
            self.pick(shapes + self.aggregate_shapes(type)), scope, type, 1, None, False
        )
        window = f"{self.partition(scope)}ORDER BY {self.sort_keys(keys)}{frame}"
        return Column(f"{call} OVER ({window})", type, False)
