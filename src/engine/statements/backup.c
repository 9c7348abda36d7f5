/* engine/statements/backup.c: BACKUP, whose rows are the pieces of what `freshet backup` reads. */
#include "engine/backup.h"
#include "engine/access.h"

typedef struct BackupRows {
    Rows rows;
    Backup *backup;
    Batch row;
} BackupRows;

static bool backup_plan(Session *session, const Planner *planner, const Statement *statement,
                        Planned *out, Error *err) {
    planned_add_column(out, "piece", TYPE_BYTEA);
    return true;
}

static PortalStatus next_piece(Rows *base, int64_t deadline_ns, Batch *out, Error *err) {
    BackupRows *rows = (BackupRows *)base;
    Bytes *piece = &rows->row.columns[0].values[0].bytes;
    if (!backup_next(rows->backup, piece, err)) return PORTAL_FAILED;
    *out = rows->row;
    return piece->len ? PORTAL_ROWS : PORTAL_DONE;
}

static void close_backup(void *backup) { backup_close(backup); }

static bool backup_run(Command *command, Error *err) {
    if (!access_require_superuser(command, "make a backup", err)) return false;
    Backup *backup = backup_open(txn_engine(command->txn), err);
    if (!backup) return false;
    arena_defer(command->arena, close_backup, backup);
    BackupRows *rows = ARENA_NEW(command->arena, BackupRows);
    *rows = (BackupRows){
        {next_piece}, backup, batch_new(command->arena, &(Type){TYPE_BYTEA, -1}, 1, 1)};
    rows->row.len = 1;
    command->rows = &rows->rows;
    return true;
}

const StatementClass backup_class = {"BACKUP", ACCESS_SESSION, backup_plan, backup_run};
