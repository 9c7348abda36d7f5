/* cli/main.c: picks the subcommand. */
#include "base/version.h"
#include "cli/help.h"

#include <signal.h>
#include <stdio.h>

const Subcommand *const subcommands[] = {&serve_subcommand,
                                         &demo_subcommand,
                                         &apply_subcommand,
                                         &dump_subcommand,
                                         &test_subcommand,
                                         &backup_subcommand,
                                         &check_subcommand,
                                         &compact_subcommand,
                                         &completion_subcommand,
                                         &manual_subcommand,
                                         NULL};

static const Subcommand *find(const char *name) {
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
        if (!strcmp(name, (*subcommand)->name)) return *subcommand;
    fprintf(stderr, "freshet: unknown command \"%s\"\nSee `freshet --help`.\n", name);
    return NULL;
}

static int run(const Subcommand *subcommand, char **words) {
    Arena arena = {0};
    Arguments arguments;
    Error err;
    int status = EXIT_SUCCESS;
    if (!arguments_parse(subcommand, words, &arena, &arguments, &err))
        status = report_error(&err, EXIT_USAGE);
    else if (arguments.wants_help)
        help_print(subcommand);
    else
        status = subcommand->run(&arguments);
    arena_release(&arena);
    return status;
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write fails instead, and is reported. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    bool wants_help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (wants_help && argc == 2) {
        help_print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(word, "--version")) {
        puts("freshet " FRESHET_VERSION);
        return EXIT_SUCCESS;
    }
    const Subcommand *subcommand = find(wants_help ? argv[2] : word);
    if (!subcommand) return EXIT_USAGE;
    return run(subcommand, wants_help ? (char *[]){"--help", NULL} : argv + 2);
}
