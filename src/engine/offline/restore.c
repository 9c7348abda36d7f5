/* engine/offline/restore.c: writes a backup's frames into a new directory. */
#include "arrangements/wal.h"
#include "base/file.h"
#include "catalog/catalog_file.h"
#include "engine/core/directory.h"
#include "engine/core/frame.h"
#include "engine/offline/loader.h"
#include "engine/offline/survey.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct Restore {
    Arena arena;
    const char *path;
    bool made_directory, is_finished;
    int lock;
    Loader loader;
    Buf pending;    /* The start of a frame. */
    FrameKind last; /* 0 before the first. */
};

static const char *path_of(Restore *restore, const char *name) {
    return arena_printf(&restore->arena, "%s/%s", restore->path, name);
}

Restore *restore_open(const char *path, Error *err) {
    Restore *restore = mem_alloc(sizeof *restore);
    *restore = (Restore){.path = path, .made_directory = access(path, F_OK) != 0};
    if (directory_begin_copy(path, &restore->lock, err) &&
        loader_open(&restore->loader, path_of(restore, STORE_FILE), err))
        return restore;
    restore_close(restore);
    return NULL;
}

static bool check_format(Bytes label, Error *err) {
    if (bytes_equal(label, bytes_of_str(FORMAT_LABEL))) return true;
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               "the server's data has a format that this version cannot write");
    error_hint(err, "Back it up with its own version of Freshet.");
    return false;
}

static bool write_catalog(const char *path, Bytes image, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return error_errno(err, "could not create \"%s\"", path);
    bool ok = file_write_at(fd, path, image, 0, err) && file_sync(fd, path, err);
    close(fd);
    return ok;
}

/* The catalog may have versions that came after the checkpoint. */
static bool write_manifest(Restore *restore, Bytes bytes, Error *err) {
    Manifest manifest;
    if (!loader_finish(&restore->loader, bytes, err) ||
        !manifest_read(restore->loader.store, &restore->arena, &manifest, err))
        return false;
    CatalogFile *file = catalog_file_open(path_of(restore, CATALOG_FILE), err);
    bool ok = file && catalog_file_forget_after(file, manifest.catalog_version, err);
    catalog_file_close(file);
    return ok && wal_create(path_of(restore, LOG_FOLDER), manifest.log_segment, err);
}

static bool write_frame(Restore *restore, const BackupFrame *frame, Error *err) {
    bool is_among_blocks = restore->last == FRAME_CATALOG || restore->last == FRAME_BLOCK;
    if (is_among_blocks ? frame->kind < FRAME_BLOCK : frame->kind != restore->last + 1)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the backup's parts are out of order");
    restore->last = frame->kind;
    switch (frame->kind) {
    case FRAME_LABEL: return check_format(frame->bytes, err);
    case FRAME_CATALOG: return write_catalog(path_of(restore, CATALOG_FILE), frame->bytes, err);
    case FRAME_BLOCK: return loader_add(&restore->loader, frame->id, frame->bytes, err);
    default: return write_manifest(restore, frame->bytes, err);
    }
}

bool restore_write(Restore *restore, Bytes piece, Error *err) {
    Buf *pending = &restore->pending;
    buf_add(pending, piece);
    Reader in = reader_of(buf_bytes(pending));
    for (BackupFrame frame;;) {
        if (!frame_take(&in, &frame, err)) return false;
        if (!frame.kind) break;
        if (!write_frame(restore, &frame, err)) return false;
    }
    if (in.left < pending->len) memmove(pending->data, in.at, in.left);
    pending->len = in.left;
    return true;
}

bool restore_finish(Restore *restore, Findings *findings, Error *err) {
    if (restore->last != FRAME_MANIFEST || restore->pending.len)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the backup ended early");
    loader_close(&restore->loader);
    survey_verify(restore->path, findings);
    if (findings->damage) return error_set(err, SQLSTATE_DATA_CORRUPTED, "the copy is damaged");
    return restore->is_finished = directory_finish_copy(restore->path, restore->lock, err);
}

/* The label goes last, so that no server starts in what a crash leaves. */
static void remove_files(Restore *restore) {
    static const char *const names[] = {LOG_FOLDER, (CATALOG_FILE "-wal"), CATALOG_FILE, STORE_FILE,
                                        FORMAT_FILE};
    const char *log = path_of(restore, LOG_FOLDER);
    StringList segments = {0};
    Error ignored;
    if (file_list_dir(log, &restore->arena, &segments, &ignored))
        for (size_t i = 0; i < segments.len; i++)
            remove(arena_printf(&restore->arena, "%s/%s", log, segments.items[i]));
    for (size_t i = 0; i < COUNT_OF(names); i++) remove(path_of(restore, names[i]));
    if (restore->made_directory) rmdir(restore->path);
}

void restore_close(Restore *restore) {
    if (!restore) return;
    loader_close(&restore->loader);
    if (restore->lock >= 0 && !restore->is_finished) remove_files(restore);
    if (restore->lock >= 0) close(restore->lock);
    buf_free(&restore->pending);
    arena_release(&restore->arena);
    free(restore);
}
