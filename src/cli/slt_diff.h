/* cli/slt_diff.h: what would turn a record's expected lines into a query's result. */
#pragma once

#include "cli/slt_result.h"

typedef struct DiffLine {
    char sign;        /* '-' is only expected, '+' only in the result, and ' ' in both. */
    const char *text; /* As the file has it, if it is there. */
} DiffLine;
typedef LIST(DiffLine) Diff;

Diff slt_diff(const SltResult *result, const SltRecord *record, Arena *arena);

/* Long stretches that agree are left out, and so is the end of a long diff. */
void slt_diff_print(const Diff *diff, Buf *out);
