/* planner/rel.h: the logical plan, which the binder makes and the later passes rewrite.
 * Every column has an id that is unique in the statement and defined by exactly one node; an
 * EXPR_COLUMN, a SortKey and an argument list hold ids. Expressions contain no subqueries: each is
 * a REL_APPLY below its user, and a correlated reference is just an id from further out. */
#pragma once

#include "catalog/catalog.h"
#include "dataflow/plan.h"

typedef struct RelColumn {
    Type type;
    const char *name; /* For EXPLAIN. */
} RelColumn;

/* The statement's columns, by id. */
typedef struct RelSpace {
    Arena *arena;
    LIST(RelColumn) columns;
} RelSpace;

static inline int rel_new_column(RelSpace *space, Type type, const char *name) {
    list_push(space->arena, &space->columns, (RelColumn){type, name});
    return (int)space->columns.len - 1;
}

/* A node offers the columns that it `defines` and, unless it says otherwise, its inputs'. */
typedef enum RelKind {
    REL_SCAN,    /* Defines one column per column of `object`; without one, the given rows'. */
    REL_VALUES,  /* `exprs` row by row. One row of no columns stands for a missing FROM. */
    REL_FILTER,  /* `exprs` are all true. */
    REL_COMPUTE, /* Defines one column per expression, each over the input. */
    /* `exprs` are all true. A semi or anti join offers the left columns only. The binder may give a
     * full join its condition as a third input: filters and subqueries over a single row. */
    REL_JOIN,
    REL_APPLY, /* The right input is evaluated for each left row, and may use its columns. */
    /* Offers only what it defines: a copy of each `group` column, then one column per call. */
    REL_AGGREGATE,
    REL_SET,    /* Offers only what it defines; `branches[i]` are input i's matching columns. */
    REL_TOPK,   /* LIMIT, OFFSET and DISTINCT ON. */
    REL_EXPAND, /* Defines the outputs of the set-returning `exprs`, as PLAN_EXPAND does. */
    REL_WINDOW, /* Defines one column per call. */
    REL_SHARED, /* One use of a CTE that is computed once: defines a copy of `shared->columns`. */
    /* WITH RECURSIVE: a REL_SET union of an anchor and a step, which reads REL_VARIABLE 0. */
    REL_RECURSIVE,
    /* WITH MUTUALLY RECURSIVE: one input per variable and then the body, each with its
     * `branches` entry. Defines a copy of the body's. */
    REL_MUTUAL,
    REL_VARIABLE, /* Defines a copy of the columns of variable `variable` of loop `loop`. */
    REL_REPEAT,   /* Made by the optimiser: each row, `exprs[0]` times. */
    REL_ASOF,     /* An inner or left join on `keys` and `asof`, as PLAN_ASOF. */
    REL_LOOKUP,   /* An inner or left join on `keys` and `exprs`, as PLAN_LOOKUP. */
    /* Defines the first and last time of each row's session, by `window`'s partition and order. */
    REL_SESSION,
    /* Made by the optimiser from that. Offers only what it defines, as PLAN_SESSIONS emits it. */
    REL_SESSIONS,
} RelKind;

typedef enum ApplyKind {
    APPLY_INNER, /* LATERAL; `exprs` are the join condition. Offers both sides' columns. */
    APPLY_LEFT,  /* LEFT JOIN LATERAL, likewise. */
    /* Offers the left columns and the right's of the one row, or NULLs. Defines a bool that is true
     * if there were more rows: the binder's expression raises the error, where it is reached. */
    APPLY_SCALAR,
    APPLY_EXISTS, /* Offers the left columns, and defines a bool. */
    APPLY_ANY,    /* Likewise: the three-valued OR of `exprs[0]`, over both sides, for each row. */
    /* Made by the optimiser: the left rows for which some right row makes all `exprs` true; for
     * which none does; and for which APPLY_ANY would give false. */
    APPLY_SEMI,
    APPLY_ANTI,
    APPLY_NOT_ANY,
} ApplyKind;

typedef enum SetKind { SET_UNION, SET_INTERSECT, SET_EXCEPT } SetKind;

typedef struct Rel Rel;

typedef struct RelShared {
    Rel *rel; /* Not correlated. The binder's reads no enclosing loop's variable either. */
    IntList columns;
    int slot; /* The optimiser's; starts at 0. */
    /* Not a CTE but a view, shared only so that errors cannot show the rows that it leaves out. */
    bool is_shield;
} RelShared;

struct Rel {
    RelKind kind;
    LIST(Rel *) inputs;
    IntList defines;
    ExprList exprs;

    const Object *object;
    size_t rows;
    JoinKind join;
    ApplyKind apply;
    /* REL_APPLY in a CASE arm or the like: over the left input, true where the result is used.
     * The right input raises no error for other rows. NULL for always. */
    const Expr *guard;
    /* REL_APPLY: whatever is volatile in the right input runs afresh for each left row, even an
     * equal one. So it is for a function's body, and for a subquery that reads the row. */
    bool per_row;
    AggregatePlan aggregate; /* Here any call may be `distinct`. */
    SetKind set;
    bool all;
    LIST(IntList) branches;
    TopKPlan topk;
    bool ordinality;
    WindowPlan window;
    ThresholdPlan asof; /* Its `join` is unused. */
    int64_t gap;        /* A session's. */
    RelShared *shared;
    int loop, variable;  /* `loop` numbers a REL_RECURSIVE or REL_MUTUAL within the statement. */
    int64_t round_limit; /* REL_MUTUAL; 0 for the default. */
    bool return_at_limit;

    /* The optimiser's (optimizer.h); they start zeroed. */
    JoinKeyList keys; /* More conditions of a REL_JOIN. */
    bool lazy;        /* A REL_JOIN tests what can fail only on pairs that its other keys match. */
    IntList exact;    /* Those of a union's columns whose spellings it tells apart. */
    IntList carried;  /* Outer columns that a REL_VARIABLE, or a volatile node, varies with. */
    const struct Facts *facts;
};

static inline Rel *rel_new(RelSpace *space, RelKind kind, Rel *left, Rel *right) {
    Rel *rel = ARENA_NEW(space->arena, Rel);
    rel->kind = kind;
    if (left) list_push(space->arena, &rel->inputs, left);
    if (right) list_push(space->arena, &rel->inputs, right);
    return rel;
}
