#include "arrangements/state.h"

static NamedSpine *find(const State *state, uint32_t owner, uint32_t slot) {
    for (size_t i = 0; i < state->spines.len; i++) {
        NamedSpine *named = &state->spines.items[i];
        if (named->owner == owner && named->slot == slot) return named;
    }
    return NULL;
}

Spine *state_spine(State *state, uint32_t owner, uint32_t slot, SpineKind kind) {
    const NamedSpine *named = find(state, owner, slot);
    if (named) return named->spine;
    Spine *spine = spine_new(kind, state->storage->merger);
    list_push(NULL, &state->spines, (NamedSpine){owner, slot, spine});
    return spine;
}

Spine *state_swap(State *state, State *other, uint32_t owner, uint32_t slot) {
    NamedSpine *mine = find(state, owner, slot), *theirs = find(other, owner, slot);
    assert(mine && theirs);
    Spine *taken = theirs->spine;
    theirs->spine = mine->spine;
    return mine->spine = taken;
}

void state_release(State *state) {
    for (size_t i = 0; i < state->spines.len; i++) spine_release(state->spines.items[i].spine);
    list_free(&state->spines);
}
