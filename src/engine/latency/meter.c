#include "engine/latency/meter.h"

#include "base/histogram.h"

const char *const stage_names[STAGE_COUNT] = {"receive", "decode", "queue",
                                              "compute", "sync",   "publish",
                                              "deliver", "total",  "subscriber_total"};

const int64_t latency_bounds_us[LATENCY_BOUNDS] = {
    100,    250,    500,     1000,    2500,    5000,     10000,    25000,    50000,    100000,
    250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000, 60000000, 600000000};

struct MeterSlice {
    int64_t number;                /* Its start, in slices. */
    Histogram stages[STAGE_COUNT]; /* Before STAGE_DELIVER, without zeroes until `add_zeroes`. */
    int64_t breaches[STAGE_TOTAL];
};

static void add_to_totals(StageTotals *totals, const Histogram *histogram) {
    int bound = 0;
    for (uint32_t i = 0; i < histogram->len; i++) {
        if (!histogram->counts[i]) continue;
        int64_t us = histogram_middle(histogram->first + i);
        while (bound < LATENCY_BOUNDS && us > latency_bounds_us[bound]) bound++;
        totals->buckets[bound] += histogram->counts[i];
    }
    totals->records += histogram->count;
}

/* Many records skip a stage or two, which then costs nothing until the slice is read. */
static void add_zeroes(MeterSlice *slice) {
    for (Stage stage = 0; stage < STAGE_DELIVER; stage++) {
        int64_t missing = slice->stages[STAGE_TOTAL].count - slice->stages[stage].count;
        if (missing) histogram_add(&slice->stages[stage], 0, missing);
    }
}

static void retire(Meter *meter, MeterSlice **slice) {
    if (!*slice) return;
    add_zeroes(*slice);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        Histogram *histogram = &(*slice)->stages[stage];
        add_to_totals(&meter->totals[stage], histogram);
        meter->sums_us[stage] += histogram->sum;
        histogram_release(histogram);
    }
    free(*slice);
    *slice = NULL;
}

static MeterSlice *slice_at(Meter *meter, int64_t now_ns) {
    int64_t number = now_ns / METER_SLICE_NS;
    MeterSlice **slice = &meter->slices[number % METER_SLICES];
    if (*slice && (*slice)->number >= number) return *slice;
    retire(meter, slice);
    *slice = mem_zalloc(sizeof **slice);
    (*slice)->number = number;
    return *slice;
}

static Stage greatest(const int64_t *by_stage, Stage end) {
    Stage most = 0;
    for (Stage stage = 1; stage < end; stage++)
        if (by_stage[stage] > by_stage[most]) most = stage;
    return most;
}

static Stage slowest_stage(const Passage *passage, int64_t deliver_us) {
    Stage most = greatest(passage->us, STAGE_DELIVER);
    return deliver_us > passage->us[most] ? STAGE_DELIVER : most;
}

static bool is_over_budget(const Meter *meter, int64_t total_us) {
    return meter->budget_us && total_us > meter->budget_us;
}

static void count_breach(Meter *meter, MeterSlice *slice, const Passage *passage, Stage stage) {
    int64_t records = passage->records - passage->overdue;
    slice->breaches[stage] += records;
    meter->totals[stage].breaches += records;
    meter->totals[STAGE_TOTAL].breaches += records;
    if (records) meter->last_breach = stage;
}

static void count_passage(Meter *meter, MeterSlice *slice, const Passage *passage,
                          int64_t deliver_us) {
    int64_t records = passage->records, total_us = deliver_us;
#pragma GCC unroll 6
    for (Stage stage = 0; stage < STAGE_DELIVER; stage++) {
        int64_t us = passage->us[stage];
        if (us) histogram_add(&slice->stages[stage], us, records);
        total_us += us;
    }
    histogram_add(&slice->stages[STAGE_TOTAL], total_us, records);
    if (is_over_budget(meter, total_us))
        count_breach(meter, slice, passage, slowest_stage(passage, deliver_us));
}

void meter_count_published(Meter *meter, const Passage *passage) {
    count_passage(meter, slice_at(meter, passage->published_ns), passage, 0);
}

void meter_count_sunk(Meter *meter, const Passage *passage, int64_t now_ns) {
    MeterSlice *slice = slice_at(meter, now_ns);
    int64_t deliver_us = elapsed_us(passage->published_ns, now_ns);
    histogram_add(&slice->stages[STAGE_DELIVER], deliver_us, passage->records);
    count_passage(meter, slice, passage, deliver_us);
}

void meter_count_sent(Meter *meter, const Passage *passage, int64_t now_ns) {
    MeterSlice *slice = slice_at(meter, now_ns);
    int64_t deliver_us = elapsed_us(passage->published_ns, now_ns);
    histogram_add(&slice->stages[STAGE_DELIVER], deliver_us, passage->records);
    histogram_add(&slice->stages[STAGE_SUBSCRIBER_TOTAL], passage_total_us(passage) + deliver_us,
                  passage->records);
}

/* Only once `deliver` is to blame, which more waiting cannot change. So the counts do not depend on
 * when anyone looked. */
void meter_count_overdue(Meter *meter, Passage *passage, int64_t now_ns) {
    int64_t deliver_us = elapsed_us(passage->published_ns, now_ns);
    if (!is_over_budget(meter, passage_total_us(passage) + deliver_us) ||
        slowest_stage(passage, deliver_us) != STAGE_DELIVER)
        return;
    count_breach(meter, slice_at(meter, now_ns), passage, STAGE_DELIVER);
    passage->overdue = passage->records;
}

void meter_expire(Meter *meter, int64_t now_ns) {
    for (int i = 0; i < METER_SLICES; i++)
        if (meter->slices[i] && meter->slices[i]->number <= now_ns / METER_SLICE_NS - METER_SLICES)
            retire(meter, &meter->slices[i]);
}

static StageReport report_stage(const Meter *meter, Stage stage) {
    Histogram all = {0};
    for (int i = 0; i < METER_SLICES; i++)
        if (meter->slices[i]) histogram_merge(&all, &meter->slices[i]->stages[stage]);
    StageReport report = {all.count,
                          histogram_quantile(&all, 0.5),
                          histogram_quantile(&all, 0.95),
                          histogram_quantile(&all, 0.99),
                          all.max,
                          all.count ? (double)all.sum / (double)all.count : 0,
                          meter->totals[stage]};
    add_to_totals(&report.lifetime, &all);
    report.lifetime.sum_us = (double)(meter->sums_us[stage] + all.sum);
    histogram_release(&all);
    return report;
}

static const char *breach_stage(const Meter *meter) {
    if (!meter->totals[STAGE_TOTAL].breaches) return NULL;
    int64_t breaches[STAGE_TOTAL] = {0};
    for (int i = 0; i < METER_SLICES; i++)
        for (Stage stage = 0; meter->slices[i] && stage < STAGE_TOTAL; stage++)
            breaches[stage] += meter->slices[i]->breaches[stage];
    Stage most = greatest(breaches, STAGE_TOTAL);
    return stage_names[breaches[most] ? most : meter->last_breach];
}

void meter_report(Meter *meter, int64_t now_ns, LatencyReport *out) {
    meter_expire(meter, now_ns);
    for (int i = 0; i < METER_SLICES; i++)
        if (meter->slices[i]) add_zeroes(meter->slices[i]);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        out->stages[stage] = report_stage(meter, stage);
    out->breach_stage = breach_stage(meter);
}

void meter_release(Meter *meter) {
    for (int i = 0; i < METER_SLICES; i++) retire(meter, &meter->slices[i]);
}
