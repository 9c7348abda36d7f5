/* pgwire/startup.c: from a new socket to an open session, or a cancel request. */
#include "base/version.h"
#include "pgwire/client.h"
#include "values/forms.h"

#define STARTUP_TIMEOUT_NS (10 * NS_PER_SECOND)
#define PROTOCOL_OPTION_PREFIX "_pq_."

enum {
    PROTOCOL_3_0 = 3 << 16,
    CANCEL_REQUEST_CODE = 1234 << 16 | 5678,
    SSL_REQUEST_CODE,
    GSS_REQUEST_CODE,
};

typedef struct Startup {
    uint32_t version;
    const char *user, *database;
    LIST(StartupSetting) settings;
    StringList protocol_options; /* We know none. */
} Startup;

/* What was sent ahead of the handshake must not be taken for what TLS protects. */
static bool answer_encryption(Stream *stream, const Tls *tls, Error *err) {
    if (tls && stream->in_at < stream->in.len)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "received unencrypted data after SSL request");
    buf_byte(&stream->out, tls ? 'S' : 'N');
    stream_flush(stream);
    if (tls) stream_start_tls(stream, tls);
    return true;
}

/* Reads the first packet that does not ask for encryption. A client may ask once for each kind. */
static bool read_packet(Stream *stream, const Tls *tls, uint32_t *code, Reader *body, Error *err) {
    bool asked[2] = {false, false};
    while (message_read_startup(stream, body, err)) {
        *code = (uint32_t)reader_be(body, 4);
        if (body->failed) return message_finish(body, err);
        if (*code != SSL_REQUEST_CODE && *code != GSS_REQUEST_CODE) return true;
        if (asked[*code - SSL_REQUEST_CODE]) return true;
        asked[*code - SSL_REQUEST_CODE] = true;
        if (!answer_encryption(stream, *code == SSL_REQUEST_CODE ? tls : NULL, err)) return false;
    }
    return false;
}

/* The next word of `options`, in which a backslash escapes a space. NULL at the end. */
static char *next_word(const char **at, Arena *arena) {
    while (is_input_space((uint8_t) * *at)) ++*at;
    if (!**at) return NULL;
    Buf word = {.arena = arena};
    for (; **at && !is_input_space((uint8_t) * *at); ++*at) {
        if (**at == '\\' && (*at)[1]) ++*at;
        buf_byte(&word, (uint8_t) * *at);
    }
    buf_byte(&word, '\0');
    return (char *)word.data;
}

/* Takes `-c name=value`, `-cname=value` and `--name=value`. */
static bool add_options(Startup *startup, const char *options, Arena *arena, Error *err) {
    for (char *word; (word = next_word(&options, arena));) {
        bool is_setting = word[0] == '-' && (word[1] == 'c' || word[1] == '-');
        char *name = !is_setting ? NULL : word[2] ? word + 2 : next_word(&options, arena);
        char *equals = name ? strchr(name, '=') : NULL;
        if (!equals) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR,
                       "invalid command-line argument for server process: %s", name ? name : word);
            error_hint(err, "Write each option as -c name=value.");
            return false;
        }
        *equals = '\0';
        for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
        list_push(arena, &startup->settings, {name, equals + 1});
    }
    return true;
}

static bool check_not_replication(const char *value, Error *err) {
    Datum wanted;
    Arena unused = {0};
    if (datum_parse(type_of(TYPE_BOOL), bytes_of_str(value), &(TextStyle){0}, &unused, &wanted,
                    err) &&
        !wanted.i)
        return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "replication connections are not supported");
    error_hint(err, "Use SUBSCRIBE to follow changes.");
    return false;
}

static bool add_pair(Startup *startup, const char *name, const char *value, Arena *arena,
                     Error *err) {
    if (!strcmp(name, "options")) return add_options(startup, value, arena, err);
    if (!strcmp(name, "replication")) return check_not_replication(value, err);
    if (!strcmp(name, "user"))
        startup->user = value;
    else if (!strcmp(name, "database"))
        startup->database = value;
    else if (!strncmp(name, PROTOCOL_OPTION_PREFIX, strlen(PROTOCOL_OPTION_PREFIX)))
        list_push(arena, &startup->protocol_options, name);
    else
        list_push(arena, &startup->settings, {name, value});
    return true;
}

