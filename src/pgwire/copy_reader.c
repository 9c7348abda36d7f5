#include "pgwire/copy_reader.h"

#include "formats/copy_text.h"
#include "values/utf8.h"

#define bad_data(err, ...)                                                                         \
    (error_fill(err, SQLSTATE_BAD_COPY_FILE_FORMAT, __VA_ARGS__), COPY_READ_FAILED)

static void drop(Bytes *input, size_t len) {
    *input = bytes_of(input->ptr + len, input->len - len);
}

static CopyRead next_binary(CopyReader *reader, Bytes *input, bool is_last, Arena *arena,
                            FieldList *fields, Error *err) {
    if (!reader->began) {
        CopyRead header = copy_binary_read_header(input, err);
        if (header == COPY_READ_SHORT && is_last)
            return bad_data(err, "COPY file signature not recognized");
        if (header != COPY_READ_OK) return header;
        reader->began = true;
    }
    if (!input->len) return is_last ? COPY_READ_END : COPY_READ_SHORT;
    if (reader->ended) return bad_data(err, "received copy data after EOF marker");
    CopyRead row = copy_binary_read_row(input, reader->spec->columns.len, arena, fields, err);
    if (row == COPY_READ_SHORT && !is_last) return row;
    reader->line++;
    if (row == COPY_READ_SHORT) return bad_data(err, "unexpected EOF in COPY data");
    reader->ended = row == COPY_READ_END;
    return reader->ended ? next_binary(reader, input, is_last, arena, fields, err) : row;
}

/* False if it is too early to tell whether there is one. */
static bool skip_byte_order_mark(CopyReader *reader, Bytes *input, bool is_last) {
    Bytes mark = bytes_of_str(UTF8_BYTE_ORDER_MARK);
    if (reader->began) return true;
    if (bytes_has_prefix(*input, mark))
        drop(input, mark.len);
    else if (!is_last && bytes_has_prefix(mark, *input))
        return false;
    reader->began = true;
    return true;
}

/* LF and CRLF may be mixed. A lone CR among them is more likely data that was not escaped. */
static CopyRead check_line_end(CopyReader *reader, uint8_t line_end, Error *err) {
    if (!reader->line_end) reader->line_end = line_end;
    if (reader->line_end == line_end) return COPY_READ_OK;
    return bad_data(err, "%s %s found in data",
                    reader->spec->format == COPY_CSV ? "unquoted" : "literal",
                    line_end == '\r' ? "carriage return" : "newline");
}

static CopyRead next_line(CopyReader *reader, Bytes *input, bool is_last, Bytes *line, Error *err) {
    if (!input->len) return is_last ? COPY_READ_END : COPY_READ_SHORT;
    bool found = reader->spec->format == COPY_CSV
                     ? csv_find_line_end(&reader->dialect, *input, &reader->scan)
                     : copy_text_find_line_end(*input, &reader->scan);
    size_t len = found ? reader->scan.at : input->len;
    bool may_go_on = !found || (input->ptr[len] == '\r' && len + 1 == input->len);
    if (may_go_on && !is_last) return COPY_READ_SHORT;
    reader->scan = (LineScan){0};
    reader->line++;
    *line = bytes_of(input->ptr, len);
    drop(input, len);
    if (!found) return COPY_READ_OK;
    if (bytes_has_prefix(*input, bytes_of_str("\r\n"))) drop(input, 1);
    uint8_t line_end = input->ptr[0];
    drop(input, 1);
    return check_line_end(reader, line_end, err);
}

static bool split(const CopyReader *reader, Bytes line, Arena *arena, FieldList *fields,
                  Error *err) {
    fields->len = 0;
    if (!line.len && !reader->spec->columns.len) return true;
    return utf8_validate(line, err) &&
           (reader->spec->format == COPY_CSV
                ? csv_split(&reader->dialect, line, arena, fields, err)
                : copy_text_split(&reader->dialect, line, arena, fields, err));
}

static CopyRead match_header(const CopyReader *reader, Bytes line, Arena *arena, FieldList *fields,
                             Error *err) {
    const CopySpec *spec = reader->spec;
    if (!split(reader, line, arena, fields, err)) return COPY_READ_FAILED;
    if (fields->len != spec->columns.len)
        return bad_data(err, "wrong number of fields in header line: got %zu, expected %zu",
                        fields->len, spec->columns.len);
    for (size_t c = 0; c < fields->len; c++) {
        const char *name = spec->columns.items[c].name;
        if (!bytes_equal(fields->items[c].bytes, bytes_of_str(name)))
            return bad_data(
                err, "column name mismatch in header line field %zu: got \"%.*s\", expected \"%s\"",
                c + 1, BYTES_ARG(fields->items[c].bytes), name);
    }
    return COPY_READ_OK;
}

static CopyRead read_fields(CopyReader *reader, Bytes line, Arena *arena, FieldList *fields,
                            Error *err) {
    const CopySpec *spec = reader->spec;
    if (reader->blank_lines) { /* They were not the last lines after all: fail on the first. */
        reader->line -= reader->blank_lines;
        line.len = 0;
    }
    if (!split(reader, line, arena, fields, err)) return COPY_READ_FAILED;
    if (fields->len > spec->columns.len)
        return bad_data(err, "extra data after last expected column");
    if (fields->len < spec->columns.len)
        return bad_data(err, "missing data for column \"%s\"",
                        spec->columns.items[fields->len].name);
    return COPY_READ_OK;
}

static CopyRead next_delimited(CopyReader *reader, Bytes *input, bool is_last, Arena *arena,
                               FieldList *fields, Error *err) {
    const CopySpec *spec = reader->spec;
    if (!skip_byte_order_mark(reader, input, is_last)) return COPY_READ_SHORT;
    while (!reader->ended) {
        Bytes line;
        CopyRead read = next_line(reader, input, is_last, &line, err);
        if (read != COPY_READ_OK) return read;
        if (bytes_equal(line, bytes_of_str("\\."))) {
            reader->ended = true;
        } else if (spec->header && reader->line == 1) {
            if (spec->header_match &&
                match_header(reader, line, arena, fields, err) != COPY_READ_OK)
                return COPY_READ_FAILED;
        } else if (!line.len && spec->columns.len > 1) {
            reader->blank_lines++;
        } else {
            return read_fields(reader, line, arena, fields, err);
        }
    }
    drop(input, input->len);
    return COPY_READ_END;
}

CopyRead copy_reader_next(CopyReader *reader, Bytes *input, bool is_last, Arena *arena,
                          FieldList *fields, Error *err) {
    fields->len = 0;
    return reader->spec->format == COPY_BINARY
               ? next_binary(reader, input, is_last, arena, fields, err)
               : next_delimited(reader, input, is_last, arena, fields, err);
}
