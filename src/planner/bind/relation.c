/* planner/bind/relation.c: finds relations by name, and scans or inlines them. */
#include "catalog/time_options.h"
#include "parser/parser.h"
#include "planner/bind/bind.h"
#include "planner/recomputable.h"
#include "values/timezone.h"

#include <strings.h>

static const char *current_database(const Planner *planner) {
    const SessionCalls *calls = planner->env ? planner->env->calls : NULL;
    const char *name =
        calls ? calls->setting(calls->session, "current_database", planner->arena) : NULL;
    return name ? name : "freshet";
}

bool bind_check_database(Binder *b, const AstName *name) {
    if (!name->database || b->text->stored) return true;
    if (!strcmp(name->database, current_database(b->planner))) return true;
    return FAIL(b, name->offset, FEATURE_NOT_SUPPORTED,
                "cross-database references are not implemented: \"%s.%s.%s\"", name->database,
                name->schema, name->name);
}

/* `width` is how many of its columns the SQL can see. */
const Object *bind_find_relation(Binder *b, const AstName *name, size_t *width) {
    const Planner *planner = b->planner;
    if (!bind_check_database(b, name)) return NULL;
    const NameBinding *stored = b->text->stored ? bind_stored_name(b, name->offset) : NULL;
    const Object *object =
        stored ? catalog_get(planner->catalog, stored->object)
               : catalog_resolve(planner->catalog, planner->search_path, name->schema, name->name);
    const Object *schema =
        name->schema && !stored
            ? catalog_find_schema(planner->catalog, planner->search_path, name->schema)
            : NULL;
    if ((object || schema) && !bind_require_schema(b, object ? object->schema : schema->id))
        return NULL;
    if (!object) {
        bind_missing_relation(b, name);
        return NULL;
    }
    if (!object_is_relation(object))
        return FAIL(b, name->offset, WRONG_OBJECT_TYPE, "\"%s\" is %s %s", object->name,
                    object->kind == OBJECT_INDEX ? "an" : "a", object_kind_name(object->kind));
    *width = stored ? MIN((size_t)stored->columns, object->columns.len) : object->columns.len;
    bind_note_object(b, object, name->offset);
    return object;
}

static BoundQuery scan(Binder *b, const Object *object) {
    BoundQuery query = {rel_new(&b->space, REL_SCAN, NULL, NULL)};
    query.rel->object = object;
    for (size_t i = 0; i < object->columns.len; i++) {
        const Column *column = &object->columns.items[i];
        int id = bind_new_column(b, column->type, column->name);
        list_push(b->arena, &query.rel->defines, id);
        list_push(b->arena, &query.outputs, (Output){column->name, bind_ref(b, id)});
    }
    return query;
}

static void label_columns(Binder *b, const Object *object, size_t width, BoundQuery *query) {
    query->outputs.len = width;
    for (size_t i = 0; i < width; i++) {
        Output *output = &query->outputs.items[i];
        output->name = object->columns.items[i].name;
        bind_info(b, output->expr->index)->relation = object->id;
        bind_info(b, output->expr->index)->number = (int)i + 1;
    }
}

/* Whether `stored` has the rows that its query gives in the planner's time zone. */
static bool agrees_on_zone(const Binder *b, const Object *stored) {
    const TimeZone *session = b->planner->env ? b->planner->env->style.zone : NULL;
    if (!stored->zoned) return true;
    if (stored->time_zone) return session && !strcasecmp(timezone_name(session), stored->time_zone);
    return !session || (timezone_is_fixed(session) && !timezone_at(session, 0).offset);
}

bool bind_view_body(Binder *b, const Object *view, int offset, BoundQuery *out) {
    for (const SqlText *text = b->text; text; text = text->parent)
        if (text->object && text->object->id == view->id)
            return FAIL(b, -1, INVALID_OBJECT_DEFINITION,
                        "infinite recursion detected in rules for relation \"%s\"", view->name);
    const AstQuery *ast = parse_query(b->arena, view->body.text, b->err);
    if (!ast) return bind_failed(b, offset);
    Surroundings outer = bind_enter_text(b, view, &view->body, offset);
    IntList columns;
    b->repeatable |= view->kind == OBJECT_MATERIALIZED_VIEW;
    bool ok = bind_query(b, ast, out) && bind_settle(b, out, NULL, &columns);
    bind_leave_text(b, outer);
    if (!ok) return false;
    if (columns.len != view->columns.len)
        return FAIL(b, offset, INVALID_OBJECT_DEFINITION,
                    "the query of view \"%s\" no longer gives its columns", view->name);
    label_columns(b, view, columns.len, out);
    return true;
}

