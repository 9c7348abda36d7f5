/* arrangements/journal.h: the keys of a SPINE_JOURNAL: a tick, then a place in that tick. */
#pragma once

#include "arrangements/spine.h"

Bytes tick_key(Arena *arena, int64_t tick); /* Sorts before all the keys of that tick. */
Bytes journal_key(Arena *arena, int64_t tick, uint32_t place);
Entry journal_entry(Arena *arena, int64_t tick, uint32_t place, Bytes value);
int64_t journal_tick(const Entry *entry);
uint32_t journal_place(const Entry *entry);

void journal_forget(Spine *spine, int64_t before_tick);

/* The tick of the first entry at or after `from`, or INT64_MAX. */
int64_t journal_first_tick(Spine *spine, int64_t from);
