/* engine/statements/secret.c: CREATE SECRET and ALTER SECRET. */
#include "engine/statements/secret.h"

#include "connections/connection.h"
#include "engine/ddl.h"
#include "parser/parser.h"

#include <openssl/crypto.h>

static bool create_secret(Command *command, Error *err) {
    const AstName *name = &command->statement->name;
    Object *secret;
    if (!ddl_create(command, OBJECT_SECRET, &secret, err)) return false;
    if (!secret) return true;
    Arena *arena = &secret->arena;
    secret->create_sql =
        arena_printf(arena, "CREATE SECRET %s%s%s AS '********'",
                     name->schema ? quote_identifier(arena, name->schema) : "",
                     name->schema ? "." : "", quote_identifier(arena, secret->name));
    object_add_option(secret, SECRET_OPTION_VALUE, command->statement->secret, NO_OBJECT);
    ddl_put(command, secret);
    return true;
}

static bool has_value(const Object *secret, const char *value) {
    const char *held = object_option(secret, SECRET_OPTION_VALUE)->value;
    return strlen(held) == strlen(value) && !CRYPTO_memcmp(held, value, strlen(held));
}

/* No connection is tried: the new password may not be in force upstream yet. */
static bool alter_secret(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SECRET, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    if (has_value(old, statement->secret)) {
        session_tell(command->session, "NOTICE", SECRET_UNCHANGED, "secret \"%s\" is unchanged",
                     old->name);
        return true;
    }
    Object *secret = ddl_edit(command, old);
    object_remove_option(secret, SECRET_OPTION_VALUE);
    object_add_option(secret, SECRET_OPTION_VALUE, statement->secret, NO_OBJECT);
    ddl_put(command, secret);
    return true;
}

const StatementClass create_secret_class = {"CREATE SECRET", ACCESS_DDL, .run = create_secret};
const StatementClass alter_secret_class = {"ALTER SECRET", ACCESS_DDL, .run = alter_secret};
