/* engine/core/succession.h: replacing a view, index or sink while it runs.
 * The new version is a hidden relation with the same id, which keeps the difference between its
 * rows and the old one's. In the tick that puts it in the catalog, that difference is the old one's
 * last change: so its readers need nothing else. The new one then inherits them.
 * Those readers know only the old columns, so the difference is taken in those. */
#pragma once

#include "engine/core/graph.h"

/* Adds one step of both to the difference. */
void succession_follow(Relation *successor, const Object *old, RunList *old_change);

/* The old one's last step, after the new one's; and, under the graph's mutex, once both are
 * published. */
void succession_last_step(Relation *old, int64_t tick);
void succession_hand_over(Relation *old, int64_t tick);
