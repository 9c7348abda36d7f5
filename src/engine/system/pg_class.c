/* engine/system/pg_class.c: pg_catalog's lists of schemas, relations and columns. */
#include "engine/system/definitions.h"
#include "engine/system/relation.h"

static bool describe_namespace(SystemScan *scan, const Object *schema, Error *err) {
    SYSTEM_ROW(scan, cell_int(schema->id), cell_text(schema->name), cell_int(schema->owner),
               cell_acl(scan, schema));
    return true;
}

/* -1 if it is not known. */
static int64_t row_count(const SystemScan *scan, const Object *object) {
    RelationStats stats;
    bool known = object->stored && engine_relation_stats(txn_engine(scan->txn), object->id, &stats);
    return known ? stats.rows : -1;
}

static Param persistence(const SystemScan *scan, const Object *object) {
    return cell_char(catalog_is_temporary(scan->catalog, object) ? 't' : 'p');
}

static void add_index_class(SystemScan *scan, const IndexInfo *index) {
    SYSTEM_CELLS(scan, {"oid", cell_int(index->oid)}, {"relname", cell_text(index->name)},
                 {"relnamespace", cell_int(index->keyed->schema)},
                 {"relowner", cell_int(index->relation->owner)},
                 {"relam", cell_int(BTREE_METHOD_OID)},
                 {"reltuples", cell_float((float)row_count(scan, index->keyed))},
                 {"relpersistence", persistence(scan, index->keyed)}, {"relkind", cell_char('i')},
                 {"relnatts", cell_int((int64_t)index->keyed->layout.key.len)});
}

static bool describe_class(SystemScan *scan, const Object *object, Error *err) {
    IndexInfo index;
    if (index_of(&scan->viewer, object, &index)) add_index_class(scan, &index);
    char kind = relation_kind(object);
    if (!kind || kind == 'i') return true;
    bool has_rows = kind == 'r' || kind == 'm';
    SYSTEM_CELLS(scan, {"oid", cell_int(object->id)}, {"relname", cell_text(object->name)},
                 {"relnamespace", cell_int(object->schema)},
                 {"relowner", cell_int(owner_of(scan, object))},
                 {"relam", cell_int(has_rows ? HEAP_METHOD_OID : 0)},
                 {"reltuples", cell_float((float)row_count(scan, object))},
                 {"relhasindex", cell_int(relation_has_index(&scan->viewer, object))},
                 {"relpersistence", persistence(scan, object)}, {"relkind", cell_char(kind)},
                 {"relnatts", cell_int((int64_t)object->columns.len)},
                 {"relchecks", cell_int((int64_t)object->checks.len)},
                 {"relhasrules", cell_int(object->body.text != NULL)},
                 {"relreplident", cell_char(has_rows && object->kind != OBJECT_SYSTEM ? 'd' : 'n')},
                 {"relacl", cell_acl(scan, object)});
    return true;
}

static void add_attribute(SystemScan *scan, ObjectId relation, size_t position,
                          const Column *column) {
    static const char identities[] = {[IDENTITY_BY_DEFAULT] = 'd', [IDENTITY_ALWAYS] = 'a'};
    const TypeInfo *type = type_info(column->type.id);
    TypeStorage storage = storage_of(type);
    SYSTEM_CELLS(
        scan, {"attrelid", cell_int(relation)}, {"attname", cell_text(column->name)},
        {"atttypid", cell_int(type->id)}, {"attlen", cell_int(type->length)},
        {"attnum", cell_int((int64_t)position + 1)},
        {"attndims", cell_int(type->element != TYPE_NONE)},
        {"atttypmod", cell_int(column->type.mod)}, {"attbyval", cell_int(storage.by_value)},
        {"attalign", cell_char(storage.alignment)}, {"attstorage", cell_char(storage.strategy)},
        {"attnotnull", cell_int(column->not_null)},
        {"atthasdef", cell_int(column_has_default(column))},
        {"attidentity", cell_char(identities[column->identity])},
        {"attcollation", cell_int(collation_of(type->id))});
}

static bool describe_attributes(SystemScan *scan, const Object *object, Error *err) {
    for (size_t i = 0; object_is_relation(object) && i < object->columns.len; i++)
        add_attribute(scan, object->id, i, &object->columns.items[i]);
    IndexInfo index;
    if (!index_of(&scan->viewer, object, &index)) return true;
    for (size_t i = 0; i < object->layout.key.len; i++) {
        const Column *column = index_column(&index, i);
        add_attribute(scan, index.oid, i, &(Column){column->name, column->type});
    }
    return true;
}

