/* engine/system/pg_server.c: what pg_catalog says of the server and the session. */
#include "engine/session_state.h"
#include "engine/system/relation.h"
#include "values/timezone.h"

#include <inttypes.h>

static bool list_databases(SystemScan *scan, Error *err) {
    SYSTEM_CELLS(scan, {"oid", cell_int(DATABASE_OID)}, {"datname", cell_text(DATABASE_NAME)},
                 {"datdba", cell_int(SUPERUSER_ID)},
                 {"dattablespace", cell_int(DEFAULT_TABLESPACE_OID)});
    return true;
}

static bool list_tablespaces(SystemScan *scan, Error *err) {
    SYSTEM_CELLS(scan, {"oid", cell_int(DEFAULT_TABLESPACE_OID)},
                 {"spcname", cell_text("pg_default")}, {"spcowner", cell_int(SUPERUSER_ID)});
    return true;
}

static bool list_methods(SystemScan *scan, Error *err) {
    SYSTEM_ROW(scan, cell_int(HEAP_METHOD_OID), cell_text("heap"), cell_int(0), cell_char('t'));
    SYSTEM_ROW(scan, cell_int(BTREE_METHOD_OID), cell_text("btree"), cell_int(0), cell_char('i'));
    return true;
}

static bool list_languages(SystemScan *scan, Error *err) {
    SYSTEM_CELLS(scan, {"oid", cell_int(INTERNAL_LANGUAGE_OID)},
                 {"lanname", cell_text("internal")});
    SYSTEM_CELLS(scan, {"oid", cell_int(SQL_LANGUAGE_OID)}, {"lanname", cell_text("sql")},
                 {"lanpltrusted", cell_int(true)});
    return true;
}

static bool list_collations(SystemScan *scan, Error *err) {
    SYSTEM_CELLS(scan, {"oid", cell_int(DEFAULT_COLLATION_OID)}, {"collname", cell_text("default")},
                 {"collprovider", cell_char('d')});
    const char *const names[] = {"C", "POSIX"};
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        SYSTEM_CELLS(scan, {"oid", cell_int(C_COLLATION_OID + i)},
                     {"collname", cell_text(names[i])}, {"collprovider", cell_char('c')},
                     {"collcollate", cell_text(names[i])}, {"collctype", cell_text(names[i])});
    return true;
}

/* One with a unit is shown as a bare number of them. */
static Param setting_cell(SystemScan *scan, const SettingDef *def, const char *value) {
    int64_t number;
    if (!setting_in_units(def, value, &number)) return cell_text(value);
    return cell_text(arena_printf(scan->arena, "%" PRId64, number));
}

static bool list_settings(SystemScan *scan, Error *err) {
    const Settings *settings = &scan->viewer.session->settings;
    for (size_t i = 0; i < setting_count; i++) {
        const SettingDef *def = &setting_table[i];
        const char *value = settings_get(settings, i), *reset = settings->all.items[i].reset,
                   *type = setting_type(def);

        StringList choices = {0};
        for (size_t c = 0; !strcmp(type, "enum") && def->choices[c]; c++)
            list_push(scan->arena, &choices, def->choices[c]);
        const char *source = strcmp(value, reset) != 0          ? "session"
                             : strcmp(value, def->initial) != 0 ? "client"
                                                                : "default";
        SYSTEM_CELLS(
            scan, {"name", cell_text(def->name)}, {"setting", setting_cell(scan, def, value)},
            {"unit", cell_text(setting_unit(def))},
            {"category", cell_text(def->check ? "Client Connection Defaults" : "Preset Options")},
            {"short_desc", cell_text(def->doc)},
            {"context", cell_text(def->needs_superuser ? "superuser"
                                  : def->check         ? "user"
                                                       : "internal")},
            {"vartype", cell_text(type)}, {"source", cell_text(source)},
            {"enumvals", cell_texts(scan, choices)},
            {"boot_val", setting_cell(scan, def, def->initial)},
            {"reset_val", setting_cell(scan, def, reset)});
    }
    return true;
}

static bool list_zones(SystemScan *scan, Error *err) {
    StringList names = timezone_names(scan->arena);
    for (size_t i = 0; i < names.len; i++) {
        const TimeZone *zone = timezone_find(names.items[i], err);
        if (!zone) return false;
        ZoneState state = timezone_at(zone, scan->viewer.session->block.start);
        Param offset = {.value.interval.micros = state.offset * (int64_t)1000000};
        SYSTEM_ROW(scan, cell_text(names.items[i]), cell_text(state.abbreviation), offset,
                   cell_int(state.is_dst));
    }
    return true;
}

