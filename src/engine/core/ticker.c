#include "base/log.h"
#include "engine/core/core.h"
#include "engine/core/interrupt.h"
#include "engine/core/timing.h"

#include <unistd.h>

#define DROP_CHECK_NS (100 * NS_PER_MS)
#define CLOCK_CHECK_MS INT64_C(1000)
#define CLOCK_BEHIND_MS INT64_C(60000)
#define INBOX_BYTES_MIN (1 * MB)
#define INBOX_BYTES_MAX (8 * MB)
/* Below this, handing the record to another thread costs more than the overlap saves. */
#define OVERLAP_BYTES (32 * KB)
#define RECORD_BYTES_KEPT (8 * MB)

/* What the thread keeps from tick to tick. */
typedef struct Turn {
    Engine *engine;
    CommitList commits;
    ParcelList parcels;
    Tick tick;
    Arena arena;
    Buf record;
    int64_t run_ns;
    TickTimes times;
    bool clock_is_behind;
} Turn;

static bool sources_must_wait(const Engine *engine) {
    return engine->checkpointer.is_behind || engine->backfill_bytes > engine->memory / 4;
}

/* When a relation wants a tick, on the monotonic clock. The wall clock may jump meanwhile. */
static int64_t alarm_ns(const Engine *engine) {
    int64_t wake_at = engine->graph.wake_at;
    if (wake_at == NO_WAKE) return NO_DEADLINE;
    int64_t left_ms = MIN(wake_at - clock_wall_us() / 1000, CLOCK_CHECK_MS);
    return left_ms <= 0 ? 0 : clock_monotonic_ns() + left_ms * NS_PER_MS;
}

static bool has_input(const Engine *engine) {
    const Ticker *ticker = &engine->ticker;
    return ticker->commits.len || (ticker->parcels.len && !room_is_lacking(&ticker->room) &&
                                   (!sources_must_wait(engine) || room_is_blocked(engine)));
}

/* When to go on though there is no input; 0 for now. */
static int64_t due_ns(const Engine *engine) {
    const Room *room = &engine->ticker.room;
    if (!room_is_lacking(room)) return alarm_ns(engine);
    return clock_monotonic_ns() < room->retry_ns ? room->retry_ns : 0;
}

static void take_commits(Ticker *ticker, Turn *turn) {
    CommitList *queue = &ticker->commits;
    size_t count = commits_that_share_a_tick(queue);
    for (size_t i = 0; i < count; i++) list_push(NULL, &turn->commits, queue->items[i]);
    queue->len -= count;
    if (count) memmove(queue->items, queue->items + count, queue->len * sizeof(Commit *));
}

static size_t parcels_that_share_a_tick(const Turn *turn) {
    const ParcelList *queue = &turn->engine->ticker.parcels;
    bool changes_catalog = turn->commits.len && turn->commits.items[0]->catalog;
    size_t count = 0;
    size_t most = 2 * turn->engine->ticker.inbox_bytes;
    if (changes_catalog || sources_must_wait(turn->engine)) return 0;
    for (size_t bytes = 0; count < queue->len && bytes < most; count++)
        bytes += queue->items[count]->bytes;
    return count;
}

static void take_parcels(Ticker *ticker, Turn *turn, size_t count) {
    ParcelList *queue = &ticker->parcels;
    for (size_t i = 0; i < count; i++) list_push(NULL, &turn->parcels, queue->items[i]);
    queue->len -= count;
    if (count) memmove(queue->items, queue->items + count, queue->len * sizeof(Parcel *));
}

static size_t input_bytes(const Turn *turn, size_t parcels) {
    size_t bytes = 0;
    for (size_t i = 0; i < turn->commits.len; i++)
        bytes += commit_log_bytes(turn->commits.items[i]);
    for (size_t i = 0; i < parcels; i++) {
        const Parcel *parcel = turn->engine->ticker.parcels.items[i];
        bytes += parcel->delivery->position.len;
        for (size_t c = 0; c < parcel->changes.len; c++)
            bytes += change_log_bytes(&parcel->changes.items[c]);
    }
    return bytes;
}

