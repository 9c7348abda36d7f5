/* functions/math_integer.c: operators and functions on integers. The result's type decides the
 * range, so operands of different widths share a kernel. */
#include "functions/numbers.h"

static ALWAYS_INLINE bool in_range(TypeId type, Call *call, bool overflowed, const Datum *out) {
    return (!overflowed && int_fits(type, out->i)) || int_range_error(type, call->err);
}

static ALWAYS_INLINE bool add(TypeId type, Call *call, const Datum *args, Datum *out) {
    return in_range(type, call, __builtin_add_overflow(args[0].i, args[1].i, &out->i), out);
}

static ALWAYS_INLINE bool subtract(TypeId type, Call *call, const Datum *args, Datum *out) {
    return in_range(type, call, __builtin_sub_overflow(args[0].i, args[1].i, &out->i), out);
}

static ALWAYS_INLINE bool multiply(TypeId type, Call *call, const Datum *args, Datum *out) {
    return in_range(type, call, __builtin_mul_overflow(args[0].i, args[1].i, &out->i), out);
}

static ALWAYS_INLINE bool negate(TypeId type, Call *call, const Datum *args, Datum *out) {
    return in_range(type, call, __builtin_sub_overflow(0, args[0].i, &out->i), out);
}

static ALWAYS_INLINE bool divide(TypeId type, Call *call, const Datum *args, Datum *out) {
    if (args[1].i == 0) return division_by_zero_error(call->err);
    if (args[1].i == -1) return negate(type, call, args, out);
    return return_int(args[0].i / args[1].i, out);
}

static ALWAYS_INLINE bool absolute(TypeId type, Call *call, const Datum *args, Datum *out) {
    return args[0].i < 0 ? negate(type, call, args, out) : return_int(args[0].i, out);
}

/* PostgreSQL leaves the distance to the processor, which takes its low bits. */
static ALWAYS_INLINE int shift_distance(TypeId type, int64_t distance) {
    return (int)(distance & (type == TYPE_INT8 ? 63 : 31));
}

static ALWAYS_INLINE bool shift_left(TypeId type, Call *call, const Datum *args, Datum *out) {
    int64_t bits = (int64_t)((uint64_t)args[0].i << shift_distance(type, args[1].i));
    return return_int(type == TYPE_INT2   ? (int16_t)bits
                      : type == TYPE_INT4 ? (int32_t)bits
                                          : bits,
                      out);
}

static ALWAYS_INLINE bool shift_right(TypeId type, Call *call, const Datum *args, Datum *out) {
    return return_int(args[0].i >> shift_distance(type, args[1].i), out);
}

