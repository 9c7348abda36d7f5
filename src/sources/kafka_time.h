/* sources/kafka_time.h: event time across a topic's partitions: which are idle, and which are held
 * back until the others catch up (README.md). For the reader of a source with a watermark. */
#pragma once

#include "sources/kafka_source.h"

/* Since its time was `mark`, which the slowest has yet to reach, a partition gave `records`. */
typedef struct Lead {
    int64_t mark;
    size_t records;
    bool is_held;
} Lead;

typedef struct Pacer {
    KafkaSource *source;
    LIST(Lead) leads;
    uint64_t survey; /* The last that it has followed. */
} Pacer;

void pacer_follow_partitions(Pacer *pacer); /* After the position may have gained some. */
void pacer_count(Pacer *pacer, const Record *records, size_t count);

/* Marks the partitions that are idle. Returns the least time of those with a backlog. */
int64_t pacer_survey(Pacer *pacer);

/* Surveys, and then holds partitions or lets them go. True if it let one go. */
bool pacer_update(Pacer *pacer, KafkaClient *client);
void pacer_publish(const Pacer *pacer); /* What follows from the update has been delivered. */

void pacer_release(Pacer *pacer, KafkaClient *client); /* Before the client is closed. */