static bool list_prepared(SystemScan *scan, Error *err) {
    const Session *session = scan->viewer.session;
    for (size_t i = 0; i < session->prepared.len; i++) {
        const Prepared *prepared = session->prepared.items[i];
        IntList types = {0};
        for (size_t p = 0; p < prepared->params.len; p++)
            list_push(scan->arena, &types, (int)prepared->params.items[p].id);
        bool from_sql =
            prepared->statement && prepared->statement != prepared->script->statements.items[0];
        if (*prepared->name)
            SYSTEM_CELLS(scan, {"name", cell_text(prepared->name)},
                         {"statement", cell_text(prepared_text(prepared))},
                         {"parameter_types", cell_ints(scan, TYPE_REGTYPE_ARRAY, types)},
                         {"from_sql", cell_int(from_sql)});
    }
    return true;
}

static const SystemRelation relations[] = {
    {1262, "pg_database",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"datname", TYPE_NAME}, {"datdba", TYPE_OID},
                    {"encoding", TYPE_INT4, "6"}, {"datlocprovider", TYPE_CHAR, "c"},
                    {"datistemplate", TYPE_BOOL, "f"}, {"datallowconn", TYPE_BOOL, "t"},
                    {"datconnlimit", TYPE_INT4, "-1"}, {"datfrozenxid", TYPE_XID, "0"},
                    {"datminmxid", TYPE_XID, "0"}, {"dattablespace", TYPE_OID},
                    {"datcollate", TYPE_TEXT, "C.UTF-8"}, {"datctype", TYPE_TEXT, "C.UTF-8"},
                    {"daticulocale", TYPE_TEXT}, {"datcollversion", TYPE_TEXT},
                    {"datacl", TYPE_ACLITEM_ARRAY}),
     .fill = list_databases},
    {1213, "pg_tablespace",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"spcname", TYPE_NAME}, {"spcowner", TYPE_OID},
                    {"spcacl", TYPE_ACLITEM_ARRAY}, {"spcoptions", TYPE_TEXT_ARRAY}),
     .fill = list_tablespaces},
    {2601, "pg_am",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"amname", TYPE_NAME}, {"amhandler", TYPE_REGPROC},
                    {"amtype", TYPE_CHAR}),
     .fill = list_methods},
    {2612, "pg_language",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"lanname", TYPE_NAME}, {"lanowner", TYPE_OID, "10"},
                    {"lanispl", TYPE_BOOL, "f"}, {"lanpltrusted", TYPE_BOOL, "f"},
                    {"lanplcallfoid", TYPE_OID, "0"}, {"laninline", TYPE_OID, "0"},
                    {"lanvalidator", TYPE_OID, "0"}, {"lanacl", TYPE_ACLITEM_ARRAY}),
     .fill = list_languages},
    {3456, "pg_collation",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"collname", TYPE_NAME}, {"collnamespace", TYPE_OID, "11"},
                    {"collowner", TYPE_OID, "10"}, {"collprovider", TYPE_CHAR},
                    {"collisdeterministic", TYPE_BOOL, "t"}, {"collencoding", TYPE_INT4, "-1"},
                    {"collcollate", TYPE_TEXT}, {"collctype", TYPE_TEXT},
                    {"colliculocale", TYPE_TEXT}, {"collversion", TYPE_TEXT}),
     .fill = list_collations},
    {12104, "pg_settings",
     SYSTEM_COLUMNS({"name", TYPE_TEXT}, {"setting", TYPE_TEXT}, {"unit", TYPE_TEXT},
                    {"category", TYPE_TEXT}, {"short_desc", TYPE_TEXT}, {"extra_desc", TYPE_TEXT},
                    {"context", TYPE_TEXT}, {"vartype", TYPE_TEXT}, {"source", TYPE_TEXT},
                    {"min_val", TYPE_TEXT}, {"max_val", TYPE_TEXT}, {"enumvals", TYPE_TEXT_ARRAY},
                    {"boot_val", TYPE_TEXT}, {"reset_val", TYPE_TEXT}, {"sourcefile", TYPE_TEXT},
                    {"sourceline", TYPE_INT4}, {"pending_restart", TYPE_BOOL, "f"}),
     .fill = list_settings},
    {12126, "pg_timezone_names",
     SYSTEM_COLUMNS({"name", TYPE_TEXT}, {"abbrev", TYPE_TEXT}, {"utc_offset", TYPE_INTERVAL},
                    {"is_dst", TYPE_BOOL}),
     .fill = list_zones},
    {12095, "pg_prepared_statements",
     SYSTEM_COLUMNS({"name", TYPE_TEXT}, {"statement", TYPE_TEXT},
                    {"prepare_time", TYPE_TIMESTAMPTZ}, {"parameter_types", TYPE_REGTYPE_ARRAY},
                    {"from_sql", TYPE_BOOL}, {"generic_plans", TYPE_INT8},
                    {"custom_plans", TYPE_INT8}),
     .fill = list_prepared},
};

const SystemSchema pg_server_relations = {PG_CATALOG_ID, "pg_catalog", relations,
                                          COUNT_OF(relations)};
