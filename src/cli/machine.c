#include "cli/machine.h"

#include "base/file.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* A file of one number, or of a quota and a period. Infinite if it is missing or says "max". */
static double read_limit(const char *directory, const char *name) {
    Buf path = {0}, text = {0};
    Error ignored;
    double limit = INFINITY;
    buf_printf(&path, "%s/%s", directory, name);
    if (file_read(buf_cstr(&path), &text, &ignored)) {
        char *end;
        double quota = strtod(buf_cstr(&text), &end), period = strtod(end, NULL);
        if (quota > 0) limit = period > 0 ? quota / period : quota;
    }
    buf_free(&path);
    buf_free(&text);
    return limit;
}

/* The least limit on our group and those above it. `marker` comes before the group's path in
 * /proc/self/cgroup. */
static double group_limit(const char *root, const char *marker, const char *name) {
    Buf groups = {0};
    Error ignored;
    const char *line = file_read("/proc/self/cgroup", &groups, &ignored)
                           ? strstr(buf_cstr(&groups), marker)
                           : NULL;
    const char *group = line ? line + strlen(marker) : "";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s", root, (int)strcspn(group, "\n"), group);
    buf_free(&groups);
    double limit = read_limit(path, name);
    for (char *slash; (slash = strrchr(path + strlen(root), '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(path, name));
    }
    return limit;
}

int machine_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    return (int)fmin((double)MAX(cores, 1), ceil(group_limit(CGROUP_ROOT, "0::", "cpu.max")));
}

size_t machine_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 = group_limit(CGROUP_ROOT "/memory", ":memory:", "memory.limit_in_bytes");
    double version_2 = group_limit(CGROUP_ROOT, "0::", "memory.max");
    return (size_t)fmin(installed, fmin(version_1, version_2));
}

void machine_allow_many_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}
