#include "cli/apply/remote.h"

#include "engine/statements/secret.h"

enum { ROLLBACK_SECONDS = 30 };

const Flag url_flag = {"url", "URL", "postgres://freshet@localhost:6875/freshet", "The server"};

static void on_notice(void *context, const PGresult *result) {
    Remote *remote = context;
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!sqlstate || !severity || !message) return;
    if (!strcmp(sqlstate, SECRET_UNCHANGED))
        remote->secret_unchanged = true;
    else if (remote->notice && !(remote->only_warnings && !strcmp(severity, "NOTICE")))
        remote->notice(message);
}

bool remote_open(Remote *remote, const char *url, Error *err) {
    remote->connection = sql_connect(url, NULL, err);
    remote->lost = !remote->connection;
    if (remote->lost) return false;
    PQsetNoticeReceiver(remote->connection, on_notice, remote);
    return true;
}

void remote_close(Remote *remote) {
    PQfinish(remote->connection);
    remote->connection = NULL;
}

bool remote_run(Remote *remote, const char *sql, Arena *arena, Reply *rows, Error *err) {
    if (interrupted()) return error_set(err, SQLSTATE_QUERY_CANCELED, "interrupted");
    remote->secret_unchanged = false;
    Reply reply = sql_run_cancellable(remote->connection, sql, interrupted, arena);
    remote->lost |= reply.lost;
    if (reply.failed) *err = reply.error;
    if (rows) *rows = reply;
    return !reply.failed;
}

void remote_rollback(Remote *remote, Arena *arena) {
    if (!remote->lost && PQtransactionStatus(remote->connection) != PQTRANS_IDLE)
        sql_run(remote->connection, "ROLLBACK", NULL, ROLLBACK_SECONDS, arena);
}
