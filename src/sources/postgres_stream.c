/* sources/postgres_stream.c: follows the slot, delivers whole transactions, and confirms what is
 * durable. The stream says nothing of a table that is dropped or leaves the publication, so a
 * second connection inspects the catalog. */
#include "sources/postgres_changes.h"
#include "sources/postgres_source.h"

enum { IDLE_WAIT_MS = 10, INSPECTION_REST = 20 };
#define INSPECT_INTERVAL_NS NS_PER_SECOND
#define GATHER_NS (10 * NS_PER_MS) /* How long a backlog is read for one delivery. */
#define CONFIRM_INTERVAL_NS (250 * NS_PER_MS)

typedef struct Committed {
    int64_t at_us, changes;
} Committed;

typedef struct Stream {
    PostgresSession *session;
    PostgresSource *source;
    PostgresClient *inspector;
    PostgresChanges *changes;
    Arena scratch;
    PostgresPosition read; /* Its `lsn` follows the last whole transaction. */
    bool in_transaction;
    bool has_commits;     /* With changes that are not delivered. */
    bool has_definitions; /* Which came since the last inspection. */
    uint64_t answered;
    Lsn target;
    int64_t inspect_at_ns, confirm_at_ns, deliver_at_ns;

    /* A delivery counts as received when its last transaction began to arrive. */
    Arrival began, received;
    int64_t messages_before;   /* The transaction in progress. */
    LIST(Committed) committed; /* Those that are not delivered. */
} Stream;

/* A table that a migration has locked cannot be described, and must not hold up the others. */
static bool check_tables(Stream *stream, Error *err) {
    const PostgresSource *source = stream->source;
    Arena arena = {0};
    PostgresTableList current;
    bool ok =
        postgres_tables_describe(stream->inspector, source->publication, &arena, &current, err)
            ? postgres_tables_check(&source->tables, &current, err)
            : error_is(err, SQLSTATE_LOCK_NOT_AVAILABLE);
    arena_release(&arena);
    PostgresPosition *position = &stream->session->position;
    if (ok)
        return !position->has_gap ||
               postgres_broken(err, "publication \"%s\" left out changes for a time",
                               source->publication);
    if (position->has_gap || !error_is(err, SQLSTATE_PUBLICATION_GAP)) return false;
    position->has_gap = true;
    Error stopping;
    if (!postgres_deliver(stream->session, delivery_new(), &stopping)) *err = stopping;
    return false;
}

static bool inspect(Stream *stream, Error *err) {
    uint64_t question = stream->source->asked;
    int64_t start = clock_monotonic_ns();
    if (!check_tables(stream, err)) return false;
    if (question > stream->answered
            ? !postgres_committed_end(stream->inspector, &stream->target, err)
            : !postgres_flushed_end(stream->inspector, &stream->target, err))
        return false;
    postgres_source_answer(stream->source, question, stream->target);
    int64_t now = clock_monotonic_ns();
    stream->inspect_at_ns = now + MAX(INSPECT_INTERVAL_NS, (now - start) * INSPECTION_REST);
    if (question > stream->answered) stream->confirm_at_ns = now;
    stream->answered = question;
    stream->has_definitions = false;
    return true;
}

static void note_commit(Stream *stream, int64_t at_us) {
    int64_t changes = (int64_t)stream->read.messages - stream->messages_before;
    if (!changes) return;
    stream->received = stream->began;
    list_push(NULL, &stream->committed, (Committed){at_us, changes});
}

static void note_arrival(Stream *stream, Delivery *delivery) {
    delivery->arrival = stream->received;
    for (size_t i = 0; i < stream->committed.len; i++)
        arrival_add(&delivery->arrival, stream->committed.items[i].at_us,
                    stream->committed.items[i].changes, &delivery->arena);
    stream->committed.len = 0;
}

/* A column that was dropped and added again looks the same in the stream. */
static bool deliver(Stream *stream, Error *err) {
    if (stream->has_definitions && !inspect(stream, err)) return false;
    Delivery *delivery = delivery_new();
    postgres_changes_finish(stream->changes, delivery);
    note_arrival(stream, delivery);
    stream->session->position = stream->read;
    stream->has_commits = false;
    return postgres_deliver(stream->session, delivery, err);
}

/* Progress past other tables' changes is logged too before it is confirmed. So the slot is never
 * ahead of the source, and one that is has been read by somebody else. */
