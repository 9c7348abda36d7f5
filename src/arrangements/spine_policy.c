#include "arrangements/spine_policy.h"

enum {
    MERGE_WAYS = 4,
    UNREAD_MERGE_WAYS = 8,
    WRITTEN_PER_PROBE = 256, /* With more bytes than this, a spine counts as unread. */
    MERGED_PER_PROBE = 4,    /* Merging so many bytes costs as much as one probe of one run. */
    RUN_OVERHEAD = 128,      /* Makes all tiny runs count as similar. */
    IDLE_RUNS_MAX = 32, /* Erratic sizes can leave any number of runs with no similar neighbours. */
    CROWDED_RUNS = 64,  /* The merger is behind: the writer merges, which slows it down. */
    JOURNAL_PARTS = 8, /* A journal forgets whole runs, so none may be more than this part of it, */
    JOURNAL_RUNS = 4,  /* and it has this many times as many. */
};

uint64_t *spine_find_merging(const Spine *spine, const Run *run) {
    for (size_t i = 0; i < spine->merging.len; i++)
        if (spine->merging.items[i] == run->identity) return &spine->merging.items[i];
    return NULL;
}

/* True when much of what the runs hold would cancel, or when probing them one by one has cost
 * what merging them would. Removals in the oldest run have nothing left to cancel. */
bool spine_all_are_due(const Spine *spine) {
    RunIndex totals = run_list_totals(spine->runs);
    return !spine->merging.len && spine->runs->len > 1 &&
           ((totals.negatives - spine->runs->runs[0]->index->negatives) * 4 > totals.entries ||
            spine->wasted > totals.bytes / MERGED_PER_PROBE);
}

bool spine_purge_is_due(const Spine *spine) {
    const Forgetting *forgetting = &spine->forgetting;
    if (!forgetting->has_moved || spine->merging.len || spine->kind == SPINE_JOURNAL) return false;
    return run_list_totals(spine->runs).bytes >= 2 * forgetting->kept_bytes ||
           horizon_has_passed(&forgetting->horizon, buf_bytes(&forgetting->kept_median));
}

bool spine_forgets_runs(const Spine *spine) {
    return spine->kind == SPINE_JOURNAL && spine->forgetting.bound.len;
}

static size_t run_limit(const Spine *spine, size_t usual) {
    return spine_forgets_runs(spine) ? usual * JOURNAL_RUNS : usual;
}

static size_t largest_merge(const Spine *spine) {
    if (!spine_forgets_runs(spine)) return SIZE_MAX;
    return MAX(run_list_totals(spine->runs).bytes / JOURNAL_PARTS, INLINE_MERGE_BYTES);
}

/* Neighbours are due when there are enough and none dominates, so each entry is rewritten a
 * logarithmic number of times. The smallest are due when there are too many. */
size_t spine_choose_runs(const Spine *spine, size_t *first) {
    Run *const *runs = spine->runs->runs;
    bool unread = spine->counts_probes && spine->probes * WRITTEN_PER_PROBE < spine->written;
    size_t ways = unread ? UNREAD_MERGE_WAYS : MERGE_WAYS;
    *first = 0;
    if (spine_all_are_due(spine) || spine_purge_is_due(spine)) return spine->runs->len;
    size_t smallest = SIZE_MAX, limit = largest_merge(spine);
    for (size_t end = spine->runs->len; end >= MERGE_WAYS; end--) {
        size_t total = 0, largest = 0;
        for (size_t i = end; i-- && !spine_find_merging(spine, runs[i]);) {
            size_t bytes = runs[i]->index->bytes + RUN_OVERHEAD;
            total += bytes;
            largest = MAX(largest, bytes);
            if (end - i < MERGE_WAYS) continue;
            bool is_due = largest * (ways - 1) <= total && total <= limit;
            if (is_due || total < smallest) *first = i;
            if (is_due) return end - i;
            smallest = MIN(smallest, total);
        }
    }
    bool too_many = spine->runs->len - spine->merging.len > run_limit(spine, IDLE_RUNS_MAX);
    return too_many && smallest < SIZE_MAX ? MERGE_WAYS : 0;
}

bool spine_is_crowded(const Spine *spine) {
    return spine->runs->len > run_limit(spine, CROWDED_RUNS);
}
