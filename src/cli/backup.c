/* cli/backup.c: `freshet backup`, `freshet check` and `freshet compact`. */
#include "cli/apply/remote.h"
#include "cli/subcommand.h"
#include "engine/offline.h"

#include <stdio.h>

static void print_damage(const Error *damage) { report_error(damage, EXIT_FAILURE); }

static double megabytes(size_t bytes) { return (double)bytes / MB; }

static void print_contents(const Findings *findings) {
    printf("%zu objects, %zu blocks (%.1f MB), %zu log records\n", findings->objects,
           findings->blocks, megabytes(findings->block_bytes), findings->records);
}

static bool write_piece(void *restore, Bytes piece, Error *err) {
    return restore_write(restore, piece, err);
}

static int backup(const Arguments *arguments) {
    const char *path = arguments->operands.items[0];
    Findings findings = {print_damage};
    Arena arena = {0};
    Remote remote = {0};
    Restore *restore = NULL;
    Error err;
    interrupts_catch();
    bool ok = remote_open(&remote, flag_text(arguments, &url_flag), &err) &&
              remote_run(&remote, "SET statement_timeout = 0", &arena, NULL, &err) &&
              (restore = restore_open(path, &err)) &&
              sql_stream(remote.connection, "BACKUP", interrupted, write_piece, restore, &err);
    remote_close(&remote);
    ok = ok && restore_finish(restore, &findings, &err);
    restore_close(restore);
    arena_release(&arena);
    if (!ok) return report_error(&err, EXIT_FAILURE);
    printf("backed up to %s: ", path);
    print_contents(&findings);
    return EXIT_SUCCESS;
}

static int check(const Arguments *arguments) {
    const char *path = arguments->operands.items[0];
    Findings findings = {print_damage};
    Error err;
    if (!offline_check(path, &findings, &err)) return report_error(&err, EXIT_FAILURE);
    if (findings.damage) return EXIT_FAILURE;
    if (findings.torn_bytes)
        printf("warning: the log ends with an unfinished record of %zu bytes, which the next start "
               "drops\n",
               findings.torn_bytes);
    if (findings.lacks_last_ddl) puts("warning: the log lacks the catalog's last change");
    bool is_in_doubt = findings.torn_bytes || findings.lacks_last_ddl;
    if (is_in_doubt)
        puts("A commit that never finished leaves this, but so does a log that has lost its end.");
    printf("%s is %s: ", path, is_in_doubt ? "otherwise sound" : "sound");
    print_contents(&findings);
    return EXIT_SUCCESS;
}

static int compact(const Arguments *arguments) {
    const char *path = arguments->operands.items[0];
    Shrinkage sizes;
    Error err;
    if (!offline_compact(path, &(Findings){print_damage}, &sizes, &err))
        return report_error(&err, EXIT_FAILURE);
    printf("compacted %s from %.1f MB to %.1f MB\n", path, megabytes(sizes.before),
           megabytes(sizes.after));
    return EXIT_SUCCESS;
}

const Subcommand backup_subcommand = {
    "backup",
    "DIR",
    "Copy a running server to a new data directory",
    (const Flag *const[]){&url_flag, NULL},
    backup,
    .details = "DIR is on this machine, and must be missing or empty. It gets the server's state "
               "at one moment, secrets included, so this takes a superuser. To restore, serve it.",
    .example = "backup /backups/monday --url postgres://freshet@db:6875/freshet"};

const Subcommand check_subcommand = {
    "check",
    "DIR",
    "Verify a stopped server's data directory",
    no_flags,
    check,
    .details = "It reads the log, the catalog and every block, and changes nothing. It names any "
               "damage, and then exits with 1.",
    .example = "check /backups/monday"};

const Subcommand compact_subcommand = {"compact",
                                       "DIR",
                                       "Give a stopped server's free space back to the file system",
                                       no_flags,
                                       compact,
                                       .details =
                                           "It needs room for a second copy of the data that is in "
                                           "use, and can be killed at any moment.",
                                       .example = "compact /srv/freshet"};
