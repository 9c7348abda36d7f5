/* catalog/catalog_file.c: a row for each version of each object. A drop is a row with an empty
 * definition. `versions` counts each catalog version's objects, so that a lost row is noticed. */
#include "catalog/catalog_file.h"

#include "base/file.h"
#include "base/thread.h"
#include "catalog/object_codec.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

struct CatalogFile {
    Mutex mutex;
    sqlite3 *db;
};

static const char setup_sql[] =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
    "PRAGMA secure_delete = ON;" /* Dropped secrets. */
    "CREATE TABLE IF NOT EXISTS objects (version INTEGER NOT NULL, id INTEGER NOT NULL,"
    "  definition BLOB NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (version, id));"
    "CREATE INDEX IF NOT EXISTS objects_by_id ON objects (id, version);"
    "CREATE TABLE IF NOT EXISTS versions (version INTEGER PRIMARY KEY, objects INTEGER NOT NULL)";

static bool damaged(const char *how, Error *err) {
    return error_set(err, SQLSTATE_DATA_CORRUPTED, "the catalog file is damaged: %s", how);
}

static bool sqlite_error(CatalogFile *file, Error *err) {
    int code = sqlite3_errcode(file->db);
    /* Our statements are fixed, so a plain error is in the stored schema. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return damaged(sqlite3_errmsg(file->db), err);
    return error_set(err, code == SQLITE_FULL ? SQLSTATE_DISK_FULL : SQLSTATE_IO_ERROR,
                     "could not use the catalog file: %s", sqlite3_errmsg(file->db));
}

static bool run_script(CatalogFile *file, const char *sql, Error *err) {
    return sqlite3_exec(file->db, sql, NULL, NULL, NULL) == SQLITE_OK || sqlite_error(file, err);
}

/* Every statement's first parameter is a version. */
static sqlite3_stmt *prepare(CatalogFile *file, const char *sql, uint64_t version, Error *err) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(file->db, sql, -1, &statement, NULL) != SQLITE_OK) {
        sqlite_error(file, err);
        return NULL;
    }
    sqlite3_bind_int64(statement, 1, (int64_t)version);
    return statement;
}

/* Runs and frees a statement that returns no rows. Accepts NULL, which fails. */
static bool finish(CatalogFile *file, sqlite3_stmt *statement, Error *err) {
    bool ok = statement && (sqlite3_step(statement) == SQLITE_DONE || sqlite_error(file, err));
    sqlite3_finalize(statement);
    return ok;
}

static bool run(CatalogFile *file, const char *sql, uint64_t version, Error *err) {
    return finish(file, prepare(file, sql, version, err), err);
}

static bool end_transaction(CatalogFile *file, bool ok, Error *err) {
    if (ok && run_script(file, "COMMIT", err)) return true;
    sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

/* A row's checksum cannot speak for a row that damage has hidden. The indexes can. */
static bool check_structure(CatalogFile *file, Error *err) {
    sqlite3_stmt *check = prepare(file, "PRAGMA integrity_check(1)", 0, err);
    bool ok = check && (sqlite3_step(check) == SQLITE_ROW || sqlite_error(file, err));
    const char *verdict = ok ? (const char *)sqlite3_column_text(check, 0) : NULL;
    if (verdict && strcmp(verdict, "ok") != 0) {
        const char *last_line = strrchr(verdict, '\n');
        ok = damaged(last_line ? last_line + 1 : verdict, err);
    }
    sqlite3_finalize(check);
    return ok;
}

static CatalogFile *connect_file(const char *name, int flags, const char *setup, Error *err) {
    CatalogFile *file = mem_zalloc(sizeof *file);
    bool ok = sqlite3_open_v2(name, &file->db, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
              sqlite_error(file, err);
    /* Closing would otherwise rewrite a file that is only being read, or is damaged. */
    if (ok) sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!ok || !run_script(file, setup, err) || !check_structure(file, err)) {
        catalog_file_close(file);
        return NULL;
    }
    if (flags & SQLITE_OPEN_READWRITE)
        sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return file;
}

/* These are SQLite's two ways to read without making a journal or a file of shared memory. */
CatalogFile *catalog_file_open_to_read(const char *path, Error *err) {
    Arena arena = {0};
    Buf uri = {.arena = &arena};
    buf_str(&uri, "file:");
    for (const char *c = path; *c; c++) buf_printf(&uri, "%%%02x", (uint8_t)*c);
    bool has_journal = !access(arena_printf(&arena, "%s-wal", path), F_OK);
    buf_str(&uri, has_journal ? "?vfs=unix-none" : "?immutable=1");
    CatalogFile *file = connect_file(buf_cstr(&uri), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI,
                                     "PRAGMA locking_mode = EXCLUSIVE", err);
    arena_release(&arena);
    return file;
}

static bool rewrite_journal(const char *path, Error *err) {
    Arena arena = {0};
    Buf contents = {.arena = &arena};
    const char *journal = arena_printf(&arena, "%s-wal", path);
    int fd = open(journal, O_WRONLY | O_CLOEXEC);
    bool ok = fd < 0 || (file_read(journal, &contents, err) &&
                         file_rewrite(fd, journal, buf_bytes(&contents), 0, err));
    if (fd >= 0) close(fd);
    arena_release(&arena);
    return ok;
}

CatalogFile *catalog_file_open(const char *path, Error *err) {
    if (!rewrite_journal(path, err)) return NULL;
    /* SQLite gives its journal the mode of the database. */
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_fill_errno(err, "could not open \"%s\"", path);
        return NULL;
    }
    close(fd);
    return connect_file(path, SQLITE_OPEN_READWRITE, setup_sql, err);
}

