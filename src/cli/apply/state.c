#include "cli/apply/state.h"

enum { ID, PARENT, TYPE, SCHEMA, NAME, DEPENDS_ON, RECOMPUTABLE, CREATE_SQL, PROPERTIES_SQL };

static const char query[] =
    "SELECT id, coalesce(parent_id, 0), type, coalesce(schema, ''), name,"
    " coalesce(array_to_string(depends_on, ' '), ''), coalesce(is_recomputable, true),"
    " coalesce(create_sql, ''), properties_sql FROM freshet_catalog.definitions ORDER BY id";

static ObjectId id_of(const char *text, char **end) { return (ObjectId)strtoul(text, end, 10); }

static bool parse(Arena *arena, const char *sql, Project *out, Error *err) {
    const Script *script = script_parse(arena, NULL, sql, UNSET_IS_NAME, err);
    return script && project_of_script(arena, script, out, err);
}

static bool read_row(Arena *arena, const Cell *row, Existing *out, Error *err) {
    *out = (Existing){id_of(row[ID].text, NULL),
                      id_of(row[PARENT].text, NULL),
                      row[TYPE].text,
                      row[SCHEMA].text,
                      row[NAME].text,
                      .has_history = *row[RECOMPUTABLE].text == 'f'};
    for (char *at = (char *)row[DEPENDS_ON].text; *at;)
        list_push(arena, &out->depends_on, id_of(at, &at));
    Project created, described;
    if (!parse(arena, row[CREATE_SQL].text, &created, err) ||
        !parse(arena, row[PROPERTIES_SQL].text, &described, err)) {
        error_detail(err, "That is in the server's definition of %s %s.", out->type, out->name);
        error_hint(err, "Use the freshet command of the server's version.");
        return false;
    }
    out->definition = created.definitions.len ? created.definitions.items[0] : NULL;
    out->properties = described.properties;
    return true;
}

bool state_read(Remote *remote, Arena *arena, State *out, Error *err) {
    Reply rows;
    *out = (State){0};
    if (!remote_run(remote, query, arena, &rows, err)) return false;
    for (size_t at = 0; at < rows.cells.len; at += rows.width) {
        Existing existing;
        if (!read_row(arena, &rows.cells.items[at], &existing, err)) return false;
        list_push(arena, out, existing);
    }
    return true;
}

const Existing *state_get(const State *state, ObjectId id) {
    for (size_t i = 0; i < state->len; i++)
        if (state->items[i].id == id) return &state->items[i];
    return NULL;
}

const Existing *state_find(const State *state, const char *schema, const char *name) {
    for (size_t i = 0; i < state->len; i++) {
        const Existing *existing = &state->items[i];
        if (!strcmp(existing->name, name) && !strcmp(existing->schema, schema) &&
            strcmp(existing->type, object_kind_name(OBJECT_FUNCTION)) != 0 &&
            strcmp(existing->type, object_kind_name(OBJECT_ROLE)) != 0)
            return existing;
    }
    return NULL;
}

const Existing *state_maker(const State *state, const Existing *existing) {
    const Existing *parent = existing->definition ? NULL : state_get(state, existing->parent);
    return parent ? parent : existing;
}

bool existing_uses(const Existing *user, const Existing *used) {
    return user->parent == used->id || id_list_has(&user->depends_on, used->id);
}
