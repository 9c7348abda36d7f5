/* functions/picture_number.h: what a template for numbers asks for, for to_char and to_number. */
#pragma once

#include "functions/picture.h"

typedef enum NumberField {
    NUMBER_DIGIT,
    NUMBER_ZERO,
    NUMBER_POINT,
    NUMBER_COMMA,
    NUMBER_CURRENCY,
    NUMBER_ANCHORED_SIGN,
    NUMBER_MINUS,
    NUMBER_PLUS,
    NUMBER_SIGN,
    NUMBER_BRACKETS,
    NUMBER_FILL_MODE,
    NUMBER_ROMAN,
    NUMBER_ORDINAL,
    NUMBER_SHIFT,
    NUMBER_EXPONENT,
    NUMBER_IGNORED,
    NUMBER_FIELD_COUNT
} NumberField;

typedef struct NumberShape {
    const Picture *picture;
    bool has[NUMBER_FIELD_COUNT];
    int whole, fraction, shift; /* Digits before the point, after it, and after V. */
    int first_zero;             /* The place of the first 0 before the point; -1 for none. */
    int last_zero;              /* How many digits reach up to the last 0. */
    int digits_before_sign;     /* Of an S before the point; otherwise -1. */
} NumberShape;

MUST_USE bool number_shape(Call *call, Bytes format, NumberShape *shape);

/* MI, PL and SG put a sign at a place of its own. */
static inline bool shape_places_sign(const NumberShape *shape) {
    return shape->has[NUMBER_MINUS] || shape->has[NUMBER_PLUS] || shape->has[NUMBER_SIGN];
}
