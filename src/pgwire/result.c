/* pgwire/result.c: sends what a portal gives, a batch at a time. */
#include "pgwire/client.h"

typedef struct Result {
    Client *client;
    Portal *portal;
    CopyOut copy;         /* Has a `spec` once rows are COPY data. */
    FieldWriter *writers; /* One for each column, made at the first batch. */
} Result;

void result_describe(Client *client, const ResultShape *shape, const bool *binary) {
    Buf *out = &client->stream.out;
    if (!shape->has_rows) {
        message_put_empty(out, SERVER_NO_DATA);
        return;
    }
    size_t start = message_begin(out, SERVER_ROW_DESCRIPTION);
    buf_put_be(out, shape->columns.len, 2);
    for (size_t i = 0; i < shape->columns.len; i++) {
        const ResultColumn *column = &shape->columns.items[i];
        message_put_string(out, column->name);
        buf_put_be(out, column->relation, 4);
        buf_put_be(out, (uint16_t)column->number, 2);
        buf_put_be(out, column->type.id, 4);
        buf_put_be(out, (uint16_t)type_info(column->type.id)->length, 2);
        buf_put_be(out, (uint32_t)column->type.mod, 4);
        buf_put_be(out, binary && binary[i], 2);
    }
    message_end(out, start);
}

typedef struct Sending {
    Result *result;
    const Batch *rows;
    TextStyle style;
    Stream *stream; /* To flush as the output grows, if the output is the stream's. */
} Sending;

static bool put_data_row(const FieldWriter *writers, size_t width, size_t row, Buf *out,
                         Error *err) {
    size_t start = message_begin(out, SERVER_DATA_ROW);
    counted_row_write(writers, width, row, start + ROW_MESSAGE_MAX, out);
    return message_end_row(out, start, err);
}

static bool put_rows(void *context, Buf *out, Error *err) {
    const Sending *sending = context;
    const Batch *rows = sending->rows;
    Result *result = sending->result;
    const CopySpec *copy = result->copy.spec;
    if (!result->writers)
        result->writers = ARENA_ARRAY(&result->client->scratch, FieldWriter, rows->width);
    for (size_t c = 0; c < rows->width; c++) {
        bool binary = copy ? copy->format == COPY_BINARY : portal_binary(result->portal)[c];
        result->writers[c] = field_writer(&rows->columns[c], binary, &sending->style);
    }
    Buf value = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < rows->len; row++) {
        ok = copy ? copy_out_row(&result->copy, result->writers, row, &value, out, err)
                  : put_data_row(result->writers, rows->width, row, out, err);
        if (sending->stream) stream_flush_if_full(sending->stream);
    }
    buf_free(&value);
    return ok;
}

static bool send_shared(Sending *sending, SharedRows *shared, Error *err) {
    Result *result = sending->result;
    Buf form = {0};
    Bytes bytes;
    put_text_style(&form, &sending->style);
    if (result->copy.spec)
        copy_out_describe(&result->copy, &form);
    else
        buf_append(&form, portal_binary(result->portal), sending->rows->width);
    bool ok = shared_rows_encode(shared, buf_bytes(&form), put_rows, sending, &bytes, err);
    if (ok) buf_add(&result->client->stream.out, bytes);
    stream_flush_if_full(&result->client->stream);
    buf_free(&form);
    return ok;
}

static bool send_rows(Result *result, const Batch *rows, Error *err) {
    Client *client = result->client;
    Sending sending = {result, rows, session_style(client->session)};
    SharedRows *shared = session_shared_rows(client->session, rows);
    if (shared && !result->copy.owes_header) return send_shared(&sending, shared, err);
    sending.stream = &client->stream;
    return put_rows(&sending, &client->stream.out, err);
}

static void send_completion(Result *result) {
    Buf *out = &result->client->stream.out;
    const char *tag = portal_tag(result->portal);
    if (result->copy.spec) copy_out_end(result->client, &result->copy);
    size_t start = message_begin(out, tag ? SERVER_COMMAND_COMPLETE : SERVER_EMPTY_QUERY);
    if (tag) message_put_string(out, tag);
    message_end(out, start);
}

bool result_send(Client *client, Portal *portal, Error *err) {
    Result result = {client, portal};
    Stream *stream = &client->stream;
    while (!stream->broken) {
        /* Never wait while holding output: a subscriber gets its rows at once. */
        int64_t deadline = stream->out.len ? 0 : NO_DEADLINE;
        Batch rows;
        switch (portal_next(portal, deadline, &rows, err)) {
        case PORTAL_ROWS:
            if (!send_rows(&result, &rows, err)) return false;
            break;
        case PORTAL_WAITING: stream_flush(stream); break;
        case PORTAL_COPY_OUT: result.copy = copy_out_begin(client, portal_copy(portal)); break;
        case PORTAL_COPY_IN:
            if (!copy_in_run(client, portal, err)) return false;
            break;
        case PORTAL_SUSPENDED:
            message_put_empty(&stream->out, SERVER_PORTAL_SUSPENDED);
            return true;
        case PORTAL_DONE: send_completion(&result); return true;
        case PORTAL_FAILED: return false;
        }
    }
    error_fill(err, SQLSTATE_CONNECTION_FAILURE, "connection to client lost");
    return client_fail_fatally(client, err);
}
