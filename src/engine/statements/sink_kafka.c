/* engine/statements/sink_kafka.c: CREATE SINK … INTO KAFKA. */
#include "connections/kafka.h"
#include "connections/registry.h"
#include "engine/statements/create_sink.h"
#include "engine/statements/refusal.h"
#include "engine/statements/source_format.h"
#include "sinks/kafka_options.h"

#define DEFAULT_PROGRESS_TOPIC "_freshet-progress"

static bool set_compression(Command *command, Object *sink, const char *name,
                            const OptionValue *value, Error *err) {
    static const char *const types[] = {"none", "gzip", "snappy", "lz4", "zstd", NULL};
    int choice = option_choice(value, types);
    if (choice >= 0) object_add_option(sink, name, types[choice], NO_OBJECT);
    return choice >= 0 || option_invalid(name, "'none', 'gzip', 'snappy', 'lz4' or 'zstd'", err);
}

static bool set_count(Command *command, Object *sink, const char *name, const OptionValue *value,
                      Error *err) {
    int64_t count;
    if (!option_integer(value, &count) || count < 1 || count > 10000)
        return option_invalid(name, "an integer from 1 to 10000", err);
    option_add_integer(sink, name, count);
    return true;
}

static const OptionRule rules[] = {
    {KAFKA_SINK_TOPIC, option_store_topic},
    {KAFKA_SINK_COMPRESSION, set_compression},
    {KAFKA_SINK_PARTITIONS, set_count},
    {KAFKA_SINK_REPLICAS, set_count},
};

static bool set_format(Command *command, Object *sink, const FormatDef *format, Error *err) {
    if (format->type == FORMAT_TYPE_AVRO && format->registry.name)
        return source_use_connection(command, sink, &format->registry, REGISTRY_CONNECTION_TYPE,
                                     KAFKA_SINK_REGISTRY, err);
    return format->type == FORMAT_TYPE_JSON ||
           refuse_feature(
               "a Kafka sink writes JSON, or Avro with a schema registry",
               "Use FORMAT JSON or FORMAT AVRO USING CONFLUENT SCHEMA REGISTRY CONNECTION name.",
               -1, err);
}

static bool define_changes(Object *sink, const CreateSink *definition, Error *err) {
    const ObjectOption *partitions = object_option(sink, KAFKA_SINK_PARTITIONS);
    if (definition->format.type != FORMAT_TYPE_JSON || definition->key.len || !sink->columns.len)
        return refuse_feature("ENVELOPE CHANGES needs a column and FORMAT JSON, and takes no KEY",
                              "Its messages are for another server's source.", -1, err);
    if (object_option(sink, SINK_AT_LEAST_ONCE) || object_option(sink, SINK_NO_SNAPSHOT))
        return refuse_feature("ENVELOPE CHANGES must write every change exactly once",
                              "Remove DELIVERY and SNAPSHOT.", -1, err);
    if (partitions && strcmp(partitions->value, "1") != 0)
        return refuse_feature("ENVELOPE CHANGES writes to one partition",
                              "Remove TOPIC PARTITION COUNT.", -1, err);
    object_add_option(sink, KAFKA_SINK_CHANGES, "true", NO_OBJECT);
    return true;
}

/* Its key only chooses partitions, so the engine need not group rows by it. */
static bool define_none(Object *sink, Error *err) {
    sink->layout.key.len = 0;
    object_remove_option(sink, SINK_UNPROVED_KEY);
    object_add_option(sink, SINK_ADDS_ONLY, "true", NO_OBJECT);
    return sink->append_only ||
           refuse_feature("ENVELOPE NONE needs a relation whose rows are never removed",
                          "Use ENVELOPE UPSERT or DEBEZIUM.", -1, err);
}

static bool set_envelope(Object *sink, const CreateSink *definition, Error *err) {
    if (!definition->has_envelope)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "a kafka sink needs an ENVELOPE");
    for (size_t i = 0; i < definition->key.len; i++)
        option_add_integer(sink, KAFKA_SINK_KEY,
                           object_find_column(sink, definition->key.items[i]));
    if (definition->envelope == ENVELOPE_TYPE_CHANGES) return define_changes(sink, definition, err);
    if (definition->envelope == ENVELOPE_TYPE_NONE) return define_none(sink, err);
    bool is_upsert = definition->envelope == ENVELOPE_TYPE_UPSERT;
    object_add_option(sink, is_upsert ? KAFKA_SINK_UPSERT : KAFKA_SINK_DEBEZIUM, "true", NO_OBJECT);
    return definition->key.len || error_set(err, SQLSTATE_SYNTAX_ERROR, "ENVELOPE %s needs a KEY",
                                            is_upsert ? "UPSERT" : "DEBEZIUM");
}

static bool set_topics(Command *command, Object *sink, Error *err) {
    const Object *connection =
        catalog_get(command->catalog, object_option(sink, SINK_CONNECTION)->object);
    const ObjectOption *topic = object_option(sink, KAFKA_SINK_TOPIC);
    const ObjectOption *named = object_option(connection, KAFKA_OPTION_PROGRESS_TOPIC);
    const char *progress = named ? named->value : DEFAULT_PROGRESS_TOPIC;
    if (!topic)
        return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "a Kafka sink needs a TOPIC");
    if (!strcmp(topic->value, progress))
        return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                         "a sink's TOPIC cannot be its connection's progress topic");
    if (!object_option(sink, SINK_AT_LEAST_ONCE))
        object_add_option(sink, KAFKA_SINK_PROGRESS_TOPIC, progress, NO_OBJECT);
    return true;
}

static bool define(Command *command, Object *sink, const CreateSink *definition, Error *err) {
    return options_apply(command, sink, &definition->options, rules, COUNT_OF(rules), "Kafka sink",
                         err) &&
           set_topics(command, sink, err) && set_format(command, sink, &definition->format, err) &&
           set_envelope(sink, definition, err) && sink_replan(command, sink, err);
}

const SinkForm kafka_sink_form = {"kafka", .takes_connection = true, .takes_key = true,
                                  .takes_format = true, .define = define};
