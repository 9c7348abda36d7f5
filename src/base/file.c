#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_make_dir(const char *path, Error *err) {
    struct stat status;
    if (!stat(path, &status)) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) || error_errno(err, "could not use \"%s\"", path);
    }
    if (errno != ENOENT || !*path) return error_errno(err, "could not use \"%s\"", path);
    char *copy = mem_strdup(path);
    const char *parent = dirname(copy);
    bool ok = file_make_dir(parent, err);
    if (ok && mkdir(path, 0700) && errno != EEXIST)
        ok = error_errno(err, "could not create directory \"%s\"", path);
    ok = ok && file_sync_dir(parent, err);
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
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            list_push(arena, names, arena_strdup(arena, entry->d_name));
    closedir(dir);
    return true;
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

bool file_sync(int fd, const char *path, Error *err) {
    return !fdatasync(fd) || error_errno(err, "could not sync \"%s\"", path);
}
