/* engine/core/subscription.c: a private relation, stepped by a feed, whose changes are handed out
 * and never stored. One without state skips the steps that another of its group has taken. */
#include "engine/subscription.h"

#include "engine/core/feed.h"
#include "engine/core/presenter.h"
#include "engine/core/sampler.h"
#include "engine/core/txn_state.h"

#include <inttypes.h>

#define BACKLOG_BYTES (256 * MB)
#define SHARED_TICK_BYTES (2 * MB)
#define PROGRESS_INTERVAL_NS NS_PER_SECOND
#define CANCEL_POLL_NS (100 * NS_PER_MS)

struct Subscription {
    Engine *engine;
    const Env *env;
    SubscriptionOptions options;
    Relation *relation;
    Feed *feed;
    Sampler *sampler; /* In place of the feed, if it reads statistics. */
    Audience *audience;
    ShareGroup *group; /* NULL if it has state. */

    int64_t tick;  /* The newest that has been run. */
    bool has_rows; /* It has yet to give them all: from `shared` if that is set. */
    SharedTick *shared;
    size_t next_shared;
    Presenter presenter;
    Arena batch;

    int64_t announced, unannounced; /* Progress: the last that was sent, and what can be now. */
    int64_t progress_due_ns;
};

static bool check_input(Txn *txn, const Object *object, Error *err) {
    if (!object->stored && object->schema != FRESHET_CATALOG_ID)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "cannot subscribe to system relation \"%s\"", object->name);
    return !txn_created(txn, object->id) ||
           error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                     "cannot subscribe to \"%s\" before it is committed", object->name);
}

static Relation *result_relation(Txn *txn, const Plan *plan, const Env *env, SortKeyList key) {
    Object *object = object_new(NO_OBJECT, OBJECT_VIEW, NO_OBJECT, "subscription");
    object->layout.key = key;
    object->layout.types = plan_root(plan)->types;
    Relation *relation = relation_new(object, &txn->engine->graph.storage);
    object_release(object);
    relation->quota.is_lifted = false;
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
    if (!txn_check_edit(txn, err)) return false;
    ticker_advance(&txn->engine->ticker); /* Timestamps move only with ticks. */
    size_t limit = MIN(BACKLOG_BYTES, txn->engine->memory / 4);
    subscription->feed =
        feed_open(&txn->engine->graph, inputs, relation->inputs.len,
                  (FeedOptions){limit, .ends_on_errors = true, .as_of = subscription->options.as_of,
                                .up_to = subscription->options.up_to},
                  err);
    subscription->audience = audience_open(&txn->engine->recorder, txn_planned_catalog(txn), inputs,
                                           relation->inputs.len);
    return subscription->feed;
}

static bool run_step(Subscription *subscription, bool is_first, Error *err) {
    Relation *relation = subscription->relation;
    relation_step(relation, subscription->tick, is_first, feed_delta, subscription->feed);
    if (relation->suspension) *err = *relation->suspension;
    if (relation->suspension || faults_describe(relation->error_change, err)) return false;
    subscription->has_rows = is_first ? subscription->options.snapshot : relation->change != NULL;
    if (subscription->has_rows) presenter_begin(&subscription->presenter, relation->change);
    relation_end_step(relation);
    return true;
}

typedef struct Filling {
    Subscription *subscription;
    Error *err;
    bool has_run, ok;
} Filling;

static bool fill_tick(void *context, SharedTick *tick) {
    Filling *filling = context;
    Subscription *subscription = filling->subscription;
    Presenter *presenter = &subscription->presenter;
    filling->has_run = true;
    filling->ok = run_step(subscription, false, filling->err);
    RunIndex totals = run_list_totals(presenter->runs);
    tick->bytes = totals.bytes + totals.entries * presenter->layout->types.len * sizeof(Datum);
    if (!filling->ok || tick->bytes > SHARED_TICK_BYTES) return false;
    for (Batch rows; presenter_next(presenter, &subscription->batch, &rows);)
        shared_tick_add(tick, &rows);
    return !is_damaged(&presenter->damage);
}

static bool take_step(Subscription *subscription, Error *err) {
    Filling filling = {subscription, err};
    shared_tick_release(subscription->shared);
    subscription->shared =
        subscription->group
            ? share_group_tick(subscription->group, subscription->tick, fill_tick, &filling)
            : NULL;
    if (!subscription->shared)
        return filling.has_run ? filling.ok : run_step(subscription, false, err);
    subscription->next_shared = 0;
    subscription->has_rows = subscription->shared->batches.len;
    return true;
}

