/* functions/eval.c: evaluates an expression tree one node, and all rows, at a time.
 * Each node gets a mask of the rows that reach it. A row that faults comes back NULL, so its
 * parents never read its value. */
#include "functions/eval.h"

#include "functions/twins.h"

#define NOINLINE __attribute__((noinline))
#define ALL_TRUE UINT64_C(0x0101010101010101)

struct Memo {
    Vec result;
    bool *has; /* The rows of it that are known; NULL before the first twin. */
};

enum { CALLS_PER_CANCEL_CHECK = 16 };

static Vec eval_node(Eval *eval, const Expr *expr, const bool *live);

/* `out[i] = keep[i] && !drop[i]`, eight rows at a time. A NULL `keep` is all true. */
static ALWAYS_INLINE void mask_without(bool *out, const bool *keep, const bool *drop, size_t len) {
    size_t i = 0;
    for (; i + 8 <= len; i += 8) {
        uint64_t kept = ALL_TRUE, dropped;
        if (keep) memcpy(&kept, keep + i, 8);
        memcpy(&dropped, drop + i, 8);
        kept &= ~dropped;
        memcpy(out + i, &kept, 8);
    }
    for (; i < len; i++) out[i] = (!keep || keep[i]) && !drop[i];
}

static bool mask_any(const bool *mask, size_t len) { return memchr(mask, true, len) != NULL; }

bool *eval_sound_rows(const Eval *eval, const bool *live) {
    size_t len = eval->batch->len;
    bool *sound = arena_memdup(eval->arena, live, len);
    if (eval->has_faults)
        for (size_t i = 0; i < len; i++) sound[i] &= !eval->faults[i];
    return sound;
}

void eval_raise(Eval *eval, size_t row, const Fault *fault) {
    if (!eval->faults[row]) eval->faults[row] = fault;
    eval->has_faults = true;
}

void call_fault(Call *call) {
    call->faults[call->row] = fault_from_error(call->arena, call->err);
    call->out.nulls[call->row] = true;
    call->faulted = true;
}

/* Whether the two rows hold the very same values, down to where their bytes are. */
static bool repeats_row(const Call *call, const bool *is_word, size_t row, size_t earlier) {
    for (size_t a = 0; a < call->arg_count; a++) {
        const Vec *arg = &call->args[a];
        if (arg->nulls[row] || arg->nulls[earlier]) return false;
        const Datum *x = &arg->values[row], *y = &arg->values[earlier];
        if (x->i != y->i || (!is_word[a] && x->numeric.high != y->numeric.high)) return false;
    }
    return true;
}

/* One call can take much time or memory. Cancelling faults the remaining rows. Such faults are
 * never kept, since whoever evaluates checks again afterwards. */
static bool is_cancelled(Call *call) {
    if (!call->env || cancel_check(call->env->cancel, call->err)) return false;
    const Fault *fault = fault_from_error(call->arena, call->err);
    for (size_t i = call->row; i < call->len; i++) {
        if (!call->live[i]) continue;
        call->faults[i] = fault;
        call->out.nulls[i] = call->faulted = true;
    }
    return true;
}

/* Events come in order of time, so a row's arguments are often those of the row before. */
static void run_scalar(const Func *func, Call *call) {
    Datum few[FUNC_MAX_ARGS];
    bool is_word[FUNC_MAX_ARGS], has_few = call->arg_count <= FUNC_MAX_ARGS;
    bool is_pure = has_few && func->volatility != FUNC_VOLATILE;
    Datum *args = has_few ? few : ARENA_ARRAY(call->arena, Datum, call->arg_count);
    for (size_t a = 0; is_pure && a < call->arg_count; a++) {
        Repr repr = type_info(call->args[a].type.id)->repr;
        is_word[a] = repr == REPR_INT || repr == REPR_FLOAT;
    }
    for (size_t i = 0, last = SIZE_MAX, calls = 0, arena_size = 0; i < call->len; i++) {
        if (!call->live[i]) continue;
        if (is_pure && last != SIZE_MAX && repeats_row(call, is_word, i, last)) {
            call->out.values[i] = call->out.values[last];
            call->out.nulls[i] = call->out.nulls[last];
            continue;
        }
        call->row = i;
        bool is_due = call->arena->size != arena_size || ++calls % CALLS_PER_CANCEL_CHECK == 0;
        if (is_due && is_cancelled(call)) return;
        arena_size = call->arena->size;
        for (size_t a = 0; a < call->arg_count; a++) args[a] = call->args[a].values[i];
        last = func->scalar(call, args, &call->out.values[i]) ? i : SIZE_MAX;
        if (last != i) call_fault(call);
    }
}

