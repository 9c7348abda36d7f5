#include "web/routes.h"

#include "values/utf8.h"

static const Route *const routes[] = {&health_route,  &ready_route,       &metrics_route,
                                      &sql_route,     &subscribe_route,   &webhook_route,
                                      &console_route, &console_file_route};

/* What follows the route's own part of `path`; NULL if it is not the route's. */
static const char *match(const Route *route, const char *path) {
    size_t len = strcspn(route->path, "*");
    if (strncmp(path, route->path, len) != 0) return NULL;
    return route->path[len] || !path[len] ? path + len : NULL;
}

bool route_find(Request *request, const char *method, const char *path) {
    const char *allowed = NULL;
    Error err;
    if (!utf8_validate(bytes_of_str(path), &err)) return request_fail(request, &err, NULL);
    if (!strcmp(method, "HEAD")) method = "GET";
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        const char *rest = match(routes[i], path);
        if (!rest) continue;
        allowed = routes[i]->method;
        if (strcmp(method, allowed) != 0) continue;
        request->route = routes[i];
        request->rest = arena_strdup(&request->arena, rest);
        return true;
    }
    if (!allowed) {
        error_fill(&err, SQLSTATE_UNDEFINED_OBJECT, "there is nothing at %s", path);
        return request_refuse(request, MHD_HTTP_NOT_FOUND, &err);
    }
    error_fill(&err, SQLSTATE_PROTOCOL_VIOLATION, "%s takes %s", path, allowed);
    request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, &err);
    request_add_header(request, "Allow", allowed);
    return false;
}

static bool check_ready(Request *request) {
    Error err;
    if (!request->engine)
        error_fill(&err, SQLSTATE_CANNOT_CONNECT_NOW, "the database system is starting up");
    return (request->engine && cancel_check(visit_cancel(request->visit), &err)) ||
           request_fail(request, &err, NULL);
}

void route_run(Request *request) {
    RouteNeeds needs = request->route->needs;
    if (needs != NEEDS_NOTHING && !check_ready(request)) return;
    if (needs == NEEDS_SESSION && !request_log_in(request)) return;
    request->route->answer(request);
}
