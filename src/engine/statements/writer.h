/* engine/statements/writer.h: one statement's changes to one locked table. It enforces NOT NULL and
 * CHECK, counts the rows, and keeps those that RETURNING needs.
 * Ownership: a Writer lasts as long as its command, and keeps no pointer into a batch. */
#pragma once

#include "engine/command.h"

typedef struct OnConflictState OnConflictState;

typedef struct Writer {
    Command *command;
    WritePlan plan;
    Arena scratch; /* For the batch in hand. */
    uint64_t count;
    BatchList written;          /* The given rows of `plan.returning`. */
    OnConflictState *conflicts; /* For ON CONFLICT. */
} Writer;

Writer *writer_new(Command *command, const WritePlan *plan);

/* Each takes rows as WritePlan.rows emits them for its kind of statement. */
typedef bool WriteRows(Writer *writer, const Batch *rows, Error *err);
MUST_USE WriteRows writer_insert, writer_update, writer_delete;
MUST_USE WriteRows writer_insert_on_conflict;

/* Resets `scratch` and calls `write` for each batch of a one-off plan. */
MUST_USE bool writer_run(Writer *writer, const Plan *plan, const BatchList *given, WriteRows *write,
                         Error *err);

/* Enforces NOT NULL and CHECK alone. */
MUST_USE bool writer_check(Writer *writer, const Batch *rows, Error *err);

/* The result is in `scratch`. The first row's fault becomes the error. */
MUST_USE bool writer_evaluate(Writer *writer, const Expr *expr, const Batch *rows, Vec *out,
                              Error *err);

/* Checks the unique keys, and gives the command its count and any RETURNING rows. */
MUST_USE bool writer_finish(Writer *writer, Error *err);
