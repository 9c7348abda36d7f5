/* planner/bind/window.c: window calls, each pending until grouping has rewritten its inputs. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

static const AstWindow *find_window(const AstWindowList *definitions, size_t count,
                                    const char *name) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(definitions->items[i]->name, name)) return definitions->items[i];
    return NULL;
}

/* Fills in what `window` takes from its base, which is among the first `count` definitions. */
static bool inherit(Binder *b, const AstWindow *window, size_t count, AstWindow *out) {
    *out = *window;
    if (!window->base) return true;
    const AstWindowList *definitions = b->level->window_definitions;
    const AstWindow *named = find_window(definitions, count, window->base);
    if (!named)
        return FAIL(b, window->offset, UNDEFINED_OBJECT, "window \"%s\" does not exist",
                    window->base);
    while (definitions->items[--count] != named) continue;
    AstWindow base;
    if (!bind_may_descend(b) || !inherit(b, named, count, &base)) return false;
    if (window->bare) *out = base;
    if (window->bare) return true;
    if (window->partition.len || (window->order.len && base.order.len))
        return FAIL(b, window->offset, WINDOWING_ERROR,
                    "cannot override %s clause of window \"%s\"",
                    window->partition.len ? "PARTITION BY" : "ORDER BY", window->base);
    if (base.frame) {
        bind_error(b, window->offset, SQLSTATE_WINDOWING_ERROR,
                   "cannot copy window \"%s\" because it has a frame clause", window->base);
        if (!window->name && !window->order.len && !window->frame)
            bind_hint(b, "Omit the parentheses in this OVER clause.");
        return false;
    }
    out->partition = base.partition;
    if (base.order.len) out->order = base.order;
    return true;
}

bool bind_check_window_names(Binder *b, const AstWindowList *definitions) {
    for (size_t i = 0; i < definitions->len; i++) {
        const AstWindow *window = definitions->items[i];
        if (find_window(definitions, i, window->name))
            return FAIL(b, window->offset, WINDOWING_ERROR, "window \"%s\" is already defined",
                        window->name);
        AstWindow whole;
        if (!inherit(b, window, i, &whole)) return false;
    }
    return true;
}

static bool check_syntax(Binder *b, const Ast *ast, const Func *func) {
    const AstCall *call = ast->call;
    if (!call->over)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE, "window function %s requires an OVER clause",
                    func->name);
    if (func->kind == FUNC_AGGREGATE && !bind_check_aggregate_syntax(b, ast, func)) return false;
    if (call->within_group)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "window function %s cannot have WITHIN GROUP", func->name);
    if (call->distinct || call->order.len)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "%s is not implemented for window functions",
                    call->distinct ? "DISTINCT" : "aggregate ORDER BY");
    if (call->filter && func->kind != FUNC_AGGREGATE)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "FILTER is not implemented for non-aggregate window functions");
    if (b->level->clause.windows) return true;
    return FAIL(b, ast->offset, WINDOWING_ERROR, "window functions are not allowed in %s",
                b->level->clause.name);
}

static bool add_key(Binder *b, Pending *call, const Ast *ast, bool ordering) {
    Clause clause = {"window definitions", .aggregates = b->level->clause.aggregates, .sets = true};
    const Expr *key = bind_typed(b, bind_in_clause(b, ast, clause));
    list_push(b->arena, &call->args, key);
    return bind_check_comparable(b, key, ordering);
}

static bool bind_definition(Binder *b, const AstWindow *over, Pending *call) {
    const AstWindowList *definitions = b->level->window_definitions;
    AstWindow window;
    if (!inherit(b, over, definitions ? definitions->len : 0, &window)) return false;
    call->partition_count = window.partition.len;
    for (size_t i = 0; i < window.partition.len; i++)
        if (!add_key(b, call, window.partition.items[i], false)) return false;
    for (size_t i = 0; i < window.order.len; i++) {
        const AstSort *sort = &window.order.items[i];
        list_push(b->arena, &call->order, bind_sort_key(sort, (int)call->args.len));
        if (!add_key(b, call, sort->expr, true)) return false;
    }
    return bind_frame(b, &window, call);
}

static bool same_call(Binder *b, const Pending *x, const Pending *y) {
    if (x->func != y->func || x->args.len != y->args.len || x->has_filter != y->has_filter ||
        x->partition_count != y->partition_count || !sort_keys_equal(x->order, y->order))
        return false;
    for (size_t i = 0; i < x->args.len; i++)
        if (!bind_same(b, x->args.items[i], y->args.items[i])) return false;
    return bind_same_frame(&x->frame, &y->frame);
}

