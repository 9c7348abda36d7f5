/* engine/system/object_statistics.c: the rows that show how sources, views and sinks are doing. */
#include "engine/access.h"
#include "engine/query.h"
#include "engine/system/statistics.h"
#include "sources/event_time.h"
#include "sources/options.h"

/* A subsource shares its source's state, but is not counted again. */
static SourceStatus status_of(SystemScan *scan, const Object *source) {
    SourceStatus status;
    if (engine_source_status(txn_engine(scan->txn), source->id, scan->arena, &status))
        return source->parent ? (SourceStatus){status.status, status.error} : status;
    return (SourceStatus){"starting"};
}

/* -1 if not known. */
static int64_t lag_of(const PartitionStatus *partition) {
    if (partition->next_offset < 0 || partition->end_offset < 0) return -1;
    return MAX(partition->end_offset - partition->next_offset, 0);
}

static int64_t total_lag(const SourceStatus *status) {
    int64_t lag = status->partitions.len ? 0 : -1;
    for (size_t i = 0; lag >= 0 && i < status->partitions.len; i++) {
        int64_t part = lag_of(&status->partitions.items[i]);
        lag = part < 0 ? -1 : lag + part;
    }
    return lag;
}

static Param skew_cell(const SourceStatus *status) {
    double sum = 0, most = 0;
    for (size_t i = 0; i < status->partitions.len; i++) {
        double end = (double)status->partitions.items[i].end_offset;
        if (end < 0) return cell_null();
        sum += end;
        most = MAX(most, end);
    }
    return sum > 0 ? cell_float(most * (double)status->partitions.len / sum) : cell_null();
}

bool describe_source(SystemScan *scan, const Object *source, Error *err) {
    SourceStatus status = status_of(scan, source);
    bool is_owner =
        role_owns(scan->catalog, scan->viewer.role, source); /* An error quotes input. */
    RelationStats stats;
    if (!engine_relation_stats(txn_engine(scan->txn), source->id, &stats))
        stats = (RelationStats){.state_bytes = -1, .watermark = NO_EVENT_TIME};
    if (stats.suspended) {
        status.status = "stalled";
        status.error =
            arena_printf(scan->arena, "%s. %s", stats.failure.message, stats.failure.hint);
    }
    Param watermark = cell_null(), watermark_lag = cell_null();
    if (stats.watermark != NO_EVENT_TIME) {
        watermark = cell_int(stats.watermark);
        watermark_lag = cell_int(clock_wall_us() / 1000 - timestamp_to_unix_ms(stats.watermark));
    }
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, source),
               cell_text(object_option(source, SOURCE_CONNECTOR)->value), cell_text(status.status),
               cell_text(is_owner ? status.error : NULL), cell_int(status.messages),
               cell_int(status.dead_letters), cell_known(total_lag(&status)), watermark,
               cell_int(status.late), cell_int(status.future), watermark_lag, skew_cell(&status),
               cell_int(status.stalls), cell_known(stats.state_bytes));
    return true;
}

bool describe_sink(SystemScan *scan, const Object *sink, Error *err) {
    SinkStatus status;
    if (!engine_sink_status(txn_engine(scan->txn), sink->id, scan->arena, &status))
        status = (SinkStatus){"starting"};
    bool sees_error = role_owns(scan->catalog, scan->viewer.role, sink) && /* It quotes rows. */
                      access_reads_inputs(scan->catalog, scan->viewer.role, sink->id);
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, sink),
               cell_text(object_option(sink, SINK_CONNECTOR)->value), cell_text(status.status),
               cell_text(sees_error ? status.error : NULL), cell_int(status.messages),
               cell_int(status.lag_ms), cell_int(status.retries), cell_int(status.backlog_bytes));
    return true;
}

bool describe_partitions(SystemScan *scan, const Object *source, Error *err) {
    SourceStatus status = status_of(scan, source);
    for (size_t i = 0; i < status.partitions.len; i++) {
        const PartitionStatus *partition = &status.partitions.items[i];
        SYSTEM_ROW(scan, cell_text(source->name), cell_int(partition->partition),
                   cell_known(partition->next_offset), cell_known(partition->end_offset),
                   cell_known(lag_of(partition)), cell_int(source->id), cell_schema(scan, source));
    }
    return true;
}

