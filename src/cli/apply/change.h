/* cli/apply/change.h: the gentlest statements that take one object from what it is to what a file
 * says. Secrets and passwords are not compared here. Everything lives in the arena. */
#pragma once

#include "cli/apply/shape.h"

typedef struct Step {
    const char *sql;
    const Script *script;
    int offset; /* Where in the script an error is reported. */
    int quoted; /* `sql` from here on is the script's text from `offset`; or -1. */
} Step;
typedef LIST(Step) StepList;

typedef enum Action {
    ACTION_NONE,
    ACTION_CREATE,
    ACTION_ALTER,
    ACTION_REPLACE,
    ACTION_REBUILD, /* Drop it and create it again. */
    ACTION_DROP,
} Action;

typedef struct Change {
    Action action;
    const char *note; /* What is altered, or why it is rebuilt; may be NULL. */
    StepList steps;   /* To alter or replace. */
    /* SQL to run before any other object changes, since replacing one may replace this; or NULL. */
    const char *preparation;
} Change;

Change change_between(Arena *arena, const Definition *existing, const Definition *wanted);

StepList steps_to_create(Arena *arena, const Definition *definition);
Step step_to_drop(Arena *arena, const Definition *definition);
Step step_to_rename(Arena *arena, const Definition *definition, const char *name);

/* For a view or function whose definition is the same, but whose inputs are not. */
Change change_to_replace(Arena *arena, const Definition *definition, const char *reason);

/* Adds to a sink's change that it reads `relation`'s name afresh, if that is what it names. */
void change_follow_name(Arena *arena, const Definition *sink, const Definition *relation,
                        Change *change);

bool definition_allows_partial_history(Arena *arena, const Definition *definition);

/* Shared by change.c and change_columns.c. */
typedef struct Comparison {
    Arena *arena;
    const Definition *definition;
    Shape old, wanted;
    Change change;
} Comparison;

/* `action` follows "ALTER kind name". `written` is from `script` at `offset`, and ends it. */
void comparison_alter(Comparison *comparison, const char *action, const char *written,
                      const Script *script, int offset);
bool comparison_rebuild(Comparison *comparison, const char *reason); /* Returns false. */

bool compare_columns(Comparison *comparison); /* False if it must be rebuilt. */