const Expr *bind_window_call(Binder *b, const Ast *ast, const Overload *overload) {
    if (!check_syntax(b, ast, overload->func) || !bind_check_no_sets(b, overload->args, "window"))
        return NULL;
    const Expr *nested = bind_find_column(b, overload->args, bind_is_window_column);
    if (nested)
        return FAIL(b, bind_offset_of(b, nested), WINDOWING_ERROR,
                    "window function calls cannot be nested");
    Pending call = {PENDING_WINDOW,
                    b->level,
                    overload->args,
                    .func = overload->func,
                    .arg_count = overload->args.len,
                    .has_filter = ast->call->filter};
    if (call.has_filter) list_push(b->arena, &call.args, bind_aggregate_filter(b, ast));
    bool is_volatile = bind_are_volatile(b, call.args);
    if (b->failed || !bind_definition(b, ast->call->over, &call)) return NULL;
    PendingList *windows = &b->level->windows;
    for (size_t i = 0; i < windows->len && !is_volatile; i++)
        if (same_call(b, windows->items[i], &call))
            return bind_ref(b, windows->items[i]->columns.items[0]);
    Pending *pending = bind_new_pending(b, PENDING_WINDOW);
    *pending = call;
    list_push(b->arena, windows, pending);
    return bind_pending_column(b, pending, overload->result, call.func->name);
}

/* Then ties in the window's order can be broken by the order that the rows came in. */
static bool ignores_peers(const Pending *call) {
    switch (call->func->window) {
    case WINDOW_ROW_NUMBER:
    case WINDOW_NTILE:
    case WINDOW_LAG:
    case WINDOW_LEAD: return true;
    case WINDOW_RANK:
    case WINDOW_DENSE_RANK:
    case WINDOW_PERCENT_RANK:
    case WINDOW_CUME_DIST: return false;
    default: return call->frame.unit == FRAME_ROWS && call->frame.exclusion <= EXCLUDE_CURRENT_ROW;
    }
}

/* `columns` hold the call's `args`. Calls with the same partition and order share a node. */
static void place_call(Binder *b, NodeList *nodes, Pending *pending, IntList columns) {
    WindowCall call = {pending->func,
                       {columns.items, pending->arg_count, pending->arg_count},
                       NO_COLUMN,
                       pending->frame};
    const int *next = columns.items + pending->arg_count;
    if (pending->has_filter) call.filter = *next++;
    SortKeyList partition = {0}, order = bind_keys_at(b, pending->order, columns);
    for (size_t i = 0; i < pending->partition_count; i++)
        bind_add_keys(b, &partition, (SortKeyList){&(SortKey){next[i]}, 1, 1});
    if (ignores_peers(pending)) bind_add_keys(b, &order, bind_natural_order(b, &b->level->order));
    size_t at = 0;
    while (at < nodes->len && !(sort_keys_equal(nodes->items[at]->window.partition, partition) &&
                                sort_keys_equal(nodes->items[at]->window.order, order)))
        at++;
    if (at == nodes->len) {
        list_push(b->arena, nodes, rel_new(&b->space, REL_WINDOW, NULL, NULL));
        nodes->items[at]->window = (WindowPlan){partition, order};
    }
    list_push(b->arena, &nodes->items[at]->window.calls, call);
    list_push(b->arena, &nodes->items[at]->defines, pending->columns.items[0]);
    pending->attached = true;
    b->level->unattached--;
}

/* Equal keys are one column even if volatile, so that the calls over a window see one order. */
static int intern_key(Binder *b, ExprList *inputs, IntList *keys, const Expr *key) {
    for (size_t i = 0; i < keys->len; i++)
        if (bind_same(b, inputs->items[keys->items[i]], key)) return keys->items[i];
    list_push(b->arena, keys, bind_intern(b, inputs, key));
    return keys->items[keys->len - 1];
}

/* Adds the call's `args` to `inputs`, and their places there to `positions`. */
static void add_inputs(Binder *b, Rel **rel, const Pending *call, ExprList *inputs, IntList *keys,
                       IntList *positions) {
    const Expr *const *args = call->args.items;
    const Expr *filter = call->has_filter ? bind_computed(b, rel, args[call->arg_count]) : NULL;
    for (size_t a = 0; a < call->arg_count; a++)
        list_push(b->arena, positions, bind_intern(b, inputs, bind_filtered(b, filter, args[a])));
    if (filter) list_push(b->arena, positions, bind_intern(b, inputs, filter));
    for (size_t a = call->arg_count + call->has_filter; a < call->args.len; a++)
        list_push(b->arena, positions, intern_key(b, inputs, keys, args[a]));
}

void bind_attach_windows(Binder *b, Rel **rel) {
    Level *level = b->level;
    if (!level->windows.len) return;
    ExprList inputs = {0};
    IntList keys = {0}, positions = {0};
    for (size_t i = 0; i < level->windows.len; i++)
        add_inputs(b, rel, level->windows.items[i], &inputs, &keys, &positions);
    IntList computed = bind_compute(b, rel, inputs);
    NodeList nodes = {0};
    for (size_t i = 0, next = 0; i < level->windows.len; i++) {
        IntList columns = {0};
        while (columns.len < level->windows.items[i]->args.len)
            list_push(b->arena, &columns, computed.items[positions.items[next++]]);
        place_call(b, &nodes, level->windows.items[i], columns);
    }
    for (size_t i = 0; i < nodes.len; i++) {
        list_push(b->arena, &nodes.items[i]->inputs, *rel);
        *rel = nodes.items[i];
    }
}
