#include "dataflow/pairs.h"

/* Spreads the values of the pairs that have a right row over all the pairs. */
static Vec with_padding(const RowPairs *pairs, const Vec *values, Arena *arena) {
    Vec all = vec_new(arena, values->type, pairs->len);
    for (size_t i = 0, from = 0; i < pairs->len; i++) {
        all.nulls[i] = pairs->padded[i] || values->nulls[from];
        all.values[i] = all.nulls[i] ? (Datum){0} : values->values[from];
        from += !pairs->padded[i];
    }
    return all;
}

Batch pairs_decode(const RowPairs *pairs, Op *op, const Layout *left, const Layout *right,
                   const int *right_columns) {
    Arena *arena = &op->scratch;
    Batch batch = layout_decode(left, pairs->left, pairs->len, NULL, left->types.len, arena);
    Batch more = layout_decode(right, pairs->right, pairs->rights, right_columns,
                               op_input(op, 1)->types.len, arena);
    for (size_t c = 0; pairs->rights < pairs->len && c < more.width; c++)
        more.columns[c] = with_padding(pairs, &more.columns[c], arena);
    more.len = pairs->len;
    batch_add_columns(arena, &batch, &more);
    return batch;
}
