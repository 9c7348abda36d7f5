"""Random queries. Wherever order decides which rows come out, it is total."""

from . import templates
from .expressions import Column, Scope
from .marks import ORDERED, mark, optional
from .relations import Relations, named_columns
from .schema import COMMON_TYPES, TYPES

SET_OPERATORS = ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL"]
SET_OPERATORS += ["EXCEPT", "EXCEPT ALL"]
LIMITS = [" LIMIT 1", " LIMIT 2", " LIMIT 3", " LIMIT 2 OFFSET 1", " OFFSET 2", " LIMIT 0"]


def random_query(rng, tables):
    """Returns marked SQL."""
    return Queries(rng, rng.choice([1, 2, 3, 3, 4, 5, 7, 10]), tables).statement()


class Queries(Relations):
    def statement(self):
        if self.chance(0.05):
            return self.inexact_select(Scope())
        types = self.some(COMMON_TYPES, 1, 3)
        query = self.query(Scope(), types)
        if self.chance(0.15):
            return f"SELECT * FROM ({query}) AS result" + optional(
                self.total_order(types) + ORDERED
            )
        return query

    def query(self, scope, types):
        if self.spend(0.1):
            sql = self.with_query(scope, types)
        elif self.spend(0.13):
            left, right = self.query(scope, types), self.query(scope, types)
            sql = f"({left}) {self.pick(SET_OPERATORS)} ({right}){self.limit(scope, types)}"
        elif self.chance(0.05):
            rows = (self.select_list(scope, types) for _ in range(self.rng.randint(1, 3)))
            sql = "VALUES " + ", ".join(f"({row})" for row in rows)
        elif self.chance(0.02):
            where = optional(f" WHERE {self.expression(scope, 'bool')}")
            sql = f"SELECT {self.select_list(scope, types)}{where}"
        elif self.spend(0.04):
            sql = self.top_ranks(scope, types)
        else:
            sql = self.select(scope, types)
        return mark("query", sql)

    def single_row_query(self, scope, types):
        if self.chance(0.35):
            offset = self.pick(["", "", " OFFSET 1"])
            names = ", ".join(named_columns(types))
            rows = f"({self.query(scope, types)}) AS {self.alias()} ({names})"
            return f"SELECT * FROM {rows}{self.total_order(types)} LIMIT 1{offset}"
        clauses, scope = self.from_where(scope)
        scope = scope.having([self.aggregate(scope, type) for type in types])
        items = self.select_list(scope, types)
        if not any(call.sql in items for call in scope.columns):
            clauses += " GROUP BY ()"
        return mark("query", f"SELECT {items}{clauses}{self.having(scope)}")

    def select_list(self, scope, types):
        return ", ".join(self.expression(scope, type) for type in types)

    def positions(self, types):
        return [str(n + 1) for n in self.rng.sample(range(len(types)), len(types))]

    def total_order(self, types):
        return f" ORDER BY {self.sort_keys(self.positions(types))}"

    def limit(self, scope, types):
        if not self.chance(0.17):
            return ""
        if self.chance(0.25):
            key = self.sort_keys(self.positions(types)[:1])
            return optional(f" ORDER BY {key} FETCH FIRST {self.pick('123')} ROWS WITH TIES")
        limit = self.pick(LIMITS)
        if scope.outer and self.chance(0.15):
            count = self.leaf(scope.having([]), "int")
            limit = f" {self.pick(['LIMIT', 'OFFSET'])} abs({count} % 4)"
        return optional(self.total_order(types) + limit)

    def having(self, scope):
        return optional(f" HAVING {self.expression(scope, 'bool')}") if self.chance(0.25) else ""

    def grouping_sets(self, keys):
        names = [key.sql for key in keys]
        sets = (f"({', '.join(self.some(names, 0, 2))})" for _ in range(2))
        listed = ", ".join(names)
        return self.pick(
            [
                f"ROLLUP ({listed})",
                f"CUBE ({listed})",
                f"GROUPING SETS (({listed}), {', '.join(sets)})",
                f"{self.pick(['', 'DISTINCT '])}{names[0]}, ROLLUP ({listed})",
            ]
        )

    def group_by(self, scope, types):
        """Returns GROUP BY and HAVING, and the scope above them."""
        # A subquery cannot repeat a key that is an expression.
        keys = [c._replace(exported="(" not in c.sql) for c in self.some(scope.columns, 0, 2)]
        results = [self.aggregate(scope, type) for type in self.some(types, 1, 2)]
        if keys and self.chance(0.25):
            clause = self.grouping_sets(keys)
            results.append(Column(f"grouping({', '.join(c.sql for c in keys)})", "int", False))
        else:
            if self.chance(0.2):
                type = self.any_type(scope)
                keys.append(Column(self.own_expression(scope, type, 1), type, False))
            clause = ", ".join(key.sql for key in keys) or "()"
        scope = scope.having(keys + results)
        return f" GROUP BY {clause}{self.having(scope)}", scope

    def with_windows(self, scope, types):
        """One call at most is positional: two could number equal rows in different ways."""
        scope = scope.having(self.some(scope.columns, 2, 4))
        calls = [self.peer_window(scope, type) for type in self.some(types, 0, 2)]
        if not calls or self.chance(0.4):
            calls.append(self.positional_window(scope, self.pick(types)))
        return scope.having(scope.columns + calls * 4)

    def select(self, scope, types):
        clauses, scope = self.from_where(scope)
        if self.chance(0.25):
            grouping, scope = self.group_by(scope, types)
            clauses += grouping
        has_sets = any(column.sql.startswith("grouping(") for column in scope.columns)
        if self.chance(0.17):
            scope = self.with_windows(scope, types)
        elif self.chance(0.07):
            keys = [self.own_expression(scope, self.any_type(scope), 1)]
            order = self.sort_keys(keys + self.positions(types))
            items = self.select_list(scope, types)
            return f"SELECT DISTINCT ON ({keys[0]}) {items}{clauses} ORDER BY {order}"
        items = ", ".join(
            self.set_function(scope, type)
            if type in templates.SET_FUNCTIONS and self.spend(0.04)
            else self.expression(scope, type)
            for type in types
        )
        # PostgreSQL 15 loses rows in DISTINCT over grouping sets whose key WHERE has fixed.
        distinct = optional("DISTINCT ") if self.chance(0.12) and not has_sets else ""
        return f"SELECT {distinct}{items}{clauses}{self.limit(scope, types)}"

    def inexact_select(self, scope):
        clauses, scope = self.from_where(scope)
        key = self.pick(scope.columns).sql
        call = self.aggregate_call(scope, templates.INEXACT_AGGREGATES)
        return f"SELECT {key}, {call}{clauses} GROUP BY 1"

    def top_ranks(self, scope, types):
        clauses, inner = self.from_where(scope)
        columns = self.some(inner.columns, 2, 3)
        function = self.pick(["row_number", "rank", "dense_rank"])
        keys = columns if function == "row_number" else columns[:1]
        window = f"{self.partition(inner.having(columns))}ORDER BY "
        window += self.sort_keys(key.sql for key in keys)
        items = f"{', '.join(c.sql for c in columns)}, {function}() OVER ({window})"
        names = named_columns([c.type for c in columns] + ["bigint"])
        ranked = self.aliased(f"(SELECT {items}{clauses})", names, rename=True)
        bound = f"{ranked.columns[-1].sql} {self.pick(['<= 2', '= 1', '< 3', '= 2'])}"
        items = self.select_list(scope.having(ranked.columns), types)
        return f"SELECT {items} FROM {ranked.sql} WHERE {bound}"

    def recursive_body(self, scope, name, names):
        """Ends because its first column counts rounds, or because its values are few."""
        counted = set(names.values()) != {"int"} or self.chance(0.3)
        start = self.aliased(f"({self.query(scope, list(names.values()))})", names, rename=True)
        previous = self.aliased(name, names)
        joined = self.join_to_recursion(scope, previous) if self.chance(0.7) else previous
        inner = scope.having(joined.columns)
        where = optional(f" AND {self.expression(inner, 'bool')}") if self.chance(0.4) else ""
        first = [c.sql for c in start.columns]
        step = [self.expression(inner, type) for type in names.values()]
        if counted:
            first[0], step[0] = "0", f"{previous.columns[0].sql} + 1"
            where = f" WHERE {previous.columns[0].sql} < 2{where}"
        else:
            step = [f"{value} % 5" for value in step]
            where = f" WHERE true{where}"

        def cast(values):
            pairs = zip(values, names.values(), strict=True)
            return ", ".join(f"({value})::{TYPES[type].sql}" for value, type in pairs)

        union = "UNION ALL" if counted and self.chance(0.6) else "UNION"
        return (
            f"SELECT {cast(first)} FROM {start.sql}"
            f" {union} SELECT {cast(step)} FROM {joined.sql}{where}"
        )

    def join_to_recursion(self, scope, previous):
        other = self.from_item(scope)
        kind = self.pick(["JOIN", "JOIN", "LEFT JOIN"])
        condition = self.link(previous.columns, other.columns)
        return previous._replace(
            sql=f"{previous.sql} {kind} {other.sql} ON {condition}",
            columns=previous.columns + other.columns,
        )

    def with_query(self, scope, types):
        name, names = self.alias("cte"), named_columns(self.some_types())
        if self.chance(0.4):
            body = self.recursive_body(scope, name, names)
            clause = f"WITH RECURSIVE {name} ({', '.join(names)}) AS ({body})"
        else:
            how = self.pick(["", "", "MATERIALIZED ", "NOT MATERIALIZED "])
            body = self.query(scope, list(names.values()))
            clause = f"WITH {name} ({', '.join(names)}) AS {how}({body})"
        return f"{clause} {self.select(scope._replace(ctes=scope.ctes | {name: names}), types)}"