static bool confirm(Stream *stream, Error *err) {
    bool has_moved = stream->read.lsn > stream->session->position.lsn;
    if (has_moved && !stream->in_transaction && !deliver(stream, err)) return false;
    Buf status = {.arena = &stream->scratch};
    pgoutput_put_status(&status, postgres_durable_position(stream->source).lsn, clock_wall_us(),
                        stream->read.lsn < stream->target);
    stream->confirm_at_ns = clock_monotonic_ns() + CONFIRM_INTERVAL_NS;
    return postgres_copy_write(stream->session->replication, buf_bytes(&status), err);
}

static void advance(Stream *stream, Lsn end) {
    stream->read.lsn = MAX(stream->read.lsn, end);
    stream->has_commits = stream->read.messages > stream->session->position.messages;
    if (!stream->has_commits) postgres_source_reach(stream->source, stream->read);
}

static bool commit(Stream *stream, Lsn end, Error *err) {
    int64_t now = clock_monotonic_ns();
    if (!stream->has_commits) stream->deliver_at_ns = now + GATHER_NS;
    stream->in_transaction = false;
    advance(stream, end);
    bool is_due = now >= stream->deliver_at_ns || end <= stream->source->careful_until;
    return !stream->has_commits || !is_due || deliver(stream, err);
}

/* The transactions before a bad one are good, so the next session stops right at it. */
static bool give_up(Stream *stream) {
    stream->session->is_final = true;
    stream->session->dropped_commits = stream->has_commits;
    stream->source->careful_until = stream->read.lsn;
    return false;
}

static bool take(Stream *stream, const PgoutputMessage *message, Error *err) {
    switch (message->kind) {
    case PGOUTPUT_KEEPALIVE:
        if (!stream->in_transaction) advance(stream, message->end);
        return !message->wants_reply || confirm(stream, err);
    case PGOUTPUT_BEGIN:
        stream->in_transaction = true;
        stream->began = arrival_now();
        stream->messages_before = (int64_t)stream->read.messages;
        return true;
    case PGOUTPUT_COMMIT:
        note_commit(stream, message->committed_at_us);
        return commit(stream, message->end, err);
    default:
        stream->has_definitions |= message->kind == PGOUTPUT_RELATION;
        return postgres_changes_add(stream->changes, message, &stream->read.messages,
                                    &stream->scratch, err) ||
               give_up(stream);
    }
}

static bool step(Stream *stream, Error *err) {
    int64_t now = clock_monotonic_ns();
    if ((now >= stream->inspect_at_ns || stream->source->asked > stream->answered) &&
        !inspect(stream, err))
        return false;
    if (now >= stream->confirm_at_ns && !confirm(stream, err)) return false;
    bool can_deliver = stream->has_commits && !stream->in_transaction;
    Bytes data;
    PgoutputMessage message;
    switch (postgres_copy_read(stream->session->replication, can_deliver ? 0 : IDLE_WAIT_MS, &data,
                               err)) {
    case POSTGRES_DATA:
        return pgoutput_decode(data, &stream->scratch, &message, err) ? take(stream, &message, err)
                                                                      : give_up(stream);
    case POSTGRES_IDLE: return !can_deliver || deliver(stream, err);
    case POSTGRES_DONE:
        return error_set(err, SQLSTATE_CONNECTION_FAILURE, "PostgreSQL ended the replication");
    default: return false;
    }
}

static bool start(Stream *stream, Error *err) {
    PostgresSource *source = stream->source;
    Arena *arena = &stream->scratch;
    const char *sql = arena_printf(
        arena, "START_REPLICATION SLOT %s LOGICAL %s (proto_version '1', publication_names %s)",
        source->slot, lsn_text(stream->read.lsn, arena),
        postgres_literal(arena, postgres_identifier(arena, source->publication)));
    stream->inspector = postgres_source_connect(&source->config, POSTGRES_SQL, &source->stop, err);
    /* Another reader can move the slot until we hold it, and PostgreSQL would skip what it took. */
    return stream->inspector && postgres_exec(stream->inspector, "SET lock_timeout = 50", err) &&
           postgres_exec(stream->session->replication, sql, err) &&
           postgres_slot_check(stream->inspector, source->slot, stream->read.lsn, err);
}

void postgres_stream(PostgresSession *session, Error *err) {
    PostgresSource *source = session->source;
    Stream stream = {session, source, .read = session->position, .answered = source->answered};
    stream.changes =
        postgres_changes_open(&source->tables, source->host.spill, POSTGRES_MEMORY_BYTES);
    if (start(&stream, err))
        while (step(&stream, err)) arena_reset(&stream.scratch);
    postgres_changes_close(stream.changes);
    postgres_close(stream.inspector);
    list_free(&stream.committed);
    arena_release(&stream.scratch);
}
