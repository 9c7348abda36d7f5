/* engine/statements/copy.c: COPY, as batches in and out. The protocol reads and writes the formats.
 */
#include "engine/session_state.h"
#include "engine/statements/copy_options.h"
#include "engine/statements/writer.h"

static bool copy_plan(Session *session, const Planner *planner, const Statement *statement,
                      Planned *out, Error *err) {
    return !statement->copy.statement ||
           planned_describe(session, planner, statement->copy.statement, err);
}

/* Adds the statement's columns to `spec`, and their places in the relation to `positions`. */
static bool choose_columns(Command *command, const Object *relation, CopySpec *spec,
                           IntList *positions, Error *err) {
    const ColumnNameList *names = &command->statement->copy.columns;
    bool *seen = ARENA_ARRAY(command->arena, bool, relation->columns.len);
    spec->table = relation->name;
    for (size_t i = 0; i < (names->len ? names->len : relation->columns.len); i++) {
        int at = names->len ? object_find_column(relation, names->items[i].name) : (int)i;
        if (at < 0)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                             "column \"%s\" of relation \"%s\" does not exist",
                             names->items[i].name, relation->name);
        const Column *column = &relation->columns.items[at];
        if (seen[at])
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                             "column \"%s\" specified more than once", column->name);
        seen[at] = true;
        list_push(command->arena, positions, at);
        list_push(command->arena, &spec->columns, (CopyColumn){column->name, column->type});
    }
    return copy_read_options(&command->statement->copy, spec, err);
}

typedef struct TableSink {
    CopySink sink;
    Writer *writer;
    IntList positions;
    const Expr **defaults; /* Per column of the table; NULL for one that the client sends. */
    const Expr *filter;
} TableSink;

static bool filter_rows(TableSink *sink, Batch *rows, Error *err) {
    Arena *scratch = &sink->writer->scratch;
    Vec passes;
    if (!writer_evaluate(sink->writer, sink->filter, rows, &passes, err)) return false;
    uint32_t *kept = ARENA_ARRAY(scratch, uint32_t, rows->len);
    size_t len = 0;
    for (size_t i = 0; i < rows->len; i++)
        if (!passes.nulls[i] && passes.values[i].i) kept[len++] = (uint32_t)i;
    *rows = batch_gather(scratch, rows, kept, len);
    return true;
}

static bool write_rows(CopySink *base, const Batch *sent, Error *err) {
    TableSink *sink = (TableSink *)base;
    Writer *writer = sink->writer;
    size_t width = writer->plan.table->columns.len;
    arena_reset(&writer->scratch);
    Batch rows = {sent->len, width, ARENA_ARRAY(&writer->scratch, Vec, width), sent->weights};
    for (size_t c = 0; c < sent->width; c++)
        rows.columns[sink->positions.items[c]] = sent->columns[c];
    for (size_t c = 0; c < width; c++)
        if (sink->defaults[c] &&
            !writer_evaluate(writer, sink->defaults[c], sent, &rows.columns[c], err))
            return false;
    if (sink->filter && !filter_rows(sink, &rows, err)) return false;
    return !rows.len || writer_insert(writer, &rows, err);
}

static bool finish_rows(CopySink *base, Error *err) {
    return writer_finish(((TableSink *)base)->writer, err);
}

static bool copy_from(Command *command, CopySpec *spec, Error *err) {
    const Statement *statement = command->statement;
    const Object *table =
        command_lock_named(command, &statement->name, PRIVILEGE_INSERT, LOCK_SHARED, err);
    TableSink *sink = ARENA_NEW(command->arena, TableSink);
    if (!table || !choose_columns(command, table, spec, &sink->positions, err)) return false;
    Planner planner = command_planner(command);
    sink->sink = (CopySink){write_rows, finish_rows};
    sink->writer = writer_new(command, &(WritePlan){table});
    sink->defaults = ARENA_ARRAY(command->arena, const Expr *, table->columns.len);
    for (size_t c = 0; c < table->columns.len; c++)
        if (!(sink->defaults[c] = plan_column_default(&planner, &table->columns.items[c], err)))
            return false;
    for (size_t i = 0; i < sink->positions.len; i++)
        sink->defaults[sink->positions.items[i]] = NULL;
    if (statement->copy.where &&
        !(sink->filter = plan_row_filter(&planner, statement->copy.where, table, err)))
        return false;
    command->sink = &sink->sink;
    return plan_checks(&planner, table, &sink->writer->plan.checks, err);
}

typedef struct ChosenColumns {
    Rows rows;
    Rows *all;
    IntList positions;
    Vec *columns;
} ChosenColumns;

static PortalStatus next_chosen(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    ChosenColumns *chosen = (ChosenColumns *)rows;
    PortalStatus status = chosen->all->next(chosen->all, deadline_ns, out, err);
    if (status != PORTAL_ROWS) return status;
    for (size_t c = 0; c < chosen->positions.len; c++)
        chosen->columns[c] = out->columns[chosen->positions.items[c]];
    out->columns = chosen->columns;
    out->width = chosen->positions.len;
    return PORTAL_ROWS;
}

static bool copy_relation(Command *command, CopySpec *spec, Error *err) {
    Planner planner = command_planner(command);
    const Object *relation = plan_find_relation(&planner, &command->statement->name, err);
    ChosenColumns *chosen = ARENA_NEW(command->arena, ChosenColumns);
    QueryPlan query;
    if (!relation || !choose_columns(command, relation, spec, &chosen->positions, err) ||
        !plan_relation(&planner, relation, PLAN_USE_ONCE, &query, err) ||
        !command_stream(command, &query, err))
        return false;
    chosen->rows.next = next_chosen;
    chosen->all = command->rows;
    chosen->columns = ARENA_ARRAY(command->arena, Vec, chosen->positions.len);
    command->rows = &chosen->rows;
    return true;
}

static bool describe_query(Command *command, const Portal *portal, CopySpec *spec, Error *err) {
    const ResultShape *shape = portal_shape(portal);
    if (!shape->has_rows)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "COPY query must have a RETURNING clause");
    for (size_t i = 0; i < shape->columns.len; i++)
        list_push(command->arena, &spec->columns,
                  (CopyColumn){shape->columns.items[i].name, shape->columns.items[i].type});
    return copy_read_options(&command->statement->copy, spec, err);
}

static bool copy_query(Command *command, CopySpec *spec, Error *err) {
    Portal *portal = portal_new_nested(command, command->statement->copy.statement, "", err);
    if (portal && describe_query(command, portal, spec, err))
        return portal_forward(portal, command, err);
    portal_release(portal);
    return false;
}

static bool copy_run(Command *command, Error *err) {
    const Copy *copy = &command->statement->copy;
    CopySpec *spec = ARENA_NEW(command->arena, CopySpec);
    command->copy = spec;
    command->counts = true;
    if (copy->from) return copy_from(command, spec, err);
    return copy->statement ? copy_query(command, spec, err) : copy_relation(command, spec, err);
}

const StatementClass copy_class = {"COPY", ACCESS_WRITES, copy_plan, copy_run};
