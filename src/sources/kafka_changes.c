#include "sources/kafka_changes.h"

#include "arrangements/builder.h"
#include "formats/changes.h"

#include <inttypes.h>

/* What has been read of a tick that has not ended. */
typedef struct OpenTick {
    int64_t messages; /* The writer's own. */
    int64_t records;  /* With the strays among them. */
    Builder held;     /* The rows from earlier calls, */
    BatchList fresh;  /* and those from this one, in its delivery's arena. */
    Arena *strays;    /* Holds `dead_letters`; NULL if there are none. */
    BatchList dead_letters;
} OpenTick;

struct ChangeReader {
    const Object *source;
    KafkaPosition *position;
    DecoderColumn *columns;
    uint64_t writer; /* As in the position, but known from the first message on. */
    OpenTick tick;
};

ChangeReader *change_reader_open(const Object *source, KafkaPosition *position, Store *spill) {
    ChangeReader *reader = mem_alloc(sizeof *reader);
    *reader =
        (ChangeReader){source, position, mem_alloc(source->columns.len * sizeof(DecoderColumn)),
                       position->writer, .tick.held.spill = spill};
    for (size_t i = 0; i < source->columns.len; i++) {
        const Column *column = &source->columns.items[i];
        reader->columns[i] = (DecoderColumn){column->name, column->type, column->not_null, (int)i};
    }
    return reader;
}

static void free_strays(void *arena) {
    if (arena) arena_release(arena);
    free(arena);
}

void change_reader_close(ChangeReader *reader) {
    if (!reader) return;
    builder_release(&reader->tick.held);
    free_strays(reader->tick.strays);
    free(reader->columns);
    free(reader);
}

bool change_reader_is_mid_tick(const ChangeReader *reader) { return reader->tick.messages; }

/* `last` is the tick's last record. */
static void end_tick(ChangeReader *reader, const Record *last, Delivery *delivery) {
    OpenTick *tick = &reader->tick;
    KafkaPosition *position = reader->position;
    Arena *arena = &delivery->arena;
    RunList *runs = builder_finish(&tick->held);
    if (runs) list_push(arena, &delivery->parts, (DeliveryPart){reader->source->id, .runs = runs});
    for (size_t i = 0; i < tick->fresh.len; i++)
        list_push(arena, &delivery->parts,
                  (DeliveryPart){reader->source->id, tick->fresh.items[i]});
    for (size_t i = 0; i < tick->dead_letters.len; i++)
        list_push(arena, &delivery->dead_letters, tick->dead_letters.items[i]);
    if (tick->strays) arena_defer(arena, free_strays, tick->strays);
    kafka_position_advance(position, last, 1);
    position->messages += tick->records - 1;
    position->dead_letters += (int64_t)tick->dead_letters.len;
    position->writer = reader->writer;
    position->sequence += tick->messages;
    *tick = (OpenTick){.held = tick->held};
}

static bool stop_at(const Record *record, const char *hint, Stall *stall) {
    Error cause = stall->error;
    error_fill(&stall->error, cause.sqlstate,
               "could not take changes from the record at offset %" PRId64 ": %s", record->offset,
               cause.message);
    error_hint(&stall->error, "%s", hint);
    stall->is_final = true;
    return false;
}

/* A record that is not the writer's can be left out, and the relation stays whole. */
static bool take_stray(ChangeReader *reader, const Record *record, Stall *stall) {
    const char *obstacle = record_obstacle(record, &stall->arena);
    if (object_option(reader->source, SOURCE_STOP_ON_ERROR) &&
        !source_may_skip(reader->source, obstacle)) {
        list_push(&stall->arena, &stall->obstacles, obstacle);
        return stop_at(record, "ALTER SOURCE ... SKIP moves it to dead_letters.", stall);
    }
    OpenTick *tick = &reader->tick;
    if (!tick->strays) tick->strays = mem_zalloc(sizeof(Arena));
    Record copy = {record_part_copy(tick->strays, record->key),
                   record_part_copy(tick->strays, record->value), record->offset};
    list_push(tick->strays, &tick->dead_letters,
              record_dead_letter(reader->source, &copy, stall->error.message, tick->strays));
    return true;
}

static bool take_message(ChangeReader *reader, const Record *record, const ChangesHeader *header,
                         JsonScan *scan, bool *ends_tick, Stall *stall) {
    int64_t expected = reader->position->sequence + reader->tick.messages;
    if (header->sequence != expected) {
        error_fill(&stall->error, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "it is message %" PRId64 " of its sink, where %" PRId64 " should come",
                   header->sequence, expected);
        return stop_at(record, "Create the sink again, with a new topic, and then the source.",
                       stall);
    }
    Batch rows;
    if (!changes_read_rows(scan, reader->columns, reader->source->columns.len, &rows, ends_tick))
        return stop_at(record, "Create the source again, with the columns of the sink.", stall);
    list_push(scan->arena, &reader->tick.fresh, rows);
    reader->tick.messages++;
    return true;
}

static bool is_the_writers(ChangeReader *reader, JsonScan *scan, ChangesHeader *header) {
    if (!changes_read_header(scan, header))
        return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                         "it was not written by a sink with ENVELOPE CHANGES");
    uint64_t writer = bytes_hash(header->writer);
    if (!reader->position->sequence && !reader->tick.messages) reader->writer = writer;
    return writer == reader->writer ||
           error_set(scan->err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                     "a second sink has written to the topic");
}

bool change_reader_take(ChangeReader *reader, const Record *records, size_t count,
                        Delivery *delivery, Stall *stall) {
    OpenTick *tick = &reader->tick;
    for (const Record *record = records; record < records + count; record++) {
        JsonScan scan = json_scan_of(record->value, &delivery->arena, &stall->error);
        ChangesHeader header;
        bool ends_tick = !tick->messages;
        if (is_the_writers(reader, &scan, &header)
                ? !take_message(reader, record, &header, &scan, &ends_tick, stall)
                : !take_stray(reader, record, stall))
            return false;
        tick->records++;
        if (ends_tick) end_tick(reader, record, delivery);
    }
    for (size_t i = 0; i < tick->fresh.len; i++)
        builder_add_batch(&tick->held, &reader->source->layout, &tick->fresh.items[i]);
    tick->fresh = (BatchList){0};
    return true;
}
