/* planner/bind/group_by.c: reads GROUP BY as a list of keys and the sets of them to group by. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

enum { MAX_SETS = 4096, MAX_CUBE = 12 };

typedef struct GroupReader {
    Binder *b;
    Targets *targets;
    ExprList *keys;
} GroupReader;

static int add_key(GroupReader *reader, const Ast *ast) {
    Binder *b = reader->b;
    int at = bind_find_target(b, reader->targets, ast, (Clause){"GROUP BY", .sets = true});
    if (at < 0) return at;
    const Expr *key = reader->targets->outputs.items[at].expr;
    const Expr *aggregate = bind_find_column(b, (ExprList){&key, 1, 1}, bind_is_aggregate_column);
    const Expr *window = bind_find_column(b, (ExprList){&key, 1, 1}, bind_is_window_column);
    if (aggregate)
        bind_error(b, bind_offset_of(b, aggregate), SQLSTATE_GROUPING_ERROR,
                   "aggregate functions are not allowed in GROUP BY");
    if (window)
        bind_error(b, bind_offset_of(b, window), SQLSTATE_WINDOWING_ERROR,
                   "window functions are not allowed in GROUP BY");
    for (size_t i = 0; i < reader->keys->len; i++)
        if (bind_same(b, reader->keys->items[i], key)) return (int)i;
    list_push(b->arena, reader->keys, key);
    return (int)reader->keys->len - 1;
}

/* An expression, or a list of them in parentheses. */
static ColumnSet read_keys(GroupReader *reader, const Ast *ast) {
    Arena *arena = reader->b->arena;
    if (ast->kind != AST_ROW || ast->explicit_row) return ints_one(arena, add_key(reader, ast));
    ColumnSet set = {0};
    for (size_t i = 0; i < ast->args.len; i++)
        set = columns_union(arena, set, read_keys(reader, ast->args.items[i]));
    return set;
}

static void add_set(Binder *b, GroupingSets *sets, ColumnSet set) {
    if (sets->len < MAX_SETS)
        list_push(b->arena, sets, set);
    else
        bind_error(b, -1, SQLSTATE_STATEMENT_TOO_COMPLEX,
                   "too many grouping sets present (maximum %d)", MAX_SETS);
}

static GroupingSets product(Binder *b, GroupingSets left, GroupingSets right) {
    GroupingSets sets = {0};
    for (size_t i = 0; i < left.len && !b->failed; i++)
        for (size_t k = 0; k < right.len; k++)
            add_set(b, &sets, columns_union(b->arena, left.items[i], right.items[k]));
    return sets;
}

static GroupingSets read_cube(GroupReader *reader, const Ast *ast) {
    Binder *b = reader->b;
    GroupingSets sets = {0};
    add_set(b, &sets, (ColumnSet){0});
    if (ast->args.len > MAX_CUBE)
        bind_error(b, ast->offset, SQLSTATE_TOO_MANY_COLUMNS, "CUBE is limited to %d elements",
                   MAX_CUBE);
    for (size_t i = 0; i < ast->args.len && !b->failed; i++) {
        ColumnSet with_or_without[] = {read_keys(reader, ast->args.items[i]), {0}};
        sets = product(b, sets, (GroupingSets){with_or_without, 2, 2});
    }
    return sets;
}

static GroupingSets read_sets(GroupReader *reader, const Ast *ast) {
    Binder *b = reader->b;
    if (ast->kind == AST_CUBE) return read_cube(reader, ast);
    GroupingSets sets = {0};
    if (ast->kind == AST_GROUPING_SETS) {
        for (size_t i = 0; i < ast->args.len && bind_may_descend(b); i++) {
            GroupingSets inner = read_sets(reader, ast->args.items[i]);
            for (size_t k = 0; k < inner.len; k++) add_set(b, &sets, inner.items[k]);
        }
    } else if (ast->kind == AST_ROLLUP) {
        ColumnSet prefix = {0};
        add_set(b, &sets, prefix);
        for (size_t i = 0; i < ast->args.len; i++) {
            prefix = columns_union(b->arena, prefix, read_keys(reader, ast->args.items[i]));
            add_set(b, &sets, prefix);
        }
    } else {
        add_set(b, &sets, read_keys(reader, ast));
    }
    return sets;
}

static GroupingSets without_repeats(Binder *b, GroupingSets sets) {
    GroupingSets kept = {0};
    for (size_t i = 0; i < sets.len; i++) {
        bool seen = false;
        for (size_t k = 0; k < kept.len && !seen; k++)
            seen = kept.items[k].len == sets.items[i].len &&
                   columns_within(kept.items[k], sets.items[i]);
        if (!seen) add_set(b, &kept, sets.items[i]);
    }
    return kept;
}

bool bind_group_by(Binder *b, const AstQuery *ast, Targets *targets, Grouping *out) {
    *out = (Grouping){0};
    GroupReader reader = {b, targets, &out->keys};
    add_set(b, &out->sets, (ColumnSet){0});
    for (size_t i = 0; i < ast->group_by.len && !b->failed; i++)
        out->sets = product(b, out->sets, read_sets(&reader, ast->group_by.items[i]));
    if (ast->group_distinct) out->sets = without_repeats(b, out->sets);
    return !b->failed;
}
