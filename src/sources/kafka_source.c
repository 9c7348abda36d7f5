#include "sources/kafka_source.h"

#include "sources/kafka_progress.h"

#define WATCH_INTERVAL_NS (2 * NS_PER_SECOND)
#define WATCH_INTERVAL_MIN_NS (250 * NS_PER_MS)

static bool is_stopping(const KafkaSource *source) { return source->stop.reason != CANCEL_NONE; }

static void copy_offsets(OffsetList *to, const OffsetList *from) {
    to->len = 0;
    for (size_t p = 0; p < from->len; p++) list_push(NULL, to, from->items[p]);
}

/* This and the next three need the mutex. */
static const Error *trouble(const KafkaSource *source) {
    if (source->is_stalled) return &source->stall.error;
    return source->is_unreachable ? &source->unreachable : NULL;
}

static void announce(KafkaSource *source) {
    const Error *error = trouble(source);
    if (is_stopping(source)) return;
    if (error && !source->logged_stall)
        source_log_stalled(source->object, error);
    else if (!error && source->logged_stall)
        source_log_recovered(source->object);
    source->stalls += error && !source->logged_stall;
    source->logged_stall = error;
    cond_wake(&source->progress);
}

static void wake_reader(KafkaSource *source) {
    if (source->queue) rd_kafka_queue_yield(source->queue);
    cond_wake(&source->timer);
}

static bool has_delivered(const KafkaSource *source, const OffsetList *ends) {
    for (size_t p = 0; p < ends->len; p++)
        if (kafka_reads_partition(source->object, p) &&
            (p >= source->delivered.len || source->delivered.items[p] < ends->items[p]))
            return false;
    return true;
}

void kafka_source_publish(KafkaSource *source) {
    const KafkaPosition *position = &source->position;
    mutex_lock(&source->mutex);
    source->messages = position->messages;
    source->dead_letters = position->dead_letters;
    source->late = position->tracker.late;
    source->future = position->tracker.future;
    source->greatest = tracker_greatest(&position->tracker);
    source->delivered.len = 0;
    for (size_t p = 0; p < position->partitions.len; p++)
        list_push(NULL, &source->delivered, position->partitions.items[p].next);
    cond_wake(&source->progress);
    mutex_unlock(&source->mutex);
}

void kafka_source_begin_check(KafkaSource *source) {
    mutex_lock(&source->mutex);
    source->wants_check = false;
    source->checks_begun++;
    mutex_unlock(&source->mutex);
}

void kafka_source_running(KafkaSource *source) {
    mutex_lock(&source->mutex);
    source->last_check = source->checks_begun;
    source->is_stalled = source->is_unreachable = false;
    announce(source);
    mutex_unlock(&source->mutex);
}

void kafka_source_stall(KafkaSource *source, Stall stall) {
    source_await_delivered(&source->host, &source->stop);
    int64_t retry = stall.is_final ? NO_DEADLINE : clock_monotonic_ns() + WATCH_INTERVAL_NS;
    mutex_lock(&source->mutex);
    arena_release(&source->stall.arena);
    source->stall = stall;
    source->is_stalled = true;
    source->last_check = source->checks_begun;
    announce(source);
    while (!is_stopping(source) && (stall.is_final || !source->wants_check))
        if (!cond_wait_until(&source->timer, &source->mutex, retry)) break;
    mutex_unlock(&source->mutex);
}

/* Asks where the topic ends, and has the reader look if that does not fit its position. */
static bool watch_ends(KafkaSource *source, const Cancel *cancel, Arena *arena, OffsetList *ends,
                       Error *err) {
    mutex_lock(&source->mutex);
    size_t count = source->delivered.len;
    const int64_t *before = arena_memdup(arena, source->delivered.items, count * sizeof *before);
    int64_t greatest = source->greatest;
    mutex_unlock(&source->mutex);
    int64_t asked_at = wall_timestamp();
    if (!kafka_topic_ends(source->topic, cancel, arena, ends, err)) return false;
    bool fits = ends->len == count;
    for (size_t p = 0; fits && p < count; p++) fits = ends->items[p] >= before[p];
    mutex_lock(&source->mutex);
    copy_offsets(&source->ends, ends);
    source->ends_at = asked_at;
    source->greatest_at_ends = greatest;
    source->wants_survey = false;
    if (has_watermark(source)) {
        source->surveys++;
        wake_reader(source);
    }
    fits &= !source->is_unreachable; /* It may have been recreated meanwhile. */
    source->is_unreachable = false;
    announce(source);
    if (!fits && !source->is_stalled) {
        source->wants_check = true;
        wake_reader(source);
    }
    mutex_unlock(&source->mutex);
    return true;
}

