/* functions/numbers.h: what the files of number functions and aggregates share. */
#pragma once

#include "functions/tables.h"
#include "values/decimal.h"
#include "values/number.h"

/* For rows that a macro writes once per type, with TYPE_OF(int4) and "int4" from one argument. */
#define TYPE_OF(name) TYPE_OF_##name
#define TYPE_OF_int2 TYPE_INT2
#define TYPE_OF_int4 TYPE_INT4
#define TYPE_OF_int8 TYPE_INT8
#define TYPE_OF_float4 TYPE_FLOAT4
#define TYPE_OF_float8 TYPE_FLOAT8
#define TYPE_OF_numeric TYPE_NUMERIC

static inline bool return_int(int64_t value, Datum *out) {
    out->i = value;
    return true;
}

static inline bool return_float(double value, Datum *out) {
    out->f = float_canonical(value);
    return true;
}

static inline bool return_numeric(Numeric value, Datum *out) {
    out->numeric = value;
    return true;
}

/* The casts from numeric to the call's result type. */
bool numeric_to_int(Call *call, const Datum *args, Datum *out);
bool numeric_to_float(Call *call, const Datum *args, Datum *out);

/* Each fills the call's error and returns false. */
static inline bool float_overflow(Call *call) {
    return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                     "value out of range: overflow");
}

static inline bool float_underflow(Call *call) {
    return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                     "value out of range: underflow");
}

/* Returns `value`, unless it is infinite or zero only because the true result is out of range. */
static ALWAYS_INLINE bool return_checked(Call *call, double value, bool may_be_infinite,
                                         bool may_be_zero, Datum *out) {
    if (UNLIKELY(isinf(value) && !may_be_infinite)) return float_overflow(call);
    if (UNLIKELY(value == 0 && !may_be_zero)) return float_underflow(call);
    return return_float(value, out);
}

/* The domains that floats and numerics have in common, given the operands' signs. */
static inline bool check_logarithm(Call *call, int sign) {
    return sign > 0 ||
           error_set(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_LOGARITHM,
                     "cannot take logarithm of %s", sign ? "a negative number" : "zero");
}

static inline bool check_root(Call *call, int sign) {
    return sign >= 0 || error_set(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER_FUNCTION,
                                  "cannot take square root of a negative number");
}

static inline bool check_power(Call *call, int base_sign, int exponent_sign,
                               bool exponent_is_whole) {
    if (base_sign == 0 && exponent_sign < 0)
        return error_set(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER_FUNCTION,
                         "zero raised to a negative power is undefined");
    return base_sign >= 0 || exponent_is_whole ||
           error_set(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_POWER_FUNCTION,
                     "a negative number raised to a non-integer power yields a complex result");
}
