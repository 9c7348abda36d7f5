/* values/numeric_forms.c: numeric as text, on the wire and in keys: all that goes by its digits. */
#include "values/decimal.h"
#include "values/forms.h"
#include "values/number.h"

#include <float.h>
#include <stdio.h>

enum { SMALL_DIGITS = 35, WORD_DIGITS = 18 };

/* The decimal digits of a finite value's coefficient, with no leading zero: none at all for zero.
 */
typedef struct Digits {
    const char *text;
    int count, scale;
    bool negative;
    char *heap;
    char room[2 * WORD_DIGITS];
} Digits;

static void digits_open_wide(Digits *digits, Numeric n) {
    Decimal d = decimal_of(n);
    digits->negative = mpz_sgn(d.coefficient) < 0;
    digits->heap = mem_alloc(mpz_sizeinbase(d.coefficient, 10) + 2);
    digits->text = mpz_get_str(digits->heap, 10, d.coefficient) + digits->negative;
    digits->count = mpz_sgn(d.coefficient) ? (int)strlen(digits->text) : 0;
    digits->scale = d.scale;
    decimal_free(&d);
}

static void digits_open(Digits *digits, Numeric n) {
    if (numeric_is_wide(n)) {
        digits_open_wide(digits, n);
        return;
    }
    Int128 value = numeric_coefficient(n), magnitude = value < 0 ? -value : value;
    char *end = digits->room + sizeof digits->room, *start = end;
    if (magnitude > UINT64_MAX) {
        start -= WORD_DIGITS;
        memset(start, '0', WORD_DIGITS);
        digits_before(end, (uint64_t)(magnitude % powers_of_ten[WORD_DIGITS]));
        magnitude /= powers_of_ten[WORD_DIGITS];
    }
    digits->text = magnitude ? digits_before(start, (uint64_t)magnitude) : start;
    digits->count = (int)(end - digits->text);
    digits->scale = numeric_tag(n);
    digits->negative = value < 0;
    digits->heap = NULL;
}

static void digits_close(Digits *digits) {
    if (UNLIKELY(digits->heap)) free(digits->heap);
}

/* The number made by `width` digits, the least of which stands for 10^exponent. */
static ALWAYS_INLINE int digits_group(const Digits *digits, int exponent, int width) {
    int last = digits->count - digits->scale - 1 - exponent, group = 0;
    for (int i = last - width + 1; i <= last; i++)
        group = group * 10 + (i >= 0 && i < digits->count ? digits->text[i] - '0' : 0);
    return group;
}

/* The powers of ten of the first and the last digit other than zero, in a value that has one. */
static int digits_top(const Digits *digits) { return digits->count - digits->scale - 1; }
static int digits_bottom(const Digits *digits) {
    int zeroes = 0;
    while (digits->text[digits->count - 1 - zeroes] == '0') zeroes++;
    return zeroes - digits->scale;
}

void numeric_print(Numeric n, Buf *out) {
    if (!numeric_is_finite(n)) {
        buf_str(out, numeric_is_nan(n) ? "NaN" : numeric_sign(n) < 0 ? "-Infinity" : "Infinity");
        return;
    }
    Digits digits;
    digits_open(&digits, n);
    int whole = MAX(digits.count - digits.scale, 0);
    if (digits.negative) buf_byte(out, '-');
    if (whole)
        buf_append(out, digits.text, (size_t)whole);
    else
        buf_byte(out, '0');
    if (digits.scale) buf_byte(out, '.');
    for (int i = digits.count; i < digits.scale; i++) buf_byte(out, '0');
    buf_append(out, digits.text + whole, (size_t)(digits.count - whole));
    digits_close(&digits);
}

static bool parse_special(Bytes word, Numeric *out) {
    if (input_is_word(word, "nan")) {
        *out = numeric_nan();
        return true;
    }
    if (!word.len) return false;
    *out = numeric_infinity(word.ptr[0] == '-' ? -1 : 1);
    if (word.ptr[0] == '-' || word.ptr[0] == '+') word.ptr++, word.len--;
    return input_is_word(word, "inf") || input_is_word(word, "infinity");
}

/* Reads all of `e-12`. Huge exponents come out merely too large. */
static bool parse_exponent(const uint8_t *at, const uint8_t *end, int64_t *exponent) {
    if (*at != 'e' && *at != 'E') return false;
    do at++;
    while (at < end && is_input_space(*at));
    bool negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end) return false;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), INT32_MAX);
    if (negative) *exponent = -*exponent;
    return at == end;
}

static bool parse_wide(Bytes mantissa, int64_t scale, Arena *arena, Numeric *out, Error *err) {
    char *text = arena_alloc(arena, mantissa.len + 1);
    int64_t count = 0;
    for (size_t i = 0; i < mantissa.len; i++)
        if (mantissa.ptr[i] > '0' || (count && mantissa.ptr[i] == '0'))
            text[count++] = (char)mantissa.ptr[i];
    text[count] = '\0';
    if (scale > NUMERIC_SCALE_MAX || scale <= -(INT32_MAX / 2) ||
        (count && count - scale > NUMERIC_WHOLE_DIGITS_MAX))
        return numeric_overflow_error(err);
    Decimal d = {.scale = (int)(count ? scale : MAX(scale, 0))};
    mpz_init_set_str(d.coefficient, count ? text : "0", 10);
    if (mantissa.ptr[0] == '-') mpz_neg(d.coefficient, d.coefficient);
    *out = decimal_pack(&d, arena);
    return true;
}

