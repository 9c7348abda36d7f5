/* connections/registry.h: a client of the Confluent Schema Registry's REST API.
 * Ownership: a client lives in the arena that opened it, and copies what it needs of the catalog.
 * Threads:   one user at a time. Every request ends within seconds. */
#pragma once

#include "base/thread.h"
#include "connections/connection.h"
#include "formats/decoder.h"

#define REGISTRY_CONNECTION_TYPE "confluent schema registry"
#define REGISTRY_OPTION_URL "url"
#define REGISTRY_OPTION_USERNAME "username"
#define REGISTRY_OPTION_PASSWORD "password"

typedef struct SchemaRegistry SchemaRegistry;

/* Makes no request. `cancel` ends requests early, and must outlive the client. */
SchemaRegistry *registry_open(const Catalog *catalog, const Object *connection,
                              const Cancel *cancel, Arena *arena);

/* True for an http or https URL with no user, password, query or fragment. */
bool registry_is_url(const char *url);

MUST_USE bool registry_validate(SchemaRegistry *registry, Error *err);

/* Each fetches a schema and all that it refers to into `arena`, in the form that `format` reads.
 * The error is 42704 only if the registry itself says that there is no such subject or id. */
MUST_USE bool registry_latest(SchemaRegistry *registry, const char *subject, const Format *format,
                              Arena *arena, FormatSchema *out, Error *err);
MUST_USE bool registry_by_id(SchemaRegistry *registry, uint32_t id, const Format *format,
                             Arena *arena, FormatSchema *out, Error *err);

/* Adds an Avro schema to `subject`, unless it is there, and gives its id. */
MUST_USE bool registry_register(SchemaRegistry *registry, const char *subject, const char *schema,
                                uint32_t *id, Error *err);
