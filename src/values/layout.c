#include "values/layout.h"

static size_t sorted_count(const Layout *layout) { return layout->key.len + layout->order.len; }

static SortKey sorted_at(const Layout *layout, size_t k) {
    return k < layout->key.len ? layout->key.items[k] : layout->order.items[k - layout->key.len];
}

/* The columns that are stored as exact bytes. */
static IntList exact_columns(const Layout *layout, Arena *arena) {
    bool *in_key = ARENA_ARRAY(arena, bool, layout->types.len);
    for (size_t k = 0; k < sorted_count(layout); k++) {
        int column = sorted_at(layout, k).column;
        in_key[column] = type_has_one_spelling(layout->types.items[column]);
    }
    IntList columns = {arena_alloc(arena, layout->types.len * sizeof(int)), 0, layout->types.len};
    for (size_t c = 0; c < layout->types.len; c++)
        if (!in_key[c]) columns.items[columns.len++] = (int)c;
    return columns;
}

Entry entry_new(Arena *arena, Bytes key, Bytes value, int64_t weight) {
    uint8_t *ptr = arena_alloc(arena, key.len + value.len + ENCODING_SLACK);
    if (key.len) memcpy(ptr, key.ptr, key.len);
    if (value.len) memcpy(ptr + key.len, value.ptr, value.len);
    return (Entry){ptr, (uint32_t)key.len, (uint32_t)(key.len + value.len), weight};
}

static size_t trailing_nulls(const Batch *batch, const IntList *exact, size_t row) {
    size_t kept = exact->len;
    while (kept && batch->columns[exact->items[kept - 1]].nulls[row]) kept--;
    return exact->len - kept;
}

Entry *layout_encode(const Layout *layout, const Batch *batch, Arena *arena) {
    assert(batch->width == layout->types.len);
    size_t len = batch->len, *sizes = ARENA_ARRAY(arena, size_t, len);
    IntList exact = exact_columns(layout, arena);
    Vec *sorted = arena_alloc(arena, sorted_count(layout) * sizeof(Vec));
    for (size_t k = 0; k < sorted_count(layout); k++) {
        SortKey key = sorted_at(layout, k);
        sorted[k] = key_prepare(&batch->columns[key.column], len, key, arena);
        key_bound(&sorted[k], len, sizes);
    }
    for (size_t c = 0; c < exact.len; c++) exact_bound(&batch->columns[exact.items[c]], len, sizes);

    RowBytes rows = row_bytes_new(arena, sizes, len);
    Entry *entries = arena_alloc(arena, len * sizeof(Entry));
    for (size_t k = 0; k < layout->key.len; k++) key_write(&sorted[k], sorted_at(layout, k), &rows);
    for (size_t i = 0; i < len; i++)
        entries[i] = (Entry){rows.starts[i], (uint32_t)(rows.ends[i] - rows.starts[i]), 0,
                             batch->weights[i]};
    for (size_t k = layout->key.len; k < sorted_count(layout); k++)
        key_write(&sorted[k], sorted_at(layout, k), &rows);
    for (size_t c = 0; c < exact.len; c++) exact_write(&batch->columns[exact.items[c]], &rows);
    for (size_t i = 0; i < len; i++)
        entries[i].len =
            (uint32_t)((size_t)(rows.ends[i] - rows.starts[i]) - trailing_nulls(batch, &exact, i));
    return entries;
}

/* Decodes columns in stored order until `missing` of the `wanted` ones have been read. */
static void read_columns(const Layout *layout, const Entry *entries, size_t len, bool *wanted,
                         size_t missing, Arena *arena, Vec *all) {
    const uint8_t **at = arena_alloc(arena, 2 * len * sizeof *at), **ends = at + len;
    for (size_t i = 0; i < len; i++) {
        at[i] = entries[i].ptr;
        ends[i] = entries[i].ptr + entries[i].len;
    }
    for (size_t k = 0; missing && k < sorted_count(layout); k++) {
        SortKey key = sorted_at(layout, k);
        Type type = layout->types.items[key.column];
        if (!wanted[key.column] || !type_has_one_spelling(type)) {
            for (size_t i = 0; i < len; i++) at[i] = key_skip(at[i]);
            continue;
        }
        all[key.column] = vec_new(arena, type, len);
        key_read(at, len, key, arena, &all[key.column]);
        wanted[key.column] = false;
        missing--;
    }
    IntList exact = exact_columns(layout, arena);
    Vec skipped = {0};
    for (size_t c = 0; missing; c++) {
        int column = exact.items[c];
        Vec *vec = wanted[column] ? &all[column] : &skipped;
        if (!vec->values) *vec = vec_new(arena, layout->types.items[column], len);
        vec->type = layout->types.items[column];
        exact_read(at, ends, len, vec);
        missing -= wanted[column];
    }
}

Batch layout_decode(const Layout *layout, const Entry *entries, size_t len, const int *columns,
                    size_t width, Arena *arena) {
    bool *wanted = ARENA_ARRAY(arena, bool, layout->types.len);
    size_t missing = 0;
    for (size_t c = 0; c < width; c++) {
        size_t column = columns ? (size_t)columns[c] : c;
        missing += !wanted[column];
        wanted[column] = true;
    }
    Batch all = {len, width, ARENA_ARRAY(arena, Vec, layout->types.len),
                 arena_alloc(arena, len * sizeof(int64_t))};
    for (size_t i = 0; i < len; i++) all.weights[i] = entries[i].weight;
    if (missing) read_columns(layout, entries, len, wanted, missing, arena, all.columns);
    return columns ? batch_project(arena, &all, columns, width) : all;
}

size_t layout_order_len(const Layout *layout, const Entry *entry) {
    const uint8_t *at = entry->ptr + entry->key_len;
    for (size_t k = 0; k < layout->order.len; k++) at = key_skip(at);
    return (size_t)(at - entry->ptr);
}

Bytes bytes_after_prefix(Arena *arena, Bytes prefix) {
    while (prefix.len && prefix.ptr[prefix.len - 1] == UINT8_MAX) prefix.len--;
    if (!prefix.len) return (Bytes){0};
    uint8_t *after = arena_memdup(arena, prefix.ptr, prefix.len);
    after[prefix.len - 1]++;
    return bytes_of(after, prefix.len);
}
