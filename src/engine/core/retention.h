/* engine/core/retention.h: what a relation keeps and for how long: RETAIN ROWS, RETAIN HISTORY and
 * a sink's backlog. Rows expire in ticks, so that recovery repeats it; their space is freed later.
 */
#pragma once

#include "engine/core/relation.h"

/* The three parts of a step: once the change is known; under the graph's mutex, once the relation's
 * blame is; and after that. */
void retention_step(Relation *relation, int64_t tick);
void retention_publish(Relation *relation, int64_t tick);
void retention_end_step(Relation *relation);

/* Which columns of a source's new rows recovery needs: if it keeps nothing, only those that are
 * read. NULL for all. */
const bool *retention_logged_columns(const Relation *source, Arena *arena);

/* The chunks that a source ceases to retain in a step, negated, stored as `owner` stores things. */
RunList *retention_expiring(const Relation *owner, const Delta *delta, Error *damage);

int64_t retention_grain(int64_t retention_ms); /* Wake-ups to forget are at multiples of this. */
/* The first such multiple at which something is old enough. */
int64_t retention_due(int64_t arrived_ms, int64_t retention_ms);
int64_t retention_wake_at(const Relation *relation); /* When there is more to forget, or NO_WAKE. */
