/* functions/compare.c: the comparison operators, and functions that only compare or count NULLs. */
#include "functions/tables.h"
#include "values/encoding.h"
#include "values/numeric.h"
#include "values/text.h"

#include <math.h>

/* A comparison is the set of outcomes that make it true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

typedef bool Test(int wanted, Type type, const Datum *a, const Datum *b);

#define HOLDS(wanted, a, b)                                                                        \
    ((wanted) == LESS               ? (a) < (b)                                                    \
     : (wanted) == (LESS | EQUAL)   ? (a) <= (b)                                                   \
     : (wanted) == EQUAL            ? (a) == (b)                                                   \
     : (wanted) == (LESS | GREATER) ? (a) != (b)                                                   \
     : (wanted) == GREATER          ? (a) > (b)                                                    \
                                    : (a) >= (b))

static ALWAYS_INLINE bool test_int(int wanted, Type type, const Datum *a, const Datum *b) {
    return HOLDS(wanted, a->i, b->i);
}

/* NaN equals itself and is above every number. */
static ALWAYS_INLINE bool test_float(int wanted, Type type, const Datum *a, const Datum *b) {
    if (UNLIKELY(isunordered(a->f, b->f))) return HOLDS(wanted, !!isnan(a->f), !!isnan(b->f));
    return HOLDS(wanted, a->f, b->f);
}

static ALWAYS_INLINE bool test_numeric(int wanted, Type type, const Datum *a, const Datum *b) {
    if (numeric_is_small(a->numeric) && numeric_tag(a->numeric) == numeric_tag(b->numeric))
        return HOLDS(wanted, numeric_coefficient(a->numeric), numeric_coefficient(b->numeric));
    int order = numeric_compare(a->numeric, b->numeric);
    return HOLDS(wanted, order, 0);
}

static ALWAYS_INLINE bool test_bytes(int wanted, Type type, const Datum *a, const Datum *b) {
    if (wanted == EQUAL || wanted == (LESS | GREATER))
        return bytes_equal(a->bytes, b->bytes) == (wanted == EQUAL);
    int order = bytes_compare(a->bytes, b->bytes);
    return HOLDS(wanted, order, 0);
}

static ALWAYS_INLINE bool test_bpchar(int wanted, Type type, const Datum *a, const Datum *b) {
    return test_bytes(wanted, type, &(Datum){.bytes = bpchar_trim(a->bytes)},
                      &(Datum){.bytes = bpchar_trim(b->bytes)});
}

static ALWAYS_INLINE bool test_datum(int wanted, Type type, const Datum *a, const Datum *b) {
    int order = datum_compare(type, *a, *b);
    return HOLDS(wanted, order, 0);
}

/* Integers are safe to compare in every row, which saves a branch that would be hard to predict. */
static ALWAYS_INLINE void compare_rows(Test *test, int wanted, bool every_row, Call *call) {
    const Datum *a = call->args[0].values, *b = call->args[1].values;
    const bool *live = call->live;
    Datum *out = call->out.values;
    Type type = type_of(call->args[0].type.id);
    for (size_t i = 0, len = call->len; i < len; i++)
        if (every_row || live[i]) out[i].i = test(wanted, type, &a[i], &b[i]);
}

#define COMPARE_KERNEL(family, op, wanted, every_row)                                              \
    static void family##_##op(Call *call) { compare_rows(test_##family, wanted, every_row, call); }

// clang-format off
#define COMPARE_KERNELS(family, every_row)                \
    COMPARE_KERNEL(family, eq, EQUAL, every_row)          \
    COMPARE_KERNEL(family, ne, LESS | GREATER, every_row) \
    COMPARE_KERNEL(family, lt, LESS, every_row)           \
    COMPARE_KERNEL(family, le, LESS | EQUAL, every_row)   \
    COMPARE_KERNEL(family, gt, GREATER, every_row)        \
    COMPARE_KERNEL(family, ge, GREATER | EQUAL, every_row)
// clang-format on

