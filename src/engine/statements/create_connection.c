/* engine/statements/create_connection.c: CREATE CONNECTION and ALTER CONNECTION. */
#include "connections/kafka.h"
#include "engine/statements/connection_sql.h"
#include "engine/statements/connection_types.h"

static bool set_validate(Command *command, Object *connection, const char *name,
                         const OptionValue *value, Error *err) {
    bool validate;
    if (!option_bool(name, value, &validate, err)) return false;
    if (!validate) object_add_option(connection, CONNECTION_OPTION_UNVALIDATED, "true", NO_OBJECT);
    return true;
}

static const OptionRule with_rules[] = {{"validate", set_validate}};

static bool finish_connection(Command *command, const ConnectionType *type, Object *connection,
                              const OptionList *with, Error *err) {
    if (!options_apply(command, connection, with, with_rules, COUNT_OF(with_rules), "connection",
                       err) ||
        !type->check(connection, err))
        return false;
    if (type->attempt(command, connection, err)) return true;
    if (error_is(err, SQLSTATE_CONNECTION_FAILURE) && !*err->hint)
        error_hint(err, "Check the address and the security options, or add "
                        "WITH (VALIDATE = false) to go ahead anyway.");
    return false;
}

static bool create_connection(Command *command, Error *err) {
    const CreateConnection *definition = &command->statement->connection;
    const ConnectionType *type = connection_type_find(definition->type, err);
    if (!type) {
        error_position(err, definition->type_offset);
        return false;
    }
    Object *connection;
    if (!ddl_create(command, OBJECT_CONNECTION, &connection, err)) return false;
    if (!connection) return true;
    object_add_option(connection, CONNECTION_OPTION_TYPE, definition->type, NO_OBJECT);
    if (!options_apply(command, connection, &definition->options, type->rules, type->rule_count,
                       type->kind, err) ||
        !finish_connection(command, type, connection, &definition->with, err))
        return false;
    ddl_put(command, connection);
    return true;
}

static bool reset_option(const ConnectionType *type, Object *connection, const Object *changes,
                         const Option *option, Error *err) {
    const char *name = strcmp(option->name, "brokers") != 0 ? option->name : KAFKA_OPTION_BROKER;
    bool is_known = false;
    for (size_t i = 0; i < type->rule_count; i++) is_known |= !strcmp(type->rules[i].name, name);
    if (!is_known) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR, "unrecognized %s option \"%s\"", type->kind,
                   option->name);
    } else if (option->value.kind != OPTION_NONE) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR, "RESET must not include values for parameters");
    } else if (object_option(changes, name)) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
    } else {
        object_remove_option(connection, name);
        return true;
    }
    error_position(err, option->offset);
    return false;
}

/* The protocol was stored even if it was not given, so no other change turns TLS off. */
static bool change_options(Command *command, const ConnectionType *type, Object *connection,
                           Error *err) {
    const AlterConnection *alter = &command->statement->alter_connection;
    Object *changes = ddl_edit(command, connection);
    changes->options.len = 0;
    if (!options_apply(command, changes, &alter->set, type->rules, type->rule_count, type->kind,
                       err))
        return false;
    for (size_t i = 0; i < alter->reset.len; i++)
        if (!reset_option(type, connection, changes, &alter->reset.items[i], err)) return false;
    object_remove_option(connection, CONNECTION_OPTION_UNVALIDATED);
    const ObjectOption *set = changes->options.items;
    for (size_t i = 0; i < changes->options.len; i++) object_remove_option(connection, set[i].name);
    for (size_t i = 0; i < changes->options.len; i++)
        object_add_option(connection, set[i].name, set[i].value, set[i].object);
    object_reset_dependencies(connection);
    return true;
}

/* Owning it is not enough: a new address would be sent its secrets. */
static bool alter_connection(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!access_require_superuser(command, "alter a connection", err) ||
        !ddl_lookup(command, &statement->name, OBJECT_CONNECTION, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    const ConnectionType *type =
        connection_type_find(object_option(old, CONNECTION_OPTION_TYPE)->value, err);
    Object *connection = ddl_edit(command, old);
    if (!type || !change_options(command, type, connection, err) ||
        !finish_connection(command, type, connection, &statement->alter_connection.with, err))
        return false;
    connection->create_sql = connection_sql(command->catalog, connection, &connection->arena);
    ddl_put(command, connection);
    return true;
}

const StatementClass alter_connection_class = {"ALTER CONNECTION", ACCESS_DDL,
                                               .run = alter_connection};
const StatementClass create_connection_class = {"CREATE CONNECTION", ACCESS_DDL,
                                                .run = create_connection};
