#include "connections/postgres.h"

#include "values/utf8.h"

#include <openssl/x509.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_SECONDS = 10, CANCEL_POLL_MS = 50 };

/* Given no path, libpq would look in the home folder. */
#define NO_FILE "/dev/null/none"

/* Set after connecting, since poolers refuse them at start-up; and only those the server has. The
 * last has the server stop a statement whose client has gone. */
static const char session_settings[] =
    "SELECT pg_catalog.set_config(name, v.value, false) FROM pg_catalog.pg_settings JOIN (VALUES "
    "('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), "
    "('extra_float_digits', '3'), ('bytea_output', 'hex'), ('standard_conforming_strings', 'on'), "
    "('client_connection_check_interval', '1000')) v (name, value) USING (name) "
    "WHERE name <> 'client_connection_check_interval' OR pg_catalog.version() ~* 'linux'";

struct PostgresClient {
    PGconn *handle;
    const Cancel *cancel;
    PGresult *result;
    char *copied;
};

PostgresConfig postgres_config(const Catalog *catalog, const Object *connection, Arena *arena) {
    const char *port = connection_text(catalog, connection, POSTGRES_OPTION_PORT, arena);
    return (PostgresConfig){
        .host = connection_text(catalog, connection, POSTGRES_OPTION_HOST, arena),
        .port = port ? port : "5432",
        .user = connection_text(catalog, connection, POSTGRES_OPTION_USER, arena),
        .database = connection_text(catalog, connection, POSTGRES_OPTION_DATABASE, arena),
        .ssl_mode = connection_text(catalog, connection, POSTGRES_OPTION_SSL_MODE, arena),
        .password = connection_text(catalog, connection, POSTGRES_OPTION_PASSWORD, arena),
        .authority = connection_text(catalog, connection, CONNECTION_OPTION_AUTHORITY, arena),
        .certificate = connection_text(catalog, connection, CONNECTION_OPTION_CERTIFICATE, arena),
        .key = connection_text(catalog, connection, CONNECTION_OPTION_KEY, arena),
    };
}

void postgres_clear_environment(void) {
    Arena arena = {0};
    StringList names = {0};
    for (char **entry = environ; *entry; entry++)
        if (!strncmp(*entry, "PG", 2) && (*entry)[2] != '_') /* libpq reads no PG_ variable. */
            list_push(&arena, &names, arena_str(&arena, bytes_of(*entry, strcspn(*entry, "="))));
    for (size_t i = 0; i < names.len; i++) unsetenv(names.items[i]);
    arena_release(&arena);
}

/* On one line, and valid UTF-8 whatever the peer sent. */
static const char *tidy_text(const char *text, Arena *arena) {
    Buf out = {.arena = arena};
    for (Bytes rest = bytes_of_str(text); rest.len;) {
        size_t len = utf8_valid_prefix(bytes_of(rest.ptr, MIN(rest.len, utf8_char_len(*rest.ptr))));
        if (!len)
            buf_byte(&out, '?');
        else if (*rest.ptr > ' ')
            buf_append(&out, rest.ptr, len);
        else if (out.len && out.data[out.len - 1] != ' ')
            buf_byte(&out, ' ');
        len = MAX(len, 1);
        rest = bytes_of(rest.ptr + len, rest.len - len);
    }
    if (out.len && out.data[out.len - 1] == ' ') out.len--;
    return buf_cstr(&out);
}

static bool connection_error(const PostgresClient *client, const char *what, Error *err) {
    Arena arena = {0};
    error_fill(err, SQLSTATE_CONNECTION_FAILURE, "%s PostgreSQL: %s", what,
               tidy_text(PQerrorMessage(client->handle), &arena));
    arena_release(&arena);
    return false;
}

static bool lost(const PostgresClient *client, Error *err) {
    return connection_error(client, "lost the connection to", err);
}

