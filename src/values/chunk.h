/* values/chunk.h: a whole batch as LZ4-compressed columns. A source's input is encoded once, and
 * the same bytes go to the log and, for an append-only source, to its arrangement. */
#pragma once

#include "values/batch.h"

/* Appends the chunk to `out`. `scratch` is overwritten. */
void chunk_encode(const Batch *batch, Buf *scratch, Buf *out);

size_t chunk_rows(Bytes chunk);

/* The given `columns` (the first `width` if NULL) of a relation with `types`, in `arena`. Columns
 * that were added after the chunk was made are NULL. */
Batch chunk_decode(Bytes chunk, const Type *types, const int *columns, size_t width, Arena *arena);
