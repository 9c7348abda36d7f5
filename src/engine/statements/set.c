/* engine/statements/set.c: SET, RESET, SHOW of a setting, DISCARD and UNLISTEN. */
#include "engine/row_builder.h"
#include "engine/session_state.h"
#include "engine/test_clock.h"
#include "parser/parser.h"

#include <strings.h>

static bool join_values(Command *command, size_t setting, const char **out, Error *err) {
    const SetVariable *set = &command->statement->set;
    if (set->values.len > 1 && (setting >= setting_count || !setting_table[setting].is_list))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "SET %s takes only one argument",
                         set->name);
    Buf joined = {.arena = command->arena};
    for (size_t i = 0; i < set->values.len; i++) {
        const char *text = set->values.items[i].text;
        if (setting == SETTING_SEARCH_PATH) text = quote_identifier(command->arena, text);
        buf_printf(&joined, "%s%s", i ? ", " : "", text);
    }
    *out = set->values.len ? buf_cstr(&joined) : NULL;
    return true;
}

/* RESET is SET with no values. */
static bool set_run(Command *command, Error *err) {
    Session *session = command->session;
    const SetVariable *set = &command->statement->set;
    if (!set->name) {
        settings_reset_all(&session->settings);
        return true;
    }
    if (clock_is_stopped() && !strcmp(set->name, TEST_CLOCK_SETTING))
        return test_clock_set(command, err);
    if (set->local) block_warn_unless_open(session, "SET LOCAL");
    size_t setting;
    const char *value;
    return settings_find(&session->settings, set->name, true, &setting, err) &&
           join_values(command, setting, &value, err) &&
           block_set(session, setting, value, set->local, err);
}

static bool show_plan(Session *session, const Planner *planner, const Statement *statement,
                      Planned *out, Error *err) {
    size_t setting;
    if (!statement->set.name) {
        planned_add_column(out, "name", TYPE_TEXT);
        planned_add_column(out, "setting", TYPE_TEXT);
        planned_add_column(out, "description", TYPE_TEXT);
        return true;
    }
    if (!settings_find(&session->settings, statement->set.name, false, &setting, err)) return false;
    planned_add_column(out, session->settings.all.items[setting].name, TYPE_TEXT);
    return true;
}

static int compare_settings(const void *a, const void *b) {
    return strcasecmp(setting_table[*(const size_t *)a].name,
                      setting_table[*(const size_t *)b].name);
}

static void add_all_settings(const Settings *settings, RowBuilder *rows) {
    size_t *order = ARENA_ARRAY(rows->arena, size_t, setting_count);
    for (size_t i = 0; i < setting_count; i++) order[i] = i;
    qsort(order, setting_count, sizeof *order, compare_settings);
    for (size_t i = 0; i < setting_count; i++) {
        const SettingDef *def = &setting_table[order[i]];
        const char *value = settings_get(settings, order[i]);
        row_builder_add(rows,
                        (Param[]){cell_text(def->name), cell_text(value), cell_text(def->doc)});
    }
}

static bool show_run(Command *command, Error *err) {
    Settings *settings = &command->session->settings;
    const char *name = command->statement->set.name;
    RowBuilder rows = row_builder_for(command->arena, &command->planned->shape.columns);
    size_t setting;
    if (!name)
        add_all_settings(settings, &rows);
    else if (settings_find(settings, name, false, &setting, err))
        row_builder_add(&rows, (Param[]){cell_text(settings_get(settings, setting))});
    else
        return false;
    command_return(command, rows.batches);
    return true;
}

static void discard_sequences(Session *session) {
    session->sequences.len = 0;
    session->last_sequence = NO_OBJECT;
}

static bool discard_all(Command *command, Error *err) {
    Session *session = command->session;
    if (block_is_open(session))
        return error_set(err, SQLSTATE_ACTIVE_SQL_TRANSACTION,
                         "DISCARD ALL cannot run inside a transaction block");
    portal_close_later(session, 0);
    prepared_close_all(session, false);
    discard_sequences(session);
    settings_reset_all(&session->settings);
    return block_set(session, SETTING_SESSION_AUTHORIZATION, NULL, false, err) &&
           block_set(session, SETTING_ROLE, NULL, false, err) && temporary_discard(command, err);
}

/* Plans keep nothing that a client could tell from their being discarded. */
static bool discard_run(Command *command, Error *err) {
    const char *what = command->statement->name.name;
    if (!strcmp(what, "all")) return discard_all(command, err);
    if (!strcmp(what, "sequences")) discard_sequences(command->session);
    command->tag = !strcmp(what, "temp")    ? "DISCARD TEMP"
                   : !strcmp(what, "plans") ? "DISCARD PLANS"
                                            : "DISCARD SEQUENCES";
    return strcmp(what, "temp") != 0 || temporary_discard(command, err);
}

/* Connection pools send it. No session can be listening. */
static bool unlisten_run(Command *command, Error *err) { return true; }

const StatementClass unlisten_class = {"UNLISTEN", ACCESS_SESSION, .run = unlisten_run};
const StatementClass set_class = {"SET", ACCESS_SESSION, .run = set_run};
const StatementClass reset_class = {"RESET", ACCESS_SESSION, .run = set_run};
const StatementClass show_class = {"SHOW", ACCESS_SESSION, show_plan, show_run};
const StatementClass discard_class = {"DISCARD ALL", ACCESS_SESSION, .run = discard_run};