COMPARE_KERNELS(int, true)
COMPARE_KERNELS(float, false)
COMPARE_KERNELS(numeric, false)
COMPARE_KERNELS(bytes, false)
COMPARE_KERNELS(bpchar, false)
COMPARE_KERNELS(datum, false)

static Kernel *equality_for(TypeId id) {
    const TypeInfo *info = type_info(id);
    if (info->repr == REPR_INT) return int_eq;
    if (info->repr == REPR_FLOAT) return float_eq;
    if (info->repr == REPR_NUMERIC) return numeric_eq;
    return info->repr == REPR_BYTES && !info->forms->sort_bytes ? bytes_eq : datum_eq;
}

static void is_not_distinct(Call *call) {
    const bool *a = call->args[0].nulls, *b = call->args[1].nulls;
    bool *both = arena_alloc(call->arena, call->len);
    for (size_t i = 0; i < call->len; i++) both[i] = call->live[i] & !a[i] & !b[i];
    Call values = *call;
    values.live = both;
    equality_for(call->args[0].type.id)(&values);
    for (size_t i = 0; i < call->len; i++)
        if (!both[i]) call->out.values[i].i = a[i] == b[i];
}

/* Of equal values the first is kept, and its spelling with it. */
static bool extreme(Call *call, const Datum *args, int wanted, Datum *out) {
    const Datum *best = NULL;
    for (size_t a = 0; a < call->arg_count; a++) {
        if (call_arg_is_null(call, a)) continue;
        if (!best || test_datum(wanted, type_of(call->out.type.id), &args[a], best))
            best = &args[a];
    }
    if (!best) return call_return_null(call);
    *out = *best;
    return true;
}

static bool greatest(Call *call, const Datum *args, Datum *out) {
    return extreme(call, args, GREATER, out);
}

static bool least(Call *call, const Datum *args, Datum *out) {
    return extreme(call, args, LESS, out);
}

static bool num_nulls(Call *call, const Datum *args, Datum *out) {
    out->i = 0;
    for (size_t a = 0; a < call->arg_count; a++) out->i += call_arg_is_null(call, a);
    return true;
}

static bool num_nonnulls(Call *call, const Datum *args, Datum *out) {
    num_nulls(call, args, out);
    out->i = (int64_t)call->arg_count - out->i;
    return true;
}

// clang-format off
#define COMPARISON(symbol, kernel_name, left, right, low, high, sentence, text)          \
    {SIG(symbol, TYPE_BOOL, left, right), .kernel = kernel_name, .never_fails = true, \
     DOC(sentence, low " " symbol " " high, text)}

