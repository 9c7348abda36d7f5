/* connections/kafka_topic.h: questions about one topic. They go over connections of their own,
 * since on a consumer's they would queue behind its waiting fetch.
 * Threads: any at once, except that one thread at a time may call kafka_topic_peek. */
#pragma once

#include "connections/kafka.h"

typedef struct KafkaTopic KafkaTopic;
typedef LIST(int64_t) OffsetList; /* By partition. */

/* The arguments must outlive it. Does not wait for a broker. */
MUST_USE KafkaTopic *kafka_topic_open(const KafkaConfig *config, const char *name,
                                      const Cancel *stop, Error *err);
/* Likewise, but with a client that has the `extra` of kafka_open in place of a peek's settings. */
MUST_USE KafkaTopic *kafka_topic_open_with(const KafkaConfig *config, const KafkaSetting *extra,
                                           const char *name, const Cancel *stop, Error *err);
void kafka_topic_close(KafkaTopic *topic); /* Accepts NULL. */

/* One quick try at whether the topic exists and may be read. */
MUST_USE bool kafka_topic_check(const KafkaConfig *config, const char *name, const Cancel *cancel,
                                Error *err);

typedef struct KafkaTopicSpec {
    int partitions, replicas;     /* -1 for the broker's default. */
    const KafkaSetting *settings; /* NULL, or ended by a NULL property. */
} KafkaTopicSpec;

/* Fails if the topic does not exist, unless there is a `spec` to create it by. */
MUST_USE bool kafka_topic_require(KafkaTopic *topic, const KafkaTopicSpec *spec, Error *err);

rd_kafka_topic_t *kafka_topic_handle(const KafkaTopic *topic); /* For rd_kafka_consume. */

/* In place of rd_kafka_consume_start, whose failure sets rd_kafka_last_error, and its stop. */
MUST_USE bool kafka_topic_start_consuming(KafkaTopic *topic, int32_t partition, int64_t offset);
void kafka_topic_stop_consuming(KafkaTopic *topic, int32_t partition);

/* Where each partition that the topic has right now ends, for a reader of committed records. */
MUST_USE bool kafka_topic_ends(KafkaTopic *topic, const Cancel *cancel, Arena *arena,
                               OffsetList *out, Error *err);

/* In each of the first `count` partitions, the first offset at or after `timestamp_ms`, or -1 if
 * there is none. RD_KAFKA_OFFSET_BEGINNING asks where each starts. */
MUST_USE bool kafka_topic_offsets(KafkaTopic *topic, size_t count, int64_t timestamp_ms,
                                  Arena *arena, OffsetList *out, Error *err);

/* The record at exactly `offset`, for the caller to destroy; NULL if there is none. */
MUST_USE bool kafka_topic_peek(KafkaTopic *topic, int32_t partition, int64_t offset,
                               rd_kafka_message_t **out, Error *err);

/* NULL if the broker will not say. */
const char *kafka_topic_setting(KafkaTopic *topic, const char *name, Arena *arena);

/* True also if the broker will not say. */
bool kafka_topic_may_compact(KafkaTopic *topic);
