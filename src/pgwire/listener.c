#include "pgwire/listener.h"

#include "base/log.h"
#include "pgwire/client.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CROWDED_RETRY_MS = 5, FAILED_RETRY_MS = 1000, SWEEP_MS = 1000 };

typedef struct Visit Visit;

struct Listener {
    int fd;
    int wake_fd; /* Signalled to stop, and when a visit finishes. */
    Service service;
    Roster *roster;
    Thread thread;
    atomic_bool stopping;
    int64_t next_sweep_ns;
    _Atomic(Visit *) finished; /* A stack of threads to join. */
    size_t visits;             /* Not yet joined. */
};

struct Visit {
    Listener *listener;
    Seat *seat;
    int fd;
    Thread thread;
    Visit *next;
};

static void *run_visit(void *arg) {
    Visit *visit = arg;
    Listener *listener = visit->listener;
    client_serve(&listener->service, visit->seat, visit->fd);
    visit->next = listener->finished;
    while (!atomic_compare_exchange_weak(&listener->finished, &visit->next, visit)) continue;
    eventfd_write(listener->wake_fd, 1);
    return NULL;
}

static void join_finished(Listener *listener) {
    for (Visit *visit = atomic_exchange(&listener->finished, NULL), *next; visit; visit = next) {
        thread_join(visit->thread);
        next = visit->next;
        free(visit);
        listener->visits--;
    }
}

static bool accept_client(Listener *listener, Error *err) {
    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EAGAIN || errno == ECONNABORTED || errno == EINTR ||
               error_errno(err, "could not accept a connection");
    Visit *visit = mem_alloc(sizeof *visit);
    *visit = (Visit){listener, roster_add(listener->roster, fd), fd};
    if (thread_start(&visit->thread, "client", run_visit, visit, err)) {
        listener->visits++;
        return true;
    }
    seat_leave(visit->seat);
    close(fd);
    free(visit);
    return false;
}

/* Waits for a wake-up, and for a client too if `for_client`. True if a client is there. */
static bool wait_for_event(Listener *listener, bool for_client, int timeout_ms) {
    struct pollfd wanted[] = {{listener->wake_fd, POLLIN}, {listener->fd, POLLIN}};
    eventfd_t count;
    poll(wanted, for_client ? 2 : 1, timeout_ms);
    if (wanted[0].revents) eventfd_read(listener->wake_fd, &count);
    join_finished(listener);
    return wanted[1].revents;
}

static void sweep_if_due(Listener *listener) {
    int64_t now = clock_monotonic_ns();
    if (now < listener->next_sweep_ns) return;
    listener->next_sweep_ns = now + SWEEP_MS * NS_PER_MS;
    roster_sweep(listener->roster);
}

static void *run_listener(void *arg) {
    Listener *listener = arg;
    Error err;
    while (!listener->stopping) {
        sweep_if_due(listener);
        if (!wait_for_event(listener, true, listener->visits ? SWEEP_MS : -1)) continue;
        if (!roster_make_room(listener->roster)) {
            wait_for_event(listener, false, CROWDED_RETRY_MS);
        } else if (!accept_client(listener, &err)) {
            log_event(LOG_LEVEL_WARNING, LOG_FIELDS("accept_failed", .error = &err), "%s",
                      err.message);
            wait_for_event(listener, false, FAILED_RETRY_MS);
        }
    }
    roster_dismiss(listener->roster);
    while (listener->visits) wait_for_event(listener, false, -1);
    return NULL;
}

static void listener_free(Listener *listener) {
    if (listener->wake_fd >= 0) close(listener->wake_fd);
    roster_free(listener->roster);
    free(listener);
}

Listener *listener_start(Service service, Error *err) {
    Listener *listener = mem_alloc(sizeof *listener);
    *listener = (Listener){.fd = service.socket->fd, .service = service, .roster = roster_new()};
    listener->wake_fd = eventfd(0, EFD_CLOEXEC);
    if ((listener->wake_fd >= 0 || error_errno(err, "could not create an event descriptor")) &&
        thread_start(&listener->thread, "listener", run_listener, listener, err))
        return listener;
    listener_free(listener);
    return NULL;
}

void listener_stop(Listener *listener) {
    if (!listener) return;
    listener->stopping = true;
    eventfd_write(listener->wake_fd, 1);
    thread_join(listener->thread);
    listener_free(listener);
}