/* Not inlined, to keep its Error out of the recursion's frames. */
NOINLINE Vec eval_apply(Eval *eval, const Func *func, Type result, const Vec *args,
                        size_t arg_count, const bool *live) {
    size_t len = eval->batch->len;
    bool *rows = eval_sound_rows(eval, live);
    if (!func->takes_nulls)
        for (size_t a = 0; a < arg_count; a++) mask_without(rows, rows, args[a].nulls, len);
    Error err;
    Call call = {.env = eval->env,
                 .arena = eval->arena,
                 .args = args,
                 .arg_count = arg_count,
                 .len = len,
                 .live = rows,
                 .out = vec_new(eval->arena, result, len),
                 .faults = eval->faults,
                 .err = &err};
    mask_without(call.out.nulls, NULL, rows, len);
    if (!mask_any(rows, len)) return call.out;
    if (func->kernel)
        func->kernel(&call);
    else
        run_scalar(func, &call);
    eval->has_faults |= call.faulted;
    return call.out;
}

static Vec eval_call(Eval *eval, const Expr *expr, const bool *live) {
    Vec *args = arena_alloc(eval->arena, expr->args.len * sizeof *args);
    for (size_t a = 0; a < expr->args.len; a++)
        args[a] = eval_node(eval, expr->args.items[a], live);
    return eval_apply(eval, expr->func, expr->type, args, expr->args.len, live);
}

/* Takes the faults of the `open` rows out of the evaluation, keeping each row's first. */
static const Fault **defer_faults(Eval *eval, const bool *open, const Fault **deferred) {
    size_t len = eval->batch->len;
    if (!deferred) deferred = ARENA_ARRAY(eval->arena, const Fault *, len);
    for (size_t i = 0; i < len; i++) {
        if (!open[i]) continue;
        if (!deferred[i]) deferred[i] = eval->faults[i];
        eval->faults[i] = NULL;
    }
    return deferred;
}

/* AND and OR. A row stays open until an argument has the `deciding` value; only the rows that are
 * still open at the end raise their faults. */
static Vec eval_connective(Eval *eval, const Expr *expr, bool deciding, const bool *live) {
    size_t len = eval->batch->len;
    bool *open = eval_sound_rows(eval, live);
    bool had_faults = eval->has_faults;
    const Fault **deferred = NULL;
    Vec out = vec_new(eval->arena, expr->type, len);
    for (size_t a = 0; a < expr->args.len && mask_any(open, len); a++) {
        eval->has_faults = false; /* No open row has one. */
        Vec arg = eval_node(eval, expr->args.items[a], open);
        if (eval->has_faults) deferred = defer_faults(eval, open, deferred);
        for (size_t i = 0; i < len; i++) {
            open[i] &= arg.nulls[i] | (arg.values[i].i != deciding);
            out.nulls[i] |= arg.nulls[i];
        }
    }
    eval->has_faults = had_faults;
    for (size_t i = 0; i < len; i++) {
        out.values[i].i = open[i] != deciding;
        out.nulls[i] = (out.nulls[i] & open[i]) | !live[i];
    }
    for (size_t i = 0; deferred && i < len; i++)
        if (open[i] && deferred[i]) eval_raise(eval, i, deferred[i]);
    return out;
}

