/* sources/kafka_progress.h: commits a source's offsets to Kafka, so that lag monitors see them.
 * They are never read back, and failing to commit them does not hold the source up.
 * Threads: one at a time. */
#pragma once

#include "sources/kafka_position.h"

typedef struct KafkaProgress KafkaProgress;

const char *kafka_group_id(const Object *source, Arena *arena);

/* The arguments must outlive it. Connects only once there is something to commit. */
KafkaProgress *kafka_progress_open(const KafkaConfig *config, const Object *source);
void kafka_progress_close(KafkaProgress *progress); /* May wait seconds for a silent broker. */

/* `position` must be durable. Does not wait, and does nothing if the last commit has no answer yet
 * or if this position was committed lately. */
void kafka_progress_commit(KafkaProgress *progress, Bytes position);
