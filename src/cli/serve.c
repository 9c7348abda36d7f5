/* cli/serve.c: `freshet serve`. */
#include "base/log.h"
#include "base/version.h"
#include "cli/server.h"
#include "engine/test_clock.h"

static const Flag data_dir_flag = {"data-dir", "DIR", "./freshet-data",
                                   "Where data is kept; created if missing"};
static const Flag init_flag = {"init"};
static const Flag password_file_flag = {"password-file", "FILE", NULL,
                                        "Sets the superuser's password to the file's one line"};
static const Flag tls_cert_flag = {"tls-cert", "FILE", NULL, "The certificate to offer TLS with"};
static const Flag tls_key_flag = {"tls-key", "FILE", NULL, "Its private key"};
static const Flag suspend_view_flag = {"suspend-view", "NAME", NULL,
                                       "Stops a view that never finishes, until it is dropped"};
static const Flag test_clock_flag = {
    "test-clock", "TIME", NULL, "For tests only: stops the clock, and lets SET test_clock move it"};

static int serve(const Arguments *arguments) {
    Server server;
    Error err;
    if (!server_configure(&server, arguments, &err)) return report_error(&err, EXIT_USAGE);
    const char *test_clock = flag_text(arguments, &test_clock_flag);
    if (test_clock && !test_clock_start(test_clock, &err)) return report_error(&err, EXIT_USAGE);
    if (test_clock) log_warning("--test-clock has stopped the clock");
    server.config.data_dir = flag_text(arguments, &data_dir_flag);
    server.config.suspend_view = flag_text(arguments, &suspend_view_flag);
    server.password_file = flag_text(arguments, &password_file_flag);
    server.tls_cert = flag_text(arguments, &tls_cert_flag);
    server.tls_key = flag_text(arguments, &tls_key_flag);
    if (!server_start(&server, &err)) {
        log_error("%s%s%s", err.message, *err.hint ? ". " : "", err.hint);
        return EXIT_FAILURE;
    }
    log_info("Freshet %s is listening on %s, with data in %s, %d workers and %zu MB of memory",
             FRESHET_VERSION, server.socket.address, server.config.data_dir, server.config.workers,
             server.config.memory / MB);
    server_announce(&server);
    server_wait(NO_DEADLINE);
    log_info("shutting down");
    server_stop(&server);
    return EXIT_SUCCESS;
}

static const Flag *const flags[] = {
    &data_dir_flag, &listen_flag,     &workers_flag,      &memory_flag,     &log_format_flag,
    &http_flag,     &http_hosts_flag, &http_timeout_flag, &init_flag,       &password_file_flag,
    &tls_cert_flag, &tls_key_flag,    &suspend_view_flag, &test_clock_flag, NULL};

const Subcommand serve_subcommand = {"serve", NULL, "Run the server", flags, serve};