static bool is_stale(const Binder *b, const Object *object) {
    const PlanData *data = &b->planner->data;
    return !bind_is_maintained(b) && data->is_stale && data->is_stale(data->context, object->id);
}

/* A scan of a stale view computes all of it. Inlining computes only what the query needs, but
 * under the query's own rules for errors and time. */
static bool is_better_inlined(const Binder *b, const Object *view) {
    return !view->skip_errors && agrees_on_zone(b, view) && is_stale(b, view) &&
           !object_option(view, OPTION_EMIT_ON_CLOSE) &&
           view_is_recomputable(b->planner->catalog, view);
}

/* The object whose rows stand for the relation's, or NULL if they have to be computed. */
static const Object *stored_rows(const Binder *b, const Object *relation) {
    if (!bind_makes_plan(b)) return relation;
    if (relation->kind == OBJECT_MATERIALIZED_VIEW)
        return is_better_inlined(b, relation) ? NULL : relation;
    if (relation->kind != OBJECT_VIEW) return relation;
    if (b->planner->data.is_past) return NULL;
    const Catalog *catalog = b->planner->catalog;
    const Object *index;
    for (size_t i = 0; (index = catalog_child(catalog, relation->id, i)); i++) {
        if (index->kind == OBJECT_INDEX && index->stored &&
            index->columns.len == relation->columns.len && !is_stale(b, index) &&
            agrees_on_zone(b, index))
            return index;
    }
    return NULL;
}

static bool refuse_parent(Binder *b, const Object *source, int offset) {
    const Catalog *catalog = b->planner->catalog;
    Buf hint = {.arena = b->arena};
    const Object *table;
    for (size_t i = 0; (table = catalog_child(catalog, source->id, i)); i++) {
        if (object_is_subsource(table))
            buf_printf(&hint, "%s%s", hint.len ? ", " : "Read its tables: ", table->name);
    }
    buf_byte(&hint, '.');
    return FAIL_HINT(b, offset, WRONG_OBJECT_TYPE, buf_cstr(&hint),
                     "source \"%s\" has no rows of its own", source->name);
}

bool bind_relation(Binder *b, const Object *object, size_t width, int offset, BoundQuery *out) {
    if (object->kind == OBJECT_SYSTEM && !object->stored && b->use == PLAN_USE_MAINTAINED)
        return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED, "Query it directly, or in a plain view.",
                         "cannot maintain a view over the system relation \"%s\"", object->name);
    bool locks = b->locking && object->kind == OBJECT_TABLE;
    if (!bind_require(b, object, PRIVILEGE_SELECT | (locks ? PRIVILEGE_UPDATE : 0))) return false;
    if (object_has_subsources(object)) return refuse_parent(b, object, offset);
    b->reads_relations = true;
    b->reads_information_schema |= object->schema == INFORMATION_SCHEMA_ID;
    if (locks) id_list_add(b->arena, &b->locks, object->id);
    const Object *stored = stored_rows(b, object);
    b->zoned |= stored && stored != object && stored->zoned;
    if (stored)
        *out = scan(b, stored);
    else if (bind_view_body(b, object, offset, out))
        bind_shield_view(b, object, out);
    else
        return false;
    label_columns(b, object, width, out);
    return true;
}

Item *bind_scan(Binder *b, const Object *table, const char *alias, Rel **rel) {
    BoundQuery query = scan(b, table);
    label_columns(b, table, table->columns.len, &query);
    Item *item = bind_query_item(b, alias ? alias : table->name, &query);
    item->object = table;
    item->aliased = alias;
    list_push(b->arena, &b->level->scope, item);
    *rel = query.rel;
    return item;
}
