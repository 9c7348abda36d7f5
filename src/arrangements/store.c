#include "arrangements/store.h"

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <lmdb.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The map cannot grow while blocks are in use, so it starts as large as the system allows. */
#ifdef __SANITIZE_THREAD__
#define LARGEST_MAP ((size_t)16 << 30) /* It stops the process at a map outside its own ranges. */
#else
#define LARGEST_MAP ((size_t)4 << 40)
#endif
#define SMALLEST_MAP ((size_t)1 << 30)

enum { KEY_BYTES = 12, DELETES_PER_COMMIT = 4096 };

static const BlockId MANIFEST = {0, 0};

typedef struct ValueHead {
    uint64_t checksum; /* Covers the block's id too. */
    uint64_t len;
} ValueHead;

struct Store {
    MDB_env *env;
    MDB_dbi blocks;
    size_t page_size;
    _Atomic uint64_t last_run;
    Mutex mutex;     /* Guards the two below. */
    MDB_txn *reader; /* Reset between reads, so it pins nothing. */
    LIST(uint64_t) discarded;
};

static bool check(int code, const char *action, Error *err) {
    if (!code) return true;
    /* After a failed write of its root LMDB refuses even reads, until it is opened again. */
    if (code == MDB_PANIC)
        log_fatal("could not %s the block store: %s", action, mdb_strerror(code));
    bool full = code == ENOSPC || code == EDQUOT || code == MDB_MAP_FULL;
    bool damaged = code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND || code == MDB_INVALID;
    return error_set(err,
                     full      ? SQLSTATE_DISK_FULL
                     : damaged ? SQLSTATE_DATA_CORRUPTED
                               : SQLSTATE_IO_ERROR,
                     "could not %s the block store: %s", action, mdb_strerror(code));
}

/* LMDB reports a short write as EIO, and that is how a disk usually fills. */
static bool check_write(const Store *store, int code, const char *action, Error *err) {
    int fd;
    if (code == EIO && !mdb_env_get_fd(store->env, &fd) && file_free_bytes(fd) < MB) code = ENOSPC;
    return check(code, action, err);
}

static MDB_val key_of(BlockId id, uint8_t *bytes) {
    uint64_t run = __builtin_bswap64(id.run);
    uint32_t number = __builtin_bswap32(id.number);
    memcpy(bytes, &run, sizeof run);
    memcpy(bytes + sizeof run, &number, sizeof number);
    return (MDB_val){KEY_BYTES, bytes};
}

static uint64_t run_of(MDB_val key) {
    Reader in = reader_of(bytes_of(key.mv_data, key.mv_size));
    return reader_be(&in, 8);
}

static uint64_t checksum(BlockId id, Bytes bytes) {
    return bytes_hash(bytes) ^ (id.run << 24) ^ id.number;
}

static int finish(MDB_txn *txn, int code) {
    if (!code) return mdb_txn_commit(txn);
    if (txn) mdb_txn_abort(txn);
    return code;
}

static int open_env(Store *store, const char *path, unsigned flags) {
    for (size_t size = LARGEST_MAP;; size /= 2) {
        int code = mdb_env_create(&store->env);
        if (code) return code;
        code = mdb_env_set_mapsize(store->env, size);
        if (!code) code = mdb_env_open(store->env, path, flags | MDB_NOSUBDIR | MDB_NOTLS, 0600);
        if ((code != ENOMEM && code != EINVAL) || size == SMALLEST_MAP) return code;
        mdb_env_close(store->env);
        store->env = NULL;
    }
}

static int open_blocks(Store *store, unsigned flags) {
    MDB_txn *txn = NULL;
    MDB_cursor *cursor = NULL;
    MDB_val key, value;
    MDB_stat stat = {0};
    int code = mdb_txn_begin(store->env, NULL, flags & MDB_RDONLY, &txn);
    if (!code) code = mdb_dbi_open(txn, NULL, 0, &store->blocks);
    if (!code) code = mdb_stat(txn, store->blocks, &stat);
    if (!code) code = mdb_cursor_open(txn, store->blocks, &cursor);
    if (!code) code = mdb_cursor_get(cursor, &key, &value, MDB_LAST);
    if (!code) store->last_run = run_of(key);
    if (cursor) mdb_cursor_close(cursor);
    store->page_size = stat.ms_psize;
    return finish(txn, code == MDB_NOTFOUND ? 0 : code);
}

/* The last commit may have failed to write its root, which starts one of the first two pages. */
static bool rewrite_roots(const Store *store, const char *path, Error *err) {
    int fd = -1;
    if (!check(mdb_env_get_fd(store->env, &fd), "open", err)) return false;
    for (size_t at = 0; at < 2 * store->page_size; at += store->page_size) {
        uint8_t sector[512];
        if (pread(fd, sector, sizeof sector, (off_t)at) != (ssize_t)sizeof sector)
            return error_errno(err, "could not read \"%s\"", path);
        if (!file_rewrite(fd, path, bytes_of(sector, sizeof sector), at, err)) return false;
    }
    return true;
}

