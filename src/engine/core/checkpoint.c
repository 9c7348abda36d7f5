#include "arrangements/run_writer.h"
#include "base/log.h"
#include "engine/core/core.h"
#include "engine/core/manifest.h"

#define LOG_BYTES_DUE (64 * MB)
#define LOG_BYTES_MAX (4 * LOG_BYTES_DUE)
#define UNSTORED_BYTES_MAX (256 * MB) /* More would absorb longer bursts, at a cost in memory. */
#define HEAP_SLACK_BYTES (192 * MB)
#define REPLAY_NS_DUE NS_PER_SECOND
#define CHORE_INTERVAL_NS (10 * NS_PER_SECOND)

/* A spine as it was when the ticks were paused. */
typedef struct Part {
    Spine *spine;
    RunList *runs;
    SavedSpine *saved;
} Part;

typedef struct Checkpoint {
    Arena arena;
    Manifest manifest;
    LIST(Part) parts;
    PinnedRuns named; /* By the manifest. */
    size_t covered_bytes;
    CheckpointStats stats;
} Checkpoint;

static void unpin(PinnedRuns *pinned) {
    for (size_t i = 0; i < pinned->len; i++) run_release(pinned->items[i]);
    list_free(pinned);
}

static void set_wanted(Checkpointer *checkpointer, bool wanted) {
    mutex_lock(&checkpointer->mutex);
    checkpointer->wanted = wanted;
    if (wanted) cond_wake(&checkpointer->wake);
    mutex_unlock(&checkpointer->mutex);
}

void checkpointer_request(Checkpointer *checkpointer) { set_wanted(checkpointer, true); }

static void list_relation(Checkpoint *checkpoint, Relation *relation) {
    Arena *arena = &checkpoint->arena;
    SavedRelation saved = {relation->object->id,
                           relation->object->version,
                           .born_at = relation->born_at,
                           .since = relation->since,
                           .history_from = relation->history.from,
                           .expired_at = relation->expired_at,
                           .filled_at = relation->filled_at};
    for (size_t c = 0; c < relation->floor_count; c++)
        list_push(arena, &saved.floors, relation->floors[c]);
    if (relation->flow) flow_flush(relation->flow);
    if (relation->suspension)
        saved.suspension = arena_memdup(arena, relation->suspension, sizeof(Error));
    saved.spines.items = ARENA_ARRAY(arena, SavedSpine, relation->state.spines.len);
    for (size_t i = 0; i < relation->state.spines.len; i++) {
        const NamedSpine *named = &relation->state.spines.items[i];
        RunList *runs = spine_snapshot(named->spine);
        if (!runs) continue;
        SavedSpine *spine = &saved.spines.items[saved.spines.len++];
        *spine = (SavedSpine){named->owner, named->slot, spine_kind(named->spine)};
        list_push(arena, &checkpoint->parts, (Part){spine_retain(named->spine), runs, spine});
    }
    list_push(arena, &checkpoint->manifest.relations, saved);
}

static size_t unlisted_bytes(const Checkpoint *checkpoint) {
    size_t all = run_memory_bytes(), listed = 0;
    for (size_t p = 0; p < checkpoint->parts.len; p++) {
        const RunList *runs = checkpoint->parts.items[p].runs;
        for (size_t i = 0; i < runs->len; i++)
            if (!runs->runs[i]->store) listed += runs->runs[i]->index->bytes;
    }
    return all - MIN(all, listed);
}

/* With the ticks paused. */
static bool list_state(Engine *engine, Checkpoint *checkpoint, Error *err) {
    Checkpointer *checkpointer = &engine->checkpointer;
    Manifest *manifest = &checkpoint->manifest;
    const Graph *graph = &engine->graph;
    *manifest =
        (Manifest){graph->tick, graph->catalog_version, engine->last_id, .lineage = graph->lineage};
    if (!wal_next_segment(engine->wal, &manifest->log_segment, err)) return false;
    for (size_t i = 0; i < graph->relations.len; i++)
        list_relation(checkpoint, graph->relations.items[i]);
    /* After the spines, since a sink sets its mark and then forgets, at any time. */
    marks_copy_all(&engine->marks, &checkpoint->arena, &manifest->marks);
    for (size_t i = 0; i < checkpointer->logged.len; i++)
        list_push(NULL, &checkpointer->kept, checkpointer->logged.items[i]);
    checkpointer->logged.len = checkpointer->log_bytes = 0;
    checkpointer->replay_ns = 0;
    checkpointer->unlisted_bytes = unlisted_bytes(checkpoint);
    set_wanted(checkpointer, false);
    checkpoint->covered_bytes = checkpointer->uncovered_bytes;
    return true;
}

