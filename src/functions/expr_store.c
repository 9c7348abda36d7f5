/* functions/expr_store.c: the stored form of an expression.
 * A node is its kind's code, its type and modifier, the fields of that kind, and its arguments. */
#include "functions/expr.h"
#include "values/numeric.h"

/* Stored: a code never changes its meaning. */
static const uint8_t kind_codes[] = {
    [EXPR_CONST] = 1,     [EXPR_COLUMN] = 2, [EXPR_PARAM] = 3, [EXPR_CALL] = 4,    [EXPR_CAST] = 5,
    [EXPR_AND] = 6,       [EXPR_OR] = 7,     [EXPR_NOT] = 8,   [EXPR_IS_NULL] = 9, [EXPR_CASE] = 10,
    [EXPR_COALESCE] = 11, [EXPR_ANY] = 12,   [EXPR_ALL] = 13,  [EXPR_FAULT] = 14,
};

static bool malformed(Error *err) {
    return error_set(err, SQLSTATE_DATA_CORRUPTED, "stored expression is malformed");
}

void func_save(const Func *func, Buf *out) {
    size_t count = func_arg_count(func);
    buf_put_bytes(out, bytes_of_str(func->name));
    buf_put_uint(out, count);
    for (size_t i = 0; i < count; i++) buf_put_uint(out, func->args[i]);
}

const Func *func_load(Reader *in, Error *err) {
    Bytes stored_name = reader_bytes(in);
    size_t count = reader_count(in);
    char name[64] = {0};
    TypeId args[FUNC_MAX_ARGS];
    for (size_t i = 0; i < count && i < FUNC_MAX_ARGS; i++) args[i] = (TypeId)reader_uint(in);
    if (in->failed || count > FUNC_MAX_ARGS || !stored_name.len || stored_name.len >= sizeof name) {
        malformed(err);
        return NULL;
    }
    memcpy(name, stored_name.ptr, stored_name.len);
    const Func *func = func_find(name, args, count);
    if (!func)
        error_fill(err, SQLSTATE_UNDEFINED_FUNCTION,
                   "stored expression calls function %s, which does not exist", name);
    return func;
}

/* Not the exact bytes of encoding.h: those are decoded without checks. */
static void save_value(Type type, Datum value, Buf *out) {
    switch (type_info(type.id)->repr) {
    case REPR_INT:
    case REPR_FLOAT: buf_put_int(out, value.i); break;
    case REPR_BYTES: buf_put_bytes(out, value.bytes); break;
    case REPR_INTERVAL:
        buf_put_int(out, value.interval.micros);
        buf_put_int(out, value.interval.days);
        buf_put_int(out, value.interval.months);
        break;
    case REPR_NUMERIC:
        buf_put_uint(out, value.numeric.low);
        if (numeric_is_wide(value.numeric))
            buf_append(out, value.numeric.wide, value.numeric.low >> 8);
        else
            buf_put_int(out, value.numeric.high);
        break;
    }
}

static Datum load_value(Type type, Reader *in, Arena *arena) {
    Datum value = {0};
    switch (type_info(type.id)->repr) {
    case REPR_INT:
    case REPR_FLOAT: value.i = reader_int(in); break;
    case REPR_BYTES: value.bytes = arena_bytes(arena, reader_bytes(in)); break;
    case REPR_INTERVAL:
        value.interval.micros = reader_int(in);
        value.interval.days = (int32_t)reader_int(in);
        value.interval.months = (int32_t)reader_int(in);
        break;
    case REPR_NUMERIC:
        value.numeric.low = reader_uint(in);
        if (numeric_is_wide(value.numeric))
            value.numeric.wide = arena_bytes(arena, reader_take(in, value.numeric.low >> 8)).ptr;
        else
            value.numeric.high = reader_int(in);
        break;
    }
    return value;
}

