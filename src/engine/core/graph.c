#include "engine/core/graph.h"

#include "base/log.h"
#include "engine/core/absorb.h"
#include "engine/core/dead_letters.h"
#include "engine/core/feed.h"
#include "engine/core/punctual.h"
#include "engine/core/retention.h"
#include "engine/core/succession.h"

/* With less input, a view's step takes less time than waking a worker. */
#define PARALLEL_TICK_BYTES (32 * KB)

const Catalog *graph_catalog(Graph *graph) {
    mutex_lock(&graph->mutex);
    const Catalog *catalog = catalog_retain(graph->catalog);
    mutex_unlock(&graph->mutex);
    return catalog;
}

int64_t graph_tick(Graph *graph) {
    mutex_lock(&graph->mutex);
    int64_t tick = graph->tick;
    mutex_unlock(&graph->mutex);
    return tick;
}

static Relation *input_of(const Graph *graph, const Relation *relation, size_t input) {
    return relation_list_resolve(&graph->relations, relation->inputs.items[input].object);
}

static void assign_blame(const Graph *graph, Relation *relation) {
    relation->blame = relation->failure ? relation : NULL;
    for (size_t i = 0; !relation->blame && i < relation->inputs.len; i++)
        relation->blame = input_of(graph, relation, i)->blame;
}

static void set_alarms(Graph *graph, const RelationList *relations) {
    for (size_t i = 0; i < relations->len; i++) {
        Relation *relation = relations->items[i];
        relation->wake_at = MIN(relation->flow ? flow_wake_at(relation->flow) : NO_WAKE,
                                retention_wake_at(relation));
        if (relation->object->id == DEAD_LETTERS_ID)
            relation->wake_at = dead_letters_wake_at(graph);
        if (relation->wake_at == NO_WAKE)
            relation_list_remove(&graph->sleepers, relation);
        else
            relation_list_add(&graph->sleepers, relation);
    }
    int64_t first = NO_WAKE;
    for (size_t i = 0; i < graph->sleepers.len; i++)
        first = MIN(first, graph->sleepers.items[i]->wake_at);
    graph->wake_at = first;
}

static void reassign_blame(const Graph *graph) {
    for (size_t i = 0; i < graph->order.len; i++) assign_blame(graph, graph->order.items[i]);
}

static void link_relation(Graph *graph, Relation *relation) {
    for (size_t i = 0; i < relation->inputs.len; i++)
        relation_list_add(&input_of(graph, relation, i)->consumers, relation);
    relation_update_failure(relation);
}

void graph_add(Graph *graph, const RelationList *relations) {
    mutex_lock(&graph->mutex);
    for (size_t r = 0; r < relations->len; r++) {
        Relation *old = graph_find(graph, relations->items[r]->object->id);
        if (old) old->successor = relations->items[r];
        if (old) relation_list_add(&graph->replaced, old);
        relation_list_add(&graph->relations, relations->items[r]);
    }
    for (size_t r = 0; r < relations->len; r++) link_relation(graph, relations->items[r]);
    relation_list_order(&graph->relations, &graph->order);
    reassign_blame(graph);
    for (size_t r = 0; r < relations->len; r++) {
        Relation *relation = relations->items[r];
        if (relation->is_unfilled) graph->has_unfilled = true;
        if (relation->born_at && relation->blame)
            relation->history.failure = error_copy(relation->blame->failure);
    }
    mutex_unlock(&graph->mutex);
    for (size_t r = 0; r < relations->len; r++)
        if (relations->items[r]->born_at && !object_is_maintained(relations->items[r]->object))
            dead_letters_find_oldest(graph, relations->items[r]);
    set_alarms(graph, relations);
}

void graph_suspend(Graph *graph, Relation *relation, const Error *reason) {
    mutex_lock(&graph->mutex);
    relation_suspend(relation, reason);
    relation_update_failure(relation);
    reassign_blame(graph);
    mutex_unlock(&graph->mutex);
}

/* For a touched relation's consumers this lands further on in the list. */
static void touch(Graph *graph, Relation *relation) {
    size_t at = graph->touched.len;
    if (relation->is_touched) return;
    while (at && graph->touched.items[at - 1]->depth > relation->depth) at--;
    relation_list_insert(&graph->touched, at, relation);
    relation->is_touched = true;
}

static void untouch(Graph *graph, const Relation *relation) {
    size_t kept = 0;
    for (size_t i = 0; i < graph->touched.len; i++)
        if (graph->touched.items[i] != relation)
            graph->touched.items[kept++] = graph->touched.items[i];
    graph->touched.len = kept;
}

static void detach(Graph *graph, const Relation *relation) {
    for (size_t i = 0; i < relation->inputs.len; i++) {
        Relation *input = input_of(graph, relation, i);
        if (input) relation_list_remove(&input->consumers, relation);
    }
    if (relation->is_touched) untouch(graph, relation);
    relation_list_remove(&graph->sleepers, relation);
}

/* Moves to `gone` what the catalog lacks, unless it is still handing over. The caller holds the
 * mutex. */
static void unlink_outdated(Graph *graph, RelationList *gone) {
    size_t first = gone->len;
    for (size_t r = 0; r < graph->relations.len; r++) {
        Relation *relation = graph->relations.items[r];
        if (catalog_has_version(graph->catalog, relation->object) || relation->is_handing_over)
            continue;
        detach(graph, relation);
        list_push(NULL, gone, relation);
    }
    for (size_t r = first; r < gone->len; r++)
        relation_list_remove(&graph->relations, gone->items[r]);
}

