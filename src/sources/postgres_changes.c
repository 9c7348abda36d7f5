#include "sources/postgres_changes.h"

#include "sources/replica_log.h"

typedef struct Follower {
    const PostgresTable *table;
    ReplicaLog log;
    size_t width;   /* Of upstream's tuples; 0 until it has described them. */
    size_t *places; /* Where our columns are in them. */
} Follower;

struct PostgresChanges {
    const PostgresTableList *tables;
    Follower *followers;
    size_t memory, held;
    Arena arena;
};

PostgresChanges *postgres_changes_open(const PostgresTableList *tables, Store *spill,
                                       size_t memory) {
    PostgresChanges *changes = mem_alloc(sizeof *changes);
    *changes = (PostgresChanges){tables, .memory = memory};
    changes->followers = ARENA_ARRAY(&changes->arena, Follower, tables->len);
    for (size_t i = 0; i < tables->len; i++) {
        const PostgresTable *table = &tables->items[i];
        changes->followers[i] =
            (Follower){table,
                       {table->subsource, {.spill = spill}},
                       .places = ARENA_ARRAY(&changes->arena, size_t, table->columns.len)};
    }
    return changes;
}

void postgres_changes_close(PostgresChanges *changes) {
    for (size_t i = 0; i < changes->tables->len; i++)
        builder_release(&changes->followers[i].log.builder);
    arena_release(&changes->arena);
    free(changes);
}

static Follower *find(const PostgresChanges *changes, uint32_t oid) {
    const PostgresTable *table = postgres_tables_find(changes->tables, oid);
    return table ? &changes->followers[table - changes->tables->items] : NULL;
}

typedef struct Row {
    const Entry *entry;
    Bytes unchanged; /* As in ReplicaEvent. */
} Row;

/* A value that `tuple` leaves out is taken from `old`, if that has it. */
static bool read_row(const Follower *follower, const PgoutputTuple *tuple, const PgoutputTuple *old,
                     Arena *arena, Row *out, Error *err) {
    const Object *subsource = follower->table->subsource;
    const Layout *layout = &subsource->layout;
    if (!follower->width || tuple->len != follower->width)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "PostgreSQL sent a row that does not fit table \"%s\"",
                         follower->table->display);
    Batch row = batch_new(arena, layout->types.items, layout->types.len, 1);
    bool *unchanged = ARENA_ARRAY(arena, bool, row.width);
    row.len = 1;
    for (size_t c = 0; c < row.width; c++) {
        size_t at = follower->places[c];
        const PgoutputValue *value = &tuple->items[at];
        if (value->kind == PGOUTPUT_UNCHANGED && old && at < old->len &&
            old->items[at].kind == PGOUTPUT_TEXT)
            value = &old->items[at];
        unchanged[c] = value->kind == PGOUTPUT_UNCHANGED;
        if (unchanged[c]) out->unchanged = bytes_of(unchanged, row.width);
        if (!postgres_table_parse(follower->table, c,
                                  value->kind == PGOUTPUT_TEXT ? &value->text : NULL, &row, 0,
                                  arena, err))
            return false;
    }
    out->entry = layout_encode(layout, &row, arena);
    return true;
}

static bool needs_full_rows(const Follower *follower, const char *why, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "table \"%s\" %s",
               follower->table->display, why);
    error_hint(err, "Give it REPLICA IDENTITY FULL upstream. Then drop the source and create it "
                    "again.");
    return false;
}

static bool add_change(Follower *follower, const PgoutputMessage *message, Arena *arena,
                       Error *err) {
    bool has_key = follower->table->key.len, is_insert = message->kind == PGOUTPUT_INSERT;
    Row old = {0}, new = {0};
    if (!has_key && !is_insert && message->old_kind != OLD_ROW)
        return needs_full_rows(follower, "has no key here, and a change came without its old row",
                               err);
    if (message->old_kind && !read_row(follower, &message->old, NULL, arena, &old, err))
        return false;
    if (message->kind != PGOUTPUT_DELETE &&
        !read_row(follower, &message->new, &message->old, arena, &new, err))
        return false;
    /* An update that brings a row into a publication's filter comes as an insert. */
    if ((is_insert || !has_key) && (new.unchanged.len || old.unchanged.len))
        return needs_full_rows(follower, "sent a new row without one of its large values", err);
    if (!is_insert && !old.entry) old = new;
    replica_log_change(&follower->log, old.entry, new.entry, new.unchanged, arena);
    return true;
}

static void spill(PostgresChanges *changes) {
    for (size_t i = 0; i < changes->tables->len; i++)
        builder_spill(&changes->followers[i].log.builder);
    changes->held = 0;
}

bool postgres_changes_add(PostgresChanges *changes, const PgoutputMessage *message, uint64_t *count,
                          Arena *scratch, Error *err) {
    for (size_t i = 0; i < message->truncated.len; i++) {
        Follower *follower = find(changes, message->truncated.items[i]);
        if (follower) replica_log_truncate(&follower->log);
        *count += follower != NULL;
    }
    Follower *follower = find(changes, message->relation);
    if (!follower) return true;
    if (message->kind == PGOUTPUT_RELATION) {
        follower->width = message->columns.len;
        return postgres_table_match(follower->table, message, follower->places, err);
    }
    const Arena *used = &follower->log.builder.arena;
    size_t before = used->size;
    if (!add_change(follower, message, scratch, err)) return false;
    ++*count;
    changes->held += MAX(used->size, before) - before;
    if (changes->held > changes->memory) spill(changes);
    return true;
}

void postgres_changes_finish(PostgresChanges *changes, Delivery *delivery) {
    for (size_t i = 0; i < changes->tables->len; i++)
        replica_log_finish(&changes->followers[i].log, delivery);
    changes->held = 0;
}
