/* dataflow/lookup_join.c: joins the step's new left rows to the right input as the step leaves it.
 * The left rows are sorted, so that the probes walk forward, and are then forgotten. In a left join
 * each one's pairs are followed by a padded one, which stays if none of them met the condition. */
#include "dataflow/join_sides.h"
#include "dataflow/pairs.h"

typedef struct LookupJoin {
    Op op;
    Layout layouts[2];
    Builder builders[2];
    const ScanPlan *shared; /* Set if the right input is a relation's own arrangement. */
    Spine *spine;           /* Otherwise, its rows. */
    /* For the step: */
    bool sealed;
    const Layout *right_layout;
    RunList *lefts, *rights;
    Cursor rows, partners;
    Entry row;
    LIST(Entry) found; /* The partners of `key`, unless there are too many. */
    Bytes key;
    bool has_all;
    size_t next;
    bool finding; /* There may be more partners for `row`. */
    bool matched; /* A pair since the last padded one has met the condition. */
} LookupJoin;

static bool lookup_open(Op *op, Error *err) {
    LookupJoin *join = (LookupJoin *)op;
    const PlanNode *right = op_input(op, RIGHT);
    if (right->kind == PLAN_SCAN && right->scan.arranged)
        join->shared = &right->scan;
    else
        join->spine = op_spine(op, RIGHT);
    for (int s = LEFT; s <= RIGHT; s++) {
        join->layouts[s] = op_keyed_layout(op, s);
        join->builders[s] = op_builder(op);
    }
    return true;
}

static void lookup_push(Op *op, int input, const Batch *batch) {
    LookupJoin *join = (LookupJoin *)op;
    builder_add_batch(&join->builders[input], &join->layouts[input], batch);
}

/* Returns the spine that the rows come from, if there is one. */
static Spine *read_right(LookupJoin *join) {
    if (join->shared) {
        const FlowHost *host = &join->op.flow->host;
        FlowInput input = host->input(host->context, join->shared->relation);
        join->right_layout = input.layout;
        join->rights = run_list_concat(input.before, input.change);
        return input.spine;
    }
    RunList *change = builder_finish(&join->builders[RIGHT]);
    join->right_layout = &join->layouts[RIGHT];
    join->rights = spine_snapshot(join->spine);
    op_keep(&join->op, join->spine, change);
    run_list_append(&join->rights, change);
    return join->spine;
}

static bool lookup_seal(Op *op, Error *err) {
    LookupJoin *join = (LookupJoin *)op;
    Spine *probed = read_right(join);
    join->lefts = builder_finish(&join->builders[LEFT]);
    if (probed) spine_count_probes(probed, run_list_totals(join->lefts).keys);
    cursor_open(&join->partners, join->rights, NULL, &op->flow->damage);
    cursor_open(&join->rows, join->lefts, NULL, &op->flow->damage);
    cursor_scan(&join->rows, (Bytes){0});
    join->sealed = true;
    return true;
}

/* Left rows with one key come together, and share one probe. */
static void find_partners(LookupJoin *join) {
    Bytes key = entry_key(&join->row);
    join->next = 0;
    if (join->has_all && bytes_equal(key, join->key)) return;
    join->key = key;
    join->found.len = 0;
    cursor_find(&join->partners, key);
    for (Entry partner; join->found.len < BATCH_ROWS && cursor_next(&join->partners, &partner);)
        list_push(NULL, &join->found, partner);
    join->has_all = join->found.len < BATCH_ROWS;
}

static bool next_partner(LookupJoin *join, Entry *partner) {
    if (join->next == join->found.len)
        return !join->has_all && cursor_next(&join->partners, partner);
    *partner = join->found.items[join->next++];
    return true;
}

static bool fill_pairs(LookupJoin *join, RowPairs *pairs, Error *err) {
    const JoinPlan *plan = &join->op.node->lookup.join;
    while (pairs->len < BATCH_ROWS) {
        if (!join->finding) {
            if (!cursor_next(&join->rows, &join->row)) break;
            join->finding = join_key_can_match(plan, entry_key(&join->row));
            if (join->finding) find_partners(join);
        }
        Entry partner;
        int64_t weight = join->row.weight;
        join->finding = join->finding && next_partner(join, &partner);
        if (join->finding && !weight_multiply(weight, partner.weight, &weight, err)) return false;
        if (join->finding || plan->kind == JOIN_LEFT)
            pairs_add(pairs, &join->row, join->finding ? &partner : NULL, weight);
    }
    return true;
}

static bool select_pairs(LookupJoin *join, const RowPairs *pairs, Batch *batch, Error *err) {
    Op *op = &join->op;
    const Expr *condition = op->node->lookup.condition;
    bool live[BATCH_ROWS];
    for (size_t i = 0; i < pairs->len; i++) live[i] = !pairs->padded[i];
    Eval eval = eval_begin(op->flow->host.env, batch, &op->scratch);
    Vec met = condition ? expr_eval(&eval, condition, live) : (Vec){0};
    uint32_t kept[BATCH_ROWS];
    size_t len = 0;
    for (size_t i = 0; i < pairs->len; i++) {
        if (eval.has_faults && eval.faults[i]) {
            if (!op_fault(op, eval.faults[i], batch, i, err)) return false;
            continue;
        }
        bool keeps = live[i] ? !condition || (!met.nulls[i] && met.values[i].i) : !join->matched;
        join->matched = live[i] && (join->matched || keeps);
        if (keeps) kept[len++] = (uint32_t)i;
    }
    if (len < batch->len) *batch = batch_gather(&op->scratch, batch, kept, len);
    return true;
}

static void release_step(LookupJoin *join) {
    run_list_release(join->lefts);
    run_list_release(join->rights);
    join->lefts = join->rights = NULL;
    join->sealed = join->has_all = false;
}

static OpStatus lookup_pull(Op *op, Batch *out, Error *err) {
    LookupJoin *join = (LookupJoin *)op;
    RowPairs pairs;
    if (!join->sealed) return OP_DRAINED;
    pairs_clear(&pairs);
    if (!fill_pairs(join, &pairs, err)) return OP_FAILED;
    if (!pairs.len) {
        release_step(join);
        return OP_DRAINED;
    }
    *out = pairs_decode(&pairs, op, &join->layouts[LEFT], join->right_layout,
                        join->shared ? join->shared->columns.items : NULL);
    return select_pairs(join, &pairs, out, err) ? OP_BATCH : OP_FAILED;
}

static void lookup_close(Op *op) {
    LookupJoin *join = (LookupJoin *)op;
    release_step(join);
    for (int s = LEFT; s <= RIGHT; s++) builder_release(&join->builders[s]);
    list_free(&join->found);
    cursor_close(&join->rows);
    cursor_close(&join->partners);
}

const OpClass lookup_join_class = {sizeof(LookupJoin), lookup_open, lookup_push,
                                   lookup_seal,        lookup_pull, lookup_close};
