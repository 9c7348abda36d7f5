#include "base/pool.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

typedef struct Job {
    struct Job *next;
    void (*task)(void *, size_t);
    void *arg;
    size_t count, started, finished;
    int64_t lent_ns; /* By other threads. */
    int64_t growth;  /* Of the heap, by its tasks: the caller will free that memory. */
} Job;

struct Pool {
    Mutex mutex;
    Cond work, done;
    Job *jobs; /* Those with tasks not yet started. */
    bool closing;
    int thread_count;
    Thread threads[];
};

static _Thread_local int64_t borrowed_ns;

int64_t pool_cpu_ns(void) { return clock_thread_cpu_ns() + borrowed_ns; }

/* Called, and returns, with the mutex held. */
static void run_one_task(Pool *pool, Job *job, bool is_lent) {
    size_t index = job->started++;
    if (job->started == job->count) {
        Job **link = &pool->jobs;
        while (*link && *link != job) link = &(*link)->next;
        *link = job->next;
    }
    mutex_unlock(&pool->mutex);
    int64_t start_ns = is_lent ? pool_cpu_ns() : 0;
    job->task(job->arg, index);
    int64_t lent_ns = is_lent ? pool_cpu_ns() - start_ns : 0;
    mutex_lock(&pool->mutex);
    job->lent_ns += lent_ns;
    job->growth += mem_growth;
    mem_growth = 0;
    if (++job->finished == job->count) cond_wake(&pool->done);
}

static void *work(void *arg) {
    Pool *pool = arg;
    mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->jobs)
            run_one_task(pool, pool->jobs, true);
        else
            cond_wait(&pool->work, &pool->mutex);
    }
    mutex_unlock(&pool->mutex);
    return NULL;
}

Pool *pool_open(int workers, Error *err) {
    Pool *pool = mem_zalloc(sizeof *pool + (size_t)workers * sizeof(Thread));
    for (; pool->thread_count < workers - 1; pool->thread_count++) {
        if (thread_start(&pool->threads[pool->thread_count], "worker", work, pool, err)) continue;
        pool_close(pool);
        return NULL;
    }
    return pool;
}

void pool_close(Pool *pool) {
    if (!pool) return;
    mutex_lock(&pool->mutex);
    pool->closing = true;
    cond_wake(&pool->work);
    mutex_unlock(&pool->mutex);
    for (int i = 0; i < pool->thread_count; i++) thread_join(pool->threads[i]);
    free(pool);
}

int pool_workers(const Pool *pool) { return pool ? pool->thread_count + 1 : 1; }

void pool_run(Pool *pool, size_t count, void (*task)(void *, size_t), void *arg) {
    if (count < 2 || pool_workers(pool) == 1) {
        for (size_t i = 0; i < count; i++) task(arg, i);
        return;
    }
    mutex_lock(&pool->mutex);
    Job job = {.next = pool->jobs, .task = task, .arg = arg, .count = count};
    pool->jobs = &job;
    cond_wake(&pool->work);
    while (job.started < count) run_one_task(pool, &job, false);
    while (job.finished < count) cond_wait(&pool->done, &pool->mutex);
    mem_growth += job.growth;
    mutex_unlock(&pool->mutex);
    borrowed_ns += job.lent_ns;
}
