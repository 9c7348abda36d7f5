/* engine/ddl.c: making, finding and describing objects. */
#include "engine/ddl.h"

#include "engine/session_state.h"
#include "engine/sql_text.h"
#include "parser/parser.h"
#include "values/utf8.h"

static Object *owned_by(Command *command, Object *object) {
    object_keep(object, command->arena);
    return object;
}

Object *ddl_new(Command *command, ObjectKind kind, ObjectId schema, const char *name) {
    Object *object = object_new(txn_new_id(command->txn), kind, schema, name);
    object->owner = command->role;

    return owned_by(command, object);
}

static void keep_readable(Command *command, ObjectId id) {
    const Object *object = catalog_get(command->edit, id);
    if (object) object_keep(object_retain(object), command->arena);
}

Object *ddl_edit(Command *command, const Object *object) {
    return owned_by(command, object_clone(object));
}

void ddl_put(Command *command, const Object *object) {
    keep_readable(command, object->id);
    catalog_put(command->edit, object_retain(object));
}

void ddl_remove(Command *command, ObjectId id) {
    keep_readable(command, id);
    catalog_remove(command->edit, id);
}

static bool check_database(const AstName *name, Error *err) {
    if (!name->database || !strcmp(name->database, DATABASE_NAME)) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cross-database references are not implemented: \"%s.%s.%s\"", name->database,
               name->schema, name->name);
    error_position(err, name->offset);
    return false;
}

static bool no_such_schema(const char *name, Error *err) {
    return error_set(err, SQLSTATE_INVALID_SCHEMA_NAME, "schema \"%s\" does not exist", name);
}

static bool is_foreign_temporary(Command *command, const Object *object) {
    ObjectId schema = object->kind == OBJECT_SCHEMA ? object->id : object->schema;
    return catalog_is_temporary(command->catalog, object) &&
           schema != command->session->temporary_schema;
}

static bool check_target(Command *command, const Object *schema, const AstName *name,
                         bool temporary, Error *err) {
    if (!schema && name->schema) return no_such_schema(name->schema, err);
    if (!schema)
        return error_set(err, SQLSTATE_INVALID_SCHEMA_NAME,
                         "no schema has been selected to create in");
    if (is_foreign_temporary(command, schema))
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "cannot create relations in temporary schemas of other sessions");
    if (temporary && !catalog_is_temporary(command->catalog, schema))
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "cannot create temporary relation in non-temporary schema");
    if (schema->id >= FIRST_USER_ID || schema->id == PUBLIC_SCHEMA_ID)
        return access_require(command, schema, PRIVILEGE_CREATE, err);
    error_fill(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied to create \"%s.%s\"",
               schema->name, name->name);
    error_detail(err, "System catalog modifications are currently disallowed.");
    return false;
}

const Object *ddl_target_schema(Command *command, const AstName *name, bool temporary, Error *err) {
    if (!check_database(name, err)) return NULL;
    if (name->schema ? !strcmp(name->schema, "pg_temp") : temporary)
        return temporary_schema(command);
    const Object *schema = name->schema
                               ? catalog_find(command->catalog, NO_OBJECT, name->schema)
                               : session_current_schema(command->session, command->catalog);
    if (check_target(command, schema, name, temporary, err)) return schema;
    error_position(err, name->offset);
    return NULL;
}

static void report_skipped(Command *command, const char *sqlstate, const Error *reason) {
    session_tell(command->session, "NOTICE", sqlstate, "%s, skipping", reason->message);
}

