/* cli/subcommand.h: a subcommand described as data, from which its parsing and its help follow. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { EXIT_USAGE = 2 };

/* Given as `--name value`, `--name=value`, or FRESHET_NAME in the environment. */
typedef struct Flag {
    const char *name;
    const char *placeholder; /* NULL for a switch. Shells complete DIR, FILE, PATH and a|b. */
    const char *fallback;    /* NULL for none. */
    const char *help;
    bool ignores_environment;
} Flag;

typedef struct Arguments Arguments;

typedef struct Subcommand {
    const char *name;
    const char *operands; /* "DIR" if it needs one, "PATH..." for some, else NULL. */
    const char *summary;
    const Flag *const *flags;               /* Ends with NULL. */
    int (*run)(const Arguments *arguments); /* Returns the exit status. */
    const char *details;                    /* Sentences, to follow the summary. */
    const char *example;                    /* What follows "freshet". */
} Subcommand;

struct Arguments {
    const Subcommand *subcommand;
    const char **values; /* One for each flag. */
    StringList operands;
    bool wants_help;
};

extern const Subcommand serve_subcommand, demo_subcommand, apply_subcommand, dump_subcommand,
    test_subcommand, backup_subcommand, check_subcommand, compact_subcommand;
extern const Subcommand *const subcommands[]; /* Ends with NULL. */
extern const Flag *const no_flags[];

/* `words` are those after the subcommand's name, and end with NULL. */
MUST_USE bool arguments_parse(const Subcommand *subcommand, char **words, Arena *arena,
                              Arguments *out, Error *err);

/* NULL if the flag was not given and has no fallback. The others then leave `out` as it is. */
const char *flag_text(const Arguments *arguments, const Flag *flag);
MUST_USE bool flag_count(const Arguments *arguments, const Flag *flag, int max, int *out,
                         Error *err);
MUST_USE bool flag_switch(const Arguments *arguments, const Flag *flag, bool *out, Error *err);
MUST_USE bool flag_size(const Arguments *arguments, const Flag *flag, size_t *out, Error *err);

void flag_unset_variable(const Flag *flag); /* Before any thread starts. */
/* Fills `err` and returns false. `expected` completes "It takes ...". */
bool flag_invalid(const Arguments *arguments, const Flag *flag, const char *expected, Error *err);

/* Prints the error on standard error and returns `status`. */
int report_error(const Error *err, int status);
