#include "dataflow/op.h"

static Type fault_types[FAULT_WIDTH] = {
    {TYPE_TEXT, -1}, {TYPE_TEXT, -1}, {TYPE_TEXT, -1}, {TYPE_INT4, -1}};

const Layout fault_layout = {.types = {fault_types, FAULT_WIDTH}};

const PlanNode *op_input(const Op *op, int input) {
    return &op->flow->plan->nodes.items[op->node->inputs.items[input]];
}

Spine *op_spine(Op *op, uint32_t slot) {
    return state_spine(op->flow->host.state, op->id, slot, SPINE_WEIGHTED);
}

KeyTable *op_key_table(Op *op, uint32_t slot, KeyStateClass class) {
    FlowContext *flow = op->flow;
    Spine *spine = state_spine(flow->host.state, op->id, slot, SPINE_LATEST);
    KeyTable *table = key_table_open(class, spine, flow->host.state->storage, &flow->damage);
    list_push(&flow->arena, &flow->tables, table);
    list_push(&flow->arena, &flow->table_owners, (int)op->id);
    return table;
}

static bool save_register(void *context, const uint8_t *state, Buf *out) {
    buf_put_int(out, *(const int64_t *)state);
    return true;
}

static void load_register(void *context, uint8_t *state, Reader *in) {
    *(int64_t *)state = reader_int(in);
}

static void release_register(void *context, uint8_t *state) {}

KeyTable *op_register(Op *op, uint32_t slot) {
    return op_key_table(
        op, slot,
        (KeyStateClass){sizeof(int64_t), NULL, save_register, load_register, release_register});
}

int64_t *register_value(KeyTable *table) {
    static const uint8_t no_key[ENCODING_SLACK];
    uint8_t *state;
    key_table_get(table, &(Entry){no_key}, 1, &state);
    return (int64_t *)state;
}

Pool *op_pool(const Op *op) {
    return op->flow->host.state ? op->flow->host.state->storage->pool : NULL;
}

Builder op_builder(const Op *op) {
    return (Builder){merger_store(op->flow->host.state->storage->merger), op_pool(op)};
}

void op_keep(const Op *op, Spine *spine, RunList *change) {
    if (!change || !op->repeats) return;
    spine_push(spine, change);
    spine_tidy(spine);
}

void op_keep_built(const Op *op, Spine *spine, Builder *change) {
    RunList *runs = builder_finish(change);
    op_keep(op, spine, runs);
    run_list_release(runs);
}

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

bool op_row_count(Op *op, const Expr *expr, const char *clause, int64_t *count, Error *err) {
    Datum value;
    bool is_null = true;
    if (expr && !expr_eval_one(expr, op->flow->host.env, &op->scratch, &value, &is_null, err))
        return false;
    if (is_null) return true;
    *count = value.i;
    const char *sqlstate = strcmp(clause, "LIMIT")
                               ? SQLSTATE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE
                               : SQLSTATE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE;
    return value.i >= 0 || error_set(err, sqlstate, "%s must not be negative", clause);
}

bool weight_multiply(int64_t a, int64_t b, int64_t *product, Error *err) {
    if (!__builtin_mul_overflow(a, b, product) && *product <= WEIGHT_MAX && *product >= -WEIGHT_MAX)
        return true;
    error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a row would have more than 2^48 copies");
    error_hint(err, "Check for a missing join condition.");
    return false;
}

Layout op_group_layout(Op *op, SortKeyList group, IntList *columns) {
    Layout layout = {.types = {op->node->types.items, group.len}};
    for (size_t k = 0; k < group.len; k++) {
        SortKey key = group.items[k];
        list_push(&op->flow->arena, columns, key.column);
        key.column = (int)k;
        list_push(&op->flow->arena, &layout.key, key);
    }
    return layout;
}

void outbox_seal(Outbox *outbox, Op *op) {
    outbox_start(outbox, op, builder_finish(&outbox->builder));
}

void outbox_start(Outbox *outbox, Op *op, RunList *runs) {
    outbox->runs = runs;
    cursor_open(&outbox->cursor, outbox->runs, NULL, &op->flow->damage);
    cursor_scan(&outbox->cursor, (Bytes){0});
}

OpStatus outbox_pull(Outbox *outbox, Op *op, const Layout *layout, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = cursor_take(&outbox->cursor, entries, BATCH_ROWS);
    if (len) {
        *out = layout_decode(layout, entries, len, NULL, layout->types.len, &op->scratch);
        return OP_BATCH;
    }
    run_list_release(outbox->runs);
    outbox->runs = NULL;
    return OP_DRAINED;
}

void outbox_close(Outbox *outbox) {
    builder_release(&outbox->builder);
    run_list_release(outbox->runs);
    cursor_close(&outbox->cursor);
}
