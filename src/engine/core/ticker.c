#include "engine/core/core.h"
#include "engine/core/interrupt.h"
#include "engine/core/turn.h"

#define DROP_CHECK_NS (100 * NS_PER_MS)
#define CLOCK_CHECK_MS INT64_C(1000)
#define INBOX_BYTES_MIN (1 * MB)
#define INBOX_BYTES_MAX (8 * MB)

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

static bool wait_for_turn(Turn *turn) {
    Ticker *ticker = &turn->engine->ticker;
    mutex_lock(&ticker->mutex);
    while (!ticker->stopping) {
        int64_t due = due_ns(turn->engine);
        if (ticker->busy || ticker->pausing)
            cond_wait(&ticker->work, &ticker->mutex);
        else if (due && !has_input(turn->engine))
            cond_wait_until(&ticker->work, &ticker->mutex, due);
        else if (clock_monotonic_ns() < turn->next_ns && !(turn->may_hurry && ticker->parcels.len))
            cond_wait_until(&ticker->pace, &ticker->mutex, turn->next_ns);
        else if (take_input(turn))
            break;
    }
    bool go = ticker->busy = !ticker->stopping;
    mutex_unlock(&ticker->mutex);
    return go;
}

static void *run_ticks(void *arg) {
    Turn turn = {arg};
    for (; wait_for_turn(&turn); ticker_resume(&turn.engine->ticker)) turn_run(&turn);
    turn_release(&turn);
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
    if (!open) parcel_release(parcel);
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
        parcel_settle(parcel);
        parcel_release(parcel);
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
