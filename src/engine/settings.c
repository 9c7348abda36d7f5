#include "engine/settings.h"

#include "base/clock.h"
#include "values/timezone.h"

#include <stdio.h>
#include <strings.h>

enum { TEMP_FILE_LIMITS_PER_DISK = 4 };

static char *copy_or_null(const char *text) { return text ? mem_strdup(text) : NULL; }

static void replace(char **slot, const char *text) {
    char *copy = copy_or_null(text);
    free(*slot);
    *slot = copy;
}

const char *settings_get(const Settings *settings, size_t setting) {
    const Setting *found = &settings->all.items[setting];
    return found->local ? found->local : found->value;
}

bool settings_is(const Settings *settings, size_t setting, const char *value) {
    return !strcmp(settings_get(settings, setting), value);
}

static int64_t duration_ns(const Settings *settings, SettingId setting) {
    int64_t milliseconds = 0;
    if (!setting_parse_milliseconds(settings_get(settings, setting), &milliseconds)) assert(false);
    return milliseconds * NS_PER_MS;
}

static int64_t size_bytes(const Settings *settings, SettingId setting) {
    int64_t kilobytes = 0;
    if (!setting_parse_kilobytes(settings_get(settings, setting), &kilobytes)) assert(false);
    return kilobytes * (int64_t)KB;
}

/* The values have been checked, so nothing here fails. */
static void refresh(Settings *settings) {
    Error err;
    settings->all_reported = false;
    const char *zone_name = settings_get(settings, SETTING_TIME_ZONE);
    const TimeZone *zone = strcmp(zone_name, "UTC") ? timezone_from_setting(zone_name, &err) : NULL;
    int digits = (int)strtol(settings_get(settings, SETTING_EXTRA_FLOAT_DIGITS), NULL, 10);
    settings->statement_timeout_ns = duration_ns(settings, SETTING_STATEMENT_TIMEOUT);
    settings->lock_timeout_ns = duration_ns(settings, SETTING_LOCK_TIMEOUT);
    settings->idle_timeout_ns = duration_ns(settings, SETTING_IDLE_TIMEOUT);
    settings->temp_file_bytes = size_bytes(settings, SETTING_TEMP_FILE_LIMIT);
    if (settings->epoch && zone == settings->style.zone && digits == settings->style.float_digits &&
        settings_is(settings, SETTING_SEARCH_PATH, settings->search_path_text))
        return;
    settings->epoch++;
    settings->style =
        (TextStyle){.zone = zone, .short_floats = digits <= 0, .float_digits = digits};
    arena_reset(&settings->arena);
    settings->search_path_text =
        arena_strdup(&settings->arena, settings_get(settings, SETTING_SEARCH_PATH));
    if (!setting_parse_names(settings->search_path_text, &settings->arena, &settings->search_path))
        assert(false);
}

static void add_setting(Settings *settings, const char *name, const char *value) {
    Setting setting = {mem_strdup(name), mem_strdup(value), .reset = mem_strdup(value)};
    list_push(NULL, &settings->all, setting);
}

static void fit_to_disk(Settings *settings, size_t disk_bytes) {
    Setting *limit = &settings->all.items[SETTING_TEMP_FILE_LIMIT];
    size_t gigabytes = disk_bytes / TEMP_FILE_LIMITS_PER_DISK / MB / KB;
    char text[32];
    snprintf(text, sizeof text, "%zuGB", MIN(MAX(gigabytes, (size_t)1), (size_t)1000));
    replace(&limit->value, text);
    replace(&limit->reset, text);
}

void settings_init(Settings *settings, RoleGuard guard, size_t disk_bytes) {
    *settings = (Settings){guard};
    for (size_t i = 0; i < setting_count; i++)
        add_setting(settings, setting_table[i].name, setting_table[i].initial);
    fit_to_disk(settings, disk_bytes);
    refresh(settings);
}

void settings_free(Settings *settings) {
    settings_commit(settings);
    for (size_t i = 0; i < settings->all.len; i++) {
        Setting *setting = &settings->all.items[i];
        free(setting->name);
        free(setting->value);
        free(setting->reset);
        free(setting->reported);
    }
    list_free(&settings->all);
    list_free(&settings->undo);
    arena_release(&settings->arena);
}

bool settings_find(Settings *settings, const char *name, bool create, size_t *setting, Error *err) {
    for (*setting = 0; *setting < settings->all.len; ++*setting)
        if (!strcasecmp(settings->all.items[*setting].name, name)) return true;
    if (!create || !strchr(name, '.'))
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                         "unrecognized configuration parameter \"%s\"", name);
    add_setting(settings, name, "");
    return true;
}

