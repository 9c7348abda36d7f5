/* engine/latency/tracer.h: chooses the records to trace, and sends their spans over OTLP/HTTP.
 * Contract: no call waits for the collector. What exceeds the rate or the queue is dropped.
 * Threads:  one thread samples; any may add a delivery. */
#pragma once

#include "engine/latency/passage.h"

typedef struct Tracer Tracer;

MUST_USE Tracer *tracer_open(TraceConfig config, Error *err);
void tracer_close(Tracer *tracer); /* Drops what is not sent. Accepts NULL. */

/* The span that a record's deliveries go under. */
typedef struct TraceLink {
    SpanContext context;
    int64_t tick, published_ns;
} TraceLink;

typedef LIST(TraceLink) TraceLinkList;

/* Traces some of the records that came to `origin`. `passage` has their times after receipt.
 * The result lives in `arena`. */
TraceLinkList tracer_sample(Tracer *tracer, const Object *origin, const Arrival *arrival,
                            const Passage *passage, Arena *arena);

void tracer_add_delivery(Tracer *tracer, const TraceLink *link, const char *object, int64_t now_ns);
