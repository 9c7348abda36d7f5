#include "engine/core/feed.h"

#include "engine/core/past.h"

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
    int64_t opened_at, accounted;
    Past *past; /* Until it has caught up with `opened_at`. */

    /* Guarded by the graph's mutex. */
    Cond ready;
    FeedStep *first, *last;
    Backlog backlog;
    bool is_complete; /* It has all that its reader will take, whatever happens now. */
    Error *end;       /* Why there will be no steps after those that are queued. */

    size_t count;
    const Object *objects[];
};

static void free_step(const Feed *feed, FeedStep *step) {
    for (size_t i = 0; step && i < feed->count; i++) {
        run_list_release(step->deltas[i].before);
        run_list_release(step->deltas[i].change);
        free((void *)step->deltas[i].floors);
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

static FeedStep *new_step(const Feed *feed, int64_t tick) {
    FeedStep *step = mem_zalloc(sizeof *step + feed->count * sizeof(Delta));
    step->tick = tick;
    step->bytes = STEP_OVERHEAD;
    return step;
}

static void add_step(Feed *feed, bool is_first) {
    FeedStep *step = new_step(feed, feed->graph->tick);
    for (size_t i = 0; i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        if (!relation) continue;
        RunList *rows = spine_snapshot(relation->rows);
        step->deltas[i] = is_first ? (Delta){NULL, rows, .since = relation->since}
                                   : (Delta){rows, run_list_retain(relation->change),
                                             .expires_from = relation->since,
                                             .expires_below = relation->next_since};
        step->deltas[i].floors =
            relation_copy_floors(relation, is_first ? relation->floors : relation->next_floors);
        if (!is_first) step->bytes += run_list_totals(relation->change).bytes;
    }
    *(feed->last ? &feed->last->next : &feed->first) = step;
    feed->last = step;
    count_step(feed, step, true);
    cond_wake(&feed->ready);
}

void feed_add_tick(Feed *feed) {
    if (feed->end || feed->is_complete) return;
    bool changed = false, has_all = true;
    for (size_t i = 0; i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        has_all &= relation != NULL;
        changed |= relation && (relation->change || relation->has_advanced ||
                                relation->next_since > relation->since);
    }
    /* One step more keeps the contents for any quiet steps before it. */
    feed->is_complete = has_all && feed->options.up_to && feed->graph->tick >= feed->options.up_to;
    if (!changed && !feed->is_complete) return;
    if (feed->is_complete || !feed->options.byte_limit ||
        feed->backlog.bytes <= feed->options.byte_limit) {
        add_step(feed, false);
        return;
    }
    Error err;
    error_set(&err, SQLSTATE_CONFIGURATION_LIMIT_EXCEEDED,
              "the subscriber is more than %zu MB behind", feed->options.byte_limit / MB);
    end_feed(feed, INT64_MIN, &err);
}

static bool has_rows_of_view(const Catalog *catalog, const Object *object) {
    return object->plan.len ||
           (is_plain_index(object) && catalog_get(catalog, object->parent)->plan.len);
}

/* The reader's plan may rely on a table or source retracting no row, and on a column having no
 * NULL. */
static bool check_promises(const Catalog *catalog, const Object *planned, const Object *now,
                           Error *err) {
    if (planned->append_only && !now->append_only && !has_rows_of_view(catalog, now)) {
        error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                  "the rows of \"%s\" have begun to expire", now->name);
        error_hint(err, "Subscribe again.");
        return false;
    }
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
    for (size_t i = 0; !feed->end && !feed->is_complete && i < feed->count; i++) {
        const Relation *relation = relation_at(feed, i);
        Error err;
        if (!relation) {
            error_dropped(feed->objects[i], &err);
            end_feed(feed, feed->graph->tick, &err);
        } else if (!feed->options.ends_on_errors) {
            continue;
        } else if (relation->blame) {
            end_feed(feed, feed->graph->tick, relation->blame->failure);
        } else if (!check_promises(feed->graph->catalog, feed->objects[i], relation->object,
                                   &err)) {
            end_feed(feed, feed->graph->tick, &err);
        }
    }
}

static Snapshot *take_snapshot(const Feed *feed) {
    ObjectId *ids = mem_alloc((feed->count + 1) * sizeof *ids);
    for (size_t i = 0; i < feed->count; i++) ids[i] = feed->objects[i]->id;
    Snapshot *snapshot = snapshot_take_locked(feed->graph, ids, feed->count);
    free(ids);
    return snapshot;
}

static bool open_past(Feed *feed, Snapshot *snapshot, Error *err) {
    Merger *merger = feed->graph->storage.merger;
    if (!(feed->past = past_open(snapshot, feed->options.as_of, merger, err))) return false;
    for (size_t i = 0; i < feed->count; i++) {
        const Contents *contents = snapshot_find(snapshot, feed->objects[i]->id);
        if (!contents) return error_dropped(feed->objects[i], err);
        if (contents->failure) *err = *contents->failure;
        if (contents->failure) return false;
    }
    return true;
}

Feed *feed_open(Graph *graph, const Object *const *relations, size_t count, FeedOptions options,
                Error *err) {
    Feed *feed = mem_alloc(sizeof *feed + count * sizeof(Object *));
    *feed = (Feed){graph, options, .count = count};
    for (size_t i = 0; i < count; i++) feed->objects[i] = object_retain(relations[i]);
    mutex_lock(&graph->mutex);
    list_push(NULL, &graph->feeds, feed);
    Snapshot *snapshot = options.as_of ? take_snapshot(feed) : NULL;
    if (!snapshot) add_step(feed, true);
    feed->opened_at = graph->tick;
    feed_check_inputs(feed);
    mutex_unlock(&graph->mutex);
    if (!snapshot || open_past(feed, snapshot, err)) return feed;
    feed_close(feed);
    return NULL;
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
    past_close(feed->past);
    free(feed->end);
    free(feed);
}

static FeedStep *first_past_step(const Feed *feed) {
    const Snapshot *start = past_start(feed->past);
    FeedStep *step = new_step(feed, start->tick);
    for (size_t i = 0; i < feed->count; i++)
        step->deltas[i] = (Delta){NULL, run_list_retain(start->contents[i].rows),
                                  .since = start->contents[i].since};
    return step;
}

/* ROW_DONE once the past has no more. */
static RowStatus next_in_past(Feed *feed, int64_t wake_at, Error *err) {
    int64_t tick = MIN(past_next_tick(feed->past), wake_at);
    if (!feed->accounted) {
        feed->current = first_past_step(feed);
        return ROW_READY;
    }
    if (tick <= feed->opened_at) {
        feed->current = new_step(feed, tick);
        return past_step(feed->past, tick, feed->current->deltas, err) ? ROW_READY : ROW_FAILED;
    }
    past_close(feed->past);
    feed->past = NULL;
    return ROW_DONE;
}

/* A step in which nothing changes, before the queued ones. */
static FeedStep *quiet_step(const Feed *feed, int64_t tick) {
    FeedStep *step = new_step(feed, tick);
    for (size_t i = 0; i < feed->count; i++)
        step->deltas[i].before = feed->first ? run_list_retain(feed->first->deltas[i].before)
                                             : spine_snapshot(relation_at(feed, i)->rows);
    return step;
}

static FeedStep *take_step(Feed *feed, int64_t wake_at) {
    FeedStep *step = feed->first;
    if (step ? wake_at < step->tick : !feed->end && wake_at <= feed->graph->tick)
        return quiet_step(feed, wake_at);
    if (!step) return NULL;
    feed->first = step->next;
    if (!feed->first) feed->last = NULL;
    count_step(feed, step, false);
    return step;
}

static RowStatus next_in_present(Feed *feed, int64_t deadline_ns, int64_t wake_at, Error *err) {
    Graph *graph = feed->graph;
    mutex_lock(&graph->mutex);
    while (!feed->first && !feed->end && deadline_ns && wake_at > graph->tick &&
           cond_wait_until(&feed->ready, &graph->mutex, deadline_ns)) {
    }
    feed->current = take_step(feed, wake_at);
    RowStatus status = feed->current ? ROW_READY : feed->end ? ROW_FAILED : ROW_DONE;
    if (status == ROW_DONE) feed->accounted = graph->tick;
    if (status == ROW_FAILED) *err = *feed->end;
    mutex_unlock(&graph->mutex);
    return status;
}

RowStatus feed_next(Feed *feed, int64_t deadline_ns, int64_t wake_at, int64_t *tick, Error *err) {
    free_step(feed, feed->current);
    feed->current = NULL;
    wake_at = MAX(wake_at, feed->accounted + 1);
    RowStatus status = feed->past ? next_in_past(feed, wake_at, err) : ROW_DONE;
    if (status == ROW_DONE) status = next_in_present(feed, deadline_ns, wake_at, err);
    if (status == ROW_READY) feed->accounted = feed->current->tick;
    *tick = feed->accounted;
    return status;
}

Delta feed_delta(void *context, const Object *relation) {
    const Feed *feed = context;
    size_t i = 0;
    while (feed->objects[i]->id != relation->id) i++;
    Delta delta = feed->current->deltas[i];
    run_list_retain(delta.before);
    run_list_retain(delta.change);
    return delta;
}

bool feed_reads(const Feed *feed, ObjectId relation) {
    for (size_t i = 0; i < feed->count; i++)
        if (feed->objects[i]->id == relation) return true;
    return false;
}

Backlog feed_backlog(Feed *feed) {
    mutex_lock(&feed->graph->mutex);
    Backlog backlog = feed->backlog;
    mutex_unlock(&feed->graph->mutex);
    return backlog;
}
