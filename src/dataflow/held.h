/* dataflow/held.h: a few bytes of per-key state, inline while they are short. Zeroed is empty. */
#pragma once

#include "base/buf.h"

typedef struct Held {
    uint32_t len;
    union __attribute__((packed)) {
        uint8_t bytes[20];
        uint8_t *heap; /* If they do not fit. */
    };
} Held;

static inline bool held_is_inline(const Held *held) { return held->len <= sizeof held->bytes; }

static inline Bytes held_bytes(const Held *held) {
    return bytes_of(held_is_inline(held) ? held->bytes : held->heap, held->len);
}

static inline void held_clear(Held *held) {
    if (!held_is_inline(held)) free(held->heap);
    *held = (Held){0};
}

/* `bytes` must not be the ones held. */
static inline void held_set(Held *held, Bytes bytes) {
    held_clear(held);
    held->len = (uint32_t)bytes.len;
    if (!held_is_inline(held)) held->heap = mem_alloc(bytes.len);
    if (bytes.len) memcpy(held_is_inline(held) ? held->bytes : held->heap, bytes.ptr, bytes.len);
}
