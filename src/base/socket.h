/* base/socket.h: listening on a TCP address. */
#pragma once

#include "base/error.h"

typedef struct ListenSocket {
    int fd;           /* Non-blocking. */
    char address[64]; /* As bound, for a URL: "127.0.0.1:6875", "[::1]:6875". */
} ListenSocket;

/* `address` is HOST:PORT, with an IPv6 host in brackets. Port 0 takes any free one. Only loopback
 * is accepted, since nothing asks clients for a password. */
MUST_USE bool socket_listen(const char *address, ListenSocket *out, Error *err);
