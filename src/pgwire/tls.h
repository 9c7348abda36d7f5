/* pgwire/tls.h: the server's certificate and key. Threads: any may share one. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <openssl/types.h>

typedef struct Tls Tls;

/* Both files are PEM. The first may have intermediate certificates after the server's. */
MUST_USE Tls *tls_open(const char *certificate_path, const char *key_path, Error *err);
void tls_close(Tls *tls); /* Accepts NULL. */

SSL *tls_new_connection(const Tls *tls, int fd); /* NULL if OpenSSL cannot make one. */

/* The certificate's hash for tls-server-end-point (RFC 5929); empty if its signature names none. */
Bytes tls_channel_binding(const Tls *tls);
