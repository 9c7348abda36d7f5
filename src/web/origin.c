/* web/origin.c: keeps other sites' pages out. A browser would carry their requests to loopback, and
 * add a password that it remembers. Host shows a name that was rebound to our address, and Origin
 * or Sec-Fetch-Site a request across sites. */
#include "web/request.h"

#include <arpa/inet.h>
#include <strings.h>

/* `authority` without its port. */
static const char *host_name(const char *authority, Arena *arena) {
    const char *colon = strrchr(authority, ':');
    if (!colon || colon[1 + strspn(colon + 1, "0123456789")]) return authority;
    return arena_str(arena, bytes_of(authority, (size_t)(colon - authority)));
}

static bool is_loopback(const char *name) {
    struct in_addr address;
    return !strcasecmp(name, "localhost") || !strcmp(name, "[::1]") ||
           (inet_pton(AF_INET, name, &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool is_address(const char *name) {
    struct in_addr address;
    return name[0] == '[' || inet_pton(AF_INET, name, &address) == 1;
}

static bool is_listed(Request *request, const char *wanted, bool with_port) {
    const char *hosts = request->config->hosts;
    char *rest = hosts ? arena_strdup(&request->arena, hosts) : NULL;
    for (const char *entry; (entry = strsep(&rest, ", "));)
        if (*entry && !strcasecmp(wanted, with_port ? entry : host_name(entry, &request->arena)))
            return true;
    return false;
}

/* An address cannot be rebound, and a server on a network cannot know all of its own. */
static bool is_our_host(Request *request, const char *name) {
    return is_loopback(name) || is_listed(request, name, false) ||
           (!request->config->socket->is_loopback && is_address(name));
}

static bool is_our_origin(Request *request, const char *origin, const char *host) {
    bool has_scheme =
        !strncmp(origin, "https://", strlen("https://")) ||
        (!strncmp(origin, "http://", strlen("http://")) && !request->config->tls_cert);
    if (!has_scheme) return false;
    const char *authority = strchr(origin, '/') + 2;
    return (host && !strcasecmp(authority, host)) || is_listed(request, authority, true);
}

/* An image or a script is fetched without an Origin. A link may be followed from anywhere. */
static bool is_embedded_elsewhere(const Request *request) {
    const char *site = request_header(request, "Sec-Fetch-Site");
    const char *destination = request_header(request, "Sec-Fetch-Dest");
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
           !(destination && !strcmp(destination, "document"));
}

static bool is_forwarded(const Request *request) {
    static const char *const marks[] = {"Forwarded",         "X-Forwarded-For", "X-Forwarded-Host",
                                        "X-Forwarded-Proto", "X-Real-IP",       "Via"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (request_header(request, marks[i])) return true;
    return false;
}

bool request_check_origin(Request *request) {
    const char *host = request_header(request, "Host"), *origin = request_header(request, "Origin");
    const char *name = host ? host_name(host, &request->arena) : NULL;
    Error err;
    if (name && !is_our_host(request, name)) {
        error_fill(&err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "host \"%s\" is not allowed", name);
        error_hint(&err, "If it is this server's name, add it to --http-hosts.");
        return request_fail(request, &err, NULL);
    }
    if (origin ? !is_our_origin(request, origin, host) : is_embedded_elsewhere(request)) {
        error_fill(&err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                   "requests from other sites' pages are not allowed");
        return request_fail(request, &err, NULL);
    }
    request->is_local =
        request->config->socket->is_loopback && name && is_loopback(name) && !is_forwarded(request);
    return true;
}