/* Nothing refers to a default by OID, so they are numbered as they come. */
static bool describe_defaults(SystemScan *scan, const Object *table, Error *err) {
    for (size_t i = 0; i < table->columns.len; i++) {
        const Column *column = &table->columns.items[i];
        if (!column_has_default(column)) continue;
        scan->serial++;
        SYSTEM_ROW(scan, cell_int(DERIVED_OID + scan->serial), cell_int(table->id),
                   cell_int((int64_t)i + 1),
                   cell_text(default_definition(&scan->viewer, table, column)));
    }
    return true;
}

static bool describe_comments(SystemScan *scan, const Object *object, Error *err) {
    ObjectId class = class_of(object);
    for (size_t number = 0; class && number <= object->columns.len; number++) {
        const char *comment = number ? object->columns.items[number - 1].comment : object->comment;
        if (comment)
            SYSTEM_ROW(scan, cell_int(object->id), cell_int(class), cell_int((int64_t)number),
                       cell_text(comment));
    }
    return true;
}

static bool is_view(const Object *object) {
    return object->kind == OBJECT_VIEW || object->kind == OBJECT_MATERIALIZED_VIEW;
}

static bool describe_rule(SystemScan *scan, const Object *view, Error *err) {
    if (is_view(view))
        SYSTEM_CELLS(scan, {"oid", cell_int(view->id + DERIVED_OID)},
                     {"ev_class", cell_int(view->id)},
                     {"ev_action", cell_text(view_definition(&scan->viewer, view))});
    return true;
}

static void add_dependency(SystemScan *scan, ObjectId class, ObjectId oid, const Object *on,
                           size_t column, char type) {
    SYSTEM_ROW(scan, cell_int(class), cell_int(oid), cell_int(0), cell_int(class_of(on)),
               cell_int(on->id), cell_int((int64_t)column), cell_char(type));
}

/* What its SQL names, without what only its plan reads. */
static IdList direct_dependencies(Arena *arena, const Object *object) {
    IdList ids = is_view(object) ? (IdList){0} : object->depends_on;
    for (size_t i = 0; is_view(object) && i < object->body.names.len; i++)
        id_list_add(arena, &ids, object->body.names.items[i].object);
    return ids;
}

/* A view depends on others through its rule. */
static bool describe_dependencies(SystemScan *scan, const Object *object, Error *err) {
    if (object->id < FIRST_USER_ID || !object->schema || !class_of(object)) return true;
    if (!object->parent)
        add_dependency(scan, class_of(object), object->id,
                       catalog_get(scan->catalog, object->schema), 0, 'n');
    ObjectId class = is_view(object) ? PG_REWRITE_ID : class_of(object);
    ObjectId oid = object->id + (is_view(object) ? DERIVED_OID : 0);
    if (is_view(object)) add_dependency(scan, class, oid, object, 0, 'i');
    IdList ids = direct_dependencies(scan->arena, object);
    for (size_t i = 0; i < ids.len; i++) {
        const Object *used = catalog_get(scan->catalog, ids.items[i]);
        if (used && class_of(used) && used->kind != OBJECT_INDEX)
            add_dependency(scan, class, oid, used, 0, used->id == object->parent ? 'a' : 'n');
    }
    for (size_t i = 0; i < object->columns.len; i++) {
        const Column *column = &object->columns.items[i];
        if (column->sequence)
            add_dependency(scan, PG_CLASS_ID, column->sequence, object, i + 1,
                           column->identity ? 'i' : 'a');
    }
    return true;
}

static bool describe_table(SystemScan *scan, const Object *table, Error *err) {
    if (relation_kind(table) == 'r')
        SYSTEM_CELLS(scan, {"schemaname", cell_schema(scan, table)},
                     {"tablename", cell_text(table->name)}, {"tableowner", cell_owner(scan, table)},
                     {"hasindexes", cell_int(relation_has_index(&scan->viewer, table))});
    return true;
}

static bool describe_view(SystemScan *scan, const Object *view, Error *err) {
    if (relation_kind(view) == 'v')
        SYSTEM_ROW(scan, cell_schema(scan, view), cell_text(view->name), cell_owner(scan, view),
                   cell_text(view_definition(&scan->viewer, view)));
    return true;
}

