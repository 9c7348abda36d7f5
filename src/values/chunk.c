/* A chunk is its row count and column count, then a section for each column's exact bytes, and one
 * for the weights unless all are 1. Each section is compressed by itself, if that pays, so a scan
 * unpacks only the columns that it reads. An empty section is a column of NULLs. */
#include "values/chunk.h"

#include "base/log.h"
#include "values/encoding.h"

#include <lz4.h>

typedef struct Section {
    uint32_t plain_len;
    uint32_t len; /* Of the bytes that follow, which are LZ4 if there are fewer. */
} Section;

enum {
    LZ4_ACCELERATION = 8, /* Skips ahead sooner through what does not compress. */
    SMALLEST_PACKED = 64,
    SAMPLE_BYTES = 4096
};

/* The compressed size, or 0 if that does not save an eighth. */
static size_t pack(const uint8_t *plain, size_t len, Buf *packed) {
    char *to = (char *)buf_reserve(packed, (size_t)LZ4_compressBound((int)len));
    size_t size = (size_t)LZ4_compress_fast((const char *)plain, to, (int)len,
                                            LZ4_compressBound((int)len), LZ4_ACCELERATION);
    return size <= len - len / 8 ? size : 0;
}

static size_t begin_section(Buf *out) {
    buf_append(out, &(Section){0}, sizeof(Section));
    return out->len;
}

static void end_section(Buf *out, size_t start, Buf *scratch) {
    uint8_t *plain = out->data + start;
    size_t len = out->len - start, packed = 0;
    assert(len <= LZ4_MAX_INPUT_SIZE);
    if (scratch && len >= SMALLEST_PACKED &&
        (len < 4 * (size_t)SAMPLE_BYTES || pack(plain, SAMPLE_BYTES, scratch)))
        packed = pack(plain, len, scratch);
    if (packed) memcpy(plain, scratch->data, packed);
    Section section = {(uint32_t)len, (uint32_t)(packed ?: len)};
    memcpy(plain - sizeof section, &section, sizeof section);
    out->len = start + section.len;
}

static void put_weights(const Batch *batch, Buf *scratch, Buf *out) {
    bool all_one = true;
    for (size_t i = 0; i < batch->len; i++) all_one &= batch->weights[i] == 1;
    if (all_one) return;
    size_t start = begin_section(out);
    for (size_t i = 0; i < batch->len; i++) buf_put_int(out, batch->weights[i]);
    end_section(out, start, scratch);
}

Bytes chunk_encode(const Batch *batch, bool compresses, Arena *arena) {
    Buf out = {.arena = arena}, packed = {0}, *scratch = compresses ? &packed : NULL;
    size_t room = 2 * (size_t)VARINT_MAX + batch->width * sizeof(Section);
    for (size_t c = 0; c < batch->width; c++)
        room += exact_column_bound(&batch->columns[c], batch->len);
    buf_reserve(&out, room);
    buf_put_uint(&out, batch->len);
    buf_put_uint(&out, batch->width);
    for (size_t c = 0; c < batch->width; c++) {
        size_t start = begin_section(&out);
        exact_put_column(&out, &batch->columns[c], batch->len);
        end_section(&out, start, scratch);
    }
    put_weights(batch, scratch, &out);
    buf_free(&packed);
    return buf_bytes(&out);
}

size_t chunk_rows(Bytes chunk) {
    Reader in = reader_of(chunk);
    return reader_uint(&in);
}

static Section section_at(const uint8_t *at) {
    Section section;
    memcpy(&section, at, sizeof section);
    return section;
}

static Bytes unpack(const uint8_t *at, Arena *arena) {
    Section section = section_at(at);
    const char *bytes = (const char *)at + sizeof section;
    char *plain = arena_alloc(arena, (size_t)section.plain_len + ENCODING_SLACK);
    if (section.len == section.plain_len)
        memcpy(plain, bytes, section.len);
    else if (LZ4_decompress_safe(bytes, plain, (int)section.len, (int)section.plain_len) !=
             (int)section.plain_len)
        log_fatal("a chunk with a valid checksum does not decompress");
    return bytes_of(plain, section.plain_len);
}

static const uint8_t *skip_section(const uint8_t *at) {
    return at + sizeof(Section) + section_at(at).len;
}

void chunk_put_narrowed(Buf *out, Bytes chunk, const bool *kept) {
    Reader in = reader_of(chunk);
    reader_uint(&in);
    size_t stored = reader_uint(&in), len = chunk.len;
    const uint8_t *at = in.at, *copied = chunk.ptr;
    for (size_t c = 0; c < stored; c++, at = skip_section(at))
        len -= kept[c] ? 0 : section_at(at).len;
    buf_put_uint(out, len);
    at = in.at;
    for (size_t c = 0; c < stored; c++, at = skip_section(at)) {
        if (kept[c]) continue;
        buf_append(out, copied, (size_t)(at - copied));
        begin_section(out);
        copied = skip_section(at);
    }
    buf_append(out, copied, (size_t)(chunk.ptr + chunk.len - copied));
}

Batch chunk_decode(Bytes chunk, const Type *types, const int *columns, size_t width, Arena *arena) {
    Reader in = reader_of(chunk);
    size_t len = reader_uint(&in), stored = reader_uint(&in);
    const uint8_t **sections = arena_alloc(arena, (stored + 1) * sizeof *sections);
    sections[0] = in.at;
    for (size_t c = 0; c < stored; c++) sections[c + 1] = skip_section(sections[c]);

    Batch batch = {len, width, arena_alloc(arena, width * sizeof(Vec)),
                   arena_alloc(arena, len * sizeof(int64_t))};
    bool has_weights = sections[stored] < chunk.ptr + chunk.len;
    if (has_weights) in = reader_of(unpack(sections[stored], arena));
    for (size_t i = 0; i < len; i++) batch.weights[i] = has_weights ? reader_int(&in) : 1;
    for (size_t c = 0; c < width; c++) {
        size_t column = columns ? (size_t)columns[c] : c;
        bool is_stored = column < stored && section_at(sections[column]).len;
        batch.columns[c] = is_stored ? vec_new(arena, types[column], len)
                                     : vec_repeat(arena, types[column], NULL, len);
        if (is_stored)
            exact_get_column(unpack(sections[column], arena).ptr, len, &batch.columns[c]);
    }
    return batch;
}
