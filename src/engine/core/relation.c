#include "engine/core/relation.h"

#include "arrangements/cursor.h"
#include "base/instrumentation.h"
#include "dataflow/flow_meter.h"
#include "sinks/sink.h"
#include "sources/options.h"
#include "values/quote.h"
#include "values/timezone.h"

/* The names of a relation's own spines, beside its operators'. They are stored. */
#define OWN_SPINES UINT32_MAX
enum {
    SLOT_ROWS = 0,
    SLOT_ERRORS = 1,
    SLOT_POSITIONS = 2,
    SLOT_TRUNCATION = 3,
    SLOT_HELD = 4,
    SLOT_HISTORY = 5,
    SLOT_DIFFERENCE = 6
};

static void add_floors(Relation *relation) {
    const ColumnList *columns = &relation->object->columns;
    for (size_t c = 0; c < columns->len; c++)
        if (columns->items[c].has_floor) relation->floor_count = columns->len;
    if (!relation->floor_count) return;
    relation->floors = mem_alloc(2 * columns->len * sizeof(int64_t));
    relation->next_floors = relation->floors + columns->len;
    for (size_t c = 0; c < 2 * columns->len; c++) relation->floors[c] = NO_FLOOR;
}

void relation_read_options(Relation *relation) {
    const Object *object = relation->object;
    relation->retain_rows_ms = object_duration_ms(object, OPTION_RETAIN_ROWS, RETAIN_FOR_EVER);
    relation->only_counts = object_option(object, SINK_ONLY_COUNTS);
    relation->history.retention_ms = object_duration_ms(object, OPTION_RETAIN_HISTORY, 0);
}

Relation *relation_new(const Object *object, Storage *storage) {
    Relation *relation = mem_zalloc(sizeof *relation);
    relation->object = object_retain(object);
    relation->state.storage = storage;
    relation->rows = state_spine(&relation->state, OWN_SPINES, SLOT_ROWS,
                                 object->layout.chunked ? SPINE_JOURNAL : SPINE_WEIGHTED);
    relation->history.spine =
        state_spine(&relation->state, OWN_SPINES, SLOT_HISTORY, SPINE_JOURNAL);
    if (object->version) relation_difference(relation); /* Others read the list of spines. */
    relation->wake_at = NO_WAKE;
    relation->oldest_letter = NO_LETTER;
    relation_read_options(relation);
    add_floors(relation);
    relation->errors = state_spine(&relation->state, OWN_SPINES, SLOT_ERRORS, SPINE_WEIGHTED);
    relation->is_replica = object->kind == OBJECT_SOURCE && object_option(object, SOURCE_REPLICA);
    relation->is_unfilled = relation->is_replica;
    if (object->kind == OBJECT_SOURCE && object_option(object, SOURCE_DEBEZIUM)) {
        State *state = &relation->state;
        relation->positions = state_spine(state, OWN_SPINES, SLOT_POSITIONS, SPINE_WEIGHTED);
        relation->truncation = state_spine(state, OWN_SPINES, SLOT_TRUNCATION, SPINE_WEIGHTED);
        relation->held = state_spine(state, OWN_SPINES, SLOT_HELD, SPINE_WEIGHTED);
    }
    if (object->layout.chunked) spine_count_probes(relation->rows, 0); /* It is only scanned. */
    if (INSTRUMENTED && object->layout.key.len && (object->upsert || is_plain_index(object)))
        relation->hot_keys = hot_keys_new();
    relation->quota = SPILL_QUOTA_OF_DISK;
    relation->quota.is_lifted = true;
    relation->builder = (Builder){merger_store(storage->merger), storage->pool, &relation->quota};
    return relation;
}

static void close_plan(Relation *relation) {
    flow_close(relation->flow);
    relation->flow = NULL;
    for (size_t i = 0; i < relation->inputs.len; i++)
        object_release(relation->inputs.items[i].object);
    memset(&relation->inputs, 0, sizeof relation->inputs);
    arena_release(&relation->arena);
}

