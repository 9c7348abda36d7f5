/* engine/core/recovery.c: loads the checkpoint, then runs the log's ticks again. */
#include "base/log.h"
#include "engine/core/backfill.h"
#include "engine/core/core.h"
#include "engine/core/directory.h"
#include "engine/core/interrupt.h"
#include "engine/core/manifest.h"
#include "engine/system.h"

typedef struct Recovery {
    Engine *engine;
    const char *suspend_view;
    Arena arena;
    Manifest manifest;
    RecordList records;
    RunIds runs;          /* The stored runs that are not orphans. */
    bool changes_catalog; /* Some record does. */
    bool has_suspended;   /* Some view, perhaps for a reason that the log lacks. */
} Recovery;

/* The version after the graph's. NULL on failure. */
static const Catalog *next_catalog(Engine *engine, Error *err) {
    Catalog *catalog = catalog_copy(engine->graph.catalog);
    if (catalog_file_advance(engine->catalog_file, engine->graph.catalog_version + 1, catalog, err))
        return catalog;
    catalog_release(catalog);
    return NULL;
}

static bool load_spine(Recovery *recovery, Relation *relation, const SavedSpine *saved,
                       Error *err) {
    Engine *engine = recovery->engine;
    Spine *spine = state_spine(&relation->state, saved->owner, saved->slot, saved->kind);
    for (size_t i = 0; i < saved->runs.len; i++) {
        Run *run = run_load(engine->store, saved->runs.items[i], err);
        if (!run) return false;
        RunList *one = run_list_new(&run, 1);
        spine_push(spine, one);
        run_list_release(one);
        list_push(NULL, &engine->checkpointer.kept, run);
        list_push(NULL, &recovery->runs, run->stored_id);
    }
    return true;
}

/* A view whose state is damaged fails alone. Damaged base data stops the start instead, so that
 * nothing overwrites what is left of it. */
static bool load_relation(Recovery *recovery, const SavedRelation *saved, const Catalog *catalog,
                          RelationList *loaded, Error *err) {
    const Object *object = catalog_get(catalog, saved->id);
    Relation *relation = relation_new(object, &recovery->engine->graph.storage);
    list_push(NULL, loaded, relation);
    relation->born_at = saved->born_at;
    relation->is_unfilled &=
        !marks_get(&recovery->engine->marks, object->parent, &recovery->arena).len;
    relation->since = saved->since;
    relation->expired_at = saved->expired_at;
    relation->filled_at = saved->filled_at;
    relation->history.from = saved->history_from;
    for (size_t c = 0; c < saved->floors.len; c++)
        relation->floors[c] = relation->next_floors[c] = saved->floors.items[c];
    if (saved->suspension) relation_suspend(relation, saved->suspension);
    for (size_t i = 0; i < saved->spines.len; i++) {
        if (load_spine(recovery, relation, &saved->spines.items[i], err)) continue;
        error_detail(err, "It belongs to %s \"%s\".", object_kind_name(object->kind), object->name);
        if (!object_is_maintained(object)) return false;
        log_event(LOG_LEVEL_ERROR, LOG_FIELDS("suspended", LOG_OBJECT(object), .error = err),
                  "\"%s\" is suspended: %s", object->name, err->message);
        relation_suspend(relation, err);
    }
    relation_open(relation, catalog);
    return true;
}

/* A hidden relation is kept only if the next catalog that the log puts in force has it. */
static bool load_relations(Recovery *recovery, Error *err) {
    Graph *graph = &recovery->engine->graph;
    const Catalog *next = recovery->changes_catalog ? next_catalog(recovery->engine, err) : NULL;
    RelationList loaded = {0};
    bool ok = next || !recovery->changes_catalog;
    for (size_t i = 0; ok && i < recovery->manifest.relations.len; i++) {
        const SavedRelation *saved = &recovery->manifest.relations.items[i];
        const Object version = {.id = saved->id, .version = saved->version};
        const Catalog *catalog =
            catalog_has_version(graph->catalog, &version) ? graph->catalog : next;
        if (catalog && catalog_has_version(catalog, &version))
            ok = load_relation(recovery, saved, catalog, &loaded, err);
    }
    graph_add(graph, &loaded);
    list_free(&loaded);
    catalog_release(next);
    return ok;
}

static bool load_checkpoint(Recovery *recovery, Error *err) {
    Engine *engine = recovery->engine;
    const Manifest *manifest = &recovery->manifest;
    Catalog *catalog = catalog_new();
    system_add_objects(catalog);
    engine->graph.catalog = catalog;
    engine->graph.catalog_version = manifest->catalog_version;
    engine->graph.tick = manifest->tick;
    engine->last_id = manifest->last_id;
    for (size_t i = 0; i < manifest->marks.len; i++)
        marks_set(&engine->marks, manifest->marks.items[i]);
    if (!catalog_file_load(engine->catalog_file, manifest->catalog_version, catalog, err) ||
        !load_relations(recovery, err))
        return false;
    backfill(engine, catalog, NULL, NULL); /* The built-in relations, in a new directory. */
    return store_discard_others(engine->store, recovery->runs.items, recovery->runs.len, err);
}

