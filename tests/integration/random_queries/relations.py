"""Random FROM clauses."""

from typing import NamedTuple

from . import templates
from .expressions import Column, Expressions
from .marks import optional
from .schema import COMMON_TYPES, LARGE_TABLE, TYPES

JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]


class Relation(NamedTuple):
    sql: str
    columns: list
    names: dict | None  # Each bare name's type; None if a name is ambiguous.


def named_columns(types):
    """Names for columns of these types, which tables use for the same types."""
    names = {}
    for position, type in enumerate(types):
        spare = ["b"] * (type == "int") + [f"{TYPES[type].column}{position}"]
        names[next(name for name in [TYPES[type].column, *spare] if name not in names)] = type
    return names


class Relations(Expressions):
    def __init__(self, rng, fuel, tables):
        super().__init__(rng, fuel)
        self.tables = tables
        self.aliases = 0
        self.may_use_large_table = self.chance(0.15)

    def alias(self, prefix="x"):
        self.aliases += 1
        return f"{prefix}{self.aliases}"

    def some_types(self):
        return ["int", *self.some(COMMON_TYPES, 0, 2)]

    def aliased(self, sql, names, rename=False):
        alias = self.alias()
        columns = [Column(f"{alias}.{name}", type) for name, type in names.items()]
        renaming = f" ({', '.join(names)})" if rename else ""
        return Relation(f"{sql} AS {alias}{renaming}", columns, names)

    def table(self, scope):
        if scope.ctes and self.chance(0.6):
            name = self.pick(list(scope.ctes))
            return self.aliased(name, scope.ctes[name])
        name = self.pick([name for name in self.tables if name != LARGE_TABLE])
        if self.may_use_large_table and self.aliases and self.chance(0.6):
            name, self.may_use_large_table = LARGE_TABLE, False
        table = self.aliased(name, self.tables[name])
        if self.chance(0.2):  # A stored value's spelling is certain, so it may be shown.
            table.columns.append(Column(f"({self.pick(table.columns[2:]).sql})::text", "text"))
        return table

    def set_function(self, scope, type):
        return self.fill(self.pick(templates.SET_FUNCTIONS[type]), scope, type, 1)

    def function(self, scope):
        type = self.pick(["int", "int", "int", "text", "jsonb"])
        call, types = self.set_function(scope, type), [type]
        if self.chance(0.15):
            call = f"ROWS FROM ({call}, {self.set_function(scope, 'int')})"
            types.append("int")
        elif self.chance(0.2):
            call = f"partners({self.expression(scope, 'int', 1)})"
            return self.aliased(call, {"a": "int"}, rename=True)
        if self.chance(0.4):
            call += " WITH ORDINALITY"
            types.append("bigint")
        return self.aliased(call, named_columns(types), rename=True)

    def from_item(self, scope, lateral=False):
        prefix = "LATERAL " * lateral
        if self.spend(0.1) or (lateral and self.chance(0.25)):
            function = self.function(scope)
            return function._replace(sql=prefix + function.sql)
        if lateral or self.spend(0.3):
            types = self.some_types()
            query = self.query(scope, types)
            return self.aliased(f"{prefix}({query})", named_columns(types), rename=True)
        return self.table(scope)

    def join_by_name(self, kind, left, right, common):
        names = left.names | right.names
        if self.chance(0.3):
            return self.aliased(f"({left.sql} NATURAL {kind} {right.sql})", names)
        used, alias = self.some(common, 1, 2), self.alias()
        merged = [Column(f"{alias}.{name}", names[name]) for name in used]
        return Relation(
            f"({left.sql} {kind} {right.sql} USING ({', '.join(used)}) AS {alias})",
            merged * 2 + left.columns + right.columns,
            names if len(used) == len(common) else None,
        )

    def join_condition(self, scope, kind, left, right):
        both = scope.having(left.columns + right.columns)
        if kind != "FULL JOIN" and self.chance(0.2):
            return self.expression(both, "bool")
        condition = self.link(left.columns, right.columns)
        if kind == "FULL JOIN":  # PostgreSQL needs an equality.
            sides = [[c.sql for c in side.columns if c.type == "int"] for side in (left, right)]
            condition = " = ".join(map(self.pick, sides)) if all(sides) else "true"
        if self.chance(0.35):
            condition += optional(f" AND {self.expression(both, 'bool')}")
        return condition

    def join(self, scope, left):
        if self.chance(0.22):
            kind = self.pick(["JOIN", "LEFT JOIN"])
            right = self.from_item(scope.having(left.columns).nested(), lateral=True)
            condition = (
                "true" if self.chance(0.6) else self.join_condition(scope, kind, left, right)
            )
        else:
            kind = self.pick(JOINS)
            right = self.from_item(scope)
            if self.spend(0.12):
                right = self.join(scope, right)
            common = [name for name in left.names or () if name in (right.names or ())]
            if common and self.chance(0.25):
                return self.join_by_name(kind, left, right, common)
            condition = self.join_condition(scope, kind, left, right)
        sql = f"({left.sql} {kind} {right.sql} ON {condition})"
        return Relation(sql, left.columns + right.columns, None)

    def from_where(self, scope):
        """Returns the two clauses, and the scope that they make."""
        relation = self.from_item(scope)
        while self.spend(0.3):
            relation = self.join(scope, relation)
        sql, columns, conditions = relation.sql, relation.columns, []
        while self.spend(0.07):
            other = self.from_item(scope)
            conditions.append(self.link(columns, other.columns))
            sql, columns = f"{sql}, {other.sql}", columns + other.columns
        scope = scope.having(columns)
        if scope.outer and self.chance(0.6):
            conditions.append(self.link(columns, scope.outer))
        while self.chance(0.25 if conditions else 0.5):
            conditions.append(self.expression(scope, "bool"))
        where = optional(f" WHERE {' AND '.join(conditions)}") if conditions else ""
        return f" FROM {sql}{where}", scope
