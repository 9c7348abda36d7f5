#include "engine/statements/subsource.h"

#include "sources/options.h"

Object *subsource_new(Command *command, const Object *source, const char *name, const char *table,
                      Error *err) {
    bool is_free = strcmp(name, source->name) != 0
                       ? ddl_check_name_is_free(command, source->schema, name, err)
                       : error_set(err, SQLSTATE_DUPLICATE_TABLE,
                                   "the source and one of its tables are both called \"%s\"", name);
    if (!is_free) {
        error_hint(err, "Name the tables with FOR TABLES (table AS name), or use another schema.");
        return NULL;
    }
    Object *subsource = ddl_new(command, OBJECT_SOURCE, source->schema, name);
    subsource->parent = source->id;
    subsource->stored = true;
    object_add_option(subsource, SOURCE_CONNECTOR, "subsource", NO_OBJECT);
    object_add_option(subsource, SUBSOURCE_TABLE, table, NO_OBJECT);
    return subsource;
}

bool subsource_refuse(Command *command, const Object *object, const char *action, Error *err) {
    if (!object_is_subsource(object)) return true;
    const char *source = ddl_describe(command, catalog_get(command->catalog, object->parent));
    error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot %s \"%s\", which is a table of %s", action,
               object->name, source);
    error_hint(err, "Name %s instead.", source);
    return false;
}
