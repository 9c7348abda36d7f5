#include "engine/statements/target.h"

#include "engine/statements/function.h"

bool target_is_of_kind(const Object *object, ObjectKind kind) {
    return kind == OBJECT_TABLE ? object_is_relation(object) : object->kind == kind;
}

bool target_lookup(Command *command, ObjectKind kind, const DropTarget *target, const Object **out,
                   Error *err) {
    const AstName *name = &target->name;
    bool missing_ok = command->statement->if_exists;
    if (kind == OBJECT_FUNCTION) return function_lookup(command, target, missing_ok, out, err);
    const Object *found =
        catalog_resolve(command->catalog, &command->search_path, name->schema, name->name);
    return ddl_lookup(command, name, found && target_is_of_kind(found, kind) ? found->kind : kind,
                      missing_ok, out, err);
}

bool target_check_changeable(Command *command, const Object *object, Error *err) {
    if (object->id < FIRST_USER_ID && object->id != PUBLIC_SCHEMA_ID)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: \"%s\" is a system catalog", object->name);
    if (object->kind == OBJECT_SCHEMA && catalog_is_temporary(command->catalog, object))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot alter a temporary schema");
    return ddl_check_alterable(command, object, err);
}
