#include "engine/core/backlog.h"

#include "arrangements/journal.h"

#define BATCH_BYTES (1 * MB)

void backlog_open(SinkBacklog *backlog, Graph *graph, const Object *sink) {
    mutex_lock(&graph->mutex);
    Relation *relation = graph_find(graph, sink->id);
    *backlog = (SinkBacklog){graph, sink, spine_retain(relation->rows),
                             spine_retain(relation->history.spine), relation->born_at};
    backlog->gathered.spill = merger_store(graph->storage.merger);
    relation->history.reader = &backlog->grown;
    mutex_unlock(&graph->mutex);
}

static void end_tick(SinkBacklog *backlog) {
    run_list_release(backlog->rows);
    backlog->rows = NULL;
    backlog->has_next = backlog->is_failing = false;
    backlog->gathered_from = 0;
}

void backlog_close(SinkBacklog *backlog) {
    mutex_lock(&backlog->graph->mutex);
    Relation *relation = graph_find(backlog->graph, backlog->object->id);
    if (relation) relation->history.reader = NULL;
    mutex_unlock(&backlog->graph->mutex);
    end_tick(backlog);
    history_close(&backlog->reader);
    builder_release(&backlog->gathered);
    cursor_close(&backlog->cursor);
    list_free(&backlog->entries);
    arena_release(&backlog->batch);
    spine_release(backlog->snapshot);
    spine_release(backlog->history);
}

static int compare_progress(SinkProgress a, SinkProgress b) {
    if (a.timestamp != b.timestamp) return a.timestamp < b.timestamp ? -1 : 1;
    return (a.position > b.position) - (a.position < b.position);
}

static bool check_progress(const SinkBacklog *backlog, SinkProgress progress,
                           SinkProgress confirmed, Error *err) {
    int order = compare_progress(progress, confirmed);
    int64_t tick = progress.timestamp - !progress.position;
    if (!order || (order > 0 && (tick == backlog->born_at ||
                                 journal_first_tick(backlog->history, tick) == tick)))
        return true;
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               order < 0 ? "the target has lost changes that it had confirmed"
                         : "the target holds changes that this server does not have");
    error_detail(err, order < 0 ? "It may have been emptied, or restored from a backup."
                                : "This server may have been restored from a backup, or another "
                                  "one may be running the same sink.");
    error_hint(err, "Drop the sink and create it again.");
    return false;
}

bool backlog_seek(SinkBacklog *backlog, SinkProgress progress, SinkProgress confirmed, Error *err) {
    end_tick(backlog);
    builder_release(&backlog->gathered);
    backlog->reader.damage = (Error){0};
    backlog->progress = progress;
    backlog->gathered_to = MAX(progress.timestamp, backlog->born_at);
    history_open(&backlog->reader, NULL, 0);
    return check_progress(backlog, progress, confirmed, err);
}

static void take_tick(SinkBacklog *backlog) {
    HistoryReader *reader = &backlog->reader;
    Error failure;
    if (!backlog->gathered_from) backlog->gathered_from = reader->tick;
    backlog->gathered_to = reader->tick + 1;
    backlog->is_failing = history_fails_after(reader, &failure);
    history_take(reader, 1, &backlog->gathered);
}

/* True once it has the changes up to a tick at which the sink could be read. */
static bool gather(SinkBacklog *backlog) {
    HistoryReader *reader = &backlog->reader;
    if (reader->tick == NO_TICK)
        history_open(reader, spine_snapshot(backlog->history), backlog->gathered_to);
    if (backlog->gathered_to == backlog->born_at) {
        backlog->gathered_from = backlog->gathered_to++;
        backlog->rows = spine_snapshot(backlog->snapshot);
        if (reader->tick == backlog->born_at) take_tick(backlog);
    }
    while (reader->tick != NO_TICK && (!backlog->gathered_from || backlog->is_failing))
        take_tick(backlog);
    return backlog->gathered_from && !backlog->is_failing;
}

static void advance(SinkBacklog *backlog) {
    backlog->has_next = cursor_next(&backlog->cursor, &backlog->next);
}

static void begin_tick(SinkBacklog *backlog) {
    run_list_append(&backlog->rows, builder_finish(&backlog->gathered));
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

static void take_batch(SinkBacklog *backlog, SinkBatch *out) {
    const Layout *layout = &backlog->object->layout;
    backlog->entries.len = 0;
    for (size_t bytes = 0; backlog->has_next; advance(backlog)) {
        if ((backlog->entries.len >= BATCH_ROWS || bytes >= BATCH_BYTES) && !continues_key(backlog))
            break;
        list_push(NULL, &backlog->entries, backlog->next);
        bytes += backlog->next.len;
    }
    *out = (SinkBatch){backlog->progress,
                       layout_decode(layout, backlog->entries.items, backlog->entries.len, NULL,
                                     layout->types.len, &backlog->batch),
                       backlog->gathered_from == backlog->born_at, !backlog->has_next};
    backlog->progress.position += (int64_t)backlog->entries.len;
    if (out->ends_tick) backlog->progress = (SinkProgress){backlog->gathered_to};
}

RowStatus backlog_next(SinkBacklog *backlog, SinkBatch *out, Error *err) {
    arena_reset(&backlog->batch);
    if (!backlog->has_next && !backlog->is_failing) end_tick(backlog);
    bool is_ready = backlog->has_next || gather(backlog);
    if (is_ready && !backlog->has_next) begin_tick(backlog);
    if (is_ready) take_batch(backlog, out);
    if (!is_damaged(&backlog->reader.damage)) return is_ready ? ROW_READY : ROW_DONE;
    *err = backlog->reader.damage;
    return ROW_FAILED;
}

void backlog_wait(SinkBacklog *backlog, const Cancel *stop) {
    Graph *graph = backlog->graph;
    history_open(&backlog->reader, NULL, 0); /* Lets go of the runs. */
    mutex_lock(&graph->mutex);
    const Relation *relation = graph_find(graph, backlog->object->id);
    if (!stop->reason && (!relation || relation->history.last < backlog->gathered_to))
        cond_wait(&backlog->grown, &graph->mutex);
    mutex_unlock(&graph->mutex);
}

void backlog_pause(SinkBacklog *backlog, const Cancel *stop, int64_t until_ns) {
    mutex_lock(&backlog->graph->mutex);
    while (!stop->reason && cond_wait_until(&backlog->grown, &backlog->graph->mutex, until_ns)) {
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
