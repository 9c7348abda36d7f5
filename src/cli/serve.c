/* cli/serve.c: `freshet serve`. */
#include "base/log.h"
#include "base/version.h"
#include "cli/interrupts.h"
#include "cli/server.h"
#include "connections/http.h"
#include "engine/test_clock.h"

enum { VIEW_TIMEOUT_MAX = 86400 };

static const Flag data_dir_flag = {"data-dir", "DIR", "./freshet-data",
                                   "Where data is kept; created if missing"};
static const Flag init_flag = {"init", "PATH", NULL,
                               "A SQL file or folder to apply before serving"};
static const Flag password_file_flag = {"password-file", "FILE", NULL,
                                        "Sets the superuser's password to the file's one line"};
static const Flag tls_cert_flag = {"tls-cert", "FILE", NULL, "The certificate to offer TLS with"};
static const Flag tls_key_flag = {"tls-key", "FILE", NULL, "Its private key"};
static const Flag suspend_view_flag = {
    "suspend-view", "NAME", NULL,
    "Stops a view that never finishes, until it is replaced or dropped"};
static const Flag view_timeout_flag = {"view-timeout", "SECONDS", NULL,
                                       "Suspends a view that takes longer over one tick"};
static const Flag test_clock_flag = {
    "test-clock", "TIME", NULL, "For tests only: stops the clock, and lets SET test_clock move it"};

static const Flag otlp_endpoint_flag = {"otlp-endpoint", "URL", NULL,
                                        "Sends traces to this OTLP/HTTP collector"};
static const Flag otlp_ratio_flag = {"otlp-sample-ratio", "RATIO", "0.001",
                                     "The share of records with no traceparent that is traced"};

static bool configure_traces(const Arguments *arguments, TraceConfig *out, Error *err) {
    const char *ratio = flag_text(arguments, &otlp_ratio_flag);
    char *end;
    *out = (TraceConfig){flag_text(arguments, &otlp_endpoint_flag), strtod(ratio, &end)};
    if (end == ratio || *end || !(out->ratio >= 0 && out->ratio <= 1))
        return flag_invalid(arguments, &otlp_ratio_flag, "a number from 0 to 1", err);
    /* Not flag_invalid, which would show a password in the URL. */
    return !out->endpoint || http_is_url(out->endpoint) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "--otlp-endpoint must be an http or https URL with no user or password");
}

static int serve(const Arguments *arguments) {
    Server server;
    Error err;
    if (!server_configure(&server, arguments, &err) ||
        !flag_count(arguments, &view_timeout_flag, VIEW_TIMEOUT_MAX,
                    &server.config.view_timeout_seconds, &err) ||
        !configure_traces(arguments, &server.config.traces, &err))
        return report_error(&err, EXIT_USAGE);
    const char *test_clock = flag_text(arguments, &test_clock_flag);
    if (test_clock && !test_clock_start(test_clock, &err)) return report_error(&err, EXIT_USAGE);
    if (test_clock) log_warning("--test-clock has stopped the clock");
    server.config.data_dir = flag_text(arguments, &data_dir_flag);
    server.config.suspend_view = flag_text(arguments, &suspend_view_flag);
    server.password_file = flag_text(arguments, &password_file_flag);
    server.init_path = flag_text(arguments, &init_flag);
    server.tls_cert = flag_text(arguments, &tls_cert_flag);
    server.tls_key = flag_text(arguments, &tls_key_flag);
    if (!server_start(&server, &err)) {
        if (interrupted()) return EXIT_SUCCESS;
        log_event(LOG_LEVEL_ERROR, LOG_FIELDS("start_failed", .error = &err), "%s%s%s", err.message,
                  *err.hint ? ". " : "", err.hint);
        return EXIT_FAILURE;
    }
    log_event(LOG_LEVEL_INFO, LOG_FIELDS("started"),
              "Freshet %s is listening on %s, with data in %s, %d worker%s and %zu MB of memory",
              FRESHET_VERSION, server.socket.address, server.config.data_dir, server.config.workers,
              server.config.workers == 1 ? "" : "s", server.config.memory / MB);
    server_announce(&server);
    server_wait(NO_DEADLINE);
    log_event(LOG_LEVEL_INFO, LOG_FIELDS("stopping"), "shutting down");
    server_stop(&server);
    return EXIT_SUCCESS;
}

static const Flag *const flags[] = {&data_dir_flag,
                                    &listen_flag,
                                    &workers_flag,
                                    &memory_flag,
                                    &memory_limit_flag,
                                    &log_format_flag,
                                    &http_flag,
                                    &http_hosts_flag,
                                    &http_timeout_flag,
                                    &init_flag,
                                    &password_file_flag,
                                    &tls_cert_flag,
                                    &tls_key_flag,
                                    &view_timeout_flag,
                                    &suspend_view_flag,
                                    &otlp_endpoint_flag,
                                    &otlp_ratio_flag,
                                    &test_clock_flag,
                                    NULL};

const Subcommand serve_subcommand = {
    "serve",
    NULL,
    "Run the server",
    flags,
    serve,
    .details =
        "When it has recovered its data it prints the psql line to paste. Until a password is set "
        "it listens only on loopback. SIGTERM or SIGINT makes it checkpoint and exit.",
    .example = "serve --data-dir /srv/freshet --init views/"};
