/* engine/latency/recorder.h: every object's meter, and the records that still await a sink or a
 * subscriber.
 * Contract: a zeroed Recorder is ready. An object takes no memory until a record or a subscriber
 *           comes to it.
 * Threads:  any; but only the tick thread calls recorder_count and recorder_follow_catalog. */
#pragma once

#include "engine/latency/tracer.h"

typedef struct Account Account;

typedef struct Recorder {
    Tracer *tracer; /* May be NULL. Set before the first tick, and closed with the recorder. */
    Mutex mutex;
    LIST(Account *) accounts; /* In order of id. */
    int64_t expire_at_ns;
} Recorder;

/* What one delivery or commit gave to one relation. */
typedef struct Wave {
    PassageList passages;
    TraceLinkList links;
} Wave;

/* The waves of a tick that came to one object: a bit for each. */
typedef struct Reach {
    const Object *object;
    const uint64_t *waves;
    bool has_changed;
} Reach;

typedef struct TickTrace {
    int64_t published_ns;
    LIST(Wave) waves;
    LIST(Reach) reaches;
} TickTrace;

void recorder_count(Recorder *recorder, const TickTrace *trace);
void recorder_follow_catalog(Recorder *recorder, const Catalog *catalog); /* Budgets and drops. */

/* The sink's target holds the changes of all ticks before `tick`. */
void recorder_confirm(Recorder *recorder, const Object *sink, int64_t tick);

/* A subscriber to some relations, from now on. It has one user at a time. */
typedef struct Audience Audience;
Audience *audience_open(Recorder *recorder, const Catalog *catalog, const Object *const *relations,
                        size_t count);
void audience_confirm(Audience *audience, int64_t tick); /* It was sent all before `tick`. */
void audience_close(Audience *audience);                 /* Accepts NULL. */

bool recorder_report(Recorder *recorder, const Object *object, LatencyReport *out);
void recorder_release(Recorder *recorder); /* After the last audience is closed. */
