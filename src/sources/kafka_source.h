/* sources/kafka_source.h: what a Kafka source's threads share. The reader consumes and delivers;
 * the watcher asks where the topic ends and commits offsets, so that neither holds up a record. */
#pragma once

#include "sources/kafka_position.h"

typedef struct KafkaSource {
    Source base;
    Arena arena;
    const Object *object;
    SourceHost host;
    EventTime time;
    KafkaConfig config;
    KafkaTopic *topic; /* NULL while paused. */
    Cancel stop;
    LIST(Thread) threads;

    /* The reader's alone. */
    RecordDecoder *decoder; /* NULL under ENVELOPE CHANGES. */
    KafkaPosition position;

    Mutex mutex; /* Guards the rest. */
    Cond progress, timer;
    rd_kafka_queue_t *queue; /* What the reader waits on, while it has a consumer. */
    int64_t messages, dead_letters, late, future;
    OffsetList delivered, ends;
    int64_t greatest, greatest_at_ends; /* Event time delivered: now, and before `ends_at`. */
    bool wants_survey;                  /* Idle partitions wait to be confirmed again. */
    int64_t ends_at;                    /* The wall clock just before `ends` were asked for. */
    uint64_t surveys, surveyed; /* How often they were, and how often the watermark has followed. */
    _Atomic bool wants_check;   /* The reader should compare its position with the topic. */
    uint64_t checks_begun, last_check; /* `last_check` is the one that `is_stalled` comes from. */
    bool is_stalled;
    Stall stall;
    bool is_unreachable;
    Error unreachable;
    bool logged_stall;
    int64_t stalls;
} KafkaSource;

static inline bool has_watermark(const KafkaSource *source) { return source->time.column >= 0; }

void *kafka_reader_run(void *source);

/* For the reader. */
void kafka_source_publish(KafkaSource *source);     /* `position` has been delivered. */
void kafka_source_begin_check(KafkaSource *source); /* One of the next two must follow. */
void kafka_source_running(KafkaSource *source);
void kafka_source_stall(KafkaSource *source, Stall stall); /* Takes it, and waits to try again. */

/* How long a broker may hold a fetch while it has no records. Set it before any source starts. */
extern const char *kafka_fetch_wait_ms;
