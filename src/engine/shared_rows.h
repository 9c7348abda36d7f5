/* engine/shared_rows.h: a batch that many subscribers get, and its bytes in the forms they want.
 * Ownership: the bytes last as long as the batch. Threads: any. */
#pragma once

#include "values/timezone.h"
#include "values/type.h"

typedef struct SharedRows SharedRows;

/* Adds what a value's text depends on to a form or a key. */
static inline void put_text_style(Buf *out, const TextStyle *style) {
    buf_put_bytes(out, bytes_of_str(style->zone ? timezone_name(style->zone) : ""));
    buf_put_int(out, style->short_floats ? style->float_digits : 1);
}

typedef bool RowEncoder(void *context, Buf *out, Error *err);

/* Calls `encode` only for the first to ask for `form`, which must say all that the bytes depend on
 * besides the rows. */
MUST_USE bool shared_rows_encode(SharedRows *rows, Bytes form, RowEncoder *encode, void *context,
                                 Bytes *out, Error *err);
