#include "formats/debezium/envelope.h"

#include "formats/debezium/message.h"

/* A binlog's position is its file's number above its offset. */
enum { BINLOG_OFFSET_BITS = 39, BINLOG_FILE_BITS = 24 };

/* The key or the value. */
typedef struct Side {
    const DecoderSpec *spec;
    MessageReader *reader;
    JsonTarget *targets;
} Side;

struct Debezium {
    Side key, value;
};

/* Where one record is decoded to. */
typedef struct Output {
    Vec *columns;
    size_t row;
    JsonScan scan; /* For its arena and error. */
    Buf unchanged;
} Output;

static bool open_side(Side *side, const Format *format, const DecoderSpec *spec, Arena *arena,
                      Error *err) {
    *side = (Side){spec, debezium_reader_open(format, spec, arena, err),
                   ARENA_ARRAY(arena, JsonTarget, spec->columns.len)};
    for (size_t i = 0; i < spec->columns.len; i++)
        side->targets[i] = json_target(spec->columns.items[i].type, spec->epoch_unit_us, arena);
    return side->reader;
}

Debezium *debezium_open(const Format *key_format, const DecoderSpec *key,
                        const Format *value_format, const DecoderSpec *value, Arena *arena,
                        Error *err) {
    Debezium *debezium = ARENA_NEW(arena, Debezium);
    bool ok = open_side(&debezium->value, value_format, value, arena, err) &&
              open_side(&debezium->key, key_format, key, arena, err);
    return ok ? debezium : NULL;
}

static bool invalid(const char *problem, Error *err) {
    return error_set(err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "%s", problem);
}

/* The last run of digits in a string; 0 if there is none, or it is too long. */
static int64_t last_number(Bytes text) {
    uint64_t number = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint64_t digits = 0;
        const uint8_t *start = text.ptr + i;
        size_t len = (size_t)(json_digits(start, text.ptr + text.len, &digits) - start);
        if (len) number = len <= JSON_SCAN_EXACT_DIGITS ? digits : 0;
        i += len;
    }
    return (int64_t)number;
}

static int64_t positive(Bytes source, const char *name) {
    int64_t number;
    return part_integer(part_named(source, name), &number) && number > 0 ? number : 0;
}

static int64_t position_of(Bytes source) {
    int64_t lsn = positive(source, "lsn"), offset = positive(source, "pos");
    if (lsn) return lsn;
    /* The rows of an incremental snapshot have only a sequence, which ends with the LSN. */
    if (part_says(part_named(source, "connector"), "postgresql"))
        return last_number(part_text(part_named(source, "sequence")));
    int64_t file = last_number(part_text(part_named(source, "file")));
    if (!file || !offset || file >> BINLOG_FILE_BITS || offset >> BINLOG_OFFSET_BITS) return 0;
    return file << BINLOG_OFFSET_BITS | offset;
}

static bool read_event(Bytes envelope, ChangeEvent *event, Error *err) {
    Bytes op = part_named(envelope, "op"), source = part_named(envelope, "source");
    Bytes snapshot = part_named(source, "snapshot");
    event->at = (Upstream){position_of(source), positive(source, "ts_ms"),
                           part_says(op, "r") || part_is(snapshot, JSON_KIND_TRUE) ||
                               (part_text(snapshot).ptr && !part_says(snapshot, "false"))};
    if (part_says(op, "r") || part_says(op, "c") || part_says(op, "u")) {
        event->kind = EVENT_ROW;
        return part_is(part_named(envelope, "after"), JSON_KIND_OBJECT) ||
               invalid("the change event has no row in \"after\"", err);
    }
    if (part_says(op, "t")) {
        event->kind = EVENT_TRUNCATE;
        return event->at.position ||
               invalid("the truncation has no PostgreSQL or MySQL log position", err);
    }
    event->kind = EVENT_DELETE;
    return part_says(op, "d") ||
           invalid("it is not a Debezium change event: \"op\" is not r, c, u, d or t", err);
}

static bool read_row(const Side *side, Bytes row, const FieldEncoding *encodings, Output *out) {
    for (size_t i = 0; i < side->spec->columns.len; i++) {
        const DecoderColumn *column = &side->spec->columns.items[i];
        Vec *vec = &out->columns[column->position];
        Bytes value = debezium_field(row, column->name);
        if (!value.ptr || part_is(value, JSON_KIND_NULL)) {
            if (!column->not_null) continue;
            return error_set(out->scan.err, SQLSTATE_NOT_NULL_VIOLATION,
                             "field \"%s\" is missing or null, but its column is NOT NULL",
                             column->name);
        }
        if (debezium_is_placeholder(value)) {
            if (side->spec->is_key) return invalid("upstream left its value out", out->scan.err);
            buf_put_uint(&out->unchanged, (uint64_t)column->position);
            continue;
        }
        if (!debezium_convert(&side->targets[i], &encodings[i], value, &out->scan,
                              &vec->values[out->row]))
            return decoder_blame(bytes_of_str(column->name), out->scan.err);
        vec->nulls[out->row] = false;
    }
    return true;
}

static bool read_key(const Side *side, Bytes record, Output *out) {
    Error *err = out->scan.err;
    DebeziumMessage key;
    if (!debezium_message_read(side->reader, record, out->scan.arena, &key, err)) return false;
    /* With fewer columns than fields, different rows would replace each other. */
    if (!part_is(key.payload, JSON_KIND_OBJECT) ||
        jsonb_items(key.payload).count != side->spec->columns.len)
        return invalid("its fields are not the columns of the PRIMARY KEY", err);
    return read_row(side, key.payload, key.encodings, out);
}

static void set_null(const Side *side, Output *out) {
    for (size_t i = 0; i < side->spec->columns.len; i++)
        out->columns[side->spec->columns.items[i].position].nulls[out->row] = true;
}

bool debezium_decode(Debezium *debezium, Bytes key, Bytes value, Vec *columns, size_t row,
                     Arena *arena, ChangeEvent *event, Error *err) {
    Output out = {columns, row, {.arena = arena, .err = err}, {.arena = arena}};
    DebeziumMessage message = {jsonb_literal(JSON_KIND_NULL)};
    set_null(&debezium->key, &out);
    set_null(&debezium->value, &out);
    *event = (ChangeEvent){EVENT_TOMBSTONE};
    if (value.ptr && !debezium_message_read(debezium->value.reader, value, arena, &message, err))
        return false;
    if (!part_is(message.payload, JSON_KIND_NULL) && !read_event(message.payload, event, err))
        return false;
    if (event->kind == EVENT_TRUNCATE) return true;
    if (!key.ptr) return error_set(err, SQLSTATE_NOT_NULL_VIOLATION, "the record has no key");
    if (!read_key(&debezium->key, key, &out)) return decoder_blame_key(err);
    if (event->kind != EVENT_ROW) return true;
    bool ok =
        read_row(&debezium->value, part_named(message.payload, "after"), message.encodings, &out);
    event->unchanged = buf_bytes(&out.unchanged);
    return ok;
}
