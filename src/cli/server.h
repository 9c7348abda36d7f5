/* cli/server.h: the engine and its listeners, as `serve` and `demo` run them.
 *   server_configure, server_start, server_announce, server_wait, server_stop */
#pragma once

#include "cli/subcommand.h"
#include "pgwire/listener.h"
#include "web/web.h"

extern const Flag listen_flag, http_flag, http_hosts_flag, http_timeout_flag, workers_flag,
    memory_flag, memory_limit_flag, log_format_flag;

/* What a line of standard output starts with, before the URL, once clients can connect. */
#define READY_LINE_PREFIX "psql "

typedef struct Server {
    const char *listen;
    const char *http;                                           /* NULL for none. */
    const char *password_file, *tls_cert, *tls_key, *init_path; /* Each may be NULL. */
    EngineConfig config;
    WebConfig web_config;
    ListenSocket socket, http_socket;
    char url[128];
    Tls *tls;
    Engine *engine;
    Listener *listener;
    Web *web;
} Server;

/* Reads the flags above, and holds back SIGTERM and SIGINT for server_wait. Call it before any
 * thread starts, and then set the data directory and the files. */
MUST_USE bool server_configure(Server *server, const Arguments *arguments, Error *err);

MUST_USE bool server_start(Server *server, Error *err);
void server_announce(const Server *server);

/* True if SIGTERM or SIGINT came before the deadline. */
bool server_wait(int64_t deadline_ns);

/* Ends every session and checkpoints. */
void server_stop(Server *server);
