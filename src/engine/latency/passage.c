#include "engine/latency/passage.h"

#include "base/histogram.h"

#include <math.h>

enum { SLOT_BITS = 13, SLOTS = 1 << SLOT_BITS };
_Static_assert(SLOTS >= 2 * PASSAGES_WAITING_MAX, "the table must stay half empty");

typedef struct Slot {
    uint32_t key;
    Passage *passage;
} Slot;

static int64_t blend(int64_t a, int64_t b, double share_of_b) {
    return a + llround((double)(b - a) * share_of_b);
}

/* The later one keeps its tick, so no record counts as delivered before it is. */
static void merge(Passage *later, const Passage *earlier) {
    later->records += earlier->records;
    later->overdue += earlier->overdue;
    double share = (double)earlier->records / (double)later->records;
    later->published_ns = blend(later->published_ns, earlier->published_ns, share);
    for (int stage = 0; stage < STAGE_DELIVER; stage++)
        later->us[stage] = blend(later->us[stage], earlier->us[stage], share);
}

static uint32_t key_of(const Passage *passage, int64_t now_ns, int coarseness) {
    int64_t waited_us = elapsed_us(passage->published_ns, now_ns);
    return histogram_bucket(waited_us) >> coarseness << 16 |
           histogram_bucket(waited_us + passage_total_us(passage)) >> coarseness;
}

static void coarsen(PassageList *waiting, int64_t now_ns, int coarseness) {
    Slot *slots = mem_zalloc(SLOTS * sizeof *slots);
    Passage *end = waiting->items + waiting->len, *kept = end;
    for (Passage *passage = end; passage-- > waiting->items;) {
        uint32_t key = key_of(passage, now_ns, coarseness);
        uint32_t at = key * UINT32_C(0x9e3779b1) >> (32 - SLOT_BITS);
        while (slots[at].passage && slots[at].key != key) at = (at + 1) % SLOTS;
        if (slots[at].passage) {
            merge(slots[at].passage, passage);
            continue;
        }
        *--kept = *passage;
        slots[at] = (Slot){key, kept};
    }
    waiting->len = (size_t)(end - kept);
    memmove(waiting->items, kept, waiting->len * sizeof *kept);
    free(slots);
}

void passages_add_waiting(PassageList *waiting, const Passage *passage) {
    if (waiting->len == PASSAGES_WAITING_MAX)
        for (int coarseness = 0; waiting->len > PASSAGES_WAITING_MAX / 2; coarseness++)
            coarsen(waiting, passage->published_ns, coarseness);
    list_push(NULL, waiting, *passage);
}
