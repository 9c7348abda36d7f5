/* cli/apply/secrets.c: secrets and passwords, from the environment to the server. */
#include "base/scram.h"
#include "cli/apply/attempt.h"
#include "values/quote.h"

/* Build systems give an empty variable for a secret that they lack. */
static const char *value_of(const Definition *definition) {
    const char *value = getenv(definition->variable);
    return value && *value ? value : NULL;
}

static const char *literal(Arena *arena, const char *text) {
    Buf sql = {.arena = arena};
    quote_literal(bytes_of_str(text), &sql);
    return buf_cstr(&sql);
}

static bool send(Attempt *attempt, const Definition *definition, const char *verb,
                 const char *value, Error *err) {
    Arena *arena = attempt->arena;
    ScramVerifier verifier;
    bool is_role = definition->kind == OBJECT_ROLE;
    if (is_role && !scram_parse(value, &verifier)) {
        verifier = scram_verifier(value);
        value = scram_print(&verifier, arena);
    }
    const char *sql = arena_printf(arena, "%s %s %s %s %s", verb, is_role ? "ROLE" : "SECRET",
                                   definition_name(arena, definition), is_role ? "PASSWORD" : "AS",
                                   literal(arena, value));
    return attempt_step(
        attempt, (Step){sql, definition->script, definition->statement->range.start, -1}, err);
}

/* A role's own statement has the variable's name for a password, until the next one. */
bool secret_create(Attempt *attempt, const Item *item, Error *err) {
    const Definition *definition = item->definition;
    const char *value = value_of(definition);
    if (!value) {
        error_fill(err, SQLSTATE_UNDEFINED_PARAMETER, "environment variable %s is not set",
                   definition->variable);
        return item_blame(item, err);
    }
    if (definition->kind == OBJECT_SECRET) return send(attempt, definition, "CREATE", value, err);
    attempt->remote->only_warnings = true;
    bool ok = attempt_step(attempt, steps_to_create(attempt->arena, definition).items[0], err);
    attempt->remote->only_warnings = false;
    return ok && send(attempt, definition, "ALTER", value, err);
}

static bool has_password(Attempt *attempt, const Item *item, const char *password, bool *out,
                         Error *err) {
    Arena *arena = attempt->arena;
    const char *sql =
        arena_printf(arena, "SELECT rolpassword FROM pg_catalog.pg_authid WHERE rolname = %s",
                     literal(arena, item->definition->name));
    Reply rows;
    if (!remote_run(attempt->remote, sql, arena, &rows, err)) return item_blame(item, err);
    const char *held = rows.cells.len ? rows.cells.items[0].text : NULL;
    ScramVerifier verifier;
    *out = held && (!strcmp(held, password) ||
                    (scram_parse(held, &verifier) && scram_has_password(&verifier, password)));
    return true;
}

bool secret_update(Attempt *attempt, Item *item, Error *err) {
    Arena *arena = attempt->arena;
    const Definition *definition = item->definition;
    const char *value = value_of(definition);
    bool is_role = definition->kind == OBJECT_ROLE, unchanged = false;
    if (!value) {
        attempt->remote->notice(
            arena_printf(arena, "%s is not set, so %s keeps its %s", definition->variable,
                         definition_title(arena, definition), is_role ? "password" : "value"));
        return true;
    }
    if (is_role && !has_password(attempt, item, value, &unchanged, err)) return false;
    if (!unchanged && !send(attempt, definition, "ALTER", value, err)) return false;
    if (unchanged || attempt->remote->secret_unchanged) return true;
    const char *note = is_role ? "new password" : "new value";
    item->change.action = ACTION_ALTER;
    item->change.note =
        item->change.note ? arena_printf(arena, "%s, %s", item->change.note, note) : note;
    return true;
}
