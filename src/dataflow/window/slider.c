#include "dataflow/window/slider.h"

Queued *queue_push(Stretch *stretch) {
    const Track *head = stretch->head;
    list_push(NULL, &stretch->queue, (Queued){head->index, head->row.entry});
    return &stretch->queue.items[stretch->queue.len - 1];
}

void queue_drop_last(Stretch *stretch) {
    held_clear(&stretch->queue.items[--stretch->queue.len].value);
}

static void queue_drop_first(Stretch *stretch) {
    held_clear(&stretch->queue.items[stretch->front++].value);
    if (stretch->front < queue_len(stretch)) return;
    memmove(stretch->queue.items, queue_at(stretch, 0), queue_len(stretch) * sizeof(Queued));
    stretch->queue.len -= stretch->front;
    stretch->front = 0;
}

bool slider_open(Slider *slider, const Frame *frame, Error *err) {
    Sweep *sweep = slider->follower.sweep;
    if (!boundary_open(&slider->start, sweep, frame->unit, frame->start, false, err) ||
        !boundary_open(&slider->end, sweep, frame->unit, frame->end, true, err))
        return false;
    slider->exclusion = frame->exclusion;
    if (frame->exclusion == EXCLUDE_GROUP || frame->exclusion == EXCLUDE_TIES) {
        slider->peers_start = boundary_of_peers(sweep, false);
        slider->peers_end = boundary_of_peers(sweep, true);
    }
    slider->stretch_count =
        1 + (frame->exclusion != EXCLUDE_NONE) + (frame->exclusion == EXCLUDE_TIES);
    for (size_t s = 0; s < slider->stretch_count; s++) {
        slider->stretches[s].head = sweep_add_track(sweep, slider->columns);
        if (s || slider->start.kind != BOUNDARY_FIXED || slider->queues_all)
            slider->stretches[s].tail = sweep_add_track(sweep, slider->columns);
    }
    return true;
}

void slider_reset(Follower *follower) {
    Slider *slider = (Slider *)follower;
    for (size_t s = 0; s < slider->stretch_count; s++) {
        Stretch *stretch = &slider->stretches[s];
        while (queue_len(stretch)) queue_drop_last(stretch);
        stretch->queue.len = stretch->front = 0;
    }
    slider->has_moved = true;
}

void slider_close(Follower *follower) {
    Slider *slider = (Slider *)follower;
    slider_reset(follower);
    for (size_t s = 0; s < slider->stretch_count; s++) list_free(&slider->stretches[s].queue);
}

static void move_head(Slider *slider, Stretch *stretch, int64_t to) {
    for (Track *head = stretch->head; head->index < to && track_has_row(head); track_step(head)) {
        if (slider->enter) slider->enter(slider, stretch);
        slider->has_moved = true;
    }
}

static void move_stretch(Slider *slider, Stretch *stretch, int64_t from, int64_t to) {
    Track *tail = stretch->tail;
    move_head(slider, stretch, MAX(from, to));
    for (; tail && tail->index < from && track_has_row(tail); track_step(tail)) {
        if (slider->leave) slider->leave(slider, stretch);
        if (queue_len(stretch) && queue_at(stretch, 0)->index == tail->index)
            queue_drop_first(stretch);
        slider->has_moved = true;
    }
}

bool slider_move(Slider *slider, Arena *scratch, Error *err) {
    int64_t start, end, current = slider->follower.sweep->current->index;
    Stretch *stretch = slider->stretches;
    if (!boundary_find(&slider->start, scratch, &start, err) ||
        !boundary_find(&slider->end, scratch, &end, err))
        return false;
    if (slider->exclusion == EXCLUDE_NONE) {
        move_stretch(slider, stretch, start, end);
        return true;
    }
    bool has_peers = slider->exclusion != EXCLUDE_CURRENT_ROW;
    int64_t gap_start = has_peers ? boundary_find_group(&slider->peers_start) : current;
    int64_t gap_end = has_peers ? boundary_find_group(&slider->peers_end) : current + 1;
    move_stretch(slider, stretch++, start, MIN(end, gap_start));
    if (slider->exclusion == EXCLUDE_TIES)
        move_stretch(slider, stretch++, MAX(start, current), MIN(end, current + 1));
    move_stretch(slider, stretch, MAX(start, gap_end), end);
    return true;
}

void slider_refill(Slider *slider) {
    for (size_t s = 0; s < slider->stretch_count; s++) {
        Stretch *stretch = &slider->stretches[s];
        if (!stretch->tail) continue;
        int64_t to = stretch->head->index;
        track_seek(stretch->head, stretch->tail->partition, stretch->tail->previous);
        stretch->head->index = stretch->tail->index;
        move_head(slider, stretch, to);
    }
}

IntList slider_aggregate_columns(const Slider *slider) {
    const WindowCall *call = slider->follower.call;
    Arena *arena = slider->follower.sweep->arena;
    IntList columns = {0};
    for (size_t a = 0; a < call->args.len; a++) list_push(arena, &columns, call->args.items[a]);
    if (call->filter != NO_COLUMN) list_push(arena, &columns, call->filter);
    return columns;
}

bool slider_takes_row(const Slider *slider, Track *track) {
    const WindowCall *call = slider->follower.call;
    for (size_t a = 0; !call->func->takes_nulls && a < call->args.len; a++)
        if (!track_value(track, a)) return false;
    if (call->filter == NO_COLUMN) return true;
    const Datum *passes = track_value(track, call->args.len);
    return passes && passes->i;
}
