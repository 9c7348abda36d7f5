/* engine/system/statistics.h: where the rows of freshet_catalog's relations come from.
 * freshet_catalog.c defines their columns. */
#pragma once

#include "engine/system/relation.h"

#define OBJECT_CELLS(scan, object)                                                                 \
    cell_int((object)->id), cell_schema_if_any(scan, object), cell_text((object)->name)

/* A view that is being filled may be in a schema that is not committed yet. */
static inline Param cell_schema_if_any(const SystemScan *scan, const Object *object) {
    const Object *schema = catalog_get(scan->catalog, object->schema);
    return cell_text(schema ? schema->name : NULL);
}

static inline Param cell_known(int64_t value) { return value < 0 ? cell_null() : cell_int(value); }

typedef bool SystemDescribe(SystemScan *scan, const Object *object, Error *err);
typedef bool SystemFill(SystemScan *scan, Error *err);

/* object_statistics.c */
SystemDescribe describe_source, describe_partitions, describe_view, describe_view_errors,
    describe_sink, describe_dependencies;
SystemFill list_backfilling;

/* freshet_definitions.c */
SystemDescribe describe_definition;

/* latency_statistics.c */
SystemDescribe describe_latency, describe_latency_histograms;

/* operator_statistics.c */
SystemDescribe describe_operators, describe_hot_keys;

/* server_statistics.c */
SystemFill describe_server, list_checkpoints, list_metrics;
