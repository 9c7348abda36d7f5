/* functions/tables.h: how a family of functions joins the index.
 * A family's file ends with `FUNC_TABLE(name, rows);`, and families.h gets one line for it.
 * A row without `doc` is internal: users cannot call it and the reference omits it. */
#pragma once

#include "functions/func.h"

typedef struct FuncTable {
    const Func *rows;
    size_t count;
} FuncTable;

#define FUNC_TABLE(name, rows) const FuncTable name = {rows, COUNT_OF(rows)}

#define bad_parameter(call, ...)                                                                   \
    error_set((call)->err, SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

static inline bool need_session(Call *call) {
    return call->env->calls || error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                                         "session functions cannot be used here");
}

/* The usual fields of a row; further designators may follow:
 *     {SIG("mod", TYPE_INT8, TYPE_INT8, TYPE_INT8), .kernel = mod_kernel,
 *      DOC("Remainder of a division.", "mod(7::int8, 3::int8)", "1")} */
#define SIG(func_name, result_type, ...)                                                           \
    .name = func_name, .result = result_type, .args = {__VA_ARGS__}
#define DOC(sentence, expression, text) .doc = sentence, .example = expression, .expect = text