enum { VIEW_ERROR_SQLSTATE, VIEW_ERROR_MESSAGE, VIEW_ERROR_INPUT };

static bool may_see_errors(const SystemScan *scan, const Object *view) {
    return access_reads_inputs(scan->catalog, scan->viewer.role, view->id);
}

static void add_backfilling(SystemScan *scan, const Object *view) {
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, view), cell_text("backfilling"), cell_null(), cell_null(),
               cell_null(), cell_null(), cell_null(), cell_null(), cell_null());
}

bool describe_view(SystemScan *scan, const Object *view, Error *err) {
    RelationStats stats;
    if (!engine_relation_stats(txn_engine(scan->txn), view->id, &stats))
        return add_backfilling(scan, view), true;
    const char *status = stats.suspended           ? "suspended"
                         : stats.unfilled          ? "backfilling"
                         : stats.failing           ? "error"
                         : stats.is_being_replaced ? "backfilling"
                                                   : "running";
    Param failure = stats.failing && may_see_errors(scan, view)
                        ? cell_text(arena_strdup(scan->arena, stats.failure.message))
                        : cell_null();
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, view), cell_text(status), failure, cell_int(stats.rows),
               cell_int(stats.state_bytes), cell_float(stats.cpu_seconds), cell_int(stats.changes),
               cell_int(stats.error_rows), cell_float(stats.busy_seconds));
    return true;
}

bool list_backfilling(SystemScan *scan, Error *err) {
    ObjectList views = engine_backfilling(txn_engine(scan->txn), scan->arena);
    for (size_t i = 0; i < views.len; i++)
        if (!catalog_get(scan->catalog, views.items[i]->id) &&
            viewer_may_use(&scan->viewer, views.items[i]))
            add_backfilling(scan, views.items[i]);
    return true;
}

bool describe_view_errors(SystemScan *scan, const Object *view, Error *err) {
    BatchList errors = {0};
    if (!may_see_errors(scan, view)) return true;
    if (!query_view_errors(scan->txn, view->id, scan->arena, &errors, err)) return false;
    for (size_t b = 0; b < errors.len; b++) {
        const Batch *batch = &errors.items[b];
        for (size_t i = 0; i < batch->len; i++)
            SYSTEM_ROW(scan, cell_text(view->name), cell_at(batch, VIEW_ERROR_SQLSTATE, i),
                       cell_at(batch, VIEW_ERROR_MESSAGE, i), cell_at(batch, VIEW_ERROR_INPUT, i),
                       cell_int(view->id));
    }
    return true;
}

static bool carries_rows(const Object *object) {
    return object && (object_is_relation(object) || object->kind == OBJECT_INDEX ||
                      object->kind == OBJECT_SINK);
}

/* An object also depends on what its plain views read, which is no edge unless it names that too.
 */
static bool is_direct(const Catalog *catalog, const Object *object, ObjectId input) {
    for (size_t i = 0; i < object->body.names.len; i++)
        if (object->body.names.items[i].object == input) return true;
    for (size_t i = 0; i < object->depends_on.len; i++) {
        const Object *view = catalog_get(catalog, object->depends_on.items[i]);
        if (view && view->kind == OBJECT_VIEW && id_list_has(&view->depends_on, input))
            return false;
    }
    return true;
}

bool describe_dependencies(SystemScan *scan, const Object *object, Error *err) {
    if (!carries_rows(object)) return true;
    IdList inputs = {0};
    id_list_add(scan->arena, &inputs, object->parent);
    for (size_t i = 0; i < object->depends_on.len; i++)
        id_list_add(scan->arena, &inputs, object->depends_on.items[i]);
    for (size_t i = 0; i < inputs.len; i++) {
        const Object *input = catalog_get(scan->catalog, inputs.items[i]);
        if (carries_rows(input) && is_direct(scan->catalog, object, input->id))
            SYSTEM_ROW(scan, OBJECT_CELLS(scan, object), cell_text(object_kind_name(object->kind)),
                       OBJECT_CELLS(scan, input), cell_text(object_kind_name(input->kind)));
    }
    return true;
}
