#include "pgwire/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

struct Tls {
    SSL_CTX *context;
    uint8_t binding[EVP_MAX_MD_SIZE];
    unsigned binding_len;
};

static bool load_failed(const char *what, const char *path, Error *err) {
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "could not load the TLS %s \"%s\": %s",
                     what, path, reason ? reason : "unknown reason");
}

/* Otherwise OpenSSL would wait for one at the terminal. */
static int no_passphrase(char *buffer, int size, int writing, void *context) { return -1; }

static bool load(SSL_CTX *context, const char *certificate_path, const char *key_path, Error *err) {
    if (!context) return load_failed("library for", certificate_path, err);
    SSL_CTX_set_default_passwd_cb(context, no_passphrase);
    if (SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1)
        return load_failed("certificate", certificate_path, err);
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_check_private_key(context) == 1)
        return true;
    load_failed("key", key_path, err);
    error_hint(err, "It must be the certificate's key, in PEM and with no passphrase.");
    return false;
}

static void hash_certificate(Tls *tls) {
    X509 *certificate = SSL_CTX_get0_certificate(tls->context);
    int digest = NID_undef;
    X509_get_signature_info(certificate, &digest, NULL, NULL, NULL);
    if (digest == NID_md5 || digest == NID_sha1) digest = NID_sha256;
    const EVP_MD *method = EVP_get_digestbynid(digest);
    if (!method || !X509_digest(certificate, method, tls->binding, &tls->binding_len))
        tls->binding_len = 0;
}

Tls *tls_open(const char *certificate_path, const char *key_path, Error *err) {
    Tls *tls = mem_zalloc(sizeof *tls);
    SSL_CTX *context = tls->context = SSL_CTX_new(TLS_server_method());
    if (!load(context, certificate_path, key_path, err)) {
        tls_close(tls);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* Messages carry their lengths, so a cut stream is noticed without TLS's closing alert. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                     SSL_OP_CIPHER_SERVER_PREFERENCE |
                                     SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, true);
    hash_certificate(tls);
    return tls;
}

void tls_close(Tls *tls) {
    if (tls) SSL_CTX_free(tls->context);
    free(tls);
}

SSL *tls_new_connection(const Tls *tls, int fd) {
    SSL *ssl = SSL_new(tls->context);
    if (ssl && SSL_set_fd(ssl, fd)) return ssl;
    SSL_free(ssl);
    return NULL;
}

Bytes tls_channel_binding(const Tls *tls) { return bytes_of(tls->binding, tls->binding_len); }
