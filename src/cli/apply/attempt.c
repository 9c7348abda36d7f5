#include "cli/apply/attempt.h"

void attempt_note(Attempt *attempt, const char *verb, const char *text) {
    list_push(attempt->arena, &attempt->plan, arena_printf(attempt->arena, "%-8s %s", verb, text));
}

bool attempt_step(Attempt *attempt, Step step, Error *err) {
    if (remote_run(attempt->remote, step.sql, attempt->arena, NULL, err)) return true;
    attempt->refusal = *err;
    if (attempt->remote->lost) return false;
    bool is_quoted = step.quoted >= 0 && err->position > step.quoted;
    return script_blame(step.script,
                        step.offset + (is_quoted ? err->position - 1 - step.quoted : 0), err);
}

bool attempt_steps(Attempt *attempt, Item *item, StepList steps, Error *err) {
    for (size_t i = 0; i < steps.len; i++) {
        if (attempt_step(attempt, steps.items[i], err)) continue;
        attempt->failed = item;
        if (!item->in_files && item->change.action >= ACTION_REPLACE)
            error_detail(err, "That is in %s, which is in no file, and is made again because %s.",
                         definition_title(attempt->arena, item->definition), item->change.note);
        return false;
    }
    return true;
}

static void note_item(Attempt *attempt, const Item *item) {
    static const char *const verbs[] = {[ACTION_CREATE] = "create",
                                        [ACTION_ALTER] = "alter",
                                        [ACTION_REPLACE] = "replace",
                                        [ACTION_DROP] = "drop",
                                        [ACTION_REBUILD] = "rebuild"};
    const Change *change = &item->change;
    if (change->action == ACTION_NONE) return;
    Buf text = {.arena = attempt->arena};
    buf_str(&text, definition_title(attempt->arena, item->definition));
    if (change->note) buf_printf(&text, ": %s", change->note);
    if (change->action == ACTION_REBUILD && item_loss(item))
        buf_printf(&text, " (%s)", item_loss(item));
    attempt_note(attempt, verbs[change->action], buf_cstr(&text));
}

static const char *name_aside(Arena *arena, const Item *item) {
    return arena_printf(arena, "freshet_old_%u", item->existing->id);
}

static bool set_aside(Attempt *attempt, const Item *item, Error *err) {
    Arena *arena = attempt->arena;
    return attempt_step(attempt,
                        step_to_rename(arena, item->existing->definition, name_aside(arena, item)),
                        err) ||
           item_blame(item, err);
}

static bool drop_all(Attempt *attempt, const ItemList *items, Error *err) {
    for (size_t i = 0; i < items->len; i++) {
        Item *item = items->items[i];
        Definition old = *item->existing->definition;
        if (item->steps_aside) old.name = name_aside(attempt->arena, item);
        if (!attempt_step(attempt, step_to_drop(attempt->arena, &old), err)) {
            if (old.kind == OBJECT_INDEX) attempt->failed = item;
            if (*err->detail) *err->hint = '\0'; /* It would offer CASCADE. */
            return item_blame(item, err);
        }
        if (item->change.action == ACTION_DROP) note_item(attempt, item);
    }
    return true;
}

static bool define(Attempt *attempt, Item *item, Error *err) {
    const Definition *definition = item->definition;
    Action action = item->change.action;
    if (action != ACTION_CREATE && action != ACTION_REBUILD)
        return change_in_place(attempt, item, err) &&
               (!definition->variable || secret_update(attempt, item, err));
    return definition->variable
               ? secret_create(attempt, item, err)
               : attempt_steps(attempt, item, steps_to_create(attempt->arena, definition), err);
}

static bool prepare(Attempt *attempt, const Item *item, Error *err) {
    const Definition *definition = item->definition;
    Step step = {item->change.preparation, definition->script, definition->statement->name.offset,
                 -1};
    return !step.sql || attempt_step(attempt, step, err);
}

bool attempt_run(Attempt *attempt, Error *err) {
    const Rollout *rollout = &attempt->rollout;
    for (size_t i = 0; i < rollout->definitions.len; i++)
        if (!prepare(attempt, rollout->definitions.items[i], err)) return false;
    if (!drop_all(attempt, &rollout->first_drops, err)) return false;
    for (size_t i = 0; i < rollout->last_drops.len; i++)
        if (rollout->last_drops.items[i]->steps_aside &&
            !set_aside(attempt, rollout->last_drops.items[i], err))
            return false;
    for (size_t i = 0; i < rollout->definitions.len; i++) {
        if (!define(attempt, rollout->definitions.items[i], err)) return false;
        note_item(attempt, rollout->definitions.items[i]);
    }
    if (!drop_all(attempt, &rollout->last_drops, err)) return false;
    attempt->remote->only_warnings = true;
    bool ok = properties_apply(attempt, err);
    attempt->remote->only_warnings = false;
    return ok;
}
