#include "engine/statements/writer.h"

#include "engine/query.h"

static void release_scratch(void *arena) { arena_release(arena); }

Writer *writer_new(Command *command, const WritePlan *plan) {
    Writer *writer = ARENA_NEW(command->arena, Writer);
    *writer = (Writer){command, *plan};
    arena_defer(command->arena, release_scratch, &writer->scratch);
    return writer;
}

bool writer_evaluate(Writer *writer, const Expr *expr, const Batch *rows, Vec *out, Error *err) {
    Eval eval = eval_begin(&writer->command->env, rows, &writer->scratch);
    *out = expr_eval(&eval, expr, NULL);
    for (size_t i = 0; eval.has_faults && i < rows->len; i++)
        if (eval.faults[i]) return fault_to_error(eval.faults[i], err), false;
    return true;
}

static bool show_failing_row(Writer *writer, const Batch *rows, size_t row, Error *err) {
    Buf text = {.arena = &writer->scratch};
    batch_print_row(rows, row, &writer->command->env.style, &text);
    error_detail(err, "Failing row contains (%s).", buf_cstr(&text));
    err->rows_of = writer->plan.table->id;
    return false;
}

bool writer_check(Writer *writer, const Batch *rows, Error *err) {
    const Object *table = writer->plan.table;
    for (size_t c = 0; c < table->columns.len; c++) {
        const bool *nulls = rows->columns[c].nulls;
        const bool *null = table->columns.items[c].not_null ? memchr(nulls, true, rows->len) : NULL;
        if (!null) continue;
        error_fill(err, SQLSTATE_NOT_NULL_VIOLATION,
                   "null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                   table->columns.items[c].name, table->name);
        catalog_blame(writer->command->catalog, table->id, table->columns.items[c].name, "", err);
        return show_failing_row(writer, rows, (size_t)(null - nulls), err);
    }
    for (size_t c = 0; c < writer->plan.checks.len; c++) {
        Vec passes;
        if (!writer_evaluate(writer, writer->plan.checks.items[c], rows, &passes, err))
            return false;
        for (size_t i = 0; i < rows->len; i++) {
            if (passes.nulls[i] || passes.values[i].i) continue;
            error_fill(err, SQLSTATE_CHECK_VIOLATION,
                       "new row for relation \"%s\" violates check constraint \"%s\"", table->name,
                       table->checks.items[c].name);
            catalog_blame(writer->command->catalog, table->id, "", table->checks.items[c].name,
                          err);
            return show_failing_row(writer, rows, i, err);
        }
    }
    return true;
}

static Batch columns_from(const Batch *rows, size_t first, size_t width) {
    return (Batch){rows->len, width, rows->columns + first, rows->weights};
}

static void record(Writer *writer, const Batch *rows) {
    Arena *arena = writer->command->arena;
    for (size_t i = 0; i < rows->len; i++) writer->count += (uint64_t)rows->weights[i];
    if (writer->plan.returning) list_push(arena, &writer->written, batch_copy(arena, rows));
}

static bool retract(Writer *writer, const Batch *rows, Error *err) {
    const Object *table = writer->plan.table;
    Batch old = columns_from(rows, 0, table->columns.len);
    old.weights = ARENA_ARRAY(&writer->scratch, int64_t, rows->len);
    for (size_t i = 0; i < rows->len; i++) old.weights[i] = -rows->weights[i];
    return txn_write(writer->command->txn, table->id, &old, err);
}

bool writer_insert(Writer *writer, const Batch *rows, Error *err) {
    const Object *table = writer->plan.table;
    Batch own = columns_from(rows, 0, table->columns.len);
    if (!writer_check(writer, &own, err) || !txn_write(writer->command->txn, table->id, &own, err))
        return false;
    record(writer, rows);
    return true;
}

bool writer_update(Writer *writer, const Batch *rows, Error *err) {
    size_t width = writer->plan.table->columns.len;
    Batch replacements = columns_from(rows, width, rows->width - width);
    return retract(writer, rows, err) && writer_insert(writer, &replacements, err);
}

bool writer_delete(Writer *writer, const Batch *rows, Error *err) {
    if (!retract(writer, rows, err)) return false;
    record(writer, rows);
    return true;
}

bool writer_run(Writer *writer, const Plan *plan, const BatchList *given, WriteRows *write,
                Error *err) {
    Query *query = query_open(writer->command->txn, plan, &writer->command->env, given, err);
    if (!query) return false;
    Batch rows;
    RowStatus status;
    do {
        arena_reset(&writer->scratch);
        status = query_next(query, &rows, err);
    } while (status == ROW_READY && write(writer, &rows, err));
    query_close(query);
    return status == ROW_DONE;
}

/* RETURNING runs first, so that its subqueries see the table as the statement found it. */
bool writer_finish(Writer *writer, Error *err) {
    Command *command = writer->command;
    if (writer->plan.returning) {
        BatchList returned;
        if (!command_collect(command, writer->plan.returning, &writer->written, &returned, err))
            return false;
        command_return(command, returned);
    }
    command->counts = true;
    command->count = writer->count;
    return txn_finish_write(command->txn, err);
}
