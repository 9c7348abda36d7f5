#include "pgwire/client.h"

#include "base/log.h"

bool client_fail_fatally(Client *client, const Error *err) {
    if (client->closing) return false;
    if (error_is(err, SQLSTATE_PROTOCOL_VIOLATION))
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("connection_closed", .error = err),
                  "closing connection %d: %s", seat_key(client->seat).pid, err->message);
    message_put_report(&client->stream.out, SERVER_ERROR, (Report){"FATAL", err});
    client->closing = true;
    return false;
}

bool client_fail(Client *client, const Error *err, const char *statement) {
    if (client->closing || error_is(err, SQLSTATE_ADMIN_SHUTDOWN))
        return client_fail_fatally(client, err);
    message_put_report(&client->stream.out, SERVER_ERROR,
                       (Report){"ERROR", err, statement, client->error_context});
    session_abort(client->session);
    stream_flush(&client->stream); /* A later Flush would be skipped. */
    return false;
}

bool client_read(Client *client, Message *out) {
    Error err;
    if (client->session && !message_has_arrived(&client->stream)) session_rest(client->session);
    bool ok = message_read(&client->stream, out, &err);
    if (client->session) client->stream.deadline_ns = 0;
    if (client->session && client->stream.timed_out)
        error_set(&err, SQLSTATE_IDLE_IN_TRANSACTION_SESSION_TIMEOUT,
                  "terminating connection due to idle-in-transaction timeout");
    if (!seat_check(client->seat, &err)) return client_fail_fatally(client, &err);
    return ok || client_fail_fatally(client, &err);
}

static void send_ready(Client *client) {
    SessionStatus status = session_ready(client->session);
    Buf *out = &client->stream.out;
    size_t start = message_begin(out, SERVER_READY);
    buf_byte(out, (uint8_t)status);
    message_end(out, start);
    stream_flush(&client->stream);
    stream_shrink(&client->stream);
    client->stream.deadline_ns = session_idle_deadline(client->session);
}

static void synchronize(Client *client) {
    Error err;
    client->skipping = false;
    if (!session_sync(client->session, &err)) client_fail(client, &err, NULL);
    if (!client->closing) send_ready(client);
}

static void refuse_function_call(Client *client) {
    Error err;
    error_fill(&err, SQLSTATE_FEATURE_NOT_SUPPORTED, "fast-path function calls are not supported");
    error_hint(&err, "Call the function in a SELECT.");
    client_fail(client, &err, NULL);
}

static void dispatch(Client *client, Message *message) {
    Reader *body = &message->body;
    switch (message->type) {
    case CLIENT_QUERY:
        query_simple(client, body);
        if (!client->closing) synchronize(client);
        break;
    case CLIENT_FUNCTION_CALL:
        refuse_function_call(client);
        synchronize(client);
        break;
    case CLIENT_PARSE: client->skipping = !query_parse(client, body); break;
    case CLIENT_BIND: client->skipping = !query_bind(client, body); break;
    case CLIENT_DESCRIBE: client->skipping = !query_describe(client, body); break;
    case CLIENT_EXECUTE: client->skipping = !query_execute(client, body); break;
    case CLIENT_CLOSE: client->skipping = !query_close_named(client, body); break;
    case CLIENT_FLUSH: stream_flush(&client->stream); break;
    case CLIENT_SYNC: synchronize(client); break;
    case CLIENT_TERMINATE: client->closing = true; break;
    case CLIENT_COPY_DATA:
    case CLIENT_COPY_DONE:
    case CLIENT_COPY_FAIL: break; /* The rest of a COPY that failed. */
    }
}

static void serve_messages(Client *client) {
    Message message;
    send_ready(client);
    while (!client->closing && client_read(client, &message)) {
        if (client->skipping && message.type != CLIENT_SYNC && message.type != CLIENT_TERMINATE)
            continue;
        dispatch(client, &message);
        stream_flush_if_full(&client->stream);
        client->error_context = NULL;
        arena_reset(&client->scratch);
    }
}

void client_serve(const Service *service, Seat *seat, int fd) {
    Client client = {.stream = stream_open(fd), .service = service, .seat = seat};
    if (startup_run(&client)) serve_messages(&client);
    seat_set_session(seat, NULL);
    session_close(client.session);
    stream_flush(&client.stream);
    seat_leave(seat);
    stream_close(&client.stream);
    arena_release(&client.scratch);
}
