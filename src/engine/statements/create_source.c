/* engine/statements/create_source.c: CREATE SOURCE and ALTER SOURCE. The engine starts a source
 * when its object is committed, and starts it again from its logged position when it is
 * redefined. */
#include "engine/session_state.h"
#include "engine/statements/source_kinds.h"
#include "engine/statements/subsource.h"
#include "engine/statements/time_options.h"
#include "engine/statements/watermark.h"

enum { SKIPS_KEPT = 100 };

static const SourceKind *const kinds[] = {
    &kafka_source_kind,
    &webhook_source_kind,
    &generator_source_kind,
    &postgres_source_kind,
};

static bool set_on_error(Command *command, Object *source, const char *name,
                         const OptionValue *value, Error *err) {
    int choice = option_choice(value, (const char *const[]){"skip", "stop", NULL});
    if (choice < 0) return option_invalid(name, "SKIP or STOP", err);
    object_remove_option(source, SOURCE_STOP_ON_ERROR);
    if (choice) object_add_option(source, SOURCE_STOP_ON_ERROR, "true", NO_OBJECT);
    return true;
}

static bool set_epoch_unit(Command *command, Object *source, const char *name,
                           const OptionValue *value, Error *err) {
    static const int64_t micros[] = {1000000, 1000, 1};
    int choice = option_choice(value, (const char *const[]){"s", "ms", "us", NULL});
    if (choice < 0) return option_invalid(name, "'s', 'ms' or 'us'", err);
    object_remove_option(source, name);
    option_add_integer(source, name, micros[choice]);
    return true;
}

static const OptionRule with_rules[] = {
    {"on error", set_on_error},
    {SOURCE_EPOCH_UNIT, set_epoch_unit},
    {OPTION_IDLE_TIMEOUT, option_store_duration},
    {OPTION_MAX_FUTURE, option_store_duration},
    {OPTION_RETAIN_ROWS, option_store_duration},
    {OPTION_RETAIN_DEAD_LETTERS, option_store_duration},
    {OPTION_RETAIN_HISTORY, option_store_duration},
};

static const SourceKind *find_kind(const char *connector, Error *err) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strcmp(kinds[i]->connector, connector)) return kinds[i];
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "sources from %s are not supported", connector);
    error_hint(err, "The manual's page on sources lists what can be read.");
    return NULL;
}

static bool check_clauses(const SourceKind *kind, const CreateSource *definition, Error *err) {
    const struct {
        SourceClause clause;
        bool given;
        const char *name;
    } clauses[] = {
        {CLAUSE_COLUMNS,
         definition->table.columns.len || definition->table.constraints.len ||
             definition->table.watermark,
         "a list of columns"},
        {CLAUSE_FORMAT, definition->value_format.type, "a FORMAT"},
        {CLAUSE_INCLUDE, definition->includes.len, "INCLUDE"},
        {CLAUSE_ENVELOPE, definition->envelope, "an ENVELOPE"},
        {CLAUSE_TABLES, definition->tables.all || definition->tables.named.len, "FOR TABLES"},
    };
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (clauses[i].given && !(kind->clauses & clauses[i].clause))
            return error_set(err, SQLSTATE_SYNTAX_ERROR, "a %s source cannot have %s",
                             kind->connector, clauses[i].name);
    return true;
}

bool source_create(Command *command, const SourceKind *kind, Error *err) {
    const CreateSource *definition = &command->statement->source;
    Object *source;
    if (!ddl_create(command, OBJECT_SOURCE, &source, err)) return false;
    if (!source) return true;
    source->stored = true;
    object_add_option(source, SOURCE_CONNECTOR, kind->connector, NO_OBJECT);
    /* The default, which ON ERROR replaces. */
    if (definition->envelope == ENVELOPE_TYPE_DEBEZIUM ||
        definition->envelope == ENVELOPE_TYPE_CHANGES)
        object_add_option(source, SOURCE_STOP_ON_ERROR, "true", NO_OBJECT);
    if (!options_apply(command, source, &definition->with, with_rules, COUNT_OF(with_rules),
                       "source", err) ||
        !kind->define(command, source, err))
        return false;
    const WatermarkDef *watermark = definition->table.watermark;
    if ((watermark && !watermark_define(command, source, watermark, err)) ||
        !source_settle_time_options(command, source, err))
        return false;
    ddl_put(command, source);
    return cancel_check(command->env.cancel, err);
}

static bool create_source(Command *command, Error *err) {
    const CreateSource *definition = &command->statement->source;
    const SourceKind *kind = find_kind(definition->connector, err);
    if (!kind || !check_clauses(kind, definition, err)) return false;
    return settings_is(&command->session->settings, SETTING_SOURCES_AS_TABLES, "on")
               ? source_stand_in(command, kind, err)
               : source_create(command, kind, err);
}

/* Removes all but the newest `kept` options called `name`. */
static void trim_options(Object *source, const char *name, size_t kept) {
    ObjectOption *items = source->options.items;
    for (size_t i = source->options.len, seen = 0; i--;)
        if (!strcmp(items[i].name, name) && ++seen > kept)
            memmove(&items[i], &items[i + 1], (--source->options.len - i) * sizeof *items);
}

/* Earlier skips stay, because after the restart another partition's obstacle may come first. */
static bool skip_obstacles(Command *command, Object *source, Error *err) {
    SourceStatus status;
    if (!engine_source_status(txn_engine(command->txn), source->id, command->arena, &status) ||
        !status.obstacles.len) {
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "source \"%s\" has nothing to skip", source->name);
        error_hint(err, "SKIP is for a source that is stalled at a record or at deleted offsets.");
        return false;
    }
    trim_options(source, SOURCE_SKIP, SKIPS_KEPT);
    for (size_t i = 0; i < status.obstacles.len; i++)
        object_add_option(source, SOURCE_SKIP, status.obstacles.items[i], NO_OBJECT);
    return true;
}

static bool alter_source(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SOURCE, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    if (!subsource_refuse(command, old, "alter", err)) return false;
    Object *source = ddl_edit(command, old);
    if (statement->alter_source == ALTER_SOURCE_SKIP) {
        if (!skip_obstacles(command, source, err)) return false;
    } else {
        object_remove_option(source, SOURCE_PAUSED);
        if (statement->alter_source == ALTER_SOURCE_PAUSE)
            object_add_option(source, SOURCE_PAUSED, "true", NO_OBJECT);
    }
    ddl_put(command, source);
    return true;
}

/* Rows are logged decoded, so those already read keep their values, also across a crash. */
static bool set_source_options(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SOURCE, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    if (!subsource_refuse(command, old, "alter", err)) return false;
    Object *source = ddl_edit(command, old);
    if (!options_apply(command, source, &statement->options, with_rules, COUNT_OF(with_rules),
                       "source", err) ||
        !source_settle_time_options(command, source, err))
        return false;
    ddl_record_alter(command, source);
    ddl_put(command, source);
    return true;
}

const StatementClass set_source_options_class = {"ALTER SOURCE", ACCESS_DDL,
                                                 .run = set_source_options};
const StatementClass create_source_class = {"CREATE SOURCE", ACCESS_DDL, .run = create_source};
const StatementClass alter_source_class = {"ALTER SOURCE", ACCESS_DDL, .run = alter_source};
