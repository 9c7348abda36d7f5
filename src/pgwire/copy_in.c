/* pgwire/copy_in.c: COPY FROM STDIN. Gathers the client's messages, which may be as small as a
 * row, and decodes them into batches. */
#include "formats/avro/container.h"
#include "pgwire/client.h"
#include "pgwire/copy_reader.h"
#include "values/utf8.h"

#include <inttypes.h>

#define GATHER_BYTES (128 * KB)
#define ROW_MAX_BYTES VALUE_MAX_BYTES

enum { VALUE_SHOWN_BYTES = 100 };

typedef struct CopyIn {
    Client *client;
    Portal *portal;
    const CopySpec *spec;
    CopyReader reader;
    AvroContainer *avro; /* NULL for the formats that `reader` reads. */
    Type *types;
    TextStyle style;
    Buf pending; /* Received and not yet decoded. */
    Arena arena; /* Of one batch, or of the whole of an Avro file. */
} CopyIn;

/* Adds the line to the error that is about to be sent. Returns false. */
static bool fail_at_line(CopyIn *copy) {
    copy->client->error_context = arena_printf(&copy->client->scratch, "COPY %s, line %" PRIu64,
                                               copy->spec->table, MAX(copy->reader.line, 1));
    return false;
}

static bool fail_at_field(CopyIn *copy, const CopyColumn *column, Bytes text) {
    Buf context = {.arena = &copy->client->scratch};
    fail_at_line(copy);
    buf_printf(&context, "%s, column %s", copy->client->error_context, column->name);
    if (copy->spec->format != COPY_BINARY) {
        Bytes shown = bytes_of(text.ptr, utf8_clip(text, VALUE_SHOWN_BYTES));
        buf_printf(&context, ": \"%.*s%s\"", BYTES_ARG(shown), shown.len < text.len ? "..." : "");
    }
    copy->client->error_context = buf_cstr(&context);
    return false;
}

static bool is_null(const CopyIn *copy, const CopyColumn *column, Field field) {
    if (field.is_null) return !column->force_not_null;
    return column->force_null && bytes_equal(field.bytes, copy->reader.dialect.null);
}

static bool add_row(CopyIn *copy, const Field *fields, Batch *batch, Error *err) {
    for (size_t c = 0; c < batch->width; c++) {
        const CopyColumn *column = &copy->spec->columns.items[c];
        Vec *vec = &batch->columns[c];
        Datum *value = &vec->values[batch->len];
        Bytes bytes = fields[c].bytes;
        if ((vec->nulls[batch->len] = is_null(copy, column, fields[c]))) continue;
        bool ok = copy->spec->format == COPY_BINARY
                      ? datum_receive(vec->type, bytes, &copy->arena, value, err)
                      : datum_parse(vec->type, bytes, &copy->style, &copy->arena, value, err);
        if (!ok) return fail_at_field(copy, column, bytes);
    }
    batch->len++;
    return true;
}

/* Fills the batch unless the input runs out. */
static bool read_batch(CopyIn *copy, Bytes *input, bool is_last, Batch *batch, Error *err) {
    FieldList fields = {0};
    *batch = batch_new(&copy->arena, copy->types, copy->spec->columns.len, BATCH_ROWS);
    while (batch->len < BATCH_ROWS) {
        CopyRead read = copy_reader_next(&copy->reader, input, is_last, &copy->arena, &fields, err);
        if (read == COPY_READ_FAILED) return fail_at_line(copy);
        if (read != COPY_READ_OK) break;
        if (!add_row(copy, fields.items, batch, err)) return false;
    }
    return true;
}

static bool insert_lines(CopyIn *copy, Bytes *input, bool is_last, Error *err) {
    Batch batch;
    do {
        arena_reset(&copy->arena);
        if (!read_batch(copy, input, is_last, &batch, err)) return false;
        if (batch.len && !portal_copy_rows(copy->portal, &batch, err)) return false;
    } while (batch.len == BATCH_ROWS);
    if (input->len <= ROW_MAX_BYTES) return true;
    copy->reader.line++;
    error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "COPY row is longer than %zu MB",
               ROW_MAX_BYTES / MB);
    return fail_at_line(copy);
}

static bool insert_avro(CopyIn *copy, Bytes *input, bool is_last, Error *err) {
    Batch batch;
    CopyRead read;
    while ((read = avro_container_read(copy->avro, input, is_last, &batch, err)) == COPY_READ_OK)
        if (!portal_copy_rows(copy->portal, &batch, err)) return false;
    if (read != COPY_READ_FAILED) return true;
    Arena *arena = &copy->client->scratch;
    uint64_t record = avro_container_record(copy->avro);
    copy->client->error_context =
        record ? arena_printf(arena, "COPY %s, record %" PRIu64, copy->spec->table, record)
               : arena_printf(arena, "COPY %s, header", copy->spec->table);
    return false;
}

static bool insert_pending(CopyIn *copy, bool is_last, Error *err) {
    Bytes input = buf_bytes(&copy->pending);
    if (!(copy->avro ? insert_avro : insert_lines)(copy, &input, is_last, err)) return false;
    if (input.len && input.len < copy->pending.len)
        memmove(copy->pending.data, input.ptr, input.len);
    copy->pending.len = input.len;
    return true;
}

static bool fail_as_asked(Reader *body, Error *err) {
    const char *reason;
    return message_string(body, &reason, err) &&
           error_set(err, SQLSTATE_QUERY_CANCELED, "COPY from stdin failed: %s", reason);
}

static bool receive_rows(CopyIn *copy, Error *err) {
    Message message;
    while (client_read(copy->client, &message)) {
        switch (message.type) {
        case CLIENT_COPY_DATA:
            buf_append(&copy->pending, message.body.at, message.body.left);
            if (copy->pending.len >= GATHER_BYTES && !insert_pending(copy, false, err))
                return false;
            break;
        case CLIENT_COPY_DONE: return insert_pending(copy, true, err);
        case CLIENT_COPY_FAIL: return fail_as_asked(&message.body, err);
        case CLIENT_FLUSH:
        case CLIENT_SYNC: break; /* Sent by clients that did not know that this was a COPY. */
        default:
            error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                      "unexpected message type 0x%02X during COPY from stdin", message.type);
            return client_fail_fatally(copy->client, err);
        }
    }
    return error_set(err, SQLSTATE_CONNECTION_FAILURE, "connection to client lost");
}

static AvroContainer *open_avro(const CopySpec *copy, Arena *arena) {
    DecoderSpec spec = {0};
    for (size_t c = 0; c < copy->columns.len; c++)
        list_push(arena, &spec.columns,
                  (DecoderColumn){copy->columns.items[c].name, copy->columns.items[c].type});
    return avro_container_new(&spec, arena);
}

bool copy_in_run(Client *client, Portal *portal, Error *err) {
    const CopySpec *spec = portal_copy(portal);
    CopyIn copy = {.client = client,
                   .portal = portal,
                   .spec = spec,
                   .reader = {spec, copy_dialect(spec)},
                   .types = ARENA_ARRAY(&client->scratch, Type, spec->columns.len),
                   .style = session_style(client->session)};
    for (size_t c = 0; c < spec->columns.len; c++) copy.types[c] = spec->columns.items[c].type;
    if (spec->format == COPY_AVRO) copy.avro = open_avro(spec, &copy.arena);
    copy_put_response(&client->stream.out, SERVER_COPY_IN, spec);
    stream_flush(&client->stream);
    bool ok = receive_rows(&copy, err);
    buf_free(&copy.pending);
    arena_release(&copy.arena);
    return ok;
}
