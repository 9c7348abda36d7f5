/* arrangements/state.h: the named spines of one relation: its rows and its operators' state.
 * A checkpoint stores them by name, and recovery puts them back before the operators ask.
 * Threads: one user at a time. */
#pragma once

#include "arrangements/spine.h"
#include "base/pool.h"

typedef struct NamedSpine {
    uint32_t owner, slot; /* An operator's number, and which of its spines. */
    Spine *spine;
} NamedSpine;

/* What all relations share. A zeroed one keeps everything in memory. */
typedef struct Storage {
    Merger *merger;
    Pool *pool;
    size_t cache_limit; /* For all key tables together; 0 for none. */
    _Atomic size_t cache_bytes;
} Storage;

typedef struct State {
    Storage *storage;
    LIST(NamedSpine) spines;
} State;

/* The spine of that name, made empty if it is new. The state owns it. */
Spine *state_spine(State *state, uint32_t owner, uint32_t slot, SpineKind kind);

/* Exchanges two states' spines of a name that both have. Returns the one that `state` gets. */
Spine *state_swap(State *state, State *other, uint32_t owner, uint32_t slot);
void state_release(State *state);
