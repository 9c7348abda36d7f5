#include "engine/core/past.h"

typedef struct Track {
    HistoryReader reader;
    Spine *changes; /* Those that have been replayed. */
} Track;

struct Past {
    Snapshot *start;
    Builder builder;
    Track tracks[];
};

Past *past_open(Snapshot *snapshot, int64_t tick, Merger *merger, Error *err) {
    Past *past = mem_zalloc(sizeof *past + snapshot->count * sizeof(Track));
    past->start = snapshot;
    past->builder.spill = merger_store(merger);
    for (size_t i = 0; i < snapshot->count; i++) {
        history_open(&past->tracks[i].reader, run_list_retain(snapshot->contents[i].history),
                     tick + 1);
        past->tracks[i].changes = spine_new(SPINE_WEIGHTED, merger);
    }
    if (snapshot_rewind(snapshot, tick, past->builder.spill, err)) return past;
    past_close(past);
    return NULL;
}

void past_close(Past *past) {
    if (!past) return;
    for (size_t i = 0; i < past->start->count; i++) {
        history_close(&past->tracks[i].reader);
        spine_release(past->tracks[i].changes);
    }
    builder_release(&past->builder);
    snapshot_release(past->start);
    free(past);
}

int64_t past_next_tick(const Past *past) {
    int64_t tick = NO_TICK;
    for (size_t i = 0; i < past->start->count; i++) tick = MIN(tick, past->tracks[i].reader.tick);
    return tick;
}

const Snapshot *past_start(const Past *past) { return past->start; }

static bool step_track(Past *past, size_t i, int64_t tick, Delta *delta, Error *err) {
    Track *track = &past->tracks[i];
    RunList *replayed = spine_snapshot(track->changes);
    delta->before = run_list_concat(past->start->contents[i].rows, replayed);
    run_list_release(replayed);
    if (track->reader.tick != tick) return true;
    if (history_fails_after(&track->reader, err)) return false;
    history_take(&track->reader, 1, &past->builder);
    delta->change = builder_finish(&past->builder);
    /* Only a join looks rows up, and never in chunks. */
    if (!past->start->contents[i].chunked) spine_push(track->changes, delta->change);
    spine_tidy(track->changes);
    return check_undamaged(&track->reader.damage, err);
}

bool past_step(Past *past, int64_t tick, Delta *deltas, Error *err) {
    for (size_t i = 0; i < past->start->count; i++)
        if (!step_track(past, i, tick, &deltas[i], err)) return false;
    return true;
}
