#include "engine/core/turn.h"

#include "base/log.h"
#include "engine/core/core.h"
#include "engine/core/interrupt.h"
#include "engine/core/retention.h"

#include <unistd.h>

#define CLOCK_BEHIND_MS INT64_C(60000)
/* Sources may take stamps this far ahead of the clock. Otherwise, in a stream that comes every
 * millisecond, one delivery that waits for a stamp makes all the later ones wait too. */
#define STAMP_LEAD_MS 3
/* Below this, handing the record to another thread costs more than the overlap saves. */
#define OVERLAP_BYTES (32 * KB)
#define RECORD_BYTES_KEPT (8 * MB)

static void add_parcel(Turn *turn, Parcel *parcel) {
    const Graph *graph = &turn->engine->graph;
    const Object *source = parcel->inbox->object;
    parcel->admitted = inbox_feeds(parcel->inbox, graph_find(graph, source->id));
    if (!parcel->admitted) return;
    for (size_t i = 0; i < parcel->changes.len; i++) {
        Change change = parcel->changes.items[i];
        const Relation *relation = graph_find(graph, change.relation);
        if (!relation) continue; /* A dropped subsource. */
        if (change.chunk.len && !graph->has_unopened)
            change.logged = retention_logged_columns(relation, &turn->arena);
        run_list_retain(change.runs);
        list_push(NULL, &turn->tick.changes, change);
    }
    marks_set(&turn->engine->marks, (Mark){source->id, parcel->delivery->position});
}

static int64_t next_stamp(Turn *turn, int64_t wall_ms) {
    int64_t last = turn->engine->graph.tick;
    if (last - wall_ms > CLOCK_BEHIND_MS && !turn->clock_is_behind) {
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("clock_behind"),
                  "the clock is %lld s behind the last tick; time in views waits for it",
                  (long long)(last - wall_ms) / 1000);
        turn->clock_is_behind = true;
    }
    if (wall_ms > last) turn->clock_is_behind = false;
    return MAX(wall_ms, last + 1);
}

static void gather(Turn *turn, int64_t wall_us) {
    Engine *engine = turn->engine;
    Tick *tick = &turn->tick;
    tick->stamp = next_stamp(turn, wall_us / 1000);
    tick->last_id = engine->last_id;
    commits_admit(&turn->commits, &engine->graph, tick);
    for (size_t i = 0; i < turn->parcels.len; i++) add_parcel(turn, turn->parcels.items[i]);
    if (tick->catalog) marks_forget_dropped(&engine->marks, engine->graph.catalog, tick->catalog);
    marks_take_changed(&engine->marks, &turn->arena, &tick->marks);
    wal_begin_record(&turn->record);
    tick_encode(tick, &turn->record);
}

static void run_part(void *arg, size_t part) {
    Turn *turn = arg;
    if (part) {
        wal_commit(turn->engine->wal, &turn->record);
        return;
    }
    int64_t start = clock_monotonic_ns();
    graph_run(&turn->engine->graph, &turn->tick);
    turn->times.computed_ns = clock_monotonic_ns();
    turn->run_ns = turn->times.computed_ns - start;
    for (size_t i = 0; i < turn->commits.len; i++)
        turn->run_ns += turn->commits.items[i]->replay_ns;
}

/* Half a tick can be neither published nor undone, so after one the process ends as in a crash. */
static void log_interruptions(Turn *turn) {
    interrupt_collect(&turn->engine->graph, &turn->tick);
    if (!tick_needs_amendment(&turn->tick)) return;
    wal_begin_record(&turn->record);
    tick_encode_amendment(&turn->tick, &turn->record);
    wal_commit(turn->engine->wal, &turn->record); /* In the room kept for ticks with no rows. */
    if (!turn->tick.is_abandoned) return;
    log_event(LOG_LEVEL_WARNING, LOG_FIELDS("tick_abandoned"),
              "a view has not finished its tick, so that tick's writes are not committed");
    _exit(EXIT_SUCCESS);
}

static void publish(Turn *turn) {
    turn->times.synced_ns = timing_now();
    graph_publish(&turn->engine->graph, &turn->tick);
    turn->engine->vitals.ticks++;
    turn->times.published_ns = timing_now();
    timing_count_tick(turn->engine, &turn->tick, &turn->times, &turn->commits, &turn->parcels,
                      &turn->arena);
}

static void announce(Turn *turn) {
    Ticker *ticker = &turn->engine->ticker;
    mutex_lock(&ticker->mutex);
    for (size_t i = 0; i < turn->commits.len; i++) turn->commits.items[i]->finished = true;
    for (size_t i = 0; i < turn->parcels.len; i++) parcel_settle(turn->parcels.items[i]);
    cond_wake(&ticker->progress);
    mutex_unlock(&ticker->mutex);
}

static void clean_up(Turn *turn) {
    graph_end_tick(&turn->engine->graph);
    checkpointer_count(turn->engine, &turn->tick, turn->record.len, turn->run_ns);
    tick_clear(&turn->tick);
    for (size_t i = 0; i < turn->parcels.len; i++) parcel_release(turn->parcels.items[i]);
    turn->commits.len = turn->parcels.len = 0;
    arena_reset(&turn->arena);
    if (turn->record.cap > RECORD_BYTES_KEPT) buf_free(&turn->record);
}

void turn_run(Turn *turn) {
    int64_t wall_us = clock_wall_us(), started_ns = turn->times.started_ns = clock_monotonic_ns();
    gather(turn, wall_us);
    /* The next tick waits only for a stamp of its own, not for a whole millisecond. */
    turn->next_ns = started_ns + (1000 - wall_us % 1000) * 1000;
    turn->may_hurry = turn->tick.stamp - wall_us / 1000 < STAMP_LEAD_MS;
    pool_run(turn->record.len >= OVERLAP_BYTES ? turn->engine->ticker.pair : NULL, 2, run_part,
             turn);
    log_interruptions(turn);
    publish(turn);
    announce(turn);
    clean_up(turn);
}

void turn_release(Turn *turn) {
    list_free(&turn->commits);
    list_free(&turn->parcels);
    tick_release(&turn->tick);
    timing_release(&turn->times);
    arena_release(&turn->arena);
    buf_free(&turn->record);
}
