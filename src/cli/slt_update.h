/* cli/slt_update.h: `freshet test --update`. Only what a record expects is rewritten; every other
 * byte of the file stays. Give the records in the file's order. */
#pragma once

#include "cli/slt_diff.h"

/* Zero it, and set `original` and the arena of `text`. */
typedef struct SltUpdate {
    const char *original;
    Buf text;
    size_t copied;  /* How much of the original `text` stands for. */
    size_t records; /* How many have changed. */
} SltUpdate;

/* The record's types for a result of `width` columns, which must not be 0. */
const char *slt_types_for(const SltRecord *record, size_t width, Arena *arena);

/* False, with nothing changed, if a row would be a blank line, which ends a record. */
bool slt_update_query(SltUpdate *update, const SltRecord *record, const char *types,
                      const Diff *diff);
void slt_update_count(SltUpdate *update, const SltRecord *record, const char *count);

/* Replaces the file in one step, unless it is no longer `original`. */
MUST_USE bool slt_update_save(SltUpdate *update, const char *path, Error *err);
