/* planner/bind/bind.h: what the binder's files share. The README explains how they fit together.
 * Errors: a function that fails returns NULL or false. The first error is the one reported, and
 *         functions that convert an expression accept NULL, so that a failure passes through. */
#pragma once

#include "planner/planner.h"

typedef struct Level Level;
typedef struct Item Item;
typedef struct Pending Pending;
typedef struct Cte Cte;
typedef struct CteScope CteScope;

enum { BIND_MAX_TARGETS = 1664, BIND_MAX_ARGS = 100 };

/* One piece of SQL: the statement, or a view, default or function that it brings in. */
typedef struct SqlText {
    const struct SqlText *parent;
    const Object *object;   /* The view or function being inlined. */
    const BoundSql *stored; /* Names mean what they meant when this was stored. */
    BoundSql *recording;    /* Gets what each name means, */
    int start;              /* with offsets counted from here. */
    bool foreign;           /* Not the statement's text, */
    int reference;          /* so that errors point here instead. */
    TextStyle style;
    ExprList arguments; /* A function's. */
} SqlText;

/* Where an expression stands, and what it may contain there. */
typedef struct Clause {
    const char *name;
    bool aggregates, windows, sets;
    const char *standalone; /* If it may have no subqueries: its name in that message. */
} Clause;

typedef struct Output {
    const char *name;
    const Expr *expr;
} Output;
typedef LIST(Output) OutputList;

/* An order that rows are expected to keep, although SQL does not promise it. */
typedef struct Ordering {
    SortKeyList keys;    /* From ORDER BY. A result is sorted only if there are some. */
    SortKeyList numbers; /* The row numbers of sources that are now out of reach. */
    LIST(Rel *) sources; /* REL_VALUES and REL_EXPAND nodes, which are numbered only on demand. */
} Ordering;

/* A bound query. Each output is a column of `rel`, or else an untyped literal or parameter. */
typedef struct BoundQuery {
    Rel *rel;
    OutputList outputs;
    Ordering order;
} BoundQuery;

typedef struct ItemColumn {
    const char *name;
    int id;
} ItemColumn;

/* Something in FROM that names can refer to. */
struct Item {
    const char *name;     /* NULL for a join or subquery without an alias. */
    const Object *object; /* If it is a relation. */
    LIST(ItemColumn) columns;
    bool aliased;
    bool is_join;
    bool is_scalar;      /* A function with one result: its name stands for that value. */
    bool qualified_only; /* Its columns are offered by a join over it. */
    bool forbidden;      /* In scope, but an error to use. */
    Rel **padded;        /* The input, holding it, of the lowest outer join that may pad it. */
    const Expr *present; /* Made on demand: NULL in the padding. */
};
typedef LIST(Item *) ItemList;

typedef enum PendingKind {
    PENDING_VALUE,    /* args[0], computed once for several uses. */
    PENDING_SUBQUERY, /* `rel`, applied. For APPLY_ANY, args[0] is the test. */
    PENDING_SET,      /* The call args[0], or else the `results` of `rel`, a SQL function's body. */
    PENDING_WINDOW,   /* `args`: the call's, its filter, the partition keys, the order keys. */
} PendingKind;

/* Columns that expressions already use, but that no node defines until bind_attach adds one. */
struct Pending {
    PendingKind kind;
    Level *level;
    ExprList args; /* Evaluated outside `rel`, and before it. */
    IntList columns;
    Rel *rel;
    ApplyKind apply;
    IntList results;
    SortKeyList order; /* Of `rel`; for a window, by position in `args`. */
    const Func *func;
    size_t arg_count, partition_count;
    bool has_filter;
    Frame frame;

    bool per_row; /* As in Rel. */
    bool attached, on_right;
    const struct Guard *guard;
    unsigned collected, walked; /* Stamps. */
};
typedef LIST(Pending *) PendingList;

/* An aggregate call or, without `func`, a GROUPING(). */
typedef struct BoundAggregate {
    const Func *func;
    ExprList inputs; /* The arguments, then sort keys that are not among them. */
    size_t arg_count;
    const Expr *filter;
    SortKeyList order; /* By position in `inputs`. */
    bool distinct;
    int column, offset;
} BoundAggregate;