void catalog_file_close(CatalogFile *file) {
    if (!file) return;
    sqlite3_close(file->db);
    free(file);
}

static int64_t row_checksum(uint64_t version, ObjectId id, Bytes definition) {
    uint64_t parts[] = {version, id, bytes_hash(definition)};
    return (int64_t)bytes_hash(bytes_of(parts, sizeof parts));
}

/* A NULL `object` records a drop. */
static bool save_row(CatalogFile *file, uint64_t version, ObjectId id, const Object *object,
                     Error *err) {
    sqlite3_stmt *insert = prepare(file, "INSERT INTO objects VALUES (?, ?, ?, ?)", version, err);
    if (!insert) return false;
    Buf bytes = {0};
    if (object) object_encode(object, &bytes);
    sqlite3_bind_int64(insert, 2, id);
    sqlite3_bind_blob64(insert, 3, buf_cstr(&bytes), bytes.len, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 4, row_checksum(version, id, buf_bytes(&bytes)));
    bool ok = finish(file, insert, err);
    buf_free(&bytes);
    return ok;
}

static int64_t count_user_objects(const Catalog *catalog) {
    size_t built_in = 0, count = catalog_count(catalog);
    while (built_in < count && catalog_at(catalog, built_in)->id < FIRST_USER_ID) built_in++;
    return (int64_t)(count - built_in);
}

static bool save_difference(CatalogFile *file, uint64_t version, const Catalog *previous,
                            const Catalog *catalog, Error *err) {
    for (size_t i = 0; i < catalog_count(previous); i++) {
        ObjectId id = catalog_at(previous, i)->id;
        if (catalog_get(catalog, id)) continue;
        if (!save_row(file, version, id, NULL, err)) return false;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        const Object *before = catalog_get(previous, object->id);
        if (before == object || (!before && object->id < FIRST_USER_ID)) continue;
        if (!save_row(file, version, object->id, object, err)) return false;
    }
    sqlite3_stmt *insert = prepare(file, "INSERT INTO versions VALUES (?, ?)", version, err);
    if (insert) sqlite3_bind_int64(insert, 2, count_user_objects(catalog));
    return finish(file, insert, err);
}

static bool delete_after(CatalogFile *file, uint64_t version, Error *err) {
    return run(file, "DELETE FROM objects WHERE version > ?", version, err) &&
           run(file, "DELETE FROM versions WHERE version > ?", version, err);
}

bool catalog_file_save(CatalogFile *file, uint64_t version, const Catalog *previous,
                       const Catalog *catalog, Error *err) {
    mutex_lock(&file->mutex);
    bool ok = run_script(file, "BEGIN", err) && delete_after(file, version - 1, err);
    bool replaces = sqlite3_changes(file->db);
    ok = end_transaction(file, ok && save_difference(file, version, previous, catalog, err), err);
    /* SQLite takes a damaged journal for a shorter one, which could bring the old version back. */
    if (ok && replaces) ok = run_script(file, "PRAGMA wal_checkpoint(TRUNCATE)", err);
    mutex_unlock(&file->mutex);
    return ok;
}

