#include "engine/setting_table.h"

#include "base/version.h"
#include "engine/session.h"
#include "values/forms.h"
#include "values/timezone.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

/* Largest first. A list ends with the nameless one, which a bare number has. */
typedef struct Unit {
    const char *name;
    double size;
} Unit;

static const Unit time_units[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000},
                                  {"ms", 1},       {"us", 0.001},  {"", 1}};
static const Unit size_units[] = {{"TB", 1 << 30}, {"GB", 1 << 20},   {"MB", 1 << 10},
                                  {"kB", 1},       {"B", 1.0 / 1024}, {"", 1}};

static bool parse_measure(const char *text, const Unit *unit, int least, int64_t *out) {
    char *end;
    double number = strtod(text, &end);
    Bytes name = input_trim(bytes_of_str(end));
    for (; !bytes_equal(name, bytes_of_str(unit->name)); unit++)
        if (!*unit->name) return false;
    number = rint(number * unit->size);
    if (end == text || !(number >= least && number <= INT32_MAX)) return false;
    *out = (int64_t)number;
    return true;
}

static const char *spell_measure(int64_t number, const Unit *unit, Arena *arena) {
    if (number <= 0) return arena_printf(arena, "%" PRId64, number);
    while (number % (int64_t)unit->size) unit++;
    return arena_printf(arena, "%" PRId64 "%s", number / (int64_t)unit->size, unit->name);
}

bool setting_parse_milliseconds(const char *text, int64_t *out) {
    return parse_measure(text, time_units, 0, out);
}

bool setting_parse_kilobytes(const char *text, int64_t *out) {
    return parse_measure(text, size_units, -1, out);
}

static const char *skip_space(const char *at) {
    while (is_input_space((uint8_t)*at)) at++;
    return at;
}

/* Returns what follows the name, or NULL. */
static const char *read_name(const char *at, char separator, Buf *name) {
    if (*at != '"') {
        for (; *at && *at != separator && !is_input_space((uint8_t)*at); at++)
            buf_byte(name, (uint8_t)tolower((uint8_t)*at));
        return name->len ? at : NULL;
    }
    for (at++; *at; at++) {
        if (*at == '"' && *++at != '"') return at;
        buf_byte(name, (uint8_t)*at);
    }
    return NULL;
}

bool setting_split_names(const char *text, char separator, Arena *arena, StringList *out) {
    *out = (StringList){0};
    if (!*skip_space(text)) return true;
    for (const char *at = text;; at++) {
        Buf name = {.arena = arena};
        at = read_name(skip_space(at), separator, &name);
        if (!at) return false;
        list_push(arena, out, buf_cstr(&name));
        at = skip_space(at);
        if (*at != separator) return !*at;
    }
}

bool setting_parse_names(const char *text, Arena *arena, StringList *out) {
    return setting_split_names(text, ',', arena, out);
}

static bool invalid_value(const SettingDef *def, const char *value, Error *err) {
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "invalid value for parameter \"%s\": \"%s\"", def->name, value);
}

static bool check_text(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    return true;
}

static bool check_bool(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    Datum truth;
    if (!datum_parse(type_of(TYPE_BOOL), bytes_of_str(*value), &(TextStyle){0}, arena, &truth, err))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "parameter \"%s\" requires a Boolean value", def->name);
    *value = truth.i ? "on" : "off";
    return true;
}

static bool check_choice(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    Buf available = {.arena = arena};
    for (const char *const *choice = def->choices; *choice; choice++) {
        if (!strcasecmp(*choice, *value)) return *value = *choice, true;
        buf_printf(&available, "%s%s", available.len ? ", " : "", *choice);
    }
    invalid_value(def, *value, err);
    error_hint(err, "Available values: %s.", buf_cstr(&available));
    return false;
}

static bool check_duration(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    int64_t milliseconds;
    if (!setting_parse_milliseconds(*value, &milliseconds)) return invalid_value(def, *value, err);
    *value = spell_measure(milliseconds, time_units, arena);
    return true;
}

static bool check_size(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    int64_t kilobytes;
    if (!setting_parse_kilobytes(*value, &kilobytes)) return invalid_value(def, *value, err);
    *value = spell_measure(kilobytes, size_units, arena);
    return true;
}

static bool check_digits(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    char *end;
    long digits = strtol(*value, &end, 10);
    if (end == *value || *skip_space(end)) return invalid_value(def, *value, err);
    if (digits < -15 || digits > 3)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "%ld is outside the valid range for parameter \"%s\" (-15 .. 3)", digits,
                         def->name);
    *value = arena_printf(arena, "%ld", digits);
    return true;
}

static bool check_amount(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    static const char *const units[] = {"", "B", "kB", "MB", "GB", "TB"};
    char *end;
    bool is_number = strtod(*value, &end) >= 0 && end != *value;
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++)
        if (!strcmp(skip_space(end), units[i])) return true;
    return invalid_value(def, *value, err);
}

static bool check_names(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    StringList names;
    return setting_parse_names(*value, arena, &names) || invalid_value(def, *value, err);
}

