#include "cli/subcommand.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

const Flag *const no_flags[] = {NULL};

static const char *variable_of(const Flag *flag, Arena *arena) {
    char *name = arena_printf(arena, "FRESHET_%s", flag->name);
    for (char *c = name; *c; c++) *c = (char)(*c == '-' ? '_' : toupper(*c));
    return name;
}

static const char *from_environment(const Flag *flag, Arena *arena) {
    const char *value = flag->ignores_environment ? NULL : getenv(variable_of(flag, arena));
    return value && *value ? value : NULL;
}

void flag_unset_variable(const Flag *flag) {
    Arena arena = {0};
    unsetenv(variable_of(flag, &arena));
    arena_release(&arena);
}

/* Takes the flag at `**words`, and its value. */
static bool parse_flag(char ***words, Arguments *out, Error *err) {
    const Subcommand *subcommand = out->subcommand;
    const char *word = **words, *equals = strchrnul(word, '=');
    Bytes name = bytes_of(word, (size_t)(equals - word));
    for (size_t i = 0; word[1] == '-' && subcommand->flags[i]; i++) {
        if (!bytes_equal(bytes_of(word + 2, name.len - 2),
                         bytes_of_str(subcommand->flags[i]->name)))
            continue;
        out->values[i] = *equals                             ? equals + 1
                         : subcommand->flags[i]->placeholder ? *++*words
                                                             : "true";
        return out->values[i] || error_set(err, SQLSTATE_SYNTAX_ERROR, "%s needs a value", word);
    }
    error_fill(err, SQLSTATE_SYNTAX_ERROR, "unknown flag %.*s", BYTES_ARG(name));
    error_hint(err, "See `freshet %s --help`.", subcommand->name);
    return false;
}

static bool check_arguments(const Arguments *arguments, Error *err) {
    const Subcommand *subcommand = arguments->subcommand;
    if (subcommand->operands && !arguments->operands.len)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "usage: freshet %s [FLAGS] %s",
                         subcommand->name, subcommand->operands);
    size_t most = !subcommand->operands ? 0 : strstr(subcommand->operands, "...") ? SIZE_MAX : 1;
    if (arguments->operands.len > most)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "unexpected argument \"%s\"",
                         arguments->operands.items[most]);
    return true;
}

bool arguments_parse(const Subcommand *subcommand, char **words, Arena *arena, Arguments *out,
                     Error *err) {
    StringList values = {0};
    for (const Flag *const *flag = subcommand->flags; *flag; flag++)
        list_push(arena, &values, from_environment(*flag, arena));
    *out = (Arguments){subcommand, values.items};
    for (; *words; words++) {
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
            out->wants_help = true;
        else if (**words != '-')
            list_push(arena, &out->operands, *words);
        else if (!parse_flag(&words, out, err))
            return false;
    }
    return out->wants_help || check_arguments(out, err);
}

const char *flag_text(const Arguments *arguments, const Flag *flag) {
    for (size_t i = 0; arguments->subcommand->flags[i]; i++)
        if (arguments->subcommand->flags[i] == flag && arguments->values[i])
            return arguments->values[i];
    return flag->fallback;
}

bool flag_invalid(const Arguments *arguments, const Flag *flag, const char *expected, Error *err) {
    error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid value \"%s\" for --%s",
               flag_text(arguments, flag), flag->name);
    error_hint(err, "It takes %s.", expected);
    return false;
}

bool flag_count(const Arguments *arguments, const Flag *flag, int max, int *out, Error *err) {
    const char *text = flag_text(arguments, flag);
    if (!text) return true;
    char *end, expected[64];
    long count = strtol(text, &end, 10);
    snprintf(expected, sizeof expected, "a number from 1 to %d", max);
    if (*end || count < 1 || count > max) return flag_invalid(arguments, flag, expected, err);
    *out = (int)count;
    return true;
}

bool flag_switch(const Arguments *arguments, const Flag *flag, bool *out, Error *err) {
    const char *text = flag_text(arguments, flag);
    if (!text) return true;
    *out = !strcasecmp(text, "true") || !strcmp(text, "1");
    return *out || !strcasecmp(text, "false") || !strcmp(text, "0") ||
           flag_invalid(arguments, flag, "true or false", err);
}

/* K, KB and KiB all mean 1024, as in PostgreSQL. 0 for what is not a unit. */
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (!*unit || !strcasecmp(unit, "B")) return 1;
    const char *prefix = strchr(prefixes, toupper((uint8_t)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0)) return 0;
    return (double)(KB << 10 * (prefix - prefixes));
}

bool flag_size(const Arguments *arguments, const Flag *flag, size_t *out, Error *err) {
    const char *text = flag_text(arguments, flag);
    if (!text) return true;
    char *unit;
    double size = strtod(text, &unit);
    size *= unit_bytes(unit + strspn(unit, " "));
    if (!(size >= (double)MB && size < (double)INT64_MAX))
        return flag_invalid(arguments, flag, "a size of at least 1MB, such as 512MB or 4GB", err);
    *out = (size_t)size;
    return true;
}

int report_error(const Error *err, int status) {
    fprintf(stderr, "freshet: %s\n", err->message);
    if (*err->detail) fprintf(stderr, "%s\n", err->detail);
    if (*err->hint) fprintf(stderr, "%s\n", err->hint);
    return status;
}
