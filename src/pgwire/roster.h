/* pgwire/roster.h: who is connected. It enforces the limits on connections, and lets one thread
 * cancel or end another's.
 * Threads: any thread may call anything. A seat is its connection's until seat_leave. */
#pragma once

#include "engine/session.h"

typedef struct Roster Roster;
typedef struct Seat Seat;

typedef struct CancelKey {
    int32_t pid;
    uint32_t secret;
} CancelKey;

Roster *roster_new(void);
void roster_free(Roster *roster); /* Every seat must have been left. */

/* False while too many connections are starting up. It then ends the oldest of them, if that has
 * had a fair time, so that silent clients cannot keep others out. */
bool roster_make_room(Roster *roster);

/* Seats a connection that is starting up. */
Seat *roster_add(Roster *roster, int fd);

/* Ends the sessions whose clients had already gone at the previous call. A session that is reading
 * or writing notices by itself; this is for one that is computing or waiting. */
void roster_sweep(Roster *roster);

/* Ends every connection, and returns when all have left. */
void roster_dismiss(Roster *roster);

CancelKey seat_key(const Seat *seat);

/* Counts the connection as started. Fails if there are too many. */
MUST_USE bool seat_admit(Seat *seat, Error *err);

/* What a cancel request interrupts. Set it to NULL before closing the session. */
void seat_set_session(Seat *seat, Session *session);

/* Cancels the statement of the connection that has this key, if one has. */
void seat_cancel_other(Seat *seat, CancelKey key);

void seat_end(Seat *seat); /* It can still say why it is closing. */

/* Fails once the connection has been told to end. */
MUST_USE bool seat_check(const Seat *seat, Error *err);

void seat_leave(Seat *seat); /* Before closing the socket. */
