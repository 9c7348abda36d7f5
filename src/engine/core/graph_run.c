/* engine/core/graph_run.c: computes a tick's changes, in each relation that it touches, inputs
 * first. */
#include "base/log.h"
#include "engine/core/absorb.h"
#include "engine/core/dead_letters.h"
#include "engine/core/interrupt.h"
#include "engine/core/punctual.h"
#include "engine/core/retention.h"
#include "engine/core/succession.h"

/* With less input, a view's step takes less time than waking a worker. */
#define PARALLEL_TICK_BYTES (32 * KB)

/* For a touched relation's consumers this lands further on in the list. */
static void touch(Graph *graph, Relation *relation) {
    size_t at = graph->touched.len;
    if (relation->is_touched) return;
    while (at && graph->touched.items[at - 1]->depth > relation->depth) at--;
    relation_list_insert(&graph->touched, at, relation);
    relation->is_touched = true;
}

static void redefine(Graph *graph, Relation *relation, const Object *object,
                     const Catalog *catalog) {
    const Object *old = relation->object;
    mutex_lock(&graph->mutex);
    relation->object = object_retain(object);
    relation_read_options(relation);
    mutex_unlock(&graph->mutex);
    if (!object->plan.len) relation_open(relation, catalog);
    object_release(old);
    touch(graph, relation);
}

static void give_birth(Graph *graph, Relation *relation, int64_t tick) {
    mutex_lock(&graph->mutex);
    relation->born_at = relation->history.from = tick;
    mutex_unlock(&graph->mutex);
    touch(graph, relation);
}

static void begin_handovers(Graph *graph) {
    for (size_t i = 0; i < graph->replaced.len; i++)
        graph->replaced.items[i]->is_handing_over = true;
    relation_list_order(&graph->relations, &graph->order);
    for (size_t i = 0; i < graph->replaced.len; i++) {
        touch(graph, graph->replaced.items[i]);
        touch(graph, graph->replaced.items[i]->successor);
    }
}

static void follow_catalog(Graph *graph, const Catalog *catalog, int64_t tick) {
    begin_handovers(graph);
    for (size_t r = 0; r < graph->relations.len; r++) {
        Relation *relation = graph->relations.items[r];
        const Object *object = catalog_get(catalog, relation->object->id);
        if (relation->is_handing_over) continue;
        if (object && object != relation->object) redefine(graph, relation, object, catalog);
        if (object && !graph_find(graph, object->id)->born_at) give_birth(graph, relation, tick);
        if (!object) dead_letters_forget(graph, relation);
    }
    touch(graph, graph_find(graph, DEAD_LETTERS_ID));
}

static Delta graph_delta(void *context, const Object *input) {
    const Graph *graph = context;
    return relation_delta(relation_list_resolve(&graph->relations, input));
}

/* An index also loses the rows that its source ceases to retain. */
static Delta index_delta(void *context, const Object *input) {
    const Graph *graph = context;
    Relation *parent = relation_list_resolve(&graph->relations, input);
    Delta delta = relation_delta(parent);
    if (!parent->expired) return delta;
    run_list_append(&delta.change, run_list_retain(parent->expired));
    delta.batches = NULL;
    return delta;
}

static void compute(Graph *graph, Relation *relation, int64_t tick) {
    if (object_is_maintained(relation->object)) {
        interrupt_arm(graph, relation);
        relation_step(relation, tick, false,
                      is_plain_index(relation->object) ? index_delta : graph_delta, graph);
        interrupt_disarm(graph, relation);
    } else {
        absorb_finish(relation, &graph->scratch);
    }
    if (relation->object->id == DEAD_LETTERS_ID) dead_letters_expire(graph, tick);
    retention_step(relation, tick);
}

static void step(Graph *graph, Relation *relation, int64_t tick) {
    bool was_running = !relation->suspension;
    if (relation->is_handing_over)
        succession_last_step(relation, tick);
    else
        compute(graph, relation, tick);
    if (was_running && relation->suspension && !graph->is_abandoned)
        log_event(
            LOG_LEVEL_ERROR,
            LOG_FIELDS("suspended", LOG_OBJECT(relation->object), .error = relation->suspension),
            "%s \"%s\" is suspended: %s", object_kind_name(relation->object->kind),
            relation->object->name, relation->suspension->message);
}

static void touch_consumers(Graph *graph, const Relation *relation) {
    bool has_news = relation->change || relation->has_advanced || relation->expired;
    for (size_t i = 0; has_news && i < relation->consumers.len; i++)
        touch(graph, relation->consumers.items[i]);
}

/* Touched relations of one depth, none of which reads another. */
typedef struct Level {
    Graph *graph;
    const Tick *tick;
    size_t first;
} Level;

static void step_in_level(void *context, size_t number) {
    const Level *level = context;
    const Tick *tick = level->tick;
    Relation *relation = level->graph->touched.items[level->first + number];
    if (level->graph->is_abandoned) return;
    if (!tick->catalog || catalog_get(tick->catalog, relation->object->id))
        step(level->graph, relation, tick->stamp);
}

static bool is_large(const Tick *tick) {
    size_t bytes = 0;
    for (size_t i = 0; i < tick->changes.len; i++)
        bytes +=
            tick->changes.items[i].chunk.len + run_list_totals(tick->changes.items[i].runs).bytes;
    return bytes >= PARALLEL_TICK_BYTES;
}

/* Those of depth 0 share the scratch arena and the dead letters, so they take turns. */
static void step_touched(Graph *graph, const Tick *tick) {
    const RelationList *touched = &graph->touched;
    Pool *pool = is_large(tick) ? graph->storage.pool : NULL;
    for (size_t first = 0, end = 0; first < touched->len; first = end) {
        size_t depth = touched->items[first]->depth;
        while (end < touched->len && touched->items[end]->depth == depth) end++;
        pool_run(depth ? pool : NULL, end - first, step_in_level, &(Level){graph, tick, first});
        for (size_t i = first; i < end; i++) touch_consumers(graph, touched->items[i]);
    }
}

static void absorb(Graph *graph, const Change *change, int64_t stamp) {
    Relation *relation = graph_find(graph, change->relation);
    touch(graph, relation);
    if (!is_table_with_watermark(relation)) {
        absorb_change(relation, change, stamp, &graph->scratch);
        return;
    }
    Relation *dead_letters = graph_find(graph, DEAD_LETTERS_ID);
    if (punctual_absorb(relation, change->runs, dead_letters, stamp)) touch(graph, dead_letters);
}

static void touch_requested(Graph *graph) {
    if (!graph->has_requests) return;
    graph->has_requests = false;
    for (size_t i = 0; i < graph->relations.len; i++) {
        Relation *relation = graph->relations.items[i];
        if (relation->flow && relation->interrupter.cancel.reason) touch(graph, relation);
    }
}

void graph_run(Graph *graph, const Tick *tick) {
    if (tick->catalog) follow_catalog(graph, tick->catalog, tick->stamp);
    for (size_t i = 0; graph->wake_at <= tick->stamp && i < graph->sleepers.len; i++)
        if (graph->sleepers.items[i]->wake_at <= tick->stamp)
            touch(graph, graph->sleepers.items[i]);
    for (size_t i = 0; i < tick->changes.len; i++)
        absorb(graph, &tick->changes.items[i], tick->stamp);
    touch_requested(graph);
    step_touched(graph, tick);
    if (graph->is_abandoned) return;
    for (size_t i = 0; !tick->catalog && i < graph->replaced.len; i++) {
        const Relation *old = graph->replaced.items[i];
        succession_follow(old->successor, old->object, old->change);
    }
}
