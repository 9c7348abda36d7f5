/* functions/array_build.c: arrays made from values and from other arrays. */
#include "functions/arrays.h"

static void add_elements(ArrayBuilder *builder, Type type, Datum array) {
    ArrayIter iter = array_iter(type, array);
    Datum value;
    for (bool is_null; array_next(&iter, &value, &is_null);)
        array_add(builder, is_null ? NULL : &value);
}

static bool same_shape(const ArrayShape *a, const ArrayShape *b) {
    return !memcmp(a, b, sizeof *a);
}

/* What one step along the first dimension holds. */
static ArrayShape inner_shape(const ArrayShape *shape) {
    ArrayShape inner = {shape->dims - 1};
    memcpy(inner.lengths, shape->lengths + 1, (size_t)inner.dims * sizeof(int32_t));
    memcpy(inner.lower, shape->lower + 1, (size_t)inner.dims * sizeof(int32_t));
    return inner;
}

/* Finishes an array of `count` arrays of one shape. */
static bool finish_stacked(Call *call, ArrayBuilder *builder, const ArrayShape *inner, size_t count,
                           Datum *out) {
    if (!inner->dims) return return_empty_array(call, out);
    if (inner->dims == ARRAY_MAX_DIMS) return array_dims_error(inner->dims + 1, call->err);
    ArrayShape shape = {inner->dims + 1, {(int32_t)count}, {1}};
    memcpy(shape.lengths + 1, inner->lengths, (size_t)inner->dims * sizeof(int32_t));
    memcpy(shape.lower + 1, inner->lower, (size_t)inner->dims * sizeof(int32_t));
    return array_finish(builder, &shape, out, call->err);
}

/* ARRAY[...], of elements or of arrays. */
static bool make_array(Call *call, const Datum *args, Datum *out) {
    ArrayBuilder builder = result_builder(call);
    if (call->args[0].type.id != call->out.type.id) {
        for (size_t a = 0; a < call->arg_count; a++) array_add(&builder, call_arg(call, args, a));
        return array_finish(&builder, NULL, out, call->err);
    }
    ArrayShape first = {0};
    for (size_t a = 0; a < call->arg_count; a++) {
        ArrayShape shape = call_arg_is_null(call, a) ? (ArrayShape){0} : array_shape(args[a]);
        if (!a) first = shape;
        if (!same_shape(&first, &shape))
            return error_set(
                call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                "multidimensional arrays must have array expressions with matching dimensions");
        if (shape.dims) add_elements(&builder, call->out.type, args[a]);
    }
    return finish_stacked(call, &builder, &first, call->arg_count, out);
}

static bool extend(Call *call, const Datum *array, const Datum *element, bool at_front,
                   Datum *out) {
    ArrayShape shape = array ? array_shape(*array) : (ArrayShape){0};
    if (shape.dims > 1)
        return error_set(call->err, SQLSTATE_DATA_EXCEPTION,
                         "argument must be empty or one-dimensional array");
    if (!shape.dims) shape = (ArrayShape){1, {0}, {1}};
    shape.lengths[0]++;
    ArrayBuilder builder = result_builder(call);
    if (at_front) array_add(&builder, element);
    if (array) add_elements(&builder, call->out.type, *array);
    if (!at_front) array_add(&builder, element);
    return array_finish(&builder, &shape, out, call->err);
}

static bool append(Call *call, const Datum *args, Datum *out) {
    return extend(call, call_arg(call, args, 0), call_arg(call, args, 1), false, out);
}

static bool prepend(Call *call, const Datum *args, Datum *out) {
    return extend(call, call_arg(call, args, 1), call_arg(call, args, 0), true, out);
}

