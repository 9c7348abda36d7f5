#include "functions/picture_number.h"

#include "values/numeric.h"

/* Locale-dependent patterns have the meanings of the C locale. */
static const Pattern number_patterns[] = {
    {"9", NUMBER_DIGIT},         {"0", NUMBER_ZERO},       {".", NUMBER_POINT},
    {"D", NUMBER_POINT},         {",", NUMBER_COMMA},      {"G", NUMBER_COMMA},
    {"L", NUMBER_CURRENCY},      {"MI", NUMBER_MINUS},     {"PL", NUMBER_PLUS},
    {"PR", NUMBER_BRACKETS},     {"SG", NUMBER_SIGN},      {"SP", NUMBER_IGNORED},
    {"S", NUMBER_ANCHORED_SIGN}, {"FM", NUMBER_FILL_MODE}, {"RN", NUMBER_ROMAN},
    {"TH", NUMBER_ORDINAL},      {"V", NUMBER_SHIFT},      {"EEEE", NUMBER_EXPONENT},
    {"B", NUMBER_IGNORED},       {"C", NUMBER_IGNORED},    {NULL},
};

/* Why `field` cannot come next, or NULL. */
static const char *objection(const NumberShape *shape, NumberField field) {
    const bool *has = shape->has;
    bool has_sign = has[NUMBER_ANCHORED_SIGN] || has[NUMBER_BRACKETS] || shape_places_sign(shape);
    if (has[NUMBER_EXPONENT]) return "\"EEEE\" must be the last pattern used";
    switch (field) {
    case NUMBER_DIGIT:
    case NUMBER_ZERO: return has[NUMBER_BRACKETS] ? "digits must be ahead of \"PR\"" : NULL;
    case NUMBER_POINT:
        if (has[NUMBER_POINT]) return "multiple decimal points";
        return has[NUMBER_SHIFT] ? "cannot use \"V\" and decimal point together" : NULL;
    case NUMBER_SHIFT:
        return has[NUMBER_POINT] ? "cannot use \"V\" and decimal point together" : NULL;
    case NUMBER_ANCHORED_SIGN:
        return has_sign ? "cannot use \"S\" and another sign together" : NULL;
    case NUMBER_MINUS:
    case NUMBER_PLUS:
    case NUMBER_SIGN:
        return has[NUMBER_ANCHORED_SIGN] ? "cannot use \"S\" and another sign together" : NULL;
    case NUMBER_BRACKETS:
        return has[NUMBER_ANCHORED_SIGN] || shape_places_sign(shape)
                   ? "cannot use \"PR\" and another sign together"
                   : NULL;
    case NUMBER_EXPONENT:
        return has_sign || has[NUMBER_FILL_MODE] || has[NUMBER_ROMAN] || has[NUMBER_SHIFT]
                   ? "\"EEEE\" is incompatible with other formats"
                   : NULL;
    default: return NULL;
    }
}

static void add_field(NumberShape *shape, NumberField field) {
    bool is_whole = !shape->has[NUMBER_POINT];
    if (field == NUMBER_ANCHORED_SIGN && is_whole) shape->digits_before_sign = shape->whole;
    if (field == NUMBER_ZERO && is_whole && shape->first_zero < 0) shape->first_zero = shape->whole;
    if (field == NUMBER_DIGIT && shape->has[NUMBER_SHIFT])
        shape->shift++;
    else if (field == NUMBER_DIGIT || field == NUMBER_ZERO)
        ++*(is_whole ? &shape->whole : &shape->fraction);
    if (field == NUMBER_ZERO) shape->last_zero = shape->whole + shape->fraction;
    shape->has[field] = true;
}

bool number_shape(Call *call, Bytes format, NumberShape *shape) {
    *shape = (NumberShape){call_picture(call, format, number_patterns, false), .first_zero = -1,
                           .digits_before_sign = -1};
    if (!shape->picture) return false;
    for (size_t i = 0; i < shape->picture->len; i++) {
        const Pattern *pattern = shape->picture->items[i].pattern;
        if (!pattern) continue;
        const char *why = objection(shape, pattern->field);
        if (why) return error_set(call->err, SQLSTATE_SYNTAX_ERROR, "%s", why);
        add_field(shape, pattern->field);
    }
    return shape->whole + shape->fraction + shape->shift <= NUMERIC_PRECISION_MAX ||
           error_set(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "format has more than %d digits",
                     NUMERIC_PRECISION_MAX);
}
