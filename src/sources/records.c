#include "sources/records.h"

#include "formats/debezium/envelope.h"
#include "sources/dead_letter.h"
#include "sources/included.h"
#include "sources/schemas.h"
#include "values/datetime.h"

#include <inttypes.h>

enum { LANES_MAX = 8 };

/* What one thread decodes with. */
typedef struct Lane {
    Decoder *key, *value;
    Debezium *debezium; /* If set, in place of both. */
} Lane;

struct RecordDecoder {
    const Object *source;
    Pool *pool;
    bool stops, needs_headers;
    DecoderSpec key, value;
    Schemas *key_schemas, *value_schemas; /* The first is NULL if no column comes from the key. */
    LIST(Included) included;
    LIST(Lane) lanes;
    EventTime time;
    Tracker *tracker; /* NULL without a watermark. */
};

/* The records that make one batch. */
typedef struct Slice {
    const Record *records;
    size_t count, done;
    Batch rows;
    Vec events; /* Debezium's, by row. */
    DeadLetterList failures;
    TimeGate gate; /* These are for a source with a watermark. */
    int64_t late, future;
    Error *stop; /* Why `done` is less than `count`. */
} Slice;

typedef struct Work {
    const RecordDecoder *decoder;
    Slice *slices;
    size_t slice_count, lane_count;
    Arena **arenas; /* By lane. */
} Work;

static void add_column(RecordDecoder *decoder, int position, const char *origin, Arena *arena) {
    const Column *column = &decoder->source->columns.items[position];
    bool is_key = !strcmp(origin, COLUMN_KEY), is_value = !strcmp(origin, COLUMN_VALUE);
    DecoderSpec *spec = is_key || !strcmp(origin, COLUMN_KEY_FIELD)       ? &decoder->key
                        : is_value || !strcmp(origin, COLUMN_VALUE_FIELD) ? &decoder->value
                                                                          : NULL;
    if (spec) {
        spec->whole = is_key || is_value;
        list_push(arena, &spec->columns,
                  (DecoderColumn){column->name, column->type, column->not_null, position});
        return;
    }
    Included included = included_column(origin, position);
    decoder->needs_headers |= included.needs_headers;
    list_push(arena, &decoder->included, included);
}

static Schemas *open_schemas(const Catalog *catalog, const Object *source, const Cancel *stop,
                             DecoderSpec *spec, Arena *arena, Error *err) {
    const char *name =
        object_option(source, spec->is_key ? SOURCE_KEY_FORMAT : SOURCE_VALUE_FORMAT)->value;
    const Format *format = format_find(name);
    if (format) return schemas_open(catalog, source, format, stop, spec, arena);
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this version cannot read format %s", name);
    return NULL;
}

static bool add_lane(RecordDecoder *decoder, Arena *arena, Error *err) {
    if (object_option(decoder->source, SOURCE_DEBEZIUM)) {
        assert(decoder->key_schemas);
        Debezium *debezium =
            debezium_open(decoder->key_schemas->format, &decoder->key,
                          decoder->value_schemas->format, &decoder->value, arena, err);
        list_push(arena, &decoder->lanes, (Lane){.debezium = debezium});
        return debezium;
    }
    Lane lane = {.value = decoder->value_schemas->format->open(&decoder->value, arena, err)};
    if (!lane.value) return false;
    if (decoder->key_schemas &&
        !(lane.key = decoder->key_schemas->format->open(&decoder->key, arena, err)))
        return false;
    list_push(arena, &decoder->lanes, lane);
    return true;
}

RecordDecoder *records_open(const Catalog *catalog, const Object *source, Pool *pool,
                            const Cancel *stop, Arena *arena, Error *err) {
    RecordDecoder *decoder = ARENA_NEW(arena, RecordDecoder);
    *decoder = (RecordDecoder){source, pool, .stops = object_option(source, SOURCE_STOP_ON_ERROR)};
    decoder->time = event_time_of(source);
    decoder->key.is_key = true;
    decoder->key.epoch_unit_us = object_option_int(source, SOURCE_EPOCH_UNIT, 0);
    decoder->value.epoch_unit_us = decoder->key.epoch_unit_us;
    int position = 0;
    for (size_t i = 0; i < source->options.len; i++)
        if (!strcmp(source->options.items[i].name, SOURCE_COLUMN))
            add_column(decoder, position++, source->options.items[i].value, arena);
    decoder->value_schemas = open_schemas(catalog, source, stop, &decoder->value, arena, err);
    if (!decoder->value_schemas) return NULL;
    if (decoder->key.columns.len &&
        !(decoder->key_schemas = open_schemas(catalog, source, stop, &decoder->key, arena, err)))
        return NULL;
    for (int i = 0; i < MIN(pool_workers(pool), LANES_MAX); i++)
        if (!add_lane(decoder, arena, err)) return NULL;
    return decoder;
}

