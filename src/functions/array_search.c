/* functions/array_search.c: an array's elements by value. */
#include "functions/arrays.h"

static bool check_comparable(Call *call) {
    const TypeInfo *element = type_info(array_element_type(call->args[0].type).id);
    return !element->unordered ||
           error_set(call->err, SQLSTATE_UNDEFINED_FUNCTION,
                     "could not identify an equality operator for type %s", element->sql_name);
}

/* Reads the next element, and whether it is not distinct from `wanted`. */
static bool next_match(ArrayIter *iter, const Datum *wanted, Datum *value, bool *is_null,
                       bool *matches) {
    if (!array_next(iter, value, is_null)) return false;
    *matches =
        *is_null || !wanted ? *is_null && !wanted : !datum_compare(iter->element, *value, *wanted);
    return true;
}

static bool has_element(ArrayIter iter, const Datum *wanted) {
    Datum value;
    for (bool is_null, matches; next_match(&iter, wanted, &value, &is_null, &matches);)
        if (matches) return true;
    return false;
}

/* Whether `array` has all of `wanted`'s elements, or else any. NULL is never found. */
static bool has_elements(Call *call, Datum array, Datum wanted, bool all, Datum *out) {
    ArrayIter within = array_iter(call->args[0].type, array),
              iter = array_iter(call->args[0].type, wanted);
    Datum value;
    out->i = all;
    for (bool is_null; out->i == all && array_next(&iter, &value, &is_null);) {
        if (!call_spend(call, within.left)) return false;
        out->i = !is_null && has_element(within, &value);
    }
    return check_comparable(call);
}

static bool contains(Call *call, const Datum *args, Datum *out) {
    return has_elements(call, args[0], args[1], true, out);
}

static bool contained(Call *call, const Datum *args, Datum *out) {
    return has_elements(call, args[1], args[0], true, out);
}

static bool overlaps(Call *call, const Datum *args, Datum *out) {
    return has_elements(call, args[0], args[1], false, out);
}

static bool check_flat(Call *call, Datum array, const char *doing) {
    if (array_shape(array).dims <= 1) return check_comparable(call);
    return error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                     "%s multidimensional arrays is not supported", doing);
}

static bool position(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    if (!check_flat(call, args[0], "searching for elements in")) return false;
    const Datum *wanted = call_arg(call, args, 1);
    const Datum *start = call->arg_count == 3 ? call_arg(call, args, 2) : &(Datum){.i = INT32_MIN};
    ArrayIter iter = array_iter(call->args[0].type, args[0]);
    if (!start && iter.left && (wanted || has_element(iter, NULL)))
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "initial position must not be null");
    Datum value;
    bool is_null, matches;
    for (out->i = array_shape(args[0]).lower[0];
         next_match(&iter, wanted, &value, &is_null, &matches); out->i++)
        if (matches && out->i >= start->i) return true;
    return call_return_null(call);
}

static bool positions(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    if (!check_flat(call, args[0], "searching for elements in")) return false;
    ArrayBuilder builder = result_builder(call);
    ArrayIter iter = array_iter(call->args[0].type, args[0]);
    Datum value, place = {.i = array_shape(args[0]).lower[0]};
    for (bool is_null, matches;
         next_match(&iter, call_arg(call, args, 1), &value, &is_null, &matches); place.i++)
        if (matches) array_add(&builder, &place);
    return array_finish(&builder, NULL, out, call->err);
}

/* Without a third argument, what matches is removed. */
static bool replace(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    bool removes = call->arg_count == 2;
    if (!(removes ? check_flat(call, args[0], "removing elements from") : check_comparable(call)))
        return false;
    ArrayBuilder builder = result_builder(call);
    ArrayIter iter = array_iter(call->out.type, args[0]);
    ArrayShape shape = array_shape(args[0]);
    Datum value;
    for (bool is_null, matches;
         next_match(&iter, call_arg(call, args, 1), &value, &is_null, &matches);) {
        if (!matches)
            array_add(&builder, is_null ? NULL : &value);
        else if (removes)
            shape.lengths[0]--;
        else
            array_add(&builder, call_arg(call, args, 2));
    }
    return array_finish(&builder, &shape, out, call->err);
}

#define LAX .takes_nulls = true

static const Func rows[] = {
    {SIG("@>", TYPE_BOOL, ANY_ARRAY, ANY_ARRAY), .scalar = contains,
     DOC("Whether the first array has every element of the second.",
         "ARRAY[1, 2, 3] @> ARRAY[3, 1]", "t")},
    {SIG("<@", TYPE_BOOL, ANY_ARRAY, ANY_ARRAY), .scalar = contained,
     DOC("Whether the second array has every element of the first.", "ARRAY[1, 4] <@ ARRAY[1, 2]",
         "f")},
    {SIG("&&", TYPE_BOOL, ANY_ARRAY, ANY_ARRAY), .scalar = overlaps,
     DOC("Whether the arrays share an element.", "ARRAY[1, 4] && ARRAY[1, 2]", "t")},
    {SIG("array_position", TYPE_INT4, ALIKE_ARRAY, ALIKE), .scalar = position, LAX,
     DOC("The first subscript of a value, which may be NULL.", "array_position(ARRAY[7, 8, 8], 8)",
         "2")},
    {SIG("array_position", TYPE_INT4, ALIKE_ARRAY, ALIKE, TYPE_INT4), .scalar = position, LAX,
     DOC("The first subscript of a value, from a given one on.",
         "array_position(ARRAY[7, 8, 8], 8, 3)", "3")},
    {SIG("array_positions", TYPE_INT4_ARRAY, ALIKE_ARRAY, ALIKE), .scalar = positions, LAX,
     DOC("Every subscript of a value.", "array_positions(ARRAY[7, 8, 8], 8)", "{2,3}")},
    {SIG("array_remove", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE), .scalar = replace, LAX,
     DOC("Without the elements that equal a value.", "array_remove(ARRAY[1, NULL, 2], NULL)",
         "{1,2}")},
    {SIG("array_replace", ALIKE_ARRAY, ALIKE_ARRAY, ALIKE, ALIKE), .scalar = replace, LAX,
     DOC("With one value replaced by another throughout.", "array_replace(ARRAY[1, 2, 1], 1, 9)",
         "{9,2,9}")},
};

FUNC_TABLE(array_search_funcs, rows);
