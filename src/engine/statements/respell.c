/* A query that reads a renamed relation gets an alias with the old names, as in
 * `FROM public.new AS old (a, b)`. So nothing else in it changes its meaning, not even USING, or
 * the keys that to_json gives a whole row. */
#include "engine/statements/connection_sql.h"
#include "engine/statements/respell_state.h"
#include "sinks/sink.h"

const char *respell_full_name(const Respelling *r, ObjectId id) {
    const Object *object = catalog_get(r->viewer.catalog, id);
    return viewer_full_name(&r->viewer, object->schema, object->name);
}

static bool is_bound(const BoundSql *sql, int offset) {
    for (size_t i = 0; i < sql->names.len; i++)
        if (sql->names.items[i].offset == offset) return true;
    return false;
}

/* Where `schema` is in a dotted name that has at least `after` parts after it; or -1. */
static int schema_part(const WrittenName *name, const char *schema, size_t after) {
    const StringList *parts = &name->parts;
    size_t at = parts->len > after + 1 && same(parts->items[0], DATABASE_NAME) &&
                same(parts->items[1], schema);
    return parts->len > at + after && same(parts->items[at], schema) ? (int)at : -1;
}

/* The text from its start up to the part at `position`. */
static TextRange before_part(const WrittenName *name, int position) {
    return (TextRange){name->range.start, name->starts.items[position]};
}

/* In `sql` with bindings, any other name with one part after the schema's is a table and column. */
static void edit_schema(const Respelling *r, const BoundSql *sql, bool has_bindings,
                        SqlEdits *edits) {
    WrittenNameList names = parse_dotted_names(r->arena, sql->text);
    for (size_t i = 0; i < names.len; i++) {
        const WrittenName *name = &names.items[i];
        bool is_object = !has_bindings || is_bound(sql, name->range.start);
        int at = schema_part(name, r->old->name, is_object ? 1 : 2);
        if (at < 0) continue;
        const char *next = name->parts.items[at + 1];
        if (catalog_find(r->viewer.catalog, r->old->id, next) ||
            catalog_find_function(r->viewer.catalog, r->old->id, next, 0))
            sql_replace(edits, before_part(name, at + 1),
                        arena_printf(r->arena, "%s.", quote_identifier(r->arena, r->name)));
    }
}

/* An alias cannot be reached through a schema, so `public.t.a` becomes `t.a`. */
static void drop_column_schemas(const Respelling *r, const BoundSql *sql, SqlEdits *edits) {
    WrittenNameList names = parse_dotted_names(r->arena, sql->text);
    for (size_t i = 0; i < names.len; i++) {
        const WrittenName *name = &names.items[i];
        int at = schema_part(name, viewer_schema_name(&r->viewer, r->old), 2);
        if (at >= 0 && !is_bound(sql, name->range.start) &&
            same(name->parts.items[at + 1], r->old->name))
            sql_replace(edits, before_part(name, at + 1), "");
    }
}

static void keep_old_names(const Respelling *r, const RelationUse *use, const NameBinding *binding,
                           SqlEdits *edits) {
    Buf text = {.arena = r->arena};
    const StringList *given = &use->from->column_aliases;
    bool lists = r->column >= (int)given->len && r->column < binding->columns;
    if (!use->from->alias && (lists || (r->column < 0 && !r->moved)))
        buf_printf(&text, " AS %s", quote_identifier(r->arena, use->from->relation.name));
    for (int c = (int)given->len; lists && c <= r->column; c++)
        buf_printf(&text, "%s%s%s", c ? ", " : " (",
                   quote_identifier(r->arena, r->old->columns.items[c].name),
                   c == r->column ? ")" : "");
    if (text.len)
        sql_replace(edits, (TextRange){use->end - (lists && given->len), use->end},
                    buf_cstr(&text));
}

static bool needs_alias_first(const Respelling *r, const Object *user, Error *err) {
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cannot rename this while %s reads it without an alias",
               ddl_describe(r->command, user));
    error_hint(err, "Replace its query with one that has FROM %s AS name.",
               quote_identifier(r->arena, r->old->name));
    return false;
}

