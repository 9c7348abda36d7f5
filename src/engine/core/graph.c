#include "engine/core/graph.h"

#include "engine/core/dead_letters.h"
#include "engine/core/feed.h"
#include "engine/core/retention.h"
#include "engine/core/succession.h"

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
        if (relation->suspension && !relation->inputs.len) graph->has_unopened = true;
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

/* Retires what the catalog lacks, unless it is still handing over. The caller holds the
 * mutex. */
static void unlink_outdated(Graph *graph) {
    RelationList *gone = &graph->retired;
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

void graph_free_retired(Graph *graph) {
    mutex_lock(&graph->mutex);
    RelationList retired = graph->retired;
    graph->retired = (RelationList){0};
    mutex_unlock(&graph->mutex);
    free_relations(&retired);
}

void graph_drop_hidden(Graph *graph) {
    mutex_lock(&graph->mutex);
    unlink_outdated(graph);
    settle(graph);
    mutex_unlock(&graph->mutex);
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

static void finish_handovers(Graph *graph) {
    for (size_t i = 0; i < graph->replaced.len; i++) {
        Relation *old = graph->replaced.items[i];
        old->is_handing_over = false;
        detach(graph, old);
    }
    for (size_t i = 0; i < graph->replaced.len; i++)
        succession_hand_over(graph->replaced.items[i], graph->tick);
    unlink_outdated(graph);
    settle(graph);
}

static void publish_relations(Graph *graph, const Tick *tick) {
    bool redefined = tick->catalog, blame_moves = redefined && graph->replaced.len;
    if (graph->has_unfilled) blame_moves |= note_snapshots(graph, tick);
    for (size_t i = 0; i < graph->touched.len; i++) {
        Relation *relation = graph->touched.items[i];
        relation_publish(relation);
        if (relation->change) relation->changed_at = graph->tick;
        if (redefined || relation->error_change || relation->suspension)
            blame_moves |= relation_update_failure(relation);
    }
    if (redefined) finish_handovers(graph);
    if (blame_moves) reassign_blame(graph);
    const RelationList *affected = blame_moves ? &graph->relations : &graph->touched;
    for (size_t i = 0; i < affected->len; i++) retention_publish(affected->items[i], graph->tick);
}

void graph_publish(Graph *graph, const Tick *tick) {
    const Catalog *old = NULL;
    mutex_lock(&graph->mutex);
    graph->tick = tick->stamp;
    if (tick->catalog) {
        old = graph->catalog;
        graph->catalog = catalog_retain(tick->catalog);
        graph->catalog_version = tick->catalog_version;
        unlink_outdated(graph);
    }
    for (size_t i = 0; i < graph->feeds.len; i++) feed_add_tick(graph->feeds.items[i]);
    publish_relations(graph, tick);
    for (size_t i = 0; i < graph->feeds.len; i++) feed_check_inputs(graph->feeds.items[i]);
    mutex_unlock(&graph->mutex);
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
