/* arrangements/store.h: checksummed blocks and the manifest, in LMDB.
 * Contract:  a block that was read stays where it is until its run is discarded, with no LMDB
 *            transaction open. LMDB keeps a value larger than a page on pages of its own and moves
 *            them only when that value changes; ours never do, and smaller ones are copied out.
 * Threads:   any thread; writers take turns. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct Store Store;

/* Makes an empty one unless it is there, whole or not at all. The caller syncs the directory. */
MUST_USE bool store_create(const char *path, Error *err);

MUST_USE Store *store_open(const char *path, Error *err);
/* Changes no file, and takes no lock: nobody may be writing. */
MUST_USE Store *store_open_to_read(const char *path, Error *err);
void store_close(Store *store); /* Accepts NULL. */

/* What a block may hold and still fill whole pages. */
#define STORE_BLOCK_BYTES (16 * KB - 32)

typedef struct BlockId {
    uint64_t run;
    uint32_t number;
} BlockId;

typedef struct StoreWrite {
    BlockId id;
    Bytes bytes;
} StoreWrite;

typedef struct StoreRoom {
    size_t disk, disk_free; /* Of its file system; SIZE_MAX if that does not say. */
    size_t reusable;        /* Free within its file, which never shrinks. */
} StoreRoom;

StoreRoom store_room(Store *store);

uint64_t store_new_run(Store *store);

/* One synced transaction: keep it to a few megabytes, or the log's syncs queue behind it. */
MUST_USE bool store_write(Store *store, const StoreWrite *writes, size_t count, Error *err);

/* The block, 8-byte aligned; NULL with XX001 if it is missing or damaged. */
MUST_USE const uint8_t *store_read(Store *store, BlockId id, Error *err);
Bytes store_block_bytes(const uint8_t *block);               /* All of one that is being read. */
void store_forget(const Store *store, const uint8_t *block); /* Ends a read. Accepts NULL. */

/* Notes that nothing uses the run. Its blocks go at the next store_collect. */
void store_discard(Store *store, uint64_t run);
MUST_USE bool store_collect(Store *store, Error *err);

/* Discards every run but the `count` in `kept`. For recovery. */
MUST_USE bool store_discard_others(Store *store, const uint64_t *kept, size_t count, Error *err);

MUST_USE bool store_write_manifest(Store *store, Bytes manifest, Error *err);
MUST_USE bool store_read_manifest(Store *store, Buf *out, Error *err); /* Empty if there is none. */