static bool check_value(const Settings *settings, size_t setting, const char **value, Arena *arena,
                        Error *err) {
    if (setting >= setting_count) return true;
    const SettingDef *def = &setting_table[setting];
    if (!def->check)
        return error_set(err, SQLSTATE_CANT_CHANGE_RUNTIME_PARAM,
                         "parameter \"%s\" cannot be changed", def->name);
    if (def->needs_superuser && !settings_is(settings, SETTING_IS_SUPERUSER, "on"))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied to set parameter \"%s\"", def->name);
    if (!def->check(def, value, arena, err)) return false;
    if (!def->fixed) return true;
    if (!strcasecmp(*value, def->initial)) return *value = def->initial, true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s = \"%s\" is not supported", def->name,
               *value);
    error_hint(err, "Leave it at \"%s\".", def->initial);
    return false;
}

static void assign(Settings *settings, size_t index, const char *value, SettingScope scope) {
    Setting *setting = &settings->all.items[index];
    if (scope == SCOPE_STARTUP) {
        replace(&setting->reset, value);
        replace(&setting->value, value);
        return;
    }
    SettingUndo undo = {index, setting->value, setting->local};
    list_push(NULL, &settings->undo, undo);
    setting->value = mem_strdup(scope == SCOPE_LOCAL ? undo.value : value);
    setting->local = scope == SCOPE_LOCAL ? mem_strdup(value) : NULL;
}

static bool names_role(size_t setting) {
    return setting == SETTING_ROLE || setting == SETTING_SESSION_AUTHORIZATION;
}

static bool assume_role(Settings *settings, size_t setting, const char *name, SettingScope scope,
                        Error *err) {
    bool is_superuser;
    if (!settings->guard.assume(settings->guard.context, setting, name, &is_superuser, err))
        return false;
    if (setting != SETTING_ROLE)
        assign(settings, SETTING_ROLE, setting_table[SETTING_ROLE].initial, scope);
    assign(settings, SETTING_IS_SUPERUSER, is_superuser ? "on" : "off", scope);
    return true;
}

bool settings_set(Settings *settings, size_t setting, const char *value, SettingScope scope,
                  Error *err) {
    Arena scratch = {0};
    if (!value) value = arena_strdup(&scratch, settings->all.items[setting].reset);
    bool ok = check_value(settings, setting, &value, &scratch, err) &&
              (!names_role(setting) || assume_role(settings, setting, value, scope, err));
    if (ok) {
        assign(settings, setting, value, scope);
        refresh(settings);
    }
    arena_release(&scratch);
    return ok;
}

void settings_reset_all(Settings *settings) {
    for (size_t i = 0; i < settings->all.len; i++) {
        const Setting *setting = &settings->all.items[i];
        if (i == SETTING_ISOLATION || i == SETTING_READ_ONLY || i == SETTING_IS_SUPERUSER ||
            names_role(i))
            continue;
        if (setting->local || strcmp(setting->value, setting->reset) != 0)
            assign(settings, i, setting->reset, SCOPE_SESSION);
    }
    refresh(settings);
}

static void take_default(Settings *settings, SettingId setting, SettingId from) {
    if (!settings_is(settings, setting, settings_get(settings, from)))
        replace(&settings->all.items[setting].value, settings_get(settings, from));
}

void settings_begin(Settings *settings) {
    take_default(settings, SETTING_ISOLATION, SETTING_DEFAULT_ISOLATION);
    take_default(settings, SETTING_READ_ONLY, SETTING_DEFAULT_READ_ONLY);
}

void settings_commit(Settings *settings) {
    if (!settings->undo.len) return;
    while (settings->undo.len) {
        SettingUndo undo = settings->undo.items[--settings->undo.len];
        free(undo.value);
        free(undo.local);
        replace(&settings->all.items[undo.setting].local, NULL);
    }
    refresh(settings);
}

void settings_undo(Settings *settings, size_t mark) {
    if (settings->undo.len <= mark) return;
    while (settings->undo.len > mark) {
        SettingUndo undo = settings->undo.items[--settings->undo.len];
        Setting *setting = &settings->all.items[undo.setting];
        free(setting->value);
        free(setting->local);
        setting->value = undo.value;
        setting->local = undo.local;
    }
    refresh(settings);
}