bool ddl_check_name_is_free(Command *command, ObjectId schema, const char *name, Error *err) {
    const Object *existing = catalog_find(command->catalog, schema, name);
    if (!existing) existing = catalog_find_primary_key(command->catalog, schema, name);
    if (!existing) return true;
    ObjectKind kind = existing->kind;
    if (kind != OBJECT_SCHEMA && kind != OBJECT_CONNECTION && kind != OBJECT_SECRET &&
        kind != OBJECT_SINK)
        return error_set(err, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists", name);
    return error_set(err,
                     kind == OBJECT_SCHEMA ? SQLSTATE_DUPLICATE_SCHEMA : SQLSTATE_DUPLICATE_OBJECT,
                     "%s \"%s\" already exists", object_kind_name(kind), name);
}

bool ddl_create_in(Command *command, ObjectKind kind, ObjectId schema, const char *name,
                   Object **out, Error *err) {
    const Statement *statement = command->statement;
    *out = NULL;
    if (!ddl_check_name_is_free(command, schema, name, err)) {
        if (statement->if_not_exists) report_skipped(command, err->sqlstate, err);
        return statement->if_not_exists;
    }
    if (statement->cluster)
        session_notice(command->session, "IN CLUSTER is ignored: one server runs everything");
    *out = ddl_new(command, kind, schema, name);
    (*out)->create_sql = ddl_statement_text(command, &(*out)->arena);
    return true;
}

bool ddl_create(Command *command, ObjectKind kind, Object **out, Error *err) {
    const Statement *statement = command->statement;
    if (kind == OBJECT_CONNECTION && !access_require_superuser(command, "create a connection", err))
        return false;
    const Object *schema = ddl_target_schema(command, &statement->name, statement->temporary, err);
    if (!schema) return false;
    if (kind != OBJECT_TABLE && catalog_is_temporary(command->catalog, schema))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "a %s cannot be temporary",
                         object_kind_name(kind));
    return ddl_create_in(command, kind, schema->id, statement->name.name, out, err);
}

static void describe_missing(Command *command, const AstName *name, ObjectKind kind, Error *err) {
    bool is_relation = kind == OBJECT_SEQUENCE || object_is_relation(&(Object){.kind = kind});
    bool is_drop = command->statement->kind == STATEMENT_DROP;
    if (kind == OBJECT_SCHEMA)
        no_such_schema(name->name, err);
    else if (name->schema &&
             !catalog_find_schema(command->catalog, &command->search_path, name->schema))
        no_such_schema(name->schema, err);
    else
        error_fill(err, is_relation ? SQLSTATE_UNDEFINED_TABLE : SQLSTATE_UNDEFINED_OBJECT,
                   "%s \"%s\" does not exist",
                   is_relation && !is_drop && kind != OBJECT_SOURCE ? "relation"
                                                                    : object_kind_name(kind),
                   name->name);
}

const char *ddl_tag(Arena *arena, const char *verb, ObjectKind kind) {
    return arena_printf(arena, "%s %s", verb, sql_capitals(arena, object_kind_name(kind)));
}

static const char *kind_with_article(Arena *arena, ObjectKind kind) {
    return arena_printf(arena, "%s %s", kind == OBJECT_INDEX ? "an" : "a", object_kind_name(kind));
}

static bool wrong_kind(Command *command, const Object *object, ObjectKind kind, Error *err) {
    Arena *arena = command->arena;
    error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not %s", object->name,
               kind_with_article(arena, kind));
    if (command->statement->kind == STATEMENT_DROP && object->kind != OBJECT_SYSTEM)
        error_hint(err, "Use %s to remove %s.", ddl_tag(arena, "DROP", object->kind),
                   kind_with_article(arena, object->kind));
    return false;
}

bool ddl_check_qualifier(Command *command, const AstName *name, Error *err) {
    const Object *schema =
        name->schema ? catalog_find_schema(command->catalog, &command->search_path, name->schema)
                     : NULL;
    return check_database(name, err) &&
           (!schema || access_require(command, schema, PRIVILEGE_USAGE, err));
}

static bool check_found(Command *command, const AstName *name, const Object *object,
                        ObjectKind kind, Error *err) {
    if (object->kind != kind) return wrong_kind(command, object, kind, err);
    const Statement *statement = command->statement;
    bool is_altered =
        name == &statement->name && statement_class(statement->kind)->access == ACCESS_DDL;
    return !is_altered || access_require_owner(command, object, err);
}

bool ddl_lookup(Command *command, const AstName *name, ObjectKind kind, bool missing_ok,
                const Object **out, Error *err) {
    if (!ddl_check_qualifier(command, name, err)) return false;
    *out = kind == OBJECT_SCHEMA
               ? catalog_find(command->catalog, NO_OBJECT, name->name)
               : catalog_resolve(command->catalog, &command->search_path, name->schema, name->name);
    if (*out) return check_found(command, name, *out, kind, err);
    describe_missing(command, name, kind, err);
    if (missing_ok) report_skipped(command, SQLSTATE_SUCCESSFUL_COMPLETION, err);
    return missing_ok;
}

