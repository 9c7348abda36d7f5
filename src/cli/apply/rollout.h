/* cli/apply/rollout.h: what must be done to each object, and in what order, to make a server match
 * a project. It sends nothing. Everything lives in the arena. */
#pragma once

#include "cli/apply/change.h"
#include "cli/apply/state.h"

typedef struct Item {
    Definition *definition;   /* The files', or else the server's. */
    const Existing *existing; /* NULL if it is new. */
    bool in_files;
    Change change;
    /* It is rebuilt by renaming it out of the way and dropping it last, so that its users can be
     * replaced, and keep their own users, sinks and subscribers. */
    bool steps_aside;
    bool may_lose_history; /* Its definition says so. */
    bool has_grown;        /* The statements run so far have given it more columns. */
} Item;
typedef LIST(Item *) ItemList;

typedef enum Remedy {
    REMEDY_REPLACE_INPUTS, /* Replace it, and the views between it and what changes. */
    REMEDY_REBUILD,        /* A view steps aside; anything else is dropped first. */
    REMEDY_DROP_FIRST,     /* With all that uses it. */
    REMEDY_DROP_USERS_FIRST,
} Remedy;

/* Only the server knows which changes break what. A lesson is one of its refusals. */
typedef struct Lesson {
    ObjectId id;
    Remedy remedy;
    const char *reason;
} Lesson;

typedef struct Lessons {
    LIST(Lesson) learned;
    bool prune_first; /* Something new needs the name of something pruned. */
} Lessons;

typedef struct Rollout {
    ItemList first_drops; /* Each before what it uses. */
    ItemList definitions; /* Those of the files, and others that change, each after its inputs. */
    ItemList last_drops;
    ItemList strays; /* What --prune would drop, if it was not given. */
    Item **items;    /* For each object of the state; NULL for one with no definition. */
} Rollout;

MUST_USE bool rollout_make(Arena *arena, const Project *project, const State *state, bool prune,
                           const Lessons *lessons, Rollout *out, Error *err);

/* The item of the object, or of the one whose statement made it; NULL for one that is built in. */
Item *rollout_item(const Rollout *rollout, const State *state, const Existing *existing);

/* What would be lost by dropping the object, as a phrase; NULL if nothing would. */
const char *item_loss(const Item *item);

/* Has an existing view or function replaced, unless it is to be already, or is to go. */
void item_replace(Arena *arena, Item *item, const char *reason);

bool item_blame(const Item *item, Error *err); /* As script_blame, at its statement. */
