/* engine/statements/role.c: CREATE, ALTER and DROP ROLE, and membership. Only superusers manage
 * roles, though each role may change its own password. A role keeps no SQL text. */
#include "engine/statements/role.h"

#include "base/scram.h"
#include "engine/session_state.h"

enum { MD5_DIGITS = 32 };

const Object *role_lookup(Command *command, const RoleName *name, Error *err) {
    const Object *role = name->kind == ROLE_NAMED
                             ? catalog_find_role(command->catalog, name->name)
                             : catalog_get(command->catalog, name->kind == ROLE_CURRENT
                                                                 ? command->role
                                                                 : session_user(command->session));
    if (!role) error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "role \"%s\" does not exist", name->name);
    return role;
}

static bool is_superuser(const Command *command) {
    return role_is_superuser(command->before, command->role);
}

static bool deny(const char *message, Error *err) {
    return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "%s", message);
}

static bool join(Command *command, const Object *member, const Object *group, Error *err) {
    if (role_is_member(command->catalog, group->id, member->id))
        return error_set(err, SQLSTATE_INVALID_GRANT_OPERATION,
                         "role \"%s\" is a member of role \"%s\"", group->name, member->name);
    if (id_list_has(&member->role.member_of, group->id))
        session_notice(command->session, "role \"%s\" is already a member of role \"%s\"",
                       member->name, group->name);
    Object *edited = ddl_edit(command, member);
    id_list_add(&edited->arena, &edited->role.member_of, group->id);
    ddl_put(command, edited);
    return true;
}

/* False if it was not a member. */
static bool leave(Command *command, const Object *member, ObjectId group) {
    const IdList *groups = &member->role.member_of;
    if (!id_list_has(groups, group)) return false;
    Object *edited = ddl_edit(command, member);
    edited->role.member_of.len = 0;
    for (size_t i = 0; i < groups->len; i++)
        if (groups->items[i] != group)
            list_push(&edited->arena, &edited->role.member_of, groups->items[i]);
    ddl_put(command, edited);
    return true;
}

static bool is_md5_hash(const char *text) {
    return !strncmp(text, "md5", 3) && strspn(text + 3, "0123456789abcdef") == MD5_DIGITS &&
           !text[3 + MD5_DIGITS];
}

static void warn_if_trusting(Command *command, const Object *role) {
    if (role->id == SUPERUSER_ID || catalog_get(command->catalog, SUPERUSER_ID)->role.verifier)
        return;
    Error warning;
    error_fill(&warning, SQLSTATE_WARNING,
               "anyone on this machine can still log in as the superuser");
    error_hint(&warning, "Give role \"" SUPERUSER_NAME "\" a password.");
    session_report(command->session, "WARNING", &warning);
}

/* A client may send the verifier, so that the password never leaves it. */
static bool set_password(Command *command, Object *role, const char *password, Error *err) {
    role->role.verifier = NULL;
    if (password && !*password)
        session_notice(command->session, "empty string is not a valid password, clearing password");
    if (!password || !*password) return true;
    if (is_md5_hash(password)) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "MD5 passwords are not supported");
        error_hint(err, "Give the password itself, or its SCRAM-SHA-256 verifier.");
        return false;
    }
    ScramVerifier verifier;
    if (!scram_parse(password, &verifier)) verifier = scram_verifier(password);
    role->role.verifier = scram_print(&verifier, &role->arena);
    warn_if_trusting(command, role);
    return true;
}

/* An option's name without its NO. */
static const char *attribute_of(const RoleOption *option) {
    return strncmp(option->name, "no", 2) ? option->name : option->name + 2;
}

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(*words, word) != 0) words++;
    return *words;
}

static bool set_option(Command *command, Object *role, const RoleOption *option, Error *err) {
    static const char *const absent[] = {"createdb", "createrole", "replication", "bypassrls",
                                         "valid",    "admin",      "unencrypted", NULL};
    const char *attribute = attribute_of(option);
    bool wanted = attribute == option->name;
    bool *flag = !strcmp(attribute, "login")       ? &role->role.login
                 : !strcmp(attribute, "superuser") ? &role->role.superuser
                 : !strcmp(attribute, "inherit")   ? &role->role.inherit
                                                   : NULL;
    if (option->has_value && !strcmp(option->name, "password"))
        return set_password(command, role, option->value, err);
    if (flag && !option->has_value) return *flag = wanted, true;
    if (option->roles.len && command->statement->kind == STATEMENT_CREATE_ROLE) return true;
    if (!strcmp(option->name, "encrypted") && !option->has_value) return true;
    if (!is_one_of(attribute, absent))
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "unrecognized role option \"%s\"",
                         option->name);
    if (!wanted) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "role option \"%s\" is not supported",
               attribute);
    error_hint(err, "A role can have LOGIN, SUPERUSER, INHERIT and PASSWORD.");
    return false;
}

