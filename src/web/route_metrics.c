/* web/route_metrics.c: GET /metrics, in Prometheus's text format. It selects from the relations
 * whose columns define metrics, as the client's role, so it shows what SQL would show. */
#include "engine/system/relation.h"
#include "values/datetime.h"
#include "web/routes.h"

#include <inttypes.h>
#include <stdio.h>

/* One row of one relation. */
typedef struct Sample {
    const SystemColumn *columns;
    const Batch *batch;
    size_t row;
} Sample;

static void write_escaped(Bytes text, Buf *out) {
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.ptr[i];
        if (byte == '\\' || byte == '"' || byte == '\n') buf_byte(out, '\\');
        buf_byte(out, byte == '\n' ? 'n' : byte);
    }
}

static void write_datum(TypeId type, Datum value, Buf *out) {
    datum_print(type_of(type), value, &(TextStyle){0}, out);
}

static void write_label(const char *name, TypeId type, Datum value, bool *is_first, Buf *out) {
    buf_printf(out, "%c%s=\"", *is_first ? '{' : ',', name);
    *is_first = false;
    if (type == TYPE_TEXT)
        write_escaped(value.bytes, out);
    else
        write_datum(type, value, out);
    buf_byte(out, '"');
}

/* Up to the value. `extra` is the name of one more label, or NULL. */
static void write_series(const Sample *sample, const char *name, const char *suffix,
                         const char *extra, Bytes extra_value, Buf *out) {
    bool is_first = true;
    buf_printf(out, "%s%s", name, suffix);
    for (size_t c = 0; sample->columns[c].name; c++) {
        const SystemColumn *column = &sample->columns[c];
        Param cell = cell_at(sample->batch, c, sample->row);
        if (column->label && !cell.is_null)
            write_label(column->label, column->type, cell.value, &is_first, out);
    }
    if (extra) write_label(extra, TYPE_TEXT, (Datum){.bytes = extra_value}, &is_first, out);
    buf_str(out, is_first ? " " : "} ");
}

static void write_states(const Sample *sample, const SystemColumn *column, Bytes state, Buf *out) {
    write_series(sample, column->metric, "", column->name, state, out);
    buf_str(out, "1\n");
    for (const char *const *other = column->states; *other; other++) {
        if (bytes_equal(state, bytes_of_str(*other))) continue;
        write_series(sample, column->metric, "", column->name, bytes_of_str(*other), out);
        buf_str(out, "0\n");
    }
}

static void write_number(const SystemColumn *column, Datum value, Buf *out) {
    const char *unit = strrchr(column->name, '_');
    if (column->type == TYPE_TIMESTAMPTZ) {
        write_datum(TYPE_FLOAT8, (Datum){.f = (double)timestamp_to_unix_ms(value.i) / 1000}, out);
    } else if (unit && !strcmp(unit, "_ms")) {
        double ms = column->type == TYPE_FLOAT8 ? value.f : (double)value.i;
        write_datum(TYPE_FLOAT8, (Datum){.f = ms / 1000}, out);
    } else {
        write_datum(column->type, value, out);
    }
    buf_byte(out, '\n');
}

static void write_histogram(const Sample *sample, size_t c, Buf *out) {
    const char *name = sample->columns[c].metric;
    const Vec *vecs = &sample->batch->columns[c];
    ArrayIter buckets = array_iter(vecs[0].type, vecs[0].values[sample->row]);
    ArrayIter bounds = array_iter(vecs[1].type, vecs[1].values[sample->row]);
    Datum count = {0}, bound;
    for (bool is_null;
         array_next(&bounds, &bound, &is_null) && array_next(&buckets, &count, &is_null);) {
        char text[32] = "+Inf";
        if (buckets.left) snprintf(text, sizeof text, "%g", bound.f);
        write_series(sample, name, "_bucket", "le", bytes_of_str(text), out);
        buf_printf(out, "%" PRId64 "\n", count.i);
    }
    write_series(sample, name, "_sum", NULL, (Bytes){0}, out);
    write_number(&sample->columns[c + 2], vecs[2].values[sample->row], out);
    write_series(sample, name, "_count", NULL, (Bytes){0}, out);
    buf_printf(out, "%" PRId64 "\n", count.i);
}

static void write_sample(const Sample *sample, size_t c, Buf *out) {
    const SystemColumn *column = &sample->columns[c];
    Param cell = cell_at(sample->batch, c, sample->row);
    if (cell.is_null) return;
    if (column->states) {
        write_states(sample, column, cell.value.bytes, out);
    } else if (type_is_array(column->type)) {
        write_histogram(sample, c, out);
    } else {
        write_series(sample, column->metric, "", NULL, (Bytes){0}, out);
        write_number(column, cell.value, out);
    }
}

static void write_family(const SystemColumn *columns, size_t c, const BatchList *rows, Buf *out) {
    const SystemColumn *column = &columns[c];
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", column->metric, column->doc, column->metric,
               system_metric_type(column));
    for (size_t b = 0; b < rows->len; b++)
        for (size_t row = 0; row < rows->items[b].len; row++)
            write_sample(&(Sample){columns, &rows->items[b], row}, c, out);
}

static bool select_all(Request *request, const SystemRelation *relation, BatchList *out,
                       Error *err) {
    Arena *arena = &request->arena;
    const char *sql = arena_printf(arena, "SELECT * FROM freshet_catalog.%s", relation->name);
    size_t count;
    if (!session_parse(request->session, sql, &count, err)) return false;
    Portal *portal = session_start(request->session, 0, err);
    if (!portal) return false;
    Batch rows;
    PortalStatus status;
    while ((status = portal_next(portal, NO_DEADLINE, &rows, err)) == PORTAL_ROWS)
        list_push(arena, out, batch_copy(arena, &rows));
    return status == PORTAL_DONE && session_sync(request->session, err);
}

static bool write_relation(Request *request, const SystemRelation *relation, Error *err) {
    const SystemColumn *columns = relation->columns;
    size_t c = 0;
    while (columns[c].name && !columns[c].metric) c++;
    if (!columns[c].name) return true;
    BatchList rows = {0};
    if (!select_all(request, relation, &rows, err)) return false;
    for (; columns[c].name; c++)
        if (columns[c].metric) write_family(columns, c, &rows, &request->answer.body);
    return true;
}

static void answer_metrics(Request *request) {
    Error err;
    for (size_t r = 0; r < freshet_catalog_schema.relation_count; r++) {
        if (write_relation(request, &freshet_catalog_schema.relations[r], &err)) continue;
        session_abort(request->session);
        request_fail(request, &err, NULL);
        return;
    }
    request_answer(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

const Route metrics_route = {"GET", "/metrics", answer_metrics, NEEDS_SESSION};
