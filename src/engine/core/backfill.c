#include "engine/core/backfill.h"

#include "arrangements/cursor.h"
#include "engine/core/core.h"
#include "engine/core/feed.h"
#include "engine/core/retention.h"
#include "engine/core/succession.h"

/* With this little left, the ticks can wait for the rest. */
#define CAUGHT_UP_BYTES (16 * KB)

typedef struct Backfill {
    Engine *engine;
    Progress *progress;
    RelationList relations, order;
    RelationList successors;
    RelationList echoes; /* A sink stores no rows, so its old plan runs once more to give them. */
    Feed *feed;
    bool started;
    const Relation *stepping;
    Error damage;
} Backfill;

static void add_new_relation(Backfill *fill, Graph *graph, const Object *object) {
    const Relation *old = graph_find(graph, object->id);
    if (old && relation_list_resolve(&graph->relations, object)->object->version == object->version)
        return;
    Relation *relation = relation_new(object, &graph->storage);
    list_push(NULL, &fill->relations, relation);
    if (old) list_push(NULL, &fill->successors, relation);
    if (old && object->kind == OBJECT_SINK && !object_option(object, SINK_CUTS_OVER))
        list_push(NULL, &fill->echoes, relation_new(old->object, &graph->storage));
}

static void add_new_relations(Backfill *fill, Graph *graph, const Catalog *catalog) {
    mutex_lock(&graph->mutex);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        if (catalog_at(catalog, i)->stored) add_new_relation(fill, graph, catalog_at(catalog, i));
    mutex_unlock(&graph->mutex);
    for (size_t i = 0; i < fill->relations.len; i++)
        relation_open(fill->relations.items[i], catalog);
    for (size_t i = 0; i < fill->echoes.len; i++)
        relation_open(fill->echoes.items[i], graph->catalog);
    relation_list_order(&fill->relations, &fill->order);
}

/* Adds the inputs of `readers` that are not among `filled`. */
static void add_inputs(const RelationList *readers, const RelationList *filled, Arena *arena,
                       IdList *ids) {
    for (size_t r = 0; r < readers->len; r++) {
        for (size_t i = 0; i < readers->items[r]->inputs.len; i++) {
            ObjectId id = readers->items[r]->inputs.items[i].object->id;
            if (!relation_list_find(filled, id)) id_list_add(arena, ids, id);
        }
    }
}

static Feed *open_feed(const Backfill *fill, Graph *graph) {
    Arena arena = {0};
    IdList ids = {0};
    add_inputs(&fill->relations, &fill->relations, &arena, &ids);
    add_inputs(&fill->echoes, &(RelationList){0}, &arena, &ids);
    for (size_t i = 0; i < fill->successors.len; i++)
        id_list_add(&arena, &ids, fill->successors.items[i]->object->id);
    const Object **inputs = ARENA_ARRAY(&arena, const Object *, ids.len);
    for (size_t i = 0; i < ids.len; i++) inputs[i] = graph_find(graph, ids.items[i])->object;
    FeedOptions options = {.gauge = &fill->engine->backfill_bytes};
    Feed *feed = feed_open(graph, inputs, ids.len, options, NULL);
    arena_release(&arena);
    return feed;
}

static Delta backfill_delta(void *context, const Object *input) {
    Backfill *fill = context;
    Relation *relation = relation_list_find(&fill->relations, input->id);
    Delta delta = relation ? relation_delta(relation) : feed_delta(fill->feed, input);
    if (is_plain_index(fill->stepping->object))
        run_list_append(&delta.change, retention_expiring(fill->stepping, &delta, &fill->damage));
    return delta;
}

/* Tables and sources start empty, and have no flow. */
static void announce(const Backfill *fill, const Relation *relation) {
    size_t number = 0, count = 0;
    for (size_t i = 0; i < fill->order.len; i++) {
        count += object_is_maintained(fill->order.items[i]->object);
        if (fill->order.items[i] == relation) number = count;
    }
    flow_watch_scans(relation->flow,
                     progress_filling(fill->progress, relation->object, number, count));
}

static void step_relation(Backfill *fill, Relation *relation, int64_t tick) {
    fill->stepping = relation;
    fill->damage.sqlstate[0] = '\0';
    if (!fill->started) relation->filled_at = tick;
    if (!fill->started && relation->flow) announce(fill, relation);
    relation_step(relation, tick, !fill->started, backfill_delta, fill);
    if (relation->flow) flow_watch_scans(relation->flow, NULL);
    if (is_damaged(&fill->damage)) relation_suspend(relation, &fill->damage);
}

