#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Whoever made it may have died before the sync. Its parent need not be open to us, though. */
static bool sync_existing(const char *path, const char *parent, Error *err) {
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok =
        fd < 0 || !fsync(fd) || errno != EIO || error_errno(err, "could not sync \"%s\"", path);
    if (fd >= 0) close(fd);
    return ok;
}

static bool make_dir_in(const char *path, const char *parent, Error *err) {
    struct stat status;
    if (!stat(path, &status)) {
        if (S_ISDIR(status.st_mode)) return sync_existing(path, parent, err);
        errno = ENOTDIR;
    }
    if (errno != ENOENT || !*path) return error_errno(err, "could not use \"%s\"", path);
    if (!file_make_dir(parent, err)) return false;
    if (mkdir(path, 0700) && errno != EEXIST)
        return error_errno(err, "could not create directory \"%s\"", path);
    return file_sync_dir(parent, err);
}

bool file_make_dir(const char *path, Error *err) {
    char *copy = mem_strdup(path);
    bool ok = make_dir_in(path, dirname(copy), err);
    free(copy);
    return ok;
}

bool file_sync_dir(const char *path, Error *err) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (fd >= 0 && !fsync(fd)) || error_errno(err, "could not sync directory \"%s\"", path);
    if (fd >= 0) close(fd);
    return ok;
}

bool file_list_dir(const char *path, Arena *arena, StringList *names, Error *err) {
    DIR *dir = opendir(path);
    if (!dir) return error_errno(err, "could not read directory \"%s\"", path);
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            list_push(arena, names, arena_strdup(arena, entry->d_name));
    bool ok = !errno || error_errno(err, "could not read directory \"%s\"", path);
    closedir(dir);
    return ok;
}

bool file_read(const char *path, Buf *out, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return error_errno(err, "could not open \"%s\"", path);
    ssize_t got;
    do {
        uint8_t *at = buf_reserve(out, 64 * KB);
        got = read(fd, at, out->cap - out->len);
        if (got > 0) out->len += (size_t)got;
    } while (got > 0 || (got < 0 && errno == EINTR));
    bool ok = !got || error_errno(err, "could not read \"%s\"", path);
    close(fd);
    return ok;
}

bool file_write_at(int fd, const char *path, Bytes bytes, size_t offset, Error *err) {
    for (size_t done = 0; done < bytes.len;) {
        ssize_t wrote = pwrite(fd, bytes.ptr + done, bytes.len - done, (off_t)(offset + done));
        if (wrote < 0 && errno != EINTR) return error_errno(err, "could not write \"%s\"", path);
        if (wrote > 0) done += (size_t)wrote;
    }
    return true;
}

/* Some file systems need room even to overwrite, and a full one is no reason not to start. */
bool file_rewrite(int fd, const char *path, Bytes bytes, size_t offset, Error *err) {
    return file_write_at(fd, path, bytes, offset, err) ? file_sync(fd, path, err)
                                                       : error_is(err, SQLSTATE_DISK_FULL);
}

size_t file_free_bytes(int fd) {
    struct statvfs disk;
    return fstatvfs(fd, &disk) || !disk.f_blocks ? SIZE_MAX : disk.f_bavail * disk.f_frsize;
}

/* It looks first, because a fallocate that fails may keep all that was free. */
bool file_reserve(int fd, const char *path, size_t *reserved, size_t end, Error *err) {
    size_t more = end - *reserved;
    int code = file_free_bytes(fd) < more ? ENOSPC : EINTR;
    while (code == EINTR)
        code = fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)*reserved, (off_t)more) ? errno : 0;
    if (!code) *reserved = end;
    errno = code;
    return !code || code == EOPNOTSUPP || error_errno(err, "could not extend \"%s\"", path);
}

bool file_sync(int fd, const char *path, Error *err) {
    return !fdatasync(fd) || error_errno(err, "could not sync \"%s\"", path);
}
