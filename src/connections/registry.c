#include "connections/registry.h"

#include <curl/curl.h>
#include <jansson.h>

enum { CONNECT_TIMEOUT_MS = 5000, REQUEST_TIMEOUT_MS = 10000, REFERENCES_MAX = 1000 };
enum { HTTP_OK = 200, SUBJECT_NOT_FOUND = 40401, SCHEMA_NOT_FOUND = 40403 };
#define ANSWER_MAX_BYTES (16 * MB)

struct SchemaRegistry {
    CURL *curl;
    struct curl_slist *headers;
    const char *url;
    const Cancel *cancel;
    Buf answer;
    char failure[CURL_ERROR_SIZE];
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

static void start_curl(void) { curl_global_init(CURL_GLOBAL_DEFAULT); }

static void need_curl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
}

static bool has_part(CURLU *url, CURLUPart part) {
    char *text = NULL;
    bool found = !curl_url_get(url, part, &text, 0);
    curl_free(text);
    return found;
}

bool registry_is_url(const char *url) {
    need_curl();
    CURLU *parsed = curl_url();
    bool ok = (!strncmp(url, "http://", 7) || !strncmp(url, "https://", 8)) &&
              !strpbrk(url, "?#") && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
              !has_part(parsed, CURLUPART_USER) && !has_part(parsed, CURLUPART_PASSWORD);
    curl_url_cleanup(parsed);
    return ok;
}

static size_t take_answer(char *data, size_t size, size_t count, void *arg) {
    Buf *answer = arg;
    if (answer->len + count > ANSWER_MAX_BYTES) return 0;
    buf_append(answer, data, count);
    return count;
}

static int is_cancelled(void *arg, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
                        curl_off_t up) {
    Error err;
    return !cancel_check(((SchemaRegistry *)arg)->cancel, &err);
}

static void close_registry(void *arg) {
    SchemaRegistry *registry = arg;
    curl_easy_cleanup(registry->curl);
    curl_slist_free_all(registry->headers);
    buf_free(&registry->answer);
}

static void set_pem(CURL *curl, CURLoption option, const char *pem) {
    if (!pem) return;
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_COPY};
    curl_easy_setopt(curl, option, &blob);
}

static void set_credentials(CURL *curl, const Catalog *catalog, const Object *connection,
                            Arena *arena) {
    const char *user = connection_text(catalog, connection, REGISTRY_OPTION_USERNAME, arena);
    const char *password = connection_text(catalog, connection, REGISTRY_OPTION_PASSWORD, arena);
    if (user) curl_easy_setopt(curl, CURLOPT_USERNAME, user);
    if (password) curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
    const char *authority =
        connection_text(catalog, connection, CONNECTION_OPTION_AUTHORITY, arena);
    if (authority) curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    set_pem(curl, CURLOPT_CAINFO_BLOB, authority);
    set_pem(curl, CURLOPT_SSLCERT_BLOB,
            connection_text(catalog, connection, CONNECTION_OPTION_CERTIFICATE, arena));
    set_pem(curl, CURLOPT_SSLKEY_BLOB,
            connection_text(catalog, connection, CONNECTION_OPTION_KEY, arena));
}

SchemaRegistry *registry_open(const Catalog *catalog, const Object *connection,
                              const Cancel *cancel, Arena *arena) {
    need_curl();
    Bytes url = bytes_of_str(object_option(connection, REGISTRY_OPTION_URL)->value);
    while (url.ptr[url.len - 1] == '/') url.len--;
    CURL *curl = curl_easy_init();
    SchemaRegistry *registry = ARENA_NEW(arena, SchemaRegistry);
    *registry = (SchemaRegistry){
        curl,
        curl_slist_append(NULL, "Accept: application/vnd.schemaregistry.v1+json, application/json"),
        arena_str(arena, url), cancel};
    arena_defer(arena, close_registry, registry);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* The URL alone says where credentials go. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "freshet");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, registry->headers);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)REQUEST_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, registry->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &registry->answer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, registry);
    set_credentials(curl, catalog, connection, arena);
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
static const json_t *get(SchemaRegistry *registry, const char *path, int missing, Arena *arena,
                         Error *err) {
    registry->answer.len = 0;
    curl_easy_setopt(registry->curl, CURLOPT_URL, arena_printf(arena, "%s%s", registry->url, path));
    CURLcode code = curl_easy_perform(registry->curl);
    if (code) {
        const char *reason = code == CURLE_WRITE_ERROR ? "its answer is too long"
                             : *registry->failure      ? registry->failure
                                                       : curl_easy_strerror(code);
        if (cancel_check(registry->cancel, err)) request_error(registry, reason, err);
        return NULL;
    }
    long status = 0;
    curl_easy_getinfo(registry->curl, CURLINFO_RESPONSE_CODE, &status);
    json_t *answer = json_loads(buf_cstr(&registry->answer), 0, NULL);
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
    const json_t *subjects = get(registry, "/subjects?limit=1", 0, &arena, err);
    bool ok = subjects &&
              (json_is_array(subjects) || request_error(registry, "not a registry's answer", err));
    arena_release(&arena);
    return ok;
}

static const char *version_path(Fetch *fetch, const char *subject, const char *version) {
    char *escaped = curl_easy_escape(fetch->registry->curl, subject, 0);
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
    const json_t *answer = get(fetch->registry, path, missing, &fetch->scratch, err);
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
