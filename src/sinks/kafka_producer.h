/* sinks/kafka_producer.h: a sink's producer. It keeps each partition's messages in order and writes
 * each once. After any failure it can only be closed.
 * Threads: the sink's. */
#pragma once

#include "connections/kafka.h"
#include "sinks/sink.h"

typedef struct KafkaMessage {
    const char *topic;
    int32_t partition; /* RD_KAFKA_PARTITION_UA to go by the key. */
    Bytes key, value;  /* Null if `ptr` is. */
    Bytes timestamp;   /* For its header; none if `ptr` is NULL. */
} KafkaMessage;

typedef struct KafkaProducer KafkaProducer;

/* For exactly once, it fences the sink's earlier producers and aborts what they left open.
 * `max_bytes` is the topic's limit on a batch. `config` must outlive the producer. */
MUST_USE KafkaProducer *kafka_producer_open(const KafkaConfig *config, const SinkHost *host,
                                            const char *max_bytes, Error *err);
void kafka_producer_close(KafkaProducer *producer); /* Aborts its transaction. Accepts NULL. */

/* Copies the message into a bounded queue, and begins a transaction if one is needed. */
MUST_USE bool kafka_producer_send(KafkaProducer *producer, const KafkaMessage *message, Error *err);

/* Returns when the brokers have all that was sent and, for exactly once, have committed it. */
MUST_USE bool kafka_producer_commit(KafkaProducer *producer, Error *err);
