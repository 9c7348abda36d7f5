/* A chunk is its row count, column count and plain size, then the compressed plain bytes: each
 * column's size and exact bytes, and last the weights, unless all are 1. */
#include "values/chunk.h"

#include "base/log.h"
#include "values/encoding.h"

#include <lz4.h>

/* Skips ahead sooner through columns that do not compress, as ids and timestamps do not. */
enum { LZ4_ACCELERATION = 8 };

static void put_weights(const Batch *batch, Buf *plain) {
    bool all_one = true;
    for (size_t i = 0; i < batch->len; i++) all_one &= batch->weights[i] == 1;
    for (size_t i = 0; !all_one && i < batch->len; i++) buf_put_int(plain, batch->weights[i]);
}

void chunk_encode(const Batch *batch, Buf *scratch, Buf *out) {
    scratch->len = 0;
    for (size_t c = 0; c < batch->width; c++) {
        size_t start = scratch->len;
        uint32_t size = 0;
        buf_append(scratch, &size, sizeof size);
        exact_put_column(scratch, &batch->columns[c], batch->len);
        size = (uint32_t)(scratch->len - start - sizeof size);
        memcpy(scratch->data + start, &size, sizeof size);
    }
    put_weights(batch, scratch);
    assert(scratch->len <= LZ4_MAX_INPUT_SIZE);
    buf_put_uint(out, batch->len);
    buf_put_uint(out, batch->width);
    buf_put_uint(out, scratch->len);
    int room = LZ4_compressBound((int)scratch->len);
    char *packed = (char *)buf_reserve(out, (size_t)room);
    out->len += (size_t)LZ4_compress_fast((const char *)scratch->data, packed, (int)scratch->len,
                                          room, LZ4_ACCELERATION);
}

size_t chunk_rows(Bytes chunk) {
    Reader in = reader_of(chunk);
    return reader_uint(&in);
}

Batch chunk_decode(Bytes chunk, const Type *types, const int *columns, size_t width, Arena *arena) {
    Reader in = reader_of(chunk);
    size_t len = reader_uint(&in), stored = reader_uint(&in), size = reader_uint(&in);
    uint8_t *plain = arena_alloc(arena, size + ENCODING_SLACK);
    if (LZ4_decompress_safe((const char *)in.at, (char *)plain, (int)in.left, (int)size) !=
        (int)size)
        log_fatal("a chunk with a valid checksum does not decompress");

    in = reader_of(bytes_of(plain, size));
    const uint8_t **starts = arena_alloc(arena, stored * sizeof *starts);
    for (size_t c = 0; c < stored; c++) {
        uint32_t column_size = __builtin_bswap32((uint32_t)reader_be(&in, sizeof column_size));
        starts[c] = reader_take(&in, column_size).ptr;
    }
    Batch batch = {len, width, arena_alloc(arena, width * sizeof(Vec)),
                   arena_alloc(arena, len * sizeof(int64_t))};
    for (size_t i = 0; i < len; i++) batch.weights[i] = in.left ? reader_int(&in) : 1;
    for (size_t c = 0; c < width; c++) {
        size_t column = columns ? (size_t)columns[c] : c;
        batch.columns[c] = column < stored ? vec_new(arena, types[column], len)
                                           : vec_repeat(arena, types[column], NULL, len);
        if (column < stored) exact_get_column(starts[column], len, &batch.columns[c]);
    }
    return batch;
}
