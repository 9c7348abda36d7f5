/* cli/main.c: picks the subcommand. */
#include "base/version.h"
#include "cli/subcommand.h"

#include <signal.h>
#include <stdio.h>

static const Subcommand *const subcommands[] = {
    &serve_subcommand, &demo_subcommand,   &apply_subcommand, &dump_subcommand,
    &test_subcommand,  &backup_subcommand, &check_subcommand, &compact_subcommand};

static void print_usage(FILE *out) {
    fputs("Freshet keeps SQL views up to date as their data changes.\n\n"
          "usage: freshet COMMAND [FLAGS]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-7s %s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n`freshet COMMAND --help` lists a command's flags. `freshet --version` prints the "
          "version.\n",
          out);
}

static int run(const Subcommand *subcommand, char **words) {
    Arena arena = {0};
    Arguments arguments;
    Error err;
    int status = EXIT_SUCCESS;
    if (!arguments_parse(subcommand, words, &arena, &arguments, &err))
        status = report_error(&err, EXIT_USAGE);
    else if (arguments.wants_help)
        subcommand_print_help(subcommand);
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
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(word, "--version")) {
        puts("freshet " FRESHET_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (!strcmp(word, subcommands[i]->name)) return run(subcommands[i], argv + 2);
    fprintf(stderr, "freshet: unknown command \"%s\"\nSee `freshet --help`.\n", word);
    return EXIT_USAGE;
}