void relation_free(Relation *relation) {
    if (!relation) return;
    close_plan(relation);
    run_list_release(relation->change);
    run_list_release(relation->error_change);
    builder_release(&relation->builder);
    if (relation->has_chunks) run_release(run_writer_finish_in_memory(&relation->chunks));
    history_release(&relation->history);
    state_release(&relation->state);
    flow_meter_free(relation->meter);
    hot_keys_free(relation->hot_keys);
    free(relation->floors);
    list_free(&relation->batches);
    list_free(&relation->consumers);
    object_release(relation->object);
    free(relation->interrupter.request);
    free(relation->suspension);
    free(relation->failure);
    free(relation);
}

void relation_suspend(Relation *relation, const Error *reason) {
    flow_close(relation->flow);
    relation->flow = NULL;
    relation->cache_bytes = 0;
    builder_release(&relation->builder);
    if (!relation->suspension) relation->suspension = error_copy(reason);
}

static FlowInput flow_input(void *context, uint32_t id) {
    const RelationInput *input = ((Relation *)context)->inputs.items;
    while (input->object->id != id) input++;
    const Layout *layout = &input->object->layout;
    const BatchList *batches = input->delta.batches;
    if (batches && batches->items[0].width < layout->types.len) batches = NULL;
    const Delta *delta = &input->delta;
    return (FlowInput){layout,       delta->before, delta->change, batches,
                       delta->spine, delta->floors, delta->since};
}

static void add_inputs(Relation *relation, const Catalog *catalog, const Plan *plan) {
    RelationIds ids = flow_inputs(plan, &relation->arena);
    for (size_t i = 0; i < ids.len; i++)
        list_push(&relation->arena, &relation->inputs,
                  (RelationInput){object_retain(catalog_get(catalog, ids.items[i]))});
}

void relation_open_plan(Relation *relation, const Catalog *catalog, const Plan *plan,
                        const Env *env) {
    Error err;
    add_inputs(relation, catalog, plan);
    if (relation->suspension) return;
    relation->env = *env;
    FlowHost host = {relation,
                     flow_input,
                     &relation->env,
                     &relation->state,
                     .maintained = true,
                     .meter = relation->meter,
                     .quota = &relation->quota};
    relation->flow = flow_open(plan, host, &err);
    if (!relation->flow) relation_suspend(relation, &err);
}

static const Plan *scan_of_parent(const Object *index, Arena *arena) {
    Plan *plan = ARENA_NEW(arena, Plan);
    PlanNode node = {PLAN_SCAN, .scan.relation = index->parent};
    for (size_t c = 0; c < index->layout.types.len; c++) {
        list_push(arena, &node.scan.columns, (int)c);
        if (index->columns.items[c].has_floor) list_push(arena, &node.scan.timed, (int)c);
        list_push(arena, &node.types, index->layout.types.items[c]);
    }
    list_push(arena, &plan->nodes, node);
    return plan;
}

const Plan *maintained_plan(const Object *object, Env *env, Arena *arena, Error *err) {
    if (!object->plan.len) return scan_of_parent(object, arena);
    if (object->semantics != SEMANTICS_VERSION) {
        error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                  "it was filled by a version whose functions give other results");
        return NULL;
    }
    if (object->time_zone && !(env->style.zone = timezone_find(object->time_zone, err)))
        return NULL;
    return plan_load(arena_bytes(arena, object->plan), arena, err);
}

void relation_open(Relation *relation, const Catalog *catalog) {
    const Object *object = relation->object;
    Error err;
    if (!object_is_maintained(object)) return;
    close_plan(relation);
    const Plan *plan = maintained_plan(object, &relation->env, &relation->arena, &err);
    if (INSTRUMENTED && plan && object->plan.len && !relation->meter)
        relation->meter = flow_meter_new(plan);
    if (plan)
        relation_open_plan(relation, catalog, plan, &relation->env);
    else
        relation_suspend(relation, &err);
}

