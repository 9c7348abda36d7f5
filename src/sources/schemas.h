/* sources/schemas.h: the schemas that a source's keys or values are read with: the stored reader's,
 * and a cache of the writers'. Writers are fetched before decoding starts, so that no worker waits
 * for a registry and no record fails because one is down.
 * Ownership: they live in the arena that opened them, and borrow the Object.
 * Threads:   one user at a time, and not while a decoder is at work. */
#pragma once

#include "connections/registry.h"

typedef struct Schemas {
    const Format *format;
    SchemaRegistry *registry; /* NULL if records name no schema. */
    Arena *arena;
    FormatSchemaList writers;
    LIST(uint32_t) unknown; /* Ids that the registry does not have. */
    bool is_waiting;        /* For `wanted`, whose fetch failed. */
    uint32_t wanted;
} Schemas;

/* Also gives `spec` its schemas. */
Schemas *schemas_open(const Catalog *catalog, const Object *source, const Format *format,
                      const Cancel *stop, DecoderSpec *spec, Arena *arena);

/* Fetches the schema that `record` names, if it is new. Fails only if the registry does. */
MUST_USE bool schemas_prepare(Schemas *schemas, Bytes record, Error *err);

/* Repeats the fetch that failed, if there is one. */
MUST_USE bool schemas_retry(Schemas *schemas, Error *err);

/* An id may be registered at any time, so "unknown" holds only for records read before asking. */
static inline void schemas_forget_unknown(Schemas *schemas) { schemas->unknown.len = 0; }
