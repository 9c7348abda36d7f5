/* pgwire/listener.h: accepts PostgreSQL clients and gives each a thread. */
#pragma once

#include "base/socket.h"
#include "engine/engine.h"
#include "pgwire/tls.h"

typedef struct Listener Listener;

/* These stay the caller's, and must outlive the listener. */
typedef struct Service {
    const ListenSocket *socket;
    Engine *engine;
    const Tls *tls;  /* NULL to offer none. */
    bool is_private; /* Only the server's own user can reach the socket, so it asks no password. */
} Service;

MUST_USE Listener *listener_start(Service service, Error *err);

/* Stops accepting, ends every connection and waits for their threads. Accepts NULL. */
void listener_stop(Listener *listener);
