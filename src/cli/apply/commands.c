/* cli/apply/commands.c: `freshet apply` and `freshet dump`. */
#include "cli/apply/converge.h"
#include "cli/apply/state.h"
#include "cli/subcommand.h"

#include <stdio.h>

static const Flag dry_run_flag = {"dry-run", NULL, NULL,
                                  "Check and print the plan; change nothing"};
static const Flag prune_flag = {
    "prune", NULL, NULL, "Drop what the files lack from their schemas, and allow losing data"};
static const Flag watch_flag = {"watch", NULL, NULL, "Apply again whenever a file is saved"};

static void print_line(const char *line) { puts(line); }
static void print_notice(const char *line) { fprintf(stderr, "notice: %s\n", line); }

static int apply(const Arguments *arguments) {
    ConvergeOptions options = {flag_text(arguments, &url_flag), arguments->operands,
                               .report = print_line, print_notice};
    Error err;
    if (!flag_switch(arguments, &dry_run_flag, &options.dry_run, &err) ||
        !flag_switch(arguments, &prune_flag, &options.prune, &err) ||
        !flag_switch(arguments, &watch_flag, &options.watch, &err))
        return report_error(&err, EXIT_USAGE);
    interrupts_catch();
    bool ok =
        options.watch ? converge_on_save(&options, &err) : converge(&options, &err) == CONVERGED;
    return ok ? EXIT_SUCCESS : report_error(&err, EXIT_FAILURE);
}

static bool print_state(Arena *arena, const State *state, Error *err) {
    DefinitionList definitions = {0};
    for (size_t i = 0; i < state->len; i++)
        if (state->items[i].definition) list_push(arena, &definitions, state->items[i].definition);
    if (!definitions_order(arena, &definitions, err)) return false;
    for (size_t i = 0; i < definitions.len; i++)
        printf("%s;\n\n", definitions.items[i]->script->original);
    for (size_t i = 0; i < state->len; i++)
        for (size_t k = 0; k < state->items[i].properties.len; k++)
            printf("%s;\n", written_text(arena, state->items[i].properties.items[k]));
    return (!fflush(stdout) && !ferror(stdout)) || error_errno(err, "could not write the dump");
}

static int dump(const Arguments *arguments) {
    Arena arena = {0};
    Remote remote = {0};
    State state;
    Error err;
    bool ok = remote_open(&remote, flag_text(arguments, &url_flag), &err) &&
              state_read(&remote, &arena, &state, &err) && print_state(&arena, &state, &err);
    remote_close(&remote);
    arena_release(&arena);
    return ok ? EXIT_SUCCESS : report_error(&err, EXIT_FAILURE);
}

const Subcommand apply_subcommand = {
    "apply",
    "PATH...",
    "Make a server match SQL files",
    (const Flag *const[]){&url_flag, &dry_run_flag, &prune_flag, &watch_flag, NULL},
    apply,
    .details = "Each PATH is a file or a folder of them. Only what differs is created or replaced, "
               "and an error names its file and line.",
    .example = "apply --dry-run views/"};

const Subcommand dump_subcommand = {
    "dump",
    NULL,
    "Print a server's definitions as SQL that apply accepts",
    (const Flag *const[]){&url_flag, NULL},
    dump,
    .details = "It has no rows and no secrets' values: for those, see backup.",
    .example = "dump > definitions.sql"};
