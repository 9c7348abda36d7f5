/* functions/window.c: the signatures of the functions that need a window. */
#include "functions/tables.h"

#define WINDOW(name, which, result, ...)                                                           \
    SIG(name, result, __VA_ARGS__), .kind = FUNC_WINDOW, .window = (which), .takes_nulls = true
#define RANKING(name, which, result) WINDOW(name, which, result, TYPE_NONE), .never_fails = true

/* A call's value for each of four rows. */
#define EXAMPLE(sentence, call, expect)                                                            \
    DOC(sentence,                                                                                  \
        "ARRAY(SELECT " call " OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30)) AS t (x) "   \
        "ORDER BY x, 1)",                                                                          \
        expect)

// clang-format off
#define SHIFTS(name, which, where, by_one, by_two, with_default) \
    {WINDOW(name, which, TYPE_ANYELEMENT, TYPE_ANYELEMENT), .never_fails = true, \
     EXAMPLE("The value one row " where " in the partition.", name "(x)", by_one)}, \
    {WINDOW(name, which, TYPE_ANYELEMENT, TYPE_ANYELEMENT, TYPE_INT4), .never_fails = true, \
     EXAMPLE("The value that many rows " where ".", name "(x, 2)", by_two)}, \
    {WINDOW(name, which, TYPE_ANYCOMPATIBLE, TYPE_ANYCOMPATIBLE, TYPE_INT4, TYPE_ANYCOMPATIBLE), \
     .never_fails = true, \
     EXAMPLE("The same, with a default for when there is no such row.", name "(x, 2, 0)", \
             with_default)}
// clang-format on

static const Func rows[] = {
    {RANKING("row_number", WINDOW_ROW_NUMBER, TYPE_INT8),
     EXAMPLE("The row's place in its partition, from 1.", "row_number()", "{1,2,3,4}")},
    {RANKING("rank", WINDOW_RANK, TYPE_INT8),
     EXAMPLE("The place of the row's first peer.", "rank()", "{1,2,2,4}")},
    {RANKING("dense_rank", WINDOW_DENSE_RANK, TYPE_INT8),
     EXAMPLE("The place of the row's group of peers.", "dense_rank()", "{1,2,2,3}")},
    {RANKING("percent_rank", WINDOW_PERCENT_RANK, TYPE_FLOAT8),
     EXAMPLE("The share of the other rows that come before the row's peers.", "percent_rank()",
             "{0,0.3333333333333333,0.3333333333333333,1}")},
    {RANKING("cume_dist", WINDOW_CUME_DIST, TYPE_FLOAT8),
     EXAMPLE("The share of the partition up to the row's last peer.", "cume_dist()",
             "{0.25,0.75,0.75,1}")},
    {WINDOW("ntile", WINDOW_NTILE, TYPE_INT4, TYPE_INT4),
     EXAMPLE("Which of that many nearly equal parts of the partition the row is in.", "ntile(3)",
             "{1,1,2,3}")},
    SHIFTS("lag", WINDOW_LAG, "earlier", "{NULL,10,20,20}", "{NULL,10,NULL,20}", "{0,0,10,20}"),
    SHIFTS("lead", WINDOW_LEAD, "later", "{20,20,30,NULL}", "{20,30,NULL,NULL}", "{20,0,30,0}"),
    {WINDOW("first_value", WINDOW_FIRST_VALUE, TYPE_ANYELEMENT, TYPE_ANYELEMENT),
     EXAMPLE("The value in the frame's first row.", "first_value(x)", "{10,10,10,10}")},
    {WINDOW("last_value", WINDOW_LAST_VALUE, TYPE_ANYELEMENT, TYPE_ANYELEMENT),
     EXAMPLE("The value in the frame's last row.", "last_value(x)", "{10,20,20,30}")},
    {WINDOW("nth_value", WINDOW_NTH_VALUE, TYPE_ANYELEMENT, TYPE_ANYELEMENT, TYPE_INT4),
     EXAMPLE("The value in that row of the frame, from 1.", "nth_value(x, 2)", "{NULL,20,20,20}")},
};

FUNC_TABLE(window_funcs, rows);
