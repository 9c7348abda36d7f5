/* engine/core/punctual.h: a table's watermark. Its rows are judged in the tick, by the tick's stamp
 * and the watermark before it, so that recovery judges them alike. */
#pragma once

#include "engine/core/relation.h"

static inline bool is_table_with_watermark(const Relation *relation) {
    return relation->floor_count && relation->object->kind == OBJECT_TABLE;
}

/* In place of absorb_change: adds the rows that are on time to the table's change and raises its
 * watermark. True if there were others, which it has added to the change of `dead_letters`. */
bool punctual_absorb(Relation *table, RunList *rows, Relation *dead_letters, int64_t stamp);
