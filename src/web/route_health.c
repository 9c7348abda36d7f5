/* web/route_health.c: probes. They differ only in what they need. */
#include "web/routes.h"

static void answer_ok(Request *request) {
    buf_str(&request->answer.body, "ok\n");
    request_answer(request, MHD_HTTP_OK, "text/plain");
}

const Route health_route = {"GET", "/healthz", answer_ok, NEEDS_NOTHING};
const Route ready_route = {"GET", "/readyz", answer_ok, NEEDS_ENGINE};
