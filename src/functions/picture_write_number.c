/* functions/picture_write_number.c: to_char for numbers. */
#include "functions/picture_number.h"
#include "functions/tables.h"
#include "values/decimal.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

/* The number as it lies over the template: each digit and the point take one place. */
typedef struct Placed {
    const NumberShape *shape;
    Bytes digits; /* Without the sign; all # if the number is too wide. */
    bool is_negative, fill_mode;
    int padding;     /* Places before `digits`. */
    int last_kept;   /* In fill mode, zeroes after this place go. */
    bool hides_zero; /* 0.5 is written .5 */
    int first, last; /* The places that a sign goes before and after. */
    const char *opening, *closing;
} Placed;

static void choose_signs(Placed *p) {
    const NumberShape *shape = p->shape;
    const char *blank = p->fill_mode ? "" : " ";
    p->opening = p->closing = "";
    if (shape->has[NUMBER_MINUS] || shape->has[NUMBER_SIGN]) {
        if (shape->has[NUMBER_BRACKETS]) p->closing = p->is_negative ? ">" : " ";
    } else if (shape->has[NUMBER_ANCHORED_SIGN]) {
        bool leads = shape->digits_before_sign >= 0 && shape->digits_before_sign != shape->whole;
        *(leads ? &p->opening : &p->closing) = p->is_negative ? "-" : "+";
    } else if (shape->has[NUMBER_BRACKETS]) {
        p->opening = p->is_negative ? "<" : blank;
        p->closing = p->is_negative ? ">" : blank;
    } else {
        p->opening = p->is_negative ? "-" : blank;
    }
}

static Placed place(const NumberShape *shape, const char *number, Arena *arena) {
    Placed p = {shape, .is_negative = *number == '-', .fill_mode = shape->has[NUMBER_FILL_MODE],
                .last_kept = INT32_MAX};
    number += p.is_negative;
    int whole = (int)strcspn(number, ".");
    if (whole > shape->whole) {
        size_t len = (size_t)shape->whole + 1 + (size_t)shape->fraction;
        char *hashes = memset(arena_zalloc(arena, len + 1), '#', len);
        whole = shape->whole;
        hashes[whole] = '.';
        number = hashes;
    }
    p.digits = bytes_of_str(number);
    p.padding = shape->whole - whole;
    if (p.fill_mode && shape->has[NUMBER_POINT] && number[whole]) {
        int kept = (int)p.digits.len - 1;
        while (number[kept] == '0' && p.padding + kept > shape->last_zero) kept--;
        p.last_kept = p.padding + kept;
    }
    p.hides_zero =
        shape->first_zero < 0 && *number == '0' && shape->fraction && p.last_kept != shape->whole;
    p.first = shape->first_zero >= 0 ? MIN(shape->first_zero, p.padding) : p.padding + p.hides_zero;
    p.last = shape->whole + shape->has[NUMBER_POINT] + shape->fraction - 1;
    choose_signs(&p);
    return p;
}

/* True if it wrote a digit, after which a comma shows. */
static bool put_place(const Placed *p, int at, Buf *out) {
    int c = 0, index = at - p->padding;
    if (at == p->first) buf_str(out, p->opening);
    if (at < p->first)
        c = p->fill_mode ? 0 : ' ';
    else if (index < 0)
        c = '0';
    else if (at <= p->last_kept && (size_t)index < p->digits.len)
        c = p->digits.ptr[index];
    if (c) buf_byte(out, (uint8_t)c);
    if (at == p->last) buf_str(out, p->closing);
    return c && c != ' ' && c != '.';
}

static void put_mark(const Placed *p, const PictureItem *item, bool after_digit, Buf *out) {
    const char *blank = p->fill_mode ? "" : " ";
    switch (item->pattern->field) {
    case NUMBER_COMMA: buf_str(out, after_digit ? "," : blank); break;
    case NUMBER_CURRENCY: buf_byte(out, ' '); break;
    case NUMBER_MINUS: buf_str(out, p->is_negative ? "-" : blank); break;
    case NUMBER_PLUS: buf_str(out, p->is_negative ? blank : "+"); break;
    case NUMBER_SIGN: buf_byte(out, p->is_negative ? '-' : '+'); break;
    case NUMBER_ORDINAL:
        if (!p->is_negative && !p->shape->has[NUMBER_POINT] && isdigit(p->digits.ptr[0]))
            picture_put_ordinal(out, p->digits, item->letter_case);
        break;
    default: break;
    }
}

static void put_placed(const Placed *p, Buf *out) {
    const Picture *picture = p->shape->picture;
    bool after_digit = false;
    int at = 0;
    for (size_t i = 0; i < picture->len; i++) {
        const PictureItem *item = &picture->items[i];
        if (!item->pattern)
            buf_add(out, item->text);
        else if (item->pattern->field <= NUMBER_POINT)
            after_digit = put_place(p, at++, out);
        else
            put_mark(p, item, after_digit, out);
    }
}

static void put_roman(const NumberShape *shape, double value, Buf *out) {
    static const char *const symbols[] = {"M",  "CM", "D",  "CD", "C",  "XC", "L",
                                          "XL", "X",  "IX", "V",  "IV", "I"};
    static const int worth[] = {1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1};
    Buf roman = {.arena = out->arena};
    int left = value >= 1 && value <= 3999 ? (int)value : 0;
    if (!left) buf_str(&roman, "###############");
    for (size_t i = 0; i < COUNT_OF(worth); i++)
        for (; left >= worth[i]; left -= worth[i]) buf_str(&roman, symbols[i]);
    for (size_t i = 0; i < shape->picture->len; i++) {
        const PictureItem *item = &shape->picture->items[i];
        buf_add(out, item->text);
        if (!item->pattern || item->pattern->field != NUMBER_ROMAN) continue;
        if (!shape->has[NUMBER_FILL_MODE]) buf_printf(out, "%*s", 15 - (int)roman.len, "");
        picture_put_word(out, buf_bytes(&roman), item->letter_case);
    }
}

