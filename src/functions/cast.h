/* functions/cast.h: conversions between types.
 * A family's file ends with `CAST_TABLE(name, rows);`, and families.h gets one line for it. It
 * lists only direct conversions, as pg_cast does. Casts to and from text, casts between arrays and
 * fitting a result to its modifier need no rows. */
#pragma once

#include "functions/func.h"

typedef struct Cast {
    TypeId from, to;
    CastContext context;
    /* One of these, taking one argument that is never NULL. With neither, the value is kept. */
    Scalar *scalar;
    Kernel *kernel;
    Volatility volatility;
    bool never_fails;
} Cast;

typedef struct CastTable {
    const Cast *rows;
    size_t count;
} CastTable;

#define CAST_TABLE(name, rows) const CastTable name = {rows, COUNT_OF(rows)}

const Cast *cast_find(TypeId from, TypeId to); /* The direct conversion, or NULL. */
const Cast *const *cast_all(size_t *count);
