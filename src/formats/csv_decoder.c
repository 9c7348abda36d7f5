/* formats/csv_decoder.c: decodes a record that is one line of CSV into columns, by position. */
#include "formats/csv.h"
#include "formats/decoder.h"
#include "formats/json_field.h"
#include "values/array.h"
#include "values/utf8.h"

typedef struct CsvColumn {
    DecoderColumn column;
    JsonTarget target; /* So that a field means what a JSON string of it would. */
    size_t field;
} CsvColumn;

typedef struct CsvDecoder {
    Decoder base;
    CsvDialect dialect;
    size_t width; /* Fields in a record; 0 for any number. */
    LIST(CsvColumn) columns;
    FieldList room; /* Empty, with space for a good record's fields. */
} CsvDecoder;

static bool find_line(const CsvDialect *dialect, Bytes record, Bytes *line, Error *err) {
    size_t mark = utf8_mark_len(record);
    if (mark) record = bytes_of(record.ptr + mark, record.len - mark);
    LineScan scan = {0};
    *line = record;
    if (!csv_find_line_end(dialect, record, &scan)) return true;
    line->len = scan.at;
    for (size_t at = scan.at; at < record.len; at++)
        if (record.ptr[at] != '\r' && record.ptr[at] != '\n')
            return error_set(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                             "the record has more than one line of CSV");
    return true;
}

static bool split(const CsvDecoder *decoder, Bytes record, Arena *arena, FieldList *fields,
                  Error *err) {
    Bytes line;
    if (!utf8_validate(record, err) || !find_line(&decoder->dialect, record, &line, err) ||
        !csv_split(&decoder->dialect, line, arena, fields, err))
        return false;
    return !decoder->width || fields->len == decoder->width ||
           error_set(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                     "expected %zu CSV fields delimited by \"%c\", but found %zu", decoder->width,
                     decoder->dialect.delimiter, fields->len);
}

static bool decode_fields(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                          Error *err) {
    const CsvDecoder *decoder = (CsvDecoder *)base;
    FieldList fields = decoder->room;
    if (!split(decoder, record, arena, &fields, err)) return false;
    JsonScan scan = {.arena = arena, .err = err};
    for (size_t i = 0; i < decoder->columns.len; i++) {
        const CsvColumn *csv = &decoder->columns.items[i];
        const Field *field = &fields.items[csv->field];
        Vec *vec = &columns[csv->column.position];
        vec->nulls[row] = field->is_null;
        if (field->is_null && csv->column.not_null)
            return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                             "field \"%s\" is empty, but its column is NOT NULL", csv->column.name);
        if (!field->is_null &&
            !json_target_parse(&csv->target, &scan, field->bytes, &vec->values[row]))
            return decoder_blame(bytes_of_str(csv->column.name), err);
    }
    return true;
}

static bool decode_whole(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                         Error *err) {
    const CsvDecoder *decoder = (CsvDecoder *)base;
    FieldList fields = decoder->room;
    if (!split(decoder, record, arena, &fields, err)) return false;
    ArrayBuilder array = array_builder(arena, TYPE_TEXT);
    for (const Field *field = fields.items; field < fields.items + fields.len; field++)
        array_add(&array, field->is_null ? NULL : &(Datum){.bytes = field->bytes});
    Vec *vec = &columns[decoder->columns.items[0].column.position];
    vec->nulls[row] = false;
    return array_finish(&array, NULL, &vec->values[row], err);
}

/* A value that is wider than its spec also holds the primary key, so it lies as the row does. */
static Decoder *open_csv(const DecoderSpec *spec, Arena *arena, Error *err) {
    size_t count = spec->columns.len, width = spec->width || spec->whole ? spec->width : count;
    CsvDecoder *decoder = ARENA_NEW(arena, CsvDecoder);
    *decoder = (CsvDecoder){{spec->whole ? decode_whole : decode_fields},
                            {spec->delimiter, '"', '"'},
                            width,
                            .room = {ARENA_ARRAY(arena, Field, width + 1), 0, width + 1}};
    for (size_t i = 0; i < count; i++) {
        const DecoderColumn *column = &spec->columns.items[i];
        size_t field = width == count ? i : (size_t)column->position;
        if (!spec->whole && (field >= width || (spec->is_key && width != count))) {
            error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                       "CSV WITH %zu COLUMNS cannot fill %zu columns", width, count);
            return NULL;
        }
        list_push(
            arena, &decoder->columns,
            (CsvColumn){*column, json_target(column->type, spec->epoch_unit_us, arena), field});
    }
    return &decoder->base;
}

static bool describe_csv(DecoderSpec *spec, Arena *arena, Error *err) {
    spec->whole = !spec->width;
    if (spec->whole)
        list_push(arena, &spec->columns,
                  (DecoderColumn){csv_format.whole_name, type_of(csv_format.whole_type), true});
    for (size_t i = 1; i <= spec->width; i++)
        list_push(arena, &spec->columns,
                  (DecoderColumn){arena_printf(arena, "%s%zu", spec->is_key ? "key" : "column", i),
                                  type_of(TYPE_TEXT)});
    return true;
}

const Format csv_format = {"csv", "data", TYPE_TEXT_ARRAY, open_csv, describe_csv};
