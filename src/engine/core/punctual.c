#include "engine/core/punctual.h"

#include "arrangements/cursor.h"
#include "formats/json_encoder.h"
#include "sources/dead_letter.h"
#include "sources/event_time.h"

typedef struct Sieve {
    Relation *table, *dead_letters;
    EventTime time;
    TimeGate gate;
    int64_t now;
    int64_t greatest; /* Of the times that are admitted. */
    bool rejects;
    Arena arena; /* For one batch. */
    Error damage;
} Sieve;

typedef void Pass(Sieve *sieve, const Entry *entries, const Datum *times, size_t len);

static void run_pass(Sieve *sieve, RunList *rows, Pass *pass) {
    const Layout *layout = &sieve->table->object->layout;
    Cursor cursor = {0};
    Entry entries[BATCH_ROWS];
    cursor_open(&cursor, rows, NULL, &sieve->damage);
    cursor_scan(&cursor, (Bytes){0});
    for (size_t len; (len = cursor_take(&cursor, entries, BATCH_ROWS));) {
        Batch times = layout_decode(layout, entries, len, &sieve->time.column, 1, &sieve->arena);
        pass(sieve, entries, times.columns->values, len);
        arena_reset(&sieve->arena);
    }
    cursor_close(&cursor);
}

static void survey(Sieve *sieve, const Entry *entries, const Datum *times, size_t len) {
    for (size_t i = 0; i < len; i++) {
        int64_t at = event_time_read(&sieve->time, times[i]);
        if (time_gate_admits(sieve->gate, at))
            sieve->greatest = MAX(sieve->greatest, at);
        else
            sieve->rejects = true;
    }
}

static JsonEncoder *open_encoder(const Object *table, Arena *arena) {
    JsonColumn *columns = ARENA_ARRAY(arena, JsonColumn, table->columns.len);
    for (size_t c = 0; c < table->columns.len; c++)
        columns[c] = (JsonColumn){table->columns.items[c].name, (int)c};
    return json_encoder_open(columns, table->columns.len, arena);
}

/* A row that to_jsonb refuses is written as error messages write it. */
static Bytes row_text(JsonEncoder *encoder, const Batch *rows, size_t row, Arena *arena) {
    Buf text = {.arena = arena};
    Error ignored;
    if (!json_encode_row(encoder, rows, row, &text, &ignored)) {
        text.len = 0;
        batch_print_row(rows, row, &(TextStyle){0}, &text);
    }
    return buf_bytes(&text);
}

static void reject(Sieve *sieve, const Entry *entries, size_t len) {
    Arena *arena = &sieve->arena;
    const Object *table = sieve->table->object;
    Batch rows = layout_decode(&table->layout, entries, len, NULL, table->columns.len, arena);
    JsonEncoder *encoder = open_encoder(table, arena);
    Record *records = ARENA_ARRAY(arena, Record, len);
    DeadLetter *letters = ARENA_ARRAY(arena, DeadLetter, len);
    for (size_t i = 0; i < len; i++) {
        int64_t at = event_time_read(&sieve->time, rows.columns[sieve->time.column].values[i]);
        records[i] = (Record){.value = row_text(encoder, &rows, i, arena), .partition = -1};
        letters[i] = (DeadLetter){&records[i], time_gate_reason(sieve->gate, at),
                                  time_gate_error(sieve->gate, at, arena)};
    }
    Batch rejected = dead_letter_rows(table, letters, len, sieve->now, arena);
    rejected.weights = rows.weights;
    sieve->table->oldest_letter = MIN(sieve->table->oldest_letter, sieve->now);
    builder_add_batch(&sieve->dead_letters->builder, &sieve->dead_letters->object->layout,
                      &rejected);
}

static void divide(Sieve *sieve, const Entry *entries, const Datum *times, size_t len) {
    LIST(Entry) rejected = {0};
    for (size_t i = 0; i < len; i++) {
        if (time_gate_admits(sieve->gate, event_time_read(&sieve->time, times[i])))
            builder_add(&sieve->table->builder, &entries[i], entries[i].weight);
        else
            list_push(&sieve->arena, &rejected, entries[i]);
    }
    if (rejected.len) reject(sieve, rejected.items, rejected.len);
}

bool punctual_absorb(Relation *table, RunList *rows, Relation *dead_letters, int64_t stamp) {
    Sieve sieve = {table, dead_letters, event_time_of(table->object),
                   .now = timestamp_from_unix_us(stamp * US_PER_MS), .greatest = NO_EVENT_TIME};
    size_t column = (size_t)sieve.time.column;
    sieve.gate = time_gate(&sieve.time, table->floors[column], sieve.now);
    run_pass(&sieve, rows, survey);
    if (sieve.rejects)
        run_pass(&sieve, rows, divide);
    else
        run_list_append(&table->change, run_list_retain(rows));
    relation_raise_floor(table, column, event_time_watermark(&sieve.time, sieve.greatest));
    arena_release(&sieve.arena);
    if (is_damaged(&sieve.damage)) relation_suspend(table, &sieve.damage);
    return sieve.rejects;
}