static bool describe_materialized_view(SystemScan *scan, const Object *view, Error *err) {
    SYSTEM_CELLS(scan, {"schemaname", cell_schema(scan, view)},
                 {"matviewname", cell_text(view->name)}, {"matviewowner", cell_owner(scan, view)},
                 {"hasindexes", cell_int(relation_has_index(&scan->viewer, view))},
                 {"definition", cell_text(view_definition(&scan->viewer, view))});
    return true;
}

static bool describe_statistics(SystemScan *scan, const Object *object, Error *err) {
    if (object->id >= FIRST_USER_ID && object->stored && object_is_relation(object) &&
        relation_kind(object))
        SYSTEM_CELLS(scan, {"relid", cell_int(object->id)},
                     {"schemaname", cell_schema(scan, object)},
                     {"relname", cell_text(object->name)},
                     {"n_live_tup", cell_int(MAX(row_count(scan, object), 0))});
    return true;
}

static const SystemRelation relations[] = {
    {PG_NAMESPACE_ID, "pg_namespace",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"nspname", TYPE_NAME}, {"nspowner", TYPE_OID},
                    {"nspacl", TYPE_ACLITEM_ARRAY}),
     OBJECT_SCHEMA, describe_namespace},
    {PG_CLASS_ID, "pg_class",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"relname", TYPE_NAME}, {"relnamespace", TYPE_OID},
                    {"reltype", TYPE_OID, "0"}, {"reloftype", TYPE_OID, "0"},
                    {"relowner", TYPE_OID}, {"relam", TYPE_OID}, {"relfilenode", TYPE_OID, "0"},
                    {"reltablespace", TYPE_OID, "0"}, {"relpages", TYPE_INT4, "0"},
                    {"reltuples", TYPE_FLOAT4}, {"relallvisible", TYPE_INT4, "0"},
                    {"reltoastrelid", TYPE_OID, "0"}, {"relhasindex", TYPE_BOOL, "f"},
                    {"relisshared", TYPE_BOOL, "f"}, {"relpersistence", TYPE_CHAR},
                    {"relkind", TYPE_CHAR}, {"relnatts", TYPE_INT2}, {"relchecks", TYPE_INT2, "0"},
                    {"relhasrules", TYPE_BOOL, "f"}, {"relhastriggers", TYPE_BOOL, "f"},
                    {"relhassubclass", TYPE_BOOL, "f"}, {"relrowsecurity", TYPE_BOOL, "f"},
                    {"relforcerowsecurity", TYPE_BOOL, "f"}, {"relispopulated", TYPE_BOOL, "t"},
                    {"relreplident", TYPE_CHAR, "n"}, {"relispartition", TYPE_BOOL, "f"},
                    {"relrewrite", TYPE_OID, "0"}, {"relfrozenxid", TYPE_XID, "0"},
                    {"relminmxid", TYPE_XID, "0"}, {"relacl", TYPE_ACLITEM_ARRAY},
                    {"reloptions", TYPE_TEXT_ARRAY}, {"relpartbound", TYPE_NODE_TREE}),
     ANY_KIND, describe_class},
    {1249, "pg_attribute",
     SYSTEM_COLUMNS({"attrelid", TYPE_OID}, {"attname", TYPE_NAME}, {"atttypid", TYPE_OID},
                    {"attstattarget", TYPE_INT4, "-1"}, {"attlen", TYPE_INT2},
                    {"attnum", TYPE_INT2}, {"attndims", TYPE_INT4},
                    {"attcacheoff", TYPE_INT4, "-1"}, {"atttypmod", TYPE_INT4},
                    {"attbyval", TYPE_BOOL}, {"attalign", TYPE_CHAR}, {"attstorage", TYPE_CHAR},
                    {"attcompression", TYPE_CHAR, ""}, {"attnotnull", TYPE_BOOL},
                    {"atthasdef", TYPE_BOOL}, {"atthasmissing", TYPE_BOOL, "f"},
                    {"attidentity", TYPE_CHAR}, {"attgenerated", TYPE_CHAR, ""},
                    {"attisdropped", TYPE_BOOL, "f"}, {"attislocal", TYPE_BOOL, "t"},
                    {"attinhcount", TYPE_INT4, "0"}, {"attcollation", TYPE_OID},
                    {"attacl", TYPE_ACLITEM_ARRAY}, {"attoptions", TYPE_TEXT_ARRAY},
                    {"attfdwoptions", TYPE_TEXT_ARRAY}, {"attmissingval", TYPE_ANYARRAY}),
     ANY_KIND, describe_attributes},
    {2604, "pg_attrdef",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"adrelid", TYPE_OID}, {"adnum", TYPE_INT2},
                    {"adbin", TYPE_NODE_TREE}),
     OBJECT_TABLE, describe_defaults},
    {2609, "pg_description",
     SYSTEM_COLUMNS({"objoid", TYPE_OID}, {"classoid", TYPE_OID}, {"objsubid", TYPE_INT4},
                    {"description", TYPE_TEXT}),
     ANY_KIND, describe_comments},
    {PG_REWRITE_ID, "pg_rewrite",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"rulename", TYPE_NAME, "_RETURN"}, {"ev_class", TYPE_OID},
                    {"ev_type", TYPE_CHAR, "1"}, {"ev_enabled", TYPE_CHAR, "O"},
                    {"is_instead", TYPE_BOOL, "t"}, {"ev_qual", TYPE_NODE_TREE, "<>"},
                    {"ev_action", TYPE_NODE_TREE}),
     ANY_KIND, describe_rule},
    {2608, "pg_depend",
     SYSTEM_COLUMNS({"classid", TYPE_OID}, {"objid", TYPE_OID}, {"objsubid", TYPE_INT4},
                    {"refclassid", TYPE_OID}, {"refobjid", TYPE_OID}, {"refobjsubid", TYPE_INT4},
                    {"deptype", TYPE_CHAR}),
     ANY_KIND, describe_dependencies},
    {12033, "pg_tables",
     SYSTEM_COLUMNS({"schemaname", TYPE_NAME}, {"tablename", TYPE_NAME}, {"tableowner", TYPE_NAME},
                    {"tablespace", TYPE_NAME}, {"hasindexes", TYPE_BOOL},
                    {"hasrules", TYPE_BOOL, "f"}, {"hastriggers", TYPE_BOOL, "f"},
                    {"rowsecurity", TYPE_BOOL, "f"}),
     ANY_KIND, describe_table},
    {12028, "pg_views",
     SYSTEM_COLUMNS({"schemaname", TYPE_NAME}, {"viewname", TYPE_NAME}, {"viewowner", TYPE_NAME},
                    {"definition", TYPE_TEXT}),
     ANY_KIND, describe_view},
    {PG_MATVIEWS_ID, "pg_matviews",
     SYSTEM_COLUMNS({"schemaname", TYPE_NAME}, {"matviewname", TYPE_NAME},
                    {"matviewowner", TYPE_NAME}, {"tablespace", TYPE_NAME},
                    {"hasindexes", TYPE_BOOL}, {"ispopulated", TYPE_BOOL, "t"},
                    {"definition", TYPE_TEXT}),
     OBJECT_MATERIALIZED_VIEW, describe_materialized_view},
    {12161, "pg_stat_user_tables",
     SYSTEM_COLUMNS({"relid", TYPE_OID}, {"schemaname", TYPE_NAME}, {"relname", TYPE_NAME},
                    {"seq_scan", TYPE_INT8}, {"seq_tup_read", TYPE_INT8}, {"idx_scan", TYPE_INT8},
                    {"idx_tup_fetch", TYPE_INT8}, {"n_tup_ins", TYPE_INT8},
                    {"n_tup_upd", TYPE_INT8}, {"n_tup_del", TYPE_INT8},
                    {"n_tup_hot_upd", TYPE_INT8}, {"n_live_tup", TYPE_INT8},
                    {"n_dead_tup", TYPE_INT8, "0"}, {"n_mod_since_analyze", TYPE_INT8},
                    {"n_ins_since_vacuum", TYPE_INT8}, {"last_vacuum", TYPE_TIMESTAMPTZ},
                    {"last_autovacuum", TYPE_TIMESTAMPTZ}, {"last_analyze", TYPE_TIMESTAMPTZ},
                    {"last_autoanalyze", TYPE_TIMESTAMPTZ}, {"vacuum_count", TYPE_INT8, "0"},
                    {"autovacuum_count", TYPE_INT8, "0"}, {"analyze_count", TYPE_INT8, "0"},
                    {"autoanalyze_count", TYPE_INT8, "0"}),
     ANY_KIND, describe_statistics},
};

const SystemSchema pg_class_relations = {PG_CATALOG_ID, "pg_catalog", relations,
                                         COUNT_OF(relations)};
