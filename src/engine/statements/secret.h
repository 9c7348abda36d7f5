/* engine/statements/secret.h: what a client can learn of a secret. */
#pragma once

/* The SQLSTATE (no_data) of the notice that ALTER SECRET gives if the secret had that value. */
#define SECRET_UNCHANGED "02000"
