/* engine/system/server_statistics.c: the rows of `server`, `checkpoints` and `metrics`. */
#include "base/log.h"
#include "base/version.h"
#include "engine/statistics.h"
#include "engine/system/statistics.h"
#include "values/datetime.h"

static Param cell_duration(int64_t ns, int64_t unit_ns) {
    return ns < 0 ? cell_null() : cell_float((double)ns / (double)unit_ns);
}

bool describe_server(SystemScan *scan, Error *err) {
    ServerStats stats = engine_server_stats(txn_engine(scan->txn));
    bool is_writable = engine_check_writable(txn_engine(scan->txn), &(Error){0});
    SYSTEM_ROW(
        scan, cell_text(FRESHET_VERSION), cell_int(timestamp_from_unix_us(stats.started_us)),
        cell_duration(stats.uptime_ns, NS_PER_SECOND), cell_duration(stats.cpu_ns, NS_PER_SECOND),
        cell_int(stats.ticks), cell_known(stats.log_bytes), cell_known(stats.data_bytes),
        cell_known(stats.disk_free_bytes), cell_known(stats.disk_bytes),
        cell_known(stats.resident_bytes), cell_int(stats.memory_budget_bytes),
        cell_int(stats.connections), cell_int(stats.subscribers), cell_int(stats.checkpoints),
        cell_int(stats.failed_checkpoints), cell_duration(stats.checkpoint_ns, NS_PER_SECOND),
        cell_duration(stats.checkpoint_pause_ns, NS_PER_SECOND),
        cell_int(log_count(LOG_LEVEL_WARNING)), cell_int(log_count(LOG_LEVEL_ERROR)),
        cell_int(!is_writable));
    return true;
}

bool list_checkpoints(SystemScan *scan, Error *err) {
    CheckpointStatsList list = engine_checkpoints(txn_engine(scan->txn), scan->arena);
    for (const CheckpointStats *stats = list.items; stats < list.items + list.len; stats++)
        SYSTEM_ROW(
            scan, cell_int(stats->number), cell_int(timestamp_from_unix_us(stats->started_us)),
            cell_duration(stats->duration_ns, NS_PER_MS), cell_duration(stats->pause_ns, NS_PER_MS),
            cell_int(stats->written_bytes), cell_int(stats->state_bytes),
            cell_int(stats->log_bytes), cell_text(stats->error));
    return true;
}

static void add_metric(SystemScan *scan, const SystemRelation *relation,
                       const SystemColumn *column) {
    StringList labels = {0};
    for (const SystemColumn *other = relation->columns; other->name; other++)
        if (other->label) list_push(scan->arena, &labels, other->label);
    if (column->states) list_push(scan->arena, &labels, column->name);
    SYSTEM_ROW(scan, cell_text(column->metric), cell_text(system_metric_type(column)),
               labels.len ? cell_texts(scan, labels) : cell_parsed(scan, TYPE_TEXT_ARRAY, "{}"),
               cell_text(relation->name), cell_text(column->name), cell_text(column->doc));
}

bool list_metrics(SystemScan *scan, Error *err) {
    for (size_t r = 0; r < freshet_catalog_schema.relation_count; r++) {
        const SystemRelation *relation = &freshet_catalog_schema.relations[r];
        for (const SystemColumn *column = relation->columns; column->name; column++)
            if (column->metric) add_metric(scan, relation, column);
    }
    return true;
}

const char *system_metric_type(const SystemColumn *column) {
    if (type_is_array(column->type)) return "histogram";
    return strcmp(strrchr(column->metric, '_'), "_total") ? "gauge" : "counter";
}
