#include "engine/core/progress.h"

#include "base/buf.h"

#include <inttypes.h>

#define INTERVAL_NS (2 * NS_PER_SECOND)

typedef enum Phase { PHASE_FILLING, PHASE_CATCHING_UP, PHASE_STORING } Phase;

struct Progress {
    TxnReporter reporter;
    int64_t start_ns;
    ScanGauge gauge;
    Thread thread;
    bool started;

    Mutex mutex; /* For the rest. */
    Cond wake;
    bool stopping;
    Phase phase;
    Buf subject;
    size_t number, count;
};

static void describe_filling(const Progress *progress, Buf *line) {
    uint64_t rows = progress->gauge.rows, done = progress->gauge.done,
             total = progress->gauge.total;
    if (progress->count > 1) buf_printf(line, " (%zu of %zu)", progress->number, progress->count);
    if (total)
        buf_printf(line, ": read %" PRIu64 "%% of its input, %" PRIu64 " row%s",
                   MIN(done, total) * 100 / total, rows, rows == 1 ? "" : "s");
}

static void describe(Progress *progress, Buf *line) {
    static const char *const verbs[] = {[PHASE_FILLING] = "filling",
                                        [PHASE_CATCHING_UP] = "applying newer changes to",
                                        [PHASE_STORING] = "storing"};
    buf_printf(line, "%s %s", verbs[progress->phase], buf_cstr(&progress->subject));
    if (progress->phase == PHASE_FILLING)
        describe_filling(progress, line);
    else if (progress->count > 1)
        buf_printf(line, " and %zu more", progress->count - 1);
    buf_printf(line, " (%d s)", (int)((clock_monotonic_ns() - progress->start_ns) / NS_PER_SECOND));
}

/* False once it should stop. */
static bool wait_for_line(Progress *progress, Buf *line) {
    int64_t due = clock_monotonic_ns() + INTERVAL_NS;
    mutex_lock(&progress->mutex);
    while (!progress->stopping && cond_wait_until(&progress->wake, &progress->mutex, due)) {
    }
    bool goes_on = !progress->stopping;
    if (goes_on) describe(progress, line);
    mutex_unlock(&progress->mutex);
    return goes_on;
}

static void *report(void *arg) {
    Progress *progress = arg;
    Buf line = {0};
    for (; wait_for_line(progress, &line); line.len = 0)
        progress->reporter.notice(progress->reporter.context, buf_cstr(&line));
    buf_free(&line);
    return NULL;
}

Progress *progress_start(TxnReporter reporter) {
    if (!reporter.notice) return NULL;
    Progress *progress = mem_zalloc(sizeof *progress);
    progress->reporter = reporter;
    progress->start_ns = clock_monotonic_ns();
    return progress;
}

void progress_stop(Progress *progress) {
    if (!progress) return;
    mutex_lock(&progress->mutex);
    progress->stopping = true;
    cond_wake(&progress->wake);
    mutex_unlock(&progress->mutex);
    if (progress->started) thread_join(progress->thread);
    buf_free(&progress->subject);
    free(progress);
}

ScanGauge *progress_filling(Progress *progress, const Object *object, size_t number, size_t count) {
    if (!progress) return NULL;
    mutex_lock(&progress->mutex);
    progress->gauge.rows = progress->gauge.done = progress->gauge.total = 0;
    progress->subject.len = 0;
    buf_printf(&progress->subject, "%s \"%s\"", object_kind_name(object->kind), object->name);
    progress->number = number;
    progress->count = count;
    mutex_unlock(&progress->mutex);
    Error ignored; /* The commit can do without. */
    if (!progress->started)
        progress->started = thread_start(&progress->thread, "progress", report, progress, &ignored);
    return &progress->gauge;
}

static void set_phase(Progress *progress, Phase phase) {
    if (!progress) return;
    mutex_lock(&progress->mutex);
    progress->phase = phase;
    mutex_unlock(&progress->mutex);
}

void progress_catching_up(Progress *progress) { set_phase(progress, PHASE_CATCHING_UP); }
void progress_storing(Progress *progress) { set_phase(progress, PHASE_STORING); }