static Store *open_store(const char *path, unsigned flags, Error *err) {
    Store *store = mem_zalloc(sizeof *store);
    int code = open_env(store, path, flags);
    /* A process that was killed may have left its last commit in the cache only. */
    if (!code && !(flags & MDB_RDONLY)) code = mdb_env_sync(store->env, true);
    if (!code) code = open_blocks(store, flags);
    if (!code) code = mdb_txn_begin(store->env, NULL, MDB_RDONLY, &store->reader);
    if (!check(code, "open", err) || (!(flags & MDB_RDONLY) && !rewrite_roots(store, path, err))) {
        error_detail(err, "Its file is \"%s\".", path);
        store_close(store);
        return NULL;
    }
    mdb_txn_reset(store->reader);
    return store;
}

Store *store_open(const char *path, Error *err) { return open_store(path, MDB_NORDAHEAD, err); }

Store *store_open_to_read(const char *path, Error *err) {
    return open_store(path, MDB_RDONLY | MDB_NOLOCK, err);
}

/* LMDB does not sync a new file, and cannot open one that was left half written. */
bool store_create(const char *path, Error *err) {
    char draft[PATH_MAX];
    MDB_env *env = NULL;
    if (!access(path, F_OK)) return true;
    snprintf(draft, sizeof draft, "%s.new", path);
    unlink(draft);
    int code = mdb_env_create(&env);
    if (!code) code = mdb_env_open(env, draft, MDB_NOSUBDIR | MDB_NOLOCK, 0600);
    if (!code) code = mdb_env_sync(env, true);
    if (env) mdb_env_close(env);
    if (!code && rename(draft, path)) code = errno;
    return check(code, "create", err);
}

void store_close(Store *store) {
    if (!store) return;
    if (store->reader) mdb_txn_abort(store->reader);
    if (store->env) mdb_env_close(store->env);
    list_free(&store->discarded);
    free(store);
}

static size_t reusable_pages(Store *store) {
    MDB_envinfo info;
    MDB_stat stat;
    mutex_lock(&store->mutex);
    int code = mdb_env_info(store->env, &info);
    if (!code) code = mdb_txn_renew(store->reader);
    if (!code) code = mdb_stat(store->reader, store->blocks, &stat);
    mdb_txn_reset(store->reader);
    mutex_unlock(&store->mutex);
    if (code) return 0;
    size_t used = stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages;
    return info.me_last_pgno > used ? info.me_last_pgno - used : 0;
}

StoreRoom store_room(Store *store) {
    int fd;
    struct statvfs disk;
    size_t reusable = reusable_pages(store) * store->page_size;
    if (mdb_env_get_fd(store->env, &fd) || fstatvfs(fd, &disk) || !disk.f_blocks)
        return (StoreRoom){SIZE_MAX, SIZE_MAX, reusable};
    return (StoreRoom){disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize, reusable};
}

uint64_t store_new_run(Store *store) { return ++store->last_run; }

static int put(const Store *store, MDB_txn *txn, const StoreWrite *write) {
    uint8_t key_bytes[KEY_BYTES];
    ValueHead head = {checksum(write->id, write->bytes), write->bytes.len};
    MDB_val key = key_of(write->id, key_bytes), value = {sizeof head + head.len, NULL};
    int code = mdb_put(txn, store->blocks, &key, &value, MDB_RESERVE);
    if (code) return code;
    memcpy(value.mv_data, &head, sizeof head);
    memcpy((uint8_t *)value.mv_data + sizeof head, write->bytes.ptr, head.len);
    return 0;
}

bool store_write(Store *store, const StoreWrite *writes, size_t count, Error *err) {
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(store->env, NULL, 0, &txn);
    for (size_t i = 0; !code && i < count; i++) code = put(store, txn, &writes[i]);
    return check_write(store, finish(txn, code), "write to", err);
}

static bool stays_in_place(const Store *store, size_t value_size) {
    return value_size > store->page_size;
}

static int fetch(Store *store, BlockId id, MDB_val *value) {
    uint8_t key_bytes[KEY_BYTES];
    MDB_val key = key_of(id, key_bytes);
    mutex_lock(&store->mutex);
    int code = mdb_txn_renew(store->reader);
    if (!code) code = mdb_get(store->reader, store->blocks, &key, value);
    if (!code && !stays_in_place(store, value->mv_size))
        value->mv_data = memcpy(mem_alloc(value->mv_size), value->mv_data, value->mv_size);
    mdb_txn_reset(store->reader);
    mutex_unlock(&store->mutex);
    return code;
}

