/* engine/statements/drop.c: DROP, and what it takes along. An object goes silently with its parent,
 * and under CASCADE with its schema or anything that it depends on. A table is the exception: a
 * function or sequence takes only the defaults and checks that name it. What reads an index is
 * planned again without it. */
#include "engine/statements/function.h"
#include "engine/statements/replace.h"
#include "engine/statements/subsource.h"

typedef struct Casualty {
    const Object *object, *cause;
    bool only_expressions;
} Casualty;

typedef struct Dropping {
    Arena *arena;
    Catalog *catalog;
    IdList doomed;
    LIST(Casualty) cascaded; /* What needs CASCADE. */
} Dropping;

const char *drop_tag(ObjectKind kind) {
    switch (kind) {
    case OBJECT_SCHEMA: return "DROP SCHEMA";
    case OBJECT_TABLE: return "DROP TABLE";
    case OBJECT_SOURCE: return "DROP SOURCE";
    case OBJECT_SINK: return "DROP SINK";
    case OBJECT_VIEW: return "DROP VIEW";
    case OBJECT_MATERIALIZED_VIEW: return "DROP MATERIALIZED VIEW";
    case OBJECT_INDEX: return "DROP INDEX";
    case OBJECT_CONNECTION: return "DROP CONNECTION";
    case OBJECT_SECRET: return "DROP SECRET";
    case OBJECT_FUNCTION: return "DROP FUNCTION";
    case OBJECT_SEQUENCE: return "DROP SEQUENCE";
    default: return NULL;
    }
}

static void doom_dependants(Dropping *dropping, const Object *cause) {
    for (size_t i = 0; i < catalog_count(dropping->catalog); i++) {
        const Object *object = catalog_at(dropping->catalog, i);
        bool owned = object->parent == cause->id;
        bool contained = object->schema == cause->id && !object->parent;
        bool depends = id_list_has(&object->depends_on, cause->id);
        if (!(owned || contained || depends) || id_list_has(&dropping->doomed, object->id))
            continue;
        bool survives = object->kind == OBJECT_TABLE && !contained;
        if (!survives) list_push(dropping->arena, &dropping->doomed, object->id);
        if (!owned)
            list_push(dropping->arena, &dropping->cascaded, (Casualty){object, cause, survives});
    }
}

static void find_casualties(Dropping *dropping) {
    for (size_t i = 0; i < dropping->doomed.len; i++)
        doom_dependants(dropping, catalog_get(dropping->catalog, dropping->doomed.items[i]));
}

static bool names_any(const BoundSql *sql, const IdList *ids) {
    for (size_t i = 0; i < sql->names.len; i++)
        if (id_list_has(ids, sql->names.items[i].object)) return true;
    return false;
}

static void strip_expressions(Dropping *dropping, ObjectId id) {
    const IdList *doomed = &dropping->doomed;
    Object *table = object_clone(catalog_get(dropping->catalog, id));
    for (size_t i = 0; i < table->columns.len; i++)
        if (names_any(&table->columns.items[i].default_value, doomed))
            table->columns.items[i].default_value = (BoundSql){0};
    size_t checks = 0, dependencies = 0;
    for (size_t i = 0; i < table->checks.len; i++)
        if (!names_any(&table->checks.items[i].condition, doomed))
            table->checks.items[checks++] = table->checks.items[i];
    for (size_t i = 0; i < table->depends_on.len; i++)
        if (!id_list_has(doomed, table->depends_on.items[i]))
            table->depends_on.items[dependencies++] = table->depends_on.items[i];
    table->checks.len = checks;
    table->depends_on.len = dependencies;
    catalog_put(dropping->catalog, table);
}

/* Frees the objects that `cascaded` points to. */
static void remove_doomed(Dropping *dropping, ObjectId spared) {
    IdList stripped = {0};
    for (size_t i = 0; i < dropping->cascaded.len; i++)
        if (dropping->cascaded.items[i].only_expressions)
            id_list_add(dropping->arena, &stripped, dropping->cascaded.items[i].object->id);
    for (size_t i = 0; i < stripped.len; i++) strip_expressions(dropping, stripped.items[i]);
    for (size_t i = 0; i < dropping->doomed.len; i++)
        if (dropping->doomed.items[i] != spared)
            catalog_remove(dropping->catalog, dropping->doomed.items[i]);
}

void drop_schema_contents(Catalog *catalog, ObjectId schema) {
    Arena arena = {0};
    Dropping dropping = {&arena, catalog};
    list_push(&arena, &dropping.doomed, schema);
    find_casualties(&dropping);
    remove_doomed(&dropping, schema);
    arena_release(&arena);
}

void drop_schema_cascade(Catalog *catalog, ObjectId schema) {
    drop_schema_contents(catalog, schema);
    catalog_remove(catalog, schema);
}

static const char *describe_casualty(Command *command, const Casualty *casualty) {
    return arena_printf(command->arena, "%s%s",
                        casualty->only_expressions ? "a default or check of " : "",
                        ddl_describe(command, casualty->object));
}

