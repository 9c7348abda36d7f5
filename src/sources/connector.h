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
    bool (*retire)(Source *source, Error *err); /* May be NULL. */
} Connector;

/* The first member of a connector's own struct. */
struct Source {
    const Connector *connector;
};

extern const Connector webhook_connector;
extern const Connector kafka_connector;
extern const Connector generator_connector;
extern const Connector postgres_connector;

Delivery *delivery_new(void); /* Empty, with `release` set. */
void delivery_add_watermark(Delivery *delivery, ObjectId relation, int64_t watermark);

/* Call it before announcing a stall: whoever learns of one may rely on the rows before it. */
void source_await_delivered(const SourceHost *host, const Cancel *stop);

void source_log_stalled(const Object *object, const Error *cause);
void source_log_recovered(const Object *object);
const char *source_error_text(const Error *cause, Arena *arena); /* For SourceStatus.error. */

/* Why source_catch_up fails. Each returns false. */
bool source_stalled_error(const Object *object, Error cause, Error *err);
bool source_paused_error(const Object *object, Error *err);
bool source_stopped_error(const Object *object, Error *err);

/* True if ALTER SOURCE … SKIP has let the source past `obstacle`. */
bool source_may_skip(const Object *object, const char *obstacle);
