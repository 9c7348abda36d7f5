/* engine/system/restate.c: edits an object's first statement, so that its layout, its comments and
 * any clause that is not known here all stay. */
#include "engine/system/restate.h"

#include "engine/sql_edit.h"
#include "engine/sql_text.h"
#include "engine/system/definitions.h"
#include "parser/parser.h"
#include "sinks/sink.h"
#include "sources/options.h"

#include <ctype.h>

typedef struct Restating {
    const Viewer *viewer;
    Arena *arena;
    const Object *object;
    StatementList history; /* Its CREATE, and each ALTER since. */
    const Statement *create;
    PieceList pieces; /* Of the CREATE. */
    SqlEdits edits;
} Restating;

bool restate_is_public(const Object *schema) {
    return schema && schema->kind == OBJECT_SCHEMA && !strcmp(schema->name, "public");
}

const char *restate_name(const Viewer *viewer, const Object *object) {
    return !object->schema || restate_is_public(catalog_get(viewer->catalog, object->schema))
               ? quote_identifier(viewer->arena, object->name)
               : viewer_full_name(viewer, object->schema, object->name);
}

const char *restate_kind(Arena *arena, ObjectKind kind) {
    return sql_capitals(arena, object_kind_name(kind));
}

static const char *variable_for(const Viewer *viewer, const Object *object, const char *suffix) {
    char *name = arena_printf(viewer->arena, "%s%s", restate_name(viewer, object), suffix);
    for (char *c = name; *c; c++) *c = isalnum((uint8_t)*c) ? (char)toupper((uint8_t)*c) : '_';
    return name;
}

static const char *restate_role(const Viewer *viewer, const Object *object) {
    const Role *role = &object->role;
    Buf sql = {.arena = viewer->arena};
    buf_printf(&sql, "CREATE ROLE %s%s%s%s", restate_name(viewer, object),
               role->login ? " LOGIN" : "", role->superuser ? " SUPERUSER" : "",
               role->inherit ? "" : " NOINHERIT");
    if (role->verifier)
        buf_printf(&sql, " PASSWORD :'%s'", variable_for(viewer, object, "_password"));
    return buf_cstr(&sql);
}

static const char *restate_index(const Restating *r) {
    IndexInfo index;
    if (!index_of(r->viewer, r->object, &index)) return NULL;
    const char *name = quote_identifier(r->arena, index.name);
    const char *relation = restate_name(r->viewer, index.relation);
    if (r->create->index.is_default)
        return arena_printf(r->arena, "CREATE DEFAULT INDEX %s ON %s", name, relation);
    return arena_printf(r->arena, "CREATE %sINDEX %s ON %s (%s)%s",
                        r->object->unique ? "UNIQUE " : "", name, relation,
                        index_key_text(r->arena, &index),
                        index_equates_nulls(&index) ? " NULLS NOT DISTINCT" : "");
}

static TextRange name_range(const Restating *r, int offset) {
    return parse_name_at(r->arena, r->object->create_sql, offset).range;
}

static const char *copy(const Restating *r, TextRange range) {
    return text_range_copy(r->arena, r->object->create_sql, range);
}

static bool has_renaming(const Restating *r) {
    for (size_t i = 1; i < r->history.len; i++)
        if (r->history.items[i]->kind == STATEMENT_RENAME) return true;
    return false;
}

static void edit_head(Restating *r) {
    const Object *object = r->object;
    const char *columns = "";
    size_t next = piece_after_name(&r->pieces, piece_at(&r->pieces, r->create->name.offset));
    if (object->kind != OBJECT_SOURCE && object_is_relation(object) && has_renaming(r)) {
        columns = sql_column_list(r->arena, object, object->columns.len);
        if (piece_is(&r->pieces, next, "(")) next = piece_closing(&r->pieces, next) + 1;
    }
    sql_replace(&r->edits, (TextRange){0, r->pieces.items[next - 1].range.end},
                arena_printf(r->arena, "CREATE %s %s%s%s", restate_kind(r->arena, object->kind),
                             restate_name(r->viewer, object), *columns ? " " : "", columns));
}

/* They may have been found on another search path. */
static void qualify_connections_and_secrets(Restating *r) {
    const IdList *used = &r->object->depends_on;
    for (size_t at = piece_at(&r->pieces, r->create->name.offset) + 1; at < r->pieces.len; at++) {
        ObjectKind kind =
            piece_is(&r->pieces, at - 1, "secret") ? OBJECT_SECRET : OBJECT_CONNECTION;
        if (!piece_is(&r->pieces, at - 1, object_kind_name(kind)) ||
            !piece_is_name(&r->pieces, at) || piece_is(&r->pieces, at + 1, "."))
            continue;
        const Piece *piece = &r->pieces.items[at];
        const Object *meant = NULL;
        for (size_t i = 0; i < used->len; i++) {
            const Object *other = catalog_get(r->viewer->catalog, used->items[i]);
            if (other && other->kind == kind && !strcmp(other->name, piece->text) &&
                (!meant || viewer_finds(r->viewer, other)))
                meant = other;
        }
        if (meant) sql_replace(&r->edits, piece->range, restate_name(r->viewer, meant));
    }
}

/* The WITH list ends at or before `end`, which is where a new one goes. */
static void edit_options(Restating *r, int end) {
    if (r->history.len == 1) return;
    size_t open = pieces_with_list(&r->pieces, end);
    TextRange range = {end, end};
    if (open)
        range = (TextRange){r->pieces.items[open - 2].range.end,
                            r->pieces.items[piece_closing(&r->pieces, open)].range.end};
    sql_replace(&r->edits, range, restate_options(r->arena, r->object, &r->history, end));
}

