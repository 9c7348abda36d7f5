/* What a window must give: each row's values, straight from the functions' definitions. */
#pragma once

#include "window_rig.h"

typedef struct Sorted {
    Entry entry;
    Row row;
    int64_t group;
} Sorted;

typedef struct Partition {
    const Rig *rig;
    const Sorted *rows;
    int64_t len;
} Partition;

/* Where `other` lies from the place that `bound` names for row `at`. */
static int64_t past_bound(Partition p, FrameUnit unit, FrameBound bound, int64_t at,
                          int64_t other) {
    if (bound.edge == EDGE_UNBOUNDED_PRECEDING) return 1;
    if (bound.edge == EDGE_UNBOUNDED_FOLLOWING) return -1;
    int64_t offset = bound.offset ? bound.offset->value.i : 0;
    if (bound.edge == EDGE_PRECEDING) offset = -offset;
    if (unit == FRAME_ROWS) return other - at - offset;
    int64_t groups = p.rows[other].group - p.rows[at].group;
    int64_t base = p.rows[at].row.cells[ORDER], value = p.rows[other].row.cells[ORDER];
    if (unit == FRAME_GROUPS) return groups - offset;
    if (!offset || base == NIL || value == NIL) return groups;
    return (p.rig->window->order.items[0].descending ? base - value : value - base) - offset;
}

static bool in_frame(Partition p, const Frame *frame, int64_t at, int64_t other) {
    bool is_peer = p.rows[at].group == p.rows[other].group;
    bool excluded[] = {false, at == other, is_peer, is_peer && at != other};
    return !excluded[frame->exclusion] &&
           past_bound(p, frame->unit, frame->start, at, other) >= 0 &&
           past_bound(p, frame->unit, frame->end, at, other) <= 0;
}

static int64_t model_aggregate(Partition p, const WindowCall *call, int64_t at) {
    const char *name = call->func->name;
    int64_t count = 0, sum = 0, least = INT32_MAX, most = NIL, mixed = 0;
    for (int64_t i = 0; i < p.len; i++) {
        const int64_t *cells = p.rows[i].row.cells;
        if ((call->args.len && cells[VALUE] == NIL) ||
            (call->filter != NO_COLUMN && cells[PASSES] != 1) || !in_frame(p, &call->frame, at, i))
            continue;
        count++, sum += cells[VALUE], mixed = mix(mixed, cells[VALUE]);
        least = MIN(least, cells[VALUE]), most = MAX(most, cells[VALUE]);
    }
    if (!strcmp(name, "count")) return count;
    if (!strcmp(name, "digest")) return mixed;
    return !count ? NIL : !strcmp(name, "sum") ? sum : !strcmp(name, "min") ? least : most;
}

/* The frame's nth value, or its last if `n` is 0. */
static int64_t model_nth(Partition p, const WindowCall *call, int64_t at, int64_t n) {
    int64_t last = NIL, seen = 0;
    for (int64_t i = 0; i < p.len; i++) {
        if (!in_frame(p, &call->frame, at, i)) continue;
        last = p.rows[i].row.cells[VALUE];
        if (++seen == n) return last;
    }
    return n ? NIL : last;
}

static int64_t model_tile(int64_t rows, int64_t tiles, int64_t at) {
    int64_t tile = 0;
    for (; at >= 0; tile++) at -= rows / tiles + (tile < rows % tiles);
    return tile;
}

/* False for a fault. */
static bool model_call(Partition p, const WindowCall *call, int64_t at, Datum *out) {
    const int64_t *cells = p.rows[at].row.cells;
    WindowKind kind = call->func->window;
    int64_t n = call->args.len > 1 ? cells[call->args.items[1]] : 1, before = at, through = at;
    while (before && p.rows[before - 1].group == p.rows[at].group) before--;
    while (through < p.len && p.rows[through].group == p.rows[at].group) through++;
    int64_t other = kind == WINDOW_LAG ? at - n : at + n;
    out->i = NIL;
    if (n == NIL) return true;
    switch (kind) {
    case WINDOW_AGGREGATE: out->i = model_aggregate(p, call, at); break;
    case WINDOW_ROW_NUMBER: out->i = at + 1; break;
    case WINDOW_RANK: out->i = before + 1; break;
    case WINDOW_DENSE_RANK: out->i = p.rows[at].group - p.rows[0].group + 1; break;
    case WINDOW_PERCENT_RANK: out->f = (double)before / (double)MAX(p.len - 1, 1); break;
    case WINDOW_CUME_DIST: out->f = (double)through / (double)p.len; break;
    case WINDOW_NTILE:
        if (p.rig->constant > 0) out->i = model_tile(p.len, p.rig->constant, at);
        return p.rig->constant > 0;
    case WINDOW_LAG:
    case WINDOW_LEAD:
        if (call->args.len > 2) out->i = cells[ORDER];
        if (other >= 0 && other < p.len) out->i = p.rows[other].row.cells[VALUE];
        break;
    case WINDOW_FIRST_VALUE:
    case WINDOW_NTH_VALUE: out->i = model_nth(p, call, at, n); return n > 0;
    case WINDOW_LAST_VALUE: out->i = model_nth(p, call, at, 0); break;
    }
    return true;
}

static int compare_sorted(const void *a, const void *b) { return entry_compare(a, b); }

static Sorted *sort_rows(const Rig *rig, Arena *arena) {
    Layout layout = {rig->nodes[1].types, rig->window->partition, rig->window->order};
    Sorted *rows = ARENA_ARRAY(arena, Sorted, rig->count);
    for (size_t i = 0; i < rig->count; i++) {
        Batch batch = batch_of_row(arena, &layout.types, &rig->rows[i], 1);
        rows[i] = (Sorted){*layout_encode(&layout, &batch, arena), rig->rows[i]};
    }
    qsort(rows, rig->count, sizeof *rows, compare_sorted);
    for (size_t i = 1; i < rig->count; i++)
        rows[i].group = rows[i - 1].group + (layout.order.len && rows[i].row.cells[ORDER] !=
                                                                     rows[i - 1].row.cells[ORDER]);
    return rows;
}

/* Subtracts the partition's output from `expected`, and returns how many of its rows fail. */
static int64_t model_partition(Partition p, Arena *arena, Builder *expected) {
    int64_t faults = 0;
    for (int64_t at = 0; at < p.len; at++) {
        Batch batch = batch_of_row(arena, &p.rig->output.types, &p.rows[at].row, -1);
        bool is_sound = true;
        for (size_t c = 0; c < p.rig->window->calls.len; c++) {
            Vec *vec = &batch.columns[WIDTH + c];
            is_sound &= model_call(p, &p.rig->window->calls.items[c], at, vec->values);
            *vec->nulls = vec->values->i == NIL;
        }
        if (is_sound) builder_add_batch(expected, &p.rig->output, &batch);
        faults += !is_sound;
    }
    return faults;
}

static void check_against_model(const Rig *rig) {
    Arena arena = {0};
    Builder builder = {0};
    const Sorted *rows = sort_rows(rig, &arena);
    int64_t faults = 0;
    for (size_t start = 0, end = 0; start < rig->count; start = end) {
        while (end < rig->count &&
               bytes_equal(entry_key(&rows[end].entry), entry_key(&rows[start].entry)))
            end++;
        faults += model_partition((Partition){rig, rows + start, (int64_t)(end - start)}, &arena,
                                  &builder);
    }
    RunList *expected = builder_finish(&builder);
    ck_assert(cancels(rig->emitted, expected));
    ck_assert_int_eq(rig->faults, faults);
    run_list_release(expected);
    builder_release(&builder);
    arena_release(&arena);
}