static bool refuse_cascade(Command *command, const Dropping *dropping, size_t named, Error *err) {
    const Object *first = catalog_get(command->catalog, dropping->doomed.items[0]);
    if (named == 1)
        error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                   "cannot drop %s because other objects depend on it",
                   ddl_describe(command, first));
    else
        error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                   "cannot drop desired object(s) because other objects depend on them");
    Buf lines = {.arena = command->arena};
    for (size_t i = 0; i < dropping->cascaded.len; i++) {
        const Casualty *casualty = &dropping->cascaded.items[i];
        buf_printf(&lines, "%s%s depends on %s", i ? "\n" : "",
                   describe_casualty(command, casualty), ddl_describe(command, casualty->cause));
    }
    error_detail(err, "%s", buf_cstr(&lines));
    error_hint(err, "Use DROP ... CASCADE to drop the dependent objects too.");
    return false;
}

static void report_cascade(Command *command, const Dropping *dropping) {
    size_t count = dropping->cascaded.len;
    Buf lines = {.arena = command->arena};
    for (size_t i = 0; i < count; i++)
        buf_printf(&lines, "%sdrop cascades to %s", i ? "\n" : "",
                   describe_casualty(command, &dropping->cascaded.items[i]));
    if (count == 1) session_notice(command->session, "%s", buf_cstr(&lines));
    if (count <= 1) return;
    Error notice;
    error_fill(&notice, SQLSTATE_SUCCESSFUL_COMPLETION, "drop cascades to %zu other objects",
               count);
    error_detail(&notice, "%s", buf_cstr(&lines));
    session_report(command->session, "NOTICE", &notice);
}

static bool check_droppable(Command *command, const Object *object, Error *err) {
    const Object *schema = catalog_get(command->catalog, object->schema);
    bool owns_schema = schema && role_owns(command->catalog, command->role, schema);
    if (!owns_schema && !access_require_owner(command, object, err)) return false;
    if (!subsource_refuse(command, object, "drop", err)) return false;
    const Object *table = catalog_get(command->catalog, object->parent);
    for (size_t i = 0; table && i < table->columns.len; i++)
        if (table->columns.items[i].sequence == object->id)
            return error_set(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                             "cannot drop %s because column %s of %s requires it",
                             ddl_describe(command, object), table->columns.items[i].name,
                             ddl_describe(command, table));
    if (!object_option(object, INDEX_OPTION_CONSTRAINT))
        return ddl_check_reachable(command, object, err);
    return error_set(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                     "cannot drop %s because constraint %s on %s requires it",
                     ddl_describe(command, object), object->name, ddl_describe(command, table));
}

static bool find_targets(Command *command, ObjectKind kind, IdList *out, Error *err) {
    const Statement *statement = command->statement;
    for (size_t i = 0; i < statement->drop.targets.len; i++) {
        const DropTarget *target = &statement->drop.targets.items[i];
        const Object *object;
        if (kind == OBJECT_FUNCTION
                ? !function_lookup(command, target, statement->if_exists, &object, err)
                : !ddl_lookup(command, &target->name, kind, statement->if_exists, &object, err))
            return false;
        if (!object) continue;
        if (!check_droppable(command, object, err)) return false;
        id_list_add(command->arena, out, object->id);
    }
    return true;
}

/* Waits for the open transactions that hold the tables' locks. */
static bool lock_tables(Command *command, const IdList *doomed, Error *err) {
    for (size_t i = 0; i < doomed->len; i++) {
        const Object *object = catalog_get(command->catalog, doomed->items[i]);
        if (object->kind == OBJECT_INDEX && object->unique)
            object = catalog_get(command->catalog, object->parent);
        if (object->kind == OBJECT_TABLE && !command_lock(command, object, LOCK_EXCLUSIVE, err))
            return false;
    }
    return true;
}

static bool drop_under_readers(Command *command, Dropping *dropping, Error *err) {
    IdList readers = {0};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        for (size_t k = 0; k < dropping->doomed.len; k++)
            if (id_list_has(&object->depends_on, dropping->doomed.items[k]) &&
                !id_list_has(&dropping->doomed, object->id))
                id_list_add(command->arena, &readers, object->id);
    }
    if (!lock_tables(command, &dropping->doomed, err)) return false;
    remove_doomed(dropping, NO_OBJECT);
    return replace_plans(command, &readers, err);
}

static bool drop_run(Command *command, Error *err) {
    const Drop *drop = &command->statement->drop;
    ObjectKind kind = ddl_object_kind(drop->type);
    command->tag = drop_tag(kind);
    Dropping dropping = {command->arena, command->edit};
    if (!find_targets(command, kind, &dropping.doomed, err)) return false;
    if (kind == OBJECT_INDEX && !drop->cascade) return drop_under_readers(command, &dropping, err);
    size_t named = dropping.doomed.len;
    find_casualties(&dropping);
    if (dropping.cascaded.len && !drop->cascade)
        return refuse_cascade(command, &dropping, named, err);
    if (!lock_tables(command, &dropping.doomed, err)) return false;
    report_cascade(command, &dropping);
    remove_doomed(&dropping, NO_OBJECT);
    return true;
}

const StatementClass drop_class = {"DROP", ACCESS_DDL, .run = drop_run};