static Vec eval_not(Eval *eval, const Expr *expr, const bool *live) {
    Vec arg = eval_node(eval, expr->args.items[0], live);
    Vec out = {expr->type, arena_alloc(eval->arena, eval->batch->len * sizeof(Datum)), arg.nulls};
    for (size_t i = 0, len = eval->batch->len; i < len; i++) out.values[i].i = !arg.values[i].i;
    return out;
}

/* For nodes that can turn a NULL into a value: a faulted row must stay NULL. */
static Vec hide_faulted(const Eval *eval, Vec out) {
    if (eval->has_faults)
        for (size_t i = 0; i < eval->batch->len; i++) out.nulls[i] |= eval->faults[i] != NULL;
    return out;
}

static Vec eval_is_null(Eval *eval, const Expr *expr, const bool *live) {
    Vec arg = eval_node(eval, expr->args.items[0], live);
    Vec out = vec_new(eval->arena, expr->type, eval->batch->len);
    for (size_t i = 0, len = eval->batch->len; i < len; i++) out.values[i].i = arg.nulls[i];
    return hide_faulted(eval, out);
}

static Vec all_null(const Eval *eval, Type type) {
    return vec_repeat(eval->arena, type, NULL, eval->batch->len);
}

/* Evaluates `arm` for `rows` and copies their results to `out`. */
static void eval_into(Eval *eval, const Expr *arm, const bool *rows, Vec *out) {
    size_t len = eval->batch->len;
    if (!mask_any(rows, len)) return;
    Vec result = eval_node(eval, arm, rows);
    for (size_t i = 0; i < len; i++) {
        if (!rows[i]) continue;
        out->values[i] = result.values[i];
        out->nulls[i] = result.nulls[i];
    }
}

static Vec eval_case(Eval *eval, const Expr *expr, const bool *live) {
    size_t len = eval->batch->len, a = 0;
    bool *open = eval_sound_rows(eval, live), *taken = arena_alloc(eval->arena, len);
    Vec out = all_null(eval, expr->type);
    for (; a + 1 < expr->args.len; a += 2) {
        if (!mask_any(open, len)) return hide_faulted(eval, out);
        Vec condition = eval_node(eval, expr->args.items[a], open);
        for (size_t i = 0; i < len; i++)
            taken[i] = open[i] & !condition.nulls[i] & (condition.values[i].i != 0);
        mask_without(open, open, taken, len);
        eval_into(eval, expr->args.items[a + 1], taken, &out);
    }
    if (a < expr->args.len) eval_into(eval, expr->args.items[a], open, &out);
    return hide_faulted(eval, out);
}

static Vec eval_coalesce(Eval *eval, const Expr *expr, const bool *live) {
    size_t len = eval->batch->len;
    bool *open = eval_sound_rows(eval, live);
    Vec out = all_null(eval, expr->type);
    for (size_t a = 0; a < expr->args.len && mask_any(open, len); a++) {
        eval_into(eval, expr->args.items[a], open, &out);
        for (size_t i = 0; i < len; i++) open[i] &= out.nulls[i];
    }
    return hide_faulted(eval, out);
}

static Vec eval_fault(Eval *eval, Type type, const Fault *fault, const bool *live) {
    for (size_t i = 0; i < eval->batch->len; i++)
        if (live[i]) eval_raise(eval, i, fault);
    return all_null(eval, type);
}

static NOINLINE const Fault *stack_fault(Arena *arena) {
    Error err;
    return stack_check(&err) ? NULL : fault_from_error(arena, &err);
}

static Vec eval_leaf(Eval *eval, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        assert((size_t)expr->index < eval->batch->width);
        const Vec *column = &eval->batch->columns[expr->index];
        return (Vec){expr->type, column->values, column->nulls};
    }
    Param param = expr->kind == EXPR_PARAM ? eval->env->params[expr->index]
                                           : (Param){expr->value, expr->is_null};
    return vec_repeat(eval->arena, expr->type, param.is_null ? NULL : &param.value,
                      eval->batch->len);
}

