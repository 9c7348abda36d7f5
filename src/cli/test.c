/* cli/test.c: `freshet test`. Finds the files and runs several at once. */
#include "base/thread.h"
#include "cli/files.h"
#include "cli/machine.h"
#include "cli/slt_run.h"
#include "cli/subcommand.h"
#include "cli/throwaway.h"

#include <stdio.h>

#define TEST_SUFFIX ".slt"

enum { JOBS_MAX = 64, TIMEOUT_MAX = 24 * 60 * 60 };

/* FRESHET_URL names the server to apply to, and tests must not run on that. */
static const Flag url_flag = {
    "url", "URL", NULL, "A running Freshet or PostgreSQL (default: a new server for each file)",
    .ignores_environment = true};
static const Flag jobs_flag = {"jobs", "N", NULL,
                               "Files to run at once (default: all cores, or 1 with --url)"};
static const Flag timeout_flag = {"timeout", "SECONDS", "60", "How long one record may take"};
static const Flag update_flag = {"update", NULL, NULL,
                                 "Rewrite the rows and counts that records expect, for review"};

typedef struct Suite {
    SltOptions options;
    StringList files;
    atomic_size_t next, passed;
} Suite;

static bool find_files(const StringList *paths, Arena *arena, StringList *files, Error *err) {
    FoundFiles found = {0};
    for (size_t i = 0; i < paths->len; i++)
        if (!files_require(paths->items[i], TEST_SUFFIX, arena, &found, err)) return false;
    *files = found.files;
    return true;
}

static void *run_files(void *arg) {
    Suite *suite = arg;
    for (size_t i; (i = suite->next++) < suite->files.len;) {
        Buf report = {0};
        suite->passed += slt_run_file(suite->files.items[i], &suite->options, &report);
        fputs(buf_cstr(&report), stdout);
        buf_free(&report);
    }
    return NULL;
}

static int run_suite(Suite *suite, int jobs) {
    Thread threads[JOBS_MAX];
    Error ignored; /* Fewer threads only take longer. */
    int started = 0;
    while (started + 1 < jobs &&
           thread_start(&threads[started], "test", run_files, suite, &ignored))
        started++;
    run_files(suite);
    while (started) thread_join(threads[--started]);
    printf("%zu of %zu files pass\n", (size_t)suite->passed, suite->files.len);
    return suite->passed == suite->files.len ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int test(const Arguments *arguments) {
    Suite suite = {.options.url = flag_text(arguments, &url_flag)};
    int cores = machine_cores(), jobs = suite.options.url ? 1 : MIN(cores, JOBS_MAX);
    Error err;
    if (!flag_switch(arguments, &update_flag, &suite.options.update, &err) ||
        !flag_count(arguments, &jobs_flag, JOBS_MAX, &jobs, &err) ||
        !flag_count(arguments, &timeout_flag, TIMEOUT_MAX, &suite.options.timeout_seconds, &err))
        return report_error(&err, EXIT_USAGE);
    throwaway_clear_environment();
    Arena arena = {0};
    int status = find_files(&arguments->operands, &arena, &suite.files, &err)
                     ? run_suite(&suite, jobs)
                     : report_error(&err, EXIT_FAILURE);
    arena_release(&arena);
    return status;
}

static const Flag *const flags[] = {&url_flag, &jobs_flag, &timeout_flag, &update_flag, NULL};

const Subcommand test_subcommand = {
    "test",
    "PATH...",
    "Run sqllogictest files",
    flags,
    test,
    .details =
        "Each PATH is a sqllogictest file or a folder of them. It exits with 1 if a record fails.",
    .example = "test views/"};
