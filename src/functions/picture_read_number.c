/* functions/picture_read_number.c: to_number. Each pattern takes about one character of input. */
#include "functions/picture_number.h"
#include "functions/tables.h"
#include "values/numeric.h"

#include <ctype.h>

/* PostgreSQL divides by multiplying with a power of ten that has this scale. */
enum { SHIFT_SCALE = 16 };

typedef struct Reading {
    const NumberShape *shape;
    const char *at;
    Buf text; /* Starts with the sign, which is a blank until one is seen. */
    bool has_point;
    int digits, fraction;
} Reading;

static bool is_sign(char c) { return c == '-' || c == '+'; }
static bool lacks_sign(const Reading *r) { return r->text.data[0] == ' '; }

/* Currency symbols and the like are skipped, but never part of a number. */
static void skip_decoration(Reading *r, int count) {
    for (; count > 0 && *r->at && !strchr("0123456789.,+-", *r->at); count--)
        r->at = picture_skip(r->at, 1);
}

static void read_place(Reading *r, NumberField field) {
    const bool *has = r->shape->has;
    if (*r->at == ' ') r->at++;
    if (lacks_sign(r) && field != NUMBER_POINT && !r->digits &&
        (is_sign(*r->at) || (has[NUMBER_BRACKETS] && *r->at == '<')))
        r->text.data[0] = *r->at++ == '+' ? '+' : '-';
    char c = *r->at;
    r->at = picture_skip(r->at, 1);
    bool is_digit = isdigit((unsigned char)c),
         is_point = c == '.' && has[NUMBER_POINT] && !r->has_point;
    if (is_digit && r->has_point && r->fraction == r->shape->fraction) return;
    if (is_digit || is_point) buf_byte(&r->text, (uint8_t)c);
    r->digits += is_digit;
    r->fraction += is_digit && r->has_point;
    r->has_point |= is_point;
    if (!lacks_sign(r) || !r->digits) return;
    if (has[NUMBER_ANCHORED_SIGN] && (is_digit || is_point) && is_sign(*r->at))
        r->text.data[0] = (uint8_t)*r->at++;
    else if (shape_places_sign(r->shape) && is_sign(c))
        r->text.data[0] = (uint8_t)c;
}

static void read_sign(Reading *r, const char *signs) {
    if (strchr(signs, *r->at))
        r->text.data[0] = (uint8_t)*r->at++;
    else
        skip_decoration(r, 1);
}

static void read_pattern(Reading *r, NumberField field) {
    switch (field) {
    case NUMBER_DIGIT:
    case NUMBER_ZERO:
    case NUMBER_POINT: read_place(r, field); break;
    case NUMBER_COMMA: r->at += *r->at == ',' && !r->shape->has[NUMBER_FILL_MODE]; break;
    case NUMBER_CURRENCY: skip_decoration(r, 1); break;
    case NUMBER_ORDINAL: skip_decoration(r, r->shape->has[NUMBER_POINT] ? 0 : 2); break;
    case NUMBER_MINUS: read_sign(r, "-"); break;
    case NUMBER_PLUS: read_sign(r, "+"); break;
    case NUMBER_SIGN: read_sign(r, "+-"); break;
    default: break;
    }
}

static bool to_number(Call *call, const Datum *args, Datum *out) {
    NumberShape shape;
    if (!args[1].bytes.len) return call_return_null(call);
    if (!number_shape(call, args[1].bytes, &shape)) return false;
    if (shape.has[NUMBER_ROMAN] || shape.has[NUMBER_EXPONENT])
        return error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "\"%s\" not supported for input", shape.has[NUMBER_ROMAN] ? "RN" : "EEEE");
    Reading r = {&shape, arena_str(call->arena, args[0].bytes), {.arena = call->arena}};
    buf_byte(&r.text, ' ');
    for (size_t i = 0; i < shape.picture->len && *r.at; i++) {
        const Pattern *pattern = shape.picture->items[i].pattern;
        if (pattern)
            read_pattern(&r, pattern->field);
        else
            r.at = picture_skip(r.at, 1);
    }
    int32_t mod = ((shape.whole + shape.shift + r.fraction) << 16 | r.fraction) + 4;
    if (!datum_parse((Type){TYPE_NUMERIC, mod}, buf_bytes(&r.text), &call->env->style, call->arena,
                     out, call->err))
        return false;
    if (!shape.has[NUMBER_SHIFT]) return true;
    Numeric factor = numeric_make(powers_of_ten[MAX(SHIFT_SCALE - shape.shift, 0)],
                                  MAX(SHIFT_SCALE, shape.shift), call->arena);
    return numeric_multiply(out->numeric, factor, call->arena, &out->numeric, call->err);
}

static const Func rows[] = {
    {SIG("to_number", TYPE_NUMERIC, TYPE_TEXT, TYPE_TEXT), .scalar = to_number,
     DOC("Reads a number by a template.", "to_number('$1,234.50-', 'L9G999D99S')", "-1234.50")},
};

FUNC_TABLE(picture_read_number_funcs, rows);
