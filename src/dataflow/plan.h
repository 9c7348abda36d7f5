/* dataflow/plan.h: the physical plan, a DAG of operators. Views store theirs, and a restart runs
 * the stored one. Columns are positions; only maps, expansions and look-ups evaluate expressions
 * per row.
 * Contract: given no retractions, a one-off query emits none, so it can be streamed.
 * Threads:  immutable once built. */
#pragma once

#include "functions/expr.h"
#include "values/layout.h"

/* The numbers are stored. */
typedef enum PlanKind {
    PLAN_SCAN = 1,
    PLAN_VALUES = 2,
    PLAN_MAP = 3,
    PLAN_UNION = 4, /* Adds up any number of inputs. */
    PLAN_JOIN = 5,
    PLAN_AGGREGATE = 6,
    PLAN_TOPK = 7,
    PLAN_EXPAND = 8,
    PLAN_WINDOW = 9,
    PLAN_SORT = 10,  /* One-off queries only. */
    PLAN_LIMIT = 11, /* One-off queries only. */
    PLAN_THRESHOLD = 12,
    PLAN_SESSIONS = 13,
    PLAN_ASOF = 14,
    PLAN_LOOKUP = 15,
    PLAN_CLOCK = 16,
    PLAN_GATE = 17, /* Emits each row once column `gate` is below its floor (time/floor.h). */
    PLAN_RECURSIVE = 20,
    PLAN_MUTUAL = 21,
    PLAN_VARIABLE = 22, /* Emits what its loop feeds back. */
    PLAN_STAMP = 23,    /* In a mutual loop: adds the current round as a last column. */
    PLAN_DEFER = 24,    /* Takes the stamps off again, in the greatest of their rounds. */
    PLAN_SETTLE = 25,   /* Its first input's net change, once the second, a mutual loop, ends. */
} PlanKind;

/* In place of a relation's id: the rows that the caller passes in, as RETURNING reads them. */
enum { PLAN_GIVEN_ROWS = 0 };

typedef struct ScanBound {
    const Expr *value; /* NULL for no bound. */
    bool inclusive;
} ScanBound;

/* What a view's own plan knows of one of its floors (time/floor.h). */
typedef struct ViewFloor {
    int64_t coarseness;
    bool empties;
} ViewFloor;

/* Reads an arrangement: a table's, source's, view's or index's. */
typedef struct ScanPlan {
    uint32_t relation;
    IntList columns;
    /* Emits nothing: its one consumer, a join, reads the arrangement in place. That needs the
     * join's keys to be the arrangement's whole key, in order, all ascending and NULLS LAST. */
    bool arranged;
    IntList timed;               /* The positions in `columns` that have a floor. */
    LIST(ViewFloor) view_floors; /* Beside those, for a view. */

    /* One-off queries only. Rows come in the layout's order. The expressions have no columns, and
     * share their column's key bytes (encoding.h); a NULL value, as in SQL, matches nothing. */
    ExprList equal;         /* For the leading key columns. */
    ScanBound lower, upper; /* By value, for the key column after those. */
    bool backward;
} ScanPlan;

/* Emits its rows in the first step. */
typedef struct ValuesPlan {
    size_t rows;
    ExprList cells; /* Row by row; no columns. */
} ValuesPlan;

/* Keeps the rows for which every filter is true, then computes `outputs`. Keeps the order. The
 * filters are one conjunction: a false or NULL one wins over another's fault. */
typedef struct MapPlan {
    ExprList filters;
    ExprList outputs;
    const Expr *repeat; /* If set, an int8 >= 0 that multiplies the row's weight. */
} MapPlan;

typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI
} JoinKind;

/* The two columns' types share their key bytes. */
typedef struct JoinKey {
    int left, right;
    bool nulls_match;
    bool exact;
} JoinKey;

typedef LIST(JoinKey) JoinKeyList;

/* An inner join may leave out the pairs whose time columns are further apart than this. The left is
 * at least the right plus `left_gap`, and the other way round; either may be NO_GAP (time/gaps.h).
 */
