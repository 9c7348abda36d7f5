/* engine/statements/source_kafka.c: CREATE SOURCE … FROM KAFKA. */
#include "connections/kafka_topic.h"
#include "engine/statements/source_columns.h"
#include "engine/statements/source_format.h"
#include "engine/statements/source_kinds.h"
#include "sources/records.h"

static bool set_start_offsets(Command *command, Object *source, const char *name,
                              const OptionValue *value, Error *err) {
    size_t count;
    const OptionValue *items = option_items(value, &count);
    for (size_t i = 0; i < count; i++) {
        int64_t offset;
        if (!option_integer(&items[i], &offset) || offset < 0)
            return option_invalid(name, "a list of integers from 0 up, one per partition", err);
        option_add_integer(source, name, offset);
    }
    return true;
}

static bool set_start_timestamp(Command *command, Object *source, const char *name,
                                const OptionValue *value, Error *err) {
    int64_t at;
    if (!option_integer(value, &at)) return option_invalid(name, "a number of milliseconds", err);
    if (at < 0) at += clock_wall_us() / 1000;
    option_add_integer(source, name, MAX(at, 0));
    return true;
}

static bool set_shard(Command *command, Object *source, const char *name, const OptionValue *value,
                      Error *err) {
    int64_t shard, count;
    if (value->kind != OPTION_PART || !option_integer(&value->items.items[0], &shard) ||
        !option_integer(&value->items.items[1], &count) || shard < 0 || shard >= count)
        return option_invalid(name, "written i OF n, with i from 0 to n - 1", err);
    option_add_integer(source, name, shard);
    option_add_integer(source, SOURCE_SHARD_COUNT, count);
    return true;
}

static const OptionRule kafka_rules[] = {
    {SOURCE_TOPIC, option_store_topic},
    {SOURCE_START_OFFSET, set_start_offsets},
    {SOURCE_START_TIMESTAMP, set_start_timestamp},
    {SOURCE_GROUP_PREFIX, option_store_string},
    {SOURCE_SHARD, set_shard},
};

static bool set_options(Command *command, Object *source, const OptionList *options, Error *err) {
    if (!options_apply(command, source, options, kafka_rules, COUNT_OF(kafka_rules), "Kafka source",
                       err))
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

static bool define(Command *command, Object *source, Error *err) {
    const CreateSource *definition = &command->statement->source;
    const Object *connection = source_use_connection(command, source, &definition->connection,
                                                     definition->connector, SOURCE_CONNECTION, err);
    if (!connection || !set_options(command, source, &definition->options, err) ||
        !source_define_columns(command, source, err) ||
        (definition->envelope != ENVELOPE_TYPE_CHANGES &&
         !records_open(command->catalog, source, NULL, NULL, command->arena, err)))
        return false;
    warn_if_unreadable(command, source, connection);
    return true;
}

const SourceKind kafka_source_kind = {
    "kafka", CLAUSE_COLUMNS | CLAUSE_FORMAT | CLAUSE_INCLUDE | CLAUSE_ENVELOPE, define};
