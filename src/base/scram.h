/* base/scram.h: SCRAM-SHA-256's keys and proofs (RFC 5802 and RFC 7677). */
#pragma once

#include "base/buf.h"

#define SCRAM_MECHANISM "SCRAM-SHA-256"

enum { SCRAM_KEY_BYTES = 32, SCRAM_SALT_MAX = 64 };

typedef struct ScramKey {
    uint8_t bytes[SCRAM_KEY_BYTES];
} ScramKey;

/* Enough to check a password, but not to log in with. */
typedef struct ScramVerifier {
    int iterations;
    uint8_t salt[SCRAM_SALT_MAX];
    size_t salt_len;
    ScramKey stored_key, server_key;
} ScramVerifier;

ScramVerifier scram_verifier(const char *password); /* With a new random salt. */
bool scram_has_password(const ScramVerifier *verifier, const char *password);

/* One that no password matches. It looks real, and is the same for the same `seed` and `name`. */
ScramVerifier scram_decoy(const char *seed, const char *name);

/* The text is PostgreSQL's: SCRAM-SHA-256$iterations:salt$stored key:server key. */
const char *scram_print(const ScramVerifier *verifier, Arena *arena);
MUST_USE bool scram_parse(const char *text, ScramVerifier *out);

/* `exchange` is the RFC's AuthMessage. */
bool scram_check_proof(const ScramVerifier *verifier, Bytes exchange, const ScramKey *proof);
ScramKey scram_server_signature(const ScramVerifier *verifier, Bytes exchange);

const char *scram_nonce(Arena *arena);
MUST_USE bool scram_read_key(Bytes base64, ScramKey *out);
