/* connections/kafka_bin.h: destroys a consumer's messages while librdkafka is not making others.
 * A broker thread allocates each message of a fetch as it unpacks it. Freeing the first ones
 * meanwhile contends for that thread's heap and the fetch's reference count, which costs more than
 * decoding them. So they wait here, up to some megabytes, until its next request.
 * Threads: one, apart from what librdkafka's threads set. */
#pragma once

#include "base/arena.h"

#include <librdkafka/rdkafka.h>

typedef struct KafkaBin {
    LIST(rd_kafka_message_t *) messages;
    size_t bytes;
    _Atomic bool is_unpacking; /* Only a hint, since several brokers share it. */
} KafkaBin;

/* The bin must outlive the client that is made from `conf`, and be emptied before that closes. */
void kafka_bin_attach(KafkaBin *bin, rd_kafka_conf_t *conf);
void kafka_bin_add(KafkaBin *bin, rd_kafka_message_t *const *messages, size_t count);
void kafka_bin_empty(KafkaBin *bin);
