/* connections/kafka.h: librdkafka clients, configured from a connection object.
 * Threads: any threads may make requests of one client at once. */
#pragma once

#include "base/thread.h"
#include "connections/connection.h"
#include "connections/kafka_bin.h"

/* Stored options. */
#define KAFKA_OPTION_BROKER "broker" /* Repeats. */
#define KAFKA_OPTION_PROTOCOL "security protocol"
#define KAFKA_OPTION_MECHANISM "sasl mechanisms"
#define KAFKA_OPTION_USERNAME "sasl username"
#define KAFKA_OPTION_PASSWORD "sasl password"
#define KAFKA_OPTION_PROGRESS_TOPIC "progress topic"

typedef struct KafkaSetting {
    const char *property, *value;
} KafkaSetting;

typedef LIST(KafkaSetting) KafkaConfig;

const char *kafka_brokers(const Object *connection, Arena *arena); /* With commas between. */

/* Copies all that it needs, secrets included, into `arena`. */
KafkaConfig kafka_config(const Catalog *catalog, const Object *connection, Arena *arena);

typedef struct KafkaClient KafkaClient;

/* A consumer that reads only committed records, checks CRCs, reports the end of each partition and
 * never moves an offset by itself. `extra` ends with a NULL property. `config`, and `stop`, which
 * ends every request early, must outlive the client. Does not wait for a broker. */
MUST_USE KafkaClient *kafka_open(const KafkaConfig *config, const KafkaSetting *extra,
                                 const Cancel *stop, Error *err);

/* The same with a bin, for reading in bulk. A failure leaks the settings, so open another client
 * with `config` first. */
MUST_USE KafkaClient *kafka_open_reader(const KafkaConfig *config, const KafkaSetting *extra,
                                        const Cancel *stop, Error *err);

/* A producer, likewise. Whoever polls it hears of each message's fate through `delivered`. */
typedef void KafkaDelivered(void *context, const rd_kafka_message_t *message);
MUST_USE KafkaClient *kafka_open_producer(const KafkaConfig *config, const KafkaSetting *extra,
                                          const Cancel *stop, KafkaDelivered *delivered,
                                          void *context, Error *err);

void kafka_close(KafkaClient *client); /* Accepts NULL. */
rd_kafka_t *kafka_handle(const KafkaClient *client);
KafkaBin *kafka_bin(KafkaClient *client); /* A reader's. Closing empties it. */

/* Takes a stopped partition's queue, or NULL, and throws away all that is in it or comes later.
 * Before librdkafka 2.1, closing never ends if a deleted partition's queue holds anything. */
void kafka_discard_partition_queue(KafkaClient *client, rd_kafka_queue_t *queue);

/* Makes requests fail as soon as every broker has, for a client that is used once. */
void kafka_fail_fast(KafkaClient *client);

/* Has a fetcher that found its queue full look again now. */
void kafka_wake_fetchers(KafkaClient *client);

/* Repeats `attempt` until it succeeds, for a few seconds. The error starts "could not `purpose`".
 */
typedef rd_kafka_resp_err_t KafkaAttempt(rd_kafka_t *handle, void *arg, int timeout_ms);
MUST_USE bool kafka_request(KafkaClient *client, const char *purpose, KafkaAttempt *attempt,
                            void *arg, const Cancel *cancel, Error *err);

MUST_USE bool kafka_connect(KafkaClient *client, const char *purpose, const Cancel *cancel,
                            Error *err);

/* Such an error, with why a connection last failed or else `code`. Returns false. */
bool kafka_error(KafkaClient *client, const char *purpose, rd_kafka_resp_err_t code, Error *err);

/* Checks the configuration and, with `connect`, that a broker accepts it. */
MUST_USE bool kafka_validate(const KafkaConfig *config, bool connect, const Cancel *cancel,
                             Error *err);
