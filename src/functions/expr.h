/* functions/expr.h: typed scalar expressions, evaluated a batch at a time.
 * An Expr is immutable once built, so plans share subtrees and any thread may evaluate it. */
#pragma once

#include "functions/func.h"

typedef enum ExprKind {
    EXPR_CONST,
    EXPR_COLUMN, /* `index`: a position in the batch or, inside the planner, a column's id. */
    EXPR_PARAM,  /* `index`, from 0. */
    EXPR_CALL,
    EXPR_CAST, /* To `type`, modifier included. */
    EXPR_AND,  /* Any number of arguments. A false one wins over another's fault. */
    EXPR_OR,   /* Likewise, a true one. */
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_CASE,     /* condition, result, ..., else. Untaken arms are not evaluated. */
    EXPR_COALESCE, /* Stops at the first value. */
    EXPR_ANY,      /* `args[0] func ANY (args[1])`, over an array. */
    EXPR_ALL,
    EXPR_FAULT, /* Raises `fault` for every row that reaches it. */
} ExprKind;

typedef struct Expr Expr;
typedef LIST(const Expr *) ExprList;

struct Expr {
    ExprKind kind;
    Type type;
    ExprList args;
    const Func *func;
    int index;
    Datum value;
    bool is_null;
    bool is_explicit; /* A cast that truncates where an assignment would fail. */
    const Fault *fault;
};

/* Constructors copy `args`, but not the bytes that `value` points to. NULL is SQL's NULL. */
const Expr *expr_const(Arena *arena, Type type, const Datum *value);
const Expr *expr_bool(Arena *arena, bool value);
const Expr *expr_int(Arena *arena, TypeId type, int64_t value);
const Expr *expr_column(Arena *arena, Type type, int index);
const Expr *expr_param(Arena *arena, Type type, int index);
const Expr *expr_call(Arena *arena, const Func *func, Type result, const Expr *const *args,
                      size_t count);
const Expr *expr_cast(Arena *arena, const Expr *arg, Type type, bool is_explicit);
const Expr *expr_fault(Arena *arena, Type type, const char *sqlstate, const char *message);
Expr *expr_new(Arena *arena, ExprKind kind, Type type, const Expr *const *args, size_t count);

Expr *expr_copy(Arena *arena, const Expr *expr); /* One node, with its own list of arguments. */

bool expr_equal(const Expr *a, const Expr *b);
Volatility expr_volatility(const Expr *expr); /* The greatest of its parts'. */
static inline bool expr_is_volatile(const Expr *expr) {
    return expr_volatility(expr) == FUNC_VOLATILE;
}
bool expr_can_fail(const Expr *expr);
bool expr_fits(const Expr *expr, int *budget); /* Spends one for each node. */

typedef struct Twins Twins;
typedef struct Memo Memo;

/* Evaluation over one batch. A row that raises an error gets its first fault in `faults` and is
 * left out of every later evaluation, where its values are unspecified. */
typedef struct Eval {
    const Env *env;
    Arena *arena;
    const Batch *batch;
    const Fault **faults; /* One per row; NULL for a sound one. */
    bool has_faults;
    const Twins *twins; /* May be NULL. */
    Memo *memos;
} Eval;

Eval eval_begin(const Env *env, const Batch *batch, Arena *arena);
void eval_share(Eval *eval, const Twins *twins); /* Twins are then computed once a row. */
Eval eval_without_faults(const Eval *eval);      /* Another that shares those results. */

/* The result lives in the arena or is one of the batch's columns. Rows where `live` is false are
 * skipped; NULL means all are live. */
Vec expr_eval(Eval *eval, const Expr *expr, const bool *live);

/* Evaluates an expression that has no columns. A fault becomes the error. */
MUST_USE bool expr_eval_one(const Expr *expr, const Env *env, Arena *arena, Datum *value,
                            bool *is_null, Error *err);

const Fault *fault_from_error(Arena *arena, const Error *err);
void fault_to_error(const Fault *fault, Error *err);

/* The stored form. Loading fails if the bytes are malformed or name a function that is gone. */
void expr_save(const Expr *expr, Buf *out);
MUST_USE const Expr *expr_load(Reader *in, Arena *arena, Error *err);
void func_save(const Func *func, Buf *out);
MUST_USE const Func *func_load(Reader *in, Error *err);

/* As SQL, for EXPLAIN. Column i is shown as `names[i]`, or as `#i` if `names` is NULL. */
void expr_print(const Expr *expr, const char *const *names, Buf *out);