void relation_raise_floor(Relation *relation, size_t column, int64_t floor) {
    if (floor <= relation->next_floors[column]) return;
    relation->next_floors[column] = floor;
    relation->has_advanced = true;
}

/* One row of NULLs stands for them all, so that they are neither encoded nor sorted. */
static void count_changes(Relation *relation, const Batch *batch) {
    int64_t count = 0;
    for (size_t i = 0; i < batch->len; i++) count += llabs(batch->weights[i]);
    builder_add(&relation->builder, &(Entry){0}, count);
}

static void add_changes(Relation *relation, const Batch *batch, bool is_first) {
    const Layout *layout = &relation->object->layout;
    if (relation->hot_keys && !is_first)
        hot_keys_add(relation->hot_keys, batch, layout->key, relation->env.tick);
    builder_add_batch(&relation->builder, layout, batch);
}

/* Nothing will read it again, and it may be what took all the memory. */
static void clear_operator_state(Relation *relation) {
    for (size_t i = 0; i < relation->state.spines.len; i++) {
        const NamedSpine *named = &relation->state.spines.items[i];
        if (named->owner != OWN_SPINES) spine_clear(named->spine);
    }
}

static bool pull_changes(Relation *relation, bool is_first, Error *err) {
    const Cancel *cancel = relation->env.cancel;
    Batch batch;
    OpStatus status;
    if (cancel && cancel->budget) budget_begin(cancel->budget);
    if (!cancel_check(cancel, err)) return false;
    flow_begin_step(relation->flow, is_first);
    while ((status = flow_pull(relation->flow, &batch, err)) == OP_BATCH) {
        if (relation->only_counts)
            count_changes(relation, &batch);
        else
            add_changes(relation, &batch, is_first);
    }
    return status != OP_FAILED;
}

static void run_flow(Relation *relation, bool is_first) {
    Error err;
    if (!pull_changes(relation, is_first, &err)) {
        relation_suspend(relation, &err);
        clear_operator_state(relation);
        return;
    }
    relation->change = builder_finish(&relation->builder);
    relation->error_change = flow_take_faults(relation->flow);
    relation->cache_bytes = flow_cache_bytes(relation->flow);
    for (size_t c = 0; c < relation->floor_count; c++)
        relation_raise_floor(relation, c, flow_floor(relation->flow, c));
}

void relation_step(Relation *relation, int64_t tick, bool is_first, DeltaSource *source,
                   void *context) {
    if (!relation->flow) return;
    int64_t start = pool_cpu_ns();
    RelationInput *inputs = relation->inputs.items;
    relation->env.tick = tick;
    for (size_t i = 0; i < relation->inputs.len; i++)
        inputs[i].delta = source(context, inputs[i].object);
    run_flow(relation, is_first);
    for (size_t i = 0; i < relation->inputs.len; i++) {
        run_list_release(inputs[i].delta.before);
        run_list_release(inputs[i].delta.change);
    }
    relation->cpu_ns += pool_cpu_ns() - start;
}

int64_t *relation_copy_floors(const Relation *relation, const int64_t *floors) {
    size_t size = relation->floor_count * sizeof *floors;
    return size ? memcpy(mem_alloc(size), floors, size) : NULL;
}

Delta relation_delta(Relation *relation) {
    bool has_batches = relation->batches.len && relation->object->layout.chunked;
    return (Delta){spine_snapshot(relation->rows), run_list_retain(relation->change),
                   has_batches ? &relation->batches : NULL, relation->rows, relation->next_floors};
}

/* A sink's rows are the snapshot that it is born with. */
static bool stores_change(const Relation *relation) {
    const Object *object = relation->object;
    if (relation->is_handing_over) return false;
    if (object->kind != OBJECT_SINK) return relation->retain_rows_ms;
    return !object_option(object, SINK_NO_SNAPSHOT) &&
           (!relation->born_at || relation->born_at == relation->env.tick);
}