typedef struct JoinBand {
    bool is_set;
    int columns[2];
    int64_t left_gap, right_gap;
} JoinBand;

/* Joins on equal keys alone; none makes a cross join. Emits the left columns, then the right
 * ones unless it is a semi or anti join. */
typedef struct JoinPlan {
    JoinKind kind;
    JoinKeyList keys;
    JoinBand band; /* Only for a PLAN_JOIN that reads no arrangement in place. */
} JoinPlan;

/* A join whose pairs must also have `left < right`. Never in a loop's body.
 * PLAN_THRESHOLD is a semi or anti join. PLAN_ASOF is an inner or left one that gives each left row
 * one copy of the nearest such right row, ties broken by the whole row. */
typedef struct ThresholdPlan {
    JoinPlan join;
    int left, right;        /* Their types share their key bytes. */
    bool greater, or_equal; /* For the other three inequalities. */
} ThresholdPlan;

/* An inner or left join of each new left row with the right rows as they are at the end of its
 * step. The left input is append-only, and so is the result. Never in a loop's body. */
typedef struct LookupPlan {
    JoinPlan join;
    const Expr *condition; /* Over the output. May be NULL. */
} LookupPlan;

/* Reads the key's columns and then a finite time; a NULL one is ignored. Emits a row per session:
 * the key in any of its spellings, and the first and last time. Never in a loop's body. */
typedef struct SessionsPlan {
    SortKeyList key;
    int64_t gap; /* In the time's unit. Times that are less far apart share a session. */
} SessionsPlan;

/* Keeps the rows that have `column < bound` at the step's time. Maintained plans only, and never in
 * a loop's body. */
typedef struct ClockPlan {
    int column;
    const Expr *bound;      /* Reads the clock and no column. It shares the column's key bytes. */
    bool greater, or_equal; /* For the other three inequalities. */
    bool flags;             /* Keeps every row, and adds the test's result as a last column. */
    /* Both are 0 if the bound never falls. Otherwise it never falls below what it was `slack_ms`
     * earlier, and falls only at multiples of `period_ms`. */
    int64_t slack_ms, period_ms;
} ClockPlan;

enum { NO_COLUMN = -1 };

typedef struct AggregateCall {
    const Func *func;
    IntList args;
    int filter;        /* A bool column, or NO_COLUMN. */
    SortKeyList order; /* For a Fold. */
    bool distinct;     /* For a Fold only: the planner de-duplicates the others' input. */
} AggregateCall;

/* Emits the group columns, then one per call. With no calls it is DISTINCT. */
typedef struct AggregatePlan {
    SortKeyList group;
    LIST(AggregateCall) calls;
    bool scalar; /* Has no group columns, and a row even for no input. */
    /* Stores no counts. For a maintained, append-only DISTINCT that is not in a loop's body. */
    bool keeps_keys;
} AggregatePlan;

/* Per group, the rows from `offset` up to `offset + limit` in `order`, ties broken by the whole
 * row. Emits the input's columns, in no order. */
typedef struct TopKPlan {
    SortKeyList group, order;
    const Expr *limit, *offset; /* int8, without columns; each may be missing or NULL. */
    bool with_ties;
    /* Stores each group's result as one value. For a maintained plan's append-only input, outside
     * loops, with a limit from 1 to LEADERS_MAX and neither an offset nor ties. */
    bool keeps_leaders;
    bool is_numbered; /* Only with that: adds each row's place in its group, an int8 from 1. */
} TopKPlan;

enum { LEADERS_MAX = 32 };

/* Emits the input's columns, each call's output columns, then the int8 ordinality if asked. The
 * calls advance together, and one that ends early is padded with NULL. */
typedef struct ExpandPlan {
    ExprList calls; /* EXPR_CALLs of FUNC_SET functions, over the input. */
    bool ordinality;
} ExpandPlan;

