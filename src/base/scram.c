#include "base/scram.h"

#include "base/base64.h"
#include "base/log.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <stringprep.h>

enum { ITERATIONS = 4096, SALT_BYTES = 16, NONCE_BYTES = 18 };

static void check_openssl(bool succeeded) {
    if (!succeeded) log_fatal("OpenSSL could not compute a hash or a random number");
}

static Bytes key_bytes(const ScramKey *key) { return bytes_of(key->bytes, sizeof key->bytes); }

static ScramKey hmac(Bytes key, Bytes message) {
    ScramKey out;
    check_openssl(
        HMAC(EVP_sha256(), key.ptr, (int)key.len, message.ptr, message.len, out.bytes, NULL));
    return out;
}

static ScramKey hash(const ScramKey *key) {
    ScramKey out;
    check_openssl(SHA256(key->bytes, sizeof key->bytes, out.bytes));
    return out;
}

static bool keys_equal(const ScramKey *a, const ScramKey *b) {
    return !CRYPTO_memcmp(a, b, sizeof *a);
}

/* As in PostgreSQL's clients, a password that SASLprep refuses or empties is used as it is. */
static void derive_keys(ScramVerifier *verifier, const char *password) {
    char *prepared = NULL;
    if (stringprep_profile(password, &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED) ==
            STRINGPREP_OK &&
        *prepared)
        password = prepared;
    ScramKey salted;
    check_openssl(PKCS5_PBKDF2_HMAC(password, (int)strlen(password), verifier->salt,
                                    (int)verifier->salt_len, verifier->iterations, EVP_sha256(),
                                    sizeof salted.bytes, salted.bytes));
    free(mem_adopt(prepared));
    ScramKey client_key = hmac(key_bytes(&salted), bytes_of_str("Client Key"));
    verifier->stored_key = hash(&client_key);
    verifier->server_key = hmac(key_bytes(&salted), bytes_of_str("Server Key"));
}

ScramVerifier scram_verifier(const char *password) {
    ScramVerifier verifier = {.iterations = ITERATIONS, .salt_len = SALT_BYTES};
    check_openssl(RAND_bytes(verifier.salt, SALT_BYTES) == 1);
    derive_keys(&verifier, password);
    return verifier;
}

bool scram_has_password(const ScramVerifier *verifier, const char *password) {
    ScramVerifier derived = *verifier;
    derive_keys(&derived, password);
    return keys_equal(&derived.stored_key, &verifier->stored_key);
}

/* Nothing is known that hashes to the stored key of zeros. */
ScramVerifier scram_decoy(const char *seed, const char *name) {
    ScramVerifier verifier = {.iterations = ITERATIONS, .salt_len = SALT_BYTES};
    ScramKey salt = hmac(bytes_of_str(seed), bytes_of_str(name));
    memcpy(verifier.salt, salt.bytes, SALT_BYTES);
    return verifier;
}

/* The number of bytes, or 0 if the text is malformed or they would be too many. */
static size_t read_base64(Bytes text, uint8_t *out, size_t room) {
    uint8_t decoded[SCRAM_SALT_MAX + 2];
    if (!base64_is_valid(text) || text.len / 4 * 3 > sizeof decoded) return 0;
    size_t len = base64_read(text, decoded);
    if (len > room) return 0;
    memcpy(out, decoded, len);
    return len;
}

bool scram_read_key(Bytes base64, ScramKey *out) {
    return read_base64(base64, out->bytes, sizeof out->bytes) == sizeof out->bytes;
}

const char *scram_nonce(Arena *arena) {
    uint8_t random[NONCE_BYTES];
    check_openssl(RAND_bytes(random, sizeof random) == 1);
    return base64_print(bytes_of(random, sizeof random), arena);
}

const char *scram_print(const ScramVerifier *verifier, Arena *arena) {
    return arena_printf(arena, SCRAM_MECHANISM "$%d:%s$%s:%s", verifier->iterations,
                        base64_print(bytes_of(verifier->salt, verifier->salt_len), arena),
                        base64_print(key_bytes(&verifier->stored_key), arena),
                        base64_print(key_bytes(&verifier->server_key), arena));
}

bool scram_parse(const char *text, ScramVerifier *out) {
    if (!bytes_has_prefix(bytes_of_str(text), bytes_of_str(SCRAM_MECHANISM "$"))) return false;
    char *end;
    long iterations = strtol(text + strlen(SCRAM_MECHANISM "$"), &end, 10);
    const char *dollar = strchr(end, '$'), *colon = dollar ? strchr(dollar, ':') : NULL;
    if (*end != ':' || !colon || iterations < 1 || iterations > INT32_MAX) return false;
    out->iterations = (int)iterations;
    out->salt_len =
        read_base64(bytes_of(end + 1, (size_t)(dollar - end - 1)), out->salt, sizeof out->salt);
    return out->salt_len &&
           scram_read_key(bytes_of(dollar + 1, (size_t)(colon - dollar - 1)), &out->stored_key) &&
           scram_read_key(bytes_of_str(colon + 1), &out->server_key);
}

bool scram_check_proof(const ScramVerifier *verifier, Bytes exchange, const ScramKey *proof) {
    ScramKey client_key = hmac(key_bytes(&verifier->stored_key), exchange);
    for (size_t i = 0; i < SCRAM_KEY_BYTES; i++) client_key.bytes[i] ^= proof->bytes[i];
    ScramKey stored_key = hash(&client_key);
    return keys_equal(&stored_key, &verifier->stored_key);
}

ScramKey scram_server_signature(const ScramVerifier *verifier, Bytes exchange) {
    return hmac(key_bytes(&verifier->server_key), exchange);
}
