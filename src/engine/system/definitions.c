#include "engine/system/definitions.h"

#include "engine/sql_edit.h"
#include "engine/sql_text.h"
#include "parser/parser.h"
#include "values/quote.h"

/* A sequence's name stands in a string. */
static const char *spelled_in_full(const Viewer *viewer, const Object *object) {
    if (object->kind != OBJECT_SEQUENCE) return viewer_name(viewer, object);
    Buf literal = {.arena = viewer->arena};
    quote_literal(bytes_of_str(viewer_name(viewer, object)), &literal);
    return buf_cstr(&literal);
}

const char *shown_sql(const Viewer *viewer, const Object *owner, const BoundSql *sql) {
    if (!sql->text || !viewer_may_use(viewer, owner)) return NULL;
    SqlEdits edits = {viewer->arena};
    for (size_t i = 0; i < sql->names.len; i++) {
        const NameBinding *binding = &sql->names.items[i];
        const Object *object = catalog_get(viewer->catalog, binding->object);
        WrittenName written = parse_name_at(viewer->arena, sql->text, binding->offset);
        if (!object || written.parts.len != 1 || viewer_finds(viewer, object)) continue;
        sql_replace(&edits, written.range, spelled_in_full(viewer, object));
    }
    return sql_apply(&edits, sql).text;
}

/* Whether its statements name columns, so that the query's own names are not the view's. */
static bool lists_columns(Arena *arena, const Object *view) {
    StatementList statements;
    Error unused;
    if (!parse_statements(arena, view->create_sql, &statements, &unused)) return true;
    for (size_t i = 1; i < statements.len; i++)
        if (statements.items[i]->kind == STATEMENT_RENAME) return true;
    return statements.items[0]->view.columns.len;
}

const char *view_definition(const Viewer *viewer, const Object *view) {
    Arena *arena = viewer->arena;
    if (view->kind != OBJECT_VIEW && view->kind != OBJECT_MATERIALIZED_VIEW) return NULL;
    const char *query = shown_sql(viewer, view, &view->body);
    if (!query) return NULL;
    if (!lists_columns(arena, view)) return arena_printf(arena, " %s;", query);
    return arena_printf(arena, " SELECT * FROM (%s) %s%s;", query,
                        quote_identifier(arena, view->name),
                        sql_column_list(arena, view, view->columns.len));
}

const char *default_definition(const Viewer *viewer, const Object *relation, const Column *column) {
    if (!column->sequence) return shown_sql(viewer, relation, &column->default_value);
    if (column->identity) return NULL;
    Buf text = {.arena = viewer->arena};
    buf_str(&text, "nextval(");
    quote_literal(bytes_of_str(viewer_name(viewer, catalog_get(viewer->catalog, column->sequence))),
                  &text);
    buf_str(&text, "::regclass)");
    return buf_cstr(&text);
}

const char *check_condition(const Viewer *viewer, const ConstraintInfo *check) {
    return check->check ? shown_sql(viewer, check->relation, &check->check->condition) : NULL;
}

static const char *nulls_clause(const IndexInfo *index) {
    return index_equates_nulls(index) ? " NULLS NOT DISTINCT" : "";
}

const char *constraint_definition(const Viewer *viewer, const ConstraintInfo *constraint) {
    Arena *arena = viewer->arena;
    if (!constraint->check)
        return arena_printf(
            arena, "%s%s (%s)", constraint->index.is_primary ? "PRIMARY KEY" : "UNIQUE",
            nulls_clause(&constraint->index), index_key_text(arena, &constraint->index));
    const char *condition = check_condition(viewer, constraint);
    return condition ? arena_printf(arena, "CHECK (%s)", condition) : NULL;
}

const char *index_key_text(Arena *arena, const IndexInfo *index) {
    Buf text = {.arena = arena};
    for (size_t i = 0; i < index->keyed->layout.key.len; i++) {
        SortKey key = index->keyed->layout.key.items[i];
        buf_printf(&text, "%s%s%s", i ? ", " : "",
                   quote_identifier(arena, index_column(index, i)->name),
                   key.descending ? " DESC" : "");
        if (key.nulls_first != key.descending)
            buf_str(&text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    return buf_cstr(&text);
}

const char *index_definition(const Viewer *viewer, const IndexInfo *index, bool brief) {
    const Object *relation = index->relation;
    return arena_printf(viewer->arena, "CREATE %sINDEX %s ON %s USING btree (%s)%s",
                        index->is_primary || index->keyed->unique ? "UNIQUE " : "",
                        quote_identifier(viewer->arena, index->name),
                        brief ? viewer_name(viewer, relation)
                              : viewer_full_name(viewer, relation->schema, relation->name),
                        index_key_text(viewer->arena, index), nulls_clause(index));
}

static void add_declaration(Buf *text, const char *mode, const Column *column) {
    buf_printf(text, "%s%s", text->len ? ", " : "", mode);
    if (column->name) buf_printf(text, "%s ", quote_identifier(text->arena, column->name));
    buf_str(text, type_info(column->type.id)->sql_name);
}

static bool has_named_results(const Routine *routine) { return routine->results.items[0].name; }

const char *routine_arguments(const Viewer *viewer, const Routine *routine, bool with_defaults) {
    Buf text = {.arena = viewer->arena};
    for (size_t i = 0; i < routine->params.len; i++) {
        const Column *param = &routine->params.items[i];
        bool repeats = routine->func && routine->func->variadic && i + 1 == routine->params.len;
        add_declaration(&text, repeats ? "VARIADIC " : "", param);
        const char *initial =
            with_defaults ? shown_sql(viewer, routine->function, &param->default_value) : NULL;
        if (initial) buf_printf(&text, " DEFAULT %s", initial);
    }
    for (size_t i = 0;
         has_named_results(routine) && !routine->returns_set && i < routine->results.len; i++)
        add_declaration(&text, "OUT ", &routine->results.items[i]);
    return buf_cstr(&text);
}

const char *routine_result_text(const Viewer *viewer, const Routine *routine) {
    const char *type = type_info(routine_result(routine))->sql_name;
    if (!routine->returns_set) return type;
    if (!has_named_results(routine)) return arena_printf(viewer->arena, "SETOF %s", type);
    Buf columns = {.arena = viewer->arena};
    for (size_t i = 0; i < routine->results.len; i++)
        add_declaration(&columns, "", &routine->results.items[i]);
    return arena_printf(viewer->arena, "TABLE(%s)", buf_cstr(&columns));
}

const char *routine_source(const Viewer *viewer, const Routine *routine) {
    const Object *function = routine->function;
    return function ? shown_sql(viewer, function, &function->body) : routine->name;
}

const char *routine_definition(const Viewer *viewer, const Routine *routine) {
    const char *body = routine->function ? routine_source(viewer, routine) : NULL;
    if (!body) return NULL;
    const char *tag = "$function";
    while (strstr(body, tag)) tag = arena_printf(viewer->arena, "%sx", tag);
    return arena_printf(
        viewer->arena,
        "CREATE OR REPLACE FUNCTION %s(%s)\n RETURNS %s\n LANGUAGE sql\n%sAS %s$%s%s$\n",
        viewer_full_name(viewer, routine->schema, routine->name),
        routine_arguments(viewer, routine, true), routine_result_text(viewer, routine),
        routine->function->strict ? " STRICT\n" : "", tag, body, tag);
}