/* The arrays have as many dimensions, or one is an element of the other. */
static bool joined_shape(ArrayShape a, ArrayShape b, ArrayShape *out, Error *err) {
    ArrayShape a_step = a.dims < b.dims ? a : inner_shape(&a);
    ArrayShape b_step = b.dims < a.dims ? b : inner_shape(&b);
    *out = a.dims >= b.dims ? a : b;
    out->lengths[0] += a.dims == b.dims ? b.lengths[0] : 1;
    if (same_shape(&a_step, &b_step)) return true;
    error_fill(err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR, "cannot concatenate incompatible arrays");
    if (a_step.dims != b_step.dims)
        error_detail(err, "Arrays of %d and %d dimensions are not compatible for concatenation.",
                     a.dims, b.dims);
    else
        error_detail(err,
                     "Arrays with differing %sdimensions are not compatible for concatenation.",
                     a.dims == b.dims ? "element " : "");
    return false;
}

static bool concatenate(Call *call, const Datum *args, Datum *out) {
    const Datum *a = call_arg(call, args, 0), *b = call_arg(call, args, 1);
    if (!a && !b) return call_return_null(call);
    if (!a || !b || !array_shape(*a).dims || !array_shape(*b).dims) {
        *out = !b || (a && array_shape(*a).dims) ? *a : *b;
        return true;
    }
    ArrayShape shape;
    if (!joined_shape(array_shape(*a), array_shape(*b), &shape, call->err)) return false;
    ArrayBuilder builder = result_builder(call);
    add_elements(&builder, call->out.type, *a);
    add_elements(&builder, call->out.type, *b);
    return array_finish(&builder, &shape, out, call->err);
}

/* Reads one of array_fill's lists, which has a number for each dimension. */
static bool read_dim_list(Call *call, const Datum *list, int32_t *numbers, int *count) {
    if (!list)
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "dimension array or low bound array cannot be null");
    if (array_shape(*list).dims > 1)
        return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                         "wrong number of array subscripts");
    size_t len;
    Vec given = array_elements(call->arena, type_of(TYPE_INT4_ARRAY), *list, &len);
    if (memchr(given.nulls, true, len))
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "dimension values cannot be null");
    if (len > ARRAY_MAX_DIMS) return array_dims_error((int)len, call->err);
    for (*count = 0; *count < (int)len; ++*count) numbers[*count] = (int32_t)given.values[*count].i;
    return true;
}

static bool fill(Call *call, const Datum *args, Datum *out) {
    ArrayShape shape = {.lower = {1, 1, 1, 1, 1, 1}};
    if (call->arg_count == 3 && call_arg_is_null(call, 2))
        return read_dim_list(call, NULL, NULL, NULL);
    if (!read_dim_list(call, call_arg(call, args, 1), shape.lengths, &shape.dims)) return false;
    int bounds = shape.dims;
    if (call->arg_count == 3 && !read_dim_list(call, &args[2], shape.lower, &bounds)) return false;
    if (bounds != shape.dims)
        return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                         "wrong number of array subscripts");
    size_t count = array_shape_count(&shape);
    for (int d = 0; d < shape.dims; d++)
        if (shape.lengths[d] < 0 || count > VALUE_MAX_BYTES / 2) return array_size_error(call->err);
    ArrayBuilder builder = result_builder(call);
    size_t empty = builder.buf.len;
    if (count) array_add(&builder, call_arg(call, args, 0));
    if ((builder.buf.len - empty) * count > VALUE_MAX_BYTES) return array_size_error(call->err);
    for (size_t i = 1; i < count; i++) array_add(&builder, call_arg(call, args, 0));
    return array_finish(&builder, &shape, out, call->err);
}

static bool aggregate_elements(Call *call, const int64_t *weights, Datum *out) {
    const Vec *vec = &call->args[0];
    ArrayBuilder builder = result_builder(call);
    for (size_t i = 0; i < call->len; i++)
        for (int64_t copy = 0; copy < weights[i] && builder.buf.len <= VALUE_MAX_BYTES; copy++)
            array_add(&builder, vec->nulls[i] ? NULL : &vec->values[i]);
    return builder.count ? array_finish(&builder, NULL, out, call->err) : call_return_null(call);
}

