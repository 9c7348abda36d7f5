/* values/encoding.h: the two stored forms of a value. Both delimit themselves and cover NULL.
 * Key bytes:   memcmp gives SQL's order, and equal values (2.5 and 2.50) have equal bytes.
 *              All integer types share one form, as do both floats and text with varchar.
 * Exact bytes: give back the very value, and are equal only for the same spelling.
 * Decoding trusts its input, and the values that it returns borrow from it. */
#pragma once

#include "values/batch.h"

typedef struct SortKey {
    int column;
    bool descending;
    bool nulls_first;
    bool exact; /* Tell spellings apart; the order is then arbitrary but fixed. */
} SortKey;

typedef LIST(SortKey) SortKeyList;

/* One value at a time, for nested values and cold paths. A NULL `value` is SQL's NULL. */
void key_put(Buf *out, Type type, SortKey key, const Datum *value);
void exact_put(Buf *out, Type type, const Datum *value);
const uint8_t *exact_get(const uint8_t *at, Type type, Datum *value, bool *is_null);
const uint8_t *key_skip(const uint8_t *at); /* To the next value's key bytes. */
bool key_is_null(const uint8_t *at);

/* True if equal key bytes mean equal exact bytes. */
bool type_has_one_spelling(Type type);

/* SQL's order of two non-NULL values of one type: negative, zero or positive. */
int datum_compare(Type type, Datum a, Datum b);

/* What follows works a column at a time, and may read this far past the bytes that it decodes. */
enum { ENCODING_SLACK = 8 };

/* Rows under construction: each has reserved room, and `ends[i]` is where its next value goes. */
typedef struct RowBytes {
    size_t len;
    uint8_t **starts, **ends;
} RowBytes;

/* To encode: prepare the key columns, add every column's bound to `sizes`, make the rows, write. */
Vec key_prepare(const Vec *vec, size_t len, SortKey key, Arena *arena);
void key_bound(const Vec *prepared, size_t len, size_t *sizes);
void exact_bound(const Vec *vec, size_t len, size_t *sizes);
RowBytes row_bytes_new(Arena *arena, const size_t *sizes, size_t len);
void key_write(const Vec *prepared, SortKey key, RowBytes *rows);
void exact_write(const Vec *vec, RowBytes *rows);

/* Each reads one column of `len` rows and advances every `at[i]`. A row that has reached its
 * `ends[i]` reads as NULL. Only a type with one spelling can be read from key bytes. */
void exact_read(const uint8_t **at, const uint8_t *const *ends, size_t len, Vec *out);
void key_read(const uint8_t **at, size_t len, SortKey key, Arena *arena, Vec *out);

/* One column's values back to back, and their way back. */
size_t exact_column_bound(const Vec *vec, size_t len);
void exact_put_column(Buf *out, const Vec *vec, size_t len);
void exact_get_column(const uint8_t *at, size_t len, Vec *out);