#define FOR_WIDTH(scalar, type, arg_count)                                                         \
    static ALWAYS_INLINE bool scalar##_##type(Call *call, const Datum *args, Datum *out) {         \
        return scalar(TYPE_OF(type), call, args, out);                                             \
    }                                                                                              \
    KERNEL(scalar##_##type, arg_count)
#define FOR_WIDTHS(scalar, arg_count)                                                              \
    FOR_WIDTH(scalar, int2, arg_count)                                                             \
    FOR_WIDTH(scalar, int4, arg_count) FOR_WIDTH(scalar, int8, arg_count)

FOR_WIDTHS(add, 2)
FOR_WIDTHS(subtract, 2)
FOR_WIDTHS(multiply, 2)
FOR_WIDTHS(divide, 2)
FOR_WIDTHS(negate, 1)
FOR_WIDTHS(absolute, 1)
FOR_WIDTHS(shift_left, 2)
FOR_WIDTHS(shift_right, 2)

static bool modulo(Call *call, const Datum *args, Datum *out) {
    if (args[1].i == 0) return division_by_zero_error(call->err);
    return return_int(args[1].i == -1 ? 0 : args[0].i % args[1].i, out); /* INT64_MIN % -1 traps. */
}

static bool same(Call *call, const Datum *args, Datum *out) { return return_int(args[0].i, out); }
static bool bits_not(Call *call, const Datum *args, Datum *out) {
    return return_int(~args[0].i, out);
}
static bool bits_and(Call *call, const Datum *args, Datum *out) {
    return return_int(args[0].i & args[1].i, out);
}
static bool bits_or(Call *call, const Datum *args, Datum *out) {
    return return_int(args[0].i | args[1].i, out);
}
static bool bits_xor(Call *call, const Datum *args, Datum *out) {
    return return_int(args[0].i ^ args[1].i, out);
}

KERNEL(modulo, 2)
KERNEL(bits_not, 1)
KERNEL(bits_and, 2)
KERNEL(bits_or, 2)
KERNEL(bits_xor, 2)

static uint64_t magnitude_of(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static bool gcd(Call *call, const Datum *args, Datum *out) {
    out->i = (int64_t)common_divisor(magnitude_of(args[0].i), magnitude_of(args[1].i));
    return in_range(call->out.type.id, call, out->i < 0, out);
}

static bool lcm(Call *call, const Datum *args, Datum *out) {
    uint64_t a = magnitude_of(args[0].i), b = magnitude_of(args[1].i);
    if (!a || !b) return return_int(0, out);
    return in_range(call->out.type.id, call,
                    __builtin_mul_overflow(a / common_divisor(a, b), b, &out->i), out);
}

#define INFIX(symbol, result, a, b, loop, doc, expect)                                             \
    SIG(symbol, TYPE_OF(result), TYPE_OF(a), TYPE_OF(b)),                                          \
        .kernel = loop##_kernel, DOC(doc, "7::" #a " " symbol " 2::" #b, expect)
#define UNARY(name, t, doc, expect)                                                                \
    SIG(name, TYPE_OF(t), TYPE_OF(t)), DOC(doc, name "((-7)::" #t ")", expect)
#define BINARY(name, t, doc, expect)                                                               \
    SIG(name, TYPE_OF(t), TYPE_OF(t), TYPE_OF(t)), DOC(doc, name "(12::" #t ", 8::" #t ")", expect)

// clang-format off
#define ARITHMETIC(t, a, b) \
    {INFIX("+", t, a, b, add_##t, "Addition.", "9")}, \
    {INFIX("-", t, a, b, subtract_##t, "Subtraction.", "5")}, \
    {INFIX("*", t, a, b, multiply_##t, "Multiplication.", "14")}, \
    {INFIX("/", t, a, b, divide_##t, "Division, rounding toward zero.", "3")}

#define ONE_WIDTH(t) \
    ARITHMETIC(t, t, t), \
    {INFIX("%", t, t, t, modulo, "Remainder, with the sign of the dividend.", "1")}, \
    {INFIX("&", t, t, t, bits_and, "Bitwise AND.", "2"), .never_fails = true}, \
    {INFIX("|", t, t, t, bits_or, "Bitwise OR.", "7"), .never_fails = true}, \
    {INFIX("#", t, t, t, bits_xor, "Bitwise exclusive OR.", "5"), .never_fails = true}, \
    {INFIX("<<", t, t, int4, shift_left_##t, "Shifts bits left.", "28"), .never_fails = true}, \
    {INFIX(">>", t, t, int4, shift_right_##t, "Shifts bits right.", "1"), .never_fails = true}, \
    {UNARY("~", t, "Bitwise NOT.", "6"), .kernel = bits_not_kernel, .never_fails = true}, \
    {UNARY("+", t, "The number itself.", "-7"), .scalar = same, .never_fails = true}, \
    {UNARY("-", t, "Negation.", "7"), .kernel = negate_##t##_kernel}, \
    {UNARY("@", t, "Absolute value.", "7"), .kernel = absolute_##t##_kernel}, \
    {UNARY("abs", t, "Absolute value.", "7"), .kernel = absolute_##t##_kernel}, \
    {BINARY("mod", t, "Remainder, with the sign of the dividend.", "4"), .kernel = modulo_kernel}

#define DIVISORS(t) \
    {BINARY("gcd", t, "Greatest common divisor.", "4"), .scalar = gcd}, \
    {BINARY("lcm", t, "Least common multiple.", "24"), .scalar = lcm}
// clang-format on

static const Func rows[] = {
    ONE_WIDTH(int2),
    ONE_WIDTH(int4),
    ONE_WIDTH(int8),
    ARITHMETIC(int4, int2, int4),
    ARITHMETIC(int4, int4, int2),
    ARITHMETIC(int8, int2, int8),
    ARITHMETIC(int8, int8, int2),
    ARITHMETIC(int8, int4, int8),
    ARITHMETIC(int8, int8, int4),
    DIVISORS(int4),
    DIVISORS(int8),
};

FUNC_TABLE(math_integer_funcs, rows);