/* Whether it also reads a relation of the same name from another schema, without an alias. */
static bool has_namesake(const RelationUseList *uses, const RelationUse *use, const BoundSql *sql,
                         ObjectId id) {
    for (size_t n = 0; !use->from->alias && n < sql->names.len; n++) {
        const RelationUse *other = relation_use_at(uses, sql->names.items[n].offset);
        if (other && sql->names.items[n].object != id && !other->from->alias &&
            same(other->from->relation.name, use->from->relation.name))
            return true;
    }
    return false;
}

static bool edit_query(const Respelling *r, const Object *user, SqlEdits *edits, Error *err) {
    const BoundSql *sql = &user->body;
    RelationUseList uses = parse_relation_uses(r->arena, sql->text);
    for (size_t i = 0; i < sql->names.len; i++) {
        const NameBinding *binding = &sql->names.items[i];
        if (binding->object != r->old->id) continue;
        const RelationUse *use = relation_use_at(&uses, binding->offset); /* NULL for TABLE t. */
        if (use ? has_namesake(&uses, use, sql, r->old->id) : r->column >= 0)
            return needs_alias_first(r, user, err);
        if (use) keep_old_names(r, use, binding, edits);
        if (r->column < 0)
            sql_replace(edits, parse_name_at(r->arena, sql->text, binding->offset).range,
                        respell_full_name(r, r->old->id));
    }
    if (edits->list.len) drop_column_schemas(r, sql, edits);
    return true;
}

/* A check names only its own table's columns, so it can name them bare. */
static void edit_check(const Respelling *r, const char *text, Ast *condition, int column,
                       SqlEdits *edits) {
    AstList uses = {0};
    ast_find_columns(r->arena, condition, &uses);
    for (size_t i = 0; i < uses.len; i++) {
        const char *name = ast_column_name(uses.items[i]);
        bool renamed = column >= 0 && same(name, r->old->columns.items[column].name);
        if (renamed || uses.items[i]->names.len > 1)
            sql_replace(edits, parse_name_at(r->arena, text, uses.items[i]->offset).range,
                        quote_identifier(r->arena, renamed ? r->name : name));
    }
}

static void apply(Respelling *r, Object *object, const SqlEdits *edits, BoundSql *sql) {
    if (!edits->list.len) return;
    BoundSql edited = sql_apply(edits, sql);
    *sql = object_copy_sql(object, &edited);
    r->changed = true;
}

static void respell_expression(Respelling *r, Object *object, BoundSql *sql, bool is_check) {
    SqlEdits edits = {r->arena};
    Error unused;
    if (sql->text && r->old->kind == OBJECT_SCHEMA)
        edit_schema(r, sql, true, &edits);
    else if (is_check && object->id == r->old->id)
        edit_check(r, sql->text, parse_expression(r->arena, sql->text, &unused), r->column, &edits);
    respell_calls(r, sql, &edits);
    apply(r, object, &edits, sql);
}

static bool respell_definition(Respelling *r, Object *object, Error *err) {
    for (size_t i = 0; i < object->checks.len; i++)
        respell_expression(r, object, &object->checks.items[i].condition, true);
    for (size_t i = 0; i < object->columns.len; i++)
        respell_expression(r, object, &object->columns.items[i].default_value, false);
    if (!object->body.text) return true;
    SqlEdits edits = {r->arena};
    if (r->old->kind == OBJECT_SCHEMA) edit_schema(r, &object->body, true, &edits);
    if (object_is_relation(r->old) && !edit_query(r, object, &edits, err)) return false;
    if (r->old->kind == OBJECT_FUNCTION && !respell_keep_call_names(r, object, &edits, err))
        return false;
    respell_calls(r, &object->body, &edits);
    apply(r, object, &edits, &object->body);
    return true;
}

static void edit_checks(const Respelling *r, const char *text, const TableDef *table,
                        SqlEdits *edits) {
    for (size_t i = 0; i < table->constraints.len; i++)
        edit_check(r, text, table->constraints.items[i].check.expr, -1, edits);
}

