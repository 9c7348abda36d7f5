/* values/array.h: arrays of any element type, as REPR_BYTES values.
 * Stored format: a byte that counts the dimensions (0 for an empty array), a length and a lower
 * bound for each as 32-bit integers, then the elements' exact bytes in row-major order. */
#pragma once

#include "values/encoding.h"

enum { ARRAY_MAX_DIMS = 6 };

typedef struct ArrayShape {
    int dims;
    int32_t lengths[ARRAY_MAX_DIMS];
    int32_t lower[ARRAY_MAX_DIMS];
} ArrayShape;

ArrayShape array_shape(Datum array);
size_t array_shape_count(const ArrayShape *shape); /* Of elements. Saturates. */
Type array_element_type(Type array_type);          /* With the array's modifier. */

/* Reads elements in order. They borrow from the array. */
typedef struct ArrayIter {
    Type element;
    size_t left;
    const uint8_t *at;
} ArrayIter;

ArrayIter array_iter(Type array_type, Datum array);
bool array_next(ArrayIter *iter, Datum *value, bool *is_null); /* False after the last. */

/* All the elements at once; `*count` of them. */
Vec array_elements(Arena *arena, Type array_type, Datum array, size_t *count);

typedef struct ArrayBuilder {
    Type element;
    size_t count;
    Buf buf;
} ArrayBuilder;

ArrayBuilder array_builder(Arena *arena, TypeId element);

/* Copies the value; NULL is SQL's NULL. Past VALUE_MAX_BYTES it only counts, and finishing fails.
 */
void array_add(ArrayBuilder *builder, const Datum *value);

/* Fails as finishing would, for a loop whose elements can be much larger than their input. */
MUST_USE bool array_check_size(const ArrayBuilder *builder, Error *err);

/* `shape` holds as many elements as were added; NULL means one dimension, from 1. */
MUST_USE bool array_finish(ArrayBuilder *builder, const ArrayShape *shape, Datum *out, Error *err);

/* Each sets 54000 and returns false. */
bool array_dims_error(int dims, Error *err);
bool array_size_error(Error *err);
