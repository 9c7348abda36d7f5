/* dataflow/spellings.h: counts the ways in which a group's rows spell its key (2.5 and 2.50), so
 * that the group can show the least one that is live. Zeroed is empty. */
#pragma once

#include "dataflow/held.h"

typedef struct Spelling {
    Held bytes;
    int64_t count;
} Spelling;

typedef struct Spellings {
    Spelling *items;
    size_t len;
} Spellings;

void spellings_add(Spellings *spellings, Bytes bytes, int64_t count);
Bytes spellings_least(const Spellings *spellings);
void spellings_save(const Spellings *spellings, Buf *out);
void spellings_load(Spellings *spellings, Reader *in);
void spellings_release(Spellings *spellings);
