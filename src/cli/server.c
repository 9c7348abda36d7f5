#include "cli/server.h"

#include "base/log.h"
#include "cli/machine.h"
#include "engine/session.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { WORKERS_MAX = 256 };

const Flag listen_flag = {"listen", "HOST:PORT", "127.0.0.1:6875",
                          "Where PostgreSQL clients connect"};
const Flag http_flag = {"http"};
const Flag workers_flag = {"workers", "N", NULL,
                           "Threads that share large work (default: all cores)"};
const Flag memory_flag = {"memory", "SIZE", NULL,
                          "Memory for caches and new data (default: a quarter of the machine's)"};
const Flag log_format_flag = {"log-format", "text|json", "text", "The form of log lines"};

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

bool server_configure(Server *server, const Arguments *arguments, Error *err) {
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    machine_allow_many_files();

    const char *format = flag_text(arguments, &log_format_flag);
    if (!strcmp(format, "json"))
        log_set_format(LOG_FORMAT_JSON);
    else if (strcmp(format, "text") != 0)
        return flag_invalid(arguments, &log_format_flag, "text or json", err);

    int cores = machine_cores();
    *server = (Server){flag_text(arguments, &listen_flag),
                       {.workers = MIN(cores, WORKERS_MAX), .memory = machine_memory() / 4}};
    return flag_count(arguments, &workers_flag, WORKERS_MAX, &server->config.workers, err) &&
           flag_size(arguments, &memory_flag, &server->config.memory, err);
}

bool server_start(Server *server, Error *err) {
    /* First, so that a taken port is reported before a long recovery, and touches no data. */
    if (!socket_listen(server->listen, &server->socket, err)) return false;
    snprintf(server->url, sizeof server->url, "postgres://freshet@%s/" DATABASE_NAME,
             server->socket.address);
    server->engine = engine_open(&server->config, err);
    if (server->engine) server->listener = listener_start(&server->socket, server->engine, err);
    if (!server->listener) server_stop(server);
    return server->listener;
}

void server_announce(const Server *server) {
    printf("Freshet is ready. Connect with:\n" READY_LINE_PREFIX "%s\n", server->url);
}

bool server_wait(int64_t deadline_ns) {
    sigset_t signals = stop_signals();
    for (int64_t left; (left = deadline_ns - clock_monotonic_ns()) > 0;) {
        struct timespec timeout = {left / NS_PER_SECOND, left % NS_PER_SECOND};
        if (sigtimedwait(&signals, NULL, &timeout) > 0) return true;
    }
    return false;
}

void server_stop(Server *server) {
    listener_stop(server->listener);
    close(server->socket.fd);
    engine_close(server->engine, true);
}
