#include "arrangements/state.h"

Spine *state_spine(State *state, uint32_t owner, uint32_t slot, SpineKind kind) {
    for (size_t i = 0; i < state->spines.len; i++) {
        const NamedSpine *named = &state->spines.items[i];
        if (named->owner == owner && named->slot == slot) return named->spine;
    }
    Spine *spine = spine_new(kind, state->storage->merger);
    list_push(NULL, &state->spines, (NamedSpine){owner, slot, spine});
    return spine;
}

void state_release(State *state) {
    for (size_t i = 0; i < state->spines.len; i++) spine_release(state->spines.items[i].spine);
    list_free(&state->spines);
}
