/* cli/files.h: the files that a command is given, and its temporary directories. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct FoundFiles {
    StringList files, folders;
} FoundFiles;

/* Adds `path` itself, or if it is a folder the files at any depth that files_wants, sorted within
 * each folder. The names live in `arena`, or are `path`. */
MUST_USE bool files_find(const char *path, const char *suffix, Arena *arena, FoundFiles *out,
                         Error *err);
/* Likewise, but fails if that adds no file. */
MUST_USE bool files_require(const char *path, const char *suffix, Arena *arena, FoundFiles *out,
                            Error *err);
/* A name that starts with a dot, as those of editors' lock files do, is passed over. */
bool files_wants(const char *name, const char *suffix);

void strings_sort(StringList *strings);

/* Makes a private directory under $TMPDIR. The caller frees the path. */
MUST_USE char *temp_dir_make(Error *err);
void temp_dir_remove(const char *path); /* With all that is in it. */
