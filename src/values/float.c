/* values/float.c: the forms of float4 and float8. */
#include "values/forms.h"
#include "values/number.h"
#include "values/numeric.h"

#include <errno.h>
#include <float.h>
#include <gmp.h>

/* Up to 15 digits and a point: both sides of the one division are exact, so it rounds right. */
static bool parse_plain(Bytes word, double *out) {
    bool negative = word.len && word.ptr[0] == '-', in_fraction = false;
    int64_t coefficient = 0;
    int digits = 0, scale = 0;
    for (size_t i = negative; i < word.len; i++) {
        uint8_t c = word.ptr[i];
        if (c == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (c < '0' || c > '9' || ++digits > DBL_DIG) return false;
        coefficient = coefficient * 10 + (c - '0');
        scale += in_fraction;
    }
    double magnitude = (double)coefficient / (double)(int64_t)powers_of_ten[scale];
    *out = negative ? -magnitude : magnitude;
    return digits > 0;
}

static bool float_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                        Error *err) {
    Bytes word = input_trim(text);
    if (type.id == TYPE_FLOAT8 && parse_plain(word, &out->f)) return true;
    char *start = arena_str(arena, word), *end;
    errno = 0;
    double value = type.id == TYPE_FLOAT4 ? strtof(start, &end) : strtod(start, &end);
    if (errno == ERANGE && (value == 0 || isinf(value)))
        return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "\"%.*s\" is out of range for type %s", BYTES_ARG(word),
                         type_info(type.id)->sql_name);
    if (!word.len || end != start + word.len) return input_syntax_error(type.id, text, err);
    out->f = float_canonical(value);
    return true;
}

/* The whole part of `n * 2^twos * 10^tens`, which the caller knows to fit. */
static uint64_t scale_exactly(uint64_t n, int twos, int tens, bool *has_fraction) {
    int shift = -(twos + tens);
    if (tens >= 0 && tens <= 30 && shift >= 0) {
        Uint128 product = (Uint128)(powers_of_ten[tens] >> tens) * n;
        *has_fraction = product >> shift << shift != product;
        return (uint64_t)(product >> shift);
    }
    mpz_t top, bottom;
    mpz_inits(top, bottom, NULL);
    mpz_ui_pow_ui(top, 5, (unsigned)MAX(tens, 0));
    mpz_ui_pow_ui(bottom, 5, (unsigned)MAX(-tens, 0));
    mpz_mul_ui(top, top, n);
    mpz_mul_2exp(top, top, (unsigned)MAX(-shift, 0));
    mpz_mul_2exp(bottom, bottom, (unsigned)MAX(shift, 0));
    mpz_tdiv_qr(top, bottom, top, bottom);
    *has_fraction = mpz_sgn(bottom) != 0;
    uint64_t whole = mpz_get_ui(top);
    mpz_clears(top, bottom, NULL);
    return whole;
}

/* The fewest digits that lie strictly between the midpoints to the neighbouring floats and, of
 * those, the nearest to `value`, which is positive. They stand for `digits * 10^exponent`. */
static uint64_t shortest_digits(double value, int bits, int least_exponent, int *exponent) {
    int top = ilogb(value) + 1, twos = MAX(top, least_exponent) - bits;
    uint64_t quarters = (uint64_t)ldexp(value, -twos) * 4;
    bool nearer_below = quarters == UINT64_C(2) << bits && top > least_exponent, inexact, rest;
    twos -= 2;
    int tens = 1 - (int)floor(twos * (M_LN2 / M_LN10)); /* Makes a quarter from 10 to 100. */
    uint64_t below = scale_exactly(quarters - 2 + nearer_below, twos, tens, &inexact);
    uint64_t most = scale_exactly(quarters + 2, twos, tens, &inexact);
    most -= !inexact;
    uint64_t digits = scale_exactly(quarters, twos, tens, &rest), dropped = 0;
    for (; most / 10 > below / 10; most /= 10, below /= 10, digits /= 10, tens--) {
        rest |= dropped != 0;
        dropped = digits % 10;
    }
    digits += dropped > 5 || (dropped == 5 && (rest || digits & 1));
    *exponent = -tens;
    return MIN(MAX(digits, below + 1), most);
}

static void print_shortest(double value, bool is_float4, Buf *out) {
    int exponent;
    uint64_t digits = is_float4 ? shortest_digits(value, FLT_MANT_DIG, FLT_MIN_EXP, &exponent)
                                : shortest_digits(value, DBL_MANT_DIG, DBL_MIN_EXP, &exponent);
    char text[20], *end = text + sizeof text;
    int count = (int)(end - digits_before(end, digits)), leading = exponent + count - 1;
    if (leading < -4 || leading >= (is_float4 ? FLT_DIG : DBL_DIG)) {
        numeric_print(numeric_small(digits, count - 1), out);
        buf_printf(out, "e%+03d", leading);
    } else {
        numeric_print(numeric_small(digits * powers_of_ten[MAX(exponent, 0)], MAX(-exponent, 0)),
                      out);
    }
}

static void float_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    bool is_float4 = type.id == TYPE_FLOAT4;
    double magnitude = fabs(value.f);
    if (signbit(value.f) && !isnan(value.f)) buf_byte(out, '-');
    if (!isfinite(magnitude))
        buf_str(out, isnan(magnitude) ? "NaN" : "Infinity");
    else if (magnitude == 0)
        buf_byte(out, '0');
    else if (!style || !style->short_floats)
        print_shortest(magnitude, is_float4, out);
    else
        buf_printf(out, "%.*g", MAX(1, (is_float4 ? FLT_DIG : DBL_DIG) + style->float_digits),
                   magnitude);
}

typedef union FloatBits {
    double f8;
    float f4;
    uint64_t bits; /* A float4 is in the low half. */
} FloatBits;

static bool float_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    int width = type_info(type.id)->length;
    if (binary.len != (size_t)width) return input_binary_error(type.id, err);
    Reader in = reader_of(binary);
    FloatBits word = {.bits = reader_be(&in, width)};
    out->f = float_canonical(type.id == TYPE_FLOAT4 ? word.f4 : word.f8);
    return true;
}

static void float_send(Type type, Datum value, Buf *out) {
    FloatBits word = {.f8 = value.f};
    if (type.id == TYPE_FLOAT4) word.f4 = (float)value.f;
    buf_put_be(out, word.bits, type_info(type.id)->length);
}

const TypeForms float_forms = {float_parse, float_print, float_receive, float_send};
