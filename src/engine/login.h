/* engine/login.h: what a protocol needs to authenticate a user before session_open. */
#pragma once

#include "base/scram.h"
#include "engine/engine.h"

typedef struct Login {
    bool needs_password;    /* The superuser has one, or this role has. */
    ScramVerifier verifier; /* A decoy if there is no such role, or it has no password. */
    ObjectId role;          /* NO_OBJECT with a decoy. */
} Login;

Login login_find(Engine *engine, const char *user);

/* Fills `err` for a wrong password, and logs it with the peer of `socket`. Returns false. */
bool login_refuse(const char *user, int socket, Error *err);

/* For SessionConfig.backend_pid, whatever the protocol. */
int32_t login_new_pid(void);

/* Sets the built-in superuser's password, durably. */
MUST_USE bool login_set_password(Engine *engine, const char *password, Error *err);