/* Names each run, or for one in memory the next of `twins`, which also takes its place. */
static void name_runs(Checkpoint *checkpoint, Run **twins) {
    for (size_t p = 0; p < checkpoint->parts.len; p++) {
        const Part *part = &checkpoint->parts.items[p];
        for (size_t i = 0; i < part->runs->len; i++) {
            bool was_stored = part->runs->runs[i]->store;
            Run *run = was_stored ? run_retain(part->runs->runs[i]) : *twins++;
            if (!was_stored) spine_adopt(part->spine, run);
            if (!was_stored) checkpoint->stats.written_bytes += (int64_t)run->index->bytes;
            checkpoint->stats.state_bytes += (int64_t)run->index->bytes;
            list_push(&checkpoint->arena, &part->saved->runs, run->stored_id);
            list_push(NULL, &checkpoint->named, run);
        }
    }
}

static bool store_parts(Store *store, Checkpoint *checkpoint, Error *err) {
    LIST(Run *) unstored = {0};
    for (size_t p = 0; p < checkpoint->parts.len; p++) {
        const RunList *runs = checkpoint->parts.items[p].runs;
        for (size_t i = 0; i < runs->len; i++)
            if (!runs->runs[i]->store) list_push(&checkpoint->arena, &unstored, runs->runs[i]);
    }
    Run **twins = ARENA_ARRAY(&checkpoint->arena, Run *, unstored.len);
    if (!runs_store(store, unstored.items, unstored.len, twins, err)) return false;
    name_runs(checkpoint, twins);
    return true;
}

/* A manifest that failed may still have reached the disk, so its runs are kept either way. */
static bool write_manifest(Engine *engine, Checkpoint *checkpoint, Error *err) {
    Checkpointer *checkpointer = &engine->checkpointer;
    bool ok = manifest_write(&checkpoint->manifest, engine->store, err);
    if (ok) {
        unpin(&checkpointer->kept);
        checkpointer->uncovered_bytes -= checkpoint->covered_bytes;
        checkpointer->is_behind = false;
    }
    for (size_t i = 0; i < checkpoint->named.len; i++)
        list_push(NULL, &checkpointer->kept, checkpoint->named.items[i]);
    return ok;
}

static void release_checkpoint(Checkpoint *checkpoint) {
    for (size_t p = 0; p < checkpoint->parts.len; p++) {
        run_list_release(checkpoint->parts.items[p].runs);
        spine_release(checkpoint->parts.items[p].spine);
    }
    list_free(&checkpoint->named);
    list_free(&checkpoint->manifest.marks);
    arena_release(&checkpoint->arena);
}

bool checkpoint_for(Engine *engine, CheckpointReader *reader, void *context, Error *err) {
    Checkpoint checkpoint = {0};
    const Manifest *manifest = &checkpoint.manifest;
    mutex_lock(&engine->checkpointer.running);
    CheckpointStats *stats = &checkpoint.stats;
    stats->started_us = clock_wall_us();
    int64_t start_ns = clock_monotonic_ns();
    /* What a failed one left would take the space that this one needs. A failure is met again. */
    (void)!store_collect(engine->store, err);
    ticker_pause(&engine->ticker);
    int64_t paused_ns = clock_monotonic_ns();
    bool ok = list_state(engine, &checkpoint, err);
    stats->pause_ns = clock_monotonic_ns() - paused_ns;
    ticker_resume(&engine->ticker);
    ok = ok && store_parts(engine->store, &checkpoint, err) &&
         write_manifest(engine, &checkpoint, err);
    ticker_note_checkpoint(&engine->ticker, ok ? NULL : err);
    ok = ok && wal_forget_before(engine->wal, manifest->log_segment, err) &&
         catalog_file_forget_before(engine->catalog_file, manifest->catalog_version, err);
    if (ok && reader) reader(context, manifest, checkpoint.named.items);
    release_checkpoint(&checkpoint);
    ok = ok && store_collect(engine->store, err);
    stats->duration_ns = clock_monotonic_ns() - start_ns;
    stats->log_bytes = (int64_t)checkpoint.covered_bytes;
    stats->error = ok ? NULL : err->message;
    vitals_add_checkpoint(&engine->vitals, *stats);
    mutex_unlock(&engine->checkpointer.running);
    return ok;
}

bool engine_checkpoint(Engine *engine, Error *err) {
    return checkpoint_for(engine, NULL, NULL, err);
}

