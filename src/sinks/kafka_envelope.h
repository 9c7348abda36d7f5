/* sinks/kafka_envelope.h: a sink's changes as messages, in its envelope and format.
 * Ownership: an envelope lives in the arena that opened it.
 * Threads:   the sink's. */
#pragma once

#include "sinks/kafka_producer.h"

typedef struct KafkaEnvelope KafkaEnvelope;

/* What has been sent. `messages` starts as the sink's lifetime count. */
typedef struct KafkaTally {
    int64_t messages, bytes;
} KafkaTally;

/* Registers the sink's schemas, if it has any. */
MUST_USE KafkaEnvelope *kafka_envelope_open(const SinkHost *host, Arena *arena, Error *err);

MUST_USE bool kafka_envelope_write(KafkaEnvelope *envelope, const SinkBatch *batch,
                                   KafkaProducer *producer, KafkaTally *tally, Error *err);
