/* dataflow/window/extreme.c: min and max over a frame. A stretch queues only the values that no
 * later one beats, so its best is at the front, and each row is queued and dropped once. */
#include "dataflow/window/slider.h"

typedef struct BestValue {
    Slider slider;
    Layout layout; /* Of a value alone: the better has the lesser bytes. */
} BestValue;

static Bytes value_at(const BestValue *best, Track *track) {
    if (!track->cache) {
        Batch values = *track_values(track);
        values.width = 1;
        track->cache = layout_encode(&best->layout, &values, &track->arena);
    }
    return entry_bytes((const Entry *)track->cache + track->at);
}

static Bytes queued_value(const Stretch *stretch, size_t at) {
    return held_bytes(&queue_at(stretch, at)->value);
}

static void enter(Slider *slider, Stretch *stretch) {
    if (!slider_takes_row(slider, stretch->head)) return;
    Bytes value = value_at((BestValue *)slider, stretch->head);
    while (queue_len(stretch) &&
           bytes_compare(value, queued_value(stretch, queue_len(stretch) - 1)) <= 0)
        queue_drop_last(stretch);
    if (stretch->tail || !queue_len(stretch)) held_set(&queue_push(stretch)->value, value);
}

static bool extreme_open(Follower *follower, Error *err) {
    BestValue *best = (BestValue *)follower;
    const WindowCall *call = follower->call;
    Sweep *sweep = follower->sweep;
    list_push(sweep->arena, &best->layout.types, sweep->layout->types.items[call->args.items[0]]);
    list_push(sweep->arena, &best->layout.order,
              (SortKey){.descending = call->func->extreme == EXTREME_MAX});
    follower->source_layout = &best->layout;
    best->slider.columns = slider_aggregate_columns(&best->slider);
    best->slider.enter = enter;
    return slider_open(&best->slider, &call->frame, err);
}

static bool extreme_compute(Follower *follower, Results *out, size_t row, Error *err) {
    Slider *slider = (Slider *)follower;
    Bytes best = {0};
    if (!slider_move(slider, out->arena, err)) return false;
    for (size_t s = 0; s < slider->stretch_count; s++) {
        if (!queue_len(&slider->stretches[s])) continue;
        Bytes value = queued_value(&slider->stretches[s], 0);
        if (!best.len || bytes_compare(value, best) < 0) best = value;
    }
    if (!best.len) return results_set_null(out, row);
    out->sources[row] = entry_new(out->arena, (Bytes){0}, best, 1);
    return true;
}

static void extreme_save(const Follower *follower, SweepState *out) {
    const Stretch *first = ((const Slider *)follower)->stretches;
    if (first->tail) return;
    buf_put_bytes(&out->identity, queue_len(first) ? queued_value(first, 0) : (Bytes){0});
}

static void extreme_load(Follower *follower, Reader *identity, Reader *derived) {
    Slider *slider = (Slider *)follower;
    slider_refill(slider);
    if (slider->stretches->tail) return;
    Bytes value = reader_bytes(identity);
    if (value.len) held_set(&queue_push(slider->stretches)->value, value);
}

const FollowerClass extreme_class = {sizeof(BestValue), extreme_open, slider_reset, extreme_compute,
                                     extreme_save,      extreme_load, slider_close};
