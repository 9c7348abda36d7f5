#include "web/request.h"

#include "web/json.h"

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct Gathering {
    Arena *arena;
    HeaderList headers;
} Gathering;

static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *name,
                              const char *value) {
    Gathering *gathering = context;
    list_push(gathering->arena, &gathering->headers, (Header){name, value ? value : ""});
    return MHD_YES;
}

HeaderList request_headers(Request *request) {
    Gathering gathering = {&request->arena};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, gather, &gathering);
    return gathering.headers;
}

void request_add_header(Request *request, const char *name, const char *value) {
    list_push(&request->arena, &request->answer.headers, (Header){name, value});
}

void request_answer(Request *request, unsigned status, const char *content_type) {
    request->answer.status = status;
    request_add_header(request, "Content-Type", content_type);
    request_add_header(request, "Cache-Control", "no-store");
    request_add_header(request, "X-Content-Type-Options", "nosniff");
    request_add_header(request, "X-Frame-Options", "DENY");
}

bool request_refuse(Request *request, unsigned status, const Error *err) {
    request_fail(request, err, NULL);
    request->answer.status = status;
    return false;
}

static unsigned status_of(const Error *err) {
    static const struct {
        const char *prefix;
        unsigned status;
    } statuses[] = {
        {"28", MHD_HTTP_UNAUTHORIZED},
        {"42501", MHD_HTTP_FORBIDDEN},
        {"40", MHD_HTTP_CONFLICT},
        {"53", MHD_HTTP_SERVICE_UNAVAILABLE},
        {"57P", MHD_HTTP_SERVICE_UNAVAILABLE},
        {"58", MHD_HTTP_INTERNAL_SERVER_ERROR},
        {"XX", MHD_HTTP_INTERNAL_SERVER_ERROR},
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (bytes_has_prefix(bytes_of_str(err->sqlstate), bytes_of_str(statuses[i].prefix)))
            return statuses[i].status;
    return MHD_HTTP_BAD_REQUEST;
}

bool request_fail(Request *request, const Error *err, const char *sql) {
    Answer *answer = &request->answer;
    *answer = (Answer){.body = answer->body};
    answer->body.len = 0;
    buf_str(&answer->body, "{\"error\":");
    json_write_error(err, sql, &answer->body);
    buf_str(&answer->body, "}\n");
    request_answer(request, status_of(err), JSON_CONTENT_TYPE);
    return false;
}
