#include "formats/csv.h"

bool csv_find_line_end(const CsvDialect *dialect, Bytes input, LineScan *scan) {
    const char *text = (const char *)input.ptr;
    size_t at = scan->at;
    bool in_quotes = scan->in_quotes, found = false;
    for (; at < input.len; at++) {
        if (text[at] == dialect->quote) {
            in_quotes = !in_quotes;
        } else if (!in_quotes) {
            if ((found = text[at] == '\n' || text[at] == '\r')) break;
        } else if (text[at] == dialect->escape) {
            if (at + 1 == input.len) break;
            at++;
        }
    }
    *scan = (LineScan){at, in_quotes};
    return found;
}

static bool needs_escape(const CsvDialect *dialect, char c) {
    return c == dialect->quote || c == dialect->escape;
}

/* Reads a field that has quotes in it into `out`. Returns its end, or NULL if a quote is open. */
static const char *unquote(const CsvDialect *dialect, const char *at, const char *end, Buf *out) {
    bool in_quotes = false;
    for (; at < end && (in_quotes || *at != dialect->delimiter); at++) {
        if (in_quotes && *at == dialect->escape && at + 1 < end && needs_escape(dialect, at[1]))
            out->data[out->len++] = (uint8_t) * ++at;
        else if (*at == dialect->quote)
            in_quotes = !in_quotes;
        else
            out->data[out->len++] = (uint8_t)*at;
    }
    return in_quotes ? NULL : at;
}

bool csv_split(const CsvDialect *dialect, Bytes line, Arena *arena, FieldList *fields, Error *err) {
    const char *at = line.len ? (const char *)line.ptr : "", *end = at + line.len;
    Buf unquoted = {0}; /* Has room for the whole line, so it never moves. */
    for (;; at++) {
        const char *start = at;
        while (at < end && *at != dialect->delimiter && *at != dialect->quote) at++;
        Field field = {bytes_of(start, (size_t)(at - start))};
        if (at < end && *at == dialect->quote) {
            if (!unquoted.data) unquoted.data = arena_alloc(arena, line.len);
            size_t from = unquoted.len;
            if (!(at = unquote(dialect, start, end, &unquoted)))
                return error_set(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                                 "unterminated CSV quoted field");
            field.bytes = bytes_of(unquoted.data + from, unquoted.len - from);
        } else {
            field.is_null = bytes_equal(field.bytes, dialect->null);
        }
        list_push(arena, fields, field);
        if (at == end) return true;
    }
}

static bool needs_quotes(const CsvDialect *dialect, Bytes text) {
    for (size_t i = 0; i < text.len; i++) {
        char c = (char)text.ptr[i];
        if (c == dialect->delimiter || c == dialect->quote || c == '\n' || c == '\r') return true;
    }
    return bytes_equal(text, dialect->null);
}

void csv_write_field(const CsvDialect *dialect, Bytes text, bool force_quote, Buf *out) {
    if (!force_quote && !needs_quotes(dialect, text)) {
        buf_add(out, text);
        return;
    }
    char *start = (char *)buf_reserve(out, 2 * text.len + 2), *at = start;
    *at++ = dialect->quote;
    for (size_t i = 0; i < text.len; i++) {
        if (needs_escape(dialect, (char)text.ptr[i])) *at++ = dialect->escape;
        *at++ = (char)text.ptr[i];
    }
    *at++ = dialect->quote;
    out->len += (size_t)(at - start);
}
