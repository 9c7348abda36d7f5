/* engine/system/freshet_latency.c: freshet_catalog.latency, a row for each object and stage. */
#include "engine/latency/latency.h"
#include "engine/system/relation.h"

#include <math.h>

static Param time_cell(const StageReport *stage, double us) {
    return stage->records ? cell_float(round(us) / 1000) : cell_null();
}

static bool describe_latency(SystemScan *scan, const Object *object, Error *err) {
    LatencyReport report;
    if (!engine_latency(txn_engine(scan->txn), object, &report)) return true;
    for (size_t s = 0; s < report.stage_count; s++) {
        const StageReport *stage = &report.stages[s];
        SYSTEM_ROW(scan, cell_int(object->id), cell_schema(scan, object), cell_text(object->name),
                   cell_text(object_kind_name(object->kind)), cell_text(stage_names[s]),
                   cell_int(stage->records), time_cell(stage, (double)stage->p50_us),
                   time_cell(stage, (double)stage->p95_us), time_cell(stage, (double)stage->p99_us),
                   time_cell(stage, (double)stage->max_us), time_cell(stage, stage->mean_us),
                   report.budget_ms ? cell_float((double)report.budget_ms) : cell_null(),
                   cell_int(stage->lifetime.breaches), cell_text(report.breach_stage));
    }
    return true;
}

static const SystemRelation relations[] = {
    {15020, "latency",
     SYSTEM_COLUMNS({"id", TYPE_INT8}, {"schema", TYPE_TEXT}, {"object", TYPE_TEXT},
                    {"kind", TYPE_TEXT}, {"stage", TYPE_TEXT}, {"records", TYPE_INT8},
                    {"p50_ms", TYPE_FLOAT8}, {"p95_ms", TYPE_FLOAT8}, {"p99_ms", TYPE_FLOAT8},
                    {"max_ms", TYPE_FLOAT8}, {"mean_ms", TYPE_FLOAT8}, {"budget_ms", TYPE_FLOAT8},
                    {"breaches", TYPE_INT8}, {"breach_stage", TYPE_TEXT}),
     ANY_KIND, describe_latency, .filtered = true},
};

const SystemSchema freshet_latency_relations = {FRESHET_CATALOG_ID, "freshet_catalog", relations,
                                                COUNT_OF(relations)};
