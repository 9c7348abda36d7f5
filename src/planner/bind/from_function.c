/* planner/bind/from_function.c: functions in FROM, ROWS FROM and WITH ORDINALITY. */
#include "planner/bind/bind.h"

static const Clause in_from = {"functions in FROM"};

typedef struct Results {
    PendingList sets;
    OutputList outputs;
    size_t functions;
    bool is_scalar;  /* The last function has one result, */
    bool is_named;   /* which has a name of its own. */
    bool has_fields; /* Some outputs are taken out of a row value. */
} Results;

static void add_set(Binder *b, Pending *set, const char *name, Results *results) {
    list_push(b->arena, &results->sets, set);
    for (size_t i = 0; i < set->columns.len; i++) {
        int id = set->columns.items[i];
        const char *column = b->space.columns.items[id].name;
        list_push(b->arena, &results->outputs, (Output){column, bind_ref(b, id)});
        results->is_named = strcmp(column, name) != 0;
    }
    results->is_scalar = set->columns.len == 1;
}

static bool add_function(Binder *b, const Ast *call, Results *results) {
    Pending *set = NULL;
    const Expr *value = call->kind == AST_CALL ? bind_call(b, call, &set) : bind_expr(b, call);
    if (!value || b->failed) return false;
    const char *name = bind_column_name(b, call);
    results->functions++;
    bool is_row = value->type.id == TYPE_RECORD && bind_record_shape(b, value);
    if (set && (set->columns.len > 1 || !is_row)) {
        add_set(b, set, name, results);
        return true;
    }
    if (set) list_push(b->arena, &results->sets, set);
    results->is_named = false;
    results->is_scalar = !is_row;
    results->has_fields |= is_row;
    if (is_row) return bind_record_fields(b, value, call->offset, &results->outputs);
    list_push(b->arena, &results->outputs, (Output){name, bind_typed(b, value)});
    return !b->failed;
}

static bool add_row_function(Binder *b, const AstFromFunction *entry, Results *results) {
    Pending *set = NULL;
    if (!bind_row_function(b, entry, &set, &results->outputs)) return false;
    if (set) list_push(b->arena, &results->sets, set);
    results->functions++;
    results->has_fields = true;
    return true;
}

/* unnest(a, b) is ROWS FROM (unnest(a), unnest(b)). */
static bool add_entry(Binder *b, const AstFromFunction *entry, Results *results) {
    const Ast *call = entry->call;
    if (bind_is_row_function(call)) return add_row_function(b, entry, results);
    if (entry->columns.len)
        return FAIL_HINT(b, entry->columns.items[0].offset, FEATURE_NOT_SUPPORTED,
                         "Give only the columns' names, and cast them in the select list.",
                         "a column definition list is not supported for this function");
    if (call->kind != AST_CALL || call->args.len < 2 || call->name.schema ||
        strcmp(call->name.name, "unnest") != 0)
        return add_function(b, call, results);
    for (size_t i = 0; i < call->args.len; i++) {
        Ast *single = arena_memdup(b->arena, call, sizeof *call);
        single->args = (AstList){&call->args.items[i], 1, 1};
        if (!add_function(b, single, results)) return false;
    }
    return true;
}

static const Expr *number_rows(Binder *b, BoundQuery *query) {
    if (query->rel->kind == REL_EXPAND)
        return bind_ref(b, bind_natural_order(b, &query->order).items[0].column);
    return bind_numbering(b, &query->rel, "row_number", query->order.keys);
}

/* Each gets a new column, even one that only repeats a column to the left. */
static void compute_values(Binder *b, BoundQuery *query) {
    ExprList values = bind_output_exprs(b, query->outputs);
    bind_attach(b, &query->rel, values);
    query->rel = rel_new(&b->space, REL_COMPUTE, query->rel, NULL);
    query->rel->exprs = values;
    for (size_t i = 0; i < values.len; i++) {
        int id = bind_column_for(b, values.items[i], NULL);
        list_push(b->arena, &query->rel->defines, id);
        query->outputs.items[i].expr = bind_ref(b, id);
    }
}

static void produce_rows(Binder *b, Results *results, bool ordinality, BoundQuery *out) {
    *out = (BoundQuery){bind_unit(b), results->outputs};
    const Expr *number = expr_int(b->arena, TYPE_INT8, 1);
    if (results->sets.len) {
        out->rel = bind_expand(b, out->rel, results->sets);
        out->order.keys = results->sets.items[0]->order;
        if (out->rel->kind == REL_EXPAND) list_push(b->arena, &out->order.sources, out->rel);
        if (ordinality) number = number_rows(b, out);
    }
    if (ordinality) list_push(b->arena, &out->outputs, (Output){"ordinality", number});
    if (!results->sets.len || results->has_fields) compute_values(b, out);
}

Item *bind_from_functions(Binder *b, const AstFrom *ast, BoundQuery *out) {
    Clause outer = b->level->clause;
    b->level->clause = in_from;
    Results results = {0};
    for (size_t i = 0; i < ast->functions.len; i++)
        if (!add_entry(b, &ast->functions.items[i], &results)) return NULL;
    b->level->clause = outer;
    if (results.functions > 1 && results.sets.len && results.sets.len < results.functions)
        return FAIL_HINT(b, ast->offset, FEATURE_NOT_SUPPORTED, "List them separately in FROM.",
                         "ROWS FROM cannot mix set-returning functions with others");
    bool is_scalar = results.functions == 1 && results.is_scalar;
    if (is_scalar && !results.is_named && ast->alias) results.outputs.items[0].name = ast->alias;
    produce_rows(b, &results, ast->ordinality, out);
    if (b->failed) return NULL;
    Item *item = bind_query_item(b, bind_column_name(b, ast->functions.items[0].call), out);
    item->is_scalar = is_scalar && !ast->ordinality;
    return item;
}