const Object *ddl_find(Command *command, const AstName *name, ObjectKind kind, Error *err) {
    const Object *object;
    bool found = ddl_lookup(command, name, kind, false, &object, err);
    if (kind != OBJECT_CONNECTION && kind != OBJECT_SECRET) return found ? object : NULL;
    if (found && access_require(command, object, PRIVILEGE_USAGE, err)) return object;
    error_position(err, name->offset);
    return NULL;
}

bool ddl_check_alterable(Command *command, const Object *object, Error *err) {
    return access_require_owner(command, object, err) && ddl_check_reachable(command, object, err);
}

bool ddl_check_reachable(Command *command, const Object *object, Error *err) {
    if (object->id < FIRST_USER_ID && object->id != PUBLIC_SCHEMA_ID)
        return error_set(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                         "cannot drop %s because it is required by the database system",
                         ddl_describe(command, object));
    return !is_foreign_temporary(command, object) ||
           error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                     "cannot alter temporary tables of other sessions");
}

ObjectKind ddl_object_kind(ObjectType type) {
    static const ObjectKind kinds[] = {
        [OBJECT_TYPE_TABLE] = OBJECT_TABLE,
        [OBJECT_TYPE_VIEW] = OBJECT_VIEW,
        [OBJECT_TYPE_MATERIALIZED_VIEW] = OBJECT_MATERIALIZED_VIEW,
        [OBJECT_TYPE_SOURCE] = OBJECT_SOURCE,
        [OBJECT_TYPE_SINK] = OBJECT_SINK,
        [OBJECT_TYPE_INDEX] = OBJECT_INDEX,
        [OBJECT_TYPE_SCHEMA] = OBJECT_SCHEMA,
        [OBJECT_TYPE_CONNECTION] = OBJECT_CONNECTION,
        [OBJECT_TYPE_SECRET] = OBJECT_SECRET,
        [OBJECT_TYPE_FUNCTION] = OBJECT_FUNCTION,
        [OBJECT_TYPE_SEQUENCE] = OBJECT_SEQUENCE,
    };
    return kinds[type];
}

/* As in PostgreSQL, the longer of the first two parts gives way. */
const char *ddl_join_name(Arena *arena, const char *owner, const char *middle, const char *suffix) {
    Bytes first = bytes_of_str(owner), second = bytes_of_str(middle ? middle : "");
    size_t first_len = first.len, second_len = second.len;
    while (first_len + second_len + strlen(suffix) + (middle ? 2 : 1) > NAME_MAX_BYTES)
        first_len > second_len ? first_len-- : second_len--;
    first.len = utf8_clip(first, first_len);
    second.len = utf8_clip(second, second_len);
    return arena_printf(arena, "%.*s%s%.*s_%s", BYTES_ARG(first), middle ? "_" : "",
                        BYTES_ARG(second), suffix);
}

bool ddl_has_constraint(const Object *table, const char *name) {
    const ObjectOption *key = object_option(table, TABLE_OPTION_PRIMARY_KEY);
    for (size_t i = 0; i < table->checks.len; i++)
        if (!strcmp(table->checks.items[i].name, name)) return true;
    return key && !strcmp(key->value, name);
}

const Object *ddl_find_unique(Command *command, const Object *table, const char *name) {
    const Object *index = catalog_find(command->catalog, table->schema, name);
    return index && index->parent == table->id && object_option(index, INDEX_OPTION_CONSTRAINT)
               ? index
               : NULL;
}

bool ddl_check_constraint_name(Command *command, const Object *table, const char *name,
                               Error *err) {
    return (!ddl_has_constraint(table, name) && !ddl_find_unique(command, table, name)) ||
           error_set(err, SQLSTATE_DUPLICATE_OBJECT,
                     "constraint \"%s\" for relation \"%s\" already exists", name, table->name);
}

const char *ddl_choose_name(Command *command, const Object *owner, const char *middle,
                            const char *suffix) {
    for (int attempt = 0;; attempt++) {
        const char *last = attempt ? arena_printf(command->arena, "%s%d", suffix, attempt) : suffix;
        const char *name = ddl_join_name(command->arena, owner->name, middle, last);
        Error taken;
        if (ddl_check_name_is_free(command, owner->schema, name, &taken) &&
            !ddl_has_constraint(owner, name))
            return name;
    }
}

