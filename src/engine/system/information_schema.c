/* engine/system/information_schema.c: the standard's lists of schemas, relations and columns. Each
 * has only what the role may use. Materialized views are here as views, and sources as tables. */
#include "engine/sequence.h"
#include "engine/sql_text.h"
#include "engine/system/definitions.h"
#include "engine/system/relation.h"
#include "values/numeric.h"

#include <float.h>
#include <inttypes.h>

enum { CHAR_MAX_BYTES = 4, SECOND_DIGITS = 6, UNSET_PRECISION = 0xffff };

static Param cell_yes(bool value) { return cell_text(value ? "YES" : "NO"); }
static Param cell_number(SystemScan *scan, int64_t value) {
    return cell_text(arena_printf(scan->arena, "%" PRId64, value));
}

bool information_schema_lists(const SystemScan *scan, const Object *object) {
    ObjectId schema = object->kind == OBJECT_SCHEMA ? object->id : object->schema;
    bool is_foreign = catalog_is_temporary(scan->catalog, object) &&
                      !id_list_has(&scan->viewer.search_path, schema);
    return !is_foreign && viewer_may_use(&scan->viewer, object);
}

static bool is_listed_relation(const SystemScan *scan, const Object *object) {
    return object_is_relation(object) && relation_kind(object) &&
           information_schema_lists(scan, object);
}

static bool describe_schema(SystemScan *scan, const Object *schema, Error *err) {
    if (information_schema_lists(scan, schema))
        SYSTEM_CELLS(scan, {"schema_name", cell_text(schema->name)},
                     {"schema_owner", cell_owner(scan, schema)});
    return true;
}

static bool describe_table(SystemScan *scan, const Object *relation, Error *err) {
    if (!is_listed_relation(scan, relation)) return true;
    const char *type = catalog_is_temporary(scan->catalog, relation) ? "LOCAL TEMPORARY"
                       : relation_kind(relation) == 'r'              ? "BASE TABLE"
                                                                     : "VIEW";
    SYSTEM_CELLS(scan, {"table_schema", cell_schema(scan, relation)},
                 {"table_name", cell_text(relation->name)}, {"table_type", cell_text(type)},
                 {"is_insertable_into", cell_yes(relation->kind == OBJECT_TABLE)});
    return true;
}

static bool describe_view(SystemScan *scan, const Object *view, Error *err) {
    if (is_listed_relation(scan, view) && relation_kind(view) != 'r')
        SYSTEM_CELLS(scan, {"table_schema", cell_schema(scan, view)},
                     {"table_name", cell_text(view->name)},
                     {"view_definition", cell_text(view_definition(&scan->viewer, view))});
    return true;
}

static const char *data_type(TypeId id) {
    return type_info(id)->element ? "ARRAY" : type_info(id)->sql_name;
}

/* What the standard says of a type, beyond its name. */
typedef struct Facets {
    Param length, octets, precision, radix, scale, seconds, fields;
} Facets;

static const char *interval_fields(Arena *arena, Type type) {
    const char *fields = sql_capitals(arena, type_display(arena, type) + strlen("interval"));
    return *fields == ' ' ? fields + 1 : NULL;
}

static Facets facets_of(Arena *arena, Type type) {
    Param none = cell_null();
    Facets f = {none, none, none, none, none, none, none};
    bool has_mod = type.mod >= 0;
    switch (type.id) {
    case TYPE_TEXT:
    case TYPE_VARCHAR:
    case TYPE_BPCHAR:
        if (has_mod) f.length = cell_int(type.mod - MOD_BIAS);
        f.octets = cell_int(has_mod ? f.length.value.i * CHAR_MAX_BYTES : 1 << 30);
        break;
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
        f.precision = cell_int(8 * type_info(type.id)->length), f.radix = cell_int(2),
        f.scale = cell_int(0);
        break;
    case TYPE_FLOAT4: f.precision = cell_int(FLT_MANT_DIG), f.radix = cell_int(2); break;
    case TYPE_FLOAT8: f.precision = cell_int(DBL_MANT_DIG), f.radix = cell_int(2); break;
    case TYPE_NUMERIC:
        f.radix = cell_int(10);
        if (has_mod)
            f.precision = cell_int(numeric_mod_precision(type.mod)),
            f.scale = cell_int(numeric_mod_scale(type.mod));
        break;
    case TYPE_DATE: f.seconds = cell_int(0); break;
    case TYPE_INTERVAL:
        f.fields = cell_text(interval_fields(arena, type));
        __attribute__((fallthrough));
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        f.seconds = cell_int(MIN(type.mod & UNSET_PRECISION, SECOND_DIGITS));
        break;
    default: break;
    }
    return f;
}

