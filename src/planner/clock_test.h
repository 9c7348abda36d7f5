/* planner/clock_test.h: recognises the comparisons with the clock that a view can follow. */
#pragma once

#include "planner/optimizer.h"

bool expr_reads_clock(const Expr *expr); /* Accepts NULL. */
bool exprs_read_clock(ExprList list);

/* `value op bound`, where only the bound reads the clock, and rises with it. */
typedef struct ClockTest {
    Comparator op;
    const Expr *value, *bound;
    int64_t slack_ms, period_ms; /* As in ClockPlan. */
} ClockTest;

bool as_clock_test(Optimizer *opt, const Expr *expr, ClockTest *out);
