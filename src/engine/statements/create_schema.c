/* engine/statements/create_schema.c: CREATE SCHEMA. */
#include "engine/ddl.h"

bool ddl_check_schema_name(Command *command, const char *name, Error *err) {
    if (!strncmp(name, "pg_", 3)) {
        error_fill(err, SQLSTATE_RESERVED_NAME, "unacceptable schema name \"%s\"", name);
        error_detail(err, "The prefix \"pg_\" is reserved for system schemas.");
        return false;
    }
    if (!role_is_superuser(command->catalog, command->role))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied for database " DATABASE_NAME);
    return true;
}

static bool create_schema(Command *command, Error *err) {
    const AstName *name = &command->statement->name;
    if (name->schema) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR, "a schema's name cannot be qualified");
        return error_position(err, name->offset), false;
    }
    if (!ddl_check_schema_name(command, name->name, err)) return false;
    Object *schema;
    if (!ddl_create_in(command, OBJECT_SCHEMA, NO_OBJECT, name->name, &schema, err)) return false;
    if (schema) ddl_put(command, schema);
    return true;
}

const StatementClass create_schema_class = {"CREATE SCHEMA", ACCESS_DDL, .run = create_schema};
