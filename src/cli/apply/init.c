/* It connects through a socket in a private directory. So it needs no password, and no client is
 * served before it is done. */
#include "cli/apply/init.h"

#include "base/log.h"
#include "catalog/privileges.h"
#include "cli/apply/converge.h"
#include "cli/apply/remote.h"
#include "cli/files.h"
#include "engine/session.h"
#include "pgwire/listener.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PORT "1" /* libpq names the socket after it. */

static void log_line(const char *line) {
    log_event(LOG_LEVEL_INFO, LOG_FIELDS("init"), "--init: %s", line);
}

static bool listen_in(const char *directory, ListenSocket *out, Error *err) {
    struct sockaddr_un address = {AF_UNIX};
    int len = snprintf(address.sun_path, sizeof address.sun_path, "%s/.s.PGSQL." PORT, directory);
    if ((size_t)len >= sizeof address.sun_path || *directory != '/' || strpbrk(directory, "',\\"))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "--init needs TMPDIR to be a short, plain and absolute path");
    out->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (out->fd >= 0 && !bind(out->fd, (struct sockaddr *)&address, sizeof address) &&
            !listen(out->fd, SOMAXCONN)) ||
           error_errno(err, "could not listen in \"%s\"", directory);
}

static bool apply_through(const char *directory, const char *path, Error *err) {
    char url[256];
    snprintf(url, sizeof url,
             "host='%s' port=" PORT " user=" SUPERUSER_NAME " dbname=" DATABASE_NAME, directory);
    ConvergeOptions options = {url, {&path, 1}, .report = log_line, log_line};
    sigset_t blocked, allowed;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    allowed = blocked;
    sigdelset(&allowed, SIGINT);
    sigdelset(&allowed, SIGTERM);
    interrupts_catch();
    pthread_sigmask(SIG_SETMASK, &allowed, NULL);
    bool ok = converge(&options, err) == CONVERGED;
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return interrupted() ? error_set(err, SQLSTATE_QUERY_CANCELED, "--init was interrupted") : ok;
}

bool init_apply(Engine *engine, const char *path, Error *err) {
    char *directory = temp_dir_make(err);
    if (!directory) return false;
    ListenSocket socket = {-1};
    Listener *listener = NULL;
    bool ok = listen_in(directory, &socket, err) &&
              (listener = listener_start((Service){&socket, engine, .is_private = true}, err)) &&
              apply_through(directory, path, err);
    listener_stop(listener);
    if (socket.fd >= 0) close(socket.fd);
    temp_dir_remove(directory);
    free(directory);
    return ok;
}
