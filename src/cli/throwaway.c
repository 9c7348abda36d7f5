#include "cli/throwaway.h"

#include "base/file.h"
#include "cli/files.h"
#include "cli/server.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_PATH_FORMAT "%s/server.log"

enum { EXIT_POLL_MS = 1 };

void throwaway_clear_environment(void) {
    for (const Flag *const *flag = serve_subcommand.flags; *flag; flag++)
        if (*flag != &workers_flag && *flag != &memory_flag && *flag != &memory_limit_flag)
            flag_unset_variable(*flag);
}

static pid_t spawn(const char *directory, const char *clock, int output) {
    char data[PATH_MAX], log_path[PATH_MAX];
    snprintf(data, sizeof data, "%s/data", directory);
    snprintf(log_path, sizeof log_path, LOG_PATH_FORMAT, directory);
    pid_t pid = fork();
    if (pid) return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    execl("/proc/self/exe", "freshet", "serve", "--data-dir", data, "--listen", "127.0.0.1:0",
          "--http", "off", *clock ? "--test-clock" : NULL, clock, NULL);
    _exit(EXIT_FAILURE);
}

static bool read_url(Throwaway *server, int output, int timeout_seconds) {
    char text[512] = "";
    size_t len = 0;
    struct pollfd wanted = {output, POLLIN};
    while (poll(&wanted, 1, timeout_seconds * 1000) > 0) {
        ssize_t got = read(output, text + len, sizeof text - 1 - len);
        if (got <= 0) break;
        len += (size_t)got;
        const char *url = strstr(text, READY_LINE_PREFIX);
        if (!url || !strchr(url, '\n')) continue;
        url += strlen(READY_LINE_PREFIX);
        snprintf(server->url, sizeof server->url, "%.*s", (int)strcspn(url, "\n"), url);
        return true;
    }
    return false;
}

bool throwaway_start(Throwaway *server, int timeout_seconds, Error *err) {
    int output[2];
    if (!server->directory && !(server->directory = temp_dir_make(err))) return false;
    if (pipe2(output, O_CLOEXEC)) return error_errno(err, "could not create a pipe");
    pid_t pid = spawn(server->directory, server->clock, output[1]);
    bool ok = pid > 0 || error_errno(err, "could not start a server");
    server->pid = MAX(pid, 0);
    close(output[1]);
    if (ok && !read_url(server, output[0], timeout_seconds))
        ok = error_set(err, SQLSTATE_CONNECTION_FAILURE, "the server did not start");
    close(output[0]);
    return ok;
}

bool throwaway_stop(Throwaway *server, bool crash, int timeout_seconds, Error *err) {
    pid_t pid = server->pid;
    int64_t deadline = clock_monotonic_ns() + timeout_seconds * NS_PER_SECOND;
    int status = 0;
    server->pid = 0;
    if (!pid) return true;
    kill(pid, crash ? SIGKILL : SIGTERM);
    while (!waitpid(pid, &status, WNOHANG)) {
        if (clock_monotonic_ns() > deadline) kill(pid, SIGKILL);
        poll(NULL, 0, EXIT_POLL_MS);
    }
    if (WIFEXITED(status))
        return !WEXITSTATUS(status) ||
               error_set(err, SQLSTATE_INTERNAL_ERROR, "the server exited with status %d",
                         WEXITSTATUS(status));
    if (WTERMSIG(status) != SIGKILL)
        return error_set(err, SQLSTATE_INTERNAL_ERROR, "the server died of SIG%s",
                         sigabbrev_np(WTERMSIG(status)));
    return crash || error_set(err, SQLSTATE_INTERNAL_ERROR, "the server did not stop within %d s",
                              timeout_seconds);
}

void throwaway_read_log(const Throwaway *server, Buf *out) {
    char path[PATH_MAX];
    Error err;
    if (!server->directory) return;
    snprintf(path, sizeof path, LOG_PATH_FORMAT, server->directory);
    if (!file_read(path, out, &err)) buf_str(out, err.message);
}

void throwaway_remove(Throwaway *server) {
    if (server->directory) temp_dir_remove(server->directory);
    free(server->directory);
    server->directory = NULL;
}
