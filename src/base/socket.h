/* base/socket.h: listening on a TCP address. */
#pragma once

#include "base/error.h"

typedef struct ListenSocket {
    int fd;           /* Non-blocking. */
    char address[64]; /* As bound, for a URL: "127.0.0.1:6875", "[::1]:6875". */
    bool is_loopback;
} ListenSocket;

/* `address` is HOST:PORT, with an IPv6 host in brackets. Port 0 takes any free one. Any address but
 * loopback is only reserved, until socket_expose. */
MUST_USE bool socket_listen(const char *address, ListenSocket *out, Error *err);

typedef struct SocketPeer {
    char host[48]; /* Empty if it has gone. */
    int port;
} SocketPeer;

SocketPeer socket_peer(int fd);
SocketPeer socket_self(int fd); /* Our end of the connection. */

/* Lets other machines connect. Without `has_password` it fails, unless the address is loopback. */
MUST_USE bool socket_expose(const ListenSocket *socket, bool has_password, Error *err);
