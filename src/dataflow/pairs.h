/* dataflow/pairs.h: stored rows side by side, on their way to becoming one batch. */
#pragma once

#include "dataflow/op.h"

typedef struct RowPairs {
    Entry left[BATCH_ROWS];  /* With the pair's weight. */
    Entry right[BATCH_ROWS]; /* Only for the pairs that are not padded. */
    bool padded[BATCH_ROWS];
    size_t len, rights;
} RowPairs;

static inline void pairs_clear(RowPairs *pairs) { pairs->len = pairs->rights = 0; }

/* A NULL `right` stands for a row of NULLs. */
static inline void pairs_add(RowPairs *pairs, const Entry *left, const Entry *right,
                             int64_t weight) {
    if (right) pairs->right[pairs->rights++] = *right;
    pairs->padded[pairs->len] = !right;
    pairs->left[pairs->len] = *left;
    pairs->left[pairs->len++].weight = weight;
}

/* The columns of the operator's two inputs, in its scratch arena. `right_columns` is as for
 * layout_decode. */
Batch pairs_decode(const RowPairs *pairs, Op *op, const Layout *left, const Layout *right,
                   const int *right_columns);