static bool result_error(const PostgresClient *client, Error *err) {
    const char *sqlstate = PQresultErrorField(client->result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(client->result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(client->result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(client->result, PG_DIAG_MESSAGE_HINT);
    if (!sqlstate || strlen(sqlstate) != 5 || !utf8_is_ascii(bytes_of_str(sqlstate)) || !message)
        return lost(client, err);
    Arena arena = {0};
    error_fill(err, sqlstate, "PostgreSQL: %s", tidy_text(message, &arena));
    if (detail) error_detail(err, "%s", tidy_text(detail, &arena));
    if (hint) error_hint(err, "%s", tidy_text(hint, &arena));
    arena_release(&arena);
    return false;
}

static bool check_cancel(const PostgresClient *client, Error *err) {
    if (cancel_check(client->cancel, err)) return true;
    shutdown(PQsocket(client->handle), SHUT_RDWR);
    return false;
}

/* True if the socket became ready. */
static bool wait_briefly(const PostgresClient *client, short events, int wait_ms) {
    struct pollfd socket = {PQsocket(client->handle), events};
    return poll(&socket, 1, MIN(wait_ms, CANCEL_POLL_MS)) > 0;
}

static bool receive(PostgresClient *client, short events, int wait_ms, Error *err) {
    if (!check_cancel(client, err)) return false;
    if (PQsocket(client->handle) < 0) return lost(client, err);
    return !wait_briefly(client, events, wait_ms) || PQconsumeInput(client->handle) ||
           lost(client, err);
}

static bool send_all(PostgresClient *client, Error *err) {
    for (int left; (left = PQflush(client->handle));) {
        if (left < 0) return lost(client, err);
        if (!receive(client, POLLIN | POLLOUT, CANCEL_POLL_MS, err)) return false;
    }
    return true;
}

static bool is_failure(const PGresult *result) {
    return PQresultStatus(result) == PGRES_FATAL_ERROR ||
           PQresultStatus(result) == PGRES_BAD_RESPONSE;
}

/* Keeps the first failure, or else the last result. */
static bool finish(PostgresClient *client, Error *err) {
    PQclear(client->result);
    client->result = NULL;
    for (;;) {
        bool has_failed = client->result && is_failure(client->result);
        while (PQisBusy(client->handle))
            if (!receive(client, POLLIN, CANCEL_POLL_MS, err))
                return has_failed && result_error(client, err);
        PGresult *next = PQgetResult(client->handle);
        if (!next) break;
        ExecStatusType status = PQresultStatus(next);
        PQclear(has_failed ? next : client->result);
        if (!has_failed) client->result = next;
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) break;
    }
    return !is_failure(client->result) || result_error(client, err);
}

const PGresult *postgres_query(PostgresClient *client, const char *sql, const char *const *params,
                               int param_count, Error *err) {
    if (!check_cancel(client, err)) return NULL;
    bool sent = param_count ? PQsendQueryParams(client->handle, sql, param_count, NULL, params,
                                                NULL, NULL, 0)
                            : PQsendQuery(client->handle, sql);
    if (!sent) lost(client, err);
    return sent && send_all(client, err) && finish(client, err) ? client->result : NULL;
}

bool postgres_copy_write(PostgresClient *client, Bytes data, Error *err) {
    enum { PIECE = 1 << 20 };
    for (size_t at = 0; at < data.len; at += PIECE) {
        int len = (int)MIN(data.len - at, (size_t)PIECE);
        if (PQputCopyData(client->handle, (const char *)data.ptr + at, len) <= 0)
            return lost(client, err);
        if (!send_all(client, err)) return false;
    }
    return true;
}

PostgresRead postgres_copy_read(PostgresClient *client, int wait_ms, Bytes *out, Error *err) {
    PQfreemem(client->copied);
    client->copied = NULL;
    int len = PQgetCopyData(client->handle, &client->copied, true);
    if (!len) {
        if (!receive(client, POLLIN, wait_ms, err)) return POSTGRES_FAILED;
        len = PQgetCopyData(client->handle, &client->copied, true);
    }
    if (len >= 0) {
        *out = bytes_of(client->copied, (size_t)len);
        return len ? POSTGRES_DATA : POSTGRES_IDLE;
    }
    return (len == -1 ? finish(client, err) : lost(client, err)) ? POSTGRES_DONE : POSTGRES_FAILED;
}

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }

/* libpq reads certificates only from files. This one is in memory, until `arena` is released. */
static const char *as_file(const char *text, Arena *arena, Error *err) {
    if (!text) return NO_FILE;
    int file = memfd_create("pem", MFD_CLOEXEC);
    if (file >= 0) arena_defer(arena, close_descriptor, arena_memdup(arena, &file, sizeof file));
    if (file >= 0 && !fchmod(file, S_IRUSR) &&
        write(file, text, strlen(text)) == (ssize_t)strlen(text))
        return arena_printf(arena, "/proc/self/fd/%d", file);
    error_fill_errno(err, "could not hand a certificate to libpq");
    return NULL;
}

static void ignore_notice(void *context, const char *message) {}

static bool start(PostgresClient *client, const PostgresConfig *config, PostgresMode mode,
                  Arena *arena, Error *err) {
    bool trusts_system = !config->authority && !strncmp(config->ssl_mode, "verify", 6);
    const char *authority =
        trusts_system ? X509_get_default_cert_file() : as_file(config->authority, arena, err);
    const char *certificate = as_file(config->certificate, arena, err);
    const char *key = as_file(config->key, arena, err);
    if (!authority || !certificate || !key) return false;
    const char *const settings[][2] = {
        {"host", config->host},
        {"port", config->port},
        {"user", config->user},
        {"password", config->password},
        {"passfile", NO_FILE},
        {"dbname", config->database},
        {"sslmode", config->ssl_mode},
        {"sslrootcert", authority},
        {"sslcert", certificate},
        {"sslkey", key},
        {"sslpassword", "none"}, /* Or OpenSSL would ask the terminal. */
        {"sslcrl", NO_FILE},
        {"gssencmode", "disable"},
        {"client_encoding", "UTF8"},
        {"application_name", "freshet"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"keepalives_count", "4"},
        /* A writer of rows may rightly be kept waiting for longer. */
        {"tcp_user_timeout", mode == POSTGRES_REPLICATION ? "30000" : NULL},
        {"replication", mode == POSTGRES_REPLICATION ? "database" : NULL},
    };
    const char *names[COUNT_OF(settings) + 1] = {0}, *values[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        names[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    client->handle = PQconnectStartParams(names, values, false);
    PQsetNoticeProcessor(client->handle, ignore_notice, NULL);
    return true;
}

static bool establish(PostgresClient *client, const PostgresConfig *config, Error *err) {
    int64_t deadline = clock_monotonic_ns() + CONNECT_TIMEOUT_SECONDS * NS_PER_SECOND;
    PostgresPollingStatusType state = PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK) {
        if (state == PGRES_POLLING_FAILED || PQstatus(client->handle) == CONNECTION_BAD)
            return connection_error(client, "could not connect to", err);
        if (!check_cancel(client, err)) return false;
        if (wait_briefly(client, state == PGRES_POLLING_READING ? POLLIN : POLLOUT, CANCEL_POLL_MS))
            state = PQconnectPoll(client->handle);
        else if (clock_monotonic_ns() >= deadline)
            return error_set(err, SQLSTATE_CONNECTION_FAILURE,
                             "could not connect to PostgreSQL: %s:%s did not answer in %d seconds",
                             config->host, config->port, CONNECT_TIMEOUT_SECONDS);
    }
    return !PQsetnonblocking(client->handle, true) || lost(client, err);
}

PostgresClient *postgres_open(const PostgresConfig *config, PostgresMode mode, const Cancel *cancel,
                              Error *err) {
    Arena arena = {0};
    PostgresClient *client = mem_zalloc(sizeof *client);
    client->cancel = cancel;
    bool ok = start(client, config, mode, &arena, err) && establish(client, config, err) &&
              postgres_exec(client, session_settings, err);
    arena_release(&arena);
    if (ok) return client;
    postgres_close(client);
    return NULL;
}

void postgres_close(PostgresClient *client) {
    if (!client) return;
    PQfreemem(client->copied);
    PQclear(client->result);
    PQfinish(client->handle);
    free(client);
}

PGconn *postgres_handle(const PostgresClient *client) { return client->handle; }

static const char *quoted(Arena *arena, const char *text, char quote) {
    Buf out = {.arena = arena};
    buf_byte(&out, (uint8_t)quote);
    for (; *text; text++) {
        if (*text == quote) buf_byte(&out, (uint8_t)quote);
        buf_byte(&out, (uint8_t)*text);
    }
    buf_byte(&out, (uint8_t)quote);
    return buf_cstr(&out);
}

const char *postgres_identifier(Arena *arena, const char *name) { return quoted(arena, name, '"'); }

const char *postgres_literal(Arena *arena, const char *text) { return quoted(arena, text, '\''); }