static bool set_options(Command *command, Object *role, Error *err) {
    const RoleOptionList *options = &command->statement->role.options;
    for (size_t i = 0; i < options->len; i++) {
        const RoleOption *option = &options->items[i];
        bool repeated = false;
        for (size_t k = 0; k < i; k++)
            repeated |= !strcmp(attribute_of(&options->items[k]), attribute_of(option));
        if (repeated) error_fill(err, SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
        if (repeated || !set_option(command, role, option, err))
            return error_position(err, option->offset), false;
    }
    return true;
}

static bool check_new_name(const Command *command, const RoleName *role, Error *err) {
    const char *name = role->name;
    bool is_system = !strncmp(name, "pg_", 3);
    if (is_system || role->kind != ROLE_NAMED || !strcmp(name, "public") || !strcmp(name, "none")) {
        error_fill(err, SQLSTATE_RESERVED_NAME, "role name \"%s\" is reserved", name);
        if (is_system) error_detail(err, "Role names starting with \"pg_\" are reserved.");
        return false;
    }
    return !catalog_find_role(command->catalog, name) ||
           error_set(err, SQLSTATE_DUPLICATE_OBJECT, "role \"%s\" already exists", name);
}

/* IN ROLE and ROLE. */
static bool add_memberships(Command *command, ObjectId id, const RoleOption *option, Error *err) {
    for (size_t i = 0; i < option->roles.len; i++) {
        const Object *role = catalog_get(command->catalog, id);
        const Object *other = role_lookup(command, &option->roles.items[i], err);
        bool joins = !strcmp(option->name, "in role");
        if (!other || !join(command, joins ? role : other, joins ? other : role, err)) return false;
    }
    return true;
}

static bool create_role(Command *command, Error *err) {
    const RoleDef *definition = &command->statement->role;
    if (!is_superuser(command)) return deny("permission denied to create role", err);
    if (!check_new_name(command, &definition->name, err)) return false;
    Object *role = ddl_new(command, OBJECT_ROLE, NO_OBJECT, definition->name.name);
    role->owner = SUPERUSER_ID;
    role->role = (Role){.login = definition->is_user, .inherit = true};
    if (!set_options(command, role, err)) return false;
    ddl_put(command, role);
    for (size_t i = 0; i < definition->options.len; i++)
        if (!add_memberships(command, role->id, &definition->options.items[i], err)) return false;
    return true;
}

static bool only_sets_password(const RoleOptionList *options) {
    for (size_t i = 0; i < options->len; i++)
        if (!is_one_of(options->items[i].name,
                       (const char *const[]){"encrypted", "password", NULL}))
            return false;
    return true;
}

static bool alter_role(Command *command, Error *err) {
    const RoleDef *definition = &command->statement->role;
    const Object *old = role_lookup(command, &definition->name, err);
    if (!old) return false;
    if (!is_superuser(command) &&
        !(old->id == command->role && only_sets_password(&definition->options)))
        return deny("permission denied", err);
    Object *role = ddl_edit(command, old);
    if (!set_options(command, role, err)) return false;
    if (role->id == SUPERUSER_ID && !(role->role.superuser && role->role.login))
        return deny("role \"" SUPERUSER_NAME "\" must keep SUPERUSER and LOGIN", err);
    ddl_put(command, role);
    return true;
}

static bool is_grantee(const Object *object, ObjectId role) {
    for (size_t i = 0; i < object->grants.len; i++)
        if (object->grants.items[i].grantee == role) return true;
    return false;
}

static bool check_unused(Command *command, const Object *role, Error *err) {
    Buf lines = {.arena = command->arena};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        bool owns = object->owner == role->id && object->kind != OBJECT_INDEX;
        if (owns || is_grantee(object, role->id))
            buf_printf(&lines, "%s%s %s", lines.len ? "\n" : "",
                       owns ? "owner of" : "privileges for", ddl_describe(command, object));
    }
    if (!lines.len) return true;
    error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
               "role \"%s\" cannot be dropped because some objects depend on it", role->name);
    error_detail(err, "%s", buf_cstr(&lines));
    return false;
}

static bool drop_role(Command *command, const Object *role, Error *err) {
    if (role->id == command->role || role->id == session_user(command->session))
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "%s user cannot be dropped",
                         role->id == command->role ? "current" : "session");
    if (!ddl_check_reachable(command, role, err) || !check_unused(command, role, err)) return false;
    for (size_t i = 0; i < catalog_count(command->catalog); i++)
        leave(command, catalog_at(command->catalog, i), role->id);
    ddl_remove(command, role->id);
    return true;
}

static bool drop_roles(Command *command, Error *err) {
    const Statement *statement = command->statement;
    if (!is_superuser(command)) return deny("permission denied to drop role", err);
    for (size_t i = 0; i < statement->roles.len; i++) {
        const Object *role = role_lookup(command, &statement->roles.items[i], err);
        if (!role && statement->if_exists)
            session_notice(command->session, "%s, skipping", err->message);
        else if (!role || !drop_role(command, role, err))
            return false;
    }
    return true;
}

static bool change_membership(Command *command, const char *group_name, const RoleName *member_name,
                              Error *err) {
    const Object *group = role_lookup(command, &(RoleName){group_name}, err);
    const Object *member = group ? role_lookup(command, member_name, err) : NULL;
    if (!member) return false;
    if (!is_superuser(command))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "must have admin option on role \"%s\"", group->name);
    if (!command->statement->grant.revoke) return join(command, member, group, err);
    if (leave(command, member, group->id)) return true;
    session_warn(command->session, SQLSTATE_WARNING, "role \"%s\" is not a member of role \"%s\"",
                 member->name, group->name);
    return true;
}

static bool grant_roles(Command *command, Error *err) {
    const GrantDef *grant = &command->statement->grant;
    if (grant->revoke) command->tag = "REVOKE ROLE";
    for (size_t g = 0; g < grant->words.len; g++)
        for (size_t m = 0; m < grant->grantees.len; m++)
            if (!change_membership(command, grant->words.items[g], &grant->grantees.items[m], err))
                return false;
    return true;
}

const StatementClass create_role_class = {"CREATE ROLE", ACCESS_DDL, .run = create_role};
const StatementClass alter_role_class = {"ALTER ROLE", ACCESS_DDL, .run = alter_role};
const StatementClass drop_role_class = {"DROP ROLE", ACCESS_DDL, .run = drop_roles};
const StatementClass grant_role_class = {"GRANT ROLE", ACCESS_DDL, .run = grant_roles};
