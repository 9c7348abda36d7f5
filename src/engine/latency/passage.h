/* engine/latency/passage.h: records that took the same time in every stage up to publication. */
#pragma once

#include "engine/latency/latency.h"

#define NS_IN_US INT64_C(1000)

typedef struct Passage {
    int64_t tick;
    int64_t published_ns;
    int64_t records;
    int64_t us[STAGE_DELIVER];
    int64_t overdue; /* Those of them whose breach was counted while they waited. */
} Passage;

typedef LIST(Passage) PassageList;

static inline int64_t elapsed_us(int64_t from_ns, int64_t to_ns) {
    return MAX(to_ns / NS_IN_US - from_ns / NS_IN_US, 0);
}

static inline int64_t passage_total_us(const Passage *passage) {
    int64_t total = 0;
    for (int stage = 0; stage < STAGE_DELIVER; stage++) total += passage->us[stage];
    return total;
}

/* A heap list of those that await delivery, in order of tick, has at most this many. */
enum { PASSAGES_WAITING_MAX = 4096 };

/* Adds to such a list. A full one is halved by merging passages that were published and made at
 * about the same times, judged by their age, so no record is lost and the mean stays the same. */
void passages_add_waiting(PassageList *waiting, const Passage *passage);
