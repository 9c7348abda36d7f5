/* web/route_subscribe.c: GET /api/subscribe/<relation>, as server-sent events.
 * An event holds all the changes between two progress rows, so a client that resumes from an id has
 * seen no part of what follows it. It is sent as it grows; the id, known last, is its last field.
 */
#include "values/quote.h"
#include "web/json.h"
#include "web/routes.h"

enum { TIMESTAMP_COLUMN, PROGRESSED_COLUMN, DIFF_COLUMN, FIRST_VALUE_COLUMN };

typedef struct Events {
    Portal *portal;
    bool in_event, has_changes;
} Events;

static void write_cell(const Batch *rows, int column, size_t row, Buf *out) {
    const Vec *vec = &rows->columns[column];
    datum_print(vec->type, vec->values[row], &(TextStyle){0}, out);
}

static void write_change(Request *request, Events *events, const Batch *rows, size_t row) {
    Buf *out = &request->answer.body;
    if (!events->in_event) buf_str(out, "data: {\"changes\":[");
    if (events->has_changes) buf_byte(out, ',');
    events->in_event = events->has_changes = true;
    buf_str(out, "{\"timestamp\":");
    write_cell(rows, TIMESTAMP_COLUMN, row, out);
    buf_str(out, ",\"diff\":");
    write_cell(rows, DIFF_COLUMN, row, out);
    buf_str(out, ",\"row\":");
    json_write_row(rows, row, FIRST_VALUE_COLUMN, session_style(request->session), out);
    buf_byte(out, '}');
}

/* Without data, a client notes the id and raises no event. */
static void write_progress(Events *events, const Batch *rows, size_t row, Buf *out) {
    if (events->in_event) buf_str(out, "]}\n");
    events->in_event = events->has_changes = false;
    buf_str(out, "id: ");
    write_cell(rows, TIMESTAMP_COLUMN, row, out);
    buf_str(out, "\n\n");
}

/* An event that has begun cannot be taken back, so it becomes the error. */
static void write_failure(const Events *events, const Error *err, Buf *out) {
    buf_str(out, events->in_event ? "],\"error\":" : "data: {\"error\":");
    json_write_error(err, NULL, out);
    buf_str(out, "}\nevent: error\n\n");
}

static bool write_more(Request *request) {
    Events *events = request->answer.state;
    Batch rows;
    Error err;
    PortalStatus status = portal_next(events->portal, NO_DEADLINE, &rows, &err);
    if (status == PORTAL_FAILED) {
        write_failure(events, &err, &request->answer.body);
        session_abort(request->session);
    }
    for (size_t row = 0; status == PORTAL_ROWS && row < rows.len; row++) {
        if (rows.columns[PROGRESSED_COLUMN].values[row].i)
            write_progress(events, &rows, row, &request->answer.body);
        else
            write_change(request, events, &rows, row);
    }
    return status == PORTAL_ROWS || status == PORTAL_WAITING;
}

static bool write_statement(const char *relation, const char *last_id, Buf *sql, Error *err) {
    const char *dot = strchr(relation, '.');
    if (dot == relation || !*(dot ? dot + 1 : relation))
        return error_set(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s\" does not exist", relation);
    buf_str(sql, "SUBSCRIBE TO ");
    if (dot) {
        quote_ident(bytes_of(relation, (size_t)(dot - relation)), sql);
        buf_byte(sql, '.');
    }
    quote_ident(bytes_of_str(dot ? dot + 1 : relation), sql);
    if (!last_id) {
        buf_str(sql, " WITH (PROGRESS)");
        return true;
    }
    enum { DIGITS_MAX = 18 };
    size_t digits = strspn(last_id, "0123456789");
    if (last_id[digits] || digits > DIGITS_MAX)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "Last-Event-ID is not the id of an event");
    buf_printf(sql, " WITH (PROGRESS, SNAPSHOT false) AS OF %lld", strtoll(last_id, NULL, 10) - 1);
    return true;
}

/* Drops the first row: its progress comes before the snapshot, so it is no place to resume from. */
static Portal *subscribe(Request *request, const char *last_id, Error *err) {
    Buf sql = {.arena = &request->arena};
    size_t count;
    Batch first;
    if (!write_statement(request->rest, last_id, &sql, err) ||
        !session_parse(request->session, buf_cstr(&sql), &count, err))
        return NULL;
    Portal *portal = session_start(request->session, 0, err);
    if (!portal || portal_next(portal, NO_DEADLINE, &first, err) == PORTAL_FAILED) return NULL;
    return portal;
}

static void answer_subscribe(Request *request) {
    const char *last_id = request_header(request, "Last-Event-ID");
    if (last_id && !*last_id) last_id = NULL;
    Events *events = ARENA_NEW(&request->arena, Events);
    Error err;
    if (!(events->portal = subscribe(request, last_id, &err))) {
        session_abort(request->session);
        request_fail(request, &err, NULL);
        if (error_is(&err, SQLSTATE_UNDEFINED_TABLE)) request->answer.status = MHD_HTTP_NOT_FOUND;
        return;
    }
    Buf *out = &request->answer.body;
    if (!last_id) {
        buf_str(out, "data: {\"snapshot\":true,");
        json_write_columns(&portal_shape(events->portal)->columns, FIRST_VALUE_COLUMN,
                           &request->arena, out);
        buf_str(out, ",\"changes\":[");
        events->in_event = true;
    }
    request_answer(request, MHD_HTTP_OK, "text/event-stream");
    request_add_header(request, "X-Accel-Buffering", "no"); /* For nginx. */
    request->answer.more = write_more;
    request->answer.state = events;
}

const Route subscribe_route = {"GET", "/api/subscribe/*", answer_subscribe, NEEDS_SESSION};