/* One SELECT, or whatever else has a FROM of its own. */
struct Level {
    Level *parent;
    int serial;
    bool open; /* Still being bound: its columns are outer references to any level below. */
    Clause clause;
    int relations;    /* In its FROM so far. */
    ItemList items;   /* All so far, for hints. */
    ItemList scope;   /* Those that names can reach now. */
    ItemList lateral; /* Those that LATERAL can reach now. */
    LIST(BoundAggregate) aggregates;
    const AstWindowList *window_definitions;
    PendingList windows, sets;
    size_t set_calls, unattached;
    Ordering order;       /* Of its rows so far. */
    bool reads_recursion; /* Its FROM names the recursive query that it is part of. */
};

typedef struct ColumnInfo {
    Level *level;
    const Item *item;
    Pending *pending;
    bool is_aggregate;
    ObjectId relation; /* As in ResultColumn. */
    int number;
    const Expr *merged; /* For a column of USING, its value in terms of the two sides. */
    const Expr *record; /* The row constructor that shows a record's fields. */
} ColumnInfo;

typedef struct Origin {
    const Expr *expr;
    const Ast *ast;
} Origin;

/* A construct inside which a recursive reference is an error. */
typedef struct Barrier {
    const char *name;
} Barrier;

typedef struct Binder {
    const Planner *planner;
    Arena *arena;
    Error *err;
    bool failed;
    PlanUse use;
    RelSpace space;
    LIST(ColumnInfo) infos; /* By column id. */
    LIST(Origin) origins;   /* Searched only to place an error or name a column. */
    IdList depends_on;
    SqlText *text;
    Level *level;
    CteScope *ctes;
    const Barrier *barrier;
    int serial;           /* Numbers levels and loops in the order that they begin. */
    int oldest_reference; /* The least serial that a name has resolved to. */
    size_t volatile_calls;
    LIST(const Cte *) volatile_ctes; /* Those that are shared. */
    bool reads_relations, reads_information_schema;
    bool zoned;           /* As in QueryPlan. */
    const Object *target; /* The table that the statement changes. */
    bool locking;         /* Inside a query with FOR UPDATE, whose tables go to `locks`. */
    IdList locks;
    bool repeatable;          /* As in CompileInput. */
    const AstQuery *streamed; /* The query whose rows go straight to the client, if any. */
    unsigned stamp;
} Binder;

/* context.c */

