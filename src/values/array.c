/* values/array.c: reading and building arrays. Their forms are in array_forms.c. */
#include "values/array.h"

enum { DIM_BYTES = 8, HEADER_MAX = 1 + DIM_BYTES * ARRAY_MAX_DIMS };

/* Unpacked, an element takes a whole Datum, however few bytes it has in the array. */
enum { ELEMENTS_MAX = 16000000 };

ArrayShape array_shape(Datum array) {
    const uint8_t *at = array.bytes.ptr;
    ArrayShape shape = {.dims = *at++};
    for (int d = 0; d < shape.dims; d++, at += DIM_BYTES) {
        memcpy(&shape.lengths[d], at, 4);
        memcpy(&shape.lower[d], at + 4, 4);
    }
    return shape;
}

size_t array_shape_count(const ArrayShape *shape) {
    size_t count = shape->dims > 0;
    for (int d = 0; d < shape->dims; d++)
        if (__builtin_mul_overflow(count, (size_t)shape->lengths[d], &count)) count = SIZE_MAX;
    return count;
}

Type array_element_type(Type array_type) {
    return (Type){type_info(array_type.id)->element, array_type.mod};
}

ArrayIter array_iter(Type array_type, Datum array) {
    ArrayShape shape = array_shape(array);
    return (ArrayIter){array_element_type(array_type), array_shape_count(&shape),
                       array.bytes.ptr + 1 + DIM_BYTES * (size_t)shape.dims};
}

bool array_next(ArrayIter *iter, Datum *value, bool *is_null) {
    if (!iter->left) return false;
    iter->left--;
    iter->at = exact_get(iter->at, type_of(iter->element.id), value, is_null);
    return true;
}

Vec array_elements(Arena *arena, Type array_type, Datum array, size_t *count) {
    ArrayIter iter = array_iter(array_type, array);
    *count = iter.left;
    Vec vec = vec_new(arena, iter.element, *count);
    for (size_t i = 0; i < *count; i++) array_next(&iter, &vec.values[i], &vec.nulls[i]);
    return vec;
}

/* The header's size is known only at the end, so the elements start after room for the largest. */
ArrayBuilder array_builder(Arena *arena, TypeId element) {
    ArrayBuilder builder = {.element = type_of(element), .buf = {.arena = arena}};
    memset(buf_reserve(&builder.buf, HEADER_MAX + 47), 0, HEADER_MAX);
    builder.buf.len = HEADER_MAX;
    return builder;
}

void array_add(ArrayBuilder *builder, const Datum *value) {
    builder->count++;
    if (builder->buf.len <= VALUE_MAX_BYTES) exact_put(&builder->buf, builder->element, value);
}

bool array_check_size(const ArrayBuilder *builder, Error *err) {
    if (builder->count > ELEMENTS_MAX)
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "array size exceeds the maximum allowed (%d elements)", ELEMENTS_MAX);
    return builder->buf.len <= VALUE_MAX_BYTES || array_size_error(err);
}

bool array_finish(ArrayBuilder *builder, const ArrayShape *shape, Datum *out, Error *err) {
    if (!array_check_size(builder, err)) return false;
    ArrayShape flat = {1, {(int32_t)builder->count}, {1}};
    if (!shape) shape = &flat;
    assert(array_shape_count(shape) == builder->count);
    int dims = builder->count ? shape->dims : 0;
    size_t start = HEADER_MAX - 1 - DIM_BYTES * (size_t)dims;
    uint8_t *at = builder->buf.data + start;
    *at++ = (uint8_t)dims;
    for (int d = 0; d < dims; d++, at += DIM_BYTES) {
        if ((int64_t)shape->lower[d] + shape->lengths[d] > INT32_MAX)
            return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                             "array lower bound is too large: %d", shape->lower[d]);
        memcpy(at, &shape->lengths[d], 4);
        memcpy(at + 4, &shape->lower[d], 4);
    }
    out->bytes = bytes_of(builder->buf.data + start, builder->buf.len - start);
    return true;
}

bool array_dims_error(int dims, Error *err) {
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "number of array dimensions (%d) exceeds the maximum allowed (%d)", dims,
                     ARRAY_MAX_DIMS);
}

bool array_size_error(Error *err) {
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "array size exceeds the maximum allowed (%zu)", VALUE_MAX_BYTES);
}
