/* base/file.h: the file operations that durability rests on. Errors name the path. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Creates it and its parents, private to the user, and syncs the new names. */
MUST_USE bool file_make_dir(const char *path, Error *err);
MUST_USE bool file_sync_dir(const char *path, Error *err);

/* The names in a directory, in `arena`, in no order. A list cut short is a failure. */
MUST_USE bool file_list_dir(const char *path, Arena *arena, StringList *names, Error *err);

MUST_USE bool file_read(const char *path, Buf *out, Error *err);
MUST_USE bool file_write_at(int fd, const char *path, Bytes bytes, size_t offset, Error *err);
MUST_USE bool file_sync(int fd, const char *path, Error *err);

/* Writes and syncs bytes that the file already has, for recovery. If an earlier sync of them
 * failed, the kernel may show them and yet never write them out. */
MUST_USE bool file_rewrite(int fd, const char *path, Bytes bytes, size_t offset, Error *err);

size_t file_free_bytes(int fd); /* On its file system; SIZE_MAX if that does not say. */

/* Sets disk space aside from `*reserved` to `end`, and moves `*reserved`. The file's size stays.
 * A file system that cannot do this is only checked for room, and then `*reserved` stays too. */
MUST_USE bool file_reserve(int fd, const char *path, size_t *reserved, size_t end, Error *err);
