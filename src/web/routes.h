/* web/routes.h: what the server answers. Each route is a file, and a line here and in routes.c. */
#pragma once

#include "web/request.h"

/* What the server does before it calls a route. It always checks Host and Origin. */
typedef enum RouteNeeds {
    NEEDS_SESSION, /* It logs the client in. */
    NEEDS_ENGINE,  /* It answers 503 during recovery. Who may call is for the route to decide. */
    NEEDS_NOTHING,
} RouteNeeds;

struct Route {
    const char *method;
    const char *path; /* One that ends in `*` takes anything there, as `Request.rest`. */
    void (*answer)(Request *request); /* Called with the whole body. It may block. */
    RouteNeeds needs;
};

extern const Route health_route, ready_route, metrics_route, sql_route, subscribe_route,
    webhook_route;
extern const Route console_route, console_file_route;

/* Sets the request's `route` and `rest`, or refuses it. */
MUST_USE bool route_find(Request *request, const char *method, const char *path);
void route_run(Request *request);
