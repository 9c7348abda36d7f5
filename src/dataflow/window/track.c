#include "dataflow/window/track.h"

/* Reading on doubles the read-ahead and seeking halves it, so it fits the length of the sweeps. */
enum { LEAST_READ_AHEAD = 8, MOST_READ_AHEAD = 512 };

/* One row's frame can take a track through any number of others. */
enum { ROWS_PER_CANCEL_CHECK = 1 << 16 };

int place_compare(const Place *a, const Place *b) {
    if (!a->entry.ptr || !b->entry.ptr) return !a->entry.ptr - !b->entry.ptr;
    int order = a->entry.ptr == b->entry.ptr ? 0 : entry_compare(&a->entry, &b->entry);
    return order ? order : (a->copy > b->copy) - (a->copy < b->copy);
}

void place_save(const Place *place, Buf *out) {
    buf_put_uint(out, place->entry.ptr ? (uint64_t)place->copy + 1 : 0);
    if (place->entry.ptr) buf_put_bytes(out, entry_bytes(&place->entry));
}

Place place_load(Reader *in, Bytes partition) {
    int64_t number = (int64_t)reader_uint(in);
    if (!number) return (Place){0};
    Bytes bytes = reader_bytes(in);
    return (Place){{bytes.ptr, (uint32_t)partition.len, (uint32_t)bytes.len}, number - 1};
}

void track_open(Track *track, const RunList *older, const RunList *newer, Error *damage) {
    cursor_open(&track->cursor, older, newer, damage);
    track->len = 0;
    track->read_ahead = LEAST_READ_AHEAD;
    arena_reset(&track->arena);
}

void track_close(Track *track) {
    cursor_close(&track->cursor);
    arena_release(&track->arena);
}

static void read_entries(Track *track) {
    arena_reset(&track->arena);
    track->entries = arena_alloc(&track->arena, track->read_ahead * sizeof(Entry));
    track->len = cursor_take(&track->cursor, track->entries, track->read_ahead);
    track->at = 0;
    track->values = (Batch){0};
    track->cache = NULL;
}

static void enter_entry(Track *track) {
    const Entry *entry = &track->entries[track->at];
    bool is_inside = track->at < track->len && bytes_equal(entry_key(entry), track->partition);
    track->row = is_inside ? (Place){*entry} : (Place){0};
}

static bool is_below(const Track *track, size_t at, Bytes target) {
    return bytes_compare(entry_bytes(&track->entries[at]), target) < 0;
}

/* To the first entry that is not below `target`. */
static void find_entry(Track *track, Bytes target) {
    if (track->len && is_below(track, 0, target) && !is_below(track, track->len - 1, target)) {
        while (track->at && !is_below(track, track->at - 1, target)) track->at--;
        while (is_below(track, track->at, target)) track->at++;
        return;
    }
    track->read_ahead = MAX(track->read_ahead / 2, (size_t)LEAST_READ_AHEAD);
    cursor_scan(&track->cursor, target);
    read_entries(track);
}

void track_seek(Track *track, Bytes partition, Place previous) {
    track->partition = partition;
    track->previous = (Place){0};
    find_entry(track, previous.entry.ptr ? entry_bytes(&previous.entry) : partition);
    enter_entry(track);
    if (!previous.entry.ptr || !track_has_row(track)) return;
    track->row.copy = previous.copy;
    track_step(track);
}

static bool starts_group(const Track *track) {
    const Entry *previous = &track->previous.entry;
    return !track_has_row(track) ||
           !bytes_has_prefix(entry_bytes(&track->row.entry),
                             bytes_of(previous->ptr, layout_order_len(track->layout, previous)));
}

void track_step(Track *track) {
    track->previous = track->row;
    if (UNLIKELY(++track->index % ROWS_PER_CANCEL_CHECK == 0) &&
        !cancel_check(track->cancel, track->cursor.damage)) {
        track->row = (Place){0};
        return;
    }
    if (++track->row.copy < track->row.entry.weight) return;
    if (++track->at == track->len) {
        track->read_ahead = MIN(track->read_ahead * 2, (size_t)MOST_READ_AHEAD);
        read_entries(track);
    }
    enter_entry(track);
    track->group += track->counts_groups && starts_group(track);
}

const Batch *track_values(Track *track) {
    if (!track->values.len)
        track->values = layout_decode(track->layout, track->entries, track->len,
                                      track->columns.items, track->columns.len, &track->arena);
    return &track->values;
}

const Datum *track_value(Track *track, size_t slot) {
    const Vec *vec = &track_values(track)->columns[slot];
    return vec->nulls[track->at] ? NULL : &vec->values[track->at];
}
