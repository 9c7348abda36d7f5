/* dataflow/window/ranking.c: the calls whose value is the row's place in its partition. */
#include "dataflow/window/boundary.h"

typedef struct Ranking {
    Follower follower;
    Boundary peers; /* Where they start or, for cume_dist, end. */
    Track *end;     /* Counts the partition, if that is needed. */
    /* As in PostgreSQL, ntile starts at the first row whose argument is not NULL, and keeps that.
     */
    size_t tiles_slot;
    int64_t tiles, first_tiled;
} Ranking;

static bool ranking_open(Follower *follower, Error *err) {
    Ranking *ranking = (Ranking *)follower;
    Sweep *sweep = follower->sweep;
    WindowKind kind = follower->call->func->window;
    if (kind == WINDOW_DENSE_RANK)
        sweep->numbers_groups = sweep->current->counts_groups = true;
    else
        sweep->numbers_rows = true;
    if (kind == WINDOW_RANK || kind == WINDOW_PERCENT_RANK || kind == WINDOW_CUME_DIST)
        ranking->peers = boundary_of_peers(sweep, kind == WINDOW_CUME_DIST);
    if (kind == WINDOW_PERCENT_RANK || kind == WINDOW_CUME_DIST || kind == WINDOW_NTILE)
        ranking->end = sweep_add_track(sweep, (IntList){0});
    if (kind == WINDOW_NTILE)
        ranking->tiles_slot = sweep_add_column(sweep, follower->call->args.items[0]);
    return true;
}

static void ranking_reset(Follower *follower) {
    Ranking *ranking = (Ranking *)follower;
    ranking->tiles = ranking->first_tiled = 0;
}

static int64_t count_rows(Ranking *ranking) {
    while (track_has_row(ranking->end)) track_step(ranking->end);
    return ranking->end->index;
}

static bool compute_tile(Ranking *ranking, Results *out, size_t row, Error *err) {
    Track *current = ranking->follower.sweep->current;
    if (!ranking->tiles) {
        const Datum *tiles = track_value(current, ranking->tiles_slot);
        if (!tiles) return results_set_null(out, row);
        if (tiles->i <= 0)
            return error_set(err, SQLSTATE_INVALID_ARGUMENT_FOR_NTILE_FUNCTION,
                             "argument of ntile must be greater than zero");
        ranking->tiles = tiles->i;
        ranking->first_tiled = current->index;
    }
    /* The first tiles have one row more than the others. */
    int64_t rows = count_rows(ranking), place = current->index - ranking->first_tiled;
    int64_t size = rows / ranking->tiles, larger = rows % ranking->tiles;
    out->vec.values[row].i =
        1 + (place < larger * (size + 1) ? place / (size + 1) : (place - larger) / MAX(size, 1));
    return true;
}

static double share(int64_t part, int64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static bool ranking_compute(Follower *follower, Results *out, size_t row, Error *err) {
    Ranking *ranking = (Ranking *)follower;
    const Track *current = follower->sweep->current;
    Datum *value = &out->vec.values[row];
    int64_t peers = ranking->peers.track ? boundary_find_group(&ranking->peers) : 0;
    switch (follower->call->func->window) {
    case WINDOW_ROW_NUMBER: value->i = current->index + 1; return true;
    case WINDOW_RANK: value->i = peers + 1; return true;
    case WINDOW_DENSE_RANK: value->i = current->group + 1; return true;
    case WINDOW_PERCENT_RANK: value->f = share(peers, count_rows(ranking) - 1); return true;
    case WINDOW_CUME_DIST: value->f = share(peers, count_rows(ranking)); return true;
    default: return compute_tile(ranking, out, row, err);
    }
}

static void ranking_save(const Follower *follower, SweepState *out) {
    const Ranking *ranking = (const Ranking *)follower;
    if (follower->call->func->window != WINDOW_NTILE) return;
    buf_put_int(&out->identity, ranking->tiles);
    buf_put_int(&out->identity, ranking->first_tiled);
}

static void ranking_load(Follower *follower, Reader *identity, Reader *derived) {
    Ranking *ranking = (Ranking *)follower;
    if (follower->call->func->window != WINDOW_NTILE) return;
    ranking->tiles = reader_int(identity);
    ranking->first_tiled = reader_int(identity);
}

const FollowerClass ranking_class = {sizeof(Ranking), ranking_open, ranking_reset,
                                     ranking_compute, ranking_save, ranking_load};
