/* planner/bind/cte.c: WITH, WITH RECURSIVE and WITH MUTUALLY RECURSIVE.
 * A query that reads nothing outside itself is bound once and shared, or inlined if it has one use.
 * One that reads an outer row or an enclosing loop is bound again for each use. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

#include <limits.h>

typedef enum CteState {
    CTE_UNBOUND,
    CTE_BINDING, /* A use now is a recursion that has no UNION. */
    CTE_ANCHOR,  /* Its non-recursive term is being bound. */
    CTE_STEP,    /* Its recursive term is. */
    CTE_BOUND,
    CTE_VARIABLE, /* Of WITH MUTUALLY RECURSIVE. */
} CteState;

struct Cte {
    const AstCte *ast;
    CteScope *scope;
    CteState state;
    BoundQuery query;  /* For a variable, or during CTE_STEP, only its outputs count. */
    RelShared *shared; /* NULL if it is correlated. */
    LIST(Rel *) uses;
    bool is_volatile;
    int loop, variable;
    const Barrier *barrier;
    int recursive_use; /* Its offset, or -1. */
};

struct CteScope {
    CteScope *parent;
    const AstWith *with;
    Level *level;
    Cte *ctes;
    size_t visible;
    Cte *binding; /* The innermost of them that is being bound. */
    const Barrier *barrier;
};

Cte *bind_find_cte(const Binder *b, const char *name) {
    for (const CteScope *scope = b->ctes; scope; scope = scope->parent)
        for (size_t i = 0; i < scope->visible; i++)
            if (!strcmp(scope->ctes[i].ast->name, name)) return &scope->ctes[i];
    return NULL;
}

static bool name_outputs(Binder *b, const AstCte *ast, OutputList outputs) {
    if (ast->columns.len > outputs.len)
        return FAIL(b, ast->offset, INVALID_COLUMN_REFERENCE,
                    "WITH query \"%s\" has %zu columns available but %zu columns specified",
                    ast->name, outputs.len, ast->columns.len);
    for (size_t i = 0; i < ast->columns.len; i++)
        outputs.items[i].name = ast->columns.items[i].name;
    return true;
}

/* A node that defines a copy of each output. */
static BoundQuery copy_outputs(Binder *b, RelKind kind, OutputList outputs) {
    BoundQuery copy = {rel_new(&b->space, kind, NULL, NULL)};
    for (size_t i = 0; i < outputs.len; i++) {
        Output output = outputs.items[i];
        int id = bind_unowned(b, bind_column_for(b, output.expr, output.name));
        list_push(b->arena, &copy.rel->defines, id);
        list_push(b->arena, &copy.outputs, (Output){output.name, bind_ref(b, id)});
    }
    return copy;
}

/* The columns that a copy of the settled `query` needs: its outputs, then those of its order. */
static IntList columns_to_copy(Binder *b, BoundQuery *query) {
    IntList columns = {0};
    query->order = (Ordering){query->order.keys, bind_natural_order(b, &query->order)};
    for (size_t i = 0; i < query->outputs.len; i++)
        list_push(b->arena, &columns, query->outputs.items[i].expr->index);
    for (size_t i = 0; i < query->order.numbers.len; i++) {
        int column = query->order.numbers.items[i].column;
        if (ints_find(columns, column) < 0) list_push(b->arena, &columns, column);
    }
    return columns;
}

static BoundQuery copy_query(Binder *b, RelKind kind, const BoundQuery *query, IntList columns) {
    BoundQuery copy = copy_outputs(b, kind, query->outputs);
    for (size_t i = query->outputs.len; i < columns.len; i++) {
        int id = bind_column_for(b, bind_ref(b, columns.items[i]), NULL);
        list_push(b->arena, &copy.rel->defines, bind_unowned(b, id));
    }
    for (size_t i = 0; i < query->order.numbers.len; i++) {
        SortKey key = query->order.numbers.items[i];
        key.column = copy.rel->defines.items[ints_find(columns, key.column)];
        list_push(b->arena, i < query->order.keys.len ? &copy.order.keys : &copy.order.numbers,
                  key);
    }
    return copy;
}

BoundQuery bind_share(Binder *b, BoundQuery *query) {
    RelShared *shared = ARENA_NEW(b->arena, RelShared);
    *shared = (RelShared){query->rel, columns_to_copy(b, query)};
    BoundQuery use = copy_query(b, REL_SHARED, query, shared->columns);
    use.rel->shared = shared;
    return use;
}

