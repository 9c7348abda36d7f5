/* functions/twins.h: the parts of some expressions that occur more than once, and so need be
 * computed only once. Threads: immutable once built. */
#pragma once

#include "functions/expr.h"

typedef struct Twin Twin;

struct Twins {
    size_t count; /* Of sets of equal parts. */
    Twin *parts;  /* By address. */
    size_t len;
};

enum { NO_TWINS = -1 };

const Twins *twins_of(const ExprList *lists, size_t list_count, Arena *arena);

/* Which set this very node is in, or NO_TWINS. O(log n). */
int twins_find(const Twins *twins, const Expr *expr);
