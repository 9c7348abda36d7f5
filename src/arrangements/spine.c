#include "arrangements/spine.h"

#include "arrangements/cursor.h"
#include "arrangements/run_writer.h"
#include "arrangements/spine_policy.h"
#include "base/log.h"

#define RETRY_AFTER_NS (10 * NS_PER_SECOND)

enum { TIME_SAMPLES = 64 };

typedef struct Merge {
    Spine *spine;
    uint64_t first; /* The identity of the first of `count` runs. */
    size_t count, bytes;
    RunList *inputs; /* Only once it starts: a waiting merge must not keep stored runs in memory. */
    bool is_oldest, is_purge;
    Horizon horizon;
    Buf bound;
} Merge;

typedef struct Samples {
    Bytes values[TIME_SAMPLES];
    size_t len;
} Samples;

Spine *spine_new(SpineKind kind, Merger *merger) {
    Spine *spine = mem_alloc(sizeof *spine);
    *spine = (Spine){.references = 1, .kind = kind, .merger = merger};
    return spine;
}

Spine *spine_retain(Spine *spine) {
    spine->references++;
    return spine;
}

void spine_release(Spine *spine) {
    if (!spine || --spine->references) return;
    run_list_release(spine->runs);
    list_free(&spine->merging);
    buf_free(&spine->forgetting.bound);
    buf_free(&spine->forgetting.kept_median);
    free(spine);
}

SpineKind spine_kind(const Spine *spine) { return spine->kind; }

RunList *spine_snapshot(Spine *spine) {
    mutex_lock(&spine->mutex);
    RunList *runs = run_list_retain(spine->runs);
    mutex_unlock(&spine->mutex);
    return runs;
}

RunIndex spine_totals(Spine *spine) {
    RunList *runs = spine_snapshot(spine);
    RunIndex totals = run_list_totals(runs);
    run_list_release(runs);
    return totals;
}

void spine_push(Spine *spine, RunList *runs) {
    if (!runs) return;
    mutex_lock(&spine->mutex);
    run_list_append(&spine->runs, run_list_retain(runs));
    spine->written += run_list_totals(runs).bytes;
    spine->wasted = 0;
    mutex_unlock(&spine->mutex);
}

/* Puts `run`, if any, in place of `count` runs from `first` on. Returns the old list, to release
 * once the mutex is free. */
static RunList *splice(Spine *spine, uint64_t first, size_t count, Run *run) {
    RunList *old = spine->runs;
    size_t len = 0;
    Run **runs = mem_alloc(run_list_len(old) * sizeof(Run *));
    for (size_t i = 0; i < run_list_len(old); i++) {
        if (old->runs[i]->identity != first) {
            runs[len++] = old->runs[i];
            continue;
        }
        if (run) runs[len++] = run;
        i += count - 1;
    }
    spine->runs = run_list_new(runs, len);
    free(runs);
    return old;
}

void spine_adopt(Spine *spine, Run *twin) {
    mutex_lock(&spine->mutex);
    RunList *old = splice(spine, twin->identity, 1, twin);
    mutex_unlock(&spine->mutex);
    run_list_release(old);
}

static bool claim_merge(Spine *spine, Merge *merge, bool *crowded) {
    size_t first = 0, count = 0;
    mutex_lock(&spine->mutex);
    if (spine->runs && (!spine->retry_at || clock_monotonic_ns() > spine->retry_at))
        count = spine_choose_runs(spine, &first);
    if (count) {
        Run *const *runs = spine->runs->runs + first;
        *merge = (Merge){spine, runs[0]->identity, count, .is_oldest = !first};
        *crowded = spine_is_crowded(spine);
        merge->is_purge =
            horizon_move(&merge->horizon, &merge->bound, &spine->forgetting.horizon) &&
            count == spine->runs->len;
        spine->forgetting.has_moved &= !merge->is_purge;
        for (size_t i = 0; i < count; i++) {
            list_push(NULL, &spine->merging, runs[i]->identity);
            merge->bytes += runs[i]->index->bytes;
        }
    }
    mutex_unlock(&spine->mutex);
    return count;
}

