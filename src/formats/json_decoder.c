/* formats/json_decoder.c: decodes a JSON object into the columns that its fields name, in one pass
 * and with no tree. A producer writes its fields the same way every time, so the n-th key is first
 * compared with the previous record's n-th; only a miss unescapes it and looks it up. */
#include "formats/decoder.h"
#include "formats/json_field.h"
#include "values/utf8.h"

enum { GUESS_COUNT = 256, GUESS_BYTES = 54 };

typedef struct Field {
    JsonTarget target;
    Bytes name;
    int position;
    bool not_null;
    bool found; /* In this record, under its exact name. */
    /* A value to read at the end, so that a name that is repeated costs no more than a skip: the
     * last under its exact name, or else under one in another case. */
    const uint8_t *deferred;
} Field;

typedef struct Guess {
    Field *field; /* NULL for a key that no column wants. */
    bool exact;
    uint8_t len;                   /* 0 for no guess. */
    uint8_t spelling[GUESS_BYTES]; /* Up to and including the colon. */
} Guess;

typedef struct JsonDecoder {
    Decoder base;
    Field *fields;
    size_t field_count;
    Field **table; /* Open addressing, by name without case. */
    size_t mask;
    Guess guesses[GUESS_COUNT];
} JsonDecoder;

static uint8_t fold(uint8_t c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; }

static size_t hash_folded(Bytes name) {
    size_t hash = 0;
    for (size_t i = 0; i < name.len; i++) hash = hash * 31 + fold(name.ptr[i]);
    return hash;
}

static bool equal_folded(Bytes a, Bytes b) {
    if (a.len != b.len) return false;
    for (size_t i = 0; i < a.len; i++)
        if (fold(a.ptr[i]) != fold(b.ptr[i])) return false;
    return true;
}

static bool learn_key(const JsonDecoder *decoder, JsonScan *scan, Guess *guess) {
    const uint8_t *start = scan->at;
    Bytes name;
    if (!json_scan_key(scan, &name)) return false;
    size_t len = (size_t)(scan->at - start);
    *guess = (Guess){.len = len <= GUESS_BYTES ? (uint8_t)len : 0};
    memcpy(guess->spelling, start, guess->len);
    Field *field;
    for (size_t i = hash_folded(name); !guess->exact && (field = decoder->table[i & decoder->mask]);
         i++) {
        guess->exact = bytes_equal(field->name, name);
        if (guess->exact || (!guess->field && equal_folded(field->name, name)))
            guess->field = field;
    }
    return true;
}

static ALWAYS_INLINE bool read_field(const Field *field, JsonScan *scan, Vec *columns, size_t row) {
    Vec *vec = &columns[field->position];
    return json_target_read(&field->target, scan, &vec->values[row], &vec->nulls[row]) ||
           decoder_blame(field->name, scan->err);
}

static bool read_members(JsonDecoder *decoder, JsonScan *scan, Vec *columns, size_t row) {
    size_t index = 0;
    do {
        Guess *guess = &decoder->guesses[index++ % GUESS_COUNT];
        if (guess->len && bytes_has_prefix(bytes_of(scan->at, (size_t)(scan->end - scan->at)),
                                           bytes_of(guess->spelling, guess->len)))
            scan->at += guess->len;
        else if (!learn_key(decoder, scan, guess))
            return false;
        Field *field = guess->field;
        if (guess->exact && !field->found) {
            field->found = true;
            field->deferred = NULL;
            if (!read_field(field, scan, columns, row)) return false;
        } else {
            if (guess->exact || (field && !field->found)) field->deferred = scan->at;
            if (!json_scan_skip(scan)) return false;
        }
    } while (json_scan_take(scan, ','));
    return true;
}

static bool check_not_null(const Field *field, const Vec *columns, size_t row, Error *err) {
    return !field->not_null || !columns[field->position].nulls[row] ||
           error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                     "field \"%.*s\" is missing or null, but its column is NOT NULL",
                     BYTES_ARG(field->name));
}