static void refuse_commits(Ticker *ticker, CommitList *commits, bool keeps_bare) {
    size_t kept = 0;
    for (size_t i = 0; i < commits->len; i++) {
        Commit *commit = commits->items[i];
        if (keeps_bare && !commit_log_bytes(commit)) {
            commits->items[kept++] = commit;
            continue;
        }
        *commit->err = ticker->room.trouble;
        commit->finished = true;
    }
    commits->len = kept;
    cond_wake(&ticker->progress);
}

/* Takes what the log has room for: commits are refused and parcels wait. False for no tick. */
static bool take_input(Turn *turn) {
    Engine *engine = turn->engine;
    Ticker *ticker = &engine->ticker;
    take_commits(ticker, turn);
    size_t parcels = parcels_that_share_a_tick(turn);
    bool has_room = room_for_input(engine, input_bytes(turn, parcels));
    if (has_room) {
        take_parcels(ticker, turn, parcels);
    } else {
        has_room = room_for_bare_tick(engine);
        refuse_commits(ticker, &turn->commits, has_room);
    }
    return has_room && (turn->commits.len || turn->parcels.len || !alarm_ns(engine));
}

static bool wait_for_turn(Turn *turn, int64_t not_before_ns) {
    Ticker *ticker = &turn->engine->ticker;
    mutex_lock(&ticker->mutex);
    while (!ticker->stopping) {
        int64_t due = due_ns(turn->engine);
        if (ticker->busy || ticker->pausing)
            cond_wait(&ticker->work, &ticker->mutex);
        else if (due && !has_input(turn->engine))
            cond_wait_until(&ticker->work, &ticker->mutex, due);
        else if (clock_monotonic_ns() < not_before_ns)
            cond_wait_until(&ticker->pace, &ticker->mutex, not_before_ns);
        else if (take_input(turn))
            break;
    }
    bool go = ticker->busy = !ticker->stopping;
    mutex_unlock(&ticker->mutex);
    return go;
}

/* The name counts, because dead letters carry it. */
bool inbox_is_for(const Inbox *inbox, const Object *source) {
    return source && !strcmp(source->name, inbox->object->name) &&
           object_same_definition(source, inbox->object);
}

void inbox_release(Inbox *inbox) {
    object_release(inbox->object);
    object_release(inbox->twin);
    buf_free(&inbox->position);
}

static bool inbox_feeds(Inbox *inbox, const Relation *relation) {
    if (!relation || relation->suspension) return false;
    if (relation->object == inbox->twin) return true;
    if (!inbox_is_for(inbox, relation->object)) return false;
    object_release(inbox->twin);
    inbox->twin = object_retain(relation->object);
    return true;
}

