/* engine/offline/loader.h: fills a new store, many blocks to a transaction. */
#pragma once

#include "arrangements/store.h"

typedef struct Loader {
    const char *path;
    Store *store;
    Arena arena;
    LIST(StoreWrite) writes;
} Loader;

MUST_USE bool loader_open(Loader *loader, const char *path, Error *err);
MUST_USE bool loader_add(Loader *loader, BlockId id, Bytes block, Error *err); /* Copies it. */
MUST_USE bool loader_finish(Loader *loader, Bytes manifest, Error *err);       /* Syncs all. */
void loader_close(Loader *loader); /* It may be zeroed, or already closed. */
