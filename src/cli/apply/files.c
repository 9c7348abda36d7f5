/* cli/apply/files.c: finds the SQL files under a path. */
#include "base/file.h"
#include "cli/apply/project.h"

#include <sys/stat.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool sql_files_wants(const char *name) {
    const char *dot = strrchr(name, '.');
    return *name != '.' && dot && !strcmp(dot, ".sql");
}

bool sql_files_find(Arena *arena, const char *path, SqlFiles *out, Error *err) {
    if (!is_folder(path)) {
        list_push(arena, &out->files, path);
        return true;
    }
    StringList names = {0};
    list_push(arena, &out->folders, path);
    if (!file_list_dir(path, arena, &names, err)) return false;
    if (names.len) qsort(names.items, names.len, sizeof *names.items, compare_names);
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    for (size_t i = 0; i < names.len; i++) {
        const char *name = names.items[i];
        const char *child = arena_printf(arena, "%s%s%s", path, separator, name);
        bool wanted = sql_files_wants(name) || (*name != '.' && is_folder(child));
        if (wanted && !sql_files_find(arena, child, out, err)) return false;
    }
    return true;
}
