"""The shapes of expressions. None can raise an error, or show which of two equal values it got.

A hole is {type}, {op}, {rows type…} for a subquery, or {one type} for one of at most one row.
T is the type asked for, and U and V are any types. Holes with the same #tag get the same text.
"""

ANY_TYPE = [
    "CASE WHEN {bool} THEN {T} ELSE {T} END",
    "CASE {U} WHEN {U} THEN {T} WHEN {U} THEN {T} END",
    "coalesce({T}, {T})",
    "nullif({T}, {T})",
    "greatest({T}, {T})",
    "least({T}, {T})",
]

SCALARS = {
    "int": [
        "({int} + {int})",
        "({int} - {int})",
        "({int} + 1)",
        "({int} % 5 * ({int} % 5))",
        "({int} % 2)",
        "({int} / nullif({int}, 0))",
        "CASE WHEN {int#x} <> 0 THEN 12 / {int#x} ELSE {int} END",
        "abs({int})",
        "length({text})",
        "({bigint} % 100)::int",
        "({numeric} % 100)::int",
        "({bool})::int",
        "(({date} - {date}) % 7)",
        "cardinality({array})",
        "({array})[{int}]",
        "twice({int})",
        "either({int}, {int})",
    ],
    "bigint": ["({int})::bigint", "({bigint} + {int})", "(- {bigint})", "below({int})"],
    "numeric": [
        "({numeric} + {numeric})",
        "({numeric} - {int})",
        "round({numeric} * {numeric}, 2)",
        "round({numeric} / nullif({numeric}, 0), 3)",
        "({bigint})::numeric",
        "floor({numeric})",
        "extract(day FROM {timestamp})",
    ],
    "float": ["({float} + {float})", "({float} * ({int} % 3))", "({int})::float8", "(- {float})"],
    "text": [
        "({text} || {text})",
        "upper({text})",
        "left({text}, {int})",
        "({int})::text",
        "round({numeric}, 1)::text",
        "concat({text}, {int}, {bool})",
        "replace({text}, 'a', {text})",
        "({jsonb} ->> 'a')",
        "array_to_string({array}, ',', '*')",
        "ROW({int}, {text})::text",
    ],
    "bool": [
        *["({U} {op} {U})"] * 5,
        *["({U} = {U})"] * 3,
        *["({bool} AND {bool})", "({bool} OR {bool})"] * 2,
        "(NOT {bool})",
        "({int} {op} {bigint})",
        "({int} {op} {numeric})",
        "({float} {op} {int})",
        "({date} {op} {timestamp})",
        "({U} IS NULL)",
        "({U} IS NOT NULL)",
        "({bool} IS NOT TRUE)",
        "({bool} IS FALSE)",
        "({U} IS DISTINCT FROM {U})",
        "({U} IS NOT DISTINCT FROM {U})",
        "({U} BETWEEN {U} AND {U})",
        "({U} IN ({U}, {U}, {U}))",
        "({U} NOT IN ({U}, {U}))",
        "(({U}, {V}) {op} ({U}, {V}))",
        # Without COALESCE, PostgreSQL 15 drops unmatched outer rows when IS FALSE follows.
        "(coalesce({int}) {op} ANY (({array})::int[]))",
        "({int} {op} ALL (({array})::int[]))",
        "({text} LIKE 'a%')",
        "({jsonb} @> {jsonb})",
        "({array} && {array})",
    ],
    "date": ["({date} + {int} % 9)", "({timestamp})::date"],
    "timestamp": ["({timestamp} + {interval})", "date_trunc('day', {timestamp})"],
    "interval": ["({interval} + {interval})", "({timestamp} - {timestamp})", "(- {interval})"],
    "array": ["ARRAY[({int})::int, {int}]", "({array} || ({int})::int)", "({array})[1:2]"],
    "jsonb": ["to_jsonb({int})", "jsonb_build_object('a', {text})", "({jsonb} -> 'a')"],
}

