/* engine/core/absorb.h: turns a tick's input into the change of a table, a source or the dead
 * letters. Any number of absorb_change calls are followed by one absorb_finish. */
#pragma once

#include "engine/core/relation.h"
#include "engine/core/tick.h"

/* `arena` and the change must last until the step ends. */
void absorb_change(Relation *relation, const Change *change, int64_t stamp, Arena *arena);
void absorb_finish(Relation *relation, Arena *arena);
