#include "sources/arrival.h"

#include "base/instrumentation.h"
#include "sources/records.h"
#include "values/datetime.h"

enum { COHORT_SPREAD = 64, TRACED_MAX = 128 };

Arrival arrival_now(void) {
    if (!INSTRUMENTED) return (Arrival){0};
    return (Arrival){clock_monotonic_ns(), .received_at_us = clock_wall_us()};
}

static bool takes(const Cohort *cohort, int64_t age_us) {
    return llabs(age_us - cohort->age_us) <= cohort->age_us / COHORT_SPREAD;
}

static Cohort *cohort_for(CohortList *cohorts, int64_t age_us, Arena *arena) {
    size_t low = 0;
    for (size_t high = cohorts->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (takes(&cohorts->items[middle], age_us)) return &cohorts->items[middle];
        if (cohorts->items[middle].age_us < age_us)
            low = middle + 1;
        else
            high = middle;
    }
    list_push(arena, cohorts, (Cohort){0});
    Cohort *cohort = &cohorts->items[low];
    memmove(cohort + 1, cohort, (cohorts->len - 1 - low) * sizeof *cohort);
    *cohort = (Cohort){age_us};
    return cohort;
}

void arrival_add(Arrival *arrival, int64_t made_at_us, int64_t records, Arena *arena) {
    if (!INSTRUMENTED || !records) return;
    int64_t now = arrival->received_at_us;
    int64_t age_us = made_at_us >= 0 && made_at_us < now ? now - made_at_us : 0;
    cohort_for(&arrival->cohorts, age_us, arena)->records += records;
    arrival->records += records;
}

static int64_t age_of(const Arrival *arrival, const Record *record) {
    int64_t made_ms = record->timestamp_ms, now = arrival->received_at_us;
    return made_ms >= 0 && made_ms <= now / US_PER_MS ? now - made_ms * US_PER_MS : 0;
}

void arrival_add_records(Arrival *arrival, const Record *records, size_t count, Arena *arena) {
    if (!INSTRUMENTED) return;
    for (const Record *next = records, *end = records + count; next < end;) {
        const Record *first = next++;
        int64_t age_us = age_of(arrival, first);
        Cohort *cohort = cohort_for(&arrival->cohorts, age_us, arena);
        int64_t middle_ms = first->timestamp_ms + (age_us - cohort->age_us) / US_PER_MS;
        uint64_t reach_ms = (uint64_t)cohort->age_us / COHORT_SPREAD / US_PER_MS;
        uint64_t from_ms =
            middle_ms > 0 ? (uint64_t)MAX(middle_ms - (int64_t)reach_ms, 0) : (uint64_t)middle_ms;
        uint64_t width_ms = (uint64_t)middle_ms + reach_ms - from_ms;
        while (next < end && (uint64_t)next->timestamp_ms - from_ms <= width_ms) next++;
        cohort->records += next - first;
    }
    arrival->records += (int64_t)count;
}

static int lower_hex_digit(uint8_t c) {
    return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Takes one field, and the dash after it if there is more. */
static bool take_field(Bytes *text, uint8_t *out, size_t len) {
    if (text->len < 2 * len || (text->len > 2 * len && text->ptr[2 * len] != '-')) return false;
    for (size_t i = 0; i < len; i++) {
        int high = lower_hex_digit(text->ptr[2 * i]), low = lower_hex_digit(text->ptr[2 * i + 1]);
        if (high < 0 || low < 0) return false;
        out[i] = (uint8_t)(high << 4 | low);
    }
    size_t taken = MIN(2 * len + 1, text->len);
    *text = bytes_of(text->ptr + taken, text->len - taken);
    return true;
}

/* Version 0 has four fields, and a later one may have more. No id may be all zeroes. */
static bool parse_parent(Bytes text, SpanContext *out, bool *is_sampled) {
    enum { FIRST_VERSION_LEN = 55, INVALID_VERSION = 0xff, SAMPLED = 1 };
    static const SpanContext none;
    size_t len = text.len;
    uint8_t version, flags;
    if (!take_field(&text, &version, 1) || !take_field(&text, out->trace, sizeof out->trace) ||
        !take_field(&text, out->span, sizeof out->span) || !take_field(&text, &flags, 1))
        return false;
    *is_sampled = flags & SAMPLED;
    return version != INVALID_VERSION && (version || len == FIRST_VERSION_LEN) &&
           memcmp(out->trace, none.trace, sizeof none.trace) != 0 &&
           memcmp(out->span, none.span, sizeof none.span) != 0;
}

/* Of a repeated header, Kafka's clients take the last. */
static Bytes parent_header(const Record *record) {
    for (uint32_t i = record->header_count; i--;)
        if (bytes_equal(record->headers[i].name, bytes_of_str("traceparent")))
            return record->headers[i].value;
    return (Bytes){0};
}

void arrival_find_parents(Arrival *arrival, const Record *records, size_t count, Arena *arena) {
    for (const Record *record = records; record < records + count; record++) {
        SpanContext parent;
        bool is_sampled;
        if (!record->header_count || !parse_parent(parent_header(record), &parent, &is_sampled))
            continue;
        arrival->with_parent++;
        if (is_sampled && arrival->traced.len < TRACED_MAX)
            list_push(
                arena, &arrival->traced,
                (TracedRecord){parent, age_of(arrival, record), record->partition, record->offset});
    }
}
