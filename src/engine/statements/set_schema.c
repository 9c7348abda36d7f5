/* engine/statements/set_schema.c: ALTER ... SET SCHEMA. Indexes, owned sequences and subsources are
 * always in their parent's schema, so they move with it and never alone. */
#include "engine/statements/rename.h"
#include "engine/statements/respell.h"
#include "engine/statements/subsource.h"

static bool check_independent(Command *command, const Object *object, Error *err) {
    if (!subsource_refuse(command, object, "move", err)) return false;
    if (!object->parent) return true;
    const char *parent = ddl_describe(command, catalog_get(command->catalog, object->parent));
    if (object->kind == OBJECT_INDEX)
        error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot change schema of index \"%s\"",
                   object->name);
    else
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "cannot move an owned sequence into another schema");
    error_hint(err, "Change the schema of %s instead.", parent);
    return false;
}

static bool move(Command *command, const Object *old, const Object *schema, Error *err) {
    Object *object = ddl_edit(command, old);
    object->schema = schema->id;
    const ObjectOption *key = object_option(object, TABLE_OPTION_PRIMARY_KEY);
    if (!rename_check_is_free(command, object, err) ||
        (key && !ddl_check_name_is_free(command, schema->id, key->value, err))) {
        error_detail(err, "The name is taken in schema \"%s\".", schema->name);
        return false;
    }
    ddl_put(command, object);
    const Object *child;
    for (size_t i = 0; (child = catalog_child(command->catalog, old->id, i)); i++)
        if (!move(command, child, schema, err)) return false;
    return respell_all(command, &(Renaming){old, old->name, -1}, err);
}

bool set_schema(Command *command, const Object *old, const char *name, Error *err) {
    if (!check_independent(command, old, err)) return false;
    AstName target = {.schema = name, .name = old->name, .offset = -1};
    const Object *schema = ddl_target_schema(command, &target, false, err);
    if (!schema) return false;
    if (catalog_is_temporary(command->catalog, old) ||
        catalog_is_temporary(command->catalog, schema))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "cannot move objects into or out of temporary schemas");
    return schema->id == old->schema || move(command, old, schema, err);
}
