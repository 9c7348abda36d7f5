/* connections/http.h: an HTTP client. It follows no redirect and uses no proxy, so the URL alone
 * says where credentials go.
 * Ownership: a client lives in the arena that opened it. An answer lasts until the next request.
 * Threads:   one user at a time. */
#pragma once

#include "base/buf.h"
#include "base/thread.h"

typedef struct HttpClient HttpClient;

/* All but the time-out may be zero. The client copies the strings. */
typedef struct HttpConfig {
    int timeout_ms;       /* For a whole request. */
    const Cancel *cancel; /* Ends a request within a second. It must outlive the client. */
    const char *user, *password;
    const char *authority, *certificate, *key; /* PEM. */
} HttpConfig;

typedef struct HttpRequest {
    const char *url;
    StringList headers; /* Each "Name: value". */
    Bytes body;         /* With one it is a POST, and otherwise a GET. */
    bool ignores_body;  /* The answer's: one that is too long is then cut short, and no failure. */
} HttpRequest;

typedef struct HttpAnswer {
    const char *failure; /* Why there is no answer, or NULL. It shows no path or query. */
    int status;
    const char *body;
    int64_t retry_after_seconds; /* 0 if not given. */
} HttpAnswer;

HttpClient *http_open(const HttpConfig *config, Arena *arena);
HttpAnswer http_send(HttpClient *client, const HttpRequest *request);

/* True for an http or https URL with no user, password or fragment. */
bool http_is_url(const char *url);
