#include "cli/server.h"

#include "base/file.h"
#include "base/log.h"
#include "cli/apply/init.h"
#include "cli/machine.h"
#include "connections/postgres.h"
#include "engine/login.h"
#include "engine/session.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { WORKERS_MAX = 256, HTTP_TIMEOUT_MAX = 86400 };

const Flag listen_flag = {"listen", "HOST:PORT", "127.0.0.1:6875",
                          "Where PostgreSQL clients connect"};
const Flag http_flag = {"http", "HOST:PORT", "127.0.0.1:6876",
                        "Where HTTP clients connect, or off"};
const Flag http_hosts_flag = {"http-hosts", "NAME,...", NULL,
                              "Host names that HTTP requests may have, besides localhost"};
const Flag http_timeout_flag = {"http-timeout", "SECONDS", "60",
                                "How long an HTTP client may take to send or to receive"};
const Flag workers_flag = {"workers", "N", NULL,
                           "Threads that share large work (default: all cores)"};
const Flag memory_flag = {"memory", "SIZE", NULL,
                          "Memory for caches and new data (default: a quarter of the machine's)"};
const Flag memory_limit_flag = {"memory-limit", "SIZE", NULL,
                                "Queries fail beyond this, or a third of it each (default: three "
                                "times --memory, and at least 3/4 of the machine's)"};
const Flag log_format_flag = {"log-format", "text|json", "text", "The form of log lines"};

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

/* By default one query's share is never less than --memory, since a backfill fills the caches. */
static bool limit_memory(const Arguments *arguments, size_t memory, Error *err) {
    size_t limit = BUDGET_SHARES * MAX(memory, machine_memory() / 4);
    if (!flag_size(arguments, &memory_limit_flag, &limit, err)) return false;
    budget_set_limit(limit);
    return true;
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
    *server =
        (Server){flag_text(arguments, &listen_flag),
                 .config = {.workers = MIN(cores, WORKERS_MAX), .memory = machine_memory() / 4}};
    const char *http = flag_text(arguments, &http_flag);
    server->http = strcmp(http, "off") ? http : NULL;
    server->web_config.hosts = flag_text(arguments, &http_hosts_flag);
    return flag_count(arguments, &http_timeout_flag, HTTP_TIMEOUT_MAX,
                      &server->web_config.timeout_seconds, err) &&
           flag_count(arguments, &workers_flag, WORKERS_MAX, &server->config.workers, err) &&
           flag_size(arguments, &memory_flag, &server->config.memory, err) &&
           limit_memory(arguments, server->config.memory, err);
}

static bool read_password(const char *path, Buf *password, Error *err) {
    if (!file_read(path, password, err)) return false;
    while (password->len && strchr("\r\n", password->data[password->len - 1])) password->len--;
    return (password->len && strcspn(buf_cstr(password), "\r\n") == password->len) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "password file \"%s\" must hold one line that is not empty", path);
}

static bool open_tls(Server *server, Error *err) {
    if (!server->tls_cert != !server->tls_key)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "--tls-cert and --tls-key must be given together");
    return !server->tls_cert || (server->tls = tls_open(server->tls_cert, server->tls_key, err));
}

static bool listen_for_http(Server *server, Error *err) {
    if (!server->http || socket_listen(server->http, &server->http_socket, err)) return true;
    error_hint(err, "Give --http a free HOST:PORT, or off.");
    server->http = NULL;
    return false;
}

static bool start_web(Server *server, bool has_password, Error *err) {
    if (!server->http || server->web) return true;
    WebConfig *config = &server->web_config;
    config->socket = &server->http_socket;
    config->tls_cert = server->tls_cert;
    config->tls_key = server->tls_key;
    return socket_expose(config->socket, has_password, err) &&
           (server->web = web_start(config, err));
}

/* Whatever can be refused without the data is refused before the directory is made. HTTP starts
 * before recovery, for the sake of /healthz, unless only the data can tell whether it may. */
static bool open_engine(Server *server, Error *err) {
    postgres_clear_environment();
    Buf password = {0};
    bool is_new = access(server->config.data_dir, F_OK) != 0;
    bool ok = server->password_file ? read_password(server->password_file, &password, err)
                                    : !is_new || socket_expose(&server->socket, false, err);
    if (ok && (is_new || password.len || server->http_socket.is_loopback))
        ok = start_web(server, password.len, err);
    ok = ok && (server->engine = engine_open(&server->config, err)) &&
         (!password.len || login_set_password(server->engine, buf_cstr(&password), err));
    buf_free(&password);
    if (!ok) return false;
    bool has_password = login_find(server->engine, SUPERUSER_NAME).needs_password;
    return socket_expose(&server->socket, has_password, err) &&
           start_web(server, has_password, err);
}

bool server_start(Server *server, Error *err) {
    /* First, so that a taken port is reported before a long recovery, and touches no data. */
    if (!socket_listen(server->listen, &server->socket, err)) return false;
    snprintf(server->url, sizeof server->url, "postgres://freshet@%s/" DATABASE_NAME,
             server->socket.address);
    if (listen_for_http(server, err) && open_tls(server, err) && open_engine(server, err) &&
        (!server->init_path || init_apply(server->engine, server->init_path, err)))
        server->listener =
            listener_start((Service){&server->socket, server->engine, server->tls}, err);
    if (!server->listener)
        server_stop(server);
    else if (server->web)
        web_serve(server->web, server->engine);
    return server->listener;
}

void server_announce(const Server *server) {
    if (server->web)
        printf("The console is at %s://%s\n", server->tls ? "https" : "http",
               server->http_socket.address);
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
    engine_expect_close(server->engine);
    web_stop(server->web);
    if (server->http) close(server->http_socket.fd);
    listener_stop(server->listener);
    close(server->socket.fd);
    tls_close(server->tls);
    engine_close(server->engine, true);
}
