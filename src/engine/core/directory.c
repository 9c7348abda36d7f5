#include "engine/core/directory.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* The contents of the file `format`. It covers the log, the store and the catalog. */
#define FORMAT "freshet 1\n"

static bool take_lock(int fd, const char *directory, Error *err) {
    if (!flock(fd, LOCK_EX | LOCK_NB)) return true;
    if (errno != EWOULDBLOCK) return error_errno(err, "could not lock \"%s\"", directory);
    error_set(err, SQLSTATE_OBJECT_IN_USE, "data directory \"%s\" is already in use", directory);
    error_hint(err, "Stop the other server, or give this one another --data-dir.");
    return false;
}

static bool check_format(int fd, const char *path, const char *directory, Error *err) {
    Buf found = {0};
    bool ok = file_read(path, &found, err);
    if (ok && !found.len) {
        ok = file_write_at(fd, path, bytes_of_str(FORMAT), 0, err) && file_sync(fd, path, err) &&
             file_sync_dir(directory, err);
    } else if (ok && !bytes_equal(buf_bytes(&found), bytes_of_str(FORMAT))) {
        ok = error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                       "data directory \"%s\" has a format that this version cannot read",
                       directory);
        error_hint(err, "Use the version of Freshet that wrote it, or a later one.");
    }
    buf_free(&found);
    return ok;
}

bool directory_claim(const char *path, int *lock, Error *err) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/format", path);
    *lock = -1;
    if (!file_make_dir(path, err)) return false;
    int fd = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) return error_errno(err, "could not open \"%s\"", file);
    if (take_lock(fd, path, err) && check_format(fd, file, path, err))
        *lock = fd;
    else
        close(fd);
    return *lock >= 0;
}
