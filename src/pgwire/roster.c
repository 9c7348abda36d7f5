#include "pgwire/roster.h"

#include "base/log.h"
#include "engine/login.h"

#include <openssl/rand.h>
#include <poll.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define FAIR_STARTUP_NS NS_PER_SECOND
#define DISMISS_GRACE_NS NS_PER_SECOND

enum { STARTING_MAX = 64, OTHER_FILES = 256 };

struct Seat {
    TAILQ_ENTRY(Seat) link;
    Roster *roster;
    int fd;
    CancelKey key;
    int64_t arrived_ns;
    bool admitted, abandoned;
    Session *session;
    Cancel end;
};

struct Roster {
    Mutex mutex;
    Cond left;
    TAILQ_HEAD(, Seat) seats; /* Oldest first. */
    size_t starting, admitted, admitted_max;
};

/* Clients must leave the engine enough file descriptors for its log and its sources. */
static size_t admission_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return SESSIONS_MAX;
    size_t reserved = MIN((size_t)STARTING_MAX + OTHER_FILES, files.rlim_cur * 3 / 4);
    return MIN(files.rlim_cur - reserved, (size_t)SESSIONS_MAX);
}

Roster *roster_new(void) {
    Roster *roster = mem_zalloc(sizeof *roster);
    TAILQ_INIT(&roster->seats);
    roster->admitted_max = admission_limit();
    return roster;
}

void roster_free(Roster *roster) {
    assert(TAILQ_EMPTY(&roster->seats));
    free(roster);
}

bool roster_make_room(Roster *roster) {
    mutex_lock(&roster->mutex);
    bool has_room = roster->starting < STARTING_MAX;
    if (!has_room) {
        Seat *oldest = TAILQ_FIRST(&roster->seats);
        while (oldest->admitted) oldest = TAILQ_NEXT(oldest, link);
        if (clock_monotonic_ns() - oldest->arrived_ns > FAIR_STARTUP_NS)
            shutdown(oldest->fd, SHUT_RDWR);
    }
    mutex_unlock(&roster->mutex);
    return has_room;
}

Seat *roster_add(Roster *roster, int fd) {
    Seat *seat = mem_alloc(sizeof *seat);
    *seat = (Seat){.roster = roster, .fd = fd, .arrived_ns = clock_monotonic_ns()};
    if (RAND_bytes((uint8_t *)&seat->key.secret, sizeof seat->key.secret) != 1)
        log_fatal("could not generate a random cancel key");
    mutex_lock(&roster->mutex);
    seat->key.pid = login_new_pid();
    roster->starting++;
    TAILQ_INSERT_TAIL(&roster->seats, seat, link);
    mutex_unlock(&roster->mutex);
    return seat;
}

static void end_seat(Seat *seat, int how) {
    seat->end.reason = CANCEL_SHUTDOWN;
    if (seat->session) session_interrupt(seat->session, CANCEL_SHUTDOWN);
    shutdown(seat->fd, how);
}

void roster_sweep(Roster *roster) {
    LIST(struct pollfd) sockets = {0};
    mutex_lock(&roster->mutex);
    for (Seat *seat = TAILQ_FIRST(&roster->seats); seat; seat = TAILQ_NEXT(seat, link))
        list_push(NULL, &sockets, {seat->fd, POLLRDHUP});
    poll(sockets.items, sockets.len, 0);
    Seat *seat = TAILQ_FIRST(&roster->seats);
    for (size_t i = 0; i < sockets.len; i++, seat = TAILQ_NEXT(seat, link)) {
        if (seat->abandoned) end_seat(seat, SHUT_RDWR);
        seat->abandoned = sockets.items[i].revents;
    }
    mutex_unlock(&roster->mutex);
    list_free(&sockets);
}

static void end_all(Roster *roster, int how) {
    for (Seat *seat = TAILQ_FIRST(&roster->seats); seat; seat = TAILQ_NEXT(seat, link))
        end_seat(seat, how);
}

void roster_dismiss(Roster *roster) {
    int64_t deadline = clock_monotonic_ns() + DISMISS_GRACE_NS;
    mutex_lock(&roster->mutex);
    end_all(roster, SHUT_RD); /* Each can still say why it is closing. */
    while (!TAILQ_EMPTY(&roster->seats))
        if (!cond_wait_until(&roster->left, &roster->mutex, deadline)) break;
    end_all(roster, SHUT_RDWR); /* These are writing to clients that do not read. */
    while (!TAILQ_EMPTY(&roster->seats)) cond_wait(&roster->left, &roster->mutex);
    mutex_unlock(&roster->mutex);
}

CancelKey seat_key(const Seat *seat) { return seat->key; }

bool seat_admit(Seat *seat, Error *err) {
    Roster *roster = seat->roster;
    mutex_lock(&roster->mutex);
    seat->admitted = roster->admitted < roster->admitted_max;
    roster->admitted += seat->admitted;
    roster->starting -= seat->admitted;
    mutex_unlock(&roster->mutex);
    return seat->admitted ||
           error_set(err, SQLSTATE_TOO_MANY_CONNECTIONS, "sorry, too many clients already");
}

void seat_set_session(Seat *seat, Session *session) {
    mutex_lock(&seat->roster->mutex);
    seat->session = session;
    mutex_unlock(&seat->roster->mutex);
}

void seat_cancel_other(Seat *seat, CancelKey key) {
    Roster *roster = seat->roster;
    mutex_lock(&roster->mutex);
    for (Seat *other = TAILQ_FIRST(&roster->seats); other; other = TAILQ_NEXT(other, link))
        if (other->session && other->key.pid == key.pid && other->key.secret == key.secret)
            session_interrupt(other->session, CANCEL_REQUEST);
    mutex_unlock(&roster->mutex);
}

void seat_end(Seat *seat) {
    mutex_lock(&seat->roster->mutex);
    end_seat(seat, SHUT_RD);
    mutex_unlock(&seat->roster->mutex);
}

bool seat_check(const Seat *seat, Error *err) { return cancel_check(&seat->end, err); }

void seat_leave(Seat *seat) {
    Roster *roster = seat->roster;
    mutex_lock(&roster->mutex);
    TAILQ_REMOVE(&roster->seats, seat, link);
    roster->admitted -= seat->admitted;
    roster->starting -= !seat->admitted;
    cond_wake(&roster->left);
    mutex_unlock(&roster->mutex);
    free(seat);
}