ANY_TYPE_SUBQUERIES = [
    *["({one T})"] * 4,
    "CASE WHEN (SELECT count(*) FROM ({rows T#x}) AS g) < 2 THEN ({rows T#x}) END",
]

SUBQUERIES = {
    "bool": [
        *["EXISTS ({rows U})", "(NOT EXISTS ({rows U}))"] * 2,
        *["({U} IN ({rows U}))", "({U} NOT IN ({rows U}))"] * 2,
        "({U} {op} ANY ({rows U}))",
        "({U} {op} ALL ({rows U}))",
        "({int} IN ({rows numeric}))",
        "(({U}, {V}) IN ({rows U V}))",
        "(({U}, {V}) NOT IN ({rows U V}))",
        "(({U}, {V}) {op} ANY ({rows U V}))",
        "(({U}, {V}) {op} ALL ({rows U V}))",
        "(({U}, {V}) {op} ({one U V}))",
        "({U} {op} ({one U}))",
    ],
    "array": ["ARRAY(SELECT x::int FROM ({rows int}) AS g (x) ORDER BY 1)"] * 5,
}

# Aggregates that are also window functions. {distinct} is DISTINCT or nothing.
AGGREGATES = {
    "int": ["bit_or({int})", "bit_and({int})", "bit_xor({distinct}{int})"],
    "bigint": ["count(*)", "count(*)", "count({distinct}{U})", "sum({distinct}{int})"],
    "numeric": ["sum({distinct}{numeric})", "sum({bigint})"],
    "float": ["sum({distinct}{float})"],
    "bool": ["bool_and({bool})", "bool_or({bool})"],
    "interval": ["sum({interval})"],
}
EXTREMES = ["min({T})", "max({T})"]
WITHOUT_EXTREMES = {"bool", "jsonb"}

ORDERED_AGGREGATES = {
    "int": [
        "mode() WITHIN GROUP (ORDER BY {int})",
        "percentile_disc(0.5) WITHIN GROUP (ORDER BY {int} DESC)",
    ],
    "bigint": ["regr_count({float}, {int})"],
    "float": ["percentile_cont(0.25) WITHIN GROUP (ORDER BY {int})"],
    "text": [
        "string_agg({text#x}, ',' ORDER BY {U} DESC, {text#x})",
        "string_agg(DISTINCT ({text#x})::text, '' ORDER BY ({text#x})::text)",
    ],
    "array": [
        "array_agg(({int#x})::int ORDER BY {U}, {int#x} DESC)",
        "array_agg(DISTINCT ({int#x})::int ORDER BY ({int#x})::int NULLS FIRST)",
    ],
    "jsonb": [
        "jsonb_agg({int#x} ORDER BY {int#x})",
        "jsonb_object_agg(coalesce({text}, ''), {int#x} ORDER BY {int#x})",
    ],
}

# Rounding may differ, so these are only ever a query's final columns.
INEXACT_AGGREGATES = [
    "avg({distinct}{int})",
    "avg({numeric})",
    "avg({float})",
    "var_pop({numeric})",
    "var_samp({float})",
    "stddev_samp({int})",
    "covar_pop({float}, {int})",
]

# These tell peers apart, and so need a total order.
POSITIONAL_WINDOWS = {
    "int": ["ntile(3)"],
    "bigint": ["row_number()"] * 6,
    "text": ["string_agg({text}, ',')"],
    "array": ["array_agg(({int})::int)"],
}
ANY_TYPE_WINDOWS = [
    "lag({T})",
    "lead({T})",
    "lag({T}, 2, {T})",
    "lead({T}, {int} % 3)",
    "first_value({T})",
    "last_value({T})",
    "nth_value({T}, 2)",
]

SET_FUNCTIONS = {
    "int": [
        "generate_series({int} % 3, {int} % 4)",
        "generate_series(1, {int} % 4)",
        "unnest({array})",
    ],
    "text": ["regexp_split_to_table(left({text}, 4), ' ')", "unnest(ARRAY[{text}, {text}])"],
    "jsonb": ["jsonb_array_elements(jsonb_build_array({int}, {jsonb}))"],
}
