#include "formats/copy_binary.h"

static const char signature[] = "PGCOPY\n\377\r\n"; /* With its NUL. */

enum { CRITICAL_FLAGS_SHIFT = 16, TRAILER = -1 };

void copy_binary_write_header(Buf *out) {
    buf_append(out, signature, sizeof signature);
    buf_put_be(out, 0, 4); /* Flags. */
    buf_put_be(out, 0, 4); /* The length of the header's extension. */
}

void copy_binary_write_trailer(Buf *out) { buf_put_be(out, (uint16_t)TRAILER, 2); }

static CopyRead refuse(const char *message, Error *err) {
    error_fill(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "%s", message);
    return COPY_READ_FAILED;
}

static CopyRead advance(Bytes *input, const Reader *reader, CopyRead result) {
    if (reader->failed) return COPY_READ_SHORT;
    *input = bytes_of(reader->at, reader->left);
    return result;
}

CopyRead copy_binary_read_header(Bytes *input, Error *err) {
    if (!bytes_has_prefix(*input, bytes_of(signature, MIN(input->len, sizeof signature))))
        return refuse("COPY file signature not recognized", err);
    Reader reader = reader_of(*input);
    reader_take(&reader, sizeof signature);
    if (reader_be(&reader, 4) >> CRITICAL_FLAGS_SHIFT)
        return refuse("unrecognized critical flags in COPY file header", err);
    reader_take(&reader, reader_be(&reader, 4));
    return advance(input, &reader, COPY_READ_OK);
}

CopyRead copy_binary_read_row(Bytes *input, size_t width, Arena *arena, FieldList *fields,
                              Error *err) {
    Reader reader = reader_of(*input);
    int16_t count = (int16_t)reader_be(&reader, 2);
    if (reader.failed || count == TRAILER) return advance(input, &reader, COPY_READ_END);
    if ((size_t)count != width) {
        error_fill(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "row field count is %d, expected %zu", count,
                   width);
        return COPY_READ_FAILED;
    }
    if (!counted_fields_read(&reader, width, arena, fields) && !reader.failed)
        return refuse("invalid field size", err);
    return advance(input, &reader, COPY_READ_OK);
}