static void add_column(SystemScan *scan, const Object *relation, int64_t number,
                       const Column *column) {
    static const char *const generations[] = {
        [IDENTITY_BY_DEFAULT] = "BY DEFAULT", [IDENTITY_ALWAYS] = "ALWAYS"};
    Facets facets = facets_of(scan->arena, column->type);
    SequenceInfo info = {0};
    Param start = cell_null(), increment = start, maximum = start, minimum = start;
    if (column->identity) {
        info = sequence_info(catalog_get(scan->catalog, column->sequence));
        start = cell_number(scan, info.start), increment = cell_number(scan, info.increment);
        maximum = cell_number(scan, info.maximum), minimum = cell_number(scan, info.minimum);
    }
    SYSTEM_CELLS(
        scan, {"table_schema", cell_schema(scan, relation)},
        {"table_name", cell_text(relation->name)}, {"column_name", cell_text(column->name)},
        {"ordinal_position", cell_int(number)},
        {"column_default", cell_text(default_definition(&scan->viewer, relation, column))},
        {"is_nullable", cell_yes(!column->not_null)},
        {"data_type", cell_text(data_type(column->type.id))},
        {"character_maximum_length", facets.length}, {"character_octet_length", facets.octets},
        {"numeric_precision", facets.precision}, {"numeric_precision_radix", facets.radix},
        {"numeric_scale", facets.scale}, {"datetime_precision", facets.seconds},
        {"interval_type", facets.fields}, {"udt_name", cell_text(type_info(column->type.id)->name)},
        {"dtd_identifier", cell_number(scan, number)}, {"is_identity", cell_yes(column->identity)},
        {"identity_generation", cell_text(generations[column->identity])},
        {"identity_start", start}, {"identity_increment", increment}, {"identity_maximum", maximum},
        {"identity_minimum", minimum}, {"identity_cycle", cell_yes(info.cycles)},
        {"is_updatable", cell_yes(relation->kind == OBJECT_TABLE)});
}

static bool describe_columns(SystemScan *scan, const Object *relation, Error *err) {
    if (!is_listed_relation(scan, relation)) return true;
    for (size_t i = 0; i < relation->columns.len; i++)
        add_column(scan, relation, (int64_t)i + 1, &relation->columns.items[i]);
    return true;
}

static bool list_character_sets(SystemScan *scan, Error *err) {
    SYSTEM_CELLS(scan, {"character_set_name", cell_text("UTF8")},
                 {"character_repertoire", cell_text("UCS")}, {"form_of_use", cell_text("UTF8")});
    return true;
}

