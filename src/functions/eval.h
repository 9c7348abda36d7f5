/* functions/eval.h: what the evaluator's files share. The interface for callers is expr.h.
 * Here `live` is never NULL, and may still include rows that have faulted. */
#pragma once

#include "functions/expr.h"

/* Applies the scalar or kernel of `func` to evaluated arguments. Rows left out come back NULL. */
Vec eval_apply(Eval *eval, const Func *func, Type result, const Vec *args, size_t arg_count,
               const bool *live);

Vec eval_cast(Eval *eval, Vec from, Type to, bool is_explicit, const bool *live);
Vec eval_quantified(Eval *eval, const Expr *expr, const bool *live); /* EXPR_ANY and EXPR_ALL. */

/* A new mask of the live rows that have no fault. */
bool *eval_sound_rows(const Eval *eval, const bool *live);
void eval_raise(Eval *eval, size_t row, const Fault *fault); /* Keeps an earlier fault. */

bool cast_can_fail(Type from, Type to, bool is_explicit);
