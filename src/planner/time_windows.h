/* planner/time_windows.h: what the rewrites of aggregates over HOP and SESSION share. */
#pragma once

#include "planner/optimizer.h"

/* The filters and projections between an aggregate and its window, parted by whether they need the
 * column that the rewrite makes only after aggregating. Each list is in the order of evaluation. */
typedef struct Parted {
    RelList early, late;
    ColumnSet late_columns;
    bool filters_late;
} Parted;

/* Late steps may also read the columns that the aggregate groups by, and `kept`. False if one reads
 * any other early column, if a call needs a late one, or if the new order could raise new errors.
 */
bool part_steps(Optimizer *opt, const Rel *aggregate, ColumnSet kept, Parted *out);
Rel *apply_steps(Optimizer *opt, Rel *input, RelList steps);

/* An aggregate without calls yet, by the early ones of `aggregate`'s keys and by `column`. Its
 * keys keep their ids. */
Rel *group_early(Optimizer *opt, const Rel *aggregate, const Parted *parted, Rel *input,
                 int column);

/* These give an equivalent of the aggregate, or NULL. */
Rel *aggregate_by_panes(Optimizer *opt, const Rel *aggregate, const Rel *hop);
Rel *aggregate_by_sessions(Optimizer *opt, const Rel *aggregate, const Rel *session);

Rel *label_sessions(Optimizer *opt, const Rel *session); /* An equivalent that has operators. */
