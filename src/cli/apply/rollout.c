#include "cli/apply/rollout.h"

typedef struct Planning {
    Arena *arena;
    const Project *project;
    const State *state;
    Rollout *rollout;
    ItemList wanted;
    bool *dropped; /* For each object of the state. */
    Error *err;
} Planning;

static size_t position(const State *state, const Existing *existing) {
    return (size_t)(existing - state->items);
}

Item *rollout_item(const Rollout *rollout, const State *state, const Existing *existing) {
    return rollout->items[position(state, state_maker(state, existing))];
}

static Item *own_item(const Planning *p, const Existing *existing) {
    return p->rollout->items[position(p->state, existing)];
}

static bool goes(const Item *item) {
    return item->change.action == ACTION_REBUILD || item->change.action == ACTION_DROP;
}

const char *item_loss(const Item *item) {
    switch (item->existing->definition->kind) {
    case OBJECT_TABLE: return "loses its rows";
    case OBJECT_SOURCE: return "loses the rows that it has read";
    case OBJECT_SINK: return "sends its snapshot again";
    case OBJECT_SEQUENCE: return "loses its position";
    case OBJECT_SECRET: return "loses its value";
    default:
        return item->existing->has_history && !item->may_lose_history
                   ? "loses rows that cannot be recomputed"
                   : NULL;
    }
}

void item_replace(Arena *arena, Item *item, const char *reason) {
    const Definition *definition = item->definition;
    if (item->change.action >= ACTION_REPLACE ||
        (!definition_is_view(definition) && definition->kind != OBJECT_FUNCTION))
        return;
    const char *preparation = item->change.preparation;
    item->change = change_to_replace(arena, definition, reason);
    item->change.preparation = preparation;
}

bool item_blame(const Item *item, Error *err) {
    return script_blame(item->definition->script, item->definition->statement->range.start, err);
}

static bool is_built_in(const State *state, const Definition *definition) {
    for (size_t i = 0; i < state->len; i++) {
        const Existing *existing = &state->items[i];
        if (!existing->definition && !existing->parent &&
            !strcmp(existing->name, definition->name) &&
            !strcmp(existing->type, object_kind_name(definition->kind)))
            return true;
    }
    return false;
}

/* An index with no name is any equal one that is not otherwise spoken for. */
static bool is_match(Arena *arena, const Item *item, const Definition *wanted) {
    if (item->in_files) return false;
    if (*wanted->name) return definition_same_name(item->definition, wanted);
    return item->definition->kind == OBJECT_INDEX &&
           change_between(arena, item->definition, wanted).action == ACTION_NONE;
}

static Item *pair(Planning *p, Definition *wanted) {
    for (size_t i = 0; i < p->state->len; i++) {
        Item *item = p->rollout->items[i];
        if (!item || !is_match(p->arena, item, wanted)) continue;
        *item = (Item){wanted, item->existing, true,
                       change_between(p->arena, item->definition, wanted)};
        return item;
    }
    Item *item = ARENA_NEW(p->arena, Item);
    *item =
        (Item){wanted, NULL, true, {is_built_in(p->state, wanted) ? ACTION_NONE : ACTION_CREATE}};
    return item;
}

static void pair_all(Planning *p) {
    for (size_t i = 0; i < p->state->len; i++) {
        const Existing *existing = &p->state->items[i];
        if (!existing->definition) continue;
        p->rollout->items[i] = ARENA_NEW(p->arena, Item);
        *p->rollout->items[i] = (Item){existing->definition, existing};
    }
    const DefinitionList *definitions = &p->project->definitions;
    p->wanted.items = ARENA_ARRAY(p->arena, Item *, definitions->len);
    p->wanted.len = p->wanted.cap = definitions->len;
    for (int unnamed = 0; unnamed < 2; unnamed++)
        for (size_t i = 0; i < definitions->len; i++)
            if ((*definitions->items[i]->name == '\0') == unnamed)
                p->wanted.items[i] = pair(p, definitions->items[i]);
}

static bool names_schema(const Project *project, const char *schema) {
    for (size_t i = 0; *schema && i < project->definitions.len; i++) {
        const Definition *definition = project->definitions.items[i];
        if (!strcmp(definition->kind == OBJECT_SCHEMA ? definition->name : definition->schema,
                    schema))
            return true;
    }
    return false;
}

static void find_strays(Planning *p, bool prune) {
    for (size_t i = 0; i < p->state->len; i++) {
        Item *item = p->rollout->items[i];
        if (!item || item->in_files || !names_schema(p->project, item->existing->schema)) continue;
        if (prune)
            item->change.action = ACTION_DROP;
        else
            list_push(p->arena, &p->rollout->strays, item);
    }
}

static bool refuse_user(Planning *p, const Item *user, const Item *used, const char *fate,
                        const char *hint) {
    error_fill(p->err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST, "%s uses %s, which %s",
               definition_title(p->arena, user->definition),
               definition_title(p->arena, used->existing->definition), fate);
    error_hint(p->err, "%s", hint);
    return item_blame(user->in_files ? user : used, p->err);
}

