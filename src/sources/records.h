/* sources/records.h: turns keyed messages into a source's rows and dead letters.
 * Ownership: a RecordDecoder lives in the arena that opened it, and borrows the Object.
 * Threads:   one user at a time. */
#pragma once

#include "sources/connector.h"
#include "sources/tracker.h"

typedef struct RecordHeader {
    Bytes name, value;
} RecordHeader;

/* A key or value is null when its `ptr` is NULL; an empty one has a `ptr`. */
typedef struct Record {
    Bytes key, value;
    int64_t offset;
    int64_t timestamp_ms; /* Negative for none. */
    int32_t partition;
    uint32_t header_count;
    const RecordHeader *headers;
} Record;

/* Copies a key or a value. One that is null stays so. */
static inline Bytes record_part_copy(Arena *arena, Bytes part) {
    return part.ptr ? arena_bytes(arena, part) : (Bytes){0};
}

typedef struct RecordDecoder RecordDecoder;

/* Fails if the source's formats cannot fill its columns. `stop` ends waits for a registry. */
MUST_USE RecordDecoder *records_open(const Catalog *catalog, const Object *source, Pool *pool,
                                     const Cancel *stop, Arena *arena, Error *err);
bool records_need_headers(const RecordDecoder *decoder);

/* A source with a watermark must call this. Decoding then makes dead letters of the records that
 * are late by the tracker or in the future, and tells it of every record. */
void records_track(RecordDecoder *decoder, Tracker *tracker);

/* Fetches the schemas that the records name. Returns how many can be decoded: fewer than `count`,
 * with `err` set, if a registry failed. After that, records_retry fails for as long as it does. */
size_t records_prepare(RecordDecoder *decoder, const Record *records, size_t count, Error *err);
MUST_USE bool records_retry(RecordDecoder *decoder, Error *err);

/* Adds rows and dead letters to `delivery`, whose arena must hold the records' bytes. Returns how
 * many records that covers: fewer than `count`, with `err` set, if the source must stop at one. */
size_t records_decode(RecordDecoder *decoder, const Record *records, size_t count,
                      Delivery *delivery, Error *err);

/* A batch of one. It borrows the record's key and value. */
Batch record_dead_letter(const Object *source, const Record *record, const char *error,
                         Arena *arena);

const char *record_obstacle(const Record *record, Arena *arena); /* Its name for SKIP. */