PRINTF_LIKE(4)
void bind_error(Binder *b, int offset, const char *sqlstate, const char *format, ...);
void *bind_hint(Binder *b, const char *hint); /* Returns NULL. */
void *bind_failed(Binder *b, int offset);     /* For an error that is already in `err`. */
#define FAIL(b, offset, state, ...) (bind_error(b, offset, SQLSTATE_##state, __VA_ARGS__), NULL)
#define FAIL_HINT(b, offset, state, hint, ...)                                                     \
    (bind_error(b, offset, SQLSTATE_##state, __VA_ARGS__), bind_hint(b, hint), NULL)

Binder *binder_new(const Planner *planner, PlanUse use, Error *err);
bool bind_may_descend(Binder *b); /* Fails once the statement is too deep or too large. */
static inline bool bind_makes_plan(const Binder *b) {
    return b->use != PLAN_USE_DESCRIBE && b->use != PLAN_USE_VIEW;
}
static inline bool bind_is_maintained(const Binder *b) {
    return b->use == PLAN_USE_MAINTAINED || b->use == PLAN_USE_SUBSCRIBE;
}
Level *bind_open_level(Binder *b);
void bind_close_level(Binder *b);

/* What bind_enter_text hides from the SQL being brought in. */
typedef struct Surroundings {
    SqlText *text;
    Level *level;
    CteScope *ctes;
} Surroundings;
Surroundings bind_enter_text(Binder *b, const Object *object, const BoundSql *sql, int offset);
const char *bind_zone_name(const Binder *b); /* That of the text being bound. */
void bind_leave_text(Binder *b, Surroundings outer);
const NameBinding *bind_stored_name(const Binder *b, int offset);
void bind_note_object(Binder *b, const Object *object, int offset);

int bind_start_of(const Ast *ast);
const Expr *bind_note_origin(Binder *b, const Expr *expr, const Ast *ast);
int bind_offset_of(const Binder *b, const Expr *expr); /* -1 if unknown. */

int bind_new_column(Binder *b, Type type, const char *name);
int bind_column_for(Binder *b, const Expr *expr, const char *name); /* To hold `expr`. */
int bind_unowned(Binder *b, int id); /* Takes a new column out of the current level. */
static inline ColumnInfo *bind_info(const Binder *b, int id) { return &b->infos.items[id]; }
static inline Type bind_type_of(const Binder *b, int id) { return b->space.columns.items[id].type; }
static inline const Expr *bind_ref(const Binder *b, int id) {
    return expr_column(b->arena, bind_type_of(b, id), id);
}
static inline const char *bind_type_name(const Binder *b, TypeId id) {
    return type_info(id)->sql_name;
}

/* Nodes from arguments that may be NULL after a failure, which makes the result NULL. */
#define EXPRS(...) (const Expr *[]){__VA_ARGS__}, COUNT_OF(((const Expr *[]){__VA_ARGS__}))
const Expr *bind_node(Binder *b, ExprKind kind, Type type, const Expr *const *args, size_t count);
const Expr *bind_logic(Binder *b, ExprKind kind, const Expr *const *args, size_t count);
const Expr *bind_not(Binder *b, const Expr *arg);
const Expr *bind_is_null(Binder *b, const Expr *arg);
const Expr *bind_is_true(Binder *b, const Expr *arg);
const Expr *bind_if(Binder *b, const Expr *test, const Expr *then, const Expr *otherwise);
const Expr *bind_only_if(Binder *b, const Expr *test, const Expr *then); /* Else NULL. */
const Expr *bind_untyped(Binder *b, const char *text);                   /* NULL for NULL. */
ExprList bind_refs(Binder *b, IntList columns);
Rel *bind_unit(Binder *b); /* One empty row. */

/* access.c: privileges. */

bool bind_require(Binder *b, const Object *object, int privileges);
bool bind_require_schema(Binder *b, ObjectId schema); /* For a name in the text being bound. */
bool bind_may_read(Binder *b, const Item *item);      /* Before using its columns. */
/* Keeps conditions that can fail out of an inlined view, unless its reader acts as its owner. */
void bind_shield_view(Binder *b, const Object *view, BoundQuery *query);

/* walk.c: visits or rewrites expressions, and the pending work that they stand for. */

typedef struct Walk Walk;
struct Walk {
    Binder *b;
    /* Returns the replacement, which is not searched further, or NULL to look inside. */
    const Expr *(*visit)(Walk *walk, const Expr *expr);
    void *context;
    int subquery_depth;
    unsigned stamp;
};
Walk bind_walk(Binder *b, const Expr *(*visit)(Walk *, const Expr *), void *context);
const Expr *bind_walk_expr(Walk *walk, const Expr *expr);
void bind_walk_list(Walk *walk, ExprList *exprs);
void bind_walk_rel(Walk *walk, Rel *rel);
typedef LIST(Rel *) NodeList;
/* Appends `rel` and the nodes below it, entering each shared body once. */
void bind_list_nodes(Binder *b, Rel *rel, NodeList *out);
bool bind_has_use_of(const NodeList *nodes, const RelShared *shared);
/* Whether `exprs`, or the pending work behind them, call a volatile function. */
bool bind_are_volatile(Binder *b, ExprList exprs);
/* The first column in `exprs`, or in the pending work behind them, that passes; or NULL. */
typedef bool ColumnTest(const Binder *b, const ColumnInfo *info);
const Expr *bind_find_column(Binder *b, ExprList exprs, ColumnTest *test);
ColumnTest bind_is_any_column, bind_is_unattached_column;
/* These hold only for columns of the current level. */
ColumnTest bind_is_input_column, bind_is_aggregate_column, bind_is_window_column,
    bind_is_set_column;

/* same.c */

bool bind_same(Binder *b, const Expr *x, const Expr *y); /* As expr_equal, but sees subqueries. */

/* attach.c */

Pending *bind_new_pending(Binder *b, PendingKind kind);
const Expr *bind_pending_column(Binder *b, Pending *pending, Type type, const char *name);
const Expr *bind_once(Binder *b, const Expr *expr);   /* A column that holds it. */
const Expr *bind_shared(Binder *b, const Expr *expr); /* Safe to repeat in an expression. */
/* Each puts nodes on top of `*rel`, starting with those that `exprs` are waiting for. */
void bind_attach(Binder *b, Rel **rel, ExprList exprs);
IntList bind_compute(Binder *b, Rel **rel, ExprList exprs);        /* A distinct column for each. */
const Expr *bind_computed(Binder *b, Rel **rel, const Expr *expr); /* The column for one. */
void bind_filter(Binder *b, Rel **rel, const Expr *condition);
int bind_intern(Binder *b, ExprList *pool, const Expr *expr); /* Its position; adds it if new. */
Rel *bind_expand(Binder *b, Rel *input, PendingList calls);
/* Attaches below a join what needs only one side of it. False if some need both. */
bool bind_attach_sides(Binder *b, Rel *join, int left_start, int right_start, const Expr *on);
void bind_conjuncts(Binder *b, const Expr *condition, ExprList *out);
SortKeyList bind_natural_order(Binder *b, const Ordering *order);

/* coerce.c */

bool bind_can_coerce(TypeId from, TypeId to, CastContext context);
const Expr *bind_coerce(Binder *b, const Expr *expr, Type type); /* Known to be possible. */
const Expr *bind_typed(Binder *b, const Expr *expr);             /* Untyped becomes text. */
const Expr *bind_cast(Binder *b, const Expr *expr, Type type, int offset);
const Expr *bind_argument(Binder *b, const Expr *expr, TypeId type, const char *construct);
const Expr *bind_assign(Binder *b, const Expr *expr, const Column *column, const char *what);
TypeId bind_common_type_id(const TypeId *types, size_t count, size_t *clash, TypeId *so_far);
/* Converts each, in place, to their common type. */
bool bind_unify(Binder *b, const Expr **exprs, size_t count, const char *construct, Type *out);
bool bind_type(Binder *b, const AstType *name, Type *out);
bool bind_array_of(Binder *b, Type element, int offset, Type *out);
bool bind_check_comparable(Binder *b, const Expr *expr, bool ordering);

/* overload.c */

typedef struct CallSite {
    AstName name;
    ExprList args;
    StringList arg_names; /* Of the last arguments. */
    const Expr *variadic; /* The array after VARIADIC, for which the last argument stands. */
    bool is_operator, within_group;
    bool internal; /* Rows without `doc` count too. */
    int offset;
} CallSite;

typedef struct Overload {
    const Func *func; /* One of these two. */
    const Object *function;
    ExprList args; /* Converted, in the declared order, with defaults. */
    Type result;
    TypeId element; /* What anyelement stands for. */
} Overload;
bool bind_resolve(Binder *b, const CallSite *site, Overload *out);
bool bind_has_exact_overload(Binder *b, const CallSite *site);
Type bind_actual_type(TypeId declared, TypeId element);

/* missing.c */

bool bind_check_not_missing(Binder *b, const CallSite *site); /* For one that did not resolve. */

/* call.c */

/* With `set`, a call that yields rows or several columns is returned there, and as a dummy. */
const Expr *bind_call(Binder *b, const Ast *ast, Pending **set);
const Expr *bind_operator(Binder *b, const AstName *name, const Expr *left, const Expr *right,
                          int offset); /* `left` is NULL for a prefix operator. */
/* An internal function with one signature, given its arguments as they are. */
const Expr *bind_internal(Binder *b, const char *name, Type result, const Expr *const *args,
                          size_t count);
const Expr *bind_sql_value(Binder *b, const Ast *ast);

/* expr.c, compare.c, nested.c, subquery.c */

const Expr *bind_expr(Binder *b, const Ast *ast);
/* Refuses regclass and its kin in a maintained plan, since names change. Accepts NULL. */
bool bind_check_maintainable(Binder *b, const Expr *expr, int offset);
bool bind_exprs(Binder *b, AstList asts, ExprList *out);
const Expr *bind_in_clause(Binder *b, const Ast *ast, Clause clause);
const Expr *bind_condition(Binder *b, const Ast *ast, Clause clause, const char *construct);
const char *bind_column_name(const Binder *b, const Ast *ast);

const Expr *bind_binary(Binder *b, const Ast *ast);
const Expr *bind_compare(Binder *b, const char *symbol, const Expr *left, const Expr *right,
                         int offset);
const Expr *bind_compare_rows(Binder *b, const AstName *name, ExprList left, ExprList right,
                              int offset);
const Expr *bind_null_test(Binder *b, const Ast *ast);
const Expr *bind_is_distinct(Binder *b, const Ast *ast);
const Expr *bind_between(Binder *b, const Ast *ast);
const Expr *bind_in_list(Binder *b, const Ast *ast);
const Expr *bind_array_comparison(Binder *b, const Ast *ast);

const Expr *bind_array(Binder *b, const Ast *ast, Type wanted); /* TYPE_NONE for any. */
const Expr *bind_subscript(Binder *b, const Ast *ast);
bool bind_row_fields(Binder *b, const Ast *ast, OutputList *out);
const Expr *bind_record(Binder *b, OutputList fields);
const Expr *bind_record_shape(const Binder *b, const Expr *expr); /* NULL if not known. */
/* Refuses to compare arrays or records whose parts cannot be compared. */
bool bind_check_operands(Binder *b, const Expr *left, const Expr *right, int offset);
bool bind_record_fields(Binder *b, const Expr *record, int offset, OutputList *out);
const Expr *bind_field(Binder *b, const Expr *record, const char *name, int offset);

const Expr *bind_subquery(Binder *b, const Ast *ast);
bool bind_row_subquery(Binder *b, const Ast *ast, ExprList *out);
/* The values of the settled query's one row. For a function's body, `args` are the pending columns
 * that it reads; else NULL. */
ExprList bind_single_row(Binder *b, BoundQuery *query, const ExprList *args);

/* scope.c */

Item *bind_new_item(Binder *b, const char *name);
void bind_item_column(Binder *b, Item *item, const char *name, int id);
const Expr *bind_name(Binder *b, const Ast *ast);
bool bind_is_local_column(const Binder *b, const char *name);
bool bind_star(Binder *b, const Ast *ast, OutputList *out);
bool bind_merge_scopes(Binder *b, ItemList *into, ItemList added);

/* hint.c */

void bind_missing_column(Binder *b, const char *table, const char *name, int offset);
void bind_missing_relation(Binder *b, const AstName *name);
void bind_missing_item(Binder *b, const char *name, int offset);

/* from.c, from_function.c, row_function.c, join.c */

/* A bound part of FROM. Its columns have ids from `start` up. */
typedef struct FromPart {
    Rel *rel;
    ItemList scope; /* The last offers its columns. */
    Ordering order;
    int start;
    bool lateral; /* May read the parts to its left. */
} FromPart;
Rel *bind_from(Binder *b, AstFromList from); /* Sets the level's scope and order. */
/* Only the right side of a join `may_look_up`, with FOR SYSTEM_TIME. */
bool bind_from_part(Binder *b, const AstFrom *ast, bool may_look_up, FromPart *out);
Item *bind_query_item(Binder *b, const char *name, const BoundQuery *query);
bool bind_aliases(Binder *b, Item *item, const AstFrom *ast);
Item *bind_from_functions(Binder *b, const AstFrom *ast, BoundQuery *out);
bool bind_is_row_function(const Ast *call);
/* Appends its columns to `out`. `*set` is set if it gives a set of rows. */
bool bind_row_function(Binder *b, const AstFromFunction *entry, Pending **set, OutputList *out);
bool bind_join(Binder *b, const AstFrom *ast, FromPart *out);
Rel *bind_cross(Binder *b, const FromPart *left, const FromPart *right);
Ordering bind_joined_order(Binder *b, const FromPart *left, const FromPart *right);

/* time_window.c, time_join.c */

Item *bind_time_window(Binder *b, const AstFrom *ast, BoundQuery *out);
/* For an ASOF or look-up join. `on` may be NULL. */
bool bind_check_time_join(Binder *b, const AstFrom *ast, const FromPart *right, const Expr *on);
Rel *bind_time_join(Binder *b, const AstFrom *ast, const FromPart parts[2], const Expr *on);

/* relation.c */

const Object *bind_find_relation(Binder *b, const AstName *name, size_t *width);
bool bind_check_database(Binder *b, const AstName *name);
bool bind_relation(Binder *b, const Object *object, size_t width, int offset, BoundQuery *out);
bool bind_view_body(Binder *b, const Object *view, int offset, BoundQuery *out);
/* An item for `table`, in scope, and a scan that defines its columns. */
Item *bind_scan(Binder *b, const Object *table, const char *alias, Rel **rel);

/* listing.c */

void bind_list_views_once(Binder *b, Rel *left, Rel *right); /* Given the two sides of a UNION. */

/* query.c, values.c */

bool bind_query(Binder *b, const AstQuery *ast, BoundQuery *out);
bool bind_query_body(Binder *b, const AstQuery *ast, BoundQuery *out); /* Leaves out WITH. */
/* Converts the outputs to `types` or, given NULL, untyped ones to text. Returns the columns. */
bool bind_settle(Binder *b, BoundQuery *query, const Type *types, IntList *out);
bool bind_set_operation(Binder *b, const AstQuery *ast, BoundQuery *left, BoundQuery *right,
                        BoundQuery *out);
bool bind_query_tail(Binder *b, const AstQuery *ast, BoundQuery *query); /* ORDER BY and LIMIT. */

bool bind_values(Binder *b, const AstQuery *ast, BoundQuery *out);
/* Appends a row to `cells`. With `defaults`, DEFAULT is allowed and gives a NULL pointer. */
bool bind_values_row(Binder *b, const AstQuery *ast, size_t row, bool defaults, ExprList *cells);
/* `cells` go row by row, and already have the columns' types. */
BoundQuery bind_values_rel(Binder *b, ExprList cells, size_t rows, const Type *types);

/* select.c, order.c, limit.c */

/* A select list, with the hidden entries that other clauses add to it. */
typedef struct Targets {
    OutputList outputs;
    size_t visible;
    SortKeyList order, distinct_on; /* By position in `outputs`. */
} Targets;
bool bind_select(Binder *b, const AstQuery *ast, BoundQuery *out);
bool bind_targets(Binder *b, AstTargetList asts, Clause clause, Targets *out);
ExprList bind_output_exprs(Binder *b, OutputList outputs);
/* Computes the targets over `rel`, then applies DISTINCT, ORDER BY and LIMIT. */
bool bind_finish(Binder *b, const AstQuery *ast, Rel *rel, const Targets *targets, BoundQuery *out);

int bind_find_target(Binder *b, Targets *targets, const Ast *ast, Clause clause); /* Or -1. */
SortKey bind_sort_key(const AstSort *sort, int column);
void bind_add_keys(Binder *b, SortKeyList *keys, SortKeyList more); /* Skips repeated columns. */
SortKeyList bind_keys_at(Binder *b, SortKeyList keys, IntList columns); /* Positions to ids. */
bool bind_order_by(Binder *b, const AstQuery *ast, Targets *targets);
bool bind_distinct(Binder *b, const AstQuery *ast, Targets *targets);

/* A LIMIT, an OFFSET or a frame's offset, as `type` unless that is TYPE_NONE. */
const Expr *bind_row_count(Binder *b, const Ast *ast, TypeId type, const char *construct);
bool bind_limit(Binder *b, const AstQuery *ast, SortKeyList order, Rel **rel);
const Expr *bind_numbering(Binder *b, Rel **rel, const char *function, SortKeyList order);
Rel *bind_first_row(Binder *b, Rel *input, SortKeyList group, SortKeyList order);

/* aggregate.c, group_by.c, group.c, aggregation.c */

typedef LIST(IntList) GroupingSets;
typedef struct Grouping {
    ExprList keys;
    GroupingSets sets; /* Ascending positions in `keys`. At least one. */
} Grouping;
const Expr *bind_aggregate(Binder *b, const Ast *ast, const Overload *overload);
const Expr *bind_grouping_call(Binder *b, const Ast *ast);
bool bind_check_aggregate_syntax(Binder *b, const Ast *ast, const Func *func);
const Expr *bind_aggregate_filter(Binder *b, const Ast *ast);
/* An argument that raises no error in the rows that `filter`, which may be NULL, rejects. */
const Expr *bind_filtered(Binder *b, const Expr *filter, const Expr *arg);
bool bind_check_no_sets(Binder *b, ExprList args, const char *caller);
bool bind_group_by(Binder *b, const AstQuery *ast, Targets *targets, Grouping *out);
/* Aggregates `*rel`, and rewrites the targets and `*having` over the result. */
bool bind_grouped(Binder *b, Rel **rel, Grouping *grouping, Targets *targets, const Expr **having);
/* The REL_AGGREGATE of the level's calls, which defines `key_columns` for the keys. */
Rel *bind_aggregation(Binder *b, Rel *input, const Grouping *grouping, IntList key_columns);

/* window.c, frame.c */

const Expr *bind_window_call(Binder *b, const Ast *ast, const Overload *overload);
bool bind_check_window_names(Binder *b, const AstWindowList *definitions);
void bind_attach_windows(Binder *b, Rel **rel);
bool bind_frame(Binder *b, const AstWindow *window, Pending *call); /* After its order. */
bool bind_same_frame(const Frame *x, const Frame *y);

/* cte.c */

bool bind_with_begin(Binder *b, const AstWith *with); /* Both accept NULL. */
void bind_with_end(Binder *b, const AstWith *with);
/* For a statement that binds its WITH for each of several plans, any of which may be NULL. */
bool bind_check_ctes_run_once(Binder *b, Rel *const *plans, size_t count);
bool bind_mutual(Binder *b, const AstQuery *ast, BoundQuery *out);
Cte *bind_find_cte(const Binder *b, const char *name);
bool bind_cte_use(Binder *b, Cte *cte, int offset, BoundQuery *out);
BoundQuery bind_share(Binder *b, BoundQuery *query); /* One use of it, as a REL_SHARED. */

/* function.c, standalone.c, planner.c */

/* Returns the value, or else sets `*set`. */
const Expr *bind_inline(Binder *b, const Overload *overload, int offset, Pending **set);
const Expr *bind_default(Binder *b, const Column *column);
/* Makes the binder note in `out` what the names in `range` of the statement's text mean. */
void bind_record_names(Binder *b, TextRange range, BoundSql *out);
bool bind_check_params(Binder *b);
ResultColumnList bind_result_columns(Binder *b, OutputList outputs);
bool bind_compile(Binder *b, Rel *rel, IntList outputs, SortKeyList order, Compiled *out);

/* write.c, insert.c, update.c */

/* Rows that are bound, and not yet compiled. */
typedef struct BoundRows {
    Rel *rel;
    IntList columns;
    SortKeyList order;
} BoundRows;
int bind_target_column(Binder *b, const Object *table, ColumnName name); /* Its position, or -1. */
bool bind_insert(Binder *b, const Modify *ast, const Object *table, BoundRows *out);
bool bind_arbiters(Binder *b, const Modify *insert, const Object *table, IdList *out);
/* These two bind in the current level. The first gives old rows, then any new ones. */
bool bind_change(Binder *b, const Statement *statement, const Object *table, BoundRows *out);
bool bind_conflict_update(Binder *b, const Modify *ast, const Object *table, BoundRows *out);
