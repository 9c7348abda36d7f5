/* Unlike Protobuf's usual JSON, OTLP has ids in hexadecimal and enums as numbers. */
#include "engine/latency/otlp.h"

#include "base/version.h"
#include "values/json_scan.h"

#include <inttypes.h>

enum { SPAN_KIND_INTERNAL = 1, SPAN_KIND_CONSUMER = 5 };

static void put_id(const char *field, const uint8_t *id, size_t len, Buf *out) {
    buf_printf(out, "\"%s\":\"", field);
    for (size_t i = 0; i < len; i++) buf_printf(out, "%02x", id[i]);
    buf_str(out, "\",");
}

static void put_text(const char *key, const char *value, Buf *out) {
    buf_printf(out, "{\"key\":\"%s\",\"value\":{\"stringValue\":", key);
    json_quote(bytes_of_str(value), out);
    buf_str(out, "}}");
}

static void put_next_number(const char *key, const char *type, int64_t value, Buf *out) {
    buf_printf(out, ",{\"key\":\"%s\",\"value\":{\"%s\":\"%" PRId64 "\"}}", key, type, value);
}

static void put_attributes(const Span *span, Buf *out) {
    put_text("freshet.object", span->object, out);
    if (span->stage != STAGE_TOTAL) return;
    put_next_number("freshet.timestamp", "intValue", span->tick, out);
    if (span->partition < 0) return;
    put_next_number("messaging.destination.partition.id", "stringValue", span->partition, out);
    put_next_number("messaging.kafka.offset", "intValue", span->offset, out);
}

static void put_span(const Span *span, Buf *out) {
    static const uint8_t no_parent[sizeof span->parent];
    buf_byte(out, '{');
    put_id("traceId", span->context.trace, sizeof span->context.trace, out);
    put_id("spanId", span->context.span, sizeof span->context.span, out);
    if (memcmp(span->parent, no_parent, sizeof no_parent) != 0)
        put_id("parentSpanId", span->parent, sizeof span->parent, out);
    buf_printf(out,
               "\"name\":\"%s\",\"kind\":%d,\"startTimeUnixNano\":\"%" PRId64
               "\",\"endTimeUnixNano\":\"%" PRId64 "\",\"attributes\":[",
               stage_names[span->stage],
               span->stage == STAGE_TOTAL ? SPAN_KIND_CONSUMER : SPAN_KIND_INTERNAL,
               MAX(span->start_us, 0) * 1000, MAX(span->end_us, 0) * 1000);
    put_attributes(span, out);
    buf_str(out, "]}");
}

void otlp_encode(const Span *spans, size_t count, Buf *out) {
    buf_str(out, "{\"resourceSpans\":[{\"resource\":{\"attributes\":[");
    put_text("service.name", "freshet", out);
    buf_byte(out, ',');
    put_text("service.version", FRESHET_VERSION, out);
    buf_str(out, "]},\"scopeSpans\":[{\"scope\":{\"name\":\"freshet\"},\"spans\":[");
    for (size_t i = 0; i < count; i++) {
        if (i) buf_byte(out, ',');
        put_span(&spans[i], out);
    }
    buf_str(out, "]}]}]}");
}
