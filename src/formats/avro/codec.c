#include "formats/avro/codec.h"

#include "values/utf8.h"

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { STEP_BYTES = 64 * KB, CHECKSUM_BYTES = 4, NAME_SHOWN_BYTES = 40 };

bool avro_check_block_size(size_t bytes, Error *err) {
    if (bytes <= AVRO_BLOCK_MAX_BYTES) return true;
    error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
               "a block of the Avro file is larger than %zu MB", AVRO_BLOCK_MAX_BYTES / MB);
    error_hint(err, "Write the file with a smaller sync interval.");
    return false;
}

static bool damaged(const char *codec, Error *err) {
    return error_set(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                     "invalid Avro file: a block's %s data is damaged", codec);
}

static bool read_plain(Bytes block, Buf *out, Error *err) {
    buf_add(out, block);
    return true;
}

/* Bytes after the stream's end are ignored: Python's writers leave part of a zlib trailer there. */
static bool read_deflate(Bytes block, Buf *out, Error *err) {
    z_stream stream = {.next_in = block.ptr, .avail_in = (uInt)block.len};
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK && out->len <= AVRO_BLOCK_MAX_BYTES) {
        stream.next_out = buf_reserve(out, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        out->len += STEP_BYTES - stream.avail_out;
    }
    inflateEnd(&stream);
    return avro_check_block_size(out->len, err) &&
           (status == Z_STREAM_END || damaged("deflate", err));
}

/* The block ends with a CRC-32 of what it holds. */
static bool read_snappy(Bytes block, Buf *out, Error *err) {
    if (block.len < CHECKSUM_BYTES) return damaged("snappy", err);
    const char *packed = (const char *)block.ptr;
    size_t packed_len = block.len - CHECKSUM_BYTES, len;
    if (snappy_uncompressed_length(packed, packed_len, &len) != SNAPPY_OK)
        return damaged("snappy", err);
    if (!avro_check_block_size(len, err)) return false;
    uint8_t *data = buf_reserve(out, len);
    Reader checksum = {block.ptr + packed_len, CHECKSUM_BYTES};
    if (snappy_uncompress(packed, packed_len, (char *)data, &len) != SNAPPY_OK ||
        crc32_z(0, data, len) != reader_be(&checksum, CHECKSUM_BYTES))
        return damaged("snappy", err);
    out->len = len;
    return true;
}

/* A frame need not state its size. The library itself refuses a window of over 128 MB. */
static bool read_zstandard(Bytes block, Buf *out, Error *err) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) return error_set(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    ZSTD_inBuffer in = {block.ptr, block.len};
    size_t unfinished;
    bool has_more;
    do {
        ZSTD_outBuffer step = {buf_reserve(out, STEP_BYTES), STEP_BYTES};
        unfinished = ZSTD_decompressStream(context, &step, &in);
        out->len += step.pos;
        has_more = in.pos < in.size || (unfinished && step.pos == step.size);
    } while (has_more && !ZSTD_isError(unfinished) && out->len <= AVRO_BLOCK_MAX_BYTES);
    ZSTD_freeDCtx(context);
    bool is_wide = ZSTD_getErrorCode(unfinished) == ZSTD_error_frameParameter_windowTooLarge;
    return avro_check_block_size(is_wide ? SIZE_MAX : out->len, err) &&
           (!unfinished || damaged("zstandard", err));
}

AvroCodec *avro_codec_find(Bytes name, Error *err) {
    static const struct {
        const char *name;
        AvroCodec *read;
    } codecs[] = {{"null", read_plain},
                  {"deflate", read_deflate},
                  {"snappy", read_snappy},
                  {"zstandard", read_zstandard}};
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (bytes_equal(name, bytes_of_str(codecs[i].name))) return codecs[i].read;
    if (!utf8_validate(name, err)) return NULL;
    name.len = utf8_clip(name, NAME_SHOWN_BYTES);
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "the Avro codec \"%.*s\" is not supported",
               BYTES_ARG(name));
    error_hint(err, "Write the file with null, deflate, snappy or zstandard.");
    return NULL;
}
