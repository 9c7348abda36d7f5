/* web/server.c: runs libmicrohttpd, and carries each request from its headers to its answer. */
#include "base/file.h"
#include "web/routes.h"

#include <fcntl.h>
#include <sys/resource.h>

#define BODY_MAX (8 * MB)
#define ALL_BODIES_MAX (256 * MB)
/* A refused body is read to its end, since a client that is cut off while sending sees no answer.
 */
#define DISCARD_MAX (64 * MB)
#define HEADERS_MAX (64 * KB) /* The library's buffer, which holds them. */
#define STREAM_BLOCK (32 * KB)
#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

enum { CONNECTIONS_MAX = 1000 };

struct Web {
    WebConfig config;
    _Atomic(Engine *) engine;
    Visits *visits;
    struct MHD_Daemon *daemon;
    Buf certificate, key;
    atomic_size_t body_bytes;
};

static void track_connection(void *context, struct MHD_Connection *connection, void **visit,
                             enum MHD_ConnectionNotificationCode code) {
    Web *web = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *visit = visit_begin(
            web->visits,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        visit_end(*visit);
}

static bool check_size(Request *request, size_t size) {
    if (size <= BODY_MAX) return true;
    Error err;
    error_fill(&err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the body is larger than %zu MB",
               BODY_MAX / MB);
    return request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, &err);
}

static void drop_body(Web *web, Request *request) {
    web->body_bytes -= request->body.len;
    buf_free(&request->body);
}

static void receive(Web *web, Request *request, Bytes part) {
    request->received += part.len;
    if (request->answer.status) return;
    buf_add(&request->body, part);
    bool has_room = atomic_fetch_add(&web->body_bytes, part.len) + part.len <= ALL_BODIES_MAX;
    if (check_size(request, request->received) && !has_room) {
        Error err;
        error_fill(&err, SQLSTATE_OUT_OF_MEMORY, "too many large requests are under way");
        request_fail(request, &err, NULL);
    }
    if (request->answer.status) drop_body(web, request);
}

static ssize_t read_stream(void *context, uint64_t position, char *to, size_t room) {
    Request *request = context;
    Answer *answer = &request->answer;
    while (answer->sent == answer->body.len) {
        if (!answer->more) return MHD_CONTENT_READER_END_OF_STREAM;
        answer->sent = answer->body.len = 0;
        visit_enter(request->visit, VISIT_WORKING);
        if (!answer->more(request)) answer->more = NULL;
    }
    visit_enter(request->visit, VISIT_SENDING);
    size_t len = MIN(room, answer->body.len - answer->sent);
    memcpy(to, answer->body.data + answer->sent, len);
    answer->sent += len;
    return (ssize_t)len;
}

static enum MHD_Result send_answer(Request *request) {
    Answer *answer = &request->answer;
    assert(answer->status);
    visit_enter(request->visit, VISIT_SENDING);
    struct MHD_Response *response =
        answer->more ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK,
                                                         read_stream, request, NULL)
                     : MHD_create_response_from_buffer(answer->body.len, answer->body.data,
                                                       MHD_RESPMEM_PERSISTENT);
    if (!response) return MHD_NO;
    for (size_t i = 0; i < answer->headers.len; i++)
        MHD_add_response_header(response, answer->headers.items[i].name,
                                answer->headers.items[i].value);
    enum MHD_Result result = MHD_queue_response(request->connection, answer->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result admit(Request *request, const char *method, const char *path) {
    const char *length = request_header(request, "Content-Length");
    size_t size = length ? strtoull(length, NULL, 10) : 0;
    if (request_check_origin(request) && route_find(request, method, path) &&
        check_size(request, size))
        return MHD_YES;
    return size > DISCARD_MAX || request_header(request, "Expect") ? send_answer(request) : MHD_YES;
}

/* Called for the headers, for each part of the body, and then once more. */
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *part,
                               size_t *part_len, void **state) {
    Web *web = context;
    Request *request = *state;
    if (!request) {
        *state = request = mem_alloc(sizeof *request);
        *request = (Request){.config = &web->config, .connection = connection};
        request->visit =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return admit(request, method, path);
    }
    if (*part_len) {
        receive(web, request, bytes_of(part, *part_len));
        *part_len = 0;
        return request->received <= DISCARD_MAX ? MHD_YES : MHD_NO;
    }
    if (!request->answer.status) {
        request->engine = web->engine;
        visit_enter(request->visit, VISIT_WORKING);
        route_run(request);
        drop_body(web, request);
    }
    return send_answer(request);
}

static void finish(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode code) {
    Request *request = *state;
    if (!request) return;
    *state = NULL;
    visit_set_session(request->visit, NULL);
    session_close(request->session);
    visit_enter(request->visit, VISIT_RECEIVING);
    drop_body(context, request);
    buf_free(&request->answer.body);
    arena_release(&request->arena);
    free(request);
}

/* Most file descriptors are left for the engine and for PostgreSQL's clients. */
static unsigned connection_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return CONNECTIONS_MAX;
    return (unsigned)MIN(files.rlim_cur / 8, (rlim_t)CONNECTIONS_MAX);
}

static bool start_daemon(Web *web, Error *err) {
    const WebConfig *config = &web->config;
    if (config->tls_cert && (!file_read(config->tls_cert, &web->certificate, err) ||
                             !file_read(config->tls_key, &web->key, err)))
        return false;
    int fd = fcntl(config->socket->fd, F_DUPFD_CLOEXEC, 0); /* The library closes its own. */
    if (fd < 0) return error_errno(err, "could not start the HTTP server");
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd},
        {MHD_OPTION_CONNECTION_LIMIT, connection_limit()},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADERS_MAX},
        {MHD_OPTION_THREAD_STACK_SIZE, 8 * MB},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_connection, web},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)finish, web},
        {MHD_OPTION_END}};
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)buf_cstr(&web->certificate)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)buf_cstr(&web->key)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS},
        {MHD_OPTION_END}};
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (config->tls_cert ? MHD_USE_TLS : 0);
    web->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, advance, web, MHD_OPTION_ARRAY, options,
                         config->tls_cert ? MHD_OPTION_ARRAY : MHD_OPTION_END, tls, MHD_OPTION_END);
    return web->daemon ||
           error_set(err, SQLSTATE_INTERNAL_ERROR, "could not start the HTTP server%s",
                     config->tls_cert ? " with this certificate and key" : "");
}

Web *web_start(const WebConfig *config, Error *err) {
    Web *web = mem_zalloc(sizeof *web);
    web->config = *config;
    if ((web->visits = visits_open(config->timeout_seconds, err)) && start_daemon(web, err))
        return web;
    web_stop(web);
    return NULL;
}

void web_serve(Web *web, Engine *engine) { web->engine = engine; }

void web_stop(Web *web) {
    if (!web) return;
    if (web->daemon) {
        visits_dismiss(web->visits);
        MHD_stop_daemon(web->daemon);
    }
    visits_close(web->visits);
    buf_free(&web->certificate);
    buf_free(&web->key);
    free(web);
}
