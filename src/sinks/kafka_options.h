/* sinks/kafka_options.h: the options in which a Kafka sink's Object holds its definition.
 * The names and values are stored. */
#pragma once

#define KAFKA_SINK_TOPIC "topic"
#define KAFKA_SINK_PROGRESS_TOPIC "progress topic" /* The connection's when the sink was made. */
#define KAFKA_SINK_COMPRESSION "compression type"
#define KAFKA_SINK_PARTITIONS "topic partition count"
#define KAFKA_SINK_REPLICAS "topic replication factor"
#define KAFKA_SINK_REGISTRY "registry" /* In `object`. With it the format is Avro, else JSON. */

/* At most one of these three. With none, the envelope is NONE. */
#define KAFKA_SINK_UPSERT "upsert"
#define KAFKA_SINK_DEBEZIUM "debezium"
#define KAFKA_SINK_CHANGES "changes"

#define KAFKA_SINK_KEY "key column" /* Repeats: the positions of the message key's columns. */
