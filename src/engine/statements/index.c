/* engine/statements/index.c: CREATE INDEX. An index holds whole rows under another key. One on a
 * plain view also has the plan that maintains those rows. */
#include "engine/statements/index.h"

#include "catalog/time_options.h"
#include "engine/statements/materialized_view.h"
#include "engine/statements/refusal.h"
#include "planner/recomputable.h"

void index_attach(Object *index, const Object *relation) {
    Arena *arena = &index->arena;
    index->stored = true;
    index->parent = relation->id;
    index->append_only = relation->append_only && !object_option(relation, OPTION_RETAIN_ROWS);
    id_list_add(arena, &index->depends_on, relation->id);
    for (size_t i = index->columns.len; i < relation->columns.len; i++) {
        const Column *column = &relation->columns.items[i];
        list_push(arena, &index->columns,
                  (Column){arena_strdup(arena, column->name), column->type, column->not_null,
                           .has_floor = column->has_floor});
        list_push(arena, &index->layout.types, column->type);
    }
}

void index_widen_all(Command *command, const Object *relation) {
    const Object *old;
    for (size_t i = 0; (old = catalog_child(command->catalog, relation->id, i)); i++) {
        if (old->kind != OBJECT_INDEX || old->columns.len == relation->columns.len) continue;
        Object *index = ddl_edit(command, old);
        index_attach(index, relation);
        ddl_put(command, index);
    }
}

bool index_key_has(const Object *object, int column) {
    for (size_t i = 0; i < object->layout.key.len; i++)
        if (object->layout.key.items[i].column == column) return true;
    return false;
}

bool index_add_key(Object *object, SortKey key, Error *err) {
    const TypeInfo *type = type_info(object->columns.items[key.column].type.id);
    if (type->unordered)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                         "data type %s has no default operator class for access method \"btree\"",
                         type->sql_name);
    if (!index_key_has(object, key.column)) list_push(&object->arena, &object->layout.key, key);
    return true;
}

const char *index_choose_name(Command *command, const Object *relation, const Object *index,
                              const char *suffix) {
    Buf columns = {.arena = command->arena};
    for (size_t i = 0; i < index->layout.key.len; i++)
        buf_printf(&columns, "%s%s", i ? "_" : "",
                   index->columns.items[index->layout.key.items[i].column].name);
    return ddl_choose_name(command, relation, buf_cstr(&columns), suffix);
}

bool index_check_nulls_not_distinct(const Object *index, Error *err) {
    for (size_t i = 0; i < index->layout.key.len; i++)
        if (!index->columns.items[index->layout.key.items[i].column].not_null)
            return refuse_feature("NULLS NOT DISTINCT is not supported",
                                  "Make the key's columns NOT NULL.", -1, err);
    return true;
}

bool index_set_nulls_not_distinct(Object *index, Error *err) {
    object_add_option(index, INDEX_OPTION_NULLS_NOT_DISTINCT, NULL, NO_OBJECT);
    return index_check_nulls_not_distinct(index, err);
}

static bool check_form(const CreateIndex *definition, const Object *relation, Error *err) {
    const char *method = definition->method;
    if (relation->kind == OBJECT_SYSTEM)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: \"%s\" is a system catalog", relation->name);
    if (object_has_subsources(relation))
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "source \"%s\" has no rows of its own",
                         relation->name);
    if (definition->where.expr)
        return refuse_feature("a partial index is not supported",
                              "Index a materialized view that has the condition.",
                              definition->where.range.start, err);
    if (method && strcmp(method, "btree") != 0 && strcmp(method, "hash") != 0 &&
        strcmp(method, "arrangement") != 0)
        return refuse_feature("this access method is not supported",
                              "Leave out USING: every index is sorted.", -1, err);
    return true;
}

