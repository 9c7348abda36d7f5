"""Awkward values of each type, as input text. NULL is added to every list."""

INT2 = ["0", "1", "-1", "2", "3", "7", "-13", "32767", "-32768"]
INT4 = [*INT2[:-2], "12", "64", "2024", "2147483647", "-2147483648"]
REALS = ["0", "1", "-1", "0.5", "-2.5", "90", "0.1", "NaN", "Infinity", "-Infinity"]
TEXT = ["", " ", "a", "abc", " Ab c ", "josé ÉTÉ", "😀a", "a,b,,c", "%_", "'\"\\", "12.5", "(b)|c*"]
DATES = ["2024-02-29", "2023-12-31", "1970-01-01", "0001-01-01 BC", "infinity", "-infinity"]
TIMESTAMPS = [
    *DATES,
    "2024-03-10 02:30:00.123456",
    "1999-12-31 23:59:59.999999",
    "294276-12-31 23:59:59",
    "4714-11-24 00:00:00 BC",
]
JSON = [
    *["null", "true", "1.50", "-3e9", '""', '"a"', "[]", "{}", '[1, "a", null, [2], {"a": 1}]'],
    '{"abc": {"b": [1, null], "z": null}, "a": [0, 1.0], "a": [7, {"b": 2}], "é\\n": "\\u00e9"}',
    ' [ {"f1": 5}, {"f2": ["x"]} ] ',
]
INT_ARRAYS = ["{}", "{1}", "{2,1}", "{1,NULL,1}", "[0:1]={3,1}", "{{1,2},{3,NULL}}", "{-1}"]

EDGES = {
    "boolean": ["true", "false"],
    "smallint": INT2,
    "integer": INT4,
    "bigint": [*INT4, "9223372036854775807", "-9223372036854775808"],
    "oid": ["0", "23", "4294967295"],
    "real": [*REALS, "-0", "3.4e38", "1e-45"],
    "double precision": [*REALS, "-0", "1.7e308", "5e-324", "1e15"],
    "numeric": [*REALS, "2.50", "1e-20", "12345678901234567890123456789012345678901.5"],
    "text": TEXT,
    "character varying": TEXT,
    "bpchar": TEXT,
    "name": TEXT,
    '"char"': ["", "a", "Z"],
    "bytea": ["", "\\x00", "abc", "\\xff00c3", "é"],
    "uuid": ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-4fff-8fff-ffffffffffff"],
    "date": [*DATES, "5874897-12-31"],
    "time without time zone": ["00:00", "24:00", "12:34:56.789", "23:59:59.999999"],
    "timestamp without time zone": TIMESTAMPS,
    "timestamp with time zone": TIMESTAMPS,
    "interval": [
        *["0", "1 day", "-1 month", "1 year 2 months -3 days 04:05:06.7", "36 hours", "1 us"],
        *["178000000 years", "-2147483648 days", "2562047788 hours"],
    ],
    "json": JSON,
    "jsonb": JSON,
    "integer[]": INT_ARRAYS,
    "double precision[]": ["{}", "{0,0.5,1}", "{NULL,0.25}", "{2}", "{{0.1},{0.9}}"],
    "text[]": ["{}", "{a}", "{a,1}", "{abc,b,-1}", "{a,9}", "{a,NULL}", "{{a,b},{é,NULL}}", "{-9}"],
}

# Text that means something to the functions named.
UNITS = ["year", "quarter", "month", "week", "day", "hour", "second", "milliseconds", "century"]
FIELDS = [*UNITS, "epoch", "dow", "doy", "isoyear", "julian", "timezone", "decade"]
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "EST", "+03"]
PICTURES = ["YYYY-MM-DD HH24:MI:SS.US", "FMDay, Mon DDth IYYY", "9,999.99S", "FM990.0", "RN"]
WORDS = {
    ("date_part", "extract"): FIELDS,
    ("date_trunc",): UNITS + ZONES[:2],
    ("timezone", "make_timestamptz"): ZONES,
    ("to_char", "to_date", "to_number", "to_timestamp"): [*PICTURES, "2024-02-29 13:14:15.5"],
    ("encode", "decode"): ["hex", "base64", "escape", "YWJj"],
    ("convert", "convert_from", "convert_to"): ["UTF8", "LATIN1"],
    ("format",): ["%s", "%I %L", "%2$s %1$5s", "%-*s"],
    ("jsonb_set_lax",): ["delete_key", "return_target", "use_json_null", "raise_exception"],
    ("normalize", "is_normalized"): ["NFC", "NFKD"],
    ("regexp_replace", "regexp_match", "regexp_matches", "regexp_like"): ["g", "i", "\\1\\&"],
}

VECTORS = ["1", "1 2", "2 1"]
RECORDS = [
    "(SELECT ROW(1, 'a b'::text))",
    "(SELECT ROW(1, NULL::text))",
    "(SELECT ROW(-2, ''::text))",
]


def literals(type_name, function_name=None):
    """SQL expressions for the type's edge values, or for words that the function knows."""
    if type_name == "record":
        return RECORDS
    texts = VECTORS if type_name.endswith("vector") else EDGES[type_name]
    for names, words in WORDS.items():
        if type_name in ("text", "name") and function_name in names:
            texts = texts[:4] + words
    quoted = ["'" + text.replace("'", "''") + "'" for text in texts]
    return [f"({text}::{type_name})" for text in [*quoted, "NULL"]]
