/* engine/core/marks.h: a few durable bytes per object: a source's position, a sequence's value.
 * Contract: what is set goes into the next tick's record. A zeroed Marks is empty.
 * Threads:  any. */
#pragma once

#include "base/thread.h"
#include "engine/txn.h"

typedef struct Mark {
    ObjectId id;
    Bytes value;
} Mark;

typedef LIST(Mark) MarkList;

typedef struct MarkSlot MarkSlot;

typedef struct Marks {
    Mutex mutex;
    LIST(MarkSlot) slots;
    bool any_changed;
} Marks;

void marks_set(Marks *marks, Mark mark);
Bytes marks_get(Marks *marks, ObjectId id, Arena *arena); /* Empty if it was never set. */
bool marks_update(Marks *marks, ObjectId id, MarkUpdate *update, void *context);

/* These add to a heap list, and copy the values into `arena`. */
void marks_take_changed(Marks *marks, Arena *arena, MarkList *out);
void marks_copy_all(Marks *marks, Arena *arena, MarkList *out);

/* Forgets the objects that `after` lacks: those of `before` or, if that is NULL, any at all. */
void marks_forget_dropped(Marks *marks, const Catalog *before, const Catalog *after);

void marks_release(Marks *marks);
