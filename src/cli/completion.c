/* cli/completion.c: `freshet completion`, which prints a script for bash or zsh. */
#include "base/buf.h"
#include "cli/help.h"

typedef enum Wanted { WANTS_TEXT, WANTS_DIRECTORY, WANTS_FILE, WANTS_CHOICE } Wanted;

/* Accepts NULL. */
static Wanted wanted_by(const char *placeholder) {
    if (!placeholder) return WANTS_TEXT;
    if (strchr(placeholder, '|')) return WANTS_CHOICE;
    if (!strcmp(placeholder, "DIR")) return WANTS_DIRECTORY;
    return !strcmp(placeholder, "FILE") || !strncmp(placeholder, "PATH", 4) ? WANTS_FILE
                                                                            : WANTS_TEXT;
}

static const char *choices(const char *placeholder, Arena *arena) {
    char *words = arena_strdup(arena, placeholder);
    for (char *bar = words; (bar = strchr(bar, '|'));) *bar = ' ';
    return words;
}

/* Options for compgen. */
static const char *bash_offer(const char *placeholder, Arena *arena) {
    switch (wanted_by(placeholder)) {
    case WANTS_DIRECTORY: return "-d";
    case WANTS_FILE: return "-f";
    case WANTS_CHOICE: return arena_printf(arena, "-W '%s'", choices(placeholder, arena));
    default: return "-W ''";
    }
}

static void print_bash_command(const Subcommand *subcommand, Arena *arena) {
    Buf names = {.arena = arena};
    for (const Flag *const *flag = subcommand->flags; *flag; flag++) {
        buf_printf(&names, "--%s ", (*flag)->name);
        if ((*flag)->placeholder)
            printf("    %s,--%s,*) offer=(%s) ;;\n", subcommand->name, (*flag)->name,
                   bash_offer((*flag)->placeholder, arena));
    }
    printf("    %s,*,%s*) offer=(-W '%s--help') ;;\n", subcommand->name,
           subcommand->operands ? "-" : "", buf_cstr(&names));
    if (subcommand->operands)
        printf("    %s,*) offer=(%s) ;;\n", subcommand->name,
               bash_offer(subcommand->operands, arena));
}

static void print_bash(Arena *arena) {
    Buf names = {.arena = arena};
    puts("# Bash completion for freshet. The = of --flag=value comes as a word of its own.\n"
         "_freshet() {\n"
         "    local word=$2 before=$3 offer=(-W '')\n"
         "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word != = ]] || word=''\n"
         "    case ${COMP_WORDS[1]},$before,$word in");
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++) {
        buf_printf(&names, "%s ", (*subcommand)->name);
        print_bash_command(*subcommand, arena);
    }
    printf("    esac\n"
           "    ((COMP_CWORD > 1)) || offer=(-W '%s--help --version')\n"
           "    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null\n"
           "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$word\")\n"
           "}\n"
           "complete -F _freshet freshet\n",
           buf_cstr(&names));
}

/* For inside single quotes, in a specification of _arguments. */
static const char *zsh_text(const char *text, Arena *arena) {
    Buf out = {.arena = arena};
    for (; *text; text++) {
        if (strchr("[]:\\", *text)) buf_byte(&out, '\\');
        if (*text == '\'') buf_str(&out, "'\\'");
        buf_byte(&out, (uint8_t)*text);
    }
    return buf_cstr(&out);
}

static const char *zsh_value(const char *placeholder, Arena *arena) {
    Wanted wanted = wanted_by(placeholder);
    const char *action = wanted == WANTS_DIRECTORY ? "_files -/"
                         : wanted == WANTS_FILE    ? "_files"
                         : wanted == WANTS_CHOICE
                             ? arena_printf(arena, "(%s)", choices(placeholder, arena))
                             : " ";
    return arena_printf(arena, ":%s:%s", zsh_text(placeholder, arena), action);
}

static void print_zsh_command(const Subcommand *subcommand, Arena *arena) {
    printf("%s) _arguments '--help[Explain the command]'", subcommand->name);
    for (const Flag *const *flag = subcommand->flags; *flag; flag++) {
        const char *placeholder = (*flag)->placeholder;
        printf(" \\\n    '--%s%s[%s]%s'", (*flag)->name, placeholder ? "=" : "",
               zsh_text((*flag)->help, arena), placeholder ? zsh_value(placeholder, arena) : "");
    }
    if (subcommand->operands)
        printf(" \\\n    '%s%s'", strstr(subcommand->operands, "...") ? "*" : "1",
               zsh_value(subcommand->operands, arena));
    puts(" ;;");
}

static void print_zsh(Arena *arena) {
    puts("#compdef freshet\n\nlocal -a names=(");
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
        printf("    '%s:%s'\n", (*subcommand)->name, zsh_text((*subcommand)->summary, arena));
    puts(")\n"
         "if ((CURRENT == 2)); then\n    _describe command names\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (const Subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
        print_zsh_command(*subcommand, arena);
    puts("esac");
}

static int print_completion(const Arguments *arguments) {
    const char *shell = arguments->operands.items[0];
    void (*print)(Arena *) = !strcmp(shell, "bash")  ? print_bash
                             : !strcmp(shell, "zsh") ? print_zsh
                                                     : NULL;
    if (!print) {
        Error err;
        error_fill(&err, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "there is completion for bash and zsh, not \"%s\"", shell);
        return report_error(&err, EXIT_USAGE);
    }
    Arena arena = {0};
    print(&arena);
    arena_release(&arena);
    return help_finish();
}

const Subcommand completion_subcommand = {
    "completion",
    "bash|zsh",
    "Print a shell's completion script",
    no_flags,
    print_completion,
    .details = "Bash can source it. For zsh, save it as _freshet in a folder of fpath.",
    .example = "completion bash > ~/.local/share/bash-completion/completions/freshet"};
