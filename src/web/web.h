/* web/web.h: the HTTP server. It gives each connection a thread.
 *   web_start, web_serve, web_stop */
#pragma once

#include "base/socket.h"
#include "engine/engine.h"

typedef struct Web Web;

/* What these point to stays the caller's, and must outlive the server. */
typedef struct WebConfig {
    const ListenSocket *socket;
    const char *hosts;              /* Names that it is reached by, with commas; or NULL. */
    const char *tls_cert, *tls_key; /* Paths of PEM files; NULL for plain HTTP. */
    int timeout_seconds;            /* For a client to send a request, or to take an answer. */
} WebConfig;

/* Routes that need the engine answer 503 until web_serve. */
MUST_USE Web *web_start(const WebConfig *config, Error *err);
void web_serve(Web *web, Engine *engine);

/* Cancels every request, ends every connection and waits for their threads. Accepts NULL. */
void web_stop(Web *web);
