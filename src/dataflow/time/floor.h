/* dataflow/time/floor.h: a bound on the future. After a step, no change to a column that has a
 * floor has a value below it, unless that is NULL. A source's floor is its watermark; the others
 * are formulas over those, and are worked out at the start of each step. A NULL Floor is no bound,
 * and every function accepts one. */
#pragma once

#include "dataflow/flow.h"
#include "dataflow/time/gaps.h"

typedef enum FloorKind {
    FLOOR_INPUT,
    FLOOR_CLOCK,     /* The least that a temporal filter's bound can be from now on. */
    FLOOR_END,       /* Nothing more will change. */
    FLOOR_PUBLISHED, /* An operator works it out from its state, when it is sealed. */
    FLOOR_SHIFT,
    FLOOR_ROUND,
    FLOOR_OFFSET, /* To or from a zone's local time. */
    FLOOR_LEAST,
    FLOOR_GREATEST,
} FloorKind;

/* The coarseness of a floor that the oldest open session holds back, for however long it lasts. */
#define HELD_BY_SESSIONS INT64_MAX

/* Of the starts of sessions below `limit`, only the `open` ones, in order, can still change. These
 * are values of the column, not times. */
typedef struct OpenStarts {
    int64_t limit;
    LIST(int64_t) open;
} OpenStarts;

typedef struct Floor Floor;
struct Floor {
    FloorKind kind;
    const Floor *parts[2];
    uint32_t relation; /* FLOOR_INPUT */
    int column;
    const ClockPlan *clock;
    int64_t shift;
    const Expr *function;     /* For FLOOR_ROUND and FLOOR_OFFSET; over one column. */
    int64_t coarseness;       /* Roughly how far it may lag what it is made from. */
    bool empties;             /* A temporal filter retracts the rows before it passes them. */
    int64_t value;            /* A time (gaps.h), or NO_FLOOR so far. */
    const OpenStarts *starts; /* For FLOOR_PUBLISHED, in the steps in which a sweep would pay. */
};

typedef struct Formulas {
    Arena *arena;
    LIST(Floor *) floors; /* Each after its parts. */
} Formulas;

const Floor *floor_new(Formulas *formulas, Floor floor);
const Floor *floor_shift(Formulas *formulas, const Floor *floor, int64_t shift, int64_t blur);
const Floor *floor_least(Formulas *formulas, const Floor *a, const Floor *b);
const Floor *floor_greatest(Formulas *formulas, const Floor *a, const Floor *b);

/* Of an expression over columns that have `floors`. */
const Floor *floor_of_expr(Formulas *formulas, const Expr *expr, const Floor *const *floors,
                           bool is_zoned);

static inline int64_t floor_value(const Floor *floor) { return floor ? floor->value : NO_FLOOR; }

void formulas_update(const Formulas *formulas, const FlowHost *host);
void formulas_publish(const Formulas *formulas, const FlowHost *host, const Floor *floor,
                      int64_t value);
