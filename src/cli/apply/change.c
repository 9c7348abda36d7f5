#include "cli/apply/change.h"

#include <ctype.h>

static bool same(const char *a, const char *b) { return !strcmp(a, b); }

static const char *capitals(Arena *arena, const char *words) {
    char *copy = arena_strdup(arena, words);
    for (char *c = copy; *c; c++) *c = (char)toupper((uint8_t)*c);
    return copy;
}

static const char *kind_of(Arena *arena, const Definition *definition) {
    return capitals(arena, object_kind_name(definition->kind));
}

/* The file's own OR REPLACE or IF NOT EXISTS is left out, since the plan has decided that. */
static Step step_to_define(Arena *arena, const Definition *definition, const char *verb) {
    const Statement *statement = definition->statement;
    bool as_written = definition->kind == OBJECT_INDEX || definition->kind == OBJECT_ROLE;
    const char *head =
        as_written ? "" : arena_printf(arena, "%s %s ", verb, kind_of(arena, definition));
    TextRange range = {as_written ? statement->range.start : statement->name.offset,
                       statement->range.end};
    return (Step){arena_printf(arena, "%s%s", head, script_copy(arena, definition->script, range)),
                  definition->script, range.start, (int)strlen(head)};
}

StepList steps_to_create(Arena *arena, const Definition *definition) {
    StepList steps = {0};
    list_push(arena, &steps, step_to_define(arena, definition, "CREATE"));
    for (size_t i = 0; i < definition->additions.len; i++) {
        Written addition = definition->additions.items[i];
        TextRange range = addition.statement->range;
        list_push(arena, &steps,
                  {script_copy(arena, addition.script, range), addition.script, range.start});
    }
    return steps;
}

Step step_to_drop(Arena *arena, const Definition *definition) {
    return (Step){arena_printf(arena, "DROP %s %s", kind_of(arena, definition),
                               definition_name(arena, definition)),
                  definition->script, definition->statement->range.start, -1};
}

Step step_to_rename(Arena *arena, const Definition *definition, const char *name) {
    return (Step){arena_printf(arena, "ALTER %s %s RENAME TO %s", kind_of(arena, definition),
                               definition_name(arena, definition), name),
                  definition->script, definition->statement->range.start, -1};
}

/* On one line, for the plan. */
static const char *squeezed(Arena *arena, const char *sql) {
    PieceList pieces = pieces_of(arena, sql, (TextRange){0, INT32_MAX});
    Buf text = {.arena = arena};
    for (size_t i = 0; i < pieces.len; i++) {
        TextRange range = pieces.items[i].range;
        bool spaced = i && pieces.items[i - 1].range.end < range.start;
        buf_printf(&text, "%s%.*s", spaced ? " " : "", range.end - range.start, sql + range.start);
    }
    return buf_cstr(&text);
}

void comparison_alter(Comparison *c, const char *action, const char *written, const Script *script,
                      int offset) {
    Arena *arena = c->arena;
    const char *head = arena_printf(arena, "ALTER %s %s %s", kind_of(arena, c->definition),
                                    definition_name(arena, c->definition), action);
    list_push(arena, &c->change.steps,
              {arena_printf(arena, "%s%s", head, written), script, offset,
               *written ? (int)strlen(head) : -1});
    const char *note = squeezed(arena, arena_printf(arena, "%s%s", action, written));
    c->change.note = c->change.note ? arena_printf(arena, "%s, %s", c->change.note, note) : note;
    c->change.action = ACTION_ALTER;
}

bool comparison_rebuild(Comparison *c, const char *reason) {
    c->change = (Change){ACTION_REBUILD, reason};
    return false;
}

static void alter(Comparison *c, const char *action) {
    comparison_alter(c, action, "", c->definition->script, c->definition->statement->name.offset);
}

Change change_to_replace(Arena *arena, const Definition *definition, const char *reason) {
    Change change = {ACTION_REPLACE, reason};
    list_push(arena, &change.steps, step_to_define(arena, definition, "CREATE OR REPLACE"));
    return change;
}

static void replace(Comparison *c) { c->change = change_to_replace(c->arena, c->definition, NULL); }

static void set_from(Comparison *c) {
    const char *action = arena_printf(c->arena, "SET FROM %s", c->wanted.relation);
    if (!c->change.note || !strstr(c->change.note, "SET FROM")) alter(c, action);
}

void change_follow_name(Arena *arena, const Definition *sink, const Definition *relation,
                        Change *change) {
    Comparison c = {arena, sink, .wanted = shape_of(arena, sink), .change = *change};
    if (same(c.wanted.relation, definition_name(arena, relation))) set_from(&c);
    *change = c.change;
}

