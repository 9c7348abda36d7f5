/* web/request.h: one request and its answer, as a route sees them.
 * Ownership: the server frees a Request, with its arena and session, once it is answered.
 * Threads:   its connection's. */
#pragma once

#include "web/visits.h"
#include "web/web.h"

#include <microhttpd.h>

typedef struct Route Route;
typedef struct Request Request;

typedef struct Header {
    const char *name, *value;
} Header;

typedef LIST(Header) HeaderList;

typedef struct Answer {
    unsigned status; /* 0 until there is an answer. */
    HeaderList headers;
    Buf body;
    /* For a stream: waits, and adds to `body`, which has been sent and emptied. False at the end.
     */
    bool (*more)(Request *request);
    void *state;
    size_t sent;
} Answer;

struct Request {
    Arena arena;
    const WebConfig *config;
    Engine *engine; /* NULL during recovery. */
    Visit *visit;
    struct MHD_Connection *connection;
    const Route *route;
    const char *rest; /* Of the path, after the route's own. Decoded, and valid UTF-8. */
    Buf body;
    size_t received; /* More than `body` holds, if the request has been refused. */
    bool is_local;   /* From this machine, and through no proxy as far as can be told. */
    Session *session;
    Answer answer;
};

/* Values are as they were sent, so they may not be UTF-8. */
const char *request_header(const Request *request, const char *name); /* The first, or NULL. */
HeaderList request_headers(Request *request);

/* Sends what is in `answer.body` by the time that the route returns. */
void request_answer(Request *request, unsigned status, const char *content_type);
void request_add_header(Request *request, const char *name, const char *value);

/* Each replaces the answer with {"error": …} and returns false. The second chooses the status by
 * the SQLSTATE; its `sql`, which may be NULL, is what the error's position is in. */
bool request_refuse(Request *request, unsigned status, const Error *err);
bool request_fail(Request *request, const Error *err, const char *sql);

/* origin.c. Refuses a request that another site's page may have sent, and sets `is_local`. */
MUST_USE bool request_check_origin(Request *request);

/* authenticate.c. Opens `session` as the role that the request proves to be, or refuses it. */
MUST_USE bool request_log_in(Request *request);
