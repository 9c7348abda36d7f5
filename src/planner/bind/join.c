/* planner/bind/join.c: JOIN, with ON, USING or NATURAL. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

typedef struct Join {
    const AstFrom *ast;
    FromPart sides[2];
    StringList names; /* Of the merged columns, */
    ExprList merged;  /* their values, */
    IntList taken[2]; /* and the positions that they replace on each side. */
    const Expr *on;
} Join;

static bool pads(const AstFrom *ast, size_t side) {
    return ast->join == AST_JOIN_FULL || ast->join == (side ? AST_JOIN_LEFT : AST_JOIN_RIGHT);
}

static const Item *top_item(const FromPart *part) { return part->scope.items[part->scope.len - 1]; }

Rel *bind_cross(Binder *b, const FromPart *left, const FromPart *right) {
    Rel *rel = rel_new(&b->space, right->lateral ? REL_APPLY : REL_JOIN, left->rel, right->rel);
    rel->apply = APPLY_INNER;
    rel->join = JOIN_INNER;
    return rel;
}

/* Only a lateral join is expected to keep the order of its left side in a result. */
Ordering bind_joined_order(Binder *b, const FromPart *left, const FromPart *right) {
    Ordering order = {0};
    if (right->lateral) order.keys = left->order.keys;
    const Ordering *sides[] = {&left->order, &right->order};
    for (size_t side = 0; side < 2; side++) {
        if (side || !right->lateral) bind_add_keys(b, &order.numbers, sides[side]->keys);
        bind_add_keys(b, &order.numbers, sides[side]->numbers);
        for (size_t i = 0; i < sides[side]->sources.len; i++)
            list_push(b->arena, &order.sources, sides[side]->sources.items[i]);
    }
    return order;
}

static bool bind_side(Binder *b, Join *join, size_t side) {
    const Barrier *outer = b->barrier, barrier = {"an outer join"};
    if (pads(join->ast, side)) b->barrier = &barrier;
    bool ok =
        bind_from_part(b, side ? join->ast->right : join->ast->left, side, &join->sides[side]);
    b->barrier = outer;
    return ok;
}

static bool bind_sides(Binder *b, Join *join) {
    if (!bind_side(b, join, 0)) return false;
    ItemList *lateral = &b->level->lateral, left = join->sides[0].scope;
    for (size_t i = 0; i < left.len; i++) {
        left.items[i]->forbidden = pads(join->ast, 0);
        list_push(b->arena, lateral, left.items[i]);
    }
    if (!bind_side(b, join, 1)) return false;
    lateral->len -= left.len;
    for (size_t i = 0; i < left.len; i++) left.items[i]->forbidden = false;
    return true;
}

static bool has_name(StringList names, const char *name) {
    for (size_t i = 0; i < names.len; i++)
        if (!strcmp(names.items[i], name)) return true;
    return false;
}

static StringList common_names(Binder *b, const Join *join) {
    const Item *left = top_item(&join->sides[0]), *right = top_item(&join->sides[1]);
    StringList names = {0};
    for (size_t i = 0; i < left->columns.len; i++)
        for (size_t k = 0; k < right->columns.len; k++) {
            const char *name = left->columns.items[i].name;
            if (!strcmp(name, right->columns.items[k].name) && !has_name(names, name))
                list_push(b->arena, &names, name);
        }
    return names;
}

static const Expr *take_column(Binder *b, Join *join, size_t side, const char *name) {
    const Item *item = top_item(&join->sides[side]);
    const char *which = side ? "right" : "left";
    int found = -1;
    for (size_t i = 0; i < item->columns.len; i++) {
        if (strcmp(item->columns.items[i].name, name) != 0) continue;
        if (found >= 0)
            return FAIL(b, -1, AMBIGUOUS_COLUMN,
                        "common column name \"%s\" appears more than once in %s table", name,
                        which);
        found = (int)i;
    }
    if (found < 0)
        return FAIL(b, -1, UNDEFINED_COLUMN,
                    "column \"%s\" specified in USING clause does not exist in %s table", name,
                    which);
    list_push(b->arena, &join->taken[side], found);
    return bind_ref(b, item->columns.items[found].id);
}

static const Expr *merged_value(Binder *b, const Join *join, const Expr *left, const Expr *right) {
    const Expr *values[] = {left, right};
    Type type;
    if (!bind_unify(b, values, 2, "JOIN/USING", &type)) return NULL;
    if (join->ast->join == AST_JOIN_FULL) return bind_node(b, EXPR_COALESCE, type, values, 2);
    bool from_right =
        join->ast->join == AST_JOIN_RIGHT ||
        (join->ast->join == AST_JOIN_INNER && values[0] != left && values[1] == right);
    const Expr *value = values[from_right];
    return value->type.mod == type.mod ? value : expr_cast(b->arena, value, type, false);
}

static bool bind_using(Binder *b, Join *join) {
    StringList names = join->ast->natural ? common_names(b, join) : join->ast->using_columns;
    ExprList tests = {0};
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.items[i];
        if (has_name(join->names, name))
            return FAIL(b, -1, DUPLICATE_COLUMN,
                        "column name \"%s\" appears more than once in USING clause", name);
        const Expr *left = take_column(b, join, 0, name), *right = take_column(b, join, 1, name);
        if (!left || !right) return false;
        list_push(b->arena, &join->names, name);
        list_push(b->arena, &join->merged, merged_value(b, join, left, right));
        list_push(b->arena, &tests, bind_compare(b, "=", left, right, -1));
    }
    if (tests.len) join->on = bind_logic(b, EXPR_AND, tests.items, tests.len);
    return !b->failed;
}

