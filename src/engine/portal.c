/* engine/portal.c: a statement with its parameters, run a batch at a time. */
#include "engine/session_state.h"

#include "values/utf8.h"

#include <inttypes.h>
#include <stdio.h>

#define RECHECK_NS NS_PER_SECOND

void portal_release(Portal *portal) {
    if (!portal || --portal->references) return;
    Prepared *prepared = portal->command.prepared;
    arena_release(&portal->scratch);
    arena_release(&portal->arena);
    prepared_release(prepared);
    free(portal);
}

static void release_kept(void *portal) { portal_release(portal); }

void portal_keep(Portal *portal, Arena *arena) { arena_defer(arena, release_kept, portal); }

static const Param *copy_params(Arena *arena, const TypeList *types, const Param *params) {
    Param *copy = ARENA_ARRAY(arena, Param, types->len);
    for (size_t i = 0; i < types->len; i++) {
        copy[i].is_null = params[i].is_null;
        if (!copy[i].is_null) copy[i].value = datum_copy(arena, types->items[i], params[i].value);
    }
    return copy;
}

/* FETCH from a BINARY cursor is the one way for a simple query to get binary rows. */
static bool fetches_binary(const Command *command) {
    if (!command->statement || command->statement->kind != STATEMENT_FETCH) return false;
    Error missing;
    Portal *cursor = session_find_portal(command->session, command->statement->name.name, &missing);
    return cursor && cursor->binary_cursor;
}

Portal *portal_new(Prepared *prepared, const char *name, const Param *params, Error *err) {
    Session *session = prepared->session;
    Portal *portal = mem_zalloc(sizeof *portal);
    Arena *arena = &portal->arena;
    portal->references = 1;
    portal->name = arena_strdup(arena, name);
    portal->number = ++session->portals_made;
    prepared->references++;
    portal->command = (Command){.session = session,
                                .arena = arena,
                                .text = prepared->script->text,
                                .statement = prepared->statement,
                                .prepared = prepared,
                                .env.params = copy_params(arena, &prepared->params, params)};
    if (!command_replan(&portal->command, err)) {
        portal_release(portal);
        return NULL;
    }
    size_t width = portal_shape(portal)->columns.len;
    portal->binary = memset(arena_alloc(arena, width + 1), fetches_binary(&portal->command), width);
    return portal;
}

Portal *portal_new_nested(Command *command, const Statement *statement, const char *name,
                          Error *err) {
    const Prepared *outer = command->prepared;
    Prepared *prepared =
        prepared_new(command->session, outer->script, statement, "", &outer->params);
    Portal *portal = portal_new(prepared, name, command->env.params, err);
    prepared_release(prepared);
    if (portal) portal->command.nested = true;
    return portal;
}

static Portal **find_slot(Session *session, const char *name) {
    for (size_t i = 0; i < session->portals.len; i++)
        if (!strcmp(session->portals.items[i]->name, name)) return &session->portals.items[i];
    return NULL;
}

/* A FETCH that is suspended may still hold the portal, and must find it closed. */
static void close_slot(Session *session, Portal **slot) {
    Portal *portal = *slot;
    *slot = session->portals.items[--session->portals.len];
    if (portal != session->current) portal->state = PORTAL_STATE_FAILED;
    portal_release(portal);
}

Portal *session_find_portal(Session *session, const char *name, Error *err) {
    Portal **slot = find_slot(session, name);
    if (!slot) error_fill(err, SQLSTATE_INVALID_CURSOR_NAME, "portal \"%s\" does not exist", name);
    return slot ? *slot : NULL;
}

void session_close_portal(Session *session, const char *name) {
    Portal **slot = find_slot(session, name);
    if (slot) close_slot(session, slot);
}

void portal_close_later(Session *session, uint64_t number) {
    for (size_t i = session->portals.len; i-- > 0;)
        if (session->portals.items[i]->number > number)
            close_slot(session, &session->portals.items[i]);
}

void portal_close_unheld(Session *session) {
    for (size_t i = session->portals.len; i-- > 0;)
        if (!session->portals.items[i]->hold) close_slot(session, &session->portals.items[i]);
}

bool portal_add(Portal *portal, Error *err) {
    Session *session = portal->command.session;
    if (!*portal->name) session_close_portal(session, "");
    if (find_slot(session, portal->name)) {
        error_fill(err, SQLSTATE_DUPLICATE_CURSOR, "cursor \"%s\" already exists", portal->name);
        portal_release(portal);
        return false;
    }
    list_push(NULL, &session->portals, portal);
    return true;
}