static void edit_own_name(const Respelling *r, const Object *object, const Statement *statement,
                          SqlEdits *edits) {
    WrittenName name = parse_name_at(r->arena, object->create_sql, statement->name.offset);
    bool names_a_child = statement->kind == STATEMENT_RENAME && !statement->rename.column;
    if (r->moved)
        sql_replace(edits, name.range,
                    viewer_full_name(&r->viewer, object->schema, statement->name.name));
    else if (!names_a_child)
        sql_replace(edits, (TextRange){name.starts.items[name.parts.len - 1], name.range.end},
                    quote_identifier(r->arena, r->name));
}

/* One of the statements that SHOW CREATE gives. A column's renaming is itself added to them. */
static void edit_statement(const Respelling *r, const Object *object, const Statement *statement,
                           SqlEdits *edits) {
    const char *text = object->create_sql;
    if (statement->kind == STATEMENT_CREATE_VIEW ||
        statement->kind == STATEMENT_CREATE_MATERIALIZED_VIEW)
        sql_replace(edits, statement->view.query_range, object->body.text);
    if (statement->kind == STATEMENT_CREATE_SINK && r->column < 0 &&
        object_option(object, SINK_RELATION)->object == r->old->id)
        sql_replace(edits, parse_name_at(r->arena, text, statement->sink.relation.offset).range,
                    respell_full_name(r, r->old->id));
    if (r->old->kind == OBJECT_CONNECTION || r->old->kind == OBJECT_SECRET)
        respell_connections(r, object, statement, edits);
    respell_table_calls(r, statement, text, edits);
    if (object->id != r->old->id || r->column >= 0) return;
    edit_own_name(r, object, statement, edits);
    if (statement->kind == STATEMENT_CREATE_TABLE) edit_checks(r, text, &statement->table, edits);
    for (size_t i = 0; statement->kind == STATEMENT_ALTER_TABLE && i < statement->changes.len; i++)
        edit_checks(r, text, &statement->changes.items[i].added, edits);
}

static const char *respelled_statements(const Respelling *r, Object *object) {
    SqlEdits edits = {r->arena};
    BoundSql sql = {object->create_sql};
    if (r->old->kind == OBJECT_SCHEMA) edit_schema(r, &sql, false, &edits);
    sql.text = object->create_sql = sql_apply(&edits, &sql).text;
    edits = (SqlEdits){r->arena};
    StatementList statements;
    Error unused;
    if (!parse_statements(r->arena, sql.text, &statements, &unused)) return sql.text;
    for (size_t i = 0; i < statements.len; i++)
        edit_statement(r, object, statements.items[i], &edits);
    return sql_apply(&edits, &sql).text;
}

static void respell_create_sql(Respelling *r, Object *object) {
    const char *before = object->create_sql, *text;
    IndexInfo index;
    if (object->kind == OBJECT_FUNCTION && (r->changed || object->id == r->old->id)) {
        Routine routine = routine_of(object);
        text = routine_definition(&r->viewer, &routine);
    } else if (object->kind == OBJECT_CONNECTION && r->old->kind == OBJECT_SECRET) {
        text = connection_sql(r->viewer.catalog, object, r->arena);
    } else if (object->kind == OBJECT_INDEX &&
               (object->id == r->old->id || object->parent == r->old->id) &&
               index_of(&r->viewer, object, &index)) {
        text = index_definition(&r->viewer, &index, false);
    } else {
        text = respelled_statements(r, object);
    }
    r->changed |= !same(text, before);
    object->create_sql = arena_strdup(&object->arena, text);
}

static bool may_name(const Object *object, const Object *named) {
    return object->id == named->id || named->kind == OBJECT_SCHEMA ||
           id_list_has(&object->depends_on, named->id);
}

bool respell_all(Command *command, const Renaming *renaming, Error *err) {
    Viewer viewer = {command->session, command->catalog, {0}, SUPERUSER_ID, command->arena};
    Respelling r = {command,       command->arena, viewer,
                    renaming->old, renaming->name, renaming->column};
    r.moved = catalog_get(command->catalog, r.old->id)->schema != r.old->schema;
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *old = catalog_at(command->catalog, i);
        if (!old->create_sql || !may_name(old, r.old)) continue;
        Object *object = ddl_edit(command, old);
        r.changed = false;
        r.calls.len = 0;
        if (!respell_definition(&r, object, err)) return false;
        respell_create_sql(&r, object);
        if (r.changed) ddl_put(command, object);
    }
    return true;
}
