/* engine/core/query.c: runs a one-off plan as one step whose change is a whole snapshot. */
#include "engine/query.h"

#include "arrangements/cursor.h"
#include "engine/core/sampler.h"
#include "engine/core/txn_state.h"
#include "engine/system.h"
#include "planner/recomputable.h"
#include "sources/options.h"
#include "values/datetime.h"

typedef struct QueryInput {
    ObjectId id;
    FlowInput input;
} QueryInput;

struct Query {
    Arena arena;
    const Catalog *catalog;
    LIST(QueryInput) inputs;
    Env env; /* For one that reads at a tick of its own. */
    State state;
    SpillQuota quota;
    Flow *flow;
};

/* What a query is opened on. */
typedef struct Reading {
    Txn *txn;
    const Snapshot *snapshot;
    const BatchList *given;
    bool tolerant; /* Failing rows, its own and its inputs', are left out as views leave them. */
    bool keeps_faults; /* Only its own are. */
} Reading;

static bool recompute(const Reading *reading, const Object *object, RunList **rows, Error *err);

/* Between planning and reading. It is reported as a drop, after which a query is planned again. */
static bool has_lost_key(const Snapshot *snapshot, const Object *planned) {
    return planned->plan.len && planned->unique &&
           !catalog_get(snapshot->catalog, planned->id)->unique;
}

static bool read_stored(const Reading *reading, const Object *object, RunList **rows, Error *err) {
    if (txn_is_stale(reading->txn, object->id)) return recompute(reading, object, rows, err);
    const Contents *contents = snapshot_find(reading->snapshot, object->id);
    RunList *pending;
    if (contents ? has_lost_key(reading->snapshot, object) : !txn_created(reading->txn, object->id))
        return error_dropped(object, err);
    if (!contents && object_option(object, SOURCE_REPLICA)) {
        error_unfilled(object, err);
        error_hint(err, "A source starts when its transaction commits.");
        return false;
    }
    if (contents && contents->failure && (!reading->tolerant || contents->suspended)) {
        *err = *contents->failure;
        return false;
    }
    if (!overlay_read(&reading->txn->overlay, object, &pending, err)) return false;
    *rows = run_list_concat(contents ? contents->rows : NULL, pending);
    run_list_release(pending);
    return true;
}

static bool add_input(Query *query, const Reading *reading, const Env *env, ObjectId id,
                      Error *err) {
    FlowInput input = {.batches = reading->given};
    const Object *object = id == PLAN_GIVEN_ROWS ? NULL : catalog_get(query->catalog, id);
    if (object) {
        BatchList *rows = object->stored ? NULL : ARENA_NEW(&query->arena, BatchList);
        input.layout = &object->layout;
        input.batches = rows;
        const Contents *contents = snapshot_find(reading->snapshot, id);
        input.since = contents ? contents->since : 0;
        input.floors = contents ? contents->floors : NULL;
        if (rows ? !system_rows(reading->txn, query->catalog, env, id, &query->arena, rows, err)
                 : !read_stored(reading, object, &input.change, err))
            return false;
    }
    list_push(&query->arena, &query->inputs, (QueryInput){id, input});
    return true;
}

static FlowInput query_input(void *context, uint32_t id) {
    const QueryInput *input = ((Query *)context)->inputs.items;
    while (input->id != id) input++;
    return input->input;
}

static Query *query_new(Txn *txn) {
    Query *query = mem_zalloc(sizeof *query);
    query->catalog = catalog_retain(txn_planned_catalog(txn));
    query->state.storage = &txn->engine->graph.storage;
    query->quota.limit = txn->spill_limit ? *txn->spill_limit : -1;
    return query;
}

static bool start(Query *query, const Reading *reading, const RelationIds *ids, const Plan *plan,
                  const Env *env, Error *err) {
    if (!txn_check_edit(reading->txn, err)) return false;
    for (size_t i = 0; i < ids->len; i++)
        if (!add_input(query, reading, env, ids->items[i], err)) return false;
    FlowHost host = {query,
                     query_input,
                     env,
                     &query->state,
                     reading->tolerant || reading->keeps_faults,
                     .quota = &query->quota};
    query->flow = flow_open(plan, host, err);
    if (query->flow) flow_begin_step(query->flow, true);
    return query->flow;
}

