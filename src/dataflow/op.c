#include "dataflow/op.h"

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

KeyTable *op_register(Op *op, uint32_t slot) {
    return op_key_table(op, slot,
                        (KeyStateClass){sizeof(int64_t), NULL, save_register, load_register});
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
    return (Builder){merger_store(op->flow->host.state->storage->merger), op_pool(op),
                     op->flow->host.quota};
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

void op_add_built(const Op *op, Spine *spine, Builder *change) {
    RunList *runs = builder_finish(change);
    if (!runs) return;
    spine_push(spine, runs);
    if (op->repeats) spine_tidy(spine);
    run_list_release(runs);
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

Layout op_keyed_layout(Op *op, int input) {
    return (Layout){op_input(op, input)->types, operator_key(op->node, input, &op->flow->arena)};
}