static void put_no_exponent(const NumberShape *shape, Buf *out) {
    for (int i = 0; i < shape->whole + shape->fraction + 6; i++)
        buf_byte(out, i == 0 ? ' ' : i == shape->whole + 1 ? '.' : '#');
}

static Numeric times_power_of_ten(Numeric n, int exponent, int scale, Arena *arena) {
    Decimal d = decimal_of(n);
    if (exponent > 0)
        bigint_shift(d.coefficient, exponent);
    else
        d.scale -= exponent;
    decimal_rescale(&d, scale, ROUND_NEAREST);
    return decimal_pack(&d, arena);
}

/* As in PostgreSQL, a mantissa that rounds up to 10 stays so. */
static void put_exact_exponent(const NumberShape *shape, Numeric n, Buf *out) {
    Decimal d = decimal_of(n);
    int exponent = numeric_sign(n) ? decimal_whole_digits(&d) - 1 : 0;
    decimal_free(&d);
    if (numeric_sign(n) >= 0) buf_byte(out, ' ');
    numeric_print(times_power_of_ten(n, -exponent, shape->fraction, out->arena), out);
    buf_printf(out, "e%+03d", exponent);
}

static bool put_exact(Call *call, NumberShape *shape, Numeric n, Buf *out) {
    Buf digits = {.arena = call->arena};
    if (shape->has[NUMBER_EXPONENT]) {
        if (numeric_is_finite(n))
            put_exact_exponent(shape, n, out);
        else
            put_no_exponent(shape, out);
        return true;
    }
    for (int i = 0; i < shape->shift; i++)
        if (!numeric_multiply(n, numeric_from_int64(10), call->arena, &n, call->err)) return false;
    if (!numeric_round(n, shape->has[NUMBER_ROMAN] ? 0 : shape->fraction, ROUND_NEAREST,
                       call->arena, &n, call->err))
        return false;
    if (shape->has[NUMBER_ROMAN]) {
        put_roman(shape, numeric_to_double(n), out);
        return true;
    }
    numeric_print(n, &digits);
    Placed placed = place(shape, buf_cstr(&digits), call->arena);
    put_placed(&placed, out);
    return true;
}

/* Shows no more digits than the type is sure of. */
static void put_float(NumberShape *shape, double value, int sure_digits, Buf *out) {
    if (shape->has[NUMBER_EXPONENT]) {
        if (isfinite(value))
            buf_printf(out, "% .*e", shape->fraction, value);
        else
            put_no_exponent(shape, out);
    } else if (shape->has[NUMBER_ROMAN]) {
        put_roman(shape, rint(value), out);
    } else {
        value *= pow(10, shape->shift);
        int whole =
            (int)strlen(isinf(value) ? "Infinity" : arena_printf(out->arena, "%.0f", fabs(value)));
        shape->fraction = MAX(MIN(shape->fraction, sure_digits - whole), 0);
        const char *number = isfinite(value)
                                 ? arena_printf(out->arena, "%.*f", shape->fraction, value)
                             : isnan(value) ? "NaN"
                             : value < 0    ? "-Infinity"
                                            : "Infinity";
        Placed placed = place(shape, number, out->arena);
        put_placed(&placed, out);
    }
}

static bool write_number(Call *call, const Datum *args, Datum *out) {
    NumberShape shape;
    Buf text = {.arena = call->arena};
    TypeId type = call->args[0].type.id;
    if (!number_shape(call, args[1].bytes, &shape)) return false;
    shape.whole += shape.shift;
    if (type == TYPE_FLOAT4 || type == TYPE_FLOAT8)
        put_float(&shape, args[0].f, type == TYPE_FLOAT4 ? FLT_DIG : DBL_DIG, &text);
    else if (type == TYPE_INT4 && shape.has[NUMBER_EXPONENT])
        put_float(&shape, (double)args[0].i, DBL_DIG, &text);
    else if (!put_exact(call, &shape,
                        type == TYPE_NUMERIC ? args[0].numeric : numeric_from_int64(args[0].i),
                        &text))
        return false;
    out->bytes = buf_bytes(&text);
    return true;
}

static const Func rows[] = {
    {SIG("to_char", TYPE_TEXT, TYPE_INT4, TYPE_TEXT), .scalar = write_number,
     DOC("Writes a number by a template.", "to_char(42, 'FM999th')", "42nd")},
    {SIG("to_char", TYPE_TEXT, TYPE_INT8, TYPE_TEXT), .scalar = write_number,
     DOC("Writes a number by a template.", "to_char(1234567::int8, 'FM9,999,999')", "1,234,567")},
    {SIG("to_char", TYPE_TEXT, TYPE_FLOAT4, TYPE_TEXT), .scalar = write_number,
     DOC("Writes a number by a template.", "to_char(2.5::float4, 'S0.00')", "+2.50")},
    {SIG("to_char", TYPE_TEXT, TYPE_FLOAT8, TYPE_TEXT), .scalar = write_number,
     DOC("Writes a number by a template.", "to_char(-1234.5::float8, '9.99EEEE')", "-1.23e+03")},
    {SIG("to_char", TYPE_TEXT, TYPE_NUMERIC, TYPE_TEXT), .scalar = write_number,
     DOC("Writes a number by a template.", "to_char(-1234.567, '9,999.99PR')", "<1,234.57>")},
};

FUNC_TABLE(picture_write_number_funcs, rows);
