/* sources/kafka_changes.h: ENVELOPE CHANGES. Holds back a tick's messages until its last one, on
 * disk if they are many, so that the position only ever stands between two of the writer's ticks.
 * Threads: one user at a time. */
#pragma once

#include "sources/kafka_position.h"

typedef struct ChangeReader ChangeReader;

/* It reads on from `position`, and moves that. The arguments must outlive it. */
ChangeReader *change_reader_open(const Object *source, KafkaPosition *position, Store *spill);
void change_reader_close(ChangeReader *reader); /* Accepts NULL. */

/* Adds the ticks that `records` complete to `delivery`, whose arena must hold the records' bytes.
 * False, with `stall` set, if the source must stop; the ticks before that are still added. */
MUST_USE bool change_reader_take(ChangeReader *reader, const Record *records, size_t count,
                                 Delivery *delivery, Stall *stall);

bool change_reader_is_mid_tick(const ChangeReader *reader);