static const SystemRelation relations[] = {
    {13382, "schemata",
     SYSTEM_COLUMNS({"catalog_name", TYPE_NAME, DATABASE_NAME}, {"schema_name", TYPE_NAME},
                    {"schema_owner", TYPE_NAME}, {"default_character_set_catalog", TYPE_NAME},
                    {"default_character_set_schema", TYPE_NAME},
                    {"default_character_set_name", TYPE_NAME}, {"sql_path", TYPE_VARCHAR}),
     OBJECT_SCHEMA, describe_schema},
    {13425, "tables",
     SYSTEM_COLUMNS(
         {"table_catalog", TYPE_NAME, DATABASE_NAME}, {"table_schema", TYPE_NAME},
         {"table_name", TYPE_NAME}, {"table_type", TYPE_VARCHAR},
         {"self_referencing_column_name", TYPE_NAME}, {"reference_generation", TYPE_VARCHAR},
         {"user_defined_type_catalog", TYPE_NAME}, {"user_defined_type_schema", TYPE_NAME},
         {"user_defined_type_name", TYPE_NAME}, {"is_insertable_into", TYPE_VARCHAR},
         {"is_typed", TYPE_VARCHAR, "NO"}, {"commit_action", TYPE_VARCHAR}),
     ANY_KIND, describe_table},
    {13483, "views",
     SYSTEM_COLUMNS({"table_catalog", TYPE_NAME, DATABASE_NAME}, {"table_schema", TYPE_NAME},
                    {"table_name", TYPE_NAME}, {"view_definition", TYPE_VARCHAR},
                    {"check_option", TYPE_VARCHAR, "NONE"}, {"is_updatable", TYPE_VARCHAR, "NO"},
                    {"is_insertable_into", TYPE_VARCHAR, "NO"},
                    {"is_trigger_updatable", TYPE_VARCHAR, "NO"},
                    {"is_trigger_deletable", TYPE_VARCHAR, "NO"},
                    {"is_trigger_insertable_into", TYPE_VARCHAR, "NO"}),
     ANY_KIND, describe_view},
    {13295, "columns",
     SYSTEM_COLUMNS({"table_catalog", TYPE_NAME, DATABASE_NAME}, {"table_schema", TYPE_NAME},
                    {"table_name", TYPE_NAME}, {"column_name", TYPE_NAME},
                    {"ordinal_position", TYPE_INT4}, {"column_default", TYPE_VARCHAR},
                    {"is_nullable", TYPE_VARCHAR}, {"data_type", TYPE_VARCHAR},
                    {"character_maximum_length", TYPE_INT4}, {"character_octet_length", TYPE_INT4},
                    {"numeric_precision", TYPE_INT4}, {"numeric_precision_radix", TYPE_INT4},
                    {"numeric_scale", TYPE_INT4}, {"datetime_precision", TYPE_INT4},
                    {"interval_type", TYPE_VARCHAR}, {"interval_precision", TYPE_INT4},
                    {"character_set_catalog", TYPE_NAME}, {"character_set_schema", TYPE_NAME},
                    {"character_set_name", TYPE_NAME}, {"collation_catalog", TYPE_NAME},
                    {"collation_schema", TYPE_NAME}, {"collation_name", TYPE_NAME},
                    {"domain_catalog", TYPE_NAME}, {"domain_schema", TYPE_NAME},
                    {"domain_name", TYPE_NAME}, {"udt_catalog", TYPE_NAME, DATABASE_NAME},
                    {"udt_schema", TYPE_NAME, "pg_catalog"}, {"udt_name", TYPE_NAME},
                    {"scope_catalog", TYPE_NAME}, {"scope_schema", TYPE_NAME},
                    {"scope_name", TYPE_NAME}, {"maximum_cardinality", TYPE_INT4},
                    {"dtd_identifier", TYPE_NAME}, {"is_self_referencing", TYPE_VARCHAR, "NO"},
                    {"is_identity", TYPE_VARCHAR}, {"identity_generation", TYPE_VARCHAR},
                    {"identity_start", TYPE_VARCHAR}, {"identity_increment", TYPE_VARCHAR},
                    {"identity_maximum", TYPE_VARCHAR}, {"identity_minimum", TYPE_VARCHAR},
                    {"identity_cycle", TYPE_VARCHAR}, {"is_generated", TYPE_VARCHAR, "NEVER"},
                    {"generation_expression", TYPE_VARCHAR}, {"is_updatable", TYPE_VARCHAR}),
     ANY_KIND, describe_columns},
    {13250, "character_sets",
     SYSTEM_COLUMNS({"character_set_catalog", TYPE_NAME}, {"character_set_schema", TYPE_NAME},
                    {"character_set_name", TYPE_NAME}, {"character_repertoire", TYPE_NAME},
                    {"form_of_use", TYPE_NAME},
                    {"default_collate_catalog", TYPE_NAME, DATABASE_NAME},
                    {"default_collate_schema", TYPE_NAME}, {"default_collate_name", TYPE_NAME}),
     .fill = list_character_sets},
};

const SystemSchema information_schema_relations = {INFORMATION_SCHEMA_ID, "information_schema",
                                                   relations, COUNT_OF(relations)};