static const ValueHead *verify(const Store *store, BlockId id, MDB_val value) {
    const ValueHead *head = value.mv_data;
    if (value.mv_size >= sizeof *head && head->len == value.mv_size - sizeof *head &&
        head->checksum == checksum(id, bytes_of(head + 1, head->len)))
        return head;
    if (!stays_in_place(store, value.mv_size)) free(value.mv_data);
    return NULL;
}

const uint8_t *store_read(Store *store, BlockId id, Error *err) {
    MDB_val value;
    int code = fetch(store, id, &value);
    if (code != MDB_NOTFOUND && !check(code, "read", err)) return NULL;
    const ValueHead *head = code ? NULL : verify(store, id, value);
    if (head) return (const uint8_t *)(head + 1);
    error_set(err, SQLSTATE_DATA_CORRUPTED, "block %" PRIu32 " of run %" PRIu64 " is %s", id.number,
              id.run, code ? "missing" : "damaged");
    return NULL;
}

Bytes store_block_bytes(const uint8_t *block) {
    return bytes_of(block, ((const ValueHead *)block - 1)->len);
}

void store_forget(const Store *store, const uint8_t *block) {
    if (!block) return;
    ValueHead *head = (ValueHead *)block - 1;
    if (!stays_in_place(store, sizeof *head + head->len)) free(head);
}

void store_discard(Store *store, uint64_t run) {
    mutex_lock(&store->mutex);
    list_push(NULL, &store->discarded, run);
    mutex_unlock(&store->mutex);
}

/* Finds the first block of the first run from `run` on. */
static int seek_run(MDB_cursor *cursor, uint64_t run, uint64_t *found) {
    uint8_t key_bytes[KEY_BYTES];
    MDB_val key = key_of((BlockId){run, 0}, key_bytes), value;
    int code = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
    if (!code) *found = run_of(key);
    return code;
}

/* Deletes from the end of `runs`, shortening it, for one transaction's worth. */
static int delete_some(Store *store, const uint64_t *runs, size_t *count) {
    MDB_txn *txn = NULL;
    MDB_cursor *cursor = NULL;
    size_t left = *count;
    int code = mdb_txn_begin(store->env, NULL, 0, &txn);
    if (!code) code = mdb_cursor_open(txn, store->blocks, &cursor);
    for (int i = 0; !code && left && i < DELETES_PER_COMMIT; i++) {
        uint64_t found = 0;
        code = seek_run(cursor, runs[left - 1], &found);
        if (code == MDB_NOTFOUND) code = 0;
        if (found == runs[left - 1])
            code = mdb_cursor_del(cursor, 0);
        else
            left--;
    }
    code = finish(txn, code);
    if (!code) *count = left;
    return code;
}

bool store_collect(Store *store, Error *err) {
    mutex_lock(&store->mutex);
    uint64_t *runs = store->discarded.items;
    size_t count = store->discarded.len;
    memset(&store->discarded, 0, sizeof store->discarded);
    mutex_unlock(&store->mutex);
    int code = 0;
    while (count && !code) code = delete_some(store, runs, &count);
    for (size_t i = 0; i < count; i++) store_discard(store, runs[i]);
    free(runs);
    return check_write(store, code, "free space in", err);
}

static int compare_ids(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

bool store_discard_others(Store *store, const uint64_t *kept, size_t count, Error *err) {
    uint64_t *sorted = mem_alloc(count * sizeof *sorted), run = MANIFEST.run;
    if (count) memcpy(sorted, kept, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_ids);
    MDB_txn *txn = NULL;
    MDB_cursor *cursor = NULL;
    int code = mdb_txn_begin(store->env, NULL, 0, &txn);
    if (!code) code = mdb_cursor_open(txn, store->blocks, &cursor);
    while (!code && !(code = seek_run(cursor, run + 1, &run)))
        if (!bsearch(&run, sorted, count, sizeof *sorted, compare_ids)) store_discard(store, run);
    free(sorted);
    return check(finish(txn, code == MDB_NOTFOUND ? 0 : code), "read", err);
}

bool store_write_manifest(Store *store, Bytes manifest, Error *err) {
    return store_write(store, &(StoreWrite){MANIFEST, manifest}, 1, err);
}

bool store_read_manifest(Store *store, Buf *out, Error *err) {
    MDB_val value;
    int code = fetch(store, MANIFEST, &value);
    if (code) return code == MDB_NOTFOUND || check(code, "read", err);
    const ValueHead *head = verify(store, MANIFEST, value);
    if (!head) return error_set(err, SQLSTATE_DATA_CORRUPTED, "the checkpoint manifest is damaged");
    buf_append(out, head + 1, head->len);
    store_forget(store, (const uint8_t *)(head + 1));
    return true;
}
