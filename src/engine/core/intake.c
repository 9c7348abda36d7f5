#include "base/log.h"
#include "engine/core/core.h"
#include "engine/core/uses.h"
#include "engine/webhook.h"
#include "values/chunk.h"

struct Intake {
    Engine *engine;
    Inbox inbox;
    ObjectList uses;
    Source *source; /* NULL if it could not start, */
    Error trouble;  /* for this reason. */
    bool keeps_rows;
    int users; /* Under the list's mutex. */
};

static void add_chunk(const Intake *intake, Parcel *parcel, ObjectId relation, const Batch *rows) {
    Arena *arena = &parcel->delivery->arena;
    list_push(arena, &parcel->changes,
              (Change){relation, NULL, chunk_encode(rows, intake->keeps_rows, arena), rows});
}

/* Runs on the connector's thread, which keeps the encoding off the tick thread. */
static bool deliver(void *context, Delivery *delivery) {
    Intake *intake = context;
    Parcel *parcel = ARENA_NEW(&delivery->arena, Parcel);
    *parcel = (Parcel){&intake->inbox, delivery};
    for (size_t i = 0; i < delivery->parts.len; i++) {
        const DeliveryPart *part = &delivery->parts.items[i];
        if (part->rows.len) add_chunk(intake, parcel, part->relation, &part->rows);
        if (part->runs)
            list_push(&delivery->arena, &parcel->changes, (Change){part->relation, part->runs});
        if (part->watermark)
            list_push(
                &delivery->arena, &parcel->changes,
                (Change){part->relation, .has_watermark = true, .watermark = *part->watermark});
        parcel->bytes += run_list_totals(part->runs).bytes;
    }
    for (size_t i = 0; i < delivery->dead_letters.len; i++)
        add_chunk(intake, parcel, DEAD_LETTERS_ID, &delivery->dead_letters.items[i]);
    parcel->bytes += delivery->arena.size;
    return ticker_deliver(&intake->engine->ticker, parcel);
}

static bool flush(void *context, const Cancel *cancel, Error *err) {
    Intake *intake = context;
    return ticker_flush(&intake->engine->ticker, &intake->inbox, !intake->inbox.has_senders, cancel,
                        err);
}

static Bytes durable_position(void *context, Arena *arena) {
    Intake *intake = context;
    return ticker_durable_position(&intake->engine->ticker, &intake->inbox, arena);
}

static bool is_current(const Intake *intake, const Catalog *catalog) {
    return inbox_is_for(&intake->inbox, catalog_get(catalog, intake->inbox.object->id)) &&
           uses_are_current(&intake->uses, catalog);
}

static Intake *start(Engine *engine, const Catalog *catalog, const Object *object) {
    Arena arena = {0};
    Intake *intake = mem_alloc(sizeof *intake);
    *intake = (Intake){engine, {object_retain(object)}, uses_retain(catalog, object)};
    intake->keeps_rows = object_duration_ms(object, OPTION_RETAIN_ROWS, RETAIN_FOR_EVER);
    intake->inbox.has_senders = webhook_is(object);
    Bytes position = marks_get(&engine->marks, object->id, &arena);
    buf_append(&intake->inbox.position, position.ptr, position.len);
    SourceHost host = {intake, engine->pool, engine->store, deliver, durable_position, flush};
    host.is_inherited = lineage_inherits(&engine->graph.lineage, object->id);
    host.is_tracing = engine->recorder.tracer;
    intake->source = source_start(catalog, object, position, host, &intake->trouble);
    if (!intake->source)
        log_event(LOG_LEVEL_ERROR,
                  LOG_FIELDS("stalled", LOG_OBJECT(object), .error = &intake->trouble),
                  "source \"%s\" could not start: %s", object->name, intake->trouble.message);
    arena_release(&arena);
    return intake;
}

static void retire(const Intake *intake, Warnings *warnings) {
    Error left;
    if (source_retire(intake->source, &left)) return;
    log_event(LOG_LEVEL_WARNING, LOG_FIELDS("cleanup_failed", LOG_OBJECT(intake->inbox.object)),
              "%s (%s). %s", left.message, left.detail, left.hint);
    if (warnings) list_push(NULL, warnings, left);
}

static void stop(Intake *intake, const Catalog *catalog, Warnings *warnings) {
    Intakes *intakes = &intake->engine->intakes;
    ticker_close_inbox(&intake->engine->ticker, &intake->inbox);
    mutex_lock(&intakes->mutex);
    while (intake->users) cond_wait(&intakes->changed, &intakes->mutex);
    mutex_unlock(&intakes->mutex);
    if (intake->source && catalog && !catalog_get(catalog, intake->inbox.object->id))
        retire(intake, warnings);
    if (intake->source) source_close(intake->source);
    uses_release(&intake->uses);
    inbox_release(&intake->inbox);
    free(intake);
}

/* Stops those that `catalog`, which may be NULL, does not define as they were started. */
static void stop_outdated(Intakes *intakes, const Catalog *catalog, Warnings *warnings) {
    LIST(Intake *) outdated = {0};
    mutex_lock(&intakes->mutex);
    for (size_t i = intakes->running.len; i--;) {
        Intake *intake = intakes->running.items[i];
        if (catalog && is_current(intake, catalog)) continue;
        if (intake->source) source_interrupt(intake->source);
        list_push(NULL, &outdated, intake);
        intakes->running.items[i] = intakes->running.items[--intakes->running.len];
    }
    cond_wake(&intakes->changed);
    mutex_unlock(&intakes->mutex);
    for (size_t i = 0; i < outdated.len; i++) stop(outdated.items[i], catalog, warnings);
    list_free(&outdated);
}