size_t records_prepare(RecordDecoder *decoder, const Record *records, size_t count, Error *err) {
    Schemas *keys = decoder->key_schemas, *values = decoder->value_schemas;
    if (!values->registry && !(keys && keys->registry)) return count;
    if (keys) schemas_forget_unknown(keys);
    schemas_forget_unknown(values);
    for (size_t i = 0; i < count; i++)
        if ((keys && !schemas_prepare(keys, records[i].key, err)) ||
            !schemas_prepare(values, records[i].value, err))
            return i;
    return count;
}

bool records_retry(RecordDecoder *decoder, Error *err) {
    return (!decoder->key_schemas || schemas_retry(decoder->key_schemas, err)) &&
           schemas_retry(decoder->value_schemas, err);
}

bool records_need_headers(const RecordDecoder *decoder) { return decoder->needs_headers; }

void records_track(RecordDecoder *decoder, Tracker *tracker) {
    if (decoder->time.column >= 0) decoder->tracker = tracker;
}

const char *record_obstacle(const Record *record, Arena *arena) {
    return arena_printf(arena, "record %d:%" PRId64, record->partition, record->offset);
}

static void set_null(const DecoderSpec *spec, Batch *rows) {
    for (size_t i = 0; i < spec->columns.len; i++)
        rows->columns[spec->columns.items[i].position].nulls[rows->len] = true;
}

static bool decode_key(const RecordDecoder *decoder, Decoder *format, Bytes key, Batch *rows,
                       Arena *arena, Error *err) {
    if (!key.ptr) {
        set_null(&decoder->key, rows);
        return !decoder->source->upsert ||
               error_set(err, SQLSTATE_NOT_NULL_VIOLATION, "the record has no key");
    }
    if (format->decode(format, key, rows->columns, rows->len, arena, err)) return true;
    return decoder_blame_key(err);
}

static bool decode_change(Debezium *debezium, const Record *record, Batch *rows, Vec *events,
                          Arena *arena, Error *err) {
    ChangeEvent event;
    if (!debezium_decode(debezium, record->key, record->value, rows->columns, rows->len, arena,
                         &event, err))
        return false;
    events->values[rows->len].bytes = change_event_encode(&event, arena);
    return true;
}

/* Fills the row after the batch's last. */
static bool decode_record(const RecordDecoder *decoder, const Lane *lane, const Record *record,
                          Batch *rows, Vec *events, Arena *arena, Error *err) {
    size_t row = rows->len;
    if (MAX(record->key.len, record->value.len) > VALUE_MAX_BYTES)
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the record is larger than %zu MB",
                         VALUE_MAX_BYTES / MB);
    if (lane->key && !decode_key(decoder, lane->key, record->key, rows, arena, err)) return false;
    if (lane->debezium) {
        if (!decode_change(lane->debezium, record, rows, events, arena, err)) return false;
    } else if (record->value.ptr) {
        if (!lane->value->decode(lane->value, record->value, rows->columns, row, arena, err))
            return false;
    } else if (decoder->source->upsert) {
        set_null(&decoder->value, rows);
        rows->weights[row] = -1;
    } else {
        return error_set(err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "the record has no value, which only ENVELOPE UPSERT reads as a delete");
    }
    for (size_t i = 0; i < decoder->included.len; i++) {
        const Included *included = &decoder->included.items[i];
        Vec *vec = &rows->columns[included->position];
        vec->nulls[row] = !record->value.ptr;
        if (!vec->nulls[row] &&
            !included->fill(included, record, arena, &vec->values[row], &vec->nulls[row], err))
            return false;
    }
    return !decoder->tracker || !rows->columns[decoder->time.column].nulls[row] ||
           error_set(err, SQLSTATE_NOT_NULL_VIOLATION, "the event time, \"%s\", is null",
                     decoder->source->columns.items[decoder->time.column].name);
}

static int64_t time_of_row(const RecordDecoder *decoder, const Batch *rows, size_t row) {
    return event_time_read(&decoder->time, rows->columns[decoder->time.column].values[row]);
}

/* False if it makes a dead letter of the record. */
static bool admit(Slice *slice, const Record *record, int64_t at, Arena *arena) {
    if (time_gate_admits(slice->gate, at)) return true;
    ++*(at < slice->gate.watermark ? &slice->late : &slice->future);
    list_push(arena, &slice->failures,
              (DeadLetter){record, time_gate_reason(slice->gate, at),
                           time_gate_error(slice->gate, at, arena)});
    return false;
}

