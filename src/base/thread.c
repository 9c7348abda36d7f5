#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#define STACK_SIZE (8 * MB)
#define CANCEL_POLL_NS (50 * NS_PER_MS)

bool thread_start(Thread *thread, const char *name, void *(*run)(void *), void *arg, Error *err) {
    pthread_attr_t attributes;
    sigset_t all, previous;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int code = pthread_create(thread, &attributes, run, arg);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (code) {
        errno = code;
        return error_errno(err, "could not start thread \"%s\"", name);
    }
    pthread_setname_np(*thread, name);
    return true;
}

/* Checked recursion gets a quarter of the stack, which leaves room for the unchecked walks over
 * whatever it built. */
static uintptr_t stack_limit(void) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes)) return 1;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)low + size - MIN(size, STACK_SIZE) / 4;
}

bool stack_check(Error *err) {
    static _Thread_local uintptr_t limit;
    if (!limit) limit = stack_limit();
    if ((uintptr_t)__builtin_frame_address(0) > limit) return true;
    error_set(err, SQLSTATE_STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
    error_hint(err, "The statement or value is nested too deeply.");
    return false;
}

bool cond_wait_until(Cond *cond, Mutex *mutex, int64_t deadline_ns) {
    if (deadline_ns == NO_DEADLINE) return !pthread_cond_wait(cond, mutex);
    struct timespec until = {deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
    return !pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until);
}

bool cancel_check(const Cancel *cancel, Error *err) {
    if (!cancel) return true;
    CancelReason reason = cancel->reason;
    if (reason == CANCEL_REQUEST)
        return error_set(err, SQLSTATE_QUERY_CANCELED, "canceling statement due to user request");
    if (reason == CANCEL_SHUTDOWN)
        return error_set(err, SQLSTATE_ADMIN_SHUTDOWN,
                         "terminating connection due to administrator command");
    if (cancel->deadline_ns && clock_monotonic_ns() >= cancel->deadline_ns)
        return error_set(err, SQLSTATE_QUERY_CANCELED,
                         "canceling statement due to statement timeout");
    return !cancel->budget || budget_check(cancel->budget, err);
}

bool cancel_wait(const Cancel *cancel, Cond *cond, Mutex *mutex, Error *err) {
    cond_wait_until(cond, mutex, clock_monotonic_ns() + CANCEL_POLL_NS);
    return cancel_check(cancel, err);
}