static const char *because_of(const Planning *p, const Item *used) {
    return arena_printf(p->arena, "it uses %s",
                        definition_title(p->arena, used->existing->definition));
}

static bool drop_first(Planning *p, const Existing *existing);

/* A table is never rebuilt for the sake of a default or a check. */
static bool drop_users_first(Planning *p, const Existing *used, bool spare_tables) {
    const Item *cause = rollout_item(p->rollout, p->state, used);
    for (size_t i = 0; i < p->state->len; i++) {
        const Existing *user = &p->state->items[i];
        Item *item = p->rollout->items[i];
        if (p->dropped[i] || !existing_uses(user, used)) continue;
        if (item && !goes(item) && user->definition->kind == OBJECT_TABLE) {
            if (spare_tables) continue;
            return refuse_user(p, item, cause, "must be rebuilt",
                               "First apply the table without that default or check.");
        }
        if (item && !goes(item)) item->change = (Change){ACTION_REBUILD, because_of(p, cause)};
        if (!drop_first(p, user)) return false;
    }
    return true;
}

static bool drop_first(Planning *p, const Existing *existing) {
    bool *dropped = &p->dropped[position(p->state, existing)];
    if (*dropped) return true;
    *dropped = true;
    if (!drop_users_first(p, existing, false)) return false;
    if (existing->definition) list_push(p->arena, &p->rollout->first_drops, own_item(p, existing));
    return true;
}

/* The server does that to what has a changed plain view or function built in, at any depth. */
static bool is_planned_again(const Planning *p, const Item *user) {
    for (size_t i = 0; i < p->state->len; i++) {
        const Item *used = p->rollout->items[i];
        if (!used || used == user || !existing_uses(user->existing, used->existing)) continue;
        ObjectKind kind = used->existing->definition->kind;
        if (kind != OBJECT_VIEW && kind != OBJECT_FUNCTION) continue;
        if (used->change.action == ACTION_REPLACE || is_planned_again(p, used)) return true;
    }
    return false;
}

/* After everything else, so that a view can be replaced with one that no longer reads it. */
static bool drop_last(Planning *p, const Existing *existing) {
    bool *dropped = &p->dropped[position(p->state, existing)];
    if (*dropped) return true;
    *dropped = true;
    for (size_t i = 0; i < p->state->len; i++) {
        const Item *item = p->rollout->items[i];
        if (!existing_uses(&p->state->items[i], existing)) continue;
        if (item && item->change.action == ACTION_NONE && !is_planned_again(p, item))
            return refuse_user(p, item, rollout_item(p->rollout, p->state, existing),
                               "is in no file, so --prune would drop it",
                               "Define it in a file, or stop using it.");
        if ((!item || goes(item)) && !drop_last(p, &p->state->items[i])) return false;
    }
    if (existing->definition) list_push(p->arena, &p->rollout->last_drops, own_item(p, existing));
    return true;
}

/* No file defines a subsource, so a view that still reads one may mean another source's. */
static bool has_table_in_use(const Planning *p, const Existing *source) {
    for (size_t t = 0; source->definition->kind == OBJECT_SOURCE && t < p->state->len; t++) {
        const Existing *table = &p->state->items[t];
        for (size_t i = 0; table->parent == source->id && !table->definition && i < p->state->len;
             i++) {
            const Item *user = p->rollout->items[i];
            if (user && user->in_files && user->change.action == ACTION_NONE &&
                existing_uses(user->existing, table))
                return true;
        }
    }
    return false;
}

/* An index goes before a new view could come to read it, unless it goes with its relation. */
static bool goes_first(const Planning *p, const Item *item, const Lessons *lessons) {
    if (!goes(item)) return false;
    if (item->change.action == ACTION_DROP && lessons->prune_first) return true;
    const Existing *relation = state_get(p->state, item->existing->parent);
    const Item *indexed = relation ? rollout_item(p->rollout, p->state, relation) : NULL;
    if (indexed && indexed->change.action == ACTION_DROP) return item->change.action != ACTION_DROP;
    if (indexed) return !goes(indexed);
    return item->change.action == ACTION_DROP ? has_table_in_use(p, item->existing)
                                              : !definition_is_view(item->existing->definition);
}

static void step_aside(Planning *p, Item *item) {
    if (item->steps_aside || p->dropped[position(p->state, item->existing)]) return;
    item->steps_aside = true;
    item->may_lose_history = definition_allows_partial_history(p->arena, item->definition);
    for (size_t i = 0; i < p->state->len; i++) {
        Item *user = p->rollout->items[i];
        if (!user || !existing_uses(user->existing, item->existing) || p->dropped[i]) continue;
        if (user->definition->kind == OBJECT_INDEX &&
            user->existing->parent == item->existing->id) {
            if (!goes(user)) user->change = (Change){ACTION_REBUILD, because_of(p, item)};
            step_aside(p, user);
        } else if (user->definition->kind == OBJECT_SINK && !goes(user)) {
            change_follow_name(p->arena, user->definition, item->definition, &user->change);
        } else {
            item_replace(p->arena, user, because_of(p, item));
        }
    }
}

