/* Histograms, cohorts, the window and a coarsened backlog, against exact lists of values. */
#include "base/histogram.h"
#include "engine/latency/meter.h"
#include "sources/records.h"
#include "unit.h"

#include <math.h>

const char *const unit_name = "latency";

enum { VALUES = 3000 };
#define NOW_US INT64_C(1700000000000400)

static int compare_values(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t exact_quantile(const int64_t *sorted, size_t count, double fraction) {
    return sorted[(size_t)ceil(fraction * (double)count) - 1];
}

static bool is_near(int64_t found, int64_t exact, double error) {
    return fabs((double)(found - exact)) <= error * (double)exact;
}

static int64_t random_value(uint64_t *seed, size_t most_bits) {
    return (int64_t)(unit_random(seed) >> (63 - unit_below(seed, most_bits)));
}

START_TEST(quantiles_are_within_a_64th) {
    uint64_t seed = _i;
    static int64_t values[VALUES];
    Histogram parts[3] = {0}, all = {0};
    size_t len = 0, bits = 1 + unit_below(&seed, 63);
    while (len < VALUES - 8) {
        int64_t value = random_value(&seed, bits), count = 1 + (int64_t)unit_below(&seed, 8);
        histogram_add(&parts[unit_below(&seed, 2)], value, count);
        while (count--) values[len++] = value;
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        histogram_merge(&all, &parts[i]);
        histogram_release(&parts[i]);
    }
    qsort(values, len, sizeof *values, compare_values);
    ck_assert_int_eq(all.count, len);
    ck_assert_int_eq(all.max, values[len - 1]);
    for (int percent = 1; percent <= 100; percent++)
        unit_check(is_near(histogram_quantile(&all, percent / 100.0),
                           exact_quantile(values, len, percent / 100.0), 1.0 / 64));
    histogram_release(&all);
}

/* Some are missing, in the future or absurd. */
static int64_t random_timestamp(uint64_t *seed, int64_t last, size_t bits) {
    static const int64_t odd[] = {-1, 0, 1, INT64_MIN, INT64_MAX, NOW_US / 1000, NOW_US / 1000 + 1};
    size_t choice = unit_below(seed, 20);
    if (!choice) return odd[unit_below(seed, COUNT_OF(odd))];
    if (choice < 4 || last > NOW_US) return NOW_US / 1000 - random_value(seed, bits);
    return last + (int64_t)unit_below(seed, 3);
}

START_TEST(cohorts_keep_every_record_near_its_age) {
    uint64_t seed = _i;
    static Record records[VALUES];
    static int64_t ages[VALUES];
    size_t bits = 1 + unit_below(&seed, 40);
    for (size_t i = 0; i < VALUES; i++) {
        int64_t made = random_timestamp(&seed, i ? records[i - 1].timestamp_ms : 0, bits);
        records[i].timestamp_ms = made;
        ages[i] = made < 0 || made > NOW_US / 1000 ? 0 : NOW_US - made * 1000;
    }
    Arena arena = {0};
    Arrival arrival = {.received_at_us = NOW_US};
    arrival_add_records(&arrival, records, VALUES, &arena);
    qsort(ages, VALUES, sizeof *ages, compare_values);
    size_t seen = 0;
    for (size_t c = 0; c < arrival.cohorts.len; c++)
        for (int64_t i = 0; i < arrival.cohorts.items[c].records; i++)
            unit_check(seen < VALUES &&
                       is_near(arrival.cohorts.items[c].age_us, ages[seen++], 1.0 / 63));
    ck_assert_uint_eq(seen, VALUES);
    arena_release(&arena);
}

static LatencyReport report_at(Meter *meter, int64_t second) {
    LatencyReport report;
    meter_report(meter, second * NS_PER_SECOND, &report);
    return report;
}

START_TEST(the_window_slides_and_the_totals_stay) {
    Meter meter = {.budget_us = 1000};
    meter_count_published(&meter, &(Passage){1, 105 * NS_PER_SECOND, 7, {[STAGE_SYNC] = 1050}});
    meter_count_published(&meter, &(Passage){2, 125 * NS_PER_SECOND, 2, {600, 500}});
    meter_count_published(&meter, &(Passage){3, 125 * NS_PER_SECOND, 1, {500, 500}});
    LatencyReport report = report_at(&meter, 159);
    ck_assert_int_eq(report.stages[STAGE_TOTAL].records, 10);
    ck_assert_str_eq(report.breach_stage, "sync");
    report = report_at(&meter, 160);
    ck_assert_int_eq(report.stages[STAGE_TOTAL].records, 3);
    ck_assert_int_eq(report.stages[STAGE_SYNC].max_us, 0);
    ck_assert_int_eq(report.stages[STAGE_TOTAL].lifetime.records, 10);
    ck_assert_int_eq(report.stages[STAGE_TOTAL].lifetime.buckets[4], 9);
    ck_assert_str_eq(report.breach_stage, "receive");
    report = report_at(&meter, 180);
    const StageTotals *totals = &report.stages[STAGE_TOTAL].lifetime;
    ck_assert_int_eq(report.stages[STAGE_TOTAL].records, 0);
    ck_assert_int_eq(totals->breaches, 9);
    ck_assert_int_eq(report.stages[STAGE_SYNC].lifetime.breaches, 7);
    ck_assert_double_eq(totals->sum_us, 7 * 1050 + 2 * 1100 + 1000);
    ck_assert_int_eq(latency_bounds_us[3], 1000);
    ck_assert_int_eq(totals->buckets[3], 1);
    ck_assert_int_eq(totals->buckets[4], 9);
    for (int i = 0; i < METER_SLICES; i++) ck_assert_ptr_null(meter.slices[i]);
}

START_TEST(a_waiting_record_breaches_once) {
    Meter meter = {.budget_us = 1000};
    Passage fresh = {1, 0, 5, {400}}, old = {1, 0, 2, {3000}};
    const int64_t expected[][2] = {{600, 0}, {601, 5}, {3000, 5}, {3001, 7}, {9000, 7}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        meter_count_overdue(&meter, &fresh, expected[i][0] * NS_IN_US);
        meter_count_overdue(&meter, &old, expected[i][0] * NS_IN_US);
        ck_assert_int_eq(meter.totals[STAGE_DELIVER].breaches, expected[i][1]);
    }
    meter_count_sunk(&meter, &fresh, NS_PER_SECOND);
    meter_count_sunk(&meter, &old, NS_PER_SECOND);
    LatencyReport report = report_at(&meter, 1);
    ck_assert_int_eq(report.stages[STAGE_TOTAL].lifetime.breaches, 7);
    ck_assert_int_eq(report.stages[STAGE_DECODE].records, 7);
    meter_release(&meter);
}

/* A sink is down for 100,000 ticks, whose records were up to some seconds old. */
START_TEST(a_long_backlog_keeps_its_weight) {
    enum { TICKS = 100000 };
    uint64_t seed = _i;
    static int64_t totals[TICKS];
    int64_t gap_ns = NS_PER_MS << 2 * (_i % 3), end_ns = TICKS * gap_ns;
    PassageList waiting = {0};
    double sum = 0;
    for (int64_t tick = 0; tick < TICKS; tick++) {
        Passage passage = {tick, tick * gap_ns, 1, {random_value(&seed, 12 + 2 * _i), 50}};
        totals[tick] = passage_total_us(&passage) + (end_ns - passage.published_ns) / 1000;
        sum += (double)totals[tick];
        passages_add_waiting(&waiting, &passage);
        unit_check(waiting.len <= PASSAGES_WAITING_MAX);
    }
    Meter meter = {0};
    int64_t records = 0;
    for (size_t i = 0; i < waiting.len; i++) {
        records += waiting.items[i].records;
        unit_check(records <= waiting.items[i].tick + 1); /* None has moved to an earlier tick. */
        unit_check(!i || waiting.items[i - 1].tick < waiting.items[i].tick);
        meter_count_sunk(&meter, &waiting.items[i], end_ns);
    }
    qsort(totals, TICKS, sizeof *totals, compare_values);
    StageReport total = report_at(&meter, end_ns / NS_PER_SECOND).stages[STAGE_TOTAL];
    ck_assert_int_eq(total.records, TICKS);
    unit_check(is_near((int64_t)total.mean_us, (int64_t)(sum / TICKS), 0.001));
    unit_check(is_near(total.p50_us, exact_quantile(totals, TICKS, 0.5), 0.05));
    unit_check(is_near(total.p99_us, exact_quantile(totals, TICKS, 0.99), 0.05));
    list_free(&waiting);
    meter_release(&meter);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, quantiles_are_within_a_64th, 0, 40);
    tcase_add_loop_test(tests, cohorts_keep_every_record_near_its_age, 0, 40);
    tcase_add_test(tests, the_window_slides_and_the_totals_stay);
    tcase_add_test(tests, a_waiting_record_breaches_once);
    tcase_add_loop_test(tests, a_long_backlog_keeps_its_weight, 0, 6);
}
