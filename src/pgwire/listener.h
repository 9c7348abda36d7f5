/* pgwire/listener.h: accepts PostgreSQL clients and gives each a thread. */
#pragma once

#include "base/socket.h"
#include "engine/engine.h"

typedef struct Listener Listener;

/* The socket and the engine stay the caller's, and must outlive the listener. */
MUST_USE Listener *listener_start(const ListenSocket *socket, Engine *engine, Error *err);

/* Stops accepting, ends every connection and waits for their threads. Accepts NULL. */
void listener_stop(Listener *listener);
