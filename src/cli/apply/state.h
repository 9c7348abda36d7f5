/* cli/apply/state.h: the objects that a server has, as read from freshet_catalog.definitions at one
 * moment. Everything lives in the arena. */
#pragma once

#include "cli/apply/project.h"
#include "cli/apply/remote.h"

typedef struct Existing {
    ObjectId id, parent;
    const char *type;          /* "materialized view" */
    const char *schema, *name; /* As a Definition's. */
    IdList depends_on;
    bool has_history;       /* It is a view whose rows cannot be recomputed. */
    Definition *definition; /* NULL if it is built in, or made with its parent. */
    WrittenList properties;
} Existing;

typedef LIST(Existing) State; /* In order of id. */

MUST_USE bool state_read(Remote *remote, Arena *arena, State *out, Error *err);

/* NULL if there is none. The second finds no function or role. */
const Existing *state_get(const State *state, ObjectId id);
const Existing *state_find(const State *state, const char *schema, const char *name);

/* Itself, or else the object whose statement made it. */
const Existing *state_maker(const State *state, const Existing *existing);

bool existing_uses(const Existing *user, const Existing *used);

static inline const char *written_text(Arena *arena, Written written) {
    return script_copy(arena, written.script, written.statement->range);
}