void relation_publish(Relation *relation) {
    if (relation->change && stores_change(relation)) spine_push(relation->rows, relation->change);
    if (relation->has_advanced)
        memcpy(relation->floors, relation->next_floors, relation->floor_count * sizeof(int64_t));
    if (relation->change) relation->changes += (int64_t)run_list_totals(relation->change).entries;
    spine_push(relation->errors, relation->error_change);
}

void relation_end_step(Relation *relation) {
    if (relation->change) spine_tidy(relation->rows);
    if (relation->error_change) spine_tidy(relation->errors);
    run_list_release(relation->change);
    run_list_release(relation->error_change);
    relation->change = relation->error_change = NULL;
    relation->batches.len = 0;
    relation->has_advanced = false;
}

Spine *relation_difference(Relation *relation) {
    return state_spine(&relation->state, OWN_SPINES, SLOT_DIFFERENCE, SPINE_WEIGHTED);
}

static Spine *take_spine(Relation *relation, Relation *from, uint32_t slot) {
    return state_swap(&relation->state, &from->state, OWN_SPINES, slot);
}

void relation_inherit(Relation *relation, Relation *old) {
    bool is_sink = relation->object->kind == OBJECT_SINK;
    History own = relation->history;
    relation->history = old->history;
    relation->history.retention_ms = own.retention_ms;
    relation->history.spine = take_spine(relation, old, SLOT_HISTORY);
    old->history = own;
    if (is_sink) relation->rows = take_spine(relation, old, SLOT_ROWS);
    relation->born_at = old->born_at;
    relation->cpu_ns += old->cpu_ns;
}

static bool describe_suspension(const Relation *relation, Error *err) {
    const Error *reason = relation->suspension;
    if (!reason) return false;
    error_set(err, reason->sqlstate, "%s \"%s\" is suspended: %s",
              object_kind_name(relation->object->kind), relation->object->name, reason->message);
    error_hint(err, relation->object->kind == OBJECT_MATERIALIZED_VIEW
                        ? "Replace it, or drop it and create it again."
                    : object_is_subsource(relation->object)
                        ? "Drop the source that it belongs to, and create that again."
                        : "Drop it and create it again.");
    return true;
}

bool error_unfilled(const Object *replica, Error *err) {
    return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                     "source \"%s\" is waiting for its snapshot", replica->name);
}

static bool describe_errors(const Relation *relation, Error *err) {
    const Object *object = relation->object;
    RunList *errors = object->skip_errors ? NULL : spine_snapshot(relation->errors);
    bool failing = faults_describe(errors, err);
    run_list_release(errors);
    if (!failing) return false;
    err->rows_of = object->id;
    Buf name = {0};
    quote_ident(bytes_of_str(object->name), &name);
    if (object->kind == OBJECT_MATERIALIZED_VIEW)
        error_hint(err,
                   "The view heals when that row is removed. To leave such rows out, run "
                   "ALTER MATERIALIZED VIEW %s SET (ON ERROR = SKIP).",
                   buf_cstr(&name));
    else if (object->kind == OBJECT_SOURCE)
        error_hint(err,
                   "Source %s heals when that row is sent whole, as by an incremental snapshot, or "
                   "deleted. REPLICA IDENTITY FULL upstream prevents this.",
                   buf_cstr(&name));
    else if (object->kind == OBJECT_INDEX)
        error_hint(err, "Index %s heals when that row is removed.", buf_cstr(&name));
    buf_free(&name);
    return true;
}

bool relation_update_failure(Relation *relation) {
    Error err;
    bool was_failing = relation->failure;
    bool failing = describe_suspension(relation, &err) || describe_errors(relation, &err);
    if (!failing && relation->is_unfilled) failing = !error_unfilled(relation->object, &err);
    free(relation->failure);
    relation->failure = failing ? error_copy(&err) : NULL;
    return failing != was_failing;
}
