/* An Avro container file, read whole and then as it might arrive, in pieces. */
#include "formats/avro/container.h"
#include "fuzz.h"

#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#define SYNC "0123456789abcdef"

enum { PACKED_MAX_BYTES = 200, ROWS_CHECKED = 200 };

static void put_avro_bytes(Buf *out, Bytes bytes) {
    buf_put_int(out, (int64_t)bytes.len);
    buf_add(out, bytes);
}

static Bytes pack(const char *codec, Bytes data, Arena *arena) {
    enum { ZLIB_HEADER_BYTES = 2 };
    Buf out = {.arena = arena};
    uint8_t *packed = buf_reserve(&out, PACKED_MAX_BYTES);
    out.len = PACKED_MAX_BYTES;
    if (!strcmp(codec, "null")) return data;
    if (!strcmp(codec, "zstandard"))
        return bytes_of(packed, ZSTD_compress(packed, out.len, data.ptr, data.len, 1));
    if (!strcmp(codec, "deflate")) {
        compress(packed, &out.len, data.ptr, data.len);
        return bytes_of(packed + ZLIB_HEADER_BYTES, out.len - ZLIB_HEADER_BYTES);
    }
    snappy_compress((const char *)data.ptr, data.len, (char *)packed, &out.len);
    buf_put_be(&out, crc32_z(0, data.ptr, data.len), 4);
    return buf_bytes(&out);
}

static void add_seed(const char *codec, const char *type, Arena *arena) {
    static const char start[] =
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"x\",\"type\":";
    Buf file = {.arena = arena};
    buf_str(&file, "Obj\x01\x04");
    put_avro_bytes(&file, RAW("avro.codec"));
    put_avro_bytes(&file, bytes_of_str(codec));
    put_avro_bytes(&file, RAW("avro.schema"));
    put_avro_bytes(&file, bytes_of_str(arena_printf(arena, "%s%s}]}", start, type)));
    buf_add(&file, RAW("\0" SYNC));
    for (int block = 0; block < 2; block++) {
        buf_put_int(&file, 2);
        put_avro_bytes(&file, pack(codec, RAW("\x02\x02\0\x02\x02\0"), arena));
        buf_str(&file, SYNC);
    }
    fuzz_add_seed(RAW("\0\3"), buf_bytes(&file));
}

void fuzz_make_seeds(Arena *arena) {
    static const char *const codecs[] = {"null", "deflate", "snappy", "zstandard"};
    static const char *const types[] = {"{\"type\":\"array\",\"items\":\"long\"}",
                                        "{\"type\":\"fixed\",\"name\":\"F\",\"size\":3}",
                                        "[\"null\",\"R\"]"};
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        for (size_t j = 0; j < COUNT_OF(types); j++) add_seed(codecs[i], types[j], arena);
}

/* The first rows as text, and then any error. */
static const char *read_file(const DecoderSpec *spec, Bytes file, size_t piece, Arena *arena) {
    AvroContainer *container = avro_container_new(spec, arena);
    const uint8_t *end = file.ptr + file.len;
    Bytes input = bytes_of(file.ptr, 0);
    Buf text = {.arena = arena};
    Error err = {0};
    CopyRead read = COPY_READ_OK;
    for (size_t rows = 0; rows < ROWS_CHECKED && read != COPY_READ_END;) {
        size_t unsent = (size_t)(end - input.ptr) - input.len;
        Batch batch;
        read = avro_container_read(container, &input, !unsent, &batch, &err);
        if (read == COPY_READ_FAILED) {
            buf_str(&text, fuzz_check_error(&err));
            break;
        }
        if (read == COPY_READ_SHORT) input.len += MIN(piece, unsent);
        for (size_t i = 0; read == COPY_READ_OK && i < batch.len && rows++ < ROWS_CHECKED; i++)
            buf_str(&text, fuzz_check_row(spec, &batch, i, arena));
    }
    return buf_cstr(&text);
}

void fuzz_one(Reader *input, Arena *arena) {
    DecoderSpec spec = {0};
    list_push(arena, &spec.columns, (DecoderColumn){"x", fuzz_choose_type(input)});
    size_t piece = 1 + fuzz_choose(input, 32);
    if (input->failed) return;
    Bytes file = bytes_of(input->at, input->left);
    const char *whole = read_file(&spec, file, file.len, arena);
    fuzz_require(!strcmp(whole, read_file(&spec, file, piece, arena)),
                 "the file reads differently in pieces", whole);
}
