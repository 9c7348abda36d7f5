/* arrangements/horizon.h: the point before which an arrangement's entries no longer matter. */
#pragma once

#include "values/layout.h"

typedef struct Horizon {
    size_t position; /* Of the value that decides, among the key bytes that an entry starts with. */
    bool descending; /* As that value is encoded. */
    Bytes bound;     /* The key bytes of the least value that still matters; empty for all. */
} Horizon;

static inline Bytes horizon_value(const Horizon *horizon, const uint8_t *entry) {
    for (size_t i = 0; i < horizon->position; i++) entry = key_skip(entry);
    return bytes_of(entry, (size_t)(key_skip(entry) - entry));
}

/* A NULL is never passed. */
static inline bool horizon_has_passed(const Horizon *horizon, Bytes value) {
    if (!horizon->bound.len || key_is_null(value.ptr)) return false;
    int order = bytes_compare(value, horizon->bound);
    return horizon->descending ? order > 0 : order < 0;
}

static inline bool horizon_covers(const Horizon *horizon, const uint8_t *entry) {
    return horizon->bound.len && horizon_has_passed(horizon, horizon_value(horizon, entry));
}

/* Moves a horizon whose bound is kept in `bound`. False if it was already there. */
static inline bool horizon_move(Horizon *horizon, Buf *bound, const Horizon *to) {
    if (bytes_equal(horizon->bound, to->bound)) return false;
    bound->len = 0;
    buf_add(bound, to->bound);
    *horizon = (Horizon){to->position, to->descending, buf_bytes(bound)};
    return true;
}
