/* planner/optimizer.h: what the passes between the binder and the physical plan share.
 * Contract: a pass makes new nodes and leaves old ones as they are, so a node's facts stay true.
 *           Here an id need only be unique among the columns that one node offers: a union, an
 *           aggregate or a shared use may define the very ids that it copies.
 * Errors:   the first one sets `failed`. Passes then return any node, and the result is dropped. */
#pragma once

#include "planner/columns.h"
#include "planner/compile.h"

typedef struct Optimizer {
    const CompileInput *input;
    RelSpace *space;
    Arena *arena;
    bool decorrelated;
    bool failed;
    Error *err;
} Optimizer;

typedef LIST(Rel *) RelList;
typedef LIST(RelShared *) SharedList;

/* For recursive functions: false once planning has failed or is cancelled, or the stack is nearly
 * used up. */
static inline bool can_descend(Optimizer *opt) {
    const Cancel *cancel = opt->input->env ? opt->input->env->cancel : NULL;
    if (!opt->failed) opt->failed = !stack_check(opt->err) || !cancel_check(cancel, opt->err);
    return !opt->failed;
}

static inline void refuse_plan(Optimizer *opt, const char *message, const char *hint) {
    if (opt->failed) return;
    opt->failed = true;
    error_fill(opt->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", message);
    error_hint(opt->err, "%s", hint);
}

/* The passes, in the order of their first use. README.md describes them. */
typedef Rel *Pass(Optimizer *opt, Rel *rel);
Pass simplify, push_down, order_joins, decorrelate, plan_time_windows, look_up, reduce;
Rel *prune(Optimizer *opt, Rel *root, ColumnSet needed); /* Also prunes shared bodies. */
const Plan *lower_plan(Optimizer *opt, Rel *root, SortKeyList order);

const Expr *fold(Optimizer *opt, const Expr *expr);

/* An equivalent whose joins have only `keys`. A semi or anti join stays one, at the top. */
Rel *equijoin(Optimizer *opt, Rel *join);
Rel *with_join_keys(Optimizer *opt, Rel *join); /* Its `exprs` are what cannot be keys. */

/* Whether such a join has an operator as it is, with its one inequality (lower_threshold.c). */
bool is_threshold(Optimizer *opt, const Rel *join);

/* time_windows.c. Both look down through filters and projections only. */

/* The columns that an aggregate over `rel` would rather make after grouping than before. */
ColumnSet late_window_columns(Optimizer *opt, Rel *rel);
/* The time that `column` is a fixed length after, so that each determines the other; or NO_COLUMN.
 */
int shifted_column(const Rel *rel, int column);

/* An uncorrelated equivalent of `apply`, given its left input without correlation. */
Rel *unnest_apply(Optimizer *opt, const Rel *apply, Rel *left, bool guarded);

/* The distinct values of the outer `columns` that a subquery is evaluated for. */
typedef struct Domain {
    ColumnSet columns;
    Rel *outer;        /* Offers them. Replaced by a shared use once the domain is read. */
    const Expr *guard; /* Selects the outer rows that count; may be NULL. */
    bool guarded;      /* An empty domain must raise no error, even in uncorrelated parts. */
    RelShared *values;
    const Rel *loop; /* If set, its variables have rows for these values only. */
} Domain;

/* `rel` evaluated for each of the domain's values, whose columns it then offers too. Unless it is
 * `fragile` (what reads it can fail) it may also have rows for values outside the domain. */
Rel *unnest(Optimizer *opt, Rel *rel, Domain *domain, bool fragile);
Rel *read_domain(Optimizer *opt, Domain *domain);

/* unnest_loop.c. `domain` is NULL for a loop that is not correlated. A REL_RECURSIVE comes back
 * with the round as its last column. */
Rel *unnest_loop(Optimizer *opt, Rel *rel, Domain *domain);
Rel *unnest_variable(Optimizer *opt, Rel *read, Domain *domain);

/* facts.c: what can be proved or estimated about a node. */

/* No two rows are equal on `columns`. A weak key says nothing of rows with a NULL there. */
typedef struct UniqueKey {
    ColumnSet columns;
    bool weak;
} UniqueKey;

typedef LIST(UniqueKey) UniqueKeyList;

/* Keys and NULLs are those of one evaluation, with the outer columns fixed. */
typedef struct Facts {
    ColumnSet columns; /* Offered. */
    ColumnSet outer;   /* Used here or below, and defined further out. */
    ColumnSet loops;   /* Those further out whose variables are read here or below. */
    ColumnSet not_null;
    UniqueKeyList keys;
    bool can_fail, is_volatile; /* Here or below. */
    double rows;
    double unfiltered_rows;
} Facts;

const Facts *facts_of(Optimizer *opt, Rel *rel);
static inline ColumnSet offered(Optimizer *opt, Rel *rel) { return facts_of(opt, rel)->columns; }
bool at_most_one_row(Optimizer *opt, Rel *rel);
bool node_can_fail(const Rel *rel); /* Leaving its inputs aside. */
double estimate_selectivity(ExprList conditions);

/* keys.c: fills `facts->keys`, given the other facts. */
void infer_keys(Optimizer *opt, Rel *rel, Facts *facts);

/* The stored objects with the relation's rows that a plan may read: itself, then its indexes. */
typedef LIST(const Object *) ObjectList;
ObjectList arrangements_of(Optimizer *opt, const Object *relation);

/* rel_build.c: making and walking nodes. */

Rel *rel_copy(Optimizer *opt, const Rel *rel); /* With its own list of inputs, and no facts. */
Rel *rel_map_inputs(Optimizer *opt, Rel *rel, Pass *pass);
ColumnSet rel_uses(Optimizer *opt, const Rel *rel); /* What the node itself reads. */
bool rel_is_loop(const Rel *rel);
SharedList shared_bodies(Optimizer *opt, Rel *root); /* Used ones first; `slot` is position + 1. */

Type column_type(const Optimizer *opt, int column);
const Expr *column_ref(Optimizer *opt, int column);
int column_copy(Optimizer *opt, int column);
IntList columns_copy(Optimizer *opt, IntList columns);
ColumnMap column_renaming(Optimizer *opt, IntList from, IntList to);

/* `keys` and then `columns`, which if `exact` tell spellings apart where a type has several. */
SortKeyList group_keys(Optimizer *opt, SortKeyList keys, IntList columns, bool exact);
JoinKeyList identity_keys(Optimizer *opt, IntList left, IntList right); /* The very same values. */
JoinKeyList mirrored_keys(Optimizer *opt, JoinKeyList keys);            /* For swapped inputs. */

Rel *make_empty(Optimizer *opt, IntList columns);
Rel *make_filter(Optimizer *opt, Rel *input, ExprList conditions);
Rel *make_compute(Optimizer *opt, Rel *input, IntList columns, ExprList values);
Rel *make_define(Optimizer *opt, Rel *input, int column, const Expr *value);
int add_computed(Optimizer *opt, Rel **input, const Expr *value, const char *name);
int add_row_identity(Optimizer *opt, Rel **input); /* Tells equal rows apart. One-off plans only. */
Rel *make_join(Optimizer *opt, JoinKind kind, Rel *left, Rel *right, ExprList conditions);
Rel *make_projection(Optimizer *opt, Rel *input, IntList from, IntList to);
Rel *make_renamed(Optimizer *opt, Rel *input, ColumnSet from, IntList to); /* Keeps the rest. */
Rel *make_distinct(Optimizer *opt, Rel *input, IntList columns, bool exact);
Rel *make_padded_union(Optimizer *opt, RelList inputs, ColumnSet columns); /* NULL if lacking. */
RelShared *make_shared(Optimizer *opt, Rel *rel);
Rel *make_use(Optimizer *opt, RelShared *shared); /* Under the body's own ids. */
AggregateCall count_rows_call(void);

/* predicates.c: reading and making scalar expressions. */

ExprList exprs_one(Optimizer *opt, const Expr *expr);
ExprList exprs_concat(Optimizer *opt, ExprList a, ExprList b);
bool exprs_contain(ExprList list, const Expr *expr);
/* For leaving out a repeat, which is optional: it looks only so far, to keep planning linear. */
bool exprs_seen(ExprList list, const Expr *expr);
bool exprs_can_fail(ExprList list);
void add_conjuncts(Optimizer *opt, ExprList *list, const Expr *expr);
void add_expr_columns(Optimizer *opt, ColumnSet *set, const Expr *expr);
ColumnSet exprs_columns(Optimizer *opt, ExprList list);
bool expr_reads(const Expr *expr, ColumnSet columns); /* Any of them. */
bool expr_has_columns(const Expr *expr);
bool expr_is_trivial(const Expr *expr); /* Free to evaluate twice. */
bool exprs_are_volatile(ExprList list);
bool expr_is_bool(const Expr *expr, bool value);
const Expr *substitute(Optimizer *opt, const Expr *expr, const ColumnMap *map);

/* The columns that cannot be NULL in a row that passes all the conditions. */
ColumnSet rejected_nulls(Optimizer *opt, ExprList conditions);

typedef enum Comparator {
    COMPARE_EQ,
    COMPARE_NE,
    COMPARE_LT,
    COMPARE_LE,
    COMPARE_GT,
    COMPARE_GE
} Comparator;

Comparator comparator_mirrored(Comparator op); /* With the sides swapped. */
Comparator comparator_negated(Comparator op);

/* A comparison that agrees with the order of its sides' key bytes. */
typedef struct Comparison {
    Comparator op;
    const Expr *left, *right; /* Without casts that keep the key bytes. */
} Comparison;

bool as_comparison(const Expr *expr, Comparison *out);
/* Also turns it so that `left` reads some of `columns` and `right` none; false if it cannot. */
bool as_comparison_on(const Expr *expr, ColumnSet columns, Comparison *out);
/* The column that `expr` compares with something that has no columns, or NO_COLUMN. */
int compared_column(const Expr *expr);

const Expr *make_unary(Optimizer *opt, ExprKind kind, const Expr *arg); /* NOT or IS NULL. */
const Expr *make_not_null(Optimizer *opt, const Expr *arg);
const Expr *make_connective(Optimizer *opt, ExprKind kind, ExprList args); /* AND or OR. */
const Expr *make_coalesce(Optimizer *opt, const Expr *first, const Expr *second);
const Expr *make_int8_operator(Optimizer *opt, const char *name, const Expr *a, const Expr *b);
