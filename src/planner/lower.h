/* planner/lower.h: what the files that build the physical plan share. */
#pragma once

#include "planner/optimizer.h"

/* A node's output, with the filters and projections that have not been made a PLAN_MAP yet. */
typedef struct Stream {
    int node;
    ExprList filters;  /* Over the node's positions. */
    ColumnMap columns; /* From ids to expressions over the node's positions. */
    bool ordered;      /* As the Request asked. */
} Stream;

typedef struct Request {
    ColumnSet needed;  /* May include columns that the node does not offer. */
    SortKeyList order; /* Wanted, if it comes cheaply. */
    bool is_last;      /* In a one-off plan, only maps follow. */
} Request;

typedef struct BuiltNode {
    PlanNode node;
    Bytes saved;       /* Its stored form, once it has had to be compared. */
    IntList consumers; /* The nodes whose first input it is. */
} BuiltNode;

typedef struct LoopScope LoopScope;

typedef struct Lowering {
    Optimizer *opt;
    Arena *arena;
    LIST(BuiltNode) nodes;
    IntList scans;
    const Stream **shared; /* By slot; NULL until it is lowered. */
    LoopScope *loop;       /* The innermost one that is being lowered. */
} Lowering;

static inline const PlanNode *node_at(const Lowering *lowering, int node) {
    return &lowering->nodes.items[node].node;
}

/* plan_builder.c */

/* Returns the node's position, which is an earlier one's if that computes the same. */
int add_node(Lowering *lowering, PlanNode node);
const Plan *finish_plan(Lowering *lowering);

/* Also gives the node the types of `columns`, which are the ids of its output. */
Stream add_operator(Lowering *lowering, PlanNode node, IntList columns);

Stream stream_of(Lowering *lowering, int node, IntList columns); /* One id for each position. */
const Expr *stream_value(Lowering *lowering, const Stream *stream, int column);
Stream stream_select(Lowering *lowering, const Stream *stream, IntList from, IntList to);
void stream_filter(Lowering *lowering, Stream *stream, ExprList conditions);
void stream_compute(Lowering *lowering, Stream *stream, IntList columns, ExprList values);

/* A node with just these columns, in this order. `repeat` is over ids, and may be NULL. */
int stream_emit(Lowering *lowering, Stream stream, IntList columns, const Expr *repeat);

/* An equivalent without filters, whose columns are all plain positions. */
Stream stream_settle(Lowering *lowering, Stream stream);

/* lower.c */
Stream lower(Lowering *lowering, Rel *rel, Request request);

/* lower_scan.c */

/* A scan, with the conditions of the filters right above it. */
typedef struct FilteredScan {
    Rel *scan;
    ExprList conditions;
} FilteredScan;

bool as_filtered_scan(Optimizer *opt, Rel *rel, FilteredScan *out);
bool scan_has_bounds(Lowering *lowering, FilteredScan read); /* It need not read every row. */
Stream lower_scan(Lowering *lowering, FilteredScan read, Request request);
int add_scan(Lowering *lowering, const Rel *scan, const Object *object, ScanPlan plan,
             IntList columns);

/* lower_loop.c */
Stream lower_recursive(Lowering *lowering, const Rel *rel);
Stream lower_mutual(Lowering *lowering, const Rel *rel);
Stream lower_variable(Lowering *lowering, const Rel *read);
void add_to_loop_bodies(Lowering *lowering, int node); /* Those that its inputs are in. */
Stream add_join(Lowering *lowering, PlanNode join, IntList columns); /* As add_operator. */

/* lower_threshold.c */

/* A semi join that is_threshold and gives the `needed` columns of `filter`, or NULL. */
Rel *filter_as_threshold(Optimizer *opt, const Rel *filter, ColumnSet needed);
Stream lower_threshold(Lowering *lowering, const Rel *join, ColumnSet needed);

/* lower_join.c */
JoinKeyList key_positions(Lowering *lowering, JoinKeyList keys, IntList left, IntList right);
Stream lower_join(Lowering *lowering, Rel *rel, ColumnSet needed);
Stream lower_lookup(Lowering *lowering, Rel *rel, ColumnSet needed);

/* lower_time.c */
Stream lower_asof(Lowering *lowering, const Rel *rel, ColumnSet needed);
Stream lower_sessions(Lowering *lowering, const Rel *rel);

/* lower_clock.c */

/* An equivalent with at least `columns`, whose comparisons with the clock are operators. */
Stream lower_clock(Lowering *lowering, Stream stream, IntList columns);
void check_clock_uses(Lowering *lowering); /* Refuses what is left in a maintained plan. */
