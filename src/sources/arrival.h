/* sources/arrival.h: when a delivery's records were made and received, for measuring latency.
 * Contract:  records whose ages are within 1/64 of a cohort's share it, so most cost one
 *            subtraction and one comparison. A delivery that notes no records is not measured.
 * Ownership: its lists live in the arena that is passed, which is the delivery's. */
#pragma once

#include "base/arena.h"

typedef struct Record Record;

typedef struct Cohort {
    int64_t age_us; /* At receipt; never negative. */
    int64_t records;
} Cohort;

typedef LIST(Cohort) CohortList;

/* A span, as W3C Trace Context names it. */
typedef struct SpanContext {
    uint8_t trace[16], span[8];
} SpanContext;

/* A record whose `traceparent` header says that it is sampled. */
typedef struct TracedRecord {
    SpanContext parent;
    int64_t age_us;
    int32_t partition; /* Negative for none. */
    int64_t offset;
} TracedRecord;

typedef struct Arrival {
    int64_t received_ns, decoded_ns; /* On the monotonic clock. The engine sets the second. */
    int64_t received_at_us;          /* The first, on the wall clock. */
    CohortList cohorts;              /* In order of age. */
    int64_t records;                 /* In those. */
    int64_t with_parent;             /* How many have a `traceparent`, sampled or not. */
    LIST(TracedRecord) traced;       /* The first few that are. */
} Arrival;

Arrival arrival_now(void); /* With no records yet. */

/* `made_at_us` is on the wall clock. */
void arrival_add(Arrival *arrival, int64_t made_at_us, int64_t records, Arena *arena);

/* By their timestamps. One that has none is new. */
void arrival_add_records(Arrival *arrival, const Record *records, size_t count, Arena *arena);

/* Looks for `traceparent` among the headers of records that have been added. */
void arrival_find_parents(Arrival *arrival, const Record *records, size_t count, Arena *arena);