static bool aggregate_arrays(Call *call, const int64_t *weights, Datum *out) {
    const Vec *vec = &call->args[0];
    ArrayBuilder builder = result_builder(call);
    ArrayShape first = {0};
    size_t count = 0;
    for (size_t i = 0; i < call->len; i++) {
        if (weights[i] <= 0) continue;
        if (vec->nulls[i])
            return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                             "cannot accumulate null arrays");
        ArrayShape shape = array_shape(vec->values[i]);
        if (!count) first = shape;
        if (!first.dims)
            return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                             "cannot accumulate empty arrays");
        if (!same_shape(&first, &shape))
            return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                             "cannot accumulate arrays of different dimensionality");
        for (int64_t copy = 0; copy < weights[i] && builder.buf.len <= VALUE_MAX_BYTES;
             copy++, count++)
            add_elements(&builder, vec->type, vec->values[i]);
    }
    return count ? finish_stacked(call, &builder, &first, count, out) : call_return_null(call);
}

#define LAX .takes_nulls = true

static const Func rows[] = {
    {SIG("make_array", ANY_ARRAY, TYPE_ANY), .scalar = make_array, .variadic = true, LAX},
    {SIG("||", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE_ARRAY), .scalar = concatenate, LAX,
     DOC("Joins two arrays.", "ARRAY[1, 2] || ARRAY[3]", "{1,2,3}")},
    {SIG("||", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE), .scalar = append, LAX,
     DOC("Adds an element at the end.", "ARRAY[1, 2] || 3", "{1,2,3}")},
    {SIG("||", ALIKE_ARRAY, ALIKE, ALIKE_ARRAY), .scalar = prepend, LAX,
     DOC("Adds an element at the start.", "1 || ARRAY[2, 3]", "{1,2,3}")},
    {SIG("array_cat", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE_ARRAY), .scalar = concatenate, LAX,
     DOC("Joins two arrays.", "array_cat(ARRAY[[1, 2]], ARRAY[3, 4])", "{{1,2},{3,4}}")},
    {SIG("array_append", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE), .scalar = append, LAX,
     DOC("Adds an element at the end.", "array_append(ARRAY[1], NULL)", "{1,NULL}")},
    {SIG("array_prepend", ALIKE_ARRAY, ALIKE, ALIKE_ARRAY), .scalar = prepend, LAX,
     DOC("Adds an element at the start.", "array_prepend(1, ARRAY[2])", "{1,2}")},
    {SIG("array_fill", ANY_ARRAY, TYPE_ANYELEMENT, TYPE_INT4_ARRAY), .scalar = fill, LAX,
     DOC("Copies of a value, in dimensions of the given lengths.", "array_fill(0, ARRAY[2, 1])",
         "{{0},{0}}")},
    {SIG("array_fill", ANY_ARRAY, TYPE_ANYELEMENT, TYPE_INT4_ARRAY, TYPE_INT4_ARRAY),
     .scalar = fill, LAX,
     DOC("Copies of a value, in dimensions of the given lengths and lower bounds.",
         "array_fill(0, ARRAY[2], ARRAY[5])", "[5:6]={0,0}")},
    {SIG("array_agg", ANY_ARRAY, TYPE_ANYNONARRAY), .kind = FUNC_AGGREGATE,
     .fold = aggregate_elements, LAX,
     DOC("The values, NULLs included, as an array.",
         "(SELECT array_agg(x ORDER BY x) FROM (VALUES (2), (NULL), (1)) t(x))", "{1,2,NULL}")},
    {SIG("array_agg", ANY_ARRAY, ANY_ARRAY), .kind = FUNC_AGGREGATE, .fold = aggregate_arrays, LAX,
     DOC("The arrays, stacked into one with a further dimension.",
         "(SELECT array_agg(ARRAY[x] ORDER BY x) FROM (VALUES (2), (1)) t(x))", "{{1},{2}}")},
};

FUNC_TABLE(array_build_funcs, rows);