static bool check_zone(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    const TimeZone *zone = timezone_from_setting(*value, err);
    if (!zone) return invalid_value(def, *value, err);
    *value = timezone_name(zone);
    return true;
}

/* Each of the list's words must be one of the ways to ask for the initial value. */
static bool check_date_style(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    StringList words;
    if (!setting_parse_names(*value, arena, &words)) return invalid_value(def, *value, err);
    for (size_t i = 0; i < words.len; i++)
        if (!check_choice(def, &words.items[i], arena, err)) return true;
    *value = def->initial;
    return true;
}

/* SQL_ASCII, which psql asks for in the C locale, means that nothing is converted. */
static bool check_encoding(const SettingDef *def, const char **value, Arena *arena, Error *err) {
    Buf letters = {.arena = arena};
    for (const char *at = *value; *at; at++)
        if (isalnum((uint8_t)*at)) buf_byte(&letters, (uint8_t)tolower((uint8_t)*at));
    const char *name = buf_cstr(&letters);
    if (!strcmp(name, "utf8") || !strcmp(name, "unicode")) return *value = "UTF8", true;
    if (!strcmp(name, "sqlascii")) return *value = "SQL_ASCII", true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "client encoding \"%s\" is not supported",
               *value);
    error_hint(err, "Set client_encoding to UTF8.");
    return false;
}

const char *setting_unit(const SettingDef *def) {
    return def->check == check_duration ? "ms" : def->check == check_size ? "kB" : NULL;
}

bool setting_in_units(const SettingDef *def, const char *value, int64_t *out) {
    if (def->check == check_size) return setting_parse_kilobytes(value, out);
    return def->check == check_duration && setting_parse_milliseconds(value, out);
}

const char *setting_type(const SettingDef *def) {
    if (def->check == check_choice) return "enum";
    if (setting_unit(def)) return "integer";
    if (!strcmp(def->initial, "on") || !strcmp(def->initial, "off")) return "bool";
    return *def->initial && !def->initial[strspn(def->initial, "0123456789")] ? "integer"
                                                                              : "string";
}

static const char *const isolation_levels[] = {"serializable", "repeatable read", "read committed",
                                               "read uncommitted", NULL};
static const char *const message_levels[] = {"debug5", "debug4", "debug3",  "debug2", "debug1",
                                             "log",    "notice", "warning", "error",  NULL};
static const char *const date_styles[] = {"iso", "mdy", "us", "noneuro", "noneuropean", NULL};

static const char *const commit_levels[] = {"local", "remote_write", "remote_apply",
                                            "on",    "off",          NULL};
static const char *const plan_modes[] = {"auto", "force_generic_plan", "force_custom_plan", NULL};
static const char *const xml_options[] = {"content", "document", NULL};

/* Scripts and clients set these, and no value of them could change an answer. */
#define NO_EFFECT "Accepted, and has no effect."

#define SPELLED(token) #token
#define DIGITS_OF(number) SPELLED(number)