static bool close_loop(Binder *b, const Cte *cte, OutputList anchor, BoundQuery *out) {
    const AstQuery *ast = cte->ast->query;
    const Ast *clause = ast->order.len ? ast->order.items[0].expr
                        : ast->skip    ? ast->skip
                                       : ast->limit;
    if (clause)
        return FAIL(b, bind_start_of(clause), FEATURE_NOT_SUPPORTED,
                    "%s in a recursive query is not implemented",
                    ast->order.len ? "ORDER BY"
                    : ast->skip    ? "OFFSET"
                                   : "LIMIT");
    for (size_t i = 0; i < anchor.len; i++) {
        Type first = anchor.items[i].expr->type, overall = out->outputs.items[i].expr->type;
        if (first.id == overall.id && first.mod == overall.mod) continue;
        return FAIL_HINT(b, bind_offset_of(b, anchor.items[i].expr), DATATYPE_MISMATCH,
                         "Cast the output of the non-recursive term to the correct type.",
                         "recursive query \"%s\" column %zu has type %s in non-recursive term but "
                         "type %s overall",
                         cte->ast->name, i + 1, type_display(b->arena, first),
                         type_display(b->arena, overall));
    }
    out->rel->kind = REL_RECURSIVE;
    out->rel->loop = cte->loop;
    return true;
}

/* A UNION under WITH RECURSIVE, which may turn out not to refer to itself. */
static bool bind_recursive_union(Binder *b, Cte *cte, BoundQuery *out) {
    const AstQuery *ast = cte->ast->query;
    cte->loop = ++b->serial;
    cte->barrier = b->barrier;
    cte->recursive_use = -1;
    cte->state = CTE_ANCHOR;
    if (!bind_with_begin(b, ast->with) || !bind_query(b, ast->left, &cte->query)) return false;
    cte->state = CTE_STEP;
    BoundQuery step;
    if (!name_outputs(b, cte->ast, cte->query.outputs) || !bind_query(b, ast->right, &step))
        return false;
    OutputList anchor = cte->query.outputs;
    anchor.items = arena_memdup(b->arena, anchor.items, anchor.len * sizeof(Output));
    if (!bind_set_operation(b, ast, &cte->query, &step, out)) return false;
    if (!(cte->recursive_use < 0 ? bind_query_tail(b, ast, out) : close_loop(b, cte, anchor, out)))
        return false;
    bind_with_end(b, ast->with);
    return true;
}

/* Binds the query with the names that were in scope where it was written. */
static bool bind_definition(Binder *b, Cte *cte, BoundQuery *out) {
    CteScope *scope = cte->scope, written_in = *scope;
    Surroundings outer = {b->text, b->level, b->ctes};
    if (!scope->with->recursive) written_in.visible = (size_t)(cte - scope->ctes);
    const Barrier *barrier = b->barrier;
    b->barrier = scope->barrier;
    b->level = scope->level;
    b->ctes = &written_in;
    scope->binding = cte;
    cte->state = CTE_BINDING;
    const AstQuery *ast = cte->ast->query;
    bool may_recur = scope->with->recursive && ast->kind == AST_QUERY_UNION;
    IntList columns;
    bool ok = (may_recur ? bind_recursive_union(b, cte, out) : bind_query(b, ast, out)) &&
              bind_settle(b, out, NULL, &columns) && name_outputs(b, cte->ast, out->outputs);
    cte->state = CTE_BOUND;
    scope->binding = written_in.binding;
    b->barrier = barrier;
    bind_leave_text(b, outer);
    return ok;
}

static bool define(Binder *b, Cte *cte) {
    int oldest = b->oldest_reference, serial = b->serial;
    size_t volatile_calls = b->volatile_calls;
    b->oldest_reference = INT_MAX;
    BoundQuery query;
    if (!bind_definition(b, cte, &query)) return false;
    cte->query = query;
    cte->is_volatile = b->volatile_calls != volatile_calls;
    /* Each call of a function draws its volatile values afresh. */
    bool in_function = b->text->object && b->text->object->kind == OBJECT_FUNCTION;
    if (b->oldest_reference > serial && !(cte->is_volatile && in_function)) {
        cte->shared = ARENA_NEW(b->arena, RelShared);
        *cte->shared = (RelShared){query.rel, columns_to_copy(b, &cte->query)};
        if (cte->is_volatile) list_push(b->arena, &b->volatile_ctes, cte);
    }
    b->oldest_reference = oldest;
    return true;
}

