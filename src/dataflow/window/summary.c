/* dataflow/window/summary.c: the other aggregates over a frame. An accumulator takes rows as they
 * enter and leave; a fold is computed from all the queued rows. Either's result stands until the
 * frame moves. */
#include "dataflow/window/slider.h"

typedef struct Summary {
    Slider slider;
    const Accumulator *accumulator; /* NULL for a fold. */
    uint8_t *state;
    Vec *args;
    Arena arena; /* For the result. */
    Datum value;
    bool is_null;
} Summary;

static void accumulate(Summary *summary, Track *track, int64_t weight) {
    if (!slider_takes_row(&summary->slider, track)) return;
    for (size_t a = 0; a < summary->slider.follower.call->args.len; a++) {
        const Vec *column = &track_values(track)->columns[a];
        summary->args[a].values = column->values + track->at;
        summary->args[a].nulls = column->nulls + track->at;
    }
    summary->accumulator->add(&summary->state, 0, summary->args, &weight, 1);
}

static void add_row(Slider *slider, Stretch *stretch) {
    accumulate((Summary *)slider, stretch->head, 1);
}

static void remove_row(Slider *slider, Stretch *stretch) {
    accumulate((Summary *)slider, stretch->tail, -1);
}

static void queue_row(Slider *slider, Stretch *stretch) {
    if (slider_takes_row(slider, stretch->head)) queue_push(stretch)->row.weight = 1;
}

static bool summary_open(Follower *follower, Error *err) {
    Summary *summary = (Summary *)follower;
    Slider *slider = &summary->slider;
    const WindowCall *call = follower->call;
    Sweep *sweep = follower->sweep;
    summary->accumulator = call->func->accumulator;
    summary->args = ARENA_ARRAY(sweep->arena, Vec, call->args.len);
    for (size_t a = 0; a < call->args.len; a++)
        summary->args[a].type = sweep->layout->types.items[call->args.items[a]];
    slider->columns = slider_aggregate_columns(slider);
    if (summary->accumulator) {
        summary->state = arena_zalloc(sweep->arena, summary->accumulator->size);
        slider->enter = add_row;
        slider->leave = remove_row;
    } else {
        slider->enter = queue_row;
        slider->queues_all = true;
    }
    return slider_open(slider, &call->frame, err);
}

static void summary_reset(Follower *follower) {
    Summary *summary = (Summary *)follower;
    slider_reset(follower);
    if (!summary->accumulator) return;
    if (summary->accumulator->release) summary->accumulator->release(summary->state);
    memset(summary->state, 0, summary->accumulator->size);
}

static bool fold_frame(Summary *summary, Call *call) {
    const Slider *slider = &summary->slider;
    const WindowCall *plan = slider->follower.call;
    LIST(Entry) rows = {0};
    if (!cancel_check(call->env->cancel, call->err)) return false;
    for (size_t s = 0; s < slider->stretch_count; s++)
        for (size_t i = 0; i < queue_len(&slider->stretches[s]); i++)
            list_push(call->arena, &rows, queue_at(&slider->stretches[s], i)->row);
    Batch args = layout_decode(slider->follower.sweep->layout, rows.items, rows.len,
                               plan->args.items, plan->args.len, call->arena);
    call->args = args.columns;
    call->len = args.len;
    return plan->func->fold(call, args.weights, &summary->value);
}

static bool summarise(Summary *summary, Error *err) {
    const Follower *follower = &summary->slider.follower;
    Call call = {.env = follower->sweep->op->flow->host.env,
                 .arena = &summary->arena,
                 .args = summary->args,
                 .arg_count = follower->call->args.len,
                 .len = 1,
                 .out = {follower->result, &summary->value, &summary->is_null},
                 .err = err};
    arena_reset(&summary->arena);
    summary->is_null = false;
    return summary->accumulator
               ? summary->accumulator->result(&call, summary->state, &summary->value)
               : fold_frame(summary, &call);
}

static bool summary_compute(Follower *follower, Results *out, size_t row, Error *err) {
    Summary *summary = (Summary *)follower;
    if (!slider_move(&summary->slider, out->arena, err) ||
        (summary->slider.has_moved && !summarise(summary, err)))
        return false;
    summary->slider.has_moved = false;
    if (summary->is_null) return results_set_null(out, row);
    out->vec.values[row] = datum_copy(out->arena, follower->result, summary->value);
    return true;
}

/* The same rows can leave an accumulator with different bytes, so those are compared only when the
 * tracks do not say which rows it has. */
static void summary_save(const Follower *follower, SweepState *out) {
    const Summary *summary = (const Summary *)follower;
    if (summary->accumulator)
        summary->accumulator->save(
            summary->state, summary->slider.stretches->tail ? &out->derived : &out->identity);
}

static void summary_load(Follower *follower, Reader *identity, Reader *derived) {
    Summary *summary = (Summary *)follower;
    if (summary->accumulator)
        summary->accumulator->load(summary->state,
                                   summary->slider.stretches->tail ? derived : identity);
    else
        slider_refill(&summary->slider);
}

static void summary_close(Follower *follower) {
    summary_reset(follower);
    slider_close(follower);
    arena_release(&((Summary *)follower)->arena);
}

const FollowerClass summary_class = {sizeof(Summary), summary_open, summary_reset, summary_compute,
                                     summary_save,    summary_load, summary_close};
