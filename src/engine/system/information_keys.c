/* engine/system/information_keys.c: information_schema's lists of constraints. */
#include "engine/system/definitions.h"
#include "engine/system/relation.h"

static ConstraintList listed_constraints(SystemScan *scan, const Object *object) {
    bool listed = relation_kind(object) && information_schema_lists(scan, object);
    return listed ? constraints_of(&scan->viewer, object) : (ConstraintList){0};
}

#define CONSTRAINT_CELLS(scan, constraint)                                                         \
    {"constraint_schema", cell_schema(scan, (constraint)->relation)}, {                            \
        "constraint_name", cell_text((constraint)->name)                                           \
    }
#define TABLE_CELLS(scan, table)                                                                   \
    {"table_schema", cell_schema(scan, table)}, { "table_name", cell_text((table)->name) }

static bool describe_constraints(SystemScan *scan, const Object *object, Error *err) {
    ConstraintList list = listed_constraints(scan, object);
    for (size_t i = 0; i < list.len; i++) {
        const ConstraintInfo *constraint = &list.items[i];
        bool is_unique = constraint->type == 'u';
        const char *nulls_distinct = !is_unique                                ? NULL
                                     : index_equates_nulls(&constraint->index) ? "NO"
                                                                               : "YES";
        const char *type = constraint->check ? "CHECK" : is_unique ? "UNIQUE" : "PRIMARY KEY";
        SYSTEM_CELLS(scan, CONSTRAINT_CELLS(scan, constraint),
                     TABLE_CELLS(scan, constraint->relation), {"constraint_type", cell_text(type)},
                     {"nulls_distinct", cell_text(nulls_distinct)});
    }
    return true;
}

static bool describe_key_columns(SystemScan *scan, const Object *object, Error *err) {
    ConstraintList list = listed_constraints(scan, object);
    const ConstraintInfo *key = list.len && !list.items->check ? list.items : NULL;
    for (size_t i = 0; key && i < object->layout.key.len; i++)
        SYSTEM_CELLS(scan, CONSTRAINT_CELLS(scan, key), TABLE_CELLS(scan, key->relation),
                     {"column_name", cell_text(index_column(&key->index, i)->name)},
                     {"ordinal_position", cell_int((int64_t)i + 1)});
    return true;
}

static bool describe_used_columns(SystemScan *scan, const Object *object, Error *err) {
    ConstraintList list = listed_constraints(scan, object);
    for (size_t i = 0; i < list.len; i++) {
        const Object *table = list.items[i].relation;
        IntList columns = constraint_columns(&scan->viewer, &list.items[i]);
        for (size_t c = 0; c < columns.len; c++)
            SYSTEM_CELLS(scan, TABLE_CELLS(scan, table),
                         {"column_name", cell_text(table->columns.items[columns.items[c]].name)},
                         CONSTRAINT_CELLS(scan, &list.items[i]));
    }
    return true;
}

static bool describe_checks(SystemScan *scan, const Object *table, Error *err) {
    ConstraintList list = listed_constraints(scan, table);
    for (size_t i = 0; i < list.len; i++) {
        const char *condition = check_condition(&scan->viewer, &list.items[i]);
        if (condition)
            SYSTEM_CELLS(scan, CONSTRAINT_CELLS(scan, &list.items[i]),
                         {"check_clause", cell_text(arena_printf(scan->arena, "(%s)", condition))});
    }
    return true;
}

static const SystemRelation relations[] = {
    {13411, "table_constraints",
     SYSTEM_COLUMNS(
         {"constraint_catalog", TYPE_NAME, DATABASE_NAME}, {"constraint_schema", TYPE_NAME},
         {"constraint_name", TYPE_NAME}, {"table_catalog", TYPE_NAME, DATABASE_NAME},
         {"table_schema", TYPE_NAME}, {"table_name", TYPE_NAME}, {"constraint_type", TYPE_VARCHAR},
         {"is_deferrable", TYPE_VARCHAR, "NO"}, {"initially_deferred", TYPE_VARCHAR, "NO"},
         {"enforced", TYPE_VARCHAR, "YES"}, {"nulls_distinct", TYPE_VARCHAR}),
     ANY_KIND, describe_constraints},
    {13329, "key_column_usage",
     SYSTEM_COLUMNS({"constraint_catalog", TYPE_NAME, DATABASE_NAME},
                    {"constraint_schema", TYPE_NAME}, {"constraint_name", TYPE_NAME},
                    {"table_catalog", TYPE_NAME, DATABASE_NAME}, {"table_schema", TYPE_NAME},
                    {"table_name", TYPE_NAME}, {"column_name", TYPE_NAME},
                    {"ordinal_position", TYPE_INT4}, {"position_in_unique_constraint", TYPE_INT4}),
     ANY_KIND, describe_key_columns},
    {13300, "constraint_column_usage",
     SYSTEM_COLUMNS({"table_catalog", TYPE_NAME, DATABASE_NAME}, {"table_schema", TYPE_NAME},
                    {"table_name", TYPE_NAME}, {"column_name", TYPE_NAME},
                    {"constraint_catalog", TYPE_NAME, DATABASE_NAME},
                    {"constraint_schema", TYPE_NAME}, {"constraint_name", TYPE_NAME}),
     ANY_KIND, describe_used_columns},
    {13260, "check_constraints",
     SYSTEM_COLUMNS({"constraint_catalog", TYPE_NAME, DATABASE_NAME},
                    {"constraint_schema", TYPE_NAME}, {"constraint_name", TYPE_NAME},
                    {"check_clause", TYPE_VARCHAR}),
     OBJECT_TABLE, describe_checks},
    {13339, "referential_constraints",
     SYSTEM_COLUMNS({"constraint_catalog", TYPE_NAME}, {"constraint_schema", TYPE_NAME},
                    {"constraint_name", TYPE_NAME}, {"unique_constraint_catalog", TYPE_NAME},
                    {"unique_constraint_schema", TYPE_NAME}, {"unique_constraint_name", TYPE_NAME},
                    {"match_option", TYPE_VARCHAR}, {"update_rule", TYPE_VARCHAR},
                    {"delete_rule", TYPE_VARCHAR})},
    {13440, "triggers",
     SYSTEM_COLUMNS(
         {"trigger_catalog", TYPE_NAME}, {"trigger_schema", TYPE_NAME}, {"trigger_name", TYPE_NAME},
         {"event_manipulation", TYPE_VARCHAR}, {"event_object_catalog", TYPE_NAME},
         {"event_object_schema", TYPE_NAME}, {"event_object_table", TYPE_NAME},
         {"action_order", TYPE_INT4}, {"action_condition", TYPE_VARCHAR},
         {"action_statement", TYPE_VARCHAR}, {"action_orientation", TYPE_VARCHAR},
         {"action_timing", TYPE_VARCHAR}, {"action_reference_old_table", TYPE_NAME},
         {"action_reference_new_table", TYPE_NAME}, {"action_reference_old_row", TYPE_NAME},
         {"action_reference_new_row", TYPE_NAME}, {"created", TYPE_TIMESTAMPTZ})},
};

const SystemSchema information_key_relations = {INFORMATION_SCHEMA_ID, "information_schema",
                                                relations, COUNT_OF(relations)};
