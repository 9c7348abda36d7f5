/* sources/included.h: the columns of INCLUDE, which come from neither the key nor the value.
 * Ownership: a value borrows from the record, or is in the arena that is given. */
#pragma once

#include "sources/records.h"

typedef struct Included Included;
struct Included {
    /* `*is_null` starts false. */
    bool (*fill)(const Included *included, const Record *record, Arena *arena, Datum *out,
                 bool *is_null, Error *err);
    int position;
    bool needs_headers;
    Bytes header;
};

/* `origin` is the column's SOURCE_COLUMN option, which it borrows. */
Included included_column(const char *origin, int position);
