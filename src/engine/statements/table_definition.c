/* A primary key is the key of the table's own arrangement; without one the key is empty, and rows
 * sort by their exact bytes. A UNIQUE constraint is an index. */
#include "engine/statements/table_definition.h"

#include "engine/sequence.h"
#include "engine/statements/index.h"
#include "engine/statements/time_options.h"
#include "engine/statements/watermark.h"
#include "parser/parser.h"

static TypeId serial_type(const AstType *type) {
    static const struct {
        const char *name;
        TypeId type;
    } serials[] = {{"smallserial", TYPE_INT2}, {"serial2", TYPE_INT2},   {"serial", TYPE_INT4},
                   {"serial4", TYPE_INT4},     {"bigserial", TYPE_INT8}, {"serial8", TYPE_INT8}};
    for (size_t i = 0; !type->name.schema && i < COUNT_OF(serials); i++)
        if (!strcmp(type->name.name, serials[i].name)) return serials[i].type;
    return TYPE_NONE;
}

static bool check_serial(const Object *table, const ColumnDef *column, Error *err) {
    if (column->type->array)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "array of serial is not implemented");
    return (!column->default_value.expr && !column->identity) ||
           error_set(err, SQLSTATE_SYNTAX_ERROR, "%s specified for column \"%s\" of table \"%s\"",
                     column->identity ? "both default and identity" : "multiple default values",
                     column->name, table->name);
}

/* The planner knows which collations exist and which types take one. */
static bool check_collation(const Planner *planner, const ColumnDef *column, Error *err) {
    if (!column->collation.name) return true;
    Ast *null = &(Ast){AST_NULL, column->offset};
    Ast *typed = &(Ast){AST_CAST, column->offset, .args = {&null, 1}, .type = column->type};
    Ast collated = {AST_COLLATE, column->collation.offset, .args = {&typed, 1},
                    .name = column->collation};
    return plan_value(planner, &collated, type_of(TYPE_UNKNOWN), "COLLATE", err) != NULL;
}

bool table_set_default(const Planner *planner, Object *table, Column *column,
                       const SourceExpr *source, Error *err) {
    BoundSql sql;
    IdList depends_on = {0};
    if (!plan_default(planner, source, column, &sql, &depends_on, err)) return false;
    column->default_value = object_copy_sql(table, &sql);
    object_add_dependencies(table, &depends_on);
    return true;
}

static bool add_column(Command *command, Object *table, const ColumnDef *definition, Error *err) {
    Planner planner = command_planner(command);
    Type type = type_of(serial_type(definition->type));
    bool is_serial = type.id != TYPE_NONE;
    if (!(is_serial ? check_serial(table, definition, err)
                    : plan_type(definition->type, &type, err)) ||
        !check_collation(&planner, definition, err) ||
        !ddl_add_column(table, definition->name, type, err))
        return false;
    Column *column = &table->columns.items[table->columns.len - 1];
    column->not_null = definition->not_null;
    if (definition->identity)
        column->identity =
            definition->identity == IDENTITY_MODE_ALWAYS ? IDENTITY_ALWAYS : IDENTITY_BY_DEFAULT;
    if (is_serial || definition->identity)
        return sequence_create(command, table, column, &definition->identity_options, err);
    return !definition->default_value.expr ||
           table_set_default(&planner, table, column, &definition->default_value, err);
}

/* NULL if the expression has none, or several. */
static const char *only_column(Arena *arena, Ast *ast) {
    AstList uses = {0};
    ast_find_columns(arena, ast, &uses);
    const char *name = uses.len ? ast_column_name(uses.items[0]) : NULL;
    for (size_t i = 1; i < uses.len; i++)
        if (strcmp(name, ast_column_name(uses.items[i])) != 0) return NULL;
    return name;
}

