/* base/budget.h: stops a statement, or a view's step, before it takes all the memory.
 * Contract: allocation cannot fail, so work is stopped at its next check, and may pass its limit by
 *           what it allocates between two. A zeroed Budget is ready.
 * Threads:  the threads that share one piece of work may check its budget at once. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

typedef enum Overrun { OVERRUN_NONE, OVERRUN_OWN, OVERRUN_PROCESS } Overrun;

typedef struct Budget {
    bool is_costly_to_stop; /* Then only its own use stops it, never that of others. */
    _Atomic Overrun overrun;
    _Atomic int64_t held; /* What its threads have allocated, less what they have freed. */
    int64_t held_at_look; /* When the whole heap was last measured; 0 if it has not been. */
    int64_t others;       /* The rest of the heap, when it was first measured. */
} Budget;

/* For the whole process, before any thread starts; 0 for no limit. Each piece of work may take one
 * of this many shares. */
enum { BUDGET_SHARES = 3 };
void budget_set_limit(size_t bytes);

void budget_begin(Budget *budget); /* Counts from nothing, on the thread that does the work. */

/* Charges what this thread has allocated since its last check. Once it fails, with 53200, it does
 * so until budget_end. */
MUST_USE bool budget_check(Budget *budget, Error *err);

/* The same, for work that is about to allocate `bytes` more. */
MUST_USE bool budget_check_room(Budget *budget, size_t bytes, Error *err);

void budget_end(Budget *budget); /* After the work has freed its memory. */
