/* dataflow/time/gaps.h: how far apart the time columns of any one row can be.
 * A time is a date, timestamp or timestamptz, counted in microseconds since 2000. Two columns with
 * a known gap are either both NULL or both not. */
#pragma once

#include "functions/expr.h"

#define NO_GAP INT64_MIN

bool type_is_time(Type type);
int64_t time_of(Type type, Datum value);
Datum time_ceiling(Type type, int64_t time);     /* The least value that is not before `time`. */
int64_t time_shift(int64_t time, int64_t shift); /* Stops at, and stays at, either infinity. */

/* One function or cast of a time: its result is from `least` to `most` after `arg`. */
typedef struct TimeStep {
    const Expr *arg;
    int64_t least, most;
    bool rounds;      /* It never falls as its argument rises, so it can be applied to a bound. */
    bool adds_offset; /* A zone's, at that time. */
} TimeStep;

/* `is_zoned` if the expression runs in a zone other than UTC. */
bool as_time_step(const Expr *expr, bool is_zoned, TimeStep *out);

typedef struct Gap {
    int later, earlier;
    int64_t least; /* Column `later` is at least column `earlier` plus this. */
} Gap;

typedef LIST(Gap) GapList;

int64_t gap_between(const GapList *gaps, int later, int earlier); /* NO_GAP if it is not known. */

/* Each also adds what follows. */
void gaps_add(Arena *arena, GapList *gaps, Gap gap);
void gaps_add_equal(Arena *arena, GapList *gaps, int a, int b);
void gaps_add_filters(Arena *arena, GapList *gaps, const ExprList *filters, bool is_zoned);

/* The gaps between `outputs`, which are computed from columns that have `gaps`. */
GapList gaps_of_outputs(Arena *arena, const GapList *gaps, const ExprList *outputs, bool is_zoned);
