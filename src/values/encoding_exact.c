/* values/encoding_exact.c: exact bytes. */
#include "values/encoding_int.h"
#include "values/numeric.h"

static ALWAYS_INLINE bool is_wide(Repr repr, Datum value) {
    return repr == REPR_NUMERIC && numeric_is_wide(value.numeric);
}

static ALWAYS_INLINE size_t value_bound(Repr repr, Datum value) {
    if (repr == REPR_INT || repr == REPR_FLOAT) return INT_FORM_MAX;
    if (repr == REPR_BYTES) return 5 + value.bytes.len;
    return 1 + sizeof value + (is_wide(repr, value) ? value.numeric.low >> 8 : 0);
}

/* A length is stored plus one, which keeps it apart from HEAD_NULL. */
static inline uint8_t *write_sized(uint8_t *at, Bytes bytes) {
    at = varint_write(at, bytes.len + 1);
    if (bytes.len) memcpy(at, bytes.ptr, bytes.len);
    return at + bytes.len;
}

static inline const uint8_t *read_sized(const uint8_t *at, Bytes *bytes) {
    uint64_t size;
    at = varint_read(at, &size);
    *bytes = bytes_of(at, size - 1);
    return at + bytes->len;
}

static ALWAYS_INLINE uint8_t *write_value(Repr repr, uint8_t *at, Datum value) {
    if (repr == REPR_INT) return int_write(at, value.i);
    /* Reversed, so that a round number's zeroes lead and drop out. */
    if (repr == REPR_FLOAT)
        return int_write(at, (int64_t)__builtin_bswap64((uint64_t)float_bits(value)));
    if (repr == REPR_BYTES) return write_sized(at, value.bytes);
    if (is_wide(repr, value)) {
        *at = HEAD_BYTES;
        return write_sized(at + 1, bytes_of(value.numeric.wide, value.numeric.low >> 8));
    }
    if (value.numeric.high == value.i >> 63) return int_write(at, value.i);
    *at = HEAD_RAW;
    memcpy(at + 1, &value, sizeof value);
    return at + 1 + sizeof value;
}

static ALWAYS_INLINE const uint8_t *read_value(Repr repr, const uint8_t *at, bool has_slack,
                                               Datum *value, bool *is_null) {
    *is_null = *at == HEAD_NULL;
    if (*is_null) {
        *value = (Datum){0};
        return at + 1;
    }
    if (repr == REPR_BYTES) return read_sized(at, &value->bytes);
    if (repr == REPR_NUMERIC && *at == HEAD_BYTES) {
        Bytes wide;
        at = read_sized(at + 1, &wide);
        value->numeric = (Numeric){.low = wide.len << 8 | NUMERIC_TAG_WIDE, .wide = wide.ptr};
        return at;
    }
    bool is_two_words = repr == REPR_NUMERIC || repr == REPR_INTERVAL;
    if (is_two_words && *at == HEAD_RAW) {
        memcpy(value, at + 1, sizeof *value);
        return at + 1 + sizeof *value;
    }
    at = int_read(at, has_slack, &value->i);
    if (repr == REPR_FLOAT) value->i = (int64_t)__builtin_bswap64((uint64_t)value->i);
    if (is_two_words) value->numeric.high = value->i >> 63;
    return at;
}

static ALWAYS_INLINE void put_value(Repr repr, Buf *out, const Datum *value) {
    if (!value) {
        buf_byte(out, HEAD_NULL);
        return;
    }
    const uint8_t *end = write_value(repr, buf_reserve(out, value_bound(repr, *value)), *value);
    out->len = (size_t)(end - out->data);
}

void exact_put(Buf *out, Type type, const Datum *value) {
    put_value(type_info(type.id)->repr, out, value);
}

const uint8_t *exact_get(const uint8_t *at, Type type, Datum *value, bool *is_null) {
    return read_value(type_info(type.id)->repr, at, false, value, is_null);
}

static ALWAYS_INLINE void bound_loop(Repr repr, Vec vec, size_t len, size_t *sizes) {
    for (size_t i = 0; i < len; i++)
        sizes[i] += vec.nulls[i] ? 1 : value_bound(repr, vec.values[i]);
}

void exact_bound(const Vec *vec, size_t len,
                 size_t *sizes){FOR_REPR(vec->type, bound_loop, *vec, len, sizes)}

RowBytes row_bytes_new(Arena *arena, const size_t *sizes, size_t len) {
    size_t total = ENCODING_SLACK;
    for (size_t i = 0; i < len; i++) total += sizes[i];
    uint8_t **pointers = arena_alloc(arena, 2 * len * sizeof *pointers);
    RowBytes rows = {len, pointers, pointers + len};
    uint8_t *at = arena_alloc(arena, total);
    for (size_t i = 0; i < len; at += sizes[i++]) rows.starts[i] = rows.ends[i] = at;
    return rows;
}

static ALWAYS_INLINE void write_loop(Repr repr, Vec vec, RowBytes rows) {
    for (size_t i = 0; i < rows.len; i++) {
        if (vec.nulls[i])
            *rows.ends[i]++ = HEAD_NULL;
        else
            rows.ends[i] = write_value(repr, rows.ends[i], vec.values[i]);
    }
}

void exact_write(const Vec *vec, RowBytes *rows) { FOR_REPR(vec->type, write_loop, *vec, *rows) }

static ALWAYS_INLINE void read_loop(Repr repr, const uint8_t **at, const uint8_t *const *ends,
                                    size_t len, Vec out) {
    for (size_t i = 0; i < len; i++) {
        if (at[i] < ends[i]) {
            at[i] = read_value(repr, at[i], true, &out.values[i], &out.nulls[i]);
        } else {
            out.values[i] = (Datum){0};
            out.nulls[i] = true;
        }
    }
}

void exact_read(const uint8_t **at, const uint8_t *const *ends, size_t len, Vec *out) {
    FOR_REPR(out->type, read_loop, at, ends, len, *out)
}

static ALWAYS_INLINE void total_loop(Repr repr, Vec vec, size_t len, size_t *total) {
    for (size_t i = 0; i < len; i++) *total += vec.nulls[i] ? 1 : value_bound(repr, vec.values[i]);
}

size_t exact_column_bound(const Vec *vec, size_t len) {
    size_t total = 0;
    FOR_REPR(vec->type, total_loop, *vec, len, &total)
    return total;
}

static ALWAYS_INLINE void put_loop(Repr repr, Buf *out, Vec vec, size_t len) {
    Buf local = *out; /* Stays in registers. */
    for (size_t i = 0; i < len; i++) put_value(repr, &local, vec.nulls[i] ? NULL : &vec.values[i]);
    *out = local;
}

void exact_put_column(Buf *out, const Vec *vec, size_t len) {
    FOR_REPR(vec->type, put_loop, out, *vec, len)
}

static ALWAYS_INLINE void get_loop(Repr repr, const uint8_t *at, size_t len, Vec out) {
    for (size_t i = 0; i < len; i++) at = read_value(repr, at, true, &out.values[i], &out.nulls[i]);
}

void exact_get_column(const uint8_t *at, size_t len, Vec *out) {
    FOR_REPR(out->type, get_loop, at, len, *out)
}
