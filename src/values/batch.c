#include "values/batch.h"
#include "values/numeric.h"

Vec vec_new(Arena *arena, Type type, size_t capacity) {
    Datum *values = arena_alloc(arena, capacity * (sizeof(Datum) + sizeof(bool)));
    return (Vec){type, values, memset(values + capacity, 0, capacity)};
}

Vec vec_repeat(Arena *arena, Type type, const Datum *value, size_t len) {
    Vec vec = vec_new(arena, type, len);
    Datum repeated = value ? *value : (Datum){0};
    for (size_t i = 0; i < len; i++) vec.values[i] = repeated;
    if (!value) memset(vec.nulls, true, len);
    return vec;
}

static Vec vec_gather(Arena *arena, const Vec *from, const uint32_t *rows, size_t len) {
    Vec vec = vec_new(arena, from->type, len);
    for (size_t i = 0; i < len; i++) {
        vec.values[i] = from->values[rows[i]];
        vec.nulls[i] = from->nulls[rows[i]];
    }
    return vec;
}

static Batch batch_shell(Arena *arena, size_t width, size_t len, int64_t *weights) {
    return (Batch){len, width, arena_alloc(arena, width * sizeof(Vec)), weights};
}

Batch batch_new(Arena *arena, const Type *types, size_t width, size_t capacity) {
    Batch batch = batch_shell(arena, width, 0, arena_alloc(arena, capacity * sizeof(int64_t)));
    for (size_t c = 0; c < width; c++) batch.columns[c] = vec_new(arena, types[c], capacity);
    for (size_t i = 0; i < capacity; i++) batch.weights[i] = 1;
    return batch;
}

Batch batch_gather(Arena *arena, const Batch *from, const uint32_t *rows, size_t len) {
    Batch batch = batch_shell(arena, from->width, len, arena_alloc(arena, len * sizeof(int64_t)));
    for (size_t c = 0; c < from->width; c++)
        batch.columns[c] = vec_gather(arena, &from->columns[c], rows, len);
    for (size_t i = 0; i < len; i++) batch.weights[i] = from->weights[rows[i]];
    return batch;
}

Batch batch_slice(Arena *arena, const Batch *from, size_t start, size_t len) {
    Batch batch = batch_shell(arena, from->width, len, from->weights + start);
    for (size_t c = 0; c < from->width; c++) {
        const Vec *vec = &from->columns[c];
        batch.columns[c] = (Vec){vec->type, vec->values + start, vec->nulls + start};
    }
    return batch;
}

Batch batch_project(Arena *arena, const Batch *from, const int *columns, size_t width) {
    Batch batch = batch_shell(arena, width, from->len, from->weights);
    for (size_t c = 0; c < width; c++) batch.columns[c] = from->columns[columns[c]];
    return batch;
}

void batch_add_columns(Arena *arena, Batch *batch, const Batch *more) {
    Vec *columns = arena_alloc(arena, (batch->width + more->width) * sizeof(Vec));
    for (size_t c = 0; c < batch->width; c++) columns[c] = batch->columns[c];
    for (size_t c = 0; c < more->width; c++) columns[batch->width + c] = more->columns[c];
    batch->columns = columns;
    batch->width += more->width;
}

static Datum copy_repr(Arena *arena, Repr repr, Datum value) {
    if (repr == REPR_BYTES) value.bytes = arena_bytes(arena, value.bytes);
    if (repr == REPR_NUMERIC && numeric_is_wide(value.numeric))
        value.numeric.wide = arena_memdup(arena, value.numeric.wide, value.numeric.low >> 8);
    return value;
}

Datum datum_copy(Arena *arena, Type type, Datum value) {
    return copy_repr(arena, type_info(type.id)->repr, value);
}

size_t batch_string_bytes(const Batch *batch) {
    size_t bytes = 0;
    for (size_t c = 0; c < batch->width; c++) {
        const Vec *vec = &batch->columns[c];
        if (type_info(vec->type.id)->repr != REPR_BYTES) continue;
        for (size_t i = 0; i < batch->len; i++)
            bytes += vec->nulls[i] ? 0 : vec->values[i].bytes.len;
    }
    return bytes;
}

Batch batch_copy(Arena *arena, const Batch *from) {
    Batch batch = batch_shell(arena, from->width, from->len,
                              arena_memdup(arena, from->weights, from->len * sizeof(int64_t)));
    for (size_t c = 0; c < from->width; c++) {
        const Vec *vec = &from->columns[c];
        Repr repr = type_info(vec->type.id)->repr;
        Vec copy = vec_new(arena, vec->type, from->len);
        for (size_t i = 0; i < from->len; i++) {
            copy.nulls[i] = vec->nulls[i];
            copy.values[i] = vec->nulls[i] ? (Datum){0} : copy_repr(arena, repr, vec->values[i]);
        }
        batch.columns[c] = copy;
    }
    return batch;
}

void batch_print_row(const Batch *batch, size_t row, const TextStyle *style, Buf *out) {
    for (size_t c = 0; c < batch->width; c++) {
        const Vec *vec = &batch->columns[c];
        if (c) buf_str(out, ", ");
        if (vec->nulls[row])
            buf_str(out, "null");
        else
            datum_print(vec->type, vec->values[row], style, out);
    }
}