/* A byte holds 2.408 digits, and a digit takes 0.4152 bytes. */
size_t numeric_least_bytes(Bytes text) {
    Bytes word = input_trim(text);
    size_t at = 0;
    bool is_zero = true;
    for (; at < word.len && word.ptr[at] != 'e' && word.ptr[at] != 'E'; at++)
        is_zero &= word.ptr[at] < '1' || word.ptr[at] > '9';
    int64_t exponent = 0;
    if (is_zero || at == word.len || !parse_exponent(word.ptr + at, word.ptr + word.len, &exponent))
        return 0;
    int64_t digits = MIN(exponent - (int64_t)at, (int64_t)NUMERIC_WHOLE_DIGITS_MAX);
    return (size_t)MAX(digits, 0) * 415 / 1000;
}

size_t numeric_least_text(Numeric n) {
    enum { NOT_DIGITS = 8 };
    return numeric_is_wide(n) ? (MAX(n.low >> 8, NOT_DIGITS) - NOT_DIGITS) * 12 / 5 : 1;
}

bool numeric_exponent_error(Error *err) {
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "a number's exponent is not between -%d and %d", NUMERIC_BOUNDED_EXPONENT,
                     NUMERIC_BOUNDED_EXPONENT);
}

static bool parse_text(Bytes text, bool is_bounded, Arena *arena, Numeric *out, Error *err) {
    Bytes word = input_trim(text);
    if (!word.len) return input_syntax_error(TYPE_NUMERIC, text, err);
    const uint8_t *at = word.ptr, *end = at + word.len;
    bool negative = *at == '-', in_fraction = false;
    if (negative || *at == '+') at++;
    Uint128 magnitude = 0;
    int64_t count = 0, scale = 0, exponent = 0;
    for (; at < end; at++) {
        if (*at == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (*at < '0' || *at > '9') break;
        magnitude = magnitude * 10 + (unsigned)(*at - '0');
        count++;
        scale += in_fraction;
    }
    if (!count || (at < end && !parse_exponent(at, end, &exponent)))
        return parse_special(word, out) || input_syntax_error(TYPE_NUMERIC, text, err);
    if (is_bounded && llabs(exponent) > NUMERIC_BOUNDED_EXPONENT)
        return numeric_exponent_error(err);
    scale -= exponent;
    if (count > SMALL_DIGITS || scale < 0 || scale > NUMERIC_SMALL_SCALE_MAX)
        return parse_wide(bytes_of(word.ptr, (size_t)(at - word.ptr)), scale, arena, out, err);
    *out = numeric_small(negative ? -(Int128)magnitude : (Int128)magnitude, (int)scale);
    return true;
}

bool numeric_parse(Bytes text, Arena *arena, Numeric *out, Error *err) {
    return parse_text(text, false, arena, out, err);
}

bool numeric_parse_bounded(Bytes text, Arena *arena, Numeric *out, Error *err) {
    return parse_text(text, true, arena, out, err);
}

static Numeric from_digits_of(double value, int precision, Arena *arena) {
    if (!isfinite(value))
        return isnan(value) ? numeric_nan() : numeric_infinity(value < 0 ? -1 : 1);
    char text[32];
    snprintf(text, sizeof text, "%.*g", precision, value);
    Numeric n;
    Error err;
    return numeric_parse(bytes_of_str(text), arena, &n, &err) ? n : numeric_nan();
}

Numeric numeric_from_double(double value, Arena *arena) {
    return from_digits_of(value, DBL_DIG, arena);
}
Numeric numeric_from_float(float value, Arena *arena) {
    return from_digits_of(value, FLT_DIG, arena);
}

double numeric_to_double(Numeric n) {
    Int128 value = numeric_coefficient(n), exact = (Int128)1 << DBL_MANT_DIG;
    if (numeric_tag(n) <= WORD_DIGITS && value > -exact && value < exact)
        return (double)(int64_t)value / (double)(int64_t)powers_of_ten[numeric_tag(n)];
    Buf text = {0};
    numeric_print(n, &text);
    double nearest = strtod(buf_cstr(&text), NULL);
    buf_free(&text);
    return float_canonical(nearest);
}

/* On the wire: a count, a weight, a sign and a scale, then that many digits in base 10,000. */
enum {
    WIRE_PLUS = 0,
    WIRE_MINUS = 0x4000,
    WIRE_NAN = 0xc000,
    WIRE_INFINITY = 0xd000,
    WIRE_MINUS_INFINITY = 0xf000
};
enum { WIRE_INFINITY_SCALE = 32 };

static void put_wire_header(Buf *out, int count, int weight, int sign, int scale) {
    const int fields[] = {count, weight, sign, scale};
    for (size_t i = 0; i < COUNT_OF(fields); i++) buf_put_be(out, (uint16_t)fields[i], 2);
}

static void numeric_send(Type type, Datum value, Buf *out) {
    Numeric n = value.numeric;
    int sign = numeric_sign(n);
    if (numeric_is_infinite(n)) {
        put_wire_header(out, 0, 0, sign < 0 ? WIRE_MINUS_INFINITY : WIRE_INFINITY,
                        WIRE_INFINITY_SCALE);
    } else if (!sign) {
        put_wire_header(out, 0, 0, numeric_is_nan(n) ? WIRE_NAN : WIRE_PLUS, numeric_scale(n));
    } else {
        Digits digits;
        digits_open(&digits, n);
        int top = group_of_digit(digits_top(&digits)),
            bottom = group_of_digit(digits_bottom(&digits));
        put_wire_header(out, top - bottom + 1, top, sign < 0 ? WIRE_MINUS : WIRE_PLUS,
                        digits.scale);
        for (int group = top; group >= bottom; group--)
            buf_put_be(out, (uint64_t)digits_group(&digits, group * GROUP_DIGITS, GROUP_DIGITS), 2);
        digits_close(&digits);
    }
}

static bool wire_error(const char *part, Error *err) {
    return error_set(err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                     "invalid %s in external \"numeric\" value", part);
}

static bool numeric_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    Reader in = reader_of(binary);
    int count = (int)reader_be(&in, 2), weight = (int16_t)reader_be(&in, 2);
    int sign = (int)reader_be(&in, 2), scale = (int)reader_be(&in, 2);
    if (in.failed || in.left != 2 * (size_t)count) return input_binary_error(type.id, err);
    if (sign == WIRE_NAN || sign == WIRE_INFINITY || sign == WIRE_MINUS_INFINITY) {
        out->numeric =
            sign == WIRE_NAN ? numeric_nan() : numeric_infinity(sign == WIRE_INFINITY ? 1 : -1);
        return true;
    }
    if (sign != WIRE_PLUS && sign != WIRE_MINUS) return wire_error("sign", err);
    if (scale > NUMERIC_SCALE_MAX) return wire_error("scale", err);
    Decimal d = {.scale = (count - 1 - weight) * GROUP_DIGITS};
    mpz_init(d.coefficient);
    while (in.left) {
        uint64_t group = reader_be(&in, 2);
        if (group >= GROUP_BASE) {
            decimal_free(&d);
            return wire_error("digit", err);
        }
        mpz_mul_ui(d.coefficient, d.coefficient, GROUP_BASE);
        mpz_add_ui(d.coefficient, d.coefficient, group);
    }
    if (sign == WIRE_MINUS) mpz_neg(d.coefficient, d.coefficient);
    decimal_rescale(&d, scale, ROUND_TO_ZERO);
    return decimal_finish(&d, arena, &out->numeric, err);
}

