/* pgwire/query.c: the messages of the simple and the extended query protocol. */
#include "pgwire/client.h"

enum { FORMAT_TEXT, FORMAT_BINARY };
enum { TARGET_STATEMENT = 'S', TARGET_PORTAL = 'P' };

bool query_simple(Client *client, Reader *body) {
    const char *text;
    size_t count;
    Error err;
    if (!message_string(body, &text, &err) || !message_finish(body, &err))
        return client_fail(client, &err, NULL);
    text = arena_strdup(&client->scratch, text); /* COPY reads more messages. */
    if (!session_parse(client->session, text, &count, &err)) return client_fail(client, &err, text);
    if (!count) message_put_empty(&client->stream.out, SERVER_EMPTY_QUERY);
    for (size_t i = 0; i < count; i++) {
        Portal *portal = session_start(client->session, i, &err);
        if (!portal) return client_fail(client, &err, text);
        const ResultShape *shape = portal_shape(portal);
        if (shape->has_rows) result_describe(client, shape, portal_binary(portal));
        if (!result_send(client, portal, &err)) return client_fail(client, &err, text);
    }
    return true;
}

bool query_parse(Client *client, Reader *body) {
    const char *name, *text;
    Error err;
    if (!message_string(body, &name, &err) || !message_string(body, &text, &err))
        return client_fail(client, &err, NULL);
    size_t count = reader_be(body, 2);
    TypeId *types = ARENA_ARRAY(&client->scratch, TypeId, count);
    for (size_t i = 0; i < count; i++) types[i] = (TypeId)reader_be(body, 4);
    if (!message_finish(body, &err) ||
        !session_prepare(client->session, name, text, types, count, &err))
        return client_fail(client, &err, text);
    message_put_empty(&client->stream.out, SERVER_PARSE_COMPLETE);
    return true;
}

/* No code means text, and one code stands for every value. */
typedef struct Formats {
    size_t count;
    bool *binary;
} Formats;

static bool is_binary(Formats formats, size_t index) {
    return formats.count && formats.binary[formats.count == 1 ? 0 : index];
}

static bool read_formats(Reader *body, Arena *arena, Formats *out, Error *err) {
    out->count = reader_be(body, 2);
    out->binary = ARENA_ARRAY(arena, bool, out->count);
    for (size_t i = 0; i < out->count; i++) {
        int code = (int16_t)reader_be(body, 2);
        if (code != FORMAT_TEXT && code != FORMAT_BINARY)
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unsupported format code: %d",
                             code);
        out->binary[i] = code == FORMAT_BINARY;
    }
    return true;
}

typedef struct Bind {
    const char *portal, *statement;
    Formats param_formats, result_formats;
    FieldList params;
} Bind;

static bool read_bind(Reader *body, Arena *arena, Bind *bind, Error *err) {
    if (!message_string(body, &bind->portal, err) || !message_string(body, &bind->statement, err) ||
        !read_formats(body, arena, &bind->param_formats, err))
        return false;
    if (!counted_fields_read(body, reader_be(body, 2), arena, &bind->params)) body->failed = true;
    if (body->failed) return message_finish(body, err);
    if (bind->param_formats.count > 1 && bind->param_formats.count != bind->params.len)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "bind message has %zu parameter formats but %zu parameters",
                         bind->param_formats.count, bind->params.len);
    return read_formats(body, arena, &bind->result_formats, err) && message_finish(body, err);
}

static Portal *bind_portal(Client *client, const Bind *bind, Error *err) {
    Prepared *prepared = session_find_prepared(client->session, bind->statement, err);
    if (!prepared) return NULL;
    size_t count = prepared_params(prepared)->len;
    if (bind->params.len != count) {
        error_fill(err, SQLSTATE_PROTOCOL_VIOLATION,
                   "bind message supplies %zu parameters, but prepared statement \"%s\" requires "
                   "%zu",
                   bind->params.len, bind->statement, count);
        return NULL;
    }
    ParamValue *values = ARENA_ARRAY(&client->scratch, ParamValue, count);
    for (size_t i = 0; i < count; i++) {
        Field field = bind->params.items[i];
        values[i] = (ParamValue){field.bytes, field.is_null, is_binary(bind->param_formats, i)};
    }
    return session_bind(client->session, bind->portal, prepared, values, err);
}

