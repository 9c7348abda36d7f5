/* engine/system/pg_index.c: pg_catalog's lists of indexes, constraints and sequences. */
#include "engine/sequence.h"
#include "engine/system/definitions.h"
#include "engine/system/relation.h"

enum { OPTION_DESCENDING = 1, OPTION_NULLS_FIRST = 2 };

static bool describe_index(SystemScan *scan, const Object *object, Error *err) {
    IndexInfo index;
    if (!index_of(&scan->viewer, object, &index)) return true;
    IntList numbers = {0}, collations = {0}, classes = {0}, options = {0};
    for (size_t i = 0; i < object->layout.key.len; i++) {
        SortKey key = object->layout.key.items[i];
        list_push(scan->arena, &numbers, key.column + 1);
        list_push(scan->arena, &collations, (int)collation_of(index_column(&index, i)->type.id));
        list_push(scan->arena, &classes, 0);
        list_push(scan->arena, &options,
                  key.descending * OPTION_DESCENDING | key.nulls_first * OPTION_NULLS_FIRST);
    }
    Param width = cell_int((int64_t)numbers.len);
    SYSTEM_CELLS(scan, {"indexrelid", cell_int(index.oid)},
                 {"indrelid", cell_int(index.relation->id)}, {"indnatts", width},
                 {"indnkeyatts", width},
                 {"indisunique", cell_int(index.is_primary || object->unique)},
                 {"indnullsnotdistinct", cell_int(index_equates_nulls(&index))},
                 {"indisprimary", cell_int(index.is_primary)},
                 {"indkey", cell_ints(scan, TYPE_INT2VECTOR, numbers)},
                 {"indcollation", cell_ints(scan, TYPE_OIDVECTOR, collations)},
                 {"indclass", cell_ints(scan, TYPE_OIDVECTOR, classes)},
                 {"indoption", cell_ints(scan, TYPE_INT2VECTOR, options)});
    return true;
}

static bool describe_index_by_name(SystemScan *scan, const Object *object, Error *err) {
    IndexInfo index;
    if (index_of(&scan->viewer, object, &index))
        SYSTEM_ROW(scan, cell_schema(scan, object), cell_text(index.relation->name),
                   cell_text(index.name), cell_null(),
                   cell_text(index_definition(&scan->viewer, &index, false)));
    return true;
}

static bool describe_constraints(SystemScan *scan, const Object *object, Error *err) {
    ConstraintList constraints = constraints_of(&scan->viewer, object);
    for (size_t i = 0; i < constraints.len; i++) {
        const ConstraintInfo *constraint = &constraints.items[i];
        IntList numbers = constraint_columns(&scan->viewer, constraint);
        for (size_t c = 0; c < numbers.len; c++) numbers.items[c]++;
        SYSTEM_CELLS(
            scan, {"oid", cell_int(constraint->oid)}, {"conname", cell_text(constraint->name)},
            {"connamespace", cell_int(object->schema)}, {"contype", cell_char(constraint->type)},
            {"conrelid", cell_int(constraint->relation->id)},
            {"conindid", cell_int(constraint->index.oid)},
            {"connoinherit", cell_int(!constraint->check)},
            {"conkey", numbers.len ? cell_ints(scan, TYPE_INT2_ARRAY, numbers) : cell_null()},
            {"conbin", cell_text(check_condition(&scan->viewer, constraint))});
    }
    return true;
}

static bool describe_sequence(SystemScan *scan, const Object *sequence, Error *err) {
    SequenceInfo info = sequence_info(sequence);
    SYSTEM_ROW(scan, cell_int(sequence->id), cell_int(info.type), cell_int(info.start),
               cell_int(info.increment), cell_int(info.maximum), cell_int(info.minimum),
               cell_int(1), cell_int(info.cycles));
    return true;
}

static bool describe_sequence_by_name(SystemScan *scan, const Object *sequence, Error *err) {
    SequenceInfo info = sequence_info(sequence);
    SYSTEM_ROW(scan, cell_schema(scan, sequence), cell_text(sequence->name),
               cell_owner(scan, sequence), cell_int(info.type), cell_int(info.start),
               cell_int(info.minimum), cell_int(info.maximum), cell_int(info.increment),
               cell_int(info.cycles), cell_int(1), cell_null());
    return true;
}