static Vec eval_afresh(Eval *eval, const Expr *expr, const bool *live) {
    const Fault *too_deep = expr->args.len ? stack_fault(eval->arena) : NULL;
    if (too_deep) return eval_fault(eval, expr->type, too_deep, live);
    switch (expr->kind) {
    case EXPR_CONST:
    case EXPR_COLUMN:
    case EXPR_PARAM: return eval_leaf(eval, expr);
    case EXPR_CALL: return eval_call(eval, expr, live);
    case EXPR_CAST:
        return eval_cast(eval, eval_node(eval, expr->args.items[0], live), expr->type,
                         expr->is_explicit, live);
    case EXPR_AND: return eval_connective(eval, expr, false, live);
    case EXPR_OR: return eval_connective(eval, expr, true, live);
    case EXPR_NOT: return eval_not(eval, expr, live);
    case EXPR_IS_NULL: return eval_is_null(eval, expr, live);
    case EXPR_CASE: return eval_case(eval, expr, live);
    case EXPR_COALESCE: return eval_coalesce(eval, expr, live);
    case EXPR_ANY:
    case EXPR_ALL: return eval_quantified(eval, expr, live);
    case EXPR_FAULT: break;
    }
    return eval_fault(eval, expr->type, expr->fault, live);
}

/* Computes only the rows that no twin has. One that faulted is computed again, to raise it again.
 */
static Vec eval_shared(Eval *eval, const Expr *expr, Memo *memo, const bool *live) {
    size_t len = eval->batch->len;
    if (!memo->has) {
        memo->result = eval_afresh(eval, expr, live);
        memo->has = eval_sound_rows(eval, live);
        return memo->result;
    }
    bool *missing = arena_alloc(eval->arena, len);
    mask_without(missing, live, memo->has, len);
    if (!mask_any(missing, len)) return memo->result;
    Vec more = eval_afresh(eval, expr, missing), all = vec_new(eval->arena, expr->type, len);
    for (size_t i = 0; i < len; i++) {
        all.values[i] = (missing[i] ? more : memo->result).values[i];
        all.nulls[i] = (missing[i] ? more : memo->result).nulls[i];
        memo->has[i] |= missing[i] && !eval->faults[i];
    }
    return memo->result = all;
}

static Vec eval_node(Eval *eval, const Expr *expr, const bool *live) {
    int twins = eval->twins && expr->args.len ? twins_find(eval->twins, expr) : NO_TWINS;
    return twins == NO_TWINS ? eval_afresh(eval, expr, live)
                             : eval_shared(eval, expr, &eval->memos[twins], live);
}

void eval_share(Eval *eval, const Twins *twins) {
    if (!twins || !twins->count) return;
    eval->twins = twins;
    eval->memos = ARENA_ARRAY(eval->arena, Memo, twins->count);
}

Eval eval_without_faults(const Eval *eval) {
    Eval fresh = eval_begin(eval->env, eval->batch, eval->arena);
    fresh.twins = eval->twins;
    fresh.memos = eval->memos;
    return fresh;
}

Eval eval_begin(const Env *env, const Batch *batch, Arena *arena) {
    return (Eval){env, arena, batch, ARENA_ARRAY(arena, const Fault *, batch->len), false};
}

Vec expr_eval(Eval *eval, const Expr *expr, const bool *live) {
    size_t len = eval->batch->len;
    if (!live && expr->kind != EXPR_COLUMN) live = memset(arena_alloc(eval->arena, len), true, len);
    return live ? eval_node(eval, expr, live) : eval_leaf(eval, expr);
}

bool expr_eval_one(const Expr *expr, const Env *env, Arena *arena, Datum *value, bool *is_null,
                   Error *err) {
    Batch one_row = {.len = 1, .weights = &(int64_t){1}};
    Eval eval = eval_begin(env, &one_row, arena);
    Vec result = expr_eval(&eval, expr, NULL);
    if (eval.faults[0]) {
        fault_to_error(eval.faults[0], err);
        return false;
    }
    *is_null = result.nulls[0];
    *value = *is_null ? (Datum){0} : result.values[0];
    return true;
}
