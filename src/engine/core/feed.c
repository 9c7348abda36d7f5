#include "engine/core/feed.h"

#include "engine/core/snapshot.h"

/* What a queued step costs besides its entries: mostly the lists and small runs that it pins. */
enum { STEP_OVERHEAD = 1024 };

typedef struct FeedStep FeedStep;

struct FeedStep {
    FeedStep *next;
    int64_t tick;
    size_t bytes;
    Delta deltas[];
};

struct Feed {
    Graph *graph;
    FeedOptions options;
    FeedStep *current;

    /* Guarded by the graph's mutex. */
    Cond ready;
    FeedStep *first, *last;
    Backlog backlog;
    Error *end; /* Why there will be no steps after those that are queued. */

    size_t count;
    const Object *objects[];
};

static void free_step(const Feed *feed, FeedStep *step) {
    for (size_t i = 0; step && i < feed->count; i++) {
        run_list_release(step->deltas[i].before);
        run_list_release(step->deltas[i].change);
    }
    free(step);
}

static void count_step(Feed *feed, const FeedStep *step, bool is_added) {
    feed->backlog.bytes += is_added ? step->bytes : -step->bytes;
    feed->backlog.steps += is_added ? 1 : -1;
    if (feed->options.gauge) *feed->options.gauge = feed->backlog.bytes;
}

/* Frees the queued steps from `tick` on. */
static void cut_queue(Feed *feed, int64_t tick) {
    FeedStep **link = &feed->first;
    for (feed->last = NULL; *link && (*link)->tick < tick; link = &(*link)->next)
        feed->last = *link;
    while (*link) {
        FeedStep *step = *link;
        *link = step->next;
        count_step(feed, step, false);
        free_step(feed, step);
    }
}

static void end_feed(Feed *feed, int64_t tick, const Error *reason) {
    cut_queue(feed, tick);
    feed->end = error_copy(reason);
    cond_wake(&feed->ready);
}

static Relation *relation_at(const Feed *feed, size_t i) {
    return graph_find(feed->graph, feed->objects[i]->id);
}

static void add_step(Feed *feed, bool is_first) {
    FeedStep *step = mem_zalloc(sizeof *step + feed->count * sizeof(Delta));
    step->tick = feed->graph->tick;
    step->bytes = STEP_OVERHEAD;
    for (size_t i = 0; i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        if (!relation) continue;
        RunList *rows = spine_snapshot(relation->rows);
        step->deltas[i] =
            is_first ? (Delta){NULL, rows} : (Delta){rows, run_list_retain(relation->change)};
        if (!is_first) step->bytes += run_list_totals(relation->change).bytes;
    }
    *(feed->last ? &feed->last->next : &feed->first) = step;
    feed->last = step;
    count_step(feed, step, true);
    cond_wake(&feed->ready);
}

void feed_add_tick(Feed *feed) {
    bool changed = false;
    for (size_t i = 0; !feed->end && i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        changed |= relation && relation->change;
    }
    if (!changed) return;
    if (!feed->options.byte_limit || feed->backlog.bytes <= feed->options.byte_limit) {
        add_step(feed, false);
        return;
    }
    Error err;
    error_set(&err, SQLSTATE_CONFIGURATION_LIMIT_EXCEEDED,
              "the subscriber is more than %zu MB behind", feed->options.byte_limit / MB);
    error_hint(&err, "Subscribe again, and read the changes as they come.");
    end_feed(feed, INT64_MIN, &err);
}

/* The reader's plan may rely on a column having no NULL. */
static bool check_not_nulls(const Object *planned, const Object *now, Error *err) {
    for (size_t c = 0; planned != now && c < MIN(planned->columns.len, now->columns.len); c++) {
        if (!planned->columns.items[c].not_null || now->columns.items[c].not_null) continue;
        error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                  "column \"%s\" of \"%s\" has lost its not-null constraint",
                  now->columns.items[c].name, now->name);
        error_hint(err, "Subscribe again.");
        return false;
    }
    return true;
}

void feed_check_inputs(Feed *feed) {
    for (size_t i = 0; !feed->end && i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        Error err;
        if (!relation) {
            error_dropped(feed->objects[i], &err);
            end_feed(feed, feed->graph->tick, &err);
        } else if (!feed->options.ends_on_errors) {
            continue;
        } else if (relation->blame) {
            end_feed(feed, feed->graph->tick, relation->blame->failure);
        } else if (!check_not_nulls(feed->objects[i], relation->object, &err)) {
            end_feed(feed, feed->graph->tick, &err);
        }
    }
}

Feed *feed_open(Graph *graph, const Object *const *relations, size_t count, FeedOptions options) {
    Feed *feed = mem_alloc(sizeof *feed + count * sizeof(Object *));
    *feed = (Feed){graph, options, .count = count};
    for (size_t i = 0; i < count; i++) feed->objects[i] = object_retain(relations[i]);
    mutex_lock(&graph->mutex);
    list_push(NULL, &graph->feeds, feed);
    add_step(feed, true);
    feed_check_inputs(feed);
    mutex_unlock(&graph->mutex);
    return feed;
}

void feed_close(Feed *feed) {
    if (!feed) return;
    Graph *graph = feed->graph;
    mutex_lock(&graph->mutex);
    Feed **place = graph->feeds.items;
    while (*place != feed) place++;
    *place = graph->feeds.items[--graph->feeds.len];
    mutex_unlock(&graph->mutex);
    cut_queue(feed, INT64_MIN);
    free_step(feed, feed->current);
    for (size_t i = 0; i < feed->count; i++) object_release(feed->objects[i]);
    free(feed->end);
    free(feed);
}

RowStatus feed_next(Feed *feed, int64_t deadline_ns, int64_t *tick, Error *err) {
    Graph *graph = feed->graph;
    free_step(feed, feed->current);
    mutex_lock(&graph->mutex);
    while (!feed->first && !feed->end && deadline_ns &&
           cond_wait_until(&feed->ready, &graph->mutex, deadline_ns)) {
    }
    FeedStep *step = feed->current = feed->first;
    RowStatus status = step ? ROW_READY : feed->end ? ROW_FAILED : ROW_DONE;
    *tick = step ? step->tick : graph->tick;
    if (status == ROW_FAILED) *err = *feed->end;
    if (step) {
        feed->first = step->next;
        if (!feed->first) feed->last = NULL;
        count_step(feed, step, false);
    }
    mutex_unlock(&graph->mutex);
    return status;
}

Delta feed_delta(void *context, ObjectId relation) {
    const Feed *feed = context;
    size_t i = 0;
    while (feed->objects[i]->id != relation) i++;
    const Delta *delta = &feed->current->deltas[i];
    return (Delta){run_list_retain(delta->before), run_list_retain(delta->change)};
}

Backlog feed_backlog(Feed *feed) {
    mutex_lock(&feed->graph->mutex);
    Backlog backlog = feed->backlog;
    mutex_unlock(&feed->graph->mutex);
    return backlog;
}