static void follow_old_version(Backfill *fill, Relation *successor, int64_t tick) {
    Relation *echo =
        fill->started ? NULL : relation_list_find(&fill->echoes, successor->object->id);
    if (echo) relation_step(echo, tick, true, feed_delta, fill->feed);
    if (echo && echo->suspension) relation_suspend(successor, echo->suspension);
    Delta old = feed_delta(fill->feed, successor->object);
    const Graph *graph = &fill->engine->graph;
    succession_follow(successor, catalog_get(graph->catalog, successor->object->id),
                      echo ? echo->change : old.change);
    run_list_release(old.before);
    run_list_release(old.change);
}

/* False if no step was waiting. The feed cannot end: it has no limit, and DDL takes turns. */
static bool run_step(Backfill *fill) {
    Relation **relations = fill->order.items;
    int64_t tick;
    Error err;
    if (feed_next(fill->feed, 0, NO_WAKE, &tick, &err) != ROW_READY) return false;
    ticker_wake(&fill->engine->ticker);
    for (size_t i = 0; i < fill->order.len; i++) step_relation(fill, relations[i], tick);
    for (size_t i = 0; i < fill->successors.len; i++)
        follow_old_version(fill, fill->successors.items[i], tick);
    for (size_t i = 0; i < fill->order.len; i++) {
        relation_publish(relations[i]);
        relation_end_step(relations[i]);
    }
    while (fill->echoes.len) relation_free(fill->echoes.items[--fill->echoes.len]);
    fill->started = true;
    return true;
}

/* Goes round while that gains on the ticks. A view that is slower than its input never would, so
 * it joins with a backlog, and the sources wait for it from then on. */
static void catch_up(Backfill *fill) {
    run_step(fill);
    progress_catching_up(fill->progress);
    for (size_t previous = SIZE_MAX;;) {
        Backlog backlog = feed_backlog(fill->feed);
        if (backlog.bytes <= CAUGHT_UP_BYTES || backlog.bytes >= previous) return;
        while (backlog.steps--) run_step(fill);
        previous = backlog.bytes;
    }
}

/* Without a statement to fail, as in recovery or in a tick, nothing may be refused. */
static void answer_to(const RelationList *relations, const Cancel *cancel) {
    for (size_t i = 0; i < relations->len; i++) {
        relations->items[i]->env.cancel = cancel;
        relations->items[i]->quota.is_lifted = !cancel;
    }
}

static void set_filling(Engine *engine, const Catalog *catalog) {
    mutex_lock(&engine->graph.mutex);
    engine->filling = catalog;
    mutex_unlock(&engine->graph.mutex);
}

int64_t backfill(Engine *engine, const Catalog *catalog, const Cancel *cancel, Progress *progress) {
    Backfill fill = {engine, progress};
    int64_t start = clock_thread_cpu_ns();
    add_new_relations(&fill, &engine->graph, catalog);
    if (!fill.relations.len) return 0;
    answer_to(&fill.relations, cancel);
    answer_to(&fill.echoes, cancel);
    fill.feed = open_feed(&fill, &engine->graph);
    set_filling(engine, catalog);
    catch_up(&fill);

    ticker_pause(&engine->ticker);
    while (run_step(&fill)) {
    }
    answer_to(&fill.relations, NULL);
    graph_add(&engine->graph, &fill.relations);
    ticker_resume(&engine->ticker);

    feed_close(fill.feed);
    list_free(&fill.relations);
    list_free(&fill.order);
    list_free(&fill.successors);
    list_free(&fill.echoes);
    set_filling(engine, NULL);
    return clock_thread_cpu_ns() - start;
}

ObjectList engine_backfilling(Engine *engine, Arena *arena) {
    ObjectList views = {0};
    mutex_lock(&engine->graph.mutex);
    for (size_t i = 0; engine->filling && i < catalog_count(engine->filling); i++) {
        const Object *object = catalog_at(engine->filling, i);
        if (object->kind != OBJECT_MATERIALIZED_VIEW ||
            catalog_get(engine->graph.catalog, object->id))
            continue;
        list_push(arena, &views, object_retain(object));
        object_keep(object, arena);
    }
    mutex_unlock(&engine->graph.mutex);
    return views;
}