static void use_variable(Binder *b, const Cte *cte, BoundQuery *out) {
    *out = copy_outputs(b, REL_VARIABLE, cte->query.outputs);
    out->rel->loop = cte->loop;
    out->rel->variable = cte->variable;
    b->oldest_reference = MIN(b->oldest_reference, cte->loop);
}

static bool use_recursively(Binder *b, Cte *cte, int offset, BoundQuery *out) {
    const char *name = cte->ast->name;
    if (cte->scope->binding != cte)
        return FAIL(b, cte->ast->offset, FEATURE_NOT_SUPPORTED,
                    "mutual recursion between WITH items is not implemented");
    if (cte->state == CTE_BINDING)
        return FAIL(b, cte->ast->offset, INVALID_RECURSION,
                    "recursive query \"%s\" does not have the form non-recursive-term UNION [ALL] "
                    "recursive-term",
                    name);
    if (cte->state == CTE_ANCHOR || b->barrier != cte->barrier)
        return FAIL(b, offset, INVALID_RECURSION,
                    "recursive reference to query \"%s\" must not appear within %s", name,
                    cte->state == CTE_ANCHOR ? "its non-recursive term" : b->barrier->name);
    if (cte->recursive_use >= 0 && cte->recursive_use != offset)
        return FAIL(b, offset, INVALID_RECURSION,
                    "recursive reference to query \"%s\" must not appear more than once", name);
    cte->recursive_use = offset;
    b->level->reads_recursion = true;
    IntList columns;
    if (!bind_settle(b, &cte->query, NULL, &columns)) return false;
    use_variable(b, cte, out);
    return true;
}

bool bind_cte_use(Binder *b, Cte *cte, int offset, BoundQuery *out) {
    if (cte->state == CTE_VARIABLE) {
        use_variable(b, cte, out);
        return true;
    }
    if (cte->state == CTE_UNBOUND && !define(b, cte)) return false;
    if (cte->state != CTE_BOUND) return use_recursively(b, cte, offset, out);
    if (cte->shared) {
        *out = copy_query(b, REL_SHARED, &cte->query, cte->shared->columns);
        out->rel->shared = cte->shared;
    } else if (cte->is_volatile && cte->uses.len) {
        return FAIL_HINT(
            b, offset, FEATURE_NOT_SUPPORTED,
            "Compute the volatile value in a LATERAL subquery instead.",
            "volatile WITH query \"%s\" cannot be used twice in a function, or if it is correlated",
            cte->ast->name);
    } else if (!bind_definition(b, cte, out)) {
        return false;
    }
    list_push(b->arena, &cte->uses, out->rel);
    return true;
}

static CteScope *open_scope(Binder *b, const AstWith *with) {
    CteScope *scope = ARENA_NEW(b->arena, CteScope);
    *scope = (CteScope){b->ctes, with, b->level, ARENA_ARRAY(b->arena, Cte, with->ctes.len),
                        .barrier = b->barrier};
    for (size_t i = 0; i < with->ctes.len; i++) {
        const AstCte *ast = &with->ctes.items[i];
        for (size_t k = 0; k < i; k++)
            if (!strcmp(with->ctes.items[k].name, ast->name))
                return FAIL(b, ast->offset, DUPLICATE_ALIAS,
                            "WITH query name \"%s\" specified more than once", ast->name);
        scope->ctes[scope->visible++] = (Cte){ast, scope};
    }
    return b->ctes = scope;
}

bool bind_with_begin(Binder *b, const AstWith *with) {
    if (!with) return true;
    if (with->mutually_recursive)
        return FAIL_HINT(b, with->offset, FEATURE_NOT_SUPPORTED, "Move it into a subquery.",
                         "WITH MUTUALLY RECURSIVE is not supported here");
    CteScope *scope = open_scope(b, with);
    for (size_t i = 0; scope && i < scope->visible; i++)
        if (scope->ctes[i].state == CTE_UNBOUND && !define(b, &scope->ctes[i])) return false;
    return scope;
}

