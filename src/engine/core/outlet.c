/* engine/core/outlet.c: drives a sink's connector over its backlog. What the target has confirmed
 * is the sink's mark: its progress and its count of messages, as signed varints. */
#include "base/log.h"
#include "engine/core/backlog.h"
#include "engine/core/core.h"
#include "engine/core/uses.h"

#define COMMIT_INTERVAL_NS (100 * NS_PER_MS)
#define FIRST_RETRY_NS (100 * NS_PER_MS)
#define LAST_RETRY_NS (5 * NS_PER_SECOND)

struct Outlet {
    Engine *engine;
    const Catalog *catalog;
    const Object *object;
    ObjectList uses;
    Cancel stop;
    bool has_thread;
    Thread thread;
    SinkBacklog backlog;

    const SinkConnector *connector;
    Sink *sink;
    int64_t retry_ns;

    /* Under the list's mutex. */
    SinkProgress confirmed;
    int64_t messages, retries;
    bool has_started, is_stalled;
    Error trouble;
};

static void report(void *context, const Error *trouble) {
    Outlet *outlet = context;
    if (outlet->stop.reason) return;
    if (trouble && (!outlet->is_stalled || strcmp(trouble->message, outlet->trouble.message) != 0))
        log_event(LOG_LEVEL_WARNING,
                  LOG_FIELDS("stalled", LOG_OBJECT(outlet->object), .error = trouble),
                  "sink \"%s\" is stalled: %s", outlet->object->name, trouble->message);
    else if (!trouble && outlet->is_stalled)
        log_event(LOG_LEVEL_INFO, LOG_FIELDS("recovered", LOG_OBJECT(outlet->object)),
                  "sink \"%s\" is running again", outlet->object->name);
    mutex_lock(&outlet->engine->outlets.mutex);
    outlet->has_started = true;
    outlet->is_stalled = trouble;
    outlet->retries += outlet->is_stalled;
    if (trouble) outlet->trouble = *trouble;
    mutex_unlock(&outlet->engine->outlets.mutex);
}

/* The mark comes first, so that no checkpoint lacks both it and the changes that it covers. */
static void confirm(Outlet *outlet, SinkProgress progress, int64_t messages) {
    Buf mark = {0};
    buf_put_int(&mark, progress.timestamp);
    buf_put_int(&mark, progress.position);
    buf_put_int(&mark, progress.checksum);
    buf_put_int(&mark, outlet->messages + messages);
    marks_set(&outlet->engine->marks, (Mark){outlet->object->id, buf_bytes(&mark)});
    buf_free(&mark);
    recorder_confirm(&outlet->engine->recorder, outlet->object, progress.timestamp);
    mutex_lock(&outlet->engine->outlets.mutex);
    outlet->confirmed = progress;
    outlet->messages += messages;
    mutex_unlock(&outlet->engine->outlets.mutex);
    backlog_forget(&outlet->backlog, progress);
}

static bool commit(Outlet *outlet, Error *err) {
    Sink *sink = outlet->sink;
    if (!outlet->connector->commit(sink, outlet->backlog.progress, err)) return false;
    confirm(outlet, outlet->backlog.progress, sink->messages);
    sink->messages = 0;
    outlet->retry_ns = FIRST_RETRY_NS;
    report(outlet, NULL);
    return true;
}

/* Writes what is ready, or as much as one commit should hold. */
static RowStatus write_some(Outlet *outlet, Error *err) {
    int64_t deadline = clock_monotonic_ns() + COMMIT_INTERVAL_NS;
    SinkBatch batch;
    for (size_t rows = 0, batches = 0; cancel_check(&outlet->stop, err); batches++) {
        RowStatus status = backlog_next(&outlet->backlog, &batch, err);
        if (status != ROW_READY) return status == ROW_DONE && batches ? ROW_READY : status;
        if (batch.rows.len && !outlet->connector->write(outlet->sink, &batch, err)) break;
        rows += batch.rows.len;
        size_t limit = outlet->sink->commit_rows;
        bool is_due = outlet->connector->merges_ticks || clock_monotonic_ns() >= deadline;
        if ((limit && rows >= limit) || (batch.ends_tick && is_due)) return ROW_READY;
    }
    return ROW_FAILED;
}

static void pump(Outlet *outlet, Error *err) {
    for (RowStatus status; (status = write_some(outlet, err)) != ROW_FAILED;) {
        if (status == ROW_READY && !commit(outlet, err)) return;
        if (status == ROW_READY) continue;
        report(outlet, NULL);
        backlog_wait(&outlet->backlog);
    }
}

static bool accepts(void *context, SinkProgress progress, Error *err) {
    Outlet *outlet = context;
    return backlog_seek(&outlet->backlog, progress, outlet->confirmed,
                        outlet->connector->merges_ticks, err);
}

/* Returns only on a failure, which being stopped is too. */
static void attempt(Outlet *outlet, Error *err) {
    SinkHost host = {outlet->catalog, outlet->object, &outlet->stop, outlet, report, accepts};
    host.is_inherited = lineage_inherits(&outlet->engine->graph.lineage, outlet->object->id);
    SinkProgress progress = outlet->confirmed;
    if (!(outlet->connector = sink_connector(outlet->object, err)) ||
        !(outlet->sink = outlet->connector->open(host, &progress, err)))
        return;
    if (accepts(outlet, progress, err)) {
        confirm(outlet, progress, 0);
        pump(outlet, err);
    }
    outlet->connector->close(outlet->sink);
}

