/* functions/func.c: the index of functions and direct casts, sorted once on first use. */
#include "functions/cast.h"
#include "functions/tables.h"

#define FUNCS(table) extern const FuncTable table;
#define CASTS(table) extern const CastTable table;
#include "functions/families.h"
#undef FUNCS
#undef CASTS

static pthread_once_t index_once = PTHREAD_ONCE_INIT;
static LIST(const Func *) funcs;
static LIST(const Cast *) casts;

static int compare_funcs_by_signature(const void *left, const void *right) {
    const Func *a = *(const Func *const *)left, *b = *(const Func *const *)right;
    int order = strcmp(a->name, b->name);
    for (size_t i = 0; !order && i < FUNC_MAX_ARGS; i++) order = (int)a->args[i] - (int)b->args[i];
    return order;
}

static int compare_casts_by_types(const void *left, const void *right) {
    const Cast *a = *(const Cast *const *)left, *b = *(const Cast *const *)right;
    return a->from != b->from ? (int)a->from - (int)b->from : (int)a->to - (int)b->to;
}

static void build_index(void) {
#define ADD_ROWS(list, table)                                                                      \
    for (size_t i = 0; i < (table).count; i++) list_push(NULL, list, &(table).rows[i]);
#define FUNCS(table) ADD_ROWS(&funcs, table)
#define CASTS(table) ADD_ROWS(&casts, table)
#include "functions/families.h"
    qsort(funcs.items, funcs.len, sizeof *funcs.items, compare_funcs_by_signature);
    qsort(casts.items, casts.len, sizeof *casts.items, compare_casts_by_types);
}

size_t func_arg_count(const Func *func) {
    size_t count = 0;
    while (count < FUNC_MAX_ARGS && func->args[count] != TYPE_NONE) count++;
    return count;
}

const Func *const *func_all(size_t *count) {
    pthread_once(&index_once, build_index);
    *count = funcs.len;
    return funcs.items;
}

const Func *const *func_overloads(const char *name, size_t *count) {
    size_t total, first = 0;
    const Func *const *all = func_all(&total);
    for (size_t end = total; first < end;) {
        size_t middle = (first + end) / 2;
        if (strcmp(all[middle]->name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < total && !strcmp(all[first + *count]->name, name);) ++*count;
    return all + first;
}

const Func *func_find(const char *name, const TypeId *args, size_t count) {
    size_t overload_count;
    const Func *const *overloads = func_overloads(name, &overload_count);
    for (size_t i = 0; i < overload_count; i++) {
        const Func *func = overloads[i];
        if (func_arg_count(func) != count) continue;
        if (!count || !memcmp(func->args, args, count * sizeof *args)) return func;
    }
    return NULL;
}

const Cast *const *cast_all(size_t *count) {
    pthread_once(&index_once, build_index);
    *count = casts.len;
    return casts.items;
}

const Cast *cast_find(TypeId from, TypeId to) {
    size_t count;
    const Cast *const *all = cast_all(&count);
    const Cast *key = &(Cast){from, to};
    const Cast *const *found = bsearch(&key, all, count, sizeof *all, compare_casts_by_types);
    return found ? *found : NULL;
}
