/* engine/latency/otlp.h: spans in the JSON form of the OpenTelemetry protocol. */
#pragma once

#include "base/buf.h"
#include "engine/latency/latency.h"

enum { SPAN_OBJECT_SIZE = 64 };

typedef struct Span {
    SpanContext context;
    uint8_t parent[8]; /* Zeroes for none. */
    Stage stage;
    int64_t start_us, end_us; /* Since 1970. */
    char object[SPAN_OBJECT_SIZE];
    /* Only STAGE_TOTAL shows these. */
    int64_t tick;
    int32_t partition; /* Negative for none. */
    int64_t offset;
} Span;

/* Appends an ExportTraceServiceRequest. */
void otlp_encode(const Span *spans, size_t count, Buf *out);
