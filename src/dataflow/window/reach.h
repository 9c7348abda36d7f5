/* dataflow/window/reach.h: how far from a row a window's calls read, from the plan alone. */
#pragma once

#include "dataflow/plan.h"

typedef struct WindowReach {
    bool looks_ahead; /* A row's result may depend on rows after its peers. */
    bool reads_all;   /* No bookmark saves a sweep from starting at the partition's first row. */
} WindowReach;

WindowReach window_reach(const Plan *plan, const PlanNode *window);

/* The offset of lag, lead or nth_value, which is 1 for other calls. False if it is not constant. */
bool window_offset(const Plan *plan, const PlanNode *window, const WindowCall *call,
                   int64_t *offset);
