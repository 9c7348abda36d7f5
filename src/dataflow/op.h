/* dataflow/op.h: what an operator is, and what the flow offers it.
 * In each step the scheduler pushes a batch to an input and pulls until the operator is drained,
 * any number of times; then it seals the operator and drains it once more. Within a step the
 * changes come in any order, so a retraction may precede the row that it cancels. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "arrangements/key_table.h"
#include "dataflow/flow.h"

typedef struct Op Op;
typedef struct Loop Loop;
typedef struct Timing Timing;
typedef struct Expiring Expiring;

typedef struct OpClass {
    size_t size;                      /* Of a struct that starts with an Op, and starts zeroed. */
    bool (*open)(Op *op, Error *err); /* Optional, like seal and close. */
    void (*push)(Op *op, int input, const Batch *batch); /* Borrowed until it is drained. */
    bool (*seal)(Op *op, Error *err); /* The inputs have no more for this step. */
    OpStatus (*pull)(Op *op, Batch *out, Error *err);
    void (*close)(Op *op); /* Also after a failed open. */
} OpClass;

/* What all the operators of a flow share. */
typedef struct FlowContext {
    const Plan *plan;
    FlowHost host;
    Arena arena; /* Lives as long as the flow. */
    bool is_first_step;
    bool is_resealing; /* A loop is sealing its body again, within the step. */
    Error damage;      /* For cursors: the scheduler checks it after every call. */
    Builder faults;
    LIST(KeyTable *) tables;
    IntList table_owners; /* Beside `tables`: their operators' ids. */
    const Timing *timing; /* NULL if nothing has a floor. */
    LIST(Expiring *) expiring;
    ScanGauge *gauge; /* May be NULL. */
} FlowContext;

struct Op {
    const OpClass *class;
    FlowContext *flow;
    const PlanNode *node;
    uint32_t id;
    Loop *loop;      /* The innermost one that it is, or is in the body of; may be NULL. */
    bool repeats;    /* Later steps or a loop will seal it again, so it must keep its state. */
    Builder *faults; /* NULL if a row's fault fails the query at once. */
    /* For flow_wake_at; starts as NO_WAKE. It must follow from the stored state, also in `open`. */
    int64_t wake_at;
    Arena scratch; /* Reset before each pull, so it is where output goes. */
};

extern const OpClass scan_class, values_class, map_class, union_class, join_class, threshold_class,
    aggregate_class, topk_class, expand_class, window_class, sort_class, limit_class, gate_class;
extern const OpClass sessions_class, asof_class, lookup_join_class, clock_class, leaders_class,
    first_seen_class;

const PlanNode *op_input(const Op *op, int input);

/* An operator's stored state, asked for in `open`. The flow owns both; `slot` tells an operator's
 * spines apart. */
Spine *op_spine(Op *op, uint32_t slot);
KeyTable *op_key_table(Op *op, uint32_t slot, KeyStateClass class);

/* A number that is stored like a spine. It starts as 0, and the pointer lasts for the step. */
KeyTable *op_register(Op *op, uint32_t slot);
int64_t *register_value(KeyTable *table);

/* The floor that an input's column has after this step, or NO_FLOOR. */
int64_t op_floor(const Op *op, int input, int column);

Pool *op_pool(const Op *op); /* May be NULL. */

/* An empty builder that may spill to the store, and use the workers. */
Builder op_builder(const Op *op);

/* Adds a step's change to a spine, if the operator repeats. */
void op_keep(const Op *op, Spine *spine, RunList *change);
void op_keep_built(const Op *op, Spine *spine, Builder *change); /* Finishes it. */
/* Likewise even if it does not repeat, for a spine that it reads again within the step. */
void op_add_built(const Op *op, Spine *spine, Builder *change);

/* Reports that row `row` of `input`, with its weight, raised `fault`. In a one-off query that is
 * the query's error, and this returns false. */
MUST_USE bool op_fault(Op *op, const Fault *fault, const Batch *input, size_t row, Error *err);

/* Evaluates a LIMIT or OFFSET (`clause`), leaving `*count` alone if it is missing or NULL. */
MUST_USE bool op_row_count(Op *op, const Expr *expr, const char *clause, int64_t *count,
                           Error *err);

MUST_USE bool weight_multiply(int64_t a, int64_t b, int64_t *product, Error *err);

/* The operator's leading columns, keyed like `group`; and where those are in its input. */
Layout op_group_layout(Op *op, SortKeyList group, IntList *columns);
/* An input's columns, keyed by operator_key. */
Layout op_keyed_layout(Op *op, int input);