/* The offsets may be those of another topic of the same name, unless the reader has checked. */
static bool knows_its_topic(KafkaSource *source) {
    mutex_lock(&source->mutex);
    bool known = source->is_stalled ? source->stall.obstacles.len > 0
                                    : source->last_check && !source->wants_check;
    mutex_unlock(&source->mutex);
    return known;
}

/* Idleness is only noticed when the ends are asked for. Needs the mutex. */
static int64_t watch_interval_ns(const KafkaSource *source) {
    if (!has_watermark(source)) return WATCH_INTERVAL_NS;
    if (source->wants_survey && !source->is_unreachable) return WATCH_INTERVAL_MIN_NS;
    int64_t ms = MIN(source->time.idle_timeout_us / US_PER_MS / 4, WATCH_INTERVAL_NS / NS_PER_MS);
    return MAX(ms * NS_PER_MS, WATCH_INTERVAL_MIN_NS);
}

static void *watch(void *arg) {
    KafkaSource *source = arg;
    Arena arena = {0};
    KafkaProgress *progress = kafka_progress_open(&source->config, source->object);
    while (!is_stopping(source)) {
        OffsetList ends;
        Error err;
        bool ok = watch_ends(source, NULL, &arena, &ends, &err);
        if (ok && knows_its_topic(source))
            kafka_progress_commit(progress,
                                  source->host.durable_position(source->host.context, &arena));
        arena_reset(&arena);
        int64_t now = clock_monotonic_ns();
        mutex_lock(&source->mutex);
        if (!ok) {
            source->is_unreachable = true;
            source->unreachable = err;
            announce(source);
        }
        while (!is_stopping(source))
            if (!cond_wait_until(&source->timer, &source->mutex, now + watch_interval_ns(source)))
                break;
        mutex_unlock(&source->mutex);
    }
    arena_release(&arena);
    kafka_progress_close(progress);
    return NULL;
}

static SourceStatus kafka_status(Source *base, Arena *arena) {
    KafkaSource *source = (KafkaSource *)base;
    mutex_lock(&source->mutex);
    const Error *error = trouble(source);
    SourceStatus status = {.messages = source->messages,
                           .dead_letters = source->dead_letters,
                           .late = source->late,
                           .future = source->future,
                           .stalls = source->stalls};
    status.status = !source->topic       ? "paused"
                    : error              ? "stalled"
                    : source->last_check ? "running"
                                         : "starting";
    if (error) status.error = source_error_text(error, arena);
    for (size_t i = 0; source->is_stalled && i < source->stall.obstacles.len; i++)
        list_push(arena, &status.obstacles, arena_strdup(arena, source->stall.obstacles.items[i]));
    for (size_t p = 0; p < MAX(source->delivered.len, source->ends.len); p++) {
        if (!kafka_reads_partition(source->object, p)) continue;
        int64_t next = p < source->delivered.len ? source->delivered.items[p] : -1;
        int64_t end = p < source->ends.len ? MAX(source->ends.items[p], next) : -1;
        list_push(arena, &status.partitions, (PartitionStatus){(int32_t)p, next, end});
    }
    mutex_unlock(&source->mutex);
    return status;
}