static Intake *find(const Intakes *intakes, ObjectId source) {
    for (size_t i = 0; i < intakes->running.len; i++)
        if (intakes->running.items[i]->inbox.object->id == source) return intakes->running.items[i];
    return NULL;
}

static void set_settling(Intakes *intakes, bool settling) {
    mutex_lock(&intakes->mutex);
    intakes->settling = settling;
    cond_wake(&intakes->changed);
    mutex_unlock(&intakes->mutex);
}

void intakes_expect_change(Intakes *intakes) { set_settling(intakes, true); }

void intakes_follow_catalog(Engine *engine, Warnings *warnings) {
    Intakes *intakes = &engine->intakes;
    const Catalog *catalog = graph_catalog(&engine->graph);
    stop_outdated(intakes, catalog, warnings);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (object->kind != OBJECT_SOURCE || object->parent || find(intakes, object->id)) continue;
        Intake *intake = start(engine, catalog, object);
        mutex_lock(&intakes->mutex);
        list_push(NULL, &intakes->running, intake);
        mutex_unlock(&intakes->mutex);
    }
    catalog_release(catalog);
    set_settling(intakes, false);
}

void intakes_stop(Engine *engine) {
    stop_outdated(&engine->intakes, NULL, NULL);
    list_free(&engine->intakes.running);
}

/* The connector that feeds `source`, which may be a subsource. */
static Intake *borrow(Engine *engine, ObjectId source) {
    Intakes *intakes = &engine->intakes;
    const Catalog *catalog = graph_catalog(&engine->graph);
    const Object *object = catalog_get(catalog, source);
    if (object && object->parent) source = object->parent;
    catalog_release(catalog);
    mutex_lock(&intakes->mutex);
    Intake *intake;
    while (!(intake = find(intakes, source)) && intakes->settling)
        cond_wait(&intakes->changed, &intakes->mutex);
    if (intake) intake->users++;
    mutex_unlock(&intakes->mutex);
    return intake;
}

static void give_back(Intakes *intakes, Intake *intake) {
    mutex_lock(&intakes->mutex);
    intake->users--;
    cond_wake(&intakes->changed);
    mutex_unlock(&intakes->mutex);
}

bool engine_source_status(Engine *engine, ObjectId source, Arena *arena, SourceStatus *out) {
    Intake *intake = borrow(engine, source);
    if (!intake) return false;
    *out = intake->source ? source_status(intake->source, arena)
                          : (SourceStatus){"stalled", arena_strdup(arena, intake->trouble.message)};
    give_back(&engine->intakes, intake);
    Error trouble;
    if (!strcmp(out->status, "running") && !engine_check_writable(engine, &trouble)) {
        out->status = "stalled";
        out->error = arena_strdup(arena, trouble.message);
    }
    return true;
}

/* Input that was queued when its source was redefined has been dropped, not published. */
static bool check_current(Intake *intake, Error *err) {
    const Object *object = intake->inbox.object;
    const Catalog *catalog = graph_catalog(&intake->engine->graph);
    bool current = is_current(intake, catalog);
    catalog_release(catalog);
    return current || error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                                "source \"%s\" was altered during the query", object->name);
}

bool engine_catch_up(Engine *engine, ObjectId source, const Cancel *cancel, Error *err) {
    Intake *intake = borrow(engine, source);
    if (!intake) return true; /* It starts when its transaction commits. */
    if (!intake->source) *err = intake->trouble;
    bool ok = intake->source && engine_check_writable(engine, err) &&
              source_catch_up(intake->source, cancel, err) &&
              ticker_flush(&engine->ticker, &intake->inbox, false, cancel, err) &&
              check_current(intake, err);
    give_back(&engine->intakes, intake);
    return ok;
}

/* Waits until `old`, which the caller holds, has left the list. False if it is there to stay. */
static bool wait_for_successor(Intakes *intakes, const Intake *old) {
    ObjectId source = old->inbox.object->id;
    mutex_lock(&intakes->mutex);
    while (find(intakes, source) == old && intakes->settling)
        cond_wait(&intakes->changed, &intakes->mutex);
    bool replaced = find(intakes, source) != old;
    mutex_unlock(&intakes->mutex);
    return replaced;
}

WebhookOutcome engine_post(Engine *engine, ObjectId source, const WebhookRequest *request,
                           const Cancel *cancel, Error *err) {
    if (!engine_check_writable(engine, err)) return WEBHOOK_UNAVAILABLE;
    for (Intake *intake; (intake = borrow(engine, source));) {
        if (!intake->source) *err = intake->trouble;
        WebhookOutcome outcome = intake->source ? webhook_post(intake->source, request, cancel, err)
                                                : WEBHOOK_UNAVAILABLE;
        bool again = outcome == WEBHOOK_DROPPED && wait_for_successor(&engine->intakes, intake);
        give_back(&engine->intakes, intake);
        if (!again) return outcome;
    }
    error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "the source has been dropped");
    return WEBHOOK_UNAVAILABLE;
}
