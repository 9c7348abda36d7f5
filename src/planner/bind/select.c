/* planner/bind/select.c: one SELECT. Its clauses are bound in PostgreSQL's order, so that the same
 * error comes first, and their nodes are stacked in the order that SQL evaluates them. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

ExprList bind_output_exprs(Binder *b, OutputList outputs) {
    ExprList exprs = {0};
    for (size_t i = 0; i < outputs.len; i++) list_push(b->arena, &exprs, outputs.items[i].expr);
    return exprs;
}

bool bind_targets(Binder *b, AstTargetList asts, Clause clause, Targets *out) {
    *out = (Targets){0};
    b->level->clause = clause;
    for (size_t i = 0; i < asts.len; i++) {
        const AstTarget *target = &asts.items[i];
        if (target->expr->kind == AST_STAR) {
            if (!bind_star(b, target->expr, &out->outputs)) return false;
            continue;
        }
        const Expr *expr = bind_expr(b, target->expr);
        if (!expr) return false;
        const char *name = target->alias ? target->alias : bind_column_name(b, target->expr);
        list_push(b->arena, &out->outputs, (Output){name, expr});
    }
    out->visible = out->outputs.len;
    if (out->visible <= BIND_MAX_TARGETS) return true;
    return FAIL(b, -1, TOO_MANY_COLUMNS, "target lists can have at most %d entries",
                BIND_MAX_TARGETS);
}

/* When a target is computed. One that is still untyped is left to the query's user. */
typedef enum Stage { STAGE_FIRST, STAGE_AFTER_DISTINCT, STAGE_AFTER_LIMIT, STAGE_NEVER } Stage;

static bool is_key(const Targets *targets, size_t at) {
    return sort_keys_have(targets->order, (int)at) || sort_keys_have(targets->distinct_on, (int)at);
}

static bool returns_set(Binder *b, const Expr *expr) {
    return b->level->set_calls && bind_find_column(b, (ExprList){&expr, 1, 1}, bind_is_set_column);
}

/* As in PostgreSQL, a target that rows are not sorted by waits if that shows: a volatile one runs
 * only for the rows that are kept, and DISTINCT ON chooses among rows that are not yet expanded. */
static const Stage *stages_of(Binder *b, const AstQuery *ast, const Targets *targets) {
    const Output *outputs = targets->outputs.items;
    Stage *stages = ARENA_ARRAY(b->arena, Stage, targets->outputs.len + 1);
    bool sets_wait = ast->distinct_on.len && ast->order.len;
    bool volatiles_wait = ast->distinct ? sets_wait : ast->limit || ast->skip;
    for (size_t i = 0; i < targets->outputs.len; i++)
        if (is_key(targets, i) && returns_set(b, outputs[i].expr)) sets_wait = false;
    for (size_t i = 0; i < targets->outputs.len; i++) {
        const Expr *expr = outputs[i].expr;
        if (expr->type.id == TYPE_UNKNOWN)
            stages[i] = STAGE_NEVER;
        else if (is_key(targets, i) || (ast->distinct && !ast->distinct_on.len))
            stages[i] = STAGE_FIRST;
        else if (returns_set(b, expr))
            stages[i] = sets_wait ? STAGE_AFTER_DISTINCT : STAGE_FIRST;
        else if (volatiles_wait && bind_are_volatile(b, (ExprList){&expr, 1, 1}))
            stages[i] = STAGE_AFTER_LIMIT;
    }
    return stages;
}

/* Sets the `columns` of the targets of one stage. */
static bool compute_targets(Binder *b, Rel **rel, OutputList outputs, const Stage *stages,
                            Stage stage, IntList columns) {
    ExprList due = {0};
    for (size_t i = 0; i < outputs.len; i++)
        if (stages[i] == stage) list_push(b->arena, &due, outputs.items[i].expr);
    IntList computed = bind_compute(b, rel, due);
    for (size_t i = 0, next = 0; i < outputs.len; i++)
        if (stages[i] == stage) columns.items[i] = computed.items[next++];
    return !b->failed;
}

static void keep_distinct(Binder *b, Rel **rel, IntList columns, size_t count) {
    *rel = rel_new(&b->space, REL_AGGREGATE, *rel, NULL);
    for (size_t i = 0; i < count; i++) {
        list_push(b->arena, &(*rel)->aggregate.group, (SortKey){columns.items[i]});
        columns.items[i] = bind_column_for(b, bind_ref(b, columns.items[i]), NULL);
        list_push(b->arena, &(*rel)->defines, columns.items[i]);
    }
    b->level->order = (Ordering){0};
}

static void keep_first_of_each(Binder *b, Rel **rel, SortKeyList group, SortKeyList order) {
    SortKeyList all = {0};
    bind_add_keys(b, &all, group);
    size_t grouped = all.len;
    bind_add_keys(b, &all, order);
    bind_add_keys(b, &all, bind_natural_order(b, &b->level->order));
    SortKeyList within = {all.items + grouped, all.len - grouped, all.len - grouped};
    *rel = bind_first_row(b, *rel, group, within);
}

/* The order in which LIMIT counts rows. A streamed query's rows come in their natural order. */
static SortKeyList counting_order(Binder *b, const AstQuery *ast, SortKeyList order_by) {
    const Ordering *order = &b->level->order;
    if (ast->with_ties) return order_by;
    return ast == b->streamed && !order->keys.len ? order->keys : bind_natural_order(b, order);
}