bool ddl_add_column(Object *relation, const char *name, Type type, Error *err) {
    if (object_find_column(relation, name) >= 0)
        return error_set(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" specified more than once",
                         name);
    if (relation->columns.len == COLUMNS_MAX)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "tables can have at most %d columns",
                         COLUMNS_MAX);
    if (type_info(type.id)->category == 'P' || type.id == TYPE_UNKNOWN)
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "column \"%s\" has pseudo-type %s",
                         name, type_info(type.id)->sql_name);
    Arena *arena = &relation->arena;
    list_push(arena, &relation->columns, (Column){arena_strdup(arena, name), type});
    list_push(arena, &relation->layout.types, type);
    return true;
}

bool ddl_add_query_columns(Object *relation, const ResultColumnList *columns,
                           const StringList *names, Error *err) {
    if (names->len > columns->len)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "%s",
                         relation->kind == OBJECT_VIEW
                             ? "CREATE VIEW specifies more column names than columns"
                             : "too many column names were specified");
    for (size_t i = 0; i < columns->len; i++)
        if (!ddl_add_column(relation, i < names->len ? names->items[i] : columns->items[i].name,
                            columns->items[i].type, err))
            return false;
    return true;
}

const char *ddl_statement_text(const Command *command, Arena *arena) {
    return text_range_copy(arena, command->text, command->statement->range);
}

void ddl_record_alter(const Command *command, Object *object) {
    object->create_sql = arena_printf(&object->arena, "%s;\n%s", object->create_sql,
                                      ddl_statement_text(command, command->arena));
}

const char *ddl_describe(Command *command, const Object *object) {
    Buf text = {.arena = command->arena};
    buf_printf(&text, "%s ", object_kind_name(object->kind));
    const Object *schema = catalog_get(command->catalog, object->schema);
    if (schema && !id_list_has(&command->search_path, schema->id))
        buf_printf(&text, "%s.", quote_identifier(command->arena, schema->name));
    buf_str(&text, quote_identifier(command->arena, object->name));
    if (object->kind != OBJECT_FUNCTION) return buf_cstr(&text);
    buf_byte(&text, '(');
    for (size_t i = 0; i < object->columns.len; i++)
        buf_printf(&text, "%s%s", i ? "," : "",
                   type_display(command->arena, type_of(object->columns.items[i].type.id)));
    buf_byte(&text, ')');
    return buf_cstr(&text);
}

/* True if any of `roots` is `id` or depends on it, at any distance. */
static bool reaches(Command *command, const IdList *roots, ObjectId id) {
    IdList upstream = {0};
    for (size_t i = 0; i < roots->len; i++)
        catalog_upstream(command->catalog, roots->items[i], command->arena, &upstream);
    return id_list_has(&upstream, id);
}

bool ddl_check_unmaintained(Command *command, const Object *object, const char *action,
                            Error *err) {
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *other = catalog_at(command->catalog, i);
        if (!other->plan.len || !reaches(command, &other->depends_on, object->id)) continue;
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "cannot %s %s while %s is maintained from it", action,
                   ddl_describe(command, object), ddl_describe(command, other));
        error_hint(err, "Drop what depends on it and create that again, in one transaction.");
        return false;
    }
    return true;
}

bool ddl_check_not_circular(Command *command, const Object *old, const Object *object, Error *err) {
    return !reaches(command, &object->depends_on, old->id) ||
           error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "%s would refer to itself",
                     ddl_describe(command, old));
}

/* What uses a temporary object is dropped with it, and would take its own dependants along. */
static bool check_still_lasts(Command *command, const Object *old, const Object *object,
                              Error *err) {
    if (!ddl_uses_temporary(command, &object->depends_on) ||
        catalog_is_temporary(command->catalog, old) ||
        ddl_uses_temporary(command, &old->depends_on))
        return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cannot replace %s with one that uses temporary objects",
               ddl_describe(command, old));
    error_hint(err, "Drop it first. The new one will last only as long as the session.");
    return false;
}

bool ddl_replace(Command *command, const Object *old, Object *object, Error *err) {
    if (!access_require_owner(command, old, err) || !check_still_lasts(command, old, object, err) ||
        !ddl_check_not_circular(command, old, object, err))
        return false;
    object->id = old->id;
    object_copy_access(object, old);
    object_copy_comments(object, old);
    ddl_put(command, object);
    return true;
}

bool ddl_uses_temporary(Command *command, const IdList *ids) {
    for (size_t i = 0; i < ids->len; i++) {
        const Object *object = catalog_get(command->catalog, ids->items[i]);
        if (object && catalog_is_temporary(command->catalog, object)) return true;
    }
    return false;
}
