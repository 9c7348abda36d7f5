/* planner/explain.h: a physical plan as text. Results are in the arena. */
#pragma once

#include "catalog/catalog.h"
#include "dataflow/plan.h"

/* One line per operator, as an indented tree. For a maintained plan it says what bounds the state.
 * `notes`, unless it is NULL, has something to end each node's line with. */
StringList explain_plan(const Plan *plan, bool maintained, const char *const *notes,
                        const Catalog *catalog, Arena *arena);

typedef struct ExplainedNode {
    const char *text;
    StringList columns; /* The names that the text of its consumers uses. */
    int line, depth;    /* Where the tree first shows it, both from 0. */
} ExplainedNode;

/* One for each node of a maintained plan. */
const ExplainedNode *explain_nodes(const Plan *plan, const Catalog *catalog, Arena *arena);