/* A journal only grows, and nothing else stops that from outrunning the checkpoints. */
static bool must_spill(const Spine *spine) {
    return spine->kind == SPINE_JOURNAL && merger_is_short_of_memory(spine->merger);
}

static size_t keep_what_matters(const Merge *merge, bool drops_deletions, Entry *entries,
                                size_t len) {
    size_t kept = 0;
    for (size_t i = 0; i < len; i++) {
        entries[kept] = entries[i];
        kept += !(drops_deletions && entries[i].weight < 0) &&
                !horizon_covers(&merge->horizon, entries[i].ptr);
    }
    return kept;
}

static bool merge_runs(const Merge *merge, const _Atomic bool *stop, Run **merged,
                       Samples *samples) {
    Error err = {0};
    RunIndex totals = run_list_totals(merge->inputs);
    size_t most_in_memory = must_spill(merge->spine)
                                ? INLINE_MERGE_BYTES
                                : merger_largest_in_memory(merge->spine->merger);
    Store *store = totals.bytes > most_in_memory ? merger_store(merge->spine->merger) : NULL;
    RunWriter writer = run_writer_begin(totals.keys, store, &err);
    Cursor cursor = {.latest = merge->spine->kind == SPINE_LATEST};
    bool drops_deletions = cursor.latest && merge->is_oldest;
    cursor_open(&cursor, merge->inputs, NULL, &err);
    cursor_scan(&cursor, (Bytes){0});
    uint64_t stride = totals.entries / TIME_SAMPLES + 1,
             next_sample = merge->is_purge ? 0 : UINT64_MAX;
    Entry entries[WRITE_GROUP];
    for (size_t len; !writer.failed && (len = cursor_take(&cursor, entries, WRITE_GROUP));) {
        if (stop && atomic_load_explicit(stop, memory_order_relaxed)) writer.failed = true;
        if (drops_deletions || merge->horizon.bound.len)
            len = keep_what_matters(merge, drops_deletions, entries, len);
        for (uint64_t first = writer.index.entries; next_sample < first + len;
             next_sample += stride)
            samples->values[samples->len++] =
                horizon_value(&merge->horizon, entries[next_sample - first].ptr);
        run_writer_add(&writer, entries, len);
    }
    cursor_close(&cursor);
    writer.failed |= is_damaged(&err);
    bool ok = run_writer_finish(&writer, merged);
    if (is_damaged(&err))
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("merge_failed", .error = &err),
                  "could not merge runs: %s", err.message);
    return ok;
}

