/* base/thread.h: threads, locks and cancellation. A zeroed Mutex or Cond is ready to use. */
#pragma once

#include "base/budget.h"
#include "base/clock.h"
#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef pthread_t Thread;
typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Cond;

/* The thread has an 8 MB stack and receives no signals. `name` has at most 15 characters. */
MUST_USE bool thread_start(Thread *thread, const char *name, void *(*run)(void *), void *arg,
                           Error *err);
static inline void thread_join(Thread thread) { pthread_join(thread, NULL); }

/* For recursion whose depth the input decides: fails with 54001 before the stack runs out. */
MUST_USE bool stack_check(Error *err);

static inline void mutex_lock(Mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void mutex_unlock(Mutex *mutex) { pthread_mutex_unlock(mutex); }
static inline void cond_wake(Cond *cond) { pthread_cond_broadcast(cond); }
static inline void cond_wait(Cond *cond, Mutex *mutex) { pthread_cond_wait(cond, mutex); }
bool cond_wait_until(Cond *cond, Mutex *mutex, int64_t deadline_ns); /* False once it has passed. */

typedef enum CancelReason { CANCEL_NONE, CANCEL_REQUEST, CANCEL_SHUTDOWN } CancelReason;

/* Lets any thread stop a statement. Long work checks it between batches. */
typedef struct Cancel {
    _Atomic CancelReason reason;
    _Atomic int64_t deadline_ns; /* The statement's time-out; 0 for none. */
    int64_t lock_timeout_ns;     /* Its longest wait for one lock; 0 for no limit. */
    Budget *budget;              /* Its memory. May be NULL. */
} Cancel;

/* False, with `err` set, if the work should stop. Accepts NULL. */
MUST_USE bool cancel_check(const Cancel *cancel, Error *err);

/* Waits on `cond` briefly, then does cancel_check. Call it in a loop around the condition. */
MUST_USE bool cancel_wait(const Cancel *cancel, Cond *cond, Mutex *mutex, Error *err);
