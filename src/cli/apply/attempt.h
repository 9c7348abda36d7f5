/* cli/apply/attempt.h: one try at a rollout, inside an open transaction. No view is filled and no
 * source or sink starts before COMMIT, so a try is quick and rolling it back leaves no trace. */
#pragma once

#include "cli/apply/rollout.h"

typedef struct Attempt {
    Arena *arena;
    Remote *remote;
    const Project *project;
    bool prune;
    State state; /* Before any change. */
    Rollout rollout;
    StringList plan; /* A line for each change that was made. */
    Item *failed;    /* The item whose statement the server refused, if any. */
    Error refusal;   /* And its error, with no place in a file. */
} Attempt;

/* Runs every statement but COMMIT. */
MUST_USE bool attempt_run(Attempt *attempt, Error *err);

/* The rest is shared by attempt.c, widen.c, secrets.c and properties.c. */
MUST_USE bool attempt_step(Attempt *attempt, Step step, Error *err);
MUST_USE bool attempt_steps(Attempt *attempt, Item *item, StepList steps, Error *err);
void attempt_note(Attempt *attempt, const char *verb, const char *text);

/* Runs the item's own steps, or replaces it if it is a view whose `*` has come to mean more. */
MUST_USE bool change_in_place(Attempt *attempt, Item *item, Error *err);

/* For a definition that has a `variable`, these two read it, and so send the only SQL that holds a
 * secret. The second leaves the item's action as it is unless the value differs. */
MUST_USE bool secret_create(Attempt *attempt, const Item *item, Error *err);
MUST_USE bool secret_update(Attempt *attempt, Item *item, Error *err);

MUST_USE bool properties_apply(Attempt *attempt, Error *err);
