/* engine/setting_table.h: the settings, one row each. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The rows that code names. They come first. */
typedef enum SettingId {
    SETTING_APPLICATION_NAME,
    SETTING_CLIENT_MIN_MESSAGES,
    SETTING_DEFAULT_ISOLATION,
    SETTING_DEFAULT_READ_ONLY,
    SETTING_EXTRA_FLOAT_DIGITS,
    SETTING_IDLE_TIMEOUT,
    SETTING_ISOLATION,
    SETTING_IS_SUPERUSER,
    SETTING_LOCK_TIMEOUT,
    SETTING_READ_ONLY,
    SETTING_REAL_TIME_RECENCY,
    SETTING_ROLE,
    SETTING_SEARCH_PATH,
    SETTING_SESSION_AUTHORIZATION,
    SETTING_SOURCES_AS_TABLES,
    SETTING_STATEMENT_TIMEOUT,
    SETTING_TEMP_FILE_LIMIT,
    SETTING_TIME_ZONE,
} SettingId;

typedef struct SettingDef {
    const char *name;
    const char *initial;
    /* Turns `*value` into its usual spelling, or fails. NULL if the setting cannot be changed. */
    bool (*check)(const struct SettingDef *def, const char **value, Arena *arena, Error *err);
    const char *doc;
    const char *const *choices; /* Ends with NULL. */
    bool reported;              /* Clients are told when it changes. */
    bool fixed;                 /* It may be set, but only to `initial`. */
    bool is_list;
    bool needs_superuser; /* To set it. */
} SettingDef;

extern const SettingDef setting_table[];
extern const size_t setting_count;

/* "1500", "1.5s", "2min". False if it is malformed or out of range. */
MUST_USE bool setting_parse_milliseconds(const char *text, int64_t *out);

/* "1024", "1.5MB", or "-1" for no limit. Likewise. */
MUST_USE bool setting_parse_kilobytes(const char *text, int64_t *out);

/* `a, "B c"`, folded as identifiers are. False if it is malformed. */
MUST_USE bool setting_parse_names(const char *text, Arena *arena, StringList *out);
MUST_USE bool setting_split_names(const char *text, char separator, Arena *arena, StringList *out);

const char *setting_type(const SettingDef *def); /* As in pg_settings.vartype. */
const char *setting_unit(const SettingDef *def); /* As in pg_settings.unit; NULL for none. */
MUST_USE bool setting_in_units(const SettingDef *def, const char *value, int64_t *out);
