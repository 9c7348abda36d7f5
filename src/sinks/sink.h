/* sinks/sink.h: what the engine asks of a sink's connector.
 * The engine gives each sink a thread, and on it reads the sink's history: open, then writes and
 * commits. After any failure it closes the sink, shows the error, waits and opens it again. The
 * same progress is always followed by the same changes, also after a crash, and unless ticks are
 * merged in the same order. So a connector that stores its progress in its target's transaction
 * delivers exactly once. */
#pragma once

#include "base/thread.h"
#include "catalog/catalog.h"

/* All changes below `timestamp`, and the first `position` rows at it. Zeroed is the start. */
typedef struct SinkProgress {
    int64_t timestamp, position;
    /* Adds up the hashes of those rows' entries, each times its weight. Two copies of a server can
     * have the same timestamps, and only this tells their changes apart. A stored format. */
    int64_t checksum;
} SinkProgress;

static inline bool sink_progress_is_before(SinkProgress a, SinkProgress b) {
    return a.timestamp != b.timestamp ? a.timestamp < b.timestamp : a.position < b.position;
}

/* Some of one tick's consolidated changes, in order of the sink's `layout.key`. Rows that share
 * that key, if there is one, are in one batch. It is valid until the call returns. */
typedef struct SinkBatch {
    SinkProgress at;  /* Of its first row. */
    Batch rows;       /* With the sink's columns; never empty. A negative weight removes. */
    bool is_snapshot; /* The tick's changes are the rows that the sink began with. */
    bool ends_tick;
} SinkBatch;

typedef struct SinkHost {
    const Catalog *catalog; /* These three outlive the sink. */
    const Object *object;
    const Cancel *stop; /* Every wait must end soon after it is set. */
    void *context;
    /* For a connector that retries within a call: what it is waiting out, or NULL once it is over.
     */
    void (*report)(void *context, const Error *trouble);
    /* During `open`: fails if the engine would refuse to go on from `progress`. */
    bool (*accepts)(void *context, SinkProgress progress, Error *err);
    bool is_inherited; /* From a backup: the server that was copied has the same sink. */
} SinkHost;

/* For a connector that cannot ask its target what it holds. Fails if the sink is inherited. */
MUST_USE bool sink_require_own(const SinkHost *host, Error *err);

/* The first member of a connector's own struct. */
typedef struct Sink {
    /* If set, a tick is committed in parts of about so many rows. Otherwise only whole ticks are.
     * It is read after each write.
     */
    size_t commit_rows;
    int64_t messages; /* Counted by the connector, as it writes them. */
} Sink;

typedef struct SinkConnector {
    const char *name;
    /* `progress` holds the last that the engine knows to be committed, which after a crash may be
     * behind. A connector that stores its own replaces it with that. */
    Sink *(*open)(SinkHost host, SinkProgress *progress, Error *err);
    bool (*write)(Sink *sink, const SinkBatch *batch, Error *err);
    /* Returns when the target holds all that was written. It comes as soon as nothing more is
     * ready, or else some 100 ms after the last. The first may follow no write at all. */
    bool (*commit)(Sink *sink, SinkProgress progress, Error *err);
    void (*close)(Sink *sink); /* Abandons what is not committed. */
    /* Its target keeps only the latest rows. All the ticks that are waiting then come as one, with
     * a commit of its own, so a row that was corrected meanwhile is never written. */
    bool merges_ticks;
} SinkConnector;

/* NULL, with `err` set, if this version has none for the object. */
const SinkConnector *sink_connector(const Object *object, Error *err);

typedef struct SinkStatus {
    const char *status; /* starting, running, paused (its view is in error) or stalled */
    const char *error;  /* NULL for none. */
    int64_t messages;   /* Committed so far. */
    int64_t retries;
    int64_t lag_ms; /* The age of the oldest change that is not committed; 0 for none. */
    int64_t backlog_bytes;
} SinkStatus;

/* A sink's options. The names and values are stored. */
#define SINK_CONNECTOR "connector"
#define SINK_UUID "uuid" /* Tells it from every other sink, on any server. */
#define SINK_NO_SNAPSHOT "no snapshot"
#define SINK_RELATION "relation"     /* What it reads, in the option's `object`. */
#define SINK_CONNECTION "connection" /* Likewise. */
#define SINK_ADDS_ONLY "adds only"   /* Its messages cannot say that a row is removed. */
#define SINK_AT_LEAST_ONCE "at least once"
#define SINK_UNPROVED_KEY "unproved key" /* NOT ENFORCED was needed: rows may share a key. */
/* This version did not send how its rows differed from the last. */
#define SINK_CUTS_OVER "cuts over"
/* It gets a row of NULLs, weighted by the number of changes. */
#define SINK_ONLY_COUNTS "only counts"
