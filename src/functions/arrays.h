/* functions/arrays.h: what the files of array functions share. */
#pragma once

#include "functions/tables.h"
#include "values/array.h"

/* Short names for signatures. */
#define ANY_ARRAY TYPE_ANYARRAY
#define ALIKE TYPE_ANYCOMPATIBLE
#define ALIKE_ARRAY TYPE_ANYCOMPATIBLEARRAY

/* An argument's value in the current row, or NULL for SQL's NULL. */
static inline const Datum *call_arg(const Call *call, const Datum *args, size_t arg) {
    return call_arg_is_null(call, arg) ? NULL : &args[arg];
}

static inline ArrayBuilder result_builder(const Call *call) {
    return array_builder(call->arena, array_element_type(call->out.type).id);
}

static inline int32_t shape_upper(const ArrayShape *shape, int dim) {
    return shape->lower[dim] + (shape->lengths[dim] - 1);
}

static inline bool return_empty_array(Call *call, Datum *out) {
    ArrayBuilder builder = result_builder(call);
    return array_finish(&builder, NULL, out, call->err);
}
