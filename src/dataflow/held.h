/* dataflow/held.h: a few bytes of per-key state, inline while they are short. Zeroed is empty. */
#pragma once

#include "base/buf.h"

typedef struct Held {
    uint32_t len;
    uint8_t bytes[20]; /* If they do not fit, a pointer to them. */
} Held;

static inline const uint8_t *held_ptr(const Held *held) {
    const uint8_t *ptr = held->bytes;
    if (held->len > sizeof held->bytes) memcpy(&ptr, held->bytes, sizeof ptr);
    return ptr;
}

static inline Bytes held_bytes(const Held *held) { return bytes_of(held_ptr(held), held->len); }

static inline void held_clear(Held *held) {
    if (held->len > sizeof held->bytes) free((void *)held_ptr(held));
    held->len = 0;
}

/* `bytes` must not be the ones held. */
static inline void held_set(Held *held, Bytes bytes) {
    held_clear(held);
    uint8_t *ptr = held->bytes;
    if (bytes.len > sizeof held->bytes) {
        ptr = mem_alloc(bytes.len);
        memcpy(held->bytes, &ptr, sizeof ptr);
    }
    if (bytes.len) memcpy(ptr, bytes.ptr, bytes.len);
    held->len = (uint32_t)bytes.len;
}