static bool bind_on(Binder *b, Join *join, ItemList scope) {
    b->level->scope = scope;
    join->on = bind_condition(b, join->ast->on, (Clause){"JOIN conditions"}, "JOIN/ON");
    b->level->scope = (ItemList){0};
    return join->on;
}

/* For a subquery in ON that reads both sides: the padded side is searched for each kept row. */
static void search_per_row(Binder *b, const Join *join, Rel *rel) {
    if (join->ast->join == AST_JOIN_FULL) {
        Rel *test = bind_unit(b);
        bind_filter(b, &test, join->on);
        list_push(b->arena, &rel->inputs, test);
        return;
    }
    size_t padded = pads(join->ast, 1);
    Rel *kept = rel->inputs.items[!padded], *searched = rel->inputs.items[padded];
    bind_filter(b, &searched, join->on);
    rel->kind = REL_APPLY;
    rel->apply = APPLY_LEFT;
    rel->join = JOIN_INNER;
    rel->inputs.items[0] = kept;
    rel->inputs.items[1] = searched;
}

static void note_padding(const Join *join, Rel *rel) {
    for (size_t side = 0; side < 2; side++) {
        ItemList scope = join->sides[side].scope;
        for (size_t i = 0; pads(join->ast, side) && i < scope.len; i++)
            if (!scope.items[i]->padded)
                scope.items[i]->padded = &rel->inputs.items[rel->kind == REL_APPLY ? 1 : side];
    }
}

static Rel *outer_join(Binder *b, const Join *join) {
    const FromPart *left = &join->sides[0], *right = &join->sides[1];
    AstJoinKind kind = join->ast->join;
    bool applied = right->lateral && kind == AST_JOIN_LEFT;
    Rel *rel = rel_new(&b->space, applied ? REL_APPLY : REL_JOIN, left->rel, right->rel);
    if (applied)
        rel->apply = APPLY_LEFT;
    else
        rel->join = kind == AST_JOIN_LEFT    ? JOIN_LEFT
                    : kind == AST_JOIN_RIGHT ? JOIN_RIGHT
                                             : JOIN_FULL;
    if (join->on && bind_attach_sides(b, rel, left->start, right->start, join->on))
        bind_conjuncts(b, join->on, &rel->exprs);
    else if (join->on)
        search_per_row(b, join, rel);
    note_padding(join, rel);
    return rel;
}

static Rel *inner_join(Binder *b, const Join *join) {
    Rel *rel = bind_cross(b, &join->sides[0], &join->sides[1]);
    bind_filter(b, &rel, join->on);
    return rel;
}

static Rel *join_sides(Binder *b, const Join *join) {
    const AstFrom *ast = join->ast;
    bool looks_up = ast->right->at_proctime;
    if ((ast->asof || looks_up) && !bind_check_time_join(b, ast, &join->sides[1], join->on))
        return NULL;
    /* A one-off query sees a single moment, so there a look-up is a plain join. */
    if (!ast->asof && !(looks_up && bind_is_maintained(b)))
        return ast->join == AST_JOIN_INNER ? inner_join(b, join) : outer_join(b, join);
    Rel *rel = bind_time_join(b, ast, join->sides, join->on);
    if (rel) note_padding(join, rel);
    return rel;
}

static Item *merged_item(Binder *b, const Join *join, const char *name, IntList merged) {
    Item *item = bind_new_item(b, name);
    item->is_join = true;
    for (size_t i = 0; i < merged.len; i++)
        bind_item_column(b, item, join->names.items[i], merged.items[i]);
    return item;
}

static bool add_items(Binder *b, const Join *join, FromPart *out) {
    const AstFrom *ast = join->ast;
    IntList merged = bind_compute(b, &out->rel, join->merged);
    for (size_t i = 0; i < merged.len; i++)
        if (join->merged.items[i]->kind != EXPR_COLUMN)
            bind_info(b, merged.items[i])->merged = join->merged.items[i];
    Item *item = merged_item(b, join, NULL, merged);
    for (size_t side = 0; side < 2; side++) {
        const Item *from = top_item(&join->sides[side]);
        for (size_t i = 0; i < from->columns.len; i++)
            if (ints_find(join->taken[side], (int)i) < 0)
                bind_item_column(b, item, from->columns.items[i].name, from->columns.items[i].id);
    }
    if (ast->using_alias) {
        Item *alias = merged_item(b, join, ast->using_alias, merged);
        if (!bind_merge_scopes(b, &out->scope, (ItemList){&alias, 1, 1})) return false;
    }
    for (size_t i = 0; i < out->scope.len; i++) out->scope.items[i]->qualified_only = true;
    if (ast->alias) out->scope = (ItemList){0};
    list_push(b->arena, &out->scope, item);
    return bind_aliases(b, item, ast);
}

bool bind_join(Binder *b, const AstFrom *ast, FromPart *out) {
    Join join = {.ast = ast};
    if (!bind_sides(b, &join)) return false;
    for (size_t side = 0; side < 2; side++)
        if (!bind_merge_scopes(b, &out->scope, join.sides[side].scope)) return false;
    if (!(ast->on ? bind_on(b, &join, out->scope) : bind_using(b, &join))) return false;
    out->rel = join_sides(b, &join);
    if (!out->rel) return false;
    out->order = bind_joined_order(b, &join.sides[0], &join.sides[1]);
    out->lateral = join.sides[0].lateral || join.sides[1].lateral;
    return add_items(b, &join, out);
}
