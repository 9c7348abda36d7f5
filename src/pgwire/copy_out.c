/* pgwire/copy_out.c: COPY TO STDOUT. Clients expect each row in a CopyData message of its own,
 * and the binary header in the same message as what follows it. */
#include "formats/copy_binary.h"
#include "formats/copy_text.h"
#include "pgwire/client.h"

void copy_put_response(Buf *out, ServerMessage type, const CopySpec *spec) {
    bool binary = spec->format == COPY_BINARY || spec->format == COPY_AVRO;
    size_t start = message_begin(out, type);
    buf_byte(out, binary);
    buf_put_be(out, spec->columns.len, 2);
    for (size_t c = 0; c < spec->columns.len; c++) buf_put_be(out, binary, 2);
    message_end(out, start);
}

CsvDialect copy_dialect(const CopySpec *spec) {
    return (CsvDialect){spec->delimiter, spec->quote, spec->escape,
                        bytes_of_str(spec->null ? spec->null : "")};
}

static void put_text(const CopySpec *spec, const CsvDialect *dialect, Bytes text, bool force_quote,
                     Buf *out) {
    if (spec->format == COPY_TEXT) {
        copy_text_write_field(dialect, text, out);
        return;
    }
    bool looks_like_end = spec->columns.len == 1 && bytes_equal(text, bytes_of_str("\\."));
    csv_write_field(dialect, text, force_quote || looks_like_end, out);
}

static void put_header_line(const CopySpec *spec, Buf *out) {
    CsvDialect dialect = copy_dialect(spec);
    for (size_t c = 0; c < spec->columns.len; c++) {
        if (c) buf_byte(out, (uint8_t)dialect.delimiter);
        put_text(spec, &dialect, bytes_of_str(spec->columns.items[c].name), false, out);
    }
    buf_byte(out, '\n');
}

CopyOut copy_out_begin(Client *client, const CopySpec *spec) {
    Buf *out = &client->stream.out;
    copy_put_response(out, SERVER_COPY_OUT, spec);
    if (spec->header) {
        size_t start = message_begin(out, SERVER_COPY_DATA);
        put_header_line(spec, out);
        message_end(out, start);
    }
    return (CopyOut){spec, .dialect = copy_dialect(spec),
                     .owes_header = spec->format == COPY_BINARY};
}

static size_t begin_data(CopyOut *copy, Buf *out) {
    size_t start = message_begin(out, SERVER_COPY_DATA);
    if (copy->owes_header) copy_binary_write_header(out);
    copy->owes_header = false;
    return start;
}

/* `value` is space for one value before it is escaped. */
static void put_line(const CopySpec *spec, const CsvDialect *dialect, const FieldWriter *writers,
                     size_t row, size_t limit, Buf *value, Buf *out) {
    for (size_t c = 0; c < spec->columns.len && out->len <= limit; c++) {
        if (c) buf_byte(out, (uint8_t)dialect->delimiter);
        if (writers[c].vec.nulls[row]) {
            buf_add(out, dialect->null);
            continue;
        }
        value->len = 0;
        field_write(&writers[c], row, value);
        put_text(spec, dialect, buf_bytes(value), spec->columns.items[c].force_quote, out);
    }
    buf_byte(out, '\n');
}

bool copy_out_row(CopyOut *copy, const FieldWriter *writers, size_t row, Buf *value, Buf *out,
                  Error *err) {
    const CopySpec *spec = copy->spec;
    size_t start = begin_data(copy, out), limit = start + ROW_MESSAGE_MAX;
    if (spec->format == COPY_BINARY)
        counted_row_write(writers, spec->columns.len, row, limit, out);
    else
        put_line(spec, &copy->dialect, writers, row, limit, value, out);
    return message_end_row(out, start, err);
}

void copy_out_describe(const CopyOut *copy, Buf *form) {
    const CsvDialect *dialect = &copy->dialect;
    buf_printf(form, "%d ", copy->spec->format);
    buf_append(form, (char[]){dialect->delimiter, dialect->quote, dialect->escape}, 3);
    buf_put_bytes(form, dialect->null);
    for (size_t c = 0; c < copy->spec->columns.len; c++)
        buf_byte(form, copy->spec->columns.items[c].force_quote);
}

void copy_out_end(Client *client, CopyOut *copy) {
    Buf *out = &client->stream.out;
    if (copy->spec->format == COPY_BINARY) {
        size_t start = begin_data(copy, out);
        copy_binary_write_trailer(out);
        message_end(out, start);
    }
    message_put_empty(out, SERVER_COPY_DONE);
}
