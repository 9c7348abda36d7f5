/* values/chunk.h: a whole batch as columns, which LZ4 may compress. A source's input is encoded
 * once, and the same bytes go to the log and, for an append-only source, to its arrangement. */
#pragma once

#include "values/batch.h"

/* Compressing costs more than writing does, so it is only for chunks that will be kept. */
Bytes chunk_encode(const Batch *batch, bool compresses, Arena *arena);

size_t chunk_rows(Bytes chunk);

/* As buf_put_bytes, but only the `kept` columns are written. The others will read as NULL. */
void chunk_put_narrowed(Buf *out, Bytes chunk, const bool *kept);

/* The given `columns` (the first `width` if NULL) of a relation with `types`, in `arena`. Columns
 * that were added after the chunk was made are NULL. */
Batch chunk_decode(Bytes chunk, const Type *types, const int *columns, size_t width, Arena *arena);