static bool parse_startup(Startup *startup, Reader *body, Arena *arena, Error *err) {
    if (startup->version >> 16 != PROTOCOL_3_0 >> 16)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "unsupported frontend protocol %u.%u: server supports 3.0 to 3.0",
                         startup->version >> 16, startup->version & UINT16_MAX);
    for (const char *name, *value;;) {
        if (!message_string(body, &name, err)) return false;
        if (!*name) break;
        if (!message_string(body, &value, err) || !add_pair(startup, name, value, arena, err))
            return false;
    }
    if (!startup->user || !*startup->user)
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION_SPECIFICATION,
                         "no PostgreSQL user name specified in startup packet");
    if (!startup->database || !*startup->database) startup->database = startup->user;
    return message_finish(body, err);
}

static void negotiate_version(Buf *out, const Startup *startup) {
    const StringList *unknown = &startup->protocol_options;
    if (startup->version == PROTOCOL_3_0 && !unknown->len) return;
    size_t start = message_begin(out, SERVER_NEGOTIATE_VERSION);
    buf_put_be(out, PROTOCOL_3_0, 4);
    buf_put_be(out, unknown->len, 4);
    for (size_t i = 0; i < unknown->len; i++) message_put_string(out, unknown->items[i]);
    message_end(out, start);
}

static void send_notice(void *context, const char *severity, const Error *notice) {
    Client *client = context;
    message_put_report(&client->stream.out, SERVER_NOTICE, (Report){severity, notice});
    stream_flush(&client->stream);
}

static void send_parameter(void *context, const char *name, const char *value) {
    Buf *out = &((Client *)context)->stream.out;
    size_t start = message_begin(out, SERVER_PARAMETER_STATUS);
    message_put_string(out, name);
    message_put_string(out, value);
    message_end(out, start);
}

static void hang_up(void *context) { seat_end(((Client *)context)->seat); }

static void send_key(Buf *out, CancelKey key) {
    size_t start = message_begin(out, SERVER_BACKEND_KEY);
    buf_put_be(out, (uint32_t)key.pid, 4);
    buf_put_be(out, key.secret, 4);
    message_end(out, start);
}

static bool open_session(Client *client, const Startup *startup, Error *err) {
    CancelKey key = seat_key(client->seat);
    SessionConfig config = {.user = startup->user,
                            .database = startup->database,
                            .backend_pid = key.pid,
                            .client = socket_peer(client->stream.fd),
                            .server = socket_self(client->stream.fd),
                            .settings = startup->settings.items,
                            .setting_count = startup->settings.len,
                            .context = client,
                            .notice = send_notice,
                            .parameter = send_parameter,
                            .hang_up = hang_up};
    if (!(client->session = session_open(client->service->engine, &config, err))) return false;
    seat_set_session(client->seat, client->session);
    send_parameter(client, "freshet_version", FRESHET_VERSION);
    send_key(&client->stream.out, key);
    return true;
}

static void cancel_other(Client *client, Reader *body) {
    CancelKey key;
    key.pid = (int32_t)reader_be(body, 4);
    key.secret = (uint32_t)reader_be(body, 4);
    if (!body->failed && !body->left) seat_cancel_other(client->seat, key);
}

bool startup_run(Client *client) {
    Startup startup = {0};
    Reader body;
    Error err;
    client->stream.deadline_ns = clock_monotonic_ns() + STARTUP_TIMEOUT_NS;
    if (!read_packet(&client->stream, client->service->tls, &startup.version, &body, &err))
        return client_fail_fatally(client, &err);
    if (startup.version == CANCEL_REQUEST_CODE) {
        cancel_other(client, &body);
        return false;
    }
    /* The settings point into it, and authentication reads on. */
    body = reader_of(arena_bytes(&client->scratch, reader_take(&body, body.left)));
    if (!parse_startup(&startup, &body, &client->scratch, &err))
        return client_fail_fatally(client, &err);
    negotiate_version(&client->stream.out, &startup);
    if (!authenticate(client, startup.user, &err)) return client_fail_fatally(client, &err);
    client->stream.deadline_ns = 0;
    return (seat_admit(client->seat, &err) && open_session(client, &startup, &err)) ||
           client_fail_fatally(client, &err);
}