static bool read_object(JsonDecoder *decoder, JsonScan *scan, Vec *columns, size_t row) {
    Field *end = decoder->fields + decoder->field_count;
    for (Field *field = decoder->fields; field < end; field++) {
        field->found = false;
        field->deferred = NULL;
    }
    if (json_scan_peek(scan) != '{') return json_scan_error(scan, "an object");
    if (!json_scan_open(scan)) return false;
    if (json_scan_peek(scan) != '}' && !read_members(decoder, scan, columns, row)) return false;
    if (!json_scan_close(scan, '}') || !json_scan_finish(scan)) return false;
    for (Field *field = decoder->fields; field < end; field++) {
        if (!field->found) columns[field->position].nulls[row] = true;
        if (field->deferred) {
            scan->at = field->deferred;
            if (!read_field(field, scan, columns, row)) return false;
        }
        if (!check_not_null(field, columns, row, scan->err)) return false;
    }
    return true;
}

/* No JSON starts with a zero byte, but a binary number may: so the next byte has to fit too. */
static Bytes without_wire_header(Bytes record) {
    Bytes rest = record;
    uint32_t id;
    if (!wire_header_take(&rest, &id) || !rest.len) return record;
    return *rest.ptr == '{' || *rest.ptr == '[' || *rest.ptr == '"' ? rest : record;
}

static JsonScan scan_of(Bytes record, Arena *arena, Error *err) {
    record = without_wire_header(record);
    JsonScan scan = json_scan_of(record, arena, err);
    scan.at += utf8_mark_len(record);
    return scan;
}

static bool decode_object(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                          Error *err) {
    JsonScan scan = scan_of(record, arena, err);
    return read_object((JsonDecoder *)base, &scan, columns, row);
}

/* Here `null` is a JSON value like any other. */
static bool decode_whole(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                         Error *err) {
    const Field *field = ((JsonDecoder *)base)->fields;
    Vec *vec = &columns[field->position];
    JsonScan scan = scan_of(record, arena, err);
    vec->nulls[row] = false;
    if (!json_scan_peek(&scan)) return json_scan_error(&scan, "a value");
    return field->target.read(&field->target, &scan, &vec->values[row]) && json_scan_finish(&scan);
}

/* Producers often write a key with no quotes. That is taken as it stands, white space and all. */
static bool decode_lone_key(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                            Error *err) {
    JsonDecoder *decoder = (JsonDecoder *)base;
    const Field *field = decoder->fields;
    JsonScan scan = scan_of(record, arena, err);
    uint8_t first = json_scan_peek(&scan);
    if (first == '{') return read_object(decoder, &scan, columns, row);
    if (first == '"' || first == '[' || bytes_equal(record, bytes_of_str("null")))
        return read_field(field, &scan, columns, row) && json_scan_finish(&scan) &&
               check_not_null(field, columns, row, err);
    Vec *vec = &columns[field->position];
    vec->nulls[row] = false;
    return (utf8_validate(record, err) &&
            json_target_parse(&field->target, &scan, record, &vec->values[row])) ||
           decoder_blame(field->name, err);
}

static Decoder *open_json(const DecoderSpec *spec, Arena *arena, Error *err) {
    JsonDecoder *decoder = ARENA_NEW(arena, JsonDecoder);
    size_t count = spec->columns.len, slots = 8;
    while (slots < count * 4) slots *= 2;
    decoder->base.decode = spec->whole                  ? decode_whole
                           : spec->is_key && count == 1 ? decode_lone_key
                                                        : decode_object;
    decoder->fields = ARENA_ARRAY(arena, Field, count);
    decoder->field_count = count;
    decoder->table = ARENA_ARRAY(arena, Field *, slots);
    decoder->mask = slots - 1;
    for (size_t i = 0; i < count; i++) {
        const DecoderColumn *column = &spec->columns.items[i];
        Field *field = &decoder->fields[i];
        *field = (Field){json_target(column->type, spec->epoch_unit_us, arena),
                         bytes_of_str(column->name), column->position, column->not_null};
        size_t slot = hash_folded(field->name);
        while (decoder->table[slot & decoder->mask]) slot++;
        decoder->table[slot & decoder->mask] = field;
    }
    return &decoder->base;
}

const Format json_format = {"json", "data", TYPE_JSONB, open_json};
