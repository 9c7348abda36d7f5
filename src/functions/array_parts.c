/* functions/array_parts.c: an array's shape, and its elements by position. */
#include "functions/arrays.h"
#include "functions/strings.h"

/* `array[i][j]` */
static bool subscript(Call *call, const Datum *args, Datum *out) {
    ArrayShape shape = array_shape(args[0]);
    if ((size_t)shape.dims != call->arg_count - 1) return call_return_null(call);
    int64_t place = 0;
    for (int d = 0; d < shape.dims; d++) {
        int64_t offset = args[d + 1].i - shape.lower[d];
        if (offset < 0 || offset >= shape.lengths[d]) return call_return_null(call);
        place = place * shape.lengths[d] + offset;
    }
    ArrayIter iter = array_iter(call->args[0].type, args[0]);
    while (place-- >= 0) array_next(&iter, out, &call->out.nulls[call->row]);
    return true;
}

/* `bounds` has a lower and an upper one for each of the first `dims` dimensions. */
static bool cut(Call *call, Datum array, const Datum *bounds, int dims, Datum *out) {
    ArrayShape whole = array_shape(array), part = {whole.dims};
    if (dims > whole.dims) return return_empty_array(call, out);
    int64_t first[ARRAY_MAX_DIMS];
    for (int d = 0; d < whole.dims; d++) {
        int64_t low = MAX(d < dims ? bounds[2 * d].i : INT32_MIN, whole.lower[d]);
        int64_t high = MIN(d < dims ? bounds[2 * d + 1].i : INT32_MAX, shape_upper(&whole, d));
        if (low > high) return return_empty_array(call, out);
        first[d] = low - whole.lower[d];
        part.lengths[d] = (int32_t)(high - low + 1);
        part.lower[d] = 1;
    }
    ArrayBuilder builder = result_builder(call);
    ArrayIter iter = array_iter(call->out.type, array);
    Datum value;
    bool is_null;
    for (int64_t place = 0; array_next(&iter, &value, &is_null); place++) {
        bool inside = true;
        for (int64_t d = whole.dims - 1, rest = place; d >= 0; rest /= whole.lengths[d--]) {
            int64_t offset = rest % whole.lengths[d] - first[d];
            inside &= offset >= 0 && offset < part.lengths[d];
        }
        if (inside) array_add(&builder, is_null ? NULL : &value);
    }
    return array_finish(&builder, &part, out, call->err);
}

/* `array[a:b][c:d]` */
static bool slice(Call *call, const Datum *args, Datum *out) {
    return cut(call, args[0], args + 1, (int)call->arg_count / 2, out);
}

static bool trim(Call *call, const Datum *args, Datum *out) {
    ArrayShape shape = array_shape(args[0]);
    if (args[1].i < 0 || args[1].i > shape.lengths[0])
        return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                         "number of elements to trim must be between 0 and %d", shape.lengths[0]);
    Datum bounds[] = {{.i = INT32_MIN}, {.i = shape_upper(&shape, 0) - args[1].i}};
    return cut(call, args[0], bounds, 1, out);
}

static bool cardinality(Call *call, const Datum *args, Datum *out) {
    ArrayShape shape = array_shape(args[0]);
    out->i = (int64_t)array_shape_count(&shape);
    return true;
}

static bool ndims(Call *call, const Datum *args, Datum *out) {
    out->i = array_shape(args[0]).dims;
    return out->i || call_return_null(call);
}

static bool dims_text(Call *call, const Datum *args, Datum *out) {
    ArrayShape shape = array_shape(args[0]);
    Buf text = {.arena = call->arena};
    for (int d = 0; d < shape.dims; d++)
        buf_printf(&text, "[%d:%d]", shape.lower[d], shape_upper(&shape, d));
    return shape.dims ? return_buf(call, &text, out) : call_return_null(call);
}

/* One dimension's subscripts. Its length is 0 if the array has no such dimension. */
typedef struct Extent {
    int64_t lower, length;
} Extent;

static Extent extent_of(Datum array, int64_t dim) {
    ArrayShape shape = array_shape(array);
    if (dim < 1 || dim > shape.dims) return (Extent){0};
    return (Extent){shape.lower[dim - 1], shape.lengths[dim - 1]};
}

static bool length(Call *call, const Datum *args, Datum *out) {
    out->i = extent_of(args[0], args[1].i).length;
    return out->i || call_return_null(call);
}

static bool lower(Call *call, const Datum *args, Datum *out) {
    Extent extent = extent_of(args[0], args[1].i);
    out->i = extent.lower;
    return extent.length || call_return_null(call);
}

static bool upper(Call *call, const Datum *args, Datum *out) {
    Extent extent = extent_of(args[0], args[1].i);
    out->i = extent.lower + extent.length - 1;
    return extent.length || call_return_null(call);
}

static bool to_string(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0) || call_arg_is_null(call, 1)) return call_return_null(call);
    const Datum *null_text = call->arg_count == 3 ? call_arg(call, args, 2) : NULL;
    ArrayIter iter = array_iter(call->args[0].type, args[0]);
    Buf text = {.arena = call->arena};
    Datum value;
    for (bool is_null, is_first = true;
         buf_within_limit(&text) && array_next(&iter, &value, &is_null);) {
        if (is_null && !null_text) continue;
        if (!is_first) buf_add(&text, args[1].bytes);
        is_first = false;
        if (is_null)
            buf_add(&text, null_text->bytes);
        else
            datum_print(iter.element, value, &call->env->style, &text);
    }
    return return_buf(call, &text, out);
}

static bool unnest_start(Call *call, const Datum *args, void *state) {
    *(ArrayIter *)state = array_iter(call->args[0].type, args[0]);
    return true;
}

