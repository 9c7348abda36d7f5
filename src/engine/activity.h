/* engine/activity.h: the open sessions, and what each is doing.
 * Threads: any. A session writes only its own entry, which has its own lock. */
#pragma once

#include "base/thread.h"
#include "engine/session.h"

#include <sys/queue.h>

enum { ACTIVITY_QUERY_BYTES = 1024, ACTIVITY_NAME_BYTES = 64 };

/* Times are timestamptz, or 0 for none. */
typedef struct Activity {
    int32_t pid;
    ObjectId role; /* The one that logged in. */
    char application[ACTIVITY_NAME_BYTES], client_host[ACTIVITY_NAME_BYTES];
    int client_port;
    const char *state; /* In the words of pg_stat_activity. */
    int64_t opened, transaction_start, query_start, state_change;
    char query[ACTIVITY_QUERY_BYTES];
} Activity;

typedef LIST(Activity) ActivityList;

typedef struct ActivityEntry {
    TAILQ_ENTRY(ActivityEntry) link;
    Session *session; /* NULL until it is registered. */
    Mutex mutex;
    Activity activity;
} ActivityEntry;

typedef struct Registry {
    Mutex mutex;
    TAILQ_HEAD(, ActivityEntry) entries;
} Registry;

Registry *engine_registry(Engine *engine);

void activity_open(Session *session, const SessionConfig *config);
void activity_close(Session *session); /* It need not have been opened. */
void activity_run(Session *session, const char *query);
void activity_rest(Session *session, SessionStatus status);

/* A copy of every entry, with passwords and secrets taken out of the queries. */
ActivityList activity_list(Engine *engine, Arena *arena);

/* Cancels that session's statement, or ends the session. Fails unless `role` may. */
MUST_USE bool activity_signal(Engine *engine, const Catalog *catalog, ObjectId role, int32_t pid,
                              CancelReason reason, bool *found, Error *err);