static void add_parcel(Turn *turn, Parcel *parcel) {
    const Object *source = parcel->inbox->object;
    parcel->admitted = inbox_feeds(parcel->inbox, graph_find(&turn->engine->graph, source->id));
    if (!parcel->admitted) return;
    for (size_t i = 0; i < parcel->changes.len; i++) {
        Change change = parcel->changes.items[i];
        if (!graph_find(&turn->engine->graph, change.relation)) continue; /* A dropped subsource. */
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
    turn->times.published_ns = timing_now();
    timing_count_tick(turn->engine, &turn->tick, &turn->times, &turn->commits, &turn->parcels,
                      &turn->arena);
}

static void settle(Parcel *parcel) {
    parcel->inbox->bytes -= parcel->bytes;
    parcel->inbox->done++;
    if (!parcel->admitted) return;
    parcel->inbox->position.len = 0;
    buf_append(&parcel->inbox->position, parcel->delivery->position.ptr,
               parcel->delivery->position.len);
}

static void announce(Turn *turn) {
    Ticker *ticker = &turn->engine->ticker;
    mutex_lock(&ticker->mutex);
    for (size_t i = 0; i < turn->commits.len; i++) turn->commits.items[i]->finished = true;
    for (size_t i = 0; i < turn->parcels.len; i++) settle(turn->parcels.items[i]);
    cond_wake(&ticker->progress);
    mutex_unlock(&ticker->mutex);
}

static void release_parcel(Parcel *parcel) { parcel->delivery->release(parcel->delivery); }

static void clean_up(Turn *turn) {
    graph_end_tick(&turn->engine->graph);
    turn->engine->vitals.ticks++;
    checkpointer_count(turn->engine, &turn->tick, turn->record.len, turn->run_ns);
    tick_clear(&turn->tick);
    for (size_t i = 0; i < turn->parcels.len; i++) release_parcel(turn->parcels.items[i]);
    turn->commits.len = turn->parcels.len = 0;
    arena_reset(&turn->arena);
    if (turn->record.cap > RECORD_BYTES_KEPT) buf_free(&turn->record);
}

static void *run_ticks(void *arg) {
    Turn turn = {arg};
    Ticker *ticker = &turn.engine->ticker;
    for (int64_t next_ns = 0; wait_for_turn(&turn, next_ns); ticker_resume(ticker)) {
        int64_t wall_us = clock_wall_us();
        turn.times.started_ns = clock_monotonic_ns();
        /* The next tick waits only for a stamp of its own, not for a whole millisecond. */
        next_ns = turn.times.started_ns + (1000 - wall_us % 1000) * 1000;
        gather(&turn, wall_us);
        pool_run(turn.record.len >= OVERLAP_BYTES ? ticker->pair : NULL, 2, run_part, &turn);
        log_interruptions(&turn);
        publish(&turn);
        announce(&turn);
        clean_up(&turn);
    }
    list_free(&turn.commits);
    list_free(&turn.parcels);
    tick_release(&turn.tick);
    timing_release(&turn.times);
    arena_release(&turn.arena);
    buf_free(&turn.record);
    return NULL;
}

bool ticker_start(Engine *engine, Error *err) {
    Ticker *ticker = &engine->ticker;
    /* A tick works in several times as much memory as its input takes. */
    ticker->inbox_bytes = MIN(MAX(engine->memory / 64, INBOX_BYTES_MIN), INBOX_BYTES_MAX);
    ticker->graph = &engine->graph;
    ticker->pair = pool_open(2, err);
    if (ticker->pair && thread_start(&ticker->thread, "tick", run_ticks, engine, err)) return true;
    pool_close(ticker->pair);
    ticker->pair = NULL;
    return false;
}

void ticker_stop(Ticker *ticker) {
    if (!ticker->pair) return;
    mutex_lock(&ticker->mutex);
    ticker->stopping = true;
    cond_wake(&ticker->work);
    mutex_unlock(&ticker->mutex);
    thread_join(ticker->thread);
    pool_close(ticker->pair);
    list_free(&ticker->commits);
    list_free(&ticker->parcels);
}

bool ticker_advance(Ticker *ticker) {
    Error refusal;
    return ticker_commit(ticker, &(Commit){0}, &refusal);
}

bool ticker_commit(Ticker *ticker, Commit *commit, Error *err) {
    commit->err = err;
    commit->arrived_ns = timing_now();
    mutex_lock(&ticker->mutex);
    list_push(NULL, &ticker->commits, commit);
    cond_wake(&ticker->work);
    while (!commit->finished) {
        int64_t until = commit->catalog ? clock_monotonic_ns() + DROP_CHECK_NS : NO_DEADLINE;
        if (cond_wait_until(&ticker->progress, &ticker->mutex, until)) continue;
        mutex_unlock(&ticker->mutex);
        interrupt_dropped(ticker->graph, commit->catalog);
        mutex_lock(&ticker->mutex);
    }
    mutex_unlock(&ticker->mutex);
    return commit->admitted;
}

/* The clock moves and the commit is queued in one step, or an alarm would take the stamp first. */
bool engine_set_clock(Engine *engine, int64_t wall_ms, Error *err) {
    Ticker *ticker = &engine->ticker;
    Commit commit = {.err = err};
    ticker_pause(ticker);
    int64_t passed_ms = engine->graph.tick - wall_ms;
    mutex_lock(&ticker->mutex);
    if (passed_ms < 0) {
        clock_stop_at(wall_ms * 1000);
        list_push(NULL, &ticker->commits, &commit);
    }
    ticker->busy = false;
    cond_wake(&ticker->work);
    while (passed_ms < 0 && !commit.finished) cond_wait(&ticker->progress, &ticker->mutex);
    mutex_unlock(&ticker->mutex);
    if (passed_ms < 0) return commit.admitted;
    error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the clock can only go forward");
    error_detail(err, "The last tick is stamped %lld ms after that time.", (long long)passed_ms);
    error_hint(err, "While the clock stands still, each tick adds a millisecond.");
    return false;
}

bool ticker_deliver(Ticker *ticker, Parcel *parcel) {
    Inbox *inbox = parcel->inbox;
    parcel->delivery->arrival.decoded_ns = timing_now();
    mutex_lock(&ticker->mutex);
    while (inbox->bytes >= ticker->inbox_bytes && !inbox->closed &&
           !(inbox->has_senders && room_is_lacking(&ticker->room)))
        cond_wait(&ticker->progress, &ticker->mutex);
    bool open = !inbox->closed;
    if (open) {
        inbox->bytes += parcel->bytes;
        inbox->queued++;
        list_push(NULL, &ticker->parcels, parcel);
        cond_wake(&ticker->work);
    }
    mutex_unlock(&ticker->mutex);
    if (!open) release_parcel(parcel);
    return open;
}

bool ticker_flush(Ticker *ticker, const Inbox *inbox, bool waits_for_room, const Cancel *cancel,
                  Error *err) {
    bool ok = true;
    mutex_lock(&ticker->mutex);
    for (uint64_t wanted = inbox->queued; ok && inbox->done < wanted;)
        ok = (waits_for_room || room_check(&ticker->room, err)) &&
             cancel_wait(cancel, &ticker->progress, &ticker->mutex, err);
    mutex_unlock(&ticker->mutex);
    return ok;
}

Bytes ticker_durable_position(Ticker *ticker, const Inbox *inbox, Arena *arena) {
    mutex_lock(&ticker->mutex);
    Bytes position = arena_bytes(arena, buf_bytes(&inbox->position));
    mutex_unlock(&ticker->mutex);
    return position;
}

void ticker_close_inbox(Ticker *ticker, Inbox *inbox) {
    mutex_lock(&ticker->mutex);
    inbox->closed = true;
    size_t kept = 0;
    for (size_t i = 0; i < ticker->parcels.len; i++) {
        Parcel *parcel = ticker->parcels.items[i];
        if (parcel->inbox != inbox) {
            ticker->parcels.items[kept++] = parcel;
            continue;
        }
        settle(parcel);
        release_parcel(parcel);
    }
    ticker->parcels.len = kept;
    cond_wake(&ticker->progress);
    while (inbox->done < inbox->queued) cond_wait(&ticker->progress, &ticker->mutex);
    mutex_unlock(&ticker->mutex);
}

void ticker_pause(Ticker *ticker) {
    mutex_lock(&ticker->mutex);
    ticker->pausing++;
    while (ticker->busy) cond_wait(&ticker->work, &ticker->mutex);
    ticker->pausing--;
    ticker->busy = true;
    mutex_unlock(&ticker->mutex);
}

void ticker_resume(Ticker *ticker) {
    mutex_lock(&ticker->mutex);
    ticker->busy = false;
    cond_wake(&ticker->work);
    mutex_unlock(&ticker->mutex);
}

bool engine_check_writable(Engine *engine, Error *err) {
    mutex_lock(&engine->ticker.mutex);
    bool ok = room_check(&engine->ticker.room, err);
    mutex_unlock(&engine->ticker.mutex);
    return ok;
}

void ticker_note_checkpoint(Ticker *ticker, const Error *failure) {
    mutex_lock(&ticker->mutex);
    ticker->room.checkpoint_failure = failure ? *failure : (Error){0};
    cond_wake(&ticker->work);
    mutex_unlock(&ticker->mutex);
}

void ticker_wake(Ticker *ticker) {
    mutex_lock(&ticker->mutex);
    cond_wake(&ticker->work);
    mutex_unlock(&ticker->mutex);
}