static const SystemRelation relations[] = {
    {2610, "pg_index",
     SYSTEM_COLUMNS({"indexrelid", TYPE_OID}, {"indrelid", TYPE_OID}, {"indnatts", TYPE_INT2},
                    {"indnkeyatts", TYPE_INT2}, {"indisunique", TYPE_BOOL},
                    {"indnullsnotdistinct", TYPE_BOOL}, {"indisprimary", TYPE_BOOL},
                    {"indisexclusion", TYPE_BOOL, "f"}, {"indimmediate", TYPE_BOOL, "t"},
                    {"indisclustered", TYPE_BOOL, "f"}, {"indisvalid", TYPE_BOOL, "t"},
                    {"indcheckxmin", TYPE_BOOL, "f"}, {"indisready", TYPE_BOOL, "t"},
                    {"indislive", TYPE_BOOL, "t"}, {"indisreplident", TYPE_BOOL, "f"},
                    {"indkey", TYPE_INT2VECTOR}, {"indcollation", TYPE_OIDVECTOR},
                    {"indclass", TYPE_OIDVECTOR}, {"indoption", TYPE_INT2VECTOR},
                    {"indexprs", TYPE_NODE_TREE}, {"indpred", TYPE_NODE_TREE}),
     ANY_KIND, describe_index},
    {12043, "pg_indexes",
     SYSTEM_COLUMNS({"schemaname", TYPE_NAME}, {"tablename", TYPE_NAME}, {"indexname", TYPE_NAME},
                    {"tablespace", TYPE_NAME}, {"indexdef", TYPE_TEXT}),
     ANY_KIND, describe_index_by_name},
    {2606, "pg_constraint",
     SYSTEM_COLUMNS(
         {"oid", TYPE_OID}, {"conname", TYPE_NAME}, {"connamespace", TYPE_OID},
         {"contype", TYPE_CHAR}, {"condeferrable", TYPE_BOOL, "f"}, {"condeferred", TYPE_BOOL, "f"},
         {"convalidated", TYPE_BOOL, "t"}, {"conrelid", TYPE_OID}, {"contypid", TYPE_OID, "0"},
         {"conindid", TYPE_OID}, {"conparentid", TYPE_OID, "0"}, {"confrelid", TYPE_OID, "0"},
         {"confupdtype", TYPE_CHAR, " "}, {"confdeltype", TYPE_CHAR, " "},
         {"confmatchtype", TYPE_CHAR, " "}, {"conislocal", TYPE_BOOL, "t"},
         {"coninhcount", TYPE_INT4, "0"}, {"connoinherit", TYPE_BOOL}, {"conkey", TYPE_INT2_ARRAY},
         {"confkey", TYPE_INT2_ARRAY}, {"conpfeqop", TYPE_OID_ARRAY}, {"conppeqop", TYPE_OID_ARRAY},
         {"conffeqop", TYPE_OID_ARRAY}, {"confdelsetcols", TYPE_INT2_ARRAY},
         {"conexclop", TYPE_OID_ARRAY}, {"conbin", TYPE_NODE_TREE}),
     ANY_KIND, describe_constraints},
    {2224, "pg_sequence",
     SYSTEM_COLUMNS({"seqrelid", TYPE_OID}, {"seqtypid", TYPE_OID}, {"seqstart", TYPE_INT8},
                    {"seqincrement", TYPE_INT8}, {"seqmax", TYPE_INT8}, {"seqmin", TYPE_INT8},
                    {"seqcache", TYPE_INT8}, {"seqcycle", TYPE_BOOL}),
     OBJECT_SEQUENCE, describe_sequence},
    {12048, "pg_sequences",
     SYSTEM_COLUMNS({"schemaname", TYPE_NAME}, {"sequencename", TYPE_NAME},
                    {"sequenceowner", TYPE_NAME}, {"data_type", TYPE_REGTYPE},
                    {"start_value", TYPE_INT8}, {"min_value", TYPE_INT8}, {"max_value", TYPE_INT8},
                    {"increment_by", TYPE_INT8}, {"cycle", TYPE_BOOL}, {"cache_size", TYPE_INT8},
                    {"last_value", TYPE_INT8}),
     OBJECT_SEQUENCE, describe_sequence_by_name},
};

const SystemSchema pg_index_relations = {PG_CATALOG_ID, "pg_catalog", relations,
                                         COUNT_OF(relations)};
