#include "arrangements/merger.h"

#include "arrangements/run.h"
#include "base/thread.h"

/* Two, so that one long merge does not leave the shorter ones piling up. */
enum { MERGE_THREADS = 2 };

#define IN_MEMORY_MIN (2 * MB)
#define IN_MEMORY_MAX (32 * MB)

typedef struct Job {
    size_t bytes;
    MergeTask *task;
    void *arg;
} Job;

struct Merger {
    Store *store;
    size_t memory_limit;
    Mutex mutex;
    Cond work;
    LIST(Job) jobs;
    _Atomic bool stop;
    Thread threads[MERGE_THREADS];
    int thread_count;
};

static Job take_smallest(Merger *merger) {
    Job *jobs = merger->jobs.items, *best = jobs;
    for (size_t i = 1; i < merger->jobs.len; i++)
        if (jobs[i].bytes < best->bytes) best = &jobs[i];
    Job job = *best;
    *best = jobs[--merger->jobs.len];
    return job;
}

static void *work(void *arg) {
    Merger *merger = arg;
    mutex_lock(&merger->mutex);
    while (merger->jobs.len || !merger->stop) {
        if (!merger->jobs.len) {
            cond_wait(&merger->work, &merger->mutex);
            continue;
        }
        Job job = take_smallest(merger);
        mutex_unlock(&merger->mutex);
        job.task(job.arg, &merger->stop);
        mutex_lock(&merger->mutex);
    }
    mutex_unlock(&merger->mutex);
    return NULL;
}

Merger *merger_open(Store *store, size_t memory_limit, Error *err) {
    Merger *merger = mem_zalloc(sizeof *merger);
    merger->store = store;
    merger->memory_limit = memory_limit;
    for (; merger->thread_count < MERGE_THREADS; merger->thread_count++) {
        if (thread_start(&merger->threads[merger->thread_count], "merge", work, merger, err))
            continue;
        merger_close(merger);
        return NULL;
    }
    return merger;
}

void merger_close(Merger *merger) {
    if (!merger) return;
    mutex_lock(&merger->mutex);
    merger->stop = true;
    cond_wake(&merger->work);
    mutex_unlock(&merger->mutex);
    for (int i = 0; i < merger->thread_count; i++) thread_join(merger->threads[i]);
    list_free(&merger->jobs);
    free(merger);
}

Store *merger_store(const Merger *merger) { return merger ? merger->store : NULL; }

bool merger_is_short_of_memory(const Merger *merger) {
    return merger && run_memory_bytes() > merger->memory_limit;
}

size_t merger_largest_in_memory(const Merger *merger) {
    return merger ? MIN(MAX(merger->memory_limit / 16, IN_MEMORY_MIN), IN_MEMORY_MAX) : SIZE_MAX;
}

void merger_submit(Merger *merger, size_t bytes, MergeTask *task, void *arg) {
    mutex_lock(&merger->mutex);
    list_push(NULL, &merger->jobs, (Job){bytes, task, arg});
    cond_wake(&merger->work);
    mutex_unlock(&merger->mutex);
}
