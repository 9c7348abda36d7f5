/* A library to preload. If $HELD_DISK_GATE names a FIFO, the next sync of a file in $HELD_DISK_DIR
 * removes it, and lasts until its writer has come and gone. */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_in(int fd, const char *directory) {
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return directory && readlink(link, path, sizeof path - 1) > 0 &&
           !strncmp(path, directory, strlen(directory));
}

static void wait_at(const char *fifo) {
    int gate = open(fifo, O_RDONLY | O_CLOEXEC);
    if (gate < 0) return;
    unlink(fifo);
    for (char byte; read(gate, &byte, 1) > 0;) {
    }
    close(gate);
}

int fdatasync(int fildes) {
    const char *fifo = getenv("HELD_DISK_GATE");
    if (fifo && is_in(fildes, getenv("HELD_DISK_DIR"))) wait_at(fifo);
    return (int)syscall(SYS_fdatasync, fildes);
}
