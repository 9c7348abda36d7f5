#include "planner/columns.h"

static size_t lower_bound(ColumnSet set, int column) {
    size_t first = 0;
    for (size_t end = set.len; first < end;) {
        size_t middle = (first + end) / 2;
        if (set.items[middle] < column)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool columns_has(ColumnSet set, int column) {
    size_t at = lower_bound(set, column);
    return at < set.len && set.items[at] == column;
}

bool columns_within(ColumnSet part, ColumnSet whole) {
    for (size_t i = 0; i < part.len; i++)
        if (!columns_has(whole, part.items[i])) return false;
    return true;
}

void columns_add(Arena *arena, ColumnSet *set, int column) {
    size_t at = lower_bound(*set, column);
    if (at < set->len && set->items[at] == column) return;
    list_push(arena, set, column);
    memmove(set->items + at + 1, set->items + at, (set->len - 1 - at) * sizeof(int));
    set->items[at] = column;
}

static IntList with_room(Arena *arena, size_t count) {
    return (IntList){count ? arena_alloc(arena, count * sizeof(int)) : NULL, 0, count};
}

ColumnSet columns_of(Arena *arena, IntList list) {
    ColumnSet set = with_room(arena, list.len);
    for (size_t i = 0; i < list.len; i++) columns_add(arena, &set, list.items[i]);
    return set;
}

ColumnSet columns_union(Arena *arena, ColumnSet a, ColumnSet b) {
    if (!a.len || !b.len) return a.len ? a : b;
    ColumnSet set = with_room(arena, a.len + b.len);
    for (size_t i = 0, j = 0; i < a.len || j < b.len;) {
        bool from_a = j == b.len || (i < a.len && a.items[i] <= b.items[j]);
        int column = from_a ? a.items[i++] : b.items[j++];
        if (!set.len || set.items[set.len - 1] != column) set.items[set.len++] = column;
    }
    return set;
}

static ColumnSet select_by_membership(Arena *arena, ColumnSet a, ColumnSet b, bool member) {
    ColumnSet set = with_room(arena, a.len);
    for (size_t i = 0; i < a.len; i++)
        if (columns_has(b, a.items[i]) == member) set.items[set.len++] = a.items[i];
    return set;
}

ColumnSet columns_common(Arena *arena, ColumnSet a, ColumnSet b) {
    return a.len <= b.len ? select_by_membership(arena, a, b, true)
                          : select_by_membership(arena, b, a, true);
}

ColumnSet columns_minus(Arena *arena, ColumnSet a, ColumnSet b) {
    return b.len ? select_by_membership(arena, a, b, false) : a;
}

IntList ints_one(Arena *arena, int value) {
    return (IntList){arena_memdup(arena, &value, sizeof value), 1, 1};
}

IntList ints_concat(Arena *arena, IntList a, IntList b) {
    IntList list = with_room(arena, a.len + b.len);
    for (size_t i = 0; i < a.len; i++) list.items[list.len++] = a.items[i];
    for (size_t i = 0; i < b.len; i++) list.items[list.len++] = b.items[i];
    return list;
}

int ints_find(IntList list, int value) {
    for (size_t i = 0; i < list.len; i++)
        if (list.items[i] == value) return (int)i;
    return -1;
}

bool sort_keys_have(SortKeyList keys, int column) {
    for (size_t i = 0; i < keys.len; i++)
        if (keys.items[i].column == column) return true;
    return false;
}

bool sort_keys_start_with(SortKeyList keys, SortKeyList prefix) {
    for (size_t i = 0; i < prefix.len && i < keys.len; i++) {
        SortKey a = keys.items[i], b = prefix.items[i];
        if (a.column != b.column || a.descending != b.descending ||
            a.nulls_first != b.nulls_first || a.exact != b.exact)
            return false;
    }
    return prefix.len <= keys.len;
}

bool sort_keys_equal(SortKeyList a, SortKeyList b) {
    return a.len == b.len && sort_keys_start_with(a, b);
}

void column_map_put(Arena *arena, ColumnMap *map, int column, const Expr *value) {
    size_t at = lower_bound(map->columns, column);
    columns_add(arena, &map->columns, column);
    if (map->values.len < map->columns.len) {
        list_push(arena, &map->values, value);
        memmove(map->values.items + at + 1, map->values.items + at,
                (map->values.len - 1 - at) * sizeof(const Expr *));
    }
    map->values.items[at] = value;
}

const Expr *column_map_get(const ColumnMap *map, int column) {
    size_t at = lower_bound(map->columns, column);
    return at < map->columns.len && map->columns.items[at] == column ? map->values.items[at] : NULL;
}