static bool has_state(const Plan *plan) {
    for (size_t i = 0; i < plan->nodes.len; i++)
        if (plan->nodes.items[i].kind != PLAN_SCAN && plan->nodes.items[i].kind != PLAN_MAP)
            return true;
    return false;
}

static void put_keys(Buf *out, SortKeyList keys) {
    buf_put_uint(out, keys.len);
    for (size_t i = 0; i < keys.len; i++) {
        SortKey key = keys.items[i];
        buf_put_int(out, key.column * 4 + key.descending * 2 + key.nulls_first);
    }
}

static ShareGroup *join_group(Subscription *subscription, const Plan *plan) {
    const SubscriptionOptions *options = &subscription->options;
    Buf key = {.arena = &subscription->batch};
    plan_save(plan, &key);
    buf_put_bytes(&key, options->params);
    put_text_style(&key, &subscription->env->style);
    put_keys(&key, options->presentation.key);
    put_keys(&key, options->presentation.order);
    buf_byte(&key, options->presentation.shows_before);
    buf_byte(&key, options->progress);
    return share_group_join(&subscription->engine->share_groups, buf_bytes(&key));
}

/* Without a snapshot nothing comes at the first timestamp. Progress says so, or a client that
 * resumed from it would get that tick's changes again. */
static bool start(Subscription *subscription, const Plan *plan, Error *err) {
    const SubscriptionOptions *options = &subscription->options;
    if (feed_next(subscription->feed, 0, NO_WAKE, &subscription->tick, err) != ROW_READY)
        return false;
    subscription->unannounced = subscription->tick + !options->snapshot;
    if (!has_state(plan)) subscription->group = join_group(subscription, plan);
    if (subscription->tick >= options->up_to || (!options->snapshot && !has_state(plan)))
        return true;
    return run_step(subscription, true, err);
}

static RowStatus take_sample(Subscription *subscription, int64_t deadline_ns, Error *err) {
    const SubscriptionOptions *options = &subscription->options;
    bool is_first = !subscription->tick;
    RunList *change = NULL;
    if (!cancel_check(subscription->env->cancel, err)) return ROW_FAILED;
    RowStatus status =
        sampler_next(subscription->sampler, MIN(deadline_ns, clock_monotonic_ns() + CANCEL_POLL_NS),
                     &subscription->tick, &change, err);
    if (status != ROW_READY) return status;
    subscription->has_rows =
        subscription->tick < options->up_to && (is_first ? options->snapshot : change != NULL);
    if (subscription->has_rows) presenter_begin(&subscription->presenter, change);
    run_list_release(change);
    subscription->unannounced = MIN(subscription->tick + !subscription->has_rows, options->up_to);
    return status;
}

/* One of the statistics that it reads, or NULL. */
static const Object *unstored_input(const Relation *relation) {
    for (size_t i = 0; i < relation->inputs.len; i++)
        if (!relation->inputs.items[i].object->stored) return relation->inputs.items[i].object;
    return NULL;
}

static bool start_sampling(Subscription *subscription, Txn *txn, const Plan *plan, Error *err) {
    const Relation *relation = subscription->relation;
    for (size_t i = 0; i < relation->inputs.len; i++)
        if (!check_input(txn, relation->inputs.items[i].object, err)) return false;
    if (subscription->options.as_of)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "system relation \"%s\" has no history", unstored_input(relation)->name);
    subscription->sampler = sampler_open(txn->engine, relation, plan, subscription->env);
    return take_sample(subscription, NO_DEADLINE, err) == ROW_READY;
}

Subscription *subscription_open(Txn *txn, const Plan *plan, const Env *env,
                                SubscriptionOptions options, Error *err) {
    Subscription *subscription = mem_alloc(sizeof *subscription);
    Relation *relation = result_relation(txn, plan, env, options.presentation.key);
    if (!options.up_to) options.up_to = INT64_MAX;
    *subscription = (Subscription){txn->engine, env, options, relation};
    subscription->presenter = (Presenter){&subscription->options.presentation,
                                          &relation->object->layout, relation->builder.spill};
    txn->engine->vitals.subscribers++;
    if (unstored_input(relation)
            ? start_sampling(subscription, txn, plan, err)
            : open_feed(subscription, txn, err) && start(subscription, plan, err))
        return subscription;
    subscription_close(subscription);
    return NULL;
}