/* A stall may be out of date, so only one that a fresh check confirms fails the wait. */
static bool wait_for_ends(KafkaSource *source, const OffsetList *ends, const Cancel *cancel,
                          Error *err) {
    uint64_t check = MAX(source->checks_begun + source->wants_check, 1), survey = source->surveys;
    for (bool has_asked = false; !is_stopping(source);) {
        if (source->is_stalled && !has_asked) {
            has_asked = true;
            source->wants_check = true;
            check = source->checks_begun + 1;
            wake_reader(source);
        }
        bool is_fresh = source->last_check >= check;
        if (source->is_stalled ? is_fresh || source->stall.is_final : source->is_unreachable)
            return source_stalled_error(source->object, *trouble(source), err);
        if (is_fresh && source->surveyed >= survey && has_delivered(source, ends)) return true;
        if (!cancel_wait(cancel, &source->progress, &source->mutex, err)) break;
    }
    return false;
}

static bool kafka_catch_up(Source *base, const Cancel *cancel, Error *err) {
    KafkaSource *source = (KafkaSource *)base;
    if (!source->topic) return source_paused_error(source->object, err);
    Arena arena = {0};
    OffsetList ends;
    bool ok = watch_ends(source, cancel, &arena, &ends, err);
    if (ok) {
        mutex_lock(&source->mutex);
        ok = wait_for_ends(source, &ends, cancel, err);
        mutex_unlock(&source->mutex);
    } else if (cancel_check(cancel, err)) {
        source_stalled_error(source->object, *err, err);
    }
    arena_release(&arena);
    if (!ok && is_stopping(source)) source_stopped_error(source->object, err);
    return ok;
}

static void kafka_interrupt(Source *base) {
    KafkaSource *source = (KafkaSource *)base;
    mutex_lock(&source->mutex);
    source->stop.reason = CANCEL_SHUTDOWN;
    wake_reader(source);
    cond_wake(&source->progress);
    mutex_unlock(&source->mutex);
}

static void kafka_free(Source *base) {
    KafkaSource *source = (KafkaSource *)base;
    kafka_interrupt(base);
    for (size_t i = 0; i < source->threads.len; i++) thread_join(source->threads.items[i]);
    kafka_topic_close(source->topic);
    kafka_position_release(&source->position);
    list_free(&source->delivered);
    list_free(&source->ends);
    arena_release(&source->stall.arena);
    arena_release(&source->arena);
    object_release(source->object);
    free(source);
}

static bool start_thread(KafkaSource *source, const char *name, void *(*run)(void *), Error *err) {
    Thread thread;
    if (!thread_start(&thread, name, run, source, err)) return false;
    list_push(&source->arena, &source->threads, thread);
    return true;
}

static bool start_reading(KafkaSource *source, const Catalog *catalog, Error *err) {
    const Object *object = source->object;
    const Object *connection =
        catalog_get(catalog, object_option(object, SOURCE_CONNECTION)->object);
    source->config = kafka_config(catalog, connection, &source->arena);
    if (!object_option(object, SOURCE_CHANGES) &&
        !(source->decoder =
              records_open(catalog, object, source->host.pool, &source->stop, &source->arena, err)))
        return false;
    if (source->decoder) records_track(source->decoder, &source->position.tracker);
    source->topic = kafka_topic_open(&source->config, object_option(object, SOURCE_TOPIC)->value,
                                     &source->stop, err);
    return source->topic && start_thread(source, "kafka-reader", kafka_reader_run, err) &&
           start_thread(source, "kafka-watcher", watch, err);
}

static Source *kafka_start(const Catalog *catalog, const Object *object, Bytes position,
                           SourceHost host, Error *err) {
    KafkaSource *source = mem_zalloc(sizeof *source);
    source->base.connector = &kafka_connector;
    source->object = object_retain(object);
    source->host = host;
    source->time = event_time_of(object);
    if (kafka_position_decode(position, &source->position, err)) {
        kafka_source_publish(source);
        if (object_option(object, SOURCE_PAUSED) || start_reading(source, catalog, err))
            return &source->base;
    }
    kafka_free(&source->base);
    return NULL;
}

const Connector kafka_connector = {"kafka",    kafka_start,  kafka_interrupt,
                                   kafka_free, kafka_status, kafka_catch_up};
