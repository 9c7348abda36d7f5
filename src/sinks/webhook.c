/* sinks/webhook.c: posts changes as JSON, one request at a time. It retries within a call, so that
 * a body is never cut differently while the process lives. */
#include "sinks/webhook.h"

#include "connections/connection.h"
#include "connections/http.h"
#include "formats/json_encoder.h"

#include <inttypes.h>

enum { CHANGES_MAX = 1000, REQUEST_TIMEOUT_MS = 30000 };
enum { PAUSE_FIRST_MS = 100, PAUSE_MAX_MS = 30000, RETRY_AFTER_MAX_SECONDS = 300 };
#define BODY_MAX_BYTES (1 * MB)
#define BODY_END "]}"

typedef struct WebhookSink {
    Sink sink;
    SinkHost host;
    Arena arena;
    const char *uuid;
    HttpClient *http;
    HttpRequest request; /* Its last header is the idempotency key. */
    JsonEncoder *encoder;
    Buf change, body;
    size_t count; /* Of the changes in `body`, which run from `first` to `last`. */
    SinkProgress first, last;
} WebhookSink;

static bool is_header_value(const char *text) {
    for (const char *at = text; *at; at++)
        if (((uint8_t)*at < ' ' && *at != '\t') || *at == 0x7f) return false;
    return text[strspn(text, " \t")];
}

bool webhook_sink_headers(const Catalog *catalog, const Object *sink, Arena *arena, StringList *out,
                          Error *err) {
    for (size_t i = 0; i < sink->options.len; i++) {
        const char *option = sink->options.items[i].name;
        if (strncmp(option, WEBHOOK_SINK_HEADER, strlen(WEBHOOK_SINK_HEADER)) != 0) continue;
        const char *name = option + strlen(WEBHOOK_SINK_HEADER);
        const char *value = connection_text(catalog, sink, option, arena);
        if (!is_header_value(value))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "the value of header \"%s\" is empty or has a control character",
                             name);
        list_push(arena, out, arena_printf(arena, "%s: %s", name, value));
    }
    return true;
}

static void webhook_close(Sink *base) {
    WebhookSink *sink = (WebhookSink *)base;
    buf_free(&sink->change);
    buf_free(&sink->body);
    arena_release(&sink->arena);
    free(sink);
}

static Sink *webhook_open(SinkHost host, SinkProgress *progress, Error *err) {
    if (!sink_require_own(&host, err)) return NULL;
    WebhookSink *sink = mem_zalloc(sizeof *sink);
    const Object *object = host.object;
    Arena *arena = &sink->arena;
    *sink = (WebhookSink){
        {.commit_rows = CHANGES_MAX},
        host,
        .uuid = object_option(object, SINK_UUID)->value,
        .request = {object_option(object, WEBHOOK_SINK_URL)->value, .ignores_body = true}};
    if (!webhook_sink_headers(host.catalog, object, arena, &sink->request.headers, err)) {
        webhook_close(&sink->sink);
        return NULL;
    }
    list_push(arena, &sink->request.headers, "Content-Type: application/json");
    list_push(arena, &sink->request.headers, NULL);
    JsonColumn *columns = ARENA_ARRAY(arena, JsonColumn, object->columns.len);
    for (size_t i = 0; i < object->columns.len; i++)
        columns[i] = (JsonColumn){object->columns.items[i].name, (int)i};
    sink->encoder = json_encoder_open(columns, object->columns.len, arena);
    sink->http = http_open(&(HttpConfig){REQUEST_TIMEOUT_MS, host.stop}, arena);
    return &sink->sink;
}

static bool pause_for(const Cancel *stop, int64_t ms, Error *err) {
    int64_t deadline = clock_monotonic_ns() + ms * NS_PER_MS;
    Mutex mutex = {0};
    Cond never = {0};
    bool ok = cancel_check(stop, err);
    mutex_lock(&mutex);
    while (ok && clock_monotonic_ns() < deadline) ok = cancel_wait(stop, &never, &mutex, err);
    mutex_unlock(&mutex);
    return ok;
}