void checkpointer_count(Engine *engine, const Tick *tick, size_t log_bytes, int64_t replay_ns) {
    Checkpointer *checkpointer = &engine->checkpointer;
    for (size_t c = 0; c < tick->changes.len; c++) {
        const RunList *runs = tick->changes.items[c].runs;
        for (size_t i = 0; i < run_list_len(runs); i++)
            if (runs->runs[i]->store)
                list_push(NULL, &checkpointer->logged, run_retain(runs->runs[i]));
    }
    checkpointer->log_bytes += log_bytes;
    checkpointer->replay_ns += replay_ns;
    checkpointer->uncovered_bytes += log_bytes;
    /* Readers can pin runs in memory, which no checkpoint frees: so ask for some progress too. */
    size_t unstored = checkpointer->replay_ns > REPLAY_NS_DUE / 10 ? run_memory_bytes() : 0;
    size_t most_unstored =
        MIN(engine->memory / 4, checkpointer->unlisted_bytes + UNSTORED_BYTES_MAX);
    size_t unstored_due =
        MIN(engine->memory / 8, checkpointer->unlisted_bytes + UNSTORED_BYTES_MAX / 2);
    if (checkpointer->uncovered_bytes > LOG_BYTES_MAX || unstored > most_unstored)
        checkpointer->is_behind = true;
    if (checkpointer->is_behind || unstored > unstored_due ||
        checkpointer->log_bytes >= LOG_BYTES_DUE || checkpointer->replay_ns >= REPLAY_NS_DUE)
        set_wanted(checkpointer, true);
}

/* Waits for a request or for the next round of chores. After a failure only a commit wakes it. */
static bool wait_for_work(Checkpointer *checkpointer, bool failed, bool *wanted, uint64_t *asked) {
    int64_t deadline = clock_monotonic_ns() + CHORE_INTERVAL_NS;
    mutex_lock(&checkpointer->mutex);
    while (!checkpointer->stopping && checkpointer->asked == checkpointer->answered &&
           (failed || !checkpointer->wanted) &&
           cond_wait_until(&checkpointer->wake, &checkpointer->mutex, deadline)) {
    }
    *asked = checkpointer->asked;
    *wanted = failed || checkpointer->wanted || *asked != checkpointer->answered;
    bool go = !checkpointer->stopping;
    mutex_unlock(&checkpointer->mutex);
    return go;
}

static void answer(Checkpointer *checkpointer, uint64_t asked, const Error *failure) {
    mutex_lock(&checkpointer->mutex);
    if (asked != checkpointer->answered) checkpointer->failure = failure ? *failure : (Error){0};
    checkpointer->answered = asked;
    cond_wake(&checkpointer->wake);
    mutex_unlock(&checkpointer->mutex);
}

bool checkpointer_await(Checkpointer *checkpointer, const Cancel *cancel, Error *err) {
    mutex_lock(&checkpointer->mutex);
    assert(checkpointer->started);
    checkpointer->asked++;
    cond_wake(&checkpointer->wake);
    bool ok = true;
    while (ok && checkpointer->answered != checkpointer->asked)
        ok = cancel_wait(cancel, &checkpointer->wake, &checkpointer->mutex, err);
    if (ok && *checkpointer->failure.sqlstate) *err = checkpointer->failure, ok = false;
    mutex_unlock(&checkpointer->mutex);
    return ok;
}

/* Each thread's heap stays at its own peak, so together they can hold far more than is in use. */
static bool should_trim(const Engine *engine) {
    size_t resident = (size_t)MAX(vitals_resident_bytes(), (int64_t)0);
    return resident > engine->memory ||
           (resident > HEAP_SLACK_BYTES && resident - HEAP_SLACK_BYTES > mem_in_use());
}

static void *run_checkpoints(void *arg) {
    Engine *engine = arg;
    bool ok = true, wanted;
    uint64_t asked;
    while (wait_for_work(&engine->checkpointer, !ok, &wanted, &asked)) {
        Error err;
        ok = wanted ? engine_checkpoint(engine, &err) : store_collect(engine->store, &err);
        answer(&engine->checkpointer, asked, ok ? NULL : &err);
        if (!wanted || should_trim(engine)) mem_trim();
        if (!ok)
            log_event(LOG_LEVEL_ERROR, LOG_FIELDS("checkpoint_failed", .error = &err),
                      "could not checkpoint: %s", err.message);
    }
    return NULL;
}

bool checkpointer_start(Engine *engine, Error *err) {
    Checkpointer *checkpointer = &engine->checkpointer;
    checkpointer->started =
        thread_start(&checkpointer->thread, "checkpoint", run_checkpoints, engine, err);
    return checkpointer->started;
}

void checkpointer_stop(Checkpointer *checkpointer) {
    if (!checkpointer->started) return;
    mutex_lock(&checkpointer->mutex);
    checkpointer->stopping = true;
    cond_wake(&checkpointer->wake);
    mutex_unlock(&checkpointer->mutex);
    thread_join(checkpointer->thread);
}

void checkpointer_release(Checkpointer *checkpointer) {
    unpin(&checkpointer->logged);
    unpin(&checkpointer->kept);
}
