/* functions/math_float.c: operators and functions on floats, other than trigonometry. */
#include "functions/numbers.h"

/* A double has bits enough that rounding its result again gives the float4 operation's. */
static ALWAYS_INLINE double rounded(TypeId type, double value) {
    return type == TYPE_FLOAT4 ? (float)value : value;
}

static ALWAYS_INLINE bool add(TypeId type, Call *call, double a, double b, Datum *out) {
    return return_checked(call, rounded(type, a + b), isinf(a) || isinf(b), true, out);
}

static ALWAYS_INLINE bool subtract(TypeId type, Call *call, double a, double b, Datum *out) {
    return add(type, call, a, -b, out);
}

static ALWAYS_INLINE bool multiply(TypeId type, Call *call, double a, double b, Datum *out) {
    return return_checked(call, rounded(type, a * b), isinf(a) || isinf(b), a == 0 || b == 0, out);
}

static ALWAYS_INLINE bool divide(TypeId type, Call *call, double a, double b, Datum *out) {
    if (b == 0) return isnan(a) ? return_float(a, out) : division_by_zero_error(call->err);
    return return_checked(call, rounded(type, a / b), isinf(a), a == 0 || isinf(b), out);
}

#define FOR_WIDTH(scalar, type)                                                                    \
    static ALWAYS_INLINE bool scalar##_##type(Call *call, const Datum *args, Datum *out) {         \
        return scalar(TYPE_OF(type), call, args[0].f, args[1].f, out);                             \
    }                                                                                              \
    KERNEL(scalar##_##type, 2)
#define FOR_WIDTHS(scalar) FOR_WIDTH(scalar, float4) FOR_WIDTH(scalar, float8)

FOR_WIDTHS(add)
FOR_WIDTHS(subtract)
FOR_WIDTHS(multiply)
FOR_WIDTHS(divide)

static int sign_of(double value) { return (value > 0) - (value < 0); }

/* Defines a kernel for a function that has a result for every float. */
#define TOTAL(name, function)                                                                      \
    static bool name(Call *call, const Datum *args, Datum *out) {                                  \
        return return_float(function(args[0].f), out);                                             \
    }                                                                                              \
    KERNEL(name, 1)

TOTAL(same, +)
TOTAL(negate, -)
TOTAL(absolute, fabs)
TOTAL(sign, sign_of)
TOTAL(round_up, ceil)
TOTAL(round_down, floor)
TOTAL(round_even, rint)
TOTAL(round_to_zero, trunc)
TOTAL(cube_root, cbrt)

static bool square_root(Call *call, const Datum *args, Datum *out) {
    return check_root(call, sign_of(args[0].f)) && return_float(sqrt(args[0].f), out);
}

static bool exponential(Call *call, const Datum *args, Datum *out) {
    return return_checked(call, exp(args[0].f), isinf(args[0].f), isinf(args[0].f), out);
}

static bool natural_log(Call *call, const Datum *args, Datum *out) {
    double x = args[0].f;
    return (isnan(x) || check_logarithm(call, sign_of(x))) && return_float(log(x), out);
}

static bool common_log(Call *call, const Datum *args, Datum *out) {
    double x = args[0].f;
    return (isnan(x) || check_logarithm(call, sign_of(x))) && return_float(log10(x), out);
}

static bool power(Call *call, const Datum *args, Datum *out) {
    double x = args[0].f, y = args[1].f;
    if (!isnan(x) && !isnan(y) && !check_power(call, sign_of(x), sign_of(y), floor(y) == y))
        return false;
    bool unbounded = isinf(x) || isinf(y);
    return return_checked(call, pow(x, y), unbounded, unbounded || x == 0, out);
}

static bool degrees(Call *call, const Datum *args, Datum *out) {
    return divide(TYPE_FLOAT8, call, args[0].f, M_PI / 180, out);
}
static bool radians(Call *call, const Datum *args, Datum *out) {
    return multiply(TYPE_FLOAT8, call, args[0].f, M_PI / 180, out);
}
static bool pi(Call *call, const Datum *args, Datum *out) { return return_float(M_PI, out); }

#define INFIX(symbol, result, a, b, loop, doc, expect)                                             \
    SIG(symbol, TYPE_OF(result), TYPE_OF(a), TYPE_OF(b)),                                          \
        .kernel = loop##_##result##_kernel, DOC(doc, "7.5::" #a " " symbol " 2::" #b, expect)
#define ROUNDER(name, t, loop, doc, expect)                                                        \
    SIG(name, TYPE_OF(t), TYPE_OF(t)), .kernel = loop##_kernel, .never_fails = true,               \
                                       DOC(doc, name "((-2.5)::" #t ")", expect)
#define UNARY(name) SIG(name, TYPE_FLOAT8, TYPE_FLOAT8)
#define POWER(name, example)                                                                       \
    SIG(name, TYPE_FLOAT8, TYPE_FLOAT8, TYPE_FLOAT8), .scalar = power,                             \
                                                      DOC("Raises to a power.", example, "8")

// clang-format off
#define ARITHMETIC(t, a, b) \
    {INFIX("+", t, a, b, add, "Addition.", "9.5")}, \
    {INFIX("-", t, a, b, subtract, "Subtraction.", "5.5")}, \
    {INFIX("*", t, a, b, multiply, "Multiplication.", "15")}, \
    {INFIX("/", t, a, b, divide, "Division.", "3.75")}

#define SIGNS(t) \
    {ROUNDER("+", t, same, "The number itself.", "-2.5")}, \
    {ROUNDER("-", t, negate, "Negation.", "2.5")}, \
    {ROUNDER("@", t, absolute, "Absolute value.", "2.5")}, \
    {ROUNDER("abs", t, absolute, "Absolute value.", "2.5")}
// clang-format on

static const Func rows[] = {
    ARITHMETIC(float4, float4, float4),
    ARITHMETIC(float8, float8, float8),
    ARITHMETIC(float8, float4, float8),
    ARITHMETIC(float8, float8, float4),
    SIGNS(float4),
    SIGNS(float8),
    {ROUNDER("sign", float8, sign, "-1, 0 or 1, by the sign.", "-1")},
    {ROUNDER("ceil", float8, round_up, "Rounds up to an integer.", "-2")},
    {ROUNDER("ceiling", float8, round_up, "Rounds up to an integer.", "-2")},
    {ROUNDER("floor", float8, round_down, "Rounds down to an integer.", "-3")},
    {ROUNDER("round", float8, round_even, "The nearest integer; ties go to the even one.", "-2")},
    {ROUNDER("trunc", float8, round_to_zero, "Drops the fraction.", "-2")},
    {UNARY("cbrt"), .kernel = cube_root_kernel, .never_fails = true,
     DOC("Cube root.", "cbrt(64)", "4")},
    {UNARY("||/"), .kernel = cube_root_kernel, .never_fails = true,
     DOC("Cube root.", "||/ 64", "4")},
    {UNARY("sqrt"), .scalar = square_root, DOC("Square root.", "sqrt(2)", "1.4142135623730951")},
    {UNARY("|/"), .scalar = square_root, DOC("Square root.", "|/ 25", "5")},
    {UNARY("exp"), .scalar = exponential, DOC("e to a power.", "exp(1)", "2.718281828459045")},
    {UNARY("ln"), .scalar = natural_log, DOC("Natural logarithm.", "ln(2)", "0.6931471805599453")},
    {UNARY("log"), .scalar = common_log, DOC("Logarithm to base 10.", "log(100)", "2")},
    {UNARY("log10"), .scalar = common_log, DOC("Logarithm to base 10.", "log10(100)", "2")},
    {POWER("^", "2 ^ 3")},
    {POWER("power", "power(2, 3)")},
    {POWER("pow", "pow(2, 3)")},
    {UNARY("degrees"), .scalar = degrees, DOC("Radians as degrees.", "degrees(pi())", "180")},
    {UNARY("radians"), .scalar = radians,
     DOC("Degrees as radians.", "radians(90)", "1.5707963267948966")},
    {SIG("pi", TYPE_FLOAT8, TYPE_NONE), .scalar = pi, .never_fails = true,
     DOC("The constant pi.", "pi()", "3.141592653589793")},
};

FUNC_TABLE(math_float_funcs, rows);
