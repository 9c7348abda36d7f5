/* sources/kafka_position.h: how far a source has read, and whether its topic still agrees.
 * Stored format: a version, the two counts and the number of partitions as varints; then for each
 * its next offset and its witness's, as signed varints, and the witness's hash in 8 bytes. Last
 * come the tracker, and `writer` and `sequence` as varints, if the second is not 0. */
#pragma once

#include "connections/kafka_topic.h"
#include "sources/records.h"

typedef struct PartitionPosition {
    int64_t next;    /* -1 for a partition that the source does not read. */
    int64_t witness; /* The offset of the last record read; -1 for none. */
    uint64_t hash;   /* Of that record. */
} PartitionPosition;

typedef struct KafkaPosition {
    int64_t messages, dead_letters;
    LIST(PartitionPosition) partitions; /* On the heap. */
    /* Under ENVELOPE CHANGES: the hash of the sink's name for itself, and its next message. */
    uint64_t writer;
    int64_t sequence;
    Tracker tracker;
} KafkaPosition;

/* False for a partition that is another shard's. */
bool kafka_reads_partition(const Object *source, size_t partition);

Bytes kafka_position_encode(const KafkaPosition *position, Arena *arena);
MUST_USE bool kafka_position_decode(Bytes bytes, KafkaPosition *out, Error *err);
void kafka_position_release(KafkaPosition *position);

/* Moves past `records`, which are in offset order within each partition. */
void kafka_position_advance(KafkaPosition *position, const Record *records, size_t count);

/* Why a source cannot go on. */
typedef struct Stall {
    Error error;
    bool is_final; /* Trying again cannot help. */
    Arena arena;
    StringList obstacles;
} Stall;

/* Sets `is_same` if the partition's witness reads back, and fails if another record is there. */
MUST_USE bool kafka_position_witness(const KafkaPosition *position, const Object *source,
                                     KafkaTopic *topic, int32_t partition, bool *is_same,
                                     Stall *stall);

/* Fails if the topic is not the one that was read. */
MUST_USE bool kafka_position_verify(const KafkaPosition *position, const Object *source,
                                    KafkaTopic *topic, Stall *stall);

/* Also fails if unread records are gone. Adds new partitions, and moves past skipped losses. */
MUST_USE bool kafka_position_update(KafkaPosition *position, const Object *source,
                                    KafkaTopic *topic, Stall *stall);
