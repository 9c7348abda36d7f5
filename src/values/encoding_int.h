/* values/encoding_int.h: the first byte of an encoded value, and the integer form that key bytes
 * and exact bytes share: a byte for sign and length, then the significant bytes, big-endian. */
#pragma once

#include "values/encoding.h"

#include <math.h>

enum {
    HEAD_NULL = 0x00,
    HEAD_BYTES = 0x01, /* Key: escaped bytes up to a zero. Exact: a length, then bytes. */
    HEAD_RAW = 0x02,   /* Exact: the Datum's 16 bytes. */
    HEAD_ZERO = 0x80,  /* Plus the length; a negative number has the complement. */
    HEAD_BYTES_DESC = 0xfe,
    HEAD_NULL_LAST = 0xff,
    INT_FORM_MAX = 9,
};

static inline int int_length(uint8_t head) { return (head < HEAD_ZERO ? ~head : head) & 0x0f; }

/* Needs INT_FORM_MAX bytes of room. */
static inline uint8_t *int_write(uint8_t *at, int64_t value) {
    uint64_t sign = (uint64_t)(value >> 63), magnitude = (uint64_t)value ^ sign;
    int length = magnitude ? (71 - __builtin_clzll(magnitude)) / 8 : 0;
    uint64_t word = __builtin_bswap64((uint64_t)value << ((64 - 8 * length) & 63));
    *at = (uint8_t)((uint64_t)(HEAD_ZERO + length) ^ sign);
    memcpy(at + 1, &word, 8);
    return at + 1 + length;
}

static ALWAYS_INLINE const uint8_t *int_read(const uint8_t *at, bool has_slack, int64_t *value) {
    int length = int_length(*at);
    uint64_t sign = *at < HEAD_ZERO ? UINT64_MAX : 0, word = 0;
    memcpy(&word, at + 1, has_slack ? 8 : (size_t)length);
    uint64_t magnitude = length ? (__builtin_bswap64(word) ^ sign) >> (64 - 8 * length) : 0;
    *value = (int64_t)(magnitude ^ sign);
    return at + 1 + length;
}

static inline int64_t float_bits(Datum value) {
    return isnan(value.f) ? INT64_C(0x7ff8000000000000) : value.i;
}

/* Runs a loop that is compiled once per representation, so that no row switches on it. */
#define FOR_REPR(type, loop, ...)                                                                  \
    switch (type_info((type).id)->repr) {                                                          \
    case REPR_INT: loop(REPR_INT, __VA_ARGS__); break;                                             \
    case REPR_FLOAT: loop(REPR_FLOAT, __VA_ARGS__); break;                                         \
    case REPR_NUMERIC: loop(REPR_NUMERIC, __VA_ARGS__); break;                                     \
    case REPR_INTERVAL: loop(REPR_INTERVAL, __VA_ARGS__); break;                                   \
    case REPR_BYTES: loop(REPR_BYTES, __VA_ARGS__); break;                                         \
    }
