#include "cli/slt_load.h"

#include "cli/apply/project.h"

typedef struct Loading {
    SltTarget *target;
    const char *connection;
    Arena *arena;
} Loading;

static bool run(const Loading *loading, const char *sql, Error *err) {
    Reply reply = slt_target_run(loading->target, loading->connection, sql, NULL, loading->arena);
    if (reply.failed) *err = reply.error;
    return !reply.failed;
}

static bool run_as_written(const Loading *loading, const Definition *definition, Error *err) {
    TextRange range = definition->statement->range;
    const char *sql = script_copy(loading->arena, definition->script, range);
    if (run(loading, sql, err)) return true;
    return script_blame(definition->script, range.start + MAX(err->position - 1, 0), err);
}

/* A table that the test has made for the source may have the column already. */
static bool add_column(const Loading *loading, const Definition *source, Written addition,
                       Error *err) {
    Arena *arena = loading->arena;
    TextRange column = {addition.statement->table.columns.items[0].offset,
                        addition.statement->range.end};
    const char *sql =
        arena_printf(arena, "ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s",
                     definition_name(arena, source), script_copy(arena, addition.script, column));
    return run(loading, sql, err) || script_blame(addition.script, column.start, err);
}

static bool create(const Loading *loading, const Definition *definition, Error *err) {
    Arena *arena = loading->arena;
    switch (definition->kind) {
    case OBJECT_SINK:
    case OBJECT_CONNECTION:
    case OBJECT_SECRET:
    case OBJECT_ROLE: return true;
    case OBJECT_SCHEMA: /* The test may have made it, for a table that stands in. */
        return run(loading,
                   arena_printf(arena, "CREATE SCHEMA IF NOT EXISTS %s",
                                definition_name(arena, definition)),
                   err) ||
               script_blame(definition->script, definition->statement->range.start, err);
    default: break;
    }
    bool ok = run_as_written(loading, definition, err);
    for (size_t i = 0; ok && i < definition->additions.len; i++)
        ok = add_column(loading, definition, definition->additions.items[i], err);
    return ok;
}

/* Only PostgreSQL knows the names that FOR ALL TABLES stands for. */
static void hint_at_replicas(const Project *project, Error *err) {
    for (size_t i = 0; error_is(err, SQLSTATE_UNDEFINED_TABLE) && i < project->definitions.len;
         i++) {
        const Definition *source = project->definitions.items[i];
        if (source->kind == OBJECT_SOURCE && source->statement->source.tables.all &&
            !source->statement->source.generator)
            error_hint(err,
                       "If it is a table of source \"%s\", create a table of that name first, "
                       "before the load record, and it stands in.",
                       source->name);
    }
}

static StringList beside(const char *test_path, const StringList *paths, Arena *arena) {
    const char *slash = strrchr(test_path, '/');
    StringList found = {0};
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->items[i];
        if (slash && !strcmp(path, "."))
            path = arena_printf(arena, "%.*s", (int)MAX(slash - test_path, 1), test_path);
        else if (slash && *path != '/')
            path = arena_printf(arena, "%.*s/%s", (int)(slash - test_path), test_path, path);
        list_push(arena, &found, path);
    }
    return found;
}

bool slt_load(SltTarget *target, const char *connection, const char *test_path,
              const StringList *paths, Arena *arena, Error *err) {
    if (target->postgres)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "load needs a Freshet server");
    Loading loading = {target, connection, arena};
    StringList found = beside(test_path, paths, arena);
    Project project;
    bool ok = project_read(arena, &found, UNSET_IS_NAME, &project, err) &&
              run(&loading,
                  "BEGIN; SET LOCAL sources_as_tables = on; SET LOCAL search_path = public", err);
    if (!ok) return false;
    for (size_t i = 0; ok && i < project.definitions.len; i++)
        ok = create(&loading, project.definitions.items[i], err);
    if (!ok) hint_at_replicas(&project, err);
    return ok && run(&loading, "COMMIT", err);
}
