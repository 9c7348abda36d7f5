/* web/route_sql.c: POST /api/sql. The result is gathered before any of it is sent, so that the
 * status can say whether the statement succeeded. */
#include "values/json_scan.h"
#include "values/jsonb.h"
#include "values/utf8.h"
#include "web/json.h"
#include "web/routes.h"

#define RESULT_MAX (16 * MB)

typedef struct Query {
    const char *sql;
    JsonbItems params;
} Query;

static bool bad_body(Error *err) {
    error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the body is not a query");
    error_hint(err, "Send {\"query\": \"SELECT $1\", \"params\": [1]}; \"params\" is optional.");
    return false;
}

static bool read_query(Request *request, Query *out, Error *err) {
    Bytes text = buf_bytes(&request->body);
    Datum body;
    if (!utf8_validate(text, err) ||
        !datum_parse(type_of(TYPE_JSONB), text, &(TextStyle){0}, &request->arena, &body, err))
        return false;
    JsonbItems members = jsonb_items(body.bytes);
    for (size_t i = 0; members.kind == JSON_KIND_OBJECT && i < members.count; i++) {
        Bytes key = jsonb_key_at(&members, i), value = jsonb_value_at(&members, i);
        JsonKind kind = jsonb_kind(value);
        if (bytes_equal(key, bytes_of_str("query")) && kind == JSON_KIND_STRING)
            out->sql = arena_str(&request->arena, jsonb_string(value));
        else if (bytes_equal(key, bytes_of_str("params")) &&
                 (kind == JSON_KIND_ARRAY || kind == JSON_KIND_NULL))
            out->params = jsonb_items(value);
        else
            return bad_body(err);
    }
    return out->sql || bad_body(err);
}

static Bytes scalar_text(Bytes value, Arena *arena) {
    if (jsonb_kind(value) == JSON_KIND_STRING) return jsonb_string(value);
    Buf text = {.arena = arena};
    jsonb_print(value, &text);
    return buf_bytes(&text);
}

static bool write_array_literal(Bytes value, Buf *out, Error *err) {
    if (jsonb_kind(value) == JSON_KIND_NULL) {
        buf_str(out, "NULL");
    } else if (jsonb_kind(value) == JSON_KIND_ARRAY) {
        JsonbItems items = jsonb_items(value);
        buf_byte(out, '{');
        for (size_t i = 0; i < items.count; i++) {
            if (i) buf_byte(out, ',');
            if (!stack_check(err) || !write_array_literal(jsonb_value_at(&items, i), out, err))
                return false;
        }
        buf_byte(out, '}');
    } else {
        Bytes text = scalar_text(value, out->arena);
        buf_byte(out, '"');
        for (size_t i = 0; i < text.len; i++) {
            if (text.ptr[i] == '"' || text.ptr[i] == '\\') buf_byte(out, '\\');
            buf_byte(out, text.ptr[i]);
        }
        buf_byte(out, '"');
    }
    return true;
}

static bool read_param(Bytes value, TypeId type, Arena *arena, ParamValue *out, Error *err) {
    if (jsonb_kind(value) != JSON_KIND_ARRAY || !type_is_array(type)) {
        *out = (ParamValue){scalar_text(value, arena), jsonb_kind(value) == JSON_KIND_NULL};
        return true;
    }
    Buf literal = {.arena = arena};
    if (!write_array_literal(value, &literal, err)) return false;
    *out = (ParamValue){buf_bytes(&literal)};
    return true;
}

static bool write_rows(Request *request, const Batch *rows, Error *err) {
    Buf *out = &request->answer.body;
    TextStyle style = session_style(request->session);
    for (size_t row = 0; row < rows->len; row++) {
        if (out->data[out->len - 1] != '[') buf_byte(out, ',');
        json_write_row(rows, row, 0, style, out);
        if (out->len <= RESULT_MAX) continue;
        error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the result is larger than %zu MB",
                   RESULT_MAX / MB);
        error_hint(err, "Add a LIMIT, or use a PostgreSQL client.");
        return false;
    }
    return true;
}

static bool unsupported(const char *statement, const char *hint, Error *err) {
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s is not supported in /api/sql", statement);
    error_hint(err, "%s", hint);
    return false;
}

/* Replaces the result of any statement before it. */
static bool write_result(Request *request, Portal *portal, Error *err) {
    Buf *out = &request->answer.body;
    const ResultShape *shape = portal_shape(portal);
    out->len = 0;
    buf_byte(out, '{');
    json_write_columns(shape->has_rows ? &shape->columns : &(ResultColumnList){0}, 0,
                       &request->arena, out);
    buf_str(out, ",\"rows\":[");
    Batch rows;
    PortalStatus status;
    while ((status = portal_next(portal, 0, &rows, err)) == PORTAL_ROWS)
        if (!write_rows(request, &rows, err)) return false;
    if (status == PORTAL_FAILED) return false;
    if (status == PORTAL_WAITING)
        return unsupported("SUBSCRIBE", "Use GET /api/subscribe/<relation>.", err);
    if (status != PORTAL_DONE) return unsupported("COPY", "Use a PostgreSQL client.", err);
    const char *tag = portal_tag(portal);
    buf_str(out, "],\"tag\":");
    json_quote(bytes_of_str(tag ? tag : ""), out);
    buf_str(out, "}\n");
    return true;
}

static bool run_prepared(Request *request, const Query *query, Error *err) {
    Prepared *prepared = session_prepare(request->session, "", query->sql, NULL, 0, err);
    if (!prepared) return false;
    const TypeList *types = prepared_params(prepared);
    if (types->len != query->params.count)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "the request supplies %zu parameters, but the query requires %zu",
                         query->params.count, types->len);
    ParamValue *values = ARENA_ARRAY(&request->arena, ParamValue, types->len);
    for (size_t i = 0; i < types->len; i++)
        if (!read_param(jsonb_value_at(&query->params, i), types->items[i].id, &request->arena,
                        &values[i], err))
            return false;
    Portal *portal = session_bind(request->session, "", prepared, values, err);
    if (!portal) return false;
    portal_execute(portal, 0);
    return write_result(request, portal, err);
}

static bool run_script(Request *request, const char *sql, Error *err) {
    size_t count;
    if (!session_parse(request->session, sql, &count, err)) return false;
    for (size_t i = 0; i < count; i++) {
        Portal *portal = session_start(request->session, i, err);
        if (!portal || !write_result(request, portal, err)) return false;
    }
    return count || error_set(err, SQLSTATE_SYNTAX_ERROR, "the query is empty");
}

static bool commit(Session *session, Error *err) {
    if (!session_sync(session, err)) return false;
    if (session_ready(session) == SESSION_IDLE) return true;
    error_fill(err, SQLSTATE_ACTIVE_SQL_TRANSACTION,
               "the transaction was left open, and is rolled back");
    error_hint(err, "A session lasts for one request, so end the query with COMMIT.");
    return false;
}

static void answer_sql(Request *request) {
    Query query = {0};
    Error err;
    if (!read_query(request, &query, &err)) {
        request_fail(request, &err, NULL);
    } else if ((query.params.count ? run_prepared(request, &query, &err)
                                   : run_script(request, query.sql, &err)) &&
               commit(request->session, &err)) {
        request_answer(request, MHD_HTTP_OK, JSON_CONTENT_TYPE);
    } else {
        session_abort(request->session);
        request_fail(request, &err, query.sql);
    }
}

const Route sql_route = {"POST", "/api/sql", answer_sql, NEEDS_SESSION};
