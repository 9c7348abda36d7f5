/* formats/json_encoder.h: chosen columns of a batch's rows as JSON objects. The text is that of
 * to_jsonb(row) in UTC, so members come in jsonb's order: shorter names first.
 * Ownership: an encoder lives in the arena that opened it, and copies its arguments.
 * Threads:   one user at a time. */
#pragma once

#include "values/batch.h"

typedef struct JsonColumn {
    const char *name; /* Unique among the columns. */
    int position;     /* In the batches. */
} JsonColumn;

typedef struct JsonEncoder JsonEncoder;

JsonEncoder *json_encoder_open(const JsonColumn *columns, size_t count, Arena *arena);

/* Appends to `out`. It fails only where to_jsonb does, as on a json value with \u0000. */
MUST_USE bool json_encode_row(JsonEncoder *encoder, const Batch *batch, size_t row, Buf *out,
                              Error *err);