typedef enum FrameUnit { FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } FrameUnit;
typedef enum FrameEdge {
    EDGE_UNBOUNDED_PRECEDING,
    EDGE_PRECEDING,
    EDGE_CURRENT_ROW,
    EDGE_FOLLOWING,
    EDGE_UNBOUNDED_FOLLOWING
} FrameEdge;
typedef enum FrameExclusion {
    EXCLUDE_NONE,
    EXCLUDE_CURRENT_ROW,
    EXCLUDE_GROUP,
    EXCLUDE_TIES
} FrameExclusion;

typedef struct FrameBound {
    FrameEdge edge;
    /* Without columns. An int8, or for RANGE the distance: any integer for an ordering by integers,
     * a float8 for floats, a numeric for numerics, an interval for dates, times and intervals. */
    const Expr *offset;
} FrameBound;

typedef struct Frame {
    FrameUnit unit;
    FrameBound start, end;
    FrameExclusion exclusion;
} Frame;

typedef struct WindowCall {
    const Func *func; /* FUNC_WINDOW or FUNC_AGGREGATE. */
    IntList args;
    int filter;
    Frame frame;
} WindowCall;

/* Emits the input's columns, then one per call. */
typedef struct WindowPlan {
    SortKeyList partition, order;
    LIST(WindowCall) calls;
} WindowPlan;

/* Consolidates its input and emits it in order. */
typedef struct SortPlan {
    SortKeyList order;
} SortPlan;

/* Counts rows as they come, and when it has enough stops whatever feeds only it. Not in a loop. */
typedef struct LimitPlan {
    const Expr *limit, *offset;
} LimitPlan;

/* Runs its body once more for each round in which something changes (loop/README.md).
 * PLAN_RECURSIVE reads an anchor and a step whose last column is the row's round, and emits the
 * rows that it feeds back. PLAN_MUTUAL feeds input i back to variable i, and emits nothing. */
typedef struct LoopPlan {
    IntList body; /* Ascending: its variables, and the earlier nodes that depend on them. */
    int64_t round_limit, byte_limit;
    bool return_at_limit; /* Reaching `round_limit` is no error. */
    bool distinct;        /* PLAN_RECURSIVE: only the first row of each `key` is taken. */
    SortKeyList key;
} LoopPlan;

typedef struct PlanNode {
    PlanKind kind;
    IntList inputs;   /* Positions of earlier nodes. */
    TypeList types;   /* Of its output. */
    bool append_only; /* Its output is never retracted. */
    union {
        ScanPlan scan;
        ValuesPlan values;
        MapPlan map;
        JoinPlan join;
        ThresholdPlan threshold;
        LookupPlan lookup;
        SessionsPlan sessions;
        ClockPlan clock;
        AggregatePlan aggregate;
        TopKPlan topk;
        ExpandPlan expand;
        WindowPlan window;
        SortPlan sort;
        LimitPlan limit;
        LoopPlan loop;
        int variable;
        int gate;
        IntList stamps; /* PLAN_DEFER's; ascending. */
    };
} PlanNode;

/* The last node is the result, and every other feeds it. A node's position names its state. */
typedef struct Plan {
    LIST(PlanNode) nodes;
    bool keeps_state; /* It forgets nothing that floors say it could. */
} Plan;

static inline bool plan_is_loop(const PlanNode *node) {
    return node->kind == PLAN_RECURSIVE || node->kind == PLAN_MUTUAL;
}

static inline const PlanNode *plan_root(const Plan *plan) {
    return &plan->nodes.items[plan->nodes.len - 1];
}

/* The columns of an input that the operator groups or joins by, as a new list; empty for none. Rows
 * that differ in them do not affect each other. */
SortKeyList operator_key(const PlanNode *node, int input, Arena *arena);

/* The stored form. Loading fails if the bytes are malformed or name a function that is gone. */
void plan_save(const Plan *plan, Buf *out);
void plan_save_node(const PlanNode *node, Buf *out); /* Equal bytes mean equal nodes. */
MUST_USE const Plan *plan_load(Bytes bytes, Arena *arena, Error *err);
