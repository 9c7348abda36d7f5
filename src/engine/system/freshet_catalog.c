/* engine/system/freshet_catalog.c: the definitions of the relations in freshet_catalog. /metrics
 * and docs/metrics.md come from this table too: after changing it, run scripts/metrics-docs.
 * A new column goes last. */
#include "engine/system/restate.h"
#include "engine/system/statistics.h"

#define COLUMN(name, type, text, ...)                                                              \
    { name, TYPE_##type, .doc = text, __VA_ARGS__ }
#define LABEL(name, type, label_name, text) COLUMN(name, type, text, .label = label_name)
#define METRIC(name, type, metric_name, text, ...)                                                 \
    COLUMN(name, type, text, .metric = "freshet_" metric_name, __VA_ARGS__)
#define STATES(...) .states = ((const char *const[]){__VA_ARGS__, NULL})

#define OBJECT_COLUMNS(id, name)                                                                   \
    COLUMN(id, INT8, "The object's OID, which never changes."),                                    \
        LABEL("schema", TEXT, "schema", "The object's schema."),                                   \
        LABEL(name, TEXT, "name", "The object's name.")

// clang-format off
static const SystemRelation relations[] = {
    {DEAD_LETTERS_ID, "dead_letters", SYSTEM_COLUMNS(
        [DEAD_LETTER_SOURCE] = COLUMN("source", TEXT, "The source's name."),
        [DEAD_LETTER_RECEIVED_AT] = COLUMN("received_at", TIMESTAMPTZ, "When it arrived."),
        [DEAD_LETTER_PARTITION] = COLUMN("kafka_partition", INT4, "Its partition."),
        [DEAD_LETTER_OFFSET] = COLUMN("kafka_offset", INT8, "Its offset."),
        [DEAD_LETTER_KEY] = COLUMN("key", BYTEA, "Its key, as it came."),
        [DEAD_LETTER_VALUE] = COLUMN("value", BYTEA, "Its value, as it came."),
        [DEAD_LETTER_REASON] = COLUMN("reason", TEXT, "`decode`, `late` or `future`."),
        [DEAD_LETTER_ERROR] = COLUMN("error", TEXT, "What was wrong with it."),
        [DEAD_LETTER_SOURCE_ID] = COLUMN("source_id", INT8, "The source's OID.")),
     .stored = true, .key = DEAD_LETTER_SOURCE_ID, .order = DEAD_LETTER_RECEIVED_AT,
     .doc = "A row for each record that a source could not use, and each late "
            "or future row of a table."},

    {15001, "sources", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "name"),
        LABEL("type", TEXT, "type", "Its connector, such as `kafka`."),
        METRIC("status", TEXT, "source_status", "What the source is doing.",
               STATES("starting", "running", "paused", "stalled")),
        COLUMN("error", TEXT, "Why it is stalled. Only its owner sees this."),
        METRIC("messages", INT8, "source_messages_total", "Messages read."),
        METRIC("dead_letters", INT8, "source_dead_letters_total",
               "Messages that became dead letters."),
        METRIC("lag_messages", INT8, "source_lag_messages",
               "Offsets upstream that are not read yet; for PostgreSQL, bytes of its log."),
        METRIC("watermark", TIMESTAMPTZ, "source_watermark_timestamp_seconds",
               "The watermark, if it has one."),
        METRIC("late_messages", INT8, "source_late_messages_total",
               "Dead letters that were behind the watermark."),
        METRIC("future_messages", INT8, "source_future_messages_total",
               "Dead letters that were too far ahead of the clock."),
        METRIC("watermark_lag_ms", INT8, "source_watermark_lag_seconds",
               "How far the watermark is behind the clock."),
        METRIC("partition_skew", FLOAT8, "source_partition_skew_ratio",
               "The greatest end offset of a partition, over their mean. 1 is even."),
        METRIC("stalls", INT8, "source_stalls_total",
               "Times that it has stalled since it last started."),
        METRIC("state_bytes", INT8, "source_state_bytes", "The size of the rows that it keeps.")),
     OBJECT_SOURCE, describe_source, .filtered = true, .doc = "A row for each source."},

    {15002, "partitions", SYSTEM_COLUMNS(
        LABEL("source", TEXT, "name", "The source's name."),
        LABEL("kafka_partition", INT4, "partition", "The partition's number."),
        METRIC("next_offset", INT8, "partition_next_offset", "The next offset to read."),
        METRIC("end_offset", INT8, "partition_end_offset", "The offset after the last upstream."),
        METRIC("lag_messages", INT8, "partition_lag_messages", "Offsets that are not read yet."),
        COLUMN("source_id", INT8, "The source's OID."),
        LABEL("schema", TEXT, "schema", "The source's schema.")),
     OBJECT_SOURCE, describe_partitions, .filtered = true,
     .doc = "A row for each partition that a source reads."},

    {15003, "views", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "name"),
        METRIC("status", TEXT, "view_status", "What the view is doing.",
               STATES("backfilling", "running", "error", "suspended")),
        COLUMN("error", TEXT, "What reading it reports, for those who may read all its inputs."),
        METRIC("rows", INT8, "view_rows", "Rows in the view."),
        METRIC("state_bytes", INT8, "view_state_bytes",
               "The size of its rows, its history and its operators' state."),
        METRIC("cpu_seconds", FLOAT8, "view_cpu_seconds_total", "CPU time spent maintaining it."),
        METRIC("changes", INT8, "view_changes_total",
               "Rows added or removed. An update is one of each."),
        METRIC("error_rows", INT8, "view_error_rows",
               "Rows that raise an error now, whether they fail the view or are skipped."),
        METRIC("busy_seconds", FLOAT8, "view_busy_seconds",
               "How long it has been working on the current tick, which holds up all writes.")),
     OBJECT_MATERIALIZED_VIEW, describe_view, list_backfilling, .filtered = true,
     .doc = "A row for each materialized view."},

    {15004, "view_errors", SYSTEM_COLUMNS(
        COLUMN("view", TEXT, "The view's name."),
        COLUMN("sqlstate", TEXT, "The error's code."),
        COLUMN("error", TEXT, "The error's message."),
        COLUMN("input", TEXT, "The row that raises it."),
        COLUMN("view_id", INT8, "The view's OID.")),
     OBJECT_MATERIALIZED_VIEW, describe_view_errors, .filtered = true,
     .doc = "A row for each row that raises an error in a view, for those who may read all its "
            "inputs."},

    {15012, "sinks", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "name"),
        LABEL("type", TEXT, "type", "Its connector, such as `kafka`."),
        METRIC("status", TEXT, "sink_status", "What the sink is doing.",
               STATES("starting", "running", "paused", "stalled")),
        COLUMN("error", TEXT, "Why it is not running. Only its owner sees this."),
        METRIC("messages", INT8, "sink_messages_total", "Messages committed."),
        METRIC("lag_ms", INT8, "sink_lag_seconds",
               "The age of the oldest change that is not committed; 0 for none."),
        METRIC("retries", INT8, "sink_retries_total", "Attempts that failed and were repeated."),
        METRIC("backlog_bytes", INT8, "sink_backlog_bytes",
               "The size of the changes that are not committed.")),
     OBJECT_SINK, describe_sink, .filtered = true, .doc = "A row for each sink."},

    {15020, "latency", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "object"),
        LABEL("kind", TEXT, "kind", "The object's kind, such as `materialized view`."),
        LABEL("stage", TEXT, "stage", "A stage of a record's way, or `total`."),
        COLUMN("records", INT8, "Records measured."),
        COLUMN("p50_ms", FLOAT8, "Their median."),
        COLUMN("p95_ms", FLOAT8, "Their 95th percentile."),
        COLUMN("p99_ms", FLOAT8, "Their 99th percentile."),
        COLUMN("max_ms", FLOAT8, "The slowest."),
        COLUMN("mean_ms", FLOAT8, "Their mean."),
        COLUMN("budget_ms", FLOAT8, "The object's `LATENCY BUDGET`."),
        METRIC("breaches", INT8, "latency_breaches_total",
               "Records over budget in which this stage took most; for `total`, all of them."),
        COLUMN("breach_stage", TEXT, "The stage that is most to blame for recent breaches.")),
     ANY_KIND, describe_latency, .filtered = true,
     .doc = "A row for each object and stage, over about the last minute."},

    {15027, "latency_histograms", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "object"),
        LABEL("kind", TEXT, "kind", "The object's kind, such as `materialized view`."),
        LABEL("stage", TEXT, "stage", "A stage of a record's way, or `total`."),
        METRIC("buckets", INT8_ARRAY, "latency_seconds",
               "Records that took no longer than each bound."),
        COLUMN("bounds_seconds", FLOAT8_ARRAY, "Those bounds. The last is infinite."),
        COLUMN("sum_seconds", FLOAT8, "The sum of all the records' times."),
        METRIC("budget_ms", FLOAT8, "latency_budget_seconds",
               "The object's `LATENCY BUDGET`, for the stage `total`.")),
     ANY_KIND, describe_latency_histograms, .filtered = true,
     .doc = "A row for each object and each stage that has had records, since the server started."},

    {15026, "operators", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("object_id", "object"),
        LABEL("operator_id", INT4, "operator", "Its number in the plan. The last is the result."),
        LABEL("kind", TEXT, "kind", "Such as `scan`, `map`, `join` or `aggregate`."),
        COLUMN("description", TEXT, "Its line in `EXPLAIN`."),
        COLUMN("inputs", INT4_ARRAY, "The numbers of the operators that feed it."),
        COLUMN("line", INT4, "Which line of `EXPLAIN` that is, from 1."),
        COLUMN("depth", INT4, "How many levels that line is indented."),
        METRIC("rows_in", INT8, "operator_rows_in_total", "Changes given to the operator."),
        METRIC("rows_out", INT8, "operator_rows_out_total", "Changes that the operator emitted."),
        METRIC("busy_seconds", FLOAT8, "operator_busy_seconds_total",
               "Time spent in the operator. Small steps are sampled."),
        METRIC("state_bytes", INT8, "operator_state_bytes", "The size of the operator's state.")),
     ANY_KIND, describe_operators, .filtered = true,
     .doc = "A row for each operator of a materialized view, an indexed view or a sink."},

    {15021, "hot_keys", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("object_id", "object"),
        COLUMN("operator_id", INT4, "As in `operators`; NULL for a source's or an index's own key."),
        COLUMN("key_columns", TEXT, "The key's columns, as `EXPLAIN` names them."),
        COLUMN("key", TEXT, "Their values, between commas, cut at 200 bytes."),
        COLUMN("share", FLOAT8, "The fraction of the changes that have this key.")),
     ANY_KIND, describe_hot_keys, .filtered = true,
     .doc = "A row for each of the commonest keys of the last 30 to 60 seconds, for those who may "
            "read the object and all its inputs."},

    {15022, "checkpoints", SYSTEM_COLUMNS(
        COLUMN("number", INT8, "Counts from 1 when the server starts."),
        COLUMN("started_at", TIMESTAMPTZ, "When it began."),
        COLUMN("duration_ms", FLOAT8, "How long it took."),
        COLUMN("pause_ms", FLOAT8, "How long it held up the ticks."),
        COLUMN("written_bytes", INT8, "The size of the state that it stored."),
        COLUMN("state_bytes", INT8, "The size of all the state, with what was stored before."),
        COLUMN("log_bytes", INT8, "The size of the log records that it replaces."),
        COLUMN("error", TEXT, "Why it failed, if it did.")),
     .fill = list_checkpoints, .doc = "A row for each of the last 100 checkpoints."},

    {15023, "dependencies", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("object_id", "object"),
        COLUMN("kind", TEXT, "`source`, `view`, `materialized view`, `index` or `sink`."),
        COLUMN("input_id", INT8, "The OID of what it reads."),
        COLUMN("input_schema", TEXT, "That object's schema."),
        COLUMN("input", TEXT, "That object's name."),
        COLUMN("input_kind", TEXT, "As `kind`, or `table` or `system relation`.")),
     ANY_KIND, describe_dependencies, .filtered = true,
     .doc = "A row for each edge of the graph from sources and tables, through views, to sinks."},

    {15024, "server", SYSTEM_COLUMNS(
        METRIC("version", TEXT, "version_info", "The release of Freshet.", STATES(NULL)),
        METRIC("started_at", TIMESTAMPTZ, "start_time_seconds", "When the server started."),
        COLUMN("uptime_seconds", FLOAT8, "How long ago that was."),
        METRIC("cpu_seconds", FLOAT8, "cpu_seconds_total", "CPU time of all its threads."),
        METRIC("ticks", INT8, "ticks_total", "Ticks published."),
        METRIC("log_bytes", INT8, "log_bytes", "Disk space taken by the log."),
        METRIC("data_bytes", INT8, "data_bytes",
               "Disk space taken by the rest of the data directory."),
        METRIC("disk_free_bytes", INT8, "disk_free_bytes",
               "Space left on the data directory's file system."),
        METRIC("disk_size_bytes", INT8, "disk_size_bytes",
               "The size of the data directory's file system."),
        METRIC("memory_bytes", INT8, "memory_bytes",
               "Resident memory, without the pages of files that the kernel caches."),
        METRIC("memory_budget_bytes", INT8, "memory_budget_bytes", "The value of `--memory`."),
        METRIC("connections", INT8, "connections", "Open sessions, of either protocol."),
        METRIC("subscribers", INT8, "subscribers", "Open subscriptions."),
        METRIC("checkpoints", INT8, "checkpoints_total", "Checkpoints tried."),
        METRIC("failed_checkpoints", INT8, "checkpoint_failures_total", "Checkpoints that failed."),
        METRIC("checkpoint_seconds", FLOAT8, "checkpoint_seconds_total",
               "Time that checkpoints took."),
        METRIC("checkpoint_pause_seconds", FLOAT8, "checkpoint_pause_seconds_total",
               "Time that checkpoints held up the ticks."),
        METRIC("logged_warnings", INT8, "logged_warnings_total", "Warnings in the server's log."),
        METRIC("logged_errors", INT8, "logged_errors_total", "Errors in the server's log."),
        METRIC("writes_stopped", INT8, "writes_stopped",
               "1 while the disk is too full, or failing, to take writes.")),
     .fill = describe_server, .filtered = true, .doc = "One row."},

    {15025, "metrics", SYSTEM_COLUMNS(
        COLUMN("name", TEXT, "Its name in Prometheus."),
        COLUMN("type", TEXT, "`counter`, `gauge` or `histogram`."),
        COLUMN("labels", TEXT_ARRAY, "The names of its labels."),
        COLUMN("relation", TEXT, "The relation that it is read from."),
        COLUMN("column_name", TEXT, "The column that it is read from."),
        COLUMN("description", TEXT, "Its help text.")),
     .fill = list_metrics, .filtered = true, .doc = "A row for each metric at `/metrics`."},

    {DEFINITIONS_ID, "definitions", SYSTEM_COLUMNS(
        OBJECT_COLUMNS("id", "name"),
        COLUMN("type", TEXT, "Its kind, such as `materialized view`."),
        COLUMN("parent_id", INT8, "The OID of the object that it is dropped with."),
        COLUMN("depends_on", OID_ARRAY, "The objects that it needs."),
        COLUMN("is_recomputable", BOOL, "Whether a view's inputs still hold all that it absorbed."),
        COLUMN("create_sql", TEXT, "The statement that would create it as it now is."),
        COLUMN("properties_sql", TEXT, "The statements for its comments, owner and grants.")),
     ANY_KIND, describe_definition, .filtered = true,
     .doc = "A row for each object, schema and role. `freshet apply` and `freshet dump` read it."},

    {15005, "functions", SYSTEM_COLUMNS(
        COLUMN("name", TEXT, "The function's name, or the operator."),
        COLUMN("kind", TEXT, "Such as `function`, `operator`, `aggregate` or `window`."),
        COLUMN("signature", TEXT, "How it is called."),
        COLUMN("argument_types", TEXT_ARRAY, "The types of its arguments."),
        COLUMN("is_variadic", BOOL, "Whether the last argument may be repeated."),
        COLUMN("result_type", TEXT, "The type of its result."),
        COLUMN("is_repeatable", BOOL, "Whether the same arguments always give the same result."),
        COLUMN("description", TEXT, "What it does."),
        COLUMN("example", TEXT, "An expression that uses it."),
        COLUMN("example_result", TEXT, "That expression's value.")),
     .fill = system_list_functions, .filtered = true,
     .doc = "A row for each signature of a built-in function or operator."},
};
// clang-format on

const SystemSchema freshet_catalog_schema = {FRESHET_CATALOG_ID, "freshet_catalog", relations,
                                             COUNT_OF(relations)};
