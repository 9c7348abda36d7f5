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

static bool send_data_rows(Stream *stream, const FieldWriter *writers, const Batch *rows,
                           Error *err) {
    for (size_t row = 0; row < rows->len; row++) {
        size_t start = message_begin(&stream->out, SERVER_DATA_ROW);
        counted_row_write(writers, rows->width, row, start + ROW_MESSAGE_MAX, &stream->out);
        if (!message_end_row(&stream->out, start, err)) return false;
        stream_flush_if_full(stream);
    }
    return true;
}

static bool send_rows(Result *result, const Batch *rows, Error *err) {
    Client *client = result->client;
    const CopySpec *copy = result->copy.spec;
    TextStyle style = session_style(client->session);
    if (!result->writers) result->writers = ARENA_ARRAY(&client->scratch, FieldWriter, rows->width);
    for (size_t c = 0; c < rows->width; c++) {
        bool binary = copy ? copy->format == COPY_BINARY : portal_binary(result->portal)[c];
        result->writers[c] = field_writer(&rows->columns[c], binary, &style);
    }
    return copy ? copy_out_rows(client, &result->copy, result->writers, rows->len, err)
                : send_data_rows(&client->stream, result->writers, rows, err);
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
    error_set(err, SQLSTATE_CONNECTION_FAILURE, "connection to client lost");
    return client_fail_fatally(client, err);
}
