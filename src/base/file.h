/* base/file.h: the file operations that durability rests on. Errors name the path. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Creates it and its parents, private to the user, and syncs the new names. */
MUST_USE bool file_make_dir(const char *path, Error *err);
MUST_USE bool file_sync_dir(const char *path, Error *err);

/* The names in a directory, in `arena`, in no order. */
MUST_USE bool file_list_dir(const char *path, Arena *arena, StringList *names, Error *err);

MUST_USE bool file_read(const char *path, Buf *out, Error *err);
MUST_USE bool file_write_at(int fd, const char *path, Bytes bytes, size_t offset, Error *err);
MUST_USE bool file_sync(int fd, const char *path, Error *err);
