/* formats/plain.c: TEXT and BYTES, where a record is one value. */
#include "formats/decoder.h"
#include "values/utf8.h"

typedef struct PlainDecoder {
    Decoder base;
    DecoderColumn column;
} PlainDecoder;

static bool decode_bytes(Decoder *decoder, Bytes record, Vec *columns, size_t row, Arena *arena,
                         Error *err) {
    Vec *vec = &columns[((PlainDecoder *)decoder)->column.position];
    vec->values[row].bytes = record;
    vec->nulls[row] = false;
    return true;
}

static bool decode_text(Decoder *decoder, Bytes record, Vec *columns, size_t row, Arena *arena,
                        Error *err) {
    Vec *vec = &columns[((PlainDecoder *)decoder)->column.position];
    vec->nulls[row] = false;
    return utf8_validate(record, err) &&
           decoder_parse(vec->type, record, arena, &vec->values[row], err);
}

static Decoder *open_plain(Decoder base, const DecoderSpec *spec, Arena *arena) {
    PlainDecoder *decoder = ARENA_NEW(arena, PlainDecoder);
    *decoder = (PlainDecoder){base, spec->columns.items[0]};
    return &decoder->base;
}

static Decoder *open_text(const DecoderSpec *spec, Arena *arena, Error *err) {
    if (spec->columns.len == 1) return open_plain((Decoder){decode_text}, spec, arena);
    error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION, "FORMAT TEXT fills exactly one column");
    return NULL;
}

static Decoder *open_bytes(const DecoderSpec *spec, Arena *arena, Error *err) {
    if (spec->columns.len == 1 && spec->columns.items[0].type.id == TYPE_BYTEA)
        return open_plain((Decoder){decode_bytes}, spec, arena);
    error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION,
               "FORMAT BYTES fills exactly one column, of type bytea");
    return NULL;
}

const Format text_format = {"text", "text", TYPE_TEXT, open_text};
const Format bytes_format = {"bytes", "data", TYPE_BYTEA, open_bytes};
