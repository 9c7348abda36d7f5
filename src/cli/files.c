#include "cli/files.h"

#include "base/file.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { WALK_FILES = 16 };

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(StringList *strings) {
    if (strings->len) qsort(strings->items, strings->len, sizeof *strings->items, compare_strings);
}

static bool is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool files_wants(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return *name != '.' && dot && !strcmp(dot, suffix);
}

bool files_find(const char *path, const char *suffix, Arena *arena, FoundFiles *out, Error *err) {
    if (!is_folder(path)) {
        list_push(arena, &out->files, path);
        return true;
    }
    StringList names = {0};
    list_push(arena, &out->folders, path);
    if (!file_list_dir(path, arena, &names, err)) return false;
    strings_sort(&names);
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.items[i];
        const char *child = arena_printf(arena, "%s%s%s", path, separator, name);
        bool wanted = files_wants(name, suffix) || (*name != '.' && is_folder(child));
        if (wanted && !files_find(child, suffix, arena, out, err)) return false;
    }
    return true;
}

bool files_require(const char *path, const char *suffix, Arena *arena, FoundFiles *out,
                   Error *err) {
    size_t before = out->files.len;
    return files_find(path, suffix, arena, out, err) &&
           (out->files.len > before ||
            error_set(err, SQLSTATE_UNDEFINED_FILE, "no %s files under \"%s\"", suffix, path));
}

char *temp_dir_make(Error *err) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/freshet-XXXXXX", parent);
    if (mkdtemp(path)) return mem_strdup(path);
    error_fill_errno(err, "could not create a directory in \"%s\"", parent);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    remove(path);
    return 0;
}

void temp_dir_remove(const char *path) {
    nftw(path, remove_entry, WALK_FILES, FTW_DEPTH | FTW_PHYS);
}
