#include "planted.h"

#include "base/file.h"
#include "engine/core/core.h"

#include <lmdb.h>
#include <sqlite3.h>
#include <unistd.h>

const char *const bug_names[BUG_COUNT] = {
    [NO_LOG_SYNC] = "no-log-sync",
    [NO_DIRECTORY_SYNC] = "no-directory-sync",
    [NO_CATALOG_SYNC] = "no-catalog-sync",
    [NO_STORE_SYNC] = "no-store-sync",
    [FAILED_SYNC_FORGOTTEN] = "failed-sync-forgotten",
    [PUBLISH_BEFORE_SYNC] = "publish-before-sync",
    [MANIFEST_BEFORE_BLOCKS] = "manifest-before-blocks",
    [POSITION_NOT_LOGGED] = "position-not-logged",
};

Bug planted_bug;

static const char *last_part(const char *path) { return strrchr(path, '/'); }

WRAP(file_sync);
bool __wrap_file_sync(int fd, const char *path, Error *err) {
    return (planted_bug == NO_LOG_SYNC && strstr(last_part(path), ".log")) ||
           __real_file_sync(fd, path, err);
}

WRAP(file_sync_dir);
bool __wrap_file_sync_dir(const char *path, Error *err) {
    return (planted_bug == NO_DIRECTORY_SYNC && !strcmp(last_part(path), "/log")) ||
           __real_file_sync_dir(path, err);
}

WRAP(file_rewrite);
bool __wrap_file_rewrite(int fd, const char *path, Bytes bytes, size_t offset, Error *err) {
    return planted_bug == FAILED_SYNC_FORGOTTEN ||
           __real_file_rewrite(fd, path, bytes, offset, err);
}

WRAP(sqlite3_exec);
int __wrap_sqlite3_exec(sqlite3 *db, const char *sql, sqlite3_callback callback, void *arg,
                        char **message) {
    if (planted_bug == NO_CATALOG_SYNC && !strcmp(sql, "BEGIN"))
        __real_sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    return __real_sqlite3_exec(db, sql, callback, arg, message);
}

WRAP(mdb_env_open);
int __wrap_mdb_env_open(MDB_env *env, const char *path, unsigned flags, mdb_mode_t mode) {
    return __real_mdb_env_open(env, path, flags | (planted_bug == NO_STORE_SYNC ? MDB_NOSYNC : 0),
                               mode);
}

/* Commits are still answered after the sync, so only a reader can tell. */
static Wal *late_wal;
static Buf *late_record;

WRAP(wal_commit);
void __wrap_wal_commit(Wal *wal, Buf *record) {
    if (planted_bug != PUBLISH_BEFORE_SYNC) {
        __real_wal_commit(wal, record);
        return;
    }
    late_wal = wal;
    late_record = record;
}

WRAP(graph_publish);
void __wrap_graph_publish(Graph *graph, const Tick *tick) {
    __real_graph_publish(graph, tick);
    if (late_record) __real_wal_commit(late_wal, late_record);
    late_record = NULL;
}

/* Blocks are held back until a manifest has been written, or until somebody reads one. */
static LIST(StoreWrite) late_blocks;
static Arena late_bytes;
static Mutex late_mutex;

WRAP(store_write);
bool __wrap_store_write(Store *store, const StoreWrite *writes, size_t count, Error *err) {
    if (planted_bug != MANIFEST_BEFORE_BLOCKS) return __real_store_write(store, writes, count, err);
    bool ok = true;
    mutex_lock(&late_mutex);
    for (const StoreWrite *write = writes; ok && write < writes + count; write++)
        if (write->id.number == INDEX_BLOCK)
            ok = __real_store_write(store, write, 1, err);
        else
            list_push(NULL, &late_blocks,
                      (StoreWrite){write->id, arena_bytes(&late_bytes, write->bytes)});
    mutex_unlock(&late_mutex);
    return ok;
}

static bool write_late_blocks(Store *store, Error *err) {
    if (planted_bug != MANIFEST_BEFORE_BLOCKS) return true;
    mutex_lock(&late_mutex);
    bool ok = __real_store_write(store, late_blocks.items, late_blocks.len, err);
    if (ok) late_blocks.len = 0;
    mutex_unlock(&late_mutex);
    return ok;
}

WRAP(store_write_manifest);
bool __wrap_store_write_manifest(Store *store, Bytes manifest, Error *err) {
    return __real_store_write_manifest(store, manifest, err) && write_late_blocks(store, err);
}

/* It must not fail a read, which would give the bug away for the wrong reason. */
WRAP(store_read);
const uint8_t *__wrap_store_read(Store *store, BlockId id, Error *err) {
    if (id.number != INDEX_BLOCK && !write_late_blocks(store, err)) _exit(EXIT_CRASHED);
    return __real_store_read(store, id, err);
}

WRAP(marks_take_changed);
void __wrap_marks_take_changed(Marks *marks, Arena *arena, MarkList *out) {
    if (planted_bug != POSITION_NOT_LOGGED) __real_marks_take_changed(marks, arena, out);
}
