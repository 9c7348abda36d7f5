#include "engine/core/directory.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LABEL_PREFIX "freshet "
#define UNFINISHED_LABEL "unfinished"
_Static_assert(sizeof UNFINISHED_LABEL <= sizeof FORMAT_LABEL, "one write must replace it");

typedef struct Label {
    const char *directory;
    char path[PATH_MAX];
    int fd;
} Label;

static Label label_in(const char *directory, int fd) {
    Label label = {directory, .fd = fd};
    snprintf(label.path, sizeof label.path, "%s/" FORMAT_FILE, directory);
    return label;
}

static bool open_label(Label *label, int flags, Error *err) {
    label->fd = open(label->path, flags | O_CLOEXEC, 0600);
    if (label->fd < 0) return error_errno(err, "could not open \"%s\"", label->path);
    if (!flock(label->fd, LOCK_EX | LOCK_NB)) return true;
    if (errno != EWOULDBLOCK) return error_errno(err, "could not lock \"%s\"", label->directory);
    error_set(err, SQLSTATE_OBJECT_IN_USE, "data directory \"%s\" is already in use",
              label->directory);
    error_hint(err, flags & O_CREAT ? "Stop the other server, or give this one another --data-dir."
                                    : "Stop its server first.");
    return false;
}

static bool hand_over(const Label *label, bool ok, int *lock) {
    if (!ok && label->fd >= 0) close(label->fd);
    *lock = ok ? label->fd : -1;
    return ok;
}

static bool write_label(const Label *label, const char *text, Error *err) {
    return file_write_at(label->fd, label->path, bytes_of_str(text), 0, err) &&
           file_sync(label->fd, label->path, err) && file_sync_dir(label->directory, err);
}

static bool refuse_label(const Label *label, const char *found, Error *err) {
    if (!strcmp(found, UNFINISHED_LABEL)) {
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "\"%s\" is a backup that was not finished", label->directory);
        error_hint(err, "Delete it, and make another.");
    } else if (!strncmp(found, LABEL_PREFIX, strlen(LABEL_PREFIX))) {
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "data directory \"%s\" has a format that this version cannot read",
                   label->directory);
        error_hint(err, "Use the version of Freshet that wrote it, or a later one.");
    } else {
        error_fill(err, SQLSTATE_DATA_CORRUPTED, "the label \"%s\" is damaged", label->path);
    }
    return false;
}

static bool check_label(const Label *label, Error *err) {
    Buf found = {0};
    bool ok = file_read(label->path, &found, err) &&
              (bytes_equal(buf_bytes(&found), bytes_of_str(FORMAT_LABEL)) ||
               refuse_label(label, buf_cstr(&found), err));
    buf_free(&found);
    return ok;
}

static bool has_contents(const char *directory, const char *name) {
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return !stat(path, &status) && status.st_size;
}

/* The files are made in this order, so one that is missing before another has been lost. */
static bool check_files(const char *directory, Error *err) {
    static const char *const names[] = {FORMAT_FILE, STORE_FILE, CATALOG_FILE, LOG_FOLDER};
    for (size_t i = COUNT_OF(names) - 1; i; i--)
        if (has_contents(directory, names[i]) && !has_contents(directory, names[i - 1]))
            return error_set(err, SQLSTATE_DATA_CORRUPTED, "\"%s/%s\" is missing or empty",
                             directory, names[i - 1]);
    return true;
}

/* Until the store exists, a crash may have left the label unsynced or as zeroes. */
static bool label_if_new(const Label *label, Error *err) {
    if (has_contents(label->directory, STORE_FILE)) return true;
    Buf found = {0};
    bool ok = file_read(label->path, &found, err);
    const char *text = buf_cstr(&found);
    if (ok && found.len <= strlen(FORMAT_LABEL) && (!*text || !strcmp(text, FORMAT_LABEL)))
        ok = write_label(label, FORMAT_LABEL, err);
    buf_free(&found);
    return ok;
}

bool directory_claim(const char *path, int *lock, Error *err) {
    Label label = label_in(path, -1);
    bool ok = file_make_dir(path, err) &&
              (has_contents(path, FORMAT_FILE) || check_files(path, err)) &&
              open_label(&label, O_RDWR | O_CREAT, err) && label_if_new(&label, err) &&
              check_label(&label, err) && check_files(path, err);
    return hand_over(&label, ok, lock);
}

bool directory_claim_stopped(const char *path, int *lock, Error *err) {
    Label label = label_in(path, -1);
    bool ok =
        open_label(&label, O_RDONLY, err) && check_label(&label, err) && check_files(path, err);
    return hand_over(&label, ok, lock);
}

static bool check_empty(const char *path, Error *err) {
    Arena arena = {0};
    StringList names = {0};
    bool ok = file_list_dir(path, &arena, &names, err) &&
              (!names.len ||
               error_set(err, SQLSTATE_DUPLICATE_FILE, "directory \"%s\" is not empty", path));
    arena_release(&arena);
    return ok;
}

bool directory_begin_copy(const char *path, int *lock, Error *err) {
    Label label = label_in(path, -1);
    bool ok = file_make_dir(path, err) && check_empty(path, err) &&
              (!chmod(path, 0700) || error_errno(err, "could not make \"%s\" private", path)) &&
              open_label(&label, O_RDWR | O_CREAT | O_EXCL, err) &&
              write_label(&label, UNFINISHED_LABEL, err);
    return hand_over(&label, ok, lock);
}

bool directory_finish_copy(const char *path, int lock, Error *err) {
    Label label = label_in(path, lock);
    return file_sync_dir(path, err) && write_label(&label, FORMAT_LABEL, err);
}

/* A version is saved only when the one before it is in force. */
bool directory_check_versions(uint64_t in_force, uint64_t newest, Error *err) {
    return newest <= in_force + 1 ||
           error_set(err, SQLSTATE_DATA_CORRUPTED,
                     "the log has lost its end: it reaches catalog version %" PRIu64 " of %" PRIu64,
                     in_force, newest);
}
