/* Takes the place of libc's file calls, for LMDB and SQLite too. Those on the simulated disk are
 * recorded, and may fail or be the last thing that the process does. */
#undef _FORTIFY_SOURCE
#include "disk.h"
#include "scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FILES_MAX = 1024 };

typedef struct OpenFile {
    bool is_simulated, syncs_writes;
    int node;
} OpenFile;

static OpenFile files[FILES_MAX];

static const OpenFile *simulated(int fd) {
    return fd >= 0 && fd < FILES_MAX && files[fd].is_simulated ? &files[fd] : NULL;
}

static int fail(int code) {
    errno = code;
    return -1;
}

static const char *name_of(const char *path) { return *path ? strrchr(path, '/') + 1 : path; }

static void may_crash(int *count, const char *action, const char *path) {
    if (!strikes(count)) return;
    trace("crash before %s %s", action, name_of(path));
    world->tally.crashes_at_syncs += count == &world->fate.crash_at_sync;
    _exit(EXIT_CRASHED);
}

static void before_change(const char *action, const char *path) {
    may_crash(&world->fate.crash_at_change, action, path);
}

static bool write_fails(const char *path) {
    if (!strikes(&world->fate.fail_write)) return false;
    trace("failed write of %s", name_of(path));
    world->tally.failed_writes++;
    return true;
}

/* Other threads run meanwhile, but not under the libraries' own locks, which are real. */
static int sync_node(int node) {
    const char *path = disk_path(node);
    if (strstr(name_of(path), ".log")) scheduler_sleep(roll(3) * NS_PER_MS);
    may_crash(&world->fate.crash_at_sync, "syncing", path);
    Fate *fate = &world->fate;
    bool fails = (!fate->ailing_file || strstr(name_of(path), fate->ailing_file)) &&
                 strikes(&fate->fail_sync);
    if (fails && fate->crash_after_failed_sync) fate->crash_at_change = 1;
    if (fails) trace("failed sync of %s", name_of(path));
    world->tally.failed_syncs += fails;
    disk_sync(node, !fails);
    return fails ? fail(EIO) : 0;
}

int fsync(int fd) { return simulated(fd) ? sync_node(files[fd].node) : syscall(SYS_fsync, fd); }

int fdatasync(int fildes) { return fsync(fildes); }

static int open_file(const char *path, int flags, va_list args) {
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    if (!disk_holds(path)) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    int node = disk_find(path);
    if (node == NO_NODE && flags & O_CREAT) before_change("creating", path);
    int fd = syscall(SYS_openat, AT_FDCWD, path, flags & ~O_SYNC, mode);
    if (fd < 0) return fd;
    assert(fd < FILES_MAX);
    if (node == NO_NODE) node = disk_add(path, false);
    if (flags & O_TRUNC) disk_truncate(node, 0);
    files[fd] = (OpenFile){true, flags & O_DSYNC, node};
    return fd;
}

int open(const char *file, int oflag, ...) {
    va_list args;
    va_start(args, oflag);
    int fd = open_file(file, oflag, args);
    va_end(args);
    return fd;
}

int close(int fd) {
    if (simulated(fd)) files[fd].is_simulated = false;
    return syscall(SYS_close, fd);
}

/* A full disk takes as much as fits. */
static ssize_t write_at(int fd, const void *data, size_t len, size_t offset) {
    int node = files[fd].node;
    before_change("writing", disk_path(node));
    if (write_fails(disk_path(node))) return fail(EIO);
    size_t end = MIN(disk_allocate(node, offset + len), offset + len);
    if (end <= offset) return len ? fail(ENOSPC) : 0;
    ssize_t wrote = syscall(SYS_pwrite64, fd, data, end - offset, offset);
    assert(wrote == (ssize_t)(end - offset));
    disk_write(node, offset, bytes_of(data, end - offset));
    return files[fd].syncs_writes && sync_node(node) ? -1 : wrote;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return simulated(fd) ? write_at(fd, buf, n, (size_t)offset)
                         : syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t write(int fd, const void *buf, size_t n) {
    if (!simulated(fd)) return syscall(SYS_write, fd, buf, n);
    ssize_t wrote = write_at(fd, buf, n, (size_t)lseek(fd, 0, SEEK_CUR));
    if (wrote > 0) lseek(fd, wrote, SEEK_CUR);
    return wrote;
}

ssize_t writev(int fd, const struct iovec *iovec, int count) {
    if (!simulated(fd)) return syscall(SYS_writev, fd, iovec, count);
    Buf whole = {0};
    for (int i = 0; i < count; i++) buf_append(&whole, iovec[i].iov_base, iovec[i].iov_len);
    ssize_t wrote = write(fd, whole.data, whole.len);
    buf_free(&whole);
    return wrote;
}

int ftruncate(int fd, off_t length) {
    if (simulated(fd)) {
        before_change("truncating", disk_path(files[fd].node));
        disk_truncate(files[fd].node, (size_t)length);
    }
    return syscall(SYS_ftruncate, fd, length);
}

int fallocate(int fd, int mode, off_t offset, off_t len) {
    assert(simulated(fd) && mode == FALLOC_FL_KEEP_SIZE);
    size_t end = (size_t)(offset + len);
    if (world->fate.cannot_reserve) return fail(EOPNOTSUPP);
    if (write_fails(disk_path(files[fd].node))) return fail(EIO);
    return disk_allocate(files[fd].node, end) < end ? fail(ENOSPC) : 0;
}

int fstatvfs(int fildes, struct statvfs *buf) {
    *buf = (struct statvfs){.f_frsize = 1, .f_blocks = SIZE_MAX, .f_bavail = disk_room()};
    return 0;
}

int mkdir(const char *path, mode_t mode) {
    if (disk_holds(path)) before_change("creating", path);
    if (syscall(SYS_mkdirat, AT_FDCWD, path, mode)) return -1;
    if (disk_holds(path)) disk_add(path, true);
    return 0;
}

int unlink(const char *name) {
    if (disk_holds(name)) before_change("removing", name);
    if (syscall(SYS_unlinkat, AT_FDCWD, name, 0)) return -1;
    if (disk_holds(name)) disk_remove(disk_find(name));
    return 0;
}

int rename(const char *old, const char *new) {
    if (disk_holds(old)) before_change("renaming", old);
    if (syscall(SYS_renameat2, AT_FDCWD, old, AT_FDCWD, new, 0)) return -1;
    if (disk_holds(old)) disk_rename(disk_find(old), new);
    return 0;
}

int open64(const char *file, int oflag, ...) __attribute__((alias("open")));
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
    __attribute__((alias("pwrite")));
int ftruncate64(int fd, off64_t length) __attribute__((alias("ftruncate")));
