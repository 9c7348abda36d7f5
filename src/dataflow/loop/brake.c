#include "dataflow/loop/brake.h"

#include <inttypes.h>

enum { HISTORY_SLOT, SIZES_SLOT, CUTS_SLOT };

void brake_open(Brake *brake, Op *op) {
    *brake =
        (Brake){op, op_spine(op, HISTORY_SLOT), op_spine(op, SIZES_SLOT), op_spine(op, CUTS_SLOT)};
}

static void release_run(Brake *brake) {
    run_list_release(brake->old_history);
    run_list_release(brake->old_sizes);
    brake->old_history = brake->old_sizes = NULL;
    brake->running = false;
}

void brake_close(Brake *brake) {
    release_run(brake);
    cursor_close(&brake->rows);
    cursor_close(&brake->rounds);
    builder_release(&brake->round_changes);
}

static void add_round(Brake *brake, int64_t round, int64_t weight) {
    Buf key = {.arena = &brake->op->scratch};
    buf_put_be(&key, (uint64_t)round, sizeof round);
    builder_add(&brake->round_changes, &(Entry){key.data, sizeof round, sizeof round}, weight);
}

static int64_t round_of(const Entry *entry) {
    Reader key = reader_of(entry_key(entry));
    return (int64_t)reader_be(&key, sizeof(int64_t));
}

static void next_round(Brake *brake) {
    if (!cursor_next(&brake->rounds, &brake->ahead)) brake->ahead.weight = 0;
}

static void scan_rounds(Brake *brake, const RunList *runs) {
    cursor_open(&brake->rounds, runs, NULL, &brake->op->flow->damage);
    cursor_scan(&brake->rounds, (Bytes){0});
    next_round(brake);
}

void brake_begin(Brake *brake) {
    if (brake->running) return;
    brake->running = true;
    RunList *cuts = spine_snapshot(brake->cuts);
    scan_rounds(brake, cuts);
    brake->old_cut = brake->ahead.weight ? round_of(&brake->ahead) : NO_ROUND;
    run_list_release(cuts);
    brake->cut = NO_ROUND;
    brake->old_history = spine_snapshot(brake->history);
    brake->old_sizes = spine_snapshot(brake->sizes);
    brake->old_total = run_list_totals(brake->old_sizes).weight;
    brake->old_bytes = brake->growth = 0;
    cursor_open(&brake->rows, brake->old_history, NULL, &brake->op->flow->damage);
    scan_rounds(brake, brake->old_sizes);
}

static int64_t old_weight(Brake *brake, const Entry *entry) {
    Entry found;
    cursor_find_from(&brake->rows, entry_key(entry), entry_bytes(entry));
    return cursor_next(&brake->rows, &found) && !entry_compare(&found, entry) ? found.weight : 0;
}

/* The bytes that a change adds to the history. A mutual loop's holds removals too, which count. */
static int64_t growth_from(Brake *brake, const RunList *change) {
    uint64_t growth = 0;
    Cursor cursor = {0};
    cursor_open(&cursor, change, NULL, &brake->op->flow->damage);
    cursor_scan(&cursor, (Bytes){0});
    for (Entry entry; cursor_next(&cursor, &entry);) {
        int64_t copies = entry.weight;
        if (brake->op->node->kind == PLAN_MUTUAL) {
            int64_t before = old_weight(brake, &entry);
            copies = llabs(before + entry.weight) - llabs(before);
        }
        growth += (uint64_t)copies * entry.len;
    }
    cursor_close(&cursor);
    return (int64_t)growth;
}

static int64_t old_bytes_through(Brake *brake, int64_t round) {
    for (; brake->ahead.weight && round_of(&brake->ahead) <= round; next_round(brake))
        brake->old_bytes = weight_add(brake->old_bytes, brake->ahead.weight);
    return brake->old_bytes;
}

static bool passes_limit(Brake *brake, int64_t round, int64_t growth) {
    const LoopPlan *plan = &brake->op->node->loop;
    bool too_late = round >= plan->round_limit;
    if (!round) return false; /* The step runs after the anchor whatever is fed back. */
    if (!too_late && weight_add(brake->old_total, brake->growth) <= plan->byte_limit) return false;
    int64_t earlier = old_bytes_through(brake, round - 1);
    int64_t through = old_bytes_through(brake, round);
    bool has_rows = weight_add(through, growth) != earlier;
    return has_rows && (too_late || weight_add(through, brake->growth) > plan->byte_limit);
}

static RunList *old_rows(Brake *brake, int64_t round, int64_t sign) {
    Bytes prefix = feed_round_prefix(&brake->op->scratch, round);
    Builder builder = op_builder(brake->op);
    cursor_scan(&brake->rows, prefix);
    for (Entry entry; cursor_next(&brake->rows, &entry);) {
        if (!bytes_has_prefix(entry_key(&entry), prefix)) break;
        builder_add(&builder, &entry, sign * entry.weight);
    }
    RunList *rows = builder_finish(&builder);
    builder_release(&builder);
    return rows;
}

void brake_admit(Brake *brake, int64_t round, RunList *change) {
    Op *op = brake->op;
    int64_t growth = growth_from(brake, change);
    brake->growth = weight_add(brake->growth, growth);
    if (growth && op->repeats) add_round(brake, round, growth);
    op_keep(op, brake->history, change);

    bool was_cut = round == brake->old_cut, is_cut = passes_limit(brake, round, growth);
    RunList *feed = was_cut == is_cut ? NULL : old_rows(brake, round, is_cut ? -1 : 1);
    if (is_cut) {
        brake->cut = round;
        run_list_release(change);
    } else {
        run_list_append(&feed, change);
    }
    run_list_release(op->loop->feed);
    op->loop->feed = feed;
    op->loop->round = round;
}

static bool report(Op *op, int64_t cut, int64_t weight, Error *err) {
    const LoopPlan *plan = &op->node->loop;
    bool too_late = cut >= plan->round_limit;
    if (cut == NO_ROUND || (too_late && plan->return_at_limit)) return true;
    Error error;
    if (too_late)
        error_fill(&error, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                   "recursive query exceeded the recursion limit of %" PRId64 " rounds",
                   plan->round_limit);
    else
        error_fill(&error, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                   "recursive query exceeded the size limit of %" PRId64 " MB",
                   plan->byte_limit / (int64_t)MB);
    error_hint(&error, "Check for a cycle in the data, or a missing condition that ends it.");
    Batch no_row = {.len = 1, .weights = &weight};
    return op_fault(op, fault_from_error(&op->scratch, &error), &no_row, 0, err);
}

bool brake_end(Brake *brake, Error *err) {
    release_run(brake);
    op_keep_built(brake->op, brake->sizes, &brake->round_changes);
    if (brake->cut == brake->old_cut) return true;
    if (brake->old_cut != NO_ROUND) add_round(brake, brake->old_cut, -1);
    if (brake->cut != NO_ROUND) add_round(brake, brake->cut, 1);
    op_keep_built(brake->op, brake->cuts, &brake->round_changes);
    return report(brake->op, brake->old_cut, -1, err) && report(brake->op, brake->cut, 1, err);
}