/* The relations `ids`, and those that the stale ones among them are computed from. */
static Snapshot *take_snapshot(Query *query, Txn *txn, const RelationIds *ids) {
    IdList all = {0};
    for (size_t i = 0; i < ids->len; i++) {
        if (txn_is_stale(txn, ids->items[i]))
            catalog_upstream(query->catalog, ids->items[i], &query->arena, &all);
    }
    for (size_t i = 0; i < ids->len; i++) id_list_add(&query->arena, &all, ids->items[i]);
    return txn_snapshot(txn, all.items, all.len);
}

Query *query_open(Txn *txn, const Plan *plan, const Env *env, const BatchList *given, Error *err) {
    Query *query = query_new(txn);
    RelationIds ids = flow_inputs(plan, &query->arena);
    Snapshot *snapshot = take_snapshot(query, txn, &ids);
    bool ok = start(query, &(Reading){txn, snapshot, given}, &ids, plan, env, err);
    snapshot_release(snapshot);
    if (ok) return query;
    query_close(query);
    return NULL;
}

/* A copy of `env` in which the clock stands at `tick`. */
static const Env *env_at(Query *query, const Env *env, int64_t tick) {
    query->env = *env;
    query->env.tick = tick;
    query->env.style.now = query->env.statement_start = timestamp_from_unix_us(tick * 1000);
    query->env.style.has_now = true;
    return &query->env;
}

static bool check_has_past(Txn *txn, const Object *object, Error *err) {
    if (object->stored && !txn->overlay.parts.len && !txn->edit.catalog) return true;
    return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                     object->stored ? "cannot read \"%s\" AS OF in a transaction that has written"
                                    : "system relation \"%s\" has no history",
                     object->name);
}

Query *query_open_as_of(Txn *txn, const Plan *plan, const Env *env, int64_t tick, Error *err) {
    Engine *engine = txn->engine;
    Query *query = query_new(txn);
    RelationIds ids = flow_inputs(plan, &query->arena);
    bool ok =
        tick <= graph_tick(&engine->graph) || ticker_commit(&engine->ticker, &(Commit){0}, err);
    for (size_t i = 0; ok && i < ids.len; i++)
        ok = check_has_past(txn, catalog_get(query->catalog, ids.items[i]), err);
    Snapshot *snapshot = snapshot_take(&engine->graph, ids.items, ids.len);
    ok = ok && snapshot_rewind(snapshot, tick, engine->store, err) &&
         start(query, &(Reading){txn, snapshot}, &ids, plan, env_at(query, env, tick), err);
    snapshot_release(snapshot);
    if (ok) return query;
    query_close(query);
    return NULL;
}

RowStatus query_next(Query *query, Batch *out, Error *err) {
    OpStatus status = flow_pull(query->flow, out, err);
    return status == OP_BATCH ? ROW_READY : status == OP_FAILED ? ROW_FAILED : ROW_DONE;
}

void query_close(Query *query) {
    if (!query) return;
    flow_close(query->flow);
    state_release(&query->state);
    for (size_t i = 0; i < query->inputs.len; i++)
        run_list_release(query->inputs.items[i].input.change);
    catalog_release(query->catalog);
    arena_release(&query->arena);
    free(query);
}

/* The first `width` columns of the sum of two lists, copied into `arena`. */
static bool copy_rows(const Layout *layout, size_t width, RunList *older, RunList *newer,
                      Arena *arena, BatchList *out, Error *err) {
    Cursor cursor = {0};
    Error damage = {0};
    Entry entries[BATCH_ROWS];
    *out = (BatchList){0};
    cursor_open(&cursor, older, newer, &damage);
    cursor_scan(&cursor, (Bytes){0});
    for (size_t len; (len = cursor_take(&cursor, entries, BATCH_ROWS));) {
        Batch batch = layout_decode(layout, entries, len, NULL, width, arena);
        list_push(arena, out, batch_copy(arena, &batch));
    }
    cursor_close(&cursor);
    return check_undamaged(&damage, err);
}

/* All the rows of the query, with their weights multiplied by `sign`. */
static bool arrange_result(Query *query, const Layout *layout, int sign, RunList **out,
                           Error *err) {
    Builder builder = {.spill = merger_store(query->state.storage->merger), .quota = &query->quota};
    Arena arena = {0};
    RowStatus status;
    for (Batch batch; (status = query_next(query, &batch, err)) == ROW_READY; arena_reset(&arena)) {
        int64_t *weights = ARENA_ARRAY(&arena, int64_t, batch.len);
        for (size_t i = 0; i < batch.len; i++) weights[i] = sign * batch.weights[i];
        batch.weights = weights;
        builder_add_batch(&builder, layout, &batch);
    }
    *out = builder_finish(&builder);
    builder_release(&builder);
    arena_release(&arena);
    return status == ROW_DONE;
}

