#include "engine/core/presenter.h"

static void rewind_cursor(Presenter *presenter) {
    cursor_open(&presenter->cursor, presenter->runs, NULL, &presenter->damage);
    cursor_scan(&presenter->cursor, (Bytes){0});
}

static Batch decode(const Layout *layout, const Entry *entries, size_t len, Arena *arena) {
    return layout_decode(layout, entries, len, NULL, layout->types.len, arena);
}

/* The order may be by the weight, which is known only once the change is consolidated. */
static void sort_runs(Presenter *presenter) {
    Layout *sorted = &presenter->sorted;
    if (!sorted->types.len) {
        for (size_t c = 0; c < presenter->layout->types.len; c++)
            list_push(&presenter->arena, &sorted->types, presenter->layout->types.items[c]);
        list_push(&presenter->arena, &sorted->types, type_of(TYPE_INT8));
        sorted->order = presenter->presentation->order;
    }
    SpillQuota quota = SPILL_QUOTA_OF_DISK;
    Builder builder = {presenter->spill, .quota = &quota};
    Arena arena = {0};
    Entry entries[BATCH_ROWS];
    for (size_t len; (len = cursor_take(&presenter->cursor, entries, BATCH_ROWS));
         arena_reset(&arena)) {
        Batch batch = decode(presenter->layout, entries, len, &arena);
        Vec weights = vec_new(&arena, type_of(TYPE_INT8), len);
        for (size_t i = 0; i < len; i++) weights.values[i].i = batch.weights[i];
        batch_add_columns(&arena, &batch, &(Batch){len, 1, &weights});
        builder_add_batch(&builder, sorted, &batch);
        if (!builder_check_spills(&builder, &presenter->damage)) break;
    }
    run_list_release(presenter->runs);
    presenter->runs = builder_finish(&builder);
    rewind_cursor(presenter);
    builder_release(&builder);
    arena_release(&arena);
}

static void advance(Presenter *presenter) {
    if (!cursor_next(&presenter->cursor, &presenter->next)) presenter->next.weight = 0;
}

void presenter_begin(Presenter *presenter, RunList *change) {
    presenter->runs = run_list_retain(change);
    presenter->at_removals = run_list_totals(change).negatives;
    rewind_cursor(presenter);
    if (presenter->presentation->order.len) sort_runs(presenter);
    if (presenter->presentation->key.len) advance(presenter);
}

static bool next_sorted(Presenter *presenter, Arena *arena, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = cursor_take(&presenter->cursor, entries, BATCH_ROWS);
    if (len)
        *out = layout_decode(&presenter->sorted, entries, len, NULL, presenter->layout->types.len,
                             arena);
    return len;
}

static bool next_by_sign(Presenter *presenter, Arena *arena, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = 0;
    while (len < BATCH_ROWS) {
        if (cursor_next(&presenter->cursor, &entries[len])) {
            len += (entries[len].weight < 0) == presenter->at_removals;
            continue;
        }
        if (!presenter->at_removals) break;
        presenter->at_removals = false;
        rewind_cursor(presenter);
    }
    if (len) *out = decode(presenter->layout, entries, len, arena);
    return len;
}

/* The old or the new rows of some keys. Where there is none, another of the key's stands in. */
typedef struct Side {
    Entry rows[BATCH_ROWS];
    bool is_missing[BATCH_ROWS];
} Side;

/* Reads the next key's entries into place `at`, and returns its state. */
static const char *take_key(Presenter *presenter, Side *before, Side *after, size_t at) {
    Entry first = before->rows[at] = after->rows[at] = presenter->next;
    int64_t removed = 0, added = 0;
    do {
        Entry entry = presenter->next;
        (entry.weight < 0 ? before : after)->rows[at] = entry;
        removed = MIN(removed + MAX(-entry.weight, 0), 2);
        added = MIN(added + MAX(entry.weight, 0), 2);
        advance(presenter);
    } while (presenter->next.weight && bytes_equal(entry_key(&presenter->next), entry_key(&first)));
    bool is_violated = removed > 1 || added > 1;
    before->is_missing[at] = is_violated || !removed;
    after->is_missing[at] = is_violated || !added;
    if (is_violated) return "key_violation";
    if (!added) return "delete";
    return !removed && presenter->presentation->shows_before ? "insert" : "upsert";
}

static void add_values(const Presenter *presenter, const Side *side, Arena *arena, Batch *out) {
    SortKeyList key = presenter->presentation->key;
    Batch rows = decode(presenter->layout, side->rows, out->len, arena);
    for (size_t c = 0; c < rows.width; c++) {
        bool is_key = false;
        for (size_t k = 0; k < key.len; k++) is_key |= (size_t)key.items[k].column == c;
        if (is_key) continue;
        for (size_t i = 0; i < out->len; i++) rows.columns[c].nulls[i] |= side->is_missing[i];
        out->columns[out->width++] = rows.columns[c];
    }
}

static bool next_by_key(Presenter *presenter, Arena *arena, Batch *out) {
    if (!presenter->next.weight) return false;
    SortKeyList key = presenter->presentation->key;
    Side before, after;
    const char *states[BATCH_ROWS];
    size_t len = 0;
    for (; len < BATCH_ROWS && presenter->next.weight; len++)
        states[len] = take_key(presenter, &before, &after, len);
    *out = batch_new(arena, NULL, 0, len);
    out->len = len;
    out->columns = ARENA_ARRAY(arena, Vec, 1 + 2 * presenter->layout->types.len);
    Vec state = out->columns[out->width++] = vec_new(arena, type_of(TYPE_TEXT), len);
    for (size_t i = 0; i < len; i++) state.values[i].bytes = bytes_of_str(states[i]);
    for (size_t k = 0; k < key.len; k++)
        out->columns[out->width++] =
            layout_decode(presenter->layout, after.rows, len, &key.items[k].column, 1, arena)
                .columns[0];
    if (presenter->presentation->shows_before) add_values(presenter, &before, arena, out);
    add_values(presenter, &after, arena, out);
    return true;
}

bool presenter_next(Presenter *presenter, Arena *arena, Batch *out) {
    const Presentation *presentation = presenter->presentation;
    if (!presenter->runs) return false;
    if (presentation->key.len     ? next_by_key(presenter, arena, out)
        : presentation->order.len ? next_sorted(presenter, arena, out)
                                  : next_by_sign(presenter, arena, out))
        return true;
    run_list_release(presenter->runs);
    presenter->runs = NULL;
    return false;
}

void presenter_close(Presenter *presenter) {
    cursor_close(&presenter->cursor);
    run_list_release(presenter->runs);
    arena_release(&presenter->arena);
}
