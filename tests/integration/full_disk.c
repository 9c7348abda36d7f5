/* A library to preload. While the file $FULL_DISK_FLAG exists, no file can get another block. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STAT_BLOCK_BYTES = 512 };

static bool is_full(void) { return !access(getenv("FULL_DISK_FLAG"), F_OK); }

static bool lacks_room(int fd, off_t end) {
    struct stat file;
    if (fstat(fd, &file) || !S_ISREG(file.st_mode) || end <= file.st_blocks * STAT_BLOCK_BYTES ||
        !is_full())
        return false;
    errno = ENOSPC;
    return true;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return lacks_room(fd, offset + (off_t)n) ? -1 : syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    return pwrite(fd, buf, n, offset);
}

ssize_t writev(int fd, const struct iovec *iovec, int count) {
    off_t end = lseek(fd, 0, SEEK_CUR);
    for (int i = 0; i < count; i++) end += (off_t)iovec[i].iov_len;
    return lacks_room(fd, end) ? -1 : syscall(SYS_writev, fd, iovec, count);
}

int fstatvfs(int fildes, struct statvfs *buf) {
    *buf = (struct statvfs){.f_frsize = 4096, .f_blocks = 1 << 20, .f_bavail = !is_full() << 20};
    return 0;
}
