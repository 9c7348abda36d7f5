#include "formats/changes.h"

#include "values/number.h"

void changes_begin(const ChangesHeader *header, const StringList *columns, Buf *out) {
    buf_str(out, "{\"writer\":");
    json_quote(header->writer, out);
    buf_str(out, ",\"sequence\":");
    int_print(header->sequence, out);
    buf_str(out, ",\"timestamp\":");
    int_print(header->timestamp, out);
    buf_str(out, ",\"columns\":[");
    for (size_t i = 0; i < columns->len; i++) {
        if (i) buf_byte(out, ',');
        json_quote(bytes_of_str(columns->items[i]), out);
    }
    buf_str(out, "],\"changes\":[");
}

void changes_add(const Batch *batch, size_t row, Buf *scratch, Buf *out) {
    buf_str(out, out->data[out->len - 1] == '[' ? "[" : ",[");
    int_print(batch->weights[row], out);
    for (const Vec *vec = batch->columns; vec < batch->columns + batch->width; vec++) {
        buf_str(out, vec->nulls[row] ? ",null" : ",");
        if (vec->nulls[row]) continue;
        scratch->len = 0;
        datum_print(vec->type, vec->values[row], &(TextStyle){0}, scratch);
        json_quote(buf_bytes(scratch), out);
    }
    buf_byte(out, ']');
}

void changes_end(bool ends_tick, Buf *out) {
    buf_str(out, ends_tick ? "],\"ends_tick\":true}" : "],\"ends_tick\":false}");
}

static bool take(JsonScan *scan, char mark) {
    return json_scan_take(scan, (uint8_t)mark) ||
           json_scan_error(scan, (char[]){'"', mark, '"', '\0'});
}

static bool take_member(JsonScan *scan, char before, const char *name) {
    Bytes found;
    if (!take(scan, before) || !json_scan_key(scan, &found)) return false;
    return bytes_equal(found, bytes_of_str(name)) ||
           error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "expected the member \"%s\"",
                     name);
}

static bool read_string(JsonScan *scan, Bytes *out) {
    *out = (Bytes){0};
    return json_scan_peek(scan) == '"' ? json_scan_string(scan, true, out)
                                       : json_scan_error(scan, "a string");
}

static bool read_integer(JsonScan *scan, int64_t *out) {
    JsonNumber number;
    json_scan_peek(scan);
    if (!json_scan_number(scan, &number)) return false;
    *out = (int64_t)(number.negative ? -number.digits : number.digits);
    return (number.exact && !number.scale) || json_scan_error(scan, "an integer");
}

bool changes_read_header(JsonScan *scan, ChangesHeader *out) {
    return take_member(scan, '{', "writer") && read_string(scan, &out->writer) &&
           take_member(scan, ',', "sequence") && read_integer(scan, &out->sequence) &&
           take_member(scan, ',', "timestamp") && read_integer(scan, &out->timestamp);
}

/* For each of the message's columns, the one that takes it, or NULL. */
typedef LIST(const DecoderColumn *) Targets;

static bool read_columns(JsonScan *scan, const DecoderColumn *columns, size_t width,
                         Targets *targets) {
    bool *found = ARENA_ARRAY(scan->arena, bool, width);
    if (!take_member(scan, ',', "columns") || !take(scan, '[')) return false;
    do {
        Bytes name;
        if (!read_string(scan, &name)) return false;
        size_t at = 0;
        while (at < width && !bytes_equal(name, bytes_of_str(columns[at].name))) at++;
        if (at < width) found[at] = true;
        list_push(scan->arena, targets, at < width ? &columns[at] : NULL);
    } while (json_scan_take(scan, ','));
    for (size_t i = 0; i < width; i++)
        if (!found[i])
            return error_set(scan->err, SQLSTATE_UNDEFINED_COLUMN, "it has no column \"%s\"",
                             columns[i].name);
    return take(scan, ']');
}

static bool read_value(JsonScan *scan, const DecoderColumn *column, Batch *rows) {
    Vec *vec = &rows->columns[column->position];
    Bytes text;
    vec->nulls[rows->len] = json_scan_peek(scan) == 'n';
    if (!vec->nulls[rows->len])
        return read_string(scan, &text) &&
               datum_parse(column->type, text, &(TextStyle){0}, scan->arena,
                           &vec->values[rows->len], scan->err);
    return column->not_null ? error_set(scan->err, SQLSTATE_NOT_NULL_VIOLATION,
                                        "it is null, but its column is NOT NULL")
                            : json_scan_word(scan, "null");
}

static bool read_change(JsonScan *scan, const Targets *targets, Batch *rows) {
    int64_t *weight = &rows->weights[rows->len];
    if (!take(scan, '[') || !read_integer(scan, weight)) return false;
    if (!*weight || llabs(*weight) > WEIGHT_MAX)
        return error_set(scan->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "a weight is out of range");
    for (size_t i = 0; i < targets->len; i++) {
        const DecoderColumn *column = targets->items[i];
        if (!take(scan, ',') || (!column && !json_scan_skip(scan))) return false;
        if (column && !read_value(scan, column, rows))
            return decoder_blame(bytes_of_str(column->name), scan->err);
    }
    rows->len++;
    return take(scan, ']');
}

/* Steps over the changes, in a copy of the scan. */
static bool count_changes(JsonScan scan, size_t *count) {
    *count = 1;
    for (; json_scan_skip(&scan); ++*count)
        if (!json_scan_take(&scan, ',')) return true;
    return false;
}

bool changes_read_rows(JsonScan *scan, const DecoderColumn *columns, size_t width, Batch *out,
                       bool *ends_tick) {
    Targets targets = {0};
    size_t count;
    if (!read_columns(scan, columns, width, &targets) || !take_member(scan, ',', "changes") ||
        !take(scan, '[') || !count_changes(*scan, &count))
        return false;
    if (count >
        (size_t)(scan->end - scan->at) / width) /* Bounds the batch by the message's size. */
        return json_scan_error(scan, "a value for each column");
    Type *types = ARENA_ARRAY(scan->arena, Type, width);
    for (size_t i = 0; i < width; i++) types[columns[i].position] = columns[i].type;
    *out = batch_new(scan->arena, types, width, count);
    while (out->len < count)
        if ((out->len && !take(scan, ',')) || !read_change(scan, &targets, out)) return false;
    if (!take(scan, ']') || !take_member(scan, ',', "ends_tick")) return false;
    *ends_tick = json_scan_peek(scan) == 't';
    return json_scan_word(scan, *ends_tick ? "true" : "false") && take(scan, '}') &&
           json_scan_finish(scan);
}
