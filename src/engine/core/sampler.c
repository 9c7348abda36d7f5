#include "engine/core/sampler.h"

#include "arrangements/cursor.h"
#include "engine/core/txn_state.h"

#define INTERVAL_NS NS_PER_SECOND

struct Sampler {
    Engine *engine;
    const Relation *relation;
    const Plan *plan;
    const Env *env;
    RunList *rows; /* Of the last sample. */
    int64_t stamp, due_ns;
};

Sampler *sampler_open(Engine *engine, const Relation *relation, const Plan *plan, const Env *env) {
    Sampler *sampler = mem_alloc(sizeof *sampler);
    *sampler = (Sampler){engine, relation, plan, env};
    return sampler;
}

void sampler_close(Sampler *sampler) {
    if (sampler) run_list_release(sampler->rows);
    free(sampler);
}

static bool check_inputs(const Relation *relation, const Catalog *catalog, Error *err) {
    for (size_t i = 0; i < relation->inputs.len; i++) {
        const Object *planned = relation->inputs.items[i].object;
        const Object *now = catalog_get(catalog, planned->id);
        if (!now) return error_dropped(planned, err);
        if (now != planned && planned->stored && !object_same_definition(now, planned))
            return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                             "\"%s\" was altered during the subscription", planned->name);
    }
    return true;
}

/* In a transaction of its own, so that it sees new objects and privileges. */
static bool read_rows(const Sampler *sampler, RunList **rows, Error *err) {
    Txn *txn = txn_begin(sampler->engine, sampler->env->cancel);
    bool ok = check_inputs(sampler->relation, txn_catalog(txn), err) &&
              query_first_step(txn, sampler->plan, sampler->env, sampler->stamp,
                               &sampler->relation->object->layout, rows, err);
    txn_end(txn);
    return ok;
}

static void add_rows(Builder *builder, RunList *rows, int sign, Error *damage) {
    Cursor cursor = {0};
    cursor_open(&cursor, rows, NULL, damage);
    cursor_scan(&cursor, (Bytes){0});
    for (Entry row; cursor_next(&cursor, &row);) builder_add(builder, &row, sign * row.weight);
    cursor_close(&cursor);
}

static void sleep_until(int64_t deadline_ns) {
    Mutex mutex = {0};
    Cond never = {0};
    mutex_lock(&mutex);
    while (cond_wait_until(&never, &mutex, deadline_ns)) {
    }
    mutex_unlock(&mutex);
}

RowStatus sampler_next(Sampler *sampler, int64_t deadline_ns, int64_t *stamp, RunList **change,
                       Error *err) {
    sleep_until(MIN(deadline_ns, sampler->due_ns));
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < sampler->due_ns) return ROW_DONE;
    sampler->due_ns = now_ns + INTERVAL_NS;
    int64_t now_ms = MAX(clock_wall_us() / 1000, graph_tick(&sampler->engine->graph));
    *stamp = sampler->stamp = MAX(now_ms, sampler->stamp + 1);
    RunList *rows = NULL;
    if (!read_rows(sampler, &rows, err)) return ROW_FAILED;
    Builder difference = {.spill = sampler->engine->store};
    *err = (Error){0};
    add_rows(&difference, sampler->rows, -1, err);
    add_rows(&difference, rows, 1, err);
    run_list_release(sampler->rows);
    sampler->rows = rows;
    bool ok = !is_damaged(err);
    if (ok) *change = builder_finish(&difference);
    builder_release(&difference);
    return ok ? ROW_READY : ROW_FAILED;
}
