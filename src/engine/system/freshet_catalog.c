/* engine/system/freshet_catalog.c: the relations that show how sources, views and sinks are doing.
 */
#include "engine/access.h"
#include "engine/query.h"
#include "engine/system/relation.h"
#include "sources/event_time.h"
#include "sources/options.h"

#define OBJECT_COLUMNS                                                                             \
    {"id", TYPE_INT8}, {"schema", TYPE_TEXT}, { "name", TYPE_TEXT }
#define OBJECT_CELLS(scan, object)                                                                 \
    cell_int((object)->id), schema_cell(scan, object), cell_text((object)->name)

static Param schema_cell(const SystemScan *scan, const Object *object) {
    const Object *schema = catalog_get(scan->catalog, object->schema);
    return cell_text(schema ? schema->name : NULL);
}

static Param known_cell(int64_t value) { return value < 0 ? cell_null() : cell_int(value); }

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

static Param watermark_cell(const SystemScan *scan, const Object *source) {
    RelationStats stats;
    bool has_one = engine_relation_stats(txn_engine(scan->txn), source->id, &stats) &&
                   stats.watermark != NO_EVENT_TIME;
    return has_one ? cell_int(stats.watermark) : cell_null();
}

static bool describe_source(SystemScan *scan, const Object *source, Error *err) {
    SourceStatus status = status_of(scan, source);
    bool is_owner =
        role_owns(scan->catalog, scan->viewer.role, source); /* An error quotes input. */
    int64_t lag = status.partitions.len ? 0 : -1;
    for (size_t i = 0; lag >= 0 && i < status.partitions.len; i++) {
        int64_t part = lag_of(&status.partitions.items[i]);
        lag = part < 0 ? -1 : lag + part;
    }
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, source),
               cell_text(object_option(source, SOURCE_CONNECTOR)->value), cell_text(status.status),
               cell_text(is_owner ? status.error : NULL), cell_int(status.messages),
               cell_int(status.dead_letters), known_cell(lag), watermark_cell(scan, source),
               cell_int(status.late), cell_int(status.future));
    return true;
}

static bool describe_sink(SystemScan *scan, const Object *sink, Error *err) {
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

static bool describe_partitions(SystemScan *scan, const Object *source, Error *err) {
    SourceStatus status = status_of(scan, source);
    for (size_t i = 0; i < status.partitions.len; i++) {
        const PartitionStatus *partition = &status.partitions.items[i];
        SYSTEM_ROW(scan, cell_text(source->name), cell_int(partition->partition),
                   known_cell(partition->next_offset), known_cell(partition->end_offset),
                   known_cell(lag_of(partition)), cell_int(source->id));
    }
    return true;
}

enum { VIEW_ERROR_SQLSTATE, VIEW_ERROR_MESSAGE, VIEW_ERROR_INPUT };

static bool may_see_errors(const SystemScan *scan, const Object *view) {
    return access_reads_inputs(scan->catalog, scan->viewer.role, view->id);
}

static void add_backfilling(SystemScan *scan, const Object *view) {
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, view), cell_text("backfilling"), cell_null(), cell_null(),
               cell_null(), cell_null());
}

static bool describe_view(SystemScan *scan, const Object *view, Error *err) {
    RelationStats stats;
    if (!engine_relation_stats(txn_engine(scan->txn), view->id, &stats))
        return add_backfilling(scan, view), true;
    const char *status = stats.suspended ? "suspended" : stats.failing ? "error" : "running";
    Param failure = stats.failing && may_see_errors(scan, view)
                        ? cell_text(arena_strdup(scan->arena, stats.failure.message))
                        : cell_null();
    SYSTEM_ROW(scan, OBJECT_CELLS(scan, view), cell_text(status), failure, cell_int(stats.rows),
               cell_int(stats.state_bytes), cell_float(stats.cpu_seconds));
    return true;
}

static bool list_backfilling(SystemScan *scan, Error *err) {
    ObjectList views = engine_backfilling(txn_engine(scan->txn), scan->arena);
    for (size_t i = 0; i < views.len; i++)
        if (!catalog_get(scan->catalog, views.items[i]->id) &&
            viewer_may_use(&scan->viewer, views.items[i]))
            add_backfilling(scan, views.items[i]);
    return true;
}

