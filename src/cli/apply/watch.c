/* cli/apply/watch.c: --watch. Folders are watched, and not files, because an editor may save by
 * renaming a new file over the old one. Any change is answered by reading everything again. */
#include "cli/apply/converge.h"
#include "cli/apply/project.h"
#include "cli/apply/remote.h"
#include "cli/files.h"
#include "cli/subcommand.h"

#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

/* A file that is missing for a moment must not be pruned, so that waits longer. */
enum { QUIET_MS = 100, PRUNING_QUIET_MS = 1000, RETRY_MS = 2000, FOR_EVER = -1 };

#define EVENTS                                                                                     \
    (IN_CLOSE_WRITE | IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)

typedef struct Watch {
    const ConvergeOptions *options;
    int fd;
    bool is_partial; /* Some folder could not be watched. */
    Error shown;     /* The last failure, which a retry does not repeat. */
} Watch;

static void watch_folder(Watch *watch, const char *folder) {
    watch->is_partial |= inotify_add_watch(watch->fd, folder, EVENTS | IN_ONLYDIR) < 0;
}

static void watch_parent(Watch *watch, Arena *arena, const char *path) {
    watch_folder(watch, dirname(arena_strdup(arena, path)));
}

static void add_watches(Watch *watch) {
    Arena arena = {0};
    FoundFiles found = {0};
    Error ignored; /* Reading the files reports it. */
    watch->is_partial = false;
    for (size_t i = 0; i < watch->options->paths.len; i++)
        watch->is_partial |=
            !files_find(watch->options->paths.items[i], SQL_SUFFIX, &arena, &found, &ignored);
    for (size_t i = 0; i < found.folders.len; i++) watch_folder(watch, found.folders.items[i]);
    for (size_t i = 0; i < found.files.len; i++) {
        char *target = mem_adopt(realpath(found.files.items[i], NULL));
        watch_parent(watch, &arena, found.files.items[i]);
        if (target) watch_parent(watch, &arena, target);
        free(target);
    }
    arena_release(&arena);
}

static bool matters(const Watch *watch, const struct inotify_event *event) {
    if (!event->len) return !(event->mask & IN_IGNORED);
    if (files_wants(event->name, SQL_SUFFIX) || (event->mask & IN_ISDIR && *event->name != '.'))
        return true;
    for (size_t i = 0; i < watch->options->paths.len; i++) {
        const char *path = watch->options->paths.items[i], *slash = strrchr(path, '/');
        if (!strcmp(slash ? slash + 1 : path, event->name)) return true;
    }
    return false;
}

static bool read_events(const Watch *watch) {
    _Alignas(struct inotify_event) char events[16 * KB];
    ssize_t len = read(watch->fd, events, sizeof events);
    bool found = false;
    for (ssize_t at = 0; at < len;) {
        const struct inotify_event *event = (const void *)&events[at];
        found |= matters(watch, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return found;
}

/* False after `timeout_ms` with no event, or when interrupted. */
static bool wait_for_change(const Watch *watch, int timeout_ms) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    struct pollfd wanted = {watch->fd, POLLIN};
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    bool changed = false;
    while (!changed && !interrupted() &&
           ppoll(&wanted, 1, timeout_ms == FOR_EVER ? NULL : &timeout, &before) > 0)
        changed = read_events(watch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return changed;
}

static Convergence converge_and_report(Watch *watch, bool is_retry) {
    Error err;
    Convergence outcome = converge(watch->options, &err);
    if (outcome == CONVERGED) *err.message = '\0';
    if (outcome != CONVERGED && !(is_retry && !strcmp(err.message, watch->shown.message)))
        report_error(&err, EXIT_FAILURE);
    watch->shown = err;
    return outcome;
}

bool converge_on_save(const ConvergeOptions *options, Error *err) {
    Watch watch = {options, inotify_init1(IN_CLOEXEC)};
    if (watch.fd < 0) return error_errno(err, "could not watch the files");
    for (bool saved = true; !interrupted();) {
        add_watches(&watch); /* First, so that a save during the work is not missed. */
        bool retries = converge_and_report(&watch, !saved) == CONVERGE_UNREACHABLE;
        saved = wait_for_change(&watch, retries || watch.is_partial ? RETRY_MS : FOR_EVER);
        while (saved && wait_for_change(&watch, options->prune ? PRUNING_QUIET_MS : QUIET_MS))
            add_watches(&watch);
    }
    close(watch.fd);
    return true;
}