const SettingDef setting_table[] = {
    [SETTING_APPLICATION_NAME] = {"application_name", "", check_text, "The client's name.",
                                  .reported = true},
    [SETTING_CLIENT_MIN_MESSAGES] = {"client_min_messages", "notice", check_choice,
                                     "The least severe messages that are sent.", message_levels},
    [SETTING_DEFAULT_ISOLATION] = {"default_transaction_isolation", "read committed", check_choice,
                                   "The isolation level of new transactions.", isolation_levels},
    [SETTING_DEFAULT_READ_ONLY] = {"default_transaction_read_only", "off", check_bool,
                                   "Whether new transactions are read-only.", .reported = true},
    [SETTING_EXTRA_FLOAT_DIGITS] = {"extra_float_digits", "1", check_digits,
                                    "Above 0, floats are shown exactly; else they are rounded."},
    [SETTING_IDLE_TIMEOUT] = {"idle_in_transaction_session_timeout", "0", check_duration,
                              "The longest that a transaction may be idle; 0 for no limit."},
    [SETTING_ISOLATION] = {"transaction_isolation", "read committed", check_choice,
                           "This transaction's isolation level.", isolation_levels},
    [SETTING_IS_SUPERUSER] = {"is_superuser", "off", NULL,
                              "Whether the current role may do everything.", .reported = true},
    [SETTING_LOCK_TIMEOUT] = {"lock_timeout", "0", check_duration,
                              "The longest wait for a lock; 0 for no limit."},
    [SETTING_READ_ONLY] = {"transaction_read_only", "off", check_bool,
                           "Whether this transaction is read-only."},
    [SETTING_REAL_TIME_RECENCY] =
        {"real_time_recency", "off", check_bool,
         "Whether a query first waits for what its sources hold upstream."},
    [SETTING_SOURCES_AS_TABLES] =
        {"sources_as_tables", "off", check_bool,
         "Whether CREATE SOURCE makes tables instead, for testing views."},
    [SETTING_ROLE] = {"role", "none", check_text, "The current role."},
    [SETTING_SEARCH_PATH] = {"search_path", "\"$user\", public", check_names,
                             "The schemas in which unqualified names are looked for.",
                             .is_list = true},
    [SETTING_SESSION_AUTHORIZATION] = {"session_authorization", "", check_text, "The user's name.",
                                       .reported = true},
    [SETTING_STATEMENT_TIMEOUT] = {"statement_timeout", "0", check_duration,
                                   "The longest that a statement may run; 0 for no limit."},
    [SETTING_TEMP_FILE_LIMIT] = {"temp_file_limit", "-1", check_size,
                                 "The most that a query may spill; -1 for no limit.",
                                 .needs_superuser = true},
    [SETTING_TIME_ZONE] = {"TimeZone", "UTC", check_zone,
                           "The zone in which timestamps are read and shown.", .reported = true},

    {"client_encoding", "UTF8", check_encoding, "The client's encoding.", .reported = true},
    {"DateStyle", "ISO, MDY", check_date_style, "How dates are read and shown.", date_styles,
     .reported = true, .fixed = true, .is_list = true},
    {"IntervalStyle", "postgres", check_text, "How intervals are shown.", .reported = true,
     .fixed = true},
    {"standard_conforming_strings", "on", check_bool, "A backslash in '...' is itself.",
     .reported = true, .fixed = true},
    {"bytea_output", "hex", check_text, "How bytea is shown.", .fixed = true},
    {"password_encryption", "scram-sha-256", check_text, "How passwords are stored.",
     .fixed = true},
    {"default_tablespace", "", check_text, "There is one tablespace.", .fixed = true},
    {"default_with_oids", "off", check_bool, "Whether rows have OIDs.", .fixed = true},
    {"idle_session_timeout", "0", check_duration, "An idle session is never ended.", .fixed = true},
    {"transaction_timeout", "0", check_duration, "A transaction may take any time.", .fixed = true},
    {"default_table_access_method", "heap", check_text, "What pg_am calls every table's storage.",
     .fixed = true},
    {"default_transaction_deferrable", "off", check_bool,
     "Whether new transactions are deferrable.", .fixed = true},
    {"transaction_deferrable", "off", check_bool, "Whether this transaction is deferrable.",
     .fixed = true},

    {"synchronous_commit", "on", check_choice, "At any value, a commit waits for the log's sync.",
     commit_levels},
    {"check_function_bodies", "on", check_bool, NO_EFFECT},
    {"effective_cache_size", "4GB", check_amount, NO_EFFECT},
    {"enable_bitmapscan", "on", check_bool, NO_EFFECT},
    {"enable_hashagg", "on", check_bool, NO_EFFECT},
    {"enable_hashjoin", "on", check_bool, NO_EFFECT},
    {"enable_indexscan", "on", check_bool, NO_EFFECT},
    {"enable_mergejoin", "on", check_bool, NO_EFFECT},
    {"enable_nestloop", "on", check_bool, NO_EFFECT},
    {"enable_seqscan", "on", check_bool, NO_EFFECT},
    {"enable_sort", "on", check_bool, NO_EFFECT},
    {"escape_string_warning", "on", check_bool, NO_EFFECT},
    {"jit", "off", check_bool, NO_EFFECT},
    {"maintenance_work_mem", "64MB", check_amount, NO_EFFECT},
    {"max_parallel_workers_per_gather", "2", check_amount, NO_EFFECT},
    {"plan_cache_mode", "auto", check_choice, NO_EFFECT, plan_modes},
    {"random_page_cost", "4", check_amount, NO_EFFECT},
    {"row_security", "on", check_bool, NO_EFFECT},
    {"synchronize_seqscans", "on", check_bool, NO_EFFECT},
    {"temp_buffers", "8MB", check_amount, NO_EFFECT},
    {"work_mem", "4MB", check_amount, NO_EFFECT},
    {"xmloption", "content", check_choice, NO_EFFECT, xml_options},

    {"server_version", POSTGRES_VERSION " (Freshet " FRESHET_VERSION ")", NULL,
     "The PostgreSQL release whose SQL is spoken.", .reported = true},
    {"server_version_num", POSTGRES_VERSION_NUMBER, NULL, "The same, as a number."},
    {"server_encoding", "UTF8", NULL, "The encoding of stored text.", .reported = true},
    {"integer_datetimes", "on", NULL, "Times are whole microseconds.", .reported = true},
    {"in_hot_standby", "off", NULL, "Whether this is a standby server.", .reported = true},
    {"lc_collate", "C.UTF-8", NULL, "How text is ordered."},
    {"lc_ctype", "C.UTF-8", NULL, "How characters are classified."},
    {"max_connections", DIGITS_OF(SESSIONS_MAX), NULL,
     "The most sessions, if the limit on open files allows."},
    {"max_identifier_length", "63", NULL, "The longest name, in bytes."},
    {"max_index_keys", "1600", NULL, "The most columns in a key."},
};

const size_t setting_count = COUNT_OF(setting_table);