/* Each is a list with commas, and "" if it is empty. */
typedef struct SettingChanges {
    const char *set, *reset;
} SettingChanges;

static SettingChanges compare_settings(Arena *arena, const SettingList *old,
                                       const SettingList *wanted) {
    Buf set = {.arena = arena}, reset = {.arena = arena};
    for (size_t i = 0; i < wanted->len; i++) {
        const Setting *setting = &wanted->items[i], *before = setting_find(old, setting->name);
        if (before && same(before->value, setting->value)) continue;
        buf_printf(&set, "%s%s", set.len ? ", " : "", setting->sql);
    }
    for (size_t i = 0; i < old->len; i++)
        if (!setting_find(wanted, old->items[i].name))
            buf_printf(&reset, "%s%s", reset.len ? ", " : "", capitals(arena, old->items[i].name));
    return (SettingChanges){buf_cstr(&set), buf_cstr(&reset)};
}

static void compare_connection(Comparison *c) {
    SettingChanges changes = compare_settings(c->arena, &c->old.options, &c->wanted.options);
    const Statement *statement = c->definition->statement;
    Buf action = {.arena = c->arena};
    if (*changes.set) buf_printf(&action, "SET (%s)", changes.set);
    if (*changes.reset) buf_printf(&action, "%sRESET (%s)", action.len ? ", " : "", changes.reset);
    if (!action.len) return;
    if (statement->connection.with.len) {
        TextRange with = {statement->connection.with.items[0].offset, statement->range.end};
        buf_printf(&action, " WITH (%s", script_copy(c->arena, c->definition->script, with));
    }
    alter(c, buf_cstr(&action));
}

static bool allows_partial_history(const Shape *shape) {
    const Setting *setting = setting_find(&shape->with, "allow partial history");
    return setting && same(setting->value, "true");
}

bool definition_allows_partial_history(Arena *arena, const Definition *definition) {
    Shape shape = shape_of(arena, definition);
    return allows_partial_history(&shape);
}

static bool differs_in(const Comparison *c, const char *option) {
    const Setting *old = setting_find(&c->old.with, option),
                  *wanted = setting_find(&c->wanted.with, option);
    return old && wanted && !same(old->value, wanted->value);
}

static void compare_view(Comparison *c) {
    SettingChanges changes = compare_settings(c->arena, &c->old.with, &c->wanted.with);
    bool recomputes = !same(c->old.body, c->wanted.body) || differs_in(c, "time zone") ||
                      differs_in(c, "state cleanup");
    if (recomputes || *changes.reset || (*changes.set && c->definition->kind == OBJECT_VIEW))
        replace(c);
    else if (*changes.set)
        alter(c, arena_printf(c->arena, "SET (%s)", changes.set));
    if (allows_partial_history(&c->wanted) && !allows_partial_history(&c->old))
        c->change.preparation =
            arena_printf(c->arena, "ALTER MATERIALIZED VIEW %s SET (ALLOW PARTIAL HISTORY)",
                         definition_name(c->arena, c->definition));
}

/* A table, source or sink. */
static bool compare_holder(Comparison *c) {
    SettingChanges changes = compare_settings(c->arena, &c->old.with, &c->wanted.with);
    if (!settings_equal(&c->old.options, &c->wanted.options))
        return comparison_rebuild(c, "its connector's options changed");
    if (*changes.reset)
        return comparison_rebuild(c, arena_printf(c->arena, "it lost %s", changes.reset));
    if (!compare_columns(c)) return false;
    if (*changes.set) alter(c, arena_printf(c->arena, "SET (%s)", changes.set));
    if (!same(c->old.relation, c->wanted.relation)) set_from(c);
    return true;
}

static void compare(Comparison *c) {
    ObjectKind kind = c->definition->kind;
    bool same_body = same(c->old.body, c->wanted.body);
    if (definition_is_view(c->definition))
        compare_view(c);
    else if (!same_body && kind == OBJECT_FUNCTION)
        replace(c);
    else if (!same_body && kind == OBJECT_ROLE)
        alter(c, capitals(c->arena, c->wanted.body));
    else if (!same_body)
        comparison_rebuild(c, "ALTER cannot make this change");
    else if (kind == OBJECT_CONNECTION)
        compare_connection(c);
    else
        compare_holder(c);
}

Change change_between(Arena *arena, const Definition *existing, const Definition *wanted) {
    if (existing->kind != wanted->kind)
        return (Change){ACTION_REBUILD,
                        arena_printf(arena, "it replaces %s", definition_title(arena, existing))};
    Comparison comparison = {arena, wanted, shape_of(arena, existing), shape_of(arena, wanted)};
    compare(&comparison);
    return comparison.change;
}