/* The answer's body is not shown, since it may repeat a secret. */
static void report(const WebhookSink *sink, const HttpAnswer *answer) {
    Error trouble;
    if (answer->failure)
        error_fill(&trouble, SQLSTATE_CONNECTION_FAILURE, "could not post to the webhook: %s",
                   answer->failure);
    else
        error_fill(&trouble, SQLSTATE_CONNECTION_EXCEPTION,
                   "the webhook answered with HTTP status %d", answer->status);
    if (answer->status / 100 == 3) error_hint(&trouble, "Redirects are not followed.");
    sink->host.report(sink->host.context, &trouble);
}

/* Fails only when the sink is stopped. */
static bool post(WebhookSink *sink, Error *err) {
    for (int64_t pause = PAUSE_FIRST_MS;; pause = MIN(2 * pause, PAUSE_MAX_MS)) {
        HttpAnswer answer = http_send(sink->http, &sink->request);
        if (answer.status / 100 == 2) break;
        if (!cancel_check(sink->host.stop, err)) return false;
        report(sink, &answer);
        int64_t asked = 1000 * MIN(answer.retry_after_seconds, RETRY_AFTER_MAX_SECONDS);
        if (!pause_for(sink->host.stop, MAX(pause, asked), err)) return false;
    }
    sink->host.report(sink->host.context, NULL);
    return true;
}

/* The key names the body's first and last change, so one key never has two bodies. */
static bool flush(WebhookSink *sink, Error *err) {
    if (!sink->count) return true;
    Buf key = {0};
    buf_printf(&key, "Idempotency-Key: %s:%" PRId64 ".%" PRId64 "-%" PRId64 ".%" PRId64, sink->uuid,
               sink->first.timestamp, sink->first.position, sink->last.timestamp,
               sink->last.position);
    sink->request.headers.items[sink->request.headers.len - 1] = buf_cstr(&key);
    buf_str(&sink->body, BODY_END);
    sink->request.body = buf_bytes(&sink->body);
    bool ok = post(sink, err);
    buf_free(&key);
    sink->count = sink->body.len = 0;
    return ok;
}

static bool add_change(WebhookSink *sink, SinkProgress at, Error *err) {
    size_t size = sink->body.len + strlen(", ") + sink->change.len + strlen(BODY_END);
    if ((sink->count == CHANGES_MAX || size > BODY_MAX_BYTES) && !flush(sink, err)) return false;
    if (sink->count++) {
        buf_str(&sink->body, ", ");
    } else {
        sink->first = at;
        buf_printf(&sink->body, "{\"sink\": \"%s\", \"changes\": [", sink->uuid);
    }
    sink->last = at;
    buf_add(&sink->body, buf_bytes(&sink->change));
    sink->sink.messages++;
    return true;
}

static bool webhook_write(Sink *base, const SinkBatch *batch, Error *err) {
    WebhookSink *sink = (WebhookSink *)base;
    SinkProgress at = batch->at;
    for (size_t row = 0; row < batch->rows.len; row++, at.position++) {
        sink->change.len = 0;
        buf_printf(&sink->change,
                   "{\"timestamp\": %" PRId64 ", \"position\": %" PRId64 ", \"diff\": %" PRId64
                   ", \"row\": ",
                   at.timestamp, at.position, batch->rows.weights[row]);
        if (!json_encode_row(sink->encoder, &batch->rows, row, &sink->change, err)) return false;
        buf_byte(&sink->change, '}');
        if (!add_change(sink, at, err)) return false;
    }
    return true;
}

static bool webhook_commit(Sink *sink, SinkProgress progress, Error *err) {
    return flush((WebhookSink *)sink, err);
}

const SinkConnector webhook_sink_connector = {"webhook", webhook_open, webhook_write,
                                              webhook_commit, webhook_close};
