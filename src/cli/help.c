#include "cli/help.h"

enum { LINE_WIDTH = 100, FLAG_COLUMN = 30 };

const char *help_usage(const Subcommand *subcommand, Arena *arena) {
    return arena_printf(arena, "%s%s%s%s", subcommand->name, *subcommand->flags ? " [FLAGS]" : "",
                        subcommand->operands ? " " : "",
                        subcommand->operands ? subcommand->operands : "");
}

const char *help_flag_usage(const Flag *flag, Arena *arena) {
    return flag->placeholder ? arena_printf(arena, "--%s %s", flag->name, flag->placeholder)
                             : arena_printf(arena, "--%s", flag->name);
}

const char *help_flag_text(const Flag *flag, Arena *arena) {
    return flag->fallback ? arena_printf(arena, "%s (default: %s)", flag->help, flag->fallback)
                          : flag->help;
}

/* The cursor is at `indent` already. */
static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text; text += strspn(text, " ")) {
        int len = (int)strcspn(text, " ");
        if (column > indent && column + 1 + len > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", len, text);
        text += len;
    }
    putchar('\n');
}

void help_print_overview(FILE *out) {
    fputs("Freshet " PROGRAM_SUMMARY ".\n\nusage: freshet COMMAND [FLAGS]\n\n", out);
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
        fprintf(out, "  %-11s %s\n", (*subcommand)->name, (*subcommand)->summary);
    fputs("\n`freshet COMMAND --help` explains a command. `freshet --version` prints the version.\n"
          "To see it work, run `freshet demo`.\n",
          out);
}

void help_print(const Subcommand *subcommand) {
    Arena arena = {0};
    printf("usage: freshet %s\n\n", help_usage(subcommand, &arena));
    print_wrapped(arena_printf(&arena, "%s. %s", subcommand->summary, subcommand->details), 0);
    if (*subcommand->flags) putchar('\n');
    for (const Flag *const *flag = subcommand->flags; *flag; flag++) {
        printf("  %-*s ", FLAG_COLUMN - 3, help_flag_usage(*flag, &arena));
        print_wrapped(help_flag_text(*flag, &arena), FLAG_COLUMN);
    }
    if (*subcommand->flags)
        puts("\nA flag can also be set in the environment: --some-flag as FRESHET_SOME_FLAG.");
    printf("\nexample: freshet %s\n", subcommand->example);
    arena_release(&arena);
}

int help_finish(void) {
    Error err;
    if (!fflush(stdout) && !ferror(stdout)) return EXIT_SUCCESS;
    error_fill_errno(&err, "could not write the output");
    return report_error(&err, EXIT_FAILURE);
}
