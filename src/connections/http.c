#include "connections/http.h"

#include <curl/curl.h>

enum { CONNECT_TIMEOUT_MS = 5000 };
#define ANSWER_MAX_BYTES (16 * MB)

struct HttpClient {
    CURL *curl;
    const Cancel *cancel;
    Buf answer;
    char failure[CURL_ERROR_SIZE];
};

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

bool http_is_url(const char *url) {
    need_curl();
    CURLU *parsed = curl_url();
    bool ok = (!strncmp(url, "http://", 7) || !strncmp(url, "https://", 8)) && !strchr(url, '#') &&
              !curl_url_set(parsed, CURLUPART_URL, url, 0) && !has_part(parsed, CURLUPART_USER) &&
              !has_part(parsed, CURLUPART_PASSWORD);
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
    return !cancel_check(((HttpClient *)arg)->cancel, &err);
}

static void close_client(void *arg) {
    HttpClient *client = arg;
    curl_easy_cleanup(client->curl);
    buf_free(&client->answer);
}

static void set_pem(CURL *curl, CURLoption option, const char *pem) {
    if (!pem) return;
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_COPY};
    curl_easy_setopt(curl, option, &blob);
}

static void set_credentials(CURL *curl, const HttpConfig *config) {
    if (config->user) curl_easy_setopt(curl, CURLOPT_USERNAME, config->user);
    if (config->password) curl_easy_setopt(curl, CURLOPT_PASSWORD, config->password);
    if (config->authority) curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    set_pem(curl, CURLOPT_CAINFO_BLOB, config->authority);
    set_pem(curl, CURLOPT_SSLCERT_BLOB, config->certificate);
    set_pem(curl, CURLOPT_SSLKEY_BLOB, config->key);
}

HttpClient *http_open(const HttpConfig *config, Arena *arena) {
    need_curl();
    CURL *curl = curl_easy_init();
    HttpClient *client = ARENA_NEW(arena, HttpClient);
    *client = (HttpClient){curl, config->cancel};
    arena_defer(arena, close_client, client);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "freshet");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)config->timeout_ms);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &client->answer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, client);
    set_credentials(curl, config);
    return client;
}

static CURLcode perform(CURL *curl, const HttpRequest *request) {
    /* "Expect:" spares a large body the wait for a 100 Continue that may never come. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < request->headers.len; i++)
        headers = curl_slist_append(headers, request->headers.items[i]);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.ptr);
    if (!request->body.len) curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return code;
}

HttpAnswer http_send(HttpClient *client, const HttpRequest *request) {
    client->answer.len = 0;
    CURLcode code = perform(client->curl, request);
    bool is_cut = code == CURLE_WRITE_ERROR;
    if (is_cut && !request->ignores_body) return (HttpAnswer){"its answer is too long"};
    if (code && !is_cut)
        return (HttpAnswer){*client->failure ? client->failure : curl_easy_strerror(code)};
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &retry_after);
    return (HttpAnswer){NULL, (int)status, buf_cstr(&client->answer), MAX(retry_after, 0)};
}
