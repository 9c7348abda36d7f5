#include "engine/core/backlog.h"

#include "arrangements/journal.h"

#define BATCH_BYTES (1 * MB)
#define LATEST_BYTES (4 * MB)

void backlog_open(SinkBacklog *backlog, Graph *graph, const Object *sink, const Cancel *stop) {
    mutex_lock(&graph->mutex);
    Relation *relation = graph_find(graph, sink->id);
    *backlog = (SinkBacklog){graph,
                             sink,
                             stop,
                             spine_retain(relation->rows),
                             spine_retain(relation->history.spine),
                             relation->born_at};
    backlog->latest.spill = merger_store(graph->storage.merger);
    relation->history.reader = &backlog->grown;
    mutex_unlock(&graph->mutex);
}

static void drop_rows(SinkBacklog *backlog) {
    run_list_release(backlog->rows);
    backlog->rows = NULL;
    backlog->is_whole = backlog->has_next = false;
}

static void end_tick(SinkBacklog *backlog) {
    drop_rows(backlog);
    spine_release(backlog->net);
    backlog->net = NULL;
    backlog->is_failing = false;
    backlog->gathered_from = 0;
    backlog->start = backlog->progress;
}

void backlog_close(SinkBacklog *backlog) {
    mutex_lock(&backlog->graph->mutex);
    Relation *relation = graph_find(backlog->graph, backlog->object->id);
    if (relation) relation->history.reader = NULL;
    mutex_unlock(&backlog->graph->mutex);
    end_tick(backlog);
    history_close(&backlog->reader);
    builder_release(&backlog->latest);
    cursor_close(&backlog->cursor);
    list_free(&backlog->entries);
    arena_release(&backlog->batch);
    spine_release(backlog->snapshot);
    spine_release(backlog->history);
}

static void add_latest_to_net(SinkBacklog *backlog) {
    if (!backlog->net) backlog->net = spine_new(SPINE_WEIGHTED, backlog->graph->storage.merger);
    RunList *runs = builder_finish(&backlog->latest);
    spine_push(backlog->net, runs);
    run_list_release(runs);
}

/* Changes cancel as they are gathered, so a long wait costs no more room than its net change. */
static void take_tick(SinkBacklog *backlog) {
    HistoryReader *reader = &backlog->reader;
    Error failure;
    if (backlog->latest.arena.size >= LATEST_BYTES) add_latest_to_net(backlog);
    if (backlog->net && !backlog->latest.items.len) spine_tidy(backlog->net);
    if (!backlog->gathered_from) backlog->gathered_from = reader->tick;
    backlog->gathered_to = reader->tick + 1;
    backlog->is_failing = history_fails_after(reader, &failure);
    history_take(reader, 1, &backlog->latest);
}

static bool is_failing_now(const SinkBacklog *backlog) {
    mutex_lock(&backlog->graph->mutex);
    const Relation *relation = graph_find(backlog->graph, backlog->object->id);
    bool is_failing = !relation || relation->history.failure;
    mutex_unlock(&backlog->graph->mutex);
    return is_failing;
}

/* Good ticks are not merged with an error that lasts, since they would have to wait for its end. */
static bool wants_tick(const SinkBacklog *backlog) {
    Error failure;
    if (backlog->reader.tick == NO_TICK || backlog->stop->reason) return false;
    if (!backlog->gathered_from || backlog->is_failing) return true;
    return backlog->merges_ticks &&
           !(history_fails_after(&backlog->reader, &failure) && is_failing_now(backlog));
}

/* True once it has the changes up to a tick at which the sink could be read. */
static bool gather(SinkBacklog *backlog) {
    HistoryReader *reader = &backlog->reader;
    if (reader->tick == NO_TICK)
        history_open(reader, spine_snapshot(backlog->history), backlog->gathered_to);
    if (backlog->gathered_to == backlog->born_at) {
        backlog->gathered_from = backlog->gathered_to++;
        if (reader->tick == backlog->born_at) take_tick(backlog);
    }
    while (wants_tick(backlog)) take_tick(backlog);
    return backlog->gathered_from && !backlog->is_failing;
}

static void advance(SinkBacklog *backlog) {
    backlog->has_next = cursor_next(&backlog->cursor, &backlog->next);
}

static void begin_tick(SinkBacklog *backlog) {
    add_latest_to_net(backlog);
    if (backlog->gathered_from == backlog->born_at)
        backlog->rows = spine_snapshot(backlog->snapshot);
    run_list_append(&backlog->rows, spine_snapshot(backlog->net));
    backlog->is_whole = true;
    cursor_open(&backlog->cursor, backlog->rows, NULL, &backlog->reader.damage);
    cursor_scan(&backlog->cursor, (Bytes){0});
    backlog->progress.timestamp = backlog->gathered_from;
    for (int64_t i = 0; i <= backlog->progress.position; i++) advance(backlog);
}

static bool continues_key(const SinkBacklog *backlog) {
    return backlog->object->layout.key.len &&
           bytes_equal(entry_key(&backlog->next),
                       entry_key(&backlog->entries.items[backlog->entries.len - 1]));
}

static void take_entries(SinkBacklog *backlog, size_t most) {
    SinkProgress *progress = &backlog->progress;
    uint64_t checksum = (uint64_t)progress->checksum;
    backlog->entries.len = 0;
    for (size_t bytes = 0; backlog->has_next; advance(backlog)) {
        if ((backlog->entries.len >= most || bytes >= BATCH_BYTES) && !continues_key(backlog))
            break;
        list_push(NULL, &backlog->entries, backlog->next);
        bytes += backlog->next.len;
        checksum += bytes_hash(entry_bytes(&backlog->next)) * (uint64_t)backlog->next.weight;
    }
    progress->position += (int64_t)backlog->entries.len;
    if (!backlog->has_next) *progress = (SinkProgress){backlog->gathered_to};
    progress->checksum = (int64_t)checksum;
}

