/* engine/settings.h: one session's values of the settings. Changes are part of its transaction.
 * Ownership: a value that is returned lasts until the next change. */
#pragma once

#include "engine/setting_table.h"
#include "values/type.h"

typedef struct Setting {
    char *name;
    char *value;
    char *local; /* Overrides `value` until the transaction ends. */
    char *reset;
    char *reported; /* What the client was last told. */
} Setting;

typedef struct SettingUndo {
    size_t setting;
    char *value, *local;
} SettingUndo;

/* Decides whether SETTING_ROLE or SETTING_SESSION_AUTHORIZATION may be set to `name`. */
typedef struct RoleGuard {
    void *context;
    bool (*assume)(void *context, size_t setting, const char *name, bool *is_superuser, Error *err);
} RoleGuard;

typedef struct Settings {
    RoleGuard guard;
    LIST(Setting) all; /* The rows of setting_table, then the user's own, such as `app.tenant`. */
    LIST(SettingUndo) undo;

    /* Worked out from the values after each change. */
    Arena arena;
    TextStyle style;
    const char *search_path_text;
    StringList search_path;
    int64_t statement_timeout_ns, lock_timeout_ns, idle_timeout_ns;
    int64_t temp_file_bytes; /* Negative for no limit. */
    uint64_t epoch;          /* Changes with anything that a plan depends on. */
    bool all_reported;       /* Set by whoever tells the client, until the next change. */
} Settings;

typedef enum SettingScope { SCOPE_STARTUP, SCOPE_SESSION, SCOPE_LOCAL } SettingScope;

void settings_init(Settings *settings, RoleGuard guard, size_t disk_bytes);
void settings_free(Settings *settings);

/* Names are in any case. Without `create`, one of the user's own must have been set. */
MUST_USE bool settings_find(Settings *settings, const char *name, bool create, size_t *setting,
                            Error *err);
const char *settings_get(const Settings *settings, size_t setting);
bool settings_is(const Settings *settings, size_t setting, const char *value);

/* A NULL `value` resets it. */
MUST_USE bool settings_set(Settings *settings, size_t setting, const char *value,
                           SettingScope scope, Error *err);
void settings_reset_all(Settings *settings); /* As in PostgreSQL, the role stays. */

void settings_begin(Settings *settings);
void settings_commit(Settings *settings);
void settings_undo(Settings *settings, size_t mark); /* To an earlier `undo.len`. */
