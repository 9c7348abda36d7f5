/* functions/math_numeric.c: the exact operators and functions on numeric. */
#include "functions/numbers.h"

enum { FACTORIAL_MAX = 32177 }; /* The last that a numeric can hold. */

#define OPERATION(name)                                                                            \
    static bool name(Call *call, const Datum *args, Datum *out) {                                  \
        return numeric_##name(args[0].numeric, args[1].numeric, call->arena, &out->numeric,        \
                              call->err);                                                          \
    }                                                                                              \
    KERNEL(name, 2)

OPERATION(add)
OPERATION(subtract)
OPERATION(multiply)
OPERATION(divide)
OPERATION(quotient)
OPERATION(modulo)

#define ROUNDER(name, rounding)                                                                    \
    static bool name(Call *call, const Datum *args, Datum *out) {                                  \
        int scale = call->arg_count > 1 ? (int)args[1].i : 0;                                      \
        return numeric_round(args[0].numeric, scale, rounding, call->arena, &out->numeric,         \
                             call->err);                                                           \
    }

ROUNDER(round_nearest, ROUND_NEAREST)
ROUNDER(round_to_zero, ROUND_TO_ZERO)
ROUNDER(round_down, ROUND_FLOOR)
ROUNDER(round_up, ROUND_CEILING)

static bool same(Call *call, const Datum *args, Datum *out) {
    return return_numeric(args[0].numeric, out);
}

static bool negate(Call *call, const Datum *args, Datum *out) {
    return return_numeric(numeric_negate(args[0].numeric, call->arena), out);
}

static bool absolute(Call *call, const Datum *args, Datum *out) {
    return numeric_sign(args[0].numeric) < 0 ? negate(call, args, out) : same(call, args, out);
}

static bool sign(Call *call, const Datum *args, Datum *out) {
    Numeric n = args[0].numeric;
    return return_numeric(numeric_is_nan(n) ? n : numeric_from_int64(numeric_sign(n)), out);
}

static bool scale(Call *call, const Datum *args, Datum *out) {
    if (!numeric_is_finite(args[0].numeric)) return call_return_null(call);
    return return_int(numeric_scale(args[0].numeric), out);
}

static bool trim_scale(Call *call, const Datum *args, Datum *out) {
    return return_numeric(numeric_trim(args[0].numeric, call->arena), out);
}

static bool min_scale(Call *call, const Datum *args, Datum *out) {
    Datum trimmed;
    return trim_scale(call, args, &trimmed) && scale(call, &trimmed, out);
}

static bool on_coefficients(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), Call *call,
                            const Datum *args, Datum *out) {
    if (!numeric_is_finite(args[0].numeric) || !numeric_is_finite(args[1].numeric))
        return return_numeric(numeric_nan(), out);
    Decimal a = decimal_of(args[0].numeric), b = decimal_of(args[1].numeric);
    decimal_align(&a, &b);
    operation(a.coefficient, a.coefficient, b.coefficient);
    decimal_free(&b);
    return decimal_finish(&a, call->arena, &out->numeric, call->err);
}

static bool gcd(Call *call, const Datum *args, Datum *out) {
    return on_coefficients(mpz_gcd, call, args, out);
}
static bool lcm(Call *call, const Datum *args, Datum *out) {
    return on_coefficients(mpz_lcm, call, args, out);
}

static bool factorial(Call *call, const Datum *args, Datum *out) {
    if (args[0].i < 0)
        return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "factorial of a negative number is undefined");
    if (args[0].i > FACTORIAL_MAX) return numeric_overflow_error(call->err);
    Decimal d = decimal_of(numeric_from_int64(0));
    mpz_fac_ui(d.coefficient, (unsigned long)args[0].i);
    return decimal_finish(&d, call->arena, &out->numeric, call->err);
}

#define UNARY(name) SIG(name, TYPE_NUMERIC, TYPE_NUMERIC)
#define BINARY(name) SIG(name, TYPE_NUMERIC, TYPE_NUMERIC, TYPE_NUMERIC)

