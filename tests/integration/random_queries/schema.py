"""Random tables, their rows, and rounds of changes to them."""

from dataclasses import dataclass
from typing import NamedTuple

ROUNDS = 2
TABLES = 5
LARGE_TABLE = f"t{TABLES}"  # Large enough for the planner to prefer look-ups to reading it.


class Type(NamedTuple):
    """A family of SQL types, whose columns share a name so that NATURAL joins find them."""

    sql: str
    column: str
    values: list
    variants: tuple = ()


# Few values, so that rows match. Some are equal but spelled differently. Floats are small
# multiples of 1/4, whose sums are exact in any order.
TYPES = {
    "int": Type("int", "a", ["0", "1", "2", "3", "1", "2", "4", "-1"], ("int", "smallint")),
    "bigint": Type("bigint", "c", ["0", "1", "2", "3", "7"]),
    "numeric": Type("numeric", "n", ["0", "1", "1.0", "2.5", "2.50", "-0.75"], ("numeric(8,2)",)),
    "float": Type("float8", "f", ["0", "-0", "1", "2.5", "-1.25", "3"], ("float4",)),
    "text": Type("text", "s", ["", "a", "b", "ab", "B", "é", "a b"], ("varchar(9)",)),
    "bool": Type("bool", "p", ["true", "false"]),
    "date": Type("date", "d", ["2024-02-28", "2024-02-29", "2024-03-01", "1999-12-31"]),
    "timestamp": Type("timestamp", "w", ["2024-02-29", "2024-02-29 12:30", "1999-12-31 23:59:59"]),
    "interval": Type("interval", "i", ["0", "1 day", "24 hours", "90 minutes", "-2 days"]),
    "array": Type("int[]", "r", ["{}", "{1}", "{1,2}", "{2,NULL}", "{3,1,1}"]),
    "jsonb": Type("jsonb", "j", ["1", "null", "[1, 2]", '{"a": 1}', '{"a": [2], "b": "a"}']),
}
COMMON_TYPES = ["int"] * 10 + ["text", "numeric", "bigint"] * 2 + list(TYPES)

FUNCTIONS = [
    "CREATE FUNCTION twice(x int) RETURNS int LANGUAGE SQL IMMUTABLE RETURN x + x",
    "CREATE FUNCTION either(x int, y int) RETURNS int LANGUAGE SQL STRICT"
    " AS 'SELECT coalesce(nullif(x, 1), y, 9)'",
    "CREATE FUNCTION below(x int) RETURNS bigint LANGUAGE SQL STABLE"
    " AS 'SELECT count(*) FROM t0 WHERE a < x'",
    "CREATE FUNCTION partners(x int) RETURNS SETOF int LANGUAGE SQL STABLE"
    " AS 'SELECT b::int FROM t1 WHERE a = x'",
]


@dataclass
class Scenario:
    tables: dict  # Name to {column: type}.
    setup: list
    rounds: list  # Each a list of statements. RESTART and CRASH are for Freshet alone.


def literal(rng, type):
    value = rng.choice(TYPES[type].values)
    if rng.random() < 0.08:
        return f"NULL::{TYPES[type].sql}"
    return value if type == "int" and value.isdigit() else f"'{value}'::{TYPES[type].sql}"


def insert(rng, name, columns, required, count):
    def cell(column):
        if column not in required and rng.random() < 0.18:
            return "NULL"
        return f"'{rng.choice(TYPES[columns[column]].values)}'"

    rows = [f"({', '.join(map(cell, columns))})" for _ in range(count)]
    rows += rows[: rng.randrange(2)]
    return f"INSERT INTO {name} VALUES {', '.join(rows)} ON CONFLICT DO NOTHING"


def create_table(rng, name, columns):
    """Returns the statements, and the columns that cannot be NULL."""
    definitions = [
        f"{column} {rng.choice((TYPES[type].sql, *TYPES[type].variants))}"
        for column, type in columns.items()
    ]
    key, required = rng.choice(
        [("PRIMARY KEY (a)", "a"), ("PRIMARY KEY (a, b)", "ab"), ("UNIQUE (a)", "")]
        + [(None, "")] * 3
    )
    statements = [f"CREATE TABLE {name} ({', '.join(definitions + [key] * bool(key))})"]
    for _ in range(rng.randrange(3)):
        indexed = rng.sample(list(columns), rng.randint(1, 2))
        statements.append(f"CREATE INDEX ON {name} ({', '.join(indexed)})")
    return statements, set(required)


def change(rng, name, columns, required):
    where = f"{rng.choice('ab')} {rng.choice(['= 1', '= 2', '> 2', '< 1', 'IS NULL'])}"
    column = rng.choice(list(columns)[2:])
    delete = f"DELETE FROM {name} WHERE {where}"
    update = f"UPDATE {name} SET {column} = {literal(rng, columns[column])} WHERE {where}"
    add = insert(rng, name, columns, required, rng.randint(1, 3))
    return rng.choice([[delete, add]] * 4 + [[add], [delete], [update], [f"DELETE FROM {name}"]])


def fill_large_table(rng, columns):
    def cell(column):
        arms = (f"WHEN {n} THEN {literal(rng, columns[column])}" for n in range(7))
        return f"CASE g % 7 {' '.join(arms)} END"

    rest = ", ".join(map(cell, list(columns)[2:]))
    rows = f"SELECT g / 2 - 1, g % 5, {rest} FROM generate_series(0, 599) AS g"
    return f"INSERT INTO {LARGE_TABLE} {rows} ON CONFLICT DO NOTHING"


def random_scenario(rng):
    scenario = Scenario({}, [], [[] for _ in range(ROUNDS)])
    for number in range(TABLES + 1):
        name = f"t{number}"
        extra = [rng.choice(["text", "numeric"]), *rng.sample(list(TYPES)[1:], 2)]
        columns = {"a": "int", "b": "int"} | {TYPES[type].column: type for type in extra}
        scenario.tables[name] = columns
        statements, required = create_table(rng, name, columns)
        scenario.setup += statements
        if name == LARGE_TABLE:
            scenario.setup.append(fill_large_table(rng, columns))
        elif count := rng.choice([0, 1, 3, 4, 5, 5, 6, 6, 7]):
            scenario.setup.append(insert(rng, name, columns, required, count))
        for statements in scenario.rounds:
            statements += change(rng, name, columns, required)
    scenario.setup += FUNCTIONS
    for statements in scenario.rounds:
        if rng.random() < 0.6:
            statements[:] = ["BEGIN", *statements, "COMMIT"]
    last = scenario.rounds[-1]
    last.insert(rng.choice([0, 0, len(last)]), rng.choice(["RESTART", "CRASH"]))
    return scenario
