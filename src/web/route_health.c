/* web/route_health.c: probes. */
#include "web/routes.h"

static void answer_ok(Request *request) {
    buf_str(&request->answer.body, "ok\n");
    request_answer(request, MHD_HTTP_OK, "text/plain");
}

static void answer_ready(Request *request) {
    Error err;
    if (engine_check_writable(request->engine, &err))
        answer_ok(request);
    else
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, &err);
}

const Route health_route = {"GET", "/healthz", answer_ok, NEEDS_NOTHING};
const Route ready_route = {"GET", "/readyz", answer_ready, NEEDS_ENGINE};
