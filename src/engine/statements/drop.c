/* engine/statements/drop.c: DROP. What reads a dropped index is planned again without it. */
#include "catalog/cascade.h"
#include "engine/statements/function.h"
#include "engine/statements/replace.h"
#include "engine/statements/subsource.h"

static const char *describe_casualty(Command *command, const Casualty *casualty) {
    return arena_printf(command->arena, "%s%s",
                        casualty->only_expressions ? "a default or check of " : "",
                        ddl_describe(command, casualty->object));
}

static bool refuse_cascade(Command *command, const Cascade *cascade, size_t named, Error *err) {
    const Object *first = catalog_get(command->catalog, cascade->doomed.items[0]);
    if (named == 1)
        error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                   "cannot drop %s because other objects depend on it",
                   ddl_describe(command, first));
    else
        error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                   "cannot drop desired object(s) because other objects depend on them");
    Buf lines = {.arena = command->arena};
    for (size_t i = 0; i < cascade->casualties.len; i++) {
        const Casualty *casualty = &cascade->casualties.items[i];
        buf_printf(&lines, "%s%s depends on %s", i ? "\n" : "",
                   describe_casualty(command, casualty), ddl_describe(command, casualty->cause));
    }
    error_detail(err, "%s", buf_cstr(&lines));
    error_hint(err, "Use DROP ... CASCADE to drop the dependent objects too.");
    return false;
}

static void report_cascade(Command *command, const Cascade *cascade) {
    size_t count = cascade->casualties.len;
    Buf lines = {.arena = command->arena};
    for (size_t i = 0; i < count; i++)
        buf_printf(&lines, "%sdrop cascades to %s", i ? "\n" : "",
                   describe_casualty(command, &cascade->casualties.items[i]));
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

static bool drop_under_readers(Command *command, Cascade *cascade, Error *err) {
    IdList readers = {0};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        for (size_t k = 0; k < cascade->doomed.len; k++)
            if (id_list_has(&object->depends_on, cascade->doomed.items[k]) &&
                !id_list_has(&cascade->doomed, object->id))
                id_list_add(command->arena, &readers, object->id);
    }
    if (!lock_tables(command, &cascade->doomed, err)) return false;
    cascade_apply(cascade);
    return replace_plans(command, &readers, err);
}

static bool drop_run(Command *command, Error *err) {
    const Drop *drop = &command->statement->drop;
    ObjectKind kind = ddl_object_kind(drop->type);
    command->tag = ddl_tag(command->arena, "DROP", kind);
    Cascade cascade = {command->arena, command->edit};
    if (!find_targets(command, kind, &cascade.doomed, err)) return false;
    if (kind == OBJECT_INDEX && !drop->cascade) return drop_under_readers(command, &cascade, err);
    size_t named = cascade.doomed.len;
    cascade_extend(&cascade);
    if (cascade.casualties.len && !drop->cascade)
        return refuse_cascade(command, &cascade, named, err);
    if (!lock_tables(command, &cascade.doomed, err)) return false;
    report_cascade(command, &cascade);
    cascade_apply(&cascade);
    return true;
}

const StatementClass drop_class = {"DROP", ACCESS_DDL, .run = drop_run};