/* Once nothing is hidden or handing over. */
static void settle(Graph *graph) {
    for (size_t i = 0; i < graph->replaced.len; i++) graph->replaced.items[i]->successor = NULL;
    graph->replaced.len = 0;
    relation_list_order(&graph->relations, &graph->order);
}

static void free_relations(RelationList *list) {
    for (size_t i = 0; i < list->len; i++) relation_free(list->items[i]);
    list_free(list);
}

void graph_drop_hidden(Graph *graph) {
    mutex_lock(&graph->mutex);
    RelationList gone = {0};
    unlink_outdated(graph, &gone);
    settle(graph);
    mutex_unlock(&graph->mutex);
    free_relations(&gone);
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
    if (object_is_maintained(relation->object))
        relation_step(relation, tick, false,
                      is_plain_index(relation->object) ? index_delta : graph_delta, graph);
    else
        absorb_finish(relation, &graph->scratch);
    if (relation->object->id == DEAD_LETTERS_ID) dead_letters_expire(graph, tick);
    retention_step(relation, tick);
}

static void step(Graph *graph, Relation *relation, int64_t tick) {
    bool was_running = !relation->suspension;
    if (relation->is_handing_over)
        succession_last_step(relation, tick);
    else
        compute(graph, relation, tick);
    if (was_running && relation->suspension)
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

void graph_run(Graph *graph, const Tick *tick) {
    if (tick->catalog) follow_catalog(graph, tick->catalog, tick->stamp);
    for (size_t i = 0; graph->wake_at <= tick->stamp && i < graph->sleepers.len; i++)
        if (graph->sleepers.items[i]->wake_at <= tick->stamp)
            touch(graph, graph->sleepers.items[i]);
    for (size_t i = 0; i < tick->changes.len; i++)
        absorb(graph, &tick->changes.items[i], tick->stamp);
    step_touched(graph, tick);
    for (size_t i = 0; !tick->catalog && i < graph->replaced.len; i++) {
        const Relation *old = graph->replaced.items[i];
        succession_follow(old->successor, old->object, old->change);
    }
}

static bool has_mark(const Tick *tick, ObjectId id) {
    for (size_t i = 0; i < tick->marks.len; i++)
        if (tick->marks.items[i].id == id) return tick->marks.items[i].value.len;
    return false;
}

/* A source's first position comes with its snapshot. True if the tick has one. */
static bool note_snapshots(Graph *graph, const Tick *tick) {
    bool any_landed = false, any_left = false;
    for (size_t i = 0; i < graph->relations.len; i++) {
        Relation *relation = graph->relations.items[i];
        if (!relation->is_unfilled) continue;
        relation->is_unfilled = !has_mark(tick, relation->object->parent);
        any_left |= relation->is_unfilled;
        if (!relation->is_unfilled) any_landed |= relation_update_failure(relation);
    }
    graph->has_unfilled = any_left;
    return any_landed;
}

static void finish_handovers(Graph *graph, RelationList *gone) {
    for (size_t i = 0; i < graph->replaced.len; i++) {
        Relation *old = graph->replaced.items[i];
        old->is_handing_over = false;
        detach(graph, old);
    }
    for (size_t i = 0; i < graph->replaced.len; i++)
        succession_hand_over(graph->replaced.items[i], graph->tick);
    unlink_outdated(graph, gone);
    settle(graph);
}

static void publish_relations(Graph *graph, const Tick *tick, RelationList *gone) {
    bool redefined = tick->catalog, blame_moves = redefined && graph->replaced.len;
    if (graph->has_unfilled) blame_moves |= note_snapshots(graph, tick);
    for (size_t i = 0; i < graph->touched.len; i++) {
        Relation *relation = graph->touched.items[i];
        relation_publish(relation);
        if (relation->change) relation->changed_at = graph->tick;
        if (redefined || relation->error_change || relation->suspension)
            blame_moves |= relation_update_failure(relation);
    }
    if (redefined) finish_handovers(graph, gone);
    if (blame_moves) reassign_blame(graph);
    const RelationList *affected = blame_moves ? &graph->relations : &graph->touched;
    for (size_t i = 0; i < affected->len; i++) retention_publish(affected->items[i], graph->tick);
}

void graph_publish(Graph *graph, const Tick *tick) {
    const Catalog *old = NULL;
    RelationList gone = {0};
    mutex_lock(&graph->mutex);
    graph->tick = tick->stamp;
    if (tick->catalog) {
        old = graph->catalog;
        graph->catalog = catalog_retain(tick->catalog);
        graph->catalog_version = tick->catalog_version;
        unlink_outdated(graph, &gone);
    }
    for (size_t i = 0; i < graph->feeds.len; i++) feed_add_tick(graph->feeds.items[i]);
    publish_relations(graph, tick, &gone);
    for (size_t i = 0; i < graph->feeds.len; i++) feed_check_inputs(graph->feeds.items[i]);
    mutex_unlock(&graph->mutex);
    free_relations(&gone);
    catalog_release(old);
}

void graph_end_tick(Graph *graph) {
    for (size_t i = 0; i < graph->touched.len; i++) {
        retention_end_step(graph->touched.items[i]);
        relation_end_step(graph->touched.items[i]);
        graph->touched.items[i]->is_touched = false;
    }
    set_alarms(graph, &graph->touched);
    graph->touched.len = 0;
    arena_reset(&graph->scratch);
}

void graph_release(Graph *graph) {
    assert(!graph->feeds.len);
    free_relations(&graph->relations);
    list_free(&graph->touched);
    list_free(&graph->feeds);
    list_free(&graph->sleepers);
    list_free(&graph->order);
    list_free(&graph->replaced);
    arena_release(&graph->scratch);
    catalog_release(graph->catalog);
}