static int find_column(const Object *index, const char *name, Error *err) {
    int column = object_find_column(index, name);
    if (column < 0)
        error_fill(err, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist", name);
    return column;
}

static bool add_written_key(Object *index, const IndexKey *key, Error *err) {
    const Ast *ast = key->key.expr;
    if (ast->kind != AST_COLUMN || ast->names.len != 1)
        return refuse_feature("an index on an expression is not supported",
                              "Compute it as a column of a materialized view, and index that.",
                              key->key.range.start, err);
    int column = find_column(index, ast->names.items[0], err);
    if (column < 0) return false;
    bool nulls_first = key->nulls ? key->nulls == AST_NULLS_FIRST : key->descending;
    return index_add_key(index, (SortKey){column, key->descending, nulls_first}, err);
}

/* `keyed` has the key that the rows are known to be unique on, if there is one. */
static bool set_key(Object *index, const CreateIndex *definition, const Object *keyed, Error *err) {
    for (size_t i = 0; i < definition->keys.len; i++)
        if (!add_written_key(index, &definition->keys.items[i], err)) return false;
    /* Every column is included anyway. */
    for (size_t i = 0; i < definition->included.len; i++)
        if (find_column(index, definition->included.items[i], err) < 0) return false;
    for (int c = 0; definition->is_default && c < (int)index->columns.len; c++) {
        bool wanted = keyed->unique ? index_key_has(keyed, c)
                                    : !type_info(index->columns.items[c].type.id)->unordered;
        if (wanted && !index_add_key(index, (SortKey){c}, err)) return false;
    }
    index->unique = definition->unique;
    return !definition->nulls_not_distinct || !index->unique ||
           index_set_nulls_not_distinct(index, err);
}

/* Only a table can refuse a row, so any other relation must be unique by construction. */
static bool check_provable(const Object *index, const Object *keyed, Error *err) {
    bool proved = keyed->unique;
    for (size_t i = 0; proved && i < keyed->layout.key.len; i++)
        proved = index_key_has(index, keyed->layout.key.items[i].column);
    if (proved) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cannot prove that the rows of \"%s\" are unique on these columns", keyed->name);
    error_hint(err, "Index the columns of its key, GROUP BY or DISTINCT ON, or leave out UNIQUE.");
    return false;
}

/* Gives an index its plain view's plan. Returns the view as if it were materialized, or NULL. */
static const Object *take_plan(Command *command, Object *index, const Object *view, Error *err) {
    Object *maintained = ddl_edit(command, view);
    if (!view_replan(command, maintained, err) ||
        !view_require_recomputable(command->catalog, maintained, "index a plain view", err))
        return NULL;
    index->plan = arena_bytes(&index->arena, maintained->plan);
    index->semantics = maintained->semantics;
    index->zoned = maintained->zoned;
    index->append_only = maintained->append_only;
    for (size_t c = 0; c < index->columns.len; c++)
        index->columns.items[c].has_floor = maintained->columns.items[c].has_floor;
    object_add_dependencies(index, &maintained->depends_on);
    return maintained;
}

bool index_replan(Command *command, Object *index, Error *err) {
    const Object *view = catalog_get(command->catalog, index->parent);
    index_attach(index, view);
    const Object *keyed = take_plan(command, index, view, err);
    return keyed && (!index->unique || check_provable(index, keyed, err));
}

static bool define_index(Command *command, Object *index, const Object *relation, Error *err) {
    const CreateIndex *definition = &command->statement->index;
    index_attach(index, relation);
    const Object *keyed =
        relation->kind == OBJECT_VIEW ? take_plan(command, index, relation, err) : relation;
    if (!keyed) return false;
    if (!set_key(index, definition, keyed, err)) return false;
    if (!index->unique) return true;
    return relation->kind == OBJECT_TABLE ? command_lock(command, relation, LOCK_EXCLUSIVE, err)
                                          : check_provable(index, keyed, err);
}

static bool create_index(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const char *name = statement->name.name;
    Planner planner = command_planner(command);
    const Object *relation = plan_find_relation(&planner, &statement->index.relation, err);
    Object *index;
    if (!relation || !check_form(&statement->index, relation, err) ||
        !ddl_check_alterable(command, relation, err))
        return false;
    if (!name && statement->index.is_default)
        name = statement->if_not_exists
                   ? ddl_join_name(command->arena, relation->name, "primary", "idx")
                   : ddl_choose_name(command, relation, "primary", "idx");
    if (!ddl_create_in(command, OBJECT_INDEX, relation->schema, name ? name : "", &index, err))
        return false;
    if (!index) return true;
    index->owner = relation->owner;
    if (!define_index(command, index, relation, err)) return false;
    if (!name)
        index->name =
            arena_strdup(&index->arena, index_choose_name(command, relation, index, "idx"));
    ddl_put(command, index);
    return !index->unique || relation->kind != OBJECT_TABLE ||
           txn_check_new_index(command->txn, index->id, err);
}

const StatementClass create_index_class = {"CREATE INDEX", ACCESS_DDL, .run = create_index};
