/* The C11 thread functions that librdkafka calls, on top of POSIX's. glibc's own reach their POSIX
 * twins by inner names, which ThreadSanitizer cannot intercept: it would miss the locks, and crash
 * in a thread that it never saw start. In glibc both kinds have the same layout. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

static int status_of(int code) {
    return !code ? thrd_success : code == ETIMEDOUT ? thrd_timedout : thrd_error;
}

typedef struct Start {
    thrd_start_t run;
    void *arg;
} Start;

static void *run_thread(void *arg) {
    Start start = *(Start *)arg;
    free(arg);
    return (void *)(intptr_t)start.run(start.arg);
}

int thrd_create(thrd_t *thread, thrd_start_t run, void *arg) {
    Start *start = malloc(sizeof *start);
    if (!start) return thrd_nomem;
    *start = (Start){run, arg};
    int code = pthread_create(thread, NULL, run_thread, start);
    if (code) free(start);
    return status_of(code);
}

int thrd_join(thrd_t thread, int *result) {
    void *value = NULL;
    int code = pthread_join(thread, &value);
    if (result) *result = (int)(intptr_t)value;
    return status_of(code);
}

int thrd_detach(thrd_t thread) { return status_of(pthread_detach(thread)); }

void call_once(once_flag *flag, void (*run)(void)) { pthread_once((pthread_once_t *)flag, run); }

int mtx_init(mtx_t *mutex, int type) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (type & mtx_recursive) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    int code = pthread_mutex_init((pthread_mutex_t *)mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return status_of(code);
}

int mtx_lock(mtx_t *mutex) { return status_of(pthread_mutex_lock((pthread_mutex_t *)mutex)); }

int mtx_unlock(mtx_t *mutex) { return status_of(pthread_mutex_unlock((pthread_mutex_t *)mutex)); }

void mtx_destroy(mtx_t *mutex) { pthread_mutex_destroy((pthread_mutex_t *)mutex); }

int cnd_init(cnd_t *cond) { return status_of(pthread_cond_init((pthread_cond_t *)cond, NULL)); }

int cnd_signal(cnd_t *cond) { return status_of(pthread_cond_signal((pthread_cond_t *)cond)); }

int cnd_broadcast(cnd_t *cond) { return status_of(pthread_cond_broadcast((pthread_cond_t *)cond)); }

int cnd_wait(cnd_t *cond, mtx_t *mutex) {
    return status_of(pthread_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *until) {
    return status_of(
        pthread_cond_timedwait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, until));
}

void cnd_destroy(cnd_t *cond) { pthread_cond_destroy((pthread_cond_t *)cond); }