/* Takes about `most` entries of one tick, and says where they start. */
static RowStatus step(SinkBacklog *backlog, size_t most, SinkProgress *at, Error *err) {
    if (backlog->is_whole && !backlog->has_next) end_tick(backlog);
    if (!backlog->is_whole && gather(backlog)) begin_tick(backlog);
    *at = backlog->progress;
    if (backlog->is_whole) take_entries(backlog, most);
    if (!is_damaged(&backlog->reader.damage)) return backlog->is_whole ? ROW_READY : ROW_DONE;
    *err = backlog->reader.damage;
    return ROW_FAILED;
}

RowStatus backlog_next(SinkBacklog *backlog, SinkBatch *out, Error *err) {
    const Layout *layout = &backlog->object->layout;
    SinkProgress at;
    arena_reset(&backlog->batch);
    RowStatus status = step(backlog, BATCH_ROWS, &at, err);
    if (status != ROW_READY) return status;
    *out = (SinkBatch){at,
                       layout_decode(layout, backlog->entries.items, backlog->entries.len, NULL,
                                     layout->types.len, &backlog->batch),
                       backlog->gathered_from == backlog->born_at, !backlog->has_next};
    return ROW_READY;
}

static bool is_same(SinkProgress a, SinkProgress b) { return !memcmp(&a, &b, sizeof a); }

static bool refuse(bool has_gone_back, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               has_gone_back ? "the target has lost changes that it had confirmed"
                             : "the target holds changes that this server does not have");
    error_detail(err, has_gone_back ? "It may have been emptied, or restored from a backup."
                                    : "This server may have been restored from a backup, or "
                                      "another server may be running the same sink.");
    error_hint(err, "Drop the sink and create it again.");
    return false;
}

/* A target that is ahead has our changes from before a crash, or those of a copy of this server.
 * Going over them again, a key at a time, gives the checksum that tells which. */
static bool replay(SinkBacklog *backlog, SinkProgress from, SinkProgress to, Error *err) {
    backlog->progress = from;
    end_tick(backlog);
    builder_release(&backlog->latest);
    backlog->gathered_to = MAX(from.timestamp, backlog->born_at);
    backlog->reader.damage = (Error){0};
    backlog->merges_ticks = false;
    RowStatus status = ROW_READY;
    for (SinkProgress at; status == ROW_READY && sink_progress_is_before(backlog->progress, to);) {
        status = step(backlog, 1, &at, err);
        if (status == ROW_FAILED || !cancel_check(backlog->stop, err)) return false;
    }
    return is_same(backlog->progress, to) || refuse(sink_progress_is_before(to, from), err);
}

bool backlog_seek(SinkBacklog *backlog, SinkProgress progress, SinkProgress confirmed,
                  bool merges_ticks, Error *err) {
    history_open(&backlog->reader, NULL, 0);
    /* A sink that stays stalled keeps what it has merged, so no try reads it all again. */
    if (backlog->merges_ticks && is_same(progress, confirmed) &&
        is_same(progress, backlog->start) && !is_damaged(&backlog->reader.damage)) {
        drop_rows(backlog);
        backlog->progress = progress;
        return true;
    }
    if (!replay(backlog, confirmed, progress, err)) return false;
    backlog->merges_ticks = merges_ticks;
    return true;
}

void backlog_wait(SinkBacklog *backlog) {
    Graph *graph = backlog->graph;
    history_open(&backlog->reader, NULL, 0); /* Lets go of the runs. */
    mutex_lock(&graph->mutex);
    const Relation *relation = graph_find(graph, backlog->object->id);
    if (!backlog->stop->reason && (!relation || relation->history.last < backlog->gathered_to))
        cond_wait(&backlog->grown, &graph->mutex);
    mutex_unlock(&graph->mutex);
}

void backlog_pause(SinkBacklog *backlog, int64_t until_ns) {
    mutex_lock(&backlog->graph->mutex);
    while (!backlog->stop->reason &&
           cond_wait_until(&backlog->grown, &backlog->graph->mutex, until_ns)) {
    }
    mutex_unlock(&backlog->graph->mutex);
}

void backlog_interrupt(SinkBacklog *backlog) {
    mutex_lock(&backlog->graph->mutex);
    cond_wake(&backlog->grown);
    mutex_unlock(&backlog->graph->mutex);
}

void backlog_forget(SinkBacklog *backlog, SinkProgress confirmed) {
    if (confirmed.timestamp <= backlog->born_at) return;
    spine_clear(backlog->snapshot);
    journal_forget(backlog->history, confirmed.timestamp);
}

void backlog_measure(const SinkBacklog *backlog, SinkProgress confirmed, SinkStatus *status) {
    int64_t oldest = confirmed.timestamp <= backlog->born_at
                         ? backlog->born_at
                         : journal_first_tick(backlog->history, confirmed.timestamp);
    if (oldest == NO_TICK) return;
    status->lag_ms = MAX(clock_wall_us() / 1000 - oldest, 1);
    status->backlog_bytes =
        (int64_t)(spine_totals(backlog->snapshot).bytes + spine_totals(backlog->history).bytes);
}
