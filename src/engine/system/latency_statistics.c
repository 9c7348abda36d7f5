/* engine/system/latency_statistics.c: the rows of `latency` and `latency_histograms`. */
#include "engine/latency/latency.h"
#include "engine/system/statistics.h"
#include "values/array.h"

#include <math.h>

static Param time_cell(const StageReport *stage, double us) {
    return stage->records ? cell_float(round(us) / 1000) : cell_null();
}

bool describe_latency(SystemScan *scan, const Object *object, Error *err) {
    LatencyReport report;
    if (!engine_latency(txn_engine(scan->txn), object, &report)) return true;
    for (size_t s = 0; s < report.stage_count; s++) {
        const StageReport *stage = &report.stages[s];
        SYSTEM_ROW(scan, OBJECT_CELLS(scan, object), cell_text(object_kind_name(object->kind)),
                   cell_text(stage_names[s]), cell_int(stage->records),
                   time_cell(stage, (double)stage->p50_us), time_cell(stage, (double)stage->p95_us),
                   time_cell(stage, (double)stage->p99_us), time_cell(stage, (double)stage->max_us),
                   time_cell(stage, stage->mean_us),
                   report.budget_ms ? cell_float((double)report.budget_ms) : cell_null(),
                   cell_int(stage->lifetime.breaches), cell_text(report.breach_stage));
    }
    return true;
}

static Param bounds_cell(SystemScan *scan) {
    ArrayBuilder bounds = array_builder(scan->arena, TYPE_FLOAT8);
    for (size_t b = 0; b < LATENCY_BOUNDS; b++)
        array_add(&bounds, &(Datum){.f = (double)latency_bounds_us[b] / 1e6});
    array_add(&bounds, &(Datum){.f = INFINITY});
    return cell_array(&bounds, 1);
}

static Param buckets_cell(SystemScan *scan, const StageTotals *totals) {
    ArrayBuilder buckets = array_builder(scan->arena, TYPE_INT8);
    Datum records = {0};
    for (size_t b = 0; b <= LATENCY_BOUNDS; b++) {
        records.i += totals->buckets[b];
        array_add(&buckets, &records);
    }
    return cell_array(&buckets, 1);
}

bool describe_latency_histograms(SystemScan *scan, const Object *object, Error *err) {
    LatencyReport report;
    if (!engine_latency(txn_engine(scan->txn), object, &report)) return true;
    for (size_t s = 0; s < report.stage_count; s++) {
        const StageTotals *totals = &report.stages[s].lifetime;
        bool has_budget = s == STAGE_TOTAL && report.budget_ms;
        if (totals->records || s == STAGE_TOTAL)
            SYSTEM_ROW(scan, OBJECT_CELLS(scan, object), cell_text(object_kind_name(object->kind)),
                       cell_text(stage_names[s]), buckets_cell(scan, totals), bounds_cell(scan),
                       cell_float(totals->sum_us / 1e6),
                       has_budget ? cell_float((double)report.budget_ms) : cell_null());
    }
    return true;
}
