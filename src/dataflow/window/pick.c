/* dataflow/window/pick.c: the calls whose value is another row's. With a constant offset, lag and
 * lead have a frame of that one row; with any other, the whole partition. */
#include "dataflow/window/reach.h"
#include "dataflow/window/slider.h"

enum { VALUE_ARG, OFFSET_ARG, DEFAULT_ARG };

typedef struct Pick {
    Slider slider;
    WindowKind kind;
    bool has_fixed_offset;
    int64_t offset;
    size_t offset_slot, default_slot;
    /* Of a stretch without a tail: how many rows it has, up to `offset`, and the last of those. */
    int64_t counted;
    Place last_counted;
} Pick;

static void find_offset(Pick *pick) {
    Sweep *sweep = pick->slider.follower.sweep;
    const WindowCall *call = pick->slider.follower.call;
    pick->has_fixed_offset =
        window_offset(sweep->op->flow->plan, sweep->op->node, call, &pick->offset);
    if (!pick->has_fixed_offset)
        pick->offset_slot = sweep_add_column(sweep, call->args.items[OFFSET_ARG]);
}

static bool is_shift(const Pick *pick) {
    return pick->kind == WINDOW_LAG || pick->kind == WINDOW_LEAD;
}

static int64_t rows_ahead(const Pick *pick, int64_t offset) {
    return pick->kind == WINDOW_LAG ? -offset : offset;
}

static Frame shift_frame(const Pick *pick, Arena *arena) {
    if (!pick->has_fixed_offset)
        return (Frame){FRAME_ROWS, {EDGE_UNBOUNDED_PRECEDING}, {EDGE_UNBOUNDED_FOLLOWING}};
    int64_t ahead = rows_ahead(pick, pick->offset);
    FrameBound bound = {ahead < 0 ? EDGE_PRECEDING : EDGE_FOLLOWING,
                        expr_int(arena, TYPE_INT8, llabs(ahead))};
    return (Frame){FRAME_ROWS, bound, bound};
}

/* The others read only the ends of a stretch, which its tracks have. */
static bool needs_queue(const Pick *pick) {
    return pick->kind == WINDOW_NTH_VALUE || !pick->has_fixed_offset;
}

static void enter(Slider *slider, Stretch *stretch) {
    Pick *pick = (Pick *)slider;
    if (stretch->tail) {
        if (needs_queue(pick)) queue_push(stretch);
    } else if (pick->counted < pick->offset) {
        pick->counted++;
        pick->last_counted = stretch->head->row;
    }
}

static bool pick_open(Follower *follower, Error *err) {
    Pick *pick = (Pick *)follower;
    const WindowCall *call = follower->call;
    Sweep *sweep = follower->sweep;
    pick->kind = call->func->window;
    find_offset(pick);
    if (call->args.len > DEFAULT_ARG)
        pick->default_slot = sweep_add_column(sweep, call->args.items[DEFAULT_ARG]);
    follower->source_layout = sweep->layout;
    follower->source_column = call->args.items[VALUE_ARG];
    pick->slider.enter = enter;
    pick->slider.queues_all = !pick->has_fixed_offset;
    Frame frame = is_shift(pick) ? shift_frame(pick, sweep->arena) : call->frame;
    return slider_open(&pick->slider, &frame, err);
}

static void pick_reset(Follower *follower) {
    Pick *pick = (Pick *)follower;
    slider_reset(follower);
    pick->counted = 0;
    pick->last_counted = (Place){0};
}

static int64_t rows_in(const Pick *pick, const Stretch *stretch) {
    return stretch->tail ? stretch->head->index - stretch->tail->index : pick->counted;
}

/* The frame's row at `place`, from 0, or NULL. */
static const Entry *row_at(const Pick *pick, int64_t place) {
    for (size_t s = 0; place >= 0 && s < pick->slider.stretch_count; s++) {
        const Stretch *stretch = &pick->slider.stretches[s];
        if (place < rows_in(pick, stretch))
            return !stretch->tail ? &pick->last_counted.entry
                   : place        ? &queue_at(stretch, (size_t)place)->row
                                  : &stretch->tail->row.entry;
        place -= rows_in(pick, stretch);
    }
    return NULL;
}

static const Entry *last_row(const Pick *pick) {
    for (size_t s = pick->slider.stretch_count; s--;) {
        const Stretch *stretch = &pick->slider.stretches[s];
        if (rows_in(pick, stretch)) return &stretch->head->previous.entry;
    }
    return NULL;
}

static const Entry *choose_row(const Pick *pick, int64_t offset) {
    if (pick->kind == WINDOW_LAST_VALUE) return last_row(pick);
    if (!is_shift(pick)) return row_at(pick, offset - 1);
    if (pick->has_fixed_offset) return row_at(pick, 0);
    int64_t current = pick->slider.follower.sweep->current->index;
    return row_at(pick, current - pick->slider.stretches[0].tail->index + rows_ahead(pick, offset));
}

static bool pick_compute(Follower *follower, Results *out, size_t row, Error *err) {
    Pick *pick = (Pick *)follower;
    Track *current = follower->sweep->current;
    const Datum *offset = pick->has_fixed_offset ? &(Datum){.i = pick->offset}
                                                 : track_value(current, pick->offset_slot);
    if (!slider_move(&pick->slider, out->arena, err)) return false;
    if (!offset) return results_set_null(out, row);
    if (pick->kind == WINDOW_NTH_VALUE && offset->i <= 0)
        return error_set(err, SQLSTATE_INVALID_ARGUMENT_FOR_NTH_VALUE_FUNCTION,
                         "argument of nth_value must be greater than zero");
    const Entry *chosen = choose_row(pick, offset->i);
    if (chosen) {
        out->sources[row] = *chosen;
        return true;
    }
    const Datum *fallback =
        follower->call->args.len > DEFAULT_ARG ? track_value(current, pick->default_slot) : NULL;
    if (!fallback) return results_set_null(out, row);
    out->vec.values[row] = datum_copy(out->arena, follower->result, *fallback);
    return true;
}

static void pick_save(const Follower *follower, SweepState *out) {
    const Pick *pick = (const Pick *)follower;
    if (pick->slider.stretches[0].tail) return;
    buf_put_int(&out->identity, pick->counted);
    if (pick->kind != WINDOW_LAST_VALUE) place_save(&pick->last_counted, &out->identity);
}

static void pick_load(Follower *follower, Reader *identity, Reader *derived) {
    Pick *pick = (Pick *)follower;
    if (needs_queue(pick)) slider_refill(&pick->slider);
    if (pick->slider.stretches[0].tail) return;
    pick->counted = reader_int(identity);
    if (pick->kind != WINDOW_LAST_VALUE)
        pick->last_counted = place_load(identity, follower->sweep->current->partition);
}

const FollowerClass pick_class = {sizeof(Pick), pick_open, pick_reset,  pick_compute,
                                  pick_save,    pick_load, slider_close};
