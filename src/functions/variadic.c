/* functions/variadic.c: f(a, VARIADIC array), which passes an array's elements as arguments. */
#include "functions/eval.h"
#include "functions/tables.h"
#include "values/array.h"

typedef LIST(Vec) VecList;

static const Func *find_variadic(const char *name) {
    size_t count;
    const Func *const *funcs = func_overloads(name, &count);
    for (size_t i = 0; i < count; i++)
        if (funcs[i]->variadic) return funcs[i];
    return NULL;
}

/* One row of arguments: those between the name and the array, then the array's elements. */
static VecList spread(Call *call, const Datum *args) {
    Arena *arena = call->arena;
    size_t last = call->arg_count - 1;
    VecList row = {0};
    for (size_t a = 1; a < last; a++)
        list_push(
            arena, &row,
            vec_repeat(arena, call->args[a].type, call_arg_is_null(call, a) ? NULL : &args[a], 1));
    if (call_arg_is_null(call, last)) return row;
    Type element = type_of(type_info(call->args[last].type.id)->element);
    ArrayIter elements = array_iter(call->args[last].type, args[last]);
    Datum value;
    for (bool is_null; array_next(&elements, &value, &is_null);)
        list_push(arena, &row, vec_repeat(arena, element, is_null ? NULL : &value, 1));
    return row;
}

static bool call_variadic(Call *call, const Datum *args, Datum *out) {
    const Func *func = find_variadic(arena_str(call->arena, args[0].bytes));
    assert(func);
    /* Only format takes a NULL array as an empty one. */
    if (call_arg_is_null(call, call->arg_count - 1) && strcmp(func->name, "format") != 0)
        return call_return_null(call);
    VecList row = spread(call, args);
    Batch one = {.len = 1};
    Eval eval = eval_begin(call->env, &one, call->arena);
    Vec result = eval_apply(&eval, func, call->out.type, row.items, row.len, &(bool){true});
    if (eval.has_faults) return fault_to_error(eval.faults[0], call->err), false;
    *out = result.values[0];
    return !result.nulls[0] || call_return_null(call);
}

/* The first argument is the function's name. */
static const Func rows[] = {
    {SIG("call_variadic", TYPE_ANY, TYPE_TEXT, TYPE_ANY), .scalar = call_variadic, .variadic = true,
     .takes_nulls = true, .volatility = FUNC_ZONED},
};

FUNC_TABLE(variadic_funcs, rows);
