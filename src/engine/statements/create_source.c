/* engine/statements/create_source.c: CREATE SOURCE and ALTER SOURCE. The engine starts a source
 * when its object is committed, and starts it again from its logged position when it is
 * redefined. */
#include "connections/kafka_topic.h"
#include "engine/statements/source_columns.h"
#include "engine/statements/source_format.h"
#include "sources/records.h"

#include <errno.h>
#include <inttypes.h>

enum { TOPIC_NAME_MAX = 249, SKIPS_KEPT = 100 };

static bool read_integer(const OptionValue *value, int64_t *out) {
    if (value->kind != OPTION_NUMBER) return false;
    char *end;
    errno = 0;
    *out = strtoll(value->text, &end, 10);
    return !errno && !*end;
}

static void add_integer(Object *source, const char *name, int64_t value) {
    object_add_option(source, name, arena_printf(&source->arena, "%" PRId64, value), NO_OBJECT);
}

static bool set_topic(Command *command, Object *source, const char *name, const OptionValue *value,
                      Error *err) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!option_store_string(command, source, name, value, err)) return false;
    size_t len = strspn(value->text, allowed);
    return (!value->text[len] && len <= TOPIC_NAME_MAX) ||
           option_invalid(name, "at most 249 letters, digits, dots, underscores and hyphens", err);
}

static bool set_start_offsets(Command *command, Object *source, const char *name,
                              const OptionValue *value, Error *err) {
    size_t count;
    const OptionValue *items = option_items(value, &count);
    for (size_t i = 0; i < count; i++) {
        int64_t offset;
        if (!read_integer(&items[i], &offset) || offset < 0)
            return option_invalid(name, "a list of integers from 0 up, one per partition", err);
        add_integer(source, name, offset);
    }
    return true;
}

static bool set_start_timestamp(Command *command, Object *source, const char *name,
                                const OptionValue *value, Error *err) {
    int64_t at;
    if (!read_integer(value, &at)) return option_invalid(name, "a number of milliseconds", err);
    if (at < 0) at += clock_wall_us() / 1000;
    add_integer(source, name, MAX(at, 0));
    return true;
}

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
    add_integer(source, name, micros[choice]);
    return true;
}

static const OptionRule kafka_rules[] = {
    {SOURCE_TOPIC, set_topic},
    {SOURCE_START_OFFSET, set_start_offsets},
    {SOURCE_START_TIMESTAMP, set_start_timestamp},
    {SOURCE_GROUP_PREFIX, option_store_string},
    {"shard", NULL},
};

static const OptionRule with_rules[] = {
    {"on error", set_on_error}, {SOURCE_EPOCH_UNIT, set_epoch_unit}, {"idle timeout", NULL},
    {"max future", NULL},       {"retain rows for", NULL},           {"retain history for", NULL},
};

static bool set_options(Command *command, Object *source, const CreateSource *definition,
                        Error *err) {
    if (definition->envelope == ENVELOPE_TYPE_DEBEZIUM) /* The default, which ON ERROR replaces. */
        object_add_option(source, SOURCE_STOP_ON_ERROR, "true", NO_OBJECT);
    if (!options_apply(command, source, &definition->options, kafka_rules, COUNT_OF(kafka_rules),
                       "Kafka source", err) ||
        !options_apply(command, source, &definition->with, with_rules, COUNT_OF(with_rules),
                       "source", err))
        return false;
    if (!object_option(source, SOURCE_TOPIC))
        return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "a Kafka source needs a TOPIC");
    if (object_option(source, SOURCE_START_OFFSET) && object_option(source, SOURCE_START_TIMESTAMP))
        return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                         "START OFFSET and START TIMESTAMP cannot both be given");
    return true;
}

/* Only a warning, since a producer may be about to create the topic. */
static void warn_if_unreadable(Command *command, const Object *source, const Object *connection) {
    if (object_option(connection, CONNECTION_OPTION_UNVALIDATED)) return;
    KafkaConfig config = kafka_config(command->catalog, connection, command->arena);
    Error warning;
    if (kafka_topic_check(&config, object_option(source, SOURCE_TOPIC)->value, command->env.cancel,
                          &warning))
        return;
    error_hint(&warning, "The source is stalled until it can read the topic.");
    session_report(command->session, "WARNING", &warning);
}

static bool create_source(Command *command, Error *err) {
    const CreateSource *definition = &command->statement->source;
    if (strcmp(definition->connector, "kafka") != 0) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "sources from %s are not supported",
                   definition->connector);
        error_hint(err, "Use CREATE SOURCE ... FROM KAFKA.");
        return false;
    }
    Object *source;
    if (!ddl_create(command, OBJECT_SOURCE, &source, err)) return false;
    if (!source) return true;
    object_add_option(source, SOURCE_CONNECTOR, definition->connector, NO_OBJECT);
    const Object *connection = source_use_connection(command, source, &definition->connection,
                                                     definition->connector, SOURCE_CONNECTION, err);
    if (!connection) return false;
    if (!set_options(command, source, definition, err) ||
        !source_define_columns(command, source, err) ||
        !records_open(command->catalog, source, NULL, NULL, command->arena, err))
        return false;
    warn_if_unreadable(command, source, connection);
    ddl_put(command, source);
    return cancel_check(command->env.cancel, err);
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
    Object *source = ddl_edit(command, old);
    if (!options_apply(command, source, &statement->options, with_rules, COUNT_OF(with_rules),
                       "source", err))
        return false;
    ddl_record_alter(command, source);
    ddl_put(command, source);
    return true;
}

const StatementClass set_source_options_class = {"ALTER SOURCE", ACCESS_DDL,
                                                 .run = set_source_options};
const StatementClass create_source_class = {"CREATE SOURCE", ACCESS_DDL, .run = create_source};
const StatementClass alter_source_class = {"ALTER SOURCE", ACCESS_DDL, .run = alter_source};