/* Runs a stale view's or index's own plan over what the transaction sees. */
static bool recompute(const Reading *reading, const Object *object, RunList **rows, Error *err) {
    if (!stack_check(err)) return false;
    if (!txn_created(reading->txn, object->id) &&
        !view_require_recomputable(txn_planned_catalog(reading->txn), object,
                                   "read a view whose inputs this transaction has changed", err))
        return false;
    Query *query = query_new(reading->txn);
    Env env = {.cancel = reading->txn->cancel, .tick = reading->snapshot->tick};
    Reading inner = {reading->txn, reading->snapshot, .keeps_faults = true};
    const Plan *plan = maintained_plan(object, &env, &query->arena, err);
    RelationIds ids = plan ? flow_inputs(plan, &query->arena) : (RelationIds){0};
    bool ok = plan && start(query, &inner, &ids, plan, &env, err) &&
              arrange_result(query, &object->layout, 1, rows, err);
    RunList *faults = ok && !object->skip_errors ? flow_take_faults(query->flow) : NULL;
    ok = ok && !faults_describe(faults, err);
    run_list_release(faults);
    query_close(query);
    if (!ok) run_list_release(*rows);
    return ok;
}

bool query_first_step(Txn *txn, const Plan *plan, const Env *env, int64_t tick,
                      const Layout *layout, RunList **rows, Error *err) {
    Query *query = query_new(txn);
    RelationIds ids = flow_inputs(plan, &query->arena);
    Snapshot *snapshot = txn_snapshot(txn, ids.items, ids.len);
    bool ok = start(query, &(Reading){txn, snapshot, .keeps_faults = true}, &ids, plan,
                    env_at(query, env, tick), err) &&
              arrange_result(query, layout, 1, rows, err);
    RunList *faults = ok ? flow_take_faults(query->flow) : NULL;
    ok = ok && !faults_describe(faults, err);
    run_list_release(faults);
    snapshot_release(snapshot);
    query_close(query);
    if (!ok) run_list_release(*rows);
    return ok;
}

/* The two plans may name a failing row differently, but both or neither must have one. */
static bool check_same_errors(Query *query, const Contents *stored, Error *err) {
    RunList *faults = flow_take_faults(query->flow);
    bool same = faults_describe(faults, err) == faults_describe(stored->errors, err);
    run_list_release(faults);
    if (!same) error_hint(err, "Only one of the view and its recomputation has this error.");
    return same;
}

bool query_verify(Txn *txn, ObjectId view, const Plan *recomputed, const Env *env, Arena *arena,
                  BatchList *differences, Error *err) {
    if (txn_is_stale(txn, view))
        return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                         "cannot verify a view that this transaction has created or affected");
    Query *query = query_new(txn);
    const Object *object = catalog_get(query->catalog, view);
    RelationIds ids = flow_inputs(recomputed, &query->arena);
    list_push(&query->arena, &ids, view);
    Snapshot *snapshot = txn_snapshot(txn, ids.items, ids.len);
    const Contents *stored = snapshot_find(snapshot, view);
    RunList *negated = NULL;
    bool ok = start(query, &(Reading){txn, snapshot, .tolerant = true}, &ids, recomputed,
                    env_at(query, env, snapshot->tick), err) &&
              arrange_result(query, &object->layout, -1, &negated, err) &&
              check_same_errors(query, stored, err) &&
              copy_rows(&object->layout, object->layout.types.len, stored->rows, negated, arena,
                        differences, err);
    run_list_release(negated);
    snapshot_release(snapshot);
    query_close(query);
    return ok;
}

bool query_view_errors(Txn *txn, ObjectId view, Arena *arena, BatchList *out, Error *err) {
    Snapshot *snapshot = snapshot_take(&txn->engine->graph, &view, 1);
    RunList *errors = snapshot->count ? snapshot->contents[0].errors : NULL;
    bool ok = copy_rows(&fault_layout, FAULT_OPERATOR, errors, NULL, arena, out, err);
    snapshot_release(snapshot);
    return ok;
}
