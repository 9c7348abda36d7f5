#include "engine/core/interrupt.h"

/* So that dropping a healthy view ends its subscriptions with the right error. */
#define DROP_PATIENCE_NS NS_PER_SECOND
#define SHUTDOWN_PATIENCE_NS (3 * NS_PER_SECOND)

/* The caller holds the mutex. */
static void request(Graph *graph, Relation *view, const Error *reason) {
    if (view->interrupter.request) return;
    view->interrupter.request = error_copy(reason);
    view->interrupter.cancel.reason = CANCEL_REQUEST;
    graph->has_requests = true;
}

bool interrupt_request(Graph *graph, ObjectId view, ObjectId version, const Error *reason) {
    bool found = false;
    mutex_lock(&graph->mutex);
    for (size_t i = 0; !found && i < graph->relations.len; i++) {
        Relation *relation = graph->relations.items[i];
        found = relation->object->id == view && relation->object->version == version;
        if (found) request(graph, relation, reason);
    }
    mutex_unlock(&graph->mutex);
    return found;
}

void interrupt_dropped(Graph *graph, const Catalog *next) {
    Error reason;
    error_set(&reason, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "DROP interrupted it");
    mutex_lock(&graph->mutex);
    for (size_t i = 0; i < graph->relations.len; i++) {
        Relation *view = graph->relations.items[i];
        if (relation_step_ns(view) > DROP_PATIENCE_NS && !catalog_get(next, view->object->id))
            request(graph, view, &reason);
    }
    mutex_unlock(&graph->mutex);
}

/* A deadline is never put off, since a step that has met one must go on to fail. */
void interrupt_for_shutdown(Graph *graph) {
    int64_t latest = clock_monotonic_ns() + SHUTDOWN_PATIENCE_NS;
    mutex_lock(&graph->mutex);
    graph->is_stopping = true;
    for (size_t i = 0; i < graph->relations.len; i++) {
        Cancel *cancel = &graph->relations.items[i]->interrupter.cancel;
        if (!cancel->deadline_ns || cancel->deadline_ns > latest) cancel->deadline_ns = latest;
    }
    mutex_unlock(&graph->mutex);
}

/* A plain index's work follows the size of its input, and it may enforce a key. */
static bool can_run_away(const Relation *relation) {
    return relation->flow && relation->object->plan.len;
}

void interrupt_arm(const Graph *graph, Relation *relation) {
    if (!can_run_away(relation)) return;
    Interrupter *self = &relation->interrupter;
    int64_t now = clock_monotonic_ns();
    self->budget.is_costly_to_stop = true;
    self->cancel.budget = &self->budget;
    self->cancel.deadline_ns = graph->step_timeout_ns ? now + graph->step_timeout_ns : 0;
    if (graph->is_stopping) self->cancel.deadline_ns = now + SHUTDOWN_PATIENCE_NS;
    self->started_ns = now;
    relation->env.cancel = &self->cancel;
}

/* In place of the words for a statement. The caller holds the mutex. */
static void explain(Graph *graph, const Interrupter *self, Error *reason) {
    if (self->request)
        *reason = *self->request;
    else if (self->budget.overrun)
        error_fill(reason, SQLSTATE_OUT_OF_MEMORY,
                   "one change needed more than a third of --memory-limit");
    else if (graph->is_stopping)
        graph->is_abandoned = true;
    else
        error_fill(reason, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                   "one change took longer than --view-timeout");
}

void interrupt_disarm(Graph *graph, Relation *relation) {
    Interrupter *self = &relation->interrupter;
    Error unused;
    if (!self->started_ns) return;
    self->started_ns = 0;
    if (relation->flow || relation_is_damaged(relation) || cancel_check(&self->cancel, &unused))
        return;
    mutex_lock(&graph->mutex);
    explain(graph, self, relation->suspension);
    mutex_unlock(&graph->mutex);
    self->has_fired = true;
    budget_end(&self->budget);
}

void interrupt_collect(Graph *graph, Tick *tick) {
    tick->is_abandoned = graph->is_abandoned;
    for (size_t i = 0; i < graph->touched.len; i++) {
        Relation *view = graph->touched.items[i];
        if (!view->interrupter.has_fired) continue;
        view->interrupter.has_fired = false;
        list_push(NULL, &tick->suspensions,
                  (Suspension){view->object->id, view->object->version, *view->suspension});
    }
}
