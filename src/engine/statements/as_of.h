/* engine/statements/as_of.h: the timestamps of AS OF and UP TO. */
#pragma once

#include "engine/command.h"

/* `ast` may be NULL, and then so is `*out`. `clause` is for messages. */
MUST_USE bool plan_timestamp(const Planner *planner, const Ast *ast, const char *clause,
                             const Expr **out, Error *err);

/* In milliseconds since 1970, and positive; 0 if `expr` is NULL. */
MUST_USE bool command_timestamp(Command *command, const Expr *expr, const char *clause,
                                int64_t *out, Error *err);

/* For a statement with that AS OF, which may be NULL: it reads only what has a history. */
Planner planner_as_of(const Planner *planner, const Ast *as_of);
