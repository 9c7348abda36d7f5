/* values/batch.h: rows as column vectors, each row with a signed weight.
 * Ownership: a Batch owns nothing. Its vectors, and the bytes that their values point to, live in
 *            the arena of whoever made them, and are not changed once handed on. */
#pragma once

#include "values/type.h"

/* What producers aim for. Consumers accept any length. */
enum { BATCH_ROWS = 1024 };

typedef struct Vec {
    Type type;
    Datum *values; /* Unspecified where the row is NULL. */
    bool *nulls;
} Vec;

typedef struct Batch {
    size_t len;
    size_t width;
    Vec *columns;
    int64_t *weights; /* Copies added, or removed if negative. */
} Batch;

typedef LIST(Batch) BatchList;

/* Operators that multiply weights refuse to pass this, which leaves their sums room in 64 bits. */
#define WEIGHT_MAX (INT64_C(1) << 48)

static inline int64_t weight_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Room for `capacity` rows, none of them NULL. */
Vec vec_new(Arena *arena, Type type, size_t capacity);
Vec vec_repeat(Arena *arena, Type type, const Datum *value, size_t len); /* NULL for SQL NULL. */

/* An empty batch with room for `capacity` rows of weight 1. */
Batch batch_new(Arena *arena, const Type *types, size_t width, size_t capacity);
Batch batch_gather(Arena *arena, const Batch *from, const uint32_t *rows,
                   size_t len);                                               /* Shallow. */
Batch batch_slice(Arena *arena, const Batch *from, size_t start, size_t len); /* Shallow. */
Batch batch_project(Arena *arena, const Batch *from, const int *columns,
                    size_t width);                      /* Shallow. */
Batch batch_copy(Arena *arena, const Batch *from);      /* Deep. */
Datum datum_copy(Arena *arena, Type type, Datum value); /* Deep. */

size_t batch_string_bytes(const Batch *batch); /* Counting shared bytes each time. */

/* Puts the columns of `more`, which has as many rows, after those of `batch`. Shallow. */
void batch_add_columns(Arena *arena, Batch *batch, const Batch *more);

/* Appends one row in PostgreSQL's message style: `1, abc, null`. */
void batch_print_row(const Batch *batch, size_t row, const TextStyle *style, Buf *out);
