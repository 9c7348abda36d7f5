/* engine/core/replica.h: applies a tick's changes to a copy of an upstream table, in memory that
 * does not grow with them. sources/replica_log.h has their form. */
#pragma once

#include "engine/core/relation.h"

/* Adds a delivery's header to `batches`. Its runs go to `change`, like any others. */
void replica_add_header(Relation *relation, Bytes chunk, Arena *arena);

/* Takes the events out of `change`, and gives the builder what they do to the rows. One that does
 * not fit the rows shows that the copy is wrong, and suspends it. */
void replica_apply(Relation *relation);
