#include "dataflow/window/sweep.h"

static const FollowerClass *class_of(const Func *func) {
    switch (func->window) {
    case WINDOW_AGGREGATE: return func->extreme ? &extreme_class : &summary_class;
    case WINDOW_LAG:
    case WINDOW_LEAD:
    case WINDOW_FIRST_VALUE:
    case WINDOW_LAST_VALUE:
    case WINDOW_NTH_VALUE: return &pick_class;
    default: return &ranking_class;
    }
}

bool sweep_open(Sweep *sweep, Op *op, const Layout *layout, Error *err) {
    *sweep = (Sweep){op, &op->flow->arena, layout};
    sweep->current = sweep_add_track(sweep, (IntList){0});
    for (size_t c = 0; c < op->node->window.calls.len; c++) {
        const WindowCall *call = &op->node->window.calls.items[c];
        const FollowerClass *class = class_of(call->func);
        Follower *follower = arena_zalloc(sweep->arena, class->size);
        *follower = (Follower){class, sweep, call, op->node->types.items[layout->types.len + c]};
        list_push(sweep->arena, &sweep->followers, follower);
        if (!class->open(follower, err)) return false;
    }
    return true;
}

void sweep_close(Sweep *sweep) {
    for (size_t f = 0; f < sweep->followers.len; f++) {
        Follower *follower = sweep->followers.items[f];
        if (follower->class->close) follower->class->close(follower);
    }
    for (size_t t = 0; t < sweep->tracks.len; t++) track_close(sweep->tracks.items[t]);
}

void sweep_read(Sweep *sweep, const RunList *older, const RunList *newer) {
    for (size_t t = 0; t < sweep->tracks.len; t++)
        track_open(sweep->tracks.items[t], older, newer, &sweep->op->flow->damage);
}

Track *sweep_add_track(Sweep *sweep, IntList columns) {
    Track *track = ARENA_NEW(sweep->arena, Track);
    *track = (Track){sweep->layout, columns, sweep->op->flow->host.env->cancel};
    list_push(sweep->arena, &sweep->tracks, track);
    return track;
}

size_t sweep_add_column(Sweep *sweep, int column) {
    list_push(sweep->arena, &sweep->current->columns, column);
    return sweep->current->columns.len - 1;
}

static void reset(Follower *follower) {
    if (follower->class->reset) follower->class->reset(follower);
}

void sweep_start(Sweep *sweep, Bytes partition) {
    for (size_t t = 0; t < sweep->tracks.len; t++) {
        Track *track = sweep->tracks.items[t];
        track_seek(track, partition, (Place){0});
        if (!track_has_row(track)) return;
        track->index = track->group = 0;
    }
    for (size_t f = 0; f < sweep->followers.len; f++) reset(sweep->followers.items[f]);
}

const Fault *sweep_next(Sweep *sweep, Results *results, size_t row) {
    const Fault *fault = NULL;
    Error err;
    for (size_t f = 0; f < sweep->followers.len; f++) {
        Follower *follower = sweep->followers.items[f];
        results[f].sources[row].ptr = NULL;
        results[f].vec.nulls[row] = false;
        if (!follower->class->compute(follower, &results[f], row, &err) && !fault)
            fault = fault_from_error(results[f].arena, &err);
    }
    track_step(sweep->current);
    return fault;
}

static void decode_sources(const Follower *follower, Results *results, size_t len) {
    uint32_t *rows = arena_alloc(results->arena, len * sizeof *rows);
    size_t found = 0;
    for (uint32_t i = 0; i < len; i++) {
        if (!results->sources[i].ptr) continue;
        results->sources[found] = results->sources[i];
        rows[found++] = i;
    }
    Batch values = layout_decode(follower->source_layout, results->sources, found,
                                 &follower->source_column, 1, results->arena);
    for (size_t i = 0; i < found; i++) {
        results->vec.values[rows[i]] = values.columns[0].values[i];
        results->vec.nulls[rows[i]] = values.columns[0].nulls[i];
    }
}

void sweep_finish_results(const Sweep *sweep, Results *results, size_t len) {
    for (size_t f = 0; f < sweep->followers.len; f++)
        if (sweep->followers.items[f]->source_layout)
            decode_sources(sweep->followers.items[f], &results[f], len);
}

Place sweep_horizon(const Sweep *sweep) {
    const Track *foremost = sweep->current;
    for (size_t t = 0; t < sweep->tracks.len; t++)
        if (sweep->tracks.items[t]->index > foremost->index) foremost = sweep->tracks.items[t];
    return foremost->row;
}

bool sweep_is_past(const Sweep *sweep, const Entry *entry) {
    const Track *hindmost = sweep->current;
    for (size_t t = 0; t < sweep->tracks.len; t++)
        if (sweep->tracks.items[t]->index < hindmost->index) hindmost = sweep->tracks.items[t];
    return hindmost->previous.entry.ptr && entry_compare(entry, &hindmost->previous.entry) < 0;
}

/* Counts are saved from the current row where they can be, so that a change before the tracks does
 * not alter them. */
void sweep_save(const Sweep *sweep, SweepState *out) {
    int64_t index = sweep->numbers_rows ? 0 : sweep->current->index;
    int64_t group = sweep->numbers_groups ? 0 : sweep->current->group;
    out->identity.len = out->derived.len = 0;
    for (size_t t = 0; t < sweep->tracks.len; t++) {
        const Track *track = sweep->tracks.items[t];
        place_save(&track->previous, &out->identity);
        buf_put_int(&out->identity, track->index - index);
        if (track->counts_groups) buf_put_int(&out->identity, track->group - group);
    }
    for (size_t f = 0; f < sweep->followers.len; f++) {
        const Follower *follower = sweep->followers.items[f];
        if (follower->class->save) follower->class->save(follower, out);
    }
}

void sweep_load(Sweep *sweep, Bytes partition, Bytes identity, Bytes derived) {
    Reader in = reader_of(identity), more = reader_of(derived);
    for (size_t t = 0; t < sweep->tracks.len; t++) {
        Track *track = sweep->tracks.items[t];
        track_seek(track, partition, place_load(&in, partition));
        track->index = reader_int(&in);
        if (track->counts_groups) track->group = reader_int(&in);
    }
    for (size_t f = 0; f < sweep->followers.len; f++) {
        Follower *follower = sweep->followers.items[f];
        reset(follower);
        if (follower->class->load) follower->class->load(follower, &in, &more);
    }
}

Place sweep_first_read(const Sweep *sweep, Bytes partition, Bytes identity) {
    Reader in = reader_of(identity);
    Place first = {0};
    for (size_t t = 0; t < sweep->tracks.len; t++) {
        Place previous = place_load(&in, partition);
        if (!previous.entry.ptr) return previous;
        if (place_compare(&previous, &first) < 0) first = previous;
        reader_int(&in);
        if (sweep->tracks.items[t]->counts_groups) reader_int(&in);
    }
    return first;
}