static bool set_result_formats(Portal *portal, Formats formats, Error *err) {
    const ResultShape *shape = portal_shape(portal);
    if (!shape->has_rows) return true;
    if (formats.count > 1 && formats.count != shape->columns.len)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "bind message has %zu result formats but query has %zu columns",
                         formats.count, shape->columns.len);
    bool *binary = portal_binary(portal);
    for (size_t i = 0; i < shape->columns.len; i++) binary[i] = is_binary(formats, i);
    return true;
}

/* For an error's position, as when a statement is planned again. NULL if it is gone. */
static const char *statement_text(Client *client, const char *name) {
    Error ignored;
    const Prepared *prepared = session_find_prepared(client->session, name, &ignored);
    return prepared ? prepared_text(prepared) : NULL;
}

bool query_bind(Client *client, Reader *body) {
    Bind bind = {0};
    Error err;
    if (!read_bind(body, &client->scratch, &bind, &err)) return client_fail(client, &err, NULL);
    Portal *portal = bind_portal(client, &bind, &err);
    if (!portal || !set_result_formats(portal, bind.result_formats, &err))
        return client_fail(client, &err, statement_text(client, bind.statement));
    message_put_empty(&client->stream.out, SERVER_BIND_COMPLETE);
    return true;
}

/* The body of Describe and of Close. */
static bool read_target(Reader *body, const char *message, int *target, const char **name,
                        Error *err) {
    *target = (int)reader_be(body, 1);
    if (!message_string(body, name, err) || !message_finish(body, err)) return false;
    return *target == TARGET_STATEMENT || *target == TARGET_PORTAL ||
           error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid %s message subtype %d", message,
                     *target);
}

static bool describe_statement(Client *client, const char *name) {
    Error err;
    Prepared *prepared = session_find_prepared(client->session, name, &err);
    const ResultShape *shape = prepared ? prepared_shape(prepared, &err) : NULL;
    if (!shape) return client_fail(client, &err, statement_text(client, name));
    const TypeList *params = prepared_params(prepared);
    Buf *out = &client->stream.out;
    size_t start = message_begin(out, SERVER_PARAMETER_DESCRIPTION);
    buf_put_be(out, params->len, 2);
    for (size_t i = 0; i < params->len; i++) buf_put_be(out, params->items[i].id, 4);
    message_end(out, start);
    result_describe(client, shape, NULL);
    return true;
}

bool query_describe(Client *client, Reader *body) {
    int target;
    const char *name;
    Error err;
    if (!read_target(body, "DESCRIBE", &target, &name, &err))
        return client_fail(client, &err, NULL);
    if (target == TARGET_STATEMENT) return describe_statement(client, name);
    Portal *portal = session_find_portal(client->session, name, &err);
    if (!portal) return client_fail(client, &err, NULL);
    result_describe(client, portal_shape(portal), portal_binary(portal));
    return true;
}

bool query_execute(Client *client, Reader *body) {
    const char *name;
    Error err;
    if (!message_string(body, &name, &err)) return client_fail(client, &err, NULL);
    int32_t limit = (int32_t)reader_be(body, 4);
    if (!message_finish(body, &err)) return client_fail(client, &err, NULL);
    Portal *portal = session_find_portal(client->session, name, &err);
    if (!portal) return client_fail(client, &err, NULL);
    portal_execute(portal, (uint64_t)MAX(limit, 0));
    return result_send(client, portal, &err) || client_fail(client, &err, portal_text(portal));
}

bool query_close_named(Client *client, Reader *body) {
    int target;
    const char *name;
    Error err;
    if (!read_target(body, "CLOSE", &target, &name, &err)) return client_fail(client, &err, NULL);
    if (target == TARGET_STATEMENT)
        session_close_prepared(client->session, name);
    else
        session_close_portal(client->session, name);
    message_put_empty(&client->stream.out, SERVER_CLOSE_COMPLETE);
    return true;
}
