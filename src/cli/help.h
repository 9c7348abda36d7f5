/* cli/help.h: the subcommands' table, as `--help`, a manual page and shell completion. */
#pragma once

#include "cli/subcommand.h"

#include <stdio.h>

#define PROGRAM_SUMMARY "keeps SQL views up to date as their data changes"

extern const Subcommand manual_subcommand, completion_subcommand;

void help_print_overview(FILE *out);
void help_print(const Subcommand *subcommand);

const char *help_usage(const Subcommand *subcommand, Arena *arena); /* "serve [FLAGS]" */
const char *help_flag_usage(const Flag *flag, Arena *arena);        /* "--listen HOST:PORT" */
const char *help_flag_text(const Flag *flag, Arena *arena);         /* With its default. */

/* The exit status of a command whose result is what it has printed. */
int help_finish(void);