static bool apply_row(sqlite3_stmt *row, Catalog *catalog, Error *err) {
    uint64_t version = (uint64_t)sqlite3_column_int64(row, 0);
    ObjectId id = (ObjectId)sqlite3_column_int64(row, 1);
    const void *blob = sqlite3_column_blob(row, 2);
    Bytes definition = bytes_of(blob, (size_t)sqlite3_column_bytes(row, 2));
    if (row_checksum(version, id, definition) != sqlite3_column_int64(row, 3))
        return error_set(err, SQLSTATE_DATA_CORRUPTED,
                         "object %u in the catalog file fails its checksum", id);
    if (!definition.len) {
        catalog_remove(catalog, id);
        return true;
    }
    const Object *object = object_decode(definition, err);
    if (object) catalog_put(catalog, object);
    return object != NULL;
}

static bool check_complete(CatalogFile *file, uint64_t version, const Catalog *catalog,
                           Error *err) {
    sqlite3_stmt *select =
        prepare(file, "SELECT objects FROM versions WHERE version = ?", version, err);
    if (!select) return false;
    int code = sqlite3_step(select);
    bool ok = code == SQLITE_ROW && sqlite3_column_int64(select, 0) == count_user_objects(catalog);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        sqlite_error(file, err);
    else if (!ok)
        error_fill(err, SQLSTATE_DATA_CORRUPTED,
                   "version %" PRIu64 " in the catalog file is missing or incomplete", version);
    sqlite3_finalize(select);
    return ok;
}

static bool apply_rows(CatalogFile *file, const char *sql, uint64_t version, Catalog *catalog,
                       Error *err) {
    if (version == 0) return true;
    mutex_lock(&file->mutex);
    sqlite3_stmt *select = prepare(file, sql, version, err);
    bool ok = select != NULL;
    for (int code; ok && (code = sqlite3_step(select)) != SQLITE_DONE;)
        ok = code == SQLITE_ROW ? apply_row(select, catalog, err) : sqlite_error(file, err);
    sqlite3_finalize(select);
    ok = ok && check_complete(file, version, catalog, err);
    mutex_unlock(&file->mutex);
    return ok;
}

bool catalog_file_load(CatalogFile *file, uint64_t version, Catalog *into, Error *err) {
    return apply_rows(file, "SELECT * FROM objects WHERE version <= ? ORDER BY version, id",
                      version, into, err);
}

bool catalog_file_advance(CatalogFile *file, uint64_t version, Catalog *catalog, Error *err) {
    return apply_rows(file, "SELECT * FROM objects WHERE version = ?", version, catalog, err);
}

bool catalog_file_forget_before(CatalogFile *file, uint64_t version, Error *err) {
    /* The row that says a built-in object was dropped must stay. */
    _Static_assert(FIRST_USER_ID == 16384, "the query names it");
    static const char superseded[] =
        "DELETE FROM objects WHERE version < ?1"
        " AND (length(definition) = 0 AND id >= 16384 OR EXISTS ("
        "  SELECT 1 FROM objects later WHERE later.id = objects.id"
        "  AND later.version > objects.version AND later.version <= ?1))";
    mutex_lock(&file->mutex);
    bool ok = run_script(file, "BEGIN", err) && run(file, superseded, version, err) &&
              run(file, "DELETE FROM versions WHERE version < ?", version, err);
    ok = end_transaction(file, ok, err);
    mutex_unlock(&file->mutex);
    return ok;
}

bool catalog_file_forget_after(CatalogFile *file, uint64_t version, Error *err) {
    mutex_lock(&file->mutex);
    bool ok = run_script(file, "BEGIN", err) && delete_after(file, version, err);
    ok = end_transaction(file, ok, err);
    mutex_unlock(&file->mutex);
    return ok;
}

bool catalog_file_newest(CatalogFile *file, uint64_t *version, Error *err) {
    mutex_lock(&file->mutex);
    sqlite3_stmt *select = prepare(file, "SELECT max(version) FROM objects", 0, err);
    bool ok = select && (sqlite3_step(select) == SQLITE_ROW || sqlite_error(file, err));
    if (ok) *version = (uint64_t)sqlite3_column_int64(select, 0);
    sqlite3_finalize(select);
    mutex_unlock(&file->mutex);
    return ok;
}

bool catalog_file_image(CatalogFile *file, Buf *out, Error *err) {
    sqlite3_int64 size = 0;
    mutex_lock(&file->mutex);
    uint8_t *image = sqlite3_serialize(file->db, "main", &size, 0);
    bool ok = image || sqlite_error(file, err);
    mutex_unlock(&file->mutex);
    if (ok) buf_append(out, image, (size_t)size);
    sqlite3_free(image);
    return ok;
}