static RowStatus unnest_next(Call *call, void *state, Datum *values, bool *nulls) {
    return array_next(state, values, nulls) ? ROW_READY : ROW_DONE;
}

typedef struct Numbered {
    ArrayIter iter;
    int64_t count;
} Numbered;

static RowStatus numbered_next(Call *call, void *state, Datum *values, bool *nulls) {
    Numbered *numbered = state;
    values[1].i = ++numbered->count;
    nulls[1] = false;
    return unnest_next(call, &numbered->iter, values, nulls);
}

typedef struct Subscripts {
    int64_t next, step, left;
} Subscripts;

static bool subscripts_start(Call *call, const Datum *args, void *state) {
    Extent extent = extent_of(args[0], args[1].i);
    bool reverse = call->arg_count == 3 && args[2].i;
    *(Subscripts *)state = (Subscripts){extent.lower + (reverse ? extent.length - 1 : 0),
                                        reverse ? -1 : 1, extent.length};
    return true;
}

static RowStatus subscripts_next(Call *call, void *state, Datum *values, bool *nulls) {
    Subscripts *subscripts = state;
    values[0].i = subscripts->next;
    nulls[0] = false;
    subscripts->next += subscripts->step;
    return subscripts->left-- > 0 ? ROW_READY : ROW_DONE;
}

static const Generator unnest = {sizeof(ArrayIter), unnest_start, unnest_next};
static const Generator numbered = {
    sizeof(Numbered), unnest_start, numbered_next, {"x", "n"}, {TYPE_ANYELEMENT, TYPE_INT4}};
static const Generator subscripts = {sizeof(Subscripts), subscripts_start, subscripts_next};

#define INT TYPE_INT4
#define TEXT TYPE_TEXT
#define SAFE .never_fails = true

static const Func rows[] = {
    {SIG("array_subscript", TYPE_ANYELEMENT, ANY_ARRAY, INT), .scalar = subscript, .variadic = true,
     SAFE},
    {SIG("array_slice", ANY_ARRAY, ANY_ARRAY, INT), .scalar = slice, .variadic = true, SAFE},
    {SIG("trim_array", ANY_ARRAY, ANY_ARRAY, INT), .scalar = trim,
     DOC("Without its last n elements.", "trim_array(ARRAY[1, 2, 3], 2)", "{1}")},
    {SIG("cardinality", INT, ANY_ARRAY), .scalar = cardinality, SAFE,
     DOC("The number of elements, in all dimensions.", "cardinality(ARRAY[[1, 2], [3, 4]])", "4")},
    {SIG("array_ndims", INT, ANY_ARRAY), .scalar = ndims, SAFE,
     DOC("The number of dimensions; NULL for an empty array.", "array_ndims(ARRAY[[1], [2]])",
         "2")},
    {SIG("array_dims", TEXT, ANY_ARRAY), .scalar = dims_text, SAFE,
     DOC("The bounds of every dimension.", "array_dims(ARRAY[[1], [2]])", "[1:2][1:1]")},
    {SIG("array_length", INT, ANY_ARRAY, INT), .scalar = length, SAFE,
     DOC("The length of a dimension; NULL for an empty array.", "array_length(ARRAY[7, 8], 1)",
         "2")},
    {SIG("array_lower", INT, ANY_ARRAY, INT), .scalar = lower, SAFE,
     DOC("The first subscript of a dimension.", "array_lower('[0:1]={7,8}'::int[], 1)", "0")},
    {SIG("array_upper", INT, ANY_ARRAY, INT), .scalar = upper, SAFE,
     DOC("The last subscript of a dimension.", "array_upper('[0:1]={7,8}'::int[], 1)", "1")},
    {SIG("array_to_string", TEXT, ANY_ARRAY, TEXT), .scalar = to_string, .volatility = FUNC_ZONED,
     DOC("The elements that are not NULL, with a delimiter between them.",
         "array_to_string(ARRAY[1, NULL, 3], '-')", "1-3")},
    {SIG("array_to_string", TEXT, ANY_ARRAY, TEXT, TEXT), .scalar = to_string,
     .volatility = FUNC_ZONED, .takes_nulls = true,
     DOC("The elements with a delimiter between them, and a stand-in for NULL.",
         "array_to_string(ARRAY[1, NULL, 3], '-', '?')", "1-?-3")},
    {SIG("unnest", TYPE_ANYELEMENT, ANY_ARRAY), .kind = FUNC_SET, .generator = &unnest, SAFE,
     DOC("A row for each element.", "(SELECT sum(x) FROM unnest(ARRAY[[1, 2], [3, 4]]) x)", "10")},
    {SIG("_pg_expandarray", TYPE_RECORD, ANY_ARRAY), .kind = FUNC_SET, .generator = &numbered, SAFE,
     DOC("A row for each element, x, with its position, n.",
         "(SELECT sum(x * n) FROM information_schema._pg_expandarray(ARRAY[7, 8]))", "23")},
    {SIG("generate_subscripts", INT, ANY_ARRAY, INT), .kind = FUNC_SET, .generator = &subscripts,
     SAFE,
     DOC("The subscripts of a dimension.",
         "(SELECT max(i) FROM generate_subscripts(ARRAY[7, 8], 1) i)", "2")},
    {SIG("generate_subscripts", INT, ANY_ARRAY, INT, TYPE_BOOL), .kind = FUNC_SET,
     .generator = &subscripts, SAFE,
     DOC("The subscripts of a dimension, backwards if the flag is true.",
         "(SELECT i FROM generate_subscripts(ARRAY[7, 8], 1, true) WITH ORDINALITY t(i, n) WHERE n "
         "= 1)",
         "2")},
};

FUNC_TABLE(array_parts_funcs, rows);