void bind_with_end(Binder *b, const AstWith *with) {
    if (!with) return;
    for (size_t i = 0; i < with->ctes.len; i++) {
        const Cte *cte = &b->ctes->ctes[i];
        if (!cte->shared || cte->uses.len != 1 || cte->is_volatile) continue;
        if (cte->ast->materialize == AST_MATERIALIZE_ALWAYS) continue;
        Rel *use = cte->uses.items[0];
        *use = (Rel){REL_COMPUTE, .defines = use->defines,
                     .exprs = bind_refs(b, cte->shared->columns)};
        list_push(b->arena, &use->inputs, cte->shared->rel);
    }
    b->ctes = b->ctes->parent;
}

bool bind_check_ctes_run_once(Binder *b, Rel *const *plans, size_t count) {
    NodeList nodes = {0};
    for (size_t i = 0; i < count && b->volatile_ctes.len; i++)
        if (plans[i]) bind_list_nodes(b, plans[i], &nodes);
    LIST(const AstCte *) run = {0};
    for (size_t i = 0; i < b->volatile_ctes.len; i++) {
        const Cte *cte = b->volatile_ctes.items[i];
        if (!bind_has_use_of(&nodes, cte->shared)) continue;
        for (size_t k = 0; k < run.len; k++)
            if (run.items[k] == cte->ast)
                return FAIL_HINT(
                    b, cte->ast->offset, FEATURE_NOT_SUPPORTED,
                    "Write its value to a column, and read that column or its excluded value.",
                    "volatile WITH query \"%s\" cannot be used again in ON CONFLICT or RETURNING",
                    cte->ast->name);
        list_push(b->arena, &run, cte->ast);
    }
    return !b->failed;
}

static bool declare_variable(Binder *b, Cte *cte, int loop) {
    cte->state = CTE_VARIABLE;
    cte->loop = loop;
    cte->variable = (int)(cte - cte->scope->ctes);
    for (size_t i = 0; i < cte->ast->columns.len; i++) {
        const AstColumn *column = &cte->ast->columns.items[i];
        Type type;
        if (!bind_type(b, column->type, &type)) return false;
        list_push(b->arena, &cte->query.outputs,
                  (Output){column->name, expr_const(b->arena, type, NULL)});
    }
    return true;
}

static bool bind_variable(Binder *b, const Cte *cte, Rel *loop) {
    OutputList declared = cte->query.outputs;
    BoundQuery query;
    if (!bind_query(b, cte->ast->query, &query)) return false;
    if (query.outputs.len != declared.len)
        return FAIL(b, cte->ast->offset, DATATYPE_MISMATCH,
                    "WITH query \"%s\" has %zu columns available but %zu columns specified",
                    cte->ast->name, query.outputs.len, declared.len);
    Type *types = ARENA_ARRAY(b->arena, Type, declared.len + 1);
    for (size_t i = 0; i < declared.len; i++) {
        Column column = {declared.items[i].name, types[i] = declared.items[i].expr->type};
        if (!bind_assign(b, query.outputs.items[i].expr, &column, "expression")) return false;
    }
    IntList columns;
    if (!bind_settle(b, &query, types, &columns)) return false;
    list_push(b->arena, &loop->inputs, query.rel);
    list_push(b->arena, &loop->branches, columns);
    return true;
}

bool bind_mutual(Binder *b, const AstQuery *ast, BoundQuery *out) {
    CteScope *scope = open_scope(b, ast->with);
    if (!scope) return false;
    Rel loop = {REL_MUTUAL, .loop = ++b->serial, .round_limit = ast->with->recursion_limit,
                .return_at_limit = ast->with->return_at_limit};
    for (size_t i = 0; i < scope->visible; i++)
        if (!declare_variable(b, &scope->ctes[i], loop.loop)) return false;
    for (size_t i = 0; i < scope->visible; i++)
        if (!bind_variable(b, &scope->ctes[i], &loop)) return false;
    BoundQuery body;
    IntList columns;
    if (!bind_query_body(b, ast, &body) || !bind_settle(b, &body, NULL, &columns)) return false;
    b->ctes = scope->parent;
    columns = columns_to_copy(b, &body);
    list_push(b->arena, &loop.inputs, body.rel);
    list_push(b->arena, &loop.branches, columns);
    *out = copy_query(b, REL_MUTUAL, &body, columns);
    loop.defines = out->rel->defines;
    *out->rel = loop;
    return true;
}
