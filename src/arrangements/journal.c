#include "arrangements/journal.h"

#include "arrangements/cursor.h"

enum { PLACE_BYTES = 4 };

static Buf put_tick(Arena *arena, int64_t tick) {
    Buf key = {.arena = arena};
    key_put(&key, type_of(TYPE_INT8), (SortKey){0}, &(Datum){.i = tick});
    buf_reserve(&key, PLACE_BYTES + ENCODING_SLACK);
    return key;
}

Bytes tick_key(Arena *arena, int64_t tick) {
    Buf key = put_tick(arena, tick);
    return buf_bytes(&key);
}

Bytes journal_key(Arena *arena, int64_t tick, uint32_t place) {
    Buf key = put_tick(arena, tick);
    buf_put_be(&key, place, PLACE_BYTES);
    return buf_bytes(&key);
}

Entry journal_entry(Arena *arena, int64_t tick, uint32_t place, Bytes value) {
    return entry_new(arena, journal_key(arena, tick, place), value, 1);
}

int64_t journal_tick(const Entry *entry) {
    const uint8_t *at = entry->ptr;
    Datum tick;
    bool is_null;
    key_read(&at, 1, (SortKey){0}, NULL, &(Vec){type_of(TYPE_INT8), &tick, &is_null});
    return tick.i;
}

uint32_t journal_place(const Entry *entry) {
    Reader in = reader_of(bytes_of(entry->ptr + entry->key_len - PLACE_BYTES, PLACE_BYTES));
    return (uint32_t)reader_be(&in, PLACE_BYTES);
}

void journal_forget(Spine *spine, int64_t before_tick) {
    Arena arena = {0};
    spine_forget(spine, &(Horizon){.bound = tick_key(&arena, before_tick)});
    arena_release(&arena);
}

int64_t journal_first_tick(Spine *spine, int64_t from) {
    Arena arena = {0};
    Cursor cursor = {0};
    Error damage = {0}; /* Whoever reads the entries reports it. */
    Entry first;
    RunList *runs = spine_snapshot(spine);
    cursor_open(&cursor, runs, NULL, &damage);
    cursor_scan(&cursor, tick_key(&arena, from));
    int64_t tick = cursor_next(&cursor, &first) ? journal_tick(&first) : INT64_MAX;
    cursor_close(&cursor);
    run_list_release(runs);
    arena_release(&arena);
    return tick;
}