static void decode_slice(const RecordDecoder *decoder, const Lane *lane, Slice *slice,
                         Arena *arena) {
    Batch rows = slice->rows;
    Error err;
    size_t done = 0;
    if (lane->debezium) slice->events = vec_new(arena, type_of(TYPE_BYTEA), slice->count);
    for (; done < slice->count; done++) {
        const Record *record = &slice->records[done];
        if (decode_record(decoder, lane, record, &rows, &slice->events, arena, &err)) {
            rows.len += !decoder->tracker ||
                        admit(slice, record, time_of_row(decoder, &rows, rows.len), arena);
        } else if (decoder->stops &&
                   !source_may_skip(decoder->source, record_obstacle(record, arena))) {
            slice->stop = arena_memdup(arena, &err, sizeof err);
            break;
        } else {
            list_push(arena, &slice->failures,
                      (DeadLetter){record, REASON_DECODE, arena_strdup(arena, err.message)});
        }
    }
    slice->rows = rows;
    if (lane->debezium) {
        slice->rows = (Batch){rows.len, 1, &slice->events, rows.weights};
        batch_add_columns(arena, &slice->rows, &rows);
    }
    slice->done = done;
}

static void run_lane(void *arg, size_t lane) {
    const Work *work = arg;
    for (size_t i = lane; i < work->slice_count; i += work->lane_count)
        decode_slice(work->decoder, &work->decoder->lanes.items[lane], &work->slices[i],
                     work->arenas[lane]);
}

Batch record_dead_letter(const Object *source, const Record *record, const char *error,
                         Arena *arena) {
    DeadLetter letter = {record, REASON_DECODE, arena_strdup(arena, error)};
    return dead_letter_rows(source, &letter, 1, wall_timestamp(), arena);
}

/* Each record is either the next failure or the next row. */
static void track_slice(const RecordDecoder *decoder, const Slice *slice, int64_t now) {
    size_t row = 0, failure = 0;
    for (const Record *record = slice->records; record < slice->records + slice->done; record++) {
        bool failed =
            failure < slice->failures.len && slice->failures.items[failure].record == record;
        failure += failed;
        tracker_hear(decoder->tracker, record->partition,
                     failed ? NO_EVENT_TIME : time_of_row(decoder, &slice->rows, row++), now);
    }
    decoder->tracker->late += slice->late;
    decoder->tracker->future += slice->future;
}

static void release_arena(void *arena) { arena_release(arena); }

static Work plan_work(const RecordDecoder *decoder, const Record *records, size_t count,
                      Arena *arena) {
    const TypeList *types = &decoder->source->layout.types;
    Work work = {decoder, .slice_count = (count + BATCH_ROWS - 1) / BATCH_ROWS};
    work.slices = ARENA_ARRAY(arena, Slice, work.slice_count);
    for (size_t i = 0; i < work.slice_count; i++) {
        Slice *slice = &work.slices[i];
        slice->records = records + i * BATCH_ROWS;
        slice->count = MIN(count - i * BATCH_ROWS, (size_t)BATCH_ROWS);
        slice->rows = batch_new(arena, types->items, types->len, slice->count);
    }
    work.lane_count = MIN(decoder->lanes.len, (work.slice_count + 1) / 2);
    work.arenas = ARENA_ARRAY(arena, Arena *, work.lane_count);
    for (size_t i = 0; i < work.lane_count; i++) {
        work.arenas[i] = i ? ARENA_NEW(arena, Arena) : arena;
        if (i) arena_defer(arena, release_arena, work.arenas[i]);
    }
    return work;
}

size_t records_decode(RecordDecoder *decoder, const Record *records, size_t count,
                      Delivery *delivery, Error *err) {
    Arena *arena = &delivery->arena;
    int64_t now = wall_timestamp();
    Work work = plan_work(decoder, records, count, arena);
    for (size_t i = 0; decoder->tracker && i < work.slice_count; i++)
        work.slices[i].gate = time_gate(&decoder->time, decoder->tracker->watermark, now);
    pool_run(decoder->pool, work.lane_count, run_lane, &work);
    for (const Slice *slice = work.slices; slice < work.slices + work.slice_count; slice++) {
        if (decoder->tracker) track_slice(decoder, slice, now);
        if (slice->rows.len)
            list_push(arena, &delivery->parts, (DeliveryPart){decoder->source->id, slice->rows});
        if (slice->failures.len)
            list_push(arena, &delivery->dead_letters,
                      dead_letter_rows(decoder->source, slice->failures.items, slice->failures.len,
                                       now, arena));
        if (!slice->stop) continue;
        const Record *record = &slice->records[slice->done];
        error_fill(err, slice->stop->sqlstate,
                   "could not decode the record at offset %" PRId64 " of partition %d: %s",
                   record->offset, record->partition, slice->stop->message);
        error_hint(err, "ALTER SOURCE ... SKIP moves it to dead_letters.");
        return (size_t)(record - records);
    }
    return count;
}
