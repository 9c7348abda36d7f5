/* engine/core/guard.h: the refusals of a replacement that depend on rows, and so wait for the
 * commit. Those that follow from the definitions are in statements/replace.c. */
#pragma once

#include "engine/core/graph.h"

/* The readers of a replaced relation that its difference could break. Each may be NULL. */
typedef struct Guard {
    const Object *object;
    const Object *needs_old_rows, *needs_no_retraction, *needs_no_late_row, *needs_floors;
} Guard;

typedef LIST(Guard) GuardList;

GuardList guards_between(const Catalog *before, const Catalog *after, Arena *arena);

/* Between ticks. Also fails if the new version is in error and the old one is not. */
MUST_USE bool guard_check(const Graph *graph, const Catalog *after, const Guard *guard, Error *err);

/* From any thread. Fails if a running view holds something that its inputs could not give again. */
MUST_USE bool guard_history(Graph *graph, const Object *view, Error *err);