/* `low` and `high` are examples of the two types, in that order. */
#define COMPARISONS(family, left, right, low, high)                                       \
    COMPARISON("=", family##_eq, left, right, low, high, "Equal.", "f"),                  \
    COMPARISON("<>", family##_ne, left, right, low, high, "Not equal.", "t"),             \
    COMPARISON("<", family##_lt, left, right, low, high, "Less than.", "t"),              \
    COMPARISON("<=", family##_le, left, right, low, high, "Less than or equal.", "t"),    \
    COMPARISON(">", family##_gt, left, right, low, high, "Greater than.", "f"),           \
    COMPARISON(">=", family##_ge, left, right, low, high, "Greater than or equal.", "f")
// clang-format on

#define ORDERED(family, type, name, low, high)                                                     \
    COMPARISONS(family, type, type, "'" low "'::" name, "'" high "'::" name)

#define INTEGER_COMPARISONS(left, low)                                                             \
    COMPARISONS(int, left, TYPE_INT2, low, "2::int2"),                                             \
        COMPARISONS(int, left, TYPE_INT4, low, "2"),                                               \
        COMPARISONS(int, left, TYPE_INT8, low, "2::int8")

#define OVER_NULLS .variadic = true, .takes_nulls = true, .never_fails = true

static const Func rows[] = {
    INTEGER_COMPARISONS(TYPE_INT2, "1::int2"),
    INTEGER_COMPARISONS(TYPE_INT4, "1"),
    INTEGER_COMPARISONS(TYPE_INT8, "1::int8"),
    ORDERED(float, TYPE_FLOAT4, "float4", "1.5", "NaN"),
    ORDERED(float, TYPE_FLOAT8, "float8", "1.5", "NaN"),
    COMPARISONS(float, TYPE_FLOAT4, TYPE_FLOAT8, "1.5::float4", "2::float8"),
    COMPARISONS(float, TYPE_FLOAT8, TYPE_FLOAT4, "1.5::float8", "2::float4"),
    COMPARISONS(numeric, TYPE_NUMERIC, TYPE_NUMERIC, "1.25", "1.5"),
    COMPARISONS(int, TYPE_BOOL, TYPE_BOOL, "false", "true"),
    ORDERED(int, TYPE_OID, "oid", "16", "25"),
    ORDERED(int, TYPE_DATE, "date", "2024-02-29", "2024-03-01"),
    ORDERED(int, TYPE_TIME, "time", "09:30", "17:00"),
    ORDERED(int, TYPE_TIMESTAMP, "timestamp", "2024-02-29 23:00", "2024-03-01"),
    ORDERED(int, TYPE_TIMESTAMPTZ, "timestamptz", "2024-03-01 10:00+02", "2024-03-01 09:00+00"),
    ORDERED(datum, TYPE_INTERVAL, "interval", "1 month", "31 days"),
    ORDERED(bytes, TYPE_TEXT, "text", "Z", "a"),
    ORDERED(bytes, TYPE_NAME, "name", "Z", "a"),
    ORDERED(bytes, TYPE_CHAR, "\"char\"", "r", "v"),
    ORDERED(bpchar, TYPE_BPCHAR, "char(3)", "a", "ab"),
    ORDERED(bytes, TYPE_BYTEA, "bytea", "\\x01", "\\x0100"),
    ORDERED(bytes, TYPE_UUID, "uuid", "00000000-0000-4000-8000-000000000001",
            "ffffffff-0000-4000-8000-000000000001"),
    ORDERED(datum, TYPE_JSONB, "jsonb", "2", "10"),
    COMPARISON("=", datum_eq, TYPE_INT2VECTOR, TYPE_INT2VECTOR, "'1 2'::int2vector", "'1 3'",
               "Equal.", "f"),
    COMPARISON("=", datum_eq, TYPE_OIDVECTOR, TYPE_OIDVECTOR, "'23'::oidvector", "'25'", "Equal.",
               "f"),
    ORDERED(datum, TYPE_ANYARRAY, "int[]", "{1,2}", "{1,NULL}"),
    COMPARISONS(datum, TYPE_RECORD, TYPE_RECORD, "(SELECT ROW(1, 2))", "(SELECT ROW(1, 3))"),
    {SIG("is_not_distinct", TYPE_BOOL, TYPE_ANYELEMENT, TYPE_ANYELEMENT), .kernel = is_not_distinct,
     .takes_nulls = true, .never_fails = true},
    {SIG("greatest", TYPE_ANYCOMPATIBLE, TYPE_ANYCOMPATIBLE), .scalar = greatest, OVER_NULLS,
     DOC("The greatest of the arguments that are not NULL.", "greatest(1, NULL, 3)", "3")},
    {SIG("least", TYPE_ANYCOMPATIBLE, TYPE_ANYCOMPATIBLE), .scalar = least, OVER_NULLS,
     DOC("The least of the arguments that are not NULL.", "least(1, NULL, 3)", "1")},
    {SIG("num_nulls", TYPE_INT4, TYPE_ANY), .scalar = num_nulls, OVER_NULLS,
     DOC("How many arguments are NULL.", "num_nulls(1, NULL, 2)", "1")},
    {SIG("num_nonnulls", TYPE_INT4, TYPE_ANY), .scalar = num_nonnulls, OVER_NULLS,
     DOC("How many arguments are not NULL.", "num_nonnulls(1, NULL, 2)", "2")},
};

FUNC_TABLE(compare_funcs, rows);
