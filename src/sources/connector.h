/* sources/connector.h: one kind of source. Each call has the contract of its twin in source.h. */
#pragma once

#include "sources/options.h"
#include "sources/source.h"

typedef struct Connector {
    const char *name;
    Source *(*start)(const Catalog *catalog, const Object *object, Bytes position, SourceHost host,
                     Error *err);
    void (*interrupt)(Source *source);
    void (*close)(Source *source);
    SourceStatus (*status)(Source *source, Arena *arena);
    bool (*catch_up)(Source *source, const Cancel *cancel, Error *err);
} Connector;

/* The first member of a connector's own struct. */
struct Source {
    const Connector *connector;
};

extern const Connector kafka_connector;

Delivery *delivery_new(void); /* Empty, with `release` set. */

/* True if ALTER SOURCE … SKIP has let the source past `obstacle`. */
bool source_may_skip(const Object *object, const char *obstacle);
