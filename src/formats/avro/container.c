#include "formats/avro/container.h"

#include "formats/avro/codec.h"
#include "formats/avro/decoder.h"
#include "values/utf8.h"

#define HEADER_MAX_BYTES MB
#define BATCH_BYTES (8 * MB)

enum { SYNC_BYTES = 16 };

struct AvroContainer {
    DecoderSpec spec;
    Type *types;
    Arena *arena;
    Decoder *decoder; /* NULL until the header has been read. */
    AvroCodec *codec;
    uint8_t sync[SYNC_BYTES];
    Buf block;
    AvroInput unread;   /* Of the block. */
    size_t values_left; /* A block's records share one allowance. */
    uint64_t records_left, records_read;
    Arena rows;
};

typedef struct Header {
    Bytes schema, codec, sync;
} Header;

static CopyRead invalid(const char *problem, Error *err) {
    error_fill(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "invalid Avro file: %s", problem);
    return COPY_READ_FAILED;
}

/* False if the input ends within it. A number that is too long or negative comes out huge. */
static bool take_size(Reader *reader, size_t *out) {
    size_t left = reader->left;
    *out = (size_t)reader_int(reader);
    if (!reader->failed) return true;
    *out = SIZE_MAX;
    return left >= VARINT_MAX;
}

static Bytes take_bytes(Reader *reader) { return reader_take(reader, (size_t)reader_int(reader)); }

/* The metadata is a map of bytes. */
static bool take_header(Reader *reader, Header *out) {
    for (int64_t count; (count = reader_int(reader)) && !reader->failed;) {
        if (count < 0) reader_int(reader);
        for (; count && !reader->failed; count += count < 0 ? 1 : -1) {
            Bytes key = take_bytes(reader), value = take_bytes(reader);
            if (bytes_equal(key, bytes_of_str("avro.schema"))) out->schema = value;
            if (bytes_equal(key, bytes_of_str("avro.codec"))) out->codec = value;
        }
    }
    out->sync = reader_take(reader, SYNC_BYTES);
    return !reader->failed;
}

static bool open_decoder(AvroContainer *container, Bytes schema, Error *err) {
    if (!utf8_validate(schema, err)) return false;
    list_push(container->arena, &container->spec.schema.texts, arena_str(container->arena, schema));
    container->decoder = avro_format.open(&container->spec, container->arena, err);
    if (!container->decoder && error_is(err, SQLSTATE_UNDEFINED_COLUMN))
        error_hint(err, "Name the columns that the file has, as in COPY t (a, b) FROM STDIN.");
    return container->decoder;
}

static CopyRead read_header(AvroContainer *container, Bytes *input, Error *err) {
    if (!input->len) return COPY_READ_SHORT;
    Bytes magic = bytes_of_str("Obj\x01");
    if (!bytes_has_prefix(*input, bytes_of(magic.ptr, MIN(input->len, magic.len))))
        return invalid("it does not start as a container file does", err);
    Reader reader = {input->ptr, MIN(input->len, HEADER_MAX_BYTES)};
    Header header = {.codec = bytes_of_str("null")};
    reader_take(&reader, magic.len);
    if (!take_header(&reader, &header))
        return input->len < HEADER_MAX_BYTES
                   ? COPY_READ_SHORT
                   : invalid("its header is damaged, or larger than 1 MB", err);
    if (!header.schema.len) return invalid("its header has no schema", err);
    container->codec = avro_codec_find(header.codec, err);
    if (!container->codec || !open_decoder(container, header.schema, err)) return COPY_READ_FAILED;
    memcpy(container->sync, header.sync.ptr, SYNC_BYTES);
    *input = bytes_of(reader.at, input->len - (size_t)(reader.at - input->ptr));
    return COPY_READ_OK;
}

static CopyRead read_block(AvroContainer *container, Bytes *input, Error *err) {
    Reader reader = reader_of(*input);
    size_t count, size;
    if (!take_size(&reader, &count)) return COPY_READ_SHORT;
    if (count > INT64_MAX) return invalid("a block's count of records is damaged", err);
    if (!take_size(&reader, &size)) return COPY_READ_SHORT;
    if (size > INT64_MAX) return invalid("a block's size is damaged", err);
    if (!avro_check_block_size(size, err)) return COPY_READ_FAILED;
    Bytes packed = reader_take(&reader, size), sync = reader_take(&reader, SYNC_BYTES);
    if (reader.failed) return COPY_READ_SHORT;
    if (!bytes_equal(sync, bytes_of(container->sync, SYNC_BYTES)))
        return invalid("a block does not end with the file's sync marker", err);
    container->block.len = 0;
    if (!container->codec(packed, &container->block, err)) return COPY_READ_FAILED;
    if (count > AVRO_FREE_VALUES + container->block.len)
        return invalid("a block claims too many records for its size", err);
    container->unread = avro_input(buf_bytes(&container->block), &container->rows, err);
    container->values_left = avro_values_allowed(container->block.len);
    container->records_left = count;
    *input = bytes_of(reader.at, reader.left);
    return COPY_READ_OK;
}

static bool read_record(AvroContainer *container, Batch *batch, Error *err) {
    AvroInput *in = &container->unread;
    size_t allowed = in->values_left = MIN(container->values_left, AVRO_VALUES_MAX);
    in->err = err;
    if (!avro_decode_next(container->decoder, in, batch->columns, batch->len)) return false;
    container->values_left -= allowed - in->values_left;
    container->records_left--;
    container->records_read++;
    batch->len++;
    return true;
}

static CopyRead read_rows(AvroContainer *container, Batch *out, Error *err) {
    size_t most = MIN(container->records_left, BATCH_ROWS);
    arena_reset(&container->rows);
    *out = batch_new(&container->rows, container->types, container->spec.columns.len, most);
    size_t full = container->rows.size + BATCH_BYTES;
    while (out->len < most && container->rows.size < full)
        if (!read_record(container, out, err)) return COPY_READ_FAILED;
    return COPY_READ_OK;
}

CopyRead avro_container_read(AvroContainer *container, Bytes *input, bool is_last, Batch *out,
                             Error *err) {
    CopyRead read = container->decoder ? COPY_READ_OK : read_header(container, input, err);
    while (read == COPY_READ_OK && !container->records_left) {
        if (container->unread.at != container->unread.end)
            return invalid("bytes are left after a block's last record", err);
        if (is_last && !input->len) return COPY_READ_END;
        read = read_block(container, input, err);
    }
    if (read == COPY_READ_SHORT && is_last) return invalid("it ends too soon", err);
    return read == COPY_READ_OK ? read_rows(container, out, err) : read;
}

uint64_t avro_container_record(const AvroContainer *container) {
    return container->decoder ? container->records_read + 1 : 0;
}

static void release(void *data) {
    AvroContainer *container = data;
    buf_free(&container->block);
    arena_release(&container->rows);
}

AvroContainer *avro_container_new(const DecoderSpec *spec, Arena *arena) {
    AvroContainer *container = ARENA_NEW(arena, AvroContainer);
    container->arena = arena;
    container->types = ARENA_ARRAY(arena, Type, spec->columns.len);
    for (size_t i = 0; i < spec->columns.len; i++) {
        DecoderColumn column = spec->columns.items[i];
        column.position = (int)i;
        list_push(arena, &container->spec.columns, column);
        container->types[i] = column.type;
    }
    arena_defer(arena, release, container);
    return container;
}
