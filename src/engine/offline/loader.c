#include "engine/offline/loader.h"

#include <unistd.h>

#define COMMIT_BYTES (32 * MB)

bool loader_open(Loader *loader, const char *path, Error *err) {
    *loader = (Loader){path, store_open(path, err)};
    return loader->store;
}

static bool flush(Loader *loader, Error *err) {
    bool ok = store_write(loader->store, loader->writes.items, loader->writes.len, err);
    loader->writes.len = 0;
    arena_release(&loader->arena);
    return ok;
}

bool loader_add(Loader *loader, BlockId id, Bytes block, Error *err) {
    list_push(NULL, &loader->writes, (StoreWrite){id, arena_bytes(&loader->arena, block)});
    return loader->arena.size < COMMIT_BYTES || flush(loader, err);
}

bool loader_finish(Loader *loader, Bytes manifest, Error *err) {
    return flush(loader, err) && store_write_manifest(loader->store, manifest, err);
}

void loader_close(Loader *loader) {
    store_close(loader->store);
    if (loader->path) unlink(arena_printf(&loader->arena, "%s-lock", loader->path));
    list_free(&loader->writes);
    arena_release(&loader->arena);
    *loader = (Loader){0};
}
