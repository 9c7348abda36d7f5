/* A thread's count of bytes is cheap, but too high when other threads free what it allocated, as
 * merges do. Measuring the heap is exact but slow, and cannot say who is to blame. So the count
 * says when to measure, and work is stopped only if both agree. */
#include "base/budget.h"

#include "base/memory.h"
#include "base/thread.h"

#define SMALLEST_CHARGE ((int64_t)(256 * KB))

enum { LOOKS_PER_LIMIT = 256 };

static int64_t limit;
static Mutex looking;

void budget_set_limit(size_t bytes) { limit = (int64_t)bytes; }

void budget_begin(Budget *budget) {
    mem_growth = 0;
    atomic_store_explicit(&budget->held, 0, memory_order_relaxed);
    budget->held_at_look = 0;
}

static Overrun judge(const Budget *budget, int64_t held, int64_t heap) {
    int64_t share = limit / BUDGET_SHARES;
    if (held > share && (heap - budget->others > share || heap > limit)) return OVERRUN_OWN;
    return heap > limit && !budget->is_costly_to_stop ? OVERRUN_PROCESS : OVERRUN_NONE;
}

static void look(Budget *budget, int64_t planned) {
    mutex_lock(&looking);
    int64_t held = budget->held;
    if (!budget->overrun && held + planned >= budget->held_at_look + limit / LOOKS_PER_LIMIT) {
        int64_t heap = (int64_t)mem_in_use();
        if (!budget->held_at_look) budget->others = heap - held;
        budget->held_at_look = MAX(held, 1);
        budget->overrun = judge(budget, held + planned, heap + planned);
    }
    mutex_unlock(&looking);
}

static bool refuse(Overrun overrun, Error *err) {
    if (overrun == OVERRUN_OWN)
        error_fill(err, SQLSTATE_OUT_OF_MEMORY, "out of memory: the query needs more than %zu MB",
                   (size_t)limit / BUDGET_SHARES / MB);
    else
        error_fill(err, SQLSTATE_OUT_OF_MEMORY, "out of memory: the server has used its %zu MB",
                   (size_t)limit / MB);
    error_hint(err, "Check for a missing condition, or start the server with a higher "
                    "--memory-limit.");
    return false;
}

bool budget_check_room(Budget *budget, size_t bytes, Error *err) {
    if (UNLIKELY(llabs(mem_growth) + (int64_t)bytes >= SMALLEST_CHARGE) && limit) {
        budget->held += mem_growth;
        mem_growth = 0;
        look(budget, (int64_t)bytes);
    }
    Overrun overrun = budget->overrun;
    return !overrun || refuse(overrun, err);
}

bool budget_check(Budget *budget, Error *err) { return budget_check_room(budget, 0, err); }

void budget_end(Budget *budget) {
    if (!budget->overrun) return;
    budget->overrun = OVERRUN_NONE;
    mem_trim();
}
