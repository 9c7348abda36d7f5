/* sinks/webhook.h: a webhook sink's stored options. */
#pragma once

#include "sinks/sink.h"

#define WEBHOOK_SINK_URL "url"
/* This and a header's name make an option's name. It has the value, or refers to a secret. */
#define WEBHOOK_SINK_HEADER "header "

/* The sink's own headers, each "Name: value". Fails on a value that HTTP cannot carry. */
MUST_USE bool webhook_sink_headers(const Catalog *catalog, const Object *sink, Arena *arena,
                                   StringList *out, Error *err);
