/* functions/eval_quantified.c: `x op ANY (array)` and `x op ALL (array)`.
 * Each row's elements become a batch of their own, against its repeated left side. An array that
 * the rows share is decoded once; for `= ANY` and `<> ALL` it is sorted and searched. */
#include "functions/eval.h"
#include "values/array.h"

enum { SEARCH_MIN_ROWS = 8 };

typedef struct Elements {
    Bytes source;
    Vec vec;
    size_t count;
    bool *live;
} Elements;

static void decode(Arena *arena, Type type, Datum array, Elements *elements) {
    if (array.bytes.ptr == elements->source.ptr) return;
    elements->source = array.bytes;
    elements->vec = array_elements(arena, type, array, &elements->count);
    elements->live = memset(arena_alloc(arena, elements->count), true, elements->count);
}

/* The first element that decides or faults ends the row, as in a loop over them. */
static void scan_row(Eval *eval, const Expr *expr, const Vec *left, const Elements *elements,
                     size_t row, Arena *scratch, Vec *out) {
    bool deciding = expr->kind == EXPR_ANY;
    Batch batch = {.len = elements->count};
    Eval inner = eval_begin(eval->env, &batch, scratch);
    Vec args[] = {
        vec_repeat(scratch, left->type, left->nulls[row] ? NULL : &left->values[row], batch.len),
        elements->vec};
    Vec results = eval_apply(&inner, expr->func, expr->type, args, 2, elements->live);
    out->values[row].i = !deciding;
    out->nulls[row] = false;
    for (size_t i = 0; i < batch.len; i++) {
        out->nulls[row] |= results.nulls[i];
        if (inner.faults[i]) {
            Error err;
            fault_to_error(inner.faults[i], &err);
            eval_raise(eval, row, fault_from_error(eval->arena, &err));
            return;
        }
        if (results.nulls[i] || results.values[i].i != deciding) continue;
        out->values[row].i = deciding;
        out->nulls[row] = false;
        return;
    }
}

static int compare_elements(const void *a, const void *b, void *type) {
    return datum_compare(*(const Type *)type, *(const Datum *)a, *(const Datum *)b);
}

static bool contains(Type type, const Datum *sorted, size_t count, Datum value) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = datum_compare(type, sorted[middle], value);
        if (!order) return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool is_searchable(const Eval *eval, const Expr *expr) {
    const Expr *left = expr->args.items[0], *array = expr->args.items[1];
    return eval->batch->len >= SEARCH_MIN_ROWS &&
           (array->kind == EXPR_CONST || array->kind == EXPR_PARAM) &&
           !strcmp(expr->func->name, expr->kind == EXPR_ANY ? "=" : "<>") &&
           left->type.id == array_element_type(array->type).id &&
           left->type.id == expr->func->args[0] && left->type.id == expr->func->args[1];
}

static void search_rows(Eval *eval, const Expr *expr, const Vec *left, const Vec *array,
                        const bool *rows, Vec *out) {
    size_t count, kept = 0;
    Vec set = array_elements(eval->arena, array->type, array->values[0], &count);
    for (size_t i = 0; i < count; i++)
        if (!set.nulls[i]) set.values[kept++] = set.values[i];
    qsort_r(set.values, kept, sizeof(Datum), compare_elements, &set.type);
    for (size_t i = 0; i < eval->batch->len; i++) {
        if (!rows[i] || (left->nulls[i] && count)) continue;
        bool found = kept && contains(set.type, set.values, kept, left->values[i]);
        out->values[i].i = found == (expr->kind == EXPR_ANY);
        out->nulls[i] = !found && kept < count;
    }
}

Vec eval_quantified(Eval *eval, const Expr *expr, const bool *live) {
    Vec left = expr_eval(eval, expr->args.items[0], live);
    Vec array = expr_eval(eval, expr->args.items[1], live);
    const bool *rows = eval_sound_rows(eval, live);
    Vec out = vec_repeat(eval->arena, expr->type, NULL, eval->batch->len);
    if (is_searchable(eval, expr) && !array.nulls[0]) {
        search_rows(eval, expr, &left, &array, rows, &out);
        return out;
    }
    Elements elements = {0};
    Arena scratch = {0};
    for (size_t i = 0; i < eval->batch->len; i++) {
        if (!rows[i] || array.nulls[i]) continue;
        decode(eval->arena, array.type, array.values[i], &elements);
        scan_row(eval, expr, &left, &elements, i, &scratch, &out);
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    return out;
}
