/* functions/cast_number.c: conversions among the number types, bool and oid. */
#include "functions/cast.h"
#include "functions/numbers.h"

static bool narrow_int(Call *call, const Datum *args, Datum *out) {
    TypeId to = call->out.type.id;
    return int_fits(to, args[0].i) ? return_int(args[0].i, out) : int_range_error(to, call->err);
}

static bool int_to_float4(Call *call, const Datum *args, Datum *out) {
    return return_float((float)args[0].i, out);
}
static bool int_to_float8(Call *call, const Datum *args, Datum *out) {
    return return_float((double)args[0].i, out);
}
static bool int_to_numeric(Call *call, const Datum *args, Datum *out) {
    return return_numeric(numeric_from_int64(args[0].i), out);
}
static bool int_to_bool(Call *call, const Datum *args, Datum *out) {
    return return_int(args[0].i != 0, out);
}
static bool int_to_oid(Call *call, const Datum *args, Datum *out) {
    return return_int((uint32_t)args[0].i, out);
}
static bool oid_to_int4(Call *call, const Datum *args, Datum *out) {
    return return_int((int32_t)args[0].i, out);
}

static bool int8_to_oid(Call *call, const Datum *args, Datum *out) {
    if (args[0].i < 0 || args[0].i > UINT32_MAX)
        return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "OID out of range");
    return return_int(args[0].i, out);
}

static bool float_to_int(Call *call, const Datum *args, Datum *out) {
    double whole = rint(args[0].f);
    if (!(whole >= -0x1p63 && whole < 0x1p63)) return int_range_error(call->out.type.id, call->err);
    return narrow_int(call, &(Datum){.i = (int64_t)whole}, out);
}

static bool float8_to_float4(Call *call, const Datum *args, Datum *out) {
    return return_checked(call, (float)args[0].f, isinf(args[0].f), args[0].f == 0, out);
}

static bool float4_to_numeric(Call *call, const Datum *args, Datum *out) {
    return return_numeric(numeric_from_float((float)args[0].f, call->arena), out);
}

static bool float8_to_numeric(Call *call, const Datum *args, Datum *out) {
    return return_numeric(numeric_from_double(args[0].f, call->arena), out);
}

bool numeric_to_int(Call *call, const Datum *args, Datum *out) {
    Numeric n = args[0].numeric;
    TypeId to = call->out.type.id;
    if (!numeric_is_finite(n))
        return error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot convert %s to %s",
                         numeric_is_nan(n) ? "NaN" : "infinity", type_info(to)->sql_name);
    return (numeric_to_int64(n, &out->i) && int_fits(to, out->i)) || int_range_error(to, call->err);
}

/* Through text, which rounds once and reports what is out of range. */
bool numeric_to_float(Call *call, const Datum *args, Datum *out) {
    if (call->out.type.id == TYPE_FLOAT8 && numeric_is_small(args[0].numeric))
        return return_float(numeric_to_double(args[0].numeric), out);
    Buf text = {.arena = call->arena};
    numeric_print(args[0].numeric, &text);
    return datum_parse(call->out.type, buf_bytes(&text), &call->env->style, call->arena, out,
                       call->err);
}

KERNEL(narrow_int, 1)
KERNEL(int_to_float4, 1)
KERNEL(int_to_float8, 1)
KERNEL(int_to_numeric, 1)
KERNEL(float_to_int, 1)
KERNEL(numeric_to_float, 1)

// clang-format off
#define WITH_INTEGER(t) \
    {t, TYPE_FLOAT4, CAST_IMPLICIT, .kernel = int_to_float4_kernel, .never_fails = true}, \
    {t, TYPE_FLOAT8, CAST_IMPLICIT, .kernel = int_to_float8_kernel, .never_fails = true}, \
    {t, TYPE_NUMERIC, CAST_IMPLICIT, .kernel = int_to_numeric_kernel, .never_fails = true}, \
    {TYPE_FLOAT4, t, CAST_ASSIGNMENT, .kernel = float_to_int_kernel}, \
    {TYPE_FLOAT8, t, CAST_ASSIGNMENT, .kernel = float_to_int_kernel}, \
    {TYPE_NUMERIC, t, CAST_ASSIGNMENT, .scalar = numeric_to_int}

#define WIDENING(narrow, wide) \
    {narrow, wide, CAST_IMPLICIT, .never_fails = true}, \
    {wide, narrow, CAST_ASSIGNMENT, .kernel = narrow_int_kernel}

#define WITH_OID(t) \
    {TYPE_INT2, t, CAST_IMPLICIT, .scalar = int_to_oid, .never_fails = true}, \
    {TYPE_INT4, t, CAST_IMPLICIT, .scalar = int_to_oid, .never_fails = true}, \
    {TYPE_INT8, t, CAST_IMPLICIT, .scalar = int8_to_oid}, \
    {t, TYPE_INT4, CAST_ASSIGNMENT, .scalar = oid_to_int4, .never_fails = true}, \
    {t, TYPE_INT8, CAST_ASSIGNMENT, .never_fails = true}

#define SAME_VALUES(a, b) \
    {a, b, CAST_IMPLICIT, .never_fails = true}, {b, a, CAST_IMPLICIT, .never_fails = true}

#define OID_ALIAS(t) WITH_OID(t), SAME_VALUES(TYPE_OID, t)
// clang-format on

static const Cast rows[] = {
    WITH_INTEGER(TYPE_INT2),
    WITH_INTEGER(TYPE_INT4),
    WITH_INTEGER(TYPE_INT8),
    WIDENING(TYPE_INT2, TYPE_INT4),
    WIDENING(TYPE_INT2, TYPE_INT8),
    WIDENING(TYPE_INT4, TYPE_INT8),
    WITH_OID(TYPE_OID),
    OID_ALIAS(TYPE_REGCLASS),
    OID_ALIAS(TYPE_REGNAMESPACE),
    OID_ALIAS(TYPE_REGPROC),
    OID_ALIAS(TYPE_REGPROCEDURE),
    OID_ALIAS(TYPE_REGROLE),
    OID_ALIAS(TYPE_REGTYPE),
    SAME_VALUES(TYPE_REGPROC, TYPE_REGPROCEDURE),
    {TYPE_INT4, TYPE_BOOL, CAST_EXPLICIT, .scalar = int_to_bool, .never_fails = true},
    {TYPE_BOOL, TYPE_INT4, CAST_EXPLICIT, .never_fails = true},
    {TYPE_FLOAT4, TYPE_FLOAT8, CAST_IMPLICIT, .never_fails = true},
    {TYPE_FLOAT8, TYPE_FLOAT4, CAST_ASSIGNMENT, .scalar = float8_to_float4},
    {TYPE_FLOAT4, TYPE_NUMERIC, CAST_ASSIGNMENT, .scalar = float4_to_numeric, .never_fails = true},
    {TYPE_FLOAT8, TYPE_NUMERIC, CAST_ASSIGNMENT, .scalar = float8_to_numeric, .never_fails = true},
    {TYPE_NUMERIC, TYPE_FLOAT4, CAST_IMPLICIT, .kernel = numeric_to_float_kernel},
    {TYPE_NUMERIC, TYPE_FLOAT8, CAST_IMPLICIT, .kernel = numeric_to_float_kernel},
};

CAST_TABLE(number_casts, rows);