typedef enum Reach { REACH_UNKNOWN, REACH_SPARED, REACH_AFFECTED } Reach;

/* True if the object changes, or anything that it is computed from. */
static bool replace_inputs(Planning *p, const Existing *existing, const char *reason,
                           Reach *known) {
    Reach *reach = &known[position(p->state, existing)];
    if (*reach) return *reach == REACH_AFFECTED;
    Item *item = own_item(p, existing);
    *reach = item && item->change.action >= ACTION_REPLACE ? REACH_AFFECTED : REACH_SPARED;
    for (size_t i = 0; i < p->state->len; i++)
        if (existing_uses(existing, &p->state->items[i]) &&
            replace_inputs(p, &p->state->items[i], reason, known))
            *reach = REACH_AFFECTED;
    if (item && *reach == REACH_AFFECTED) item_replace(p->arena, item, reason);
    return *reach == REACH_AFFECTED;
}

static bool heed(Planning *p, const Lesson *lesson, const Existing *existing) {
    Item *item = own_item(p, existing);
    if (lesson->remedy == REMEDY_DROP_USERS_FIRST) return drop_users_first(p, existing, true);
    if (lesson->remedy == REMEDY_REPLACE_INPUTS)
        return replace_inputs(p, existing, lesson->reason,
                              ARENA_ARRAY(p->arena, Reach, p->state->len)),
               true;
    if (!goes(item)) item->change = (Change){ACTION_REBUILD, lesson->reason};
    return lesson->remedy == REMEDY_REBUILD || drop_first(p, existing);
}

static bool heed_all(Planning *p, const Lessons *lessons, Remedy remedy) {
    for (size_t i = 0; i < lessons->learned.len; i++) {
        const Lesson *lesson = &lessons->learned.items[i];
        const Existing *existing = state_get(p->state, lesson->id);
        if (lesson->remedy == remedy && existing && !heed(p, lesson, existing)) return false;
    }
    return true;
}

static bool is_index(const Item *item) { return item->existing->definition->kind == OBJECT_INDEX; }

/* The server plans its readers again. */
static void drop_index_first(Planning *p, Item *index) {
    bool *dropped = &p->dropped[position(p->state, index->existing)];
    if (!*dropped) list_push(p->arena, &p->rollout->first_drops, index);
    *dropped = true;
}

static bool order_drops(Planning *p, const Lessons *lessons) {
    Item **items = p->rollout->items;
    for (Remedy remedy = REMEDY_REBUILD; remedy <= REMEDY_DROP_USERS_FIRST; remedy++)
        if (!heed_all(p, lessons, remedy)) return false;
    for (size_t i = 0; i < p->state->len; i++)
        if (items[i] && !is_index(items[i]) && goes_first(p, items[i], lessons) &&
            !drop_first(p, items[i]->existing))
            return false;
    for (size_t i = 0; i < p->state->len; i++)
        if (items[i] && is_index(items[i]) && goes_first(p, items[i], lessons))
            drop_index_first(p, items[i]);
    for (size_t i = 0; i < p->state->len; i++)
        if (items[i] && items[i]->change.action == ACTION_REBUILD &&
            definition_is_view(items[i]->existing->definition))
            step_aside(p, items[i]);
    if (!heed_all(p, lessons, REMEDY_REPLACE_INPUTS)) return false;
    for (size_t i = 0; i < p->state->len; i++)
        if (items[i] && goes(items[i]) && !drop_last(p, items[i]->existing)) return false;
    return true;
}

static bool order_definitions(Planning *p) {
    ItemList *items = &p->wanted;
    for (size_t i = 0; i < p->state->len; i++) {
        Item *item = p->rollout->items[i];
        if (item && !item->in_files && item->change.action != ACTION_NONE &&
            item->change.action != ACTION_DROP)
            list_push(p->arena, items, item);
    }
    p->rollout->definitions = *items;
    if (items->len == p->project->definitions.len) return true;
    DefinitionList order = {0};
    for (size_t i = 0; i < items->len; i++)
        list_push(p->arena, &order, items->items[i]->definition);
    if (!definitions_order(p->arena, &order, p->err)) return false;
    p->rollout->definitions = (ItemList){0};
    for (size_t at = 0; at < order.len; at++)
        for (size_t i = 0; i < items->len; i++)
            if (items->items[i]->definition == order.items[at])
                list_push(p->arena, &p->rollout->definitions, items->items[i]);
    return true;
}

bool rollout_make(Arena *arena, const Project *project, const State *state, bool prune,
                  const Lessons *lessons, Rollout *out, Error *err) {
    *out = (Rollout){.items = ARENA_ARRAY(arena, Item *, state->len)};
    Planning p = {arena, project, state, out, .dropped = ARENA_ARRAY(arena, bool, state->len), err};
    pair_all(&p);
    find_strays(&p, prune);
    return order_drops(&p, lessons) && order_definitions(&p);
}
