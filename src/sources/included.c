#include "sources/included.h"

#include "values/datetime.h"
#include "values/jsonb.h"
#include "values/utf8.h"

static bool fill_partition(const Included *included, const Record *record, Arena *arena, Datum *out,
                           bool *is_null, Error *err) {
    out->i = record->partition;
    return true;
}

static bool fill_offset(const Included *included, const Record *record, Arena *arena, Datum *out,
                        bool *is_null, Error *err) {
    out->i = record->offset;
    return true;
}

static bool fill_timestamp(const Included *included, const Record *record, Arena *arena, Datum *out,
                           bool *is_null, Error *err) {
    *is_null = record->timestamp_ms < 0;
    return *is_null || timestamp_from_epoch(record->timestamp_ms, US_PER_MS, &out->i) ||
           error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                     "the record's timestamp is out of range");
}

static bool fill_header(const Included *included, const Record *record, Arena *arena, Datum *out,
                        bool *is_null, Error *err) {
    out->bytes = (Bytes){0};
    for (uint32_t i = 0; i < record->header_count; i++)
        if (bytes_equal(record->headers[i].name, included->header))
            out->bytes = record->headers[i].value;
    *is_null = !out->bytes.ptr;
    return *is_null || utf8_is_valid(out->bytes) ||
           error_set(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE, "header \"%.*s\" is not UTF-8 text",
                     BYTES_ARG(included->header));
}

/* Bytes that are not text are written as a bytea is. */
static Bytes header_text(Bytes bytes, Arena *arena) {
    if (utf8_is_valid(bytes)) return bytes;
    Buf text = {.arena = arena};
    datum_print(type_of(TYPE_BYTEA), (Datum){.bytes = bytes}, &(TextStyle){0}, &text);
    return buf_bytes(&text);
}

static bool fill_headers(const Included *included, const Record *record, Arena *arena, Datum *out,
                         bool *is_null, Error *err) {
    JsonbBuilder json = jsonb_builder(arena);
    jsonb_open(&json, JSON_KIND_OBJECT);
    for (uint32_t i = 0; i < record->header_count; i++) {
        const RecordHeader *header = &record->headers[i];
        jsonb_add_key(&json, header_text(header->name, arena));
        if (header->value.ptr)
            jsonb_add_string(&json, header_text(header->value, arena));
        else
            jsonb_add(&json, jsonb_literal(JSON_KIND_NULL));
    }
    jsonb_close(&json);
    return jsonb_finish(&json, out, err);
}

Included included_column(const char *origin, int position) {
    if (!strcmp(origin, COLUMN_PARTITION)) return (Included){fill_partition, position};
    if (!strcmp(origin, COLUMN_OFFSET)) return (Included){fill_offset, position};
    if (!strcmp(origin, COLUMN_TIMESTAMP)) return (Included){fill_timestamp, position};
    if (!strcmp(origin, COLUMN_HEADERS)) return (Included){fill_headers, position, true};
    return (Included){fill_header, position, true, bytes_of_str(origin + strlen(COLUMN_HEADER))};
}
