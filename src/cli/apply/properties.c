/* cli/apply/properties.c: comments, owners and grants. The files' statements are simply run, and
 * what the server then has is compared with what it had, so only the server interprets them. */
#include "cli/apply/attempt.h"

static bool run(Attempt *attempt, const Item *item, const char *sql, Error *err) {
    const Definition *definition = item->definition;
    return attempt_step(
        attempt, (Step){sql, definition->script, definition->statement->range.start, -1}, err);
}

/* The server writes each in one form: GRANT … TO role, REVOKE … FROM role, COMMENT … IS 'text'. */
static const char *opposite(Arena *arena, Written property) {
    const Statement *statement = property.statement;
    PieceList pieces = pieces_of(arena, property.script->text, statement->range);
    PieceList middle = pieces_slice(&pieces, 1, pieces.len - 2);
    const char *subject = script_copy(arena, property.script, pieces_range(&middle));
    if (statement->kind == STATEMENT_COMMENT)
        return arena_printf(arena, "COMMENT %s IS NULL", subject);
    const char *role = script_copy(arena, property.script, pieces.items[pieces.len - 1].range);
    return statement->grant.revoke ? arena_printf(arena, "GRANT %s TO %s", subject, role)
                                   : arena_printf(arena, "REVOKE %s FROM %s", subject, role);
}

/* A view may have become a materialized one, so its kind is written anew. */
static const char *repeated(Arena *arena, const Item *item, Written property) {
    const Statement *statement = property.statement;
    bool is_owner = statement->kind == STATEMENT_ALTER_OWNER;
    bool names_kind =
        is_owner || (statement->kind == STATEMENT_COMMENT && !statement->comment.column);
    if (!names_kind || item->definition->kind == item->existing->definition->kind)
        return written_text(arena, property);
    const DropTarget *target = is_owner ? &statement->owner.target : &statement->comment.target;
    return arena_printf(arena, "%s %s %s", is_owner ? "ALTER" : "COMMENT ON",
                        object_kind_name(item->definition->kind),
                        script_copy(arena, property.script,
                                    (TextRange){target->name.offset, statement->range.end}));
}

/* The column or subsource that it is about may be gone. */
static bool restore(Attempt *attempt, const Item *item, Written property, Error *err) {
    const char *sql = arena_printf(attempt->arena, "SAVEPOINT restoring; %s; RELEASE restoring",
                                   repeated(attempt->arena, item, property));
    if (run(attempt, item, sql, err)) return true;
    bool is_gone = error_is(err, SQLSTATE_UNDEFINED_COLUMN) ||
                   error_is(err, SQLSTATE_UNDEFINED_TABLE) ||
                   error_is(err, SQLSTATE_UNDEFINED_OBJECT);
    return is_gone && run(attempt, item, "ROLLBACK TO restoring", err);
}

/* Leaves the object with those that it is to keep, whether or not it was rebuilt. */
static bool carry_over(Attempt *attempt, const Existing *existing, Error *err) {
    const Item *item = rollout_item(&attempt->rollout, &attempt->state, existing);
    if (!item || item->change.action == ACTION_DROP) return true;
    bool is_rebuilt = item->change.action == ACTION_REBUILD;
    for (size_t i = 0; i < existing->properties.len; i++) {
        Written property = existing->properties.items[i];
        bool keep =
            !attempt->prune || !item->in_files || property.statement->kind == STATEMENT_ALTER_OWNER;
        if (is_rebuilt && keep && !restore(attempt, item, property, err)) return false;
        if (!is_rebuilt && !keep && !run(attempt, item, opposite(attempt->arena, property), err))
            return false;
    }
    return true;
}

static StringList texts_of(Attempt *attempt, const State *state, bool only_survivors) {
    StringList texts = {0};
    for (size_t i = 0; i < state->len; i++) {
        const Existing *existing = &state->items[i];
        const Item *item = only_survivors ? rollout_item(&attempt->rollout, state, existing) : NULL;
        if (item && item->change.action == ACTION_DROP) continue;
        for (size_t k = 0; k < existing->properties.len; k++)
            list_push(attempt->arena, &texts,
                      written_text(attempt->arena, existing->properties.items[k]));
    }
    return texts;
}

static void note_excess(Attempt *attempt, const char *verb, StringList more, StringList less) {
    for (size_t i = 0; i < more.len; i++) {
        size_t k = 0;
        while (k < less.len && strcmp(more.items[i], less.items[k]) != 0) k++;
        if (k == less.len) attempt_note(attempt, verb, more.items[i]);
    }
}

bool properties_apply(Attempt *attempt, Error *err) {
    for (size_t i = 0; i < attempt->state.len; i++)
        if (!carry_over(attempt, &attempt->state.items[i], err)) return false;
    const WrittenList *properties = &attempt->project->properties;
    for (size_t i = 0; i < properties->len; i++) {
        Written property = properties->items[i];
        Step step = {written_text(attempt->arena, property), property.script,
                     property.statement->range.start};
        if (!attempt_step(attempt, step, err)) return false;
    }
    State now;
    if (!state_read(attempt->remote, attempt->arena, &now, err)) return false;
    StringList before = texts_of(attempt, &attempt->state, true),
               after = texts_of(attempt, &now, false);
    note_excess(attempt, "remove", before, after);
    note_excess(attempt, "add", after, before);
    return true;
}
