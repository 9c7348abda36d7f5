/* sinks/kafka_ledger.h: an exactly-once sink's record in partition 0 of its progress topic.
 * Stored format: the key is the sink's UUID, and the value a JSON object of KafkaLedger's numbers.
 * Threads: the sink's. */
#pragma once

#include "connections/kafka_topic.h"
#include "sinks/kafka_producer.h"

typedef struct KafkaLedger {
    SinkProgress progress;
    int64_t messages;   /* Written in the sink's whole life. */
    int64_t generation; /* How many times the sink has been opened. */
} KafkaLedger;

/* Call it before fencing, with the progress topic and the engine's progress. It fails if another
 * server has opened the sink since this process did, or has written what this one lacks. So two
 * servers do not take turns, and one that cannot go on does not stop one that can. */
MUST_USE bool kafka_ledger_check(KafkaTopic *topic, const SinkHost *host, SinkProgress known,
                                 Error *err);

/* Call it after fencing. Reads the last committed record, and commits the next generation's. */
MUST_USE bool kafka_ledger_claim(KafkaTopic *topic, const KafkaConfig *config, const SinkHost *host,
                                 SinkProgress known, KafkaProducer *producer, KafkaLedger *out,
                                 Error *err);

/* Commits the producer's transaction, with the record as its last message. */
MUST_USE bool kafka_ledger_commit(const KafkaLedger *ledger, const Object *sink,
                                  KafkaProducer *producer, Error *err);