/* True if `catalog` has the view that is to be suspended: a materialized one, or an index. */
static bool suspend_view(Recovery *recovery, const Catalog *catalog) {
    const char *name = recovery->suspend_view, *dot = name ? strchr(name, '.') : NULL;
    if (!name) return false;
    const char *schema = dot ? arena_str(&recovery->arena, bytes_of(name, dot - name)) : "public";
    const Object *view = catalog_resolve(catalog, &(IdList){0}, schema, dot ? dot + 1 : name);
    if (!view || !view->plan.len) return false;
    Graph *graph = &recovery->engine->graph;
    Error reason;
    error_set(&reason, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "--suspend-view named it");
    graph_suspend(graph, relation_list_resolve(&graph->relations, view), &reason);
    return true;
}

static bool prepare_tick(Recovery *recovery, Bytes record, Tick *tick, Error *err) {
    Engine *engine = recovery->engine;
    if (!tick_decode(record, engine->store, tick, err)) return false;
    if (!tick->catalog_version) return true;
    if (tick->catalog_version != engine->graph.catalog_version + 1)
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "the log does not follow the checkpoint");
    tick->catalog = next_catalog(engine, err);
    if (!tick->catalog) return false;
    backfill(engine, tick->catalog, NULL, NULL);
    suspend_view(recovery, tick->catalog);
    return true;
}

/* Does to the views what was done when the tick first ran. */
static bool repeat_suspensions(Engine *engine, Bytes record, Error *err) {
    Tick amendment = {0};
    bool ok = tick_decode(record, engine->store, &amendment, err);
    for (size_t i = 0; ok && i < amendment.suspensions.len; i++) {
        const Suspension *logged = &amendment.suspensions.items[i];
        interrupt_request(&engine->graph, logged->view, logged->version, &logged->reason);
    }
    tick_release(&amendment);
    return ok;
}

/* Only the last tick can have failed to finish, so no other is timed. */
static void run_tick(Recovery *recovery, Tick *tick, bool is_last) {
    Graph *graph = &recovery->engine->graph;
    int64_t timeout_ns = graph->step_timeout_ns;
    if (!is_last) graph->step_timeout_ns = 0;
    graph_run(graph, tick);
    graph->step_timeout_ns = timeout_ns;
    interrupt_collect(graph, tick);
    recovery->has_suspended |= tick->suspensions.len > 0;
}

static bool replay(Recovery *recovery, Error *err) {
    Engine *engine = recovery->engine;
    const RecordList *records = &recovery->records;
    Tick tick = {0};
    bool ok = true;
    suspend_view(recovery, engine->graph.catalog);
    for (size_t r = 0; r < records->len; r++) {
        int64_t start = clock_monotonic_ns();
        Bytes record = records->items[r];
        ok = prepare_tick(recovery, record, &tick, err);
        if (ok && r + 1 < records->len && tick_is_amendment(records->items[r + 1]))
            ok = repeat_suspensions(engine, records->items[++r], err);
        if (!ok) break;
        engine->last_id = MAX(engine->last_id, tick.last_id);
        for (size_t i = 0; i < tick.marks.len; i++) marks_set(&engine->marks, tick.marks.items[i]);
        run_tick(recovery, &tick, r + 1 == records->len);
        graph_publish(&engine->graph, &tick);
        graph_end_tick(&engine->graph);
        graph_free_retired(&engine->graph);
        checkpointer_count(engine, &tick, record.len, clock_monotonic_ns() - start);
        tick_clear(&tick);
    }
    tick_release(&tick);
    return ok;
}

bool engine_recover(Engine *engine, const char *log_dir, const char *view, Error *err) {
    Recovery recovery = {engine, view};
    uint64_t newest = 0;
    bool ok = manifest_read(engine->store, &recovery.arena, &recovery.manifest, err) &&
              catalog_file_newest(engine->catalog_file, &newest, err) &&
              (!newest || wal_require(log_dir, recovery.manifest.log_segment, err));
    if (ok)
        engine->wal = wal_open(log_dir, recovery.manifest.log_segment, &recovery.arena,
                               &recovery.records, err);
    tick_leave_out_abandoned(&recovery.records);
    for (size_t i = 0; i < recovery.records.len; i++)
        if (tick_peek(recovery.records.items[i], &recovery.runs)) recovery.changes_catalog = true;
    ok = engine->wal && load_checkpoint(&recovery, err) && replay(&recovery, err) &&
         directory_check_versions(engine->graph.catalog_version, newest, err);
    if (ok && newest > engine->graph.catalog_version)
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("log_behind_catalog"),
                  "the log lacks the catalog's last change: either that never committed, or the "
                  "log has lost its end");
    if (ok && lineage_resume(&recovery.manifest.lineage, &engine->graph.lineage))
        ok = engine_checkpoint(engine, err);
    if (ok && view && !suspend_view(&recovery, engine->graph.catalog))
        ok = error_set(err, SQLSTATE_UNDEFINED_TABLE, "there is no view \"%s\" to suspend", view);
    if (ok) marks_forget_dropped(&engine->marks, NULL, engine->graph.catalog);
    engine->must_checkpoint = view || recovery.has_suspended;
    list_free(&recovery.runs);
    arena_release(&recovery.arena);
    return ok;
}
