/* engine/offline/compact.c: LMDB uses freed pages again but never shortens its file. So this copies
 * the runs that are needed, and the manifest, to a new one. Runs keep their ids, so the log and the
 * manifest fit either file, and one rename is the whole change. */
#include "base/file.h"
#include "engine/core/directory.h"
#include "engine/offline/loader.h"
#include "engine/offline/survey.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_block(void *loader, BlockId id, Bytes block, Error *err) {
    return loader_add(loader, id, block, err);
}

static bool copy_store(Survey *survey, const char *path, Error *err) {
    Loader loader;
    Buf manifest = {.arena = &survey->arena};
    if (unlink(path) && errno != ENOENT) return error_errno(err, "could not remove \"%s\"", path);
    bool ok = loader_open(&loader, path, err);
    for (size_t i = 0; ok && i < survey->runs.len; i++)
        ok = survey_read_run(survey, survey->runs.items[i], copy_block, &loader, err);
    manifest_encode(&survey->manifest, &manifest);
    ok = ok && loader_finish(&loader, buf_bytes(&manifest), err);
    loader_close(&loader);
    return ok;
}

/* The new file gets the old one's owner, in case root is doing this. */
static bool replace(const char *path, const char *copy, Shrinkage *sizes, Error *err) {
    struct stat before, after;
    if (stat(path, &before) || stat(copy, &after) ||
        (before.st_uid != after.st_uid && chown(copy, before.st_uid, before.st_gid)) ||
        rename(copy, path))
        return error_errno(err, "could not replace \"%s\"", path);
    *sizes = (Shrinkage){(size_t)before.st_size, (size_t)after.st_size};
    return true;
}

bool offline_compact(const char *path, Findings *findings, Shrinkage *sizes, Error *err) {
    int lock;
    if (!directory_claim_stopped(path, &lock, err)) return false;
    Survey survey = survey_open(path, findings);
    const char *store = arena_printf(&survey.arena, "%s/" STORE_FILE, path);
    const char *copy = arena_printf(&survey.arena, "%s.new", store);
    bool ok = !findings->damage ||
              error_set(err, SQLSTATE_DATA_CORRUPTED, "a damaged directory is not compacted");
    ok = ok && copy_store(&survey, copy, err) && replace(store, copy, sizes, err) &&
         file_sync_dir(path, err);
    if (!ok) unlink(copy);
    survey_close(&survey);
    close(lock);
    return ok;
}
