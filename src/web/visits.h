/* web/visits.h: the open connections, and a thread that ends those that are overdue or abandoned.
 * Threads: any; the calls on one Visit come one at a time. */
#pragma once

#include "engine/session.h"

typedef struct Visits Visits;
typedef struct Visit Visit;

MUST_USE Visits *visits_open(int timeout_seconds, Error *err);
void visits_dismiss(Visits *visits); /* Cancels all work, and gives it a moment to say so. */
void visits_close(Visits *visits);   /* After the last visit has ended. Accepts NULL. */

Visit *visit_begin(Visits *visits, int fd); /* The socket must stay open until visit_end. */
void visit_end(Visit *visit);

typedef enum VisitState {
    VISIT_RECEIVING, /* The client is timed in this state */
    VISIT_SENDING,   /* and in this one. */
    VISIT_WORKING,
} VisitState;

void visit_enter(Visit *visit, VisitState state);

/* Both are interrupted when the client goes or the server stops. `session` may be NULL. */
const Cancel *visit_cancel(const Visit *visit);
void visit_set_session(Visit *visit, Session *session);

int visit_socket(const Visit *visit);

/* Stands for the last password that was right, since deriving its key takes milliseconds. */
typedef struct Proof {
    uint8_t digest[32];
} Proof;

Proof *visit_proof(Visit *visit);
