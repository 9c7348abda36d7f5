#include "functions/twins.h"

#include "values/encoding.h"

/* Bounds the search, and the results that an evaluation holds on to. */
enum { PARTS_MAX = 4096, DEPTH_MAX = 64 };

struct Twin {
    const Expr *expr;
    uint64_t shape; /* Equal for equal expressions. */
    int set;
};

typedef struct Search {
    LIST(Twin) parts;
    size_t visited;
} Search;

/* Returns the shape, or 0 for what is volatile or out of bounds. */
static uint64_t collect(Search *search, const Expr *expr, int depth) {
    if (depth > DEPTH_MAX || ++search->visited > PARTS_MAX) return 0;
    bool is_pure = !expr->func || expr->func->volatility != FUNC_VOLATILE;
    uint64_t words[] = {expr->kind, (uintptr_t)expr->func, (uint64_t)expr->index, 0};
    if (expr->kind == EXPR_CONST && !expr->is_null) {
        Buf value = {0};
        exact_put(&value, expr->type, &expr->value);
        words[3] = bytes_hash(buf_bytes(&value));
        buf_free(&value);
    }
    uint64_t shape = bytes_hash(bytes_of(words, sizeof words));
    for (size_t a = 0; a < expr->args.len; a++) {
        uint64_t pair[] = {shape, collect(search, expr->args.items[a], depth + 1)};
        is_pure &= pair[1] != 0;
        shape = bytes_hash(bytes_of(pair, sizeof pair));
    }
    if (is_pure && expr->args.len) list_push(NULL, &search->parts, (Twin){expr, shape, NO_TWINS});
    return is_pure ? shape : 0;
}

static int compare_shapes(const void *a, const void *b) {
    uint64_t x = ((const Twin *)a)->shape, y = ((const Twin *)b)->shape;
    return (x > y) - (x < y);
}

static int compare_addresses(const void *a, const void *b) {
    uintptr_t x = (uintptr_t)((const Twin *)a)->expr, y = (uintptr_t)((const Twin *)b)->expr;
    return (x > y) - (x < y);
}

const Twins *twins_of(const ExprList *lists, size_t list_count, Arena *arena) {
    Search search = {0};
    for (size_t l = 0; l < list_count; l++)
        for (size_t i = 0; i < lists[l].len; i++) collect(&search, lists[l].items[i], 0);
    Twin *parts = search.parts.items;
    Twins *twins = ARENA_NEW(arena, Twins);
    if (!parts) return twins;
    qsort(parts, search.parts.len, sizeof *parts, compare_shapes);
    for (size_t i = 1; i < search.parts.len; i++) {
        if (parts[i].shape != parts[i - 1].shape || !expr_equal(parts[i].expr, parts[i - 1].expr))
            continue;
        if (parts[i - 1].set == NO_TWINS) parts[i - 1].set = (int)twins->count++;
        parts[i].set = parts[i - 1].set;
    }
    for (size_t i = 0; i < search.parts.len; i++)
        if (parts[i].set != NO_TWINS) parts[twins->len++] = parts[i];
    qsort(parts, twins->len, sizeof *parts, compare_addresses);
    twins->parts = arena_memdup(arena, parts, twins->len * sizeof *parts);
    list_free(&search.parts);
    return twins;
}

int twins_find(const Twins *twins, const Expr *expr) {
    const Twin *found =
        bsearch(&(Twin){expr}, twins->parts, twins->len, sizeof(Twin), compare_addresses);
    return found ? found->set : NO_TWINS;
}
