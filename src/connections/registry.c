#include "connections/registry.h"

#include "connections/http.h"
#include "values/json_scan.h"

#include <curl/curl.h>
#include <jansson.h>

enum { REQUEST_TIMEOUT_MS = 10000, REFERENCES_MAX = 1000 };
enum { HTTP_OK = 200, SUBJECT_NOT_FOUND = 40401, SCHEMA_NOT_FOUND = 40403, INCOMPATIBLE = 409 };

struct SchemaRegistry {
    HttpClient *http;
    const char *url;
    const Cancel *cancel;
};

/* One schema's requests. */
typedef struct Fetch {
    SchemaRegistry *registry;
    const Format *format;
    Arena *arena;
    FormatSchema *out;
    Arena scratch;
    StringList seen; /* The paths of references. */
} Fetch;

bool registry_is_url(const char *url) { return http_is_url(url) && !strchr(url, '?'); }

SchemaRegistry *registry_open(const Catalog *catalog, const Object *connection,
                              const Cancel *cancel, Arena *arena) {
    Bytes url = bytes_of_str(object_option(connection, REGISTRY_OPTION_URL)->value);
    while (url.ptr[url.len - 1] == '/') url.len--;
    HttpConfig config = {
        REQUEST_TIMEOUT_MS,
        cancel,
        connection_text(catalog, connection, REGISTRY_OPTION_USERNAME, arena),
        connection_text(catalog, connection, REGISTRY_OPTION_PASSWORD, arena),
        connection_text(catalog, connection, CONNECTION_OPTION_AUTHORITY, arena),
        connection_text(catalog, connection, CONNECTION_OPTION_CERTIFICATE, arena),
        connection_text(catalog, connection, CONNECTION_OPTION_KEY, arena),
    };
    SchemaRegistry *registry = ARENA_NEW(arena, SchemaRegistry);
    *registry = (SchemaRegistry){http_open(&config, arena), arena_str(arena, url), cancel};
    return registry;
}

static bool request_error(const SchemaRegistry *registry, const char *reason, Error *err) {
    return error_set(err, SQLSTATE_CONNECTION_FAILURE,
                     "could not read from the schema registry at %s: %s", registry->url, reason);
}

static const char *member_text(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static void release_json(void *json) { json_decref(json); }

/* The answer lives in `arena`. The registry's error code `missing` gives 42704. */
static const json_t *ask(SchemaRegistry *registry, const char *path, const char *body, int missing,
                         Arena *arena, Error *err) {
    HttpRequest request = {arena_printf(arena, "%s%s", registry->url, path)};
    if (body) {
        request.body = bytes_of_str(body);
        list_push(arena, &request.headers, "Content-Type: application/vnd.schemaregistry.v1+json");
    }
    list_push(arena, &request.headers,
              "Accept: application/vnd.schemaregistry.v1+json, application/json");
    HttpAnswer reply = http_send(registry->http, &request);
    if (reply.failure) {
        if (cancel_check(registry->cancel, err)) request_error(registry, reply.failure, err);
        return NULL;
    }
    long status = reply.status;
    json_t *answer = json_loads(reply.body, 0, NULL);
    arena_defer(arena, release_json, answer);
    if (status == HTTP_OK && answer) return answer;
    const char *message = member_text(answer, "message", "not a registry's answer");
    if (missing && json_integer_value(json_object_get(answer, "error_code")) == missing)
        error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "%s", message);
    else
        request_error(registry, arena_printf(arena, "HTTP status %ld, %s", status, message), err);
    return NULL;
}

bool registry_validate(SchemaRegistry *registry, Error *err) {
    Arena arena = {0};
    const json_t *subjects = ask(registry, "/subjects?limit=1", NULL, 0, &arena, err);
    bool ok = subjects &&
              (json_is_array(subjects) || request_error(registry, "not a registry's answer", err));
    arena_release(&arena);
    return ok;
}

