/* sources/options.h: the options in which a source's Object holds its definition.
 * The names and values are stored. */
#pragma once

#define SOURCE_CONNECTOR "connector"
#define SOURCE_CONNECTION "connection" /* In `object`. */
#define SOURCE_PAUSED "paused"
#define SOURCE_SKIP "skip" /* Repeats; each is one of SourceStatus.obstacles. */
#define SOURCE_STOP_ON_ERROR "stop on error"
#define SOURCE_DEBEZIUM "debezium"     /* The envelope. */
#define SOURCE_CHANGES "changes"       /* Likewise. */
#define SOURCE_EPOCH_UNIT "epoch unit" /* In microseconds. */
#define SOURCE_KEY_FORMAT "key format"
#define SOURCE_VALUE_FORMAT "value format"
#define SOURCE_KEY_SCHEMA "key schema" /* Both repeat: the reader's FormatSchema.texts. */
#define SOURCE_VALUE_SCHEMA "value schema"
#define SOURCE_KEY_REGISTRY "key registry" /* Both in `object`. */
#define SOURCE_VALUE_REGISTRY "value registry"
#define SOURCE_KEY_MESSAGE "key message" /* These six are DecoderSpec's. */
#define SOURCE_VALUE_MESSAGE "value message"
#define SOURCE_KEY_DELIMITER "key delimiter"
#define SOURCE_VALUE_DELIMITER "value delimiter"
#define SOURCE_KEY_WIDTH "key width"
#define SOURCE_VALUE_WIDTH "value width"

#define SOURCE_REPLICA "replica" /* It is fed as replica_log.h says. */
#define SUBSOURCE_TABLE "table"  /* Its name upstream. */

#define SOURCE_TOPIC "topic"
#define SOURCE_START_OFFSET "start offset"       /* Repeats, by partition. */
#define SOURCE_START_TIMESTAMP "start timestamp" /* In milliseconds since 1970. */
#define SOURCE_GROUP_PREFIX "group id prefix"
#define SOURCE_SHARD "shard" /* Both or neither. */
#define SOURCE_SHARD_COUNT "shard count"

/* Repeats, by column, and says what fills it. */
#define SOURCE_COLUMN "column"
#define COLUMN_VALUE "value"
#define COLUMN_VALUE_FIELD "value field"
#define COLUMN_KEY "key"
#define COLUMN_KEY_FIELD "key field"
#define COLUMN_PARTITION "partition"
#define COLUMN_OFFSET "offset"
#define COLUMN_TIMESTAMP "timestamp"
#define COLUMN_HEADERS "headers"
#define COLUMN_HEADER "header " /* Followed by its name. */