static bool describe_view_errors(SystemScan *scan, const Object *view, Error *err) {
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

static const SystemRelation relations[] = {
    {DEAD_LETTERS_ID, "dead_letters",
     SYSTEM_COLUMNS(
         [DEAD_LETTER_SOURCE] = {"source", TYPE_TEXT},
         [DEAD_LETTER_RECEIVED_AT] = {"received_at", TYPE_TIMESTAMPTZ},
         [DEAD_LETTER_PARTITION] = {"kafka_partition", TYPE_INT4},
         [DEAD_LETTER_OFFSET] = {"kafka_offset", TYPE_INT8},
         [DEAD_LETTER_KEY] = {"key", TYPE_BYTEA}, [DEAD_LETTER_VALUE] = {"value", TYPE_BYTEA},
         [DEAD_LETTER_REASON] = {"reason", TYPE_TEXT}, [DEAD_LETTER_ERROR] = {"error", TYPE_TEXT},
         [DEAD_LETTER_SOURCE_ID] = {"source_id", TYPE_INT8}),
     .stored = true, .key = DEAD_LETTER_SOURCE_ID, .order = DEAD_LETTER_RECEIVED_AT},
    {15001, "sources",
     SYSTEM_COLUMNS(OBJECT_COLUMNS, {"type", TYPE_TEXT}, {"status", TYPE_TEXT},
                    {"error", TYPE_TEXT}, {"messages", TYPE_INT8}, {"dead_letters", TYPE_INT8},
                    {"lag_messages", TYPE_INT8}, {"watermark", TYPE_TIMESTAMPTZ},
                    {"late_messages", TYPE_INT8}, {"future_messages", TYPE_INT8}),
     OBJECT_SOURCE, describe_source, .filtered = true},
    {15002, "partitions",
     SYSTEM_COLUMNS({"source", TYPE_TEXT}, {"kafka_partition", TYPE_INT4},
                    {"next_offset", TYPE_INT8}, {"end_offset", TYPE_INT8},
                    {"lag_messages", TYPE_INT8}, {"source_id", TYPE_INT8}),
     OBJECT_SOURCE, describe_partitions, .filtered = true},
    {15003, "views",
     SYSTEM_COLUMNS(OBJECT_COLUMNS, {"status", TYPE_TEXT}, {"error", TYPE_TEXT},
                    {"rows", TYPE_INT8}, {"state_bytes", TYPE_INT8}, {"cpu_seconds", TYPE_FLOAT8}),
     OBJECT_MATERIALIZED_VIEW, describe_view, list_backfilling, .filtered = true},
    {15004, "view_errors",
     SYSTEM_COLUMNS({"view", TYPE_TEXT}, {"sqlstate", TYPE_TEXT}, {"error", TYPE_TEXT},
                    {"input", TYPE_TEXT}, {"view_id", TYPE_INT8}),
     OBJECT_MATERIALIZED_VIEW, describe_view_errors, .filtered = true},
    {15005, "functions",
     SYSTEM_COLUMNS({"name", TYPE_TEXT}, {"kind", TYPE_TEXT}, {"signature", TYPE_TEXT},
                    {"argument_types", TYPE_TEXT_ARRAY}, {"is_variadic", TYPE_BOOL},
                    {"result_type", TYPE_TEXT}, {"is_repeatable", TYPE_BOOL},
                    {"description", TYPE_TEXT}, {"example", TYPE_TEXT},
                    {"example_result", TYPE_TEXT}),
     .fill = system_list_functions, .filtered = true},
    {15012, "sinks",
     SYSTEM_COLUMNS(OBJECT_COLUMNS, {"type", TYPE_TEXT}, {"status", TYPE_TEXT},
                    {"error", TYPE_TEXT}, {"messages", TYPE_INT8}, {"lag_ms", TYPE_INT8},
                    {"retries", TYPE_INT8}, {"backlog_bytes", TYPE_INT8}),
     OBJECT_SINK, describe_sink, .filtered = true},
};

const SystemSchema freshet_catalog_schema = {FRESHET_CATALOG_ID, "freshet_catalog", relations,
                                             COUNT_OF(relations)};
