/* An entry is the partition, the place as key bytes, the sweep's horizon and then its state. */
#include "dataflow/window/bookmarks.h"

/* A change sweeps about twice this many rows more than it must. Stored state depends on it. */
enum { ROWS_PER_BOOKMARK = 16 };

bool place_is_marked(const Place *place) {
    return (bytes_hash(entry_bytes(&place->entry)) + (uint64_t)place->copy) % ROWS_PER_BOOKMARK ==
           0;
}

void bookmarks_open(Bookmarks *bookmarks, Op *op, uint32_t slot) {
    *bookmarks = (Bookmarks){op, op_spine(op, slot), .changes = op_builder(op)};
}

void bookmarks_close(Bookmarks *bookmarks) {
    run_list_release(bookmarks->stored);
    cursor_close(&bookmarks->cursor);
    builder_release(&bookmarks->changes);
    buf_free(&bookmarks->bytes);
}

void bookmarks_begin_step(Bookmarks *bookmarks) {
    bookmarks->stored = spine_snapshot(bookmarks->spine);
    cursor_open(&bookmarks->cursor, bookmarks->stored, NULL, &bookmarks->op->flow->damage);
}

RunList *bookmarks_end_step(Bookmarks *bookmarks) {
    RunList *changes = builder_finish(&bookmarks->changes);
    op_keep(bookmarks->op, bookmarks->spine, changes);
    run_list_release(bookmarks->stored);
    bookmarks->stored = NULL;
    return changes;
}

/* How the place's bookmark starts. Valid until the next call. */
static Bytes prefix_of(Bookmarks *bookmarks, const Place *place) {
    Buf *out = &bookmarks->bytes;
    out->len = 0;
    buf_add(out, entry_key(&place->entry));
    key_put(out, type_of(TYPE_BYTEA), (SortKey){0}, &(Datum){.bytes = entry_value(&place->entry)});
    key_put(out, type_of(TYPE_INT8), (SortKey){0}, &(Datum){.i = place->copy});
    return buf_bytes(out);
}

void bookmarks_add(Bookmarks *bookmarks, const Sweep *sweep, const SweepState *state) {
    Buf *out = &bookmarks->bytes;
    Place horizon = sweep_horizon(sweep);
    if (!horizon.entry.ptr) return;
    prefix_of(bookmarks, &sweep->current->row);
    place_save(&horizon, out);
    buf_put_bytes(out, buf_bytes(&state->identity));
    buf_put_bytes(out, buf_bytes(&state->derived));
    builder_add(&bookmarks->changes, &(Entry){out->data, horizon.entry.key_len, (uint32_t)out->len},
                1);
}

void bookmarks_remove(Bookmarks *bookmarks, const Place *place) {
    Bytes prefix = prefix_of(bookmarks, place);
    Entry entry;
    cursor_find_from(&bookmarks->cursor, entry_key(&place->entry), prefix);
    if (cursor_next(&bookmarks->cursor, &entry) && bytes_has_prefix(entry_bytes(&entry), prefix))
        builder_add(&bookmarks->changes, &entry, -1);
}

Bookmark bookmark_of(const Entry *entry) {
    const uint8_t *rest = key_skip(key_skip(entry->ptr + entry->key_len));
    Bookmark mark = {bytes_of(entry->ptr, (size_t)(rest - entry->ptr))};
    Reader in = reader_of(bytes_of(rest, entry->len - mark.prefix.len));
    mark.horizon = place_load(&in, entry_key(entry));
    mark.identity = reader_bytes(&in);
    mark.derived = reader_bytes(&in);
    return mark;
}

bool bookmarks_find(Bookmarks *bookmarks, const Place *after, const Place *change, Bookmark *out) {
    Bytes partition = entry_key(&change->entry);
    cursor_find_back(&bookmarks->cursor, partition, prefix_of(bookmarks, change));
    Bytes floor = after ? prefix_of(bookmarks, after) : (Bytes){0};
    for (Entry entry; cursor_next(&bookmarks->cursor, &entry);) {
        *out = bookmark_of(&entry);
        if (bytes_compare(out->prefix, floor) <= 0) break;
        if (place_compare(&out->horizon, change) < 0) return true;
    }
    return false;
}