/* A key's name is also its index's, so it must be free in the schema. */
static bool check_key_name(Command *command, const Object *table, const char *name, Error *err) {
    if (!strcmp(name, table->name))
        return error_set(err, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists", name);
    return ddl_check_name_is_free(command, table->schema, name, err) &&
           ddl_check_constraint_name(command, table, name, err);
}

static bool add_check(Command *command, Object *table, const ConstraintDef *constraint,
                      Error *err) {
    Planner planner = command_planner(command);
    BoundSql sql;
    IdList depends_on = {0};
    if (!plan_check(&planner, &constraint->check, table, &sql, &depends_on, err)) return false;
    const char *name = constraint->name;
    const char *column = only_column(command->arena, constraint->check.expr);
    if (!name) name = ddl_choose_name(command, table, column, "check");
    if (!ddl_check_constraint_name(command, table, name, err)) return false;
    Check check = {arena_strdup(&table->arena, name), object_copy_sql(table, &sql),
                   txn_new_id(command->txn)};
    list_push(&table->arena, &table->checks, check);
    object_add_dependencies(table, &depends_on);
    return true;
}

static bool set_key(Object *object, const ConstraintDef *constraint, Error *err) {
    object->unique = true;
    for (size_t i = 0; i < constraint->columns.len; i++) {
        const char *name = constraint->columns.items[i];
        int column = object_find_column(object, name);
        if (column < 0)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                             "column \"%s\" named in key does not exist", name);
        if (!index_add_key(object, (SortKey){column}, err)) return false;
        if (object->layout.key.len <= i)
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                             "column \"%s\" appears twice in %s constraint", name,
                             object->kind == OBJECT_TABLE ? "primary key" : "unique");
    }
    return true;
}

static bool add_primary_key(Command *command, Object *table, const ConstraintDef *constraint,
                            Error *err) {
    if (table->unique)
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "multiple primary keys for table \"%s\" are not allowed", table->name);
    if (command->statement->kind == STATEMENT_ALTER_TABLE) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot add a primary key to a table");
        error_hint(err, "Declare the column NOT NULL UNIQUE.");
        return false;
    }
    const char *name =
        constraint->name ? constraint->name : ddl_choose_name(command, table, NULL, "pkey");
    if (!set_key(table, constraint, err) || !check_key_name(command, table, name, err))
        return false;
    for (size_t i = 0; i < table->layout.key.len; i++)
        table->columns.items[table->layout.key.items[i].column].not_null = true;
    object_add_option(table, TABLE_OPTION_PRIMARY_KEY, name, NO_OBJECT);
    return true;
}

static bool same_key(const Object *a, const Object *b) {
    const SortKeyList *x = &a->layout.key, *y = &b->layout.key;
    for (size_t i = 0; x->len == y->len && i < x->len; i++)
        if (x->items[i].column != y->items[i].column) return false;
    return x->len == y->len;
}

static bool repeats_a_key(const Catalog *catalog, const Object *table, const Object *index) {
    const Object *other;
    for (size_t i = 0; (other = catalog_child(catalog, table->id, i)); i++)
        if (object_option(other, INDEX_OPTION_CONSTRAINT) && same_key(other, index)) return true;
    return same_key(table, index);
}

static bool add_unique(Command *command, Object *table, const ConstraintDef *constraint,
                       Error *err) {
    Object *index = ddl_new(command, OBJECT_INDEX, table->schema, "");
    index->owner = table->owner;
    index_attach(index, table);
    if (!set_key(index, constraint, err) ||
        (constraint->nulls_not_distinct && !index_set_nulls_not_distinct(index, err)))
        return false;
    if (!constraint->name && repeats_a_key(command->catalog, table, index)) return true;
    const char *name =
        constraint->name ? constraint->name : index_choose_name(command, table, index, "key");
    if (!check_key_name(command, table, name, err)) return false;
    index->name = arena_strdup(&index->arena, name);
    object_add_option(index, INDEX_OPTION_CONSTRAINT, NULL, NO_OBJECT);
    ddl_put(command, index);
    return true;
}

/* The primary key goes before the indexes, which copy the NOT NULL that it implies. */
static const struct {
    ConstraintType type;
    bool (*add)(Command *command, Object *table, const ConstraintDef *constraint, Error *err);
} constraint_steps[] = {{CONSTRAINT_TYPE_CHECK, add_check},
                        {CONSTRAINT_TYPE_PRIMARY_KEY, add_primary_key},
                        {CONSTRAINT_TYPE_UNIQUE, add_unique}};

bool table_define(Command *command, Object *table, const TableDef *definition, Error *err) {
    table->stored = true;
    for (size_t i = 0; i < definition->columns.len; i++)
        if (!add_column(command, table, &definition->columns.items[i], err)) return false;
    if (definition->watermark && !watermark_define(command, table, definition->watermark, err))
        return false;
    if (!table_set_options(command, table, &definition->options, err)) return false;
    for (size_t step = 0; step < COUNT_OF(constraint_steps); step++) {
        for (size_t i = 0; i < definition->constraints.len; i++) {
            const ConstraintDef *constraint = &definition->constraints.items[i];
            if (constraint->type != constraint_steps[step].type ||
                constraint_steps[step].add(command, table, constraint, err))
                continue;
            if (!err->position) error_position(err, constraint->offset);
            return false;
        }
    }
    ddl_put(command, table);
    return true;
}
