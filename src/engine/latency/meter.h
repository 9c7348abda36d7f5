/* engine/latency/meter.h: one object's latency, in a sliding window and since the start.
 * Contract: a zeroed one is ready. Times are on the monotonic clock.
 * Threads:  one user at a time. */
#pragma once

#include "engine/latency/passage.h"

/* The window is this many slices, of which the newest is still filling. */
enum { METER_SLICES = 6 };
#define METER_SLICE_NS (10 * NS_PER_SECOND)

typedef struct MeterSlice MeterSlice;

typedef struct Meter {
    int64_t budget_us; /* 0 for none. */
    MeterSlice *slices[METER_SLICES];
    /* Breaches are counted here at once, and the rest when a slice leaves the window. */
    StageTotals totals[STAGE_COUNT];
    Uint128 sums_us[STAGE_COUNT]; /* Exact, so that no report has less than an earlier one. */
    Stage last_breach;
} Meter;

/* Each counts records at the end of their way: in a relation, a sink's target or a subscriber. */
void meter_count_published(Meter *meter, const Passage *passage);
void meter_count_sunk(Meter *meter, const Passage *passage, int64_t now_ns);
void meter_count_sent(Meter *meter, const Passage *passage, int64_t now_ns);

/* Counts the breach of records that still await a sink, once. */
void meter_count_overdue(Meter *meter, Passage *passage, int64_t now_ns);

void meter_expire(Meter *meter, int64_t now_ns); /* Frees the slices that have left the window. */
void meter_report(Meter *meter, int64_t now_ns, LatencyReport *out); /* Its stages and breaches. */
void meter_release(Meter *meter);