static const Func rows[] = {
    {BINARY("+"), .kernel = add_kernel, DOC("Addition.", "1.5 + 2.25", "3.75")},
    {BINARY("-"), .kernel = subtract_kernel, DOC("Subtraction.", "1.5 - 2.25", "-0.75")},
    {BINARY("*"), .kernel = multiply_kernel, DOC("Multiplication.", "1.5 * 2.20", "3.300")},
    {BINARY("/"), .kernel = divide_kernel,
     DOC("Division, to at least 16 digits.", "2.0 / 3.0", "0.66666666666666666667")},
    {BINARY("%"), .kernel = modulo_kernel,
     DOC("Remainder, with the sign of the dividend.", "7.5 % 2.0", "1.5")},
    {BINARY("mod"), .kernel = modulo_kernel,
     DOC("Remainder, with the sign of the dividend.", "mod(-7.5, 2.0)", "-1.5")},
    {BINARY("div"), .kernel = quotient_kernel,
     DOC("Division, rounding toward zero.", "div(7.5, 2.0)", "3")},
    {BINARY("gcd"), .scalar = gcd, DOC("Greatest common divisor.", "gcd(1.2, 0.80)", "0.40")},
    {BINARY("lcm"), .scalar = lcm, DOC("Least common multiple.", "lcm(1.2, 0.80)", "2.40")},
    {UNARY("+"), .scalar = same, .never_fails = true, DOC("The number itself.", "+ 2.5", "2.5")},
    {UNARY("-"), .scalar = negate, .never_fails = true, DOC("Negation.", "-(1.0 + 1.5)", "-2.5")},
    {UNARY("@"), .scalar = absolute, .never_fails = true, DOC("Absolute value.", "@ -2.5", "2.5")},
    {UNARY("abs"), .scalar = absolute, .never_fails = true,
     DOC("Absolute value.", "abs(-2.5)", "2.5")},
    {UNARY("sign"), .scalar = sign, .never_fails = true,
     DOC("-1, 0 or 1, by the sign.", "sign(-2.5)", "-1")},
    {UNARY("ceil"), .scalar = round_up, DOC("Rounds up to an integer.", "ceil(-2.5)", "-2")},
    {UNARY("ceiling"), .scalar = round_up, DOC("Rounds up to an integer.", "ceiling(2.1)", "3")},
    {UNARY("floor"), .scalar = round_down, DOC("Rounds down to an integer.", "floor(-2.5)", "-3")},
    {UNARY("round"), .scalar = round_nearest,
     DOC("The nearest integer; ties go away from zero.", "round(2.5)", "3")},
    {UNARY("trunc"), .scalar = round_to_zero, DOC("Drops the fraction.", "trunc(-2.5)", "-2")},
    {SIG("round", TYPE_NUMERIC, TYPE_NUMERIC, TYPE_INT4), .scalar = round_nearest,
     DOC("Rounds to a number of decimal places; ties go away from zero.", "round(2.345, 2)",
         "2.35")},
    {SIG("trunc", TYPE_NUMERIC, TYPE_NUMERIC, TYPE_INT4), .scalar = round_to_zero,
     DOC("Cuts to a number of decimal places.", "trunc(1299.5, -2)", "1200")},
    {SIG("scale", TYPE_INT4, TYPE_NUMERIC), .scalar = scale, .never_fails = true,
     DOC("The number of digits after the point.", "scale(2.500)", "3")},
    {SIG("min_scale", TYPE_INT4, TYPE_NUMERIC), .scalar = min_scale, .never_fails = true,
     DOC("The number of digits needed after the point.", "min_scale(2.500)", "1")},
    {UNARY("trim_scale"), .scalar = trim_scale, .never_fails = true,
     DOC("Drops zeroes from the end of the fraction.", "trim_scale(2.500)", "2.5")},
    {SIG("factorial", TYPE_NUMERIC, TYPE_INT8), .scalar = factorial,
     DOC("Factorial.", "factorial(5)", "120")},
};

FUNC_TABLE(math_numeric_funcs, rows);