static void *run_outlet(void *arg) {
    Outlet *outlet = arg;
    for (outlet->retry_ns = FIRST_RETRY_NS; !outlet->stop.reason;) {
        Error err;
        attempt(outlet, &err);
        report(outlet, &err);
        backlog_pause(&outlet->backlog, clock_monotonic_ns() + outlet->retry_ns);
        outlet->retry_ns = MIN(2 * outlet->retry_ns, LAST_RETRY_NS);
    }
    return NULL;
}

static Outlet *start(Engine *engine, const Catalog *catalog, const Object *object) {
    Arena arena = {0};
    Error err;
    Outlet *outlet = mem_alloc(sizeof *outlet);
    *outlet = (Outlet){engine, catalog_retain(catalog), object, uses_retain(catalog, object)};
    Reader mark = reader_of(marks_get(&engine->marks, object->id, &arena));
    outlet->confirmed.timestamp = reader_int(&mark);
    outlet->confirmed.position = reader_int(&mark);
    outlet->confirmed.checksum = reader_int(&mark);
    outlet->messages = reader_int(&mark);
    arena_release(&arena);
    backlog_open(&outlet->backlog, &engine->graph, object, &outlet->stop);
    outlet->has_thread = thread_start(&outlet->thread, "sink", run_outlet, outlet, &err);
    if (!outlet->has_thread) report(outlet, &err);
    return outlet;
}

static void finish(Outlet *outlet) {
    if (outlet->has_thread) thread_join(outlet->thread);
    backlog_close(&outlet->backlog);
    uses_release(&outlet->uses);
    catalog_release(outlet->catalog);
    free(outlet);
}

static bool is_current(const Outlet *outlet, const Catalog *catalog) {
    const Object *now = catalog_get(catalog, outlet->object->id);
    return now && object_same_definition(outlet->object, now) &&
           uses_are_current(&outlet->uses, catalog);
}

/* Stops those that `catalog`, which may be NULL, does not define as they were started. */
static void stop_outdated(Outlets *outlets, const Catalog *catalog) {
    LIST(Outlet *) outdated = {0};
    mutex_lock(&outlets->mutex);
    for (size_t i = outlets->running.len; i--;) {
        Outlet *outlet = outlets->running.items[i];
        if (catalog && is_current(outlet, catalog)) continue;
        outlet->stop.reason = CANCEL_SHUTDOWN;
        list_push(NULL, &outdated, outlet);
        outlets->running.items[i] = outlets->running.items[--outlets->running.len];
    }
    mutex_unlock(&outlets->mutex);
    for (size_t i = 0; i < outdated.len; i++) backlog_interrupt(&outdated.items[i]->backlog);
    for (size_t i = 0; i < outdated.len; i++) finish(outdated.items[i]);
    list_free(&outdated);
}

static Outlet *find(const Outlets *outlets, ObjectId sink) {
    for (size_t i = 0; i < outlets->running.len; i++)
        if (outlets->running.items[i]->object->id == sink) return outlets->running.items[i];
    return NULL;
}

void outlets_follow_catalog(Engine *engine) {
    Outlets *outlets = &engine->outlets;
    const Catalog *catalog = graph_catalog(&engine->graph);
    stop_outdated(outlets, catalog);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (object->kind != OBJECT_SINK || find(outlets, object->id)) continue;
        Outlet *outlet = start(engine, catalog, object);
        mutex_lock(&outlets->mutex);
        list_push(NULL, &outlets->running, outlet);
        mutex_unlock(&outlets->mutex);
    }
    catalog_release(catalog);
}

void outlets_stop(Engine *engine) {
    stop_outdated(&engine->outlets, NULL);
    list_free(&engine->outlets.running);
}

static const char *describe(const Error *err, Arena *arena) {
    return arena_printf(arena, "%s%s%s%s%s", err->message, *err->detail || *err->hint ? ". " : "",
                        err->detail, *err->detail && *err->hint ? " " : "", err->hint);
}

bool engine_sink_status(Engine *engine, ObjectId sink, Arena *arena, SinkStatus *out) {
    RelationStats stats;
    if (!engine_relation_stats(engine, sink, &stats)) return false;
    *out = (SinkStatus){"starting"};
    mutex_lock(&engine->outlets.mutex);
    const Outlet *outlet = find(&engine->outlets, sink);
    if (outlet) {
        *out = (SinkStatus){outlet->has_started ? "running" : "starting", NULL, outlet->messages,
                            outlet->retries};
        if (outlet->is_stalled) out->status = "stalled";
        if (outlet->is_stalled) out->error = describe(&outlet->trouble, arena);
        backlog_measure(&outlet->backlog, outlet->confirmed, out);
    }
    mutex_unlock(&engine->outlets.mutex);
    if (stats.failing && !out->error) {
        out->status = stats.unfilled ? "starting" : "paused";
        out->error = arena_strdup(arena, stats.failure.message);
    }
    return true;
}
