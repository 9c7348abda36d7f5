/* sources/postgres_source.c: starting and stopping, sessions and their retries, and the status. */
#include "sources/postgres_source.h"

#define FIRST_RETRY_NS (250 * NS_PER_MS)
#define LONGEST_RETRY_NS (8 * NS_PER_SECOND)
#define RETIRE_TIMEOUT_NS (10 * NS_PER_SECOND)

static bool is_stopping(const PostgresSource *source) { return source->stop.reason != CANCEL_NONE; }

static PostgresPosition position_decode(Bytes bytes) {
    Reader in = reader_of(bytes);
    PostgresPosition position = {.lsn = reader_uint(&in)};
    position.timeline = reader_uint(&in);
    position.messages = reader_uint(&in);
    position.has_gap = reader_uint(&in);
    return position;
}

PostgresPosition postgres_durable_position(PostgresSource *source) {
    Arena arena = {0};
    PostgresPosition position =
        position_decode(source->host.durable_position(source->host.context, &arena));
    arena_release(&arena);
    return position;
}

void postgres_source_reach(PostgresSource *source, PostgresPosition position) {
    mutex_lock(&source->mutex);
    source->reached = position;
    cond_wake(&source->changed);
    mutex_unlock(&source->mutex);
}

bool postgres_deliver(PostgresSession *session, Delivery *delivery, Error *err) {
    PostgresSource *source = session->source;
    Buf position = {.arena = &delivery->arena};
    buf_put_uint(&position, session->position.lsn);
    buf_put_uint(&position, session->position.timeline);
    buf_put_uint(&position, session->position.messages);
    buf_put_uint(&position, session->position.has_gap);
    delivery->position = buf_bytes(&position);
    if (!source->host.deliver(source->host.context, delivery))
        return source_stopped_error(source->object, err);
    postgres_source_reach(source, session->position);
    return true;
}

void postgres_source_answer(PostgresSource *source, uint64_t question, Lsn target) {
    mutex_lock(&source->mutex);
    if (source->is_stalled) source_log_recovered(source->object);
    source->is_running = true;
    source->is_stalled = false;
    source->answered = question;
    source->target = MAX(source->target, target);
    cond_wake(&source->changed);
    mutex_unlock(&source->mutex);
}

static bool identify(const PostgresSource *source, PostgresClient *client, PostgresSystem *system,
                     Error *err) {
    if (!postgres_identify(client, system, err)) return false;
    if (!strcmp(system->identifier, object_option(source->object, SOURCE_SYSTEM)->value))
        return true;
    postgres_broken(err, "the connection leads to a server with another system identifier");
    error_hint(err, "Point the connection at the first server again, or drop the source and "
                    "create it again.");
    return false;
}

/* After a failover or a restore, a position may name other changes than it did. */
static bool check_system(PostgresSession *session, Error *err) {
    PostgresSystem system;
    PostgresPosition *position = &session->position;
    if (!identify(session->source, session->replication, &system, err)) return false;
    if (!position->lsn) position->timeline = system.timeline;
    session->is_final = system.timeline != position->timeline || system.end < position->lsn;
    return !session->is_final ||
           postgres_broken(err,
                           "the upstream server has failed over, or was restored from a backup");
}

/* Leaves the session at the durable position, with no delivery still to be applied. */
static bool settle(PostgresSession *session, Error *err) {
    PostgresSource *source = session->source;
    if (!source->host.flush(source->host.context, &source->stop, err)) return false;
    session->position = postgres_durable_position(source);
    return true;
}

static bool prepare(PostgresSession *session, Error *err) {
    PostgresSource *source = session->source;
    if (!settle(session, err)) return false;
    session->replication =
        postgres_source_connect(&source->config, POSTGRES_REPLICATION, &source->stop, err);
    if (!session->replication || !check_system(session, err)) return false;
    if (!session->position.lsn && !(postgres_snapshot(session, err) && settle(session, err)))
        return false;
    if (!session->position.lsn) return source_stopped_error(source->object, err);
    return postgres_slot_await(session->replication, source->slot, err) &&
           postgres_slot_check(session->replication, source->slot, session->position.lsn, err);
}

/* Reports the failure of a session that began after `question`, and waits to try again. */
static void stall(PostgresSession *session, const Error *err, uint64_t question, int64_t *wait_ns) {
    PostgresSource *source = session->source;
    source_await_delivered(&source->host, &source->stop);
    mutex_lock(&source->mutex);
    if (!source->is_stalled || strcmp(source->stall.message, err->message) != 0)
        source_log_stalled(source->object, err);
    *wait_ns = source->is_stalled ? MIN(*wait_ns * 2, LONGEST_RETRY_NS) : FIRST_RETRY_NS;
    source->stalls += !source->is_stalled;
    source->is_stalled = true;
    source->is_final = session->is_final;
    source->stall = *err;
    source->answered = MAX(source->answered, question);
    cond_wake(&source->changed);
    int64_t retry = source->is_final ? NO_DEADLINE : clock_monotonic_ns() + *wait_ns;
    while (!is_stopping(source) && (source->is_final || source->asked == source->answered))
        if (!cond_wait_until(&source->changed, &source->mutex, retry)) break;
    mutex_unlock(&source->mutex);
}

