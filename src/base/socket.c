#include "base/socket.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_port(const char *text) {
    size_t len = strlen(text);
    return len && strspn(text, "0123456789") == len && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static bool resolve(const char *address, struct addrinfo **found, Error *err) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !is_port(colon + 1)) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid address \"%s\"", address);
        error_hint(err, "Write HOST:PORT, as in 127.0.0.1:6875.");
        return false;
    }
    char host[NI_MAXHOST];
    int bracket = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(host, colon + 1, &hints, found);
    return !code || error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "could not resolve \"%s\": %s",
                              host, gai_strerror(code));
}

/* Clients that resolve a name to both families try both, but many are given 127.0.0.1. */
static const struct addrinfo *prefer_ipv4(const struct addrinfo *found) {
    for (const struct addrinfo *info = found; info; info = info->ai_next)
        if (info->ai_family == AF_INET) return info;
    return found;
}

static bool is_loopback(const struct addrinfo *info) {
    const struct sockaddr_in *v4 = (const void *)info->ai_addr;
    const struct sockaddr_in6 *v6 = (const void *)info->ai_addr;
    return info->ai_family == AF_INET ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                      : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
}

static void name_socket(ListenSocket *out, int family) {
    SocketPeer bound = socket_self(out->fd);
    snprintf(out->address, sizeof out->address, family == AF_INET6 ? "[%s]:%d" : "%s:%d",
             bound.host, bound.port);
}

static bool bind_socket(const struct addrinfo *info, const char *address, ListenSocket *out,
                        Error *err) {
    int on = 1;
    out->is_loopback = is_loopback(info);
    out->fd = socket(info->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (out->fd >= 0 && !setsockopt(out->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
        !bind(out->fd, info->ai_addr, info->ai_addrlen) &&
        (!out->is_loopback || !listen(out->fd, SOMAXCONN))) {
        name_socket(out, info->ai_family);
        return true;
    }
    bool taken = errno == EADDRINUSE;
    error_errno(err, "could not listen on %s", address);
    if (taken) error_hint(err, "Stop the program that has the port, or choose another address.");
    if (out->fd >= 0) close(out->fd);
    return false;
}

bool socket_listen(const char *address, ListenSocket *out, Error *err) {
    struct addrinfo *found = NULL;
    if (!resolve(address, &found, err)) return false;
    bool ok = bind_socket(prefer_ipv4(found), address, out, err);
    freeaddrinfo(found);
    return ok;
}

bool socket_expose(const ListenSocket *socket, bool has_password, Error *err) {
    if (socket->is_loopback) return true;
    if (has_password)
        return !listen(socket->fd, SOMAXCONN) ||
               error_errno(err, "could not listen on %s", socket->address);
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "refusing to listen on %s without a password",
              socket->address);
    error_hint(err, "Set one with --password-file, or use a loopback address such as 127.0.0.1.");
    return false;
}

static SocketPeer socket_end(int fd, bool is_ours) {
    struct sockaddr_storage address;
    socklen_t len = sizeof address;
    SocketPeer peer = {0};
    char port[NI_MAXSERV] = "";
    if (!(is_ours ? getsockname : getpeername)(fd, (struct sockaddr *)&address, &len))
        getnameinfo((struct sockaddr *)&address, len, peer.host, sizeof peer.host, port,
                    sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    peer.port = (int)strtol(port, NULL, 10);
    return peer;
}

SocketPeer socket_peer(int fd) { return socket_end(fd, false); }
SocketPeer socket_self(int fd) { return socket_end(fd, true); }
