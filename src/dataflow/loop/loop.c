#include "dataflow/loop/loop.h"

#include "values/encoding_int.h"

void loop_end_run(Loop *loop) {
    run_list_release(loop->feed);
    loop->feed = NULL;
    loop->round = 0;
    loop->wake = NO_ROUND;
    arena_reset(&loop->run);
}

void loop_close(Loop *loop) {
    run_list_release(loop->feed);
    arena_release(&loop->run);
    builder_release(&loop->faults);
}

TypeList types_stamped(Arena *arena, TypeList types) {
    types.cap = types.len;
    list_push(arena, &types, type_of(TYPE_INT8));
    return types;
}

Batch batch_stamped(Arena *arena, const Batch *batch, int64_t value) {
    Vec stamp = vec_repeat(arena, type_of(TYPE_INT8), &(Datum){.i = value}, batch->len);
    Batch stamped = *batch;
    batch_add_columns(arena, &stamped, &(Batch){batch->len, 1, &stamp});
    return stamped;
}

Layout history_layout(Arena *arena, TypeList stamped, SortKeyList key) {
    Layout layout = {.types = stamped, .key = key};
    list_push(arena, &layout.order, (SortKey){.column = (int)stamped.len - 1});
    return layout;
}

int64_t history_round(const Entry *entry) {
    int64_t round;
    int_read(entry_value(entry).ptr, true, &round);
    return round;
}

Layout feed_layout(Arena *arena, TypeList types) {
    Layout layout = {.types = types_stamped(arena, types_stamped(arena, types))};
    for (size_t column = types.len; column < layout.types.len; column++)
        list_push(arena, &layout.key, (SortKey){.column = (int)column});
    return layout;
}

static void put_key(Buf *key, int64_t value) {
    key_put(key, type_of(TYPE_INT8), (SortKey){0}, &(Datum){.i = value});
}

Bytes feed_round_prefix(Arena *arena, int64_t round) {
    Buf key = {.arena = arena};
    put_key(&key, round);
    buf_reserve(&key, ENCODING_SLACK);
    return buf_bytes(&key);
}

void feed_reader_start(FeedReader *reader, Op *op, int variable) {
    reader->reading = op->loop->feed;
    if (!reader->reading) return;
    reader->key.len = 0;
    put_key(&reader->key, op->loop->round);
    put_key(&reader->key, variable);
    buf_reserve(&reader->key, ENCODING_SLACK);
    cursor_open(&reader->cursor, op->loop->feed, NULL, &op->flow->damage);
    cursor_find(&reader->cursor, buf_bytes(&reader->key));
}

OpStatus feed_reader_pull(FeedReader *reader, Op *op, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = reader->reading ? cursor_take(&reader->cursor, entries, BATCH_ROWS) : 0;
    reader->reading = len == BATCH_ROWS;
    if (!len) return OP_DRAINED;
    *out = layout_decode(&reader->layout, entries, len, NULL, op->node->types.len, &op->scratch);
    return OP_BATCH;
}

void feed_reader_close(FeedReader *reader) {
    cursor_close(&reader->cursor);
    buf_free(&reader->key);
}
