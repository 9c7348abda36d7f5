#include "web/visits.h"

#include <poll.h>
#include <sys/queue.h>
#include <sys/socket.h>

#define SWEEP_NS (500 * NS_PER_MS)
#define DISMISS_GRACE_NS NS_PER_SECOND

struct Visit {
    TAILQ_ENTRY(Visit) link;
    Visits *visits;
    int fd;
    VisitState state;
    int64_t since_ns;
    bool abandoned;
    Cancel cancel;
    Session *session;
    Proof proof;
};

struct Visits {
    Mutex mutex;
    Cond wake, answered;
    TAILQ_HEAD(, Visit) all;
    size_t answering; /* Those that are not VISIT_RECEIVING. */
    int64_t timeout_ns;
    bool dismissed, closing;
    Thread thread;
};

static void interrupt(Visit *visit) {
    visit->cancel.reason = CANCEL_SHUTDOWN;
    if (visit->session) session_interrupt(visit->session, CANCEL_SHUTDOWN);
}

/* A client may close its half and still wait for the answer, so it gets one more sweep. */
static void check_presence(Visit *visit) {
    struct pollfd socket = {visit->fd, POLLRDHUP};
    if (visit->abandoned) interrupt(visit);
    visit->abandoned = poll(&socket, 1, 0) > 0;
}

static void sweep(Visits *visits) {
    int64_t now = clock_monotonic_ns();
    for (Visit *visit = TAILQ_FIRST(&visits->all); visit; visit = TAILQ_NEXT(visit, link)) {
        if (visit->state == VISIT_WORKING)
            check_presence(visit);
        else if (now - visit->since_ns > visits->timeout_ns)
            shutdown(visit->fd, SHUT_RDWR);
    }
}

static void *watch(void *arg) {
    Visits *visits = arg;
    mutex_lock(&visits->mutex);
    while (!visits->closing) {
        int64_t due = TAILQ_EMPTY(&visits->all) ? NO_DEADLINE : clock_monotonic_ns() + SWEEP_NS;
        if (!cond_wait_until(&visits->wake, &visits->mutex, due)) sweep(visits);
    }
    mutex_unlock(&visits->mutex);
    return NULL;
}

Visits *visits_open(int timeout_seconds, Error *err) {
    Visits *visits = mem_zalloc(sizeof *visits);
    TAILQ_INIT(&visits->all);
    visits->timeout_ns = timeout_seconds * NS_PER_SECOND;
    if (thread_start(&visits->thread, "http watch", watch, visits, err)) return visits;
    free(visits);
    return NULL;
}

void visits_dismiss(Visits *visits) {
    int64_t deadline = clock_monotonic_ns() + DISMISS_GRACE_NS;
    mutex_lock(&visits->mutex);
    visits->dismissed = true;
    for (Visit *visit = TAILQ_FIRST(&visits->all); visit; visit = TAILQ_NEXT(visit, link))
        interrupt(visit);
    while (visits->answering)
        if (!cond_wait_until(&visits->answered, &visits->mutex, deadline)) break;
    mutex_unlock(&visits->mutex);
}

void visits_close(Visits *visits) {
    if (!visits) return;
    mutex_lock(&visits->mutex);
    assert(TAILQ_EMPTY(&visits->all));
    visits->closing = true;
    cond_wake(&visits->wake);
    mutex_unlock(&visits->mutex);
    thread_join(visits->thread);
    free(visits);
}

Visit *visit_begin(Visits *visits, int fd) {
    Visit *visit = mem_alloc(sizeof *visit);
    *visit = (Visit){.visits = visits, .fd = fd, .since_ns = clock_monotonic_ns()};
    mutex_lock(&visits->mutex);
    if (visits->dismissed) interrupt(visit);
    if (TAILQ_EMPTY(&visits->all)) cond_wake(&visits->wake);
    TAILQ_INSERT_TAIL(&visits->all, visit, link);
    mutex_unlock(&visits->mutex);
    return visit;
}

void visit_end(Visit *visit) {
    Visits *visits = visit->visits;
    visit_enter(visit, VISIT_RECEIVING);
    mutex_lock(&visits->mutex);
    TAILQ_REMOVE(&visits->all, visit, link);
    mutex_unlock(&visits->mutex);
    free(visit);
}

void visit_enter(Visit *visit, VisitState state) {
    Visits *visits = visit->visits;
    mutex_lock(&visits->mutex);
    visits->answering -= visit->state != VISIT_RECEIVING;
    visits->answering += state != VISIT_RECEIVING;
    visit->state = state;
    visit->since_ns = clock_monotonic_ns();
    if (!visits->answering) cond_wake(&visits->answered);
    mutex_unlock(&visits->mutex);
}

const Cancel *visit_cancel(const Visit *visit) { return &visit->cancel; }

void visit_set_session(Visit *visit, Session *session) {
    mutex_lock(&visit->visits->mutex);
    visit->session = session;
    if (visit->cancel.reason) interrupt(visit);
    mutex_unlock(&visit->visits->mutex);
}

int visit_socket(const Visit *visit) { return visit->fd; }

Proof *visit_proof(Visit *visit) { return &visit->proof; }
