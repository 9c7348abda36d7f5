/* dataflow/faults.c: a failing row as data, and back again as an error. */
#include "dataflow/op.h"

static Type fault_types[FAULT_WIDTH] = {
    {TYPE_TEXT, -1}, {TYPE_TEXT, -1}, {TYPE_TEXT, -1}, {TYPE_INT4, -1}};

const Layout fault_layout = {.types = {fault_types, FAULT_WIDTH}};

bool op_fault(Op *op, const Fault *fault, const Batch *input, size_t row, Error *err) {
    if (!op->faults) {
        fault_to_error(fault, err);
        return false;
    }
    Buf text = {.arena = &op->scratch};
    buf_byte(&text, '(');
    batch_print_row(input, row, &op->flow->host.env->style, &text);
    buf_byte(&text, ')');
    Batch batch = batch_new(&op->scratch, fault_types, FAULT_WIDTH, 1);
    batch.len = 1;
    batch.weights[0] = input->weights[row];
    batch.columns[FAULT_SQLSTATE].values->bytes = bytes_of_str(fault->sqlstate);
    batch.columns[FAULT_MESSAGE].values->bytes = bytes_of_str(fault->message);
    batch.columns[FAULT_INPUT].values->bytes = buf_bytes(&text);
    batch.columns[FAULT_OPERATOR].values->i = op->id;
    builder_add_batch(op->faults, &fault_layout, &batch);
    return true;
}

bool faults_describe(RunList *faults, Error *err) {
    Arena arena = {0};
    Cursor cursor = {0};
    Entry entry;
    if (run_list_totals(faults).weight <= 0) return false;
    *err = (Error){0};
    cursor_open(&cursor, faults, NULL, err);
    cursor_scan(&cursor, (Bytes){0});
    if (cursor_next(&cursor, &entry)) {
        const Vec *fault =
            layout_decode(&fault_layout, &entry, 1, NULL, FAULT_WIDTH, &arena).columns;
        error_set(err, arena_str(&arena, fault[FAULT_SQLSTATE].values->bytes), "%.*s",
                  BYTES_ARG(fault[FAULT_MESSAGE].values->bytes));
        Bytes input = fault[FAULT_INPUT].values->bytes;
        if (!bytes_equal(input, bytes_of_str("()")))
            error_detail(err, "The failing input is %.*s.", BYTES_ARG(input));
        err->rows_of = ERROR_ROWS_UNKNOWN;
    }
    cursor_close(&cursor);
    arena_release(&arena);
    return true;
}
