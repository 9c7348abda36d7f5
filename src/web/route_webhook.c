/* web/route_webhook.c: POST /api/webhook/freshet/<schema>/<name>. */
#include "engine/access.h"
#include "engine/webhook.h"
#include "web/routes.h"

#include <ctype.h>

static const Object *find_source(const Catalog *catalog, const char *path, Arena *arena) {
    char *name = arena_strdup(arena, path);
    const Object *schema = catalog_find(catalog, NO_OBJECT, strsep(&name, "/"));
    const Object *source = schema && name ? catalog_find(catalog, schema->id, name) : NULL;
    return webhook_is(source) ? source : NULL;
}

/* Only a client that has logged in learns that there is no such source. */
static bool authorize(Request *request, const Catalog *catalog, const Object *source) {
    if (source && webhook_guards_itself(source)) return true;
    if (!request_log_in(request)) return false;
    ObjectId role = session_role(request->session);
    Error err;
    if (!source) {
        error_fill(&err, SQLSTATE_UNDEFINED_OBJECT, "there is no webhook source at \"%s\"",
                   request->rest);
        return request_refuse(request, MHD_HTTP_NOT_FOUND, &err);
    }
    return (role_require(catalog, role, catalog_get(catalog, source->schema), PRIVILEGE_USAGE,
                         &err) &&
            role_require(catalog, role, source, PRIVILEGE_INSERT, &err)) ||
           request_fail(request, &err, NULL);
}

static WebhookRequest read_request(Request *request) {
    WebhookRequest posted = {bytes_of(buf_cstr(&request->body), request->body.len)};
    HeaderList headers = request_headers(request);
    for (size_t i = 0; i < headers.len; i++) {
        char *name = arena_strdup(&request->arena, headers.items[i].name);
        for (char *c = name; *c; c++) *c = (char)tolower((unsigned char)*c);
        list_push(&request->arena, &posted.headers,
                  (RecordHeader){bytes_of_str(name), bytes_of_str(headers.items[i].value)});
    }
    return posted;
}

static unsigned status_of(WebhookOutcome outcome) {
    switch (outcome) {
    case WEBHOOK_FAILED_CHECK: return MHD_HTTP_FORBIDDEN;
    case WEBHOOK_MALFORMED: return MHD_HTTP_BAD_REQUEST;
    case WEBHOOK_TOO_LARGE: return MHD_HTTP_CONTENT_TOO_LARGE;
    default: return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

static void answer_webhook(Request *request) {
    const Catalog *catalog = engine_catalog(request->engine);
    const Object *source = find_source(catalog, request->rest, &request->arena);
    ObjectId id = authorize(request, catalog, source) && source ? source->id : NO_OBJECT;
    catalog_release(catalog);
    if (!id) return;
    WebhookRequest posted = read_request(request);
    Error err;
    WebhookOutcome outcome =
        engine_post(request->engine, id, &posted, visit_cancel(request->visit), &err);
    if (outcome == WEBHOOK_DURABLE)
        request_answer(request, MHD_HTTP_OK, "text/plain");
    else
        request_refuse(request, status_of(outcome), &err);
}

const Route webhook_route = {"POST", "/api/webhook/" DATABASE_NAME "/*", answer_webhook,
                             NEEDS_ENGINE};