static bool read_param(const ParamValue *given, Type type, const TextStyle *style, Arena *arena,
                       Param *out, Error *err) {
    out->is_null = given->is_null;
    if (given->is_null) return true;
    if (given->bytes.len > VALUE_MAX_BYTES)
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "parameter value is too long");
    if (given->binary) return datum_receive(type, given->bytes, arena, &out->value, err);
    return utf8_validate(given->bytes, err) &&
           datum_parse(type, given->bytes, style, arena, &out->value, err);
}

Portal *session_bind(Session *session, const char *name, Prepared *prepared,
                     const ParamValue *values, Error *err) {
    session_start_work(session);
    Arena scratch = {0};
    bool ok = block_enter(session, prepared->statement, err);
    TextStyle style = session_style(session);
    Param *params = ARENA_ARRAY(&scratch, Param, prepared->params.len);
    for (size_t i = 0; ok && i < prepared->params.len; i++)
        ok = read_param(&values[i], prepared->params.items[i], &style, &scratch, &params[i], err);
    Portal *portal = ok ? portal_new(prepared, name, params, err) : NULL;
    arena_release(&scratch);
    return portal && portal_add(portal, err) ? portal : NULL;
}

Portal *session_start(Session *session, size_t index, Error *err) {
    session_start_work(session);
    Script *script = session->script;
    Prepared *prepared =
        prepared_new(session, script, script->statements.items[index], "", &(TypeList){0});
    Portal *portal = portal_new(prepared, "", NULL, err);
    prepared_release(prepared);
    if (!portal || !portal_add(portal, err)) return NULL;
    portal->command.is_just_planned = true;
    portal->commits = index + 1 == script->statements.len;
    portal_execute(portal, 0);
    return portal;
}

void portal_execute(Portal *portal, uint64_t limit) {
    Session *session = portal->command.session;
    session_start_work(session);
    activity_run(session, portal_text(portal));
    portal->references++;
    portal_release(session->current);
    session->current = portal;
    portal->rows_left = limit ? limit : UINT64_MAX;
    if (portal->command.rows && !portal->command.planned->write.table) portal->command.count = 0;
}

bool portal_start(Portal *portal, Error *err) {
    bool ok = command_run(&portal->command, err);
    portal->state = !ok                    ? PORTAL_STATE_FAILED
                    : portal->command.sink ? PORTAL_STATE_COPYING_IN
                                           : PORTAL_STATE_RUNNING;
    return ok;
}

/* Takes up to `limit` pending rows, repeating each as often as its weight says. */
static Batch take_pending(Portal *portal, size_t limit) {
    const Batch *from = &portal->pending;
    Arena *arena = &portal->scratch;
    arena_reset(arena);
    size_t start = portal->next_row, len = 0;
    while (len < limit && start + len < from->len && from->weights[start + len] == 1) len++;
    if (len == limit || start + len == from->len) {
        portal->next_row += len;
        return batch_slice(arena, from, start, len);
    }
    uint32_t *rows = arena_alloc(arena, limit * sizeof *rows);
    for (len = 0; len < limit && portal->next_row < from->len;) {
        rows[len++] = (uint32_t)portal->next_row;
        if (++portal->copies_sent < from->weights[portal->next_row]) continue;
        portal->copies_sent = 0;
        portal->next_row++;
    }
    Batch batch = batch_gather(arena, from, rows, len);
    for (size_t i = 0; i < len; i++) batch.weights[i] = 1;
    return batch;
}

/* A subscription's privileges are checked after each wait, so nothing follows a REVOKE. */
static PortalStatus next_batch(Command *command, int64_t deadline_ns, Batch *out, Error *err) {
    Rows *rows = command->rows;
    if (command->statement->kind != STATEMENT_SUBSCRIBE)
        return rows->next(rows, deadline_ns, out, err);
    for (;;) {
        int64_t until = MIN(deadline_ns, clock_monotonic_ns() + RECHECK_NS);
        PortalStatus status = rows->next(rows, until, out, err);
        if (!access_recheck(command, err)) return PORTAL_FAILED;
        if (status != PORTAL_WAITING || until == deadline_ns) return status;
    }
}

static PortalStatus refill(Portal *portal, int64_t deadline_ns, Error *err) {
    if (!cancel_check(&portal->command.session->cancel, err)) return PORTAL_FAILED;
    while (portal->next_row == portal->pending.len) {
        Batch batch;
        PortalStatus status = next_batch(&portal->command, deadline_ns, &batch, err);
        if (status != PORTAL_ROWS) return status;
        portal->pending = batch;
        portal->next_row = 0;
    }
    return PORTAL_ROWS;
}

static PortalStatus cannot_run(const Portal *portal, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"%s\" cannot be run",
               portal->name);
    return PORTAL_FAILED;
}

