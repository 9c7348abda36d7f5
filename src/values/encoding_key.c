/* values/encoding_key.c: key bytes. Integers and floats take the integer form; everything else is
 * its sort bytes with 0 and 1 escaped as 1 1 and 1 2, ended by 0. Descending inverts each byte. */
#include "values/encoding_int.h"

enum { ESCAPE = 1 };

bool type_has_one_spelling(Type type) {
    const TypeInfo *info = type_info(type.id);
    return info->repr == REPR_INT || (info->repr == REPR_BYTES && !info->forms->sort_bytes);
}

static int64_t float_order(Datum value) {
    int64_t bits = value.f == 0 ? 0 : float_bits(value);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static void put_sort_bytes(Buf *out, Type type, SortKey key, Datum value) {
    if (key.exact)
        exact_put(out, type, &value);
    else
        type_info(type.id)->forms->sort_bytes(type, value, out);
}

Vec key_prepare(const Vec *vec, size_t len, SortKey key, Arena *arena) {
    if (type_has_one_spelling(vec->type)) return *vec;
    Datum *values = arena_alloc(arena, len * sizeof(Datum));
    if (type_info(vec->type.id)->repr == REPR_FLOAT && !key.exact) {
        for (size_t i = 0; i < len; i++)
            values[i].i = vec->nulls[i] ? 0 : float_order(vec->values[i]);
        return (Vec){type_of(TYPE_INT8), values, vec->nulls};
    }
    Buf all = {.arena = arena};
    const uint8_t *at;
    buf_reserve(&all, len * 16);
    for (size_t i = 0; i < len; i++) {
        size_t start = all.len;
        if (!vec->nulls[i]) put_sort_bytes(&all, vec->type, key, vec->values[i]);
        values[i].bytes.len = all.len - start;
    }
    at = all.data;
    for (size_t i = 0; i < len; at += values[i++].bytes.len) values[i].bytes.ptr = at;
    return (Vec){type_of(TYPE_BYTEA), values, vec->nulls};
}

static bool holds_ints(const Vec *vec) { return type_info(vec->type.id)->repr == REPR_INT; }

void key_bound(const Vec *prepared, size_t len, size_t *sizes) {
    if (holds_ints(prepared)) {
        for (size_t i = 0; i < len; i++) sizes[i] += INT_FORM_MAX;
        return;
    }
    for (size_t i = 0; i < len; i++)
        sizes[i] += prepared->nulls[i] ? 1 : 2 + 2 * prepared->values[i].bytes.len;
}

static inline bool needs_escape(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    return (word - ones * (ESCAPE + 1)) & ~word & ones * 0x80;
}

/* Copies whole words for as long as they need no escape, and returns how many bytes that is. The
 * last word overlaps the one before. */
static inline size_t write_plain_words(uint8_t *to, Bytes bytes, uint8_t invert) {
    size_t done = 0;
    while (bytes.len >= 8 && done < bytes.len) {
        size_t at = MIN(done, bytes.len - 8);
        uint64_t word;
        memcpy(&word, bytes.ptr + at, 8);
        if (needs_escape(word)) break;
        word ^= invert ? UINT64_MAX : 0;
        memcpy(to + at, &word, 8);
        done = at + 8;
    }
    return done;
}

static inline uint8_t *write_escaped(uint8_t *at, Bytes bytes, uint8_t invert) {
    *at++ = HEAD_BYTES ^ invert;
    size_t done = write_plain_words(at, bytes, invert);
    at += done;
    for (size_t i = done; i < bytes.len; i++) {
        uint8_t byte = bytes.ptr[i];
        if (UNLIKELY(byte <= ESCAPE)) {
            *at++ = ESCAPE ^ invert;
            byte++;
        }
        *at++ = byte ^ invert;
    }
    *at++ = invert;
    return at;
}

static ALWAYS_INLINE void write_loop(bool ints, Vec vec, SortKey key, RowBytes rows) {
    int64_t invert = key.descending ? -1 : 0;
    for (size_t i = 0; i < rows.len; i++) {
        if (vec.nulls[i])
            *rows.ends[i]++ = key.nulls_first ? HEAD_NULL : HEAD_NULL_LAST;
        else if (ints)
            rows.ends[i] = int_write(rows.ends[i], vec.values[i].i ^ invert);
        else
            rows.ends[i] = write_escaped(rows.ends[i], vec.values[i].bytes, (uint8_t)invert);
    }
}

void key_write(const Vec *prepared, SortKey key, RowBytes *rows) {
    if (holds_ints(prepared))
        write_loop(true, *prepared, key, *rows);
    else
        write_loop(false, *prepared, key, *rows);
}

void key_put(Buf *out, Type type, SortKey key, const Datum *value) {
    Arena scratch = {0};
    Datum copy = value ? *value : (Datum){0};
    bool is_null = !value;
    size_t size = 0;
    Vec prepared = key_prepare(&(Vec){type, &copy, &is_null}, 1, key, &scratch);
    key_bound(&prepared, 1, &size);
    uint8_t *start = buf_reserve(out, size), *end = start;
    key_write(&prepared, key, &(RowBytes){1, &start, &end});
    out->len += (size_t)(end - start);
    arena_release(&scratch);
}

bool key_is_null(const uint8_t *at) { return *at == HEAD_NULL || *at == HEAD_NULL_LAST; }

const uint8_t *key_skip(const uint8_t *at) {
    if (key_is_null(at)) return at + 1;
    if (*at != HEAD_BYTES && *at != HEAD_BYTES_DESC) return at + 1 + int_length(*at);
    return (const uint8_t *)rawmemchr(at, *at ^ HEAD_BYTES) + 1;
}

static Bytes unescape(Bytes escaped, uint8_t invert, Arena *arena) {
    if (!invert && !memchr(escaped.ptr, ESCAPE, escaped.len)) return escaped;
    uint8_t *plain = arena_alloc(arena, escaped.len);
    size_t len = 0;
    for (size_t i = 0; i < escaped.len; i++) {
        uint8_t byte = escaped.ptr[i] ^ invert;
        plain[len++] = byte == ESCAPE ? (uint8_t)((escaped.ptr[++i] ^ invert) - 1) : byte;
    }
    return bytes_of(plain, len);
}

void key_read(const uint8_t **at, size_t len, SortKey key, Arena *arena, Vec *out) {
    int64_t invert = key.descending ? -1 : 0;
    bool ints = holds_ints(out);
    for (size_t i = 0; i < len; i++) {
        const uint8_t *start = at[i];
        Datum *value = &out->values[i];
        out->nulls[i] = key_is_null(start);
        if (out->nulls[i]) {
            *value = (Datum){0};
            at[i]++;
        } else if (ints) {
            at[i] = int_read(start, true, &value->i);
            value->i ^= invert;
        } else {
            at[i] = key_skip(start);
            value->bytes =
                unescape(bytes_of(start + 1, (size_t)(at[i] - start - 2)), (uint8_t)invert, arena);
        }
    }
}

static int compare_ints(int64_t a, int64_t b) { return (a > b) - (a < b); }

int datum_compare(Type type, Datum a, Datum b) {
    const TypeInfo *info = type_info(type.id);
    if (info->repr == REPR_INT) return compare_ints(a.i, b.i);
    if (info->repr == REPR_FLOAT) return compare_ints(float_order(a), float_order(b));
    if (!info->forms->sort_bytes) return bytes_compare(a.bytes, b.bytes);
    Buf x = {0}, y = {0};
    info->forms->sort_bytes(type, a, &x);
    info->forms->sort_bytes(type, b, &y);
    int order = bytes_compare(buf_bytes(&x), buf_bytes(&y));
    buf_free(&x);
    buf_free(&y);
    return order;
}
