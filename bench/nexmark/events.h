/* bench/nexmark/events.h: the events of the NEXMark benchmark (Tucker, Tufte, Papadimos and Maier)
 * as JSON, with the proportions, skew and sizes that Apache Beam's and Flink's suites give them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum Kind { PERSON, AUCTION, BID, KINDS } Kind;

typedef struct Workload {
    uint64_t seed;
    int64_t start_ms;
    int64_t rate; /* Events in a second of event time. */
} Workload;

typedef struct Event {
    Kind kind;
    int64_t time_ms;
    size_t len;
    char json[1024];
} Event;

/* Depends only on the workload and the number, which counts from 0. Times never go back. */
void event_make(Event *event, const Workload *workload, int64_t number);

/* One that only moves a watermark: its ids are negative, and match no other event's. */
void event_make_closing(Event *event, Kind kind, int64_t time_ms);
