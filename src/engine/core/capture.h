/* engine/core/capture.h: applies a tick's Debezium events to their source. Each batch has the
 * encoded event (formats/debezium/event.h) before the source's columns. */
#pragma once

#include "engine/core/relation.h"

Batch capture_decode(const Relation *relation, Bytes chunk, Arena *arena);

/* Takes `batches` to the builder and `error_change`. What cannot be ordered suspends the source. */
void capture_apply(Relation *relation, Arena *arena);
