/* engine/core/succession.h: replacing a view, index or sink while it runs.
 * The new version is a hidden relation with the same id, which keeps the difference between its
 * rows and the old one's. In the tick that puts it in the catalog, that difference is the old one's
 * last change: so its readers need nothing else. The new one then inherits them. */
#pragma once

#include "engine/core/graph.h"

/* Adds one step of both to the difference. */
void succession_follow(Relation *successor, RunList *old_change);

/* The old one's last step, after the new one's; and, under the graph's mutex, once both are
 * published. */
void succession_last_step(Relation *old);
void succession_hand_over(Relation *old, int64_t tick);

/* The readers of a replaced relation that its difference could break. */
typedef struct Guard {
    const Object *object;
    const Object *needs_no_retraction, *needs_no_late_row, *needs_floors; /* Each may be NULL. */
} Guard;

typedef LIST(Guard) GuardList;

GuardList succession_guards(const Catalog *before, const Catalog *after, Arena *arena);

/* Between ticks. Also fails if the new version is in error and the old one is not. */
MUST_USE bool succession_check(const Graph *graph, const Catalog *after, const Guard *guard,
                               Error *err);