/* Sort bytes, a stored format: a class, which for most values holds their power of 100, then their
 * digits in base 100, each doubled and, but for the last, plus one. A negative value has the
 * complement of its magnitude's bytes, which works because no value's bytes begin another's. */
enum { SORT_ZERO = 0x80, SORT_TINY, SORT_UNIT = 0xb0, SORT_HUGE = 0xf0, SORT_INFINITY, SORT_NAN };

static void numeric_sort_bytes(Type type, Datum value, Buf *out) {
    Numeric n = value.numeric;
    int sign = numeric_sign(n), flip = sign < 0 ? 0xff : 0;
    if (!sign || !numeric_is_finite(n)) {
        buf_byte(out, (uint8_t)(sign                ? SORT_INFINITY ^ flip
                                : numeric_is_nan(n) ? SORT_NAN
                                                    : SORT_ZERO));
        return;
    }
    Digits digits;
    digits_open(&digits, n);
    int top = digits_top(&digits) >> 1, bottom = digits_bottom(&digits) >> 1;
    int class = MIN(MAX(SORT_UNIT + top, SORT_TINY), SORT_HUGE);
    uint8_t *at = buf_reserve(out, (size_t)(top - bottom) + 4);
    *at++ = (uint8_t)(class ^ flip);
    if (class == SORT_TINY || class == SORT_HUGE) {
        *at++ = (uint8_t)(top >> 8 ^ flip);
        *at++ = (uint8_t)(top ^ flip);
    }
    for (int pair = top; pair >= bottom; pair--)
        *at++ = (uint8_t)((2 * digits_group(&digits, 2 * pair, 2) + (pair > bottom)) ^ flip);
    out->len = (size_t)(at - out->data);
    digits_close(&digits);
}

static bool parse_datum(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                        Error *err) {
    return parse_text(text, style && style->is_bounded, arena, &out->numeric, err);
}

static void print_datum(Type type, Datum value, const TextStyle *style, Buf *out) {
    numeric_print(value.numeric, out);
}

static bool fit_datum(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    return numeric_fit(value->numeric, type.mod, arena, &value->numeric, err);
}

const TypeForms numeric_forms = {parse_datum,  print_datum, numeric_receive,
                                 numeric_send, fit_datum,   numeric_sort_bytes};