static const char *version_path(Fetch *fetch, const char *subject, const char *version) {
    char *escaped = curl_easy_escape(NULL, subject, 0);
    const char *path = arena_printf(&fetch->scratch, "/subjects/%s/versions/%s", escaped, version);
    curl_free(escaped);
    return path;
}

static bool fetch_schema(Fetch *fetch, const char *path, int missing, Error *err);

/* Old records may need a version that has since been deleted softly. */
static bool fetch_reference(Fetch *fetch, const json_t *reference, Error *err) {
    const char *version = arena_printf(&fetch->scratch, "%lld?deleted=true",
                                       json_integer_value(json_object_get(reference, "version")));
    const char *path = version_path(fetch, member_text(reference, "subject", ""), version);
    for (size_t i = 0; i < fetch->seen.len; i++)
        if (!strcmp(fetch->seen.items[i], path)) return true;
    if (fetch->seen.len == REFERENCES_MAX)
        return request_error(fetch->registry, "a schema has too many references", err);
    list_push(&fetch->scratch, &fetch->seen, path);
    return fetch_schema(fetch, path, 0, err);
}

static bool fetch_schema(Fetch *fetch, const char *path, int missing, Error *err) {
    const char *form = fetch->format->registry_form;
    if (form)
        path = arena_printf(&fetch->scratch, "%s%cformat=%s", path, strchr(path, '?') ? '&' : '?',
                            form);
    const json_t *answer = ask(fetch->registry, path, NULL, missing, &fetch->scratch, err);
    if (!answer) return false;
    const char *text = member_text(answer, "schema", NULL);
    if (!text) return request_error(fetch->registry, "its answer holds no schema", err);
    const json_t *references = json_object_get(answer, "references");
    for (size_t i = 0; i < json_array_size(references); i++)
        if (!fetch_reference(fetch, json_array_get(references, i), err)) return false;
    fetch->out->type = arena_strdup(fetch->arena, member_text(answer, "schemaType", "AVRO"));
    list_push(fetch->arena, &fetch->out->texts, arena_strdup(fetch->arena, text));
    return true;
}

bool registry_latest(SchemaRegistry *registry, const char *subject, const Format *format,
                     Arena *arena, FormatSchema *out, Error *err) {
    Fetch fetch = {registry, format, arena, out};
    *out = (FormatSchema){0};
    bool ok = fetch_schema(&fetch, version_path(&fetch, subject, "latest"), SUBJECT_NOT_FOUND, err);
    arena_release(&fetch.scratch);
    return ok;
}

bool registry_by_id(SchemaRegistry *registry, uint32_t id, const Format *format, Arena *arena,
                    FormatSchema *out, Error *err) {
    Fetch fetch = {registry, format, arena, out};
    *out = (FormatSchema){.id = id};
    bool ok = fetch_schema(&fetch, arena_printf(&fetch.scratch, "/schemas/ids/%u", id),
                           SCHEMA_NOT_FOUND, err);
    arena_release(&fetch.scratch);
    return ok;
}

bool registry_register(SchemaRegistry *registry, const char *subject, const char *schema,
                       uint32_t *id, Error *err) {
    Arena arena = {0};
    Buf body = {.arena = &arena};
    buf_str(&body, "{\"schema\":");
    json_quote(bytes_of_str(schema), &body);
    buf_byte(&body, '}');
    char *escaped = curl_easy_escape(NULL, subject, 0);
    const json_t *answer = ask(registry, arena_printf(&arena, "/subjects/%s/versions", escaped),
                               buf_cstr(&body), INCOMPATIBLE, &arena, err);
    curl_free(escaped);
    const json_t *number = json_object_get(answer, "id");
    *id = (uint32_t)json_integer_value(number);
    bool ok = answer &&
              (json_is_integer(number) || request_error(registry, "its answer holds no id", err));
    arena_release(&arena);
    if (ok) return true;
    Error cause = *err;
    return error_set(err, cause.sqlstate, "could not register a schema under subject \"%s\": %s",
                     subject, cause.message);
}
