#include "engine/reliance.h"

#include "catalog/time_options.h"
#include "dataflow/time/timing.h"
#include "sinks/sink.h"

typedef enum Effect { EFFECT_NONE, EFFECT_PASSES_ON, EFFECT_BREAKS } Effect;

/* What the loss of a property by its input `id` does to `reader`. It may edit the plan. */
typedef Effect Judge(const Object *reader, Plan *plan, ObjectId id, Arena *arena);

static bool needs_append_only(const PlanNode *node, size_t input) {
    switch (node->kind) {
    case PLAN_AGGREGATE:
        for (size_t i = 0; i < node->aggregate.calls.len; i++)
            if (node->aggregate.calls.items[i].func->extreme) return true;
        return node->aggregate.keeps_keys;
    case PLAN_LOOKUP: return !input;
    case PLAN_TOPK:
    case PLAN_SESSIONS: return true;
    default: return false;
    }
}

static Effect judge_append_only(const Object *reader, Plan *plan, ObjectId id, Arena *arena) {
    bool *loses = ARENA_ARRAY(arena, bool, plan->nodes.len);
    for (size_t n = 0; n < plan->nodes.len; n++) {
        PlanNode *node = &plan->nodes.items[n];
        loses[n] = node->kind == PLAN_SCAN && node->scan.relation == id;
        for (size_t i = 0; i < node->inputs.len; i++) {
            if (!loses[node->inputs.items[i]]) continue;
            if (needs_append_only(node, i)) return EFFECT_BREAKS;
            loses[n] = node->kind != PLAN_GATE && node->kind != PLAN_LOOKUP;
        }
        loses[n] &= node->append_only;
        node->append_only &= !loses[n];
    }
    if (!loses[plan->nodes.len - 1]) return EFFECT_NONE;
    bool only_adds =
        object_option(reader, SINK_ADDS_ONLY) || object_option(reader, OPTION_EMIT_ON_CLOSE);
    return only_adds ? EFFECT_BREAKS : EFFECT_PASSES_ON;
}

static bool has_floors(const Object *object) {
    for (size_t c = 0; c < object->columns.len; c++)
        if (object->columns.items[c].has_floor) return true;
    return false;
}

static Effect judge_forgetting(const Object *reader, Plan *plan, ObjectId id, Arena *arena) {
    const Timing *timing = timing_of(plan, NULL, arena);
    bool *is_reached = ARENA_ARRAY(arena, bool, plan->nodes.len);
    for (size_t n = 0; timing && n < plan->nodes.len; n++) {
        const PlanNode *node = &plan->nodes.items[n];
        const Expiry *expiries = timing->nodes[n].expiries;
        is_reached[n] =
            node->kind == PLAN_SCAN && node->scan.relation == id && node->scan.timed.len;
        for (size_t i = 0; i < node->inputs.len; i++)
            is_reached[n] |= is_reached[node->inputs.items[i]];
        bool forgets = !plan->keeps_state && (expiries[0].floor || expiries[1].floor);
        if (is_reached[n] && (forgets || node->kind == PLAN_GATE)) return EFFECT_BREAKS;
    }
    return is_reached[plan->nodes.len - 1] && has_floors(reader) ? EFFECT_PASSES_ON : EFFECT_NONE;
}

static Effect judge_floors(const Object *reader, Plan *plan, ObjectId id, Arena *arena) {
    return judge_forgetting(reader, plan, id, arena) ? EFFECT_BREAKS : EFFECT_NONE;
}

typedef struct Walk {
    const Catalog *catalog;
    Judge *judge;
    const IdList *fresh;
    Catalog *edited; /* If set, gets the plans as the judge leaves them. */
    Arena arena;
    IdList affected;
} Walk;

static void store_judged(Walk *walk, const Object *reader, const Plan *plan, Effect effect) {
    Object *copy = object_clone(reader);
    Buf bytes = {.arena = &copy->arena};
    if (plan) plan_save(plan, &bytes);
    copy->plan = buf_bytes(&bytes);
    copy->append_only &= effect == EFFECT_NONE;
    catalog_put(walk->edited, copy);
}

/* An index with no plan has its relation's rows. A plan that does not load does not run. */
static Effect judge_reader(Walk *walk, const Object *reader, ObjectId id) {
    Error ignored;
    bool is_copy = reader->kind == OBJECT_INDEX && !reader->plan.len;
    Plan *plan = reader->plan.len ? (Plan *)plan_load(reader->plan, &walk->arena, &ignored) : NULL;
    if (!plan && !is_copy) return EFFECT_NONE;
    Effect effect = plan ? walk->judge(reader, plan, id, &walk->arena) : EFFECT_PASSES_ON;
    if (effect == EFFECT_PASSES_ON) id_list_add(&walk->arena, &walk->affected, reader->id);
    if (walk->edited) store_judged(walk, reader, plan, effect);
    return effect;
}

static const Object *find_broken(Walk walk, ObjectId id) {
    const Object *broken = NULL;
    id_list_add(&walk.arena, &walk.affected, id);
    for (size_t a = 0; !broken && a < walk.affected.len; a++) {
        for (size_t i = 0; !broken && i < catalog_count(walk.catalog); i++) {
            const Object *reader = catalog_at(walk.catalog, i);
            if (id_list_has(&reader->depends_on, walk.affected.items[a]) &&
                (a || !walk.fresh || !id_list_has(walk.fresh, reader->id)) &&
                judge_reader(&walk, reader, walk.affected.items[a]) == EFFECT_BREAKS)
                broken = catalog_at(walk.catalog, i);
        }
    }
    arena_release(&walk.arena);
    return broken;
}

const Object *reliant_on_append_only(const Catalog *catalog, ObjectId id, const IdList *fresh) {
    return find_broken((Walk){catalog, judge_append_only, fresh}, id);
}

const Object *reliant_on_floors(const Catalog *catalog, ObjectId id, const IdList *fresh,
                                bool only_forgetting) {
    return find_broken((Walk){catalog, only_forgetting ? judge_forgetting : judge_floors, fresh},
                       id);
}

void forget_append_only(Catalog *catalog, ObjectId id) {
    find_broken((Walk){catalog, judge_append_only, .edited = catalog}, id);
}

bool error_reliant(const Catalog *catalog, const Object *object, const Object *dependant,
                   const char *what, Error *err) {
    error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
               "cannot replace %s \"%s\": %s \"%s\" relies on %s", object_kind_name(object->kind),
               object->name, object_kind_name(dependant->kind), dependant->name, what);
    error_hint(err, "Drop that and create it again in the same transaction, or use freshet apply.");
    catalog_blame(catalog, dependant->id, "", "", err);
    return false;
}

bool error_partial_history(const Object *object, Error *err) {
    error_fill(
        err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
        "cannot replace %s \"%s\": its inputs may no longer have all the rows that it absorbed",
        object_kind_name(object->kind), object->name);
    error_hint(
        err,
        object->kind == OBJECT_MATERIALIZED_VIEW
            ? "To compute it from the rows that are left, give it the option ALLOW PARTIAL HISTORY."
            : "Drop it and create it again.");
    return false;
}