static void edit_view(Restating *r) {
    TextRange query = r->create->view.query_range;
    size_t as = piece_at(&r->pieces, query.start) - 1;
    edit_options(r, r->pieces.items[as - 1].range.end);
    sql_replace(&r->edits, query, shown_sql(r->viewer, r->object, &r->object->body));
}

static void add_table(const Restating *r, const Object *subsource, Buf *list) {
    const char *table = object_option(subsource, SUBSOURCE_TABLE)->value, *dot = strchr(table, '.');
    buf_str(list, list->len ? ", " : "FOR TABLES (");
    if (dot) {
        const char *schema = arena_str(r->arena, bytes_of(table, (size_t)(dot - table)));
        buf_printf(list, "%s.", quote_identifier(r->arena, schema));
        table = dot + 1;
    }
    buf_str(list, quote_identifier(r->arena, table));
    if (strcmp(table, subsource->name) != 0)
        buf_printf(list, " AS %s", quote_identifier(r->arena, subsource->name));
}

static void edit_renamed_tables(Restating *r) {
    Buf list = {.arena = r->arena};
    const Object *child;
    for (size_t i = 0; (child = catalog_child(r->viewer->catalog, r->object->id, i)); i++)
        if (object_is_subsource(child)) add_table(r, child, &list);
    const SourceTables *tables = &r->create->source.tables;
    if (!list.len || !(tables->all || tables->named.len)) return;
    size_t third = piece_at(&r->pieces, tables->offset) + 2;
    size_t last = tables->all ? third : piece_closing(&r->pieces, third);
    buf_byte(&list, ')');
    sql_replace(&r->edits, (TextRange){tables->offset, r->pieces.items[last].range.end},
                buf_cstr(&list));
}

static bool names_others_than_public(const Restating *r) {
    for (size_t i = 0; i < r->object->body.names.len; i++) {
        const NameBinding *binding = &r->object->body.names.items[i];
        const Object *named = catalog_get(r->viewer->catalog, binding->object);
        if (named && !viewer_finds(r->viewer, named) &&
            parse_name_at(r->arena, r->object->body.text, binding->offset).parts.len == 1)
            return true;
    }
    return false;
}

/* An added column stays a statement of its own, since it follows those of INCLUDE. */
static const char *edited_statements(Restating *r) {
    Buf sql = {.arena = r->arena};
    buf_str(&sql, sql_apply(&r->edits, &(BoundSql){copy(r, r->create->range)}).text);
    for (size_t i = 1; i < r->history.len; i++) {
        const Statement *alter = r->history.items[i];
        if (alter->kind == STATEMENT_ADD_SOURCE_COLUMN)
            buf_printf(&sql, ";\nALTER SOURCE %s ADD COLUMN %s", restate_name(r->viewer, r->object),
                       copy(r, (TextRange){alter->table.columns.items->offset, alter->range.end}));
    }
    return buf_cstr(&sql);
}

static const char *restate_history(Restating *r) {
    const Object *object = r->object;
    if (object->kind == OBJECT_TABLE) return restate_table(r->viewer, object, &r->history);
    if (object->kind == OBJECT_INDEX) return restate_index(r);
    if (object->kind == OBJECT_FUNCTION && names_others_than_public(r)) {
        Routine routine = routine_of(object);
        const char *sql = routine_definition(r->viewer, &routine);
        if (!sql) return NULL;
        sql = strstr(sql, "FUNCTION"); /* Without OR REPLACE, or the newline at its end. */
        return arena_printf(r->arena, "CREATE %.*s", (int)strlen(sql) - 1, sql);
    }
    edit_head(r);
    if (object->kind == OBJECT_VIEW || object->kind == OBJECT_MATERIALIZED_VIEW) {
        edit_view(r);
    } else {
        qualify_connections_and_secrets(r);
        edit_options(r, r->create->range.end);
    }
    if (object->kind == OBJECT_SOURCE && has_renaming(r)) edit_renamed_tables(r);
    if (object->kind == OBJECT_SINK) {
        ObjectId relation = object_option(object, SINK_RELATION)->object;
        sql_replace(&r->edits, name_range(r, r->create->sink.relation.offset),
                    restate_name(r->viewer, catalog_get(r->viewer->catalog, relation)));
    }
    return edited_statements(r);
}

const char *restate_object(const Viewer *viewer, const Object *object) {
    Arena *arena = viewer->arena;
    if (object->id == SUPERUSER_ID || restate_is_public(object)) return NULL;
    if (object->kind == OBJECT_SCHEMA)
        return arena_printf(arena, "CREATE SCHEMA %s", restate_name(viewer, object));
    if (object->kind == OBJECT_ROLE) return restate_role(viewer, object);
    if (object->kind == OBJECT_SECRET)
        return arena_printf(arena, "CREATE SECRET %s AS :'%s'", restate_name(viewer, object),
                            variable_for(viewer, object, ""));
    Restating r = {viewer, arena, object, .edits = {arena}};
    Error unused;
    if (!object->create_sql || !parse_statements(arena, object->create_sql, &r.history, &unused))
        return object->create_sql;
    r.create = r.history.items[0];
    r.pieces = pieces_of(arena, object->create_sql, r.create->range);
    return restate_history(&r);
}
