/* pgwire/authenticate.c: SCRAM-SHA-256, with channel binding under TLS. An unknown role goes
 * through the same exchange as a wrong password, and gets the same error. */
#include "base/base64.h"
#include "engine/login.h"
#include "pgwire/client.h"

#define MECHANISM_WITH_BINDING SCRAM_MECHANISM "-PLUS"
#define HEADER_WITH_BINDING "p=tls-server-end-point,,"

enum { AUTHENTICATION_OK = 0, SASL_BEGIN = 10, SASL_CONTINUE = 11, SASL_FINAL = 12 };

typedef struct Exchange {
    Stream *stream;
    Arena *arena;
    ScramVerifier verifier;
    Bytes binding; /* Empty if none is offered. */
    Buf channel;   /* What the client must repeat: its header, and the binding if it chose that. */
    const char *nonce;
    Buf transcript; /* The RFC's AuthMessage. */
} Exchange;

static void put_request(Stream *stream, uint32_t code, Bytes data) {
    size_t start = message_begin(&stream->out, SERVER_AUTHENTICATION);
    buf_put_be(&stream->out, code, 4);
    buf_add(&stream->out, data);
    message_end(&stream->out, start);
}

static bool malformed(const char *detail, Error *err) {
    error_fill(err, SQLSTATE_PROTOCOL_VIOLATION, "malformed SCRAM message");
    error_detail(err, "%s", detail);
    return false;
}

static bool ask(Exchange *exchange, uint32_t code, Bytes data, Reader *answer, Error *err) {
    put_request(exchange->stream, code, data);
    stream_flush(exchange->stream);
    return message_read_sasl(exchange->stream, answer, err);
}

static bool take_text(Exchange *exchange, Reader *body, const char **out, Error *err) {
    Bytes rest = reader_take(body, body->left);
    *out = arena_str(exchange->arena, rest);
    return strlen(*out) == rest.len || malformed("It has a zero byte.", err);
}

/* Moves past `prefix` if the text starts with it. */
static bool skip(const char **at, const char *prefix) {
    if (strncmp(*at, prefix, strlen(prefix)) != 0) return false;
    *at += strlen(prefix);
    return true;
}

static Bytes take_value(const char **at) {
    Bytes value = bytes_of(*at, strcspn(*at, ","));
    *at += value.len;
    return value;
}

static bool choose_mechanism(Exchange *exchange, bool *binds, const char **first, Error *err) {
    Buf offered = {.arena = exchange->arena};
    if (exchange->binding.len) message_put_string(&offered, MECHANISM_WITH_BINDING);
    message_put_string(&offered, SCRAM_MECHANISM);
    buf_byte(&offered, '\0');
    Reader body;
    const char *chosen;
    if (!ask(exchange, SASL_BEGIN, buf_bytes(&offered), &body, err) ||
        !message_string(&body, &chosen, err))
        return false;
    *binds = exchange->binding.len && !strcmp(chosen, MECHANISM_WITH_BINDING);
    if (!*binds && strcmp(chosen, SCRAM_MECHANISM) != 0)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "client selected an invalid SASL authentication mechanism");
    uint64_t len = reader_be(&body, 4);
    if (body.failed || len != body.left) return malformed("Its length is wrong.", err);
    return take_text(exchange, &body, first, err);
}

/* `y` says that the client could bind but saw no offer, so someone in between has removed it. */
static bool read_header(Exchange *exchange, bool binds, const char **at, Error *err) {
    const char *start = *at;
    if (**at == 'y' && exchange->binding.len)
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION_SPECIFICATION,
                         "SCRAM channel binding negotiation error");
    if (binds ? !skip(at, HEADER_WITH_BINDING) : !skip(at, "n,,") && !skip(at, "y,,"))
        return malformed("Its header does not fit the chosen mechanism.", err);
    buf_append(&exchange->channel, start, (size_t)(*at - start));
    if (binds) buf_add(&exchange->channel, exchange->binding);
    return true;
}

/* The user's name is the start-up packet's, so the one here is passed over. */
static bool read_first(Exchange *exchange, Error *err) {
    bool binds;
    const char *at;
    if (!choose_mechanism(exchange, &binds, &at, err) || !read_header(exchange, binds, &at, err))
        return false;
    buf_str(&exchange->transcript, at);
    if (!skip(&at, "n=")) return malformed("Expected attribute \"n\".", err);
    take_value(&at);
    if (!skip(&at, ",r=")) return malformed("Expected attribute \"r\".", err);
    Bytes nonce = take_value(&at);
    exchange->nonce =
        arena_printf(exchange->arena, "%.*s%s", BYTES_ARG(nonce), scram_nonce(exchange->arena));
    return true;
}

static bool read_proof(Exchange *exchange, ScramKey *proof, Error *err) {
    Arena *arena = exchange->arena;
    const ScramVerifier *verifier = &exchange->verifier;
    const char *challenge = arena_printf(
        arena, "r=%s,s=%s,i=%d", exchange->nonce,
        base64_print(bytes_of(verifier->salt, verifier->salt_len), arena), verifier->iterations);
    Reader body;
    const char *text;
    if (!ask(exchange, SASL_CONTINUE, bytes_of_str(challenge), &body, err) ||
        !take_text(exchange, &body, &text, err))
        return false;
    const char *at = text, *last = strrchr(text, ',');
    if (!skip(&at, "c=") ||
        !bytes_equal(take_value(&at),
                     bytes_of_str(base64_print(buf_bytes(&exchange->channel), arena))))
        return error_set(err, SQLSTATE_INVALID_AUTHORIZATION_SPECIFICATION,
                         "SCRAM channel binding check failed");
    if (!skip(&at, ",r=") || !bytes_equal(take_value(&at), bytes_of_str(exchange->nonce)))
        return malformed("Nonce does not match.", err);
    buf_printf(&exchange->transcript, ",%s,%.*s", challenge, (int)(last - text), text);
    return (skip(&last, ",p=") && scram_read_key(bytes_of_str(last), proof)) ||
           malformed("Expected a proof.", err);
}

static bool check_password(Client *client, const char *user, const Login *login, Error *err) {
    Arena *arena = &client->scratch;
    Exchange exchange = {&client->stream, arena, login->verifier, .channel.arena = arena,
                         .transcript.arena = arena};
    if (client->stream.ssl) exchange.binding = tls_channel_binding(client->service->tls);
    ScramKey proof;
    if (!read_first(&exchange, err) || !read_proof(&exchange, &proof, err)) return false;
    Bytes transcript = buf_bytes(&exchange.transcript);
    /* The role may have been replaced while the client took its time. */
    if (!scram_check_proof(&login->verifier, transcript, &proof) ||
        login_find(client->service->engine, user).role != login->role)
        return login_refuse(user, client->stream.fd, err);
    ScramKey signature = scram_server_signature(&login->verifier, transcript);
    const char *encoded = base64_print(bytes_of(signature.bytes, sizeof signature.bytes), arena);
    put_request(&client->stream, SASL_FINAL, bytes_of_str(arena_printf(arena, "v=%s", encoded)));
    return true;
}

bool authenticate(Client *client, const char *user, Error *err) {
    Login login = login_find(client->service->engine, user);
    bool trusted = client->service->is_private ||
                   (client->service->socket->is_loopback && !login.needs_password);
    if (!trusted && !check_password(client, user, &login, err)) return false;
    put_request(&client->stream, AUTHENTICATION_OK, (Bytes){0});
    return true;
}