void expr_save(const Expr *expr, Buf *out) {
    buf_put_uint(out, kind_codes[expr->kind]);
    buf_put_uint(out, expr->type.id);
    buf_put_int(out, expr->type.mod);
    switch (expr->kind) {
    case EXPR_CONST:
        buf_put_uint(out, expr->is_null);
        if (!expr->is_null) save_value(expr->type, expr->value, out);
        break;
    case EXPR_COLUMN:
    case EXPR_PARAM: buf_put_int(out, expr->index); break;
    case EXPR_CALL:
    case EXPR_ANY:
    case EXPR_ALL: func_save(expr->func, out); break;
    case EXPR_CAST: buf_put_uint(out, expr->is_explicit); break;
    case EXPR_FAULT:
        buf_append(out, expr->fault->sqlstate, 5);
        buf_put_str(out, expr->fault->message);
        buf_put_str(out, expr->fault->detail);
        buf_put_str(out, expr->fault->hint);
        break;
    default: break;
    }
    buf_put_uint(out, expr->args.len);
    for (size_t i = 0; i < expr->args.len; i++) expr_save(expr->args.items[i], out);
}

static const Fault *load_fault(Reader *in, Arena *arena) {
    Fault *fault = ARENA_NEW(arena, Fault);
    Bytes sqlstate = reader_take(in, 5);
    if (sqlstate.len) memcpy(fault->sqlstate, sqlstate.ptr, sqlstate.len);
    fault->message = reader_str(in, arena);
    fault->detail = reader_str(in, arena);
    fault->hint = reader_str(in, arena);
    return fault;
}

static bool load_fields(Expr *expr, Reader *in, Arena *arena, Error *err) {
    switch (expr->kind) {
    case EXPR_CONST:
        expr->is_null = reader_uint(in);
        if (!expr->is_null) expr->value = load_value(expr->type, in, arena);
        return true;
    case EXPR_COLUMN:
    case EXPR_PARAM: expr->index = (int)reader_int(in); return true;
    case EXPR_CALL:
    case EXPR_ANY:
    case EXPR_ALL: expr->func = func_load(in, err); return expr->func != NULL;
    case EXPR_CAST: expr->is_explicit = reader_uint(in); return true;
    case EXPR_FAULT:
        expr->fault = load_fault(in, arena);
        return expr->fault->message || malformed(err);
    default: return true;
    }
}

static bool arity_fits(const Expr *expr, size_t count) {
    switch (expr->kind) {
    case EXPR_CALL:
        return expr->func->variadic ? count + 1 >= func_arg_count(expr->func)
                                    : count == func_arg_count(expr->func);
    case EXPR_CAST:
    case EXPR_NOT:
    case EXPR_IS_NULL: return count == 1;
    case EXPR_ANY:
    case EXPR_ALL: return count == 2;
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_CASE:
    case EXPR_COALESCE: return true;
    default: return count == 0;
    }
}

static bool load_node(Expr *expr, Reader *in, Arena *arena, Error *err) {
    uint64_t code = reader_uint(in);
    const uint8_t *kind =
        code <= UINT8_MAX ? memchr(kind_codes, (int)code, sizeof kind_codes) : NULL;
    expr->type.id = (TypeId)reader_uint(in);
    expr->type.mod = (int32_t)reader_int(in);
    if (in->failed || !kind || !type_info(expr->type.id)) return malformed(err);
    expr->kind = (ExprKind)(kind - kind_codes);
    if (!load_fields(expr, in, arena, err)) return false;
    size_t count = reader_count(in);
    if (in->failed || !arity_fits(expr, count)) return malformed(err);
    for (size_t i = 0; i < count; i++) {
        const Expr *arg = expr_load(in, arena, err);
        if (!arg) return false;
        list_push(arena, &expr->args, arg);
    }
    return true;
}

const Expr *expr_load(Reader *in, Arena *arena, Error *err) {
    Expr *expr = ARENA_NEW(arena, Expr);
    return stack_check(err) && load_node(expr, in, arena, err) ? expr : NULL;
}
