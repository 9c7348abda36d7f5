/* cli/manual.c: `freshet manual`, which prints the manual page in roff. */
#include "base/version.h"
#include "cli/help.h"

static const char opening[] =
    ".TH FRESHET 1 \"\" \"Freshet " FRESHET_VERSION "\"\n"
    ".ad l\n.nh\n"
    ".SH NAME\nfreshet \\- " PROGRAM_SUMMARY "\n"
    ".SH SYNOPSIS\n.B freshet\n.I COMMAND\n.RI [ FLAGS ]\n"
    ".br\n.B freshet \\-\\-help\n|\n.B \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "Freshet maintains materialized views over Kafka topics, PostgreSQL databases, webhooks and\n"
    "tables, and serves them to PostgreSQL clients and over HTTP.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    "A flag can also be set in the environment:\n.B \\-\\-some\\-flag\nas\n.BR FRESHET_SOME_FLAG "
    ".\n"
    "The command line wins.\n"
    ".SH EXIT STATUS\n"
    "0 for success, 1 for a failure, and 2 for a command line that cannot be understood.\n"
    ".SH SEE ALSO\n.BR psql (1).\n"
    "The whole manual is installed in\n.IR share/doc/freshet .\n";

/* One line of text, after `request` if there is one. */
static void print_line(const char *request, const char *text) {
    printf("%s\\&", request);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') putchar('\\');
        putchar(*text);
    }
    putchar('\n');
}

static void print_command(const Subcommand *subcommand, Arena *arena) {
    print_line(".SS freshet ", help_usage(subcommand, arena));
    print_line("", arena_printf(arena, "%s. %s", subcommand->summary, subcommand->details));
    for (const Flag *const *flag = subcommand->flags; *flag; flag++) {
        print_line(".TP\n.B ", help_flag_usage(*flag, arena));
        print_line("", help_flag_text(*flag, arena));
    }
    print_line(".PP\nExample:\n.B freshet ", subcommand->example);
}

static int print_manual(const Arguments *arguments) {
    Arena arena = {0};
    fputs(opening, stdout);
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
        print_command(*subcommand, &arena);
    fputs(closing, stdout);
    arena_release(&arena);
    return help_finish();
}

const Subcommand manual_subcommand = {"manual",
                                      NULL,
                                      "Print the manual page",
                                      no_flags,
                                      print_manual,
                                      .details = "It is in roff, for man.",
                                      .example = "manual | man -l -"};
