#include "dataflow/window/boundary.h"

/* Further than any partition is long, and safe to add to an index. */
#define OFFSET_MAX (INT64_C(1) << 62)

Boundary boundary_of_peers(Sweep *sweep, bool is_end) {
    Boundary boundary = {sweep, BOUNDARY_GROUPS, is_end, 0, sweep_add_track(sweep, (IntList){0})};
    boundary.track->counts_groups = sweep->current->counts_groups = true;
    return boundary;
}

static SortKey order_of(const Boundary *boundary) {
    return boundary->sweep->layout->order.items[0];
}

static bool open_range(Boundary *boundary, Datum offset, bool precedes, Error *err) {
    Sweep *sweep = boundary->sweep;
    SortKey order = order_of(boundary);
    TypeId type = sweep->layout->types.items[order.column].id;
    IntList columns = {0};
    list_push(sweep->arena, &columns, order.column);
    boundary->kind = BOUNDARY_RANGE;
    boundary->track = sweep_add_track(sweep, columns);
    boundary->order_slot = sweep_add_column(sweep, order.column);
    boundary->distance = (Distance){type, offset, precedes != order.descending};
    if (type == TYPE_TIMESTAMPTZ) boundary->distance.zone = sweep->op->flow->host.env->style.zone;
    return distance_is_valid(&boundary->distance) ||
           error_set(err, SQLSTATE_INVALID_PRECEDING_OR_FOLLOWING_SIZE,
                     "invalid preceding or following size in window function");
}

bool boundary_open(Boundary *boundary, Sweep *sweep, FrameUnit unit, FrameBound bound, bool is_end,
                   Error *err) {
    const char *which = is_end ? "ending" : "starting";
    Datum offset = {0};
    bool is_null = false;
    *boundary = (Boundary){sweep, BOUNDARY_ROWS, is_end};
    if (bound.edge == EDGE_UNBOUNDED_PRECEDING || bound.edge == EDGE_UNBOUNDED_FOLLOWING) {
        boundary->kind = BOUNDARY_FIXED;
        return true;
    }
    if (bound.edge != EDGE_CURRENT_ROW) {
        if (!expr_eval_one(bound.offset, sweep->op->flow->host.env, sweep->arena, &offset, &is_null,
                           err))
            return false;
        if (is_null)
            return error_set(err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                             "frame %s offset must not be null", which);
        if (unit == FRAME_RANGE)
            return open_range(boundary, offset, bound.edge == EDGE_PRECEDING, err);
        if (offset.i < 0)
            return error_set(err, SQLSTATE_INVALID_PRECEDING_OR_FOLLOWING_SIZE,
                             "frame %s offset must not be negative", which);
    }
    if (unit != FRAME_ROWS) *boundary = boundary_of_peers(sweep, is_end);
    boundary->offset = MIN(offset.i, OFFSET_MAX) * (bound.edge == EDGE_PRECEDING ? -1 : 1);
    return true;
}

int64_t boundary_find_group(Boundary *boundary) {
    Track *track = boundary->track;
    int64_t group = boundary->sweep->current->group + boundary->offset + boundary->is_end;
    while (track_has_row(track) && track->group < group) track_step(track);
    return track->index;
}

/* Where the track's row lies from the limit, in the window's order. A NULL row's limit is NULL. */
static int compare_to_limit(const Boundary *boundary, const RangeLimit *limit) {
    SortKey order = order_of(boundary);
    const Datum *value = track_value(boundary->track, 0);
    if (!value || !limit) return (!value - !limit) * (order.nulls_first ? -1 : 1);
    return range_compare(&boundary->distance, *value, limit) * (order.descending ? -1 : 1);
}

static bool find_in_range(Boundary *boundary, Arena *scratch, int64_t *index, Error *err) {
    Track *track = boundary->track;
    const Datum *base = track_value(boundary->sweep->current, boundary->order_slot);
    RangeLimit limit;
    if (base && !range_limit(&boundary->distance, *base, scratch, &limit, err)) return false;
    while (track_has_row(track)) {
        int order = compare_to_limit(boundary, base ? &limit : NULL);
        if (order > 0 || (!order && !boundary->is_end)) break;
        track_step(track);
    }
    *index = track->index;
    return true;
}

bool boundary_find(Boundary *boundary, Arena *scratch, int64_t *index, Error *err) {
    switch (boundary->kind) {
    case BOUNDARY_FIXED: *index = boundary->is_end ? INT64_MAX : INT64_MIN; break;
    case BOUNDARY_ROWS:
        *index = boundary->sweep->current->index + boundary->offset + boundary->is_end;
        break;
    case BOUNDARY_GROUPS: *index = boundary_find_group(boundary); break;
    case BOUNDARY_RANGE: return find_in_range(boundary, scratch, index, err);
    }
    return true;
}