static PortalStatus finish(Portal *portal) {
    const Command *command = &portal->command;
    const char *tag = command->tag ? command->tag : statement_class(command->statement->kind)->tag;
    if (command->counts)
        snprintf(portal->tag, sizeof portal->tag, "%s %" PRIu64, tag, command->count);
    else
        snprintf(portal->tag, sizeof portal->tag, "%s", tag);
    portal->state = PORTAL_STATE_DONE;
    return PORTAL_DONE;
}

PortalStatus portal_pull(Portal *portal, uint64_t limit, int64_t deadline_ns, Batch *out,
                         Error *err) {
    Command *command = &portal->command;
    command->txn = command->session->block.txn; /* A held cursor outlives the one that began it. */
    if (portal->state == PORTAL_STATE_FAILED) return cannot_run(portal, err);
    if (portal->state == PORTAL_STATE_DONE || !command->rows) return finish(portal);
    PortalStatus status = refill(portal, deadline_ns, err);
    if (status == PORTAL_DONE) return finish(portal);
    if (status == PORTAL_FAILED) portal->state = PORTAL_STATE_FAILED;
    if (status != PORTAL_ROWS) return status;
    *out = take_pending(portal, MIN(limit, BATCH_ROWS));
    if (!command->planned->write.table) command->count += out->len;
    return PORTAL_ROWS;
}

typedef struct ForwardedRows {
    Rows rows;
    Command *command;
    Portal *portal;
} ForwardedRows;

static PortalStatus next_forwarded(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    ForwardedRows *forwarded = (ForwardedRows *)rows;
    PortalStatus status = portal_pull(forwarded->portal, BATCH_ROWS, deadline_ns, out, err);
    if (status == PORTAL_DONE && !forwarded->command->counts)
        forwarded->command->tag = portal_tag(forwarded->portal);
    return status;
}

bool portal_forward(Portal *portal, Command *command, Error *err) {
    portal_keep(portal, command->arena);
    ForwardedRows *forwarded = ARENA_NEW(command->arena, ForwardedRows);
    *forwarded = (ForwardedRows){{next_forwarded}, command, portal};
    command->rows = &forwarded->rows;
    return portal_start(portal, err);
}

static PortalStatus advance(Portal *portal, int64_t deadline_ns, Batch *out, Error *err) {
    Command *command = &portal->command;
    if (!block_enter(command->session, command->statement, err)) return PORTAL_FAILED;
    if (portal->state == PORTAL_STATE_DONE && !portal_shape(portal)->has_rows)
        return cannot_run(portal, err);
    if (portal->state == PORTAL_STATE_COPYING_IN)
        return command->sink->finish(command->sink, err) ? finish(portal) : PORTAL_FAILED;
    if (portal->state == PORTAL_STATE_BOUND) {
        if (!portal_start(portal, err)) return PORTAL_FAILED;
        if (command->copy) return command->sink ? PORTAL_COPY_IN : PORTAL_COPY_OUT;
    }
    if (!portal_shape(portal)->has_rows)
        return portal_pull(portal, BATCH_ROWS, deadline_ns, out, err);
    if (!portal->rows_left) return PORTAL_SUSPENDED;
    PortalStatus status = portal_pull(portal, portal->rows_left, deadline_ns, out, err);
    if (status == PORTAL_ROWS) portal->rows_left -= out->len;
    return status;
}

PortalStatus portal_next(Portal *portal, int64_t deadline_ns, Batch *out, Error *err) {
    Session *session = portal->command.session;
    if (!portal->command.statement) return PORTAL_DONE;
    PortalStatus status = advance(portal, deadline_ns, out, err);
    if (status == PORTAL_DONE && portal->commits && !session_sync(session, err))
        status = PORTAL_FAILED;
    if (status == PORTAL_FAILED) {
        portal->state = PORTAL_STATE_FAILED;
        access_redact(session, err);
    }
    if (status == PORTAL_SUSPENDED) session->busy = false;
    return status;
}

bool portal_copy_rows(Portal *portal, const Batch *rows, Error *err) {
    assert(portal->state == PORTAL_STATE_COPYING_IN);
    Session *session = portal->command.session;
    if (cancel_check(&session->cancel, err) &&
        portal->command.sink->write(portal->command.sink, rows, err))
        return true;
    access_redact(session, err);
    return false;
}

const ResultShape *portal_shape(const Portal *portal) {
    static const ResultShape no_rows;
    return portal->command.planned ? &portal->command.planned->shape : &no_rows;
}

const char *portal_text(const Portal *portal) { return portal->command.text; }
bool *portal_binary(Portal *portal) { return portal->binary; }
const char *portal_tag(const Portal *portal) { return *portal->tag ? portal->tag : NULL; }
const CopySpec *portal_copy(const Portal *portal) { return portal->command.copy; }
