#include "scheduler.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum { TASKS_MAX = 256 };

typedef struct Task {
    pthread_t thread;
    sem_t turn;
    void *(*run)(void *);
    void *arg;
    bool is_alive;
    const void *awaits; /* A mutex, a condition or a task; NULL if it can run. */
    int64_t deadline_ns, cpu_ns;
} Task;

static Task tasks[TASKS_MAX];
static size_t task_count;
static Task *running;
static int64_t reading_ns, stuck_at_ns;
static int64_t cpu_reading_ns; /* A high one makes backfills and replays seem slow. */
static int preemption_odds;

static bool can_run(const Task *task) {
    return task->is_alive && (!task->awaits || task->deadline_ns <= world->monotonic_ns);
}

static _Noreturn void report_hang(void) {
    char names[512] = "", name[16];
    for (size_t i = 0, len = 0; i < task_count && len < sizeof names - sizeof name; i++)
        if (tasks[i].is_alive && !pthread_getname_np(tasks[i].thread, name, sizeof name))
            len += (size_t)snprintf(names + len, sizeof names - len, " %s", name);
    violation("a hang, with these threads:%s", names);
}

static Task *choose(void) {
    while (world->monotonic_ns < stuck_at_ns) {
        Task *ready[TASKS_MAX];
        int count = 0;
        int64_t soonest = stuck_at_ns;
        for (Task *task = tasks; task < tasks + task_count; task++) {
            if (can_run(task)) ready[count++] = task;
            if (task->is_alive && task->awaits) soonest = MIN(soonest, task->deadline_ns);
        }
        if (count) return ready[roll(count)];
        world->monotonic_ns = soonest;
    }
    report_hang();
}

static void wait_for_turn(Task *task) {
    while (sem_wait(&task->turn)) {
    }
}

void scheduler_yield(void) {
    Task *self = running;
    int code = errno;
    bool comes_back = self->is_alive;
    Task *next = running = choose();
    if (next == self) return;
    sem_post(&next->turn);
    if (comes_back) wait_for_turn(self);
    errno = code;
}

/* False if the deadline came first. */
static bool await(const void *event, int64_t deadline_ns) {
    running->awaits = event;
    running->deadline_ns = deadline_ns;
    scheduler_yield();
    bool has_happened = !running->awaits;
    running->awaits = NULL;
    return has_happened;
}

static void announce(const void *event) {
    for (size_t i = 0; i < task_count; i++)
        if (tasks[i].awaits == event) tasks[i].awaits = NULL;
}

void scheduler_sleep(int64_t ns) { await(&running->deadline_ns, world->monotonic_ns + ns); }

void scheduler_expect_progress(int64_t within_ns) { stuck_at_ns = world->monotonic_ns + within_ns; }

static Task *add_task(void *(*run)(void *), void *arg) {
    assert(task_count < TASKS_MAX);
    Task *task = &tasks[task_count++];
    *task = (Task){pthread_self(), .run = run, .arg = arg, .is_alive = true};
    sem_init(&task->turn, 0, 0);
    return task;
}

void scheduler_start(void) {
    running = add_task(NULL, NULL);
    stuck_at_ns = NO_DEADLINE;
    reading_ns = one_in(2) ? 1000 : 100000;
    cpu_reading_ns = one_in(2) ? 1000 : 30 * NS_PER_MS;
    preemption_odds = one_in(3) ? 8 : 100;
}

static void *run_task(void *arg) {
    Task *task = arg;
    wait_for_turn(task);
    void *result = task->run(task->arg);
    task->is_alive = false;
    announce(task);
    scheduler_yield();
    return result;
}

WRAP(pthread_create);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg) {
    Task *task = add_task(run, arg);
    int code = __real_pthread_create(&task->thread, attributes, run_task, task);
    assert(!code);
    *thread = task->thread;
    return 0;
}

/* The newest task of that thread, because the ids of those that have ended are used again. */
WRAP(pthread_join);
int __wrap_pthread_join(pthread_t thread, void **result) {
    Task *task = &tasks[task_count - 1];
    while (!pthread_equal(task->thread, thread)) task--;
    while (task->is_alive) await(task, NO_DEADLINE);
    return __real_pthread_join(thread, result);
}

WRAP(pthread_mutex_lock);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    if (one_in(preemption_odds)) scheduler_yield();
    while (pthread_mutex_trylock(mutex)) await(mutex, NO_DEADLINE);
    return 0;
}

WRAP(pthread_mutex_unlock);
int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex) {
    announce(mutex);
    return __real_pthread_mutex_unlock(mutex);
}

static int wait_on(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_ns) {
    __wrap_pthread_mutex_unlock(mutex);
    bool was_woken = await(cond, deadline_ns);
    __wrap_pthread_mutex_lock(mutex);
    return was_woken ? 0 : ETIMEDOUT;
}

WRAP(pthread_cond_wait);
int __wrap_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
    return wait_on(cond, mutex, NO_DEADLINE);
}

WRAP(pthread_cond_clockwait);
int __wrap_pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                                  const struct timespec *until) {
    assert(clock == CLOCK_MONOTONIC);
    return wait_on(cond, mutex, until->tv_sec * NS_PER_SECOND + until->tv_nsec);
}

WRAP(pthread_cond_broadcast);
int __wrap_pthread_cond_broadcast(pthread_cond_t *cond) {
    announce(cond);
    return 0;
}

WRAP(pthread_cond_signal);
int __wrap_pthread_cond_signal(pthread_cond_t *cond) { return __wrap_pthread_cond_broadcast(cond); }

WRAP(clock_gettime);
int __wrap_clock_gettime(clockid_t clock, struct timespec *out) {
    int64_t ns = world->monotonic_ns += reading_ns;
    if (clock == CLOCK_REALTIME) ns += world->wall_offset_ns;
    if (clock == CLOCK_THREAD_CPUTIME_ID) ns = running->cpu_ns += cpu_reading_ns;
    *out = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}