static int compare_samples(const void *a, const void *b) {
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

static void note_purge(Forgetting *forgetting, const Run *kept, Samples *samples) {
    forgetting->kept_bytes = kept ? kept->index->bytes : 0;
    forgetting->kept_median.len = 0;
    qsort(samples->values, samples->len, sizeof(Bytes), compare_samples);
    if (kept) buf_add(&forgetting->kept_median, samples->values[samples->len / 2]);
}

/* False if the spine was cleared meanwhile. */
static bool take_inputs(Merge *merge) {
    Spine *spine = merge->spine;
    mutex_lock(&spine->mutex);
    for (size_t i = 0; !merge->inputs && i < run_list_len(spine->runs); i++)
        if (spine->runs->runs[i]->identity == merge->first)
            merge->inputs = run_list_new(spine->runs->runs + i, merge->count);
    mutex_unlock(&spine->mutex);
    return merge->inputs;
}

static void run_merge(Merge *merge, const _Atomic bool *stop) {
    Spine *spine = merge->spine;
    if (!take_inputs(merge)) {
        buf_free(&merge->bound);
        return;
    }
    Run *merged;
    Samples samples;
    samples.len = 0;
    bool ok = merge_runs(merge, stop, &merged, &samples);
    mutex_lock(&spine->mutex);
    if (ok && merge->is_purge) note_purge(&spine->forgetting, merged, &samples);
    RunList *old = ok ? splice(spine, merge->first, merge->count, merged) : NULL;
    spine->retry_at = ok ? 0 : clock_monotonic_ns() + RETRY_AFTER_NS;
    for (size_t i = 0; i < merge->inputs->len; i++) {
        uint64_t *mark = spine_find_merging(spine, merge->inputs->runs[i]);
        *mark = spine->merging.items[--spine->merging.len];
    }
    mutex_unlock(&spine->mutex);
    run_list_release(old);
    run_release(merged);
    run_list_release(merge->inputs);
    buf_free(&merge->bound);
}

static void merge_in_background(void *arg, const _Atomic bool *stop) {
    Merge *merge = arg;
    run_merge(merge, stop);
    if (!*stop) spine_tidy(merge->spine);
    spine_release(merge->spine);
    free(merge);
}

/* If the store refuses a run it stays in memory, and a checkpoint reports the trouble. */
static void spill(Spine *spine) {
    RunList *runs = spine_snapshot(spine);
    for (size_t i = 0; i < run_list_len(runs); i++) {
        Run *run = runs->runs[i], *twin;
        Error err;
        if (run->store || run->index->bytes < INLINE_MERGE_BYTES) continue;
        if (!runs_store(merger_store(spine->merger), &run, 1, &twin, &err)) break;
        spine_adopt(spine, twin);
        run_release(twin);
    }
    run_list_release(runs);
}

void spine_tidy(Spine *spine) {
    Merge merge;
    bool crowded;
    while (claim_merge(spine, &merge, &crowded)) {
        if (!spine->merger || merge.bytes <= (crowded ? merger_largest_in_memory(spine->merger)
                                                      : INLINE_MERGE_BYTES)) {
            run_merge(&merge, NULL);
            continue;
        }
        spine_retain(spine);
        merger_submit(spine->merger, merge.bytes, merge_in_background,
                      memcpy(mem_alloc(sizeof merge), &merge, sizeof merge));
    }
    if (must_spill(spine)) spill(spine);
}

/* Leaves out the runs at the start that hold nothing after the horizon. Returns the old list. */
static RunList *drop_passed_runs(Spine *spine) {
    RunList *old = spine->runs;
    size_t gone = 0;
    for (; gone < run_list_len(old) && !spine_find_merging(spine, old->runs[gone]); gone++) {
        const RunIndex *index = old->runs[gone]->index;
        if (!horizon_covers(&spine->forgetting.horizon, run_fence(index, index->blocks + 1).ptr))
            break;
    }
    if (!gone) return NULL;
    spine->runs = run_list_new(old->runs + gone, old->len - gone);
    return old;
}

void spine_forget(Spine *spine, const Horizon *horizon) {
    Forgetting *forgetting = &spine->forgetting;
    mutex_lock(&spine->mutex);
    forgetting->has_moved |= horizon_move(&forgetting->horizon, &forgetting->bound, horizon);
    RunList *old = spine_forgets_runs(spine) ? drop_passed_runs(spine) : NULL;
    bool due = spine->runs && spine_purge_is_due(spine);
    mutex_unlock(&spine->mutex);
    run_list_release(old);
    if (due) spine_tidy(spine);
}

void spine_clear(Spine *spine) {
    mutex_lock(&spine->mutex);
    RunList *old = spine->runs;
    spine->runs = NULL;
    mutex_unlock(&spine->mutex);
    run_list_release(old);
}

void spine_count_probes(Spine *spine, uint64_t probes) {
    mutex_lock(&spine->mutex);
    spine->counts_probes = true;
    spine->probes += probes;
    if (spine->runs) spine->wasted += probes * (spine->runs->len - 1);
    bool due = probes && spine->runs && spine_all_are_due(spine);
    mutex_unlock(&spine->mutex);
    if (due) spine_tidy(spine);
}
