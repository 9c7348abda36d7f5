/* web/authenticate.c: HTTP Basic, against the verifiers that SCRAM uses. An unknown role takes as
 * long as a wrong password, and gets the same error. */
#include "engine/login.h"
#include "values/utf8.h"
#include "web/request.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

typedef struct Credentials {
    const char *user, *password; /* No password if the request has none. */
} Credentials;

static Credentials read_credentials(Request *request) {
    Credentials credentials = {SUPERUSER_NAME};
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(request->connection, &password);
    if (user && password) {
        credentials.user =
            utf8_is_valid(bytes_of_str(user)) ? arena_strdup(&request->arena, user) : "";
        credentials.password = arena_strdup(&request->arena, password);
    }
    MHD_free(user);
    MHD_free(password);
    return credentials;
}

/* The proof covers the verifier, so it lapses when the password is changed. */
static bool is_password(Visit *visit, const ScramVerifier *verifier, const char *password) {
    Proof proof, *last = visit_proof(visit);
    if (!HMAC(EVP_sha256(), verifier->stored_key.bytes, SCRAM_KEY_BYTES, (const uint8_t *)password,
              strlen(password), proof.digest, NULL))
        return false;
    if (CRYPTO_memcmp(&proof, last, sizeof proof) && !scram_has_password(verifier, password))
        return false;
    *last = proof;
    return true;
}

static bool authenticate(Request *request, Credentials given, Error *err) {
    Login login = login_find(request->engine, given.user);
    if (request->is_local && !login.needs_password) return true;
    if (!given.password) {
        error_fill(err, SQLSTATE_INVALID_AUTHORIZATION_SPECIFICATION, "a password is required");
        error_hint(err, "Send a role's name and password with HTTP Basic authentication.");
        return false;
    }
    if (is_password(request->visit, &login.verifier, given.password) &&
        login_find(request->engine, given.user).role == login.role)
        return true;
    return login_refuse(given.user, visit_socket(request->visit), err);
}

bool request_log_in(Request *request) {
    static const StartupSetting application = {"application_name", "http"};
    Credentials given = read_credentials(request);
    int fd = visit_socket(request->visit);
    SessionConfig config = {.user = given.user,
                            .backend_pid = login_new_pid(),
                            .client = socket_peer(fd),
                            .server = socket_self(fd),
                            .settings = &application,
                            .setting_count = 1};
    Error err;
    if (authenticate(request, given, &err) &&
        (request->session = session_open(request->engine, &config, &err))) {
        visit_set_session(request->visit, request->session);
        return true;
    }
    request_fail(request, &err, NULL);
    request_add_header(request, "WWW-Authenticate", "Basic realm=\"Freshet\", charset=\"UTF-8\"");
    return false;
}