/* False once the tick has no more. */
static bool take_rows(Subscription *subscription, Update *out) {
    SharedTick *shared = subscription->shared;
    *out = (Update){UPDATE_ROWS, subscription->tick};
    if (!shared && presenter_next(&subscription->presenter, &subscription->batch, &out->rows))
        return true;
    if (shared && subscription->next_shared < shared->batches.len) {
        out->shared = &shared->batches.items[subscription->next_shared++];
        out->rows = out->shared->batch;
        return true;
    }
    subscription->has_rows = false;
    subscription->unannounced = subscription->tick + 1;
    return false;
}

static bool take_progress(Subscription *subscription, Update *out) {
    if (!subscription->options.progress || subscription->unannounced <= subscription->announced)
        return false;
    subscription->announced = subscription->unannounced;
    subscription->progress_due_ns = clock_monotonic_ns() + PROGRESS_INTERVAL_NS;
    *out = (Update){UPDATE_PROGRESS, subscription->announced};
    return true;
}

/* Every change up to its tick has been given, and none after. */
static RowStatus fail_with_feed(const Subscription *subscription, Error *err) {
    if (error_is(err, SQLSTATE_CONFIGURATION_LIMIT_EXCEEDED))
        error_hint(err,
                   "To resume, subscribe WITH (SNAPSHOT false) AS OF %" PRId64
                   ". That needs RETAIN HISTORY on what it reads.",
                   subscription->tick);
    return ROW_FAILED;
}

/* Runs the next tick that concerns it, if one comes soon. */
static RowStatus advance(Subscription *subscription, int64_t deadline_ns, Error *err) {
    audience_confirm(subscription->audience, subscription->tick + 1);
    int64_t now = clock_monotonic_ns();
    bool progress_due = subscription->options.progress && now >= subscription->progress_due_ns;
    if (!cancel_check(subscription->env->cancel, err)) return ROW_FAILED;
    int64_t wake_at =
        MIN(flow_wake_at(subscription->relation->flow), subscription->options.up_to - 1);
    int64_t sleep_ms = MIN(wake_at - clock_wall_us() / 1000, CANCEL_POLL_NS / NS_PER_MS);
    int64_t wanted = sleep_ms <= 0 ? wake_at : progress_due ? subscription->announced : 0;
    if (graph_tick(&subscription->engine->graph) < wanted &&
        !ticker_advance(&subscription->engine->ticker)) {
        sleep_ms = CANCEL_POLL_NS / NS_PER_MS;
        progress_due = false;
    }
    int64_t until = progress_due ? 0 : MIN(deadline_ns, now + sleep_ms * NS_PER_MS);
    RowStatus status = feed_next(subscription->feed, until, wake_at, &subscription->tick, err);
    if (status == ROW_FAILED) return fail_with_feed(subscription, err);
    if (status == ROW_READY && !take_step(subscription, err)) return ROW_FAILED;
    if (progress_due && !subscription->has_rows) subscription->unannounced = subscription->tick + 1;
    return progress_due ? ROW_READY : status;
}

bool subscription_next(Subscription *subscription, int64_t deadline_ns, Update *out, Error *err) {
    const Error *damage = &subscription->presenter.damage;
    int64_t up_to = subscription->options.up_to;
    arena_reset(&subscription->batch);
    while (!take_progress(subscription, out)) {
        if (subscription->has_rows) {
            bool has_rows = take_rows(subscription, out);
            if (!check_undamaged(damage, err)) return false;
            if (has_rows) return cancel_check(subscription->env->cancel, err);
            continue;
        }
        if (subscription->tick >= up_to - 1) {
            subscription->unannounced = MAX(subscription->unannounced, up_to);
            if (!take_progress(subscription, out)) *out = (Update){UPDATE_END};
            break;
        }
        RowStatus status =
            (subscription->sampler ? take_sample : advance)(subscription, deadline_ns, err);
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
    presenter_close(&subscription->presenter);
    shared_tick_release(subscription->shared);
    share_group_leave(subscription->group);
    audience_close(subscription->audience);
    feed_close(subscription->feed);
    sampler_close(subscription->sampler);
    subscription->engine->vitals.subscribers--;
    relation_free(subscription->relation);
    arena_release(&subscription->batch);
    free(subscription);
}