/* Points errors about the output at the expression that it came from. */
static const Expr *output_ref(Binder *b, const AstQuery *ast, size_t position, int column) {
    const Expr *ref = bind_ref(b, column);
    if (position >= ast->targets.len) return ref;
    return bind_note_origin(b, ref, ast->targets.items[position].expr);
}

bool bind_finish(Binder *b, const AstQuery *ast, Rel *rel, const Targets *targets,
                 BoundQuery *out) {
    Level *level = b->level;
    bind_attach_windows(b, &rel);
    OutputList outputs = targets->outputs;
    const Stage *stages = stages_of(b, ast, targets);
    IntList columns = {ARENA_ARRAY(b->arena, int, outputs.len + 1), outputs.len};
    if (!compute_targets(b, &rel, outputs, stages, STAGE_FIRST, columns)) return false;
    if (ast->distinct && !ast->distinct_on.len) keep_distinct(b, &rel, columns, targets->visible);
    SortKeyList order_by = bind_keys_at(b, targets->order, columns), keys = {0};
    if (ast->distinct_on.len)
        keep_first_of_each(b, &rel, bind_keys_at(b, targets->distinct_on, columns), order_by);
    if (!compute_targets(b, &rel, outputs, stages, STAGE_AFTER_DISTINCT, columns)) return false;
    bind_add_keys(b, &keys, order_by);
    bind_add_keys(b, &keys, level->order.keys);
    level->order.keys = keys;
    if ((ast->limit || ast->skip) && !bind_limit(b, ast, counting_order(b, ast, order_by), &rel))
        return false;
    if (!compute_targets(b, &rel, outputs, stages, STAGE_AFTER_LIMIT, columns)) return false;
    BoundQuery query = {rel, .order = level->order};
    for (size_t i = 0; i < targets->visible; i++) {
        Output output = outputs.items[i];
        if (stages[i] != STAGE_NEVER) output.expr = output_ref(b, ast, i, columns.items[i]);
        list_push(b->arena, &query.outputs, output);
    }
    *out = query;
    return true;
}

static bool check_recursive_term(Binder *b) {
    const Level *level = b->level;
    if (!level->reads_recursion || !level->aggregates.len) return true;
    return FAIL(b, level->aggregates.items[0].offset, INVALID_RECURSION,
                "aggregate functions are not allowed in a recursive query's recursive term");
}

/* Unlike a column reference, this sees through a join's alias. */
static const AstFrom *find_locked(const AstFrom *from, const char *name) {
    if (!from) return NULL;
    const char *own = from->alias ? from->alias : from->relation.name;
    if (own && !strcmp(own, name)) return from;
    const AstFrom *found = find_locked(from->left, name);
    return found ? found : find_locked(from->right, name);
}

static bool check_locked_name(Binder *b, AstFromList from, const char *name) {
    const AstFrom *found = NULL;
    for (size_t i = 0; !found && i < from.len; i++) found = find_locked(from.items[i], name);
    if (!found)
        return FAIL(b, -1, UNDEFINED_TABLE,
                    "relation \"%s\" in FOR UPDATE clause not found in FROM clause", name);
    if (found->kind != AST_FROM_JOIN && found->kind != AST_FROM_FUNCTION) return true;
    return FAIL(b, -1, FEATURE_NOT_SUPPORTED, "FOR UPDATE cannot be applied to a %s",
                found->kind == AST_FROM_JOIN ? "join" : "function");
}

static bool check_locking(Binder *b, const AstQuery *ast) {
    const char *clause = ast->distinct              ? "DISTINCT clause"
                         : ast->group_by.len        ? "GROUP BY clause"
                         : ast->having              ? "HAVING clause"
                         : b->level->aggregates.len ? "aggregate functions"
                         : b->level->windows.len    ? "window functions"
                                                    : NULL;
    if (ast->locking && clause)
        return FAIL(b, -1, FEATURE_NOT_SUPPORTED, "FOR UPDATE is not allowed with %s", clause);
    for (size_t i = 0; i < ast->locked.len; i++)
        if (!check_locked_name(b, ast->from, ast->locked.items[i])) return false;
    return true;
}

bool bind_select(Binder *b, const AstQuery *ast, BoundQuery *out) {
    static const Clause select_list = {"SELECT", .aggregates = true, .windows = true, .sets = true};
    Level *level = bind_open_level(b);
    level->window_definitions = &ast->windows;
    bool was_locking = b->locking;
    b->locking |= ast->locking;
    Rel *rel = bind_from(b, ast->from);
    b->locking = was_locking;
    Targets targets;
    if (!rel || !bind_check_window_names(b, &ast->windows) ||
        !bind_targets(b, ast->targets, select_list, &targets))
        return false;
    bind_filter(b, &rel, bind_condition(b, ast->where, (Clause){"WHERE"}, "WHERE"));
    const Expr *having =
        bind_condition(b, ast->having, (Clause){"HAVING", .aggregates = true}, "HAVING");
    Grouping grouping;
    if (b->failed || !bind_order_by(b, ast, &targets) ||
        !bind_group_by(b, ast, &targets, &grouping) || !bind_distinct(b, ast, &targets) ||
        !check_recursive_term(b) || !check_locking(b, ast))
        return false;
    if (ast->group_by.len || having || level->aggregates.len) {
        if (!bind_grouped(b, &rel, &grouping, &targets, &having)) return false;
        bind_filter(b, &rel, having);
    }
    if (!bind_finish(b, ast, rel, &targets, out)) return false;
    bind_close_level(b);
    return true;
}
