#include "engine/statements/copy_options.h"

#include "engine/statements/options.h"

/* The options up to ENCODING take one string or word. */
enum {
    FORMAT,
    DELIMITER,
    NULL_TEXT,
    QUOTE,
    ESCAPE,
    ENCODING,
    HEADER,
    FREEZE,
    FORCE_QUOTE,
    FORCE_NOT_NULL,
    FORCE_NULL,
    COPY_OPTIONS
};

static const char *const names[] = {"format",      "delimiter",      "null",      "quote",
                                    "escape",      "encoding",       "header",    "freeze",
                                    "force_quote", "force_not_null", "force_null"};

/* NULL for one that is not given. */
typedef const OptionValue *Given[COPY_OPTIONS];

static bool collect(const OptionList *options, Given given, Error *err) {
    for (size_t i = 0; i < options->len; i++) {
        const Option *option = &options->items[i];
        size_t at = 0;
        while (at < COPY_OPTIONS && strcmp(names[at], option->name) != 0) at++;
        if (at == COPY_OPTIONS) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "option \"%s\" not recognized", option->name);
        } else if (given[at]) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
        } else if (at <= ENCODING && !option->value.text) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "%s requires a parameter", option->name);
        } else {
            given[at] = &option->value;
            continue;
        }
        return error_position(err, option->offset), false;
    }
    return true;
}

static bool refuse(const char *message, Error *err) {
    return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", message);
}

static bool read_format(Given given, CopySpec *spec, Error *err) {
    static const char *const formats[] = {[COPY_TEXT] = "text",
                                          [COPY_CSV] = "csv",
                                          [COPY_BINARY] = "binary",
                                          [COPY_AVRO] = "avro",
                                          NULL};
    static const char *const encodings[] = {"utf8", "utf-8", "unicode", NULL};
    int format = given[FORMAT] ? option_choice(given[FORMAT], formats) : COPY_TEXT;
    if (format < 0)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "COPY format \"%s\" not recognized",
                         given[FORMAT]->text);
    spec->format = (CopyFormat)format;
    if (format == COPY_BINARY && (given[DELIMITER] || given[NULL_TEXT]))
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "cannot specify %s in BINARY mode",
                         given[DELIMITER] ? "DELIMITER" : "NULL");
    for (int at = QUOTE; format != COPY_CSV && at < COPY_OPTIONS; at++)
        if (given[at] && (at <= ESCAPE || at >= FORCE_QUOTE))
            return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                             "COPY %s available only in CSV mode", names[at]);
    return !given[ENCODING] || option_choice(given[ENCODING], encodings) >= 0 ||
           refuse("COPY supports only the encoding UTF8", err);
}

static bool check_avro(const Copy *copy, Given given, Error *err) {
    if (!copy->from) return refuse("COPY TO does not support the Avro format", err);
    for (int at = FORMAT + 1; at < FREEZE; at++)
        if (given[at])
            return error_set(err, SQLSTATE_SYNTAX_ERROR, "COPY %s is not available in Avro mode",
                             names[at]);
    return true;
}

static bool read_header(const Copy *copy, Given given, CopySpec *spec, Error *err) {
    bool freeze;
    if (given[FREEZE] && !option_bool("freeze", given[FREEZE], &freeze, err)) return false;
    if (!given[HEADER]) return true;
    spec->header = spec->header_match =
        option_choice(given[HEADER], (const char *const[]){"match", NULL}) == 0;
    if (spec->header_match && !copy->from)
        return refuse("cannot use \"match\" with HEADER in COPY TO", err);
    if (!spec->header_match && !option_bool("header", given[HEADER], &spec->header, err))
        return false;
    return !spec->header || spec->format != COPY_BINARY ||
           refuse("cannot specify HEADER in BINARY mode", err);
}

static bool read_character(Given given, int at, char fallback, char *out, Error *err) {
    *out = given[at] ? given[at]->text[0] : fallback;
    return !given[at] || strlen(given[at]->text) == 1 ||
           error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                     "COPY %s must be a single one-byte character", names[at]);
}

static bool read_punctuation(Given given, CopySpec *spec, Error *err) {
    bool csv = spec->format == COPY_CSV;
    const char *invalid = SQLSTATE_INVALID_PARAMETER_VALUE;
    spec->null = given[NULL_TEXT] ? given[NULL_TEXT]->text : csv ? "" : "\\N";
    if (!read_character(given, DELIMITER, csv ? ',' : '\t', &spec->delimiter, err) ||
        !read_character(given, QUOTE, '"', &spec->quote, err) ||
        !read_character(given, ESCAPE, spec->quote, &spec->escape, err))
        return false;
    if (strchr("\r\n", spec->delimiter))
        return error_set(err, invalid, "COPY delimiter cannot be newline or carriage return");
    if (strpbrk(spec->null, "\r\n"))
        return error_set(err, invalid,
                         "COPY null representation cannot use newline or carriage return");
    if (!csv && strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", spec->delimiter))
        return error_set(err, invalid, "COPY delimiter cannot be \"%c\"", spec->delimiter);
    if (csv && spec->delimiter == spec->quote)
        return error_set(err, invalid, "COPY delimiter and quote must be different");
    if (strchr(spec->null, spec->delimiter))
        return refuse("COPY delimiter must not appear in the NULL specification", err);
    return !csv || !strchr(spec->null, spec->quote) ||
           refuse("CSV quote character must not appear in the NULL specification", err);
}

static bool force_column(CopySpec *spec, int at, const char *name, Error *err) {
    bool found = false;
    for (size_t c = 0; c < spec->columns.len; c++) {
        CopyColumn *column = &spec->columns.items[c];
        if (name && strcmp(column->name, name) != 0) continue;
        found = true;
        column->force_quote |= at == FORCE_QUOTE;
        column->force_not_null |= at == FORCE_NOT_NULL;
        column->force_null |= at == FORCE_NULL;
    }
    return found || !name ||
           error_set(err, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "%s column \"%s\" not referenced by COPY", names[at], name);
}

static bool read_forced(const Copy *copy, const OptionValue *value, int at, CopySpec *spec,
                        Error *err) {
    if (copy->from == (at == FORCE_QUOTE))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "COPY %s only available using COPY %s", names[at],
                         copy->from ? "TO" : "FROM");
    if (at == FORCE_QUOTE && value->kind == OPTION_NAME && !strcmp(value->text, "*"))
        return force_column(spec, at, NULL, err);
    bool is_list = value->kind == OPTION_LIST;
    for (size_t i = 0; is_list && i < value->items.len; i++) {
        const char *name = value->items.items[i].text;
        is_list = name != NULL;
        if (name && !force_column(spec, at, name, err)) return false;
    }
    return is_list ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "argument to option \"%s\" must be a list of column names", names[at]);
}

bool copy_read_options(const Copy *copy, CopySpec *spec, Error *err) {
    Given given = {0};
    if (!collect(&copy->options, given, err) || !read_format(given, spec, err) ||
        (spec->format == COPY_AVRO && !check_avro(copy, given, err)) ||
        !read_header(copy, given, spec, err) || !read_punctuation(given, spec, err))
        return false;
    for (int at = FORCE_QUOTE; at < COPY_OPTIONS; at++)
        if (given[at] && !read_forced(copy, given[at], at, spec, err)) return false;
    return true;
}
