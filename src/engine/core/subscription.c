/* engine/core/subscription.c: a private relation, stepped by a feed, whose changes are handed out
 * and never stored. Within a timestamp removals come first, so a client can apply them by key. */
#include "engine/subscription.h"

#include "arrangements/cursor.h"
#include "engine/core/feed.h"
#include "engine/core/txn_state.h"

#define BACKLOG_BYTES (256 * MB)
#define PROGRESS_INTERVAL_NS NS_PER_SECOND
#define CANCEL_POLL_NS (100 * NS_PER_MS)

typedef enum Phase { PHASE_WAITING, PHASE_REMOVALS, PHASE_ADDITIONS } Phase;

struct Subscription {
    Engine *engine;
    const Env *env;
    SubscriptionOptions options;
    Relation *relation;
    Feed *feed;
    Audience *audience;

    Phase phase;
    int64_t tick; /* The newest that has been run. */
    Cursor cursor;
    Error damage;
    Arena batch;

    int64_t announced, unannounced; /* Progress: the last that was sent, and what can be now. */
    int64_t progress_due_ns;
};

/* Timestamps move only with ticks, so an idle server is asked for one. */
static bool force_tick(Engine *engine, Error *err) {
    return ticker_commit(&engine->ticker, &(Commit){0}, err);
}

static bool check_input(Txn *txn, const Object *object, Error *err) {
    if (!object->stored)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "cannot subscribe to system relation \"%s\"", object->name);
    return !txn_created(txn, object->id) ||
           error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                     "cannot subscribe to \"%s\" before it is committed", object->name);
}

static Relation *result_relation(Txn *txn, const Plan *plan, const Env *env) {
    Object *object = object_new(NO_OBJECT, OBJECT_VIEW, NO_OBJECT, "subscription");
    object->layout.types = plan_root(plan)->types;
    Relation *relation = relation_new(object, &txn->engine->graph.storage);
    object_release(object);
    relation_open_plan(relation, txn_planned_catalog(txn), plan, env);
    return relation;
}

static bool open_feed(Subscription *subscription, Txn *txn, Error *err) {
    const Relation *relation = subscription->relation;
    const Object **inputs = ARENA_ARRAY(&subscription->batch, const Object *, relation->inputs.len);
    for (size_t i = 0; i < relation->inputs.len; i++) {
        inputs[i] = relation->inputs.items[i].object;
        if (!check_input(txn, inputs[i], err)) return false;
    }
    if (!txn_check_edit(txn, err) || !force_tick(txn->engine, err)) return false;
    subscription->feed = feed_open(
        &txn->engine->graph, inputs, relation->inputs.len,
        (FeedOptions){BACKLOG_BYTES, .ends_on_errors = true, .as_of = subscription->options.as_of},
        err);
    subscription->audience = audience_open(&txn->engine->recorder, txn_planned_catalog(txn), inputs,
                                           relation->inputs.len);
    return subscription->feed;
}

static void begin_phase(Subscription *subscription, Phase phase) {
    subscription->phase = phase;
    cursor_open(&subscription->cursor, subscription->relation->change, NULL, &subscription->damage);
    cursor_scan(&subscription->cursor, (Bytes){0});
}

static bool run_step(Subscription *subscription, bool is_first, Error *err) {
    Relation *relation = subscription->relation;
    relation_step(relation, subscription->tick, is_first, feed_delta, subscription->feed);
    if (relation->suspension) *err = *relation->suspension;
    if (relation->suspension || faults_describe(relation->error_change, err)) return false;
    if (!relation->change || (is_first && !subscription->options.snapshot))
        relation_end_step(relation);
    else if (run_list_totals(relation->change).negatives)
        begin_phase(subscription, PHASE_REMOVALS);
    else
        begin_phase(subscription, PHASE_ADDITIONS);
    return true;
}

static bool has_state(const Plan *plan) {
    for (size_t i = 0; i < plan->nodes.len; i++)
        if (plan->nodes.items[i].kind != PLAN_SCAN && plan->nodes.items[i].kind != PLAN_MAP)
            return true;
    return false;
}