static void *run(void *arg) {
    PostgresSource *source = arg;
    for (int64_t wait_ns = FIRST_RETRY_NS; !is_stopping(source);) {
        PostgresSession session = {source};
        uint64_t question = source->asked;
        Error err;
        if (prepare(&session, &err)) postgres_stream(&session, &err);
        postgres_close(session.replication);
        if (!is_stopping(source) && !session.dropped_commits)
            stall(&session, &err, question, &wait_ns);
    }
    return NULL;
}

static SourceStatus postgres_status(Source *base, Arena *arena) {
    PostgresSource *source = (PostgresSource *)base;
    mutex_lock(&source->mutex);
    SourceStatus status = {.messages = (int64_t)source->reached.messages, .stalls = source->stalls};
    status.status = !source->has_thread  ? "paused"
                    : source->is_stalled ? "stalled"
                    : source->is_running ? "running"
                                         : "starting";
    if (source->is_stalled) status.error = source_error_text(&source->stall, arena);
    int64_t next = (int64_t)source->reached.lsn;
    int64_t end = source->target ? MAX((int64_t)source->target, next) : -1;
    if (next) list_push(arena, &status.partitions, (PartitionStatus){0, next, end});
    mutex_unlock(&source->mutex);
    return status;
}

/* A stall may be out of date, so only one that answers a new question fails the wait. */
static bool wait_for_target(PostgresSource *source, const Cancel *cancel, Error *err) {
    uint64_t question = ++source->asked;
    cond_wake(&source->changed);
    for (Lsn target = 0; !is_stopping(source);) {
        bool is_answered = source->answered >= question;
        if (source->is_stalled && (is_answered || source->is_final))
            return source_stalled_error(source->object, source->stall, err);
        if (is_answered && !target) target = source->target;
        if (target && source->reached.lsn >= target) return true;
        if (!cancel_wait(cancel, &source->changed, &source->mutex, err)) return false;
    }
    return source_stopped_error(source->object, err);
}

static bool postgres_catch_up(Source *base, const Cancel *cancel, Error *err) {
    PostgresSource *source = (PostgresSource *)base;
    if (!source->has_thread) return source_paused_error(source->object, err);
    mutex_lock(&source->mutex);
    bool ok = wait_for_target(source, cancel, err);
    mutex_unlock(&source->mutex);
    return ok;
}

static void postgres_interrupt(Source *base) {
    PostgresSource *source = (PostgresSource *)base;
    mutex_lock(&source->mutex);
    source->stop.reason = CANCEL_SHUTDOWN;
    cond_wake(&source->changed);
    mutex_unlock(&source->mutex);
}

static void end_thread(PostgresSource *source) {
    postgres_interrupt(&source->base);
    if (source->has_thread) thread_join(source->thread);
    source->has_thread = false;
}

static bool postgres_retire(Source *base, Error *err) {
    PostgresSource *source = (PostgresSource *)base;
    end_thread(source);
    Cancel limit = {.deadline_ns = clock_monotonic_ns() + RETIRE_TIMEOUT_NS};
    Error cause;
    PostgresSystem system;
    PostgresClient *client =
        postgres_source_connect(&source->config, POSTGRES_REPLICATION, &limit, &cause);
    bool ok = client && identify(source, client, &system, &cause) &&
              postgres_slot_drop(client, source->slot, source->host.is_inherited, &cause);
    postgres_close(client);
    if (ok) return true;
    error_fill(err, SQLSTATE_WARNING,
               "source \"%s\" may have left its replication slot, which keeps PostgreSQL's log "
               "from being removed",
               source->object->name);
    error_detail(err, "%s", cause.message);
    error_hint(err, "Run SELECT pg_drop_replication_slot('%s') upstream.", source->slot);
    return false;
}

static void postgres_free(Source *base) {
    PostgresSource *source = (PostgresSource *)base;
    end_thread(source);
    arena_release(&source->arena);
    object_release(source->object);
    free(source);
}

static Source *postgres_start(const Catalog *catalog, const Object *object, Bytes position,
                              SourceHost host, Error *err) {
    PostgresSource *source = mem_zalloc(sizeof *source);
    const Object *connection =
        catalog_get(catalog, object_option(object, SOURCE_CONNECTION)->object);
    source->base.connector = &postgres_connector;
    source->object = object_retain(object);
    source->host = host;
    source->config = postgres_config(catalog, connection, &source->arena);
    source->publication = object_option(object, SOURCE_PUBLICATION)->value;
    source->slot = object_option(object, SOURCE_SLOT)->value;
    source->tables = postgres_tables_recall(catalog, object, &source->arena);
    source->reached = position_decode(position);
    if (object_option(object, SOURCE_PAUSED)) return &source->base;
    source->has_thread = thread_start(&source->thread, "postgres-reader", run, source, err);
    if (source->has_thread) return &source->base;
    postgres_free(&source->base);
    return NULL;
}

const Connector postgres_connector = {
    POSTGRES_CONNECTION_TYPE, postgres_start,    postgres_interrupt,        postgres_free,
    postgres_status,          postgres_catch_up, .retire = postgres_retire,
};
