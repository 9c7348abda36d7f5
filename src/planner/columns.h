/* planner/columns.h: sets of column ids, and maps from ids to expressions.
 * Both are sorted arrays, so their cost follows a node's width and not the statement's size. */
#pragma once

#include "functions/expr.h"
#include "values/encoding.h"

/* Ascending, without repeats. Copies share their items: add only to a set that you started. */
typedef IntList ColumnSet;

bool columns_has(ColumnSet set, int column);
bool columns_within(ColumnSet part, ColumnSet whole);
void columns_add(Arena *arena, ColumnSet *set, int column);
ColumnSet columns_of(Arena *arena, IntList list);
ColumnSet columns_union(Arena *arena, ColumnSet a, ColumnSet b);
ColumnSet columns_common(Arena *arena, ColumnSet a, ColumnSet b);
ColumnSet columns_minus(Arena *arena, ColumnSet a, ColumnSet b);

/* These three take any list. */
IntList ints_one(Arena *arena, int value);
IntList ints_concat(Arena *arena, IntList a, IntList b);
int ints_find(IntList list, int value); /* The first position, or -1. */

bool sort_keys_have(SortKeyList keys, int column);
bool sort_keys_start_with(SortKeyList keys, SortKeyList prefix);
bool sort_keys_equal(SortKeyList a, SortKeyList b);

typedef struct ColumnMap {
    ColumnSet columns;
    ExprList values;
} ColumnMap;

void column_map_put(Arena *arena, ColumnMap *map, int column, const Expr *value);
const Expr *column_map_get(const ColumnMap *map, int column); /* NULL if there is none. */
