/* engine/core/engine.c: starts and stops the parts, in order. */
#include "arrangements/store_audit.h"
#include "base/file.h"
#include "base/log.h"
#include "catalog/cascade.h"
#include "engine/core/core.h"
#include "engine/core/directory.h"
#include "engine/core/feed.h"
#include "engine/core/interrupt.h"

#include <unistd.h>

static bool open_files(Engine *engine, const EngineConfig *config, Arena *arena, Error *err) {
    const char *dir = config->data_dir;
    if (!directory_claim(dir, &engine->directory_lock, err)) return false;
    const char *store = arena_printf(arena, "%s/" STORE_FILE, dir);
    if (!store_create(store, err) || !file_sync_dir(dir, err) ||
        !store_audit(store, AUDIT_TREES, err) || !(engine->store = store_open(store, err)))
        return false;
    engine->catalog_file = catalog_file_open(arena_printf(arena, "%s/" CATALOG_FILE, dir), err);
    if (!engine->catalog_file || !file_sync_dir(dir, err)) return false;
    engine->graph.storage.merger = merger_open(engine->store, engine->memory / 2, err);
    return engine->graph.storage.merger &&
           engine_recover(engine, arena_printf(arena, "%s/" LOG_FOLDER, dir), config->suspend_view,
                          err);
}

static bool open_tracer(Engine *engine, TraceConfig config, Error *err) {
    return !config.endpoint || (engine->recorder.tracer = tracer_open(config, err));
}

/* Sessions that a crash ended have left theirs behind. On a full disk they wait for a later start.
 */
static bool drop_temporary_schemas(Engine *engine, Error *err) {
    Txn *txn = txn_begin(engine, NULL);
    const Catalog *before = graph_catalog(&engine->graph);
    Catalog *catalog = txn_edit_catalog(txn, err);
    for (size_t i = 0; catalog && i < catalog_count(before); i++) {
        const Object *object = catalog_at(before, i);
        if (object->kind == OBJECT_SCHEMA && catalog_is_temporary(before, object))
            cascade_drop_schema(catalog, object->id);
    }
    bool ok = catalog && (txn_commit(txn, err) || error_is(err, SQLSTATE_DISK_FULL));
    txn_end(txn);
    catalog_release(before);
    return ok;
}

Engine *engine_open(const EngineConfig *config, Error *err) {
    Arena arena = {0};
    mem_keep_freed();
    Engine *engine = mem_zalloc(sizeof *engine);
    engine->directory_lock = -1;
    TAILQ_INIT(&engine->registry.entries);
    engine->memory = config->memory;
    vitals_start(&engine->vitals, config->data_dir);
    engine->graph.wake_at = NO_WAKE;
    engine->graph.step_timeout_ns = config->view_timeout_seconds * NS_PER_SECOND;
    engine->graph.storage.cache_limit = config->memory / 2;
    engine->graph.storage.pool = engine->pool = pool_open(config->workers, err);
    bool ok = engine->pool && open_tracer(engine, config->traces, err) &&
              open_files(engine, config, &arena, err) &&
              (!engine->must_checkpoint || engine_checkpoint(engine, err)) &&
              ticker_start(engine, err) && checkpointer_start(engine, err) &&
              drop_temporary_schemas(engine, err);
    arena_release(&arena);
    if (!ok) {
        engine_close(engine, false);
        return NULL;
    }
    /* So that no reader sees rows that expired while the server was down. */
    if (engine->graph.wake_at != NO_WAKE) ticker_advance(&engine->ticker);
    intakes_follow_catalog(engine, NULL);
    outlets_follow_catalog(engine);
    return engine;
}

void engine_expect_close(Engine *engine) {
    if (engine) interrupt_for_shutdown(&engine->graph);
}

bool engine_suspend(Engine *engine, const Object *view, Error *err) {
    Error reason;
    error_set(&reason, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "SUSPEND named it");
    if (!interrupt_request(&engine->graph, view->id, view->version, &reason))
        return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                         "materialized view \"%s\" is not running", view->name);
    return ticker_commit(&engine->ticker, &(Commit){0}, err);
}

void engine_close(Engine *engine, bool checkpoint) {
    Error err;
    if (!engine) return;
    intakes_stop(engine);
    outlets_stop(engine);
    checkpointer_stop(&engine->checkpointer);
    if (checkpoint && !engine_checkpoint(engine, &err))
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("checkpoint_failed", .error = &err),
                  "could not checkpoint, so the next start replays the log: %s", err.message);
    ticker_stop(&engine->ticker);
    recorder_release(&engine->recorder);
    merger_close(engine->graph.storage.merger);
    graph_release(&engine->graph);
    list_free(&engine->graph.lineage.gaps);
    checkpointer_release(&engine->checkpointer);
    marks_release(&engine->marks);
    vitals_release(&engine->vitals);
    locks_free(&engine->locks);
    wal_close(engine->wal);
    catalog_file_close(engine->catalog_file);
    store_close(engine->store);
    pool_close(engine->pool);
    if (engine->directory_lock >= 0) close(engine->directory_lock);
    free(engine);
}

Registry *engine_registry(Engine *engine) { return &engine->registry; }

const Catalog *engine_catalog(Engine *engine) { return graph_catalog(&engine->graph); }

bool engine_is_followed(Engine *engine, ObjectId relation) {
    Graph *graph = &engine->graph;
    bool is_followed = false;
    mutex_lock(&graph->mutex);
    for (size_t i = 0; i < graph->feeds.len; i++)
        is_followed |= feed_reads(graph->feeds.items[i], relation);
    mutex_unlock(&graph->mutex);
    return is_followed;
}

bool engine_awaits_snapshots(Engine *engine) { return engine->graph.has_unfilled; }

size_t engine_disk_bytes(Engine *engine) { return store_room(engine->store).disk; }