Subscription *subscription_open(Txn *txn, const Plan *plan, const Env *env,
                                SubscriptionOptions options, Error *err) {
    Subscription *subscription = mem_alloc(sizeof *subscription);
    *subscription = (Subscription){txn->engine, env, options, result_relation(txn, plan, env)};
    if (open_feed(subscription, txn, err) &&
        feed_next(subscription->feed, 0, NO_WAKE, &subscription->tick, err) == ROW_READY &&
        ((!options.snapshot && !has_state(plan)) || run_step(subscription, true, err))) {
        subscription->unannounced = subscription->tick;
        return subscription;
    }
    subscription_close(subscription);
    return NULL;
}

/* False if the phase has no more rows, and then it moves on. */
static bool take_rows(Subscription *subscription, Update *out) {
    const Layout *layout = &subscription->relation->object->layout;
    bool removals = subscription->phase == PHASE_REMOVALS;
    Entry entries[BATCH_ROWS];
    size_t len = 0;
    while (len < BATCH_ROWS && cursor_next(&subscription->cursor, &entries[len]))
        len += (entries[len].weight < 0) == removals;
    if (len) {
        *out = (Update){UPDATE_ROWS, subscription->tick};
        out->rows =
            layout_decode(layout, entries, len, NULL, layout->types.len, &subscription->batch);
    } else if (removals) {
        begin_phase(subscription, PHASE_ADDITIONS);
    } else {
        subscription->phase = PHASE_WAITING;
        subscription->unannounced = subscription->tick + 1;
        relation_end_step(subscription->relation);
    }
    return len;
}

static bool take_progress(Subscription *subscription, Update *out) {
    if (!subscription->options.progress || subscription->unannounced <= subscription->announced)
        return false;
    subscription->announced = subscription->unannounced;
    subscription->progress_due_ns = clock_monotonic_ns() + PROGRESS_INTERVAL_NS;
    *out = (Update){UPDATE_PROGRESS, subscription->announced};
    return true;
}

/* Runs the next tick that concerns it, if one comes soon. */
static RowStatus advance(Subscription *subscription, int64_t deadline_ns, Error *err) {
    audience_confirm(subscription->audience, subscription->tick + 1);
    int64_t now = clock_monotonic_ns();
    bool progress_due = subscription->options.progress && now >= subscription->progress_due_ns;
    if (!cancel_check(subscription->env->cancel, err)) return ROW_FAILED;
    int64_t wake_at = flow_wake_at(subscription->relation->flow);
    int64_t sleep_ms = MIN(wake_at - clock_wall_us() / 1000, CANCEL_POLL_NS / NS_PER_MS);
    int64_t wanted = sleep_ms <= 0 ? wake_at : progress_due ? subscription->announced : 0;
    if (graph_tick(&subscription->engine->graph) < wanted && !force_tick(subscription->engine, err))
        return ROW_FAILED;
    int64_t until = progress_due ? 0 : MIN(deadline_ns, now + sleep_ms * NS_PER_MS);
    RowStatus status = feed_next(subscription->feed, until, wake_at, &subscription->tick, err);
    if (status == ROW_FAILED || (status == ROW_READY && !run_step(subscription, false, err)))
        return ROW_FAILED;
    if (progress_due && subscription->phase == PHASE_WAITING)
        subscription->unannounced = subscription->tick + 1;
    return progress_due ? ROW_READY : status;
}

bool subscription_next(Subscription *subscription, int64_t deadline_ns, Update *out, Error *err) {
    arena_reset(&subscription->batch);
    while (!take_progress(subscription, out)) {
        if (subscription->phase != PHASE_WAITING) {
            bool has_rows = take_rows(subscription, out);
            if (is_damaged(&subscription->damage)) *err = subscription->damage;
            if (is_damaged(&subscription->damage)) return false;
            if (has_rows) return cancel_check(subscription->env->cancel, err);
            continue;
        }
        RowStatus status = advance(subscription, deadline_ns, err);
        if (status == ROW_FAILED) return false;
        if (status == ROW_DONE && clock_monotonic_ns() >= deadline_ns) {
            *out = (Update){UPDATE_NONE};
            break;
        }
    }
    return true;
}

void subscription_close(Subscription *subscription) {
    if (!subscription) return;
    cursor_close(&subscription->cursor);
    audience_close(subscription->audience);
    feed_close(subscription->feed);
    relation_free(subscription->relation);
    arena_release(&subscription->batch);
    free(subscription);
}
